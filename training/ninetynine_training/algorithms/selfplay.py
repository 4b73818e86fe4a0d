"""Masked PPO with one network for all seats, on the device that holds the games.

An update collects a rollout, works out each seat's advantages, and descends the loss. It is all
tensors of fixed shapes that never wait for the host, so that a GPU replays it as one graph.
"""

import copy
import functools
from collections.abc import Callable, Iterator
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np
import torch
from torch import Tensor

from ninetynine_agents import Policy
from ninetynine_env.core.limits import NOBODY
from ninetynine_env.seeds import derive_seed
from ninetynine_training.algorithms.checkpoints import Parts
from ninetynine_training.algorithms.devices import Captured, choose_device, choose_dtype
from ninetynine_training.algorithms.networks import Inputs, Turns, networks_for
from ninetynine_training.algorithms.trainer import Learned, Metrics, between, check_finite
from ninetynine_training.algorithms.training_games import TrainingGames
from ninetynine_training.recipe import Recipe

_MAX_GRADIENT_NORM = 1.0
_NEVER = -1e9  # the score of an illegal action; -inf would make a NaN of the entropy
# Nothing else holds the part that a move's scores share. Where one network scores every choice, it
# drifts into the hundreds, bfloat16 rounds their differences away, and a long run collapses.
_CENTRING = 2e-4
_METRICS = "policy_loss", "value_loss", "entropy", "approx_kl", "clip_fraction"
Seen = tuple[Inputs, Turns, Tensor]  # with the memory: what `Networks.scores` takes
Tensors = TypeVar("Tensors", Inputs, Turns, "Samples")


class Samples(NamedTuple):
    """What is learned from each move."""

    actions: Tensor
    log_chances: Tensor  # of those actions, when they were taken
    advantages: Tensor  # the mover's, standardised
    returns: Tensor  # by place: the mover, then the others in order of play
    valued: Tensor  # by place: 1 where a player sits and the move counts


