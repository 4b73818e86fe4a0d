from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.numpy import load_file

from ninetynine_agents import match
from ninetynine_env import NinetyNineError
from ninetynine_training import Recipe, exploit, resume, train, train_seeds
from ninetynine_training.algorithms.selfplay import SelfPlay

pytestmark = pytest.mark.usefixtures("brief_monitoring", "no_curves")
TINY = {"games": 32, "rollout": 8, "minibatch": 64, "seed": 1}
MINE = """
import torch

class Mine(torch.nn.Module):
    def __init__(self, observation_size, num_actions):
        super().__init__()
        self.scorer = torch.nn.Linear(observation_size, num_actions)

    def forward(self, observations, masks):
        return self.scorer(observations)
"""


class Counting(torch.nn.Module):
    """Its memory is the number of its own moves."""

    def __init__(self, observation_size, num_actions):
        super().__init__()
        self.scorer = torch.nn.Linear(observation_size, num_actions)

    def initial_state(self, count):
        return torch.zeros(count, 1)

    def forward(self, observations, masks, state):
        return self.scorer(observations), state + 1


@pytest.fixture
def mine(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mine.py").write_text(MINE)
    return "mine.py:Mine"


def test_a_gru_learns_and_is_saved_as_an_agent_with_a_memory(tmp_path):
    recipe = Recipe(network="gru", layers=[32], games=512, minibatch=1024, seed=1, steps=150_000)
    run = train(recipe, tmp_path)
    assert (tmp_path / "policy.onnx").exists()
    assert match([tmp_path, "random"], 2000, 5).entrants[0].low > 0.75
    assert run.curve[-1].low > run.curve[0].high


def test_a_seats_memory_advances_on_its_own_turns_and_is_fresh_in_each_game():
    trainer = SelfPlay(Recipe(network=Counting, rules="mini", players=3, **TINY), seed=1)
    counts, new_games = np.zeros((32, 3)), 0
    for update in range(4):
        trainer.update(update, 0)
        for seats, is_new in zip(trainer.turns.seats[:-1], trainer.turns.is_new, strict=False):
            counts[is_new.numpy()] = 0
            counts[np.arange(32), seats] += 1
            new_games += is_new.sum()
    assert new_games > 64
    assert np.array_equal(trainer.memory[..., 0], counts)


def test_a_resume_needs_the_class_again_and_gives_the_weights_of_one_run(tmp_path):
    steady = {"final_learning_rate": 3e-3, "final_entropy": 0.02}
    recipe = Recipe(network=Counting, steps=1024, **TINY, **steady)
    train(recipe, tmp_path / "whole")
    train(recipe.changed({"steps": 512}), tmp_path / "parts")
    with pytest.raises(NinetyNineError, match="network="):
        resume(tmp_path / "parts", steps=1024)
    resume(tmp_path / "parts", steps=1024, network=Counting)
    weights = [
        {
            k: v.tolist()
            for k, v in load_file(max(own.glob("resume/*.state"))).items()
            if "actor" in k
        }
        for own in (tmp_path / "whole", tmp_path / "parts")
    ]
    assert weights[0] == weights[1] != {}


def test_the_command_trains_a_class_from_a_file_and_sees_that_it_has_changed(command, mine):
    flags = [word for name, value in TINY.items() for word in (f"--{name}", value)]
    assert "policy.onnx" in command("train", "run", "--network", mine, "--steps", 256, *flags).out
    Path("mine.py").write_text(
        MINE.replace("self.scorer(observations)", "self.scorer(-observations)")
    )
    refused = command("train", "run", "--resume", "--steps", 512)
    assert (refused.code, "has changed" in refused.err) == (1, True)


@pytest.mark.parametrize("place", [{"workers": 2}, {"ray": "local"}], ids=str)
def test_seeds_train_it_elsewhere(mine, place):
    result = train_seeds(Recipe(network=mine, steps=256, **TINY), "seeds", 2, **place)
    assert result.finished
    assert len({own.read_bytes() for own in Path("seeds").glob("*/policy.onnx")}) == 2


def test_exploit_trains_it(mine):
    result = exploit("random", "attack", network=mine, games=500, steps=50_000, seed=1)
    assert result.exploiter.low > 0.1


@pytest.mark.parametrize(
    ("scores", "cause"),
    [
        ("self.scorer(observations)[:, 1:]", "a score for each of 14 actions"),
        ("self.scorer(observations) / 0", "not finite"),
        ("self.scorer(observations), None", "something else"),
        ("self.scorer(masks.float())", "cannot read observations"),
    ],
)
def test_a_bad_module_is_refused_and_leaves_no_folder(mine, scores, cause):
    Path("mine.py").write_text(MINE.replace("self.scorer(observations)", scores))
    with pytest.raises(NinetyNineError, match=cause):
        train(Recipe(network=mine, **TINY), "run")
    assert not Path("run").exists()
