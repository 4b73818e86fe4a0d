"""Timing a piece of work several times over."""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass

Work = Callable[[], int]  # does a little, and returns how many steps that was


@dataclass(frozen=True)
class Effort:
    repeats: int
    seconds: float  # of each repeat
    batch_sizes: tuple[int, ...]  # tried for every batched library
    most_games: int  # in the scaling table
    long_run_seconds: float
    cold_starts: int


FULL = Effort(7, 0.4, (1024, 4096, 16_384, 65_536), 1_000_000, 15, 3)
QUICK = Effort(3, 0.1, (1024, 16_384), 100_000, 2, 1)


@dataclass(frozen=True)
class Timing:
    """Steps a second, or seconds, on each repeat."""

    samples: tuple[float, ...]
    games: int = 1  # at once

    @property
    def median(self) -> float:
        return statistics.median(self.samples)


def timed(work: Work, effort: Effort, games: int = 1) -> Timing:
    _warm_up(work, effort)
    return Timing(tuple(rate(work, effort.seconds) for _ in range(effort.repeats)), games)


def timed_at_best_size(make: Callable[[int], Work], effort: Effort) -> Timing:
    """The winner is timed afresh, so that picking the best does not pick a lucky timing."""
    works = {games: make(games) for games in effort.batch_sizes}
    best = max(works, key=lambda games: _trial(works[games], effort))
    return timed(works[best], effort, best)


def rate(work: Work, seconds: float) -> float:
    steps, began = 0, time.perf_counter()
    while True:
        steps += work()
        if (elapsed := time.perf_counter() - began) >= seconds:
            return steps / elapsed


def _warm_up(work: Work, effort: Effort) -> None:
    work()  # compiles
    rate(work, effort.seconds)  # takes the games past their openings


def _trial(work: Work, effort: Effort) -> float:
    _warm_up(work, effort)
    return rate(work, effort.seconds)
