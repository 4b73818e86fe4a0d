"""Runs every code block of the README and the docs, in order, in a scratch folder for each page.

A comment on the line before a block changes how it is run:
`<!-- file: NAME -->` saves it as NAME, `<!-- quick: FLAGS -->` adds flags to each command to
shorten it, and `<!-- setup -->` marks install commands, which are only rehearsed.

It also checks that the reference has a docstring to show for every public name and member.
"""

import dataclasses
import functools
import importlib
import inspect
import io
import os
import pkgutil
import re
import shlex
import subprocess
import sys
import types
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
BLOCK = re.compile(
    r"^(?:<!-- (file|quick|setup):? ?([^\n]*?) ?-->\n)?```(\w*)\n(.*?)^```$", re.M | re.S
)


def rehearse(words):
    """make's and pip's own dry runs, which fail on an unknown target, extra or flag."""
    if words[0] == "make":
        line = ["make", "--dry-run", *words[1:]]
    elif words[:2] == ["pip", "install"]:
        line = [sys.executable, "-m", *words, "--dry-run", "--no-index", "--no-build-isolation"]
    else:
        pytest.fail(f"There is no way to rehearse {words}")
    done = subprocess.run(line, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "does not provide the extra" not in done.stderr


def run_line(words, command):
    if words[0] == "ninetynine":
        outcome = command(*words[1:])
        assert outcome.code == 0, f"{words}: {outcome.err}"
        return
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        words,
        env=os.environ | {"PATH": path},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, f"{words}: {done.stderr}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_code_block_runs(page, command, tmp_path, monkeypatch):
    text = page.read_text(encoding="utf-8")
    blocks = BLOCK.findall(text)
    assert text.count("```") == 2 * len(blocks), "a block is indented or not closed"
    for folder in ("examples", "benchmarks", "training"):
        (tmp_path / folder).symlink_to(ROOT / folder)
    monkeypatch.chdir(tmp_path)
    # A run's own matches would take longer than the little training that is done here.
    monkeypatch.setattr("ninetynine_training.runs.monitoring._GAMES", 48)
    monkeypatch.setattr(sys, "stdin", io.StringIO())
    module = types.ModuleType("docs_page")
    monkeypatch.setitem(sys.modules, module.__name__, module)

    for directive, argument, language, code in blocks:
        if directive == "file":
            Path(argument).write_text(code, encoding="utf-8")
        elif language == "python":
            exec(compile(code, page.name, "exec"), vars(module))
        elif language != "text":  # a diagram
            assert language == "sh", f"nothing runs a {language!r} block"
            for line in code.replace("\\\n", " ").splitlines():
                if not (words := shlex.split(line, comments=True)):
                    continue
                if directive == "setup":
                    rehearse(words)
                else:
                    run_line(words + shlex.split(argument), command)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_local_link_leads_to_a_file(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def referenced():
    """All that the reference's pages ask for, by its dotted name."""
    text = "".join(page.read_text(encoding="utf-8") for page in ROOT.glob("docs/reference/*.md"))
    names = re.findall(r"autoclass:: (\S+)", text)
    for package in re.findall(r"automodule:: (\S+)", text):
        names += [f"{package}.{name}" for name in importlib.import_module(package).__all__]
    return names


def undocumented(thing):
    """The thing itself, and those of its members that we wrote, if they lack words."""
    own = thing.__doc__ or ""
    missing = [] if own and not own.startswith(f"{thing.__name__}(") else [thing.__name__]
    ours = [c for c in getattr(thing, "__mro__", ()) if c.__module__.startswith("ninetynine")]
    for kind in ours:
        for name, member in vars(kind).items():
            is_code = inspect.isroutine(member) and hasattr(member, "__qualname__")
            is_code |= isinstance(member, property | functools.cached_property)
            if is_code and not name.startswith("_") and not inspect.getdoc(getattr(thing, name)):
                missing.append(name)
    if dataclasses.is_dataclass(thing) and "fields are internal" not in own:
        listed = re.findall(r"^ +(\w+): ", "\n".join(kind.__doc__ for kind in ours), re.M)
        fields = [field for field in dataclasses.fields(thing) if "meaning" not in field.metadata]
        missing += [field.name for field in fields if field.name not in listed]
    return missing


def test_every_public_name_and_member_has_a_docstring():
    names = referenced()
    assert {"ninetynine_env.Game", "ninetynine_training.train"} < set(names)
    missing = {name: undocumented(pkgutil.resolve_name(name)) for name in names}
    assert {name: members for name, members in missing.items() if members} == {}
