import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from ninetynine_agents import load_agent
from ninetynine_agents.policies import policy
from ninetynine_env import Batch


def blas_threads():
    return {own["num_threads"] for own in threadpool_info() if "numpy" in own["filepath"]}


def test_products_run_on_one_thread_and_the_callers_setting_comes_back(monkeypatch):
    if not blas_threads():
        pytest.skip("this numpy's threads cannot be set")
    seen = set()
    monkeypatch.setitem(policy.ACTIVATIONS, "relu", lambda *_: seen.update(blas_threads()))
    with threadpool_limits(2, "blas"):
        load_agent("champion").act_batch(*Batch(8, seed=1).observe())
        assert (seen, blas_threads()) == ({1}, {2})


@pytest.mark.parametrize("name", ["champion", "generalist"])
def test_each_row_gets_its_best_legal_action_among_forced_and_empty_ones(name):
    agent = load_agent(name)
    batch = Batch(200, seed=1, version=agent.observation_version)
    for _ in range(20):
        batch.step(batch.random_actions())
    observations, masks = batch.observe()
    masks[0] = 0
    assert {0, 1, 2, 3} <= set(masks.sum(axis=1))
    best = np.where(masks, agent.policy.scores(observations), -np.inf).argmax(axis=1)
    assert (agent.act_batch(observations, masks) == best).all()
    forced = masks.sum(axis=1) == 1
    assert (agent.act_batch(observations[forced], masks[forced]) == best[forced]).all()


@pytest.mark.parametrize("name", ["generalist-v1", "generalist-v2"])
def test_a_jack_and_a_queen_score_alike_wherever_they_are_in_a_batch(name):
    agent = load_agent(name)
    observations, masks = Batch(5000, seed=1, version=agent.observation_version).observe()
    jack, queen = agent.policy.scores(observations)[masks[:, 11:13].all(axis=1), 11:13].T
    assert len(jack) > 50
    assert (jack == queen).all()
