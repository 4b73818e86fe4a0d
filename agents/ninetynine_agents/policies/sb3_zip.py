"""Policies from the zips that Stable-Baselines3 saves, read with no torch.

Their pickles are only listed. What those name is never imported or called.
"""

import base64
import io
import itertools
import json
import math
import pickletools
import re
import zipfile
import zlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ninetynine_agents.policies.policy import ACTIVATIONS, Policy
from ninetynine_agents.policies.policy_file import MAX_BYTES, Description
from ninetynine_env.core.arrays import Floats
from ninetynine_env.core.layouts import observation_size, version_of
from ninetynine_env.envs.spaces import decode_observation, is_observation_space
from ninetynine_env.errors import NinetyNineError, brief
from ninetynine_env.files import PathLike, read_bytes

DESCRIPTION_MEMBER = "ninetynine.json"  # in the zips that `ninetynine train` writes
_MAX_JSON_BYTES = 64 * 2**20  # the settings hold the last observation of every game
_MAX_MEMBERS, _MAX_PICKLE_BYTES = 10_000, 2**18
# Every way in which `zipfile` reports a damaged or encrypted archive.
_DAMAGE = zipfile.BadZipFile, zlib.error, EOFError, OverflowError, RuntimeError, ValueError
_TENSOR = "torch._utils _rebuild_tensor_v2"
_HARMLESS = rf"{_TENSOR}|collections OrderedDict|torch \w+Storage"
_DTYPES = {"torch FloatStorage": "f4", "torch DoubleStorage": "f8", "torch HalfStorage": "f2"}

# By the module of the policy's class: its hidden layers, its last layer, its usual activation.
_ACTOR_CRITIC = "mlp_extractor.policy_net", ["action_net"], "Tanh"
_NETWORKS: dict[str, tuple[str, list[str], str]] = {
    "stable_baselines3.common.policies": _ACTOR_CRITIC,
    "sb3_contrib.common.maskable.policies": _ACTOR_CRITIC,
    "stable_baselines3.dqn.policies": ("q_net.q_net", [], "ReLU"),
}
_ALGORITHMS = "the MlpPolicy of MaskablePPO, PPO, A2C or DQN"
_WRAP_IT = "Load it with Stable-Baselines3 in an agent of your own, and name that as file.py:Agent."
_UNKNOWN_RULES = "Its zip does not say which rules it was trained under."
_UNKNOWN_SCALING = (
    "Its zip does not show whether it was trained on rescaled observations, as from VecNormalize. "
    "It is given them as they are."
)


def load_sb3_zip(path: PathLike) -> Policy:
    """The MlpPolicy of a MaskablePPO, PPO, A2C or DQN model. It plays its best legal action."""
    content = read_bytes(path, "Stable-Baselines3", MAX_BYTES)
    try:
        return _parse(_Archive(content))
    except NinetyNineError as error:
        raise NinetyNineError(f"{path}: {error}") from None


class _Archive:
    """A zip from which at most `MAX_BYTES` can be read in all."""

    def __init__(self, content: bytes) -> None:
        if content.count(b"PK\x01\x02") > _MAX_MEMBERS:
            raise NinetyNineError(f"It has over {_MAX_MEMBERS:,} members, so it is not a model.")
        try:
            self._zip, self._bytes_left = zipfile.ZipFile(io.BytesIO(content)), MAX_BYTES
        except _DAMAGE as error:
            raise _damaged(error) from None
        self.names = self._zip.namelist()

    def read(self, name: str, most: int = MAX_BYTES) -> bytes:
        if name not in self.names:
            raise _damaged(f"{name[:80]!r} is missing")
        member = self._zip.getinfo(name)
        if member.file_size > min(self._bytes_left, most):
            raise NinetyNineError(f"Its {name[:80]!r} is too large: the most is {most:,} bytes.")
        # With any other method, `zipfile` would unpack all the data whatever size was asked for.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise NinetyNineError("It was packed again in an unusual way. Use the original zip.")
        self._bytes_left -= member.file_size
        try:
            with self._zip.open(member) as file:
                return file.read(member.file_size)
        except _DAMAGE as error:
            raise _damaged(error) from None


