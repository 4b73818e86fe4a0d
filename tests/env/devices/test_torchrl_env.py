import numpy as np
import pytest
import torch
from torchrl.envs import check_env_specs

from ninetynine_env import Batch, Mix
from ninetynine_env.torchrl import TorchRLEnv
from support.devices import HAS_GPU

pytestmark = pytest.mark.parametrize("device", ["cpu", *["cuda"] * HAS_GPU])


def test_it_passes_the_spec_check(device):
    check_env_specs(TorchRLEnv(5, device=device))
    mixed = TorchRLEnv(5, Mix([2, 3]), Mix(["mini", "taiwan"]), device=device, with_state=True)
    check_env_specs(mixed)


def test_a_rollout_is_the_games_of_batch_through_many_resets(device):
    env, batch = TorchRLEnv(6, 3, "mini", device=device), Batch(6, 3, "mini", seed=4)
    env.set_seed(4)
    rollout = env.rollout(60, break_when_any_done=False).cpu()
    for move in rollout.unbind(1):
        np.testing.assert_allclose(move["observation"], batch.observe()[0], atol=1e-6)
        assert move["to_play"].tolist() == batch.to_play.tolist()
        step = batch.step(move["action"].numpy())
        assert np.array_equal(move["next", "seats", "reward"][..., 0], step.rewards)
        assert np.array_equal(move["next", "terminated"][:, 0], step.terminated)
    assert rollout["next", "done"].sum() > 6
    assert not torch.any(rollout["next", "illegal"])
