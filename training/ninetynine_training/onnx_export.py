"""Saving a torch module as an `.onnx` agent."""

import contextlib
import copy
import inspect
import json
import logging
import operator
import re
import warnings
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from ninetynine_agents.policies.onnx_agent import (
    FORMAT,
    METADATA_KEY,
    OnnxNetwork,
    parts_of,
    require_onnx,
)
from ninetynine_agents.policies.policy_file import MAX_BYTES
from ninetynine_env import Batch
from ninetynine_env.errors import NinetyNineError, brief
from ninetynine_env.files import FileKind, PathLike, check_outputs, expanded, write_output
from ninetynine_env.rules.rules import Rules, RulesLike

_KIND = FileKind("export", rb'\x08.*\n\nninetynine\x12.{1,5}\{"format"')  # by its metadata
_TRACED_ROWS = 3
_CHECKED_GAMES, _MOST_CHECKED_MOVES = 37, 2000  # the rows grow fewer as the games end
_WIDER_RULES = "plus-minus-ten"  # for another number of actions than was traced
_TOLERANCE = 1e-3  # as a share of the largest output
_ROUNDING = 1e-6, 1e-14  # the same, within which scores are tied: in float32, and in float64
_SHARE_OF_NEAR_TIES = 0.002
_MASKS = re.compile(r"((legal|valid|avail|available)_)?((act|actions?)_)?masks?")


def export_onnx(
    module: nn.Module,
    path: PathLike,
    *,
    rules: RulesLike | None = "standard",
    players: int = 2,
    version: int | None = None,
    training: Mapping[str, Any] | None = None,
) -> None:
    """Save a torch module as an `.onnx` file, which is an agent wherever one is named.

    `module(observations)` returns a score for each action, and the agent plays the best legal one.
    A module with a memory has `initial_state(count)`, a tensor or a tuple of them with a row for
    each seat, and `module(observations, state)` returns the scores and the next state. An
    argument named `masks` gets the legal actions, as booleans.

    `version` is that of the observations: by default the module's `observation_version`, or else
    what `Batch` would give. With `rules=None` the module plays any rules, which it can by giving
    each of version 1's choices a score.

    The file plays whole games beside the module at a table of `players`, and is written only if
    they agree.
    `training` is free-form notes, as in a `Policy`. The module itself is left as it was.
    """
    if not isinstance(module, nn.Module):
        raise NinetyNineError(
            f"export_onnx takes a torch module, not {type(module).__name__}. For a Policy, use "
            "save_policy. A Stable-Baselines3 model's own .zip is an agent already."
        )
    if expanded(path).suffix.lower() != ".onnx":
        raise NinetyNineError(f"An agent's file is known by its ending, so end {path} in .onnx.")
    check_outputs((path, _KIND))
    require_onnx("onnxscript")
    version = getattr(module, "observation_version", None) if version is None else version
    if rules is None and version not in (None, 1):
        raise NinetyNineError("Only version 1 of the observation can describe any rules.")
    loaded, version = (None, 1) if rules is None else (Rules.load(rules), version)
    traced = Batch(_TRACED_ROWS, players, loaded or "standard", seed=0, version=version)
    description = {"observation_version": traced.version, "rules": loaded and loaded.to_dict()}
    try:
        notes = json.dumps(FORMAT.header | description | {"training": dict(training or {})})
    except (TypeError, ValueError) as error:
        raise NinetyNineError(
            f"training must be a dict of text, numbers, lists and dicts, not {brief(training)}."
        ) from error

    with torch.no_grad():
        exportable = _Exportable(_copy_of(module).float()).eval()
        content = _exported(exportable, traced, notes, any_width=loaded is None)
        network = OnnxNetwork(content)
        played = loaded or _WIDER_RULES
        games = Batch(_CHECKED_GAMES, players, played, seed=1, autoreset=False, version=version)
        try:
            _check_alike(_copy_of(module), network, games)
        except (RuntimeError, IndexError) as error:
            raise NinetyNineError(f"The module fails in the course of a game: {error}") from error
    write_output(path, _KIND, content)


def _copy_of(module: nn.Module) -> nn.Module:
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


