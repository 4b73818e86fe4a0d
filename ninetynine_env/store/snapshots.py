"""Games taken out of a store, to be kept, saved, and put back."""

import hashlib
import json
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy
from numpy.typing import ArrayLike, NDArray

from ninetynine_env.core.arrays import Indices, Records, checked_indices
from ninetynine_env.core.limits import JOKER_CARD, MAX_PLAYERS, NO_CARD, NOBODY, NUM_RANKS
from ninetynine_env.engine import checking
from ninetynine_env.engine.log import ENTRIES_A_MOVE, ENTRY
from ninetynine_env.engine.state import MAX_FACED, STATE
from ninetynine_env.errors import NinetyNineError, brief, whole_number
from ninetynine_env.files import check_format_version
from ninetynine_env.rules.cards import RANKS
from ninetynine_env.rules.rules import Rules
from ninetynine_env.store.setups import Setups
from ninetynine_env.store.store import Store

FORMAT_VERSION = 1
Arrays = dict[str, NDArray[Any]]
_MAX_TABLE = np.iinfo(STATE["table"]).max


@dataclass(frozen=True, eq=False, repr=False)
class Snapshot:
    """Some games as `Batch.snapshot` found them, with their hidden cards and future draws.

    It has a length and can be indexed, as `saved[0]` or `saved[[0, 0, 1]]`, which gives another
    snapshot. It can be pickled, or kept as bytes or arrays. Its fields are internal.
    """

    games: Records
    entries: Records | None  # the games' logs, one after another
    rule_sets: Mapping[int, Rules]  # by the games' `table`

    def __len__(self) -> int:
        return len(self.games)

    def __repr__(self) -> str:
        history = "with" if self.has_history else "without"
        return f"<Snapshot of {len(self):,} game{'s' * (len(self) != 1)}, {history} history>"

    def __reduce__(self) -> tuple[Any, ...]:
        return Snapshot.from_bytes, (self.to_bytes(),)

    def __getitem__(self, indices: ArrayLike | slice) -> "Snapshot":
        every = np.arange(len(self))
        rows = every[indices] if isinstance(indices, slice | int) else indices
        rows = checked_indices("indices", rows, len(self))
        entries = self.entries
        if entries is not None:
            ends = self.games["logged"].cumsum(dtype=np.int64)
            lengths = self.games["logged"][rows].astype(np.int64)
            places = np.repeat(ends[rows] - lengths.cumsum(), lengths) + np.arange(lengths.sum())
            entries = _whole(entries)[places].view(ENTRY)
        return Snapshot(_whole(self.games)[rows].view(STATE), entries, self.rule_sets)

    @property
    def has_history(self) -> bool:
        """Whether it came from a batch with `history=True`."""
        return self.entries is not None

    def to_arrays(self) -> Arrays:
        """Plain numpy arrays by name, such as `np.savez` takes."""
        listed = [[table, own.seats, own.to_dict()] for table, own in self.rule_sets.items()]
        arrays = {
            "format": np.array([FORMAT_VERSION]),
            "rules": np.frombuffer(json.dumps(listed).encode(), np.uint8).copy(),
        }
        # Records go field by field, so that a file does not depend on their layout in memory.
        for part, records in ("games", self.games), ("history", self.entries):
            if records is not None:
                names = records.dtype.names or ()
                arrays |= {f"{part}.{name}": records[name].copy() for name in names}
        return arrays | {"digest": np.frombuffer(digest_of(arrays), np.uint8).copy()}

    def to_bytes(self) -> bytes:
        """The arrays as a safetensors file, which holds no pickle."""
        return bytes(safetensors.numpy.save(self.to_arrays()))

    @staticmethod
    def from_arrays(arrays: Mapping[str, ArrayLike]) -> "Snapshot":
        """Undo `to_arrays`. What `np.load` returns will do."""
        if not isinstance(arrays, Mapping) or "format" not in arrays:
            raise NinetyNineError(f"These are not the arrays of a snapshot: {brief(arrays)}.")
        try:
            own = {str(name): np.asarray(array) for name, array in arrays.items()}
        except (OSError, ValueError, zipfile.BadZipFile, zlib.error) as error:  # np.load is lazy
            raise _damaged(f"one of its arrays cannot be read ({error})") from error
        version = own["format"].item() if own["format"].size == 1 else None
        check_format_version("snapshot", version, FORMAT_VERSION)
        if own.pop("digest", np.empty(0)).tobytes() != digest_of(own):
            raise _damaged("its digest does not match")
        games = _records(own, "games", STATE)
        entries = _records(own, "history", ENTRY) if "history.event" in own else None
        if games["logged"].sum(dtype=np.int64) != (0 if entries is None else len(entries)):
            raise _damaged("the history is not as long as its games say")
        return Snapshot(games, entries, _rule_sets(own))

    @staticmethod
    def from_bytes(content: bytes) -> "Snapshot":
        """Undo `to_bytes`."""
        if not isinstance(content, bytes | bytearray | memoryview):
            raise NinetyNineError(f"from_bytes takes what to_bytes gave, not {brief(content)}.")
        try:
            arrays = safetensors.numpy.load(bytes(content))
        except (safetensors.SafetensorError, KeyError, ValueError) as error:
            raise _damaged(f"it is not a whole safetensors file ({error!s:.200})") from error
        return Snapshot.from_arrays(arrays)


