"""A move of 99, as changes to one game's state.

A move is `play_card` or `forfeit`, then one `draw` for each card owed: one after a play, a hand
after an exchange, and a whole deal after the end of a hand. The last draw begins the next turn.
"""

from typing import Any

import numpy as np

from ninetynine_env.core.arrays import Records
from ninetynine_env.core.bits import count_bits, has_bit, nth_bit
from ninetynine_env.core.compiling import extension, inlined, spliced
from ninetynine_env.core.limits import (
    LOSE_LIFE,
    MAX_ACTIONS,
    MAX_FACED,
    NO_CARD,
    NOBODY,
    VERSION_0_PLAYERS,
)
from ninetynine_env.core.randomness import (
    LUCK,
    NEXT_GAME,
    below,
    derive,
)
from ninetynine_env.engine import log as events
from ninetynine_env.engine.dealing import (
    deal,
    deal_card,
    lay_down_hand,
    put_on_pile,
    reshuffle,
    shuffled_position,
    take_card,
)
from ninetynine_env.engine.legality import first_slot_for, is_extended, total_after, turn_after
from ninetynine_env.engine.lives import begin_turn, get_stuck, settle_penalties
from ninetynine_env.engine.log import new_entry, note
from ninetynine_env.engine.state import (
    PLAY_BITS,
    State,
    Tables,
)

ANY_SLOT = -1


@inlined
def seat_to_play(game: State) -> Any:
    return game.turn


@inlined
def legal_now(game: State) -> Any:
    """The actions of the seat to play, or none while nobody is."""
    return game.legal


@inlined
def moves_made(game: State) -> Any:
    return game.moves


@inlined
def lives_of(game: State, seat: Any) -> Any:
    return game.lives[seat]


@inlined
def first_stuck(game: State) -> Any:
    """The first seat that the latest move left stuck, or NOBODY."""
    for number in range(game.num_losers):
        if has_bit(game.stuck, game.losers[number]):
            return np.int64(game.losers[number])
    return NOBODY


@inlined
def luck(game: State) -> Any:
    """A random word for the move at hand, for whoever chooses it by chance."""
    return derive(game.seed, LUCK, game.moves)


@inlined
def random_action(game: State) -> int:
    return nth_bit(game.legal, below(luck(game), count_bits(game.legal)))


@inlined
def next_seed(game: State) -> Any:
    return derive(game.seed, NEXT_GAME, 0)


@inlined
def open_move(game: State, illegal: Any) -> None:
    game.moves += 1
    game.legal = game.num_losers = 0
    game.mover, game.illegal, game.hand_ended = game.turn, illegal, False


@inlined
def play_card(
    game: State, rules: Tables, log: Records, action: Any, slot: Any, illegal: Any
) -> None:
    """Make a legal play with the card in `slot`, and owe its player a card.

    `illegal` says that it stands in for an action that was not legal.
    """
    open_move(game, illegal)
    game.exchanging = exchanges = is_extended(rules) and action == rules.exchange
    if slot == ANY_SLOT:
        slot = first_slot_for(game, rules, action)
    seat, gap, total = game.turn, np.uint8(0 if exchanges else slot), game.total
    card = game.hands[seat, gap]
    remember(game, rules, seat, action, total)
    game.turn, game.direction, game.owed = turn_after(game, rules, action)
    game.faced, game.total = total, total_after(rules, total, action)
    game.drawer, game.gap = seat, gap
    if len(log):
        reshuffles = game.stock_size < (rules.hand_size if exchanges else 1)
        event = events.PLAY + events.ILLEGAL * illegal + events.RESHUFFLED * reshuffles
        entry: State = new_entry(log, game, event, seat)
        entry.action, entry.cards[events.PLAYED], entry.cards[events.DRAWN] = action, card, NO_CARD
        if exchanges:
            note(log, game, np.int64(events.EXCHANGED), seat).action = game.stock_size
    if exchanges:
        lay_down_hand(game, rules, seat)
    else:
        game.hands[seat, gap] = NO_CARD
        put_on_pile(game, rules, card)
    if game.stock_size == 0:
        reshuffle(game, rules)


@inlined
def remember(game: State, rules: Tables, seat: Any, action: Any, total: Any) -> None:
    """Keep what the observations say of a seat's latest plays."""
    room = rules.limit - total
    if room >= MAX_FACED:
        room = MAX_FACED
        if seat < VERSION_0_PLAYERS:
            game.latest_faced[seat] = total
    latest = np.uint64(action + 1 + (room << 8))
    game.recent[seat] = game.recent[seat] << np.uint64(PLAY_BITS) | latest
    is_pressed = room < rules.most_needed
    game.spent[seat] = game.spent[seat] << 1 | (rules.spends_escape[action] & is_pressed)


@spliced
def forfeit(game: State, rules: Tables, log: Records) -> None:
    """The seat to play loses lives as if it were stuck."""
    open_move(game, np.bool_(True))
    if len(log):
        note(log, game, np.int64(events.FORFEIT + events.ILLEGAL), game.turn)
    get_stuck(game, rules, log)


@spliced
def draw(game: State, rules: Tables, log: Records, position: Any) -> None:
    """Give the card at `position` in the stock to the seat that is owed one."""
    if game.dealing:
        deal_card(game, rules, log, position)
    else:
        refill_hand(game, rules, log, position)


@spliced
def refill_hand(game: State, rules: Tables, log: Records, position: Any) -> None:
    seat = np.uint8(game.drawer)
    card = game.hands[seat, game.gap] = take_card(game, position)
    if is_extended(rules) and game.exchanging:
        if not finish_exchange(game, rules, log):
            return
    elif len(log):
        log[np.uint32(game.logged - 1)]["cards"][events.DRAWN] = card
    game.drawer = NOBODY
    if rules.num_penalties and settle_penalties(game, rules, log):
        return
    if not begin_turn(game, rules):
        get_stuck(game, rules, log)


@extension
def finish_exchange(game: State, rules: Tables, log: Records) -> bool:
    """False if it is owed another card."""
    if game.gap + 1 < rules.hand_size:
        game.gap += 1
        if game.stock_size == 0:
            reshuffle(game, rules)
        return False
    seat, game.exchanging = np.uint8(game.drawer), False
    if len(log):
        log[np.uint32(game.logged - 2)]["cards"][events.DRAWN] = game.hands[seat, 0]
        note(log, game, np.int64(events.REDRAWN), seat)
    return True


@spliced
def move_within_hand(
    game: State, rules: Tables, log: Records, action: Any, slot: Any, on_illegal: Any
) -> None:
    """Play an action and draw, or if it is illegal do what `on_illegal` says. It deals no hand."""
    illegal = np.uint64(action) >= MAX_ACTIONS or not has_bit(game.legal, action)
    if illegal and on_illegal == LOSE_LIFE:
        forfeit(game, rules, log)
        return
    if illegal:
        action, slot = random_action(game), ANY_SLOT
    play_card(game, rules, log, np.uint8(action), slot, illegal)
    while True:
        refill_hand(game, rules, log, shuffled_position(game))
        if not (is_extended(rules) and game.exchanging):
            break


@spliced
def move(game: State, rules: Tables, log: Records, action: Any, slot: Any, on_illegal: Any) -> None:
    move_within_hand(game, rules, log, action, slot, on_illegal)
    if game.dealing:
        deal(game, rules, log)
