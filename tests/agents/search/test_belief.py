import math
from collections import Counter

import numpy as np
import pytest

from ninetynine_agents import load_agent
from ninetynine_agents.search import belief
from ninetynine_agents.search.action_elimination import TO_PLAY
from ninetynine_agents.search.models import STYLES, priors_by_seat
from ninetynine_agents.search.odds import playouts_from
from ninetynine_agents.search.position import position_in
from ninetynine_env import Batch, Game, Rules
from ninetynine_env.core.limits import NO_CARD
from ninetynine_env.rules.cards import RANKS
from ninetynine_env.store.tables import kind_numbers
from support.decks import stacked_game

SMALL = Rules(copies=(2, 0, 0, 0, 4, 0, 0, 0, 3, 0, 0, 4, 3), limit=60)


def guessed(view, opponents=None, samples=2000):
    return playouts_from(position_in(view), opponents, 1).deal(samples)[0].games


def ranks_held(games, seat):
    """The mean number of each rank."""
    ranks = games["hands"][:, seat] // 4
    return (ranks[:, :, None] == np.arange(13)).sum(axis=1).mean(axis=0)


@pytest.mark.parametrize(
    ("players", "bot", "most_hands"),
    [(2, "counter", 500), (2, "novice", 500), (4, "tactician", 500), (2, "counter", 12)],
)
def test_guesses_match_the_real_games_that_look_the_same(monkeypatch, players, bot, most_hands):
    monkeypatch.setattr(belief, "MAX_HANDS", most_hands)
    count, moves, agent = 150_000, 4 if bot == "counter" else players - 1, load_agent(bot, 1, SMALL)
    batch, seen = Batch(count, players, SMALL, seed=1), []
    batch.store.start(batch.store.all, np.arange(count, dtype=np.uint64), first_player=0)
    for _ in range(moves):
        seen.append(agent.act_batch(*batch.observe()))
        batch.step(seen[-1])
    games, seat = batch.store.games, moves % players
    own = np.sort(games["hands"][:, seat, :3] // 4)
    keys = np.column_stack([*seen, own]) @ 16 ** np.arange(moves + 3)
    telling = (games["hand_number"] == 0) & (seen[-1] == SMALL.actions_of("5")[0])
    alike = np.flatnonzero(telling & (keys == Counter(keys[telling].tolist()).most_common(1)[0][0]))
    game = Game(players, SMALL, int(games["seed"][alike[0]]), first_player=0)
    for actions in seen:
        game.play(int(actions[alike[0]]))
    position = position_in(game.view(seat))
    guesses = np.concatenate(
        [playouts_from(position, bot, s).deal(400)[0].games for s in range(50)]
    )
    for other in position.others_in_hand:
        real = ranks_held(games[alike], other)
        assert ranks_held(guesses, other) == pytest.approx(real, abs=3.5 / math.sqrt(len(alike)))
    uniform = 3 * position.unseen[:13] / position.unseen.sum()
    real = ranks_held(games[alike], (seat - 1) % players)
    assert abs(real - uniform).max() > 3.5 / math.sqrt(len(alike))


def test_reading_a_long_hand_of_many_cards_leaves_work_for_play_outs():
    game, bot = Game(8, "taiwan", seed=1), load_agent("generalist", rules="taiwan")
    for _ in range(70):
        game.play(bot.act(game.view(game.to_play)))
    playouts = playouts_from(position_in(game.view(game.to_play)), None, 1)
    assert playouts.simulator.work < TO_PLAY.work / 2


def test_the_guesses_ignore_the_true_hidden_cards():
    games = stacked_game("KS 7S AS", "QS 2H 3H", "5H"), stacked_game("KS 7S AS", "QS KH KD", "KC")
    for game in games:
        game.play(12)
    assert games[0].hands[1] != games[1].hands[1]
    first, second = (guessed(game.view(0))["hands"] for game in games)
    assert (first == second).all()


def test_with_no_plays_to_go_on_every_unseen_card_is_as_likely():
    games = guessed(stacked_game("2S 3S 5S", "KS KH 7S").view(1), samples=20_000)
    expected = [3 * {"K": 2, "7": 3}.get(rank, 4) / 49 for rank in RANKS]
    assert ranks_held(games, 0) == pytest.approx(expected, abs=0.015)


def test_a_tactician_who_attacks_has_kept_another_escape():
    game = stacked_game("9H 7S 6S", "KS 5H 4H")
    game.play(13)
    hands = guessed(game.view(0), "tactician")["hands"][:, 1, :3] // 4
    assert np.isin(hands, [3, 8, 9, 12]).any(axis=1).mean() > 0.995


def test_a_play_that_the_opponent_would_never_make_breaks_nothing():
    game = stacked_game("9H 7S 6S", "AS 5H 3H")
    game.play(0)  # `greedy` would play an Ace as 11
    held = ranks_held(guessed(game.view(0), "greedy"), 1)
    assert held.sum() == pytest.approx(3)
    assert (held > 0.1).all()


@pytest.mark.parametrize("bot", ["tactician", "novice", "expert"])
def test_a_stranger_is_known_by_its_earlier_hands(bot):
    chances = []
    for seed in range(4):
        game, agent = Game(seed=seed), load_agent(bot, seed)
        while sum(game.lives) > 4:
            game.play(agent.act(game.view(game.to_play)))
        position = position_in(game.view(game.to_play))
        other = 1 - position.seat
        styles = belief.styles_of(position, other, priors_by_seat(position, None)[other])
        chances.append(styles[list(STYLES).index(bot)])
    assert np.mean(chances) > STYLES[bot] + 0.25


@pytest.mark.parametrize(
    ("rules", "players"),
    [("standard", 8), ("mini", 2), ("mini", 4), ("taiwan,jokers", 8), ("play-on", 5)],
)
def test_guesses_fit_the_view_throughout_a_game(rules, players):
    game, bot = Game(players, rules, seed=3), load_agent("novice", 1, rules)
    for move in range(90):
        if game.to_play is None:
            break
        view = game.view(game.to_play)
        position, truth = position_in(view), game.store.games[0]
        assert position.turns is not None
        for guess in guessed(view, "counter", 3) if move % 3 == 2 else ():
            cards = [*guess["hands"].ravel(), *guess["cards"][: guess["stock_size"]]]
            kinds = kind_numbers(view.rules).counts(view.rules.card_set.decode(cards))
            assert (kinds == truth["unplayed"]).all()
            assert ((guess["hands"] == NO_CARD) == (truth["hands"] == NO_CARD)).all()
        game.play(bot.act(view))
