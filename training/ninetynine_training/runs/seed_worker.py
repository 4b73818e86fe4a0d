"""Training one seed a moment at a time, so that the caller can show progress and call a stop."""

import contextlib
import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import torch

from ninetynine_agents.evaluation.ray_backend import (
    RayActor,
    connected_to_ray,
    is_local,
    share_cluster,
)
from ninetynine_agents.evaluation.workers import LocalWorkers, Workers
from ninetynine_env.errors import NinetyNineError
from ninetynine_env.files import write_atomically
from ninetynine_training.algorithms.devices import choose_device, choose_threads
from ninetynine_training.recipe import Recipe
from ninetynine_training.runs.folder import RunFolder
from ninetynine_training.runs.run import Run, RunResult, restored_run

Files = dict[str, bytes | None]  # by path within a run's folder; None for one that was removed


@dataclass
class SeedUpdate:
    """`ended` once the run is saved and put away, or has failed with `error`."""

    result: RunResult | None = None
    ended: bool = True
    error: Exception | None = None
    notes: list[str] = field(default_factory=list)
    files: Files = field(default_factory=dict)


@contextlib.contextmanager
def seed_workers(
    recipe: Recipe, seeds: int, workers: int | None, ray: str | None
) -> Iterator[list[Workers]]:
    """Executors of one process each, so that every call reaches the process that holds the run."""
    most, threads = min(seeds, workers or seeds), choose_threads(recipe.threads)
    with contextlib.ExitStack() as stack:
        pools = [Workers(SeedTrainer())]
        if ray is not None:
            on_gpu = is_local(ray) and choose_device(recipe.device).type == "cuda"
            gpus = torch.cuda.device_count() if on_gpu else 0
            cluster = stack.enter_context(
                connected_to_ray(ray, workers and workers * threads, gpus)
            )
            needs, count = share_cluster(most, threads, recipe.device)
            pools = [RayActor(SeedTrainer(Path.cwd()), cluster, needs) for _ in range(count)]
        elif workers is not None and workers > 1:
            pools = [LocalWorkers(SeedTrainer(), 1) for _ in range(most)]
        yield list(map(stack.enter_context, pools))


class SeedTrainer:
    """Holds one run between calls. Given another run, it goes on from that one's checkpoint."""

    def __init__(self, working_folder: Path | None = None) -> None:
        self._run: Run | None = None
        self._working_folder, self._copy = working_folder, Path()
        self._sent: dict[str, tuple[int, int]] = {}

    def train(self, recipe: Recipe, folder: Path, seconds: float | None) -> SeedUpdate:
        """Train for `seconds`, or with None save and stop. The folder is begun and locked."""
        update, run, self._run = SeedUpdate(), self._run, None
        try:
            if run is None or run.folder.path != folder:
                run = restored_run(recipe, RunFolder(folder), update.notes.append, True)
            if seconds is not None:
                first, deadline = run.steps, time.monotonic() + seconds
                run.advance(lambda: run.steps > first and time.monotonic() >= deadline)
            update.ended = seconds is None or run.progress == 1
            update.result = run.close() if update.ended else run.result(finished=False)
            self._run = None if update.ended else run
        except NinetyNineError as error:
            update.ended = True
            update.error = NinetyNineError(f"With seed {recipe.seed}: {error}")
            update.error.__cause__ = error
        return update

    def train_copy(
        self, recipe: Recipe, folder: Path, seconds: float | None, files: Files | None
    ) -> SeedUpdate:
        """The same with no shared disk: it trains in a folder of its own, and sends what changes.

        `files` come with the first call for each run.
        """
        if files is not None:
            with contextlib.suppress(OSError):  # on another machine, relative paths are its own
                os.chdir(self._working_folder or ".")
            self._copy = Path(tempfile.mkdtemp(prefix="ninetynine-"))
            write_files(self._copy, files)
            self._sent = self._stamps()
        update = self.train(recipe, self._copy, seconds)
        before, self._sent = self._sent, self._stamps()
        for name, stamp in self._sent.items():
            if before.get(name) != stamp:
                update.files[name] = (self._copy / name).read_bytes()
        update.files |= dict.fromkeys(before.keys() - self._sent.keys())

        def as_at_home(message: object) -> str:
            return str(message).replace(str(self._copy), str(folder))

        update.notes = list(map(as_at_home, update.notes))
        update.error = update.error and NinetyNineError(as_at_home(update.error))
        if update.ended:
            shutil.rmtree(self._copy)
        return update

    def _stamps(self) -> dict[str, tuple[int, int]]:
        paths = (path for path in self._copy.rglob("*") if path.is_file())
        stats = {path.relative_to(self._copy).as_posix(): path.stat() for path in paths}
        return {name: (stat.st_mtime_ns, stat.st_size) for name, stat in stats.items()}


def files_to_resume(folder: Path) -> Files:
    return {f"resume/{path.name}": path.read_bytes() for path in folder.glob("resume/*.*")}


def write_files(folder: Path, files: Files) -> None:
    for name, content in files.items():
        if content is None:
            (folder / name).unlink(missing_ok=True)
        else:
            write_atomically(folder / name, content)
