"""The rule-of-thumb bots. Each works from what the cards do, so it plays any house rules."""

from ninetynine_env.core.arrays import Floats, Indices, Luck, Masks, Records
from ninetynine_env.core.layouts import observation_size, version_of
from ninetynine_env.core.limits import MAX_ACTIONS, MAX_PLAYERS
from ninetynine_env.players.agents import PlannedAgent, check_width
from ninetynine_env.players.chances import Chances, uniformly
from ninetynine_env.rules.options import Profile, profile_of
from ninetynine_env.rules.rules import Rules
from ninetynine_env.store.plans import Plan, Style, follow_in_observations, plan_records
from ninetynine_env.store.setups import first_version

# A card with a choice stays playable longer, so `hoarder` counts it as this much smaller. Under
# the standard rules that puts an Ace as 11 between a Queen and an 8.
_WORTH_OF_A_CHOICE = 2.5

# `counter`'s numbers were fitted by the cross-entropy method to two-player hands against
# `tactician`, then rounded. What a play is worth, in units of one plain escape:
_WORTHS = {
    "next_is_stuck": 1.55,
    "at_the_limit": 0.4,  # the next player must spend an escape, if it has one
    "no_escape_left": -0.35,
}
# And what parting with a card costs:
_PLAIN_ESCAPE = 1.0
_LOWERING_ESCAPE = 0.3  # it lets the next player off, so it is the least use later
_GOES_TO_LIMIT = 1.3
_HAS_A_CHOICE = 0.4
_LARGEST_CARD = -0.34  # a gain: the more a card adds, the sooner it stops fitting


class Heuristic(PlannedAgent):
    """Its `act_batch` takes any version of the observation that can describe its rules."""

    style: Style

    def __init__(self, name: str, rules: Rules, seed: int | None = None) -> None:
        super().__init__(name, rules, seed)
        self.observation_version = first_version(rules, 2)
        self._plans: dict[int, tuple[Rules, Records]] = {}  # by the number of actions

    def plan(self, rules: Rules) -> Plan:
        return Plan(self.style)

    def check_shapes(self, observations: Floats, masks: Masks) -> None:
        actions = self._rules_for(masks.shape[1]).num_actions
        check_width("masks", masks, actions)
        if (version_of(observations.shape[1], actions) or 0) <= self.observation_version:
            check_width(
                "observations", observations, observation_size(self.observation_version, actions)
            )

    def choose(self, observations: Floats, masks: Masks, luck: Luck) -> Indices:
        if (width := masks.shape[1]) not in self._plans:
            rules = self._rules_for(width)
            self._plans[width] = rules, plan_records([self.plan(rules)])
        return follow_in_observations(*self._plans[width], observations, masks, luck)

    def _rules_for(self, width: int) -> Rules:
        """Where a card chooses, the number of actions tells the size of the table."""
        choosing = self.rules.targets.count(1)
        seats = self.rules.seats + (width - self.rules.num_actions) // (choosing or MAX_ACTIONS)
        return self.rules.at(seats) if choosing and 2 <= seats <= MAX_PLAYERS else self.rules


class Random(Heuristic):
    style = Style.AT_RANDOM

    def chances(self, observations: Floats, masks: Masks) -> Chances:
        return uniformly(masks)


class Greedy(Heuristic):
    style = Style.GREEDILY


class Novice(Heuristic):
    style = Style.BY_COIN

    def chances(self, observations: Floats, masks: Masks) -> Chances:
        return (
            Greedy(self.name, self.rules, 0).chances(observations, masks) + uniformly(masks)
        ) / 2


class Hoarder(Heuristic):
    style = Style.BY_PREFERENCE

    def plan(self, rules: Rules) -> Plan:
        """Escapes last; otherwise what adds most, with cards that go to the limit at the back."""
        places = [
            (is_escape, play.reaches_limit, _WORTH_OF_A_CHOICE * has_choice - play.change)
            for play, is_escape, has_choice in _profiles(rules)
        ]
        return Plan(self.style, sorted(range(len(places)), key=places.__getitem__))


class Tactician(Heuristic):
    style = Style.BY_PREFERENCE

    def plan(self, rules: Rules) -> Plan:
        """High cards, then cards with a choice, then escapes: those that lower the total first.

        It attacks with any card that sets the total to the limit.
        """
        places = [
            (True, play.reaches_limit, False, play.change)
            if is_escape
            else (False, play.reaches_limit, has_choice, -play.change)
            for play, is_escape, has_choice in _profiles(rules)
        ]
        order = sorted(range(len(places)), key=places.__getitem__)
        attacks = [a for a in order if places[a][1] and rules.targets[a] <= 1]
        return Plan(self.style, order, attacks)


class Counter(Heuristic):
    """Weighs the chance that the next player has no card that fits against the card spent."""

    style = Style.BY_WEIGHING

    def plan(self, rules: Rules) -> Plan:
        return Plan(self.style, costs=_costs(rules), **_WORTHS)  # type: ignore[arg-type]


def _costs(rules: Rules) -> list[float]:
    described = _profiles(rules)
    largest = max(1, *(play.change for play, _, _ in described))
    costs = []
    for action, (play, is_escape, has_choice) in enumerate(described):
        cost = _HAS_A_CHOICE * has_choice + _LARGEST_CARD * max(play.change, 0) / largest
        if is_escape:
            plays = [described[own][0] for own in rules.actions_of(rules.kind_of(action).cards[0])]
            at_limit = [other for other in plays if other.least_room == 0]
            if any(other.reaches_limit for other in at_limit):
                cost += _GOES_TO_LIMIT
            else:
                lowers = all(other.change < 0 for other in at_limit)
                cost += _LOWERING_ESCAPE if lowers else _PLAIN_ESCAPE
        elif play.reaches_limit:
            cost += _PLAIN_ESCAPE
        costs.append(cost)
    return costs


def _profiles(rules: Rules) -> list[tuple[Profile, bool, bool]]:
    """What each action does, whether its card is an escape, and whether that has other options."""
    kinds = map(rules.kind_of, range(rules.num_actions))
    return [
        (profile_of(option, rules.limit), rules.is_escape(kind.cards[0]), len(kind.options) > 1)
        for (_, option), kind in zip(rules.actions, kinds, strict=True)
    ]
