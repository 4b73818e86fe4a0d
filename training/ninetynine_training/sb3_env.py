"""A native Stable-Baselines3 VecEnv: many learners' games in one batch."""

import functools
import itertools
from collections.abc import Sequence
from typing import Any, cast

import gymnasium
import numpy as np
from numpy.typing import NDArray
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn

from ninetynine_env.core.arrays import Floats, Masks
from ninetynine_env.envs.learner_env import LearnerEnv
from ninetynine_env.envs.settings import refuse_arguments
from ninetynine_env.envs.spaces import observation_space
from ninetynine_env.errors import NinetyNineError, whole_number
from ninetynine_env.games.batch import MAX_GAMES
from ninetynine_env.mix import Mix
from ninetynine_env.players.learner import LearnerBatch, LearnerStep
from ninetynine_env.players.opponents import Opponents
from ninetynine_env.rendering import RENDER_METADATA
from ninetynine_env.rules.rules import RulesLike
from ninetynine_env.seeds import checked_seed

# Copying this takes half the time of building each game's info.
_USUAL_INFO: dict[str, Any] = {
    "action_mask": None,
    "illegal": False,
    "won": False,
    "TimeLimit.truncated": False,
}


def make_sb3_env(
    num_envs: int,
    opponents: Opponents = ("tactician",),
    seed: int | None = None,
    rules: RulesLike | Mix = "standard",
    reward: str = "game",
    on_illegal: str = "lose_life",
    episode: str = "game",
    render_mode: str | None = None,
    *,
    num_players: int | Mix | None = None,
    version: int | None = None,
    allow_other_rules: bool = False,
    **others: object,
) -> "NinetyNineVecEnv":
    """A Stable-Baselines3 `VecEnv` of `num_envs` games, each with one learner against `opponents`.

    It takes the arguments of the Gymnasium environment, and plays as `DummyVecEnv` over that does,
    in one batch. Game i takes `seed + i`.
    """
    refuse_arguments(make_sb3_env, others)
    count = whole_number("num_envs", num_envs, 1, MAX_GAMES)
    settings: dict[str, Any] = {"reward": reward, "on_illegal": on_illegal, "episode": episode}
    settings |= {"num_players": num_players, "allow_other_rules": allow_other_rules}
    learner = LearnerBatch(count, opponents, rules, history=True, version=version, **settings)
    venv = NinetyNineVecEnv(learner, render_mode, **settings)
    if seed is not None:
        venv.seed(seed)
    return venv


class NinetyNineVecEnv(LearnerEnv, VecEnv):
    """The games share their attributes, so `get_attr` and `set_attr` reach this object's own."""

    def __init__(
        self, learner: LearnerBatch, render_mode: str | None = None, **settings: Any
    ) -> None:
        self._take(learner, **settings)
        self.render_mode = render_mode
        self._actions: Any = None
        actions = gymnasium.spaces.Discrete(learner.setups.num_actions)
        super().__init__(len(learner), observation_space(learner.setups), cast(Any, actions))
        self.metadata = RENDER_METADATA.copy()

    def seed(self, seed: int | None = None) -> Sequence[int | None]:
        return super().seed(checked_seed(seed))

    def reset(self) -> Floats:
        options = self._options
        if len(options) != self.num_envs:
            raise NinetyNineError(f"Give {self.num_envs} options, one a game, not {len(options)}.")
        self.learner.start(self._seeds)
        for index in np.flatnonzero(list(map(bool, options))):
            self.learner.start(self._seeds, options[index], np.arange(self.num_envs) == index)
        self._reset_seeds()
        self._reset_options()
        observations, masks = self.learner.observe()
        self.reset_infos = list(map(_opening_info, masks))
        for info, own in zip(self.reset_infos, self._draws(), strict=False):
            info |= own
        self._show()
        return observations

    def step_async(self, actions: NDArray[Any]) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        step = self.learner.step(self._actions)
        dones = step.terminated | step.truncated
        ended = dones.nonzero()[0]
        endings = self._endings(step, ended)
        observations, masks = step.observations, step.masks
        self.learner.next_episodes(ended, (observations, masks))
        self._show()
        infos = list(map(dict.copy, itertools.repeat(_USUAL_INFO, len(masks))))
        for info, mask in zip(infos, masks, strict=True):
            info["action_mask"] = mask
        drawn = self._draws()
        for info, own in zip(infos, drawn, strict=False):
            info |= own
        for index in step.illegal.nonzero()[0].tolist():
            infos[index]["illegal"] = True
        for index, ending in zip(ended.tolist(), endings, strict=True):
            self.reset_infos[index] = _opening_info(masks[index].copy()) | (
                drawn[index] if drawn else {}
            )
            infos[index] |= ending
        return observations, step.rewards.astype(np.float32), dones, infos

    def action_masks(self) -> Masks:
        return self.learner.masks()

    def get_images(self) -> Sequence[NDArray[Any] | None]:
        if self.render_mode != "rgb_array":
            raise NinetyNineError('Pictures need make_sb3_env(..., render_mode="rgb_array").')
        return self.env_method("render")

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        if method_name == "action_masks":  # asked at every step, so all at once
            masks = self.action_masks()
            return list(masks if indices is None else masks[list(self._chosen(indices))])
        if method_name == "get_wrapper_attr":
            return self.get_attr(*args, **kwargs, indices=indices)  # type: ignore[misc]
        if method_name == "set_wrapper_attr":
            self.set_attr(*args, **kwargs, indices=indices)  # type: ignore[misc]
            return [True] * self.num_envs
        if method_name not in (methods := self._methods()):
            raise AttributeError(f"The games have no method {method_name!r}: {', '.join(methods)}.")
        return [methods[method_name](index, *args, **kwargs) for index in self._chosen(indices)]

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        if method := self._methods().get(attr_name):
            return [functools.partial(method, index) for index in self._chosen(indices)]
        return [getattr(self, attr_name)] * len(self._chosen(indices))

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        if len(set(self._chosen(indices))) < self.num_envs:
            raise NinetyNineError("The games share their attributes, so set one for all of them.")
        if attr_name == "np_random":
            raise NinetyNineError("The games have no np_random. Call seed(), and then reset().")
        setattr(self, attr_name, value)

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        return [False] * len(self._chosen(indices))

    def close(self) -> None:
        """There is nothing to release."""

    def _chosen(self, indices: VecEnvIndices) -> Sequence[int]:
        every = range(self.num_envs)
        return every if indices is None else [every[i] for i in np.atleast_1d(cast(Any, indices))]

    def _show(self) -> None:
        if self._prints:
            self.render()

    def _draws(self) -> list[dict[str, Any]]:
        """What each game drew from the mixes; none if there are no mixes."""
        drawn = self.learner.drawn()
        return [dict(zip(drawn, own, strict=True)) for own in zip(*drawn.values(), strict=True)]

    def _endings(self, step: LearnerStep, ended: NDArray[np.int64]) -> list[dict[str, Any]]:
        flags = (each[ended].tolist() for each in (step.won, step.survived, step.truncated))
        endings = [
            {
                "terminal_observation": row,
                "action_mask": mask,
                "won": won,
                "is_success": survived,
                "TimeLimit.truncated": truncated,
            }
            for row, mask, won, survived, truncated in zip(
                step.observations[ended], step.masks[ended], *flags, strict=True
            )
        ]
        for key, by_game in self.learner.drawn().items():
            for ending, own in zip(endings, by_game[ended], strict=True):
                ending[key] = own
        return endings


def _opening_info(mask: Masks) -> dict[str, Any]:
    return {"action_mask": mask, "illegal": False, "won": False}
