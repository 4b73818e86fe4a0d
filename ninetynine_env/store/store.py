"""The store: some games' states, their rules' tables and their logs.

`Game`, `Batch`, the environments, the arena and training are all built on this. Only the engine and
this folder know what is in those records. It trusts its callers to have checked indices and arrays.
"""

import copy
import threading
from collections import Counter
from collections.abc import Sequence
from typing import Any, Self

import numba
import numpy as np
from numpy.typing import NDArray

from ninetynine_env.core.arrays import (
    NO_LUCK,
    Flags,
    Floats,
    Indices,
    Luck,
    Masks,
    Records,
    Seats,
    Seeds,
    aligned,
    aligned_zeros,
    check_memory,
)
from ninetynine_env.core.compiling import Direct
from ninetynine_env.core.layouts import observation_size
from ninetynine_env.core.limits import NOBODY
from ninetynine_env.core.randomness import STRIDE, mix
from ninetynine_env.engine import entry_points, redact
from ninetynine_env.engine.entry_points import SEAT_TO_PLAY
from ninetynine_env.engine.log import ENTRIES_A_MOVE, ENTRY
from ninetynine_env.engine.preview import OUTCOME
from ninetynine_env.engine.state import STATE
from ninetynine_env.errors import NinetyNineError, brief, whole_number
from ninetynine_env.rules.cards import Card, spelt
from ninetynine_env.rules.rules import Rules
from ninetynine_env.store.options import illegal_action
from ninetynine_env.store.redacted import UNRECORDED, Outcome, Past, Redacted
from ninetynine_env.store.setups import Setups
from ninetynine_env.store.threads import QUICK_WORK, in_shares

Deck = Sequence[str | Card]
_FIRST_LOG_LENGTH = 156  # with a power of two, the games' logs would fight for the same cache lines
_EVERY_INDEX = np.empty(0, np.int64)
_STEP, _FIRST_REFUSED = Direct(entry_points.step), Direct(entry_points.first_refused)
_RANDOM_ACTIONS = Direct(entry_points.random_actions)
_START = Direct(entry_points.start)
_OBSERVE, _REDACT = Direct(entry_points.observe), Direct(redact.redact)


class Field:
    """One field of an object's records, as an array with a row for each game. It is no copy."""

    def __init__(self, records: str, name: str) -> None:
        self._records, self._name = records, name

    def __get__(self, holder: object, kind: type | None = None) -> NDArray[Any]:
        return getattr(holder, self._records)[self._name]  # type: ignore[no-any-return]


