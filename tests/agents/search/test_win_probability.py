import dataclasses

import numpy as np
import pytest

from ninetynine_agents import load_agent, play_odds
from ninetynine_agents.bots.catalog import shipped_policy
from ninetynine_agents.policies.policy import Policy
from ninetynine_agents.search import win_probability
from ninetynine_agents.search.position import position_in
from ninetynine_agents.search.verdict import verdict_on
from ninetynine_env import Batch, Game, Option, Rules
from ninetynine_env.players.player import player_for


@pytest.fixture
def without_the_edge(monkeypatch):
    """So that the odds are those of `expert`, whose wins can be counted."""
    monkeypatch.setattr(win_probability, "HINTS_EDGE", 0.0)
    win_probability.sample_hands.cache_clear()
    yield
    win_probability.sample_hands.cache_clear()


def counted(view, action, opponents, games):
    """The share of whole games that `expert` wins after this play, from the start of a hand."""
    batch, players = Batch.from_view(view, games, seed=1, autoreset=False), len(view.lives)
    seated = [
        player_for(load_agent(name, rules=view.rules, num_players=players))
        for name in ("expert", *opponents)
    ]
    actions, active, won = np.full(games, action), np.ones(games, bool), 0
    while active.any():
        won += (batch.step(actions, active).winner == view.seat).sum()
        active = (batch.to_play >= 0) & (batch.lives[:, view.seat] > 0)
        for step, player in enumerate(seated):
            if len(rows := np.flatnonzero(batch.to_play == (view.seat + step) % players)):
                actions[rows] = player.actions(batch.store, rows)
    return won / games


@pytest.mark.parametrize(
    ("rules", "opponents"),
    [
        (Rules(), ["easy"]),
        (Rules(), ["random", "hard", "greedy"]),
        (Rules(lead="rotate", lives=2), ["medium", "easy"]),
        (Rules(when_stuck="play_on", limit=40), ["easy", "hard"]),
        (Rules(max_moves=70), ["easy"]),
    ],
)
def test_the_stated_chance_of_winning_is_the_counted_one(without_the_edge, rules, opponents):
    view = Game(len(opponents) + 1, rules, seed=8, first_player=1).view(1)
    best = play_odds(view, 4000, seed=1, opponents=opponents)[0]
    assert best.win == pytest.approx(counted(view, best.action, opponents, 2000), abs=0.04)


def test_a_long_hand_is_played_to_its_end():
    view, opponents = Game(8, "taiwan", seed=2, first_player=0).view(0), ["tactician"] * 7
    best = verdict_on(position_in(view), opponents).odds[0]
    assert best.survival == best.win
    assert best.win == pytest.approx(counted(view, best.action, opponents, 1000), abs=0.06)


def test_a_log_grows_with_a_long_hand():
    def of_the_view(view):
        lengths.append(len(view.history))
        return tactician.act(view)

    lengths, tactician = [], load_agent("tactician", rules="taiwan", num_players=6)
    view = Game(6, "taiwan", seed=2, first_player=0).view(0)
    opponents = ["tactician"] * 4
    asked = play_odds(view, 8, 1, opponents=[of_the_view, *opponents])
    assert max(lengths) > 160
    assert {odds.action for odds in asked} == set(view.legal_actions)


@pytest.mark.parametrize("when_stuck", ["deal", "play_on"])
def test_a_game_that_runs_out_of_moves_is_survived_and_not_won(when_stuck):
    endless = Rules(options=((Option(),),) * 13, when_stuck=when_stuck)
    for rules in endless, Rules(max_moves=4, when_stuck=when_stuck):
        view = Game(4, rules, seed=1, first_player=0).view(0)
        best = play_odds(view, 20, 1, opponents="counter")[0]
        assert (best.survival, best.win) == (1, 0)


def test_a_stranger_is_valued_by_how_it_has_played():
    game = Game(rules=Rules(lives=4), seed=5)
    bots = [load_agent(name, 1, game.rules) for name in ("random", "novice")]
    while sum(game.lives) > 5 or game.to_play:
        game.play(bots[game.to_play].act(game.view(game.to_play)))
    untold, told, wrongly = (
        play_odds(game.view(0), seed=1, opponents=name)[0].win
        for name in (None, "novice", "expert")
    )
    assert wrongly < told - 0.1
    assert untold == pytest.approx(told, abs=0.04)


def test_a_policy_is_valued_by_its_weights_whatever_its_name():
    strong = shipped_policy("champion-v1")
    *first, (weight, bias) = strong.layers
    weak = Policy((*first, (-weight, -bias)), strong.rules, strong.activation)
    view, stated = Game(seed=8, first_player=0).view(0), []
    for policy in dataclasses.replace(strong, layers=(*first, (2 * weight, 2 * bias))), weak:
        agent = type(load_agent("champion"))("mine", Rules(), 1, policy)
        stated.append(play_odds(view, 200, 1, opponents=agent)[0].win)
    assert stated[0] < 0.65
    assert stated[1] > 0.9


def test_a_verdict_is_the_same_before_and_after_its_table_is_known():
    position = position_in(Game(3, seed=8, first_player=0).view(0))
    win_probability.sample_hands.cache_clear()
    assert verdict_on(position, "easy").odds == verdict_on(position, "easy").odds
