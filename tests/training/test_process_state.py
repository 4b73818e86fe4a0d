"""A user's opponent runs in training as it does in `match`, and cannot upset the learner."""

import random
import sys

import numpy as np
import pytest
import torch

from ninetynine_training import Recipe, train

pytestmark = pytest.mark.usefixtures("brief_monitoring", "no_curves")
TINY = {"games": 16, "rollout": 4, "minibatch": 32, "layers": "8", "steps": 128, "seed": 1}
ALGORITHMS = [{"precision": "bfloat16"}, {"algo": "maskable-ppo"}]
OPPONENTS = """
import random
import numpy as np
import torch

seen, drawn = set(), []

class Quiet:
    def act(self, view):
        return view.legal_actions[0]
    def act_batch(self, observations, masks):
        return masks.argmax(1)

class Watchful(Quiet):
    def act_batch(self, observations, masks):
        product = torch.ones(2, 2) @ torch.ones(2, 2)
        seen.add((product.dtype, torch.is_grad_enabled(), torch.get_num_threads()))
        drawn.append((random.random(), np.random.random(), torch.rand(1).item()))
        return masks.argmax(1)

class Meddling(Quiet):
    def __init__(self):
        torch.set_grad_enabled(False)
        torch.set_default_dtype(torch.float64)
    def act_batch(self, observations, masks):
        torch.manual_seed(0), np.random.seed(0)
        return masks.argmax(1)
"""


@pytest.fixture(autouse=True)
def _opponents(tmp_path, monkeypatch):
    (tmp_path / "torch_opponents.py").write_text(OPPONENTS)
    monkeypatch.syspath_prepend(tmp_path)
    threads = torch.get_num_threads()
    yield
    sys.modules.pop("torch_opponents", None)
    torch.set_grad_enabled(True)
    torch.set_default_dtype(torch.float32)
    torch.set_num_threads(threads)


def seed_all():
    random.seed(7), np.random.seed(7), torch.manual_seed(7)


def draw():
    return random.random(), np.random.random(), torch.rand(1).item()


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_an_opponent_finds_the_callers_number_type_gradients_threads_and_generators(
    algorithm, tmp_path, monkeypatch
):
    # The games of a fingerprint have seeded generators of their own.
    monkeypatch.setattr("ninetynine_agents.fingerprints._choices", lambda *_: [])
    torch.set_num_threads(2)
    seed_all()
    recipe = Recipe(**TINY, **algorithm, threads=1, opponents="torch_opponents:Watchful")
    train(recipe, tmp_path / "run")
    opponents, afterwards = sys.modules["torch_opponents"], draw()
    assert opponents.seen == {(torch.float32, True, 2)}
    seed_all()
    assert [*opponents.drawn, afterwards] == [draw() for _ in range(len(opponents.drawn) + 1)]


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_what_an_opponent_does_to_torch_leaves_the_weights_alone(algorithm, tmp_path):
    quiet, meddled = (
        train(Recipe(**TINY, **algorithm, opponents=f"torch_opponents:{name}"), tmp_path / name)
        for name in ("Quiet", "Meddling")
    )
    assert meddled.policy.digest == quiet.policy.digest


@pytest.mark.parametrize(("asked", "used"), [(None, 1), (3, 3)])
def test_the_learner_has_one_thread_unless_asked(asked, used, tmp_path, monkeypatch):
    torch.set_num_threads(2)
    seen, backward = set(), torch.Tensor.backward

    def watched(loss):
        seen.add(torch.get_num_threads())
        backward(loss)

    monkeypatch.setattr(torch.Tensor, "backward", watched)
    train(Recipe(**TINY, algo="maskable-ppo", threads=asked), tmp_path / "run")
    assert seen == {used}
