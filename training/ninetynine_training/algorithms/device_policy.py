"""A trained policy as an opponent on a torch device."""

import torch
from torch import Tensor
from torch.nn import functional

from ninetynine_agents.policies.policy import Layers, Policy
from ninetynine_env.core.randomness import LUCK_RANGE
from ninetynine_env.store.tensors import TensorStore


class DevicePolicy:
    """It plays as it does on the host, with each game's own luck, but for rounding."""

    def __init__(self, policy: Policy, store: TensorStore) -> None:
        self._policy, self._store = policy, store
        self._layers, self._choice_layers = map(self._moved, (policy.layers, policy.choice_layers))
        self._activate = {"relu": torch.relu, "tanh": torch.tanh}[policy.activation]

    def actions(self) -> Tensor:
        """For the seat to play in every game."""
        store, version = self._store, self._policy.observation_version
        luck = store.device.empty(len(store), dtype=torch.uint32)
        observations, masks = store.observe(store.blank_rows(version), version, luck)
        read = self._layers[0][0].shape[1]
        scores = self._through(self._layers, _with_width(observations, read))
        if self._choice_layers:
            choices = observations[:, read:].unflatten(1, (masks.shape[1], -1))
            joined = functional.linear(choices, *self._choice_layers[0]) + scores[:, None]
            scores = self._through(self._choice_layers[1:], self._activate(joined))[..., 0]
        scores = _with_width(scores, masks.shape[1]).masked_fill(masks == 0, -torch.inf)
        if not self._policy.sampled:
            return scores.argmax(1)
        below = scores.double().softmax(1).cumsum(1)
        return (below <= luck.double()[:, None] / LUCK_RANGE * below[:, -1:]).sum(1)

    def _through(self, layers: list[list[Tensor]], values: Tensor) -> Tensor:
        for layer in layers[:-1]:
            values = self._activate(functional.linear(values, *layer))
        return functional.linear(values, *layers[-1])

    def _moved(self, layers: Layers) -> list[list[Tensor]]:
        where = self._store.device.where
        return [[torch.tensor(own, device=where) for own in layer] for layer in layers]


def _with_width(rows: Tensor, width: int) -> Tensor:
    """A mix pads its games to the largest."""
    return functional.pad(rows, (0, width - rows.shape[1]))
