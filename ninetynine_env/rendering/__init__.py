"""The environments' render modes."""

import warnings
from collections.abc import Callable
from typing import Any

from ninetynine_env.errors import one_of
from ninetynine_env.rendering.scene import Scene
from ninetynine_env.rendering.text import as_text

RENDER_MODES = ["ansi", "human", "rgb_array"]
RENDER_METADATA: dict[str, Any] = {"render_modes": RENDER_MODES, "render_fps": 2}


def checked_render_mode(mode: str | None) -> str | None:
    return None if mode is None else one_of("render_mode", mode, RENDER_MODES)


def render(mode: str | None, scene: Callable[[], Scene]) -> Any:
    """Text for "ansi" and an array for "rgb_array". "human" prints the text."""
    if mode == "rgb_array":
        from ninetynine_env.rendering.picture import as_picture

        return as_picture(scene())
    if mode == "ansi":
        return as_text(scene())
    if mode == "human":
        print(as_text(scene()), end="\n\n")
    else:
        modes = ", ".join(RENDER_MODES)
        warnings.warn(f"Make the environment with a render_mode: {modes}.", stacklevel=3)
    return None
