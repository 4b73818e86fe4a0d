"""Parsing a recipe's settings, typed as flags, written in a file or given from Python.

A setting may be a `Mix` or a live object. As text a mix is "champion=3 | tactician". As data it is
{"mix": [...], "weights": [...]}. Among rules, "random 0-99" stands for `random_rules` of those
seeds, which share its weight.
"""

import functools
import itertools
import math
import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any

from ninetynine_env import random_rules
from ninetynine_env.core.limits import MAX_PLAYERS
from ninetynine_env.errors import NinetyNineError, brief, known_keys, name_key, one_of, whole_number
from ninetynine_env.files import is_file, is_folder
from ninetynine_env.mix import MAX_ENTRIES, Mix
from ninetynine_env.players.agents import agent_name
from ninetynine_env.rules.rules import Rules

SELF = "self"
_SEEDS = re.compile(r"\s*random[ _-]*(?:rules)?[ :]*(\d{1,20})(?:\s*-\s*(\d{1,20}))?\s*", re.I)
_generated = functools.lru_cache(MAX_ENTRIES)(random_rules)
_MOST_COMMAS = 64

Check = Callable[[str, Any], Any]


def whole(low: int, high: int) -> Check:
    def check(name: str, given: Any) -> int:
        if isinstance(given, str):
            given = _parse_whole(name, given)
        elif isinstance(given, float) and given.is_integer():
            given = int(given)
        return whole_number(name, given, low, high)

    return check


def _parse_whole(name: str, given: str) -> int | str:
    """People write large counts as 1e6, 1_000_000 or "1,000,000". Other text stays as it is."""
    text = given.strip()
    if re.fullmatch(r"[1-9]\d{0,2}\.000", text):
        raise NinetyNineError(
            f"{name} {text!r} could be {text[:-4]} or {text.replace('.', '')}. Write one of those."
        )
    if re.fullmatch(r"[1-9]\d{0,2}([, ]\d{3}){1,6}", text):
        text = re.sub("[, ]", "", text)
    try:
        number = Decimal(text)  # a float would round a long seed to another
        return int(number) if number.adjusted() < 30 and number == int(number) else given
    except (ArithmeticError, ValueError):
        return given


def real(low: float, high: float) -> Check:
    def check(name: str, given: Any) -> float:
        if isinstance(given, bool) or not low <= _as_float(given) <= high:
            raise NinetyNineError(
                f"{name} must be a number from {low:g} to {high:g}, not {brief(given)}."
            )
        return float(given)

    return check


def _as_float(given: Any) -> float:
    try:
        return float(given)
    except (TypeError, ValueError, OverflowError):
        return math.nan


def choice(*valid: str) -> Check:
    return lambda name, given: one_of(name, given, valid)


def flag(name: str, given: Any) -> bool:
    if isinstance(given, str) and name_key(given) in ("true", "false"):
        return name_key(given) == "true"
    if not isinstance(given, bool):
        raise NinetyNineError(f"{name} must be true or false, not {brief(given)}.")
    return given


def text_of(name: str, given: Any) -> str:
    if not isinstance(given, str | os.PathLike):
        raise NinetyNineError(f"{name} must be a name or a path, not {brief(given)}.")
    return str(given).strip()


def list_of(each: Check, most: int, split: Callable[[str, str], list[str]]) -> Check:
    def check(name: str, given: Any) -> tuple[Any, ...]:
        if isinstance(given, str):
            given = split(name, given)
        entries = given if isinstance(given, list | tuple) else [given]
        if not 1 <= len(entries) <= most:
            raise NinetyNineError(f"{name} must have 1 to {most} entries, not {len(entries)}.")
        return tuple(each(name, entry) for entry in entries)

    return check


def split_numbers(name: str, text: str) -> list[str]:
    if found := re.search(r"\b(?:[1-4][, ]\d{3}|\d{1,3}, ?0\d\d)\b", text):
        first, second = re.findall(r"\d+", found[0])
        raise NinetyNineError(
            f"{name} {brief(text)} is unclear: is {found[0]} one number or two? Write "
            f'{first}{second} for one, or "{first}, {int(second)}" for two.'
        )
    return [part for part in re.split(r"[,;\s\[\]()]", text) if part]


def split_agents(name: str, text: str) -> list[str]:
    """At the commas, except those within a path that exists."""
    parts, agents = text.split(",", _MOST_COMMAS), []
    while parts:
        paths = (n for n in range(len(parts), 1, -1) if exists(",".join(parts[:n]).strip()))
        taken = next(paths, 1)
        agents.append(",".join(parts[:taken]))
        del parts[:taken]
    return [agent for agent in agents if agent.strip()]


def exists(agent: str) -> bool:
    file, _, attribute = agent.rpartition(":")
    return is_file(agent) or is_folder(agent) or ("," not in attribute and is_file(file))


def optional(check: Check) -> Check:
    return lambda name, given: None if given is None else check(name, given)


@dataclass(frozen=True)
class Absent:
    """Stands for a live object in a saved recipe, which could keep only its name."""

    name: str


def entries_of(setting: Any) -> tuple[Any, ...]:
    return setting.entries if isinstance(setting, Mix) else (setting,)


def is_written_mix(given: Any) -> bool:
    if isinstance(given, str):
        return bool(re.search(r"\||=\s*[\d.]+\s*$", given)) and not exists(given.strip())
    return isinstance(given, Mapping) and "mix" in given


