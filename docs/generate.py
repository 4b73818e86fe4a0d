"""Rewrite the parts of the manual that come from the code: make reference

Each part lies between `<!-- generated: NAME -->` and `<!-- /generated -->` on its page.
"""

import dataclasses
import functools
import importlib
import inspect
import pkgutil
import re
import typing
import warnings
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import gymnasium
import typer

from ninetynine_cli.app import app
from ninetynine_env import Rules
from ninetynine_env.core.layouts import v0, v1, v2
from ninetynine_training import Recipe, load_recipe
from ninetynine_training.recipe import ALGORITHMS

DOCS = Path(__file__).parent
PART = re.compile(r"(<!-- generated: (.+?) -->\n).*?(<!-- /generated -->)", re.S)
ADAPTERS = "env.torch", "env.jax", "env.torchrl", "env.openspiel", "agents.openspiel"
SETTINGS = {own.name: own for own in dataclasses.fields(Recipe)}


def table(head: Iterable[str], rows: Iterable[Iterable[Any]]) -> str:
    cells = [[str(cell).replace("|", r"\|") for cell in row] for row in (head, *rows)]
    first, *rest = (f"| {' | '.join(row)} |" for row in cells)
    return "\n".join([first, "|---" * len(cells[0]) + "|", *rest])


def layout(fields: Iterable[Any], first: int = 0) -> str:
    rows = []
    for field in fields:
        start, last = first + field.start, first + field.stop - 1
        span = f"{field.low:g} to {field.high:g}".replace("-", "−")
        columns = f"{start}–{last}" if field.shape else start
        rows.append([f"`{field.name}`", columns, span, field.meaning])
    return table(["field", "columns", "range", "meaning"], rows)


def sizes() -> str:
    rows = [["0", v0.OBSERVATION_SIZE, v0.STATE_SIZE - v0.OBSERVATION_SIZE]] + [
        [number, f"{own.TABLE_SIZE} + {own.CHOICE_SIZE} for each action", own.HIDDEN.size]
        for number, own in enumerate((v1, v2), 1)
    ]
    return table(["version", "float32 values in an observation", "further values in a state"], rows)


def shown(value: Any) -> str:
    """A default, as a recipe or a flag would give it."""
    if value is None or value in ("", ()):
        return ""
    if isinstance(value, tuple):
        return f"`{','.join(map(str, value))}`"
    if isinstance(value, bool):
        return f"`{str(value).lower()}`"
    return f"`{value.name if isinstance(value, Rules) else value}`"


def settings() -> str:
    plain, shipped = Recipe(), {name: load_recipe(name) for name in ("selfplay", "maskable-ppo")}
    rows = []
    for name, field in SETTINGS.items():
        default = shown(getattr(plain, name))
        values = [shown(getattr(recipe, name)) for recipe in shipped.values()]
        meaning = field.metadata["meaning"]
        if len(algos := field.metadata["algos"]) < len(ALGORITHMS):
            meaning += f" ({', '.join(algos)})"
        rows.append([f"`{name}`", default, *(own * (own != default) for own in values), meaning])
    return table(["setting", "default", *(f"in `{name}`" for name in shipped), "meaning"], rows)


def commands() -> str:
    parts = []
    for name, command in typer.main.get_command(app).commands.items():
        context = typer.Context(command, info_name=name)
        usage = " ".join(["ninetynine", name, *command.collect_usage_pieces(context)])
        own = (one for one in command.params if name != "train" or one.name not in SETTINGS)
        records = filter(None, (one.get_help_record(context) for one in own))
        rows = [[f"`{label}`", one_line(text)] for label, text in records]
        parts += [f"## {name}", f"`{usage}`", inspect.cleandoc(command.help)]
        parts += [table(["option", "meaning"], rows)] * bool(rows)
        parts += ["Every [setting](../training.md#settings) is a flag too."] * (name == "train")
    return "\n\n".join(parts)


def is_ours(thing: Any) -> bool:
    return inspect.isclass(thing) and thing.__module__.startswith("ninetynine")


def members(kind: Any) -> dict[str, Any]:
    """The function behind each public method and property that we wrote, by name."""
    found = {}
    for owner in filter(is_ours, reversed(getattr(kind, "__mro__", ()))):
        for name, member in vars(owner).items():
            if name.startswith("_") or name == "of" or inspect.ismemberdescriptor(member):
                continue
            if isinstance(member, property | functools.cached_property):
                found[name] = getattr(member, "fget", None) or member.func
            elif inspect.isfunction(function := getattr(member, "__func__", member)):
                found[name] = function
    return found


def is_long(default: Any) -> bool:
    return isinstance(default, tuple) and len(repr(default)) > 60


def call(name: str, function: Any) -> str:
    """The name with its arguments and their defaults, but no types."""
    arguments = [
        own.replace(annotation=own.empty, default=... if is_long(own.default) else own.default)
        for own in inspect.signature(function).parameters.values()
        if own.name not in ("self", "cls") and not own.name.startswith("_")
    ]
    text = f"{name}{inspect.Signature(arguments)}".replace("=Ellipsis", "=...")
    text = text.replace(repr(warnings.warn), "warnings.warn")
    return re.sub(r"<[\w.]*?(\w+\.\w+): .*?>", r"\1", text)  # an enum's member


def one_line(text: str) -> str:
    return " ".join(text.split())


