"""Copies of an agent, so that no memory passes between seats or games."""

import copy
import inspect
import random
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from ninetynine_env.errors import NinetyNineError
from ninetynine_env.players.agents import agent_name


class Copier:
    """Deep copies, which share only the parts that cannot be copied, such as a file or a lock."""

    def __init__(self, agent: Any) -> None:
        self._agent = agent
        self._shared: dict[int, Any] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Copier, (self._agent,)  # `_shared` goes by identity

    def __call__(self) -> Any:
        try:
            return copy.deepcopy(self._agent, self._shared.copy())
        except Exception as error:
            self._share_what_fails()
            is_memory = any(map(inspect.isgenerator, self._shared.values()))
            if id(self._agent) in self._shared or (is_memory and not hasattr(self._agent, "reset")):
                self._shared.clear()
                raise NinetyNineError(
                    f"{agent_name(self._agent)} cannot be copied for each seat and game "
                    f"({type(error).__name__}: {error}). Give it a __deepcopy__ method, or make "
                    "that part in reset(seed)."
                ) from error
        return copy.deepcopy(self._agent, self._shared.copy())

    def _share_what_fails(self) -> None:
        failing, waiting = {}, [self._agent]
        while waiting:
            if id(thing := waiting.pop(0)) not in failing and not self._can_copy(thing):
                failing[id(thing)] = thing
                waiting += _parts_of(thing)
        # First those that fail by themselves: sharing them may let their holders be copied.
        for thing in failing.values():
            if not any(id(part) in failing for part in _parts_of(thing)):
                self._shared[id(thing)] = thing
        for thing in reversed(failing.values()):
            if not self._can_copy(thing):
                self._shared[id(thing)] = thing

    def _can_copy(self, thing: Any) -> bool:
        try:
            copy.deepcopy(thing, self._shared.copy())
        except Exception:
            return False
        return True


def seed_generators(agent: Any, seed: int) -> None:
    """For a copy that has no `reset`, and would otherwise have the same luck in every game."""
    for number, own in enumerate(getattr(agent, "__dict__", {}).values()):
        if type(own) in (random.Random, np.random.RandomState):
            own.seed((seed + number) % 2**32)
        elif type(own) is np.random.Generator:
            own.bit_generator.state = type(own.bit_generator)(seed + number).state


def _parts_of(thing: Any) -> Iterable[Any]:
    """Its attributes and its items."""
    if inspect.ismodule(thing):
        return ()
    names = [*getattr(thing, "__dict__", ()), *getattr(thing, "__slots__", ())]
    parts = [getattr(thing, name, None) for name in names]
    if isinstance(thing, Mapping):
        parts += thing.values()
    elif isinstance(thing, list | tuple | set | frozenset):
        parts += thing
    elif inspect.ismethod(thing):
        parts.append(thing.__self__)
    return parts