class _Exportable(nn.Module):
    """Gives any module a file's inputs and outputs.

    A file's state is one row of numbers that begins as zeros. So it holds the module's tensors
    side by side. If those begin as anything else, a last number says whether the game has begun.
    """

    start: Tensor

    def __init__(self, module: nn.Module) -> None:
        super().__init__()
        self.module, self._call = module, _caller(module)
        self.recurrent = hasattr(module, "initial_state")
        if self.recurrent:
            first = module.initial_state(_TRACED_ROWS)  # type: ignore[operator]
            self._pack, parts = _packer(first), _parts(first)
            if any(part.shape[:1] != (_TRACED_ROWS,) or (part != part[0]).any() for part in parts):
                raise NinetyNineError(
                    f"initial_state({_TRACED_ROWS}) must give {_TRACED_ROWS} equal rows along the "
                    f"first axis, not shapes {[tuple(part.shape) for part in parts]} or rows that "
                    "differ. For nn.GRU or nn.LSTM, transpose the state's first two axes."
                )
            self._shapes = [part.shape[1:] for part in parts]
            self._dtypes = [torch.float32 if p.is_floating_point() else p.dtype for p in parts]
            self.register_buffer("start", _side_by_side(parts)[0].cpu())
            self._flags = int(self.start.any())

    def forward(self, observations: Tensor, masks: Tensor, state: Tensor | None = None) -> Any:
        if state is None:
            return _checked_scores(self._call(observations, masks, None), masks)
        begun = torch.ones_like(state[:, : self._flags])
        if self._flags:
            state = torch.where(state[:, -1:] != 0, state[:, :-1], self.start)
        flat = state.split([shape.numel() for shape in self._shapes], 1)
        parts = [
            part.reshape(state.shape[0], *shape).to(dtype)
            for part, shape, dtype in zip(flat, self._shapes, self._dtypes, strict=True)
        ]
        answer = self._call(observations, masks, self._pack(parts))
        if not isinstance(answer, tuple | list) or len(answer) != 2:
            raise NinetyNineError("A module with initial_state must return (scores, state).")
        following = _parts(answer[1])
        if [part.shape[1:] for part in following] != self._shapes:
            raise NinetyNineError("The module's next state must have the shape of its first.")
        return _checked_scores(answer[0], masks), _side_by_side(following + [begun] * self._flags)

    def first_inputs(self, batch: Batch) -> list[Tensor]:
        observations, masks = map(torch.from_numpy, batch.observe())
        state = [torch.zeros(len(batch), len(self.start) + self._flags)] if self.recurrent else []
        return [observations, masks.bool(), *state]


def _caller(module: nn.Module) -> Callable[[Tensor, Tensor, Any], Any]:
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
                "is neither, export a module whose forward leaves it out."
            )

    def call(observations: Tensor, legal: Tensor, memory: Any) -> Any:
        given = signature.bind_partial(observations, *[memory] * (is_recurrent and not state))
        given.arguments |= {name: own for name, own in ((masks, legal), (state, memory)) if name}
        return module(*given.args, **given.kwargs)

    return call


def _parts(state: Any) -> list[Tensor]:
    parts = state if isinstance(state, tuple | list) else [state]
    if not all(isinstance(part, Tensor | np.ndarray) for part in parts):
        raise NinetyNineError(f"A state is a tensor or a flat tuple of them, not {brief(state)}.")
    return list(map(torch.as_tensor, parts))


def _packer(state: Any) -> Callable[[list[Tensor]], Any]:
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
            f"and returns {found}. Export the part that scores, and name the rules that it plays."
        )
    return scores.float()


