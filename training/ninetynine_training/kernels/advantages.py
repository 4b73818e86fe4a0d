"""Generalised advantage estimation for games in which seats take turns.

The critic values every player at once, by place: the mover, then the others in order of play.
Each seat's estimate runs back through every move, so it collects rewards paid off its turn.
"""

import numpy as np

from ninetynine_env.core.arrays import Flags, Floats, Seats
from ninetynine_env.core.compiling import compiled
from ninetynine_env.core.limits import NOBODY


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