def _damaged(cause: object) -> NinetyNineError:
    return NinetyNineError(f"This is not a whole zip ({str(cause)[:120]}). Copy or save it again.")


def _parse(archive: _Archive) -> Policy:
    if not {"data", "policy.pth"} <= set(archive.names):
        raise NinetyNineError(
            "This zip is cut short, or is not a Stable-Baselines3 model that model.save() wrote."
        )
    settings = _settings_in(archive)
    module = _section(settings, "policy_class").get("__module__")
    if not isinstance(module, str) or module not in _NETWORKS:
        raise _unsupported(f"a policy from {brief(module)}", _ALGORITHMS)
    hidden, last, usual_activation = _NETWORKS[module]
    activation = _activation(_section(settings, "policy_kwargs"), usual_activation)
    layers = _layers(_Archive(archive.read("policy.pth")), hidden, last)
    actions = layers[-1][1].size if layers else 0
    version = (version_of(layers[0][0].shape[-1], actions) or 0) if actions > 0 else 0
    size = observation_size(version, actions)
    if layers and layers[0][0].shape[1:] == (size,):  # or else `Policy` names the other game
        _check_space(_section(settings, "observation_space"), size, version, actions)
    seen = _saved_rows(_section(settings, "_last_obs"), size)
    scaling = _scaling_cautions(settings, seen, version, _NETWORKS[module] is _ACTOR_CRITIC)
    if DESCRIPTION_MEMBER in archive.names:
        return Description.load(archive.read(DESCRIPTION_MEMBER, _MAX_JSON_BYTES)).policy(layers)
    cautions = _UNKNOWN_RULES, *scaling
    return Policy(tuple(layers), None, activation, cautions=cautions, observation_version=version)


