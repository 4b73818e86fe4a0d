"""Moving cards between the stock, the hands and the pile, and dealing a hand."""

from typing import Any

import numpy as np

from ninetynine_env.core.arrays import Records
from ninetynine_env.core.bits import lowest_bit
from ninetynine_env.core.compiling import extension, inlined, seldom, spliced
from ninetynine_env.core.limits import (
    MAX_DECK,
    MAX_HAND,
    MAX_KINDS,
    MAX_PLAYERS,
    NO_CARD,
    NOBODY,
    VERSION_0_PLAYERS,
)
from ninetynine_env.core.randomness import (
    LEADER_WORD,
    OPENING,
    SETUP_WORD,
    SHUFFLE,
    STRIDE,
    below,
    derive,
    mix,
    weighted,
)
from ninetynine_env.engine import log as events
from ninetynine_env.engine.legality import is_extended, legal_actions
from ninetynine_env.engine.log import new_entry, note
from ninetynine_env.engine.state import (
    CLOCKWISE,
    NEXT_SEAT,
    State,
    Tables,
)


@inlined
def shuffled_position(game: State) -> Any:
    """Where in the stock the next card comes from. Shuffling card by card skips the unused ones."""
    if game.stacked:
        return np.int64(game.stock_size - 1)
    game.shuffle += STRIDE
    return below(mix(game.shuffle), game.stock_size)


@inlined
def take_card(game: State, position: Any) -> Any:
    card, last = game.cards[np.uint64(position)], np.uint8(game.stock_size - 1)
    game.cards[np.uint64(position)] = game.cards[last]
    game.stock_size = last
    return card


@inlined
def put_on_pile(game: State, rules: Tables, card: Any) -> None:
    game.pile_size += 1
    game.cards[np.uint8(rules.deck_size - game.pile_size)] = card
    game.unplayed[rules.card_kind[card]] -= 1
    game.unplayed_escapes -= rules.is_escape[card]


@seldom
def lay_down_hand(game: State, rules: Tables, seat: Any) -> None:
    for slot in range(rules.hand_size):
        if game.hands[seat, slot] != NO_CARD:  # a hand that is only reported may not be known
            put_on_pile(game, rules, game.hands[seat, slot])
        game.hands[seat, slot] = NO_CARD


@seldom
def reshuffle(game: State, rules: Tables) -> None:
    """Make the pile the new stock, but for its top card."""
    top = np.uint8(rules.deck_size - game.pile_size)
    kept, game.stock_size = game.cards[top], game.pile_size - 1
    for position in range(game.stock_size):
        card = game.cards[np.uint8(position)] = game.cards[np.uint8(top + 1 + position)]
        game.unplayed[rules.card_kind[card]] += 1
        game.unplayed_escapes += rules.is_escape[card]
    game.cards[np.uint8(rules.deck_size - 1)], game.pile_size, game.stacked = kept, 1, False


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


@spliced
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
    """Owe the first card to the lowest seat still in."""
    game.shuffle, game.stacked = derive(game.seed, SHUFFLE, np.int64(game.hand_number)), False
    gather_cards(game, rules)
    game.legal = game.gap = game.owed = 0
    game.direction = CLOCKWISE
    game.playing, game.leader, game.first_stuck = game.seats_in, game.turn, NOBODY
    for seat in range(VERSION_0_PLAYERS):
        game.latest_faced[seat] = 0
    for seat in range(MAX_PLAYERS):
        game.recent[seat] = game.spent[seat] = 0
        for slot in range(MAX_HAND):
            game.hands[seat, slot] = NO_CARD
    game.dealing, game.turning, game.exchanging = True, False, False
    game.drawer = lowest_bit(game.seats_in)


@spliced
def gather_cards(game: State, rules: Tables) -> None:
    for position in range(MAX_DECK):
        game.cards[position] = rules.deck[position]
    for kind in range(MAX_KINDS):
        game.unplayed[kind] = rules.copies[kind]
    game.unplayed_escapes = rules.num_escapes
    game.stock_size, game.pile_size, game.total = rules.deck_size, 0, rules.start


@seldom
def deal(game: State, rules: Tables, log: Records) -> None:
    """A whole deal, made again until the leader can play. `Rules` sees that this is seldom."""
    while True:
        seats, hand_size = np.uint64(game.seats_in), rules.hand_size
        while seats:
            seat = np.uint8(lowest_bit(seats))
            seats &= seats - np.uint64(1)
            for slot in range(MAX_HAND):
                if slot == hand_size:
                    break
                game.hands[seat, slot] = take_card(game, shuffled_position(game))
        game.turning = rules.turns_up
        while is_extended(rules) and game.turning:
            turn_up(game, rules, shuffled_position(game))
        game.legal = legal_actions(game, rules)
        if game.legal or game.stacked:
            break
        gather_cards(game, rules)
    end_deal(game, rules, log)


@inlined
def deal_card(game: State, rules: Tables, log: Records, position: Any) -> None:
    """One card of a deal. The caller must refuse a deal that leaves the leader no legal play."""
    if game.turning:
        turn_up(game, rules, position)
    else:
        seat, slot = np.uint8(game.drawer), game.gap
        following = NEXT_SEAT[game.seats_in, CLOCKWISE, seat]
        game.hands[seat, slot] = take_card(game, position)
        if slot + 1 < rules.hand_size:
            game.gap = slot + 1
            return
        if following > seat:
            game.drawer, game.gap = following, 0
            return
        game.turning = rules.turns_up
    if not game.turning:
        game.legal = legal_actions(game, rules)
        end_deal(game, rules, log)


@extension
def turn_up(game: State, rules: Tables, position: Any) -> None:
    card = take_card(game, position)
    put_on_pile(game, rules, card)
    game.total = rules.turned_total[card]
    game.turning = game.total == 0 and game.stock_size > 0


@spliced
def end_deal(game: State, rules: Tables, log: Records) -> None:
    game.dealing, game.drawer = False, NOBODY
    seats = np.uint64(game.seats_in if len(log) else 0)
    while seats:
        note(log, game, np.int64(events.DEAL), np.uint8(lowest_bit(seats)))
        seats &= seats - np.uint64(1)
    for first in range(0, game.pile_size if is_extended(rules) and len(log) else 0, MAX_HAND):
        entry: State = new_entry(log, game, np.int64(events.TURNED_UP), game.turn)
        for slot in range(MAX_HAND):
            is_turned = first + slot < game.pile_size
            entry.cards[slot] = (
                game.cards[rules.deck_size - 1 - first - slot] if is_turned else NO_CARD
            )
