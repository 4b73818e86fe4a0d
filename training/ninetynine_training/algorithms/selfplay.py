"""Masked PPO straight on `Batch`, with one network for all seats.

An update collects a rollout, works out each seat's advantages, and improves the networks.
"""

import copy
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from ninetynine_agents import Policy
from ninetynine_env.core.arrays import Flags, Floats, Seats
from ninetynine_env.core.limits import MAX_ACTIONS
from ninetynine_env.seeds import derive_seed
from ninetynine_training.algorithms.checkpoints import Parts
from ninetynine_training.algorithms.networks import Networks
from ninetynine_training.algorithms.process_state import state_for
from ninetynine_training.algorithms.rollout import Rollout
from ninetynine_training.algorithms.trainer import (
    Metrics,
    between,
    check_finite,
    choose_device,
    choose_dtype,
    dense_policy,
)
from ninetynine_training.algorithms.training_games import games_can_be_kept, practice_tables
from ninetynine_training.kernels import ppo
from ninetynine_training.kernels.ppo import write_advantages
from ninetynine_training.recipe import Recipe

_MAX_GRADIENT_NORM = 1.0
# Nothing else holds the part that a move's scores share. Where one network scores every choice, it
# drifts into the hundreds, bfloat16 rounds their differences away, and a long run collapses.
_CENTRING = 2e-4


def advantages_by_place(
    values: Floats,
    seats: Seats,
    rewards: Floats,
    ended: Flags,
    gae_lambda: float,
    sees_hands: bool = True,
    skipped: Flags | None = None,
) -> Floats:
    # A critic with only the mover's observation cannot tell what another seat kept in hand. Its
    # values off a seat's turn are passed over, which a lambda of 1 does.
    lambdas = np.full(values.shape[2], gae_lambda if sees_hands else 1, np.float32)
    lambdas[0] = gae_lambda
    skipped = np.zeros_like(ended) if skipped is None else skipped
    advantages = np.zeros_like(rewards)
    write_advantages(values, seats, rewards, ended, skipped, lambdas, rewards[0].copy(), advantages)
    return advantages


