"""A store's games on a torch device. On a CPU they are the store's own memory.

All of this runs alike on a CPU and a GPU, but for launching a kernel and making a step's results.
"""

import contextlib
import functools
import importlib
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ninetynine_env.core.compiling import Direct
from ninetynine_env.core.layouts import observation_size
from ninetynine_env.core.limits import NOBODY
from ninetynine_env.engine import entry_points, seats
from ninetynine_env.engine.entry_points import SEAT_TO_PLAY
from ninetynine_env.errors import NinetyNineError, brief
from ninetynine_env.store.results import blank_results, result_columns
from ninetynine_env.store.seats import Seating
from ninetynine_env.store.store import Store

_direct = functools.cache(Direct)
_NUMPY_TYPES = {
    torch.bool: np.bool_,
    torch.int8: np.int8,
    torch.int64: np.int64,
    torch.uint32: np.uint32,
    torch.float32: np.float32,
    torch.float64: np.float64,
}


def checked_device(name: object) -> torch.device:
    """A CPU or a GPU that is present, with its number."""
    gpus = torch.cuda.device_count() if torch.cuda.is_available() else 0
    valid = ["cpu", *["cuda"] * (gpus > 0), *(f"cuda:{number}" for number in range(gpus))]
    spelt = str(name).strip().lower()
    if spelt not in valid:
        cause = "" if gpus else " It finds no GPU, or it was built without CUDA."
        raise NinetyNineError(
            f"torch has no device {brief(name)} that can hold the games.{cause} Choose from: "
            f"{', '.join(valid)}."
        )
    return torch.device(f"cuda:{torch.cuda.current_device()}" if spelt == "cuda" else spelt)


class Copy:
    """An array of the host's, as bytes on a device. On a CPU the two are one."""

    def __init__(self, array: NDArray[Any], device: "Device") -> None:
        self.array, self._host = array, torch.from_numpy(array.reshape(-1).view(np.uint8))
        self.bytes = device.placed(self._host)
        self.shared = device.shared(self.bytes, array.dtype, array.shape)

    def field(self, name: str, dtype: torch.dtype = torch.uint8) -> Tensor:
        """[records, entries]: one of the records' fields, which is no copy."""
        fields: Any = self.array.dtype.fields
        kind, start = fields[name][:2]
        return self.bytes.view(len(self.array), -1)[:, start : start + kind.itemsize].view(dtype)

    def to_host(self) -> None:
        self._host.copy_(self.bytes)

    def to_device(self) -> None:
        self.bytes.copy_(self._host)


class Device:
    def __init__(self, where: torch.device) -> None:
        self.where = where
        is_gpu = where.type == "cuda"
        self._cuda = importlib.import_module("ninetynine_env.store.cuda") if is_gpu else None

    @property
    def is_host(self) -> bool:
        return self._cuda is None

    def placed(self, tensor: Tensor) -> Tensor:
        return tensor.to(self.where)

    def shared(self, tensor: Tensor, dtype: np.dtype[Any], shape: tuple[int, ...]) -> Any:
        if self._cuda is None:
            return tensor.numpy().view(dtype).reshape(shape)
        with self._cuda.on_device(self.where.index):
            return self._cuda.shared(tensor, dtype, shape)

    def run(self, entry: Callable[..., Any], version: int, count: int, *arguments: Any) -> None:
        """An entry point of the engine on `count` rows. On a GPU it is queued, and not awaited."""
        given = tuple([self._argument(own) for own in arguments])
        if self._cuda is None:
            _direct(entry)[version](0, count, *given)
            return
        with self._cuda.on_device(self.where.index):
            stream = torch.cuda.current_stream(self.where).cuda_stream
            self._cuda.launch(entry, count, given, stream)

    def _argument(self, given: Any) -> Any:
        if not isinstance(given, Tensor):
            return given.shared if isinstance(given, Copy) else given
        if self._cuda is None:
            return given.numpy()
        return self.shared(given, np.dtype(_NUMPY_TYPES[given.dtype]), tuple(given.shape))

    def empty(self, *shape: int, dtype: torch.dtype = torch.float32) -> Tensor:
        return torch.empty(shape, dtype=dtype, device=self.where)

    def full(self, *shape: int, value: int = 0, dtype: torch.dtype = torch.float32) -> Tensor:
        return torch.full(shape, value, dtype=dtype, device=self.where)


