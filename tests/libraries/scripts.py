"""What the tests of the examples share."""

import re
import runpy
import subprocess
import sys
from pathlib import Path

EXAMPLES = Path(__file__).parents[2] / "examples"


def load(name):
    return runpy.run_path(EXAMPLES / f"{name}.py")


def run_main(example, monkeypatch, capsys, *flags):
    """Run an example as from the command line, and check the match that it prints."""
    monkeypatch.setattr(sys, "argv", ["example", "--games", "240", *map(str, flags)])
    example["main"]()
    lines = re.findall(r"won [\d.]+% .* of 240 games, with (\d+) illegal", capsys.readouterr().out)
    assert set(lines) == {"0"}
    return len(lines)


def without(module, name):
    """The error from an example when a library is missing."""
    code = f"import runpy, sys; sys.modules[{module!r}] = None; runpy.run_path(sys.argv[1])"
    done = subprocess.run(
        [sys.executable, "-c", code, EXAMPLES / f"{name}.py"], capture_output=True, text=True
    )
    assert done.returncode == 1
    assert "Traceback" not in done.stderr
    return done.stderr
