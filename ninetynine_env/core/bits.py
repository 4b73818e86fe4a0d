"""Sets of actions or seats, held as the bits of one word."""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from ninetynine_env.core.compiling import inlined


def _count_bits(context: Any, bits: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.uint64), generate


def _lowest_bit(context: Any, bits: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], context.get_constant(types.boolean, False))

    return types.int64(types.uint64), generate


def _has_bit(context: Any, bits: Any, position: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.trunc(builder.lshr(*arguments), context.get_value_type(types.boolean))

    return types.boolean(types.uint64, types.uint64), generate


# Each is one processor instruction, and is not compiled again for each type of integer.
count_bits: Any = intrinsic(_count_bits)
lowest_bit: Any = intrinsic(_lowest_bit)
has_bit: Any = intrinsic(_has_bit)


@inlined
def nth_bit(bits: Any, n: int) -> int:
    """The position of the set bit that has `n` set bits below it."""
    one = np.uint64(1)
    # Most hands have four actions or fewer. A fixed count spares the processor a guess at `n`.
    for dropped in range(3):
        bits &= bits - np.uint64(dropped < n)
    for _ in range(3, n):
        bits &= bits - one
    position: int = lowest_bit(bits)
    return position
