"""One recipe trained under several seeds, to tell its effect from its luck."""

import contextlib
import dataclasses
import statistics
import threading
import warnings
from collections.abc import Callable, Sequence
from concurrent import futures
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ninetynine_agents import Policy
from ninetynine_agents.evaluation.benchmarking import MAX_SEEDS
from ninetynine_agents.evaluation.curves import mean_over_seeds
from ninetynine_agents.evaluation.ray_backend import RayActor, is_local
from ninetynine_agents.evaluation.workers import TRIES, Workers, cause_of, checked_count
from ninetynine_env.errors import NinetyNineError, whole_number
from ninetynine_env.files import PathLike, write_atomically
from ninetynine_env.mix import Mix
from ninetynine_env.seeds import MAX_SEED
from ninetynine_env.store.setups import Setups
from ninetynine_training.algorithms.devices import choose_device
from ninetynine_training.algorithms.networks import ModuleNetworks
from ninetynine_training.recipe import Recipe
from ninetynine_training.runs.folder import RUN_FILE, RunFolder, SeedsFolder
from ninetynine_training.runs.known_agents import AGENTS_FILE, KnownAgents, agents_in
from ninetynine_training.runs.measuring import Measurement, Opposition
from ninetynine_training.runs.monitoring import monitor_for, save_curve
from ninetynine_training.runs.run import RunResult
from ninetynine_training.runs.seed_worker import (
    SeedTrainer,
    SeedUpdate,
    files_to_resume,
    seed_workers,
    write_files,
)
from ninetynine_training.runs.train import (
    FREE_ON_RESUME,
    check_report,
    completed,
    resumed_recipe,
    starting_policy,
    stop_requests,
)

_SECONDS_A_CALL = 1.0


@dataclass(frozen=True)
class SeedsResult:
    """Where the runs of several seeds stand.

    Attributes:
        folder: The folder that holds a run for each seed.
        recipe: The settings that they share.
        seeds: The seeds.
        runs: A `RunResult` for each that has begun, in the same order.
    """

    folder: Path
    recipe: Recipe
    seeds: tuple[int, ...]
    runs: tuple[RunResult, ...]

    @property
    def progress(self) -> float:
        """The share of all the runs that is done, from 0 to 1."""
        return sum(run.progress for run in self.runs) / len(self.seeds)

    @property
    def finished(self) -> bool:
        """False while the runs go on, and if Ctrl-C stopped them."""
        return sum(run.finished for run in self.runs) == len(self.seeds)

    @property
    def curve(self) -> tuple[Measurement, ...]:
        """The mean win rate at each step that all runs have measured.

        Each point's `low` and `high` are the 95% interval over seeds, and `games` counts those of
        all.
        """
        if len(self.runs) < len(self.seeds):
            return ()
        curves = [{point.steps: point for point in run.curve} for run in self.runs]
        shared = sorted(set(curves[0]).intersection(*curves))
        return tuple(_mean([curve[steps] for curve in curves]) for steps in shared)

    @property
    def final(self) -> Measurement | None:
        """The mean of the runs' last measurements, once all have finished."""
        return _mean([run.curve[-1] for run in self.runs]) if self.finished else None


SeedsReport = Callable[[SeedsResult], None]


def train_seeds(
    recipe: Recipe,
    out: PathLike,
    seeds: int = 5,
    *,
    workers: int | None = None,
    ray: str | None = None,
    report: SeedsReport | None = None,
    notify: Callable[[str], None] = warnings.warn,
) -> SeedsResult:
    """Train `seeds` runs into `out/seed-N`, counting up from the recipe's seed or from 1.

    `workers` processes train at once, on this machine or on the Ray at the address `ray`. Each
    run has one thread unless the recipe says otherwise, so with `steps` its weights are the same
    wherever it is trained. `report` is called about once a second, and `notify` if a worker dies.
    Ctrl-C, SIGTERM or SIGHUP saves every run and returns them unfinished, for `resume_seeds`.
    """
    folder = SeedsFolder(out)
    folder.check_unused()
    count = whole_number("seeds", seeds, 2, MAX_SEEDS)
    settled = completed(recipe)
    first = whole_number("seed", 1 if recipe.seed is None else recipe.seed, 0, MAX_SEED - count + 1)
    recipe = dataclasses.replace(settled, seed=first)
    start = starting_policy(recipe)
    _check(recipe, workers, ray, report)
    agents = KnownAgents(folder.path, recipe)
    agents.learn(agents_in(recipe))
    with seed_workers(recipe, count, workers, ray) as pools, folder.locked():
        folder.check_unused()
        folder.count = count
        folder.begin(recipe, start)
        agents.save()
        return _Scheduler(folder, recipe, start, report, notify).train(pools)