def _layers(weights: _Archive, hidden: str, last: list[str]) -> list[tuple[Floats, Floats]]:
    """`torch.save` writes a zip too: a pickle that describes the tensors, and their raw numbers."""
    folder = "".join(weights.names[:1]).partition("/")[0]
    described = _tensors_in(weights.read(f"{folder}/data.pkl", _MAX_PICKLE_BYTES))
    if "log_std" in described:
        raise NinetyNineError("Its actions are continuous. Was it trained on another game?")
    order = f"{folder}/byteorder"
    order = ">" if order in weights.names and weights.read(order) == b"big" else "<"

    def tensor(name: str) -> Floats:
        try:
            _, kind, key, _, _, offset, *rest = described[name]
            sizes = list(itertools.takewhile(lambda own: type(own) is int, rest))
            shape, strides = sizes[: len(sizes) // 2], sizes[len(sizes) // 2 :]
            dtype = np.dtype(order + _DTYPES[kind])
            raw, size = weights.read(f"{folder}/data/{key}"), dtype.itemsize
            if not shape or not 0 < math.prod(shape) * size <= len(raw):
                raise ValueError(shape)
            # numpy checks that every element lies within `raw`.
            view = np.ndarray(shape, dtype, raw, offset * size, [step * size for step in strides])
        except NinetyNineError:
            raise
        except (ValueError, TypeError, KeyError, OverflowError):
            raise NinetyNineError(f"Its tensor {name} is missing or damaged.") from None
        with np.errstate(all="ignore"):  # `Policy` refuses whatever is not finite
            return view.astype(np.float32)

    # An activation stands between each pair of layers, so they take the even numbers.
    count = sum(str(name).startswith(hidden + ".") for name in described)
    names = [f"{hidden}.{number}" for number in range(0, count, 2)] + last
    return [(tensor(f"{name}.weight"), tensor(f"{name}.bias")) for name in names]


def _tensors_in(pickled: bytes) -> dict[Any, list[Any]]:
    """For each name in a state_dict, the values that the pickle lists after it.

    They are "storage", its type, key, device and size, and the offset, shape and strides.
    """
    values: list[Any] = []
    memo: dict[Any, Any] = {}
    last = None
    try:
        for opcode, argument, _ in pickletools.genops(pickled):
            if opcode.name == "GLOBAL" and not re.fullmatch(_HARMLESS, str(argument)):
                raise NinetyNineError(
                    f"Its weights ask to run {brief(str(argument).replace(' ', '.'))}, and only "
                    "plain tensors are loaded. Nothing was run."
                )
            if opcode.name.endswith("PUT"):
                memo[argument] = last
                continue
            last = memo[argument] if opcode.name.endswith("GET") else argument
            if isinstance(last, int | str):
                values.append(last)
    except NinetyNineError:
        raise
    except (ValueError, KeyError):
        raise NinetyNineError("Its list of weights is damaged. Copy or save it again.") from None
    places = (place for place, value in enumerate(values) if value == _TENSOR)
    return {values[place - 1]: values[place + 1 : place + 12] for place in places}


def _activation(policy_settings: dict[str, Any], usual: str) -> str:
    extractor = _class_name(policy_settings.get("features_extractor_class", "FlattenExtractor"))
    if extractor != "FlattenExtractor":
        raise _unsupported(f"the features extractor {brief(extractor)}", "FlattenExtractor")
    name = _class_name(policy_settings.get("activation_fn", usual))
    if name.lower() not in ACTIVATIONS:
        raise _unsupported(f"the activation {brief(name)}", "ReLU or Tanh")
    return name.lower()


def _check_space(space: dict[str, Any], size: int, version: int, actions: int) -> None:
    low, high = (_saved_rows(space, size, bound) for bound in ("low", "high"))
    if low is None or high is None or not is_observation_space(low[0], high[0], version, actions):
        raise _unsupported(
            "another observation space than the environment's, as from RescaleObservation or "
            "NormalizeObservation",
            "the observations as they are",
        )


def _scaling_cautions(
    settings: dict[str, Any], seen: NDArray[Any] | None, version: int, on_policy: bool
) -> tuple[str, ...]:
    """The zip does not say whether observations were rescaled, but the last one seen shows it."""
    if seen is not None:
        if not np.isin(decode_observation(seen, version=version)["room"], (0, 1)).all():
            raise _unsupported("rescaled observations, as from VecNormalize", "them as they are")
        return ()
    # Loading with `env=` drops that one. This one stays, and only VecNormalize makes PPO or A2C
    # keep it, whereas DQN always does.
    if on_policy and _section(settings, "_last_original_obs"):
        raise NinetyNineError(
            "It was trained under VecNormalize, then loaded and saved again, so it cannot show "
            f"that it reads observations as they are. Use the zip first saved. Or: {_WRAP_IT}"
        )
    return (_UNKNOWN_SCALING,)


def _saved_rows(saved: dict[str, Any], size: int, field: str = "") -> NDArray[Any] | None:
    """The rows of a pickled array, or of a pickled object's field, read without unpickling.

    None if it holds no such rows.
    """
    try:
        pickled = base64.b64decode(saved[":serialized:"])
        parts = [part for _, part, _ in itertools.islice(pickletools.genops(pickled), 1000)]
        # The numbers are the next long run of bytes, and their type is a text such as "f4".
        rest = parts[parts.index(field) :] if field else parts
        raw = next(p for p in rest if isinstance(p, bytes | bytearray) and len(p) > 1)
        kind = next(p for p in parts if p in ("f2", "f4", "f8"))
        return np.frombuffer(raw, f"<{kind}").reshape(-1, size)
    except (KeyError, TypeError, ValueError, OverflowError, StopIteration):
        return None


def _class_name(saved: object) -> str:
    """Stable-Baselines3 writes a class as Python prints it: "<class 'torch.nn.ReLU'>"."""
    text = saved[:300] if isinstance(saved, str) else brief(saved)
    found = re.fullmatch(r"<class '.*\.(\w+)'>", text)
    return found[1] if found else text


def _settings_in(archive: _Archive) -> dict[str, Any]:
    content = archive.read("data", _MAX_JSON_BYTES)
    try:
        settings = json.loads(content)
    except (ValueError, RecursionError):
        settings = None
    if not isinstance(settings, dict):
        raise NinetyNineError("Its 'data' is damaged. Copy or save it again.")
    return settings


def _section(settings: dict[str, Any], key: str) -> dict[str, Any]:
    section = settings.get(key)
    return section if isinstance(section, dict) else {}


def _unsupported(found: str, supported: str) -> NinetyNineError:
    return NinetyNineError(f"It uses {found}, and a zip must use {supported}. {_WRAP_IT}")
