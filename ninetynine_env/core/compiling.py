"""How functions are compiled and cached."""

# mypy: allow-untyped-calls

import contextlib
import functools
import hashlib
from collections.abc import Callable
from pathlib import Path
from types import FunctionType
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache, NullCache
from numba.core.runtime.nrt import rtsys
from numba.extending import overload, register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

# Compiled code never allocates, so it needs no reference counts; the caller passes every buffer.
_OPTIONS: Any = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_njit: Any = numba.njit  # its stubs lack some options
INLINED_OPTIONS: Any = _OPTIONS | {"forceinline": True}


def inlined(function: Function) -> Function:
    """Mark a piece of compiled code that is folded into each caller. Python must not call it."""
    return cast(Function, _njit(no_cpython_wrapper=True, **INLINED_OPTIONS)(function))


def seldom(function: Function) -> Function:
    """Like `inlined`, but called: a copy at each use would slow compiling, and not speed play."""
    return cast(Function, _njit(no_cpython_wrapper=True, **_OPTIONS)(function))


def spliced(function: Function) -> Function:
    """Like `inlined`, but its source goes into each caller. numba optimises every function with
    all that it calls, so this is quicker to compile for one that has few callers or calls much."""
    return cast(Function, _njit(no_cpython_wrapper=True, inline="always", **_OPTIONS)(function))


def extension(function: Function) -> Function:
    """Like `seldom`, for what only the rules beyond version 1 reach. With the tables of an earlier
    version it is the constant False, so those rules cost other games nothing, to compile or play.
    """

    def choose(*kinds: Any) -> Callable[..., Any]:
        may_reach = any("is_extended" in getattr(kind, "fields", ()) for kind in kinds)
        return function if may_reach else lambda *_: False

    overload(function, jit_options=_OPTIONS, strict=False)(choose)
    return function


def also_interpreted(function: Function) -> Function:
    """Like `inlined`, but Python may call it too, and then runs it as it stands."""
    register_jitable(**INLINED_OPTIONS)(function)
    return function


def compiled(function: Function, keeps_gil: bool = False) -> Function:
    """Mark compiled code that Python calls. It releases the GIL and is cached on disk.

    It may use `inlined` functions and constants from its own folder, `core` and `engine`.
    """
    dispatcher: Any = _njit(nogil=not keeps_gil, **_OPTIONS)(function)
    dispatcher._cache = _Cache(function)  # noqa: SLF001 (numba has no setting for its cache)
    return cast(Function, dispatcher)


def quick(function: Function) -> Function:
    """Like `compiled`, for work that is over sooner than the GIL could be handed on."""
    return compiled(function, keeps_gil=True)


class Direct(dict[int, Callable[..., Any]]):
    """`Direct(function)[version](*arguments)` calls a `compiled` function without finding the
    arguments' types, which is most of the cost of a small call. They must never differ within a
    version of the tables."""

    def __init__(self, function: Any) -> None:
        self._function = function

    def __missing__(self, version: int) -> Callable[..., Any]:
        def first_call(*arguments: Any) -> Any:
            self[version] = self._function.compile(tuple(map(numba.typeof, arguments)))
            return self[version](*arguments)

        return first_call


class _Cache(NullCache):
    """numba's cache, with files of their own for each build. One that fails costs only time.

    numba would number a function's builds in one index, so that two writers can take the same
    number, and it would notice edits only to the function's own file, not to what that inlined.
    """

    def __init__(self, function: Any) -> None:
        self._function = function
        folder = Path(function.__code__.co_filename).parent
        core = Path(__file__).parent
        self._sources = [_sources_digest(own) for own in (core, core.parent / "engine", folder)]

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # The public `load_overload` first imports all that numba can compile, which nearly doubles
        # the time of a start. Cached code needs only the runtime.
        rtsys.initialize(target_context)
        with contextlib.suppress(Exception):  # a damaged pickle can raise anything
            files = self._files(sig, target_context.codegen())
            return files._load_overload(sig, target_context)  # noqa: SLF001
        return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with contextlib.suppress(OSError, RuntimeError):  # a full disk, or nowhere to write
            files = self._files(sig, data.codegen)
            files.flush()
            files.save_overload(sig, data)

    def _files(self, signature: Any, codegen: Any) -> FunctionCache:
        """They are named after the function, so name a copy of it after the build."""
        build = self._sources, numba.__version__, codegen.magic_tuple(), signature
        named = FunctionType(self._function.__code__, {})
        named.__qualname__ += f"_{_digest(repr(build).encode())}"
        return FunctionCache(named)


@functools.cache
def _sources_digest(folder: Path) -> str:
    return _digest(b"".join(path.read_bytes() for path in sorted(folder.rglob("*.py"))))


def _digest(content: bytes) -> str:
    return hashlib.blake2b(content, digest_size=8).hexdigest()
