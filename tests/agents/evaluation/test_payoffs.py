import json
from dataclasses import replace

import numpy as np
import pytest

from ninetynine_agents import arena
from ninetynine_env import NinetyNineError, Rules

ONE_LIFE = Rules(lives=1)


def test_the_payoff_matrix_is_zero_sum_and_agrees_with_the_head_to_head():
    result = arena(["hoarder", "greedy"], games=2000, seed=1, rules=ONE_LIFE)
    payoffs, errors = result.payoff_matrix()
    names = [own.name for own in result.entrants]
    assert (payoffs == -payoffs.T).all()
    assert (errors == errors.T).all()
    for own in result.head_to_head:
        cell = names.index(own.name), names.index(own.opponent)
        assert payoffs[cell] == pytest.approx(2 * own.ahead - 1)
    assert result.payoff_matrix(["random", "hoarder"])[0][0, 1] == payoffs[2, 0] < -0.3
    assert json.loads(json.dumps(result.to_dict()))["payoffs"][0]["games"] == 2000


@pytest.mark.parametrize(("players", "rules"), [(2, Rules(lives=1, max_moves=35)), (3, ONE_LIFE)])
def test_a_payoffs_error_covers_its_spread_over_seeds(players, rules, monkeypatch):
    monkeypatch.setattr("ninetynine_agents.evaluation.scores.RESAMPLES", 50)  # for ratings only
    rows = [arena(["greedy"], players, 96, seed, rules).payoffs[0] for seed in range(60)]
    assert all(sum(row.payoffs) == pytest.approx(0) for row in rows)
    spread, errors = np.std([row.payoffs[0] for row in rows]), [row.errors[0] for row in rows]
    assert 0.8 < np.mean(errors) / spread < (2.5 if players == 2 else 1.25)


@pytest.mark.parametrize(
    ("changes", "names", "message"),
    [
        ({"players": 3}, None, "2 players, not 3"),
        ({"payoffs": ()}, None, "greedy and random did not meet"),
        ({}, ["gredy"], "Did you mean 'greedy'"),
        ({}, "greedy", "must be a list"),
    ],
)
def test_a_matrix_that_cannot_be_given_is_refused(changes, names, message):
    result = replace(arena(["greedy"], 2, 1, 1, ONE_LIFE), **changes)
    with pytest.raises(NinetyNineError, match=message):
        result.payoff_matrix(names)
