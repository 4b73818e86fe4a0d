"""Running each row in a process of its own, so that no library's threads touch another's."""

import functools
import multiprocessing
import os
import pkgutil
import sys
import time
from collections.abc import Iterable
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

from speed.rows import ROWS, Row
from speed.timing import Effort, Job, Timing, in_turns, rate

_jobs: list[Job] = []  # in a row's process: the one that waits to be timed


@dataclass(frozen=True)
class _Waiting:
    games: int


def measure(names: Iterable[str], effort: Effort) -> dict[str, Any]:
    """A row gives its result, or else a `Job`. The jobs are then timed in turns, one at a time."""
    results, waiting = {}, {}
    with ExitStack() as stack:
        for name in names:
            print(f"{name} ...", end=" ", file=sys.stderr, flush=True)
            began = time.perf_counter()
            process = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
            results[name] = stack.enter_context(process).submit(_run, ROWS[name], effort).result()
            print(f"{time.perf_counter() - began:.0f} s", file=sys.stderr)
            if isinstance(results[name], _Waiting):
                waiting[name] = process
            else:
                process.shutdown()
        print(f"timing {len(waiting)} rows in turns ...", file=sys.stderr)
        timers = [functools.partial(_sample_in, each, effort.seconds) for each in waiting.values()]
        for name, samples in zip(waiting, in_turns(timers, effort.repeats), strict=True):
            results[name] = Timing(samples, results[name].games)
    return results


def _run(row: Row, effort: Effort) -> Any:
    # Pinned before the library is imported, since thread pools size themselves then.
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-row.cores :])
    result = pkgutil.resolve_name(f"speed.{row.function}")(effort)
    if not isinstance(result, Job):
        return result
    _jobs.append(result)
    return _Waiting(result.games)


def _sample_in(process: ProcessPoolExecutor, seconds: float) -> float:
    return process.submit(_sample, seconds).result()


def _sample(seconds: float) -> float:
    _jobs[0].work()  # brings its data back into the cache
    return rate(_jobs[0].work, seconds)
