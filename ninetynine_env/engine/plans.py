"""Playing by a plan: a rule of thumb as data, which the engine follows without leaving its loop.

A plan sees its own cards and what is public. `choose` takes these from a game, or from an
observation, through an `outlook` function.
"""

from typing import Any

import numpy as np

from ninetynine_env.core.arrays import Floats, Indices, Luck, Masks, Records
from ninetynine_env.core.bits import bits_of, count_bits, has_bit, lowest_bit, nth_bit
from ninetynine_env.core.compiling import compiled, extension, inlined, spliced
from ninetynine_env.core.layouts import v0, v1, v2
from ninetynine_env.core.limits import MAX_ACTIONS, NUM_RANKS, NUM_SUITS, SECOND_OF_TWO
from ninetynine_env.engine import play
from ninetynine_env.engine.legality import (
    allowed_actions,
    escapes_held,
    is_extended,
    total_after,
    turn_after,
)
from ninetynine_env.engine.observation_v0 import observed_total
from ninetynine_env.engine.preview import cards_left_fitting, danger, penalties, stuck_probability
from ninetynine_env.engine.state import State, Tables

# `store/plans.py` says what these and the fields mean.
AT_RANDOM, GREEDILY, BY_COIN, BY_PREFERENCE, BY_WEIGHING = range(5)
LAST_PLACE = MAX_ACTIONS * MAX_ACTIONS

PLAN = np.dtype(
    [
        ("style", "u1"),
        ("num_attacks", "u1"),
        ("attacks", "u1", MAX_ACTIONS),
        ("places", "u2", MAX_ACTIONS + 1),  # by action: its place * MAX_ACTIONS + the action
        ("next_is_stuck", "f8"),
        ("at_the_limit", "f8"),
        ("no_escape_left", "f8"),
        ("costs", "f4", MAX_ACTIONS),
    ],
    align=True,
)

# In naming the next player, each place further round brings the turn back one move sooner. That is
# worth it, when they could be stuck, to reach one on a last life or who has just spent an escape.
ON_LAST_LIFE, JUST_SPENT_AN_ESCAPE = 2.5, 1.25
TIE_BREAK = 1e-4

# The room left; the share of unseen cards that would not fit; the chance of being stuck with such
# cards; whether the next player has one life, and last played an escape; and `lives_gained`.
Outlook = tuple[int, float, float, bool, bool, float]


@inlined
def lives_gained(by_penalties: Any, owed: Any, has_card_left: Any) -> float:
    """On each other player. A second play with no card for it is half a life, as one is drawn."""
    return float(by_penalties) - 0.5 * (owed == SECOND_OF_TWO and not has_card_left)


@inlined
def outlook_in_game(game: State, rules: Tables, action: Any) -> Outlook:
    total, (player, _, owed) = (
        total_after(rules, game.total, action),
        turn_after(game, rules, action),
    )
    allowed = allowed_actions(rules, total, owed)
    misfits, stuck, own_misfits = danger(game, rules, allowed)
    own, others, _ = penalties(game, rules, total)
    gain = lives_gained(others - own, owed, cards_left_fitting(rules, action, allowed, own_misfits))
    misfits *= owed != SECOND_OF_TWO  # that puts no pressure on another player
    latest = np.uint8(game.recent[player])
    spent: Any = latest > 0 and rules.spends_escape[np.uint8(latest - 1)] > 0
    return rules.limit - total, misfits, stuck, game.lives[player] == 1, spent, gain


@spliced
def planned_action(game: State, rules: Tables, plan: State) -> Any:
    """For the seat to play, with the game's own luck."""
    word = np.int64(play.luck(game) >> np.uint64(32)) if plan.style <= BY_COIN else 0
    return action_given_luck(game, rules, plan, word)


@spliced
def action_given_luck(game: State, rules: Tables, plan: State, word: Any) -> Any:
    escapes, at_limit = escapes_held(game, rules, game.turn), game.total == rules.limit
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
    if is_extended(rules) and style >= BY_PREFERENCE:
        legal = gaining_most(rules, legal, outlook, source)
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
        room, misfits, stuck, last_life, spent, _ = outlook(source, rules, action)
        score = float(-room)
        if style == BY_WEIGHING:
            has_escape = escapes > rules.spends_escape[action]
            score = pressure(plan, room, misfits, stuck, has_escape) - plan.costs[action]
        if rules.chooses[action]:
            weak = ON_LAST_LIFE * last_life + JUST_SPENT_AN_ESCAPE * spent
            score += TIE_BREAK * (weak * (stuck > 0) - rules.next_place[action])
        if score > highest:
            best, highest = int(action), score
    return best


