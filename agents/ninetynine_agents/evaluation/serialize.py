"""Sending entrants to other processes: weights and users' code travel, so no disk is shared."""

import functools
import pickle
import sys
import sysconfig
from collections.abc import Iterator, Sequence
from dataclasses import replace
from importlib import metadata
from pathlib import Path
from types import ModuleType

import cloudpickle

from ninetynine_agents.evaluation.entrants import Entrant, enter
from ninetynine_agents.evaluation.fingerprints import code_of
from ninetynine_env.errors import NinetyNineError

_OUR_PACKAGES = ("ninetynine_env", "ninetynine_agents", "ninetynine_training", "ninetynine_cli")


def pack(entrants: Sequence[Entrant]) -> bytes:
    """An agent that is entered under several rule sets is sent once."""
    distinct = {id(entrant.agent): entrant for entrant in entrants}
    agents = {key: _packed(entrant) for key, entrant in distinct.items()}
    packed = agents, [(id(own.agent), own.name, own.rules) for own in entrants]
    return pickle.dumps((metadata.version("ninetynine-env"), pickle.dumps(packed)))


def _packed(entrant: Entrant) -> bytes:
    registered = cloudpickle.list_registry_pickle_by_value()
    modules = [module for module in _own_modules(entrant) if module.__name__ not in registered]
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        return bytes(cloudpickle.dumps(entrant))
    except Exception as error:
        if entrant.source is not None:  # the worker may still be able to load it for itself
            return pickle.dumps((entrant.name, entrant.identity, entrant.source, entrant.rules))
        raise NinetyNineError(
            f"{entrant.name} cannot be sent to workers ({type(error).__name__}: {error}). Name it "
            "as file.py:attr, so that each loads its own, or play without workers."
        ) from error
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)


def _own_modules(entrant: Entrant) -> Iterator[ModuleType]:
    """The module that defines a user's agent, and those imported from the same folder."""
    home = sys.modules.get(code_of(entrant.agent).__module__)
    if home is None or (home_file := _own_file(home)) is None:
        return
    depth = home.__name__.count(".") + (home_file.name == "__init__.py")
    folder = home_file.parents[min(depth, len(home_file.parents) - 1)]
    for name, module in list(sys.modules.items()):
        file = _own_file(module)
        if file and file.is_relative_to(folder) and module.__name__ == name:
            yield module


def _own_file(module: object) -> Path | None:
    """Where a module's source is, unless it is an installed library, which workers have too."""
    names = vars(module) if isinstance(module, ModuleType) else {}
    file = names.get("__file__")
    if not isinstance(file, str) or not file.endswith(".py"):
        return None
    installed = "-packages" in file or file.startswith(_standard_library())
    return None if installed or names["__name__"].startswith(_OUR_PACKAGES) else Path(file)


@functools.cache
def _standard_library() -> str:
    return sysconfig.get_path("stdlib")


@functools.lru_cache(maxsize=1)
def unpack(parcel: bytes) -> list[Entrant]:
    """A worker does this once, and not for each shard."""
    sent, content = pickle.loads(parcel)
    if sent != (here := metadata.version("ninetynine-env")):
        raise NinetyNineError(f"A worker has ninetynine {here}, not {sent}. Install the same one.")
    agents, entries = pickle.loads(content)
    distinct = {key: _unpacked_entrant(packed) for key, packed in agents.items()}
    return [replace(distinct[key], name=name, rules=rules) for key, name, rules in entries]


def _unpacked_entrant(packed: bytes) -> Entrant:
    try:
        entrant = pickle.loads(packed)
    except Exception as error:
        raise NinetyNineError(
            f"A worker could not load an entrant ({type(error).__name__}: {error}). Workers need "
            "the libraries that it imports."
        ) from None
    if isinstance(entrant, Entrant):
        return entrant
    name, identity, source, rules = entrant
    try:
        # Its rules were checked where it was first loaded.
        [loaded] = enter([(name, source)], rules, allow_other_rules=True)
    except NinetyNineError as error:
        raise NinetyNineError(
            f"{name} cannot be pickled, so each worker must load it, and one could not: {error}"
        ) from None
    if loaded.identity != identity:
        raise NinetyNineError(
            f"{name} cannot be pickled, so each worker must load it, and one found another agent "
            f"at {source}. Give every worker the same file at the same path, and do not edit it."
        )
    return loaded
