"""Writing many entries of an array at once, where numba's own loops would not."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

LANES = 16
_BYTE, _LANE = ir.IntType(8), ir.IntType(32)


def _lanes_at(context: Any, builder: Any, kind: Any, array: Any, start: Any, lanes: Any) -> Any:
    first = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(first, [start]), lanes.as_pointer())


def _write_quarters(context: Any, row: Any, counts: Any) -> Any:
    """`row[:16] = counts[:16] / 4`, from uint8 to float32."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        small, floats = ir.VectorType(_BYTE, LANES), ir.VectorType(ir.FloatType(), LANES)
        source = _lanes_at(context, builder, counts, arguments[1], _LANE(0), small)
        values = builder.uitofp(builder.load(source, align=1), floats)
        target = _lanes_at(context, builder, row, arguments[0], _LANE(0), floats)
        builder.store(builder.fmul(values, floats([0.25] * LANES)), target, align=4)

    return types.void(row, counts), generate


def _write_eight_bits(context: Any, row: Any, start: Any, bits: Any) -> Any:
    """`row[start + n] = bits >> n & 1` for n below 8, into int8."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        flags, small = ir.VectorType(ir.IntType(1), 8), ir.VectorType(_BYTE, 8)
        spread = builder.zext(builder.bitcast(builder.trunc(arguments[2], _BYTE), flags), small)
        target = _lanes_at(context, builder, row, arguments[0], arguments[1], small)
        builder.store(spread, target, align=1)

    return types.void(row, types.int64, types.uint64), generate


def _copy_bytes(context: Any, target: Any, source: Any, count: Any) -> Any:
    """`target[:count] = source[:count]`, between arrays of uint8 that do not overlap."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        to = _lanes_at(context, builder, target, arguments[0], _LANE(0), _BYTE)
        start = _lanes_at(context, builder, source, arguments[1], _LANE(0), _BYTE)
        cgutils.raw_memcpy(builder, to, start, arguments[2], 1)

    return types.void(target, source, types.intp), generate


write_quarters: Any = intrinsic(_write_quarters)
write_eight_bits: Any = intrinsic(_write_eight_bits)
copy_bytes: Any = intrinsic(_copy_bytes)
