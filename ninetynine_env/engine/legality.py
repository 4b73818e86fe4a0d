"""Which plays are legal, and what one makes of the total and the turn. Nothing here moves a game.

Loops over a hand run to MAX_HAND, which the compiler unrolls, and stop at `is_past_hand`. A loop to
`hand_size` would get the set-up of a long one.
"""

from typing import Any

import numpy as np

from ninetynine_env.core.bits import count_bits, has_bit, lowest_bit
from ninetynine_env.core.compiling import extension, inlined
from ninetynine_env.core.limits import (
    FIRST_OF_TWO,
    MAX_ACTIONS,
    MAX_FACED,
    MAX_HAND,
    SECOND_OF_TWO,
    USUAL_HAND,
)
from ninetynine_env.core.totals import is_allowed, new_total
from ninetynine_env.engine.state import (
    NEXT_SEAT,
    State,
    Tables,
)


@extension
def is_extended(rules: Tables) -> Any:
    """Whether they have a kind of rule that only version 2 can describe."""
    return rules.is_extended


@inlined
def is_past_hand(rules: Tables, slot: int) -> Any:
    """An empty slot holds NO_CARD, which counts for nothing. So one test a hand is enough."""
    return slot == USUAL_HAND and rules.hand_size <= USUAL_HAND


@inlined
def total_after(rules: Tables, total: Any, action: Any) -> Any:
    return new_total(total, rules.factor[action], rules.then_adds[action], rules.floor)


@inlined
def turn_after(game: State, rules: Tables, action: Any) -> tuple[Any, Any, Any]:
    """Who would play next, the direction, and the plays owed. A skip may come right round."""
    owed = np.uint8(0)
    if is_extended(rules):
        if game.owed == FIRST_OF_TWO and not rules.passes_debt[action]:
            return game.turn, game.direction, np.uint8(SECOND_OF_TWO)
        if game.owed == FIRST_OF_TWO or rules.gives_two[action]:
            owed = np.uint8(FIRST_OF_TWO)
    direction = np.uint8(game.direction ^ rules.reverses[action])
    seat = NEXT_SEAT[game.playing, direction, game.turn]
    for _ in range(1, rules.next_place[action]):
        seat = NEXT_SEAT[game.playing, direction, seat]
    return seat, direction, owed


@inlined
def allowed_actions(rules: Tables, total: Any, owed: Any) -> Any:
    """Those that a seat which held every card could play."""
    room = rules.limit - total
    allowed = rules.allowed[np.uint64(min(room, MAX_FACED))]
    if is_extended(rules):
        if room > MAX_FACED:
            allowed = allowed_far_below(rules, np.int64(total))
        if owed == FIRST_OF_TWO:
            allowed &= rules.may_open
    return allowed


@extension
def allowed_far_below(rules: Tables, total: Any) -> Any:
    allowed = np.uint64(0)
    for action in range(rules.num_actions):
        made, conditions = total_after(rules, total, np.uint8(action)), rules.conditions[action]
        fits = is_allowed(total, made, rules.limit, conditions[0], conditions[1])
        allowed |= np.uint64(fits) << np.uint64(action)
    return allowed & rules.live


@inlined
def legal_actions(game: State, rules: Tables) -> Any:
    """Of the seat to play."""
    held = np.uint64(0)
    for slot in range(MAX_HAND):
        if is_past_hand(rules, slot):
            break
        held |= rules.card_actions[game.hands[game.turn, slot]]
    if is_extended(rules) and rules.exchange != MAX_ACTIONS and held and not held & rules.live:
        return np.uint64(1) << np.uint64(rules.exchange)
    held &= rules.nameable[np.uint64(count_bits(game.playing))]
    return held & allowed_actions(rules, game.total, game.owed)


@inlined
def first_slot_for(game: State, rules: Tables, action: Any) -> Any:
    found = np.uint64(0)
    for slot in range(MAX_HAND):
        if is_past_hand(rules, slot):
            break
        actions = rules.card_actions[game.hands[game.turn, slot]]
        found |= np.uint64(has_bit(actions, action)) << np.uint64(slot)
    return lowest_bit(found)


@inlined
def escapes_held(game: State, rules: Tables, seat: Any) -> int:
    escapes = 0
    for slot in range(MAX_HAND):
        if is_past_hand(rules, slot):
            break
        escapes += rules.is_escape[game.hands[seat, slot]]
    return escapes