def snapshot_of(store: Store, chosen: Indices) -> Snapshot:
    games, entries = _whole(store.games)[chosen].view(STATE), None
    if store.has_history:
        used = _used(games["logged"])
        entries = _whole(store.logs)[chosen, : used.shape[1]][used].view(ENTRY)
    rule_sets = store.setups.rule_sets
    tables = np.unique(games["table"]).tolist() if len(rule_sets) > 1 else [0]
    return Snapshot(games, entries, {table: rule_sets[table] for table in tables})


def restore(store: Store, saved: Snapshot, chosen: Indices) -> None:
    """Put in a saved game for each chosen place, or one for all of them; or refuse and put in none.

    Each counts as a new game there, so nothing that was remembered of the old one carries over.
    """
    store.follow_mixes()
    numbers = _table_numbers(saved, store.setups)
    _check(saved, store, numbers)
    games, serials = store.games, store.games["serial"][chosen]
    logged = saved.games["logged"] if store.has_history else 0
    if store.has_history and saved.entries is not None:
        used = _used(saved.games["logged"])
        logs = _whole(np.zeros(used.shape, ENTRY))
        logs[used] = _whole(saved.entries)
        while store.logs.shape[1] < used.shape[1] + ENTRIES_A_MOVE:
            store.lengthen_logs()
        _whole(store.logs)[chosen, : used.shape[1]] = logs
    _whole(games)[chosen] = _whole(saved.games)
    games["table"][chosen] = numbers[saved.games["table"], saved.games["num_players"]]
    games["logged"][chosen], games["serial"][chosen] = logged, serials + 1
    store.forget_views(chosen)


def digest_of(arrays: Arrays) -> bytes:
    digest = hashlib.sha256()
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype} {array.shape}".encode() + array.tobytes())
    return digest.digest()


def _whole(records: Records) -> Records:
    """The same memory without its fields, which numpy would copy one by one."""
    return records.view(f"V{records.itemsize}")


def _used(lengths: NDArray[np.uint32]) -> NDArray[np.bool_]:
    return np.arange(lengths.max(initial=0)) < lengths[:, None]


