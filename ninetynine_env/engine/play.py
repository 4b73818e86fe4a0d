"""The rules of 99, as changes to one game's state.

A move is `play_card` or `forfeit`, then one `draw` for each card owed: one after a play, and a
whole deal after the end of a hand. The last draw begins the next turn.

Loops over a hand run to MAX_HAND, which the compiler unrolls, and stop at `is_past_hand`. A loop to
`hand_size` would get the set-up of a long one.
"""

from typing import Any

import numpy as np

from ninetynine_env.core.arrays import Records
from ninetynine_env.core.bits import count_bits, has_bit, lowest_bit, nth_bit
from ninetynine_env.core.compiling import inlined, seldom
from ninetynine_env.core.limits import (
    FOR_GAME,
    LOSE_LIFE,
    MAX_ACTIONS,
    MAX_ADD,
    MAX_DECK,
    MAX_HAND,
    MAX_KINDS,
    MAX_PLAYERS,
    NO_CARD,
    NOBODY,
    USUAL_HAND,
    VERSION_0_PLAYERS,
)
from ninetynine_env.core.randomness import (
    LEADER_WORD,
    LUCK,
    NEXT_GAME,
    OPENING,
    SETUP_WORD,
    SHUFFLE,
    STRIDE,
    below,
    derive,
    mix,
    weighted,
)
from ninetynine_env.core.totals import new_total
from ninetynine_env.engine import log as events
from ninetynine_env.engine.log import new_entry, note
from ninetynine_env.engine.state import (
    CLOCKWISE,
    MAX_FACED,
    NEXT_SEAT,
    PLAY_BITS,
    State,
    Tables,
)

ANY_SLOT = -1


@inlined
def rules_of(game: State, tables: Records) -> Tables:
    return tables[game.table]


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
def first_loser(game: State) -> Any:
    """The first seat that the latest move cost a life, or NOBODY."""
    return np.int64(game.losers[0]) if game.num_losers else NOBODY


@inlined
def is_past_hand(rules: Tables, slot: int) -> Any:
    """An empty slot holds NO_CARD, which counts for nothing. So one test a hand is enough."""
    return slot == USUAL_HAND and rules.hand_size <= USUAL_HAND


@inlined
def total_after(rules: Tables, total: Any, action: Any) -> Any:
    return new_total(total, rules.keeps_total[action], rules.then_adds[action], rules.floor)


@inlined
def seat_after(game: State, rules: Tables, action: Any) -> Any:
    """Who would play next. A skip that goes right round the table comes back to the player."""
    direction = np.uint8(game.direction ^ rules.reverses[action])
    seat = NEXT_SEAT[game.playing, direction, game.turn]
    for _ in range(1, rules.next_place[action]):
        seat = NEXT_SEAT[game.playing, direction, seat]
    return seat


@inlined
def legal_actions(game: State, rules: Tables) -> Any:
    """Of the seat to play."""
    held = np.uint64(0)
    for slot in range(MAX_HAND):
        if is_past_hand(rules, slot):
            break
        held |= rules.card_actions[game.hands[game.turn, slot]]
    held &= rules.nameable[np.uint64(count_bits(game.playing))]
    return held & rules.allowed[np.uint64(min(rules.limit - game.total, MAX_ADD))]


@inlined
def escapes_held(game: State, rules: Tables, seat: Any) -> int:
    escapes = 0
    for slot in range(MAX_HAND):
        if is_past_hand(rules, slot):
            break
        escapes += rules.is_escape[game.hands[seat, slot]]
    return escapes


