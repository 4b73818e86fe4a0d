"""Observations and states for Python callers: their spaces, and their fields by name."""

from typing import Any

import numpy as np
from gymnasium.spaces import Box
from numpy.typing import ArrayLike

from ninetynine_env.core.arrays import Floats
from ninetynine_env.core.layouts import VERSIONS, observation_size, state_size, v0
from ninetynine_env.core.layouts.fields import Layout
from ninetynine_env.core.limits import MAX_ACTIONS
from ninetynine_env.errors import NinetyNineError, brief
from ninetynine_env.store.setups import Setups, checked_version


def observation_space(setups: Setups) -> Box:
    return _box(_layouts(setups.version, setups.num_actions))


def state_space(setups: Setups) -> Box:
    return _box([*_layouts(setups.version, setups.num_actions), VERSIONS[setups.version].HIDDEN])


def is_observation_space(low: Floats, high: Floats, version: int, num_actions: int) -> bool:
    """Whether an environment has these bounds. With `mask_in="info"` all upper ones are equal."""
    own = _box(_layouts(version, num_actions))
    highs = own.high, np.full_like(own.high, own.high.max())
    return np.array_equal(low, own.low) and any(np.array_equal(high, each) for each in highs)


def decode_observation(observation: ArrayLike, version: int | None = None) -> dict[str, Floats]:
    """Split an observation or a state, or a batch of them, into named fields.

    Later versions than 0 also have `choices`, which is [..., actions, features]. Without a
    `version`, the length tells it.
    """
    try:
        rows: Any = np.asarray(observation)
    except (ValueError, TypeError) as error:
        raise NinetyNineError(f"An observation is an array, not {brief(observation)}.") from error
    size = rows.shape[-1] if rows.ndim and rows.dtype.kind == "f" else 0
    if version is None:
        version = 2 if size in _sizes(2) else int(size > v0.STATE_SIZE)
    module, sizes = VERSIONS[checked_version("version", version)], _sizes(version)
    if size not in sizes:
        each = f" and {module.CHOICE_SIZE} more for each action" if version else ""
        raise NinetyNineError(
            f"An observation has {observation_size(version, 0)} floats{each} and a state "
            f"{state_size(version, 0)}{each} in version {version}, but this is {rows.dtype} with "
            f"shape {rows.shape}."
        )
    observed = observation_size(version, sizes[size])
    fields = _split(module.OBSERVED, rows)
    if version:
        choices = rows[..., module.TABLE_SIZE : observed]
        fields["choices"] = choices.reshape(
            *rows.shape[:-1], sizes[size], module.CHOICE_SIZE
        ).copy()
    return fields | (_split(module.HIDDEN, rows[..., observed:]) if size > observed else {})


def _sizes(version: int) -> dict[int, int]:
    """The number of actions, by the length of an observation or a state."""
    counts = range(1, MAX_ACTIONS + 1)
    return {measure(version, n): n for n in counts for measure in (observation_size, state_size)}


def _split(layout: Layout, rows: Floats) -> dict[str, Floats]:
    return {
        field.name: rows[..., field.start : field.stop]
        .reshape(rows.shape[:-1] + field.shape)
        .copy()
        for field in layout
    }


def _layouts(version: int, num_actions: int) -> list[Layout]:
    return [VERSIONS[version].OBSERVED] + (
        [VERSIONS[version].CHOICE] * num_actions if version else []
    )


def _box(layouts: list[Layout]) -> Box:
    fields = [field for layout in layouts for field in layout]
    sizes = [field.stop - field.start for field in fields]
    low, high = (
        np.array([(field.low, field.high) for field in fields], np.float32).repeat(sizes, 0).T
    )
    return Box(low.copy(), high.copy(), dtype=np.float32)
