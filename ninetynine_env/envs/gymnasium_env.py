"""The Gymnasium environment: one learner against computer seats."""

from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Discrete, Space

from ninetynine_env.core.arrays import Floats, Masks
from ninetynine_env.envs import specs
from ninetynine_env.envs.learner_env import RegisteredLearnerEnv
from ninetynine_env.envs.settings import refuse_arguments
from ninetynine_env.envs.spaces import observation_space
from ninetynine_env.errors import whole_number
from ninetynine_env.games.game import Replay
from ninetynine_env.games.view import View
from ninetynine_env.mix import Mix
from ninetynine_env.players.learner import LearnerBatch
from ninetynine_env.players.opponents import Opponents
from ninetynine_env.rendering import RENDER_METADATA
from ninetynine_env.rules.rules import RulesLike
from ninetynine_env.seeds import dealing_seed
from ninetynine_env.store.seats import FLAGS


class NinetyNineEnv(RegisteredLearnerEnv, gymnasium.Env[Floats, Any]):
    """The learner has seat 0, and `opponents` follow clockwise. They reply within each step.

    With `num_players`, one opponent may fill every other seat. An opponent, the rules and
    `num_players` may each be a `Mix`, and the infos then say what the game drew.
    """

    metadata: dict[str, Any] = RENDER_METADATA

    def __init__(
        self,
        opponents: Opponents = ("tactician",),
        rules: RulesLike | Mix = "standard",
        reward: str = "game",
        on_illegal: str = "lose_life",
        episode: str = "game",
        render_mode: str | None = None,
        *,
        num_players: int | Mix | None = None,
        version: int = 0,
        allow_other_rules: bool = False,
        **others: object,
    ) -> None:
        refuse_arguments(NinetyNineEnv, others)
        opponents, rules, num_players = map(specs.read, (opponents, rules, num_players))
        self.metadata = self.metadata.copy()  # older vector environments write into it
        self.render_mode = render_mode
        settings: dict[str, Any] = {"reward": reward, "on_illegal": on_illegal, "episode": episode}
        settings |= {"num_players": num_players, "allow_other_rules": allow_other_rules}
        learner = LearnerBatch(1, opponents, rules, history=True, version=version, **settings)
        self._take(learner, **settings)
        self.observation_space: Space[Any] = observation_space(learner.setups)
        self.action_space = Discrete(learner.setups.num_actions)
        self._shapes = (1, learner.setups.observation_size), (1, learner.setups.num_actions)
        self._action, self._reward = np.zeros(1, np.int64), np.zeros(1)
        self._flags = np.zeros((len(FLAGS), 1), np.bool_)
        self._followed: np.random.Generator | None = None  # the `np_random` of the latest reset
        self._episode_ended = False

    def reset(
        self, *, seed: int | None = None, options: Mapping[str, Any] | None = None
    ) -> tuple[Floats, dict[str, Any]]:
        """Deal as `Game(seed=seed)` does. `options` may hold `first_player` and `deck`.

        Without a seed, a game follows from the one before, or from a new `np_random`.
        """
        learner, dealt_with = self.learner, dealing_seed(seed)
        if seed is None and self.np_random is not self._followed:
            known = self.np_random_seed
            dealt_with = dealing_seed(known) if known >= 0 else int(self.np_random.integers(2**63))
        if dealt_with is None and not options and self._episode_ended:
            self._episode_ended = False
            rows = learner.store.blank_rows(1)
            learner.next_episodes(learner.store.all, rows)
        else:
            learner.start([dealt_with], options)
            rows = learner.observe()
        super().reset(seed=None if seed is None else int(seed))
        self._followed, self._episode_ended = self.np_random, False
        return rows[0][0], self._info(rows[1][0], illegal=False, won=False)

    def step(self, action: Any) -> tuple[Floats, float, bool, bool, dict[str, Any]]:
        """Play the learner's action, and the opponents' replies up to its next turn."""
        shapes = self._shapes
        if type(action) not in (int, np.int64) or not 0 <= action < shapes[1][1]:
            action = whole_number("action", action, 0, shapes[1][1] - 1)
        self._action[0] = action
        rows, masks = np.empty(shapes[0], np.float32), np.empty(shapes[1], np.int8)
        self.learner.step_into(self._action, (self._reward, self._flags, rows, masks))
        [terminated], [truncated], [illegal], [won], _ = self._flags.tolist()
        self._episode_ended = terminated or truncated
        return (
            rows[0],
            self._reward.item(),
            terminated,
            truncated,
            self._info(masks[0], illegal, won),
        )

    def action_masks(self) -> Masks:
        """The learner's legal actions."""
        mask: Masks = self.learner.masks()[0]
        return mask

    def view(self) -> View:
        """All that the learner may know, as a bot's `act` takes it."""
        return self.learner.view(0)

    def replay(self) -> Replay:
        """The game so far, as a record that can be saved."""
        return self.learner.replay(0)

    def render(self) -> Any:
        """The table as the learner sees it."""
        return self._draw(0)

    def _info(self, mask: Masks, illegal: bool, won: bool) -> dict[str, Any]:
        if self._prints:
            self.render()
        info = {"action_mask": mask, "illegal": illegal, "won": won}
        if drawn := self.learner.drawn():
            info |= {key: by_game[0] for key, by_game in drawn.items()}
        return info