def chances_of(scores: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
    """Chances and their logarithms as [actions, moves], along which a CPU is far quicker.

    Every score must be finite: adding to the illegal ones is quicker than replacing them.
    """
    legal = scores.add((~masks).view(torch.uint8).float(), alpha=_NEVER).T.contiguous()
    return legal.softmax(0), legal.log_softmax(0)  # `exp` of such low numbers is slow


def sample(chances: Tensor, luck: Tensor) -> Tensor:
    """An action for each move, from a number in [0, 1)."""
    below = chances.cumsum(0)
    return (below <= luck * below[-1]).sum(0)


def advantages_by_place(
    values: Tensor, seats: Tensor, rewards: Tensor, ended: Tensor, lambdas: Tensor
) -> Tensor:
    """Each seat's advantage runs back through every move, so it collects rewards paid off turn.

    All are [moves, games, place], but `rewards` is by seat and `ended` has no places. `values`,
    `seats` and `lambdas` go one move further.
    """
    places = seats.shape[2]
    columns = torch.where(seats == NOBODY, places, seats).long()  # a spare one for empty places

    def by_seat(by_place: Tensor) -> Tensor:
        blank = by_place.new_zeros(*seats.shape[:2], places + 1)
        return blank.scatter_(2, columns, by_place)[..., :places]

    expected, is_in = by_seat(values), by_seat(torch.ones_like(values))[:-1]
    goes_on = is_in * ~ended[..., None]
    advantages = is_in * (rewards - expected[:-1]) + goes_on * expected[1:]
    carried = goes_on * by_seat(lambdas)[1:]
    for move in reversed(range(len(rewards) - 1)):
        advantages[move].addcmul_(carried[move], advantages[move + 1])
    return torch.nn.functional.pad(advantages, (0, 1)).gather(2, columns[:-1])


class SelfPlay:
    def __init__(self, recipe: Recipe, seed: int, start: Policy | None = None) -> None:
        self.recipe, self.seed = recipe, seed
        self.device = device = choose_device(recipe.device)
        self.dtype = choose_dtype(recipe, device)
        version = start.observation_version if start else recipe.observation_version
        self.games = TrainingGames(recipe, version, seed, device)
        self.networks = networks_for(recipe, self.games.setups, start, seed).to(device)
        self.mean_networks, self.times_averaged = copy.deepcopy(self.networks), np.zeros(1)
        self._weights = list(self.networks.parameters())
        # Tensors, where a graph would keep the numbers that it was captured with.
        self._rate, self._bonus = (torch.zeros((), device=device) for _ in range(2))
        self.optimizer = torch.optim.Adam(self._weights, self._rate, eps=1e-7, fused=True)
        self.optimizer.param_groups[0]["capturable"] = device.type == "cuda"
        self._captured, self._generator = Captured(device), torch.Generator(device)

        # The rollout, as [moves, games, …]. What is looked at goes one further, to the next move.
        zeros, places = functools.partial(torch.zeros, device=device), self.networks.places
        moves, looks = (recipe.rollout, recipe.games), (recipe.rollout + 1, recipe.games)
        self.inputs = self.networks.blank_inputs(looks, self.dtype)
        self.turns = Turns(
            *(zeros(looks, dtype=own) for own in (torch.long, torch.bool, torch.bool))
        )
        self.seats, self.values = zeros(*looks, places, dtype=torch.int8), zeros(*looks, places)
        self.luck, self.log_chances = zeros(moves), zeros(moves)
        self.actions, self.ended = zeros(moves, dtype=torch.long), zeros(moves, dtype=torch.bool)
        self.rewards = zeros(*moves, places)
        self.memory = zeros(recipe.games, self.games.setups.max_players, self.networks.memory_size)

    def update(self, steps: int, progress: float) -> Metrics:
        recipe = self.recipe
        # A stream for each update, so that a resumed run needs no generator's state.
        seed = derive_seed(self.seed, "update", steps)
        self.luck.uniform_(generator=self._generator.manual_seed(seed))
        torch.default_generator.manual_seed(seed + 1)  # for a user's network with dropout
        rate = between(recipe.learning_rate, recipe.final_learning_rate, progress)
        self._rate.fill_(rate)
        self._bonus.fill_(between(recipe.entropy, recipe.final_entropy, progress))

        trains_actor, revision = progress >= recipe.critic_warmup, self.games.follow_mixes()
        learn = functools.partial(self.learn, trains_actor)
        if self.games.are_on_device:
            figures = self._captured(learn, key=(trains_actor, revision))
        else:
            figures = learn()

        if recipe.average and progress >= 1 - recipe.average:
            self._add_to_mean()
        else:
            self.times_averaged[:] = 0  # a resume may have moved the end of the run further off
        metrics = dict(zip((*_METRICS, "explained_variance"), figures.tolist(), strict=True))
        return check_finite(metrics | {"learning_rate": rate}, self._weights)

    def learn(self, trains_actor: bool) -> Tensor:
        """One update. Returns the mean of each of _METRICS, and the explained variance."""
        memory = self.memory.clone()
        self.collect()
        samples, explained = self.samples()
        self.networks.train()
        figures = [self.descend(take, samples, memory, trains_actor) for take in self.minibatches()]
        return torch.cat([torch.stack(figures).mean(0), explained[None]])

    @torch.no_grad()
    def collect(self) -> None:
        networks = self.networks.eval()
        for move in range(self.recipe.rollout + 1):
            inputs, turns = (
                _each(self.inputs, itemgetter(move)),
                _each(self.turns, itemgetter(move)),
            )
            networks.fill(inputs, self.games.look(inputs.masks, self.seats[move], turns))
            with self.autocast():
                self.values[move] = networks.values(inputs)
                if move == self.recipe.rollout:
                    break
                scores, _, memory = networks.scores(inputs, turns, self.memory)
            self.memory.copy_(memory)
            chances, log_chances = chances_of(scores, inputs.masks)
            self.actions[move] = actions = sample(chances, self.luck[move])
            self.log_chances[move] = log_chances.gather(0, actions[None])[0]
            self.games.step(actions, self.rewards[move], self.ended[move])

    def samples(self) -> tuple[Samples, Tensor]:
        recipe, values, skipped = self.recipe, self.values, self.turns.waiting
        if self.games.may_wait:  # for an opponent, whose position the critic has never learned
            for move in range(1, len(values)):
                values[move] = torch.where(skipped[move, :, None], values[move - 1], values[move])
        if recipe.skip_forced:
            skipped = skipped | (self.inputs.masks.sum(2, dtype=torch.uint8) == 1)
        # A lambda of 1 passes a value over. A critic with only the mover's observation cannot tell
        # what another seat kept in hand, so its values off a seat's turn are passed over too.
        lambdas = torch.where(skipped[..., None], 1.0, recipe.gae_lambda).expand_as(values).clone()
        if not recipe.critic_sees_hands:
            lambdas[..., 1:].fill_(1)
        advantages = advantages_by_place(values, self.seats, self.rewards, self.ended, lambdas)
        returns, own = advantages + values[:-1], advantages[..., 0]
        standardised = (own - own.mean()) / own.std().clamp(min=1e-8)
        valued = ((self.seats != NOBODY) & ~skipped[..., None])[:-1].float()
        explained = 1 - own.var() / returns[..., 0].var().clamp(min=1e-8)
        return Samples(self.actions, self.log_chances, standardised, returns, valued), explained

    def minibatches(self) -> Iterator[Callable[[Tensor], Tensor]]:
        """Each takes its moves from a tensor of [moves, games, …], as one run of rows.

        Neighbouring rows come from different games, so a run needs no shuffling within. A network
        with a memory takes all the moves of a few games, since it must go through them in order.
        """
        recipe, remembers = self.recipe, self.networks.memory_size > 0
        size = max(1, recipe.minibatch // recipe.rollout) if remembers else recipe.minibatch
        starts = range(0, recipe.games * (1 if remembers else recipe.rollout) - size + 1, size)

        def take(start: int, rows: Tensor) -> Tensor:
            if remembers:
                return rows[: recipe.rollout, start : start + size].flatten(0, 1)
            return rows.flatten(0, 1)[start : start + size]

        order = np.random.default_rng(self.seed)
        for _ in range(recipe.epochs):
            yield from (functools.partial(take, start) for start in order.permutation(starts))

    def descend(
        self, take: Callable[[Tensor], Tensor], samples: Samples, memory: Tensor, trains_actor: bool
    ) -> Tensor:
        """One gradient step. `memory` is as it was when the rollout began."""
        recipe, networks = self.recipe, self.networks
        inputs, turns = _each(self.inputs, take), _each(self.turns, take)
        samples = _each(samples, take)
        seen = inputs, turns, take(memory[None])
        with self.autocast():
            scores, features, _ = networks.scores(*seen)
            values = networks.values(inputs)
            guessing = recipe.hand_guessing and networks.guessing_loss(inputs, features)
        value_loss = ((values - samples.returns).square() * samples.valued).sum() / len(values)
        actor_loss, (policy_loss, *figures) = self.actor_loss(scores, seen, samples)
        loss = value_loss + actor_loss + recipe.hand_guessing * guessing

        self.optimizer.zero_grad()
        (loss if trains_actor else value_loss).backward()
        torch.nn.utils.clip_grad_norm_(self._weights, _MAX_GRADIENT_NORM)
        self.optimizer.step()
        return torch.stack([policy_loss, value_loss, *figures]).detach()

    def actor_loss(
        self, scores: Tensor, seen: Seen, samples: Samples
    ) -> tuple[Tensor, list[Tensor]]:
        """PPO's clipped loss less the entropy bonus; and that loss, entropy, KL and clip share."""
        inputs, clip, weights = seen[0], self.recipe.clip, samples.valued[:, 0] / len(scores)
        chances, log_chances = chances_of(scores, inputs.masks)
        log_ratio = log_chances.gather(0, samples.actions[None])[0] - samples.log_chances
        ratio = log_ratio.exp()
        clipped = ratio.clamp(1 - clip, 1 + clip)
        policy_loss = -torch.min(ratio * samples.advantages, clipped * samples.advantages) @ weights
        entropy = -(chances * log_chances).sum(0) @ weights
        loss = policy_loss - self._bonus * entropy
        if centring := self._centring:
            legal = inputs.masks.view(torch.uint8).float()
            means = (scores * legal).sum(1) / legal.sum(1).clamp(min=1)
            loss = loss + centring * means.square() @ weights
        with torch.no_grad():
            figures = (ratio - 1 - log_ratio) @ weights, (ratio != clipped).float() @ weights
        return loss, [policy_loss, entropy, *figures]

    @property
    def _centring(self) -> float:
        given = self.recipe.centring
        return _CENTRING * self.networks.by_choice if given is None else given

    def autocast(self) -> torch.autocast:
        is_small = self.dtype == torch.bfloat16
        return torch.autocast(self.device.type, torch.bfloat16, is_small, cache_enabled=False)

    @torch.no_grad()
    def _add_to_mean(self) -> None:
        self.times_averaged += 1
        means, latest = (own.state_dict().values() for own in (self.mean_networks, self.networks))
        for mean, own in zip(means, latest, strict=True):
            share = 1 / self.times_averaged.item()
            mean.copy_(mean.lerp(own, share) if mean.is_floating_point() else own)

    def policy(self) -> Learned:
        return (self.mean_networks if self.times_averaged.item() else self.networks).policy()

    def parts(self) -> Parts:
        games = self.games.parts()
        return {
            "networks": self.networks,
            "mean_networks": self.mean_networks,
            "times_averaged": self.times_averaged,
            "optimizer": self.optimizer,
            **games,
            **({"memory": self.memory} if games and self.memory.numel() else {}),
        }

    def restored(self) -> None:
        self.optimizer.param_groups[0]["lr"] = self._rate  # loading put a copy in its place
        self.games.restored()

    def export(self, folder: Path, policy: object) -> None:
        """The policy file is all that it writes."""


def _each(tensors: Tensors, take: Callable[[Tensor], Tensor]) -> Tensors:
    return type(tensors)(*map(take, tensors))
