"""Magnetic mirror descent: Sokota and others, "A Unified Approach to Reinforcement Learning,
Quantal Response Equilibria, and Two-Player Zero-Sum Games", 2023.

Plain self-play circles round an equilibrium. A penalty for distance from a magnet damps that, and
as the magnet follows the policy, the bias that it brings dies away.
"""

import copy

import torch
from torch import Tensor

from ninetynine_agents import Policy
from ninetynine_training.algorithms.checkpoints import Parts
from ninetynine_training.algorithms.selfplay import Samples, Seen, SelfPlay, chances_of
from ninetynine_training.recipe import Recipe


class MagneticMirrorDescent(SelfPlay):
    def __init__(self, recipe: Recipe, seed: int, start: Policy | None = None) -> None:
        super().__init__(recipe, seed, start)
        self.magnet = copy.deepcopy(self.networks).requires_grad_(False).eval()

    def actor_loss(
        self, scores: Tensor, seen: Seen, samples: Samples
    ) -> tuple[Tensor, list[Tensor]]:
        """PPO's, whose clipping keeps each step small, plus KL(policy, magnet)."""
        loss, figures = super().actor_loss(scores, seen, samples)
        with torch.no_grad(), self.autocast():
            _, pulled_to = chances_of(self.magnet.scores(*seen)[0], seen[0].masks)
        chances, log_chances = chances_of(scores, seen[0].masks)
        distance = (chances * (log_chances - pulled_to)).sum(0) @ samples.valued[:, 0] / len(scores)
        return loss + self.recipe.magnet * distance, figures

    def learn(self, trains_actor: bool) -> Tensor:
        figures = super().learn(trains_actor)
        for own, latest in zip(self.magnet.parameters(), self.networks.parameters(), strict=True):
            own.lerp_(latest.detach(), self.recipe.magnet_rate)
        return figures

    def parts(self) -> Parts:
        return super().parts() | {"magnet": self.magnet}
