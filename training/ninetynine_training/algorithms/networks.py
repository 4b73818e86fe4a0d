"""The self-play trainer's networks, and their conversion to and from a `Policy`."""

import itertools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from ninetynine_agents import Policy
from ninetynine_agents.policies.policy import Layers
from ninetynine_env import Batch, Mix
from ninetynine_env.core.layouts import VERSIONS, v1
from ninetynine_env.core.limits import MAX_PLAYERS, RECENT_PLAYS, VERSION_0_PLAYERS
from ninetynine_env.store.setups import Setups
from ninetynine_training.recipe import Recipe

_SMALLEST_SPREAD = 0.2  # rare one-hot entries would otherwise be scaled up without bound
_SAMPLED_RULE_SETS = 100
_CHOICE_GAIN = 3.0  # a choice's few numbers are not standardised, and vary far less than by 1


class Inputs(NamedTuple):
    """Some moves' standardised states; and for choice layers, their legal choices in one run."""

    states: Tensor
    choices: Tensor | None = None
    owners: Tensor | None = None  # the move of each choice
    firsts: Tensor | None = None  # the first choice of each move


class Networks(nn.Module):
    """The actor scores actions from an observation. The critic values each place from a state.

    Both take standardised inputs. The standardising is folded into the saved policy's first layer.
    On version 1 the actor reads the table, and `chooser` then scores each legal choice.
    """

    mean: Tensor
    scale: Tensor

    def __init__(self, recipe: Recipe, setups: Setups, start: Policy | None, seed: int) -> None:
        super().__init__()
        generator = torch.Generator().manual_seed(seed)
        self.version, self.num_actions = setups.version, setups.num_actions
        self.by_choice = bool(start.choice_layers if start else self.version)
        self.activation = start.activation if start else "relu"
        self.places = MAX_PLAYERS if self.version else VERSION_0_PLAYERS
        self.observed = v1.TABLE_SIZE if self.by_choice else setups.observation_size
        self.state_size = self.observed + VERSIONS[self.version].HIDDEN.size
        self._critic_inputs = self.state_size if recipe.critic_sees_hands else self.observed

        hidden = hidden_widths(start.layers) if start else recipe.layers
        joined = hidden_widths(start.choice_layers) if start else recipe.choice_layers
        outputs, gain = (joined[0], 1.0) if self.by_choice else (self.num_actions, 0.01)
        self.actor = _dense((self.observed, *hidden, outputs), self.activation, generator, gain)
        critic_sizes = self._critic_inputs, *recipe.critic_layers, self.places
        self.critic = _dense(critic_sizes, "relu", generator)
        if self.by_choice:
            self.chooser = _dense((v1.CHOICE_SIZE, *joined, 1), self.activation, generator)
            _linear(self.chooser)[0].weight.data *= _CHOICE_GAIN
        if recipe.hand_guessing:
            guessed = self.state_size - self.observed
            self.guesser = _dense((hidden[-1], guessed), self.activation, generator)

        sample = _states_of_random_play(recipe, self.version, self.observed, seed)
        spread, forgotten = sample.std(0), _older_plays(recipe.past_plays)
        self.register_buffer("mean", sample.mean(0))
        self.register_buffer("scale", 1 / spread.clamp(min=_SMALLEST_SPREAD))
        # An input that training never varies, such as a third player, must not sway the policy.
        _linear(self.actor)[0].weight.data[:, spread[: self.observed] == 0] = 0
        if start:
            self._load_actor(start)
        self.scale[forgotten] = 0

    def scores(self, inputs: Inputs) -> tuple[Tensor, Tensor]:
        """The scores, flat; and the actor's last hidden layer."""
        *hidden, last = self.actor
        features = inputs.states[:, : self.observed]
        for layer in hidden:
            features = layer(features)
        scores = last(features)
        if self.by_choice:
            first, *later = self.chooser
            add: Any = _AddToChoices.apply
            scores = add(first(inputs.choices), scores, *inputs[2:])
            for layer in later:
                scores = layer(scores)
        return scores.float().flatten(), features

    def values(self, inputs: Inputs) -> Tensor:
        values: Tensor = self.critic(inputs.states[:, : self._critic_inputs])
        return values.float()

    def guessing_loss(self, inputs: Inputs, features: Tensor) -> Tensor:
        """How badly the actor's features predict the hidden hands."""
        hidden = inputs.states[:, self.observed :]
        return nn.functional.mse_loss(self.guesser(features).float(), hidden.float())

    def actor_weights(self) -> tuple[Layers, Layers]:
        """A policy's layers, which take a raw observation, and its choice layers."""
        layers = _weights(self.actor)
        mean, scale = (own[: self.observed].cpu().numpy() for own in (self.mean, self.scale))
        weight = layers[0][0] * scale
        first = weight, layers[0][1] - weight @ mean
        return (first, *layers[1:]), _weights(self.chooser) if self.by_choice else ()

    @torch.no_grad()
    def _load_actor(self, policy: Policy) -> None:
        layers = _linear(self.actor) + (_linear(self.chooser) if self.by_choice else [])
        for layer, (weight, bias) in zip(layers, policy.layers + policy.choice_layers, strict=True):
            layer.weight.copy_(torch.from_numpy(weight))
            layer.bias.copy_(torch.from_numpy(bias))
        layers[0].bias.add_(layers[0].weight @ self.mean[: self.observed])
        layers[0].weight.div_(self.scale[: self.observed])


