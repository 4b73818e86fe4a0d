"""Sharing a batch's games among threads."""

import functools
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

Result = TypeVar("Result")
MAX_THREADS = 256
# Waking a thread costs about as much as moving this many games.
MIN_GAMES_PER_THREAD = 2048
_EVERY_ROW = slice(None)


@functools.cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One pool for each process, since a forked child inherits a pool but not its threads."""
    return ThreadPoolExecutor(MAX_THREADS, thread_name_prefix="ninetynine")


def in_shares(work: Callable[[slice], Result], count: int, threads: int) -> list[Result]:
    """Run `work` on consecutive shares of `count` rows, and return the results in order."""
    if threads == 1 or count < 2 * MIN_GAMES_PER_THREAD:
        return [work(_EVERY_ROW)]
    threads = min(threads, count // MIN_GAMES_PER_THREAD)
    shares = [slice(count * n // threads, count * (n + 1) // threads) for n in range(threads)]
    others = [_pool(os.getpid()).submit(work, share) for share in shares[1:]]
    try:
        first = work(shares[0])
    finally:
        wait(others)
    return [first, *(other.result() for other in others)]
