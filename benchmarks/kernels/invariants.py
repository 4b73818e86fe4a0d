"""What must be true of every game after every step."""

import numpy as np
from numpy.typing import NDArray

from ninetynine_env.core.arrays import Floats, Masks, Records
from ninetynine_env.core.bits import count_bits, has_bit
from ninetynine_env.core.compiling import compiled, inlined
from ninetynine_env.core.limits import MAX_PLAYERS, NO_CARD, NOBODY
from ninetynine_env.engine.state import State, Tables

FAULTS = (
    "a card was lost or gained",
    "a player holds the wrong number of cards",
    "the total is past the limit or under the floor",
    "a live game has an empty mask, or a finished one does not",
    "the turn is with a player who is out of the hand",
    "the players in the game or the hand do not match the lives",
    "the rewards do not sum to zero",
)
CARDS, HANDS, TOTAL, MASK, TURN, SEATS, REWARDS = range(len(FAULTS))
NO_FAULT = -1


@inlined
def cards_are_conserved(game: State, rules: Tables, due: Masks, tally: Masks) -> bool:
    if game.stock_size + game.pile_size > rules.deck_size:
        return False
    for card in range(len(tally)):
        tally[card] = 0
    for position in range(game.stock_size):
        tally[game.cards[position]] += 1
    for position in range(rules.deck_size - game.pile_size, rules.deck_size):
        tally[game.cards[position]] += 1
    for seat in range(MAX_PLAYERS):
        for slot in range(rules.hand_size):
            tally[game.hands[seat, slot]] += 1
    tally[NO_CARD] = 0
    wrong = 0
    for card in range(len(tally)):
        wrong |= tally[card] ^ due[card]
    return wrong == 0


@inlined
def hands_are_full(game: State, rules: Tables) -> bool:
    for seat in range(MAX_PLAYERS):
        held = 0
        for slot in range(rules.hand_size):
            held += game.hands[seat, slot] != NO_CARD
        is_dealt_in = has_bit(game.playing, seat)
        if game.over and game.hand_ended and not rules.plays_on:
            # The last player to go out keeps their cards, since no hand is dealt after that.
            is_dealt_in = is_dealt_in or (has_bit(game.stuck, seat) and game.num_losers > 0)
        if held != rules.hand_size * is_dealt_in:
            return False
    return True


@inlined
def seats_match_lives(game: State, rules: Tables) -> bool:
    alive = 0
    for seat in range(game.num_players):
        if game.lives[seat] > rules.lives:
            return False
        alive |= (game.lives[seat] > 0) << seat
    if game.seats_in != alive or game.playing & ~alive:
        return False
    if game.winner != NOBODY:
        return bool(game.over and alive == 1 << game.winner)
    if not rules.plays_on and game.playing != alive:
        return False
    return bool(game.moves == rules.max_moves if game.over else count_bits(game.playing) > 1)


@inlined
def fault_in(game: State, rules: Tables, mask: Masks, rewards: Floats) -> int:
    legal, paid = 0, 0.0
    for action in range(len(mask)):
        legal += mask[action]
    for seat in range(len(rewards)):
        paid += rewards[seat]
    if not hands_are_full(game, rules):
        return HANDS
    if not rules.floor <= game.total <= rules.limit:
        return TOTAL
    if (legal == 0) != game.over:
        return MASK
    if not game.over and not has_bit(game.playing, game.turn):
        return TURN
    if not seats_match_lives(game, rules):
        return SEATS
    return NO_FAULT if abs(paid) < 1e-5 else REWARDS


@compiled
def first_fault(
    games: Records,
    tables: Records,
    masks: Masks,
    rewards: Floats,
    due: NDArray[np.int8],
    tally: NDArray[np.int8],
) -> tuple[int, int]:
    """The first game with a fault, and the fault. `due` has each table's copies of 256 codes."""
    for index in range(len(games)):
        game: State = games[index]
        if not cards_are_conserved(game, tables[game.table], due[game.table], tally):
            return index, CARDS
        fault = fault_in(game, tables[game.table], masks[index], rewards[index])
        if fault != NO_FAULT:
            return index, fault
    return 0, NO_FAULT
