import csv
import functools
import io
import itertools
import math

import numpy as np
import pytest
from scipy import stats

from ninetynine_agents import arena, load_agent, save_policy
from ninetynine_agents.evaluation.schedule import MAX_TABLES, meetings
from ninetynine_agents.evaluation.scores import BLOCKS, ELO_PER_NAT, count_rankings, fit_ratings
from ninetynine_env import NinetyNineError, Rules

ONE_LIFE = Rules(lives=1)
TRUE_ELO = np.array([0, 300, 120, -80, 160])


def simulated(players, games, seed, copies=1, elo=TRUE_ELO):
    """Sorting strengths plus Gumbel noise draws an order from the Plackett-Luce model."""
    generator = np.random.default_rng(seed)
    tables = np.array(list(itertools.combinations(range(len(elo)), players)))
    rankings = []
    for table in tables:
        form = elo[table] / ELO_PER_NAT + generator.gumbel(size=(games, players))
        places = (-form).argsort(axis=1).argsort(axis=1)
        rankings.append(count_rankings(np.arange(games) % BLOCKS, places) * copies)
    return fit_ratings(len(elo), tables, rankings, 0, seed)


@pytest.mark.parametrize("players", [2, 3, 4])
def test_ratings_recover_known_strengths(players):
    fit = simulated(players, 5000, 1)
    assert fit.ratings.argsort().tolist() == TRUE_ELO.argsort().tolist()
    assert fit.ratings == pytest.approx(TRUE_ELO, abs=12)
    assert fit.ahead[1, 0] == pytest.approx(1 / (1 + 10 ** (-300 / 400)), abs=0.015)


@pytest.mark.parametrize("players", [5, 8])
def test_ratings_from_pairs_recover_known_strengths_inside_honest_intervals(players):
    elo = np.linspace(0, 320, players)
    assert simulated(players, 20_000, 1, elo=elo).ratings == pytest.approx(elo, abs=10)
    fits = [simulated(players, 64, seed, elo=elo) for seed in range(40)]
    spans = np.array([[fit.interval(own, 0) for own in range(1, players)] for fit in fits])
    assert 0.92 <= np.mean((spans[..., 0] <= elo[1:]) & (elo[1:] <= spans[..., 1])) < 0.995


@functools.cache
def told_apart(won, lost, split):
    rankings = [np.repeat([[2, 0], [0, 2], [1, 1]], (won, lost, split), axis=0)]
    return fit_ratings(2, np.array([[0, 1]]), rankings, 1, won).interval(0, 1)[0] > 0


