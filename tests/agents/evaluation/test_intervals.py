import numpy as np
import pytest
from scipy import stats

from ninetynine_agents import match
from ninetynine_agents.evaluation.scores import estimate
from ninetynine_env import Rules

ONE_LIFE = Rules(lives=1)


def test_the_interval_covers_the_true_rate_in_95_percent_of_500_small_matches():
    agents = ["novice", "greedy"]
    truth = match(agents, 300_000, 10**6, ONE_LIFE).entrants[0]
    assert truth.high - truth.low < 0.004  # a fiftieth of a small match's interval
    small = [match(agents, 100, seed, ONE_LIFE).entrants[0] for seed in range(500)]
    assert 0.925 <= np.mean([own.low <= truth.win_rate <= own.high for own in small]) <= 0.975


@pytest.mark.parametrize(
    ("orders", "deals", "rate", "luck_of_the_deal"),
    [(2, 50, 0.6, 0.5), (2, 200, 0.9, 0.3), (6, 30, 0.33, 0.2), (24, 20, 0.25, 0.1)],
)
def test_coverage_holds_when_the_games_of_a_deal_go_together(orders, deals, rate, luck_of_the_deal):
    """An interval over games would be far too narrow here. The true rate is exact."""
    generator, size = np.random.default_rng(1), 1 / luck_of_the_deal - 1
    chances = generator.beta(rate * size, (1 - rate) * size, (2000, deals))
    found = [
        estimate(np.bincount(wins, minlength=orders + 1))
        for wins in generator.binomial(orders, chances)
    ]
    assert 0.935 <= np.mean([own.low <= rate <= own.high for own in found]) <= 0.965


def test_with_one_game_a_deal_the_interval_is_wilsons():
    own, wilson = estimate(np.array([700, 300])), stats.binomtest(300, 1000)
    assert (own.low, own.high) == pytest.approx(wilson.proportion_ci(method="wilson"), abs=1e-4)
    assert own.variance_saved == pytest.approx(0, abs=0.002)


@pytest.mark.parametrize(("name", "players"), [("tactician", 2), ("random", 2), ("novice", 3)])
def test_an_agent_against_itself_gets_an_even_share_inside_a_real_interval(name, players):
    for own in match([name] * players, 600, 1, ONE_LIFE).entrants:
        assert own.wins * players == 600
        assert own.win_rate - 0.02 < own.low < own.win_rate < own.high < own.win_rate + 0.02
        assert own.variance_saved == 1


class NeverLegal:
    def act(self, view):
        raise AssertionError("act_batch comes first")

    def act_batch(self, observations, masks):
        return masks.argmin(axis=1)


def test_winning_every_game_does_not_claim_certainty():
    winner, loser = match(["greedy", NeverLegal], 200, 1).entrants
    assert (winner.win_rate, winner.high, loser.win_rate, loser.low) == (1, 1, 0, 0)
    assert 0.95 < winner.low < 0.97
    assert loser.high == pytest.approx(1 - winner.low)
    assert winner.variance_saved is None


@pytest.mark.parametrize("orders", [6, 24])
@pytest.mark.parametrize("deals", [2, 3, 4])
def test_a_handful_of_deals_that_went_alike_by_chance_claim_little(orders, deals):
    matches = np.random.default_rng(1).binomial(orders, 0.4, (2000, deals))
    found = [estimate(np.bincount(wins, minlength=orders + 1)) for wins in matches]
    assert np.mean([own.low <= 0.4 <= own.high for own in found]) >= 0.935


def test_one_deal_says_nothing():
    own = match(["greedy", "random"], 1, 1).entrants[0]
    assert (own.games, own.low, own.high) == (2, 0, 1)


@pytest.mark.parametrize("agents", [["hoarder", "random"], ["greedy", "random", "hoarder"]])
def test_precision_is_reached_without_many_games_to_spare(agents):
    result = match(agents, precision=0.008, seed=0, rules=ONE_LIFE)
    assert 0.007 < max(own.high - own.low for own in result.entrants) / 2 <= 0.008
