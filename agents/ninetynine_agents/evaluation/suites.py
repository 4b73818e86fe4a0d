"""The benchmark's suites: three that are fixed, and any list of rule sets.

Any change to a fixed suite, or to how its opponents play, is a new suite.
"""

import functools
import itertools
import json
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

from ninetynine_agents.bots.catalog import YARDSTICKS
from ninetynine_agents.evaluation.entrants import Source, entries_in
from ninetynine_env.core.limits import MAX_PLAYERS
from ninetynine_env.errors import NinetyNineError, brief, name_key, whole_number
from ninetynine_env.files import PathLike, is_folder
from ninetynine_env.mix import Mix, entries_of
from ninetynine_env.parse_mix import fixed_rules, seed_of
from ninetynine_env.rules.rules import MIN_PLAYERS, Rules, RulesLike
from ninetynine_env.seeds import derive_seed
from ninetynine_env.text import numbered

SuiteLike: TypeAlias = int | PathLike | Rules | Mix | Iterable[RulesLike]

MAX_RULE_SETS = 2000
_SIZES = 2, 4, 6
_GAMES_AT_A_SIZE = 72_000  # shared among the rule sets, unless a table would get too few or many
_FEWEST_GAMES, _MOST_GAMES, _SLOW_GAMES = 240, 6000, 120


@dataclass(frozen=True)
class RuleSet:
    rules: Rules
    name: str
    seed: int | None = None  # of `random_rules`, if it was generated
    training_seeds: tuple[int, ...] = ()  # those of generation 1 that are known to give it

    @staticmethod
    def of(rules: Rules, name: str = "") -> "RuleSet":
        seed, generation = seed_of(rules) or (None, 0)
        return RuleSet(rules, name or rules.name, seed, (seed or 0,) * (generation == 1))

    def seats(self, players: int) -> bool:
        try:
            self.rules.check_players(players)
        except NinetyNineError:
            return False
        return True


@dataclass(frozen=True)
class Suite:
    """Under each rule set, the agent meets a table of each opponent at each size."""

    name: str
    rule_sets: tuple[RuleSet, ...]
    opponents: tuple[Source, ...]
    sizes: tuple[int, ...]
    games: int  # at each table
    slow_games: int  # for an agent that is asked game by game
    is_own: bool = False  # its rule sets are a sample, so its intervals allow for others

    @property
    def tests_rules(self) -> bool:
        return self.is_own or len(self.rule_sets) > 1


def suite_of(
    given: SuiteLike, opponent: Source | None, players: int | Iterable[int] | None
) -> Suite:
    text = name_key(given) if isinstance(given, str) else brief(given)
    number = text.removeprefix("ninetynine-suite-v")
    is_number = re.fullmatch(r"-?\d*", number) and not (isinstance(given, str) and is_folder(given))
    if number not in ("1", "2", "3") and not is_number:
        return _own_suite(given, "counter" if opponent is None else opponent, players)
    if number not in ("1", "2", "3"):
        raise _no_suite(given)
    if opponent is not None or players is not None:
        raise NinetyNineError(
            f"Suite {number} has its own opponents and tables. To choose those, give a suite of "
            "your own: a list or a folder of rule sets."
        )
    name = f"ninetynine-suite-v{number}"
    if number == "1":
        return Suite(name, (RuleSet.of(Rules()),), YARDSTICKS, (2, 3, 4), 12_000, 240)
    if number == "2":
        return Suite(name, _stored(2), ("counter-v1",), _SIZES, 6000, _SLOW_GAMES)
    return Suite(name, _stored(3), ("generalist-v2",), _SIZES, 2400, _SLOW_GAMES)


def _no_suite(given: object) -> NinetyNineError:
    return NinetyNineError(
        f"suite must be 1, 2 or 3, or a list or a folder of rule sets, not {brief(given)}."
    )


@functools.cache
def _stored(number: int) -> tuple[RuleSet, ...]:
    entries = json.loads(Path(__file__).with_name(f"suite_{number}.json").read_bytes())
    return tuple(
        RuleSet(
            Rules.from_dict(own["rules"]),
            own["rules"]["name"],
            own["seed"],
            tuple(own.get("training_seeds", ())),
        )
        for own in entries
    )


def _own_suite(given: object, opponent: Source, players: int | Iterable[int] | None) -> Suite:
    by_digest: dict[str, RuleSet] = {}
    names: set[str] = set()
    for rules in _listed(given):
        own = RuleSet.of(rules, numbered(rules.name, names))
        if (first := by_digest.setdefault(rules.digest, own)) is not own:
            raise NinetyNineError(
                f"{first.name} and {own.name} play alike, so they would count twice. Keep one. "
                "The rules from split_rules all differ."
            )
        names.add(own.name)
    rule_sets = tuple(by_digest.values())
    name = f"own-suite-{derive_seed(*sorted(by_digest)) % 16**8:08x}"
    games = min(max(_GAMES_AT_A_SIZE // len(rule_sets), _FEWEST_GAMES), _MOST_GAMES)
    sizes = _sizes(rule_sets, players)
    return Suite(name, rule_sets, (opponent,), sizes, games, _SLOW_GAMES, is_own=True)


def _listed(given: object) -> Sequence[Rules]:
    entries: Iterable[RulesLike]
    if isinstance(given, str | os.PathLike) and is_folder(folder := os.fspath(given).strip()):
        entries = [path for path in entries_in(folder) if path.suffix.lower() == ".toml"]
        if not entries:
            raise NinetyNineError(f"The folder {folder} holds no rules files, which end in .toml.")
    elif isinstance(given, str | os.PathLike | Rules | Mix):
        found = fixed_rules(given)
        if isinstance(found, Mix) and found.chances.max() > 1.000001 * found.chances.min():
            raise NinetyNineError(
                "A suite counts each rule set alike. Leave out the weights, or use match."
            )
        entries = entries_of(found)
    elif isinstance(given, Iterable) and not isinstance(given, Mapping | bytes):
        entries = given
    else:
        raise _no_suite(given)
    listed = list(itertools.islice(entries, MAX_RULE_SETS + 1))
    if not 1 <= len(listed) <= MAX_RULE_SETS:
        raise NinetyNineError(f"A suite has 1 to {MAX_RULE_SETS:,} rule sets.")
    return list(map(Rules.load, listed))


def _sizes(rule_sets: Sequence[RuleSet], players: int | Iterable[int] | None) -> tuple[int, ...]:
    if players is None:
        return tuple(size for size in _SIZES if all(own.seats(size) for own in rule_sets))
    listed: list[object] = list(players) if isinstance(players, Iterable) else [players]
    sizes = {whole_number("players", size, MIN_PLAYERS, MAX_PLAYERS) for size in listed or [listed]}
    for own in rule_sets:
        if not own.seats(max(sizes)):
            raise NinetyNineError(f"{own.name} cannot seat {max(sizes)}. Choose fewer players.")
    return tuple(sorted(sizes))
