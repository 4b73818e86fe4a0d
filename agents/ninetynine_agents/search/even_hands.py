"""What lives are worth among players of equal skill, which is how `search` weighs its plays."""

import functools
import math

import numpy as np
from numpy.typing import NDArray

_POINTS, _GAMES = 2_000, 4_000


def chances_among_equals(
    lives: NDArray[np.uint8], seat: int, plays_on: bool
) -> NDArray[np.float64]:
    """For each row of `lives`, which is [games, MAX_PLAYERS]."""
    _, firsts, which = np.unique(lives.view(np.uint64)[:, 0], True, True)
    chances = [
        _chance(row[seat], tuple(sorted(filter(None, row[:seat] + row[seat + 1 :]))), plays_on)
        for row in lives[firsts].tolist()
    ]
    return np.array(chances)[which]


@functools.lru_cache(maxsize=4096)
def _chance(own: int, others: tuple[int, ...], plays_on: bool) -> float:
    if not own or not others:
        return float(own > 0)
    if plays_on and len(others) > 1:
        return _when_all_but_one_lose(own, others)
    return _when_one_loses(own, others)


def _when_one_loses(own: int, others: tuple[int, ...]) -> float:
    """If each loses lives at random times, at one rate, the next loser is always any of them."""
    step = (own + 10 * math.sqrt(own) + 10) / _POINTS
    times, counts = (np.arange(_POINTS) + 0.5) * step, np.arange(max(own, *others))
    factorials = np.array([math.lgamma(count + 1) for count in counts.tolist()])
    lost = np.exp(np.outer(counts, np.log(times)) - times - factorials[:, None])  # [count, time]
    are_out = (1 - lost.cumsum(axis=0)[np.array(others) - 1]).prod(axis=0)
    return float(lost[own - 1] @ are_out / lost[own - 1].sum())


def _when_all_but_one_lose(own: int, others: tuple[int, ...]) -> float:
    """By trial, on the same random numbers whatever the lives, so that differences are steady."""
    lives, generator = np.tile([own, *others], (_GAMES, 1)), np.random.default_rng(0)
    while (np.count_nonzero(lives, axis=1) > 1).any():
        luck = generator.random((8, _GAMES)).T[:, : lives.shape[1]] * (lives > 0)
        lives -= (lives > 0) & (luck < luck.max(axis=1, keepdims=True))
    return float((lives[:, 0] > 0).mean())