class SelfPlay:
    def __init__(self, recipe: Recipe, seed: int, start: Policy | None = None) -> None:
        self.recipe, self.seed = recipe, seed
        self.device = choose_device(recipe.device)
        self.dtype = choose_dtype(recipe.precision, self.device)
        version = start.observation_version if start else recipe.observation_version
        self._opponents_scope = state_for(recipe.every_opponent)
        with self._opponents_scope():
            self.tables = practice_tables(recipe, version, seed)
        self._keeps_games = games_can_be_kept(recipe)
        setups = self.tables[0][1].store.setups
        self.networks = Networks(recipe, setups, start, derive_seed(seed, "networks"))
        self.networks.to(self.device)
        self.mean_networks, self.times_averaged = copy.deepcopy(self.networks), np.zeros(1)
        self._weights = list(self.networks.parameters())
        self.optimizer = torch.optim.Adam(self._weights, eps=1e-7, fused=True)
        self.rollout = Rollout(recipe.rollout, recipe.games, self.networks, self.dtype)
        self._scratch = np.empty((2, MAX_ACTIONS), np.float32)
        usual = _CENTRING * self.networks.by_choice
        self._centring = usual if recipe.centring is None else recipe.centring
        self.restored()

    def update(self, steps: int, progress: float) -> Metrics:
        # A stream for each update, so that a resumed run needs no generator's state.
        generator = np.random.default_rng(derive_seed(self.seed, "update", steps))
        rollout, recipe = self._collect(generator), self.recipe
        skipped = (np.bitwise_count(rollout.moves["legal"][:-1]) == 1) & recipe.skip_forced
        rollout.moves["skipped"][:-1] = skipped
        advantages = advantages_by_place(
            rollout.values,
            rollout.seats,
            rollout.rewards,
            rollout.ended,
            recipe.gae_lambda,
            recipe.critic_sees_hands,
            skipped,
        )
        with np.errstate(all="ignore"):  # a run that diverges is stopped with a reason, below
            metrics = self._improve(rollout, advantages, progress, generator)
        if recipe.average and progress >= 1 - recipe.average:
            self._add_to_mean()
        else:
            self.times_averaged[:] = 0  # a resume may have moved the end of the run further off
        return check_finite(metrics, self._weights)

    def _collect(self, generator: np.random.Generator) -> Rollout:
        rollout, actions = self.rollout, np.empty(self.recipe.games, np.int64)
        rollout.moves["luck"] = generator.random(rollout.moves.shape, np.float32)
        for move in range(self.recipe.rollout):
            self._look(move, actions)
            with self._opponents_scope():
                for rows, table in self.tables:
                    table.step(
                        actions[rows], rollout.rewards[move, rows], rollout.ended[move, rows]
                    )
        self._look(self.recipe.rollout, None)
        return rollout

    def _look(self, move: int, actions: NDArray[np.int64] | None) -> None:
        """Value the games as they stand, and choose any `actions`."""
        rollout = self.rollout
        for rows, table in self.tables:
            table.write_seats(rollout.seats[move, rows])
        with torch.no_grad(), self._autocast():  # and not the steps, in which opponents play
            inputs = rollout.look(move, [(rows, table.store) for rows, table in self.tables])
            values = self.networks.values(inputs)
            if actions is not None:
                scores = self.networks.scores(inputs)[0].cpu().numpy()
                ppo.sample(rollout.moves[move], scores, self._scratch, actions)
        rollout.values[move] = values.cpu().numpy()

    def _improve(
        self, rollout: Rollout, advantages: Floats, progress: float, generator: np.random.Generator
    ) -> Metrics:
        recipe = self.recipe
        rate = between(recipe.learning_rate, recipe.final_learning_rate, progress)
        self.optimizer.param_groups[0]["lr"] = rate
        returns = (advantages + rollout.values[:-1]).reshape(-1, advantages.shape[2])
        own = advantages[..., 0].copy()  # place 0 is the mover
        unexplained = own.var() / max(returns[:, 0].var(), 1e-8)
        rollout.moves["advantage"][:-1] = (own - own.mean()) / max(own.std(), 1e-8)

        # Neighbouring rows come from different games, so slices need no shuffling within.
        starts = range(0, own.size - recipe.minibatch + 1, recipe.minibatch)
        totals = np.zeros(len(ppo.TOTALS))
        for start in np.concatenate([generator.permutation(starts) for _ in range(recipe.epochs)]):
            self._descend(slice(start, start + recipe.minibatch), returns, progress, totals)
        means = (totals / (len(starts) * recipe.epochs)).tolist()
        metrics = dict(zip(ppo.TOTALS, means, strict=True))
        return metrics | {"explained_variance": 1 - float(unexplained), "learning_rate": rate}

    def _descend(
        self, rows: slice, returns: Floats, progress: float, totals: NDArray[np.float64]
    ) -> None:
        """One gradient step. Kernels work out the loss's gradient, and torch carries it back."""
        recipe, rollout = self.recipe, self.rollout
        inputs, moves = rollout.inputs(rows.start, rows.stop), rollout.moves.reshape(-1)[rows]
        seats = rollout.seats.reshape(-1, returns.shape[1])[rows]
        with self._autocast():
            (scores, features), values = self.networks.scores(inputs), self.networks.values(inputs)
            guessing = recipe.hand_guessing and self.networks.guessing_loss(inputs, features)

        scored, valued = scores.detach().cpu().numpy(), values.detach().cpu().numpy()
        by_score, by_value = np.zeros_like(scored), np.empty_like(valued)
        bonus = between(recipe.entropy, recipe.final_entropy, progress)
        ppo.write_policy_gradient(
            moves, scored, recipe.clip, bonus, self._centring, self._scratch, by_score, totals
        )
        ppo.write_value_gradient(moves, valued, returns[rows], seats, by_value, totals)
        gradients = {values: rollout.sent(by_value)}
        if progress >= recipe.critic_warmup:
            gradients[scores] = rollout.sent(by_score)
            if isinstance(guessing, torch.Tensor):
                gradients[guessing] = torch.full_like(guessing, recipe.hand_guessing)

        self.optimizer.zero_grad()
        torch.autograd.backward(list(gradients), list(gradients.values()))
        torch.nn.utils.clip_grad_norm_(self._weights, _MAX_GRADIENT_NORM)
        self.optimizer.step()

    @torch.no_grad()
    def _add_to_mean(self) -> None:
        self.times_averaged += 1
        pairs = zip(self.mean_networks.parameters(), self.networks.parameters(), strict=True)
        for mean, latest in pairs:
            mean.lerp_(latest, 1 / self.times_averaged.item())

    def _autocast(self) -> torch.autocast:
        return torch.autocast(self.device.type, torch.bfloat16, self.dtype == torch.bfloat16)

    def policy(self) -> Policy:
        networks = self.mean_networks if self.times_averaged.item() else self.networks
        (layers, choice_layers), activation = networks.actor_weights(), networks.activation
        if not choice_layers:
            return dense_policy(layers, self.recipe, networks.version, activation)
        settings = None, activation, self.recipe.sampled
        return Policy(layers, *settings, observation_version=1, choice_layers=choice_layers)

    def parts(self) -> Parts:
        parts: Parts = {
            "networks": self.networks,
            "mean_networks": self.mean_networks,
            "times_averaged": self.times_averaged,
            "optimizer": self.optimizer,
        }
        for number, (_, table) in enumerate(self.tables if self._keeps_games() else ()):
            parts |= {f"table{number}.{name}": rows for name, rows in table.records().items()}
        return parts

    def restored(self) -> None:
        self.rollout.follow_networks()

    def export(self, folder: Path, policy: Policy) -> None:
        """The policy file is all that it writes."""