def _table_numbers(saved: Snapshot, setups: Setups) -> Indices:
    """By a saved game's table and number of players: its table in `setups`, if it has one."""
    own, found = setups.rule_sets, np.full(max(saved.rule_sets, default=0) + 1, checking.NO_TABLE)
    places: dict[tuple[Rules, int], int] = {}
    for table, rules in saved.rule_sets.items():
        here = own[table] if table < len(own) else None
        if here is rules or (here == rules and own[table].seats == rules.seats):
            found[table] = table
        else:
            places = places or {(each, each.seats): place for place, each in enumerate(own)}
            found[table] = places.get((rules, rules.seats), checking.NO_TABLE)
    sizes = np.array([*setups.sizes_by_table, 0])[found, None]
    return np.where(sizes >> np.arange(MAX_PLAYERS + 1) & 1, found[:, None], checking.NO_TABLE)


def _check(saved: Snapshot, store: Store, numbers: Indices) -> None:
    entries = np.empty(0, ENTRY) if saved.entries is None else saved.entries
    games, tally = saved.games.view(checking.RAW_STATE), np.zeros(checking.TALLY_SIZE, np.int16)
    row, part = checking.first_damaged(games, entries, store.tables, numbers, tally)
    if part == checking.SOUND:
        return
    rules = saved.rule_sets.get(int(games["table"][row])) if part == checking.RULES else None
    if rules is None:
        raise _damaged(f"game {row} cannot have the {checking.PARTS[part]} that it has")
    setups, players = store.setups, games["num_players"][row]
    if rules in setups.rule_sets:
        cause = f"has {players} players, and this batch deals no such table"
    elif setups.rules in setups.rule_sets:
        cause = f"has other rules than this batch ({'; '.join(rules.differences(setups.rules))})"
    else:
        cause = f"has rules that are not in this batch's mix ({rules.name})"
    raise NinetyNineError(
        f"Game {row} of the snapshot {cause}. Restore it into a batch like the one it came from."
    )


def _records(arrays: Arrays, part: str, dtype: np.dtype[np.void]) -> Records:
    fields = {name: arrays.get(f"{part}.{name}", np.empty(())) for name in dtype.names or ()}
    records = np.zeros(next(iter(fields.values())).size, dtype)
    for name, array in fields.items():
        if array.shape != records[name].shape or array.dtype != records[name].dtype:
            raise _damaged(f"{part}.{name} is missing, or has the wrong shape or type")
        records[name] = array
    return records


def _rule_sets(arrays: Arrays) -> dict[int, Rules]:
    try:
        return {
            whole_number("table", table, 0, _MAX_TABLE): Rules.from_dict(rules).at(seats)
            for table, seats, rules in json.loads(arrays["rules"].tobytes())
        }
    except (KeyError, TypeError, ValueError, RecursionError) as error:
        raise _damaged(f"its rules cannot be read ({error})") from error


def _damaged(cause: str) -> NinetyNineError:
    return NinetyNineError(f"This snapshot is damaged: {cause}. Use another copy of it.")


_OLD_NO_CARD = JOKER_CARD


def snapshot_from_fields(fields: Mapping[str, NDArray[Any]], rules: Rules) -> Snapshot:
    try:
        games = np.zeros(len(fields["seed"]), STATE)
        games["hands"] = NO_CARD
        for name in fields.keys() & set(STATE.names or ()):
            games[name][tuple(map(slice, fields[name].shape))] = fields[name]
        games["hands"][games["hands"] == _OLD_NO_CARD] = NO_CARD
        games["playing"], games["first_stuck"], games["serial"] = games["seats_in"], NOBODY, 1
        # Version 0 reads only the rank of a seat's latest play, so any action of it will do.
        codes = np.array([(*rules.actions_of(rank), -1)[0] + 1 for rank in RANKS] + [0])
        ranks = fields["latest_rank"]
        faced = np.minimum(rules.limit - fields["latest_faced"], MAX_FACED) * (ranks < NUM_RANKS)
        games["recent"][:, : ranks.shape[1]] = codes[ranks] + (faced << 8)
    except (LookupError, TypeError, ValueError) as error:
        raise NinetyNineError(f"The games in this checkpoint are damaged: {error!r}.") from error
    return Snapshot(games, None, {0: rules})
