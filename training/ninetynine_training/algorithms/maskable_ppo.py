"""Stable-Baselines3's MaskablePPO on the native VecEnv, against agents or its own snapshots."""

import dataclasses
import io
import json
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.utils import ConstantSchedule, set_random_seed
from stable_baselines3.common.vec_env import VecEnv, VecEnvWrapper
from stable_baselines3.common.vec_env.base_vec_env import VecEnvObs, VecEnvStepReturn

from ninetynine_agents import Policy
from ninetynine_agents.policies.policy import PolicyAgent
from ninetynine_agents.policies.policy_file import description_of
from ninetynine_agents.policies.sb3_zip import DESCRIPTION_MEMBER
from ninetynine_env.files import write_atomically
from ninetynine_env.seeds import derive_seed
from ninetynine_env.store.setups import Setups
from ninetynine_training.algorithms.checkpoints import Parts
from ninetynine_training.algorithms.devices import choose_device
from ninetynine_training.algorithms.process_state import Scope, state_for
from ninetynine_training.algorithms.trainer import (
    Metrics,
    between,
    check_finite,
    dense_policy,
)
from ninetynine_training.algorithms.training_games import games_can_be_kept, learner_records
from ninetynine_training.recipe import Recipe
from ninetynine_training.sb3_env import make_sb3_env

MODEL_FILE = "model.zip"
POOL_SIZE = 10
UPDATES_PER_SNAPSHOT = 4
_LOGGED = {
    "policy_loss": "policy_gradient_loss",
    "value_loss": "value_loss",
    "entropy": "entropy_loss",
    "approx_kl": "approx_kl",
    "clip_fraction": "clip_fraction",
    "explained_variance": "explained_variance",
    "learning_rate": "learning_rate",
}


class SnapshotPool:
    """The learner's recent past. Each computer seat plays one snapshot for a whole update."""

    def __init__(self, recipe: Recipe) -> None:
        self._recipe = dataclasses.replace(recipe, sampled=True)
        setups = Setups(recipe.rules, recipe.num_players, recipe.observation_version)
        self._version, rules, seats = setups.version, setups.rule_sets[0], setups.max_players - 1
        sizes = setups.observation_size, *recipe.layers, setups.num_actions
        self._shapes = list(zip(sizes[1:], sizes, strict=False))
        # A row for each snapshot, newest first. Each layer is its weight with its bias beside it.
        self.layers = [
            np.zeros((POOL_SIZE, outs, ins + 1), np.float32) for outs, ins in self._shapes
        ]
        self.seats = [PolicyAgent("self", rules, 0, self._snapshot(0)) for _ in range(seats)]

    def add(self, policy: Policy, fill: bool) -> None:
        for stack, (weight, bias) in zip(self.layers, policy.layers, strict=True):
            stack[1:] = stack[:-1].copy()
            stack[: POOL_SIZE if fill else 1] = np.column_stack([weight, bias])

    def reseat(self, generator: np.random.Generator) -> None:
        """Half the time the newest snapshot, else any."""
        for seat in self.seats:
            age = 0 if generator.random() < 0.5 else int(generator.integers(POOL_SIZE))
            seat.policy = self._snapshot(age)

    def _snapshot(self, age: int) -> Policy:
        layers = tuple((stack[age, :, :-1], stack[age, :, -1]) for stack in self.layers)
        return dense_policy(layers, self._recipe, self._version)


class _InScope(VecEnvWrapper):
    """Makes the calls in which opponents play inside their scope."""

    def __init__(self, venv: VecEnv, scope: Scope) -> None:
        super().__init__(venv)
        self._scope = scope

    def reset(self) -> VecEnvObs:
        with self._scope():
            return self.venv.reset()

    def step_wait(self) -> VecEnvStepReturn:
        with self._scope():
            return self.venv.step_wait()


