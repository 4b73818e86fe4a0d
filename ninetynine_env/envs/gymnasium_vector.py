"""The native Gymnasium vector environment."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from ninetynine_env.core.arrays import Flags, Floats, Masks, checked_array, within_memory
from ninetynine_env.envs import specs
from ninetynine_env.envs.learner_env import RegisteredLearnerEnv
from ninetynine_env.envs.settings import Fixed, refuse_arguments
from ninetynine_env.envs.spaces import observation_space
from ninetynine_env.errors import NinetyNineError, one_of, unknown, whole_number
from ninetynine_env.games.batch import MAX_GAMES
from ninetynine_env.mix import Mix
from ninetynine_env.players.learner import LearnerBatch, LearnerStep
from ninetynine_env.players.opponents import Opponents
from ninetynine_env.rendering import RENDER_METADATA
from ninetynine_env.rules.rules import RulesLike
from ninetynine_env.seeds import MAX_SEED, dealing_seed

Infos = dict[str, Any]
_NO_TIME_LIMIT = -1  # as `gymnasium.make` takes it
_SETTABLE = "opponents", "render_mode", "autoreset_mode"
_SPACES = "observation_space", "action_space"


class NinetyNineVectorEnv(RegisteredLearnerEnv, VectorEnv[Floats, Any, NDArray[Any]]):
    """Many of the Gymnasium environment in one batch. It plays as `SyncVectorEnv` over them."""

    metadata: dict[str, Any] = RENDER_METADATA | {"autoreset_mode": AutoresetMode.NEXT_STEP}
    max_episode_steps = Fixed()

    @within_memory
    def __init__(
        self,
        num_envs: int = 1,
        opponents: Opponents = ("tactician",),
        rules: RulesLike | Mix = "standard",
        reward: str = "game",
        on_illegal: str = "lose_life",
        episode: str = "game",
        render_mode: str | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        *,
        num_players: int | Mix | None = None,
        version: int = 0,
        allow_other_rules: bool = False,
        max_episode_steps: int | None = None,
        **others: object,
    ) -> None:
        refuse_arguments(NinetyNineVectorEnv, others)
        opponents, rules, num_players = map(specs.read, (opponents, rules, num_players))
        self.num_envs = whole_number("num_envs", num_envs, 1, MAX_GAMES)
        self.render_mode = render_mode
        self.autoreset_mode = autoreset_mode
        settings: dict[str, Any] = {"reward": reward, "on_illegal": on_illegal, "episode": episode}
        settings |= {"num_players": num_players, "allow_other_rules": allow_other_rules}
        learner = LearnerBatch(
            self.num_envs,
            opponents,
            rules,
            history=render_mode is not None,
            version=version,
            max_steps=None if max_episode_steps == _NO_TIME_LIMIT else max_episode_steps,
            **settings,
        )
        self._take(learner, max_episode_steps=max_episode_steps, **settings)
        self.single_observation_space = observation_space(learner.setups)
        self.single_action_space = Discrete(learner.setups.num_actions)
        self._followed: np.random.Generator | None = None  # the `np_random` of the latest reset
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    @property
    def autoreset_mode(self) -> AutoresetMode:
        """What follows the end of an episode."""
        return self._autoreset_mode

    @autoreset_mode.setter
    def autoreset_mode(self, mode: AutoresetMode | str) -> None:
        self._autoreset_mode = _checked_autoreset_mode(mode)
        self.metadata = self.metadata | {"autoreset_mode": self._autoreset_mode}

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | NDArray[Any] | None = None,
        options: Mapping[str, Any] | None = None,
    ) -> tuple[Floats, Infos]:
        """Game i takes `seed + i`, or its entry of a list. `options["reset_mask"]` resets some."""
        count = self.num_envs
        chosen = self._flags(True)
        if isinstance(options, Mapping) and "reset_mask" in options:
            chosen = checked_array("reset_mask", options["reset_mask"], "b", (count,), np.bool_)
            options = {key: value for key, value in options.items() if key != "reset_mask"}
        seeds: Any = seed.tolist() if isinstance(seed, np.ndarray) else seed
        if seed is None and self.np_random is not self._followed and chosen.all():
            known = self.np_random_seed
            seeds = (
                known if known is not None and known >= 0 else int(self.np_random.integers(2**63))
            )
        if isinstance(seeds, Sequence):
            self.learner.start(list(map(dealing_seed, seeds)), options, chosen)
        elif dealing_seed(seeds) is None:
            self.learner.start(None, options, chosen)
        else:
            own: Sequence[int | None] = range(first := int(seeds), first + count)
            if first + count > MAX_SEED:
                own = list(map(dealing_seed, own))
            self.learner.start(own, options, chosen)
            super().reset(seed=None if seed is None else first)
        if chosen.all():
            self._followed = self.np_random
        observations, masks = self.learner.observe()
        return observations, self._infos(masks, self._flags(False), self._flags(False), chosen)

    def step(self, actions: ArrayLike) -> tuple[Floats, NDArray[np.float64], Flags, Flags, Infos]:
        """Play each learner's action and the replies. If any action is refused, no game moves."""
        learner, mode = self.learner, self._autoreset_mode
        step = learner.step(actions, restart=mode is AutoresetMode.NEXT_STEP)
        infos: Infos = {}
        illegal, won = step.illegal, step.won
        if mode is AutoresetMode.SAME_STEP and (ended := step.terminated | step.truncated).any():
            infos = self._final_infos(step, ended)
            learner.next_episodes(np.flatnonzero(ended), (step.observations, step.masks))
            illegal, won = illegal & ~ended, self._flags(False)
        infos |= self._infos(step.masks, illegal, won, self._flags(True))
        return step.observations, step.rewards, step.terminated, step.truncated, infos

    def action_masks(self) -> Masks:
        """Each learner's legal actions."""
        return self.learner.masks()

    def render(self) -> tuple[Any, ...]:
        """Each table as its learner sees it."""
        return tuple(map(self._draw, range(self.num_envs)))

    def call(self, name: str, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """For each game, an attribute of the single environment or the result of its method.

        The methods are `action_masks`, `view`, `replay` and `render`.
        """
        if name == "action_masks":  # asked at every step, so all at once
            return tuple(self.action_masks(*args, **kwargs))
        if method := self._methods().get(name):
            return tuple(method(index, *args, **kwargs) for index in range(self.num_envs))
        if name == "get_wrapper_attr":
            return self.call(*args, **kwargs)
        if name == "set_wrapper_attr":
            self.set_attr(args[0], [args[1]] * self.num_envs)
            return (True,) * self.num_envs
        readable = [*self._settings(), *_SPACES, "metadata", "spec"]
        if name not in readable:
            raise AttributeError(str(unknown("attribute", name, [*self._methods(), *readable])))
        return (getattr(self, f"single_{name}" if name in _SPACES else name),) * self.num_envs

    def get_attr(self, name: str) -> tuple[Any, ...]:
        """The same as `call` with no arguments, as in Gymnasium's own vector environments."""
        return self.call(name)

    def set_attr(self, name: str, value: Any) -> None:
        """Change the `opponents` of all games, from each one's next episode, or another setting.

        The value may also be given once for each game, as `get_attr` returns it.
        """
        if name not in self._settings():
            raise unknown("setting", name, _SETTABLE)
        by_game = isinstance(value, list | tuple) and len(value) == self.num_envs
        if by_game and name == "opponents" and not isinstance(value[0], list | tuple):
            by_game = len(value) not in (1, self.learner.setups.max_players - 1)  # or by seat
        if by_game and any(own != value[0] for own in value):
            raise NinetyNineError(
                f"The games share their {name}, so give one value for all. A Mix of opponents "
                "gives each game its own."
            )
        setattr(self, name, value[0] if by_game else value)

    def _settings(self) -> list[str]:
        fixed = [name for name in vars(self) if isinstance(getattr(type(self), name, None), Fixed)]
        return [*_SETTABLE, *fixed]

    def _final_infos(self, step: LearnerStep, ended: Flags) -> Infos:
        indices = np.flatnonzero(ended)
        observations = np.full(self.num_envs, None, object)
        observations[indices] = np.fromiter(step.observations[indices], object, len(indices))
        masks = step.masks * ended[:, None]
        return {
            "final_obs": observations,
            "_final_obs": ended.copy(),
            "final_info": _infos(
                masks, step.illegal & ended, step.won, ended, self.learner.drawn()
            ),
            "_final_info": ended.copy(),
        }

    def _infos(self, masks: Masks, illegal: Flags, won: Flags, present: Flags) -> Infos:
        if self._prints:
            self.render()
        return _infos(masks, illegal, won, present, self.learner.drawn())

    def _flags(self, value: bool) -> Flags:
        flags = np.empty(self.num_envs, np.bool_)
        flags.fill(value)  # in a third of the time of `np.full`
        return flags


def _infos(masks: Masks, illegal: Flags, won: Flags, present: Flags, drawn: Infos) -> Infos:
    for by_game in drawn.values():
        by_game[~present] = 0
    infos: Infos = {"action_mask": masks, "illegal": illegal, "won": won, **drawn}
    return infos | {f"_{key}": present.copy() for key in infos}


def _checked_autoreset_mode(given: object) -> AutoresetMode:
    """A member of the enum, its name such as "same_step", or its value such as "SameStep"."""
    for mode in AutoresetMode:
        if given is mode or (isinstance(given, str) and given == mode.value):
            return mode
    return AutoresetMode[one_of("autoreset_mode", given, AutoresetMode.__members__)]
