"""Where seeds are trained: in this process, on local workers, or on Ray."""

import contextlib
import math
import re
import signal
from collections.abc import Iterator
from concurrent.futures import Future
from pathlib import Path
from typing import Any, Protocol

import loky
import torch

from ninetynine_agents.evaluation.worker_pool import WorkerPool
from ninetynine_env.errors import NinetyNineError, require_extra
from ninetynine_training.algorithms.trainer import choose_device, choose_threads
from ninetynine_training.recipe import Recipe
from ninetynine_training.runs.seed_worker import (
    Answer,
    DistantSeedWorker,
    Order,
    SeedWorker,
    files_to_resume,
)
from ninetynine_training.runs.train import HANGUPS


class Place(Protocol):
    """Somewhere that trains one seed at a time."""

    deaths: tuple[type[Exception], ...]  # what an answer raises if the worker died

    def send(self, order: Order) -> Future[Answer]: ...

    def close(self) -> None:
        """End the worker. Another order starts a new one."""


@contextlib.contextmanager
def open_places(
    recipe: Recipe, seeds: int, workers: int | None, ray: str | None
) -> Iterator[list[Place]]:
    with contextlib.ExitStack() as stack:
        places: list[Place]
        if ray is not None:
            require_extra("ray", "ray")
            from ninetynine_agents.evaluation.ray_backend import connected_to_ray

            cores = workers and workers * choose_threads(recipe.threads)
            on_gpu = is_local(ray) and choose_device(recipe.device).type == "cuda"
            gpus = torch.cuda.device_count() if on_gpu else 0
            stack.enter_context(connected_to_ray(ray, cores, gpus))
            needs, count = _room_on_ray(recipe, min(seeds, workers or seeds))
            places = [_OnRay(needs) for _ in range(count)]
        elif workers is not None and workers > 1:
            places = [_OnLocalWorker() for _ in range(min(seeds, workers))]
        else:
            places = [_Here()]
        for place in places:
            stack.callback(place.close)
        yield places


def is_local(ray: object) -> bool:
    return isinstance(ray, str) and ray.strip().lower() == "local"


class _Here:
    deaths: tuple[type[Exception], ...] = ()

    def __init__(self) -> None:
        self._worker = SeedWorker()

    def send(self, order: Order) -> Future[Answer]:
        answer: Future[Answer] = Future()
        answer.set_result(self._worker.obey(order))
        return answer

    def close(self) -> None:
        pass


class _OnLocalWorker:
    """A pool of one, so that every order reaches the process that holds the run."""

    deaths: tuple[type[Exception], ...] = (loky.BrokenProcessPool,)

    def __init__(self) -> None:
        self._pool = WorkerPool(1, _leave_stopping_to_the_parent)

    def send(self, order: Order) -> Future[Answer]:
        try:
            return self._pool.submit(_obey, order)
        except loky.BrokenProcessPool as error:  # it died between two orders
            answer: Future[Answer] = Future()
            answer.set_exception(error)
            return answer

    def close(self) -> None:
        self._pool.close(kill=True)


_worker = SeedWorker()  # in a local worker


def _leave_stopping_to_the_parent() -> None:
    for number in signal.SIGTERM, *HANGUPS:  # a scheduler or a terminal sends it to every process
        signal.signal(number, signal.SIG_IGN)


def _obey(order: Order) -> Answer:
    return _worker.obey(order)


class _OnRay:
    def __init__(self, needs: dict[str, Any]) -> None:
        import ray

        self._ray: Any = ray
        self.deaths: tuple[type[Exception], ...] = (ray.exceptions.RayError,)
        self._kind = self._ray.remote(**needs)(DistantSeedWorker)
        self._actor: Any = None
        self._folder: Path | None = None

    def send(self, order: Order) -> Future[Answer]:
        self._actor = self._actor or self._kind.remote(str(Path.cwd()))
        files = None if order.folder == self._folder else files_to_resume(order.folder)
        self._folder = order.folder
        answer: Future[Answer] = self._actor.obey.remote(order, files).future()
        return answer

    def close(self) -> None:
        if self._actor is not None:
            self._ray.kill(self._actor)
        self._actor = self._folder = None


def _room_on_ray(recipe: Recipe, most: int) -> tuple[dict[str, Any], int]:
    """What one run needs, and how many of `most` train at once. They share the GPUs evenly."""
    import ray

    has, threads = ray.cluster_resources(), choose_threads(recipe.threads)
    cores, gpus, device = has.get("CPU", 0), has.get("GPU", 0), recipe.device.lower()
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
