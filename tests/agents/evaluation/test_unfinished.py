import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
import safetensors.numpy

from ninetynine_agents import arena, benchmark, load_policy, match, save_policy
from ninetynine_env import NinetyNineError

SAMPLES = Path(__file__).parents[2] / "samples"
STATE = SAMPLES / "run-v2-selfplay/resume/step-0000000000512.state"
SECONDS = json.loads(safetensors.numpy.load_file(STATE)["description"].tobytes())["seconds"]
RUNS = [lambda folder: benchmark(folder, 1), lambda folder: arena([folder], games=4)]


def write_run(folder, steps=256, **limits):
    notes = {"steps": steps, "recipe": {"steps": 256, "seconds": None} | limits}
    policy = replace(load_policy(SAMPLES / "policy-v2.safetensors"), training=notes)
    save_policy(policy, folder / "policy.safetensors")


@pytest.mark.parametrize("run", RUNS)
def test_a_seed_that_is_unfinished_or_not_begun_is_refused_with_how_to_finish_it(run, tmp_path):
    shutil.copy(SAMPLES / "seeds-v1/seeds.json", tmp_path)
    write_run(tmp_path / "seed-1")
    with pytest.raises(NinetyNineError, match="seed-2 holds no policy"):
        run(tmp_path)
    write_run(tmp_path / "seed-2", steps=26)
    with pytest.raises(NinetyNineError, match="seed-2 was stopped at 10%") as refusal:
        run(tmp_path)
    assert f'train --resume --out "{tmp_path}"' in str(refusal.value)
    write_run(tmp_path / "seed-2")
    assert not run(tmp_path).cautions


def test_a_run_of_so_many_seconds_is_judged_by_its_checkpoint(tmp_path):
    run = tmp_path / "seed-1"
    shutil.copytree(STATE.parent, run / "resume")
    write_run(run, steps=1, seconds=2 * SECONDS)
    with pytest.raises(NinetyNineError, match="seed-1 was stopped at 50%"):
        benchmark(tmp_path, 1)
    write_run(run, steps=1, seconds=SECONDS)
    assert benchmark(tmp_path, 1).score is not None


def test_an_unfinished_run_that_is_named_alone_plays_and_is_marked(tmp_path):
    write_run(tmp_path, steps=64)
    result = match({"mine": tmp_path, "bot": "greedy"}, 2)
    assert result.cautions == ("mine was stopped at 25% of its training.",)
