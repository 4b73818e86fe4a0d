"""Who sits in each of a store's games and how they have fared, as the engine plays for them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ninetynine_env.core.arrays import (
    EVERY_GAME,
    NO_ROWS,
    Flags,
    Floats,
    Indices,
    Masks,
    Records,
    with_room,
)
from ninetynine_env.core.compiling import Direct
from ninetynine_env.core.limits import MAX_PLAYERS, NO_ACTION
from ninetynine_env.core.randomness import LUCK_RANGE, steps_up_to
from ninetynine_env.engine import seats as engine
from ninetynine_env.engine.plans import PLAN
from ninetynine_env.engine.seats import ANSWER, FLAGS, LEARNER, OPEN, STEP, STEP_OR_OPEN
from ninetynine_env.store.store import Field, Store

__all__ = ["ANSWER", "FLAGS", "LEARNER", "NO_RESULTS", "OPEN", "STEP", "STEP_OR_OPEN"]
__all__ += ["Results", "Seating"]

# The learner's rewards, flags, observations and masks, which the engine fills for every game.
Results = tuple[NDArray[np.float64], Flags, Floats, Masks]
NO_RESULTS: Results = np.empty(0), np.empty((0, 0), np.bool_), *NO_ROWS
_ADVANCE = Direct(engine.advance)


class Seating:
    """Players are known by number. `settings` are those of the engine's SETTINGS."""

    ended = Field("ledgers", "ended")  # the episode is over, so nobody moves until the next
    # [games, seats]
    players = Field("ledgers", "players")
    drawn = Field("ledgers", "drawn")  # which of the seat's candidates that player was
    moves = Field("ledgers", "moves")
    illegal_moves = Field("ledgers", "illegal_moves")
    outlived_by = Field("ledgers", "outlived_by")  # for a seat that is out: how many were still in

    def __init__(self, store: Store, **settings: Any) -> None:
        self.store = store
        self.ledgers = np.zeros(len(store), engine.LEDGER)
        self.awaited = np.empty(len(store), np.int64)  # the player that each game waits for
        self.candidates = np.zeros((MAX_PLAYERS, 1), engine.CANDIDATE)
        self.settings = np.zeros(1, engine.SETTINGS)
        for name, value in (settings | {"width": store.setups.num_actions}).items():
            self.settings[name] = value
        self.forget_plans()

    def forget_plans(self) -> None:
        self.plans, self.plan_rows = np.zeros((0, 0), PLAN), np.zeros(0, np.int64)

    def set_plans(self, player: int, plans: Records | None, first: int = 0) -> None:
        """A player's plan for each rule set from `first` on, or None if it must be asked.

        A new player has the next number.
        """
        if player == len(self.plan_rows):
            row = engine.NO_PLAN if plans is None else self.plan_rows.max(initial=-1) + 1
            self.plan_rows = np.append(self.plan_rows, row)
        if plans is not None:
            row = int(self.plan_rows[player])
            self.plans = with_room(self.plans, row + 1, len(plans))
            self.plans[row, first : len(plans)] = plans[first:]

    def set_candidates(self, seats: Sequence[tuple[Indices, NDArray[np.float64]]]) -> None:
        """For each seat after the learner's: the players that it may draw, and their chances."""
        widest = max(len(players) for players, _ in seats)
        self.candidates = np.zeros((MAX_PLAYERS, widest), engine.CANDIDATE)
        self.candidates["up_to"] = LUCK_RANGE
        for row, (players, chances) in zip(self.candidates[1:], seats, strict=False):
            row["player"][: len(players)] = players
            row["up_to"][: len(players)] = steps_up_to(chances)

    def draw_again(self) -> None:
        """Have each game draw its players at its next episode, even within a game."""
        self.ledgers["seated"] = 0

    def clear(self, chosen: Indices | slice = slice(None)) -> None:
        """For new games."""
        self.ledgers[chosen] = 0

    def cancel_steps(self, chosen: Indices) -> None:
        """A step that an opponent stopped will never be paid."""
        self.ledgers["stepping"][chosen] = False

    def advance(self, stage: int, chosen: Indices, actions: Indices, results: Results) -> int:
        """Play on until each game ends, reaches the learner, or waits for a player with no plan.

        Returns how many may wait, or else minus one less the row of an action that is refused.
        """
        store = self.store
        waiting: int = _ADVANCE[store.setups.version](
            0,
            len(chosen),
            store.games,
            store.tables,
            store.logs,
            store.setups.records,
            self.ledgers,
            self.candidates,
            self.plan_rows,
            self.plans,
            self.settings,
            stage,
            chosen,
            EVERY_GAME,
            actions,
            self.awaited,
            *results,
        )
        if waiting > 0 and store.has_history:
            full = chosen[self.awaited[chosen] == engine.LOG_FULL]
            if len(full):
                store.lengthen_logs()
                self.advance(ANSWER, full, np.full(len(full), NO_ACTION), results)
        return waiting