@pytest.mark.parametrize("deals", [2, 5, 10, 32])
@pytest.mark.parametrize("split", [0.5, 0.7, 0.93])
def test_equal_agents_are_told_apart_at_most_once_in_twenty(deals, split):
    """Exactly, over every outcome. `split` is the chance that each wins one game of a deal."""
    chance, one_sided = 0.0, (1 - split) / 2
    for lost in range(deals // 2 + 1):
        for won in range(lost + 1, deals - lost + 1):
            counts = won, lost, deals - won - lost
            odds = 2 * stats.multinomial.pmf(counts, deals, [one_sided, one_sided, split])
            # What is rare, or far from any verdict, is not worth a fit.
            if won - lost > math.sqrt(won + lost) and (odds < 1e-4 or told_apart(*counts)):
                chance += odds
    assert chance <= 0.05


def test_a_bootstrap_interval_has_the_width_that_theory_gives():
    wins = np.random.default_rng(1).binomial(100, 0.75, 1000)
    fit = fit_ratings(2, np.array([[0, 1]]), [np.stack([wins, 100 - wins], axis=1)], 1, 1)
    low, high = fit.interval(0, 1)
    assert fit.ratings[0] == pytest.approx(400 * math.log10(wins.sum() / (100 - wins).sum()))
    assert high - low == pytest.approx(3.92 * ELO_PER_NAT / math.sqrt(1e5 * 0.75 * 0.25), rel=0.1)


def test_playing_each_game_again_does_not_narrow_the_intervals():
    once, again = (simulated(2, 640, 1, copies).interval(1, 0) for copies in (1, 6))
    assert again == pytest.approx(once, abs=1)


def test_an_agent_that_loses_every_game_has_a_finite_rating_and_a_wide_interval():
    fit = fit_ratings(2, np.array([[0, 1]]), [np.array([[10, 0]] * BLOCKS)], 0, 1)
    low, high = fit.interval(1, 0)
    assert -20_000 < low < fit.ratings[1] < high < -800
    assert high - low > 500


@pytest.mark.parametrize(("entrants", "players"), [(2, 4), (6, 3), (40, 2), (15, 4), (201, 4)])
def test_the_schedule_is_bounded_and_seats_everybody_about_equally(entrants, players):
    tables = meetings(entrants, players, 1)
    seats = np.bincount(np.ravel(tables), minlength=entrants)
    assert len(tables) <= MAX_TABLES
    assert seats.min() >= 0.6 * seats.max()


@pytest.mark.parametrize("players", [2, 3, 4])
def test_an_arena_finds_the_order_of_the_bots_however_they_are_named(players):
    names = ["greedy", "tactician", "hoarder"]
    one, other = (arena(order, players, 3000, 1, ONE_LIFE) for order in (names, names[::-1]))
    assert [own.name for own in one.entrants] == [*names, "random"]
    assert {own.name for own in one.ranking[:2]} == {"tactician", "hoarder"}
    assert (one.entrants[-1].rating, one.entrants[-1].low, one.entrants[-1].high) == (0, 0, 0)
    assert one.ranking == other.ranking
    assert (one.head_to_head, one.neighbours) == (other.head_to_head, other.neighbours)
    assert sum(own.wins for own in one.entrants) == one.games


def test_neighbours_that_cannot_be_told_apart_are_named():
    result = arena(["hoarder", "hoarder", "random"], games=2000, seed=1, rules=ONE_LIFE)
    assert [pair.told_apart for pair in result.neighbours] == [False, True]
    assert result.to_markdown().count("cannot be told apart") == 1
    assert all(own.low < own.ahead < own.high for own in result.head_to_head)


def test_an_arena_in_which_nobody_ever_wins_tells_nobody_apart():
    result = arena(["greedy"], games=20, seed=1, rules=Rules(max_moves=2))
    assert result.truncated == result.games == 20
    assert not result.neighbours[0].told_apart


def test_a_folder_stands_for_its_checkpoints_in_counting_order(tmp_path):
    policy = load_agent("champion").policy
    for name in ("step-1000.safetensors", "step-200.safetensors", "zeta/policy.safetensors"):
        save_policy(policy, tmp_path / name)
    (tmp_path / "notes.txt").write_text("not a policy")
    result = arena([tmp_path], games=4, seed=1)
    assert [own.name for own in result.entrants] == ["step-200", "step-1000", "zeta", "random"]
    assert result.entrants[0].policy_hash == policy.digest


def test_entrants_from_folders_of_seeds_are_named_for_their_folders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = "a/1/policy b/1/policy b/2/policy c/best d/best e/seed-1/policy f/last"
    for name in files.split():
        save_policy(load_agent("champion").policy, f"runs/{name}.safetensors")
    result = arena([f"runs/{folder}/" for folder in "abcdef"], games=1, seed=1)
    expected = [f"runs/{name}" for name in files.replace("/policy", "").split()[:-1]]
    assert [own.name for own in result.entrants] == [*expected, "last", "random"]
    (tmp_path / "runs/e/seed-2").mkdir()
    with pytest.raises(NinetyNineError, match="seed-2 holds no policy"):
        arena(["runs/e"])


def test_names_stay_text_in_csv_markdown_and_the_picture():
    names = ["=1+1", "a|b <i>*c*", "$x^$\n"]
    result = arena(dict.fromkeys(names, "greedy"), games=4, seed=1, rules=ONE_LIFE)
    rows = list(csv.DictReader(io.StringIO(result.to_csv())))
    assert {row["name"] for row in rows} == {"'=1+1", "a|b <i>*c*", "$x^$\\n", "random"}
    assert [float(row["rating"]) for row in rows] == [own.rating for own in result.ranking]
    assert r"| a\|b \<i\>\*c\* |" in result.to_markdown()
    figure = result.plot()
    figure.savefig(io.BytesIO(), format="svg")  # as mathematics, "$x^$" would not parse
    assert [bar.get_width() for bar in figure.axes[0].patches] == pytest.approx(
        [own.rating for own in result.ranking]
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"agents": []}, "besides random"),
        ({"agents": ["random"]}, "besides random"),
        ({"agents": ["greedy"] * 201}, "at most 200"),
        ({"agents": ["greedy"], "players": 9}, "players must be"),
        ({"agents": ["."]}, "holds no"),
    ],
)
def test_a_bad_arena_is_refused(arguments, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(NinetyNineError, match=message):
        arena(**arguments)
