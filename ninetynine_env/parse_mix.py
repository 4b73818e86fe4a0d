"""Mixes as people write them.

As text a mix is "champion=3 | tactician". As data it is {"mix": [...], "weights": [...]}. Among
rules, "random 0-99" stands for `random_rules` of those seeds, which share its weight, and so does
"random 0-99 of generation 2".
"""

import contextlib
import functools
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from ninetynine_env.errors import NinetyNineError, brief, known_keys
from ninetynine_env.files import is_file, is_folder
from ninetynine_env.mix import MAX_ENTRIES, Mix, entries_of
from ninetynine_env.rules.generated import random_rules
from ninetynine_env.rules.rules import Rules

_SEEDS = re.compile(
    r"\s*random[ _-]*(?:rules)?[ :]*(\d{1,20})(?:\s*-\s*(\d{1,20}))?"
    r"(?:\s+\(?(?:of\s+)?generation\s*(\d)\)?)?\s*",
    re.I,
)
_MAX_WEIGHT = 1e12
_generated = functools.lru_cache(MAX_ENTRIES)(random_rules)


def names_a_path(text: str) -> bool:
    """Whether it is a file or folder that exists, or an attribute in such a file."""
    file, _, attribute = text.rpartition(":")
    return is_file(text) or is_folder(text) or ("," not in attribute and is_file(file))


def is_written_mix(given: Any) -> bool:
    if isinstance(given, str):
        return bool(re.search(r"\||=\s*[\d.]+\s*$", given)) and not names_a_path(given.strip())
    return isinstance(given, Mapping) and "mix" in given


def one_or_mix(given: Any, each: Callable[[Any], Any]) -> Any:
    """`each` reads one entry. A `Mix` is kept as it is, so that changes to it are followed."""
    if isinstance(given, Mix):
        for entry in given.entries:
            each(entry)
        return given
    if not is_written_mix(given):
        return each(given)
    entries: list[Any] = []
    weights: list[float] = []
    for entry, weight in _written_entries(given):
        own = entries_of(each(entry))
        entries += own
        weights += [_weight(weight) / len(own)] * len(own)
        if len(entries) > MAX_ENTRIES:
            break
    return Mix(entries, weights)


def _written_entries(given: Any) -> Iterator[tuple[Any, Any]]:
    entries: Sequence[Any]
    if isinstance(given, str):
        parts = [re.fullmatch(r"(.*?)(?:=([^=]*))?", part, re.S) for part in given.split("|")]
        entries = [part[1].strip() for part in parts if part]
        weights = [1 if part[2] is None else part[2] for part in parts if part]
    else:
        given = known_keys("key of a mix", given, ("mix", "weights"))
        entries = given["mix"] if isinstance(given["mix"], list | tuple) else [given["mix"]]
        weights = given.get("weights", [1] * len(entries))
    if "" in entries or not isinstance(weights, list | tuple) or len(weights) != len(entries):
        raise NinetyNineError(
            f'{brief(given)} is not a mix. Write each entry and any weight, as "a=3 | b".'
        )
    return zip(entries, weights, strict=True)


def _weight(given: Any) -> float:
    with contextlib.suppress(TypeError, ValueError, OverflowError):
        if not isinstance(given, bool) and 0 <= float(given) <= _MAX_WEIGHT:
            return float(given)
    raise NinetyNineError(f"A mix must have weights from 0 to {_MAX_WEIGHT:g}, not {brief(given)}.")


def one_rules_entry(given: Any) -> Rules | Mix:
    if isinstance(given, str) and (seeds := _SEEDS.fullmatch(given)) and not is_file(given):
        first, last = int(seeds[1]), int(seeds[2] or seeds[1])
        if not 0 <= last - first < MAX_ENTRIES:
            raise NinetyNineError(
                f"{brief(given)} must name 1 to {MAX_ENTRIES:,} seeds, the lowest first."
            )
        made = [_generated(seed, int(seeds[3] or 1)) for seed in range(first, last + 1)]
        return Mix(made) if seeds[2] else made[0]
    return Rules.from_dict(given) if isinstance(given, Mapping) else Rules.load(given)


def fixed_rules(given: Any) -> Rules | Mix:
    """Rules, or a mix of loaded rules that nobody else can change. A list of `Rules` is a mix."""
    if isinstance(given, list | tuple) and any(isinstance(own, Rules) for own in given):
        given = Mix(given)
    found: Rules | Mix = one_or_mix(given, one_rules_entry)
    if isinstance(found, Rules):
        return found
    drawn = [pair for pair in zip(found.entries, found.weights, strict=True) if pair[1]]
    return Mix([Rules.load(entry) for entry, _ in drawn], [weight for _, weight in drawn])


def seed_of(rules: object) -> tuple[int, int] | None:
    """The seed and the generation from which `random_rules` made them, if it did."""
    name = rules.name if isinstance(rules, Rules) else ""
    found = re.fullmatch(r"random rules (\d{1,19})( of generation 2)?", name)
    origin = found and (int(found[1]), 2 if found[2] else 1)
    return origin if origin and _generated(*origin) == rules else None
