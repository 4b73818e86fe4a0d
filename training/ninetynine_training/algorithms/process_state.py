"""Keeping apart the process-wide settings of the learner and of a user's own code.

Threads, gradient mode, the default number type and the global generators belong to the process.
An opponent must find them as it would in `match`, and what it does to them must not reach the
learner. So there are two sets, and they are swapped wherever one side calls the other.
"""

import contextlib
import random
from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from typing import Any

import numpy as np
import torch
from threadpoolctl import ThreadpoolController

from ninetynine_agents.loading import is_users_code
from ninetynine_training.algorithms.devices import choose_threads

Scope = Callable[[], contextlib.AbstractContextManager[None]]


class _Setting:
    """One setting, and the value of the side that is not running."""

    def __init__(self, get: Callable[[], Any], put: Callable[[Any], Any], other: Any) -> None:
        self._get, self._put, self._other = get, put, other

    def swap(self) -> None:
        own = self._get()
        if not isinstance(own, int) or own != self._other:  # setting threads empties torch's caches
            self._put(self._other)
        self._other = own


class LearnersState:
    def __init__(self, threads: int | None) -> None:
        # numpy's own threads would spin on torch's cores between its calls.
        blas = ThreadpoolController().select(user_api="blas").lib_controllers
        self._settings = [
            *(_Setting(own.get_num_threads, own.set_num_threads, 1) for own in blas),
            _Setting(torch.get_num_threads, torch.set_num_threads, choose_threads(threads)),
            _Setting(torch.is_grad_enabled, torch.set_grad_enabled, True),
            _Setting(torch.get_default_dtype, torch.set_default_dtype, torch.float32),
            # Stable-Baselines3 seeds these three, and draws from them.
            _Setting(random.getstate, random.setstate, random.getstate()),
            _Setting(np.random.get_state, np.random.set_state, np.random.get_state()),
            _Setting(torch.get_rng_state, torch.set_rng_state, torch.get_rng_state()),
        ]

    def applied(self) -> contextlib.AbstractContextManager[None]:
        return _swapped(self._settings, self._settings)


_applied: ContextVar[list[_Setting] | None] = ContextVar("applied", default=None)


def users_state() -> contextlib.AbstractContextManager[None]:
    """Lift the learner's state, if it is applied."""
    return _swapped(_applied.get() or [], None)


def state_for(agents: Iterable[object]) -> Scope:
    """The scope in which to load and call these agents. Our own need none."""
    return users_state if any(map(is_users_code, agents)) else contextlib.nullcontext


@contextlib.contextmanager
def _swapped(settings: list[_Setting], applied: list[_Setting] | None) -> Iterator[None]:
    token = _applied.set(applied)
    for setting in settings:
        setting.swap()
    try:
        yield
    finally:
        for setting in settings:
            setting.swap()
        _applied.reset(token)
