"""The PettingZoo AEC environment."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy import empty
from pettingzoo import AECEnv
from pettingzoo.utils.env import AECIterable

from ninetynine_env.core.limits import FOR_LIVES
from ninetynine_env.envs.multi_agent import MultiAgentEnv, Observation
from ninetynine_env.envs.settings import refuse_arguments
from ninetynine_env.errors import NinetyNineError, brief
from ninetynine_env.mix import Mix
from ninetynine_env.rules.rules import RulesLike
from ninetynine_env.store.single import LOST_LIFE, OVER, WAS_ILLEGAL

_FLOAT32, _INT8 = np.dtype(np.float32), np.dtype(np.int8)


class _Turns(AECIterable[str, Observation, Any]):
    """A generator takes a third of the time of PettingZoo's iterator."""

    def __iter__(self) -> Iterator[str]:  # type: ignore[override]
        env, left = self.env, self.max_iter
        while env.agents and left > 0:
            left -= 1
            yield env.agent_selection


class NinetyNineAEC(MultiAgentEnv, AECEnv[str, Observation, Any]):
    """99 for 2 to 8 agents. One that is out is never selected, and all finish together.

    `version` is by default the first that can describe the game. With `mask_in="info"` an
    observation is the flat array, and its mask is in `infos`.
    """

    # Each step reads these, and a slot is quicker than the dict of so large an object.
    __slots__ = (
        *("_cumulative_rewards", "_infos_change", "_no_rewards", "_observes_plainly", "_reader"),
        *("_size", "_store", "_unread", "_width", "agent_selection", "agents", "infos"),
        *("possible_agents", "rewards", "terminations", "truncations"),
    )

    def __init__(
        self,
        num_players: int = 2,
        rules: RulesLike | Mix = "standard",
        reward: str = "game",
        on_illegal: str = "raise",
        render_mode: str | None = None,
        *,
        version: int | None = None,
        mask_in: str = "observation",
        **others: object,
    ) -> None:
        refuse_arguments(NinetyNineAEC, others)
        super().__init__(num_players, rules, reward, on_illegal, render_mode, version, mask_in)
        self._size, self._width = self._setups.observation_size, self._setups.num_actions
        # Under the reward for the game, a life that is lost before the end pays nothing.
        self._reported = WAS_ILLEGAL | OVER | LOST_LIFE * (self._scheme == FOR_LIVES)
        self._unread: Observation = None  # made within the step
        self._reader: str | None = None  # the agent to play, until it has taken that
        self._observes_plainly = type(self).observe is NinetyNineAEC.observe

    def reset(self, seed: int | None = None, options: Mapping[str, Any] | None = None) -> None:
        """Deal as `Game(seed=seed)` does. `options` may hold `first_player` and `deck`."""
        self._deal(seed, options)
        self._reader, self._infos_change = None, self._masks_in_infos
        self.rewards = self._no_rewards.copy()
        self._cumulative_rewards = self._no_rewards.copy()
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos = {agent: self._info(agent, False) for agent in self.agents}
        self.agent_selection = self.possible_agents[self._store.turn]
        self._skip_agent_selection = None  # type: ignore[assignment]
        if self._prints:
            self.render()

    def step(self, action: Any) -> None:
        """Play for `agent_selection`. An agent that is terminated or truncated takes None."""
        if not self.agents:
            raise self._nobody_left()
        store, agent = self._store, self.agent_selection
        if self.terminations[agent] or self.truncations[agent] or not store.legal:
            self._step_finished_agent(action)
            return
        observation, mask = empty(self._size, _FLOAT32), empty(self._width, _INT8)
        news = store.move(action, None, observation, mask)
        self.agent_selection = self._reader = self.possible_agents[store.turn]
        self._cumulative_rewards[agent] = 0.0
        self.rewards = self._no_rewards.copy()
        self._unread = {"observation": observation, "action_mask": mask}
        if self._infos_change or (news and news & self._reported):
            self._report(agent, news)
        if self._prints:
            self.render()

    def observe(self, agent: str) -> Observation:
        if agent is self._reader is not None:
            self._reader = None
            return self._unread
        return super().observe(agent)

    def agent_iter(self, max_iter: int = 2**63) -> _Turns:
        """Yield `agent_selection` before each step, until every agent has finished."""
        return _Turns(self, max_iter)  # type: ignore[no-untyped-call]

    def last(self, observe: bool = True) -> tuple[Observation | None, float, bool, bool, Any]:
        """The observation, reward, terminated, truncated and info of `agent_selection`."""
        if not self.agents:
            raise self._nobody_left()
        agent = self.agent_selection
        if observe and agent is self._reader and self._observes_plainly:
            seen, self._reader = self._unread, None
        else:
            seen = self.observe(agent) if observe else None
        return (
            seen,
            self._cumulative_rewards[agent],
            self.terminations[agent],
            self.truncations[agent],
            self.infos[agent].copy(),
        )

    def _report(self, mover: str, news: int) -> None:
        self.infos = self.infos | {mover: self._info(mover, bool(news & WAS_ILLEGAL))}
        if self._masks_in_infos:
            self._unread = self._unread["observation"]
            self.infos = {
                agent: self._info(agent, own.get("illegal", False))
                for agent, own in self.infos.items()
            }
        flagged = any(own.get("illegal") for own in self.infos.values())
        self._infos_change = self._masks_in_infos or flagged
        if news & LOST_LIFE:
            self.rewards = self._rewards_for_lost_lives()
            self._accumulate_rewards()
        if news & OVER:
            truncated = self._store.truncated
            self.terminations = dict.fromkeys(self.agents, not truncated)
            self.truncations = dict.fromkeys(self.agents, truncated)

    def _step_finished_agent(self, action: Any) -> None:
        if action is not None:
            raise NinetyNineError(
                f"The game is over, so {self.agent_selection} must step None, not {brief(action)}."
            )
        # If it was finished from outside, the game cannot go on without it.
        for agent in self.agents:
            self.truncations[agent] = self.truncations[agent] or not self.terminations[agent]
        self._was_dead_step(None)
