"""Playing and counting a shard: some of a lineup's deals, each in every seating order."""

import math
import time
import traceback
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self, TypeAlias

import numpy as np
from numba.core import event
from numpy.typing import NDArray

from ninetynine_agents.evaluation.entrants import Entrant
from ninetynine_agents.evaluation.schedule import Lineup
from ninetynine_agents.evaluation.scores import BLOCKS, count_rankings, finishing_orders
from ninetynine_agents.fingerprints import fresh_player
from ninetynine_env.core.arrays import Indices
from ninetynine_env.games.game import Replay, replay_of
from ninetynine_env.players.agents import AgentError
from ninetynine_env.players.driver import Driver
from ninetynine_env.rules.rules import Rules
from ninetynine_env.seeds import derive_seed
from ninetynine_env.store.setups import Setups
from ninetynine_env.store.store import Store


@dataclass(frozen=True)
class Tally:
    """Whole numbers only, so that a sum is the same in any order. Arrays go by member."""

    deals: int
    truncated: int
    sampled: int
    deals_by_wins: Indices  # [member, w]: the deals in which it won w of the seating orders
    rankings: Indices  # [block, finishing order]: games, by `finishing_orders`
    half_places: Indices  # players who tie share their places, so places come in halves
    lives_lost: Indices
    illegal_moves: Indices
    moves: Indices
    nanoseconds: Indices

    @classmethod
    def empty(cls, lineup: Lineup) -> Self:
        players = lineup.players
        shapes = [
            (players, lineup.orders + 1),
            (BLOCKS, len(finishing_orders(players))),
            *[(players,)] * 5,
        ]
        return cls(0, 0, 0, *(np.zeros(shape, np.int64) for shape in shapes))

    def __add__(self, other: Self) -> Self:
        return type(self)(**{name: own + vars(other)[name] for name, own in vars(self).items()})

    @property
    def orders(self) -> int:
        return int(self.deals_by_wins.shape[1]) - 1

    @property
    def games(self) -> int:
        return self.deals * self.orders

    @property
    def wins(self) -> Indices:
        return self.deals_by_wins @ np.arange(self.orders + 1)

    def to_dict(self) -> dict[str, Any]:
        return {name: np.asarray(value).tolist() for name, value in vars(self).items()}

    @classmethod
    def from_dict(cls, record: Mapping[str, Any], lineup: Lineup) -> Self:
        """Raises ValueError or OverflowError unless it is a tally of this lineup."""
        values: list[Any] = []
        for name, zeros in vars(cls.empty(lineup)).items():
            value = np.array(record.get(name, -1), np.int64)
            if value.shape != np.shape(zeros) or value.min() < 0:
                raise ValueError(name)
            values.append(value if value.shape else value.item())
        tally = cls(*values)
        decided, ranked = tally.games - tally.truncated, finishing_orders(lineup.players).shape[1]
        if (
            tally.deals > lineup.deals
            or (tally.deals_by_wins.sum(axis=1) != tally.deals).any()
            or tally.rankings.sum() != decided * math.comb(lineup.players, ranked)
            or tally.wins.sum() != decided
        ):
            raise ValueError("deals")
        return tally


class _Compiling(event.Listener):
    """numba holds one lock while it compiles, or loads what it compiled before."""

    def __init__(self) -> None:
        self.nanoseconds = self._depth = self._start = 0

    def on_start(self, _: Any) -> None:
        if not self._depth:
            self._start = time.perf_counter_ns()
        self._depth += 1

    def on_end(self, _: Any) -> None:
        self._depth -= 1
        if not self._depth:
            self.nanoseconds += time.perf_counter_ns() - self._start


_COMPILING = _Compiling()
event.register("numba:compiler_lock", _COMPILING)


def playing_time() -> int:
    """Nanoseconds on a clock that stands still while code is compiled."""
    return time.perf_counter_ns() - _COMPILING.nanoseconds


@dataclass(frozen=True)
class LoggedGame:
    number: int  # among the lineup's games
    replay: Replay


@dataclass(frozen=True)
class Played:
    tally: Tally
    sample: tuple[LoggedGame, ...]


@dataclass(frozen=True)
class Failure:
    """An entrant raised or returned nonsense after the moves of `game`."""

    message: str
    game: LoggedGame
    trace: str  # text, since the exception itself may not survive the way back from a worker


