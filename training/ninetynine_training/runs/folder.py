"""The files of one training run, and of several that differ only in their seeds.

A checkpoint is a safetensors file of the trainer's arrays, a JSON description and a hash.
"""

import contextlib
import dataclasses
import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import filelock
import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from ninetynine_agents import Policy, load_policy, save_policy
from ninetynine_agents.evaluation.benchmarking import MAX_SEEDS
from ninetynine_agents.evaluation.curves import CURVE_FILE
from ninetynine_agents.policies.onnx_agent import OnnxNetwork
from ninetynine_agents.policies.policy_file import POLICY_FILES, policy_bytes, policy_file_in
from ninetynine_env.errors import NinetyNineError, whole_number
from ninetynine_env.files import (
    DRAFTS,
    Format,
    PathLike,
    check_output_folder,
    expanded,
    load_versioned,
    read_bytes,
    write_atomically,
)
from ninetynine_env.store.snapshots import digest_of
from ninetynine_training.recipe import Recipe
from ninetynine_training.runs.measuring import Measurement

Saved = Policy | OnnxNetwork
RUN_FILE, SEEDS_FILE, LOOKAHEAD_FILE = "run.json", "seeds.json", "lookahead.json"
# A mix may spell out thousands of rule sets.
_RUN = Format("run", 1, max_bytes=64 * 2**20, advice="The run cannot be resumed.")
_CHECKPOINT = Format("checkpoint", 2, max_bytes=4 * 2**30)  # 1 kept games as bare fields
_CHECKPOINTS_KEPT = 3
_LOCK_FILE = ".lock"
_OWN_NAMES = {RUN_FILE, *POLICY_FILES, "curve.png", "resume", "checkpoints", "tensorboard"}
_OWN_NAMES |= {LOOKAHEAD_FILE, CURVE_FILE}
_KINDS = {
    RUN_FILE: "a single run, which cannot gain seeds. Resume it alone, or choose another --out",
    SEEDS_FILE: "a run for each of several seeds. Go on with resume_seeds, or train --resume",
}


@dataclass(frozen=True)
class Checkpoint:
    """How far a run had come when its arrays were saved."""

    steps: int
    seconds: float
    curve: list[Measurement]


@dataclass(frozen=True)
class _RunRecord:
    recipe: dict[str, Any]
    seeds: int = 1


