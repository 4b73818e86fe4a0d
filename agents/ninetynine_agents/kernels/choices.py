"""Choosing an action for each row of observations and masks."""

import numpy as np

from ninetynine_env.core.arrays import Floats, Indices, Luck, Masks
from ninetynine_env.core.bits import bits_of, count_bits, lowest_bit, nth_bit
from ninetynine_env.core.compiling import compiled


@compiled
def choose_forced(masks: Masks, actions: Indices, free: Indices) -> int:
    """Answer the rows with no choice. List the others in `free`, and count them."""
    count = 0
    for row in range(len(masks)):
        legal = bits_of(masks[row])
        actions[row], free[count] = lowest_bit(legal) if legal else 0, row
        count += count_bits(legal) > 1
    return count


@compiled
def choose_by_score(scores: Floats, masks: Masks, actions: Indices) -> None:
    """The legal action with the highest score; on a tie, the lowest."""
    for row in range(len(masks)):
        best, highest = -1, np.float32(0)
        for action in range(masks.shape[1]):
            if (masks[row, action] != 0) & ((scores[row, action] > highest) | (best < 0)):
                best, highest = action, scores[row, action]
        actions[row] = max(best, 0)


@compiled
def choose_by_softmax(scores: Floats, masks: Masks, luck: Luck, actions: Indices) -> None:
    """A legal action, with a chance that goes as exp(score). `actions` arrives with the best."""
    for row in range(len(masks)):
        legal, highest = bits_of(masks[row]), scores[row, actions[row]]
        weight = 0.0
        for nth in range(count_bits(legal)):
            weight += np.exp(scores[row, nth_bit(legal, nth)] - highest)
        weight *= luck[row] / 2**32
        for nth in range(count_bits(legal)):
            weight -= np.exp(scores[row, nth_bit(legal, nth)] - highest)
            if weight < 0:
                actions[row] = nth_bit(legal, nth)
                break
