"""Agents from users' own code: `module:attr` and `file.py:attr`."""

import ast
import contextlib
import functools
import hashlib
import importlib
import os
import sys
from collections.abc import Callable, Iterator
from importlib import machinery
from pathlib import Path
from types import ModuleType
from typing import Any, cast

from ninetynine_env.errors import NinetyNineError, brief, unknown
from ninetynine_env.files import expanded, is_file
from ninetynine_env.games.view import View
from ninetynine_env.players.agents import Agent, is_agent

_added: set[str] = set()  # to sys.path, for the sake of agents
_neighbours: dict[Path, dict[str, ModuleType]] = {}  # by folder, the modules that agents imported


class FunctionAgent:
    """A plain function of the view."""

    def __init__(self, function: Callable[[View], int]) -> None:
        self.function = function
        self.name = getattr(function, "__name__", type(function).__name__)

    def act(self, view: View) -> int:
        return self.function(view)


def as_agent(thing: Any) -> Agent:
    """An agent as it is, a class made with no arguments, or a function wrapped."""
    if isinstance(thing, type):
        try:
            thing = thing()
        except (Exception, SystemExit) as error:
            raise NinetyNineError(
                f"{thing.__name__}() raised {type(error).__name__}: {error}. An agent's class must "
                "take no arguments."
            ) from error
    if is_agent(thing):
        return cast(Agent, thing)
    if hasattr(thing, "action_probabilities"):
        raise NinetyNineError(
            "An OpenSpiel policy needs its game: give "
            "ninetynine_agents.openspiel.OpenSpielAgent(game, policy) in its place."
        )
    if callable(thing):
        return FunctionAgent(thing)
    raise NinetyNineError(
        f"{brief(thing)} is not an agent. An agent is a name, a path, an object or class with "
        "act(view), act_batch(observations, masks), probabilities(observations, masks) or "
        "answer(prompt), or a function of the view."
    )


def import_agent(source: str) -> Agent:
    return cast(Agent, import_object(source, as_agent))


def import_object(source: str, make: Callable[[Any], Any] = lambda thing: thing) -> Any:
    """Naming one runs its code again, since that or any file that it reads may be new."""
    place, _, attribute = (part.strip() for part in source.rpartition(":"))
    in_file = place.lower().endswith(".py")
    if in_file and not is_file(place):
        raise NinetyNineError(f"There is no file {place}. Check the path.")
    with _importing_afresh(expanded(place).resolve().parent if in_file else Path.cwd()):
        return make(_object_in(place, attribute, _run_file if in_file else _import_module))


@contextlib.contextmanager
def _importing_afresh(folder: Path) -> Iterator[None]:
    """Forget the folder's modules that agents imported. Those of the user's own program stay."""
    for name, module in _neighbours.pop(folder, {}).items():
        if sys.modules.get(name) is module:
            del sys.modules[name]
    importlib.invalidate_caches()
    before, setting = set(sys.modules), sys.dont_write_bytecode
    sys.dont_write_bytecode = True  # which would outlive an edit within the same second
    try:
        yield
    finally:
        sys.dont_write_bytecode = setting
        _neighbours[folder] = {
            name: module
            for name, module in sys.modules.copy().items()
            if (top := name.partition(".")[0]) not in before and _lies_in(folder, top, module)
        }


def _lies_in(folder: Path, top: str, module: object) -> bool:
    file = getattr(module, "__dict__", {}).get("__file__")
    if not isinstance(file, str) or not file.endswith(".py") or top.startswith("ninetynine_"):
        return False
    return Path(file) == folder / f"{top}.py" or Path(file).is_relative_to(folder / top)


def _object_in(place: str, attribute: str, load: Callable[[str], ModuleType]) -> Any:
    try:
        module = load(place)
    except NinetyNineError:
        raise
    except (Exception, SystemExit) as error:
        raise NinetyNineError(f"Cannot import {place}: {type(error).__name__}: {error}") from error
    try:
        return functools.reduce(getattr, attribute.split("."), module)
    except AttributeError:
        own = [name for name in vars(module) if not name.startswith("_")]
        raise unknown(f"name in {place}:", attribute, own) from None


def _import_module(name: str) -> ModuleType:
    # An installed command does not look in the current folder, as `python -m` would.
    _make_importable(Path.cwd())
    return importlib.import_module(name)


def _run_file(place: str) -> ModuleType:
    path = expanded(place).resolve()
    name = (
        f"ninetynine_user_{hashlib.sha256(os.fsencode(path) + path.read_bytes()).hexdigest()[:16]}"
    )
    _check_own_neighbours(path)
    _make_importable(path.parent)  # for the modules that lie beside it
    sys.modules[name] = module = ModuleType(name)
    module.__file__ = str(path)
    try:
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    except BaseException:
        del sys.modules[name]
        raise
    return module


def _check_own_neighbours(path: Path) -> None:
    """Python holds one module of each name, so a second agent's `model.py` would be the first's."""
    sources, seen = [path], set[str]()
    while sources:
        for name in _imports_of(sources.pop()) - seen:
            seen.add(name)
            own = machinery.PathFinder.find_spec(name, [str(path.parent)])
            if own is None or not (own.origin or "").endswith(".py"):
                continue
            sources.append(Path(str(own.origin)))
            other = machinery.PathFinder.find_spec(name, [f for f in sys.path if f in _added])
            if other and other.origin and other.origin != own.origin:
                code = Path(other.origin).read_bytes()
                alike = code == sources[-1].read_bytes() and b"__file__" not in code
                if not alike or own.submodule_search_locations:
                    raise NinetyNineError(
                        f"{path} imports {name}, and would get another agent's {other.origin} in "
                        "place of its own. Rename one of them."
                    )


def _imports_of(path: Path) -> set[str]:
    names: list[str] = []
    for node in ast.walk(ast.parse(path.read_bytes(), path)):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            names.append(node.module)
    return {name.partition(".")[0] for name in names}


def _make_importable(folder: Path) -> None:
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
        _added.add(str(folder))
