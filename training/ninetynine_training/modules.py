"""Any torch module as an actor: one way to call it, for the learner and for its file."""

import copy
import inspect
import operator
import re
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from ninetynine_env import Batch
from ninetynine_env.errors import NinetyNineError, brief

_ROWS = 3
_MASKS = re.compile(r"((legal|valid|avail|available)_)?((act|actions?)_)?masks?")


class Adapter(nn.Module):
    """Takes observations, masks and, if the module has a memory, a state.

    That state is one row of numbers that begins as zeros. So it holds the module's tensors
    side by side. If those begin as anything else, a last number says whether the game has begun.
    """

    start: Tensor

    def __init__(self, module: nn.Module) -> None:
        super().__init__()
        self.module, self._call = module, caller_of(module)
        self.recurrent, self.memory_size = hasattr(module, "initial_state"), 0
        if self.recurrent:
            first = module.initial_state(_ROWS)  # type: ignore[operator]
            self._pack, parts = packer(first), tensors_in(first)
            if any(part.shape[:1] != (_ROWS,) or (part != part[0]).any() for part in parts):
                raise NinetyNineError(
                    f"initial_state({_ROWS}) must give {_ROWS} equal rows along the "
                    f"first axis, not shapes {[tuple(part.shape) for part in parts]} or rows that "
                    "differ. For nn.GRU or nn.LSTM, transpose the state's first two axes."
                )
            self._shapes = [part.shape[1:] for part in parts]
            self._dtypes = [torch.float32 if p.is_floating_point() else p.dtype for p in parts]
            self.register_buffer("start", _side_by_side(parts)[0].detach().cpu())
            self._flags = int(self.start.any())
            self.memory_size = len(self.start) + self._flags

    def forward(self, observations: Tensor, masks: Tensor, state: Tensor | None = None) -> Any:
        if state is None:
            return _checked_scores(self._call(self.module, observations, masks, None), masks)
        begun = torch.ones_like(state[:, : self._flags])
        if self._flags:
            state = torch.where(state[:, -1:] != 0, state[:, :-1], self.start)
        flat = state.split([shape.numel() for shape in self._shapes], 1)
        parts = [
            part.reshape(state.shape[0], *shape).to(dtype)
            for part, shape, dtype in zip(flat, self._shapes, self._dtypes, strict=True)
        ]
        answer = self._call(self.module, observations, masks, self._pack(parts))
        if not isinstance(answer, tuple | list) or len(answer) != 2:
            raise NinetyNineError("A module with initial_state must return (scores, state).")
        following = tensors_in(answer[1])
        if [part.shape[1:] for part in following] != self._shapes:
            raise NinetyNineError("The module's next state must have the shape of its first.")
        return _checked_scores(answer[0], masks), _side_by_side(following + [begun] * self._flags)

    def tried_on(self, batch: Batch) -> tuple[list[Tensor], Tensor]:
        """Its inputs for these games, and its scores, which are checked."""
        observations, masks = map(torch.from_numpy, batch.observe())
        state = [torch.zeros(len(batch), self.memory_size)] if self.recurrent else []
        inputs = [observations, masks.bool(), *state]
        try:
            with torch.no_grad():
                scores = self(*inputs)[0] if state else self(*inputs)
        except (RuntimeError, TypeError, IndexError, AssertionError) as error:
            raise NinetyNineError(
                f"The module cannot read observations of shape {tuple(observations.shape)}: {error}"
            ) from error
        if not (scores := scores.masked_fill(masks == 0, 0)).isfinite().all():
            raise NinetyNineError(
                "The module gives a legal action a score that is not finite. Look for a division "
                "by zero or a logarithm of it: many numbers of an observation are 0."
            )
        return inputs, scores


