"""Agents that play an ONNX network's best legal action."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from ninetynine_agents.kernels import choices
from ninetynine_agents.policies.onnx_file import OnnxNetwork
from ninetynine_env.core.arrays import Floats, Indices, Luck, Masks, checked_array, checked_masks
from ninetynine_env.core.layouts import observation_size
from ninetynine_env.errors import NinetyNineError
from ninetynine_env.games.view import View
from ninetynine_env.players.agents import ReflexAgent, check_same_rules, check_turn, check_width
from ninetynine_env.rules.rules import Rules


class PlainOnnxAgent(ReflexAgent):
    def __init__(self, name: str, rules: Rules, seed: int | None, policy: OnnxNetwork) -> None:
        super().__init__(name, rules, seed)
        self.policy, self.observation_version = policy, policy.observation_version
        if not any(option.choose for _, option in rules.actions):  # else it depends on the table
            self.check_games([rules])

    def check_games(self, rule_sets: Sequence[Rules]) -> None:
        network, version = self.policy, self.observation_version
        for rules in rule_sets if network.rules is not None else ():
            check_same_rules(self.name, self.rules, rules)
        actions = max(rules.num_actions for rules in rule_sets)  # a mix is padded to its widest
        if network.num_actions not in (None, actions):
            raise NinetyNineError(
                f"{self.name} has {network.num_actions} actions and these rules have {actions}, "
                "so it cannot play them. Train a network under these rules."
            )
        if network.width not in (None, width := observation_size(version, actions)):
            raise NinetyNineError(
                f"{self.name} reads {network.width} numbers, and here an observation of version "
                f"{version} has {width}. Was it trained on another game?"
            )

    def check_shapes(self, observations: Floats, masks: Masks) -> None:
        actions = self.policy.num_actions or masks.shape[1]
        check_width("masks", masks, actions)
        check_width(
            "observations", observations, observation_size(self.observation_version, actions)
        )

    def choose(self, observations: Floats, masks: Masks, luck: Luck) -> Indices:
        return self.play(observations, masks, None)[0]

    def play(
        self, observations: Floats, masks: Masks, state: Floats | None
    ) -> tuple[Indices, Floats | None]:
        """The actions and the next state, from arrays that are already checked."""
        actions = np.empty(len(masks), np.int64)
        if not len(masks):
            return actions, state
        try:
            scores, state = self.policy.run(observations, masks, state)
        except NinetyNineError as error:
            raise NinetyNineError(f"{self.name}: {error}") from None
        # A network that masks for itself may give an illegal action any score at all.
        scores = np.where(masks, scores, np.float32(0))
        if not np.isfinite(scores).all():
            raise NinetyNineError(f"{self.name} gave a legal action a score that is not finite.")
        choices.choose_by_score(scores, masks, actions)
        return actions, state


class RecurrentOnnxAgent:
    def __init__(self, name: str, rules: Rules, policy: OnnxNetwork) -> None:
        self.name, self.rules, self.policy = name, rules, policy
        self.observation_version = policy.observation_version
        self._plain, self._row = PlainOnnxAgent(name, rules, 0, policy), policy.state_shape or ()
        self.reset()

    def check_games(self, rule_sets: Sequence[Rules]) -> None:
        self._plain.check_games(rule_sets)

    def reset(self, seed: int | None = None) -> None:
        """Begin a new game for `act`, which keeps one seat's state. It draws on no luck."""
        self._state = self.initial_state(1)

    def act(self, view: View) -> int:
        check_turn(self.name, view)
        self.check_games([view.rules])
        row, mask = view.observed(self.observation_version)[None], view.action_mask[None]
        actions, self._state = self.act_batch(row, mask, self._state)
        return int(actions[0])

    def initial_state(self, count: int) -> Floats:
        return np.zeros((count, *self._row), np.float32)

    def act_batch(
        self, observations: ArrayLike, masks: ArrayLike, state: ArrayLike
    ) -> tuple[Indices, Floats]:
        rows = checked_array("observations", observations, "f", (None, None), np.float32)
        legal = checked_masks(masks, (len(rows), None))
        self._plain.check_shapes(rows, legal)
        memory = checked_array("state", state, "f", (len(rows), *self._row), np.float32)
        actions, following = self._plain.play(rows, legal, memory)
        return actions, np.asarray(following)


OnnxAgent = PlainOnnxAgent | RecurrentOnnxAgent


def onnx_agent(name: str, rules: Rules, seed: int | None, network: OnnxNetwork) -> OnnxAgent:
    if network.state_shape is None:
        return PlainOnnxAgent(name, rules, seed, network)
    return RecurrentOnnxAgent(name, rules, network)
