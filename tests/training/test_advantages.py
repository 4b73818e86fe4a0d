import numpy as np
import pytest
import torch

from ninetynine_env import Rules, decode_observation
from ninetynine_env.torch import TorchBatch
from ninetynine_training.algorithms.selfplay import SelfPlay, advantages_by_place
from ninetynine_training.algorithms.training_games import AgainstItself
from ninetynine_training.recipe import Recipe


def test_advantages_of_a_three_player_game_with_an_elimination():
    # Seat 0 plays a 4, so the order turns. Seat 2 leaves seat 1 stuck and out, and then leads.
    # Seat 0 replies and wins. The last row is the next game, which must not leak back.
    seats = [[0, 1, 2, -1], [2, 1, 0, -1], [2, 0, -1, -1], [0, 2, -1, -1], [1, 2, 0, -1]]
    values = [[0.3, 0.3, 0.4, 9], [0.5, 0.2, 0.3, 9], [0.6, 0.4, 9, 9], [0.7, 0.3, 9, 9], [9] * 4]
    rewards = [[0] * 4, [0] * 4, [0] * 4, [1, 0, 0, 0]]
    advantages = advantages_by_place(
        *(torch.tensor(own)[:, None] for own in (values, seats, rewards)),
        torch.tensor([[False], [False], [False], [True]]),
        torch.full((5, 1, 4), 0.5),
    )
    # Each is (next value − value) + half the seat's next advantage:
    # move 3: seat 0  1 − .7 = .3              seat 2  0 − .3 = −.3
    # move 2: seat 2  .3 − .6 − .15 = −.45     seat 0  .7 − .4 + .15 = .45
    # move 1: seat 2  .6 − .5 − .225 = −.125   seat 1  0 − .2 = −.2   seat 0  .4 − .3 + .225 = .325
    # move 0: seat 0  .3 − .3 + .1625          seat 1  .2 − .3 − .1   seat 2  .5 − .4 − .0625
    expected = [
        [0.1625, -0.2, 0.0375, 0],
        [-0.125, -0.2, 0.325, 0],
        [-0.45, 0.45, 0, 0],
        [0.3, -0.3, 0, 0],
    ]
    np.testing.assert_allclose(advantages[:, 0], expected, atol=1e-6)


def test_a_rollout_that_stops_mid_game_takes_each_seats_own_next_value():
    seats = torch.tensor([[[0, 1, -1, -1]], [[1, 0, -1, -1]]])
    values = torch.tensor([[[0.5, 0.5, 0, 0]], [[0.2, 0.8, 0, 0]]])
    quiet = torch.zeros(1, 1, 4), torch.tensor([[False]])
    advantages = advantages_by_place(values, seats, *quiet, torch.full((2, 1, 4), 0.9))
    np.testing.assert_allclose(advantages[0, 0], [0.3, -0.3, 0, 0], atol=1e-6)


def test_a_critic_blind_to_hands_is_believed_only_on_a_seats_own_turn():
    sizes = {"games": 8, "rollout": 2, "minibatch": 8}
    trainer = SelfPlay(Recipe(critic_sees_hands=False, gae_lambda=0, **sizes), seed=1)
    trainer.seats[:] = torch.tensor([[[0, 1, -1, -1]], [[1, 0, -1, -1]], [[0, 1, -1, -1]]])
    trainer.values[:] = torch.tensor([[[0.5, 0.5, 0, 0]], [[0.1, 0.9, 0, 0]], [[0.6, 0.4, 0, 0]]])
    assert trainer.samples()[0].returns[0, 0, 0].item() == pytest.approx(0.6)


def test_places_are_those_of_the_observation():
    batch, seats = TorchBatch(200, 4, seed=1), torch.empty(200, 4, dtype=torch.int8)
    for _ in range(150):
        batch.store.write_seats_by_place(seats)
        lives = batch.lives.gather(1, seats.long().clamp(min=0)) * (seats >= 0)
        seen = decode_observation(batch.state().numpy())["lives"]
        np.testing.assert_allclose(3 * seen, lives, atol=1e-5)
        assert (seats[:, 0] == batch.to_play).all()
        batch.step(batch.random_actions())


def test_every_game_pays_out_one_win_even_if_it_is_truncated():
    recipe, paid = Recipe(rules=Rules(lives=1, max_moves=12), reward="game"), set()
    games = AgainstItself(recipe, 300, 2, 1, 0, torch.device("cpu"))
    for _ in range(20):
        rewards, ended = games.step(games.batch.random_actions())
        assert (rewards.sum(1) == ended).all()
        paid |= set(rewards[ended, 0].tolist())
    assert paid == {0, 0.5, 1}