Task: TypeAlias = tuple[Lineup, int]  # a table, and the first deal of a shard
Outcome: TypeAlias = Played | Failure


def play_shard(entrants: Sequence[Entrant], lineup: Lineup, first_deal: int) -> Outcome:
    """The outcome depends on the arguments alone, so any process may play any shard."""
    seated = [entrants[member] for member in lineup.members]
    shard = _Shard(seated, seated[0].rules, lineup, first_deal)
    try:
        shard.play()
    except AgentError as error:
        trace = "".join(traceback.format_exception(error.__cause__)) if error.__cause__ else ""
        return Failure(str(error), shard.logged(error.index), trace)
    return Played(shard.tally(), shard.sample())


class _Shard:
    def __init__(
        self, seated: list[Entrant], rules: Rules, lineup: Lineup, first_deal: int
    ) -> None:
        self._lineup, self._deals = lineup, lineup.shard(first_deal)
        self._seatings = lineup.seatings(self._deals)
        self._players = [fresh_player(entrant.agent, entrant.name) for entrant in seated]
        games, players = self._seatings.shape
        # A replay is wanted for a sample, or to show where a user's agent failed.
        history = bool(lineup.sample.count) or not all(own.is_pure for own in self._players)
        self._store = Store(games, Setups(rules, players, None), history)
        self._store.start(self._store.all, lineup.seeds(self._deals))
        self._driver = Driver(self._store)
        self._driver.clock = playing_time
        self._driver.seat(self._players)

    def play(self) -> None:
        for member, player in enumerate(self._players):
            player.reseed(derive_seed(self._lineup.seed, int(self._deals[0]), member))
        start = playing_time()
        self._driver.play_out(self._seatings)
        self._elapsed = playing_time() - start

    def _counted(self, field: str) -> NDArray[np.integer]:
        """[game, member], from the driver's seating."""
        return self._by_member(getattr(self._driver.seating, field)[:, : len(self._players)])

    def _nanoseconds(self, moves: Indices) -> Indices:
        """The engine plays for some members itself, and those get its time a move."""
        asked = np.array(self._driver.nanoseconds, np.int64)
        per_move = (self._elapsed - asked.sum()) / moves.sum()
        return np.where(asked, asked, (moves * per_move).astype(np.int64))

    def _by_member(self, by_seat: NDArray[np.integer]) -> NDArray[np.integer]:
        return np.take_along_axis(by_seat, self._seatings.argsort(axis=1), axis=1)

    def _half_places(self) -> Indices:
        """[game, member]. Those still in when a game is truncated share the first places."""
        outlived_by = self._counted("outlived_by")
        own, others = outlived_by[:, :, None], outlived_by[:, None, :]
        halves: Indices = 2 * (others < own).sum(axis=2) + (others == own).sum(axis=2) + 1
        return halves

    def tally(self) -> Tally:
        orders, places = self._lineup.orders, self._half_places()
        won = places == 2
        decided = won.any(axis=1)
        wins = won.reshape(len(self._deals), orders, -1).sum(axis=1)
        lives = self._store.lives_left[:, : len(self._players)]
        lost = self._store.rules_of(0).lives - self._by_member(lives)
        moves = self._counted("moves").sum(axis=0, dtype=np.int64)
        return Tally(
            deals=len(self._deals),
            truncated=int((~decided).sum()),
            sampled=0,
            deals_by_wins=np.array([np.bincount(own, minlength=orders + 1) for own in wins.T]),
            rankings=count_rankings(
                (self._deals % BLOCKS).repeat(orders)[decided], places[decided]
            ),
            half_places=places.sum(axis=0),
            lives_lost=lost.sum(axis=0, dtype=np.int64),
            illegal_moves=self._counted("illegal_moves").sum(axis=0, dtype=np.int64),
            moves=moves,
            nanoseconds=self._nanoseconds(moves),
        )

    def sample(self) -> tuple[LoggedGame, ...]:
        wanted, games = self._lineup.sample, self._store.all
        if wanted.loser is not None:
            games = games[self._half_places()[:, wanted.loser] != 2]
        return tuple(map(self.logged, games[: wanted.count].tolist()))

    def logged(self, index: int) -> LoggedGame:
        names = [self._players[member].name for member in self._seatings[index]]
        number = int(self._deals[0]) * self._lineup.orders + index
        return LoggedGame(number, replay_of(self._store, index, names))
