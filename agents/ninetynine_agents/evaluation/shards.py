"""Playing and counting a shard: some of a lineup's deals, each in every seating order."""

import contextlib
import io
import math
import pickle
import random
import sys
import time
import traceback
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeAlias, cast

import cloudpickle
import numpy as np
from numba.core import event
from numpy.typing import NDArray

from ninetynine_agents.evaluation.entrants import Entrant
from ninetynine_agents.evaluation.schedule import SHARD_SECONDS, Lineup
from ninetynine_agents.evaluation.scores import BLOCKS, count_rankings, finishing_orders
from ninetynine_agents.fingerprints import fresh_player
from ninetynine_env.core.arrays import Indices
from ninetynine_env.files import write_atomically
from ninetynine_env.games.game import Replay, replay_of
from ninetynine_env.players.agents import AgentError
from ninetynine_env.players.driver import Driver
from ninetynine_env.seeds import derive_seed
from ninetynine_env.store.seats import NO_RESULTS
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
    answers: Indices  # [member, 3], as `Player.answer_counts` has them

    @classmethod
    def empty(cls, lineup: Lineup) -> Self:
        players = lineup.players
        shapes = [
            (players, lineup.orders + 1),
            (BLOCKS, len(finishing_orders(players))),
            *[(players,)] * 5,
            (players, 3),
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
            value = np.array(record.get(name, zeros if name == "answers" else -1), np.int64)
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
class Failure:
    """An entrant raised or returned nonsense after the moves of `game`."""

    message: str
    game: LoggedGame
    trace: str  # text, since the exception itself may not survive the way back from a worker


class Task(NamedTuple):
    lineup: Lineup
    first_deal: int
    snapshot: Path | None = None  # where a long shard is kept meanwhile, and goes on from


ShardResult: TypeAlias = tuple[Tally, list[LoggedGame]] | Failure


def play_shard(
    entrants: Sequence[Entrant], task: Task, meanwhile: Callable[[], object] = lambda: None
) -> ShardResult:
    """The result depends on the task alone, so any process may play any shard."""
    shard = _restored(task.snapshot, entrants) or _Shard(entrants, task)
    try:
        shard.play(meanwhile)
    except AgentError as error:
        trace = "".join(traceback.format_exception(error.__cause__)) if error.__cause__ else ""
        return Failure(str(error), shard.logged(error.index), trace)
    return shard.tally(), shard.sample()


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    models: Mapping[int, int]

    def persistent_id(self, thing: object) -> int | None:
        return self.models.get(id(thing))


def _save(shard: "_Shard", path: Path, models: Mapping[int, int]) -> None:
    """With the shared generators, which an agent's `reset` may have seeded.

    A language model is too large to copy, so `models` gives its place among the entrants, by id.
    """
    torch = sys.modules.get("torch")
    luck = random.getstate(), np.random.get_state(), torch and torch.get_rng_state()
    with contextlib.suppress(Exception):  # an agent that cannot be pickled is no reason to stop
        if path.parent.is_dir():  # which it is not on another machine
            pickler = _Pickler(content := io.BytesIO())
            pickler.models = models
            pickler.dump((shard, *luck))
            write_atomically(path, content.getvalue())


class _Unpickler(pickle.Unpickler):
    entrants: Sequence[Entrant]

    def persistent_load(self, place: int) -> object:
        return self.entrants[place].agent


def _restored(path: Path | None, entrants: Sequence[Entrant]) -> "_Shard | None":
    if path is None:
        return None
    try:
        unpickler = _Unpickler(io.BytesIO(path.read_bytes()))
        unpickler.entrants = entrants
        shard, python_luck, numpy_luck, torch_luck = unpickler.load()
    except Exception:  # there is none, or this process lacks its classes
        return None
    random.setstate(python_luck)
    np.random.set_state(numpy_luck)
    if torch_luck is not None:
        sys.modules["torch"].set_rng_state(torch_luck)
    return cast(_Shard, shard)


class _Shard:
    def __init__(self, entrants: Sequence[Entrant], task: Task) -> None:
        self._lineup, self._snapshot = task.lineup, task.snapshot
        seated = [entrants[member] for member in self._lineup.members]
        self._deals = self._lineup.shard(task.first_deal)
        self._seatings = self._lineup.seatings(self._deals)
        self._players = [fresh_player(entrant.agent, entrant.name) for entrant in seated]
        games, players = self._seatings.shape
        # A replay is wanted for a sample, or to show where a user's agent failed.
        history = bool(self._lineup.sample.count) or not all(own.is_pure for own in self._players)
        self._store = Store(games, seated[0].setups(players), history)
        self._store.start(self._store.all, self._lineup.seeds(self._deals))
        self._driver = Driver(self._store)
        self._driver.clock = playing_time
        self._driver.seat(self._players)
        self._elapsed, self._is_begun = 0, False

    def play(self, meanwhile: Callable[[], object]) -> None:
        start: int

        def between_rounds() -> None:
            nonlocal start
            if (elapsed := playing_time() - start) >= SHARD_SECONDS * 1e9:
                self._elapsed += elapsed
                if self._snapshot:
                    seated = zip(self._players, self._lineup.members, strict=True)
                    models = {id(own.agent): n for own, n in seated if own.answers_in_words}
                    _save(self, self._snapshot, models)
                meanwhile()
                start = playing_time()

        is_restored, self._is_begun = self._is_begun, True
        for member, player in enumerate(() if is_restored else self._players):
            player.reseed(derive_seed(self._lineup.seed, int(self._deals[0]), member))
        start = playing_time()
        if is_restored:
            self._driver.ask_until_settled(self._store.all, NO_RESULTS, between_rounds)
        else:
            self._driver.play_out(self._seatings, between_rounds)
        self._elapsed += playing_time() - start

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
        at_first = np.array([rules.lives for rules in self._store.setups.rule_sets])
        lost = at_first[self._store.rule_numbers, None] - self._by_member(lives)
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
            answers=np.array([player.answer_counts() for player in self._players]),
        )

    def sample(self) -> list[LoggedGame]:
        wanted, games = self._lineup.sample, self._store.all
        if wanted.loser is not None:
            games = games[self._half_places()[:, wanted.loser] != 2]
        return list(map(self.logged, games[: wanted.count].tolist()))

    def logged(self, index: int) -> LoggedGame:
        names = [self._players[member].name for member in self._seatings[index]]
        number = int(self._deals[0]) * self._lineup.orders + index
        return LoggedGame(number, replay_of(self._store, index, names))
