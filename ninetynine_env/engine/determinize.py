"""Dealing the hidden cards of one position, afresh for each of many games."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ninetynine_env.core.arrays import Indices, Records, Seats
from ninetynine_env.core.bits import has_bit
from ninetynine_env.core.compiling import compiled, inlined
from ninetynine_env.core.limits import MAX_HAND, MAX_KINDS, MAX_PLAYERS, NO_CARD
from ninetynine_env.core.randomness import SHUFFLE, STRIDE, below, derive, mix, weighted
from ninetynine_env.engine.dealing import shuffled_position, take_card
from ninetynine_env.engine.legality import legal_actions
from ninetynine_env.engine.state import State, Tables

# [layouts, cards, 3]: a seat, a slot of its hand, and the lowest position in the stock from which
# that slot may be filled.
Draws: TypeAlias = NDArray[np.uint8]
# A deal that can give the seat to play a legal card does so once in MAX_DECK at the worst.
_ATTEMPTS = 5_000

# Some of a seat's cards, then NO_CARD, and a tag of the caller's. `up_to` is as in SETUP.
GUESS = np.dtype([("up_to", "i8"), ("tag", "i1"), ("cards", "u1", MAX_HAND)], align=True)
# The rows of `counts`, which is room to work: by kind, the cards unseen, and those in no guess.
UNSEEN, FREE = range(2)
_NO_GUESS = -1
_SETTLING_SWEEPS = 8


@compiled
def deal_hidden(
    games: Records, tables: Records, layouts: Records, draws: Draws, first_seed: np.uint64
) -> bool:
    """Make each game one of `layouts`, in turn, and fill its empty slots from its stock.

    Returns False if a layout leaves the seat to play stuck however the cards fall.
    """
    rules: Tables = tables[0]
    layout = 0
    for index in range(len(games)):
        game: State = games[index]
        seed = first_seed + np.uint64(index) * STRIDE
        stream = derive(seed, SHUFFLE, np.int64(layouts[layout]["hand_number"]))
        for _ in range(_ATTEMPTS):
            games[index] = layouts[layout]
            for draw in range(draws.shape[1]):
                seat, slot = draws[layout, draw, 0], draws[layout, draw, 1]
                lowest = np.int64(draws[layout, draw, 2])
                stream += STRIDE
                position = lowest + below(mix(stream), game.stock_size - lowest)
                game.hands[seat, slot] = take_card(game, position)
            game.legal = legal_actions(game, rules)
            if game.legal:
                break
        if not game.legal:
            return False
        game.seed, game.shuffle, game.serial = seed, stream, 1
        layout = layout + 1 if layout + 1 < len(layouts) else 0
    return True


@inlined
def claim(rules: Tables, guess: State, counts: Indices) -> float:
    """Take a guess's cards from the free ones. Returns how much less likely the others make it."""
    chance = 1.0
    for slot in range(MAX_HAND):
        if guess.cards[slot] == NO_CARD:
            break
        kind = rules.card_kind[guess.cards[slot]]
        chance *= max(counts[FREE, kind], 0) / max(counts[UNSEEN, kind], 1)
        counts[FREE, kind] -= 1
        counts[UNSEEN, kind] -= 1
    restore(rules, guess, counts[UNSEEN])
    return chance


@inlined
def restore(rules: Tables, guess: State, counts: Indices) -> None:
    for slot in range(MAX_HAND):
        if guess.cards[slot] == NO_CARD:
            break
        counts[rules.card_kind[guess.cards[slot]]] += 1


@inlined
def next_guess(rules: Tables, guesses: Records, held: Any, counts: Indices, word: Any) -> Any:
    """One Metropolis step for a seat, whose guesses take no account of the other seats' cards."""
    chance = 0.0
    if held != _NO_GUESS:
        restore(rules, guesses[held], counts[FREE])
        chance = claim(rules, guesses[held], counts)
        restore(rules, guesses[held], counts[FREE])
    proposed = weighted(guesses, word)
    if claim(rules, guesses[proposed], counts) > chance * below(mix(word), 1 << 30) / (1 << 30):
        return proposed
    restore(rules, guesses[proposed], counts[FREE])
    if held != _NO_GUESS:
        claim(rules, guesses[held], counts)
    return held


@inlined
def take_kind(game: State, rules: Tables, card: Any) -> Any:
    position = 0
    while rules.card_kind[game.cards[position]] != rules.card_kind[card]:
        position += 1
    return take_card(game, position)


@inlined
def fill_hands(game: State, rules: Tables) -> None:
    for seat in range(MAX_PLAYERS):
        for slot in range(rules.hand_size * has_bit(game.playing, seat)):
            if game.hands[seat, slot] == NO_CARD:
                game.hands[seat, slot] = take_card(game, shuffled_position(game))


@compiled
def deal_guesses(
    games: Records,
    tables: Records,
    known: Records,
    guesses: Records,
    starts: Indices,
    sweeps: int,
    seed: int,
    tags: Seats,
    held: Indices,
    counts: Indices,
) -> None:
    """Make each game `known`, whose stock is every unseen card, and deal the other hands from it.

    A seat's guesses are `guesses[starts[seat] : starts[seat + 1]]`, and `tags` receives the tag
    of the one that it gets. `held` has room for a number a seat.
    """
    rules: Tables = tables[0]
    start: State = known[0]
    stream = mix(np.uint64(seed))
    for kind in range(MAX_KINDS):
        counts[UNSEEN, kind] = counts[FREE, kind] = 0
    for position in range(start.stock_size):
        counts[UNSEEN, rules.card_kind[start.cards[position]]] += 1
        counts[FREE, rules.card_kind[start.cards[position]]] += 1
    for seat in range(MAX_PLAYERS):
        held[seat] = _NO_GUESS
    for index in range(len(games)):
        for _ in range(sweeps if index else _SETTLING_SWEEPS):
            for seat in range(MAX_PLAYERS):
                if starts[seat] < starts[seat + 1]:
                    stream += STRIDE
                    own = guesses[starts[seat] : starts[seat + 1]]
                    held[seat] = next_guess(rules, own, held[seat], counts, mix(stream))
        games[index] = known[0]
        game: State = games[index]
        stream += STRIDE
        game.seed = game.shuffle = mix(stream)
        for seat in range(MAX_PLAYERS):
            if starts[seat] < starts[seat + 1]:
                guess: State = guesses[starts[seat] + max(held[seat], 0)]
                tags[index, seat] = guess.tag
                for slot in range(MAX_HAND):
                    if held[seat] == _NO_GUESS or guess.cards[slot] == NO_CARD:
                        break
                    game.hands[seat, slot] = take_kind(game, rules, guess.cards[slot])
        fill_hands(game, rules)
