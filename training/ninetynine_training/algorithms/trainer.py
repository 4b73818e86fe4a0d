"""What the run loop needs of a training algorithm, and what the algorithms share."""

import math
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Protocol

import torch

from ninetynine_agents import Policy
from ninetynine_agents.policies.policy import Layers
from ninetynine_env.errors import NinetyNineError, brief
from ninetynine_env.mix import Mix
from ninetynine_training.algorithms.checkpoints import Parts
from ninetynine_training.recipe import Recipe

Metrics = dict[str, float]


class Trainer(Protocol):
    def update(self, steps: int, progress: float) -> Metrics:
        """Learn from `games × rollout` more moves. `progress` goes from 0 to 1 over the run."""

    def policy(self) -> Policy: ...

    def parts(self) -> Parts:
        """The live objects that a checkpoint saves, and later fills in place."""

    def restored(self) -> None:
        """Called once the parts are filled from a checkpoint."""

    def export(self, folder: Path, policy: Policy) -> None:
        """Write anything that belongs beside the policy file."""


# What an entry of `recipe.ALGORITHMS` names. It takes a recipe, a seed and any starting policy.
MakeTrainer = Callable[[Recipe, int, Policy | None], Trainer]


def between(first: float, last: float, progress: float) -> float:
    return first + (last - first) * progress


def dense_policy(layers: Layers, recipe: Recipe, version: int, activation: str = "relu") -> Policy:
    """One trained on games with unlike actions is padded to the largest, and plays them all."""
    rules = None if isinstance(recipe.rules, Mix) else recipe.rules
    padded = rules is None or (rules.chooses and len(set(recipe.table_sizes)) > 1)
    notes = {"padded": True} if padded else {}
    return Policy(layers, rules, activation, recipe.sampled, notes, observation_version=version)


def check_finite(metrics: Metrics, weights: Iterable[torch.Tensor]) -> Metrics:
    """Raise FloatingPointError, on which the run stops and keeps its last good weights."""
    for name, value in metrics.items():
        if name.endswith("loss") and not math.isfinite(value):
            raise FloatingPointError(f"the {name.replace('_', ' ')} is not finite")
    if not all(weight.isfinite().all() for weight in weights):
        raise FloatingPointError("the weights are not finite")
    return metrics


def choose_device(name: str) -> torch.device:
    name = name.lower()
    accelerator = torch.accelerator.current_accelerator(check_available=True)
    if name == "auto" or (name == "gpu" and accelerator):
        return accelerator or torch.device("cpu")
    valid = ["cpu"]
    if accelerator:
        numbered = (f"{accelerator.type}:{n}" for n in range(torch.accelerator.device_count()))
        valid += [accelerator.type, *numbered]
    if name not in valid:
        raise NinetyNineError(
            f"torch finds no device {brief(name)} here. Choose from: {', '.join(valid)}, auto."
        )
    return torch.device(name)


def choose_threads(threads: int | None) -> int:
    """torch's threads spin as they wait, so on a busy machine two are far slower than one."""
    return threads or 1


def choose_dtype(precision: str, device: torch.device) -> torch.dtype:
    """Without hardware support, bfloat16 is far slower than float32."""
    if precision == "auto":
        if device.type == "cuda":
            with torch.cuda.device(device):  # else it asks the first GPU
                native = torch.cuda.is_bf16_supported(including_emulation=False)
        else:
            # torch has no public way to ask this.
            native = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()  # noqa: SLF001
        return torch.bfloat16 if native else torch.float32
    return torch.bfloat16 if precision == "bfloat16" else torch.float32