class Store:
    rule_numbers = Field("games", "table")  # places in `setups.rule_sets`
    table_sizes = Field("games", "num_players")
    turns = Field("games", "turn")  # at the end, the seat that would have been to play
    legal_bits = Field("games", "legal")  # a bit for each action of the seat to play
    lives_left = Field("games", "lives")  # [games, MAX_PLAYERS]
    totals = Field("games", "total")
    card_codes = Field("games", "hands")  # [games, MAX_PLAYERS, MAX_HAND], with NO_CARD for none
    pile_sizes = Field("games", "pile_size")
    in_hand_bits = Field("games", "playing")  # a bit for each seat that is still in this hand
    are_between_hands = Field("games", "dealing")
    are_over = Field("games", "over")
    winners = Field("games", "winner")
    move_counts = Field("games", "moves")
    seeds = Field("games", "seed")
    serials = Field("games", "serial")  # a new game in a place has a new one

    def __init__(self, count: int, setups: Setups, history: bool) -> None:
        if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
            raise NinetyNineError(
                "NUMBA_DISABLE_JIT is set, and the engine runs only as compiled code. Unset it."
            )
        check_memory(count, count * (STATE.itemsize + history * _FIRST_LOG_LENGTH * ENTRY.itemsize))
        self.setups, self.tables = setups, setups.tables(setups.version)
        self.games = aligned_zeros(count, STATE) if count > 1 else np.zeros(1, STATE)
        self.logs = np.zeros((count, _FIRST_LOG_LENGTH if history else 0), ENTRY)
        self._open()

    def _open(self) -> None:
        """Make the parts that a copy does not share."""
        self.lock = threading.RLock()  # compiled code lets other threads run
        self._marks: Records | None = None
        self._pasts: dict[int, Past] = {}
        self._all: Indices | None = None

    def __len__(self) -> int:
        return len(self.games)

    def __getstate__(self) -> dict[str, Any]:
        return {k: v for k, v in vars(self).items() if k != "lock" and not k.startswith("_")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        for name, value in state.items():
            setattr(self, name, value)
        self._open()

    def copy(self) -> Self:
        """Independent games, which follow the same mixes."""
        twin = copy.copy(self)
        twin.games, twin.logs = _copied(self.games), _copied(self.logs)
        if self._marks is not None:  # so that its views need not read the log from the start
            vars(twin).update(_marks=self._marks.copy(), _pasts=self._pasts.copy())
        return twin

    @property
    def all(self) -> Indices:
        """Every index. A plain `Batch` does without it, and so holds nothing but its games."""
        if self._all is None:  # `cached_property` would slow every attribute of the store
            self._all = np.arange(len(self), dtype=np.int64)
        return self._all

    @property
    def has_history(self) -> bool:
        return self.logs.shape[1] > 0

    def rules_of(self, index: int) -> Rules:
        return self.setups.rule_sets[int(self.games["table"][index])]

    def drawn_rules(self) -> Indices:
        """For each game, the place of its rules among the mix's entries."""
        return self.setups.entries(self.games["table"])

    def follow_mixes(self) -> None:
        if self.setups.is_mixed:
            self.setups.refresh()
            self.tables = self.setups.tables(self.setups.version)

    def next_seeds(self, chosen: Indices) -> Seeds:
        seeds = np.empty(len(chosen), np.uint64)
        entry_points.next_seeds(self.games, chosen, seeds)
        return seeds

    def start(
        self,
        chosen: Indices,
        seeds: Seeds,
        first_player: int | None = None,
        deck: Deck | None = None,
        deals: bool = True,
    ) -> None:
        """Begin new games. If `first_player` or `deck` does not fit one, none is changed."""
        self.follow_mixes()
        if first_player is None and deck is None:
            self._start(self.games, self.logs, chosen, seeds, NOBODY, deals)
            return
        games, rows = self.games[chosen], np.arange(len(chosen))
        logs = np.zeros((len(chosen), self.logs.shape[1]), ENTRY)
        leader = NOBODY
        if first_player is not None:
            smallest = int(self.setups.records["players"].min())
            leader = whole_number("first_player", first_player, 0, smallest - 1)
        self._start(games, logs, rows, seeds, leader, deals and deck is None)
        for row in rows if deck is not None else ():
            codes = _checked_deck(self.setups.rule_sets[games["table"][row]], deck)
            games["cards"][row, : len(codes)] = codes[::-1]  # the top of the stock is its last
            games["stacked"][row] = True
            entry_points.draw(games[row:], self.tables, logs[row:], entry_points.WHOLE_DEAL)
            if not games["legal"][row]:
                raise NinetyNineError(
                    "This deck leaves the leader with no legal play. Put its cards in another "
                    "order."
                )
        self.games[chosen], self.logs[chosen] = games, logs

    def _start(
        self, games: Records, logs: Records, chosen: Indices, seeds: Seeds, leader: int, deals: bool
    ) -> None:
        chosen, seeds = (
            np.ascontiguousarray(chosen, np.int64),
            np.ascontiguousarray(seeds, np.uint64),
        )
        records = games, self.tables, logs, self.setups.records
        _START[self.setups.version](*records, chosen, seeds, leader, bool(deals))

    def start_hands(self, seed: int, lives: Indices, leaders: Indices) -> None:
        """Begin every game with a hand among the seats that have `lives`, [games, MAX_PLAYERS]."""
        self.start(self.all, seeds_from(seed, len(self)), deals=False)
        games = self.games
        games["lives"], games["turn"], games["leader"] = lives, leaders, leaders
        games["seats_in"] = games["playing"] = np.packbits(lives > 0, 1, "little")[:, 0]
        self.deal_owed()

    def deal_owed(self) -> None:
        """Deal in the games that are between hands."""
        entry_points.deal_owed(self.games, self.tables, self.logs)

    def copy_games(self, source: "Store", rows: Indices, logged: bytes | None = None) -> None:
        """Make each game the one in that row of `source`, with `logged` as its log."""
        whole = f"V{STATE.itemsize}"  # numpy would copy them field by field
        np.take(source.games.view(whole), rows, out=self.games.view(whole), mode="clip")
        self.write_log(logged)

    def write_log(self, logged: bytes | None) -> None:
        """Give every game the same log, if they keep one."""
        logged = logged if logged and self.has_history else b""
        self.games["logged"], self.games["serial"] = len(logged) // ENTRY.itemsize, 1
        self.make_room_in_logs()
        self.logs.view(np.uint8)[:, : len(logged)] = np.frombuffer(logged, np.uint8)

    def make_room_in_logs(self) -> None:
        """For one more move."""
        while self.has_history and self.logs.shape[1] < self.games["logged"].max() + ENTRIES_A_MOVE:
            self.lengthen_logs()

    def reseed(self, seed: int | Seeds, stock_seed: int | Seeds) -> None:
        """Give the games other luck: for later hands, and for the rest of this one."""
        self.games["seed"], self.games["shuffle"] = seed, stock_seed

    def step(
        self,
        actions: Indices,
        active: Flags,
        settings: tuple[int, int, bool],
        results: tuple[Floats, Seats, Seats, Floats, Masks],
        threads: int = 1,
    ) -> None:
        """Move all games, or the `active` if that has any length. If one is refused, none moves.

        `settings` are `on_illegal`, the reward and `autoreset`, and `results` are the arrays that
        the engine's `step` fills.
        """
        self.follow_mixes()
        games, width, version = self.games, self.setups.num_actions, self.setups.version
        records = games, self.tables, self.logs, self.setups.records
        checked, count = (games, active, actions, width, settings[0]), len(games)
        for index in in_shares(_FIRST_REFUSED[0], count, checked, threads, QUICK_WORK):
            if index != entry_points.ALL_ACCEPTED:
                raise self.refusal(index, int(actions[index]))
        moves = *records, active, actions, *settings, *results
        if any(in_shares(_STEP[version], count, moves, threads)):
            self.lengthen_logs()

    def random_actions(self, threads: int = 1) -> Indices:
        games, actions = self.games, np.empty(len(self.games), np.int64)
        in_shares(_RANDOM_ACTIONS[0], len(games), (games, actions), threads, QUICK_WORK)
        return actions

    def preview(self, chosen: Indices) -> Outcome:
        """What would follow each legal action, as arrays of [chosen, actions]. Others have 0."""
        outcomes = np.zeros((len(chosen), self.setups.num_actions), OUTCOME)
        entry_points.preview(self.games, self.tables, chosen, outcomes)
        return Outcome(*(outcomes[name] for name in Outcome._fields))

    def lengthen_logs(self) -> None:
        """Double them; or begin them, though the games in progress then lack their openings."""
        count, length = self.logs.shape
        longer = np.zeros((count, max(2 * length, _FIRST_LOG_LENGTH)), ENTRY)
        longer.view(np.uint8)[:, : length * ENTRY.itemsize] = self.logs.view(np.uint8)
        self.logs = longer

    def forget_views(self, chosen: Indices) -> None:
        """For games that were put in place from elsewhere, whatever their serials."""
        if self._marks is not None:
            self._marks["copied"][chosen] = 0

    def log_of(self, index: int, start: int = 0) -> bytes:
        """A game's entries from `start` on, hidden cards included."""
        if not self.has_history:
            UNRECORDED.refuse()
        return self.logs[index, start : self.games["logged"][index]].tobytes()

    def check_room(self, rows: int, row_bytes: int) -> None:
        """Refuse new rows that memory could not hold beside the games."""
        check_memory(len(self), self.games.nbytes + self.logs.nbytes + rows * row_bytes)

    def blank_rows(self, count: int, version: int | None = None) -> tuple[Floats, Masks]:
        setups = self.setups
        size = observation_size(setups.version if version is None else version, setups.num_actions)
        return aligned((count, size), np.float32), np.empty((count, setups.num_actions), np.int8)

    def observe(
        self,
        chosen: Indices,
        seat: int = SEAT_TO_PLAY,
        version: int | None = None,
        luck: Luck = NO_LUCK,
    ) -> tuple[Floats, Masks]:
        """New observations and masks, of the store's own version unless another is named."""
        chosen = np.ascontiguousarray(chosen, np.int64)
        rows, masks = self.blank_rows(len(chosen), version)
        tables = self.tables if version is None else self.setups.tables(version)
        _OBSERVE[self.setups.version if version is None else version](
            0, len(chosen), self.games, tables, chosen, int(seat), rows, masks, luck
        )
        return rows, masks

    def observe_into(
        self, chosen: Indices | None, rows: Floats, masks: Masks, threads: int = 1
    ) -> None:
        """For the seats to play: a row for each chosen game, or with None for every game."""
        records = self.games, self.tables, _EVERY_INDEX if chosen is None else chosen
        arguments = *records, SEAT_TO_PLAY, rows, masks, NO_LUCK
        in_shares(_OBSERVE[self.setups.version], len(rows), arguments, threads)

    def masks(self, seat: int = SEAT_TO_PLAY) -> Masks:
        masks = np.empty((len(self), self.setups.num_actions), np.int8)
        entry_points.write_masks(0, len(self), self.games, seat, masks)
        return masks

    def reveal(self, states: Floats, threads: int = 1) -> Floats:
        """Fill a critic's states."""
        arguments = self.games, self.tables, self.setups.observation_size, states
        in_shares(entry_points.reveal, len(self), arguments, threads)
        return states

    def write_seats_by_place(self, seats: Seats) -> None:
        """[games, places]: the seat at each place that an observation shows, or NOBODY."""
        entry_points.write_seats_by_place(0, len(self), self.games, seats)

    def latest_plays(self, last: int) -> NDArray[np.int32]:
        """As `Batch.history` gives them."""
        if not self.has_history:
            UNRECORDED.refuse()
        self.check_room(len(self), np.int32().nbytes * last * len(redact.PLAY_FIELDS))
        plays = np.empty((len(self), last, len(redact.PLAY_FIELDS)), np.int32)
        redact.write_history(self.games, self.logs, plays)
        return plays

    def redacted(
        self, chosen: Indices, seat: int = SEAT_TO_PLAY, version: int | None = None
    ) -> list[Redacted]:
        """Each holds bytes of its own, so it cannot change, nor lead to any other game."""
        chosen = np.ascontiguousarray(chosen, np.int64)
        count, size = len(chosen), STATE.itemsize
        version = self.setups.version if version is None else version
        if self._marks is None:
            self._marks = np.zeros(len(self), redact.MARK)
        known, entries = np.empty(count, STATE), np.empty(count * self.logs.shape[1], ENTRY)
        columns = np.empty((count, len(redact.VIEW_COLUMNS)), np.int64)
        records = self.games, self.tables, self.logs, self._marks
        with self.lock:
            _REDACT[self.setups.version](*records, chosen, int(seat), known, entries, columns)
            rows, states, start = columns.tolist(), known.tobytes(), 0
            news = entries[: rows[-1][redact.END] if rows else 0].tobytes()
            found: list[Redacted] = []
            pasts, rule_sets, recorded = self._pasts, self.setups.rule_sets, self.has_history
            for index, (observer, table, is_new, end) in zip(chosen.tolist(), rows, strict=True):
                past = None
                if recorded:
                    end *= ENTRY.itemsize
                    if is_new or end > start:
                        pasts[index] = Past(None if is_new else pasts[index], news[start:end])
                    past, start = pasts[index], end
                first = len(found) * size
                fields = states[first : first + size], past, rule_sets[table], observer, version
                found.append(tuple.__new__(Redacted, fields))  # in a third of the time
        return found

    def refusal(self, index: int, action: int) -> NinetyNineError:
        """Why the engine would not take an action."""
        game = self.games[index]
        try:
            if game["over"]:
                raise NinetyNineError("It is over. Reset it, or leave it out with active=.")
            whole_number("action", action, 0, self.setups.num_actions - 1)
            raise illegal_action(
                self.rules_of(index), action, int(game["total"]), int(game["legal"])
            )
        except NinetyNineError as error:
            return NinetyNineError(f"Game {index}: {error} No game was moved.")


def seeds_from(seed: int, count: int) -> Seeds:
    return np.asarray(mix(np.uint64(seed) + np.arange(count, dtype=np.uint64) * STRIDE))


def _copied(records: Records) -> Records:
    """numpy would copy them field by field."""
    return records.view(np.uint8).copy().view(records.dtype)


def _checked_deck(rules: Rules, deck: Any) -> list[int]:
    deck = deck.tolist() if isinstance(deck, np.ndarray) else deck
    if isinstance(deck, str) or not isinstance(deck, Sequence):
        raise NinetyNineError(f'deck must be a list of cards such as "10H", not {brief(deck)}.')
    wanted = f"deck must list each of the {len(rules.deck)} cards of these rules once"
    if len(deck) > 2 * len(rules.deck):
        raise NinetyNineError(f"{wanted}, and it has {len(deck)}.")
    cards = [rules.card_set.parse(card) for card in deck]
    missing, extra = Counter(rules.deck) - Counter(cards), Counter(cards) - Counter(rules.deck)
    if missing or extra:
        raise NinetyNineError(
            f"{wanted}. Missing: {spelt(missing.elements()) or 'none'}. "
            f"Too many: {spelt(extra.elements()) or 'none'}."
        )
    return rules.card_set.encode(cards)
