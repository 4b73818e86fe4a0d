"""The entry point for games with agents in their seats, and perhaps a learner in seat 0.

The engine plays for every agent that has a plan. It stops at any other, for Python to ask it.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ninetynine_env.core.arrays import Flags, Floats, Indices, Masks, Records
from ninetynine_env.core.bits import count_bits
from ninetynine_env.core.compiling import compiled, inlined, spliced
from ninetynine_env.core.limits import FOR_GAME, LOSE_LIFE, MAX_PLAYERS, NO_ACTION, NOBODY
from ninetynine_env.core.randomness import OPENING, SEAT_WORDS, derive, weighted
from ninetynine_env.engine import play
from ninetynine_env.engine.entry_points import fetch_ahead, is_refused, next_game
from ninetynine_env.engine.lives import defeat, reward
from ninetynine_env.engine.log import is_nearly_full
from ninetynine_env.engine.observing import write_both
from ninetynine_env.engine.plans import planned_action
from ninetynine_env.engine.state import State, Tables

LEARNER = 0
NO_PLAN = -1
LOG_FULL = -2  # in place of the player that a game waits for
# What a call begins with: the learner's actions; the same, but a game whose episode had ended
# begins the next; the next episodes; or the answers of the agents that were asked.
STEP, STEP_OR_OPEN, OPEN, ANSWER = range(4)
FLAGS = TERMINATED, TRUNCATED, ILLEGAL, WON, SURVIVED = range(5)

SETTINGS = np.dtype(
    [
        ("max_steps", "i8"),  # of the learner in an episode
        ("width", "i8"),  # the number of actions
        ("scheme", "i8"),
        ("on_illegal", "i8"),  # for the learner
        ("has_learner", "?"),
        ("by_hand", "?"),  # an episode is a hand, not a game
    ],
    align=True,
)

# One of the players that a seat may draw, as in SETUP.
CANDIDATE = np.dtype([("up_to", "i8"), ("player", "i2")], align=True)

# Who sits in one game, and what has happened to them.
LEDGER = np.dtype(
    [
        ("owed", "f8"),  # the learner's reward that is not yet paid
        ("steps", "i8"),
        ("seated", "u4"),  # the serial of the game for which the seats were drawn
        ("ended", "?"),  # the episode is over, so nobody moves until the next begins
        ("truncated", "?"),
        ("cut_short", "?"),  # by `max_steps`, so the next episode is a new game
        ("illegal", "?"),
        ("won", "?"),
        ("lost", "?"),  # the learner lost a life in the latest hand
        ("stepping", "?"),  # the learner has moved, and is not yet paid
        ("opening", "?"),  # episodes are passed over until the learner has a move
        ("players", "i2", MAX_PLAYERS),  # by seat, as are the rest
        ("moves", "i4", MAX_PLAYERS),
        ("drawn", "i2", MAX_PLAYERS),  # which candidate that player was
        ("illegal_moves", "i4", MAX_PLAYERS),
        ("outlived_by", "u1", MAX_PLAYERS),  # for a seat that is out: how many were then still in
    ],
    align=True,
)


@compiled
def advance(
    first: int,
    last: int,
    games: Records,
    tables: Records,
    logs: Records,
    setups: Records,
    ledgers: Records,
    candidates: Records,
    plan_rows: Indices,
    plans: Records,
    settings: Records,
    stage: int,
    chosen: Indices,
    active: Flags,
    actions: Indices,
    awaited: Indices,
    rewards: NDArray[np.float64],
    flags: Flags,
    observations: Floats,
    masks: Masks,
) -> int:
    """Play each chosen game on until its episode ends, or it is the learner's turn, or it waits.

    `actions` has an entry for each chosen game. `awaited`, and the learner's results that follow
    it, have one for every game; the results may have none. Returns how many games wait, or else
    minus one less the row of an action that is refused, and then no game has moved. If `active`
    has any length, only those rows move and nothing is refused.
    """
    given: State = settings[0]
    if stage <= STEP_OR_OPEN and not len(active):
        for row in range(first, last):
            index = np.uint64(chosen[row])
            if ledgers[index]["ended"]:
                if stage == STEP:
                    return -1 - row
            elif is_refused(games[index], actions[row], given.width, given.on_illegal):
                return -1 - row
    waiting = 0
    for row in range(first, last):
        if len(active) and not active[row]:
            continue
        index = np.uint64(chosen[row])
        fetch_ahead(games, logs, index)
        game: State = games[index]
        ledger: State = ledgers[index]
        action, on_illegal = np.int64(NO_ACTION), np.int64(LOSE_LIFE)
        if stage == ANSWER:
            action = actions[row]
        elif stage == OPEN or ledger.ended:
            ledger.opening = True
        else:
            action, on_illegal, ledger.stepping = actions[row], given.on_illegal, True
        seats = ledger, candidates, plan_rows, plans
        player = carry_on(game, tables, logs[index], setups, seats, given, action, on_illegal)
        awaited[index] = player
        if player != NOBODY:
            waiting += 1
            continue
        if ledger.stepping:
            pay(ledger, given, index, rewards, flags)
        if len(observations):
            write_both(
                game, tables[game.table], np.uint8(LEARNER), observations[index], masks[index]
            )
    return waiting


@spliced
def carry_on(
    game: State,
    tables: Records,
    log: Records,
    setups: Records,
    seats: Any,
    settings: State,
    action: Any,
    on_illegal: Any,
) -> Any:
    """Play `action`, if there is one, and then by plans. Returns the player that it waits for."""
    ledger, candidates, plan_rows, plans = seats
    while True:
        if action == NO_ACTION:
            if ledger.opening:
                open_episode(game, tables, log, setups, ledger, candidates)
            if ledger.ended:
                return np.int64(NOBODY)
            if is_nearly_full(log, game):
                return np.int64(LOG_FULL)
            if settings.has_learner and game.turn == LEARNER:
                ledger.opening = False
                return np.int64(NOBODY)
        player = np.int64(ledger.players[game.turn])
        plan_row = plan_rows[np.uint64(player)]
        if action == NO_ACTION and plan_row == NO_PLAN:
            return player
        rules: Tables = tables[game.table]
        if action == NO_ACTION:
            action = planned_action(game, rules, plans[np.uint64(plan_row), game.table])
        play.move(game, rules, log, action, np.int64(play.ANY_SLOT), on_illegal)
        enter_in_ledger(game, ledger, settings)
        action, on_illegal = np.int64(NO_ACTION), np.int64(LOSE_LIFE)


@spliced
def open_episode(
    game: State, tables: Records, log: Records, setups: Records, ledger: State, candidates: Records
) -> None:
    """After an episode, go on with the next hand if the learner can, and else with a new game."""
    if ledger.ended:
        if ledger.cut_short or game.over or game.lives[LEARNER] == 0:
            next_game(game, tables, setups, log)
        ledger.ended = ledger.truncated = ledger.cut_short = False
        ledger.won = ledger.lost = ledger.illegal = False
        ledger.steps = 0
    if ledger.seated != game.serial:
        ledger.seated = game.serial
        for seat in range(1, MAX_PLAYERS):
            drawn = weighted(candidates[seat], derive(game.seed, OPENING, SEAT_WORDS + seat))
            ledger.players[seat] = candidates[seat, drawn]["player"]
            ledger.drawn[seat] = drawn if seat < game.num_players else NOBODY


@inlined
def enter_in_ledger(game: State, ledger: State, settings: State) -> None:
    mover = np.uint8(game.mover)
    ledger.moves[mover] += 1
    if mover == LEARNER:
        ledger.illegal = game.illegal
    if not (game.num_losers or game.hand_ended or game.over or game.illegal):
        return
    ledger.illegal_moves[mover] += game.illegal
    still_in, lost = count_bits(game.seats_in), False
    for number in range(game.num_losers - 1, -1, -1):
        loser = game.losers[number]
        lost |= loser == LEARNER
        if game.lives[loser] == 0:
            ledger.outlived_by[loser] = still_in
            still_in += 1
    ledger.ended = game.over
    if settings.has_learner:
        out, scheme = game.lives[LEARNER] == 0, settings.scheme
        paid = reward(game, np.int64(LEARNER), scheme)
        ledger.owed += defeat(game) if out and scheme == FOR_GAME else paid
        ledger.won = game.winner == LEARNER
        ledger.lost = (lost | ledger.lost) if settings.by_hand else out
        terminated = out or ledger.won or (settings.by_hand and game.hand_ended)
        ledger.truncated = game.over and not terminated
        ledger.ended = terminated or ledger.truncated


@inlined
def pay(
    ledger: State, settings: State, index: Any, rewards: NDArray[np.float64], flags: Flags
) -> None:
    ledger.stepping = False
    ledger.steps += 1
    rewards[index], ledger.owed = ledger.owed, 0
    terminated, out_of_steps = (
        ledger.ended and not ledger.truncated,
        ledger.steps >= settings.max_steps,
    )
    if out_of_steps and not ledger.ended:
        ledger.ended = ledger.cut_short = True
    flags[TERMINATED, index] = terminated
    flags[TRUNCATED, index] = ledger.truncated or out_of_steps
    flags[ILLEGAL, index], flags[WON, index] = ledger.illegal, ledger.won
    flags[SURVIVED, index] = terminated and not ledger.lost
