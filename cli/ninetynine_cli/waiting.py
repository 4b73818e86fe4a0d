"""Whether a person is at the terminal, and telling them what a first start waits for."""

import contextlib
import math
import os
import sys
from collections.abc import Callable, Iterator
from time import monotonic
from typing import Any

from numba.core import event

from ninetynine_cli.output import err

COMPILING = "Compiling the game's code for this computer. Only its first use has this wait."
TELLING_SECONDS = 8  # after which it is said again: the first hint compiles long after the start


def has_keyboard() -> bool:
    return sys.stdin is not None and sys.stdin.isatty()


def has_full_screen() -> bool:
    return has_keyboard() and sys.stdout.isatty() and os.environ.get("TERM") != "dumb"


class _Announcer(event.Listener):
    def __init__(self, tell: Callable[[str], None]) -> None:
        self._tell, self._told = tell, -math.inf

    def on_start(self, _: Any) -> None:
        if monotonic() - self._told > TELLING_SECONDS:
            self._told = monotonic()
            self._tell(COMPILING)

    def on_end(self, _: Any) -> None:
        pass


@contextlib.contextmanager
def explaining_waits(tell: Callable[[str], None] | None = None) -> Iterator[None]:
    """Say so if anything in the block has to be compiled because it is not cached."""
    announcer = _Announcer(tell or (lambda words: err.print(words, style="dim", soft_wrap=True)))
    with event.install_listener("numba:compile", announcer):
        yield
