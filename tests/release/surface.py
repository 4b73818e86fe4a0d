"""The public names, their arguments and the command's flags, and what counts as breaking them."""

import dataclasses
import functools
import importlib
import inspect
import pkgutil
from unittest import mock

import gymnasium
import typer

import ninetynine_env
import ninetynine_training
from ninetynine_agents import load_agent
from release.digests import plain
from release.scenarios import ID, run_command

PACKAGES = "ninetynine_env", "ninetynine_agents", "ninetynine_training"
OPENSPIEL = (
    "ninetynine_env.openspiel:NinetyNineGame",
    "ninetynine_env.openspiel:NinetyNineState",
    "ninetynine_agents.openspiel:AgentPolicy",
    "ninetynine_agents.openspiel:OpenSpielAgent",
)
# Users receive these and do not make them, so a release may give them further required fields.
_RECEIVED = (
    "View",
    "Play",
    "HandEnd",
    "Move",
    "Hand",
    "Step",
    "Stuck",
    "Snapshot",
    "Result",
    "PlayOdds",
    "Agent",
    "Error",
)
# These take or hold objects of internal classes.
_INTERNAL = {"of", "learner", "node", "root"}
_POSITIONAL = "positional_only", "positional_or_keyword"


def _reset(env):
    env.reset()
    return env


# Attributes that are set as an object is made show only on an instance.
_INSTANCES = {
    "ninetynine_env:env": lambda: _reset(ninetynine_env.env()),
    "ninetynine_env:parallel_env": lambda: _reset(ninetynine_env.parallel_env()),
    "gymnasium.make()": lambda: _reset(gymnasium.make(ID).unwrapped),
    "gymnasium.make_vec()": lambda: _reset(gymnasium.make_vec(ID, 2).unwrapped),
    "make_sb3_env()": lambda: _reset(ninetynine_training.make_sb3_env(2)),
    "load_agent()": lambda: load_agent("tactician"),
}


def names():
    exported = [
        f"{own}:{name}" for own in PACKAGES for name in importlib.import_module(own).__all__
    ]
    # A saved spec names these, so they must import even once the classes have moved.
    specs = map(gymnasium.spec, ("NinetyNine-v0", "NinetyNine-v1"))
    saved = [name for spec in specs for name in (spec.entry_point, spec.vector_entry_point)]
    return list(dict.fromkeys([*exported, *OPENSPIEL, *saved, *_INSTANCES]))


def _find(name):
    """What a name stands for, and an instance of it or else the thing itself."""
    if name.endswith("()"):
        instance = _INSTANCES[name]()
        return type(instance), instance
    found = pkgutil.resolve_name(name)
    return found, _INSTANCES[name]() if name in _INSTANCES else found


def arguments(function):
    """Each as "name kind" or "name kind = default"."""
    return [
        f"{own.name} {own.kind.name.lower()}"
        + ("" if own.default is own.empty else f" = {_default(own.default)}")
        for own in inspect.signature(function).parameters.values()
        if own.name not in ("self", "others")  # `**others` exists only to refuse them
    ]


def _default(value):
    try:
        return repr(plain(value))
    except TypeError:
        return repr(value)


def _fields(kind):
    return [own.name for own in dataclasses.fields(kind)] if dataclasses.is_dataclass(kind) else []


def describe(name):
    """Arguments by member, with None for an attribute. The member "()" is the call itself."""
    found, instance = _find(name)
    if not inspect.isclass(found):
        return {"()": arguments(found)}
    members = set(_fields(found)) | set(() if instance is found else vars(instance))
    for kind in found.__mro__:
        if kind.__module__.startswith("ninetynine"):
            members |= set(vars(kind))
    if name == "load_agent()":
        members = {"name", "act", "act_batch", "reset"}
    described = {} if name.endswith(("()", *_RECEIVED)) else {"()": arguments(found)}
    for member in sorted(members - _INTERNAL):
        if not member.startswith("_") or member == "__len__":
            value = getattr(found, member, None)
            is_method = inspect.isfunction(value) or inspect.ismethod(value)
            described[member] = arguments(value) if is_method else None
    return described


def breaks(name, released):
    """Each way in which code written for the released `name` could now fail."""
    found, instance = _find(name)
    module, _, attribute = name.partition(":")
    if module in PACKAGES and attribute not in importlib.import_module(module).__all__:
        yield "it is not in __all__"
    for member, old in released.items():
        if member != "()" and not hasattr(instance, member) and member not in _fields(found):
            yield f"{member} is gone"
        elif old is not None:
            new = arguments(found if member == "()" else getattr(instance, member))
            yield from (f"{member}: {fault}" for fault in argument_breaks(old, new))


def _parsed(listed):
    parsed = {}
    for place, text in enumerate(listed):
        head, _, default = text.partition(" = ")
        name, kind = head.split()
        parsed[name] = place, kind, default
    return parsed


def argument_breaks(released, current):
    old, new = _parsed(released), _parsed(current)
    # An argument of a command may come to take several values.
    new = {name if name in old else name.removesuffix("..."): own for name, own in new.items()}
    for name, (place, kind, default) in old.items():
        if name not in new:
            yield f"{name} is gone"
            continue
        new_place, new_kind, new_default = new[name]
        if new_kind not in (kind, "positional_or_keyword"):
            yield f"{name} became {new_kind}"
        elif kind in _POSITIONAL and new_place != place:
            yield f"{name} has moved"
        if default and new_default != default:
            yield f"the default of {name} was {default}"
    for name, (_, kind, default) in new.items():
        if name not in old and not default and not kind.startswith("var_"):
            yield f"{name} is new and required"


@functools.cache
def commands():
    """Each command's arguments and flags, in the form that `arguments` gives."""
    # The app is caught as the installed command starts it, since its module is not public.
    with mock.patch.object(typer.Typer, "__call__", autospec=True) as start:
        run_command()
    group = typer.main.get_command(start.call_args.args[0])
    context = typer.Context(group)
    own = {name: group.get_command(context, name) for name in group.list_commands(context)}
    return {"ninetynine": _flags(group)} | {f"ninetynine {name}": _flags(own[name]) for name in own}


def _flags(command):
    listed, flags = [], []
    for own in command.params:
        default = "" if own.required else f" = {_default(own.default)}"
        if own.param_type_name == "argument":
            listed.append(f"#{len(listed) + 1}{'...' * (own.nargs < 0)} positional_only{default}")
        else:
            kind = "switch" if own.is_flag else "repeated" if own.multiple else "option"
            flags += [f"{flag} {kind}{default}" for flag in (*own.opts, *own.secondary_opts)]
    return listed + flags
