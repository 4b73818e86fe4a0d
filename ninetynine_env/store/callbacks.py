"""The engine inside XLA: callbacks that fill its buffers, on a CPU or a GPU.

A game is a row of bytes. Any axes before a buffer's own are those of `vmap`.
"""

import functools
import importlib
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ninetynine_env.core.compiling import Direct
from ninetynine_env.engine import stateless
from ninetynine_env.engine.log import ENTRY
from ninetynine_env.engine.state import STATE
from ninetynine_env.store.setups import Setups

GAME_BYTES, NUM_FLAGS = STATE.itemsize, len(stateless.FLAGS)
_direct = functools.cache(Direct)
_DLPACK_CPU = 1
_MASK = np.dtype(np.int8)


class Callbacks:
    """Each takes XLA's context, its outputs and its inputs, of which the games are also the first
    output."""

    def __init__(self, setups: Setups, scheme: int, autoreset: bool) -> None:
        self._version, self._settings = setups.version, (scheme, autoreset)
        self._records = setups.tables(setups.version).copy(), setups.records, np.zeros(0, ENTRY)
        self._uploaded: dict[int, tuple[Any, ...]] = {}  # by GPU

    def init(self, context: Any, outputs: Any, games: Any, seeds: Any) -> None:
        self._run(stateless.init, context, (), (seeds,), outputs)

    def step(self, context: Any, outputs: Any, games: Any, actions: Any, seeds: Any) -> None:
        self._run(stateless.step, context, self._settings, (actions, seeds), outputs)

    def _run(
        self,
        entry: Callable[..., Any],
        context: Any,
        settings: tuple[Any, ...],
        inputs: tuple[Any, ...],
        outputs: Any,
    ) -> None:
        games, turns, observations, masks, *others = outputs
        axes, count = len(turns.shape), math.prod(turns.shape)
        if not count:
            return

        def arrays(share: Callable[..., Any]) -> list[Any]:
            def rows(buffer: Any, dtype: Any = None) -> Any:
                return share(buffer, dtype or buffer.dtype, (count, *buffer.shape[axes:]))

            own = share(games, STATE, (count,)), rows(turns), rows(observations), rows(masks, _MASK)
            return [*map(rows, inputs), *own, *map(rows, others)]

        kind, number = games.__dlpack_device__()
        if kind == _DLPACK_CPU:
            _direct(entry)[self._version](0, count, *self._records, *settings, *arrays(_on_cpu))
            return
        cuda = importlib.import_module("ninetynine_env.store.cuda")
        with cuda.on_device(number):
            if number not in self._uploaded:
                self._uploaded[number] = tuple(map(cuda.uploaded, self._records))
            arguments = *self._uploaded[number], *settings, *arrays(cuda.shared)
            cuda.launch(entry, count, arguments, context.stream)


def _on_cpu(buffer: Any, dtype: np.dtype[Any], shape: tuple[int, ...]) -> Any:
    return np.asarray(buffer).reshape(-1).view(dtype).reshape(shape)