def mix_of(each: Check) -> Check:
    """One value or a mix of them. A `Mix` is kept as it is, so that changes to it are followed."""

    def check(name: str, given: Any) -> Any:
        if isinstance(given, Mix):
            for entry in given.entries:
                each(name, entry)
            return given
        if not is_written_mix(given):
            return each(name, given)
        entries: list[Any] = []
        weights: list[float] = []
        for entry, weight in _written_entries(name, given):
            own = entries_of(each(name, entry))
            entries += own
            weights += [weight / len(own)] * len(own)
            if len(entries) > MAX_ENTRIES:
                break
        return Mix(entries, weights)

    return check


def _written_entries(name: str, given: Any) -> Iterator[tuple[Any, float]]:
    entries: list[Any] | tuple[Any, ...]
    if isinstance(given, str):
        parts = [re.fullmatch(r"(.*?)(?:=([^=]*))?", part, re.S) for part in given.split("|")]
        entries = [part[1].strip() for part in parts if part]
        weights = [1 if part[2] is None else part[2] for part in parts if part]
    else:
        given = known_keys(f"key of {name}", given, ("mix", "weights"))
        entries = given["mix"] if isinstance(given["mix"], list | tuple) else [given["mix"]]
        weights = given.get("weights", [1] * len(entries))
    if "" in entries or not isinstance(weights, list | tuple) or len(weights) != len(entries):
        raise NinetyNineError(
            f'{name} {brief(given)} is not a mix. Write each entry and any weight, as "a=3 | b".'
        )
    for entry, weight in zip(entries, weights, strict=True):
        yield entry, real(0, 1e12)(f"A weight in {name}", weight)


def agent_from(name: str, given: Any) -> Any:
    """A name or a path as text, or a live agent or policy as it is."""
    if isinstance(given, Mapping) and isinstance(given.get("live"), str):
        return Absent(given["live"])
    if isinstance(given, str | os.PathLike):
        return text_of(name, given)
    parts = "__call__", "act", "act_batch", "layers"
    if not isinstance(given, Absent) and not any(hasattr(given, part) for part in parts):
        raise NinetyNineError(f"{name} must be a name, a path or an agent, not {brief(given)}.")
    return given


def opponent_from(name: str, given: Any) -> Any:
    agent = agent_from(name, given)
    return SELF if isinstance(agent, str) and name_key(agent) == SELF else agent


def players_from(name: str, given: Any) -> tuple[int, ...] | Mix:
    size = whole(2, MAX_PLAYERS)
    check = mix_of(size) if isinstance(given, Mix) or is_written_mix(given) else None
    players: tuple[int, ...] | Mix = (check or list_of(size, 8, split_numbers))(name, given)
    return players


def rules_from(name: str, given: Any) -> Rules | Mix:
    if isinstance(given, str) and (seeds := _SEEDS.fullmatch(given)):
        first, last = int(seeds[1]), int(seeds[2] or seeds[1])
        if not 0 <= last - first < MAX_ENTRIES:
            raise NinetyNineError(
                f"{name} {brief(given)} must name 1 to {MAX_ENTRIES:,} seeds, the lowest first."
            )
        return Mix(map(_generated, range(first, last + 1))) if seeds[2] else _generated(first)
    if isinstance(given, list | tuple) and all(isinstance(preset, str) for preset in given):
        given = ",".join(given)
    return Rules.from_dict(given) if isinstance(given, Mapping) else Rules.load(given)


def rules_or_mix_from(name: str, given: Any) -> Any:
    """A list of players is a mix, but a list of presets is one game. Refuse where that misleads."""
    is_text = isinstance(given, str) and not is_written_mix(given) and not is_file(given.strip())
    listed = given if isinstance(given, list | tuple) else [given] * is_text
    names = [part.strip() for own in listed for part in name_of(own).split(",") if part.strip()]
    keys = set(map(name_key, names))
    if len(keys) > 1 and ("standard" in keys or not all(isinstance(own, str) for own in listed)):
        raise NinetyNineError(
            f"{name} lists {', '.join(names)}, and a list joins presets into one game. To train on "
            f'each, write a mix: "{" | ".join(names)}", or a Mix in Python. For one game, name '
            "only presets, and leave standard out."
        )
    return mix_of(rules_from)(name, given)


def rules_beside(folder: Path, rules: str) -> str | Path:
    """Rules files that lie beside a recipe are found there, alone or in a mix."""
    if is_file(folder / rules.strip()):
        return folder / rules.strip()

    def located(entry: re.Match[str]) -> str:
        return str(folder / name) if is_file(folder / (name := entry[0].strip())) else entry[0]

    return re.sub(r"[^|=]+", located, rules) if is_written_mix(rules) else rules


def seed_of(rules: Rules) -> int | None:
    """The seed from which `random_rules` made them, if it did."""
    found = re.fullmatch(r"random rules (\d{1,19})", rules.name)
    return int(found[1]) if found and _generated(int(found[1])) == rules else None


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
    seeds = [seed_of(entry) if isinstance(entry, Rules) else None for entry in entries]
    for _, run in itertools.groupby(
        range(len(entries)), lambda n: n if (seed := seeds[n]) is None else (seed - n, weights[n])
    ):
        first, *rest = run
        entry = f"random {seeds[first]}-{seeds[rest[-1]]}" if rest else plain(entries[first])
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
