"""Sharing a batch's games among threads."""

import functools
import os
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

Result = TypeVar("Result")
MAX_THREADS = 256
# Waking a thread costs about as much as moving this many games.
MIN_GAMES_PER_THREAD = 2048
QUICK_WORK = 8 * MIN_GAMES_PER_THREAD  # the same, for work that only reads a game
# A large batch has many shares, so that a thread which wakes late or has a slower core takes fewer.
_GAMES_PER_SHARE = 16_384


@functools.cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One pool for each process, since a forked child inherits a pool but not its threads."""
    return ThreadPoolExecutor(MAX_THREADS, thread_name_prefix="ninetynine")


def in_shares(
    work: Callable[..., Result],
    count: int,
    arguments: tuple[object, ...],
    threads: int,
    least: int = MIN_GAMES_PER_THREAD,
) -> list[Result]:
    """The results of `work(first, last, *arguments)` on consecutive shares of `count` rows."""
    if threads == 1 or count < 2 * least:
        return [work(0, count, *arguments)]
    threads = min(threads, count // least)
    parts = threads * max(1, count // (threads * _GAMES_PER_SHARE))
    results: dict[int, Result] = {}
    unclaimed = deque(range(parts))

    def work_while_any_is_left() -> None:
        while (part := _claim(unclaimed)) is not None:
            results[part] = work(count * part // parts, count * (part + 1) // parts, *arguments)

    pool = _pool(os.getpid())
    helpers = [pool.submit(work_while_any_is_left) for _ in range(threads - 1)]
    try:
        work_while_any_is_left()
    finally:
        started = [helper for helper in helpers if not helper.cancel()]
        wait(started)
    for helper in started:
        helper.result()  # raises what it raised
    return [results[part] for part in range(parts)]


def _claim(unclaimed: deque[int]) -> int | None:
    try:
        return unclaimed.popleft()
    except IndexError:
        return None
