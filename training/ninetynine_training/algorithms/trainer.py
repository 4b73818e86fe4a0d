"""What the run loop needs of a training algorithm, and what the algorithms share."""

import math
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Protocol

import torch

from ninetynine_agents import Policy
from ninetynine_agents.policies.policy import Layers
from ninetynine_env.mix import Mix
from ninetynine_training.algorithms.actors import ModuleAgent
from ninetynine_training.algorithms.checkpoints import Parts
from ninetynine_training.recipe import Recipe

Metrics = dict[str, float]
Learned = Policy | ModuleAgent


class Trainer(Protocol):
    def update(self, steps: int, progress: float) -> Metrics:
        """Learn from `games × rollout` more moves. `progress` goes from 0 to 1 over the run."""

    def policy(self) -> Learned: ...

    def parts(self) -> Parts:
        """The live objects that a checkpoint saves, and later fills in place."""

    def restored(self) -> None:
        """Called once the parts are filled from a checkpoint."""

    def export(self, folder: Path, policy: object) -> None:
        """Write anything that belongs beside the policy file."""


# What an entry of `recipe.ALGORITHMS` names. It takes a recipe, a seed and any starting policy.
MakeTrainer = Callable[[Recipe, int, Policy | None], Trainer]


def between(first: float, last: float, progress: float) -> float:
    return first + (last - first) * progress


def dense_policy(layers: Layers, recipe: Recipe, version: int, activation: str = "relu") -> Policy:
    rules = None if isinstance(recipe.rules, Mix) else recipe.rules
    settings = activation, recipe.sampled, recipe.policy_notes
    return Policy(layers, rules, *settings, observation_version=version)


def check_finite(metrics: Metrics, weights: Iterable[torch.Tensor]) -> Metrics:
    """Raise FloatingPointError, on which the run stops and keeps its last good weights."""
    for name, value in metrics.items():
        if name.endswith("loss") and not math.isfinite(value):
            raise FloatingPointError(f"the {name.replace('_', ' ')} is not finite")
    if not all(weight.isfinite().all() for weight in weights):
        raise FloatingPointError("the weights are not finite")
    return metrics
