"""Parsing a recipe's settings, typed as flags, written in a file or given from Python.

A setting may be a `Mix` or a live object.
"""

import contextlib
import itertools
import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ValidationError, ValidationInfo, WrapValidator

from ninetynine_env.core.limits import MAX_PLAYERS
from ninetynine_env.errors import (
    Mistakes,
    NinetyNineError,
    brief,
    name_key,
    one_of,
    whole_number,
)
from ninetynine_env.files import is_file
from ninetynine_env.mix import Mix
from ninetynine_env.parse_mix import (
    is_written_mix,
    names_a_path,
    one_or_mix,
    one_rules_entry,
    seed_of,
)
from ninetynine_env.players.agents import METHODS, agent_name
from ninetynine_env.rules.rules import Rules

SELF, GRU = "self", "gru"
_MOST_COMMAS = 64

# A validator's plain ValueError goes on from the setting's name. A NinetyNineError stands alone.


def validated(
    model: type[BaseModel], settings: Mapping[str, Any], earlier: Mistakes | None = None
) -> Any:
    """The error tells every mistake, each under its setting's name, after any `earlier` ones."""
    mistakes = earlier or Mistakes()
    try:
        valid = model.model_validate(settings)
    except ValidationError as error:
        for problem in error.errors():
            name, cause = str(problem["loc"][0]), problem.get("ctx", {}).get("error")
            with mistakes.noting(name):
                if isinstance(cause, NinetyNineError):
                    raise cause from None
                mistakes.note(f"{name} {cause or problem['msg']}")
    mistakes.refuse()
    return valid


def whole(low: int, high: int) -> BeforeValidator:
    def check(given: Any, setting: ValidationInfo) -> int:
        if isinstance(given, str):
            given = _parse_whole(given)
        elif isinstance(given, float) and given.is_integer():
            given = int(given)
        return whole_number(str(setting.field_name), given, low, high)

    return BeforeValidator(check)


def _parse_whole(given: str) -> int | str:
    """People write large counts as 1e6, 1_000_000 or "1,000,000". Other text stays as it is."""
    text = given.strip()
    if re.fullmatch(r"[1-9]\d{0,2}\.000", text):
        raise ValueError(
            f"{text!r} could be {text[:-4]} or {text.replace('.', '')}. Write one of those."
        )
    if re.fullmatch(r"[1-9]\d{0,2}([, ]\d{3}){1,6}", text):
        text = re.sub("[, ]", "", text)
    try:
        number = Decimal(text)  # a float would round a long seed to another
        return int(number) if number.adjusted() < 30 and number == int(number) else given
    except (ArithmeticError, ValueError):
        return given


def real(low: float, high: float) -> BeforeValidator:
    def check(given: Any) -> float:
        with contextlib.suppress(TypeError, ValueError, OverflowError):
            if not isinstance(given, bool) and low <= float(given) <= high:
                return float(given)
        raise ValueError(f"must be a number from {low:g} to {high:g}, not {brief(given)}.")

    return BeforeValidator(check)


def choice(*valid: str) -> BeforeValidator:
    return BeforeValidator(lambda given, setting: one_of(setting.field_name, given, valid))


def _switch(given: Any) -> bool:
    if isinstance(given, str) and name_key(given) in ("true", "false"):
        return name_key(given) == "true"
    if not isinstance(given, bool):
        raise ValueError(f"must be true or false, not {brief(given)}.")
    return given


def _text(given: Any) -> str:
    if not isinstance(given, str | os.PathLike):
        raise ValueError(f"must be a name or a path, not {brief(given)}.")
    return str(given).strip()


def _listed(most: int, split: Callable[[str], list[str]]) -> BeforeValidator:
    def check(given: Any) -> Sequence[Any]:
        entries = split(given) if isinstance(given, str) else _as_list(given)
        if not 1 <= len(entries) <= most:
            raise ValueError(f"must have 1 to {most} entries, not {len(entries)}.")
        return entries

    return BeforeValidator(check)


def _as_list(given: Any) -> Sequence[Any]:
    return given if isinstance(given, list | tuple) else [given]


def _split_numbers(text: str) -> list[str]:
    if found := re.search(r"\b(?:[1-4][, ]\d{3}|\d{1,3}, ?0\d\d)\b", text):
        first, second = re.findall(r"\d+", found[0])
        raise ValueError(
            f"{brief(text)} is unclear: is {found[0]} one number or two? Write "
            f'{first}{second} for one, or "{first}, {int(second)}" for two.'
        )
    return [part for part in re.split(r"[,;\s\[\]()]", text) if part]


def _split_agents(text: str) -> list[str]:
    """At the commas, except those within a path that exists."""
    parts, agents = text.split(",", _MOST_COMMAS), []
    while parts:
        paths = (n for n in range(len(parts), 1, -1) if names_a_path(",".join(parts[:n]).strip()))
        taken = next(paths, 1)
        agents.append(",".join(parts[:taken]))
        del parts[:taken]
    return [agent for agent in agents if agent.strip()]


@dataclass(frozen=True)
class Absent:
    """Stands for a live object in a saved recipe, which could keep only its name."""

    name: str


def _agent(given: Any) -> Any:
    """A name or a path as text, or a live agent or policy as it is."""
    if isinstance(given, Mapping) and isinstance(given.get("live"), str):
        return Absent(given["live"])
    if isinstance(given, str | os.PathLike):
        return _text(given)
    parts = "__call__", "layers", *METHODS
    if not isinstance(given, Absent) and not any(hasattr(given, part) for part in parts):
        raise ValueError(f"must be a name, a path or an agent, not {brief(given)}.")
    return given


