"""The `counter` bot, which counts the cards played."""

from ninetynine_agents.bots.heuristics import Heuristic, described_actions
from ninetynine_env.rules.rules import Rules
from ninetynine_env.store.plans import Plan, Style

# These were fitted by the cross-entropy method to two-player hands against `tactician`, then
# rounded. What a play is worth, in units of one plain escape:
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


class Counter(Heuristic):
    """Weighs the chance that the next player has no card that fits against the card spent."""

    style = Style.BY_WEIGHING

    def plan(self, rules: Rules) -> Plan:
        return Plan(self.style, costs=_costs(rules), **_WORTHS)  # type: ignore[arg-type]


def _costs(rules: Rules) -> list[float]:
    described = described_actions(rules)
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
