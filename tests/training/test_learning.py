import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from ninetynine_agents import load_agent, load_policy, match
from ninetynine_env import Batch, Rules
from ninetynine_env.store.setups import Setups
from ninetynine_training import Recipe, exploit, load_recipe, train
from ninetynine_training.algorithms.networks import DenseNetworks

pytestmark = pytest.mark.usefixtures("brief_monitoring")
QUICK = {"seed": 1, "threads": 1, "games": 512, "minibatch": 1024}


def beats(agent, opponent, share, players=2, rules="standard"):
    result = match([agent, *[opponent] * (players - 1)], games=4000, seed=5, rules=rules)
    return result.entrants[0].low > share


def test_selfplay_learns_to_beat_hoarder_at_every_table_size(tmp_path):
    run = train(load_recipe("selfplay", steps=400_000, players="2,3,4", **QUICK), tmp_path)
    assert run.curve[0].high < 0.4
    assert all(beats(tmp_path, "hoarder", 1.1 / players, players) for players in (2, 3, 4))
    assert load_policy(tmp_path / "policy.safetensors").training["opponents"] == ["self"]
    assert (tmp_path / "curve.png").read_bytes().startswith(b"\x89PNG")
    logged = EventAccumulator(str(tmp_path / "tensorboard")).Reload()
    assert logged.Scalars("monitor/win_rate")[-1].value == pytest.approx(run.curve[-1].win_rate)
    assert {"train/approx_kl", "train/clip_fraction"} < set(logged.Tags()["scalars"])


@pytest.mark.parametrize("opponents", ["tactician", "self"])
def test_maskable_ppo_learns_and_its_policy_file_plays_as_its_zip_does(tmp_path, opponents):
    train(load_recipe("maskable-ppo", steps=60_000, opponents=opponents, **QUICK), tmp_path)
    assert beats(tmp_path, "random", 0.75)
    observations, masks = Batch(500, seed=2).observe()
    model = MaskablePPO.load(tmp_path / "model.zip")
    expected, _ = model.predict(observations, action_masks=masks, deterministic=True)
    for source in (tmp_path, tmp_path / "model.zip"):
        assert (load_agent(source).act_batch(observations, masks) == expected).all()


def test_selfplay_learns_house_rules_with_another_number_of_actions(tmp_path):
    train(load_recipe("selfplay", steps=100_000, rules="plus-minus-ten", **QUICK), tmp_path)
    assert beats(tmp_path, "random", 0.75, rules="plus-minus-ten")


def read(networks, states):
    inputs = networks.blank_inputs((len(states),), torch.float32)
    networks.fill(inputs, torch.tensor(states))
    with torch.no_grad():
        return networks.scores(inputs, None, None)[0], networks.values(inputs)


def test_a_policy_is_unchanged_by_a_trip_through_the_trainers_networks():
    champion = load_agent("champion").policy
    networks = DenseNetworks(Recipe(), Setups("standard", 2, 0), champion, seed=1)
    states = Batch(200, 3, seed=1).state()
    for scores in read(networks, states)[0], networks.policy().scores(states[:, :128]):
        np.testing.assert_allclose(scores, champion.scores(states[:, :128]), atol=1e-2)


def test_the_actor_never_sees_the_hidden_hands():
    networks = DenseNetworks(Recipe(), Setups("standard", 2, 0), None, seed=1)
    states = Batch(50, 4, seed=1).state()
    other = np.hstack([states[:, :128], np.roll(states[:, 128:], 1, 0)])
    same = map(torch.equal, read(networks, states), read(networks, other))
    assert list(same) == [True, False]


def test_exploit_finds_most_of_the_exact_weakness_of_tactician_on_mini(tmp_path):
    exact_gain = 0.13056 / 2  # half the exploitability, since rewards run from −1 to 1
    settings = {"steps": 400_000, "threads": 1, "layers": "32,32", "critic_layers": "32,32"}
    result = exploit("tactician", tmp_path, rules="mini", seed=1, games=40_000, **settings)
    assert result.baseline is None
    assert result.rules == Rules.load("mini")
    assert result.exploiter.gain == pytest.approx(exact_gain, rel=0.2)
    assert 0 < result.lower_bound < result.exploiter.gain


def test_exploit_starts_from_the_stronger_of_the_champion_and_the_agent(tmp_path):
    train(Recipe(steps=1, **QUICK), tmp_path / "weak")
    brief = {"steps": 1, "rollout": 2, "seed": 1, "threads": 1}
    result = exploit(tmp_path / "weak", tmp_path / "attack", games=1000, **brief)
    assert result.baseline.name == "champion"
    assert result.exploiter.low > 0.1