@inlined
def shuffled_position(game: State) -> Any:
    """Where in the stock the next card comes from. Shuffling card by card skips the unused ones."""
    if game.stacked:
        return np.int64(game.stock_size - 1)
    game.shuffle += STRIDE
    return below(mix(game.shuffle), game.stock_size)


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
def open_game(game: State, tables: Records, setups: Records, seed: Any, leader: Any) -> None:
    """Draw the rules and the size of the table, and owe the first card."""
    setup: State = setups[weighted(setups, derive(seed, OPENING, np.int64(SETUP_WORD)))]
    rules: Tables = tables[setup.table]
    game.seed, game.table, game.num_players = seed, setup.table, setup.players
    game.serial += 1
    game.seats_in = (1 << setup.players) - 1
    for seat in range(MAX_PLAYERS):
        game.lives[seat] = rules.lives if seat < setup.players else 0
    game.moves = game.hand_number = game.logged = game.num_losers = 0
    game.over = game.hand_ended = game.illegal = False
    game.winner = game.mover = NOBODY
    drawn = below(derive(seed, OPENING, np.int64(LEADER_WORD)), np.int64(setup.players))
    game.turn = drawn if leader == NOBODY else leader
    open_hand(game, rules)


@seldom
def open_hand(game: State, rules: Tables) -> None:
    """Gather all the cards, and owe the first of them to the lowest seat still in."""
    game.shuffle = derive(game.seed, SHUFFLE, np.int64(game.hand_number))
    game.stacked = False
    for position in range(MAX_DECK):
        game.cards[position] = rules.deck[position]
    for kind in range(MAX_KINDS):
        game.unplayed[kind] = rules.copies[kind]
    game.unplayed_escapes = rules.num_escapes
    game.stock_size = rules.deck_size
    game.pile_size = game.total = game.legal = game.gap = 0
    game.direction = CLOCKWISE
    game.playing, game.leader, game.first_stuck = game.seats_in, game.turn, NOBODY
    for seat in range(VERSION_0_PLAYERS):
        game.latest_faced[seat] = 0
    for seat in range(MAX_PLAYERS):
        game.recent[seat] = 0
        for slot in range(MAX_HAND):
            game.hands[seat, slot] = NO_CARD
    game.dealing = True
    game.drawer = lowest_bit(game.seats_in)


@inlined
def open_move(game: State, illegal: Any) -> None:
    game.moves += 1
    game.legal = game.num_losers = 0
    game.mover, game.illegal, game.hand_ended = game.turn, illegal, False


@inlined
def first_slot_for(game: State, rules: Tables, action: Any) -> Any:
    found = np.uint64(0)
    for slot in range(MAX_HAND):
        if is_past_hand(rules, slot):
            break
        actions = rules.card_actions[game.hands[game.turn, slot]]
        found |= np.uint64(has_bit(actions, action)) << np.uint64(slot)
    return lowest_bit(found)


@inlined
def play_card(
    game: State, rules: Tables, log: Records, action: Any, slot: Any, illegal: Any
) -> None:
    """Make a legal play with the card in `slot`, and owe its player a card.

    `illegal` says that it stands in for an action that was not legal.
    """
    open_move(game, illegal)
    if slot == ANY_SLOT:
        slot = first_slot_for(game, rules, action)
    seat, gap, total, reshuffles = game.turn, np.uint8(slot), game.total, game.stock_size == 0
    card = game.hands[seat, gap]
    if reshuffles:
        reshuffle(game, rules)
    lay_on_pile(game, rules, seat, gap)
    remember(game, rules, seat, action, total)
    following, reverses = seat_after(game, rules, action), rules.reverses[action]
    game.total, game.turn = total_after(rules, total, action), following
    game.direction ^= reverses
    game.drawer, game.gap = seat, gap
    if len(log):
        event = events.PLAY + events.ILLEGAL * illegal + events.RESHUFFLED * reshuffles
        entry: State = new_entry(log, game, event, seat)
        entry.action, entry.cards[events.PLAYED], entry.cards[events.DRAWN] = action, card, NO_CARD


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


@inlined
def lay_on_pile(game: State, rules: Tables, seat: Any, slot: Any) -> None:
    card = game.hands[seat, slot]
    game.hands[seat, slot] = NO_CARD
    game.pile_size += 1
    game.cards[np.uint8(rules.deck_size - game.pile_size)] = card
    game.unplayed[rules.card_kind[card]] -= 1
    game.unplayed_escapes -= rules.is_escape[card]


