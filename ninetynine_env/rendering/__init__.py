"""The environments' render modes."""

import warnings
from collections.abc import Sequence
from typing import Any

from ninetynine_env.errors import one_of
from ninetynine_env.games.view import View
from ninetynine_env.rendering.table import Hands, TableState
from ninetynine_env.rendering.text import as_text, latest_news
from ninetynine_env.text import printable

RENDER_MODES = ["ansi", "human", "rgb_array"]
RENDER_METADATA: dict[str, Any] = {"render_modes": RENDER_MODES, "render_fps": 2}
_MAX_NAME = 18


def checked_render_mode(mode: str | None) -> str | None:
    return None if mode is None else one_of("render_mode", mode, RENDER_MODES)


def render(mode: str | None, view: View, names: Sequence[str], hands: Hands | None = None) -> Any:
    """Text for "ansi" and an array for "rgb_array". "human" prints the text.

    The table is as the view's seat sees it, unless all the `hands` are given.
    """
    if mode is None:
        modes = ", ".join(RENDER_MODES)
        warnings.warn(f"Make the environment with a render_mode: {modes}.", stacklevel=3)
        return None
    labels = _labels(names)
    table, news = TableState.of(view, labels, hands), latest_news(view, labels)
    if mode == "rgb_array":
        from ninetynine_env.rendering.picture import as_picture

        return as_picture(table, news)
    if mode == "ansi":
        return as_text(table, news)
    print(as_text(table, news), end="\n\n")
    return None


def _labels(names: Sequence[str]) -> list[str]:
    """Short, printable and distinct."""
    plain = list(map(printable, names))
    short = [name if len(name) <= _MAX_NAME else "..." + name[3 - _MAX_NAME :] for name in plain]
    return [name if short.count(name) == 1 else f"{name} {seat}" for seat, name in enumerate(short)]
