"""What a network does between two matrix products."""

import numpy as np

from ninetynine_env.core.arrays import Floats, Indices
from ninetynine_env.core.compiling import compiled
from ninetynine_env.core.vectors import load, store


@compiled
def add_and_rectify(values: Floats, bias: Floats) -> None:
    """In place and in one pass. numpy's two passes would be a quarter of a network's time."""
    for row in range(len(values)):
        for column in range(len(bias)):
            values[row, column] = max(values[row, column] + bias[column], np.float32(0))


@compiled
def gather_choices(
    observations: Floats, first: int, legal: int, choices: Floats, rows: Indices, actions: Indices
) -> int:
    """Copy out the legal choices, say whose each is, and count them.

    They begin at column `first`, and `legal` is the place of that number within one.
    """
    count, size = 0, choices.shape[1]
    for row in range(len(observations)):
        observation = observations[row]
        for action in range((len(observation) - first) // size):
            start = first + action * size
            if observation[np.uint64(start + legal)]:
                for part in range(0, size, 4):
                    store(choices[count], part, load(observation, start + part, 4))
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


@compiled
def level_twins(values: Floats, choices: Floats, rows: Indices) -> None:
    """Give equal choices in one row, such as a Jack and a Queen, the first one's score.

    BLAS rounds by the place in the batch, so otherwise the play would depend on the other games.
    """
    for choice in range(len(values)):
        earlier = choice - 1
        while earlier >= 0 and rows[earlier] == rows[choice]:
            for column in range(choices.shape[1]):
                if choices[earlier, column] != choices[choice, column]:
                    break
            else:
                values[choice, 0] = values[earlier, 0]
            earlier -= 1
