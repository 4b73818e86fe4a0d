"""`Batch` from one game to a million, and over a long run."""

import time
import tracemalloc

import psutil

from speed.own import new_batch, random_play
from speed.results import LongRun, Size
from speed.timing import Effort, Job, rate, timed

_LONG_RUN_GAMES = 4096


def by_size(effort: Effort) -> list[Size]:
    random_play(new_batch(1))()  # so that loading the engine is not counted as a batch's memory
    sizes = []
    for games in (10**power for power in range(len(str(effort.most_games)))):
        jobs = [Job(random_play(new_batch(games, threads)), games) for threads in (1, 2)]
        one, two = timed(jobs, effort.seconds / 2, effort.repeats)
        sizes.append(Size(games, one, two, *_memory(games)))
    return sizes


def long_run(effort: Effort) -> LongRun:
    work, process = random_play(new_batch(_LONG_RUN_GAMES)), psutil.Process()
    rate(work, 1)
    before, steps = process.memory_info().rss, 0
    deadline = time.perf_counter() + effort.long_run_seconds
    while time.perf_counter() < deadline:
        steps += work()
    return LongRun(_LONG_RUN_GAMES, steps, before, process.memory_info().rss)


def _memory(games: int) -> tuple[int, int]:
    tracemalloc.start()
    batch = new_batch(games)
    held, _ = tracemalloc.get_traced_memory()
    random_play(batch)()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return held, peak
