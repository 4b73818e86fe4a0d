"""What a network does between two matrix products."""

import numpy as np

from ninetynine_env.core.arrays import Floats, Indices
from ninetynine_env.core.compiling import compiled
from ninetynine_env.core.layouts.v1 import CHOICE_SIZE, LEGAL, TABLE_SIZE
from ninetynine_env.core.vectors import load, store


@compiled
def add_and_rectify(values: Floats, bias: Floats) -> None:
    """In place and in one pass. numpy's two passes would be a quarter of a network's time."""
    for row in range(len(values)):
        for column in range(len(bias)):
            values[row, column] = max(values[row, column] + bias[column], np.float32(0))


@compiled
def gather_choices(observations: Floats, choices: Floats, rows: Indices, actions: Indices) -> int:
    """Copy out the legal choices of version 1 observations, say whose each is, and count them."""
    count = 0
    for row in range(len(observations)):
        observation = observations[row]
        for action in range((len(observation) - TABLE_SIZE) // CHOICE_SIZE):
            start = TABLE_SIZE + action * CHOICE_SIZE
            if observation[np.uint64(start + LEGAL)]:
                store(choices[count], 0, load(observation, start, CHOICE_SIZE))
                rows[count], actions[count] = row, action
                count += 1
    return count


@compiled
def add_rows(values: Floats, others: Floats, rows: Indices) -> None:
    """`values += others[rows]`, without the copy."""
    for row in range(len(values)):
        own, other = values[row], others[rows[row]]
        for column in range(len(own)):
            own[column] += other[column]
