"""Mixed strategies: a row of chances for each position, with one for each action."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ninetynine_env.core.arrays import Floats, Indices, Luck, Masks, checked_array
from ninetynine_env.core.randomness import LUCK_RANGE
from ninetynine_env.errors import NinetyNineError

Chances: TypeAlias = NDArray[np.float64]
_ROUNDING, _NOTHING = 2e-3, 1e-6  # in a sum, as of float16; and on an illegal action


def certainly(actions: Indices, masks: Masks) -> Chances:
    return np.asarray(np.arange(masks.shape[1]) == actions[:, None], np.float64)


def uniformly(masks: Masks) -> Chances:
    return np.asarray(masks / masks.sum(axis=1, keepdims=True).clip(1), np.float64)


def softmax(scores: Floats, masks: Masks) -> Chances:
    legal = np.where(masks, scores.astype(np.float64), np.finfo(np.float32).min)
    weights = np.exp(legal - legal.max(axis=1, keepdims=True, initial=-np.inf)) * masks
    return np.asarray(weights / weights.sum(axis=1, keepdims=True).clip(1))


def draw(chances: Chances, luck: Luck) -> Indices:
    """A row of zeros gives action 0."""
    below = chances.cumsum(axis=1)
    return np.asarray((below > luck[:, None] / LUCK_RANGE * below[:, -1:]).argmax(axis=1))


def checked_chances(given: Any, masks: Masks) -> Chances:
    chances = checked_array("its probabilities", given, "biuf", masks.shape, np.float64)
    faults = {
        "are not finite": ~np.isfinite(chances).all(axis=1),
        "are negative": (chances < 0).any(axis=1),
        "fall on illegal actions": (np.where(masks, 0, chances) > _NOTHING).any(axis=1),
        "do not sum to 1": ~np.isclose(chances.sum(axis=1), 1, rtol=0, atol=_ROUNDING),
    }
    for fault, rows in faults.items():
        for row in np.flatnonzero(rows)[:1]:
            raise NinetyNineError(
                f"its probabilities {fault}: {chances[row].round(4).tolist()}, where the legal "
                f"actions are {np.flatnonzero(masks[row]).tolist()}. Share 1 among those."
            )
    chances = chances * masks
    return np.asarray(chances / chances.sum(axis=1, keepdims=True))
