"""Training one seed a moment at a time, so that whoever asks can show progress and call a stop."""

import contextlib
import os
import shutil
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path

from ninetynine_env.errors import NinetyNineError
from ninetynine_env.files import write_atomically
from ninetynine_training.recipe import Recipe
from ninetynine_training.runs.folder import RunFolder
from ninetynine_training.runs.run import Run, RunResult, restored_run

Files = dict[str, bytes | None]  # by path within a run's folder; None for one that was removed


@dataclass(frozen=True)
class Order:
    """Train for `seconds`, or with None save and stop. The folder is begun and locked already."""

    recipe: Recipe
    folder: Path
    seconds: float | None


@dataclass
class Answer:
    """`ended` once the run is saved and put away, or has failed with `error`."""

    result: RunResult | None = None
    ended: bool = True
    error: Exception | None = None
    notes: list[str] = field(default_factory=list)
    files: Files = field(default_factory=dict)


class SeedWorker:
    """Holds one run between orders. Given another run, it goes on from that one's checkpoint."""

    def __init__(self) -> None:
        self._run: Run | None = None

    def obey(self, order: Order) -> Answer:
        answer, run, self._run = Answer(), self._run, None
        try:
            if run is None or run.folder.path != order.folder:
                run = restored_run(order.recipe, RunFolder(order.folder), answer.notes.append, True)
            if order.seconds is not None:
                first, deadline = run.steps, time.monotonic() + order.seconds
                run.advance(lambda: run.steps > first and time.monotonic() >= deadline)
            answer.ended = order.seconds is None or run.progress == 1
            answer.result = run.close() if answer.ended else run.result(finished=False)
            self._run = None if answer.ended else run
        except NinetyNineError as error:
            answer.ended = True
            answer.error = NinetyNineError(f"With seed {order.recipe.seed}: {error}")
            answer.error.__cause__ = error
        return answer


class DistantSeedWorker:
    """Shares no disk with its caller: it trains in a folder of its own, and sends what changes."""

    def __init__(self, working_folder: str) -> None:
        with contextlib.suppress(OSError):  # on another machine, relative paths are its own
            os.chdir(working_folder)
        self._worker, self._folder = SeedWorker(), Path()
        self._sent: dict[str, tuple[int, int]] = {}

    def obey(self, order: Order, files: Files | None) -> Answer:
        """`files` come with the first order for each run."""
        if files is not None:
            self._folder = Path(tempfile.mkdtemp(prefix="ninetynine-"))
            write_files(self._folder, files)
            self._sent = self._stamps()
        answer = self._worker.obey(Order(order.recipe, self._folder, order.seconds))
        before, self._sent = self._sent, self._stamps()
        for name, stamp in self._sent.items():
            if before.get(name) != stamp:
                answer.files[name] = (self._folder / name).read_bytes()
        answer.files |= dict.fromkeys(before.keys() - self._sent.keys())

        def as_at_home(message: object) -> str:
            return str(message).replace(str(self._folder), str(order.folder))

        answer.notes = list(map(as_at_home, answer.notes))
        answer.error = answer.error and NinetyNineError(as_at_home(answer.error))
        if answer.ended:
            shutil.rmtree(self._folder)
        return answer

    def _stamps(self) -> dict[str, tuple[int, int]]:
        paths = (path for path in self._folder.rglob("*") if path.is_file())
        stats = {path.relative_to(self._folder).as_posix(): path.stat() for path in paths}
        return {name: (stat.st_mtime_ns, stat.st_size) for name, stat in stats.items()}


def files_to_resume(folder: Path) -> Files:
    return {f"resume/{path.name}": path.read_bytes() for path in folder.glob("resume/*.*")}


def write_files(folder: Path, files: Files) -> None:
    for name, content in files.items():
        if content is None:
            (folder / name).unlink(missing_ok=True)
        else:
            write_atomically(folder / name, content)
