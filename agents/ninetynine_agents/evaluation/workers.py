"""Executors for shards and for training runs: in this process, on local cores, or on Ray."""

import collections
import contextlib
import functools
import gc
import itertools
import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future
from multiprocessing import resource_tracker
from typing import Any, TypeVar

from ninetynine_agents.evaluation.ray_backend import ONE_THREAD, connected_to_ray
from ninetynine_env.errors import NinetyNineError, whole_number

Value = TypeVar("Value")
MAX_WORKERS = 256
TRIES = 3  # at one piece of work, when workers die
_QUEUED_PER_WORKER = 4
# loky would replace a worker that grows by 300 MB, and lose whatever it holds.
_ENVIRONMENT = {"LOKY_MAX_MEMORY_LEAK_SIZE": "1e18", **ONE_THREAD}

_state: Any = None  # in a local worker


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

    def map(self, function: Callable[..., Value], tasks: Iterable[Any]) -> Iterator[Value]:  # type: ignore[override]
        """Results in order. Tasks are drawn only as needed, and tried again if a worker dies."""
        waiting, deaths = iter(tasks), 0
        queue: collections.deque[tuple[Any, Future[Value]]] = collections.deque()
        while True:
            for task in itertools.islice(waiting, max(0, self.capacity() - len(queue))):
                queue.append((task, self.submit(function, task)))
            if not queue:
                return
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


def open_workers(
    state: Value, count: int | None, ray: str | None, pack: Callable[[Value], object]
) -> Workers:
    """Workers that share out the calls. Other processes are sent what `pack` makes of the state."""
    count = checked_count(count)
    if ray is not None:
        return RayWorkers(pack(state), count, ray)
    return LocalWorkers(pack(state), count) if count and count > 1 else Workers(state)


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
        return self._count * _QUEUED_PER_WORKER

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


class RayWorkers(Workers):
    """Each call is a task of one core, so a cluster may grow or be shared."""

    def __init__(self, state: object, count: int | None, address: str) -> None:
        with contextlib.ExitStack() as stack:
            self._ray = stack.enter_context(connected_to_ray(address, count))
            self._state, self._count = self._ray.put(state), count
            self._task = self._ray.remote(_apply)
            self._pending: dict[Future[Any], Any] = {}
            self._connection = stack.pop_all()

    def submit(self, function: Callable[..., Value], /, *arguments: Any) -> Future[Value]:  # type: ignore[override]
        reference = self._task.remote(function, self._state, *arguments)
        self._pending = {own: task for own, task in self._pending.items() if not own.done()}
        self._pending[future := _future_of(reference)] = reference
        return future

    def capacity(self) -> int:
        """Ray runs all that it has cores for, so only a short queue keeps to fewer."""
        cores = max(1, int(self._ray.cluster_resources().get("CPU", 1)))
        return self._count if self._count and self._count < cores else cores * _QUEUED_PER_WORKER

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = True) -> None:
        with self._connection:
            while self._pending and cancel_futures:
                self._ray.cancel(self._pending.popitem()[1])


def _apply(function: Callable[..., Value], *arguments: Any) -> Value:
    return function(*arguments)


class RayActor(Workers):
    """One process with these `resources`, whose state lasts from call to call."""

    def __init__(self, state: object, ray: Any, resources: dict[str, Any]) -> None:
        self._state, self._ray, self._class = state, ray, ray.remote(**resources)(_Actor)
        self._actor: Any = None

    def submit(self, function: Callable[..., Value], /, *arguments: Any) -> Future[Value]:  # type: ignore[override]
        self._actor = self._actor or self._class.remote(self._state)
        return _future_of(self._actor.call.remote(function, *arguments))

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = True) -> None:
        if self._actor is not None:
            self._ray.kill(self._actor)
            self._actor = None


class _Actor:
    def __init__(self, state: object) -> None:
        self._state = state

    def call(self, function: Callable[..., Value], *arguments: Any) -> Value:
        return function(self._state, *arguments)


def _future_of(reference: Any) -> Future[Any]:
    """Our own errors pass as they are. Any other is the fault of a worker or its node."""
    future: Future[Any] = Future()

    def relay(done: Future[Any]) -> None:
        if (error := done.exception()) is None:
            future.set_result(done.result())
        elif isinstance(cause := getattr(error, "cause", None) or error, NinetyNineError):
            future.set_exception(cause)
        else:
            words = [type(cause).__name__, *str(cause).strip().splitlines()[-1:]]
            future.set_exception(BrokenExecutor(": ".join(words)))

    reference.future().add_done_callback(relay)
    return future
