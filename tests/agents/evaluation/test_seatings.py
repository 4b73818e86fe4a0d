import collections
import itertools
import math

import numpy as np
import pytest

from ninetynine_agents.evaluation.entrants import enter
from ninetynine_agents.evaluation.schedule import Lineup
from ninetynine_env import Rules

BOTS = ["random", "greedy", "novice", "hoarder", "tactician", "counter", "counter-v1", "search"]


def lineup_of(kinds, games=1, seed=1):
    entrants = enter([(None, BOTS[int(kind)]) for kind in kinds], Rules())
    return Lineup.of(entrants, range(len(kinds)), seed, games)


@pytest.mark.parametrize(
    ("kinds", "orders", "games"),
    [
        ("01234", 20, 20),
        ("012345", 60, 60),
        ("0123456", 42, 42),
        ("01234567", 56, 56),
        ("011111", 6, 60),
        ("11111011", 8, 56),
        ("0011111", 21, 42),
        ("012222", 30, 60),
        ("000111", 60, 60),
        ("00112233", 56, 56),
        ("00000", 20, 20),
    ],
)
def test_each_has_each_seat_and_follows_each_other_equally_often(kinds, orders, games):
    lineup, players = lineup_of(kinds), len(kinds)
    seatings = lineup.seatings(np.arange(lineup.deals))
    assert (lineup.orders, lineup.games, len(seatings)) == (orders, games, games)
    for seat, other in itertools.permutations(range(players), 2):  # last and first included
        pairs = collections.Counter(map(tuple, seatings[:, [seat, other]].tolist()))
        assert set(pairs) == set(itertools.permutations(range(players), 2))
        assert len(set(pairs.values())) == 1


def test_over_many_deals_every_order_comes_up_about_equally_often():
    seatings = lineup_of("01234").seatings(np.arange(1200))
    counts = collections.Counter(map(tuple, seatings.tolist())).values()
    assert len(counts) == math.factorial(5)
    assert 150 < min(counts) <= max(counts) < 250


@pytest.mark.parametrize("kinds", ["011111", "000111", "0001111", "00112233", "01234"])
def test_no_game_is_played_twice_by_swapping_twins(kinds):
    lineup, deals = lineup_of(kinds), np.arange(20)
    patterns = np.array(lineup.kinds)[lineup.seatings(deals)].tolist()
    games = set(zip(lineup.seeds(deals).tolist(), map(tuple, patterns), strict=True))
    assert len(games) == 20 * lineup.orders


def test_a_deal_is_seated_alike_in_any_shard_and_its_games_share_their_cards():
    lineup = lineup_of("0123456")
    assert (lineup.seatings(np.arange(5))[-42:] == lineup.seatings(np.array([4]))).all()
    assert len(set(lineup.seeds(np.arange(5)).tolist())) == 5