def resume_seeds(
    out: PathLike,
    seeds: int | None = None,
    *,
    workers: int | None = None,
    ray: str | None = None,
    report: SeedsReport | None = None,
    notify: Callable[[str], None] = warnings.warn,
    **changes: Any,
) -> SeedsResult:
    """Go on with every run that `train_seeds` began, as `resume` does with one.

    A larger number of `seeds` adds runs.
    """
    folder = SeedsFolder(out)
    recipe = resumed_recipe(folder.load_recipe(), changes, out)
    if seeds is not None:
        folder.count = whole_number("seeds", seeds, folder.count, MAX_SEEDS)
    _check(recipe, workers, ray, report)
    agents = KnownAgents(folder.path, recipe)
    agents.check(agents_in(recipe))
    with folder.locked(), seed_workers(recipe, folder.count, workers, ray) as pools:
        for number in range(folder.count):
            _check_own(folder, recipe, (recipe.seed or 0) + number)
        folder.remove_drafts()
        folder.save_recipe(recipe)
        agents.save()
        start = folder.load_start() if recipe.start_from else None
        return _Scheduler(folder, recipe, start, report, notify).train(pools)


def _check_own(folder: SeedsFolder, recipe: Recipe, seed: int) -> None:
    """A seed's folder must not hold a run that someone trained there under other settings."""
    own = folder.of_seed(seed)
    own.check_resumable()
    if (own.path / RUN_FILE).exists():
        found, wanted = own.load_recipe(), dataclasses.replace(recipe, seed=seed)
        for name, value in vars(wanted).items():
            # A mix may have changed as the run went, and live objects are given again.
            seats = value if isinstance(value, tuple) else (value,)
            is_mixed = any(isinstance(each, Mix) for each in seats)
            is_free = name in FREE_ON_RESUME or is_mixed or wanted.live(name)
            if not is_free and not found.has(name, value):
                raise NinetyNineError(
                    f"{own.path} holds a run with another {name}. Move it out of {folder.path}."
                )


def _check(recipe: Recipe, workers: int | None, ray: str | None, report: object) -> None:
    """Find here what every worker would find later."""
    check_report(report)
    checked_count(workers)
    if ray is None or is_local(ray):
        choose_device(recipe.device)
    monitor_for(recipe)
    if recipe.network:
        setups = Setups(recipe.rules, recipe.num_players, recipe.observation_version)
        ModuleNetworks(recipe, setups, 0)
    if not recipe.plays_itself:
        Opposition(recipe.opponents_at(max(recipe.table_sizes)), recipe.rules)


@dataclass
class _Job:
    seed: int
    folder: RunFolder
    worker: Workers
    deaths: int = 0


