"""The built-in bots, and the levels that people play against."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from ninetynine_agents.bots import heuristics
from ninetynine_agents.policies.policy import Policy
from ninetynine_agents.policies.policy_file import load_policy
from ninetynine_agents.search.action_elimination import TO_PLAY, best_action
from ninetynine_agents.search.odds import Trials, playouts_from
from ninetynine_agents.search.position import position_in
from ninetynine_env.core.limits import VERSION_0_PLAYERS
from ninetynine_env.games.view import View
from ninetynine_env.players.agents import Agent, check_same_rules, check_turn
from ninetynine_env.rules.rules import Rules
from ninetynine_env.seeds import checked_seed, derive_seed

YARDSTICKS = ("random", "greedy", "hoarder", "tactician")
_LEVELS = {
    "easy": "novice",
    "medium": "tactician",
    "hard": "counter",
    "expert": "champion",
    "master": "search",
}
LEVELS = tuple(_LEVELS)
GENERALIST = "generalist-v2"


class Search:
    """Plays as `expert`, unless play-outs from its reading of the others find a better play."""

    searches = True

    def __init__(self, name: str, rules: Rules, seed: int | None = None) -> None:
        self.name, self.rules = name, rules
        self.reset(seed)

    def reset(self, seed: int | None = None) -> None:
        self._seed = checked_seed(seed)

    def check_games(self, rule_sets: Sequence[Rules]) -> None:
        if len(rule_sets) == 1:  # a mix has no one set of rules to load it for
            check_same_rules(self.name, self.rules, rule_sets[0])

    def act(self, view: View) -> int:
        check_turn(self.name, view)
        if len(view.legal_actions) == 1:
            return view.legal_actions[0]
        self._seed = derive_seed(self._seed)
        playouts = playouts_from(position_in(view), None, self._seed, later_work=None)
        return best_action(Trials(playouts), playouts.usual_action(), TO_PLAY)


@dataclass(frozen=True)
class Bot:
    """A built-in is made from its name, the rules and a seed, or else is a shipped policy."""

    summary: str
    make: Callable[[str, Rules, int | None], Agent] | None = None
    weights: str = ""


BOTS = {
    "random": Bot("a uniform legal action", heuristics.Random),
    "greedy": Bot("whatever leaves the highest total", heuristics.Greedy),
    "novice": Bot("as greedy half the time, else as random", heuristics.Novice),
    "hoarder": Bot("high cards first, and escapes only when it must", heuristics.Hoarder),
    "tactician": Bot(
        "hoards, but attacks with a King if it has another escape", heuristics.Tactician
    ),
    "counter": Bot(
        "counts the cards, and weighs the chance that the next player is stuck", heuristics.Counter
    ),
    "counter-v1": Bot("today's counter, under this name for ever", heuristics.Counter),
    "search": Bot("reads your cards from your play, and plays the hand out", Search),
    "champion": Bot("the newest self-play network", weights="champion-v1"),
    "champion-v1": Bot(
        "the first self-play network, under this name for ever", weights="champion-v1"
    ),
    "generalist": Bot("the newest network for any rules at any table", weights=GENERALIST),
    "generalist-v1": Bot(
        "the network of release 0.2, for the first kinds of rule", weights="generalist-v1"
    ),
    "generalist-v2": Bot("today's generalist, under this name for ever", weights="generalist-v2"),
}


def bot_for_level(level: str, rules: Rules, num_players: int = 2) -> str:
    """The champion knows only the standard game at small tables. Elsewhere the expert differs."""
    beyond = rules != Rules() or num_players > VERSION_0_PLAYERS
    return "generalist" if level == "expert" and beyond else _LEVELS[level]


@functools.cache
def shipped_policy(weights: str) -> Policy:
    return load_policy(Path(__file__).parents[1] / "weights" / f"{weights}.safetensors")
