"""Saving a torch module as an `.onnx` agent."""

import contextlib
import json
import logging
import warnings
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import torch
from torch import nn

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
from ninetynine_training.modules import Adapter, caller_of, copy_of, packer, tensors_in

_KIND = FileKind("export", rb'\x08.*\n\nninetynine\x12.{1,5}\{"format"')  # by its metadata
_TRACED_ROWS = 3
CHECKED_GAMES, _MOST_CHECKED_MOVES = 37, 2000  # the rows grow fewer as the games end
_WIDER_RULES = "plus-minus-ten"  # for another number of actions than was traced
_TOLERANCE = 1e-3  # as a share of the largest output
_ROUNDING = 1e-6, 1e-14  # the same, within which scores are tied: in float32, and in float64
_SHARE_OF_NEAR_TIES = 0.002


def export_onnx(
    module: nn.Module,
    path: PathLike,
    *,
    rules: RulesLike | None = "standard",
    players: int = 2,
    version: int | None = None,
    training: Mapping[str, Any] | None = None,
    sampled: bool = False,
) -> None:
    """Save a torch module as an `.onnx` file, which is an agent wherever one is named.

    `module(observations)` returns a score for each action, and the agent plays the best legal one,
    or if `sampled` draws from the softmax of the legal ones.
    A module with a memory has `initial_state(count)`, a tensor or a tuple of them with a row for
    each seat, and `module(observations, state)` returns the scores and the next state. An
    argument named `masks` gets the legal actions, as booleans.

    `version` is that of the observations: by default the module's `observation_version`, or else
    what `Batch` would give. With `rules=None` the module plays any rules, which it can by giving
    each choice of version 1 or 2 a score.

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
    if rules is None and version == 0:
        raise NinetyNineError("Version 0 of the observation cannot describe any rules. Use 1 or 2.")
    loaded, version = (None, version or 1) if rules is None else (Rules.load(rules), version)
    traced = Batch(_TRACED_ROWS, players, loaded or "standard", seed=0, version=version)
    played = loaded or _WIDER_RULES
    games = Batch(CHECKED_GAMES, players, played, seed=1, autoreset=False, version=version)
    network = as_onnx(
        module, traced, games, loaded, training, bool(sampled), any_width=loaded is None
    )
    write_output(path, _KIND, network.content)


@torch.no_grad()
def as_onnx(
    module: nn.Module,
    traced: Batch,
    games: Batch,
    rules: Rules | None,
    training: Mapping[str, Any] | None,
    sampled: bool,
    any_width: bool = False,
) -> OnnxNetwork:
    """It is traced on one batch, and plays out the other beside the module."""
    description = {"observation_version": traced.version, "rules": rules and rules.to_dict()}
    description |= {"sampled": True} if sampled else {"format": 1}  # the oldest that can hold it
    try:
        notes = json.dumps(FORMAT.header | description | {"training": dict(training or {})})
    except (TypeError, ValueError) as error:
        raise NinetyNineError(
            f"training must be a dict of text, numbers, lists and dicts, not {brief(training)}."
        ) from error
    adapter = Adapter(copy_of(module).float()).eval()
    network = OnnxNetwork(_exported(adapter, traced, notes, any_width))
    try:
        _check_alike(copy_of(module), network, games)
    except (RuntimeError, IndexError) as error:
        raise NinetyNineError(f"The module fails in the course of a game: {error}") from error
    return network


def _exported(adapter: Adapter, batch: Batch, description: str, any_width: bool) -> bytes:
    inputs, _ = adapter.tried_on(batch)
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
    call, seats = caller_of(module), len(batch) * batch.num_players
    dtype = next((p.dtype for p in module.parameters() if p.is_floating_point()), torch.float32)
    first: Any = module.initial_state(seats) if network.state_shape else ()  # type: ignore[operator]
    pack, own = packer(first), [part.cpu().clone() for part in tensors_in(first)]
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
        expected = call(module, *given, pack([part[rows] for part in own]))
        scores, following = network.run(observations, masks, files[rows] if own else None)
        if own:
            expected, state = expected
            files[rows] = following
            for number, part in enumerate(tensors_in(state)):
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
