"""What a play would lead to, from what its player may know. Bots and observations read this."""

from typing import Any

import numpy as np

from ninetynine_env.core.compiling import inlined
from ninetynine_env.core.limits import (
    MAX_ACTIONS,
    MAX_HAND,
    MAX_PLAYERS,
    NO_CARD,
)
from ninetynine_env.core.totals import is_reached
from ninetynine_env.engine.legality import is_extended, is_past_hand, total_after, turn_after
from ninetynine_env.engine.state import (
    BY_LANDING,
    CLOCKWISE,
    ENDS_HAND,
    MARK,
    MOVER_LOSES,
    OTHERS_LOSE,
    State,
    Tables,
)

OUTCOME = np.dtype(
    [
        ("total", "i4"),
        ("next_seat", "i1"),
        ("direction", "i1"),
        ("plays_owed", "i1"),
        ("ends_hand", "?"),
        ("lives_lost", "i2"),
        ("others_lose", "i2"),
    ],
    align=True,
)


@inlined
def write_outcome(game: State, rules: Tables, action: Any, outcome: State) -> None:
    outcome.total = total = total_after(rules, game.total, action)
    outcome.next_seat, direction, outcome.plays_owed = turn_after(game, rules, action)
    outcome.direction = 1 if direction == CLOCKWISE else -1
    outcome.lives_lost, outcome.others_lose, outcome.ends_hand = penalties(game, rules, total)


@inlined
def penalties(game: State, rules: Tables, total: Any) -> tuple[int, int, bool]:
    """For making this total: the lives that the mover and each other would lose, if they had them,
    and whether it would end the hand."""
    own, others, ends = 0, 0, False
    for number in range(rules.num_penalties if is_extended(rules) else 0):
        penalty = rules.penalties[number]
        if is_reached(penalty[MARK], penalty[BY_LANDING], game.total, total):
            own, others = own + penalty[MOVER_LOSES], others + penalty[OTHERS_LOSE]
            ends |= penalty[ENDS_HAND] > 0
    return own, others, ends


@inlined
def stuck_probability(misfits: Any, unseen: Any, hand_size: Any) -> float:
    """The chance that a hand drawn from the unseen cards holds nothing but misfits."""
    ways, all_ways = 1.0, 1.0
    for drawn in range(hand_size):
        ways *= max(misfits - drawn, 0)
        all_ways *= unseen - drawn
    return ways / all_ways


@inlined
def misfits(game: State, rules: Tables, seat: Any, allowed: Any) -> tuple[int, int]:
    """How many of a seat's unseen cards, and of its own, have none of these actions."""
    own = unplayed = 0
    for slot in range(MAX_HAND):
        if is_past_hand(rules, slot):
            break
        card = game.hands[seat, slot]
        own += (card != NO_CARD) & (rules.card_actions[card] & allowed == 0)
    for number in range(rules.num_kinds):
        kind = np.uint64(number)
        unplayed += game.unplayed[kind] * (rules.kind_actions[kind] & allowed == 0)
    return unplayed - own, own


@inlined
def danger(game: State, rules: Tables, allowed: Any) -> tuple[float, float, int]:
    """For the seat to play, if only these actions were allowed: the share of unseen cards that
    would not fit, `stuck_probability`, and how many of its own cards would not fit."""
    if allowed == rules.nameable[MAX_PLAYERS]:  # which is every action
        return 0.0, 0.0, 0
    count, own = misfits(game, rules, game.turn, allowed)
    unseen = np.int64(rules.deck_size - game.pile_size - rules.hand_size)
    stuck = stuck_probability(count, unseen, rules.hand_size)
    if is_extended(rules) and rules.exchange != MAX_ACTIONS:  # a hand of dead cards is not stuck
        dead, _ = misfits(game, rules, game.turn, rules.live)
        stuck -= stuck_probability(dead, unseen, rules.hand_size)
    return count / unseen, stuck, own


@inlined
def cards_left_fitting(rules: Tables, action: Any, allowed: Any, own_misfits: int) -> Any:
    """Of the hand, without the card that this action plays."""
    return rules.hand_size - own_misfits - (rules.kind_actions[rules.kind[action]] & allowed != 0)
