"""The actor that a recipe's `network` names, and that actor as an agent while it is trained."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ninetynine_agents.policies.onnx_agent import OnnxNetwork, require_onnx
from ninetynine_agents.policies.policy import with_width
from ninetynine_agents.user_agents import import_object
from ninetynine_env import Batch, Mix
from ninetynine_env.core.arrays import Floats, Masks
from ninetynine_env.errors import NinetyNineError, brief
from ninetynine_env.players.chances import softmax
from ninetynine_training.modules import Adapter, copy_of
from ninetynine_training.onnx_export import CHECKED_GAMES, as_onnx
from ninetynine_training.recipe import Recipe
from ninetynine_training.settings import GRU, name_of


class Gru(nn.Module):
    """Dense layers, and after the last a GRU of its width. The scores read both."""

    def __init__(self, observation_size: int, num_actions: int, layers: tuple[int, ...]) -> None:
        super().__init__()
        self.reader = nn.Sequential()
        for inputs, outputs in zip((observation_size, *layers), layers, strict=False):
            self.reader.extend([dense := nn.Linear(inputs, outputs), nn.ReLU()])
            nn.init.orthogonal_(dense.weight, 2**0.5)
        self.cell = nn.GRUCell(layers[-1], layers[-1])
        self.scorer = nn.Linear(2 * layers[-1], num_actions, bias=False)
        nn.init.orthogonal_(self.scorer.weight, 0.01)

    def initial_state(self, count: int) -> Tensor:
        return torch.zeros(count, self.cell.hidden_size)

    def forward(self, observations: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        read = self.reader(observations)
        state = self.cell(read, state)
        return self.scorer(torch.cat([read, state], 1)), state


def new_actor(recipe: Recipe, sizes: tuple[int, int], seed: int) -> Adapter:
    """`sizes` are those of an observation and of a mask."""
    require_onnx("onnxscript")
    made, name = recipe.network, name_of(recipe.network)
    if isinstance(made, str) and made != GRU:
        made = import_object(made)
    with torch.random.fork_rng(devices=()):
        torch.default_generator.manual_seed(seed)
        try:
            if made == GRU:
                made = Gru(*sizes, recipe.layers)
            elif not isinstance(made, nn.Module):
                made = made(*sizes)
        except Exception as error:
            raise NinetyNineError(
                f"The network {name}{sizes} raised {type(error).__name__}: {error}. It is made "
                "with two arguments: observation_size and num_actions."
            ) from error
    if not isinstance(made, nn.Module) or not any(own.requires_grad for own in made.parameters()):
        raise NinetyNineError(
            f"The network {name} must be a torch module with weights to train, not {brief(made)}."
        )
    return Adapter(copy_of(made).float())


@dataclass(frozen=True, eq=False)
class ModuleAgent:
    """It plays as its file will, without the seconds that an export takes."""

    actor: Adapter
    recipe: Recipe
    observation_version: int
    sizes: tuple[int, int]
    training: Mapping[str, Any]
    name = "policy"

    @staticmethod
    def of(actor: Adapter, recipe: Recipe, version: int, sizes: tuple[int, int]) -> "ModuleAgent":
        kind = _KINDS[actor.recurrent, recipe.sampled]
        return kind(Adapter(copy_of(actor.module)), recipe, version, sizes, recipe.policy_notes)

    @torch.no_grad()
    def answer_with(
        self, choose: Callable[..., Any], observations: Floats, masks: Masks, *state: Floats
    ) -> Any:
        rows, legal = map(torch.tensor, map(with_width, (observations, masks), self.sizes))
        answer = self.actor(rows, legal.bool(), *map(torch.tensor, state))
        scores = answer[0] if state else answer
        chosen = choose(with_width(scores.numpy(), masks.shape[1]), masks)
        return (chosen, answer[1].numpy()) if state else chosen

    def exported(self) -> OnnxNetwork:
        recipe, version = self.recipe, self.observation_version
        traced, games = (
            Batch(count, recipe.num_players, recipe.rules, 1, autoreset=False, version=version)
            for count in (3, CHECKED_GAMES)
        )
        rules = None if isinstance(recipe.rules, Mix) else recipe.rules
        return as_onnx(self.actor.module, traced, games, rules, self.training, recipe.sampled)


class _Greedy(ModuleAgent):
    def act_batch(self, *arrays: Any) -> Any:
        return self.answer_with(lambda own, masks: np.where(masks, own, -np.inf).argmax(1), *arrays)


class _Sampled(ModuleAgent):
    def probabilities(self, *arrays: Any) -> Any:
        return self.answer_with(softmax, *arrays)


class _Remembering(ModuleAgent):
    def initial_state(self, count: int) -> Floats:
        return np.zeros((count, self.actor.memory_size), np.float32)


class _RememberingGreedy(_Remembering, _Greedy):
    pass


class _RememberingSampled(_Remembering, _Sampled):
    pass


_KINDS: dict[tuple[bool, bool], type[ModuleAgent]] = {
    (False, False): _Greedy,
    (False, True): _Sampled,
    (True, False): _RememberingGreedy,
    (True, True): _RememberingSampled,
}
