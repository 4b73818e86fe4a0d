"""How Ctrl-C, SIGTERM and SIGHUP end the command: with one line, and no traceback."""

import contextlib
import os
import select
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path

INTERRUPTED = 130  # what a shell reports after Ctrl-C
STOPPED = "Stopped."
_SECONDS_FOR_READERS = 0.1  # in which one such as tee ends at the same SIGHUP


@contextlib.contextmanager
def stopping_cleanly() -> Iterator[None]:
    """SIGTERM is as Ctrl-C, so whatever saves its work at one saves it at the other."""
    try:
        with contextlib.ExitStack() as handlers:
            handlers.enter_context(_handled(signal.SIGTERM, signal.default_int_handler))
            if sys.platform != "win32":
                handlers.enter_context(_handled(signal.SIGHUP, _hang_up))
            yield
    except KeyboardInterrupt:
        print(STOPPED, file=sys.stderr)
        sys.exit(INTERRUPTED)


def _hang_up(*_: object) -> None:
    """Stop as at SIGTERM, whoever handles that now, and print to nowhere if nobody is reading."""
    # The shell and the system each send one, and a second stop would cut the saving short.
    # The SIGCONT that comes with it would have the full-screen game draw itself again.
    for number in (signal.SIGHUP, signal.SIGCONT):
        signal.signal(number, lambda *_: None)
    time.sleep(_SECONDS_FOR_READERS)
    for output in (1, 2):
        if _has_no_reader(output):
            with Path(os.devnull).open("wb") as nowhere:
                os.dup2(nowhere.fileno(), output)
    signal.raise_signal(signal.SIGTERM)


def _has_no_reader(output: int) -> bool:
    watch = select.poll()
    watch.register(output, select.POLLOUT)
    return any(events != select.POLLOUT for _, events in watch.poll(0))


@contextlib.contextmanager
def quitting_at_once() -> Iterator[None]:
    """For slow imports, before there is anything to save.

    A KeyboardInterrupt inside a compiled library's import may be lost, or become another error.
    """

    def leave(*_: object) -> None:
        os.write(2, f"{STOPPED}\n".encode())
        os._exit(INTERRUPTED)

    with _handled(signal.SIGINT, leave), _handled(signal.SIGTERM, leave):
        yield


@contextlib.contextmanager
def _handled(number: signal.Signals, handler: Callable[..., object]) -> Iterator[None]:
    in_main_thread = threading.current_thread() is threading.main_thread()
    if not in_main_thread or signal.getsignal(number) in (signal.SIG_IGN, None):
        yield  # a shell's background job, for one, is meant to ignore Ctrl-C
        return
    previous = signal.signal(number, handler)
    try:
        yield
    finally:
        signal.signal(number, previous)
