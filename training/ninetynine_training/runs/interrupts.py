"""Letting an update finish before Ctrl-C stops a run."""

import contextlib
import signal
import threading
from collections.abc import Iterator

HANGUPS = (signal.SIGHUP,) if hasattr(signal, "SIGHUP") else ()  # Windows has none


@contextlib.contextmanager
def stop_requests() -> Iterator[threading.Event]:
    """The event is set by Ctrl-C, SIGTERM or SIGHUP. A second Ctrl-C or SIGTERM interrupts at once.

    A second SIGHUP does not, since a terminal that closes often sends two.
    """
    requested = threading.Event()

    def note(number: int, _: object) -> None:
        if requested.is_set() and number not in HANGUPS:
            raise KeyboardInterrupt
        requested.set()

    # nohup ignores SIGHUP, and the command's own handler passes it on as SIGTERM.
    hangups = [own for own in HANGUPS if signal.getsignal(own) == signal.SIG_DFL]
    in_main_thread = threading.current_thread() is threading.main_thread()
    signals = (signal.SIGINT, signal.SIGTERM, *hangups) if in_main_thread else ()
    previous = {number: signal.signal(number, note) for number in signals}
    try:
        yield requested
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