class RunFolder:
    _RECORD = RUN_FILE

    def __init__(self, path: PathLike) -> None:
        self.path = expanded(path)
        self._start = self.path / "resume" / "start.policy"
        self.curve = self.path / "curve.png"
        self.tensorboard = self.path / "tensorboard"

    def check_unused(self, *records: str) -> None:
        """Whether a new run can be written here. One that has any of `records` can be resumed."""
        path = self.path
        if path.exists() and (
            not path.is_dir()
            or any(own.name != _LOCK_FILE and not own.match(DRAFTS) for own in path.iterdir())
        ):
            begun = any((path / name).exists() for name in records or _KINDS)
            go_on = ", or add --resume to go on with it" * begun
            raise NinetyNineError(f"{path} is already in use. Choose another --out{go_on}.")
        check_output_folder(path)

    def check_resumable(self) -> None:
        """A run without a checkpoint starts again, which must not replace a policy."""
        if policy_file_in(self.path) and not self._states():
            raise NinetyNineError(
                f"{self.path} has a policy but no checkpoint in resume/. To go on from the policy, "
                f"start a new run with --start-from {self.path}."
            )

    def needs(self, path: PathLike) -> bool:
        """Whether a file at this path would be in the run's way, or replace one of its own."""
        own, other = self.path.resolve(), expanded(path).resolve()
        inside = other.relative_to(own).parts[:1] if other.is_relative_to(own) else ()
        return own.is_relative_to(other) or not _OWN_NAMES.isdisjoint(inside)

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other runs out. The system frees the lock if this process is killed."""
        self.path.mkdir(parents=True, exist_ok=True)
        lock = filelock.FileLock(self.path / _LOCK_FILE)
        with contextlib.ExitStack() as held:
            try:
                held.enter_context(lock.acquire(blocking=False))
            except filelock.Timeout:
                raise NinetyNineError(f"Another run is using {self.path}. Stop it first.") from None
            except (OSError, NotImplementedError):
                pass  # some network disks have no locks; any other fault shows at the first write
            yield

    def begin(self, recipe: Recipe, start: Policy | None) -> None:
        """Write all that a run needs in order to be resumed."""
        self.remove_drafts()
        if start:  # its own file may change
            save_policy(start, self._start)
        self.save_recipe(recipe)

    def remove_drafts(self) -> None:
        """A run that is killed in the middle of a write leaves one behind."""
        for folder in self.path, self.path / "resume", self.path / "checkpoints":
            for draft in folder.glob(DRAFTS):
                draft.unlink()

    def save_recipe(self, recipe: Recipe) -> None:
        self._save_record(recipe=recipe.to_dict())

    def load_recipe(self) -> Recipe:
        return self._load_record()[0]

    def _save_record(self, **entries: Any) -> None:
        text = json.dumps(_RUN.header | entries, indent=1) + "\n"
        write_atomically(self.path / self._RECORD, text)

    def _load_record(self) -> tuple[Recipe, int]:
        path = self.path / self._RECORD
        if not path.exists():
            for name, kind in _KINDS.items():
                if (self.path / name).exists():
                    raise NinetyNineError(f"{self.path} holds {kind}.")
            raise NinetyNineError(
                f"There is no run to resume in {self.path}: it has no {self._RECORD}."
            )
        record = load_versioned(path, _RunRecord, _RUN)
        try:
            return Recipe().changed(record.recipe), record.seeds
        except NinetyNineError as error:
            raise NinetyNineError(f"{path}: {error}") from None

    def load_start(self) -> Policy:
        return load_policy(self._start)

    def save_policy(self, policy: Saved, name: str = "policy") -> Path:
        """Even over one that is damaged."""
        if isinstance(policy, Policy):
            write_atomically(path := self.path / f"{name}.safetensors", policy_bytes(policy))
        else:
            write_atomically(path := self.path / f"{name}.onnx", policy.content)
        return path

    def save_checkpoint(
        self, checkpoint: Checkpoint, arrays: dict[str, NDArray[Any]], policy: Saved
    ) -> None:
        name = f"step-{checkpoint.steps:013}"
        text = json.dumps(_CHECKPOINT.header | dataclasses.asdict(checkpoint))
        arrays = arrays | {"description": np.frombuffer(text.encode(), np.uint8)}
        arrays["digest"] = np.frombuffer(digest_of(arrays), np.uint8)
        write_atomically(self.path / "resume" / f"{name}.state", safetensors.numpy.save(arrays))
        self.save_policy(policy, f"checkpoints/{name}")
        self.save_policy(policy)
        for old in self._states()[_CHECKPOINTS_KEPT:]:
            old.unlink()

    def latest_checkpoint(
        self, notify: Callable[[str], None]
    ) -> tuple[Checkpoint, dict[str, NDArray[Any]]] | None:
        """The newest that is whole, or None if the run stopped before its first."""
        damaged: list[Path] = []
        for path in self._states():
            if arrays := _whole_arrays(path):
                text = arrays.pop("description").tobytes()
                checkpoint = load_versioned(text, Checkpoint, _CHECKPOINT, str(path))
                for bad in damaged:
                    bad.replace(bad.with_suffix(".damaged"))
                    notify(f"The checkpoint {bad} is damaged. Going on from {path.name}.")
                return checkpoint, arrays
            damaged.append(path)
        if damaged:
            raise NinetyNineError(
                f"Every checkpoint in {damaged[0].parent} is damaged. To go on from the policy, "
                f"start a new run with --start-from {self.path}."
            )
        return None

    def _states(self) -> list[Path]:
        return sorted(self.path.glob("resume/step-*.state"), reverse=True)


def _whole_arrays(path: Path) -> dict[str, NDArray[Any]] | None:
    try:
        arrays = safetensors.numpy.load(read_bytes(path, "checkpoint", _CHECKPOINT.max_bytes))
        return arrays if arrays.pop("digest").tobytes() == digest_of(arrays) else None
    except (safetensors.SafetensorError, KeyError):
        return None


class SeedsFolder(RunFolder):
    """Holds the recipe, the start and the curve of `count` runs, and a folder for each."""

    _RECORD = SEEDS_FILE
    count = 0

    def save_recipe(self, recipe: Recipe) -> None:
        self._save_record(seeds=self.count, recipe=recipe.to_dict())

    def load_recipe(self) -> Recipe:
        recipe, seeds = self._load_record()
        name = f"{self.path / SEEDS_FILE} is damaged: seeds"
        self.count = whole_number(name, seeds, 2, MAX_SEEDS)
        return recipe

    def of_seed(self, seed: int) -> RunFolder:
        return RunFolder(self.path / f"seed-{seed}")
