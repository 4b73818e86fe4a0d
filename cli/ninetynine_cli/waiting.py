"""Whether a person is at the terminal, and telling them what a first start waits for."""

import os
import sys

from ninetynine_cli.output import err
from ninetynine_env.engine import one_game
from ninetynine_env.engine.compiling import is_cached


def has_keyboard() -> bool:
    return sys.stdin is not None and sys.stdin.isatty()


def has_full_screen() -> bool:
    return has_keyboard() and sys.stdout.isatty() and os.environ.get("TERM") != "dumb"


def engine_is_compiled() -> bool:
    return is_cached(one_game.deal) and is_cached(one_game.move) and is_cached(one_game.observe)


def search_is_compiled() -> bool:
    from ninetynine_agents.kernels import playouts

    return is_cached(playouts.try_actions)


def announce_engine() -> None:
    if not engine_is_compiled():
        _announce("game engine")


def announce_search() -> None:
    if not search_is_compiled():
        _announce("search")


def compiling_words(what: str) -> str:
    return f"Compiling the {what} for this computer. Only the first start waits for this."


def _announce(what: str) -> None:
    err.print(compiling_words(what), style="dim", soft_wrap=True)
