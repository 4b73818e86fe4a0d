import dataclasses
import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from ninetynine_agents import match
from ninetynine_agents.evaluation.scores import mean_and_margin
from ninetynine_agents.search.action_elimination import Effort
from ninetynine_agents.search.models import built_in
from ninetynine_env import NinetyNineError, Rules
from ninetynine_training import exploit, lookahead

QUICK = Effort(work=0, doubt=0)
MINI = {"rules": "mini", "seed": 1, "start_from": "random", "method": "lookahead"}
SAMPLE = Path(__file__).parents[1] / "samples" / "lookahead-v1"


@pytest.fixture(autouse=True)
def quickly(monkeypatch, tmp_path):
    monkeypatch.setattr(lookahead, "_EFFORT", QUICK)
    monkeypatch.setattr(lookahead, "_BASELINE_GAMES", 4000)
    monkeypatch.chdir(tmp_path)


def test_the_estimate_of_a_gain_agrees_with_wins_counted_directly(monkeypatch):
    rules = Rules(limit=21, lives=2)
    own, opponent = (built_in(name, rules, 2) for name in ("random", "tactician"))
    monkeypatch.setattr(lookahead, "_FRESH_SAMPLES", 50)
    duel = lookahead.Duel(rules, 2, own, opponent)
    base = match(["random", "tactician"], 20_000, 1, rules, workers=1).entrants[0].win_rate
    played = [duel.play(seed) for seed in range(150)]
    gain, margin = mean_and_margin([gain for gain, _, _ in played])
    error, doubt = mean_and_margin([won - base - gain for gain, _, won in played])
    assert gain - margin > 1.5 * doubt > abs(error)


def test_an_attack_that_is_stopped_resumes_to_the_same_result():
    def stop(progress):
        if progress.games == 3:
            raise KeyboardInterrupt

    whole = exploit("hoarder", "whole", games=60, **MINI)
    with pytest.raises(KeyboardInterrupt):
        exploit("hoarder", "parts", games=60, report=stop, **MINI)
    parts = exploit("hoarder", "parts", resume=True)
    assert (parts.exploiter, parts.method) == (whole.exploiter, "lookahead")
    assert whole.exploiter.low > whole.baseline.gain
    saved = json.loads(Path("parts/exploit.json").read_text())
    assert saved["exploiter"] == dataclasses.asdict(whole.exploiter)


def test_a_saved_attack_of_the_first_format_goes_on(command):
    shutil.copytree(SAMPLE, "saved")
    said = command("exploit", "hoarder", "--resume", "--out", "saved", "--games", 5).out
    assert "by the worth of its plays in 5 games" in said


def test_the_command_imports_no_torch():
    shutil.copytree(SAMPLE, "saved")
    program = (
        "import runpy, sys; sys.modules['torch'] = None; "
        "runpy.run_module('ninetynine_cli', run_name='__main__')"
    )
    words = "exploit", "hoarder", "--resume", "--out", "saved"
    done = subprocess.run([sys.executable, "-c", program, *words], capture_output=True, text=True)
    assert "Looked ahead from random" in done.stdout, done.stderr


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("hoarder --method lookahed", "Did you mean 'lookahead'"),
        ("hoarder --method lookahead --steps 5", "leave out steps"),
        ("hoarder --method lookahead --seconds 0", "seconds must be"),
        ("hoarder --method lookahead --games 1", "games must be"),
        ("master --method lookahead", "Use --method train"),
        ("hoarder --method lookahead --out saved", "add --resume"),
        ("hoarder --method lookahead --resume --out none", "no attack by lookahead"),
        ("hoarder --method train --resume --out saved", "is by lookahead"),
        ("hoarder --resume --out saved --games 2", "already played 3 games"),
        ("greedy --resume --out saved", "another agent"),
        ("hoarder --resume --out saved --seed 2", "another seed"),
        ("hoarder --resume --out saved --json saved/lookahead.json", "will not be replaced"),
    ],
)
def test_bad_input_is_refused_and_nothing_is_changed(command, words, cause):
    shutil.copytree(SAMPLE, "saved")
    outcome = command("exploit", *words.split())
    assert outcome.code == 1
    assert cause in " ".join(outcome.err.split())
    assert [path.name for path in Path().rglob("*.json")] == ["lookahead.json"]
    assert Path("saved/lookahead.json").read_bytes() == (SAMPLE / "lookahead.json").read_bytes()


@pytest.mark.parametrize("games", [2, 5, 20, 50, 200])
@pytest.mark.parametrize(("share", "size"), [(0.3, 0.15), (0.02, 0.3), (1, 0.01)])
def test_an_interval_covers_the_mean_of_gains_that_are_rare_and_skewed(games, share, size):
    generator, shape = np.random.default_rng(1), (600, games)
    draws = (generator.random(shape) < share) * generator.exponential(size, shape)
    means, margins = np.transpose([lookahead.gain_and_margin(own) for own in draws])
    assert (abs(means - share * size) <= margins).mean() >= 0.94


def test_two_games_get_no_interval_and_claim_no_weakness(command):
    words = "tactician --method lookahead --rules mini --start-from tactician --games 2 --seed 1"
    said = command("exploit", *words.split(), "--out", "run").out
    assert "too few games for an interval" in said
    assert "showed no weakness" in said
    saved = json.loads(Path("run/exploit.json").read_text())["exploiter"]
    assert (saved["low"], saved["high"]) == (-0.5, 0.5)


def test_a_second_attack_into_one_folder_is_refused(monkeypatch):
    def resume_meanwhile(_):
        with pytest.raises(NinetyNineError, match="Another run is using"):
            exploit("hoarder", "one", resume=True)

    exploit("hoarder", "one", games=2, report=resume_meanwhile, **MINI)

    monkeypatch.setattr(lookahead, "Duel", lambda *_: shutil.copytree("one", "two"))
    with pytest.raises(NinetyNineError, match="already in use"):
        exploit("greedy", "two", games=2, **MINI)
