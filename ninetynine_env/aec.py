"""The PettingZoo AEC environment."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray
from pettingzoo import AECEnv

from ninetynine_env.engine import one_game
from ninetynine_env.engine.layout import NOBODY, Floats
from ninetynine_env.errors import NinetyNineError, brief, unknown
from ninetynine_env.game import Game
from ninetynine_env.observation import observation_space, state_space
from ninetynine_env.replay import Replay
from ninetynine_env.rules import Rules, RulesLike
from ninetynine_env.seeds import checked_seed, derive_seed
from ninetynine_env.settings import on_illegal_code, reward_code
from ninetynine_env.view import View

Observation = dict[str, NDArray[Any]]


class NinetyNineAEC(AECEnv[str, Observation, Any]):
    """99 for 2 to 4 agents. One that is out is never selected, and all finish together."""

    metadata: dict[str, Any] = {  # noqa: RUF012 (PettingZoo declares it so)
        "name": "ninetynine_v0",
        "render_modes": ["ansi", "human", "rgb_array"],
        "render_fps": 2,
        "is_parallelizable": False,
    }

    def __init__(
        self,
        num_players: int = 2,
        rules: RulesLike = "standard",
        reward: str = "game",
        on_illegal: str = "raise",
        render_mode: str | None = None,
    ) -> None:
        self.rules = Rules.load(rules)
        players = self.rules.check_players(num_players)
        self._scheme = reward_code(reward)
        on_illegal_code(on_illegal)
        self._on_illegal = on_illegal
        self.render_mode = render_mode
        self.possible_agents = [f"player_{seat}" for seat in range(players)]
        self._seats = {agent: seat for seat, agent in enumerate(self.possible_agents)}
        actions = self.rules.num_actions
        self.action_spaces = {agent: spaces.Discrete(actions) for agent in self.possible_agents}
        self.observation_spaces: dict[str, Any] = {
            agent: spaces.Dict(
                observation=observation_space(), action_mask=spaces.Box(0, 1, (actions,), np.int8)
            )
            for agent in self.possible_agents
        }
        self.state_space = state_space()
        self.agents = []
        self._game: Game | None = None
        self._no_rewards = dict.fromkeys(self.possible_agents, 0.0)

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        self._seat(agent)
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        self._seat(agent)
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: Mapping[str, Any] | None = None) -> None:
        """Deal as `Game(seed=seed)` does. `options` may hold `first_player` and `deck`."""
        if options is not None and not isinstance(options, Mapping):
            raise NinetyNineError(f"options must be a dict, not {brief(options)}.")
        if seed is None and self._game is not None:
            seed = derive_seed(self._game.seed, "next game")
        first_player, deck = ((options or {}).get(key) for key in ("first_player", "deck"))
        self._game = Game(
            len(self.possible_agents),
            self.rules,
            checked_seed(seed),
            first_player,
            deck,
            on_illegal=self._on_illegal,
        )
        self.agents = self.possible_agents.copy()
        self.rewards = self._no_rewards.copy()
        self._cumulative_rewards = self._no_rewards.copy()
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos = {agent: {"illegal": False} for agent in self.agents}
        self.agent_selection = self.possible_agents[self._game._turn]
        if self.render_mode == "human":
            self.render()

    def step(self, action: Any) -> None:
        game = self._game
        if game is None or not game._legal:
            self._step_finished_agent(action)
            return
        agent = self.agent_selection
        _, _, _, _, _, illegal, _, loser = game._advance(action)
        self.infos = {**self.infos, agent: {"illegal": illegal}}
        self._cumulative_rewards[agent] = 0.0
        if loser == NOBODY:
            self.rewards = self._no_rewards.copy()
        else:
            self._pay(game)
        if not game._legal:
            self.terminations = dict.fromkeys(self.agents, not game.truncated)
            self.truncations = dict.fromkeys(self.agents, game.truncated)
        self.agent_selection = self.possible_agents[game._turn]
        if self.render_mode == "human":
            self.render()

    def observe(self, agent: str) -> Observation:
        observation, mask = self._started()._observe(self._seat(agent))
        return {"observation": observation, "action_mask": mask}

    def last(self, observe: bool = True) -> tuple[Observation | None, float, bool, bool, Any]:
        if not self.agents:
            raise self._nobody_left()
        agent = self.agent_selection
        return (
            self.observe(agent) if observe else None,
            self._cumulative_rewards[agent],
            self.terminations[agent],
            self.truncations[agent],
            self.infos[agent].copy(),
        )

    def state(self) -> Floats:
        return self._started().state()

    def view(self, agent: str) -> View:
        """All that an agent may know, as a bot's `act` takes it."""
        return self._started().view(self._seat(agent))

    def replay(self) -> Replay:
        """The game so far, as a record that can be saved."""
        return self._started().replay(self.possible_agents)

    def render(self) -> Any:
        return None

    def close(self) -> None:
        """There is nothing to release."""

    def _pay(self, game: Game) -> None:
        rewards = np.empty(len(self.possible_agents))
        one_game.write_rewards(game._state, self._scheme, rewards)
        self.rewards = dict(zip(self.possible_agents, rewards.tolist(), strict=True))
        self._accumulate_rewards()

    def _step_finished_agent(self, action: Any) -> None:
        if not self.agents:
            raise self._nobody_left()
        if action is not None:
            raise NinetyNineError(
                f"The game is over, so {self.agent_selection} must step None, not {brief(action)}."
            )
        self._was_dead_step(None)

    def _nobody_left(self) -> NinetyNineError:
        self._started()
        return NinetyNineError("The game is over and every agent has finished. Call reset().")

    def _started(self) -> Game:
        if self._game is None:
            raise NinetyNineError("No game has been dealt. Call reset() first.")
        return self._game

    def _seat(self, agent: str) -> int:
        try:
            return self._seats[agent]
        except (KeyError, TypeError):
            raise unknown("agent", agent, self.possible_agents) from None
