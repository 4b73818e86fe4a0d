"""Networks of any shape, as `.onnx` files run by onnxruntime, and the agents that play them."""

import hashlib
import math
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ninetynine_agents.kernels import choices
from ninetynine_agents.policies.policy import with_width
from ninetynine_agents.policies.policy_file import MAX_BYTES
from ninetynine_env.core.arrays import Floats, Indices, Luck, Masks, checked_array
from ninetynine_env.core.layouts import observation_size
from ninetynine_env.core.layouts.v0 import OBSERVATION_SIZE
from ninetynine_env.errors import NinetyNineError, brief, require_extra
from ninetynine_env.files import Format, PathLike, load_versioned, read_bytes
from ninetynine_env.games.view import View
from ninetynine_env.players.agents import ReflexAgent, check_same_rules, check_turn, check_width
from ninetynine_env.players.chances import Chances, draw, softmax
from ninetynine_env.rules.rules import Rules
from ninetynine_env.store.setups import checked_version

FORMAT = Format("ONNX agent", 2, max_bytes=MAX_BYTES, advice="Export it again.")  # 2 adds `sampled`
METADATA_KEY = "ninetynine"
MAX_STATE_SIZE = 2**16  # numbers for each seat of each game
_FLOAT: dict[str, type] = {"tensor(float)": np.float32}
_TYPES: dict[str, dict[str, type]] = {
    "observations": _FLOAT,
    "masks": {"tensor(bool)": np.bool_, "tensor(int8)": np.int8, **_FLOAT},
    "state": _FLOAT,
    "scores": _FLOAT,
    "next_state": _FLOAT,
}
_CONTRACT = (
    "An agent's inputs are observations and, if it wants them, masks and state; its outputs are "
    "scores and, with state, next_state. ninetynine_training.export_onnx writes such a file."
)
_UNKNOWN_RULES = "Its file does not say which rules it was trained under."
_RANDOM = {"Bernoulli", "Multinomial", "RandomNormal", "RandomNormalLike", "RandomUniform"}
_RANDOM |= {"RandomUniformLike"}
# Dynamic quantisation scales by the whole batch, which may leave most rows as they were.
_MIXING = {f"DynamicQuantize{kind}" for kind in ("Linear", "MatMul", "LSTM")}
# The first so many batches are compared with their rows alone, and then one in so many.
_CHECKED_CALLS = 64
_UNSAID: Any = object()

Shape = tuple[int | None, ...]  # of one row, with None for a size that the file leaves open


@dataclass(frozen=True)
class _Metadata:
    """A file that `export_onnx` did not write may lack any of this."""

    rules: Rules | None = _UNSAID  # None stands for any rules
    observation_version: int | None = None
    sampled: bool = False
    training: dict[str, Any] = field(default_factory=dict)


def require_onnx(*modules: str) -> None:
    # Left to itself, onnxruntime reports to its makers from the moment that it is imported.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    require_extra("onnx", "onnx", "onnxruntime", *modules)


