import subprocess
import sys

import gymnasium
import minari
import numpy as np
import pytest
from minari.data_collector import EpisodeBuffer

from libraries.scripts import load
from ninetynine_agents import record
from ninetynine_env import Mix, NinetyNineError, Rules, decode_observation

# In a process that has not imported ninetynine.
REPLAY = """
import minari, numpy as np
dataset = minari.load_dataset("ninetynine/sample-v0")
env, episode = dataset.recover_environment(), dataset[0]
seen = [env.reset(seed=1)[0], *(env.step(action)[0] for action in episode.actions)]
assert np.array_equal(seen, episode.observations)
"""


@pytest.mark.filterwarnings("ignore:.*is set to None")
@pytest.mark.parametrize(
    ("version", "settings"),
    [
        (0, {"rules": Rules(limit=60, lives=1)}),
        (1, {"rules": Mix([Rules.load("taiwan"), "mini"]), "opponents": [Mix(["random"])] * 2}),
    ],
)
def test_the_environment_of_a_dataset_is_recovered(version, settings, tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    env = gymnasium.make(f"ninetynine_env:NinetyNine-v{version}", **settings)
    first, info = env.reset(seed=1)
    steps, ends = [], ()
    while not any(ends):
        observation, reward, *ends, info = env.step(action := info["action_mask"].argmax())
        steps.append((observation, action, reward, *ends))
    seen, actions, rewards, terminations, truncations = map(list, zip(*steps, strict=True))
    episode = EpisodeBuffer(
        observations=np.array([first, *seen]),
        actions=np.array(actions),
        rewards=rewards,
        terminations=terminations,
        truncations=truncations,
    )
    minari.create_dataset_from_buffers("ninetynine/sample-v0", [episode], env)
    subprocess.run([sys.executable, "-c", REPLAY], check=True)


@pytest.mark.filterwarnings("ignore:.*is set to None")
def test_the_example_records_the_hands_of_whole_games(tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    dataset = load("minari_hands")["record"]("ninetynine/hands-v0", "counter", 30, 1)
    lives = [decode_observation(episode.observations[0])["lives"][0] for episode in dataset]
    assert (len(lives), {round(3 * own) for own in lives}) == (30, {1, 2, 3})


def test_a_recording_has_an_episode_for_each_seat(tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "minari"))
    settings = ["tactician", "random", "greedy"], tmp_path / "data", 5, 1
    made = record(*settings, minari="ninetynine/games-v0")
    record(*settings, resume=True)  # it is made again, and not added to
    dataset = minari.load_dataset("ninetynine/games-v0")
    assert (dataset.total_episodes, dataset.total_steps) == (15, made.decisions)
    assert sorted(own.rewards.sum() for own in dataset) == [-0.5] * 10 + [1] * 5
    for own in dataset:
        masks = own.observations["action_mask"]
        assert masks[np.arange(len(own)), own.actions].all()
        assert own.terminations.tolist() == [False] * (len(own) - 1) + [True]
        lives = decode_observation(own.observations["observation"][-1])["lives"][0]
        assert (lives > 0) == (own.rewards.sum() > 0)
    with pytest.raises(NinetyNineError, match="already has a dataset"):
        record(["random"] * 2, tmp_path / "other", 2, minari="ninetynine/games-v0")
