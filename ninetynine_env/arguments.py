"""Checks on what callers give to an environment's constructor and to its reset."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

from ninetynine_env.errors import NinetyNineError, brief, unknown

_INSTEAD = {
    "num_players": "The table has the learner and one seat for each of `opponents`.",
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


def reset_options(options: object) -> tuple[Any, Any]:
    """The first player and the deck. Other keys are let pass, since PettingZoo's tests send one."""
    if options is None:
        return None, None
    if not isinstance(options, Mapping):
        raise NinetyNineError(f"options must be a dict, not {brief(options)}.")
    return options.get("first_player"), options.get("deck")
