"""The `.safetensors` policy format."""

import json
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from ninetynine_agents.policies.policy import Policy
from ninetynine_env.core.layouts import VERSIONS
from ninetynine_env.errors import NinetyNineError, brief
from ninetynine_env.files import FileKind, PathLike, check_format_version, read_bytes, write_output
from ninetynine_env.rules.rules import Rules

FORMAT_VERSION = 2  # adds observation version 1 and choice layers
_STACKS = "layers", "choice_layers"
MAX_BYTES = 256 * 2**20
POLICY_FILE = "policy.safetensors"  # its name in a run's folder
# One metadata entry holds everything: safetensors writes several in no fixed order.
_METADATA_KEY = "ninetynine"
POLICY_KIND = FileKind("policy", rb'.{8}\{"__metadata__":\{"ninetynine":[^}]*observation_version')


def description_of(policy: Policy) -> dict[str, Any]:
    """All of a policy but its weights, as plain data."""
    return {
        "format": FORMAT_VERSION if policy.observation_version else 1,  # which older releases read
        "observation_version": policy.observation_version,
        "rules": policy.rules and policy.rules.to_dict(),
        "activation": policy.activation,
        "sampled": policy.sampled,
        "training": dict(policy.training),
    } | ({"cautions": list(policy.cautions)} if policy.cautions else {})


def described_policy(layers: Any, description: Any, choice_layers: Any = ()) -> Policy:
    """Undo `description_of`."""
    if not isinstance(description, dict):
        raise NinetyNineError("Its description is damaged.")
    check_format_version("policy", description.get("format"), FORMAT_VERSION)
    for key, kind in {"observation_version": int, "sampled": bool, "training": dict}.items():
        if type(description.get(key)) is not kind:
            raise NinetyNineError(f"Its description is damaged: {key} is missing or unreadable.")
    if (version := description["observation_version"]) not in range(len(VERSIONS)):
        raise NinetyNineError(
            f"It reads observation version {brief(version)}, and this release gives versions "
            f"up to {len(VERSIONS) - 1}. Upgrade ninetynine."
        )
    rules = description.get("rules")
    return Policy(
        tuple(layers),
        None if rules is None else Rules.from_dict(rules),
        description.get("activation", ""),
        description["sampled"],
        description["training"],
        description.get("cautions", ()),
        observation_version=version,
        choice_layers=tuple(choice_layers),
    )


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
        description = json.loads((header.get("__metadata__") or {}).get(_METADATA_KEY, "null"))
    except (safetensors.SafetensorError, ValueError, RecursionError) as error:
        raise NinetyNineError(f"This is not a whole safetensors file ({error!s:.200}).") from None
    if description is None:
        raise NinetyNineError("This safetensors file is not a ninetynine policy.")
    layers, choice_layers = (_stack(stored, name) for name in _STACKS)
    if len(stored) > 2 * len(layers + choice_layers):
        raise NinetyNineError("It has tensors that belong to no layer, so it is damaged.")
    policy = described_policy(layers, description, choice_layers)
    if description.get("digest") != policy.digest:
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
