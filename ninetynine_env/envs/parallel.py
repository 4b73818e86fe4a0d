"""The PettingZoo parallel environment."""

from collections.abc import Mapping
from typing import Any

from pettingzoo import ParallelEnv

from ninetynine_env.core.arrays import Floats, Masks
from ninetynine_env.envs.multi_agent import MultiAgentEnv, Observation
from ninetynine_env.envs.settings import Fixed, refuse_arguments
from ninetynine_env.errors import NinetyNineError, brief
from ninetynine_env.mix import Mix
from ninetynine_env.rules.rules import RulesLike
from ninetynine_env.store.single import LOST_LIFE, OVER, WAS_ILLEGAL

Observations = dict[str, Observation]
Infos = dict[str, dict[str, Any]]
Results = tuple[Observations, dict[str, float], dict[str, bool], dict[str, bool], Infos]


class NinetyNineParallel(MultiAgentEnv, ParallelEnv[str, Observation, Any]):
    """99 with one move a step: that of the agent to play.

    The others have empty masks, or with `idle_action` a mask that allows action 0, which is
    ignored. That is the default from version 1. The other arguments are those of `env`.
    """

    idle_action = Fixed()

    def __init__(
        self,
        num_players: int = 2,
        rules: RulesLike | Mix = "standard",
        reward: str = "game",
        on_illegal: str = "lose_life",
        render_mode: str | None = None,
        *,
        version: int | None = None,
        mask_in: str = "observation",
        idle_action: bool | None = None,
        **others: object,
    ) -> None:
        refuse_arguments(NinetyNineParallel, others)
        super().__init__(num_players, rules, reward, on_illegal, render_mode, version, mask_in)
        if not isinstance(idle_action, bool | None):
            raise NinetyNineError(f"idle_action must be True or False, not {brief(idle_action)}.")
        self._idles = self.version > 0 if idle_action is None else idle_action
        self._fix(idle_action=self._idles)

    def reset(
        self, seed: int | None = None, options: Mapping[str, Any] | None = None
    ) -> tuple[Observations, Infos]:
        """Deal as `Game(seed=seed)` does. `options` may hold `first_player` and `deck`."""
        self._deal(seed, options)
        return self._report(offender=None)

    def step(self, actions: Mapping[str, Any]) -> Results:
        """Actions for agents off turn are ignored, and may be left out."""
        if not self.agents:
            raise self._nobody_left()
        if len(self.agents) < len(self.possible_agents):
            return self._abandon()
        agent = self.possible_agents[self._store.turn]
        if not isinstance(actions, Mapping):
            raise NinetyNineError(f"actions must be a dict by agent, not {brief(actions)}.")
        for name in actions:
            self._seat(name)
        if agent not in actions:
            raise NinetyNineError(f"It is {agent}'s turn, so actions needs an entry for it.")

        news = self._store.move(actions[agent])
        rewards = self._rewards_for_lost_lives() if news & LOST_LIFE else self._no_rewards.copy()
        over = bool(news & OVER)
        truncated = over and self._store.truncated
        terminations = dict.fromkeys(self.agents, over and not truncated)
        truncations = dict.fromkeys(self.agents, truncated)
        if over:
            self.agents = []
        observations, infos = self._report(offender=agent if news & WAS_ILLEGAL else None)
        return observations, rewards, terminations, truncations, infos

    def _abandon(self) -> Results:
        """An agent was taken out from outside, and the game cannot go on without it."""
        left, self.agents = self.agents, []
        return (
            {agent: self.observe(agent) for agent in left},
            dict.fromkeys(left, 0.0),
            dict.fromkeys(left, False),
            dict.fromkeys(left, True),
            {agent: self._info(agent, False) for agent in left},
        )

    def _rows_of(self, agent: str) -> tuple[Floats, Masks]:
        observation, mask = super()._rows_of(agent)
        return observation, self._with_idling(agent, mask)

    def _mask_of(self, agent: str) -> Masks:
        return self._with_idling(agent, super()._mask_of(agent))

    def _with_idling(self, agent: str, mask: Masks) -> Masks:
        if self._idles and not (self._store.legal and self._store.turn == self._seats[agent]):
            mask[0] = 1
        return mask

    def _report(self, offender: str | None) -> tuple[Observations, Infos]:
        if self._prints:
            self.render()
        return (
            {agent: self.observe(agent) for agent in self.possible_agents},
            {agent: self._info(agent, agent == offender) for agent in self.possible_agents},
        )
