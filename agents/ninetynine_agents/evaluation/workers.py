"""Executors for shards and for training runs, and how entrants travel to their processes."""

import collections
import contextlib
import functools
import gc
import itertools
import os
import pickle
import signal
import sys
import sysconfig
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent import futures
from concurrent.futures import BrokenExecutor, Executor, Future
from dataclasses import replace
from importlib import metadata
from multiprocessing import resource_tracker
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar

import cloudpickle

from ninetynine_agents.evaluation.entrants import Entrant, enter
from ninetynine_agents.fingerprints import code_of
from ninetynine_env.errors import NinetyNineError, whole_number

Value = TypeVar("Value")
MAX_WORKERS = 256
TRIES = 3  # at one piece of work, when workers die
QUEUED_PER_WORKER = 4
# A worker's matrices are small, and it already has a core to itself.
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
# loky would replace a worker that grows by 300 MB, and lose whatever it holds.
_ENVIRONMENT = {"LOKY_MAX_MEMORY_LEAK_SIZE": "1e18", **ONE_THREAD}

_state: Any = None  # in a local worker
_OUR_PACKAGES = ("ninetynine_env", "ninetynine_agents", "ninetynine_training", "ninetynine_cli")


class Workers(Executor):
    """An executor that passes `state` as each call's first argument. This one has no processes.

    The others send each process its own copy once. If a process dies, its calls raise
    `BrokenExecutor`. A call after `shutdown` starts a local worker or an actor afresh.
    """

    def __init__(self, state: object) -> None:
        self._state = state

    def submit(self, function: Callable[..., Value], /, *arguments: Any) -> Future[Value]:  # type: ignore[override]
        future: Future[Value] = Future()
        future.set_result(function(self._state, *arguments))
        return future

    def capacity(self) -> int:
        """How many calls to have submitted at once."""
        return 1

    def map(  # type: ignore[override]
        self, function: Callable[..., Value], tasks: Iterable[Any], meanwhile: Callable[[], object]
    ) -> Iterator[Value]:
        """Results in order, with a call of `meanwhile` for each second's wait.

        Tasks are drawn only as needed, and tried again if a worker dies.
        """
        waiting, deaths = iter(tasks), 0
        queue: collections.deque[tuple[Any, Future[Value]]] = collections.deque()
        while True:
            for task in itertools.islice(waiting, max(0, self.capacity() - len(queue))):
                queue.append((task, self.submit(function, task)))
            if not queue:
                return
            while not futures.wait([queue[0][1]], timeout=1).done:
                meanwhile()
            deaths = deaths + 1 if _died(queue[0][1]) else 0
            if deaths in (0, TRIES):  # the last try raises
                yield queue.popleft()[1].result()
            else:
                queue = collections.deque(
                    (task, self.submit(function, task) if own.done() and _died(own) else own)
                    for task, own in queue
                )


def _died(future: Future[Any]) -> bool:
    return isinstance(future.exception(), BrokenExecutor)


def cause_of(error: Exception) -> str:
    """What Ray says of a dead worker, in brackets. loky can only guess, and at length."""
    return f" ({error})" if type(error) is BrokenExecutor else ""


def checked_count(workers: int | None) -> int | None:
    return None if workers is None else whole_number("workers", workers, 1, MAX_WORKERS)


class LocalWorkers(Workers):
    """Processes that end with their parent. loky's need no main guard, and run from notebooks."""

    def __init__(self, state: object, count: int) -> None:
        # As bytes, so that a worker imports what the state needs only after `_begin` has set it up.
        self._state, self._count = pickle.dumps(state), count
        self._pool: Any = None
        self._pending: list[Future[Any]] = []

    def submit(self, function: Callable[..., Value], /, *arguments: Any) -> Future[Value]:  # type: ignore[override]
        import loky

        if any(own.done() and _died(own) for own in self._pending):  # one death breaks the pool
            self.shutdown()
        if self._pool is None:
            start = _lifeline()[0], self._state
            self._pool = loky.ProcessPoolExecutor(
                self._count, initializer=_begin, initargs=start, env=_ENVIRONMENT
            )
        # The call counts as pending before it is sent, in case Ctrl-C comes between.
        self._pending = [*(own for own in self._pending if not own.done()), Future()]
        try:
            with _holding_ctrl_c():
                self._pending[-1] = self._pool.submit(_call, function, *arguments)
        except BrokenExecutor as error:
            self._pending[-1].set_exception(error)
        return self._pending[-1]

    def capacity(self) -> int:
        return self._count * QUEUED_PER_WORKER

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = True) -> None:
        """Busy workers are killed, and idle ones leave by themselves."""
        if self._pool is not None:
            busy = not all(own.done() for own in self._pending)
            self._pool.shutdown(wait, kill_workers=busy and cancel_futures)
            self._pool, self._pending = None, []


@functools.cache
def _lifeline() -> Any:
    """Only this program holds the pipe's second end, which the system closes however it dies."""
    import loky

    return loky.backend.get_context().Pipe(duplex=False)


