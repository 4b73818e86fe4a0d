"""The benchmark's suites, and how much of one a policy met in training.

Any change to a suite, or to how its opponents play, is a new suite.
"""

import functools
import itertools
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from ninetynine_agents.bots.catalog import LEVELS, YARDSTICKS, bot_for_level
from ninetynine_agents.evaluation.entrants import Entrant
from ninetynine_agents.policies.policy import rule_sets_in
from ninetynine_env import random_rules
from ninetynine_env.errors import NinetyNineError, brief, name_key
from ninetynine_env.rules.rules import Rules

SAMPLED_RULE_SETS = 4  # of each kind, named and generated


@dataclass(frozen=True)
class RuleSet:
    rules: Rules
    seed: int | None = None  # of `random_rules`, if it was generated
    training_seeds: tuple[int, ...] = ()  # all those below 100,000 that happen to give it


@dataclass(frozen=True)
class Suite:
    """Under each rule set, the agent meets a table of each opponent at each size."""

    name: str
    rule_sets: tuple[RuleSet, ...]
    opponents: tuple[str, ...]
    sizes: tuple[int, ...]
    games: int  # at each table
    slow_games: int  # for an agent that is asked game by game

    @property
    def tests_rules(self) -> bool:
        return len(self.rule_sets) > 1


def suite_named(given: object) -> Suite:
    """By its number or its name."""
    text = name_key(given) if isinstance(given, str) else brief(given)
    number = text.removeprefix("ninetynine-suite-v")
    if number == "1":
        return Suite("ninetynine-suite-v1", (RuleSet(Rules()),), YARDSTICKS, (2, 3, 4), 12_000, 240)
    if number == "2":
        return Suite("ninetynine-suite-v2", _twelve(), ("counter-v1",), (2, 4, 6), 6000, 120)
    raise NinetyNineError(f"suite must be 1 or 2, not {brief(given)}.")


@functools.cache
def _twelve() -> tuple[RuleSet, ...]:
    entries = json.loads(Path(__file__).with_name("suite_2.json").read_bytes())
    return tuple(
        RuleSet(Rules.from_dict(own["rules"]), own["seed"], tuple(own.get("training_seeds", ())))
        for own in entries
    )


class Provenance:
    """Whatever any of the entrants met in training."""

    def __init__(self, entrants: Iterable[Entrant]) -> None:
        self._opponents: set[str] = set()
        self._rules: list[Rules] = []
        self._seeds: list[range] = []
        for entrant in entrants:
            if policy := entrant.policy:
                self._opponents |= _bots_in(policy.training.get("opponents"))
                listed, seeds = rule_sets_in(entrant.name, policy.training)
                self._rules += [policy.rules, *listed] if policy.rules else listed
                self._seeds.append(seeds)

    def has_met(self, opponent: str) -> bool:
        return bool({opponent, opponent.removesuffix("-v1")} & self._opponents)

    def has_played(self, rule_set: RuleSet) -> bool:
        seeds = (seed for seed in (rule_set.seed, *rule_set.training_seeds) if seed is not None)
        generated = any(seed in own for seed in seeds for own in self._seeds)
        return generated or rule_set.rules in self._rules

    def sample(self, suite: Suite) -> list[RuleSet]:
        """The first few rule sets of its training that the suite lacks, and could seat."""
        taken = {own.rules for own in suite.rule_sets}
        seeds = dict.fromkeys(seed for own in self._seeds for seed in own[: 10 * SAMPLED_RULE_SETS])
        named = map(RuleSet, dict.fromkeys(self._rules))
        generated = (RuleSet(random_rules(seed), seed) for seed in seeds)
        sample: list[RuleSet] = []
        for kind in named, generated:
            fitting = (own for own in kind if own.rules not in taken and _seats(own.rules, suite))
            sample += itertools.islice(fitting, SAMPLED_RULE_SETS)
            taken |= {own.rules for own in sample}
        return sample


def _seats(rules: Rules, suite: Suite) -> bool:
    try:
        rules.check_players(max(suite.sizes))
    except NinetyNineError:
        return False
    return True


def _bots_in(opponents: object) -> set[str]:
    """Every name in a list of opponents, or in the mixes that it holds."""
    names, waiting = set(), [opponents]
    while waiting:
        if isinstance(entry := waiting.pop(), str):
            names.add(name_key(entry))
        elif isinstance(entry, Mapping):
            waiting += [*entry, *entry.values()]
        elif isinstance(entry, list | tuple):
            waiting += entry
    return {bot_for_level(name, Rules()) if name in LEVELS else name for name in names}