class _Scheduler:
    """Hands seeds to workers, and keeps each busy until its run ends."""

    def __init__(
        self,
        folder: SeedsFolder,
        recipe: Recipe,
        start: Policy | None,
        report: SeedsReport | None,
        notify: Callable[[str], None],
    ) -> None:
        self._folder, self._recipe, self._start = folder, recipe, start
        self._report, self._notify = report, notify
        self._seeds = tuple((recipe.seed or 0) + number for number in range(folder.count))
        self._waiting = list(self._seeds)
        self._pending: dict[futures.Future[SeedUpdate], _Job] = {}
        self._runs: dict[int, RunResult] = {}
        self._locks = contextlib.ExitStack()
        self._stop = threading.Event()
        self._errors: list[Exception] = []

    def train(self, pools: list[Workers]) -> SeedsResult:
        with self._locks, stop_requests() as self._stop:
            for seed in self._seeds:  # so that a benchmark of the folder sees any that are missing
                self._folder.of_seed(seed).path.mkdir(exist_ok=True)
            for worker in pools:
                self._begin_next(worker)
            while self._pending:
                # With a timeout, since on Windows an endless wait hears no Ctrl-C.
                for done in futures.wait(self._pending, 1, futures.FIRST_COMPLETED).done:
                    self._receive(self._pending.pop(done), done)
            result = self._result()
            if result.curve:
                curves = [run.curve for run in result.runs]
                save_curve(self._folder, self._recipe, result.runs[0].against, curves)
        if self._errors:
            raise self._errors[0]
        return result

    @property
    def _stopping(self) -> bool:
        """After one run fails, the others are saved too."""
        return self._stop.is_set() or bool(self._errors)

    def _begin_next(self, worker: Workers) -> None:
        if self._stopping or not self._waiting:
            worker.shutdown(wait=False)
            return
        seed = self._waiting.pop(0)
        folder = self._folder.of_seed(seed)
        self._locks.enter_context(folder.locked())
        folder.begin(dataclasses.replace(self._recipe, seed=seed), self._start)
        shared, own = (each.path / AGENTS_FILE for each in (self._folder, folder))
        if shared.exists() and not own.exists():  # so that a later seed meets the same agents
            write_atomically(own, shared.read_bytes())
        self._submit(_Job(seed, folder, worker), first=True)

    def _submit(self, job: _Job, first: bool = False) -> None:
        """`first` if the worker does not yet hold the run."""
        recipe, folder = dataclasses.replace(self._recipe, seed=job.seed), job.folder.path
        call = recipe, folder, None if self._stopping else _SECONDS_A_CALL
        if isinstance(job.worker, RayActor):
            files = files_to_resume(folder) if first else None
            self._pending[job.worker.submit(SeedTrainer.train_copy, *call, files)] = job
        else:
            self._pending[job.worker.submit(SeedTrainer.train, *call)] = job

    def _receive(self, job: _Job, done: futures.Future[SeedUpdate]) -> None:
        try:
            update = done.result()
        except futures.BrokenExecutor as error:
            self._retry(job, error)
            return
        write_files(job.folder.path, update.files)
        for note in update.notes:
            self._notify(note)
        if update.error:
            self._errors.append(update.error)
        if update.result:
            self._runs[job.seed] = dataclasses.replace(update.result, folder=job.folder.path)
            if self._report and not self._stop.is_set():  # SIGHUP may have closed the terminal
                self._report(self._result())
        if update.ended:
            self._begin_next(job.worker)
        else:
            self._submit(job)

    def _retry(self, job: _Job, error: Exception) -> None:
        job.worker.shutdown()
        job.deaths += 1
        if job.deaths == TRIES:
            failure = NinetyNineError(
                f"Workers failed {TRIES} times with seed {job.seed}{cause_of(error)}. "
                'Check that each has memory and disk to spare, and ninetynine with its "train" '
                "extra. To see the cause, resume without workers."
            )
            failure.__cause__ = error
            self._errors.append(failure)
        elif not self._stopping:
            self._notify(f"The worker with seed {job.seed} died. It goes on from its checkpoint.")
            self._submit(job, first=True)

    def _result(self) -> SeedsResult:
        runs = tuple(self._runs[seed] for seed in self._seeds if seed in self._runs)
        return SeedsResult(self._folder.path, self._recipe, self._seeds, runs)


def _mean(points: Sequence[Measurement]) -> Measurement:
    mean, margin = mean_over_seeds([(own.win_rate, own.low, own.high) for own in points])
    return Measurement(
        steps=round(statistics.fmean(point.steps for point in points)),
        seconds=statistics.fmean(point.seconds for point in points),
        games=sum(point.games for point in points),
        win_rate=mean,
        low=max(0.0, mean - margin),
        high=min(1.0, mean + margin),
        exploitability=None if points[0].exploitability is None else 1 - 2 * mean,
    )
