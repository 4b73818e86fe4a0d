"""How functions are compiled and cached."""

import contextlib
import functools
import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.runtime.nrt import rtsys
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

# Compiled code never allocates, so it needs no reference counts; the caller passes every buffer.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


def inlined(function: Function) -> Function:
    """Mark a piece of compiled code that is folded into each compiled caller."""
    register_jitable(forceinline=True, **_OPTIONS)(function)
    return function


def compiled(function: Function) -> Function:
    """Mark compiled code that Python calls. It releases the GIL and is cached on disk.

    It may use `inlined` functions and constants from its own folder and from the engine's.
    """
    # numba notices edits only to a function's own file, not to what it inlined. It names cache
    # files after the function, so a name that carries a digest of the sources never goes stale.
    folder = Path(function.__code__.co_filename).parent
    function.__qualname__ += f"_{_digest(Path(__file__).parent)}{_digest(folder)}"
    try:
        dispatcher: Any = numba.njit(cache=True, nogil=True, **_OPTIONS)(function)
    except RuntimeError:  # nowhere to write a cache: compile at every start
        return cast(Function, numba.njit(nogil=True, **_OPTIONS)(function))
    with contextlib.suppress(AttributeError):  # a numba that caches otherwise only starts slower
        _load_without_compiler(dispatcher._cache)
    return cast(Function, dispatcher)


def _load_without_compiler(cache: Any) -> None:
    """numba imports all that it can compile before it reads a cache, which is half of a start.

    Cached code needs only the runtime. A function that is not cached still loads the rest.
    """
    load, guard = cache._load_overload, cache._guard_against_spurious_io_errors

    def load_overload(signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        with guard():
            return load(signature, context)

    cache.load_overload = load_overload


@functools.cache
def _digest(folder: Path) -> str:
    sources = b"".join(path.read_bytes() for path in sorted(folder.glob("*.py")))
    return hashlib.blake2b(sources, digest_size=4).hexdigest()
