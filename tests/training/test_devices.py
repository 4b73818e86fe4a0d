"""The learner as it runs on a GPU. Without one, a CPU takes the same branches."""

import numpy as np
import pytest
import torch

from ninetynine_agents import load_agent, match
from ninetynine_env import Batch
from ninetynine_env.store.tensors import TensorStore
from ninetynine_training import Recipe, load_recipe, resume, train
from ninetynine_training.algorithms import networks, training_games
from ninetynine_training.algorithms.device_policy import DevicePolicy
from ninetynine_training.algorithms.selfplay import SelfPlay
from support.devices import HAS_GPU, NoWaiting, use

pytestmark = pytest.mark.usefixtures("brief_monitoring", "no_curves")
SMALL = {"games": 32, "rollout": 8, "minibatch": 64, "seed": 1, "precision": "float32"}


@pytest.fixture(params=["apart", *["cuda"] * HAS_GPU])
def device(request, monkeypatch):
    monkeypatch.setattr(training_games, "is_apart_from_host", lambda _: True)
    monkeypatch.setattr(networks, "skips_illegal_choices", lambda _: False)
    return use(request.param, monkeypatch)


@pytest.mark.parametrize(
    "settings",
    [
        {"players": "2,4"},
        {"rules": "taiwan | standard", "players": 3, "hand_guessing": 1, "skip_forced": True},
        {"opponents": "counter,champion", "reward": "game"},
        {"network": "gru", "opponents": "generalist | tactician"},
    ],
    ids=str,
)
def test_an_update_never_waits_for_the_host(device, settings):
    trainer = SelfPlay(Recipe(device=device, **SMALL, **settings), seed=1)
    for steps in range(3):  # on a GPU: run, capture, replay
        trainer.update(steps, 0)
    assert trainer.games.are_on_device
    with NoWaiting():
        figures = trainer.learn(trains_actor=True)
    assert figures.isfinite().all()


@pytest.mark.parametrize(
    ("name", "rules"),
    [("champion", "standard"), ("generalist-v1", "taiwan"), ("generalist", "ono-99")],
)
def test_a_policy_plays_on_the_device_as_on_the_host(device, name, rules):
    batch, agent = Batch(500, 3, rules, seed=1), load_agent(name, rules=rules, num_players=3)
    for _ in range(9):
        batch.step(batch.random_actions())
    where = torch.device("cuda:0" if device == "cuda" else device)
    actions = DevicePolicy(agent.policy, TensorStore(batch.store, where)).actions()
    assert np.mean(actions.cpu().numpy() == agent.act_batch(*batch.observe())) > 0.99


def test_it_learns_against_a_policy_and_goes_on_from_there_on_the_host(device, tmp_path):
    sizes = SMALL | {"games": 512, "minibatch": 1024, "device": device}
    train(load_recipe("selfplay", steps=120_000, opponents="champion", **sizes), tmp_path)
    assert match([tmp_path, "random"], 2000, 5).entrants[0].low > 0.75
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(training_games, "is_apart_from_host", lambda _: False)
        assert resume(tmp_path, device="cpu", steps=130_000).finished
    assert resume(tmp_path, device=device, steps=140_000).finished


def test_any_other_agent_plays_through_the_host(device, tmp_path):
    recipe = Recipe(opponents=[lambda view: view.legal_actions[0]], device=device, **SMALL)
    assert train(recipe.changed({"steps": 1000}), tmp_path).finished


def test_scoring_only_the_legal_choices_changes_no_score(monkeypatch):
    trainer = SelfPlay(Recipe(version=1, **SMALL), seed=1)
    trainer.update(0, 0)
    inputs = trainer.inputs._make(own[0] for own in trainer.inputs)
    some = trainer.networks.scores(inputs, None, None)[0]
    monkeypatch.setattr(networks, "skips_illegal_choices", lambda _: False)
    torch.testing.assert_close(some, trainer.networks.scores(inputs, None, None)[0] * inputs.masks)


def test_auto_picks_sizes_for_a_gpu_unless_one_is_given():
    assert load_recipe("selfplay").for_gpu().games == 2**16
    assert load_recipe("selfplay", games=1024).for_gpu().games == 1024