def docstring(thing: Any) -> tuple[str, dict[str, str]]:
    """Its prose, and what its `Attributes:` and `Args:` sections say of each name."""
    section = re.compile(r"^(?:Attributes|Args):\n((?: +.*\n?)+)", re.M)
    own = inspect.cleandoc(thing.__doc__ or "")
    if not own or own.startswith(f"{thing.__name__}("):  # a dataclass makes that one up
        raise ValueError(f"{thing.__qualname__} is public, so it needs a docstring.")
    inherited = filter(is_ours, reversed(getattr(thing, "__mro__", ())[1:]))
    whole = "\n\n".join([*(inspect.cleandoc(kind.__doc__ or "") for kind in inherited), own])
    listed = "\n".join(section.findall(whole))
    entries = re.findall(r"^    (\w+): (.*(?:\n     .*)*)", listed, re.M)
    return section.sub("", own).strip(), {name: one_line(text) for name, text in entries}


def entry(name: str, thing: Any, is_called: bool) -> str:
    prose, listed = docstring(thing)
    if thing is Recipe:
        return f"### {name}\n\n{prose} [Training](../training.md#settings) lists them."
    if dataclasses.is_dataclass(thing) and "fields are internal" not in prose:
        for field in dataclasses.fields(thing):
            if field.name not in listed and not field.name.startswith("_"):
                raise ValueError(f"The docstring of {name} must list {field.name} as an attribute.")
    rows = [f"- `{own}`: {text}" for own, text in listed.items()]
    for own, function in members(thing).items():
        is_method = callable(getattr(thing, own))
        if not (text := inspect.getdoc(getattr(thing, own))):
            raise ValueError(f"{name}.{own} is public, so it needs a docstring.")
        if ":meta private:" not in text:
            rows.append(f"- `{call(own, function) if is_method else own}`: {one_line(text)}")
    usage = f"`{call(name, thing)}`" if is_called else ""
    return "\n\n".join(filter(None, [f"### {name}", usage, prose, "\n".join(rows)]))


def classes_in(annotation: Any) -> Iterator[type]:
    if is_ours(annotation) and dataclasses.is_dataclass(annotation):
        yield annotation
    for argument in typing.get_args(annotation):
        yield from classes_in(argument)


def held_by(thing: Any) -> Iterator[type]:
    """The classes that a user meets in its documented fields and its properties."""
    if dataclasses.is_dataclass(thing):
        listed = docstring(thing)[1]
        for field in dataclasses.fields(thing):
            yield from classes_in(field.type) if field.name in listed else ()
        for function in members(thing).values():
            yield from classes_in(function.__annotations__.get("return"))


def is_received(thing: Any) -> bool:
    """Whether users only get it from us, so that its constructor is of no use to them."""
    if inspect.isfunction(thing):
        return False
    is_data = dataclasses.is_dataclass(thing) or issubclass(thing, BaseException)
    made_by_users = "Card", "Option", "Policy", "Rules"
    return thing.__name__ in ("Agent", "View") or (is_data and thing.__name__ not in made_by_users)


def api() -> str:
    sections: dict[str, dict[str, Any]] = {}
    for name in ("env", "agents", "training", *ADAPTERS):
        module = importlib.import_module(f"ninetynine_{name}")
        sections[module.__name__] = {own: getattr(module, own) for own in sorted(module.__all__)}
    spec = gymnasium.spec("NinetyNine-v0")
    made = map(pkgutil.resolve_name, (spec.entry_point, spec.vector_entry_point))
    sections["Gymnasium environments"] = {own.__name__: own for own in made}

    known, held = [own for section in sections.values() for own in section.values()], {}
    for thing in known:  # which grows, so that what these hold is found too
        for kind in held_by(thing):
            if kind not in known:
                known.append(held.setdefault(kind.__name__, kind))
    sections["Classes that are only returned"] = dict(sorted(held.items()))

    parts = []
    for title, things in sections.items():
        parts.append(f"## {title}")
        parts += [entry(name, own, not is_received(own)) for name, own in things.items()]
    return "\n\n".join(parts)


PARTS: dict[str, Callable[[], str]] = {
    "api": api,
    "commands": commands,
    "settings": settings,
    "sizes": sizes,
    "version 0": lambda: layout(v0.OBSERVED),
    "version 0 state": lambda: layout(v0.HIDDEN, v0.OBSERVATION_SIZE),
    "version 1": lambda: layout(v1.OBSERVED),
    "version 1 action": lambda: layout(v1.CHOICE),
    "version 1 card": lambda: layout(v1.CARD),
    "version 1 play": lambda: layout(v1.PLAY),
    "version 1 rules": lambda: layout(v1.RULES),
    "version 1 state": lambda: layout(v1.HIDDEN),
    "version 2": lambda: layout(v2.OBSERVED),
    "version 2 action": lambda: layout(v2.CHOICE),
    "version 2 card": lambda: layout(v2.CARD),
    "version 2 play": lambda: layout(v2.PLAY),
    "version 2 rules": lambda: layout(v2.RULES),
    "version 2 state": lambda: layout(v2.HIDDEN),
}


def regenerated(text: str) -> str:
    return PART.sub(lambda part: f"{part[1]}{PARTS[part[2]]()}\n{part[3]}", text)


if __name__ == "__main__":
    for page in sorted(DOCS.rglob("*.md")):
        old = page.read_text(encoding="utf-8")
        if (new := regenerated(old)) != old:
            page.write_text(new, encoding="utf-8")
            print(f"Rewrote {page}")
