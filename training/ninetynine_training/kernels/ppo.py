"""Sampling actions, advantages, and the gradient of PPO's loss by the networks' outputs.

A move has only a few legal actions, so a loop over them is many times quicker than torch's passes
over all. Scores are flat: a move's options are at its `first` plus each set bit of its `options`.

The critic values every player at once, by place: the mover, then the others in order of play.
Each seat's advantage runs back through every move, so it collects rewards paid off its turn.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ninetynine_env.core.arrays import Flags, Floats, Indices, Records, Seats
from ninetynine_env.core.bits import count_bits, lowest_bit, nth_bit
from ninetynine_env.core.compiling import compiled, inlined
from ninetynine_env.core.limits import NOBODY

MOVE = np.dtype(
    [
        ("legal", "u8"),  # a bit for each action
        ("options", "u8"),
        ("first", "i8"),
        ("luck", "f4"),  # from 0 to 1
        ("log_chance", "f4"),  # of the option that was taken
        ("advantage", "f4"),
        ("taken", "u1"),  # counted among the options
        ("skipped", "?"),  # nothing is learned from it
    ],
    align=True,
)
TOTALS = "policy_loss", "value_loss", "entropy", "approx_kl", "clip_fraction"
POLICY_LOSS, VALUE_LOSS, ENTROPY, KL, CLIPPED = range(len(TOTALS))
ONE = np.uint64(1)


@inlined
def softmax(scores: Floats, first: Any, options: Any, logs: Floats, chances: Floats) -> int:
    """Write each option's chance and its logarithm, and return how many there are."""
    count, highest, total = count_bits(options), np.float32(-np.inf), np.float32(0)
    for nth in range(count):
        logs[nth] = scores[np.uint64(first + lowest_bit(options))]
        highest = max(highest, logs[nth])
        options &= options - ONE
    for nth in range(count):
        chances[nth] = np.exp(logs[nth] - highest)
        total += chances[nth]
    shift, share = highest + np.log(total), np.float32(1) / total
    for nth in range(count):
        logs[nth] -= shift
        chances[nth] *= share
    return int(count)


@compiled
def sample(moves: Records, scores: Floats, scratch: Floats, actions: Indices) -> None:
    """Take an option in each move, with a chance that goes as exp(score)."""
    logs, chances, origin = scratch[0], scratch[1], moves[0]["first"]
    for row in range(len(moves)):
        move: Any = moves[row]
        count = softmax(scores, move.first - origin, move.options, logs, chances)
        taken, luck = 0, move.luck
        for nth in range(count - 1):
            luck -= chances[nth]
            taken += luck >= 0
        move.taken, move.log_chance = taken, logs[taken]
        actions[row] = nth_bit(move.legal, taken)


@compiled
def write_policy_gradient(
    moves: Records,
    scores: Floats,
    clip: float,
    entropy_weight: float,
    centring: float,
    scratch: Floats,
    gradient: Floats,
    totals: NDArray[np.float64],
) -> None:
    """Of the mean clipped loss, less the entropy bonus, plus `centring` times the square of a
    move's mean score. `gradient` arrives as zeros."""
    logs, chances, origin, share = scratch[0], scratch[1], moves[0]["first"], 1 / len(moves)
    for row in range(len(moves)):
        move: Any = moves[row]
        first, options = move.first - origin, move.options
        if move.skipped:
            continue
        count = softmax(scores, first, options, logs, chances)
        log_ratio = logs[move.taken] - move.log_chance
        ratio = np.float64(np.exp(log_ratio))  # like the bounds, or rounding would decide below
        clipped = min(max(ratio, 1 - clip), 1 + clip)
        gain, bounded = ratio * move.advantage, clipped * move.advantage
        pull = gain if gain <= bounded else 0
        entropy, mean = 0.0, np.float64(scores[first + lowest_bit(options)] - logs[0])
        for nth in range(count):
            entropy -= chances[nth] * logs[nth]
            mean += logs[nth] / count
        for nth in range(count):
            spread = entropy_weight * chances[nth] * (logs[nth] + entropy)
            own = pull * (chances[nth] - (nth == move.taken)) + spread + 2 * centring * mean / count
            gradient[np.uint64(first + lowest_bit(options))] = own * share
            options &= options - ONE
        totals[POLICY_LOSS] -= min(gain, bounded) * share
        totals[ENTROPY] += entropy * share
        totals[KL] += (ratio - 1 - log_ratio) * share
        totals[CLIPPED] += (ratio != clipped) * share


@compiled
def write_value_gradient(
    moves: Records,
    values: Floats,
    returns: Floats,
    seats: Seats,
    gradient: Floats,
    totals: NDArray[np.float64],
) -> None:
    """Of the squared errors at the places that are filled, summed for a move and averaged."""
    loss, share = 0.0, np.float32(1 / len(moves))
    for row in range(len(moves)):
        for place in range(values.shape[1]):
            counts = (seats[row, place] != NOBODY) & (not moves[row]["skipped"])
            error = (values[row, place] - returns[row, place]) * np.float32(counts)
            gradient[row, place] = 2 * share * error
            loss += error * error
    totals[VALUE_LOSS] += loss * share


@compiled
def write_advantages(
    values: Floats,
    seats: Seats,
    rewards: Floats,
    ended: Flags,
    skipped: Flags,
    lambdas: Floats,
    ahead: Floats,
    advantages: Floats,
) -> None:
    """Fill `advantages`, which arrives as zeros.

    `values` and `seats` are [moves + 1, games, place] and `advantages` [moves, games, place].
    `rewards` is [moves, games, seat], `ended` and `skipped` [moves, games], and `lambdas` is by
    place. The values at a skipped move are passed over.
    `ahead` is scratch space, [games, seat]: what a seat can expect after the move at hand, which
    is 0 once it is out.
    """
    for move in range(len(rewards) - 1, -1, -1):
        for game in range(rewards.shape[1]):
            for seat in range(ahead.shape[1]):
                ahead[game, seat] = 0
            for place in range(seats.shape[2]):
                seat = seats[move + 1, game, place]
                if seat != NOBODY and not ended[move, game]:
                    ahead[game, seat] = values[move + 1, game, place]
                    if move + 1 < len(rewards):
                        trust = np.float32(1) if skipped[move + 1, game] else lambdas[place]
                        ahead[game, seat] += trust * advantages[move + 1, game, place]
            for place in range(seats.shape[2]):
                seat = seats[move, game, place]
                if seat != NOBODY:
                    outcome = rewards[move, game, seat] + ahead[game, seat]
                    advantages[move, game, place] = outcome - values[move, game, place]