def caller_of(module: nn.Module) -> Callable[[nn.Module, Tensor, Tensor, Any], Any]:
    """What gives `forward` observations, masks and state, under whatever names it has for them."""
    signature, is_recurrent = inspect.signature(module.forward), hasattr(module, "initial_state")
    later = [own for own in list(signature.parameters.values())[1:] if "VAR" not in own.kind.name]
    needed = [own.name for own in later if own.default is own.empty]
    free = [own.name for own in later if own.name == "state"] + needed
    free += [own.name for own in later if own.default is None]
    masks = next((own.name for own in later if _MASKS.fullmatch(own.name)), None)
    state = next((name for name in free if is_recurrent and "mask" not in name), None)
    for own in later:
        if own.name not in (masks, state) and (own.name in needed or "mask" in own.name):
            raise NinetyNineError(
                f"The module's forward takes {own.name}, which nothing can fill. If it is the "
                "legal actions, name it masks. If it is a memory, add initial_state(count). If it "
                "is neither, use a module whose forward leaves it out."
            )

    def call(module: nn.Module, observations: Tensor, legal: Tensor, memory: Any) -> Any:
        given = signature.bind_partial(observations, *[memory] * (is_recurrent and not state))
        given.arguments |= {name: own for name, own in ((masks, legal), (state, memory)) if name}
        return module(*given.args, **given.kwargs)

    return call


def tensors_in(state: Any) -> list[Tensor]:
    parts = state if isinstance(state, tuple | list) else [state]
    if not all(isinstance(part, Tensor | np.ndarray) for part in parts):
        raise NinetyNineError(f"A state is a tensor or a flat tuple of them, not {brief(state)}.")
    return list(map(torch.as_tensor, parts))


def packer(state: Any) -> Callable[[list[Tensor]], Any]:
    """What puts parts together as they are in this state."""
    if not isinstance(state, tuple | list):
        return operator.itemgetter(0)
    return getattr(state, "_make", type(state))  # a named tuple has the first


def _side_by_side(parts: Any) -> Tensor:
    return torch.cat([part.reshape(part.shape[0], -1).float() for part in parts], 1)


def _checked_scores(scores: Any, masks: Tensor) -> Tensor:
    if not isinstance(scores, Tensor) or scores.shape != masks.shape:
        found = f"shape {tuple(scores.shape)}" if isinstance(scores, Tensor) else "something else"
        raise NinetyNineError(
            f"The module must return a tensor with a score for each of {masks.shape[1]} actions, "
            f"and returns {found}. Return [games, actions] alone, and check that it is made "
            "for these rules."
        )
    return scores.float()


def copy_of(module: nn.Module) -> nn.Module:
    """On the CPU, as it plays and not as it trains."""
    if any(isinstance(part, torch.jit.ScriptModule) for part in module.modules()):
        raise NinetyNineError(
            "torch cannot export TorchScript. Give the module as it was before torch.jit.script or "
            "torch.jit.trace. For a saved one, load its state_dict() into a module of its class."
        )
    if type(module).__module__.startswith(("stable_baselines3", "sb3_contrib")):
        raise NinetyNineError(
            "A Stable-Baselines3 policy returns actions, not scores. Save the model as a .zip, "
            "which is an agent, or export a module of your own whose forward returns policy."
            "action_net(policy.mlp_extractor.forward_actor(policy.pi_features_extractor(obs)))."
        )
    # These wrappers hide the arguments of forward.
    module = getattr(module, "_orig_mod", module)  # from torch.compile
    if isinstance(module, nn.DataParallel | nn.parallel.DistributedDataParallel):
        module = module.module
    try:
        with _Detaching():
            return copy.deepcopy(module).cpu().eval()
    except (TypeError, RuntimeError, copy.Error) as error:
        raise NinetyNineError(
            f"The module cannot be copied ({error}). Take out what is no part of the network, such "
            "as an open file or a logger."
        ) from error


class _Detaching(TorchFunctionMode):
    """deepcopy refuses a tensor with a history, such as weight_norm or learning leaves."""

    def __torch_function__(self, call: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if call is Tensor.__deepcopy__ and not args[0].is_leaf:
            return args[0].detach().clone()
        return call(*args, **(kwargs or {}))
