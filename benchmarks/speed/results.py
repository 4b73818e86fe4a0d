"""The results that are more than one timing."""

from dataclasses import dataclass

from speed.timing import Timing


@dataclass(frozen=True)
class Size:
    games: int
    one_thread: Timing
    two_threads: Timing
    held_bytes: int  # by the batch
    peak_bytes: int  # with the observations, the masks and a step's results


@dataclass(frozen=True)
class LongRun:
    games: int
    steps: int
    bytes_before: int  # resident, of the whole process
    bytes_after: int
