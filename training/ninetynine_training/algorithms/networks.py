"""The self-play trainer's networks, and their conversion to and from a `Policy`."""

import itertools
import math
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from ninetynine_agents import Policy
from ninetynine_agents.policies.policy import Layers
from ninetynine_env import Batch, Mix
from ninetynine_env.core.layouts import VERSIONS
from ninetynine_env.core.limits import MAX_PLAYERS, RECENT_PLAYS, VERSION_0_PLAYERS
from ninetynine_env.errors import NinetyNineError
from ninetynine_env.seeds import derive_seed
from ninetynine_env.store.setups import Setups
from ninetynine_training.algorithms.actors import ModuleAgent, new_actor
from ninetynine_training.algorithms.trainer import Learned, dense_policy
from ninetynine_training.recipe import Recipe
from ninetynine_training.settings import name_of

_SMALLEST_SPREAD = 0.2  # rare one-hot entries would otherwise be scaled up without bound
_SAMPLED_RULE_SETS = 100
_CHOICE_BLOCK = 512
_CHOICE_GAIN = 3.0  # a choice's few numbers are not standardised, and vary far less than by 1


class Inputs(NamedTuple):
    """What the networks read of some moves."""

    states: Tensor  # standardised: the first `observed` of an observation, then the hidden hands
    raw: Tensor  # any part of the observation that the actor reads as it is
    masks: Tensor


class Turns(NamedTuple):
    """Whose moves they are, for a network with a memory."""

    seats: Tensor
    is_new: Tensor  # a game has begun since the last step
    waiting: Tensor  # the learner has no move, so nothing is learned or remembered


class Networks(nn.Module):
    """An actor, which a subclass makes, and a critic that values each place from a state."""

    mean: Tensor
    scale: Tensor
    by_choice = False
    memory_size = 0

    def __init__(self, recipe: Recipe, setups: Setups, reads_table: bool, seed: int) -> None:
        super().__init__()
        self.version, self.num_actions = setups.version, setups.num_actions
        self.places = MAX_PLAYERS if self.version else VERSION_0_PLAYERS
        self.observation_size = setups.observation_size
        self.observed = (
            VERSIONS[self.version].TABLE_SIZE if reads_table else setups.observation_size
        )
        self.state_size = self.observed + VERSIONS[self.version].HIDDEN.size
        self._raw = slice(0)
        self._critic_inputs = self.state_size if recipe.critic_sees_hands else self.observed
        self._recipe = _Shared(recipe)

        sample = _states_of_random_play(recipe, self.version, self.observed, seed)
        self._is_constant = (spread := sample.std(0))[: self.observed] == 0
        self.register_buffer("mean", sample.mean(0))
        self.register_buffer("scale", 1 / spread.clamp(min=_SMALLEST_SPREAD))

    def _new_critic(self, recipe: Recipe, generator: torch.Generator) -> nn.Sequential:
        return _dense((self._critic_inputs, *recipe.critic_layers, self.places), "relu", generator)

    def blank_inputs(self, shape: tuple[int, ...], dtype: torch.dtype) -> Inputs:
        widths = self.state_size, len(range(self.observation_size)[self._raw]), self.num_actions
        pairs = zip(widths, (dtype, dtype, torch.bool), strict=True)
        return Inputs(*(self.mean.new_zeros(*shape, width, dtype=own) for width, own in pairs))

    def fill(self, inputs: Inputs, states: Tensor) -> None:
        """From states as `TorchBatch` gives them, which it may write over."""
        if inputs.raw.numel():
            inputs.raw.copy_(states[:, self._raw])
        parts = [(states, slice(None))]
        if self.observed < self.observation_size:
            table, hidden = states[:, : self.observed], states[:, self.observation_size :]
            parts = [(table, slice(self.observed)), (hidden, slice(self.observed, None))]
        for part, own in parts:
            torch.mul(part.sub_(self.mean[own]), self.scale[own], out=inputs.states[:, own])

    def values(self, inputs: Inputs) -> Tensor:
        values: Tensor = self.get_submodule("critic")(inputs.states[:, : self._critic_inputs])
        return values.float()

    @abstractmethod
    def scores(self, inputs: Inputs, turns: Turns, memory: Tensor) -> tuple[Tensor, Any, Tensor]:
        """Finite [moves, actions]; the actor's last hidden layer; and the memory after them."""

    def guessing_loss(self, inputs: Inputs, features: Tensor) -> Tensor:
        """How badly the actor's features predict the hidden hands."""
        guessed, hidden = self.get_submodule("guesser")(features), inputs.states[:, self.observed :]
        return nn.functional.mse_loss(guessed.float(), hidden.float())

    @abstractmethod
    def policy(self) -> Learned:
        """The actor as it is now, on the host."""


