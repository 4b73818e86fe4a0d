"""`TorchBatch`: many games in torch tensors, on a CPU or a GPU. It needs the extra `torch`."""

# ruff: noqa: E402 (the extra is checked first)

import contextlib
import copy
from collections.abc import Iterator
from typing import Any

from ninetynine_env.errors import NinetyNineError, brief, one_of, require_extra, whole_number

require_extra("torch", "torch")

import torch
from torch import Tensor

from ninetynine_env.core.limits import NOBODY
from ninetynine_env.games.batch import MAX_GAMES, Batch, Step
from ninetynine_env.games.view import View
from ninetynine_env.mix import Mix
from ninetynine_env.rules.rules import RulesLike
from ninetynine_env.store.options import on_illegal_code, reward_code
from ninetynine_env.store.snapshots import Snapshot
from ninetynine_env.store.tensors import TensorStore, checked_device

__all__ = ["TorchBatch"]

_FLOATS = torch.float32, torch.bfloat16
_MASKS = torch.int8, torch.bool
_INTEGERS = torch.int64, torch.int32, torch.int16, torch.int8, torch.uint8


class TorchBatch:
    """`Batch` on a torch device. A seed deals the same games in both, on any device.

    Nothing that `step`, `observe` and `state` do waits for the host, so a CUDA graph can capture
    them. A device cannot raise: an action that is illegal or out of range is flagged.

    Args:
        num_games: How many games, up to 10,000,000.
        num_players: 2 to 8, or a `Mix`.
        rules: Presets, the path of a rules file, a `Rules`, or a `Mix` of those.
        seed: Game 0 deals as `Game(seed=seed)` does. Left out, one is drawn.
        reward: "game" pays for winning the game, and "lives" at each lost life.
        on_illegal: What an illegal action does: "lose_life" or "random".
        autoreset: Whether a game that ends is replaced by a new one within the same step.
        version: That of the observations, as in `Batch`.
        device: "cpu", or with the extra `cuda` a GPU such as "cuda" or "cuda:1".
        dtype: That of new observations and states: `torch.float32` or `torch.bfloat16`.
    """

    def __init__(
        self,
        num_games: int,
        num_players: int | Mix = 2,
        rules: RulesLike | Mix = "standard",
        seed: int | None = None,
        reward: str = "game",
        on_illegal: str = "lose_life",
        autoreset: bool = True,
        *,
        version: int | None = None,
        device: str | torch.device = "cpu",
        dtype: torch.dtype = torch.float32,
    ) -> None:
        self.device, self.dtype = checked_device(device), dtype
        if dtype not in _FLOATS:
            raise NinetyNineError(f"dtype must be {_either(_FLOATS)}, not {brief(dtype)}.")
        if on_illegal == "raise":
            raise NinetyNineError(
                'A device cannot raise, so on_illegal must be "lose_life" or "random". The step\'s '
                "`illegal` flags each such action."
            )
        on_illegal = one_of("on_illegal mode", on_illegal, ("lose_life", "random"))
        self._settings = on_illegal_code(on_illegal), reward_code(reward), bool(autoreset)
        self._count = count = whole_number("num_games", num_games, 1, MAX_GAMES)
        self._host = Batch(count, num_players, rules, seed, autoreset=False, version=version)
        with self._within_memory():
            self.store = TensorStore(self._host.store, self.device)
            if self.device.type != "cpu":  # find out now whether a step has room
                self.store.blank_rows(self.version)

    def __len__(self) -> int:
        return self._count

    def __copy__(self) -> "TorchBatch":
        """A shallow copy would share the games."""
        return copy.deepcopy(self)

    def __getstate__(self) -> dict[str, Any]:
        with self.store.on_host():
            return vars(self)

    @property
    def rules(self) -> Any:
        """The `Rules`, or the `Mix` of them."""
        return self._host.rules

    @property
    def num_players(self) -> int:
        """The size of the table or, in a mix of sizes, the largest."""
        return self._host.num_players

    @property
    def num_actions(self) -> int:
        """The width of a mask."""
        return self._host.num_actions

    @property
    def version(self) -> int:
        """The version of its observations and states."""
        return self._host.version

    @property
    def to_play(self) -> Tensor:
        """The seat whose turn it is in each game, or -1 in a game that is over, as int64."""
        return self.store.turns.long().masked_fill_(self.store.are_over, NOBODY)

    @property
    def table_sizes(self) -> Tensor:
        """The number of players in each game."""
        return self.store.table_sizes.long()

    @property
    def lives(self) -> Tensor:
        """The lives left, as [games, players]."""
        return self.store.lives_left[:, : self.num_players].long()

    @property
    def seeds(self) -> Tensor:
        """For each game, the seed with which `Game` deals the same cards, as uint64."""
        return self.store.seeds.clone()

    def observe(self, out: tuple[Tensor, Tensor] | None = None) -> tuple[Tensor, Tensor]:
        """Observations and int8 masks for the seats to play. `out` may have masks of bool."""
        with self._within_memory():
            if out is None:
                observations, masks = self.store.blank_rows(self.version)
                self.store.observe((observations, masks), self.version)
                return observations.to(self.dtype), masks
            rows = self.store.observe(self._rows("out", out), self.version)
        _copy_back(rows[0], out[0])
        return out[0], out[1]

    def action_masks(self) -> Tensor:
        """The masks alone, to go with `state`."""
        masks = self.store.device.empty(self._count, self.num_actions, dtype=torch.int8)
        self.store.write_masks(masks)
        return masks

    def state(self, out: Tensor | None = None) -> Tensor:
        """For critics: each observation followed by the hidden hands."""
        shape = self._count, self.store.setups.state_size
        with self._within_memory():
            out = self.store.device.empty(*shape, dtype=self.dtype) if out is None else out
            self.store.write_states(states := self._floats("out", out, shape))
        _copy_back(states, out)
        return out

    def random_actions(self) -> Tensor:
        """A uniform legal action for each game, as `Batch` would draw it."""
        actions = self.store.device.empty(self._count, dtype=torch.int64)
        self.store.write_random_actions(actions)
        return actions

    def step(
        self,
        actions: Tensor,
        active: Tensor | None = None,
        *,
        observe: tuple[Tensor, Tensor] | None = None,
    ) -> Step[Tensor]:
        """Play `actions[i]` in game i. `active`, a boolean for each game, moves only some.

        `observe` is a pair of tensors to fill as `observe(out=)` would after the step, which is
        quicker in one pass. An action in a game that is over is flagged, and does nothing.
        """
        store = self.store
        wanted = self._checked("actions", actions, _INTEGERS, (self._count,)).long().contiguous()
        moving = store.every_game if active is None else self._flags("active", active)
        with self._within_memory():
            rows = store.no_rows if observe is None else self._rows("observe", observe)
            store.follow_mixes()
            step = Step(*store.step(wanted, moving, self._settings, rows))
        if observe is not None:
            _copy_back(rows[0], observe[0])
        return step

    def reset(self, indices: Any = None, *, seeds: Any = None) -> None:
        """Start new games in place of all, or of some, as `Batch.reset` does.

        With a boolean tensor for `indices` and no `seeds`, it does not wait for the host.
        """
        if seeds is None and isinstance(indices, Tensor) and indices.dtype == torch.bool:
            self.store.follow_mixes()
            self.store.restart(self._flags("indices", indices))
            return
        with self.store.on_host():
            self._host.reset(_on_cpu(indices), seeds=_on_cpu(seeds))

    def snapshot(self, indices: Any = None) -> Snapshot:
        """A copy of the games, which any `Batch` or `TorchBatch` of the same kind can restore."""
        with self.store.on_host():
            return self._host.snapshot(_on_cpu(indices))

    def restore(self, saved: Snapshot, indices: Any = None) -> None:
        """Put saved games in place of all, or of those at `indices`."""
        with self.store.on_host():
            self._host.restore(saved, _on_cpu(indices))

    def view(self, index: int, seat: int | None = None) -> View:
        """One game as a seat sees it, without its history."""
        with self.store.on_host():
            return self._host.view(index, seat)

    def _checked(
        self, name: str, given: Any, dtypes: tuple[torch.dtype, ...], shape: tuple[int, ...]
    ) -> Tensor:
        if not isinstance(given, Tensor) or given.layout != torch.strided:
            raise NinetyNineError(
                f"{name} must be a dense tensor, not {brief(given)}. Make one with "
                "torch.as_tensor(..., device=batch.device)."
            )
        if given.device != self.device:
            raise NinetyNineError(
                f"{name} is on {given.device}, and the games are on {self.device}. Move it there "
                "with .to(batch.device)."
            )
        if given.shape != shape or given.dtype not in dtypes:
            raise NinetyNineError(
                f"{name} must be {_either(dtypes)} with shape {shape}, not {given.dtype} with "
                f"shape {tuple(given.shape)}."
            )
        return given

    def _flags(self, name: str, given: Any) -> Tensor:
        return self._checked(name, given, (torch.bool,), (self._count,)).contiguous()

    def _buffer(
        self, name: str, given: Any, dtypes: tuple[torch.dtype, ...], shape: tuple[int, ...]
    ) -> Tensor:
        buffer = self._checked(name, given, dtypes, shape)
        if buffer.requires_grad or not buffer.is_contiguous():
            raise NinetyNineError(f"{name} must be contiguous, and must not require a gradient.")
        # The engine writes behind torch's back. So autograd refuses, as after any change in place.
        if not buffer.is_inference():
            torch.autograd.graph.increment_version(buffer)
        return buffer

    def _floats(self, name: str, given: Any, shape: tuple[int, ...]) -> Tensor:
        """The engine writes float32, so any other type goes through a tensor of that."""
        buffer = self._buffer(name, given, _FLOATS, shape)
        return buffer if buffer.dtype == torch.float32 else self.store.device.empty(*shape)

    def _rows(self, name: str, given: Any) -> tuple[Tensor, Tensor]:
        if not isinstance(given, tuple | list) or len(given) != 2:
            raise NinetyNineError(f"{name} must be a pair of tensors: (observations, masks).")
        count, setups = self._count, self.store.setups
        observations = self._floats(f"{name}[0]", given[0], (count, setups.observation_size))
        masks = self._buffer(f"{name}[1]", given[1], _MASKS, (count, setups.num_actions))
        return observations, masks if masks.dtype == torch.int8 else masks.view(torch.int8)

    @contextlib.contextmanager
    def _within_memory(self) -> Iterator[None]:
        try:
            yield
        except (MemoryError, RuntimeError) as error:
            if not isinstance(error, torch.OutOfMemoryError) and "allocate" not in str(error):
                raise
            raise NinetyNineError(
                f"{self.device} has too little free memory for {self._count:,} games. Use fewer "
                "games at once."
            ) from error


def _copy_back(written: Tensor, wanted: Tensor) -> None:
    if written is not wanted:
        wanted.copy_(written)


def _on_cpu(given: Any) -> Any:
    return given.cpu().numpy() if isinstance(given, Tensor) else given


def _either(dtypes: tuple[torch.dtype, ...]) -> str:
    return " or ".join(map(str, dtypes))
