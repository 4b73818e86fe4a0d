"""Sets of actions or seats, held as the bits of one word."""

import functools
from typing import Any

import numpy as np

from ninetynine_env.core.compiling import inlined

_ONE = np.uint64(1)
_PAIRS, _FOURS, _EIGHTS, _BYTES = (np.uint64((2**64 - 1) // n) for n in (3, 5, 17, 255))


@inlined
def _popcount(word: Any) -> int:
    """LLVM makes one instruction of this, but only for a whole word."""
    word -= word >> _ONE & _PAIRS
    word = (word & _FOURS) + (word >> np.uint64(2) & _FOURS)
    word = (word + (word >> np.uint64(4))) & _EIGHTS
    return np.int64(word * _BYTES >> np.uint64(56))  # type: ignore[return-value]


@inlined
def count_bits(bits: Any) -> int:
    return _popcount(np.uint64(bits))


@inlined
def lowest_bit(bits: Any) -> int:
    """Its position, or 64 in an empty set."""
    word = np.uint64(bits)
    return _popcount(~word & (word - _ONE))


@inlined
def has_bit(bits: Any, position: Any) -> Any:
    return np.uint64(bits) >> np.uint64(position) & _ONE == _ONE


@inlined
def nth_bit(bits: Any, n: int) -> int:
    """The position of the set bit that has `n` set bits below it."""
    # Most hands have four actions or fewer. A fixed count spares the processor a guess at `n`.
    for dropped in range(3):
        bits &= bits - np.uint64(dropped < n)
    for _ in range(3, n):
        bits &= bits - _ONE
    return lowest_bit(bits)


@inlined
def bits_of(mask: Any) -> Any:
    legal = np.uint64(0)
    for action in range(len(mask)):
        legal |= np.uint64(mask[action] != 0) << np.uint64(action)
    return legal


@functools.lru_cache(maxsize=2**14)
def set_bits(bits: int) -> tuple[int, ...]:
    """For Python: the members of a set, ascending."""
    return tuple(number for number in range(bits.bit_length()) if bits >> number & 1)
