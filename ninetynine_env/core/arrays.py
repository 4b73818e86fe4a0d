"""Arrays for compiled code: checks on those from callers, and new ones for it to fill."""

import ctypes
import functools
import math
import os
from collections.abc import Callable
from typing import Any, ParamSpec, TypeAlias, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ninetynine_env.errors import NinetyNineError, brief

Records: TypeAlias = NDArray[np.void]
Floats: TypeAlias = NDArray[np.float32]
Masks: TypeAlias = NDArray[np.int8]
Seats: TypeAlias = NDArray[np.int8]
Indices: TypeAlias = NDArray[np.int64]
Flags: TypeAlias = NDArray[np.bool_]
Seeds: TypeAlias = NDArray[np.uint64]
Luck: TypeAlias = NDArray[np.uint32]

CACHE_LINE = 64
EVERY_GAME: Flags = np.empty(0, np.bool_)  # in place of a flag for each
NO_LUCK: Luck = np.empty(0, np.uint32)
NO_ROWS: tuple[Floats, Masks] = np.empty((0, 0), np.float32), np.empty((0, 0), np.int8)
_ROWS_WORTH_ALIGNING = 256
_KIND_NAMES = {"iu": "integers", "b": "booleans", "f": "floats", "biuf": "numbers"}


def checked_array(
    name: str, given: Any, kinds: str, shape: tuple[int | None, ...], dtype: DTypeLike
) -> NDArray[Any]:
    """A plain array of `dtype`, if `given` has one of numpy's `kinds`. None fits any length."""
    try:
        array = np.asarray(given)
    except (ValueError, TypeError, RuntimeError) as error:
        raise NinetyNineError(f"{name} must be an array, not {brief(given)}.") from error
    if not _fits(array.shape, shape) or (array.dtype.kind not in kinds and array.size):
        raise NinetyNineError(
            f"{name} must be {_KIND_NAMES[kinds]} with shape {str(shape).replace('None', 'N')}, "
            f"not {array.dtype} with shape {array.shape}."
        )
    if array.dtype == dtype and array.flags.carray:
        return array
    # Any other layout, or a read-only array, would make numba compile the function again.
    return np.array(array, dtype, order="C")


@functools.lru_cache(maxsize=1024)
def _fits(found: tuple[int, ...], shape: tuple[int | None, ...]) -> bool:
    pairs = zip(shape, found, strict=False)
    return len(found) == len(shape) and all(wanted in (None, length) for wanted, length in pairs)


def checked_indices(name: str, given: Any, count: int) -> Indices:
    """Game numbers, given as one number, a list of them, or a boolean for each game."""
    given = [given] if isinstance(given, int) or getattr(given, "ndim", 1) == 0 else given
    if (
        isinstance(given, np.ndarray | list)
        and len(given)
        and isinstance(given[0], bool | np.bool_)
    ):
        return np.flatnonzero(checked_array(name, given, "b", (count,), np.bool_))
    indices = checked_array(name, given, "iu", (None,), np.int64)
    if len(indices) and indices.view(np.uint64).max() >= count:
        raise NinetyNineError(f"{name} must be from 0 to {count - 1}, not {brief(given)}.")
    return indices


def checked_buffer(name: str, given: Any, shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """An array that compiled code can fill in place."""
    if not (
        isinstance(given, np.ndarray)
        and given.shape == shape
        and given.dtype == dtype
        and given.flags.carray
    ):
        found = f"{given.dtype} {given.shape}" if isinstance(given, np.ndarray) else brief(given)
        raise NinetyNineError(
            f"{name} must be a writable, C-contiguous {np.dtype(dtype)} array with shape {shape}, "
            f"not {found}."
        )
    return given if type(given) is np.ndarray else np.asarray(given)


def checked_masks(given: Any, shape: tuple[int, int | None]) -> Masks:
    is_int8 = isinstance(given, np.ndarray) and given.dtype == np.int8
    numbers = checked_array("masks", given, "biuf", shape, np.int8 if is_int8 else np.float64)
    if numbers.view(np.uint8).max(initial=0) > 1 if is_int8 else not np.isin(numbers, (0, 1)).all():
        raise NinetyNineError("masks must hold only 0 and 1: 1 for each legal action.")
    return numbers.astype(np.int8, copy=False)


def checked_rows(
    name: str, given: Any, count: int, size: int, actions: int
) -> tuple[Floats, Masks]:
    """A pair of buffers for observations and masks."""
    if not isinstance(given, tuple | list) or len(given) != 2:
        raise NinetyNineError(f"{name} must be a pair of arrays: (observations, masks).")
    rows = checked_buffer(f"{name}[0]", given[0], (count, size), np.float32)
    masks = checked_buffer(f"{name}[1]", given[1], (count, actions), np.int8)
    if np.may_share_memory(rows, masks):
        raise NinetyNineError(f"The two arrays of {name} overlap. Give each memory of its own.")
    return rows, masks


def aligned(shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """`np.empty` from the start of a cache line, so that no wide write straddles two."""
    if shape[0] < _ROWS_WORTH_ALIGNING:
        return np.empty(shape, dtype)
    room = np.empty(math.prod(shape) * np.dtype(dtype).itemsize + CACHE_LINE, np.uint8)
    return _from_next_line(room, shape, dtype)


def aligned_zeros(count: int, dtype: np.dtype[np.void]) -> NDArray[np.void]:
    room = np.zeros(count * dtype.itemsize + CACHE_LINE, np.uint8)
    return _from_next_line(room, (count,), dtype)


def with_room(records: NDArray[np.void], *shape: int) -> NDArray[np.void]:
    """These records, padded with zeros to at least this shape. Doubling keeps copies rare."""
    sizes = [
        old if wanted <= old else max(wanted, 2 * old)
        for wanted, old in zip(shape, records.shape, strict=True)
    ]
    if tuple(sizes) == records.shape:
        return records
    larger = aligned_zeros(math.prod(sizes), records.dtype).reshape(sizes)
    larger[tuple(map(slice, records.shape))] = records
    return larger


def _from_next_line(room: Any, shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    address = ctypes.addressof(ctypes.c_char.from_buffer(room))  # `room.ctypes` is slow
    return np.ndarray(shape, dtype, room, -address % CACHE_LINE)


Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
_FIX = "Use fewer games at once."


@functools.cache
def physical_memory() -> float:
    if not hasattr(os, "sysconf"):  # Windows, which refuses any allocation that it cannot back
        return float("inf")
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")


def check_memory(games: int, needed: int) -> None:
    """Before allocating, since a system may grant the memory and then kill the process."""
    if needed > (present := physical_memory()):
        raise NinetyNineError(
            f"{games:,} games need {needed / 1e9:,.1f} GB of memory, and this machine has "
            f"{present / 1e9:,.1f} GB. {_FIX}"
        )


def within_memory(method: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """For a method that allocates a row for each game."""

    @functools.wraps(method)
    def guarded(*arguments: Arguments.args, **named: Arguments.kwargs) -> Result:
        try:
            return method(*arguments, **named)
        except MemoryError as error:
            raise NinetyNineError(f"There is not enough memory for these games. {_FIX}") from error

    return guarded
