"""The rules that a policy met in training, as its notes keep them under "rule_sets"."""

import functools
from collections.abc import Mapping
from typing import Any, NamedTuple

from ninetynine_env.errors import NinetyNineError, whole_number
from ninetynine_env.mix import MAX_ENTRIES
from ninetynine_env.rules.generated import random_rules
from ninetynine_env.rules.rules import Rules
from ninetynine_env.seeds import MAX_SEED


class RulesMet(NamedTuple):
    listed: list[Rules]  # some or all, in full
    seeds: range  # of `random_rules`
    noted: frozenset[str]  # the digests of all, which release 0.2 did not write

    @classmethod
    def of(cls, name: str, training: Mapping[str, Any]) -> "RulesMet":
        try:
            notes = training.get("rule_sets") or {}
            start, stop = (
                whole_number("a seed", seed, 0, MAX_SEED + 1)
                for seed in notes.get("random_rules") or (0, 0)
            )
            listed = list(map(Rules.from_dict, notes.get("rules", ())))
            return cls(listed, range(start, stop), frozenset(notes.get("digests", "").split()))
        except (AttributeError, TypeError, ValueError) as error:
            raise NinetyNineError(
                f'{name} does not say clearly what it trained on ({error}). Its "rule_sets" must '
                'be a dict with "random_rules": [start, stop] or "rules": [rules as dicts].'
            ) from None

    @property
    def digests(self) -> frozenset[str]:
        """Of all that it met. One run can have no more seeds than a mix has entries."""
        generated = self.noted or _digests_of(self.seeds[:MAX_ENTRIES])
        return generated | {rules.digest for rules in self.listed}


@functools.lru_cache(maxsize=8)
def _digests_of(seeds: range) -> frozenset[str]:
    return frozenset(random_rules(seed).digest for seed in seeds)
