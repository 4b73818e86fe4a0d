"""Runs every code block of the README and the docs, in order, in a scratch folder for each page.

A comment on the line before a block changes how it is run:
`<!-- file: NAME -->` saves it as NAME, `<!-- quick: FLAGS -->` adds flags to each command to
shorten it, and `<!-- setup -->` marks install commands, which are only rehearsed.

It also checks that the parts of the manual that come from the code are current.
"""

import io
import os
import re
import runpy
import shlex
import subprocess
import sys
import types
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
GUIDES = [page for page in PAGES if "```{include}" not in page.read_text(encoding="utf-8")]
GENERATED = [
    ROOT / "docs" / f"{name}.md"
    for name in ("environments", "training", "reference/api", "reference/commands")
]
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


@pytest.mark.parametrize("page", GUIDES, ids=lambda page: page.name)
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


@pytest.fixture(scope="module")
def regenerated():
    return runpy.run_path(ROOT / "docs/generate.py")["regenerated"]


@pytest.mark.parametrize("page", GENERATED, ids=lambda page: page.name)
def test_what_comes_from_the_code_is_current(page, regenerated):
    """Generating also fails if a public name, member or field has no docstring."""
    text = page.read_text(encoding="utf-8")
    assert text.splitlines() == regenerated(text).splitlines(), "run: make reference"
