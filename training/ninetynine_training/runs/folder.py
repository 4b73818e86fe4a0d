"""The files of one training run, and of several that differ only in their seeds."""

import json
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from ninetynine_agents import Policy, load_policy, save_policy
from ninetynine_agents.evaluation.benchmarking import MAX_SEEDS
from ninetynine_agents.policies.policy_file import POLICY_FILE, policy_bytes
from ninetynine_env.errors import NinetyNineError, whole_number
from ninetynine_env.files import (
    PathLike,
    check_format_version,
    expanded,
    read_json,
    write_atomically,
)
from ninetynine_training.algorithms.checkpoints import (
    Arrays,
    Parts,
    load_checkpoint,
    save_checkpoint,
)
from ninetynine_training.recipes.recipe import Recipe
from ninetynine_training.runs.locking import DRAFTS, check_unused, locked

FORMAT_VERSION = 1
RUN_FILE, SEEDS_FILE = "run.json", "seeds.json"
_OWN_NAMES = {RUN_FILE, POLICY_FILE, "curve.png", "resume", "checkpoints", "tensorboard"}
_KINDS = {
    RUN_FILE: "a single run, which cannot gain seeds. Resume it alone, or choose another --out",
    SEEDS_FILE: "a run for each of several seeds. Go on with resume_seeds, or train --resume",
}
_CHECKPOINTS_KEPT = 3
_MAX_RECORD_BYTES = 64 * 2**20  # a mix may spell out thousands of rule sets


class RunFolder:
    _RECORD = RUN_FILE

    def __init__(self, path: PathLike) -> None:
        self.path = expanded(path)
        self.policy = self.path / POLICY_FILE
        self._start = self.path / "resume" / "start.policy"
        self.curve = self.path / "curve.png"
        self.tensorboard = self.path / "tensorboard"

    def check_unused(self) -> None:
        check_unused(self.path, RUN_FILE, SEEDS_FILE)

    def check_resumable(self) -> None:
        """A run without a checkpoint starts again, which must not replace a policy."""
        if self.policy.exists() and not self._states():
            raise NinetyNineError(
                f"{self.path} has a policy but no checkpoint in resume/. To go on from the policy, "
                f"start a new run with --start-from {self.path}."
            )

    def needs(self, path: PathLike) -> bool:
        """Whether a file at this path would be in the run's way, or replace one of its own."""
        own, other = self.path.resolve(), expanded(path).resolve()
        inside = other.relative_to(own).parts[:1] if other.is_relative_to(own) else ()
        return own.is_relative_to(other) or not _OWN_NAMES.isdisjoint(inside)

    def locked(self) -> AbstractContextManager[None]:
        return locked(self.path)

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
        self._save_record({"recipe": recipe.to_dict()})

    def load_recipe(self) -> Recipe:
        return self._load_record()[0]

    def _save_record(self, entries: dict[str, Any]) -> None:
        record = {"format": FORMAT_VERSION, **entries}
        write_atomically(self.path / self._RECORD, json.dumps(record, indent=1) + "\n")

    def _load_record(self) -> tuple[Recipe, dict[str, Any]]:
        path = self.path / self._RECORD
        if not path.exists():
            for name, kind in _KINDS.items():
                if (self.path / name).exists():
                    raise NinetyNineError(f"{self.path} holds {kind}.")
            raise NinetyNineError(
                f"There is no run to resume in {self.path}: it has no {self._RECORD}."
            )
        record = read_json(path, "run", _MAX_RECORD_BYTES)
        if not isinstance(record, dict) or not isinstance(record.get("recipe"), dict):
            raise NinetyNineError(f"{path} is damaged, so the run cannot be resumed.")
        check_format_version("run", record.get("format"), FORMAT_VERSION)
        try:
            return Recipe().changed(record["recipe"]), record
        except NinetyNineError as error:
            raise NinetyNineError(f"{path}: {error}") from None

    def load_start(self) -> Policy:
        return load_policy(self._start)

    def save_checkpoint(
        self, steps: int, description: dict[str, Any], parts: Parts, policy: Policy
    ) -> None:
        name = f"step-{steps:013}"
        save_checkpoint(self.path / "resume" / f"{name}.state", description, parts)
        for path in self.path / "checkpoints" / f"{name}.safetensors", self.policy:
            write_atomically(path, policy_bytes(policy))  # even over one that is damaged
        for old in self._states()[_CHECKPOINTS_KEPT:]:
            old.unlink()

    def latest_checkpoint(
        self, notify: Callable[[str], None]
    ) -> tuple[dict[str, Any], Arrays] | None:
        """The newest that is whole, or None if the run stopped before its first."""
        damaged: list[Path] = []
        for path in self._states():
            if checkpoint := load_checkpoint(path):
                for bad in damaged:
                    bad.replace(bad.with_suffix(".damaged"))
                    notify(f"The checkpoint {bad} is damaged. Going on from {path.name}.")
                return checkpoint
            damaged.append(path)
        if damaged:
            raise NinetyNineError(
                f"Every checkpoint in {damaged[0].parent} is damaged. To go on from the policy, "
                f"start a new run with --start-from {self.path}."
            )
        return None

    def _states(self) -> list[Path]:
        return sorted(self.path.glob("resume/step-*.state"), reverse=True)


class SeedsFolder(RunFolder):
    """Holds the recipe, the start and the curve of `count` runs, and a folder for each."""

    _RECORD = SEEDS_FILE
    count = 0

    def save_recipe(self, recipe: Recipe) -> None:
        self._save_record({"seeds": self.count, "recipe": recipe.to_dict()})

    def load_recipe(self) -> Recipe:
        recipe, record = self._load_record()
        name = f"{self.path / SEEDS_FILE} is damaged: seeds"
        self.count = whole_number(name, record.get("seeds"), 2, MAX_SEEDS)
        return recipe

    def of_seed(self, seed: int) -> RunFolder:
        return RunFolder(self.path / f"seed-{seed}")