@seldom
def reshuffle(game: State, rules: Tables) -> None:
    """Make the pile the new stock, just before the card being played lands on it."""
    for position in range(game.pile_size):
        card = game.cards[np.uint8(rules.deck_size - game.pile_size + position)]
        game.cards[np.uint8(position)] = card
        game.unplayed[rules.card_kind[card]] += 1
        game.unplayed_escapes += rules.is_escape[card]
    game.stock_size, game.pile_size = game.pile_size, 0
    game.stacked = False


@inlined
def recount(game: State, rules: Tables) -> None:
    """Work out all that follows from the cards and the seat to play, in a game from elsewhere."""
    for kind in range(MAX_KINDS):
        game.unplayed[kind] = rules.copies[kind]
    game.unplayed_escapes = rules.num_escapes
    for position in range(rules.deck_size - game.pile_size, rules.deck_size):
        game.unplayed[rules.card_kind[game.cards[position]]] -= 1
        game.unplayed_escapes -= rules.is_escape[game.cards[position]]
    game.legal = np.uint64(0) if game.over else legal_actions(game, rules)


@inlined
def forfeit(game: State, rules: Tables, log: Records) -> None:
    """The seat to play loses a life as if it were stuck."""
    open_move(game, np.bool_(True))
    if len(log):
        note(log, game, np.int64(events.FORFEIT + events.ILLEGAL), game.turn)
    lose_lives(game, rules, log)


@inlined
def draw(game: State, rules: Tables, log: Records, position: Any) -> None:
    """Give the card at `position` in the stock to the seat that is owed one."""
    if game.dealing:
        deal_card(game, rules, log, position)
    else:
        refill_hand(game, rules, log, position)


@inlined
def take_card(game: State, position: Any) -> Any:
    card, last = game.cards[np.uint64(position)], np.uint8(game.stock_size - 1)
    game.cards[np.uint64(position)] = game.cards[last]
    game.stock_size = last
    return card


@inlined
def refill_hand(game: State, rules: Tables, log: Records, position: Any) -> None:
    card = game.hands[np.uint8(game.drawer), game.gap] = take_card(game, position)
    game.drawer = NOBODY
    if len(log):
        log[np.uint32(game.logged - 1)]["cards"][events.DRAWN] = card
    if not begin_turn(game, rules):
        lose_lives(game, rules, log)


@inlined
def deal_card(game: State, rules: Tables, log: Records, position: Any) -> None:
    seat, slot = np.uint8(game.drawer), game.gap
    following = NEXT_SEAT[game.seats_in, CLOCKWISE, seat]
    game.hands[seat, slot] = take_card(game, position)
    if slot + 1 < rules.hand_size:
        game.gap = slot + 1
    elif following > seat:
        game.drawer, game.gap = following, 0
    else:
        end_deal(game, rules, log)


@inlined
def end_deal(game: State, rules: Tables, log: Records) -> None:
    game.dealing, game.drawer = False, NOBODY
    game.legal = legal_actions(game, rules)  # `Rules` sees that the leader has some
    seats = np.uint64(game.seats_in if len(log) else 0)
    while seats:
        note(log, game, np.int64(events.DEAL), np.uint8(lowest_bit(seats)))
        seats &= seats - np.uint64(1)


@inlined
def begin_turn(game: State, rules: Tables) -> bool:
    """False if the seat to play is stuck."""
    legal = legal_actions(game, rules)
    if legal and game.moves >= rules.max_moves:
        game.over = True
    else:
        game.legal = legal
    return bool(legal)


