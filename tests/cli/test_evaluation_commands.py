import csv
import json
import os
import re
import shlex
import signal
import subprocess
import sys
from contextlib import nullcontext
from pathlib import Path

import pytest

from ninetynine_agents import match
from ninetynine_cli.commands import evaluate

IMPATIENT = """
import os, signal

calls = []

def play(view):
    calls.append(None)
    if len(calls) == 2500 and not os.path.exists("once"):
        open("once", "w").close()
        os.kill(os.getpid(), signal.SIGINT)
    return view.legal_actions[0]
"""


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_match_prints_and_saves_what_python_gives(command, tmp_path):
    run = command("match", "Random", " hoarder", "--games", 200, "--seed", 3, "--json", "a/m.json")
    expected = match(["random", "hoarder"], 200, 3).entrants
    saved = json.loads((tmp_path / "a/m.json").read_text())["entrants"]
    assert [(own["name"], own["wins"], own["low"]) for own in saved] == [
        (own.name, own.wins, own.low) for own in expected
    ]
    assert f"{expected[1].win_rate:.1%}" in run.out
    assert "200 games" in run.out


def test_a_long_name_is_shown_as_text_and_cuts_no_number_short(command, tmp_path):
    path = tmp_path / f"[red]{'long' * 30}.py"
    path.write_text("def play(view): return 13")
    run = command("match", f"{path.name}:play", "greedy", "--games", 10, "--seed", 1)
    assert "[red]" in run.out
    assert "…" not in run.out
    assert "Each illegal move cost a life" in run.out


def test_arena_writes_every_kind_of_output(command, tmp_path):
    flags = "--json a.json --csv a.csv --markdown a.md --plot a.PNG --games 60 --players 3 --seed 1"
    run = command("arena", "greedy", "tactician", *flags.split())
    assert "Head to head" in run.out
    assert json.loads((tmp_path / "a.json").read_text())["players"] == 3
    assert (
        next(csv.DictReader((tmp_path / "a.csv").read_text().splitlines()))["name"] == "tactician"
    )
    assert "| 1 | tactician |" in (tmp_path / "a.md").read_text()
    assert (tmp_path / "a.PNG").read_bytes().startswith(b"\x89PNG")


def test_benchmark_states_its_score_and_its_games(command, tmp_path):
    run = command("benchmark", "greedy", "--games", 40, "--json", "b.json", "--csv", "b.csv")
    assert f"Score {json.loads((tmp_path / 'b.json').read_text())['score']:.3f}" in run.out
    assert "48 games a table" in run.out
    assert len((tmp_path / "b.csv").read_text().splitlines()) == 13


def test_ctrl_c_prints_and_saves_a_partial_result_that_can_be_resumed(command, tmp_path):
    (tmp_path / "impatient.py").write_text(IMPATIENT)
    arguments = "match", "impatient.py:play", "greedy", "--games", 200
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    run = command(*arguments)
    signal.signal(signal.SIGINT, handler)
    [path] = tmp_path.glob("*.json")
    partial = json.loads(path.read_text())
    assert (run.code, partial["partial"]) == (130, True)
    assert 0 < partial["games"] < 200
    assert "Partial result" in run.out
    assert f"--resume {path.name}" in run.err
    assert command(*arguments, "--resume", path, "--json", path).code == 0
    assert json.loads(path.read_text())["games"] == 200


def test_an_entrant_that_raises_late_leaves_a_partial_result(command, tmp_path):
    (tmp_path / "late.py").write_text(
        IMPATIENT.replace("os.kill(os.getpid(), signal.SIGINT)", "1 / 0")
    )
    run = command("match", "late.py:play", "greedy", "--games", 200, "--json", "my match.json")
    assert run.code == 1
    assert "ZeroDivisionError" in run.err
    assert '--resume "my match.json"' in run.err
    assert 0 < json.loads((tmp_path / "my match.json").read_text())["games"] < 200