@contextlib.contextmanager
def _holding_ctrl_c() -> Iterator[None]:
    """A worker started meanwhile inherits the hold, so Ctrl-C cannot break its imports."""
    if sys.platform == "win32":
        yield
        return
    resource_tracker.ensure_running()  # starting it later would lift the hold
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _begin(lifeline: Any, state: bytes) -> None:
    global _state
    # A terminal or a scheduler signals every process, and the parent acts for all.
    for name in {"SIGINT", "SIGTERM", "SIGHUP"} & signal.Signals.__members__.keys():
        signal.signal(signal.Signals[name], lambda *_: None)
    if sys.platform != "win32":
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])
    threading.Thread(target=_exit_with_parent, args=(lifeline,), daemon=True).start()
    gc.set_threshold(100_000)  # importing torch makes many objects and no garbage
    _state = pickle.loads(state)


def _exit_with_parent(lifeline: Any) -> None:
    with contextlib.suppress(EOFError, OSError):
        lifeline.recv_bytes()
    os._exit(1)


def _call(function: Callable[..., Value], *arguments: Any) -> Value:
    return function(_state, *arguments)


def pack(entrants: Sequence[Entrant]) -> bytes:
    """Weights and users' code travel, so no disk is shared. Each agent is sent once."""
    distinct = {id(entrant.agent): entrant for entrant in entrants}
    agents = {key: _packed(entrant) for key, entrant in distinct.items()}
    packed = agents, [(id(own.agent), own.name, own.rules) for own in entrants]
    return pickle.dumps((metadata.version("ninetynine-env"), pickle.dumps(packed)))


def _packed(entrant: Entrant) -> bytes:
    registered = cloudpickle.list_registry_pickle_by_value()
    modules = [module for module in _own_modules(entrant) if module.__name__ not in registered]
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        return bytes(cloudpickle.dumps(entrant))
    except Exception as error:
        if entrant.source is not None:  # the worker may still be able to load it for itself
            return pickle.dumps((entrant.name, entrant.identity, entrant.source, entrant.rules))
        raise NinetyNineError(
            f"{entrant.name} cannot be sent to workers ({type(error).__name__}: {error}). Name it "
            "as file.py:attr, so that each loads its own, or play without workers."
        ) from error
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)


def _own_modules(entrant: Entrant) -> Iterator[ModuleType]:
    """The module that defines a user's agent, and those imported from the same folder."""
    home = sys.modules.get(code_of(entrant.agent).__module__)
    if home is None or (home_file := _own_file(home)) is None:
        return
    depth = home.__name__.count(".") + (home_file.name == "__init__.py")
    folder = home_file.parents[min(depth, len(home_file.parents) - 1)]
    for name, module in list(sys.modules.items()):
        file = _own_file(module)
        if file and file.is_relative_to(folder) and module.__name__ == name:
            yield module


def _own_file(module: object) -> Path | None:
    """Where a module's source is, unless it is an installed library, which workers have too."""
    names = vars(module) if isinstance(module, ModuleType) else {}
    file = names.get("__file__")
    if not isinstance(file, str) or not file.endswith(".py"):
        return None
    installed = "-packages" in file or file.startswith(_standard_library())
    return None if installed or names["__name__"].startswith(_OUR_PACKAGES) else Path(file)


@functools.cache
def _standard_library() -> str:
    return sysconfig.get_path("stdlib")


@functools.lru_cache(maxsize=1)
def unpack(parcel: bytes) -> list[Entrant]:
    """A worker does this once, and not for each shard."""
    sent, content = pickle.loads(parcel)
    if sent != (here := metadata.version("ninetynine-env")):
        raise NinetyNineError(f"A worker has ninetynine {here}, not {sent}. Install the same one.")
    agents, entries = pickle.loads(content)
    distinct = {key: _unpacked_entrant(packed) for key, packed in agents.items()}
    return [replace(distinct[key], name=name, rules=rules) for key, name, rules in entries]


def _unpacked_entrant(packed: bytes) -> Entrant:
    try:
        entrant = pickle.loads(packed)
    except Exception as error:
        raise NinetyNineError(
            f"A worker could not load an entrant ({type(error).__name__}: {error}). Workers need "
            "the libraries that it imports."
        ) from None
    if isinstance(entrant, Entrant):
        return entrant
    name, identity, source, rules = entrant
    try:
        # Its rules were checked where it was first loaded.
        [loaded] = enter([(name, source)], rules, allow_other_rules=True)
    except NinetyNineError as error:
        raise NinetyNineError(
            f"{name} cannot be pickled, so each worker must load it, and one could not: {error}"
        ) from None
    if loaded.identity != identity:
        raise NinetyNineError(
            f"{name} cannot be pickled, so each worker must load it, and one found another agent "
            f"at {source}. Give every worker the same file at the same path, and do not edit it."
        )
    return loaded
