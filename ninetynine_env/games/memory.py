"""Refusing more games than memory can hold."""

import functools
import os
from collections.abc import Callable
from typing import ParamSpec, TypeVar

from ninetynine_env.errors import NinetyNineError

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
