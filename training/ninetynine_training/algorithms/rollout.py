"""The moves of one update, as the self-play networks and the compiled kernels read them."""

import numpy as np
import torch
from torch import Tensor

from ninetynine_env.core.arrays import Floats, Records
from ninetynine_env.core.layouts.v1 import CHOICE_SIZE
from ninetynine_env.store.store import Store
from ninetynine_env.store.threads import in_shares
from ninetynine_training.algorithms.networks import Inputs, Networks
from ninetynine_training.kernels.inputs import write_inputs
from ninetynine_training.kernels.ppo import MOVE

_CHOICE_BLOCK = 512  # torch prepares a product anew for each number of rows, so few are used
_NO_CHOICES = np.empty((0, CHOICE_SIZE), np.float32)


class Rollout:
    """Arrays of [moves, games, …]. States, moves, values and seats go one further, to the next."""

    def __init__(self, length: int, games: int, networks: Networks, dtype: torch.dtype) -> None:
        self._networks, device, places = networks, networks.mean.device, networks.places
        shape = length + 1, games
        self.states = torch.empty(*shape, networks.state_size, dtype=dtype, device=device)
        self.moves: Records = np.zeros(shape, MOVE)
        self.values = np.empty((*shape, places), np.float32)
        self.seats = np.empty((*shape, places), np.int8)
        self.rewards = np.zeros((length, games, places), np.float32)
        self.ended = np.empty((length, games), np.bool_)
        # Where each move's scores begin. The last entry is where those of the last move end.
        self._firsts = np.arange(self.moves.size + 1) * networks.num_actions
        self._choices = self.states.new_zeros(0, CHOICE_SIZE)
        self._is_direct = dtype == torch.float32 and device.type == "cpu"
        if not self._is_direct:
            pinned = device.type == "cuda"
            self._staged_states = torch.empty(games, networks.state_size, pin_memory=pinned)
            shape = games * networks.num_actions * networks.by_choice, CHOICE_SIZE
            self._staged_choices = torch.empty(shape, pin_memory=pinned)

    def look(self, move: int, stores: list[tuple[slice, Store]]) -> Inputs:
        """Write down the games as they stand."""
        moves, games = self.moves[move], self.moves.shape[1]
        firsts = self._firsts[move * games : (move + 1) * games + 1]
        for rows, store in stores:
            moves["legal"][rows] = store.legal_bits
        if self._networks.by_choice:
            counts = np.bitwise_count(moves["legal"])
            firsts[1:] = firsts[0] + counts.cumsum(dtype=np.int64)
            moves["options"] = np.uint64(2**64 - 1) >> (64 - counts)
            self._make_room(firsts[-1] + _CHOICE_BLOCK)
        else:
            moves["options"] = moves["legal"]
        moves["first"] = firsts[:-1]

        kept = self.states[move], self._choices[firsts[0] : firsts[-1]]
        written = kept
        if not self._is_direct:
            written = self._staged_states, self._staged_choices[: len(kept[1])]
        states, choices = (own.numpy() for own in written)
        for rows, store in stores:
            self._write(store, states[rows], (firsts[:-1] - firsts[0])[rows], choices)
        for target, staged in () if self._is_direct else zip(kept, written, strict=True):
            target.copy_(staged.to(target.device))
        return self.inputs(move * games, (move + 1) * games)

    def inputs(self, start: int, stop: int) -> Inputs:
        """For these moves, counted through the whole rollout."""
        states = self.states.flatten(0, 1)[start:stop]
        if not self._networks.by_choice:
            return Inputs(states)
        firsts = self._firsts[start : stop + 1]
        counts = np.diff(firsts)
        counts[-1] += (firsts[0] - firsts[-1]) % _CHOICE_BLOCK  # scored, and then ignored
        owners = np.arange(len(counts)).repeat(counts)
        choices = self._choices[firsts[0] : firsts[0] + len(owners)]
        return Inputs(states, choices, self.sent(owners), self.sent(firsts[:-1] - firsts[0]))

    def sent(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self.states.device)

    def follow_networks(self) -> None:
        """Standardise as they do, which a checkpoint may have changed."""
        networks = self._networks
        self._standard = (
            networks.observed,
            networks.mean.cpu().numpy(),
            networks.scale.cpu().numpy(),
        )

    def _write(self, store: Store, states: Floats, firsts: np.ndarray, choices: Floats) -> None:
        def work(share: slice) -> None:
            scratch = np.empty(store.setups.observation_size, np.float32)
            outputs = states[share], firsts[share], choices if len(choices) else _NO_CHOICES
            write_inputs(store.games[share], store.tables, scratch, *self._standard, *outputs)

        in_shares(work, len(store), torch.get_num_threads(), least=1024)

    def _make_room(self, choices: int) -> None:
        if choices > len(self._choices):
            self._choices = torch.cat([self._choices, self.states.new_zeros(choices, CHOICE_SIZE)])
