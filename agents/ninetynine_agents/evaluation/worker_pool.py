"""Processes that end with their parent. loky's need no main guard, and run from notebooks."""

import contextlib
import gc
import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from multiprocessing import resource_tracker
from typing import Any, TypeVar

import loky

from ninetynine_agents.evaluation.serialize import ONE_THREAD

Value = TypeVar("Value")


class WorkerPool:
    """Its workers start at the first call, and again at the first after `close`."""

    def __init__(self, workers: int, prepare: Callable[..., None], *arguments: object) -> None:
        # As bytes, so that a worker imports what they need only after `_begin` has set it up.
        self._workers, self._preparation = workers, pickle.dumps((prepare, *arguments))
        self._pool: Any = None
        self._lifeline: tuple[Any, ...] = ()

    def submit(self, function: Callable[..., Value], *arguments: object) -> Future[Value]:
        if self._pool is None:
            self._lifeline = loky.backend.get_context().Pipe(duplex=False)
            self._pool = loky.ProcessPoolExecutor(
                self._workers,
                initializer=_begin,
                initargs=(self._lifeline[0], self._preparation),
                env=ONE_THREAD,
            )
        with _holding_ctrl_c():
            future: Future[Value] = self._pool.submit(function, *arguments)
        return future

    def close(self, kill: bool) -> None:
        if self._pool is not None:
            self._pool.shutdown(kill_workers=kill)
            self._pool = None
            for end in self._lifeline:
                end.close()


@contextlib.contextmanager
def _holding_ctrl_c() -> Iterator[None]:
    """A worker started meanwhile inherits the hold, so Ctrl-C cannot break its imports."""
    if sys.platform == "win32":
        yield
        return
    resource_tracker.ensure_running()  # starting it later would lift the hold
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _begin(lifeline: Any, preparation: bytes) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches all; the parent acts on it
    if sys.platform != "win32":
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])
    threading.Thread(target=_exit_with_parent, args=(lifeline,), daemon=True).start()
    gc.set_threshold(100_000)  # importing torch makes many objects and no garbage
    prepare, *arguments = pickle.loads(preparation)
    prepare(*arguments)


def _exit_with_parent(lifeline: Any) -> None:
    """Only the parent holds the pipe's other end, which the system closes however it dies."""
    with contextlib.suppress(EOFError, OSError):
        lifeline.recv_bytes()
    os._exit(1)
