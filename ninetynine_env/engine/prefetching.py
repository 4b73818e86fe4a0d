"""Fetching memory a few games early, so that a batch too large for the cache does not wait."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from ninetynine_env.core.arrays import CACHE_LINE
from ninetynine_env.core.compiling import inlined

ROWS_AHEAD = 8
_BYTE, _OPTION = ir.IntType(8), ir.IntType(32)


def _prefetch(context: Any, array: Any, row: Any, byte: Any) -> Any:
    """Start fetching one byte of `array[row]`. It is only a hint, so the row need not exist."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        parts = context.make_array(array)(context, builder, arguments[0])
        stride = builder.extract_value(parts.strides, 0)
        if array.ndim == 1:  # a constant saves a multiplication
            stride = stride.type(context.get_abi_sizeof(context.get_data_type(array.dtype)))
        offset = builder.add(builder.mul(arguments[1], stride), arguments[2])
        address = builder.gep(builder.bitcast(parts.data, _BYTE.as_pointer()), [offset])
        kind = ir.FunctionType(ir.VoidType(), [address.type, _OPTION, _OPTION, _OPTION])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(hint, [address, _OPTION(0), _OPTION(3), _OPTION(1)])  # read, keep close, data

    return types.void(array, types.int64, types.int64), generate


prefetch: Any = intrinsic(_prefetch)


@inlined
def fetch_ahead(array: Any, row: Any, size: int) -> None:
    """While working on `array[row]`, ask for the first `size` bytes of a row that comes soon."""
    for byte in range(0, size, CACHE_LINE):
        prefetch(array, np.int64(row) + ROWS_AHEAD, byte)


@inlined
def fetch_later(row: Any, entry: Any) -> None:
    """Ask for an entry of a flat array, or of what follows it in memory."""
    prefetch(row, entry, 0)
