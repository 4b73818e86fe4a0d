"""The engine's entry points as CUDA kernels. No other module uses numba-cuda."""

# mypy: allow-untyped-calls, allow-untyped-decorators

import functools
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from ninetynine_env.errors import require_extra

require_extra("cuda", "numba_cuda")  # without it, `numba.cuda` is an older one of numba's own

from numba import cuda  # noqa: E402

_THREADS_A_BLOCK = 128
Entry = Callable[..., Any]  # one of the engine's that begins with `first` and `last`


@functools.cache
def kernel_of(entry: Entry) -> Any:
    """A thread for each row."""

    def kernel(count: int, arguments: tuple[Any, ...]) -> None:
        row = np.int64(cuda.grid(1))  # type: ignore[attr-defined]
        if row < count:
            entry(row, row + 1, *arguments)

    return cuda.jit(kernel)


def shared(memory: Any, dtype: np.dtype[Any], shape: tuple[int, ...]) -> Any:
    """Another library's contiguous array, as a kernel takes it. Nothing is copied."""
    data = memory.__cuda_array_interface__["data"]
    description = {"version": 2, "data": data, "typestr": dtype, "shape": shape}
    return cuda.from_cuda_array_interface(description, memory, sync=False)


def uploaded(records: np.ndarray) -> Any:
    return cuda.to_device(records)


def launch(entry: Entry, count: int, arguments: tuple[Any, ...], stream: int) -> None:
    """Queue it on the current device, on the stream of the library that owns the arrays."""
    blocks = -(-count // _THREADS_A_BLOCK)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*Grid size")  # a small batch leaves the GPU idle
        queued = kernel_of(entry)[blocks, _THREADS_A_BLOCK, cuda.external_stream(stream)]
    queued(count, arguments)


def on_device(number: int) -> Any:
    """A context in which numba uses this GPU."""
    return cuda.gpus[number]