class OnnxNetwork:
    """A checked file. `width` and `num_actions` are None if it takes any, and `state_shape` if it
    has no memory. Its other attributes are as a `Policy`'s."""

    def __init__(self, content: bytes) -> None:
        require_onnx()
        self.content = content
        self.digest = hashlib.sha256(content).hexdigest()
        model = _checked_model(content)
        metadata = _metadata_in(model)
        self._session = _session_for(content)
        self._rows_mix = any(getattr(own, "op_type", "") in _MIXING for own in parts_of(model))
        self._batches = 0
        inputs, outputs = _checked_ports(self._session)
        self._input_types = {name: _TYPES[name][port.type] for name, port in inputs.items()}
        [self.width], [self.num_actions] = (
            _row_shape(port, axes=1) for port in (inputs["observations"], outputs["scores"])
        )
        self.state_shape = _state_shape(inputs["state"]) if "state" in inputs else None

        self.rules = None if metadata.rules is _UNSAID else metadata.rules
        self.training: Mapping[str, Any] = metadata.training
        self.sampled = metadata.sampled
        # One that trained on games with unlike actions reads them all as padded to the largest.
        self.is_padded = bool(self.training.get("padded") and self.width and self.num_actions)
        self.cautions = (_UNKNOWN_RULES,) if metadata.rules is _UNSAID else ()
        if (version := metadata.observation_version) is None:
            version = _version_read(self.width, self.num_actions)
        self.observation_version = checked_version("Its observation_version", version)

    def run(
        self, observations: Floats, masks: Masks, state: Floats | None = None
    ) -> tuple[Floats, Floats | None]:
        """Scores of the masks' shape, and the next state if it has a memory.

        Each row is computed as if alone. A network whose rows mix is given one at a time.
        """

        def alone(row: int) -> list[Floats]:
            own = slice(row, row + 1)
            return self._run(observations[own], masks[own], None if state is None else state[own])

        count = len(masks)
        if count <= 1 or not self._rows_mix:
            outputs = self._run(observations, masks, state)
        if count > 1 and not self._rows_mix:
            self._batches += 1
            if self._batches <= _CHECKED_CALLS or self._batches % _CHECKED_CALLS == 0:
                for row in {0, count // 2, count - 1}:
                    self._rows_mix |= _differ(alone(row), outputs, row, masks[row] != 0)
        if count > 1 and self._rows_mix:
            outputs = list(map(np.concatenate, zip(*map(alone, range(count)), strict=True)))
        return outputs[0], None if state is None else outputs[1]

    def _run(self, observations: Floats, masks: Masks, state: Floats | None) -> list[Floats]:
        actions = masks.shape[1]
        if self.is_padded:
            observations, masks = (
                with_width(observations, self.width),
                with_width(masks, self.num_actions),
            )
        given = {"observations": observations, "masks": masks, "state": state}
        feed: dict[str, Any] = {
            name: np.asarray(given[name], kind) for name, kind in self._input_types.items()
        }
        shapes = {"scores": masks.shape} | ({} if state is None else {"next_state": state.shape})
        try:
            outputs = self._session.run(list(shapes), feed)
        except Exception as error:  # onnxruntime's errors have no narrower base
            raise NinetyNineError(f"Its network failed: {_gist(error)}") from None
        for (name, shape), output in zip(shapes.items(), outputs, strict=True):
            if output.shape != shape:
                raise NinetyNineError(f"Its {name} has shape {output.shape}, and needs {shape}.")
        return [outputs[0][:, :actions], *outputs[1:]]

    def __reduce__(self) -> tuple[Any, ...]:
        return OnnxNetwork, (self.content,)  # a worker gets the file, and checks it again

    def __deepcopy__(self, memo: object) -> "OnnxNetwork":
        return self  # it never changes


def _version_read(width: int | None, actions: int | None) -> int:
    """For a file that does not say."""
    if actions and width == observation_size(2, actions):
        return 2
    return int(width != OBSERVATION_SIZE)


def load_onnx(path: PathLike) -> OnnxNetwork:
    content = read_bytes(path, "ONNX", MAX_BYTES)
    try:
        return OnnxNetwork(content)
    except NinetyNineError as error:
        raise NinetyNineError(f"{path}: {error}") from None


def _differ(alone: list[Floats], together: list[Floats], row: int, legal: Any) -> bool:
    """By more than rounding, in a legal action's score or in the state."""
    for own, shared, counted in zip(alone, together, (legal, ...), strict=False):
        expected, found = own[0, counted], shared[row, counted]
        scale = np.abs(expected[np.isfinite(expected)]).max(initial=0).clip(max=1)
        if not np.allclose(found, expected, rtol=1e-4, atol=1e-4 * scale, equal_nan=True):
            return True
    return False


def _checked_model(content: bytes) -> Any:
    """The network, once it is known to stand alone and to leave nothing to chance."""
    import onnx
    from google.protobuf.message import DecodeError

    try:
        model = onnx.load_model_from_string(content)
    except DecodeError as error:
        raise _damaged(error) from None
    if not model.graph.output:
        raise _damaged("it has no network")
    for part in (parts := list(parts_of(model))):
        outside = isinstance(part, onnx.TensorProto) and part.data_location == part.EXTERNAL
        if outside or (isinstance(part, onnx.NodeProto) and part.op_type == "EPContext"):
            raise NinetyNineError(
                "It refers to other files, which its hash would not cover and workers would lack. "
                "Export it as one file, as with torch.onnx.export(..., external_data=False)."
            )
    if cause := _randomness_in(parts):
        raise NinetyNineError(
            f"It draws random numbers ({cause}), which no seed could repeat. Export it in "
            "evaluation mode, with its scores before any sampling, and say sampled=True to draw "
            "from them."
        )
    return model


def _randomness_in(parts: list[Any]) -> str:
    """The first operator that draws, if any. Dropout does unless its third input is off."""
    constants = {own.name: own for own in parts if own.DESCRIPTOR.name == "TensorProto"}
    nodes = [own for own in parts if own.DESCRIPTOR.name == "NodeProto"]
    for node in (own for own in nodes if own.op_type == "Constant"):
        constants |= {name: own.t for name, own in zip(node.output, node.attribute, strict=False)}
    for node in nodes:
        if node.op_type in _RANDOM:
            return str(node.op_type)
        if node.op_type == "Dropout" and any(node.input[2:3]):
            training = constants.get(node.input[2])
            if training is None or any(training.raw_data) or any(training.int32_data):
                return "Dropout in training mode"
    return ""


def _metadata_in(model: Any) -> _Metadata:
    for entry in model.metadata_props:
        if entry.key == METADATA_KEY:
            text = entry.value  # protobuf gives bytes where they are not UTF-8
            content = text.encode() if isinstance(text, str) else text
            return load_versioned(content, _Metadata, FORMAT, "Its description")
    return _Metadata()


def parts_of(message: Any) -> Iterator[Any]:
    """Every message within, since a tensor may lie in any subgraph, function or attribute."""
    yield message
    for own in message.DESCRIPTOR.fields:
        if own.message_type is not None:
            value = getattr(message, own.name)
            if not hasattr(value, "DESCRIPTOR"):
                for item in value:
                    yield from parts_of(item)
            elif message.HasField(own.name):
                yield from parts_of(value)


def _session_for(content: bytes) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # so that it plays alike here and on any worker
    options.log_severity_level = 4  # errors are raised, and need not be printed too
    try:
        return onnxruntime.InferenceSession(
            content, options, ["CPUExecutionProvider"], enable_fallback=False
        )
    except Exception as error:  # as in `_run`
        if newest := re.search(
            r"Opset (\d+) is under.* domain (\S+) is till opset (\d+)", str(error)
        ):
            raise NinetyNineError(
                f"It uses opset {newest[1]} of {newest[2]}, and this onnxruntime runs up to "
                f"{newest[3]}. Export it with that opset or an older one, or upgrade onnxruntime."
            ) from None
        raise NinetyNineError(
            f"onnxruntime cannot run it: {_gist(error)} Export it again, or upgrade onnxruntime."
        ) from None


def _checked_ports(session: Any) -> tuple[dict[str, Any], dict[str, Any]]:
    """Its inputs and the outputs that are read. It may have others, such as a value."""
    try:
        inputs = {port.name: port for port in session.get_inputs()}
        outputs = {port.name: port for port in session.get_outputs()}
    except UnicodeDecodeError as error:
        raise _damaged(error) from None
    if "observations" not in inputs or inputs.keys() - {"observations", "masks", "state"}:
        raise NinetyNineError(f"Its inputs are {brief(list(inputs))}. {_CONTRACT}")
    if "scores" not in outputs or ("state" in inputs) != ("next_state" in outputs):
        raise NinetyNineError(
            f"Its inputs are {list(inputs)} and its outputs {brief(list(outputs))}. {_CONTRACT}"
        )
    outputs = {name: outputs[name] for name in ("scores", "next_state") if name in outputs}
    for name, port in (inputs | outputs).items():
        if port.type not in _TYPES[name]:
            valid = " or ".join(np.dtype(kind).name for kind in _TYPES[name].values())
            raise NinetyNineError(f"Its {name} is a {port.type}, and must be of {valid}.")
        if name in inputs and (not port.shape or isinstance(port.shape[0], int)):
            raise NinetyNineError(
                f"Its {name} has shape {port.shape}, and must take any number of rows. Export it "
                "with a dynamic first axis."
            )
    return inputs, outputs


def _row_shape(port: Any, axes: int | None = None) -> Shape:
    shape = tuple(size if isinstance(size, int) else None for size in port.shape[1:])
    if not port.shape:  # an output's shape may be left unsaid
        return (None,)
    if axes not in (None, len(shape)):
        raise NinetyNineError(f"Its {port.name} has shape {port.shape}, and must have two axes.")
    return shape


def _state_shape(port: Any) -> tuple[int, ...]:
    shape = tuple(size or 0 for size in _row_shape(port))
    if not 0 < math.prod(shape) <= MAX_STATE_SIZE:
        raise NinetyNineError(
            f"Its state has shape {port.shape}. A row must have a fixed size, of at most "
            f"{MAX_STATE_SIZE:,} numbers."
        )
    return shape


def _gist(error: object) -> str:
    """onnxruntime puts its own source lines first, and the cause last."""
    text = " ".join(str(error).split()).rstrip(".")
    return f"{text[:150]} ... {text[-300:]}." if len(text) > 450 else f"{text}."


def _damaged(cause: object) -> NinetyNineError:
    return NinetyNineError(
        f"This is not a whole ONNX file ({_gist(cause)[:-1]}). Copy or export it again."
    )


class PlainOnnxAgent(ReflexAgent):
    def __init__(self, name: str, rules: Rules, seed: int | None, policy: OnnxNetwork) -> None:
        super().__init__(name, rules, seed)
        self.policy, self.observation_version = policy, policy.observation_version
        self.sampled = policy.sampled
        if not rules.chooses:  # else it depends on the table
            self.check_games([rules])

    def check_games(self, rule_sets: Sequence[Rules]) -> None:
        network, version = self.policy, self.observation_version
        for rules in rule_sets if network.rules is not None else ():
            check_same_rules(self.name, self.rules, rules)
        actions = max(rules.num_actions for rules in rule_sets)  # a mix is padded to its widest
        if network.is_padded:
            actions = max(actions, network.num_actions or 0)
        if network.num_actions not in (None, actions):
            raise NinetyNineError(
                f"{self.name} has {network.num_actions} actions and these rules have {actions}, "
                "so it cannot play them. Train a network under these rules."
            )
        if network.width not in (None, width := observation_size(version, actions)):
            raise NinetyNineError(
                f"{self.name} reads {network.width} numbers, and here an observation of version "
                f"{version} has {width}. Was it trained on another game?"
            )

    def check_shapes(self, observations: Floats, masks: Masks) -> None:
        actions = (not self.policy.is_padded and self.policy.num_actions) or masks.shape[1]
        check_width("masks", masks, actions)
        check_width(
            "observations", observations, observation_size(self.observation_version, actions)
        )

    def choose(self, observations: Floats, masks: Masks, luck: Luck) -> Indices:
        scores, _ = self.scores(observations, masks, None)
        return draw(softmax(scores, masks), luck) if self.sampled else _best(scores, masks)

    def chances(self, observations: Floats, masks: Masks) -> Chances:
        if self.sampled:
            return softmax(self.scores(observations, masks, None)[0], masks)
        return super().chances(observations, masks)

    def scores(self, observations: Floats, masks: Masks, state: Any) -> tuple[Floats, Any]:
        """And the next state, from arrays that are already checked."""
        if not len(masks):
            return np.zeros(masks.shape, np.float32), state
        try:
            scores, state = self.policy.run(observations, masks, state)
        except NinetyNineError as error:
            raise NinetyNineError(f"{self.name}: {error}") from None
        # A network that masks for itself may give an illegal action any score at all.
        scores = np.where(masks, scores, np.float32(0))
        if not np.isfinite(scores).all():
            raise NinetyNineError(f"{self.name} gave a legal action a score that is not finite.")
        return scores, state


def _best(scores: Floats, masks: Masks) -> Indices:
    actions = np.empty(len(masks), np.int64)
    choices.choose_by_score(scores, masks, actions)
    return actions


class RecurrentOnnxAgent:
    def __init__(self, name: str, rules: Rules, seed: int | None, policy: OnnxNetwork) -> None:
        self.name, self.rules, self.policy = name, rules, policy
        self.observation_version = policy.observation_version
        self._plain, self._row = PlainOnnxAgent(name, rules, 0, policy), policy.state_shape or ()
        self.reset(seed)

    def check_games(self, rule_sets: Sequence[Rules]) -> None:
        self._plain.check_games(rule_sets)

    def reset(self, seed: int | None = None) -> None:
        """Begin a new game for `act`, which keeps one seat's state."""
        self._state, self._generator = self.initial_state(1), np.random.default_rng(seed)

    def act(self, view: View) -> int:
        check_turn(self.name, view)
        self.check_games([view.rules])
        row, mask = view.observed(self.observation_version)[None], view.action_mask[None]
        scores, legal, self._state = self._scored(row, mask, self._state)
        if self.policy.sampled:
            return int(self._generator.choice(legal.shape[1], p=softmax(scores, legal)[0]))
        return int(_best(scores, legal)[0])

    def initial_state(self, count: int) -> Floats:
        return np.zeros((count, *self._row), np.float32)

    def _scored(self, observations: Any, masks: Any, state: Any) -> tuple[Floats, Masks, Floats]:
        rows, legal = self._plain.checked(observations, masks)
        memory = checked_array("state", state, "f", (len(rows), *self._row), np.float32)
        scores, following = self._plain.scores(rows, legal, memory)
        return scores, legal, following


class _Greedy(RecurrentOnnxAgent):
    def act_batch(
        self, observations: ArrayLike, masks: ArrayLike, state: ArrayLike
    ) -> tuple[Indices, Floats]:
        scores, legal, following = self._scored(observations, masks, state)
        return _best(scores, legal), following


class _Sampled(RecurrentOnnxAgent):
    def probabilities(
        self, observations: ArrayLike, masks: ArrayLike, state: ArrayLike
    ) -> tuple[Chances, Floats]:
        scores, legal, following = self._scored(observations, masks, state)
        return softmax(scores, legal), following


OnnxAgent = PlainOnnxAgent | RecurrentOnnxAgent


def onnx_agent(name: str, rules: Rules, seed: int | None, network: OnnxNetwork) -> OnnxAgent:
    if network.state_shape is None:
        return PlainOnnxAgent(name, rules, seed, network)
    return (_Sampled if network.sampled else _Greedy)(name, rules, seed, network)