class DenseNetworks(Networks):
    """The actor takes standardised inputs, and that is folded into the saved policy's first layer.

    From version 1 it reads the table, and `chooser` then scores each legal choice.
    """

    def __init__(self, recipe: Recipe, setups: Setups, start: Policy | None, seed: int) -> None:
        by_choice = bool(start.choice_layers if start else setups.version)
        super().__init__(recipe, setups, by_choice, seed)
        self.by_choice, self.activation = by_choice, start.activation if start else "relu"
        generator = torch.Generator().manual_seed(seed)
        hidden = hidden_widths(start.layers) if start else recipe.layers
        joined = hidden_widths(start.choice_layers) if start else recipe.choice_layers
        outputs, gain = (joined[0], 1.0) if by_choice else (self.num_actions, 0.01)
        self.actor = _dense((self.observed, *hidden, outputs), self.activation, generator, gain)
        self.critic = self._new_critic(recipe, generator)
        if by_choice:
            self._raw = slice(self.observed, self.observation_size)
            self.chooser = _dense(
                (VERSIONS[self.version].CHOICE_SIZE, *joined, 1), self.activation, generator
            )
            _linear(self.chooser)[0].weight.data *= _CHOICE_GAIN
        if recipe.hand_guessing:
            guessed = self.state_size - self.observed
            self.guesser = _dense((hidden[-1], guessed), self.activation, generator)
        # An input that training never varies, such as a third player, must not sway the policy.
        _linear(self.actor)[0].weight.data[:, self._is_constant] = 0
        if start:
            self._load_actor(start)
        if self.version:
            self.scale[_older_plays(VERSIONS[self.version], recipe.past_plays)] = 0

    def scores(self, inputs: Inputs, turns: Turns, memory: Tensor) -> tuple[Tensor, Any, Tensor]:
        *hidden, last = self.actor
        features = inputs.states[:, : self.observed]
        for layer in hidden:
            features = layer(features)
        scores = self._choose(inputs, last(features)) if self.by_choice else last(features)
        return scores.float(), features, memory

    def _choose(self, inputs: Inputs, tables: Tensor) -> Tensor:
        choices = inputs.raw.unflatten(1, (self.num_actions, -1))
        first, later = _linear(self.chooser)[0], self.chooser[1:]
        if not skips_illegal_choices(tables.device):
            return later(first(choices) + tables[:, None])[..., 0]  # type: ignore[no-any-return]
        legal = inputs.masks.flatten().nonzero()[:, 0]
        # torch prepares a product anew for each number of rows, so few numbers are used.
        rows = nn.functional.pad(legal, (0, -len(legal) % _CHOICE_BLOCK))
        joined = nn.functional.embedding(rows // self.num_actions, tables + first.bias)
        own, weight = choices.flatten(0, 1).index_select(0, rows), first.weight.to(choices.dtype)
        scored = later(joined.to(own.dtype).addmm_(own, weight.T))[: len(legal), 0]
        return (
            tables.new_zeros(inputs.masks.numel()).scatter(0, legal, scored).view_as(inputs.masks)
        )

    def policy(self) -> Policy:
        """Its first layer takes a raw observation."""
        (weight, bias), *later = _weights(self.actor)
        mean, scale = (own[: self.observed].cpu().numpy() for own in (self.mean, self.scale))
        layers, recipe = ((weight * scale, bias - weight * scale @ mean), *later), self._recipe.own
        if not self.by_choice:
            return dense_policy(layers, recipe, self.version, self.activation)
        settings, choice_layers = (None, self.activation, recipe.sampled), _weights(self.chooser)
        return Policy(
            layers, *settings, observation_version=self.version, choice_layers=choice_layers
        )

    @torch.no_grad()
    def _load_actor(self, policy: Policy) -> None:
        layers = _linear(self.actor) + (_linear(self.chooser) if self.by_choice else [])
        for layer, (weight, bias) in zip(layers, policy.layers + policy.choice_layers, strict=True):
            layer.weight.copy_(torch.from_numpy(weight))
            layer.bias.copy_(torch.from_numpy(bias))
        layers[0].bias.add_(layers[0].weight @ self.mean[: self.observed])
        layers[0].weight.div_(self.scale[: self.observed])


class ModuleNetworks(Networks):
    """The actor is any torch module, which takes observations as they are."""

    def __init__(self, recipe: Recipe, setups: Setups, seed: int) -> None:
        super().__init__(recipe, setups, setups.version > 0, seed)
        self._sizes = self.observation_size, self.num_actions
        self.actor = new_actor(recipe, self._sizes, seed)
        games = Batch(64, recipe.num_players, recipe.rules, seed, version=self.version)
        self.register_buffer("first_scores", self.actor.tried_on(games)[1].sum(1))
        self.critic = self._new_critic(recipe, torch.Generator().manual_seed(seed))
        self._raw, self.memory_size = slice(self.observation_size), self.actor.memory_size

    def load_state_dict(self, state_dict: Mapping[str, Any], *_: Any, **__: Any) -> Any:
        """What the untrained actor scored shows a change to its code that its shapes do not."""
        own = {name: tensor.cpu() for name, tensor in self.state_dict().items()}
        shapes = [{name: each.shape for name, each in both.items()} for both in (own, state_dict)]
        if shapes[0] != shapes[1] or not own["first_scores"].allclose(
            state_dict["first_scores"], rtol=1e-3, atol=1e-5
        ):
            raise NinetyNineError(
                f"The network {name_of(self._recipe.own.network)} has changed since the run "
                "began. Put it back as it was, or start a new run in another --out."
            )
        return super().load_state_dict(state_dict)

    def blank_inputs(self, shape: tuple[int, ...], dtype: torch.dtype) -> Inputs:
        inputs = super().blank_inputs(shape, dtype)
        return inputs._replace(raw=inputs.raw.float())

    def scores(self, inputs: Inputs, turns: Turns, memory: Tensor) -> tuple[Tensor, Any, Tensor]:
        """`memory` is [games, seats, …], and the inputs are one or more moves of all those games.

        A seat's row advances on that seat's own turns, and is zeros in a new game.
        """
        if not self.memory_size:
            return self.actor(inputs.raw, inputs.masks).where(inputs.masks, 0), None, memory
        every, scores = torch.arange(memory.shape[1], device=memory.device), []
        by_move = (own.split(len(memory)) for own in (inputs.raw, inputs.masks, *turns))
        for observations, masks, seats, is_new, waiting in zip(*by_move, strict=True):
            memory = memory.masked_fill(is_new[:, None, None], 0)
            own = memory.take_along_dim(seats[:, None, None], 1)[:, 0]
            scored, own = self.actor(observations, masks, own)
            has_moved = (every == seats[:, None]) & ~waiting[:, None]
            memory = torch.where(has_moved[..., None], own[:, None], memory)
            scores.append(scored)
        return torch.cat(scores).where(inputs.masks, 0), None, memory

    def policy(self) -> ModuleAgent:
        return ModuleAgent.of(self.actor, self._recipe.own, self.version, self._sizes)


class _Shared:
    """A copy of the networks has the same recipe, whose live agents may not bear copying."""

    def __init__(self, own: Recipe) -> None:
        self.own = own

    def __deepcopy__(self, memo: object) -> "_Shared":
        return self


def networks_for(recipe: Recipe, setups: Setups, start: Policy | None, seed: int) -> Networks:
    seed = derive_seed(seed, "networks")
    if recipe.network:
        return ModuleNetworks(recipe, setups, seed)
    return DenseNetworks(recipe, setups, start, seed)


def skips_illegal_choices(device: torch.device) -> bool:
    """Most choices are illegal. A GPU scores them anyway, since it would wait to count the rest."""
    return device.type == "cpu"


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


def _older_plays(layout: Any, kept: int) -> list[int]:
    """The columns that hold all but each opponent's latest `kept` plays."""
    columns = np.arange(layout.PLAYS, layout.TABLE_SIZE).reshape(layout.OTHERS, RECENT_PLAYS, -1)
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
