"""Running each side of a row in a process of its own, so that no library touches another."""

import contextlib
import functools
import multiprocessing
import os
import pkgutil
import sys
from collections.abc import Iterator
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from speed.rows import LAST_RELEASE, Row, Side
from speed.timing import Effort, Job, Timing, in_turns

RELEASE_FOLDER = Path(os.environ.get("LAST_RELEASE", "none")).absolute()  # make installs it


class RowError(Exception):
    """A side's process ended, and has printed why."""


def measure(row: Row, effort: Effort) -> dict[str, Timing]:
    """By each side's label, ours first. They are timed in turns, one at a time."""
    sides = [side for side in row.sides if side.label != LAST_RELEASE or RELEASE_FOLDER.exists()]
    with contextlib.ExitStack() as stack:
        pipes = [stack.enter_context(_started(side, row.cores, effort)) for side in sides]
        timers = [functools.partial(_ask, pipe) for pipe in pipes]
        timings = in_turns(timers, row.repeats(effort))
    return {side.label: timing for side, timing in zip(sides, timings, strict=True)}


@contextlib.contextmanager
def _started(side: Side, cores: int, effort: Effort) -> Iterator[Connection]:
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=_serve, args=(side, cores, effort, theirs))
    process.start()
    theirs.close()
    try:
        _ask(ours)  # answered when it is ready
        yield ours
    finally:
        process.kill()
        process.join()


def _ask(pipe: Connection) -> Any:
    try:
        pipe.send(None)
        return pipe.recv()
    except (EOFError, OSError) as error:
        raise RowError from error


def _serve(side: Side, cores: int, effort: Effort, pipe: Connection) -> None:
    # Pinned before the library is imported, since thread pools size themselves then.
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-cores:])
    os.environ["JAX_PLATFORMS"] = "cuda" if side.options.get("device") == "cuda" else "cpu"
    if side.label == LAST_RELEASE:
        sys.path.insert(0, str(RELEASE_FOLDER))
        os.environ["PYTHONPATH"] = str(RELEASE_FOLDER)
    try:
        job = pkgutil.resolve_name(f"speed.{side.function}")(effort, **side.options)
        if isinstance(job, Job):
            job.sample(effort.seconds)  # compiles and warms up
        pipe.send(pipe.recv())
        while True:
            pipe.recv()
            pipe.send(job.sample(effort.seconds))
    except ModuleNotFoundError as error:
        sys.exit(f"\nThis row needs {error.name}. `make bench` installs the peers.")
    except (KeyboardInterrupt, EOFError):
        pass
