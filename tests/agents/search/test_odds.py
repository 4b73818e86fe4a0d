import copy
import dataclasses
import pickle

import numpy as np
import pytest

from ninetynine_agents import load_agent, match, play_odds
from ninetynine_agents.bots import catalog
from ninetynine_agents.search.action_elimination import Effort
from ninetynine_agents.search.position import position_in
from ninetynine_agents.search.verdict import verdict_on
from ninetynine_agents.search.win_probability import chances_among_equals
from ninetynine_env import Batch, Game, NinetyNineError, Rules
from support.decks import stacked_game


@pytest.fixture(autouse=True)
def quickly(monkeypatch):
    monkeypatch.setattr(catalog, "TO_PLAY", Effort(work=0, doubt=1))


def attacked():
    game = stacked_game("9H 7S KH", "KS 5H 4H")
    game.play(13)
    return game.view(0)


def test_odds_match_a_position_worked_by_hand():
    # Four unseen cards, one a 9. At the limit the opponent is stuck unless the 9 is among its two
    # cards. If it is, our Queen and the Queen or Ace that we draw leave us stuck.
    game = Game.from_position([["KS", "QS"], None], 15, rules="mini", pile="AS AH QH", seed=1)
    unread = dataclasses.replace(position_in(game.view(0)), turns=())
    (king,) = verdict_on(unread, "random", effort=Effort(work=1e9, doubt=0, least=5000)).odds
    assert king.survival == pytest.approx(1 / 2, abs=4 * king.error)
    assert king.next_stuck == king.survival


@pytest.mark.parametrize(
    ("lives", "plays_on", "chance"),
    [
        ((3, 2), False, 11 / 16),
        ((1, 3), True, 1 / 8),
        ((2, 1, 1), False, 2 / 3 * 3 / 4 + 1 / 9),
        ((2, 1, 1), True, 1 / 3 + 2 / 3 * 1 / 2),
        ((99,) * 8, False, 1 / 8),
        ((0, 1, 1), False, 0),
    ],
)
def test_lives_are_worth_what_even_hands_make_of_them(lives, plays_on, chance):
    rows = np.array([[*lives, *[0] * (8 - len(lives))]], np.uint8)
    error = 0.02 if plays_on else 1e-5
    assert chances_among_equals(rows, 0, plays_on)[0] == pytest.approx(chance, abs=error)


def test_any_kind_of_agent_can_be_the_opponent():
    class Batched:
        def act_batch(self, observations, masks):
            return tactician.act_batch(observations, masks)

    def of_the_view(view):
        openings.append(view.history[0].card.rank if view.history else None)
        return tactician.act(view)

    tactician, openings = load_agent("tactician"), []
    odds = [play_odds(attacked(), 60, 1, opponents=[each]) for each in (Batched(), of_the_view)]
    assert set(openings[:100]) <= {None, "K"}
    assert [play.survival for play in odds[0]] == [play.survival for play in odds[1]]
    assert odds[0][0].win == pytest.approx(odds[1][0].win, abs=0.06)
    planned = play_odds(attacked(), 4000, 1, opponents="tactician")
    assert odds[0][0].survival == pytest.approx(planned[0].survival, abs=3 * odds[0][0].error)


def test_the_starred_play_is_never_shown_below_another():
    game, effort = Game(3, seed=19), Effort(work=0, doubt=1)
    for _ in range(30):
        odds = verdict_on(position_in(game.view(game.to_play)), effort=effort).odds
        assert [play.win for play in odds] == sorted((play.win for play in odds), reverse=True)
        game.play(odds[0].action)


def test_errors_match_the_spread_over_seeds():
    view = stacked_game("2S 3S 5S", "9S 9H 7S").view(1)
    runs = [
        {odds.action: odds for odds in play_odds(view, 100, seed, opponents="counter")}
        for seed in range(150)
    ]
    survival = np.array([[run[7].survival, run[9].survival] for run in runs])
    assert survival[:, 0].std() == pytest.approx(runs[0][7].error, rel=0.2)
    paired = np.median([run[7].gap_error + run[9].gap_error for run in runs])
    assert np.diff(survival).std() == pytest.approx(paired, rel=0.2)


def test_odds_come_best_first_with_their_gaps():
    odds = play_odds(stacked_game("2S 3S 5S", "KS 9H AS").view(1), seed=1)
    assert [play.gap for play in odds] == sorted(play.gap for play in odds)
    assert [play.survival + play.gap for play in odds] == pytest.approx([odds[0].survival] * 4)
    assert odds[0].gap_error == 0 < odds[-1].gap_error


@pytest.mark.parametrize(("rules", "players"), [("nines-high", 2), ("jokers,play-on", 5)])
def test_master_beats_random_at_any_table(monkeypatch, rules, players):
    monkeypatch.setattr(catalog, "TO_PLAY", Effort(work=0, doubt=1, most=8))
    one_hand = dataclasses.replace(Rules.load(rules), lives=1, limit=30)
    result = match(["master", *["random"] * (players - 1)], 120, 21, one_hand, workers=1).entrants[
        0
    ]
    assert result.low > 1 / players
    assert result.illegal_moves == 0


def test_master_chooses_a_legal_target_at_a_table_of_eight():
    hands = [["5S", "5H", "2S", "3S", "6S"], *[None] * 7]
    view = Game.from_position(hands, 98, rules="taiwan", seed=1).view(0)
    assert view.rules.targets[load_agent("master", 1, "taiwan").act(view)] > 0


def test_copies_and_resets_play_alike():
    def actions(agent):
        game = Game(seed=4)
        return [game.play(agent.act(game.view(game.to_play))).action for _ in range(25)]

    search = load_agent("search", seed=1)
    twins = copy.deepcopy(search), pickle.loads(pickle.dumps(search))
    first = actions(search)
    search.reset(1)
    assert [actions(agent) for agent in (search, *twins)] == [first] * 3
    assert not hasattr(search, "act_batch")


def test_a_view_without_history_will_do():
    view = Batch(1, seed=1).view(0)
    assert sorted(odds.action for odds in play_odds(view)) == list(view.legal_actions)


def test_bad_arguments_are_refused():
    game = stacked_game("2S 3S 5S", "KS 9H AS")
    view = game.view(1)
    forged = [
        dataclasses.replace(view, **change)
        for change in ({"stock_size": 9}, {"hand": ()}, {"seat": 7}, {"total": 150})
    ]
    for arguments in ([game], [game.view(0)], [view, 0], [view, 10, -1], *zip(forged)):
        with pytest.raises(NinetyNineError):
            play_odds(*arguments)
    for opponents in [], ["easy", "easy"], "nobody", 7:
        with pytest.raises(NinetyNineError):
            play_odds(view, opponents=opponents)
