import io
import json
import pickle
import random
import subprocess
import sys
import zipfile
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium.wrappers import (
    DtypeObservation,
    NormalizeObservation,
    RescaleObservation,
    TransformObservation,
)
from sb3_contrib import QRDQN, MaskablePPO
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.torch_layers import FlattenExtractor
from stable_baselines3.common.vec_env import VecNormalize

from ninetynine_agents import Policy, load_agent, load_policy, save_policy
from ninetynine_agents.policies.policy_file import description_of
from ninetynine_agents.policies.sb3_zip import DESCRIPTION_MEMBER, load_sb3_zip
from ninetynine_env import Batch, NinetyNineError, Rules, parallel_env
from ninetynine_training.sb3_env import make_sb3_env

SAMPLE = Path(__file__).parents[2] / "samples" / "maskable-ppo.zip"


class OwnExtractor(FlattenExtractor):
    pass


def members(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(contents, method=zipfile.ZIP_STORED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for name, content in contents.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def sample_with(changes, method=zipfile.ZIP_STORED):
    return zipped(members(SAMPLE.read_bytes()) | changes, method)


def torch_saved(thing):
    buffer = io.BytesIO()
    torch.save(thing, buffer)
    return buffer.getvalue()


@pytest.fixture
def load(tmp_path):
    def load(content):
        path = tmp_path / "model.zip"
        path.write_bytes(content) if isinstance(content, bytes) else content.save(path)
        return load_sb3_zip(path)

    return load


@pytest.mark.parametrize(
    ("algorithm", "network"),
    [
        (MaskablePPO, {}),
        (MaskablePPO, {"activation_fn": torch.nn.ReLU, "net_arch": {"pi": [9, 8, 7], "vf": [5]}}),
        (MaskablePPO, {"net_arch": []}),
        (PPO, {"net_arch": [32] * 7, "share_features_extractor": False}),
        (A2C, {}),
        (DQN, {}),
        (DQN, {"activation_fn": torch.nn.Tanh, "net_arch": [16]}),
    ],
)
def test_the_numpy_policy_plays_as_predict_does(algorithm, network, load):
    small = {"buffer_size": 8} if algorithm is DQN else {"n_steps": 64}
    model = algorithm("MlpPolicy", make_sb3_env(1), policy_kwargs=network, seed=1, **small)
    for parameter in model.policy.parameters():  # new biases are zero, which would prove little
        torch.nn.init.normal_(parameter, std=0.5)
    batch = Batch(300, 3, seed=1)
    for _ in range(20):
        batch.step(batch.random_actions())
    observations, masks = batch.observe()
    if algorithm is MaskablePPO:
        expected, _ = model.predict(observations, action_masks=masks, deterministic=True)
    else:
        masks[:] = 1
        expected, _ = model.predict(observations, deterministic=True)
    assert len(set(expected)) > 2
    assert load_agent(load(model)).act_batch(observations, masks).tolist() == expected.tolist()


def test_the_sample_plays_without_torch_or_unpickling():
    script = f"""
import sys
from ninetynine_agents import load_agent
classes = []
sys.addaudithook(lambda event, names: event == "pickle.find_class" and classes.append(names))
agent = load_agent({str(SAMPLE)!r})
print(classes, "torch" in sys.modules, agent.policy.num_actions)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[] False 14\n"


def test_a_described_zip_knows_its_rules(tmp_path):
    plain = load_sb3_zip(SAMPLE)
    assert plain.rules is None
    described = Policy(plain.layers, Rules.load("threes-hold"), "tanh", training={"steps": 5})
    path = tmp_path / "described.zip"
    path.write_bytes(sample_with({DESCRIPTION_MEMBER: json.dumps(description_of(described))}))
    assert load_agent(path, rules="threes-hold").policy.training == {"steps": 5}
    assert load_sb3_zip(path).cautions == ()
    with pytest.raises(NinetyNineError, match="trained under other rules"):
        load_agent(path)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda env: A2C("MlpPolicy", env, policy_kwargs={"activation_fn": torch.nn.ELU}), "'ELU'"),
        (
            lambda env: A2C(
                "MlpPolicy", env, policy_kwargs={"features_extractor_class": OwnExtractor}
            ),
            "'OwnExtractor'",
        ),
        (lambda env: QRDQN("MlpPolicy", env, buffer_size=8), "qrdqn"),
        (lambda env: A2C("MlpPolicy", VecNormalize(env)).learn(5), "VecNormalize"),
        (
            lambda env: DQN("MlpPolicy", VecNormalize(env), buffer_size=8).learn(5),
            "VecNormalize",
        ),
        (lambda _: A2C("MlpPolicy", gymnasium.make("CartPole-v1")), "another game"),
        (lambda _: A2C("MlpPolicy", gymnasium.make("Pendulum-v1")), "another game"),
    ],
)
def test_a_model_that_would_play_differently_is_refused(make, message, load):
    with pytest.raises(NinetyNineError, match=message):
        load(make(make_sb3_env(1)))


def test_models_trained_on_unscaled_observations_load(load):
    scaled_rewards = VecNormalize(make_sb3_env(2), norm_obs=False)
    assert load(A2C("MlpPolicy", scaled_rewards).learn(10)).activation == "tanh"
    assert load(DQN("MlpPolicy", make_sb3_env(2), buffer_size=8).learn(10)).activation == "relu"


def saved_again(model, env):
    first = io.BytesIO()
    model.save(first)
    first.seek(0)
    return type(model).load(first, env=env)


@pytest.mark.parametrize("algorithm", [A2C, PPO, MaskablePPO])
def test_a_normalised_model_is_still_refused_once_loaded_and_saved_again(algorithm, load):
    env = VecNormalize(make_sb3_env(8))
    with pytest.raises(NinetyNineError, match="VecNormalize"):
        load(saved_again(algorithm("MlpPolicy", env, n_steps=8).learn(1), env))


def test_a_zip_says_what_it_cannot_show_and_a_policy_file_keeps_that(load, tmp_path):
    env = make_sb3_env(2)
    trained = A2C("MlpPolicy", env).learn(10)
    (caution,) = load(trained).cautions
    assert "which rules" in caution
    scaled = VecNormalize(make_sb3_env(2))
    for model in (
        saved_again(trained, env),
        saved_again(DQN("MlpPolicy", scaled, buffer_size=8).learn(10), scaled),
    ):
        assert "rescaled" in load(model).cautions[1]
    save_policy(load(trained), tmp_path / "kept.safetensors")
    assert load_policy(tmp_path / "kept.safetensors").cautions == (caution,)


@pytest.mark.filterwarnings("ignore::Warning:gymnasium")
@pytest.mark.parametrize("dtype", [np.float16, np.float64])
def test_observations_of_another_width_load_unless_they_are_rescaled(dtype, load):
    env = DtypeObservation(gymnasium.make("ninetynine_env:NinetyNine-v0"), dtype)
    assert len(load(A2C("MlpPolicy", env).learn(5)).cautions) == 1
    rescaled = TransformObservation(env, lambda row: row * 2 - 1, env.observation_space)
    with pytest.raises(NinetyNineError, match="rescaled"):
        load(A2C("MlpPolicy", rescaled).learn(5))


@pytest.mark.parametrize("version", [0, 1])
def test_a_model_with_another_observation_space_is_refused(version, load):
    env = gymnasium.make(f"ninetynine_env:NinetyNine-v{version}")
    for wrapped in RescaleObservation(env, np.float32(0), np.float32(1)), NormalizeObservation(env):
        with pytest.raises(NinetyNineError, match="another observation space"):
            load(A2C("MlpPolicy", wrapped))
    flat = parallel_env(version=version, mask_in="info").observation_space("player_0")
    for own in env, TransformObservation(env, lambda row: row, flat):
        assert load(A2C("MlpPolicy", own)).observation_version == version


def test_weights_that_would_run_code_are_refused_and_run_nothing(load, tmp_path):
    class Touch:
        def __reduce__(self):
            return exec, (f"open({str(tmp_path / 'ran')!r}, 'w').close()",)

    with pytest.raises(NinetyNineError, match="Nothing was run"):
        load(sample_with({"policy.pth": torch_saved({"action_net.weight": Touch()})}))
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (lambda: b"", "not a whole zip"),
        (lambda: SAMPLE.read_bytes()[:-200], "cut short"),
        (lambda: zipped({"holiday.jpg": b"..."}), "not a Stable-Baselines3 model"),
        (lambda: sample_with({"data": b"[1"}), "'data' is damaged"),
        (lambda: sample_with({"policy.pth": pickle.dumps({})}), "not a whole zip"),
        (lambda: sample_with({"policy.pth": torch_saved({})}), "action_net.weight is missing"),
        (lambda: sample_with({DESCRIPTION_MEMBER: b'{"format": 4}'}), "Upgrade"),
        (lambda: sample_with({}, zipfile.ZIP_BZIP2), "original zip"),
        (lambda: sample_with({"data": bytes(2**26 + 1)}, zipfile.ZIP_DEFLATED), "too large"),
        (
            lambda: sample_with(
                {
                    "policy.pth": torch_saved(
                        {"action_net.weight": torch.ones(1).expand(10**6, 10**6)}
                    )
                }
            ),
            "action_net.weight is missing or damaged",
        ),
    ],
)
def test_a_damaged_or_foreign_zip_is_refused_with_its_path(content, message, load):
    with pytest.raises(NinetyNineError, match=rf"model\.zip: .*{message}"):
        load(content())


def test_a_zip_with_changed_bytes_loads_or_gets_a_clear_error(load):
    generator = random.Random(1)
    weights = members(members(SAMPLE.read_bytes())["policy.pth"])
    (listing,) = (name for name in weights if name.endswith("data.pkl"))

    def garbled(content):
        changed = bytearray(content)
        for _ in range(generator.randint(1, 3)):
            changed[-generator.randint(1, min(len(changed), 1500))] = generator.randrange(256)
        return bytes(changed)

    refused = 0
    for _ in range(200):
        inner = zipped(weights | {listing: garbled(weights[listing])})
        for content in garbled(SAMPLE.read_bytes()), sample_with({"policy.pth": inner}):
            try:
                load(content)
            except NinetyNineError:
                refused += 1
    assert 100 < refused < 400
