"""Where the `ninetynine` command starts. It imports little, so as to meet the earliest Ctrl-C."""

import atexit
import functools
import gc
from collections.abc import Callable

from ninetynine_cli.stopping import quitting_at_once, stopping_cleanly


def main(arguments: list[str] | None = None) -> None:
    with stopping_cleanly():
        with quitting_at_once():
            run = _imported()
        run(arguments)


@functools.cache
def _imported() -> Callable[[list[str] | None], None]:
    """Importing makes many objects and no garbage, so the collector need never look at them."""
    gc.set_threshold(50_000)  # for what a command imports later, such as torch
    atexit.register(gc.freeze)
    gc.disable()
    from ninetynine_cli.app import run

    gc.freeze()
    gc.enable()
    return run
