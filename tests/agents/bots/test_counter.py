import numpy as np
import pytest

from ninetynine_agents import load_agent, match
from ninetynine_env import Batch, Game, Rules
from ninetynine_env.core.layouts.v0 import UNSEEN, UNSEEN_ESCAPES
from ninetynine_env.rules.presets import PRESETS


@pytest.mark.parametrize("players", [2, 3, 4])
def test_counter_wins_more_than_its_share_against_tacticians(players):
    result = match(["counter"] + ["tactician"] * (players - 1), games=6000, seed=11)
    assert result.entrants[0].low > 1 / players


@pytest.mark.parametrize("rules", ["plus-minus-ten", "nines-high", "jacks-zero,threes-skip"])
def test_counter_beats_tactician_under_house_rules(rules):
    assert match(["counter", "tactician"], 4000, 12, rules).entrants[0].low > 0.5


def test_medium_beats_easy():
    assert match(["medium", "easy"], games=2000, seed=13).entrants[0].low > 0.5


@pytest.mark.parametrize("rules", PRESETS)
def test_counter_plays_only_legal_actions(rules):
    batch, counter = Batch(64, 3, rules, seed=1), load_agent("counter", rules=rules)
    for _ in range(200):
        observations, masks = batch.observe()
        actions = counter.act_batch(observations, masks)
        assert masks[np.arange(64), actions].all()
        batch.step(actions)


def test_counter_attacks_with_a_king_once_the_escapes_are_gone():
    hand = ["KS", "8S", "2S"]
    deck = hand + [str(card) for card in Rules().deck if str(card) not in hand]
    view, counter = Game(deck=deck, first_player=0).view(0), load_agent("counter")
    counted = view.observation.copy()
    counted[[UNSEEN + 3, UNSEEN + 8, UNSEEN + 9, UNSEEN + 12, UNSEEN_ESCAPES]] = 0
    rows, masks = np.stack([view.observation, counted]), np.stack([view.action_mask] * 2)
    assert counter.act_batch(rows, masks).tolist() == [8, 13]
