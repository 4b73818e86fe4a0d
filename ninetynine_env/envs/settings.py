"""An environment's settings, as arguments and as attributes: each is either used or refused."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

from ninetynine_env.errors import NinetyNineError, unknown
from ninetynine_env.rendering import checked_render_mode

_INSTEAD = {
    "opponents": "PettingZoo environments seat no bots: give num_players.",
    "seed": "Give the seed to reset().",
    "first_player": "Give it to reset(), in options.",
    "deck": "Give it to reset(), in options.",
}


def refuse_arguments(maker: Callable[..., Any], others: Mapping[str, Any]) -> None:
    """Name the valid arguments, which Python's own error for a wrong one would not."""
    for name in others:
        parameters = inspect.signature(maker).parameters.values()
        valid = [each.name for each in parameters if each.kind != each.VAR_KEYWORD]
        error = unknown("argument", name, valid)
        raise NinetyNineError(f"{error} {_INSTEAD.get(name, '')}".rstrip())


class Fixed:
    """A setting that the games were built for."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, env: object, owner: type | None = None) -> Any:
        if env is None:
            return self
        if self._name not in vars(env):
            raise AttributeError(self._name)
        return vars(env)[self._name]

    def __set__(self, env: object, value: object) -> None:
        if vars(env).setdefault(self._name, value) != value:
            mixable = self._name in ("rules", "num_players")
            raise NinetyNineError(
                f"An environment's {self._name} cannot be changed. Make a new one"
                + (", or give it a Mix, whose weights can be." if mixable else ".")
            )


class EnvAttributes:
    """Those that every environment has."""

    rules = Fixed()
    num_players = Fixed()
    version = Fixed()
    reward = Fixed()
    on_illegal = Fixed()
    _render_mode: str | None = None
    _prints = False  # the steps read this, as a property would slow them

    @property
    def render_mode(self) -> str | None:
        """None, "ansi", "human" or "rgb_array". It may be changed at any time."""
        return self._render_mode

    @render_mode.setter
    def render_mode(self, mode: str | None) -> None:
        self._render_mode = checked_render_mode(mode)
        self._prints = self._render_mode == "human"
        if mode is not None:
            self._prepare_to_render()

    def _prepare_to_render(self) -> None:
        pass

    def _fix(self, **settings: Any) -> None:
        vars(self).update(settings)
