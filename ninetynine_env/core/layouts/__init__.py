"""The layout of each version of the observation."""

from typing import Any

from ninetynine_env.core.layouts import v0, v1

VERSIONS: tuple[Any, ...] = v0, v1


def observation_size(version: int, num_actions: int) -> int:
    if version == 0:
        return v0.OBSERVATION_SIZE
    return v1.TABLE_SIZE + num_actions * v1.CHOICE_SIZE


def state_size(version: int, num_actions: int) -> int:
    return observation_size(version, num_actions) + int(VERSIONS[version].HIDDEN.size)
