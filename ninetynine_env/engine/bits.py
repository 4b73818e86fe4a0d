"""Sets of actions or seats, held as the bits of one word."""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from ninetynine_env.engine.compiling import inlined


def _count_bits(context: Any, bits: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.uint64), generate


count_bits: Any = intrinsic(_count_bits)  # one processor instruction


@inlined
def has_bit(bits: Any, position: int) -> bool:
    return bool(np.uint64(bits) >> np.uint64(position) & np.uint64(1))


@inlined
def lowest_bit(bits: Any) -> int:
    position: int = count_bits(~bits & (bits - np.uint64(1)))
    return position


@inlined
def nth_bit(bits: Any, n: int) -> int:
    """The position of the set bit that has `n` set bits below it."""
    one = np.uint64(1)
    # Most hands have four actions or fewer. A fixed count spares the processor a guess at `n`.
    for dropped in range(3):
        bits &= bits - np.uint64(dropped < n)
    for _ in range(3, n):
        bits &= bits - one
    return lowest_bit(bits)
