"""Vector code for writing observations, where numba's own loops would take one number at a time."""

# mypy: allow-untyped-decorators, allow-untyped-calls

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

_BYTE, _LANE, _FLOAT = ir.IntType(8), ir.IntType(32), ir.FloatType()
FLOATS_A_LINE = 16  # of the processor's cache
_FUSED = ["contract"]  # a product and a sum may be one instruction


class _Lanes(types.Type):
    """Some float32 in vector registers: groups of up to eight, which every processor does well."""

    def __init__(self, count: int) -> None:
        self.group = ir.VectorType(_FLOAT, min(count, 8))
        self.groups = ir.ArrayType(self.group, count // self.group.count)
        super().__init__(f"lanes{count}")

    def split(self, builder: Any, value: Any) -> list[Any]:
        return [builder.extract_value(value, number) for number in range(self.groups.count)]


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Lanes) -> None:
        super().__init__(manager, kind, kind.groups)


def _at(context: Any, builder: Any, kind: Any, array: Any, start: Any, entries: Any) -> Any:
    first = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(first, [start]), entries.as_pointer())


def _spread(builder: Any, value: Any, vector: Any) -> Any:
    first = builder.insert_element(vector(ir.Undefined), value, _LANE(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_LANE, vector.count)(None))


def _load(context: Any, array: Any, start: Any, count: Any) -> Any:
    """`array[start : start + count]` of float32 or uint8, as lanes. `count` is a constant."""
    lanes = _Lanes(count.literal_value)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        stored = ir.VectorType(context.get_data_type(array.dtype), lanes.group.count)
        first = _at(context, builder, array, arguments[0], arguments[1], stored)
        groups = [
            builder.load(builder.gep(first, [_LANE(n)]), align=array.dtype.bitwidth // 8)
            for n in range(lanes.groups.count)
        ]
        if stored != lanes.group:
            groups = [builder.uitofp(group, lanes.group) for group in groups]
        return cgutils.pack_array(builder, groups)

    return lanes(array, types.int64, count), generate


def _store(context: Any, array: Any, start: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        first = _at(context, builder, array, arguments[0], arguments[1], lanes.group)
        for number, group in enumerate(lanes.split(builder, arguments[2])):
            builder.store(group, builder.gep(first, [_LANE(number)]), align=4)

    return types.void(array, types.int64, lanes), generate


def _zeros(context: Any, count: Any) -> Any:
    lanes = _Lanes(count.literal_value)
    return lanes(count), lambda *_: lanes.groups(None)


def _plus(context: Any, lanes: Any, others: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pairs = zip(*(lanes.split(builder, value) for value in arguments), strict=True)
        return cgutils.pack_array(builder, [builder.fadd(*pair, flags=_FUSED) for pair in pairs])

    return lanes(lanes, others), generate


def _times(context: Any, lanes: Any, factor: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        spread, groups = (
            _spread(builder, arguments[1], lanes.group),
            lanes.split(builder, arguments[0]),
        )
        return cgutils.pack_array(
            builder, [builder.fmul(own, spread, flags=_FUSED) for own in groups]
        )

    return lanes(lanes, types.float32), generate


def _prefetch(context: Any, array: Any, entry: Any, byte: Any) -> Any:
    """Start to fetch a byte of `array[entry]`. It is only a hint, so that may lie past the end."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        if builder.module.triple.startswith("nvptx"):  # a GPU hides the wait behind other threads
            return
        first = _at(context, builder, array, arguments[0], arguments[1], _BYTE)
        address = builder.gep(first, [arguments[2]])
        kind = ir.FunctionType(ir.VoidType(), [address.type, _LANE, _LANE, _LANE])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(hint, [address, _LANE(0), _LANE(3), _LANE(1)])  # read, keep close, data

    return types.void(array, types.int64, types.int64), generate


def _write_eight_bits(context: Any, row: Any, start: Any, bits: Any) -> Any:
    """`row[start + n] = bits >> n & 1` for n below 8, into int8."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        flags, small = ir.VectorType(ir.IntType(1), 8), ir.VectorType(_BYTE, 8)
        spread = builder.zext(builder.bitcast(builder.trunc(arguments[2], _BYTE), flags), small)
        builder.store(
            spread, _at(context, builder, row, arguments[0], arguments[1], small), align=1
        )

    return types.void(row, types.int64, types.uint64), generate


load: Any = intrinsic(prefer_literal=True)(_load)
zeros: Any = intrinsic(prefer_literal=True)(_zeros)
prefetch: Any = intrinsic(_prefetch)
store: Any = intrinsic(_store)
plus: Any = intrinsic(_plus)
times: Any = intrinsic(_times)
write_eight_bits: Any = intrinsic(_write_eight_bits)
