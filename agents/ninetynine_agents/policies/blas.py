"""Keeping numpy's matrix products on one thread.

A policy's products are small. Its threads would gain little, and while they wait for each other
they spin, which on a busy machine makes a policy many times slower.
"""

import contextlib
import functools
from collections.abc import Iterator
from typing import Any

from threadpoolctl import ThreadpoolController


@functools.cache
def _libraries() -> Any:
    return ThreadpoolController().select(user_api="blas").lib_controllers


@contextlib.contextmanager
def one_thread() -> Iterator[None]:
    """A caller that finds one thread restores nothing, so calls from several threads may cross."""
    before = [(own, count) for own in _libraries() if (count := own.get_num_threads()) > 1]
    for library, _ in before:
        library.set_num_threads(1)
    try:
        yield
    finally:
        for library, count in before:
            library.set_num_threads(count)