def _network(given: Any) -> Any:
    if not isinstance(given, str | os.PathLike):
        if isinstance(given, Mapping | Absent):
            return _agent(given)
        if callable(given):
            return given
    elif name_key(text := _text(given)) in ("", GRU):
        return name_key(text)
    elif re.fullmatch(r".+:\s*[\w.]+", text):
        return text
    raise ValueError(
        f"must be gru, or a torch module's class such as mine.py:Mine, not {brief(given)}."
    )


def _self(given: Any) -> Any:
    return SELF if isinstance(given, str) and name_key(given) == SELF else given


def _sizes_or_mix(given: Any, sizes: Callable[[Any], Any]) -> Any:
    if isinstance(given, Mix) or is_written_mix(given):
        return one_or_mix(given, lambda entry: sizes([entry])[0])
    return sizes(given)


def _rules_or_mix(given: Any) -> Any:
    """A list of players is a mix, but a list of presets is one game. Refuse where that misleads."""
    is_text = isinstance(given, str) and not is_written_mix(given) and not is_file(given.strip())
    listed = given if isinstance(given, list | tuple) else [given] * is_text
    names = [part.strip() for own in listed for part in name_of(own).split(",") if part.strip()]
    keys = set(map(name_key, names))
    if len(keys) > 1 and ("standard" in keys or not all(isinstance(own, str) for own in listed)):
        raise ValueError(
            f"lists {', '.join(names)}, and a list joins presets into one game. To train on each, "
            f'write a mix: "{" | ".join(names)}", or a Mix in Python. For one game, name only '
            "presets, and leave standard out."
        )
    if isinstance(given, list | tuple) and all(isinstance(preset, str) for preset in given):
        given = ",".join(given)
    return one_or_mix(given, one_rules_entry)


Switch = Annotated[bool, BeforeValidator(_switch)]
Text = Annotated[str, BeforeValidator(_text)]
Share = Annotated[float, real(0, 1)]
Widths = Annotated[tuple[Annotated[int, whole(1, 2048)], ...], _listed(8, _split_numbers)]
RulesOrMix = Annotated[Any, BeforeValidator(_rules_or_mix)]
OneAgent = Annotated[Any, BeforeValidator(_agent)]
Network = Annotated[Any, BeforeValidator(_network)]
AgentOrMix = Annotated[OneAgent, WrapValidator(one_or_mix)]
_Seat = Annotated[OneAgent, BeforeValidator(_self), WrapValidator(one_or_mix)]
Seats = Annotated[tuple[_Seat, ...], _listed(MAX_PLAYERS - 1, _split_agents)]
_Sizes = Annotated[tuple[Annotated[int, whole(2, MAX_PLAYERS)], ...], _listed(8, _split_numbers)]
TableSizes = Annotated[_Sizes, WrapValidator(_sizes_or_mix)]  # or a Mix of them


def rules_beside(folder: Path, rules: str) -> str | Path:
    """Rules files that lie beside a recipe are found there, alone or in a mix."""
    if is_file(folder / rules.strip()):
        return folder / rules.strip()

    def located(entry: re.Match[str]) -> str:
        return str(folder / name) if is_file(folder / (name := entry[0].strip())) else entry[0]

    return re.sub(r"[^|=]+", located, rules) if is_written_mix(rules) else rules


def plain(setting: Any) -> Any:
    """As data for JSON."""
    if isinstance(setting, Mix):
        entries, weights = zip(*_runs(setting.entries, setting.weights), strict=True)
        return {"mix": list(entries), "weights": [float(f"{own:.12g}") for own in weights]}
    if isinstance(setting, tuple):
        return list(map(plain, setting))
    if isinstance(setting, Rules):
        return setting.to_dict()
    if isinstance(setting, os.PathLike):
        return os.fspath(setting)
    return {"live": name_of(setting)} if is_live(setting) else setting


def _runs(entries: Sequence[Any], weights: Sequence[float]) -> Iterator[tuple[Any, float]]:
    """Each entry with its weight, but generated rules of consecutive seeds as one."""
    seeds = list(map(seed_of, entries))

    def run_of(place: int) -> object:
        origin = seeds[place]
        return (origin[0] - place, origin[1], weights[place]) if origin else place

    for _, run in itertools.groupby(range(len(entries)), run_of):
        first, *rest = run
        if origin := seeds[first]:
            span = f"{origin[0]}" + f"-{origin[0] + len(rest)}" * bool(rest)
            entry = f"random {span}" + " of generation 2" * (origin[1] == 2)
        else:
            entry = plain(entries[first])
        yield entry, weights[first] * (1 + len(rest))


def is_live(entry: Any) -> bool:
    """Whether it is an object that no file of settings can hold."""
    return not isinstance(entry, str | int | float | os.PathLike | Rules | None)


def name_of(setting: Any) -> str:
    """For people to read."""
    if isinstance(setting, Mix):
        names = [name_of(entry) for entry in setting.entries[:4]]
        return f"a mix of {', '.join(names) if len(setting) <= 4 else f'{len(setting):,}'}"
    if not is_live(setting):
        return setting.name if isinstance(setting, Rules) else str(setting)
    return str(getattr(setting, "__name__", None) or agent_name(setting))
