"""What a trained policy's file says that it has met, so that benchmarks can mark it."""

from typing import Any

from ninetynine_agents import Policy
from ninetynine_agents.bots.catalog import LEVELS, bot_for_level
from ninetynine_agents.policies.training_notes import rule_sets_in
from ninetynine_env.errors import name_key
from ninetynine_env.rules.rules import Rules
from ninetynine_training.recipes.mixes import name_of, seed_of
from ninetynine_training.recipes.recipe import Recipe


def opponents_met(recipe: Recipe, start: Policy | None) -> list[str]:
    """Built-ins by their own names, and those that the starting policy met too."""
    rules, players = max(recipe.rule_sets, key=Rules().__ne__), max(recipe.table_sizes)
    names = [name_of(opponent) for opponent in recipe.every_opponent]
    names = [
        bot_for_level(key, rules, players) if (key := name_key(name)) in LEVELS else name
        for name in names
    ]
    names = [name_key(name) if name.isalpha() else name for name in names]
    earlier = start.training.get("opponents") if start else None
    return list(dict.fromkeys(names + list(map(str, earlier if isinstance(earlier, list) else []))))


def rule_sets_played(recipe: Recipe, start: Policy | None) -> dict[str, Any]:
    """The longest run of `random_rules`' seeds as [start, stop], and all other rules in full."""
    earlier, span = rule_sets_in("start_from", start.training if start else {})
    played = [*recipe.rule_sets, *([start.rules] if start and start.rules else [])]
    seeds = [seed_of(rules) for rules in played]
    span = span or range(*_longest_run(set(seeds)))
    listed = [
        rules for rules, seed in zip(played, seeds, strict=True) if seed is None or seed not in span
    ]
    rules = [own.to_dict() for own in dict.fromkeys(listed + earlier)]
    return ({"random_rules": [span.start, span.stop]} if span else {}) | {"rules": rules}


def _longest_run(seeds: set[int | None]) -> tuple[int, int]:
    known = sorted(seed for seed in seeds if seed is not None)
    starts = [seed for seed in known if seed - 1 not in seeds]
    stops = [seed + 1 for seed in known if seed + 1 not in seeds]
    return max(zip(starts, stops, strict=True), key=lambda run: run[1] - run[0], default=(0, 0))
