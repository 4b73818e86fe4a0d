"""The driver: it seats players in a store's games, and plays those on."""

import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ninetynine_env.core.arrays import Indices
from ninetynine_env.core.limits import NO_ACTION, NOBODY
from ninetynine_env.players.agents import AgentError
from ninetynine_env.players.player import Player
from ninetynine_env.store.seats import ANSWER, NO_RESULTS, Results, Seating
from ninetynine_env.store.store import Store


class Driver:
    """The engine plays for those with a plan, and the rest are asked for all their games at once.

    `seating` says which of `players` has each seat, and takes the `settings`.
    """

    def __init__(self, store: Store, **settings: Any) -> None:
        self.store, self.clock = store, time.perf_counter_ns
        self.seating = Seating(store, **settings)
        self._has_learner = bool(settings.get("has_learner"))
        self.seat([])

    def seat(self, players: Sequence[Player]) -> None:
        """Take these players in place of any others."""
        for player in players:
            player.check(self.store.setups)
        self.players: list[Player] = []
        self.nanoseconds: list[int] = []  # spent in asking each
        self._known = len(self.store.setups.rule_sets)  # how many the players have been given
        self.seating.forget_plans()
        self.add(players)

    def add(self, players: Sequence[Player]) -> None:
        """Take more players, already checked, and give the rest any rules that a mix has gained."""
        setups = self.store.setups
        for number, player in enumerate(() if self.is_ready else self.players):
            player.check(setups, self._known)
            self.seating.set_plans(number, player.plans(setups), self._known)
        for number, player in enumerate(players, len(self.players)):
            self.seating.set_plans(number, player.plans(setups))
        self._known = len(setups.rule_sets)
        self.players += players
        self.nanoseconds += [0] * len(players)
        if any(player.needs_views for player in players) and not self.store.has_history:
            self.store.lengthen_logs()

    @property
    def is_ready(self) -> bool:
        """False once a mix has gained rules that the players have not been given."""
        return self._known == len(self.store.setups.rule_sets)

    def play_out(self, seatings: Indices, between_rounds: Callable[[], None] | None = None) -> None:
        """Play every game to its end. `seatings` is [games, seats], of places among `players`."""
        self.seating.players[:, : seatings.shape[1]] = seatings
        every = self.store.all
        if self.seating.advance(ANSWER, every, np.full(len(every), NO_ACTION), NO_RESULTS):
            self.ask_until_settled(every, NO_RESULTS, between_rounds)

    def ask_until_settled(
        self, waiting: Indices, results: Results, between_rounds: Callable[[], None] | None = None
    ) -> None:
        """For the games that `Seating.advance` left waiting. Players are asked in rotation.

        A copy that is made `between_rounds` goes on alike if this is called on it.
        """
        awaited, number = self.seating.awaited, NOBODY
        while len(waiting := waiting[awaited[waiting] != NOBODY]):
            wanted = awaited[waiting]
            numbers = np.bincount(wanted).nonzero()[0].tolist()
            if between_rounds and numbers[-1] <= number:
                between_rounds()
            number = next((own for own in numbers if own > number), numbers[0])
            games = waiting[wanted == number] if len(numbers) > 1 else waiting
            self.seating.advance(ANSWER, games, self._answer(number, games), results)

    def _answer(self, number: int, games: Indices) -> Indices:
        player, start = self.players[number], self.clock()
        try:
            actions = player.actions(self.store, games)
        except AgentError as error:
            if not (player.has_memory or self._has_learner) and error.index == games[0]:
                for row in range(len(games)):  # find the one position at fault, if there is one
                    player.actions(self.store, games[row : row + 1])
            raise
        self.nanoseconds[number] += self.clock() - start
        return np.ascontiguousarray(actions, np.int64)
