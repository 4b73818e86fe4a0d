"""A rule of thumb as data, which the engine follows without asking Python at each move."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from ninetynine_env.core.arrays import NO_LUCK, Floats, Indices, Luck, Masks, Records
from ninetynine_env.core.compiling import Direct
from ninetynine_env.core.layouts import version_of
from ninetynine_env.core.limits import MAX_ACTIONS
from ninetynine_env.engine import plans as engine
from ninetynine_env.rules.rules import Rules
from ninetynine_env.store.store import Store
from ninetynine_env.store.tables import tables_for

_FOLLOW_IN_ROWS = tuple(
    map(Direct, (engine.follow_plan_v0, engine.follow_plan_v1, engine.follow_plan_v2))
)


class Style(IntEnum):
    AT_RANDOM = engine.AT_RANDOM
    GREEDILY = engine.GREEDILY  # the highest total
    BY_COIN = engine.BY_COIN  # one of those two
    BY_PREFERENCE = engine.BY_PREFERENCE
    BY_WEIGHING = engine.BY_WEIGHING


@dataclass(frozen=True)
class Plan:
    """For one set of rules."""

    style: Style
    # By preference: every action, best first. Under the limit, the first of `attacks` that leaves
    # an escape in the hand comes before them all.
    order: Sequence[int] = ()
    attacks: Sequence[int] = ()
    # By weighing: the worth of what a play does, less the cost of its action.
    next_is_stuck: float = 0
    at_the_limit: float = 0
    no_escape_left: float = 0  # times the share of unseen cards that no longer fit
    costs: Sequence[float] = ()


def plan_records(plans: Sequence[Plan]) -> Records:
    records = np.zeros(len(plans), engine.PLAN)
    records["places"] = engine.LAST_PLACE
    for record, plan in zip(records, plans, strict=True):
        for name in "style", "next_is_stuck", "at_the_limit", "no_escape_left":
            record[name] = getattr(plan, name)
        record["places"][list(plan.order)] = np.arange(len(plan.order)) * MAX_ACTIONS + plan.order
        record["attacks"][: len(plan.attacks)] = plan.attacks
        record["num_attacks"] = len(plan.attacks)
        record["costs"][: len(plan.costs)] = plan.costs
    return records


def follow_in_games(store: Store, plans: Records, chosen: Indices, luck: Luck = NO_LUCK) -> Indices:
    """`plans` has one for each of the store's rule sets. With no `luck`, each game has its own."""
    actions = np.empty(len(chosen), np.int64)
    engine.follow_plan(store.games, store.tables, plans, chosen, luck, actions)
    return actions


def follow_in_observations(
    rules: Rules, plan: Records, observations: Floats, masks: Masks, luck: Luck
) -> Indices:
    """Their width tells their version."""
    version = version_of(observations.shape[1], masks.shape[1]) or 0
    tables, actions = tables_for(rules, version), np.empty(len(masks), np.int64)
    _FOLLOW_IN_ROWS[version][version](tables, plan, observations, masks, luck, actions)
    return actions