@pytest.mark.parametrize(
    "line",
    [
        "match random greedy --games 2 --json OUT.json",
        "arena greedy --games 4 --json OUT.json",
        "arena greedy --games 4 --csv OUT.csv",
        "arena greedy --games 4 --markdown OUT.md",
        *(f"arena greedy --games 4 --plot OUT.{kind}" for kind in ("png", "svg", "pdf")),
        "benchmark greedy --games 1 --json OUT.json",
        "benchmark greedy --games 1 --csv OUT.csv",
        "benchmark greedy --games 1 --markdown OUT.md",
    ],
)
def test_an_output_replaces_its_own_kind_and_no_other(line, command):
    *words, path = line.split()
    assert [command(*words, path).code for _ in "ab"] == [0, 0]
    for other in b"name,age\n", b'{"format": 1}', b"\x89PNG a photograph", b"# Notes\n":
        Path(path).write_bytes(other)
        run = command(*words, path)
        assert (run.code, run.out, Path(path).read_bytes()) == (1, "", other)
        assert "will not be replaced" in run.err


def test_a_stopped_run_leaves_finished_outputs_as_they_were(command, tmp_path, monkeypatch):
    def press_ctrl_c(share, words):
        if share:
            raise KeyboardInterrupt

    line = shlex.split("arena greedy novice --games 20 --json done.json --csv done.csv")
    command(*line)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with monkeypatch.context() as patch:
        patch.setattr(evaluate, "progress", lambda: nullcontext(press_ctrl_c))
        run = command(*line)
    [spare] = set(tmp_path.iterdir()) - before.keys()
    assert {path: path.read_bytes() for path in before} == before
    assert (run.code, f"--resume {spare.name}" in run.err) == (130, True)
    assert command(*line, "--resume", spare).code == 0


def test_a_run_saves_as_it_goes_and_tidies_up_at_its_end(command, tmp_path, monkeypatch):
    def look(share, words):
        saved.extend(json.loads(path.read_text())["games"] for path in tmp_path.iterdir())

    saved = []
    monkeypatch.setattr("ninetynine_agents.evaluation.runner.SECONDS_BETWEEN_PARTIALS", 0)
    monkeypatch.setattr(evaluate, "progress", lambda: nullcontext(look))
    run = command("match", "greedy", "random", "--games", 10_000)
    assert saved == [0, 4608, 9216, 9216]
    assert run.err.count("--resume ninetynine-match-partial-") == 1
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(os.name == "nt", reason="it needs a POSIX terminal")
def test_closing_the_terminal_saves_the_games(tmp_path):
    terminal, own = os.openpty()
    program = (
        "import os, signal; os.login_tty(0);"
        "signal.signal(signal.SIGHUP, signal.SIG_DFL);"  # the tests may run under nohup
        "from ninetynine_cli.main import main; main()"
    )
    line = ["match", "greedy", "random", "--games", "1000000000", "--json", "m.json"]
    with subprocess.Popen(
        [sys.executable, "-c", program, *line],
        stdin=own,
        stdout=own,
        stderr=own,
        env=os.environ | {"TERM": "xterm"},
    ) as process:
        os.close(own)
        try:
            shown = b""
            while not re.search(rb"\d,\d{3} of ", shown):
                shown += os.read(terminal, 4096)
            os.close(terminal)
            assert process.wait(60) == 130
        finally:
            process.kill()
    assert json.loads((tmp_path / "m.json").read_text())["games"] > 0


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("match random", "A match takes 2 to"),
        ("match random greedy --json .", "is a folder"),
        ("match random greedy --json taken/m.json", "not a folder"),
        ("match random greedy --save-games taken", "not a folder"),
        ("match random greedy --keep 3", "name a folder"),
        ("match random greedy --resume taken", "not valid JSON"),
        ("match random taken:play", "Cannot import"),
        ("arena greedy --plot a.bmp", "picture type"),
        ("arena greedy --csv a --markdown ./a", "both named"),
        ("benchmark champoin", "Did you mean 'champion'"),
    ],
)
def test_bad_input_is_refused_before_any_game(line, message, command, tmp_path):
    (tmp_path / "taken").write_text("a file")
    run = command(*line.split())
    assert (run.code, run.out) == (1, "")
    assert message in run.err


def test_importing_the_agents_loads_no_slow_library():
    slow = "{'scipy.special', 'matplotlib', 'ray', 'loky', 'torch'}"
    check = f"import sys, ninetynine_agents; sys.exit(sorted({slow} & set(sys.modules)) or 0)"
    subprocess.run([sys.executable, "-c", check], check=True)