@seldom
def lose_lives(game: State, rules: Tables, log: Records) -> None:
    """The seat to play is stuck. If the hand plays on, those after it may be too."""
    while True:
        seat = game.losers[game.num_losers] = game.turn
        game.num_losers += 1
        if game.first_stuck == NOBODY:
            game.first_stuck = seat
        game.lives[seat] -= 1
        is_out = game.lives[seat] == 0
        game.seats_in ^= is_out << seat
        if len(log):
            note(log, game, events.STUCK + events.WENT_OUT * is_out, seat)
        if not rules.plays_on:
            break
        for slot in range(rules.hand_size):
            lay_on_pile(game, rules, seat, np.uint8(slot))
        game.playing ^= 1 << seat
        game.turn = NEXT_SEAT[game.playing, game.direction, seat]
        if count_bits(game.playing) == 1:
            break
        if begin_turn(game, rules):
            return
    end_hand(game, rules, log)


@inlined
def next_leader(game: State, rules: Tables) -> Any:
    """Who will lead the next hand, as things stand; NOBODY if that waits on who is stuck."""
    return leader_after(rules, game.seats_in, game.leader, game.first_stuck)


@inlined
def leader_after(rules: Tables, seats_in: Any, leader: Any, first_stuck: Any) -> Any:
    seat = np.int64(leader if rules.lead_rotates else first_stuck)
    if seat == NOBODY or (has_bit(seats_in, seat) and not rules.lead_rotates):
        return seat
    return np.int64(NEXT_SEAT[seats_in, CLOCKWISE, seat])


@inlined
def end_hand(game: State, rules: Tables, log: Records) -> None:
    game.hand_ended = True
    game.playing &= game.seats_in
    game.turn = next_leader(game, rules)
    if len(log):
        note(log, game, np.int64(events.HAND_END), game.turn)
    if count_bits(game.seats_in) == 1:
        game.winner = game.turn
        game.over = True
    elif game.moves >= rules.max_moves:
        game.over = True
    else:
        game.hand_number += 1
        open_hand(game, rules)


@seldom
def deal(game: State, rules: Tables, log: Records) -> None:
    """Every `deal_card` of a new hand at once."""
    seats, hand_size = np.uint64(game.seats_in), rules.hand_size
    while seats:
        seat = np.uint8(lowest_bit(seats))
        seats &= seats - np.uint64(1)
        for slot in range(MAX_HAND):
            if slot == hand_size:
                break
            game.hands[seat, slot] = take_card(game, shuffled_position(game))
    end_deal(game, rules, log)


@inlined
def attempt(
    game: State, rules: Tables, log: Records, action: Any, slot: Any, on_illegal: Any
) -> bool:
    """Play an action, or if it is illegal do what `on_illegal` says.

    It draws nothing, and returns whether a card was played.
    """
    illegal = np.uint64(action) >= MAX_ACTIONS or not has_bit(game.legal, action)
    if illegal and on_illegal == LOSE_LIFE:
        forfeit(game, rules, log)
        return False
    if illegal:
        action, slot = random_action(game), ANY_SLOT
    play_card(game, rules, log, np.uint8(action), slot, illegal)
    return True


@inlined
def move(game: State, rules: Tables, log: Records, action: Any, slot: Any, on_illegal: Any) -> None:
    """A whole move: `attempt`, and every card that is then owed."""
    if attempt(game, rules, log, action, slot, on_illegal):
        refill_hand(game, rules, log, shuffled_position(game))
    if game.dealing:
        deal(game, rules, log)


@inlined
def defeat(game: State) -> float:
    share: float = -1 / (game.num_players - 1)
    return share


@inlined
def reward(game: State, seat: Any, scheme: int) -> float:
    if scheme == FOR_GAME:
        if game.winner == NOBODY:
            return 0.0
        return 1.0 if seat == game.winner else defeat(game)
    # Each loss is shared among those who had a life then, so walk back from the last.
    paid, seats, number = 0.0, np.uint64(game.seats_in), np.int64(game.num_losers)
    while number:
        number -= 1
        loser = game.losers[number]
        seats |= np.uint64(1 << loser)
        paid += -1.0 if seat == loser else has_bit(seats, seat) / (count_bits(seats) - 1)
    return paid
