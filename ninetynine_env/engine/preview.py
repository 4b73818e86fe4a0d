"""What a play would lead to, from what its player may know. Bots and version 1 both read this."""

import math
from typing import Any

import numpy as np

from ninetynine_env.core.compiling import inlined
from ninetynine_env.core.limits import MAX_ADD, MAX_DECK, MAX_HAND, MAX_KINDS
from ninetynine_env.core.vectors import sum_above
from ninetynine_env.engine.play import is_past_hand
from ninetynine_env.engine.state import State, Tables

# By the size of a hand and a number of cards: the ways to deal it from them, in order.
WAYS = np.array(
    [[math.perm(n, size) for n in range(MAX_DECK + 1)] for size in range(MAX_HAND + 1)], float
)


@inlined
def chance_stuck(misfits: Any, unseen: Any, hand_size: Any) -> float:
    """The chance that a hand drawn from the unseen cards holds nothing but misfits."""
    ways = WAYS[hand_size]
    chance: float = ways[min(np.uint8(misfits), MAX_DECK)] / ways[min(np.uint8(unseen), MAX_DECK)]
    return chance


@inlined
def danger(game: State, rules: Tables, room: Any) -> tuple[float, float, int]:
    """For the seat to play, and this much room: the share of unseen cards that would not fit,
    `chance_stuck`, and how many of its own cards would not fit."""
    bound, own = np.uint8(min(room, MAX_ADD)), 0
    for slot in range(MAX_HAND):
        if is_past_hand(rules, slot):
            break
        own += rules.card_needs[game.hands[game.turn, slot]] > bound
    misfits = sum_above(game.unplayed, rules.needs, bound) - own
    if rules.num_kinds > 16:  # only where suits differ
        for kind in range(16, MAX_KINDS):
            misfits += game.unplayed[kind] * (rules.needs[kind] > bound)
    unseen = np.int64(rules.deck_size - game.pile_size - rules.hand_size)
    return misfits / unseen, chance_stuck(misfits, unseen, rules.hand_size), own
