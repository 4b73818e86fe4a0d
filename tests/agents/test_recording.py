import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from pyarrow import parquet

from ninetynine_agents import load_agent, record
from ninetynine_agents.recording import rows
from ninetynine_env import Game, NinetyNineError

AGENTS = ["champion", "tactician", "novice"]


@pytest.fixture(autouse=True)
def small_parts(monkeypatch, tmp_path):
    monkeypatch.setattr(rows, "_BYTES_A_PART", 2**19)
    monkeypatch.chdir(tmp_path)


def test_each_row_is_a_decision_of_a_game_that_can_be_played_again():
    made = record(AGENTS, "data", 12, 1, text=True)
    table, bot = parquet.read_table("data").to_pylist(), load_agent("tactician")
    assert len(table) == made.decisions
    assert {(row["agent"], row["seat"]) for row in table} == {
        (a, s) for a in AGENTS for s in range(3)
    }
    for number in range(12):
        own = [row for row in table if row["game"] == number]
        game = Game(3, seed=own[0]["seed"])
        for row in own:
            view = game.view(game.to_play)
            assert (row["seat"], row["move"], row["prompt"]) == (
                view.seat,
                view.moves,
                view.describe(),
            )
            assert (row["observation"], row["mask"]) == (
                view.observation.tolist(),
                view.action_mask.tolist(),
            )
            assert view.parse_action(row["answer"]) == row["action"]
            assert row["agent"] != "tactician" or bot.act(view) == row["action"]
            game.play(row["action"])
        paid = np.sum([row["rewards"] for row in own], axis=0)
        assert paid[game.winner] == 1
        assert all(row["outcome"] == paid[row["seat"]] for row in own)


def test_the_manifest_makes_it_again(command):
    record(AGENTS[1:], "first", 30, rules="standard | ono-99", reward="lives")
    assert command("record", "--like", "first", "--out", "second").code == 0
    assert parquet.read_table("first").equals(parquet.read_table("second"))
    assert set(parquet.read_table("first")["rules"].to_pylist()) == {0, 1}


def test_a_recording_that_is_killed_has_whole_files_and_can_be_finished(command, tmp_path):
    line = ["record", "tactician", "random", "--games", "20000", "--seed", "1", "--out"]
    with subprocess.Popen([sys.executable, "-m", "ninetynine_cli", *line, "killed"]) as process:
        while not list(tmp_path.glob("killed/*.parquet")) and process.poll() is None:
            time.sleep(0.01)
        os.kill(process.pid, signal.SIGKILL)
    games = set(parquet.read_table("killed", columns=["game"])["game"].to_pylist())
    assert games == set(range(len(games)))
    assert 0 < len(games) < 20_000
    assert "--resume" in command(*line, "killed").err
    assert command("record", "--resume", "--out", "killed").code == 0
    record(["tactician", "random"], "whole", like="killed")
    columns = ["game", "move", "action"]
    assert parquet.read_table("killed", columns=columns).equals(
        parquet.read_table("whole", columns=columns)
    )


@pytest.mark.parametrize(
    ("changes", "cause"),
    [({"seed": 2}, "other seed"), ({"agents": ["greedy", "random"]}, "other agents")],
)
def test_a_resume_with_other_settings_is_refused(changes, cause):
    record(["tactician", "random"], "data", 4, 1)
    with pytest.raises(NinetyNineError, match=cause):
        record(**{"agents": None, "out": "data", "resume": True} | changes)


def test_a_folder_that_holds_other_files_is_left_alone(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(NinetyNineError, match=r"other files, such as notes\.txt"):
        record(AGENTS, tmp_path, 4)
    assert [own.name for own in tmp_path.iterdir()] == ["notes.txt"]


def test_a_manifest_of_version_1_is_followed():
    sample = Path(__file__).parents[1] / "samples" / "recording-v1"
    record(None, "again", like=sample)
    assert parquet.read_table("again").equals(parquet.read_table(sample))
