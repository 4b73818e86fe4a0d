"""A clock for the time that moves take."""

import time
from typing import Any

from numba.core import event


class _Compiling(event.Listener):
    """numba holds one lock while it compiles, or loads what it compiled before."""

    def __init__(self) -> None:
        self.nanoseconds = self._depth = self._start = 0

    def on_start(self, _: Any) -> None:
        if not self._depth:
            self._start = time.perf_counter_ns()
        self._depth += 1

    def on_end(self, _: Any) -> None:
        self._depth -= 1
        if not self._depth:
            self.nanoseconds += time.perf_counter_ns() - self._start


_COMPILING = _Compiling()
event.register("numba:compiler_lock", _COMPILING)


def playing_time() -> int:
    """Nanoseconds on a clock that stands still while code is compiled."""
    return time.perf_counter_ns() - _COMPILING.nanoseconds
