"""What a play would lead to, from what its player may know. Bots and observations read this."""

from typing import Any

import numpy as np

from ninetynine_env.core.compiling import inlined
from ninetynine_env.core.limits import MAX_HAND
from ninetynine_env.engine.play import is_past_hand, seat_after, total_after
from ninetynine_env.engine.state import CLOCKWISE, State, Tables

OUTCOME = np.dtype([("total", "i4"), ("next_seat", "i1"), ("direction", "i1")], align=True)


@inlined
def outcome(game: State, rules: Tables, action: Any) -> tuple[Any, Any, Any]:
    """The total after an action of the seat to play, who plays next, and the direction."""
    direction = 1 if game.direction ^ rules.reverses[action] == CLOCKWISE else -1
    return total_after(rules, game.total, action), seat_after(game, rules, action), direction


@inlined
def stuck_probability(misfits: Any, unseen: Any, hand_size: Any) -> float:
    """The chance that a hand drawn from the unseen cards holds nothing but misfits."""
    ways, all_ways = 1.0, 1.0
    for drawn in range(hand_size):
        ways *= max(misfits - drawn, 0)
        all_ways *= unseen - drawn
    return ways / all_ways


@inlined
def danger(game: State, rules: Tables, room: Any) -> tuple[float, float, int]:
    """For the seat to play, and this much room: the share of unseen cards that would not fit,
    `stuck_probability`, and how many of its own cards would not fit."""
    if room >= rules.most_needed:
        return 0.0, 0.0, 0
    own = misfits = 0
    for slot in range(MAX_HAND):
        if is_past_hand(rules, slot):
            break
        own += rules.card_needs[game.hands[game.turn, slot]] > room
    for kind in range(rules.num_kinds):
        misfits += game.unplayed[np.uint64(kind)] * (rules.needs[np.uint64(kind)] > room)
    misfits -= own
    unseen = np.int64(rules.deck_size - game.pile_size - rules.hand_size)
    return misfits / unseen, stuck_probability(misfits, unseen, rules.hand_size), own
