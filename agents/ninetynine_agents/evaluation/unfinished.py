"""Telling from its folder that a training run was stopped early."""

import contextlib
import json
from pathlib import Path
from typing import Any

import safetensors

from ninetynine_agents.policies.policy_file import POLICY_FILE, load_policy
from ninetynine_env.errors import NinetyNineError
from ninetynine_env.files import is_file, read_json

_SEEDS_FILE = "seeds.json"
_MAX_RECORD_BYTES = 64 * 2**20
_MAX_SEEDS = 10_000


def check_finished(folder: Path, runs: list[Path]) -> None:
    """Refuse seeds of which one is unfinished. To leave it out would flatter the others."""
    recipe, expected = _plan_in(folder)
    for run in dict.fromkeys([*expected, *runs]):
        trained = is_file(run / POLICY_FILE)
        state = shortfall(run, recipe) if trained else f"holds no {POLICY_FILE}"
        if state:
            raise NinetyNineError(
                f"{run} {state}, so it cannot stand beside the other seeds. Finish it with: "
                f'ninetynine train --resume --out "{folder if run in expected else run}"'
            )


def shortfall(run: Path, recipe: Any = None) -> str:
    """How far a run got, in words, or "" if it finished or its files do not say."""
    notes = load_policy(run / POLICY_FILE).training
    with contextlib.suppress(KeyError, TypeError, AttributeError, ValueError):
        recipe, shares = recipe or notes["recipe"], []
        if recipe["steps"]:
            shares.append(notes["steps"] / recipe["steps"])
        if recipe["seconds"]:
            shares.append(_seconds_trained(run) / recipe["seconds"])
        if max(shares) < 1:
            return f"was stopped at {int(100 * max(shares))}% of its training"
    return ""


def _plan_in(folder: Path) -> tuple[Any, list[Path]]:
    """The recipe that `train --seeds` was given, and the runs that it set out to make."""
    if not is_file(path := folder / _SEEDS_FILE):
        return None, []
    record = read_json(path, "seeds", _MAX_RECORD_BYTES)
    try:
        first, count = record["recipe"]["seed"] or 0, min(record["seeds"], _MAX_SEEDS)
        return record["recipe"], [folder / f"seed-{seed}" for seed in range(first, first + count)]
    except (KeyError, TypeError):
        raise NinetyNineError(f"{path} is damaged. Remove it, to measure the runs there.") from None


def _seconds_trained(run: Path) -> Any:
    """A policy's file holds no times, so that a seed fixes its bytes. Its checkpoint does."""
    for path in sorted(run.glob("resume/step-*.state"), reverse=True):
        with (
            contextlib.suppress(safetensors.SafetensorError, OSError),
            safetensors.safe_open(path, "numpy") as checkpoint,
        ):
            return json.loads(checkpoint.get_tensor("description").tobytes())["seconds"]
    return None