class TensorStore:
    """The `host` store's games are current only within `on_host`. Tensors are not checked."""

    def __init__(self, host: Store, where: torch.device) -> None:
        self.host, self.setups, self.device = host, host.setups, Device(where)
        self.every_game = self.device.empty(0, dtype=torch.bool)  # in place of a flag for each
        self.no_rows = self.device.empty(0, 0), self.device.empty(0, 0, dtype=torch.int8)
        self._every_index = self.device.empty(0, dtype=torch.int64)
        self._no_luck = self.device.empty(0, dtype=torch.uint32)
        self._games, self._logs = Copy(host.games, self.device), Copy(host.logs, self.device)
        self.turns, self.table_sizes = (self._games.field(n)[:, 0] for n in ("turn", "num_players"))
        self.are_over = self._games.field("over", torch.bool)[:, 0]
        self.lives_left = self._games.field("lives", torch.int8)
        self.seeds = self._games.field("seed", torch.uint64)[:, 0]
        self.serials = self._games.field("serial", torch.int32)[:, 0]
        self._take_setups()

    def __len__(self) -> int:
        return len(self.host)

    def __reduce__(self) -> tuple[Any, ...]:
        with self.on_host() as host:
            return TensorStore, (host, self.device.where)

    @contextlib.contextmanager
    def on_host(self) -> Iterator[Store]:
        """For what is seldom done. It waits for the device."""
        self.to_host()
        try:
            yield self.host
        finally:
            self.to_device()

    def to_host(self) -> None:
        self._games.to_host()

    def to_device(self) -> None:
        self._games.to_device()

    def follow_mixes(self) -> bool:
        """Whether one has changed. A CUDA graph that was captured before then is out of date."""
        self.host.follow_mixes()
        if has_changed := self._setups.array is not self.setups.records:
            self._take_setups()
        return has_changed

    def _take_setups(self) -> None:
        self._setups = Copy(self.setups.records, self.device)
        self._tables: dict[int, Copy] = {}
        self.records = self._games, self.tables(self.setups.version), self._logs, self._setups

    def tables(self, version: int) -> Copy:
        if version not in self._tables:
            self._tables[version] = Copy(self.setups.tables(version), self.device)
        return self._tables[version]

    def run(self, entry: Callable[..., Any], *arguments: Any) -> None:
        self.device.run(entry, self.setups.version, len(self.host), *arguments)

    def step(
        self,
        actions: Tensor,
        active: Tensor,
        settings: tuple[int, int, bool],
        rows: tuple[Tensor, Tensor],
    ) -> Iterable[Tensor]:
        """As `Store.step`, but no action is refused. Returns the fields of a `Step`."""
        count, players, full = len(self.host), self.setups.max_players, self.device.full
        moves = *self.records, active, actions, *settings
        if self.device.is_host:  # numpy makes and slices arrays in a fraction of torch's time
            arrays = blank_results(count, players)
            self.run(entry_points.step, *moves, *arrays, *rows)
            return map(torch.from_numpy, result_columns(*arrays, np.bool_))
        results = (
            full(count, players),
            full(entry_points.LIVES_LOST + players, count, dtype=torch.int8),
            full(2 * players - 1, count, value=NOBODY, dtype=torch.int8),
        )
        self.run(entry_points.step, *moves, *results, *rows)
        return result_columns(*results, torch.bool)

    def restart(self, active: Tensor) -> None:
        self.run(entry_points.restart, *self.records, active)

    def blank_rows(self, version: int) -> tuple[Tensor, Tensor]:
        count, width, empty = len(self.host), self.setups.num_actions, self.device.empty
        return empty(count, observation_size(version, width)), empty(count, width, dtype=torch.int8)

    def observe(
        self, rows: tuple[Tensor, Tensor], version: int, luck: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        records = self._games, self.tables(version), self._every_index
        outputs = *rows, self._no_luck if luck is None else luck
        self.device.run(entry_points.observe, version, len(self), *records, SEAT_TO_PLAY, *outputs)
        return rows

    def write_masks(self, masks: Tensor) -> None:
        self.run(entry_points.write_masks, self._games, SEAT_TO_PLAY, masks)

    def write_states(self, states: Tensor) -> None:
        self.run(entry_points.reveal, *self.records[:2], self.setups.observation_size, states)

    def write_random_actions(self, actions: Tensor) -> None:
        self.run(entry_points.random_actions, self._games, actions)

    def write_seats_by_place(self, places: Tensor) -> None:
        """[games, places]: the seat at each place that an observation shows, or NOBODY."""
        self.run(entry_points.write_seats_by_place, self._games, places)


class TensorSeating:
    """A `Seating` on the device of a `TensorStore`. Make another when its players change."""

    def __init__(self, seating: Seating, store: TensorStore) -> None:
        self._store, device = store, store.device
        self._ledgers, self._awaited = Copy(seating.ledgers, device), Copy(seating.awaited, device)
        fixed = seating.candidates, seating.plan_rows, seating.plans, seating.settings
        self._fixed = [Copy(np.ascontiguousarray(own), device) for own in fixed]
        self._every_index = torch.arange(len(store), device=device.where)
        self.ended = self._ledgers.field("ended", torch.bool)[:, 0]
        self.awaited = self._awaited.bytes.view(torch.int64)  # by game, a player or NOBODY

    def to_host(self) -> None:
        self._ledgers.to_host()
        self._awaited.to_host()

    def advance(
        self, stage: int, active: Tensor, actions: Tensor, rewards: Tensor, flags: Tensor
    ) -> None:
        """As `Seating.advance`, for the `active` games."""
        store, moves = self._store, (stage, self._every_index, active, actions, self._awaited)
        records = *store.records, self._ledgers, *self._fixed
        store.run(seats.advance, *records, *moves, rewards, flags, *store.no_rows)
