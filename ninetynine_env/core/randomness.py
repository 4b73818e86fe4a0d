"""Random numbers. Every stream is a pure function of a game's seed, by SplitMix64."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ninetynine_env.core.arrays import Records
from ninetynine_env.core.compiling import also_interpreted, inlined

STRIDE = np.uint64(0x9E3779B97F4A7C15)
LUCK_RANGE = 1 << 32

# What a stream is for. No purpose tells anything about another.
SHUFFLE, OPENING, LUCK, NEXT_GAME = range(4)
# The words of the OPENING stream. Each seat has one for its opponent, from the last on.
LEADER_WORD, SETUP_WORD, SEAT_WORDS = range(3)


@also_interpreted
def mix(word: Any) -> Any:
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> np.uint64(31))


@inlined
def derive(seed: Any, purpose: int, number: Any) -> Any:
    """The `number`-th word that a seed gives for a purpose."""
    return mix(mix(seed) + np.uint64(number * 4 + purpose + 1) * STRIDE)


@inlined
def below(word: Any, bound: Any) -> Any:
    """Turn a random word into a number from 0 to `bound` - 1."""
    return np.int64((word >> np.uint64(32)) * np.uint64(bound) >> np.uint64(32))


@inlined
def weighted(entries: Records, word: Any) -> Any:
    """Which entry a random word draws. Their `up_to` rises to LUCK_RANGE."""
    point, low, high = np.int64(word >> np.uint64(32)), np.int64(0), np.int64(len(entries) - 1)
    while low < high:
        middle = (low + high) >> 1
        if point < entries[middle]["up_to"]:
            high = middle
        else:
            low = middle + 1
    return low


def steps_up_to(chances: NDArray[np.float64]) -> NDArray[np.int64]:
    """The `up_to` with which `weighted` draws entries by these chances."""
    sums = chances.cumsum()
    return np.asarray(np.rint(sums / sums[-1] * LUCK_RANGE), np.int64)
