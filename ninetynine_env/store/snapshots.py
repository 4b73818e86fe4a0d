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
from ninetynine_env.core.limits import MAX_PLAYERS
from ninetynine_env.engine.log import ENTRIES_A_MOVE, ENTRY
from ninetynine_env.engine.state import STATE
from ninetynine_env.errors import NinetyNineError, brief, whole_number
from ninetynine_env.files import check_format_version
from ninetynine_env.rules.rules import Rules
from ninetynine_env.store.export import (
    Arrays,
    check_entries,
    check_games,
    export,
    from_release_0_1,
    load,
)
from ninetynine_env.store.setups import Setups
from ninetynine_env.store.store import Store

FORMAT_VERSION = 1
_NO_TABLE = -1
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
        for part, records in ("games", self.games), ("history", self.entries):
            if records is not None:
                arrays |= {f"{part}.{name}": own for name, own in export(records).items()}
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
        return _checked(_part(own, "games."), _part(own, "history."), _rule_sets(own))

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
    tables = numbers[saved.games["table"], saved.games["num_players"]]
    for row in np.flatnonzero(tables == _NO_TABLE)[:1]:
        raise _misfit(saved, int(row), store.setups)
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
    games["table"][chosen] = tables
    games["logged"][chosen], games["serial"][chosen] = logged, serials + 1
    store.forget_views(chosen)


def resume(store: Store, arrays: Arrays) -> None:
    """Put back all of a store's games from a checkpoint, as the same games that they were."""
    if "format" in arrays:
        saved = Snapshot.from_arrays(arrays)
    else:
        rules = store.rules_of(0)
        try:
            saved = _checked(from_release_0_1(arrays, rules), {}, {0: rules})
        except (LookupError, TypeError) as error:
            raise _damaged(repr(error)) from error
    if len(saved) != len(store):
        raise NinetyNineError(f"The checkpoint has {len(saved)} games, and the run {len(store)}.")
    restore(store, saved, store.all)
    store.games["serial"] = saved.games["serial"]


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
    own, found = setups.rule_sets, np.full(max(saved.rule_sets, default=0) + 1, _NO_TABLE)
    places: dict[tuple[Rules, int], int] = {}
    for table, rules in saved.rule_sets.items():
        here = own[table] if table < len(own) else None
        if here is rules or (here == rules and own[table].seats == rules.seats):
            found[table] = table
        else:
            places = places or {(each, each.seats): place for place, each in enumerate(own)}
            found[table] = places.get((rules, rules.seats), _NO_TABLE)
    sizes = np.array([*setups.sizes_by_table, 0])[found, None]
    return np.where(sizes >> np.arange(MAX_PLAYERS + 1) & 1, found[:, None], _NO_TABLE)


def _misfit(saved: Snapshot, row: int, setups: Setups) -> NinetyNineError:
    rules, players = (
        saved.rule_sets[int(saved.games["table"][row])],
        saved.games["num_players"][row],
    )
    if rules in setups.rule_sets:
        cause = f"has {players} players, and this batch deals no such table"
    elif setups.rules in setups.rule_sets:
        cause = f"has other rules than this batch ({'; '.join(rules.differences(setups.rules))})"
    else:
        cause = f"has rules that are not in this batch's mix ({rules.name})"
    return NinetyNineError(
        f"Game {row} of the snapshot {cause}. Restore it into a batch like the one it came from."
    )


def _part(arrays: Arrays, prefix: str) -> Arrays:
    return {name[len(prefix) :]: own for name, own in arrays.items() if name.startswith(prefix)}


def _checked(fields: Arrays, history: Arrays, rule_sets: dict[int, Rules]) -> Snapshot:
    try:
        games, entries = load(fields, STATE), load(history, ENTRY)
        if games["logged"].sum(dtype=np.int64) != len(entries):
            raise NinetyNineError("the history is not as long as its games say")
        owners = np.arange(len(games)).repeat(games["logged"])
        for table in np.unique(games["table"]).tolist():
            if table not in rule_sets:
                raise NinetyNineError("the rules of a game are missing")
            is_own = games["table"] == table
            own, logged = _whole(games)[is_own].view(STATE), is_own[owners]
            check_games(own, rule_sets[table])
            check_entries(entries[logged], rule_sets[table], games["num_players"][owners[logged]])
            _whole(games)[is_own] = _whole(own)
    except NinetyNineError as error:
        raise _damaged(str(error)) from None
    return Snapshot(games, entries if history else None, rule_sets)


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
