"""Where seeds are trained: in this process, on local workers, or on Ray."""

import contextlib
import signal
from collections.abc import Iterator
from concurrent.futures import Future
from pathlib import Path
from typing import Any, Protocol

import loky

from ninetynine_agents.evaluation.worker_pool import WorkerPool
from ninetynine_env.errors import NinetyNineError, require_extra
from ninetynine_training.algorithms.hardware import choose_threads
from ninetynine_training.recipes.recipe import Recipe
from ninetynine_training.runs.seed_worker import (
    Answer,
    DistantSeedWorker,
    Order,
    SeedWorker,
    files_to_resume,
)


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
            stack.enter_context(connected_to_ray(ray, cores))
            needs, room = _room_on_ray(recipe)
            places = [_OnRay(needs) for _ in range(min(seeds, workers or room))]
        elif workers is not None and workers > 1:
            places = [_OnLocalWorker() for _ in range(min(seeds, workers))]
        else:
            places = [_Here()]
        for place in places:
            stack.callback(place.close)
        yield places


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
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # a job scheduler sends it to every process


def _obey(order: Order) -> Answer:
    return _worker.obey(order)


class _OnRay:
    def __init__(self, needs: dict[str, int]) -> None:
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


def _room_on_ray(recipe: Recipe) -> tuple[dict[str, int], int]:
    """What one run needs, and how many such the cluster holds."""
    import ray

    has, threads = ray.cluster_resources(), choose_threads(recipe.threads)
    device = recipe.device.lower()
    gpus = int(device.startswith(("cuda", "gpu")) or (device == "auto" and "GPU" in has))
    room = min(has.get("CPU", 0) // threads, has.get("GPU", 0) if gpus else float("inf"))
    if room < 1:  # Ray would wait for ever
        raise NinetyNineError(
            f"A run needs {threads} of Ray's CPUs and {gpus} of its GPUs, and it has "
            f"{has.get('CPU', 0):g} and {has.get('GPU', 0):g}. Change the threads or the device."
        )
    return {"num_cpus": threads, "num_gpus": gpus}, int(room)
