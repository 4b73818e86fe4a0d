"""Timing pieces of work. A shared machine's speed drifts, so those compared are timed in turns."""

import functools
import statistics
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

Work = Callable[[], int]  # does a little, and returns how many steps that was


@dataclass(frozen=True)
class Effort:
    repeats: int
    seconds: float  # of each repeat
    batch_sizes: tuple[int, ...]  # tried for every batched library
    most_games: int  # in the scaling table
    long_run_seconds: float
    starts: int


FULL = Effort(21, 0.2, (1024, 4096, 16_384, 65_536, 262_144), 1_000_000, 15, 5)
QUICK = Effort(5, 0.1, (1024, 16_384, 65_536), 100_000, 2, 1)


@dataclass(frozen=True)
class Job:
    """Work that is ready to be timed."""

    work: Work
    games: int = 1  # at once


@dataclass(frozen=True)
class Timing:
    """Steps a second, or seconds, on each repeat."""

    samples: tuple[float, ...]
    games: int = 1  # at once

    @property
    def median(self) -> float:
        return statistics.median(self.samples)


def in_turns(timers: Sequence[Callable[[], float]], repeats: int) -> list[tuple[float, ...]]:
    """The samples of each timer, after a round that is dropped because it compiles and warms up."""
    rounds = [[timer() for timer in timers] for _ in range(1 + repeats)]
    return list(zip(*rounds[1:], strict=True))


def timed(jobs: Sequence[Job], seconds: float, repeats: int) -> list[Timing]:
    samples = in_turns([functools.partial(rate, job.work, seconds) for job in jobs], repeats)
    return [Timing(own, job.games) for own, job in zip(samples, jobs, strict=True)]


def at_best_size(make: Callable[[int], Work], effort: Effort) -> Job:
    """The winner is timed afresh later, so that picking the best does not pick a lucky timing."""
    jobs = {games: Job(make(games), games) for games in effort.batch_sizes}
    trials = timed(list(jobs.values()), effort.seconds, 1 + effort.repeats // 3)
    return jobs[max(trials, key=lambda trial: trial.median).games]


def rate(work: Work, seconds: float) -> float:
    steps, began = 0, time.perf_counter()
    while True:
        steps += work()
        if (elapsed := time.perf_counter() - began) >= seconds:
            return steps / elapsed
