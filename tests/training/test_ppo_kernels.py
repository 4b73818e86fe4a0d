import numpy as np
import pytest
import torch

from ninetynine_agents import load_agent
from ninetynine_env import Batch, Mix
from ninetynine_training import Recipe
from ninetynine_training.algorithms.networks import Networks, _AddToChoices
from ninetynine_training.algorithms.rollout import Rollout
from ninetynine_training.kernels import ppo

SCRATCH = np.empty((2, 64), np.float32)


def moves_of(masks):
    moves = np.zeros(len(masks), ppo.MOVE)
    moves["legal"] = moves["options"] = masks @ (1 << np.arange(masks.shape[1]))
    moves["first"] = 700 + np.arange(len(masks)) * masks.shape[1]
    return moves


def test_actions_are_sampled_by_the_softmax_of_the_legal_scores():
    moves, actions = moves_of(np.tile([0, 1, 0, 1, 1], (1000, 1))), np.empty(1000, np.int64)
    moves["luck"] = (np.arange(1000) + 0.5) / 1000
    ppo.sample(moves, np.tile(np.log([9, 1, 9, 2, 7], dtype="f4"), 1000), SCRATCH, actions)
    assert np.bincount(actions).tolist() == [0, 100, 0, 200, 700]
    assert moves["log_chance"][-1] == pytest.approx(np.log(0.7))


def test_the_policy_gradient_is_that_of_the_clipped_loss_with_entropy_and_centring():
    random, masks = np.random.default_rng(1), Batch(300, 2, "taiwan", seed=1).action_masks()
    moves, actions = moves_of(masks), np.empty(300, np.int64)
    moves["luck"], moves["advantage"] = random.random(300), random.normal(size=300)
    old = random.normal(size=masks.shape).astype("f4")
    ppo.sample(moves, old.ravel(), SCRATCH, actions)
    scores = torch.tensor(old + 0.4 * random.normal(size=masks.shape).astype("f4")).requires_grad_()
    gradient, totals = np.zeros(masks.size, "f4"), np.zeros(len(ppo.TOTALS))
    flat = scores.detach().numpy().ravel()
    ppo.write_policy_gradient(moves, flat, 0.2, 0.3, 0.1, SCRATCH, gradient, totals)

    logs = (scores - 1e4 * torch.tensor(masks == 0)).log_softmax(1)
    ratio = (logs[range(300), actions] - torch.tensor(moves["log_chance"].copy())).exp()
    advantage = torch.tensor(moves["advantage"].copy())
    loss = -torch.minimum(ratio * advantage, ratio.clamp(0.8, 1.2) * advantage).mean()
    entropy = -(logs.exp() * logs).sum(1).mean()
    means = (scores * torch.tensor(masks)).sum(1) / torch.tensor(masks.sum(1))
    (loss - 0.3 * entropy + 0.1 * means.square().mean()).backward()
    np.testing.assert_allclose(gradient, scores.grad.ravel(), atol=1e-6)
    assert totals[[ppo.POLICY_LOSS, ppo.ENTROPY]] == pytest.approx(
        [loss.item(), entropy.item()], 1e-3
    )
    assert 0.1 < totals[ppo.CLIPPED] < 0.9


def test_a_table_collects_the_gradient_of_its_own_choices():
    choices, tables = (torch.rand(n, 3, dtype=torch.float64, requires_grad=True) for n in (6, 3))
    owners, firsts = torch.tensor([0, 0, 1, 2, 2, 2]), torch.tensor([0, 2, 3])
    assert torch.autograd.gradcheck(_AddToChoices.apply, (choices, tables, owners, firsts))


def test_the_trainer_scores_choices_as_the_policy_does_and_sees_no_hidden_hand():
    policy, rules = load_agent("generalist").policy, Mix(["taiwan", "jokers"])
    batch = Batch(200, Mix([2, 7]), rules, seed=1)
    networks = Networks(Recipe(rules=rules), batch.store.setups, policy, seed=1)
    rollout = Rollout(1, 200, networks, torch.float32)
    rollout.follow_networks()
    for move in range(2):
        for _ in range(15):
            batch.step(batch.random_actions())
        inputs = rollout.look(move, [(slice(None), batch.store)])
        inputs.states[:, networks.observed :] = torch.nan
        observations, masks = batch.observe()
        scores = networks.scores(inputs)[0].detach()[: masks.sum()]
        np.testing.assert_allclose(scores, policy.scores(observations)[masks == 1], atol=1e-2)
