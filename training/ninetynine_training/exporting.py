"""Saving a torch module as an `.onnx` agent."""

import contextlib
import copy
import inspect
import json
import logging
import warnings
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ninetynine_agents.policies import onnx_file
from ninetynine_agents.policies.policy_file import MAX_BYTES
from ninetynine_env import Batch
from ninetynine_env.errors import NinetyNineError, brief
from ninetynine_env.files import FileKind, PathLike, check_outputs, expanded, write_output
from ninetynine_env.rules.rules import Rules, RulesLike

_KIND = FileKind("export", rb'\x08.*\n\nninetynine\x12.{1,5}\{"format"')  # by its metadata
_TRACED_ROWS = 3
_CHECKED_ROWS = 1, 37  # other than the number traced, which the file must not have kept
_WIDER_RULES = "plus-minus-ten"  # likewise, for the number of actions
_CHECKED_MOVES = 12
_TOLERANCE = 1e-3  # as a share of the largest output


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

    The file is played beside the module at a table of `players`, and written only if they agree.
    `training` is free-form notes, as in a `Policy`. The module itself is left as it was.
    """
    if not isinstance(module, nn.Module):
        raise NinetyNineError(
            f"export_onnx takes a torch module, not {type(module).__name__}. For a Policy, use "
            "save_policy."
        )
    if expanded(path).suffix.lower() != ".onnx":
        raise NinetyNineError(f"An agent's file is known by its ending, so end {path} in .onnx.")
    check_outputs((path, _KIND))
    onnx_file.require_onnx("onnxscript")
    version = getattr(module, "observation_version", None) if version is None else version
    if rules is None and version not in (None, 1):
        raise NinetyNineError("Only version 1 of the observation can describe any rules.")
    loaded, version = (None, 1) if rules is None else (Rules.load(rules), version)
    traced = Batch(_TRACED_ROWS, players, loaded or "standard", seed=0, version=version)
    notes = _description(loaded, traced.version, training)

    with torch.no_grad():
        adapter = _Adapter(copy.deepcopy(module).to("cpu", torch.float32).eval()).eval()
        content = _exported(adapter, traced, notes, any_width=loaded is None)
        network = onnx_file.OnnxNetwork(content)
        for count in _CHECKED_ROWS:
            games = Batch(count, players, loaded or _WIDER_RULES, seed=count, version=version)
            _check_alike(adapter, network, games)
    write_output(path, _KIND, content)


class _Adapter(nn.Module):
    """Gives any module a file's inputs and outputs.

    A file's state is one row of numbers that begins as zeros. So it holds the module's tensors
    side by side, less their initial values.
    """

    start: Tensor

    def __init__(self, module: nn.Module) -> None:
        super().__init__()
        self.module = module
        self.recurrent = hasattr(module, "initial_state")
        self._arguments = _arguments_of(module, self.recurrent)
        if self.recurrent:
            first = module.initial_state(_TRACED_ROWS)  # type: ignore[operator]
            self._several = isinstance(first, tuple | list)
            parts = [torch.as_tensor(part) for part in (first if self._several else [first])]
            if any(part.shape[:1] != (_TRACED_ROWS,) or (part != part[0]).any() for part in parts):
                raise NinetyNineError(
                    f"initial_state({_TRACED_ROWS}) must give {_TRACED_ROWS} equal rows along the "
                    f"first axis, not shapes {[tuple(part.shape) for part in parts]} or rows that "
                    "differ. For nn.GRU or nn.LSTM, transpose the state's first two axes."
                )
            self._shapes = [part.shape[1:] for part in parts]
            self._dtypes = [torch.float32 if p.is_floating_point() else p.dtype for p in parts]
            self.register_buffer("start", _side_by_side(parts)[0].cpu())

    def forward(self, observations: Tensor, masks: Tensor, state: Tensor | None = None) -> Any:
        given: dict[str, Any] = {"observations": observations, "masks": masks}
        if state is not None:
            flat = (state + self.start).split([shape.numel() for shape in self._shapes], 1)
            parts = tuple(
                part.reshape(state.shape[0], *shape).to(dtype)
                for part, shape, dtype in zip(flat, self._shapes, self._dtypes, strict=True)
            )
            given["state"] = parts if self._several else parts[0]
        answer = self.module(*(given[name] for name in self._arguments))
        if state is None:
            return _checked_scores(answer, masks)
        if not isinstance(answer, tuple | list) or len(answer) != 2:
            raise NinetyNineError("A module with initial_state must return (scores, state).")
        following = answer[1] if self._several else [answer[1]]
        if [part.shape[1:] for part in following] != self._shapes:
            raise NinetyNineError("The module's next state must have the shape of its first.")
        return _checked_scores(answer[0], masks), _side_by_side(following) - self.start

    def first_inputs(self, batch: Batch) -> list[Tensor]:
        observations, masks = map(torch.from_numpy, batch.observe())
        state = [torch.zeros(len(batch), len(self.start))] if self.recurrent else []
        return [observations, masks.bool(), *state]


def _arguments_of(module: nn.Module, recurrent: bool) -> list[str]:
    """What each positional argument of `forward` is given."""
    arguments, left = ["observations"], ["state"] * recurrent
    for parameter in list(inspect.signature(module.forward).parameters.values())[1:]:
        if parameter.name.endswith(("mask", "masks")):
            arguments.append("masks")
        elif left:
            arguments.append(left.pop())
        elif parameter.default is parameter.empty and "VAR" not in parameter.kind.name:
            raise NinetyNineError(
                f"The module's forward takes {parameter.name}, which nothing can fill. If it is "
                "the legal actions, name it masks. If it is a memory, add initial_state(count)."
            )
        else:
            break
    return arguments + left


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


def _description(rules: Rules | None, version: int, training: Mapping[str, Any] | None) -> str:
    description = {
        "format": onnx_file.FORMAT_VERSION,
        "observation_version": version,
        "rules": rules and rules.to_dict(),
    }
    try:
        return json.dumps(description | {"training": dict(training or {})})
    except (TypeError, ValueError) as error:
        raise NinetyNineError(
            f"training must be a dict of text, numbers, lists and dicts, not {brief(training)}."
        ) from error


def _exported(adapter: _Adapter, batch: Batch, description: str, any_width: bool) -> bytes:
    inputs = adapter.first_inputs(batch)
    try:
        adapter(*inputs)
    except (RuntimeError, TypeError) as error:
        raise NinetyNineError(
            f"The module cannot read observations of shape {tuple(inputs[0].shape)}: {error}"
        ) from error
    if sum(tensor.nbytes for tensor in adapter.state_dict().values()) > MAX_BYTES:
        raise NinetyNineError(f"The module is too large: a file has at most {MAX_BYTES:,} bytes.")
    shapes: list[dict[int, Any]] = [{0: torch.export.Dim.DYNAMIC} for _ in inputs]
    for shape in shapes[:2] if any_width else ():
        shape[1] = torch.export.Dim.DYNAMIC
    try:
        with _quietly():
            program = torch.onnx.export(
                adapter,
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
    for part in onnx_file.parts_of(model):
        if hasattr(part, "metadata_props"):
            part.ClearField("metadata_props")
    model.metadata_props.add(key=onnx_file.METADATA_KEY, value=description)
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


def _check_alike(adapter: _Adapter, network: onnx_file.OnnxNetwork, batch: Batch) -> None:
    state = adapter.first_inputs(batch)[2:]
    for _ in range(_CHECKED_MOVES):
        observations, masks = batch.observe()
        legal = masks.astype(bool)
        expected = adapter(torch.from_numpy(observations), torch.from_numpy(legal), *state)
        scores, following = network.run(observations, masks, *(own.numpy() for own in state))
        if state:
            expected, *state = expected
            _check_close("state", state[0].numpy(), np.asarray(following))
        _check_close("scores", expected.numpy()[legal], scores[legal])
        batch.step(batch.random_actions())


def _check_close(name: str, expected: Any, found: Any) -> None:
    if not np.isfinite(expected).all():
        raise NinetyNineError(f"The module gives {name} with numbers that are not finite.")
    if not (gap := np.abs(expected - found).max()) <= _TOLERANCE * max(1, np.abs(expected).max()):
        raise NinetyNineError(
            f"The file's {name} and the module's differ by {gap:.2g}, so nothing was written. The "
            "module must not draw random numbers, or keep anything outside its state."
        )
