"""A setting that is assigned to a Gymnasium wrapper reaches the environment inside.

Python would keep it on the wrapper, where it reads back as set and changes nothing, and that is
where Stable-Baselines3's `set_attr` puts it. Wrappers of other environments behave as ever.
"""

import functools
from typing import Any

import gymnasium
from gymnasium.vector import VectorWrapper

from ninetynine_env.envs.learner_env import LearnerEnv

_SETTINGS = "opponents", "rules", "num_players", "reward", "on_illegal", "episode"


class _PassedDown:
    def __init__(self, base: type, name: str) -> None:
        self._base, self._name = base, name

    def __get__(self, wrapper: Any, owner: type) -> Any:
        if wrapper is not None and self._name in vars(wrapper):
            return vars(wrapper)[self._name]
        if wrapper is not None and self._reaches_us(wrapper):
            return getattr(wrapper.env, self._name)
        later: Any = super(self._base, owner if wrapper is None else wrapper)
        return getattr(later, self._name)

    def __set__(self, wrapper: Any, value: object) -> None:
        if self._reaches_us(wrapper):
            setattr(wrapper.env, self._name, value)
        else:
            vars(wrapper)[self._name] = value

    def __delete__(self, wrapper: Any) -> None:
        if self._name not in vars(wrapper):
            raise AttributeError(self._name)
        del vars(wrapper)[self._name]

    def _reaches_us(self, wrapper: Any) -> bool:
        inner = getattr(vars(wrapper).get("env"), "unwrapped", None)
        return isinstance(inner, LearnerEnv) and self._name not in _names_in(wrapper.__class__)


@functools.lru_cache(maxsize=256)
def _names_in(kind: type) -> frozenset[str]:
    """The names that a class's code uses. A wrapper with `self.episode` of its own keeps it."""
    members = [member for base in kind.__mro__ for member in vars(base).values()]
    codes = [getattr(getattr(own, "fget", own), "__code__", None) for own in members]
    return frozenset(name for code in codes if code for name in code.co_names)


def pass_settings_down() -> None:
    for base in gymnasium.Wrapper, VectorWrapper:
        for name in _SETTINGS:
            setattr(base, name, _PassedDown(base, name))
