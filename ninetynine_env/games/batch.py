"""Many games of 99, moved together."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Generic, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ninetynine_env.core.arrays import (
    EVERY_GAME,
    NO_ROWS,
    Floats,
    Indices,
    Masks,
    Seats,
    Seeds,
    checked_array,
    checked_buffer,
    checked_indices,
    checked_rows,
    within_memory,
)
from ninetynine_env.core.limits import NOBODY
from ninetynine_env.core.randomness import STRIDE
from ninetynine_env.errors import NinetyNineError, brief, whole_number
from ninetynine_env.games.game import Replay, replay_of
from ninetynine_env.games.view import View, redacted_in, view_of
from ninetynine_env.mix import Mix
from ninetynine_env.rules.rules import RulesLike
from ninetynine_env.seeds import MAX_SEED, checked_seed
from ninetynine_env.store.determinize import determinize
from ninetynine_env.store.options import on_illegal_code, reward_code
from ninetynine_env.store.results import blank_results, result_columns
from ninetynine_env.store.setups import Setups
from ninetynine_env.store.snapshots import Snapshot, restore, snapshot_of
from ninetynine_env.store.store import Store
from ninetynine_env.store.threads import MAX_THREADS

MAX_GAMES = 10_000_000
MAX_HISTORY = 10_000
_FLOAT_BYTES = 4
Array = TypeVar("Array", bound=Any)  # numpy's, or in `TorchBatch` a tensor


@dataclass(slots=True)
class Step(Generic[Array]):
    """What one `Batch.step` did, with a row for every game. A seat of -1 means nobody.

    Attributes:
        rewards: [games, players], by the batch's `reward`.
        terminated: Whether the game was won.
        truncated: Whether it reached the most moves, with no winner.
        illegal: Whether the action was illegal.
        winner: The seat that won.
        lost_lives: [games, players - 1], every seat that was stuck, in order, padded with -1.
            There can be several only where a hand plays on.
        gone_out: The same for the seats that lost their last life.
        hand_ended: Whether the move ended the hand.
        lives_lost: [games, players], how many lives each seat lost, in any way.
    """

    rewards: Array
    terminated: Array
    truncated: Array
    illegal: Array
    winner: Array
    lost_lives: Array
    gone_out: Array
    hand_ended: Array
    lives_lost: Array

    @property
    def lost_life(self) -> Any:
        """The first seat that was stuck."""
        return self.lost_lives[:, 0]

    @property
    def went_out(self) -> Any:
        """The first seat that lost its last life."""
        return self.gone_out[:, 0]


class Batch:
    """Many games on the compiled engine, moved together. Calls from several threads take turns.

    Args:
        num_games: How many games, up to 10,000,000.
        num_players: 2 to 8, or a `Mix`. Arrays are padded to the largest game of any mix.
        rules: Presets, the path of a rules file, a `Rules`, or a `Mix` of those.
        seed: Game 0 deals as `Game(seed=seed)` does. Left out, one is drawn.
        reward: "game" pays for winning the game, and "lives" at each lost life.
        on_illegal: What an illegal action does: "raise", "lose_life" or "random".
        autoreset: Whether a game that ends is replaced by a new one within the same step.
        history: Whether to record every move, for `history()`, the history of views, and replays.
        threads: How many cores share a large batch. The results are the same.
        version: That of the observations: by default the first that can describe the games.
    """

    @within_memory
    def __init__(
        self,
        num_games: int,
        num_players: int | Mix = 2,
        rules: RulesLike | Mix = "standard",
        seed: int | None = None,
        reward: str = "game",
        on_illegal: str = "raise",
        autoreset: bool = True,
        *,
        history: bool = False,
        threads: int = 1,
        version: int | None = None,
    ) -> None:
        count = whole_number("num_games", num_games, 1, MAX_GAMES)
        setups = Setups(rules, num_players, version)
        self._take_options(reward, on_illegal, autoreset, threads)
        first = np.uint64(checked_seed(seed))
        self.store = store = Store(count, setups, bool(history))
        store.start(np.arange(count), first + np.arange(count, dtype=np.uint64) * STRIDE)

    @classmethod
    @within_memory
    def from_view(
        cls,
        view: View,
        num_games: int,
        seed: int | None = None,
        reward: str = "game",
        on_illegal: str = "raise",
        autoreset: bool = True,
        *,
        history: bool = False,
        threads: int = 1,
        version: int | None = None,
    ) -> Self:
        """Games that fit all that a view knows, with the hidden cards and all draws dealt afresh.

        They depend only on the view and the seed. Every deal that fits is as likely as any other:
        nothing is read into the choices that the other seats made. With `history`, they keep the
        view's, though they have no replay. `version` defaults to the view's, and the other options
        are those of `Batch`.
        """
        known, count = redacted_in(view), whole_number("num_games", num_games, 1, MAX_GAMES)
        version = known.version if version is None else version
        setups = Setups(view.rules, len(view.lives), version)
        batch = object.__new__(cls)
        batch._take_options(reward, on_illegal, autoreset, threads)
        batch.store = Store(count, setups, bool(history))
        determinize(batch.store, known, checked_seed(seed))
        return batch

    def _take_options(self, reward: str, on_illegal: str, autoreset: bool, threads: int) -> None:
        self._scheme, self._on_illegal = reward_code(reward), on_illegal_code(on_illegal)
        self._threads = whole_number("threads", threads, 1, MAX_THREADS)
        self._autoreset, self._may_be_over = bool(autoreset), not autoreset

    def __len__(self) -> int:
        return len(self.store)

    def __copy__(self) -> "Batch":
        """A shallow copy would share the games."""
        return copy.deepcopy(self)

    @property
    def rules(self) -> Any:
        """The `Rules`, or the `Mix` of them."""
        return self.store.setups.rules

    @property
    def num_players(self) -> int:
        """The size of the table or, in a mix of sizes, the largest."""
        return self.store.setups.max_players

    @property
    def num_actions(self) -> int:
        """The width of a mask."""
        return self.store.setups.num_actions

    @property
    def version(self) -> int:
        """The version of its observations and states."""
        return self.store.setups.version

    @property
    def table_sizes(self) -> Seats:
        """The number of players in each game."""
        return self.store.table_sizes.astype(np.int8)

    @property
    def drawn_rules(self) -> Indices:
        """For each game, the place of its rules among the mix's entries."""
        return self.store.drawn_rules()

    @property
    def to_play(self) -> Seats:
        """The seat whose turn it is in each game, or -1 in a game that is over."""
        turns: Seats = self.store.turns.astype(np.int8)
        if self._may_be_over:
            turns[self.store.are_over] = NOBODY
        return turns

    @property
    def lives(self) -> NDArray[np.int8]:
        """The lives left, as [games, players]."""
        return self.store.lives_left[:, : self.num_players].astype(np.int8)

    @property
    def seeds(self) -> Seeds:
        """For each game, the seed with which `Game` deals the same cards."""
        return self.store.seeds.astype(np.uint64)

    @within_memory
    def observe(
        self, out: tuple[Floats, Masks] | None = None, *, indices: ArrayLike | None = None
    ) -> tuple[Floats, Masks]:
        """Observations and masks for the seats to play: of every game, or a row for each index."""
        store, chosen = self.store, None if indices is None else self._chosen(indices)
        count = len(store) if chosen is None else len(chosen)
        if out is None:
            store.check_room(count, _FLOAT_BYTES * store.setups.observation_size)
        rows, masks = store.blank_rows(count) if out is None else self._rows("out", out, count)
        with store.lock:
            store.observe_into(chosen, rows, masks, self._threads)
        return rows, masks

    def action_masks(self) -> Masks:
        """The masks alone, to go with `state`."""
        with self.store.lock:
            return self.store.masks()

    @within_memory
    def state(self, out: Floats | None = None) -> Floats:
        """For critics: each observation followed by the hidden hands."""
        shape = len(self), self.store.setups.state_size
        if out is None:
            self.store.check_room(len(self), _FLOAT_BYTES * shape[1])
        rows = np.empty(shape, np.float32) if out is None else out
        rows = checked_buffer("out", rows, shape, np.float32)
        with self.store.lock:
            return self.store.reveal(rows, self._threads)

    @within_memory
    def history(self, last: int = 32) -> NDArray[np.int32]:
        """[games, last, 5]: this hand's latest plays, oldest first, after any rows of -1.

        A play is its seat, its card (4 * rank + suit, from the Ace of spades; a joker is 52), its
        action, the total after it, and the seat that the turn passed to. It needs `history=True`.
        In a deck of your own, a card is the place of its name. An exchange has its first card.
        """
        with self.store.lock:
            return self.store.latest_plays(whole_number("last", last, 1, MAX_HISTORY))

    def random_actions(self) -> Indices:
        """A uniform legal action for each game, from its own stream; 0 for one that is over."""
        with self.store.lock:
            return self.store.random_actions(self._threads)

    @within_memory
    def step(
        self,
        actions: ArrayLike,
        active: ArrayLike | None = None,
        *,
        observe: tuple[Floats, Masks] | None = None,
    ) -> Step[NDArray[Any]]:
        """Play `actions[i]` in game i. `active`, a boolean for each game, moves only some.

        `observe` is a pair of arrays to fill as `observe(out=)` would after the step, which is
        quicker in one pass. If any action is refused, no game moves.
        """
        store, count, players = self.store, len(self.store), self.num_players
        wanted = checked_array("actions", actions, "iu", (count,), np.int64)
        moving, rows = EVERY_GAME, NO_ROWS
        if observe is not None:
            rows = self._rows("observe", observe, count)
            if wanted.base is not None:  # it may lie inside them, which are written as it is read
                wanted = wanted.copy()
        if active is not None:
            moving = checked_array("active", active, "b", (count,), np.bool_)

        results = blank_results(count, players)
        settings = self._on_illegal, self._scheme, self._autoreset
        with store.lock:
            store.step(wanted, moving, settings, (*results, *rows), self._threads)
        return Step(*result_columns(*results, np.bool_))

    def reset(self, indices: ArrayLike | None = None, *, seeds: ArrayLike | None = None) -> None:
        """Start new games in place of all, or of those at `indices`.

        Each deals as `Game` does with its entry of `seeds`, or else follows from the game before.
        """
        store, chosen = self.store, self._chosen(indices)
        with store.lock:
            store.start(
                chosen,
                store.next_seeds(chosen) if seeds is None else _checked_seeds(seeds, len(chosen)),
            )

    @within_memory
    def snapshot(self, indices: ArrayLike | None = None) -> Snapshot:
        """A copy of every game, or of those at `indices`, with its history if the batch keeps it.

        It holds the real hidden cards and future draws, so a search should use `from_view`.
        """
        with self.store.lock:
            return snapshot_of(self.store, self._chosen(indices))

    def restore(self, saved: Snapshot, indices: ArrayLike | None = None) -> None:
        """Put saved games in place of all, or of those at `indices`: one for each, or one for all.

        They may come from any batch with the same rules and table sizes. If one is refused, no
        game is changed.
        """
        store, chosen = self.store, self._chosen(indices)
        if not isinstance(saved, Snapshot):
            raise NinetyNineError(
                f"saved must be a Snapshot, not {brief(saved)}. Snapshot.from_bytes and "
                "Snapshot.from_arrays read a saved one."
            )
        if len(saved) not in (1, len(chosen)):
            raise NinetyNineError(
                f"The snapshot has {len(saved):,} games for {len(chosen):,} places. Give an index "
                "for each game, or pick games from it, as in saved[0]."
            )
        if indices is not None and len(saved) > 1 and np.bincount(chosen).max() > 1:
            raise NinetyNineError("indices names a place twice, so one saved game would be lost.")
        if store.has_history and not saved.has_history:
            raise NinetyNineError(
                "This batch keeps history, and the snapshot has none. Take it from a batch with "
                "history=True, or restore it into one without."
            )
        with store.lock:
            restore(store, saved, chosen)
            self._may_be_over |= bool(store.are_over[chosen].any())

    def view(self, index: int, seat: int | None = None) -> View:
        """One game as a seat sees it: by default, the seat to play."""
        return view_of(self.store, whole_number("index", index, 0, len(self) - 1), seat)

    def replay(self, index: int, names: Sequence[str] | None = None) -> Replay:
        """One game so far, as a record that can be saved. It needs `history=True`."""
        with self.store.lock:
            return replay_of(self.store, whole_number("index", index, 0, len(self) - 1), names)

    def _chosen(self, indices: ArrayLike | None) -> Indices:
        return (
            np.arange(len(self))
            if indices is None
            else checked_indices("indices", indices, len(self))
        )

    def _rows(self, name: str, given: Any, count: int) -> tuple[Floats, Masks]:
        setups = self.store.setups
        return checked_rows(name, given, count, setups.observation_size, setups.num_actions)


def _checked_seeds(seeds: Any, count: int) -> Seeds:
    if isinstance(seeds, list | tuple):  # numpy would make floats of a mix of large and small
        seeds = np.array([whole_number("seed", seed, 0, MAX_SEED) for seed in seeds], np.uint64)
    checked = checked_array("seeds", seeds, "iu", (count,), np.uint64)
    if count and np.min(seeds) < 0:
        raise NinetyNineError(f"seeds must not be negative, and one is {np.min(seeds)}.")
    return checked
