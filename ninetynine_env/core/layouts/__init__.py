"""The layout of each version of the observation."""

from typing import Any

from ninetynine_env.core.layouts import v0, v1, v2

VERSIONS: tuple[Any, ...] = v0, v1, v2


def observation_size(version: int, num_actions: int) -> int:
    if version == 0:
        return v0.OBSERVATION_SIZE
    return int(VERSIONS[version].TABLE_SIZE + num_actions * VERSIONS[version].CHOICE_SIZE)


def state_size(version: int, num_actions: int) -> int:
    return observation_size(version, num_actions) + int(VERSIONS[version].HIDDEN.size)


def version_of(width: int, num_actions: int) -> int | None:
    """That of an observation. No two versions have a width in common."""
    sizes = [observation_size(version, num_actions) for version in range(len(VERSIONS))]
    return sizes.index(width) if width in sizes else None
