"""The driver: it seats players in a store's games, and plays those on."""

import time
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ninetynine_env.core.arrays import NO_ROWS, Flags, Floats, Indices, Masks, with_room
from ninetynine_env.core.compiling import Direct
from ninetynine_env.core.limits import MAX_PLAYERS, NO_ACTION, NOBODY
from ninetynine_env.engine import seats as seated_games
from ninetynine_env.engine.plans import BY_PREFERENCE, PLAN
from ninetynine_env.engine.seats import (
    ANSWER,
    CANDIDATE,
    LEDGER,
    LOG_FULL,
    NO_PLAN,
    SETTINGS,
)
from ninetynine_env.players.agents import AgentError
from ninetynine_env.players.player import Player
from ninetynine_env.store.store import Store

# The learner's rewards, flags, observations and masks, which the engine fills for every game.
Results = tuple[NDArray[np.float64], Flags, Floats, Masks]
NO_RESULTS: Results = np.empty(0), np.empty((0, 0), np.bool_), *NO_ROWS
_ADVANCE = Direct(seated_games.advance)


class Driver:
    """A game's ledger says which of `players` has each seat. `settings` are fields of SETTINGS.

    The engine plays for those with a plan, and the rest are asked for all their games at once.
    """

    def __init__(self, store: Store, **settings: Any) -> None:
        self.store, self.clock = store, time.perf_counter_ns
        self.ledgers = np.zeros(len(store), LEDGER)
        self.candidates = np.zeros((MAX_PLAYERS, 1), CANDIDATE)
        self.settings = np.zeros(1, SETTINGS)
        for name, value in (settings | {"width": store.setups.num_actions}).items():
            self.settings[name] = value
        self._has_learner = bool(self.settings["has_learner"][0])
        self._awaited = np.empty(len(store), np.int64)
        self.seat([])

    def seat(self, players: Sequence[Player]) -> None:
        """Take these players in place of any others."""
        for player in players:
            player.check(self.store.setups)
        self.players: list[Player] = []
        self.nanoseconds: list[int] = []  # spent in asking each
        self._plans, self._plan_rows = np.zeros((0, 0), PLAN), np.zeros(0, np.int64)
        self._planners: list[Player] = []  # by row of the plans
        self._known = len(self.store.setups.rule_sets)  # how many the players have been given
        self.settings["runs_ahead"] = True
        self.add(players)

    def add(self, players: Sequence[Player]) -> None:
        """Take more players, already checked, and give the rest any rules that a mix has gained."""
        setups, known = self.store.setups, self._known
        count, first = len(setups.rule_sets), len(self._planners)
        for player in self.players if known < count else ():
            player.check(setups, known)
        rows = []
        for player in players:
            rows.append(len(self._planners) if player.has_plan else NO_PLAN)
            self._planners += [player] * player.has_plan
        self._plans = with_room(self._plans, len(self._planners), count)
        for row in range(0 if known < count else first, len(self._planners)):
            start, own = known if row < first else 0, self._planners[row].plans(setups)
            assert own is not None
            self._plans[row, start:count] = own[start:]
        self._plan_rows, self._known = np.append(self._plan_rows, np.array(rows, np.int64)), count
        self.players += players
        self.nanoseconds += [0] * len(players)
        # A generator that serves many games gives the same numbers only if asked in the same order.
        if any(player.shares_luck for player in players):
            self.settings["runs_ahead"] = False
        if any(player.needs_views for player in players) and not self.store.has_history:
            self.store.lengthen_logs()

    @property
    def is_ready(self) -> bool:
        """False once a mix has gained rules that the players have not been given."""
        return self._known == len(self.store.setups.rule_sets)

    def play_out(self, seatings: Indices) -> None:
        """Play every game to its end. `seatings` is [games, seats], of places among `players`."""
        self.ledgers["players"][:, : seatings.shape[1]] = seatings
        every = self.store.all
        if self.advance(ANSWER, every, np.full(len(every), NO_ACTION), NO_RESULTS):
            self.ask_until_settled(every, NO_RESULTS)

    def advance(self, stage: int, chosen: Indices, actions: Indices, results: Results) -> int:
        """One call of the engine's `advance`. If any game then waits, call `ask_until_settled`."""
        store = self.store
        waiting: int = _ADVANCE[store.setups.version](
            store.games,
            store.tables,
            store.logs,
            store.setups.records,
            self.ledgers,
            self.candidates,
            self._plan_rows,
            self._plans,
            self.settings,
            stage,
            chosen,
            actions,
            self._awaited,
            *results,
        )
        return waiting

    def ask_until_settled(self, waiting: Indices, results: Results) -> None:
        self._make_room(waiting, results)
        while len(waiting := waiting[self._awaited[waiting] != NOBODY]):
            awaited, number = self._awaited[waiting], 0
            self._ask(number, waiting[awaited == number], results)
            while number + 1 < len(self.players):
                # With a learner, a game may move for several players in a round; without, once.
                awaited = self._awaited[waiting] if self._has_learner else awaited
                if not len(later := awaited[awaited > number]):
                    break
                number = int(later.min())
                self._ask(number, waiting[awaited == number], results)

    def _ask(self, number: int, games: Indices, results: Results) -> None:
        while len(games):
            actions = self._answer(number, games)
            if self.advance(ANSWER, games, actions, results):
                self._make_room(games, results)
            if not (self._has_learner and self._prefers(number)):
                return
            games = games[self._awaited[games] == number]

    def _prefers(self, number: int) -> bool:
        row = self._plan_rows[number]
        return bool(row != NO_PLAN and self._plans[row, 0]["style"] == BY_PREFERENCE)

    def _answer(self, number: int, games: Indices) -> Indices:
        player, start = self.players[number], self.clock()
        try:
            actions = player.actions(self.store, games)
        except AgentError as error:
            if player.shares_luck and not self._has_learner and error.index == games[0]:
                for row in range(len(games)):  # find the one position at fault, if there is one
                    player.actions(self.store, games[row : row + 1])
            raise
        self.nanoseconds[number] += self.clock() - start
        return np.ascontiguousarray(actions, np.int64)

    def _make_room(self, games: Indices, results: Results) -> None:
        while self.store.has_history and len(games := games[self._awaited[games] == LOG_FULL]):
            self.store.lengthen_logs()
            self.advance(ANSWER, games, np.full(len(games), NO_ACTION), results)
