"""The arguments of a Gymnasium spec, as JSON can hold them."""

import enum
import os
from collections.abc import Mapping
from typing import Any

import numpy as np

from ninetynine_env.errors import NinetyNineError, brief
from ninetynine_env.mix import Mix
from ninetynine_env.rules.cards import Card
from ninetynine_env.rules.rules import Option, Rules

GYMNASIUM_NAME = "NinetyNine"


def check_version(env_id: str, version: object) -> None:
    """Refuse a version other than the one that ends the id."""
    name, _, own = env_id.rpartition("-v")
    if str(version) != own:
        raise NinetyNineError(
            f"{env_id} is version {own}, not {brief(version)}. Leave version= out, and make "
            f"{name}-v0, -v1 or -v2."
        )


def written(argument: Any) -> Any:
    """`Rules` stay as they are, since `EnvSpec.to_json` writes out a dataclass's fields."""
    if isinstance(argument, Mix):
        return {"mix": written(list(argument.entries)), "weights": list(argument.weights)}
    if isinstance(argument, list | tuple):
        return (list if isinstance(argument, list) else tuple)(map(written, argument))
    if isinstance(argument, enum.Enum):
        return argument.value
    if isinstance(argument, np.generic):
        return argument.item()
    # A bare name could be taken for a preset's or a bot's.
    return os.path.join(".", argument) if isinstance(argument, os.PathLike) else argument  # noqa: PTH118


def read(argument: Any) -> Any:
    """An argument from a saved spec. Any other is returned as it is."""
    if type(argument) in (list, tuple) and any(isinstance(own, Mapping) for own in argument):
        return type(argument)(map(read, argument))
    if not isinstance(argument, Mapping):
        return argument
    if set(argument) == {"mix", "weights"}:
        return Mix(read(argument["mix"]), argument["weights"])
    return _rules(argument) if "options" in argument else argument


def _rules(fields: Mapping[str, Any]) -> Rules:
    def options(listed: Any) -> tuple[Option, ...]:
        return tuple(Option(**own) for own in listed)

    try:
        given = {name: value for name, value in fields.items() if name != "seats"}
        given["options"] = tuple(map(options, fields["options"]))
        given["cards"] = {Card(**card): options(own) for card, own in fields.get("cards", ())}
        return Rules(**given)
    except (TypeError, ValueError) as error:
        raise NinetyNineError(f"The rules in this spec cannot be read: {error}") from None
