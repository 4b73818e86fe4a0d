"""`Batch` from one game to a million, and over a long run."""

import dataclasses
import time
import tracemalloc

import psutil

from speed.own import new_batch, random_play
from speed.results import LongRun, Size
from speed.timing import Effort, Work, rate, timed

_LONG_RUN_GAMES = 4096


def by_size(effort: Effort) -> list[Size]:
    brief = dataclasses.replace(effort, seconds=effort.seconds / 2)
    random_play(new_batch(1))()  # so that loading the engine is not counted as a batch's memory
    sizes = []
    for games in (10**power for power in range(len(str(effort.most_games)))):
        one, two = (timed(_past_opening(games, threads), brief, games) for threads in (1, 2))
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


def _past_opening(games: int, threads: int) -> Work:
    """A large batch makes few steps while it is timed, and the first ones deal fewer new hands."""
    batch = new_batch(games, threads)
    for _ in range(30):
        batch.step(batch.random_actions())
    return random_play(batch)


def _memory(games: int) -> tuple[int, int]:
    tracemalloc.start()
    batch = new_batch(games)
    held, _ = tracemalloc.get_traced_memory()
    random_play(batch)()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return held, peak
