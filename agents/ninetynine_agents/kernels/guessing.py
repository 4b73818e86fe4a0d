"""Trying out the hands that a seat may have held, and dealing from those that it may hold now."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ninetynine_env.core.arrays import Indices, Records, Seats
from ninetynine_env.core.bits import has_bit
from ninetynine_env.core.compiling import compiled, inlined
from ninetynine_env.core.limits import MAX_HAND, MAX_KINDS, MAX_PLAYERS, NO_CARD
from ninetynine_env.core.randomness import STRIDE, below, mix, weighted
from ninetynine_env.engine import play
from ninetynine_env.engine.plans import choose, outlook_in_game
from ninetynine_env.engine.play import shuffled_position
from ninetynine_env.engine.state import State, Tables

Cards: TypeAlias = NDArray[np.uint8]

# Some of a seat's cards, then NO_CARD, and the model that would play them. `up_to` is as in SETUP.
GUESS = np.dtype([("up_to", "i8"), ("model", "i1"), ("cards", "u1", MAX_HAND)], align=True)
# The rows of `counts`, which is room to work: by kind, the cards unseen, and those in no guess.
UNSEEN, FREE = range(2)
_NO_GUESS = -1
_SETTLING_SWEEPS = 8


@compiled
def hold_hands(games: Records, tables: Records, before: Records, hands: Cards, seed: int) -> None:
    """Make each game `before`, with one of `hands` in turn for the seat to play."""
    for index in range(len(games)):
        games[index] = before[0]
        game: State = games[index]
        for slot in range(hands.shape[1]):
            game.hands[game.turn, slot] = hands[index % len(hands), slot]
        game.legal = play.legal_actions(game, tables[0])
        game.seed = mix(np.uint64(seed) + np.uint64(index) * STRIDE)


@compiled
def planned_chances(
    games: Records,
    tables: Records,
    plans: Records,
    action: int,
    words: Indices,
    chances: NDArray[np.float64],
) -> None:
    """For each game, the share of these random words with which the plan plays `action`."""
    rules: Tables = tables[0]
    for index in range(len(games)):
        game: State = games[index]
        escapes, at_limit = play.escapes_held(game, rules, game.turn), game.total == rules.limit
        count = 0
        for word in words:
            count += action == choose(
                plans[0], rules, game.legal, escapes, at_limit, word, outlook_in_game, game
            )
        chances[index] = count / len(words)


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
    return play.take_card(game, position)


@inlined
def fill_hands(game: State, rules: Tables) -> None:
    for seat in range(MAX_PLAYERS):
        for slot in range(rules.hand_size * has_bit(game.playing, seat)):
            if game.hands[seat, slot] == NO_CARD:
                game.hands[seat, slot] = play.take_card(game, shuffled_position(game))


@compiled
def deal_guesses(
    games: Records,
    tables: Records,
    known: Records,
    guesses: Records,
    starts: Indices,
    sweeps: int,
    seed: int,
    seated: Seats,
    held: Indices,
    counts: Indices,
) -> None:
    """Make each game `known`, whose stock is every unseen card, and deal the other hands from it.

    A seat's guesses are `guesses[starts[seat] : starts[seat + 1]]`, and `seated` receives the model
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
                seated[index, seat] = guess.model
                for slot in range(MAX_HAND):
                    if held[seat] == _NO_GUESS or guess.cards[slot] == NO_CARD:
                        break
                    game.hands[seat, slot] = take_kind(game, rules, guess.cards[slot])
        fill_hands(game, rules)
