"""The `.safetensors` policy format."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from ninetynine_agents.policies.policy import Policy
from ninetynine_env.core.layouts import VERSIONS
from ninetynine_env.errors import NinetyNineError, brief
from ninetynine_env.files import (
    FileKind,
    Format,
    PathLike,
    is_file,
    load_versioned,
    read_bytes,
    write_output,
)
from ninetynine_env.rules.rules import Rules

MAX_BYTES = 256 * 2**20
# 2 adds version 1 of the observation and choice layers, and 3 adds version 2.
_FORMAT = Format("policy", 3, max_bytes=MAX_BYTES)
_STACKS = "layers", "choice_layers"
# The names in a run's folder of dense layers, and of any other network.
POLICY_FILES = POLICY_FILE, NETWORK_FILE = "policy.safetensors", "policy.onnx"
# One metadata entry holds everything: safetensors writes several in no fixed order.
_METADATA_KEY = "ninetynine"
POLICY_KIND = FileKind("policy", rb'.{8}\{"__metadata__":\{"ninetynine":[^}]*observation_version')


@dataclass(frozen=True)
class Description:
    """All of a policy but its weights."""

    observation_version: int
    activation: str
    sampled: bool
    training: dict[str, Any]
    rules: Rules | None = None
    cautions: tuple[str, ...] = ()
    digest: str = ""

    @staticmethod
    def load(content: bytes) -> "Description":
        """Undo `description_of`, from its JSON."""
        return load_versioned(content, Description, _FORMAT, "Its description")

    def policy(self, layers: Any, choice_layers: Any = ()) -> Policy:
        if self.observation_version not in range(len(VERSIONS)):
            raise NinetyNineError(
                f"It reads observation version {brief(self.observation_version)}, and this release "
                f"gives versions up to {len(VERSIONS) - 1}. Upgrade ninetynine."
            )
        fields = {name: value for name, value in vars(self).items() if name != "digest"}
        return Policy(layers, **fields, choice_layers=choice_layers)


def description_of(policy: Policy) -> dict[str, Any]:
    return {
        "format": policy.observation_version + 1,  # the oldest that can hold it
        "observation_version": policy.observation_version,
        "rules": policy.rules and policy.rules.to_dict(),
        "activation": policy.activation,
        "sampled": policy.sampled,
        "training": dict(policy.training),
    } | ({"cautions": list(policy.cautions)} if policy.cautions else {})


def policy_file_in(folder: PathLike) -> Path | None:
    """What a run has saved, if this is a run's folder."""
    return next(filter(is_file, (Path(folder, name) for name in POLICY_FILES)), None)


def save_policy(policy: Policy, path: PathLike) -> None:
    """Write a `.safetensors` file, whole or not at all, that `load_policy` and any command read."""
    write_output(path, POLICY_KIND, policy_bytes(policy))


def policy_bytes(policy: Policy) -> bytes:
    if not isinstance(policy, Policy):
        raise NinetyNineError(
            f"save_policy takes a Policy, not {type(policy).__name__}. Make one from dense layers "
            "with Policy([(weight, bias), ...], rules), or save a torch module of any shape with "
            "ninetynine_training.export_onnx."
        )
    tensors = {}
    for stack in _STACKS:
        for number, (weight, bias) in enumerate(getattr(policy, stack)):
            tensors[f"{stack}.{number}.weight"] = np.ascontiguousarray(weight)
            tensors[f"{stack}.{number}.bias"] = bias
    description = description_of(policy) | {"digest": policy.digest}
    try:
        metadata = {_METADATA_KEY: json.dumps(description)}
    except (TypeError, ValueError, RecursionError) as error:
        raise NinetyNineError(
            f"A policy's training notes must be text, numbers, lists and dicts: {error}."
        ) from None
    content = safetensors.numpy.save(tensors, metadata)
    if len(content) > MAX_BYTES:
        raise NinetyNineError(
            f"This policy takes {len(content):,} bytes, and a policy file has at most "
            f"{MAX_BYTES:,}. Use smaller layers."
        )
    return bytes(content)


def load_policy(path: PathLike) -> Policy:
    """Read the `.safetensors` file that `save_policy` or a training run wrote."""
    content = read_bytes(path, "policy", MAX_BYTES)
    try:
        return _parse(content)
    except NinetyNineError as error:
        fix = "" if str(error).endswith("Upgrade ninetynine.") else " Copy or train it again."
        raise NinetyNineError(f"{path}: {error}{fix}") from None


def _parse(content: bytes) -> Policy:
    try:
        stored = dict(safetensors.deserialize(content))
        header = json.loads(content[8 : 8 + int.from_bytes(content[:8], "little")])
    except (safetensors.SafetensorError, ValueError, RecursionError) as error:
        raise NinetyNineError(f"This is not a whole safetensors file ({error!s:.200}).") from None
    if not (text := (header.get("__metadata__") or {}).get(_METADATA_KEY)):
        raise NinetyNineError("This safetensors file is not a ninetynine policy.")
    description = Description.load(text.encode())
    layers, choice_layers = (_stack(stored, name) for name in _STACKS)
    if len(stored) > 2 * len(layers + choice_layers):
        raise NinetyNineError("It has tensors that belong to no layer, so it is damaged.")
    policy = description.policy(layers, choice_layers)
    if description.digest != policy.digest:
        raise NinetyNineError("Its weights are damaged: their hash differs.")
    return policy


def _stack(stored: dict[str, Any], stack: str) -> list[tuple[Any, Any]]:
    tensors = sum(name.startswith(f"{stack}.") for name in stored)
    return [
        (_tensor(stored, f"{stack}.{number}.weight"), _tensor(stored, f"{stack}.{number}.bias"))
        for number in range((tensors + 1) // 2)
    ]


def _tensor(stored: dict[str, Any], name: str) -> Any:
    own = stored.get(name)
    # An empty tensor may claim a size for its other axis that numpy cannot hold.
    if not own or own["dtype"] != "F32" or len(own["shape"]) > 2 or sum(own["shape"]) > MAX_BYTES:
        raise NinetyNineError(f"It has no float32 tensor {name}, so it is damaged.")
    return np.frombuffer(own["data"], "<f4").reshape(own["shape"])
