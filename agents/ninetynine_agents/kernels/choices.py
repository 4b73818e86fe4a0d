"""Choosing an action for each row of observations and masks."""

from typing import Any

import numpy as np

from ninetynine_env.engine.bits import count_bits, has_bit, nth_bit
from ninetynine_env.engine.compiling import compiled, inlined
from ninetynine_env.engine.encoding import ESCAPES, MAX_ESCAPES, ROOM, observed_total
from ninetynine_env.engine.layout import Floats, Indices, Masks, Records, Tables
from ninetynine_env.engine.play import total_after
from ninetynine_env.seating import Luck


@inlined
def bits_of(mask: Masks) -> Any:
    legal = np.uint64(0)
    for action in range(len(mask)):
        legal |= np.uint64(mask[action] != 0) << np.uint64(action)
    return legal


@inlined
def first_legal(order: Indices, legal: Any) -> Any:
    """The first action of `order` that is legal, or 0 if none is."""
    found = 0
    for position in range(len(order) - 1, -1, -1):  # no early exit: it would be mispredicted
        found = order[position] if has_bit(legal, order[position]) else found
    return found


@inlined
def attack_or_first_legal(
    rules: Tables, order: Indices, attack: int, legal: Any, escapes: int, at_limit: bool
) -> Any:
    """Play `attack` if that leaves an escape in hand. A negative `attack` means there is none."""
    if attack >= 0:
        spare = escapes > rules.is_escape[rules.rank[attack]]
        if has_bit(legal, attack) & spare & (not at_limit):
            return attack
    return first_legal(order, legal)


@compiled
def choose_at_random(masks: Masks, luck: Luck, actions: Indices) -> None:
    for row in range(len(masks)):
        legal = bits_of(masks[row])
        actions[row] = nth_bit(legal, luck[row] * count_bits(legal) >> 32) if legal else 0


@compiled
def choose_highest_total(
    tables: Records, observations: Floats, masks: Masks, actions: Indices
) -> None:
    for row in range(len(masks)):
        total = observed_total(tables[0], observations[row])
        best, highest = 0, -(2**62)
        for action in range(masks.shape[1]):
            reached = total_after(tables[0], total, action)
            if (masks[row, action] != 0) & (reached > highest):
                best, highest = action, reached
        actions[row] = best


@compiled
def choose_by_preference(
    tables: Records,
    order: Indices,
    attack: int,
    observations: Floats,
    masks: Masks,
    actions: Indices,
) -> None:
    for row in range(len(masks)):
        escapes = 0
        for count in range(1, MAX_ESCAPES + 1):
            escapes += count * (observations[row, ESCAPES + count] > 0)
        at_limit = observations[row, ROOM] > 0
        legal = bits_of(masks[row])
        actions[row] = attack_or_first_legal(tables[0], order, attack, legal, escapes, at_limit)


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
