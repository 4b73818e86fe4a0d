"""Playing by a plan: a rule of thumb as data, which the engine follows without leaving its loop.

A plan sees its own cards and what is public. `choose` takes these from a game, or from an
observation, through an `outlook` function.
"""

from typing import Any

import numpy as np

from ninetynine_env.core.bits import count_bits, has_bit, lowest_bit, nth_bit
from ninetynine_env.core.compiling import inlined
from ninetynine_env.core.limits import MAX_ACTIONS
from ninetynine_env.engine import play
from ninetynine_env.engine.play import luck
from ninetynine_env.engine.preview import danger
from ninetynine_env.engine.state import State, Tables

# A uniform action; the highest total; a coin between those two; by `places`; by `weights`.
AT_RANDOM, GREEDILY, BY_COIN, BY_PREFERENCE, BY_WEIGHING = range(5)
LAST_PLACE = MAX_ACTIONS * MAX_ACTIONS

PLAN = np.dtype(
    [
        ("style", "u1"),
        ("num_attacks", "u1"),
        ("attacks", "u1", MAX_ACTIONS),  # under the limit, the first that leaves an escape is made
        ("places", "u2", MAX_ACTIONS + 1),  # by action: its place * MAX_ACTIONS + the action
        ("next_is_stuck", "f8"),  # the weights of what a play does
        ("at_the_limit", "f8"),
        ("no_escape_left", "f8"),  # times the share of unseen cards that no longer fit
        ("costs", "f4", MAX_ACTIONS),  # and of the card that it spends
    ],
    align=True,
)

# In naming the next player, each place further round brings the turn back one move sooner. That is
# worth it, when they could be stuck, to reach one on a last life or who has just spent an escape.
ON_LAST_LIFE, JUST_SPENT_AN_ESCAPE = 2.5, 1.25
TIE_BREAK = 1e-4

# The room left; the share of unseen cards that would not fit; the chance of being stuck with such
# cards; and whether the next player has one life, and last played an escape.
Outlook = tuple[int, float, float, bool, bool]


@inlined
def outlook_in_game(game: State, rules: Tables, action: Any) -> Outlook:
    room = rules.limit - play.total_after(rules, game.total, action)
    misfits, stuck, _ = danger(game, rules, room)
    player = play.seat_after(game, rules, action)
    latest = np.uint8(game.recent[player])
    spent: Any = latest > 0 and rules.spends_escape[np.uint8(latest - 1)] > 0
    return room, misfits, stuck, game.lives[player] == 1, spent


@inlined
def planned_action(game: State, rules: Tables, plan: State) -> Any:
    """For the seat to play."""
    escapes, at_limit = play.escapes_held(game, rules, game.turn), game.total == rules.limit
    word = np.int64(luck(game) >> np.uint64(32)) if plan.style <= BY_COIN else 0
    return choose(plan, rules, game.legal, escapes, at_limit, word, outlook_in_game, game)


@inlined
def choose(
    plan: State,
    rules: Tables,
    legal: Any,
    escapes: int,
    at_limit: bool,
    word: Any,
    outlook: Any,
    source: Any,
) -> Any:
    """One of the `legal` actions, which must not be none. `word` is 32 random bits."""
    style = plan.style
    if style == BY_PREFERENCE:
        action = preferred(plan, rules, legal, escapes, at_limit)
        if not rules.chooses[action]:
            return np.int64(action)
        legal &= targets_from(rules, action)
    elif style == AT_RANDOM or (style == BY_COIN and not word & 1):
        return nth_bit(legal, word * count_bits(legal) >> 32)
    best, highest = lowest_bit(legal), -np.inf
    while legal:
        action = np.uint8(lowest_bit(legal))
        legal &= legal - np.uint64(1)
        room, misfits, stuck, last_life, spent = outlook(source, rules, action)
        score = float(-room)
        if style == BY_WEIGHING:
            has_escape = escapes > rules.spends_escape[action]
            score = pressure(plan, room, misfits, stuck, has_escape) - plan.costs[action]
        if rules.chooses[action]:
            weak = ON_LAST_LIFE * last_life + JUST_SPENT_AN_ESCAPE * spent
            score += TIE_BREAK * (weak * (stuck > 0) - rules.next_place[action])
        if score > highest:
            best, highest = np.int64(action), score
    return best


@inlined
def pressure(plan: State, room: Any, misfits: float, stuck: float, has_escape: bool) -> float:
    """What it is worth to hand the next player this much room."""
    if misfits == 0:
        return 0.0
    risk = 0.0 if has_escape else plan.no_escape_left * misfits
    worth: float = plan.next_is_stuck * stuck + plan.at_the_limit * (room == 0) + risk
    return worth


@inlined
def preferred(plan: State, rules: Tables, legal: Any, escapes: int, at_limit: bool) -> Any:
    best, left = np.int64(LAST_PLACE), legal
    while left:
        for _ in range(4):  # enough for most hands, so the processor need not guess how many
            best = min(best, np.int64(plan.places[np.uint64(lowest_bit(left))]))
            left &= left - np.uint64(1)
    found, number = np.uint8(best & (MAX_ACTIONS - 1)), np.int64(plan.num_attacks)
    while number:
        number -= 1
        attack = plan.attacks[np.uint64(number)]
        spare = escapes > rules.spends_escape[attack]
        found = attack if has_bit(legal, attack) & spare & (not at_limit) else found
    return found


@inlined
def targets_from(rules: Tables, first: Any) -> Any:
    """The actions of one option that chooses, from that of its nearest target on."""
    actions, action = np.uint64(1) << np.uint64(first), np.int64(first) + 1
    while action < rules.num_actions and rules.chooses[action] and rules.next_place[action] > 1:
        actions |= np.uint64(1) << np.uint64(action)
        action += 1
    return actions
