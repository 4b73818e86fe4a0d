"""The rule-of-thumb bots. Each works from what the cards do, so it plays any house rules."""

import numpy as np

from ninetynine_agents.kernels.following import follow_plan_v0, follow_plan_v1
from ninetynine_env.core.arrays import Floats, Indices, Luck, Masks, Records
from ninetynine_env.core.compiling import Direct
from ninetynine_env.core.layouts import observation_size, v0
from ninetynine_env.core.limits import MAX_ACTIONS, MAX_PLAYERS
from ninetynine_env.engine import plans as heuristics
from ninetynine_env.players.agents import PlannedAgent, check_width
from ninetynine_env.rules.rules import Option, Rules
from ninetynine_env.store.tables import tables_for

# A card with a choice stays playable longer, so `hoarder` counts it as this much smaller. Under
# the standard rules that puts an Ace as 11 between a Queen and an 8.
_WORTH_OF_A_CHOICE = 2.5
_FOLLOW = Direct(follow_plan_v0), Direct(follow_plan_v1)


class Heuristic(PlannedAgent):
    """Its `act_batch` takes either version of the observation, at a table of any size."""

    style: int

    def __init__(self, name: str, rules: Rules, seed: int | None = None) -> None:
        super().__init__(name, rules, seed)
        self.observation_version = 1 if rules.beyond_version_0(2) else 0
        self._plans: dict[int, tuple[Rules, Records]] = {}  # by the number of actions

    def plan(self, rules: Rules) -> Records:
        plan = np.zeros(1, heuristics.PLAN)
        plan["style"] = self.style
        return plan

    def check_shapes(self, observations: Floats, masks: Masks) -> None:
        actions = self._rules_for(masks.shape[1]).num_actions
        check_width("masks", masks, actions)
        if observations.shape[1] != observation_size(1, actions):
            check_width(
                "observations", observations, observation_size(self.observation_version, actions)
            )

    def choose(self, observations: Floats, masks: Masks, luck: Luck) -> Indices:
        if (width := masks.shape[1]) not in self._plans:
            rules = self._rules_for(width)
            self._plans[width] = rules, self.plan(rules)
        rules, plan = self._plans[width]
        version = int(observations.shape[1] != v0.OBSERVATION_SIZE)
        follow, actions = _FOLLOW[version][version], np.empty(len(masks), np.int64)
        follow(tables_for(rules, version), plan, observations, masks, luck, actions)
        return actions

    def _rules_for(self, width: int) -> Rules:
        """Where a card chooses, the number of actions tells the size of the table."""
        choosing = self.rules.targets.count(1)
        seats = self.rules.seats + (width - self.rules.num_actions) // (choosing or MAX_ACTIONS)
        return self.rules.at(seats) if choosing and 2 <= seats <= MAX_PLAYERS else self.rules


class Random(Heuristic):
    style = heuristics.AT_RANDOM


class Greedy(Heuristic):
    style = heuristics.GREEDILY


class Novice(Heuristic):
    style = heuristics.BY_COIN


class Hoarder(Heuristic):
    style = heuristics.BY_PREFERENCE

    def plan(self, rules: Rules) -> Records:
        """Escapes last; otherwise what adds most, with cards that go to the limit at the back."""
        places = [
            (is_escape, option.to_limit, _WORTH_OF_A_CHOICE * has_choice - _adds(option, rules))
            for option, is_escape, has_choice in described_actions(rules)
        ]
        return _preferring(super().plan(rules), sorted(range(len(places)), key=places.__getitem__))


class Tactician(Heuristic):
    style = heuristics.BY_PREFERENCE

    def plan(self, rules: Rules) -> Records:
        """High cards, then cards with a choice, then escapes: those that lower the total first.

        It attacks with any card that sets the total to the limit.
        """
        places = [
            (True, option.to_limit, False, _adds(option, rules))
            if is_escape
            else (False, option.to_limit, has_choice, -_adds(option, rules))
            for option, is_escape, has_choice in described_actions(rules)
        ]
        order = sorted(range(len(places)), key=places.__getitem__)
        attacks = [a for a in order if rules.actions[a][1].to_limit and rules.targets[a] <= 1]
        plan = _preferring(super().plan(rules), order)
        plan["attacks"][0, : len(attacks)], plan["num_attacks"] = attacks, len(attacks)
        return plan


def described_actions(rules: Rules) -> list[tuple[Option, bool, bool]]:
    """Each action's option, whether its card is an escape, and whether that has other options."""
    kinds = map(rules.kind_of, range(rules.num_actions))
    return [
        (option, any(own.fits(0) for own in kind.options), len(kind.options) > 1)
        for (_, option), kind in zip(rules.actions, kinds, strict=True)
    ]


def _adds(option: Option, rules: Rules) -> int:
    """A card that sets the total is mostly played near the limit."""
    return option.add if option.set_to is None else option.set_to - rules.limit


def _preferring(plan: Records, order: list[int]) -> Records:
    plan["places"] = heuristics.LAST_PLACE
    plan["places"][0, order] = np.arange(len(order)) * MAX_ACTIONS + order
    return plan