def _exported(exportable: _Exportable, batch: Batch, description: str, any_width: bool) -> bytes:
    inputs = exportable.first_inputs(batch)
    try:
        exportable(*inputs)
    except (RuntimeError, TypeError, IndexError, AssertionError) as error:
        raise NinetyNineError(
            f"The module cannot read observations of shape {tuple(inputs[0].shape)}: {error}"
        ) from error
    if sum(tensor.nbytes for tensor in exportable.state_dict().values()) > MAX_BYTES:
        raise NinetyNineError(f"The module is too large: a file has at most {MAX_BYTES:,} bytes.")
    shapes: list[dict[int, Any]] = [{0: torch.export.Dim.DYNAMIC} for _ in inputs]
    for shape in shapes[:2] if any_width else ():
        shape[1] = torch.export.Dim.DYNAMIC
    try:
        with _quietly():
            program = torch.onnx.export(
                exportable,
                tuple(inputs),
                input_names=["observations", "masks", "state"][: len(inputs)],
                output_names=["scores", "next_state"][: len(inputs) - 1],
                dynamic_shapes=shapes,
                dynamo=True,
                verbose=False,
            )
    except torch.onnx.OnnxExporterError as error:
        cause = str(error.__cause__ or error).strip().partition("\n")[0]
        raise NinetyNineError(
            f"torch cannot export this module: {cause} Its forward must use only torch "
            "operations, and must not branch on a tensor's values."
        ) from error
    model = program.model_proto  # type: ignore[union-attr]
    # The exporter's notes hold paths on this machine, and would change the file's hash.
    for part in parts_of(model):
        if hasattr(part, "metadata_props"):
            part.ClearField("metadata_props")
    model.metadata_props.add(key=METADATA_KEY, value=description)
    return bytes(model.SerializeToString())


@contextlib.contextmanager
def _quietly() -> Iterator[None]:
    """The exporter warns of its own insides. What matters is checked afterwards."""
    logger = logging.getLogger("torch.onnx")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logger.setLevel(level)


def _check_alike(module: nn.Module, network: OnnxNetwork, batch: Batch) -> None:
    """Play whole games. The module and the file each keep their own state for every seat."""
    call, seats = _caller(module), len(batch) * batch.num_players
    dtype = next((p.dtype for p in module.parameters() if p.is_floating_point()), torch.float32)
    first: Any = module.initial_state(seats) if network.state_shape else ()  # type: ignore[operator]
    pack, own = _packer(first), [part.cpu().clone() for part in _parts(first)]
    files = np.zeros((seats, *(network.state_shape or ())), np.float32)
    moves = differing = 0
    for _ in range(_MOST_CHECKED_MOVES):
        if not len(games := np.flatnonzero(batch.to_play >= 0)):
            break
        rows = games * batch.num_players + batch.to_play[games]
        observations, masks = batch.observe()
        observations, masks = observations[games], masks[games]
        legal = masks.astype(bool)
        given = torch.tensor(observations, dtype=dtype), torch.tensor(legal)
        expected = call(*given, pack([part[rows] for part in own]))
        scores, following = network.run(observations, masks, files[rows] if own else None)
        if own:
            expected, state = expected
            files[rows] = following
            for number, part in enumerate(_parts(state)):
                own[number] = own[number].to(part.dtype)
                own[number][rows] = part
        expected = expected.double().numpy()
        _check_close(expected[legal], scores[legal])
        expected, played = np.where(legal, expected, -np.inf), np.where(legal, scores, -np.inf)
        best, actions = expected.max(1), batch.random_actions()
        regrets = best - np.take_along_axis(expected, played.argmax(1)[:, None], 1)[:, 0]
        rounding = _ROUNDING[dtype == torch.float64] * np.abs(expected[legal]).max()
        moves, differing = moves + len(games), differing + int((regrets > rounding).sum())
        actions[games] = np.where(games % 2, actions[games], expected.argmax(1))  # half explore
        batch.step(actions, batch.to_play >= 0)
    if differing > moves * _SHARE_OF_NEAR_TIES:
        raise _unlike(f"moves differ in {differing:,} of {moves:,} positions")


def _check_close(expected: Any, found: Any) -> None:
    if not np.isfinite(expected).all():
        raise NinetyNineError("The module gives a legal action a score that is not finite.")
    if not (gap := np.abs(expected - found).max()) <= _TOLERANCE * max(1, np.abs(expected).max()):
        raise _unlike(f"scores differ by {gap:.2g}")


def _unlike(how: str) -> NinetyNineError:
    return NinetyNineError(
        f"The file's and the module's {how}, so nothing was written. The module must not draw "
        "random numbers or keep anything outside its state, and its weights and state must fit "
        "float32, as after module.float()."
    )
