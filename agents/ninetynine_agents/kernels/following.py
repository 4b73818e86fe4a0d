"""Following a heuristic's plan from observations, as the engine follows it from a game."""

from typing import Any

import numpy as np

from ninetynine_agents.kernels.choices import bits_of
from ninetynine_env.core.arrays import Floats, Indices, Luck, Masks, Records
from ninetynine_env.core.compiling import compiled, inlined
from ninetynine_env.core.layouts import v0, v1
from ninetynine_env.core.limits import NUM_RANKS, NUM_SUITS
from ninetynine_env.engine.observation_v0 import observed_total
from ninetynine_env.engine.plans import BY_PREFERENCE, Outlook, choose
from ninetynine_env.engine.play import total_after
from ninetynine_env.engine.preview import chance_stuck
from ninetynine_env.engine.state import Tables


@inlined
def outlook_in_v0(row: Floats, rules: Tables, action: Any) -> Outlook:
    """No card chooses in a game of version 0, so it does not matter who plays next."""
    room = rules.limit - total_after(rules, min(observed_total(rules, row), rules.limit), action)
    if room >= rules.most_needed:
        return room, 0.0, 0.0, False, False
    unseen = misfits = 0.0
    for rank in range(NUM_RANKS):
        count = row[v0.UNSEEN + rank] * NUM_SUITS
        unseen += count
        misfits += count * (rules.needs[rank] > room)
    return room, misfits / unseen, chance_stuck(misfits, unseen, rules.hand_size), False, False


@inlined
def outlook_in_v1(row: Floats, rules: Tables, action: Any) -> Outlook:
    choice = row[v1.TABLE_SIZE + action * v1.CHOICE_SIZE :]
    room = round(v1.HALF / max(float(choice[v1.NEAR_AFTER]), 1e-9) - v1.HALF)
    last_life, spent = choice[v1.NEXT_LAST_LIFE] > 0, choice[v1.NEXT_PLAY + v1.PLAY_ESCAPE] > 0
    return room, float(choice[v1.MISFITS]), float(choice[v1.STUCK]), last_life, spent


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
