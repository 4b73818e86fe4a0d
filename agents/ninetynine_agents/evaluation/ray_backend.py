"""Workers on Ray: starting or joining it, and sharing out its cores and GPUs.

Only this file touches Ray's private parts, where no option keeps Ray to this machine.
`pyproject.toml` caps Ray's version for it.
"""

import contextlib
import logging
import math
import os
import re
import signal
import socket
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Future
from typing import Any
from urllib.parse import urlsplit

from ninetynine_agents.evaluation.workers import ONE_THREAD, QUEUED_PER_WORKER, Value, Workers
from ninetynine_env.errors import NinetyNineError, brief, require_extra

_SECONDS_TO_CONNECT = 5
_OBJECT_STORE_BYTES = 512 * 2**20  # Ray would otherwise set aside a third of the memory
_LOOPBACK = "localhost", "127.0.0.1", "::1"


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
        return self._count if self._count and self._count < cores else cores * QUEUED_PER_WORKER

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


def is_local(address: object) -> bool:
    return isinstance(address, str) and address.strip().lower() == "local"


@contextlib.contextmanager
def connected_to_ray(address: str, cores: int | None, gpus: int = 0) -> Iterator[Any]:
    """Gives the `ray` module. A connection that the caller already has is used and left open."""
    require_extra("ray", "ray")
    import ray

    if not isinstance(address, str):
        raise _bad_address(address)
    address = address.strip()
    if address.lower() in ("local", "auto"):
        address = address.lower()
    with contextlib.ExitStack() as stack:
        if ray.is_initialized():
            _check_connected_to(address)
        else:
            stack.callback(ray.shutdown)
            if address == "local":
                start_local_ray(cores, gpus)
            else:
                connect_to_ray(address)
        yield ray


def start_local_ray(cores: int | None, gpus: int = 0) -> None:
    """A Ray of this process's own, on loopback, with no dashboard and no usage reports."""
    import ray
    from ray._private.node import Node

    # Even with the dashboard and reports off, that server asks the cloud's metadata addresses
    # where it is running. Tasks do not need it.
    no_server = _replaced(Node, "start_api_server", lambda *_, **__: None)
    with _on_loopback(), no_server, _keeping_sigterm():
        ray.init(
            "local",
            num_cpus=cores,
            num_gpus=gpus,
            resources={"TPU": 0},  # looking into a TPU asks the metadata address too
            object_store_memory=_OBJECT_STORE_BYTES,
            include_dashboard=False,
            logging_level=logging.ERROR,
            log_to_driver=False,
        )


def connect_to_ray(address: str) -> None:
    """Join a running Ray, or say at once why that cannot be done."""
    import ray

    loopback = address != "auto" and _reach(address) in _LOOPBACK
    try:
        with _on_loopback() if loopback else contextlib.nullcontext(), _keeping_sigterm():
            ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (OSError, RuntimeError, ValueError, ray.exceptions.RayError) as error:
        raise NinetyNineError(f"Cannot connect to Ray at {address}: {error}") from error


