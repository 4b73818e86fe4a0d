"""Shards on Ray, which plays a shard again if its worker dies."""

import collections
import contextlib
import itertools
import logging
import signal
import socket
import threading
from collections.abc import Iterable, Iterator, Sequence
from typing import Any
from urllib.parse import urlsplit

import ray

from ninetynine_agents.evaluation.entrants import Entrant
from ninetynine_agents.evaluation.ray_patch import on_loopback, without_api_server
from ninetynine_agents.evaluation.serialize import ONE_THREAD, pack, play_packed
from ninetynine_agents.evaluation.shards import Outcome, Task
from ninetynine_env.errors import NinetyNineError, brief

_QUEUED_PER_CORE = 4
_RETRIES = 5
_SECONDS_TO_CONNECT = 5
_OBJECT_STORE_BYTES = 512 * 2**20  # Ray would otherwise set aside a third of the memory
_ENVIRONMENT = {"RAY_USAGE_STATS_ENABLED": "0", **ONE_THREAD}
_LOOPBACK = "localhost", "127.0.0.1", "::1"


class RayWorkers:
    def __init__(self, entrants: Sequence[Entrant], workers: int | None, address: str) -> None:
        parcel = pack(entrants)
        with contextlib.ExitStack() as stack:
            stack.enter_context(connected_to_ray(address, workers))
            self._parcel, self._workers = ray.put(parcel), workers
            self._remote: Any = ray.remote(max_retries=_RETRIES)(play_packed)
            self._queued: collections.deque[Any] = collections.deque()
            self._connection = stack.pop_all()

    def play(self, tasks: Iterable[Task]) -> Iterator[Outcome]:
        waiting = iter(tasks)
        while True:
            for task in itertools.islice(waiting, max(0, self._most_queued() - len(self._queued))):
                self._queued.append(self._remote.remote(self._parcel, task))
            if not self._queued:
                return
            try:
                outcome = ray.get(self._queued[0])
            except ray.exceptions.RayError as error:
                cause = getattr(error, "cause", None) or error
                if isinstance(cause, NinetyNineError):
                    raise cause from None
                said = ": ".join([type(cause).__name__, *str(cause).strip().splitlines()[-1:]])
                raise NinetyNineError(
                    f"Ray could not play a shard ({said}). Check that every node has memory to "
                    "spare and this version of ninetynine."
                ) from error
            self._queued.popleft()
            yield outcome

    def close(self) -> None:
        with self._connection:
            while self._queued:
                ray.cancel(self._queued.pop())

    def _most_queued(self) -> int:
        """Asked each time, since a cluster may grow. Ray runs all that it has cores for."""
        cores = max(1, int(ray.cluster_resources().get("CPU", 1)))
        return (
            self._workers if self._workers and self._workers < cores else cores * _QUEUED_PER_CORE
        )


@contextlib.contextmanager
def connected_to_ray(address: str, cores: int | None, gpus: int = 0) -> Iterator[None]:
    """If the caller is already connected to Ray, that connection is used and left open."""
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
        yield


def start_local_ray(cores: int | None, gpus: int = 0) -> None:
    """A Ray of this process's own, on loopback, with no dashboard and no usage reports."""
    with on_loopback(_ENVIRONMENT), without_api_server(), _keeping_sigterm():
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
    loopback = address != "auto" and _reach(address) in _LOOPBACK
    try:
        with (
            on_loopback(_ENVIRONMENT) if loopback else contextlib.nullcontext(),
            _keeping_sigterm(),
        ):
            ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (OSError, RuntimeError, ValueError, ray.exceptions.RayError) as error:
        raise NinetyNineError(f"Cannot connect to Ray at {address}: {error}") from error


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