class MaskablePPOTrainer:
    def __init__(self, recipe: Recipe, seed: int, start: Policy | None) -> None:
        assert start is None  # a recipe refuses start_from for this algorithm
        self.recipe, self.seed = recipe, seed
        self._keeps_games = games_can_be_kept(recipe)
        self.pool = SnapshotPool(recipe) if recipe.plays_itself else None
        opponents = self.pool.seats if self.pool else recipe.opponents
        scope = state_for(recipe.every_opponent)
        with scope():
            self.env = make_sb3_env(
                recipe.games,
                opponents,
                rules=recipe.rules,
                episode=recipe.reward,
                num_players=recipe.num_players,
                version=recipe.observation_version,
            )
        scoped = _InScope(self.env, scope)
        self.model = MaskablePPO(
            "MlpPolicy",
            scoped,
            n_steps=recipe.rollout,
            batch_size=recipe.minibatch,
            n_epochs=recipe.epochs,
            gamma=1.0,
            gae_lambda=recipe.gae_lambda,
            clip_range=recipe.clip,
            policy_kwargs={
                "net_arch": {"pi": list(recipe.layers), "vf": list(recipe.critic_layers)},
                "activation_fn": torch.nn.ReLU,
            },
            seed=derive_seed(seed, "networks") % 2**32,
            device=choose_device(recipe.device),
        )
        self.model.set_logger(Logger(None, []))
        # SB3 has seeded the games with small numbers, which a user's match might also use.
        self.env.seed(derive_seed(seed, "games"))
        self._go_on_from(scoped.reset())

    def update(self, steps: int, progress: float) -> Metrics:
        recipe, model = self.recipe, self.model
        size = recipe.games * recipe.rollout
        # SB3 draws from the global generators. Seeding each update makes a resume exact.
        seed = derive_seed(self.seed, "update", steps)
        set_random_seed(seed % 2**32)
        if self.pool:
            if steps // size % UPDATES_PER_SNAPSHOT == 0:
                self.pool.add(self.policy(), fill=steps == 0)
            self.pool.reseat(np.random.default_rng(seed))
        model.learning_rate = between(recipe.learning_rate, recipe.final_learning_rate, progress)
        model.lr_schedule = ConstantSchedule(model.learning_rate)
        model.ent_coef = between(recipe.entropy, recipe.final_entropy, progress)
        model.num_timesteps = steps
        try:
            model.learn(size, reset_num_timesteps=False, log_interval=size)
        except ValueError:  # torch refuses to make a distribution of scores that are not finite
            check_finite({}, model.policy.parameters())
            raise
        logged = model.logger.name_to_value
        metrics = {ours: float(logged[f"train/{theirs}"]) for ours, theirs in _LOGGED.items()}
        metrics["entropy"] *= -1
        return check_finite(metrics, model.policy.parameters())

    def policy(self) -> Policy:
        network = self.model.policy
        layers = tuple(
            (layer.weight.detach().cpu().numpy(), layer.bias.detach().cpu().numpy())
            for layer in [*network.mlp_extractor.policy_net, network.action_net]
            if isinstance(layer, torch.nn.Linear)
        )
        return dense_policy(layers, self.recipe, self.env.learner.setups.version)

    def parts(self) -> Parts:
        parts: Parts = {"networks": self.model.policy, "optimizer": self.model.policy.optimizer}
        parts |= learner_records(self.env.learner) if self._keeps_games() else {}
        if self.pool:
            parts |= {f"pool{number}": stack for number, stack in enumerate(self.pool.layers)}
        return parts

    def restored(self) -> None:
        self._go_on_from(self.env.learner.observe()[0])

    def _go_on_from(self, observations: Any) -> None:
        """SB3 has no public way to go on without a reset. It never reads the first starts."""
        self.model._last_obs = observations  # noqa: SLF001
        self.model._last_episode_starts = np.ones(self.recipe.games, np.bool_)  # noqa: SLF001

    def export(self, folder: Path, policy: object) -> None:
        assert isinstance(policy, Policy)
        content = io.BytesIO()
        self.model.save(content)
        with zipfile.ZipFile(content, "a") as archive:
            archive.writestr(DESCRIPTION_MEMBER, json.dumps(description_of(policy)))
        write_atomically(folder / MODEL_FILE, content.getvalue())