@extension
def gaining_most(rules: Tables, legal: Any, outlook: Any, source: Any) -> Any:
    """Lives come before all else that a plan weighs."""
    best, most = np.uint64(0), -np.inf
    while legal:
        action = np.uint8(lowest_bit(legal))
        legal &= legal - np.uint64(1)
        gain = outlook(source, rules, action)[-1]
        if gain > most:
            best, most = np.uint64(0), gain
        best |= np.uint64(gain == most) << np.uint64(action)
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


@inlined
def outlook_in_v0(row: Floats, rules: Tables, action: Any) -> Outlook:
    """No card chooses in a game of version 0, so it does not matter who plays next."""
    room = rules.limit - total_after(rules, min(observed_total(rules, row), rules.limit), action)
    if room >= rules.most_needed:
        return room, 0.0, 0.0, False, False, 0.0
    unseen = misfits = 0.0
    for rank in range(NUM_RANKS):
        count = row[v0.UNSEEN + rank] * NUM_SUITS
        unseen += count
        misfits += count * (rules.needs[rank] > room)
    stuck = stuck_probability(np.int64(misfits), np.int64(unseen), rules.hand_size)
    return room, misfits / unseen, stuck, False, False, 0.0


@inlined
def outlook_in_v1(row: Floats, rules: Tables, action: Any) -> Outlook:
    choice = row[v1.TABLE_SIZE + action * v1.CHOICE_SIZE :]
    room = round(v1.HALF / max(float(choice[v1.NEAR_AFTER]), 1e-9) - v1.HALF)
    last_life, spent = choice[v1.NEXT_LAST_LIFE] > 0, choice[v1.NEXT_PLAY + v1.PLAY_ESCAPE] > 0
    return room, float(choice[v1.MISFITS]), float(choice[v1.STUCK]), last_life, spent, 0.0


@inlined
def outlook_in_v2(row: Floats, rules: Tables, action: Any) -> Outlook:
    choice = row[v2.TABLE_SIZE + action * v2.CHOICE_SIZE :]
    room = round(v2.HALF / max(float(choice[v2.NEAR_AFTER]), 1e-9) - v2.HALF)
    owed, lives = round(2 * choice[v2.OWED_AFTER]), float(choice[v2.LIVES_GAINED])
    gain = lives_gained(round(lives / max(1 - abs(lives), 1e-9)), owed, choice[v2.FITTING_AFTER])
    misfits = float(choice[v2.MISFITS_AFTER]) * (owed != SECOND_OF_TWO)
    last_life, spent = choice[v2.NEXT_LIVES] == 1, choice[v2.NEXT_ESCAPE] > 0
    return room, misfits, float(choice[v2.STUCK]), last_life, spent, gain


@inlined
def follow(
    tables: Records,
    plans: Records,
    observations: Floats,
    masks: Masks,
    luck: Luck,
    actions: Indices,
    escapes_at: int,
    room_at: int,
    outlook: Any,
) -> None:
    for index in range(len(masks)):
        row, legal, word = observations[index], bits_of(masks[index]), np.int64(luck[index])
        escapes, at_limit = 0, False
        if plans[0]["style"] >= BY_PREFERENCE:  # the others need not fetch the row for these
            at_limit = row[room_at] > 0
            for count in range(1, v0.MAX_ESCAPES + 1):
                escapes += count * (row[escapes_at + count] > 0)
        actions[index] = 0
        if legal:
            actions[index] = choose(
                plans[0], tables[0], legal, escapes, at_limit, word, outlook, row
            )


@compiled
def follow_plan_v0(
    tables: Records, plans: Records, rows: Floats, masks: Masks, luck: Luck, actions: Indices
) -> None:
    follow(tables, plans, rows, masks, luck, actions, v0.ESCAPES, v0.ROOM, outlook_in_v0)


@compiled
def follow_plan_v1(
    tables: Records, plans: Records, rows: Floats, masks: Masks, luck: Luck, actions: Indices
) -> None:
    follow(tables, plans, rows, masks, luck, actions, v1.ESCAPES, v1.ROOM, outlook_in_v1)


@compiled
def follow_plan_v2(
    tables: Records, plans: Records, rows: Floats, masks: Masks, luck: Luck, actions: Indices
) -> None:
    follow(tables, plans, rows, masks, luck, actions, v2.ESCAPES, v2.ROOM, outlook_in_v2)


@compiled
def follow_plan(
    games: Records, tables: Records, plans: Records, chosen: Indices, luck: Luck, actions: Indices
) -> None:
    """One player has a plan for each of the tables. With no `luck`, each game gives its own."""
    for row in range(len(chosen)):
        game: State = games[chosen[row]]
        word = np.int64(luck[row] if len(luck) else play.luck(game) >> np.uint64(32))
        actions[row] = 0
        if game.legal:
            actions[row] = action_given_luck(game, tables[game.table], plans[game.table], word)
