"""The three arrays that the engine's `step` fills, and the columns that they hold."""

from typing import Any

import numpy as np

from ninetynine_env.core.arrays import Floats, Seats
from ninetynine_env.core.limits import NOBODY
from ninetynine_env.engine.entry_points import (
    HAND_ENDED,
    ILLEGAL,
    LIVES_LOST,
    TERMINATED,
    TRUNCATED,
)


def blank_results(count: int, players: int) -> tuple[Floats, Seats, Seats]:
    rewards = np.zeros((count, players), np.float32)
    counts = np.zeros((LIVES_LOST + players, count), np.int8)
    seats = np.empty((2 * players - 1, count), np.int8)
    seats.fill(NOBODY)
    return rewards, counts, seats


def result_columns(rewards: Any, counts: Any, seats: Any, boolean: Any) -> tuple[Any, ...]:
    """Views, in the order of `Step`'s fields. `boolean` is numpy's type, or for tensors torch's."""
    flags, half = counts.view(boolean), len(seats) // 2
    ends = flags[TERMINATED], flags[TRUNCATED], flags[ILLEGAL]
    losers = seats[:half].T, seats[half:-1].T
    return rewards, *ends, seats[-1], *losers, flags[HAND_ENDED], counts[LIVES_LOST:].T