def share_cluster(most: int, threads: int, device: str) -> tuple[dict[str, Any], int]:
    """What one training run needs, and how many of `most` fit. They share the GPUs evenly."""
    import ray

    has, device = ray.cluster_resources(), device.lower()
    cores, gpus = has.get("CPU", 0), has.get("GPU", 0)
    numbered = re.fullmatch(r"cuda:(\d+)", device)
    on_gpu = device.startswith(("cuda", "gpu")) or (device == "auto" and gpus > 0)
    least = int(numbered[1]) + 1 if numbered else int(on_gpu)
    if cores < threads or gpus < least:  # Ray would wait for ever
        raise NinetyNineError(
            f"A run needs {threads} of Ray's CPUs and {least} of its GPUs, and it has "
            f"{cores:g} and {gpus:g}. Change the threads or the device."
        )
    count = min(most, int(cores // threads))
    needs: dict[str, Any] = {"num_cpus": threads}
    if on_gpu:  # only cores beside a GPU count, and Ray counts a GPU in ten-thousandths
        nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
        beside = sum(own.get("CPU", 0) // threads for own in nodes if own.get("GPU"))
        count = min(count, max(1, int(beside)))
        needs["num_gpus"] = 10_000 // math.ceil(count / gpus) / 10_000
    if numbered:  # Ray would hide all GPUs but one of its own choosing, and call that cuda:0
        needs["runtime_env"] = {"env_vars": {"RAY_EXPERIMENTAL_NOSET_CUDA_VISIBLE_DEVICES": "1"}}
    return needs, count


@contextlib.contextmanager
def _on_loopback() -> Iterator[None]:
    """Out of cluster mode, Ray binds to loopback and seeks no route to a public address."""
    from ray._private import ray_constants

    # Ray read its variable when it was imported, and the processes that it starts read it again.
    wanted = {ray_constants.ENABLE_RAY_CLUSTERS_ENV_VAR: "0", "RAY_USAGE_STATS_ENABLED": "0"}
    wanted |= ONE_THREAD
    before = {name: os.environ[name] for name in wanted if name in os.environ}
    with _replaced(ray_constants, "ENABLE_RAY_CLUSTER", False):
        os.environ.update(wanted)
        try:
            yield
        finally:
            for name in wanted:
                os.environ.pop(name, None)
            os.environ.update(before)


@contextlib.contextmanager
def _replaced(owner: object, name: str, value: object) -> Iterator[None]:
    if not hasattr(owner, name):  # to go on would start Ray with nothing holding it back
        raise NinetyNineError(
            f"This Ray has no {name}, so it cannot be kept to this machine. In the ninetynine "
            'checkout, install a version that fits: pip install ".[ray]"'
        )
    original = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, original)


@contextlib.contextmanager
def _keeping_sigterm() -> Iterator[None]:
    """`ray.init` puts a handler that exits at once in place of one that saves the work."""
    handler = signal.getsignal(signal.SIGTERM)
    try:
        yield
    finally:
        if callable(handler) and threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, handler)


def _check_connected_to(address: str) -> None:
    """Refuse the address of another Ray than the one that this program has joined."""
    import ray

    if address in ("local", "auto"):
        return
    host, port = _parts(address)
    if "://" in address and ray.util.client.ray.is_connected():
        return  # a client is not told the address that it dialled
    joined = ray.get_runtime_context().gcs_address
    joined_host, joined_port = _parts(joined)
    if port != joined_port or not (
        host in _LOOPBACK or _number_of(host) == _number_of(joined_host)
    ):
        raise NinetyNineError(
            f"This program is already connected to Ray at {joined}, not {address}. Give "
            '"auto" to play there, or call ray.shutdown() first.'
        )


def _number_of(host: str) -> str:
    try:
        return socket.gethostbyname(host)
    except (OSError, ValueError):
        return host


def _parts(address: str) -> tuple[str, int]:
    with contextlib.suppress(ValueError):
        parts = urlsplit(address if "://" in address else f"//{address}")
        if parts.hostname and parts.port:
            return parts.hostname, parts.port
    raise _bad_address(address)


def _reach(address: str) -> str:
    """The address's host, if it answers. Ray itself would keep trying for many minutes."""
    host, port = _parts(address)
    try:
        socket.create_connection((host, port), _SECONDS_TO_CONNECT).close()
    except ValueError:
        raise _bad_address(address) from None
    except OSError as error:
        raise NinetyNineError(
            f"Nothing answers at {address} ({error.strerror or error}). Start Ray there, or give "
            '"local" to start one on this machine.'
        ) from None
    return host


def _bad_address(address: object) -> NinetyNineError:
    return NinetyNineError(
        f'A Ray address is "local", "auto", HOST:PORT or ray://HOST:PORT, not {brief(address)}.'
    )
