"""What an agent is."""

import functools
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from importlib import metadata
from typing import Any, Protocol, TypeAlias, cast

import numpy as np
from numpy.typing import ArrayLike

from ninetynine_env.core.arrays import (
    Floats,
    Indices,
    Luck,
    Masks,
    checked_array,
    checked_masks,
)
from ninetynine_env.core.layouts import observation_size
from ninetynine_env.core.randomness import LUCK_RANGE
from ninetynine_env.errors import NinetyNineError, brief
from ninetynine_env.files import PathLike
from ninetynine_env.games.view import View
from ninetynine_env.players.chances import Chances, certainly
from ninetynine_env.rules.rules import Rules
from ninetynine_env.seeds import checked_seed
from ninetynine_env.store.plans import Plan
from ninetynine_env.store.setups import Setups


class Agent(Protocol):
    """An agent has `act(view)`, or `act_batch(observations, masks)`, or both.

    In place of those it may have `probabilities(observations, masks)`, from which its plays are
    drawn, or play in words with `answer(prompt)` or `answer_batch(prompts)`.

    It may also have `reset(seed)`, and an `observation_version`. One with `initial_state(count)`
    has a memory: its `act_batch` or `probabilities` also takes a state, and returns the next too.
    """

    def act(self, view: View) -> int:
        """Choose one of `view.legal_actions`. It is called on the agent's turn."""


METHODS = "act", "act_batch", "probabilities", "answer", "answer_batch"
AgentLike: TypeAlias = Agent | PathLike | Callable[..., Any]


class AgentError(NinetyNineError):
    """An agent raised, or returned something that is not an action, in game `index` of a batch."""

    def __init__(self, message: str, index: int = 0) -> None:
        super().__init__(message)
        self.index = index


class ReflexAgent(ABC):
    """An agent whose choice is a pure function of its observation, its mask and a random number.

    Seated in a batch it takes that number from each game's own stream, so a game plays out the
    same whatever other games are beside it.
    """

    observation_version = 0
    sampled: bool | None = None  # whether a policy draws its play, or takes the best

    def __init__(self, name: str, rules: Rules, seed: int | None = None) -> None:
        self.name, self.rules = name, rules
        self.reset(seed)

    @abstractmethod
    def choose(self, observations: Floats, masks: Masks, luck: Luck) -> Indices:
        """An action for each row. The arrays are already checked; an empty mask gives 0."""

    def chances(self, observations: Floats, masks: Masks) -> Chances:
        """The chance that `choose` gives each action. One that uses its luck must say."""
        return certainly(self.choose(observations, masks, np.zeros(len(masks), np.uint32)), masks)

    def check_games(self, rule_sets: Sequence[Rules]) -> None:
        """Refuse games that it cannot play. Each of `rule_sets` is numbered for its table."""
        for rules in rule_sets:
            check_same_rules(self.name, self.rules, rules)

    def reset(self, seed: int | None = None) -> None:
        self._generator = np.random.default_rng(checked_seed(seed))

    def act(self, view: View) -> int:
        check_turn(self.name, view)
        self.check_games([view.rules])
        return int(self._choose(self.observe(view)[None].copy(), view.action_mask[None].copy())[0])

    def observe(self, view: View) -> Floats:
        return view.observed(self.observation_version)

    def act_batch(self, observations: ArrayLike, masks: ArrayLike) -> Indices:
        return self._choose(*self.checked(observations, masks))

    def probabilities(self, observations: ArrayLike, masks: ArrayLike) -> Chances:
        return self.chances(*self.checked(observations, masks))

    def checked(self, observations: ArrayLike, masks: ArrayLike) -> tuple[Floats, Masks]:
        rows = checked_array("observations", observations, "f", (None, None), np.float32)
        legal = checked_masks(masks, (len(rows), None))
        self.check_shapes(rows, legal)
        return rows, legal

    def check_shapes(self, observations: Floats, masks: Masks) -> None:
        actions, version = self.rules.num_actions, self.observation_version
        check_width("masks", masks, actions)
        check_width("observations", observations, observation_size(version, actions))

    def _choose(self, observations: Floats, masks: Masks) -> Indices:
        luck = self._generator.integers(LUCK_RANGE, size=len(masks), dtype=np.uint32)
        return self.choose(observations, masks, luck)


class PlannedAgent(ReflexAgent):
    """An agent whose play is a plan, which the engine follows under any rules."""

    @abstractmethod
    def plan(self, rules: Rules) -> Plan:
        """How it plays under these rules."""

    def check_games(self, rule_sets: Sequence[Rules]) -> None:
        if len(rule_sets) == 1:  # a mix has no one set of rules to load it for
            super().check_games(rule_sets)

    def observe(self, view: View) -> Floats:
        return view.observation


def check_width(name: str, rows: Any, width: int) -> None:
    if rows.shape[1] != width:
        checked_array(name, rows, "biuf", (None, width), rows.dtype)


def check_turn(name: str, view: View) -> None:
    if not isinstance(view, View):
        raise NinetyNineError(f"act takes a View, as from game.view(seat), not {brief(view)}.")
    if not view.legal_actions:
        raise NinetyNineError(f"It is not seat {view.seat}'s turn, so {name} has nothing to play.")


def check_same_rules(name: str, own: Rules, played: Rules) -> None:
    if own is not played and own != played:
        raise NinetyNineError(
            f"{name} was loaded for other rules ({'; '.join(own.differences(played))}). "
            "Give load_agent the rules of this game."
        )


def is_agent(thing: object) -> bool:
    has_method = any(callable(getattr(thing, name, None)) for name in METHODS)
    return has_method and not isinstance(thing, type)


def resolve_agent(source: AgentLike, setups: Setups, allow_other_rules: bool = False) -> Agent:
    """An agent as it is; a name, class or function through the agents package's entry point."""
    if is_agent(source):
        return cast(Agent, source)
    rules = rules_to_load_for(setups.rule_sets)
    settings = {"allow_other_rules": allow_other_rules, "num_players": setups.max_players}
    return cast(Agent, _loader()(source, rules=rules, **settings))


def rules_to_load_for(rule_sets: Sequence[Rules]) -> Rules:
    """A level must play every game of a mix, so any house rules there decide which bot it is."""
    standard = Rules()
    return next((own for own in rule_sets if own != standard), rule_sets[0])


@functools.cache
def _loader() -> Any:
    for entry in metadata.entry_points(group="ninetynine.agents", name="load_agent"):
        return entry.load()
    raise NinetyNineError("Agents can be named only once ninetynine is installed: pip install .")


def agent_name(agent: object) -> str:
    name = getattr(agent, "name", None)
    return name if isinstance(name, str) else type(agent).__name__
