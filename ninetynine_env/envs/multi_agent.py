"""What the two PettingZoo environments share: the spaces, the game, and the ways to see it."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from ninetynine_env.core.arrays import Floats, Masks
from ninetynine_env.envs.settings import EnvAttributes, Fixed
from ninetynine_env.envs.spaces import observation_space, state_space
from ninetynine_env.errors import NinetyNineError, one_of, unknown
from ninetynine_env.games.game import Game, Replay, game_on
from ninetynine_env.games.view import View
from ninetynine_env.mix import Mix
from ninetynine_env.rendering import RENDER_METADATA, render
from ninetynine_env.rules.rules import RulesLike
from ninetynine_env.seeds import checked_seed, derive_seed
from ninetynine_env.store.options import on_illegal_code, reset_options, reward_code
from ninetynine_env.store.setups import Setups
from ninetynine_env.store.single import OneGame

Observation = Any  # a dict with the mask in it, or the flat array
METADATA = {"name": "ninetynine_v0", "is_parallelizable": False, **RENDER_METADATA}


class MultiAgentEnv(EnvAttributes):
    metadata: dict[str, Any] = METADATA
    mask_in = Fixed()

    def __init__(
        self,
        num_players: int,
        rules: RulesLike | Mix,
        reward: str,
        on_illegal: str,
        render_mode: str | None,
        version: int | None,
        mask_in: str,
    ) -> None:
        if isinstance(num_players, Mix):
            raise NinetyNineError(
                "PettingZoo's agents are fixed, so num_players cannot be a Mix. Give one number, "
                "or use Batch or a Gymnasium environment."
            )
        self._setups = setups = Setups(rules, num_players, version)
        self._fix(rules=setups.rules, num_players=setups.max_players, version=setups.version)
        self._fix(reward=reward, on_illegal=on_illegal, mask_in=mask_in)
        self.metadata = self.metadata | {"name": f"ninetynine_v{self.version}"}
        self._scheme = reward_code(reward)
        self._store = OneGame(setups, on_illegal_code(on_illegal))
        self._masks_in_infos = one_of("mask_in", mask_in, ("observation", "info")) == "info"
        self.render_mode = render_mode
        self.possible_agents = [f"player_{seat}" for seat in range(setups.max_players)]
        self._seats = {agent: seat for seat, agent in enumerate(self.possible_agents)}
        self.action_spaces: dict[str, spaces.Space[Any]] = {
            agent: spaces.Discrete(setups.num_actions) for agent in self.possible_agents
        }
        self.observation_spaces = {agent: self._new_space() for agent in self.possible_agents}
        self.state_space = state_space(setups)
        self.agents: list[str] = []
        self._dealt = False
        self._drawn: dict[str, int] = {}  # from a mix of rules, for the infos
        self._no_rewards = dict.fromkeys(self.possible_agents, 0.0)

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        """The space of an agent's observations."""
        self._seat(agent)
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        """The space of an agent's actions, legal or not."""
        self._seat(agent)
        return self.action_spaces[agent]

    def observe(self, agent: str) -> Observation:
        """What an agent sees now, in new arrays."""
        observation, mask = self._rows_of(agent)
        return (
            observation
            if self._masks_in_infos
            else {"observation": observation, "action_mask": mask}
        )

    def state(self) -> Floats:
        """The observation of the seat to play followed by the hidden hands, for a critic."""
        return self._game().state()

    def view(self, agent: str) -> View:
        """All that an agent may know, as a bot's `act` takes it."""
        return self._game().view(self._seat(agent))

    def replay(self) -> Replay:
        """The game so far, as a record that can be saved."""
        return self._game().replay(self.possible_agents)

    def render(self) -> Any:
        """The table as a spectator sees it, with every hand face up."""
        game = self._game()
        return render(self.render_mode, game.view(0), self.possible_agents, game.hands)

    def close(self) -> None:
        """There is nothing to release."""

    def _new_space(self) -> spaces.Space[Any]:
        flat = observation_space(self._setups)
        if self._masks_in_infos:
            # SuperSuit's agent indicator is the greatest upper bound, in a space up to the least.
            return spaces.Box(flat.low, np.full_like(flat.high, flat.high.max()), dtype=np.float32)
        mask = spaces.Box(0, 1, (self._setups.num_actions,), np.int8)
        return spaces.Dict(observation=flat, action_mask=mask)

    def _deal(self, seed: int | None, options: Mapping[str, Any] | None) -> None:
        if seed is None and self._dealt:
            seed = derive_seed(self._store.seed, "next game")
        self._store.deal(checked_seed(seed), *reset_options(options))
        self._dealt, self.agents = True, self.possible_agents.copy()
        if self._setups.is_mixed:
            self._drawn = {"rules": int(self._store.drawn_rules()[0])}

    def _rows_of(self, agent: str) -> tuple[Floats, Masks]:
        self._check_dealt()
        return self._store.rows_of(self._seat(agent))

    def _mask_of(self, agent: str) -> Masks:
        mask: Masks = self._store.masks(self._seats[agent])[0]
        return mask

    def _info(self, agent: str, illegal: bool) -> dict[str, Any]:
        info: dict[str, Any] = {"illegal": illegal, **self._drawn}
        if self._masks_in_infos:
            info["action_mask"] = self._mask_of(agent)
        return info

    def _rewards_for_lost_lives(self) -> dict[str, float]:
        return dict(zip(self.possible_agents, self._store.rewards(self._scheme), strict=True))

    def _nobody_left(self) -> NinetyNineError:
        self._check_dealt()
        return NinetyNineError("The game is over and every agent has finished. Call reset().")

    def _game(self) -> Game:
        self._check_dealt()
        return game_on(self._store)

    def _check_dealt(self) -> None:
        if not self._dealt:
            raise NinetyNineError("No game has been dealt. Call reset() first.")

    def _seat(self, agent: str) -> int:
        try:
            return self._seats[agent]
        except (KeyError, TypeError):
            raise unknown("agent", agent, self.possible_agents) from None