class _AddToChoices(torch.autograd.Function):
    """`choices + tables[owners]`. A table's choices are neighbours, so the gradient is quick."""

    @staticmethod
    def forward(
        context: Any, choices: Tensor, tables: Tensor, owners: Tensor, firsts: Tensor
    ) -> Tensor:
        context.save_for_backward(firsts)
        return tables.index_select(0, owners).add_(choices)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None, None]:
        every = torch.arange(len(gradient), device=gradient.device)
        [starts] = context.saved_tensors
        summed = nn.functional.embedding_bag(every, gradient, starts, mode="sum")
        return gradient, summed, None, None


def hidden_widths(layers: Layers) -> tuple[int, ...]:
    return tuple(len(bias) for _, bias in layers[:-1])


def _linear(stack: nn.Sequential) -> list[nn.Linear]:
    return [layer for layer in stack if isinstance(layer, nn.Linear)]


def _weights(stack: nn.Sequential) -> Layers:
    return tuple(
        (layer.weight.detach().cpu().numpy(), layer.bias.detach().cpu().numpy())
        for layer in _linear(stack)
    )


def _dense(
    sizes: Sequence[int], activation: str, generator: torch.Generator, last_gain: float = 0.01
) -> nn.Sequential:
    modules: list[nn.Module] = []
    for number, (inputs, outputs) in enumerate(itertools.pairwise(sizes), start=2):
        # skip_init leaves torch's global generator alone.
        layer = nn.utils.skip_init(nn.Linear, inputs, outputs)
        gain = last_gain if number == len(sizes) else 1.0
        nn.init.normal_(layer.weight, std=gain / math.sqrt(inputs), generator=generator)
        nn.init.zeros_(layer.bias)
        modules += [layer, nn.ReLU(inplace=True) if activation == "relu" else nn.Tanh()]
    return nn.Sequential(*modules[:-1])


def _older_plays(kept: int) -> list[int]:
    """The columns of version 1 that hold all but each opponent's latest `kept` plays."""
    columns = np.arange(v1.PLAYS, v1.TABLE_SIZE).reshape(v1.OTHERS, RECENT_PLAYS, v1.PLAY_SIZE)
    older: list[int] = columns[:, kept:].ravel().tolist()
    return older


def _states_of_random_play(recipe: Recipe, version: int, observed: int, seed: int) -> Tensor:
    rule_sets, states = recipe.rule_sets, []
    rules = Mix(rule_sets[:: math.ceil(len(rule_sets) / _SAMPLED_RULE_SETS)])
    for players in recipe.table_sizes:
        batch = Batch(128, players, rules, seed, version=version)
        hidden = batch.store.setups.observation_size
        for _ in range(150):
            state = batch.state()
            states.append(torch.from_numpy(np.hstack([state[:, :observed], state[:, hidden:]])))
            batch.step(batch.random_actions())
    return torch.cat(states)
