"""Reading what a policy's notes say about its training."""

from collections.abc import Mapping
from typing import Any

from ninetynine_env.errors import NinetyNineError, whole_number
from ninetynine_env.rules.rules import Rules
from ninetynine_env.seeds import MAX_SEED


def rule_sets_in(name: str, training: Mapping[str, Any]) -> tuple[list[Rules], range]:
    """The rules that a policy's notes spell out, and the seeds of `random_rules` that they name."""
    try:
        notes = training.get("rule_sets") or {}
        start, stop = (
            whole_number("a seed", seed, 0, MAX_SEED + 1)
            for seed in notes.get("random_rules") or (0, 0)
        )
        return list(map(Rules.from_dict, notes.get("rules", ()))), range(start, stop)
    except (AttributeError, TypeError, ValueError) as error:
        raise NinetyNineError(
            f'{name} does not say clearly what it trained on ({error}). Its "rule_sets" must '
            'be a dict with "random_rules": [start, stop] or "rules": [rules as dicts].'
        ) from None
