import json
from pathlib import Path

import pytest
import torch
from scipy import stats

from ninetynine_agents import Interrupted, benchmark, exploitability, load_agent
from ninetynine_agents.evaluation.curves import curve_in
from ninetynine_agents.evaluation.scores import Score, welch
from ninetynine_env import NinetyNineError
from ninetynine_training import Recipe, load_recipe, resume, train, train_seeds
from ninetynine_training.algorithms.rows import Rows

SAMPLES = Path(__file__).parents[1] / "samples"
BUFFERS = {"mmd": {}, "nfsp": {"replay": 4096, "reservoir": 8192}}


def on_bluff(algo, **settings):
    small = {"rules": "bluff", "monitor": "exact", "seed": 1, "games": 256, "minibatch": 256}
    return load_recipe(algo, **small | BUFFERS.get(algo, {}) | settings)


@pytest.mark.parametrize("algo", BUFFERS)
def test_it_learns_a_mixed_strategy_and_its_curve_is_exact(algo, tmp_path):
    run = train(on_bluff(algo, steps=200_000), tmp_path)
    first, last = run.curve[0].exploitability, run.curve[-1].exploitability
    assert load_agent(tmp_path, rules="bluff").sampled
    assert last == exploitability(tmp_path, "bluff") < 0.4 * first
    assert curve_in(tmp_path).points[-1] == (run.steps, last, last, last)
    update = run.recipe.games * run.recipe.rollout
    assert [point.steps // update for point in run.curve[:10]] == [0, 1, 2, 3, 4, 5, 6, 7, 8, 10]


@pytest.mark.parametrize("algo", BUFFERS)
def test_a_resumed_run_ends_as_an_unbroken_one(algo, tmp_path):
    recipe = on_bluff(algo, steps=16_384, monitor="random", checkpoint_seconds=0)

    def stop(run):
        if run.steps >= 8192:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        train(recipe, tmp_path / "broken", report=stop)
    assert (
        resume(tmp_path / "broken").policy.digest == train(recipe, tmp_path / "whole").policy.digest
    )


def test_mmd_with_no_pull_is_ppo(tmp_path):
    plain = {"rules": "bluff", "seed": 1, "steps": 20_000, "sampled": True, "monitor": "exact"}
    recipes = (
        Recipe(algo="PPO", **plain),
        Recipe(algo="mmd", magnet=0, **plain),
        Recipe(algo="mmd", **plain),
    )
    ppo, free, pulled = (
        train(own, tmp_path / str(n)).policy.digest for n, own in enumerate(recipes)
    )
    assert ppo == free != pulled


def test_mmd_trains_a_network_with_a_memory_which_is_solved_exactly(tmp_path):
    run = train(on_bluff("mmd", network="gru", layers=[8], steps=4096), tmp_path)
    assert run.policy.sampled
    assert exploitability(tmp_path, "bluff") == pytest.approx(
        run.curve[-1].exploitability, abs=1e-4
    )


def test_nfsp_plays_any_rules_at_any_table(tmp_path):
    run = train(on_bluff("nfsp", rules="ono-99", players=3, monitor="random", steps=8192), tmp_path)
    assert run.policy.observation_version == 2


def test_a_reservoir_is_a_fair_sample_of_all_that_it_was_offered():
    kept, generator = Rows(2000, number=torch.zeros(1)), torch.Generator().manual_seed(1)
    for numbers in torch.arange(100_000.0).split(500):
        kept.keep_sample(generator, number=numbers)
    assert stats.kstest(kept["number"].numpy() / 100_000, "uniform").pvalue > 0.01


@pytest.mark.parametrize(
    ("recipe", "settings", "cause"),
    [
        ("nfsp", {"clip": 0.1}, "clip applies only"),
        ("selfplay", {"magnet": 1}, "magnet applies only to algo mmd"),
        ("nfsp", {"opponents": "random"}, "plays against itself"),
        ("nfsp", {"network": "gru"}, "no memory"),
        ("mmd", {"sampled": False}, "mixed strategy"),
        ("mmd", {"monitor": "exact"}, "too large"),
        ("mmd", {"monitor": "exact", "players": 3}, "two players"),
    ],
)
def test_settings_that_make_no_sense_are_refused(recipe, settings, cause, tmp_path):
    with pytest.raises(NinetyNineError, match=cause):
        train(load_recipe(recipe, **settings), tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_with_no_luck_in_the_deals_the_test_is_welchs():
    sides = [1.0, 1.2, 1.1, 1.4], [0.9, 1.0, 0.95]
    gap, chance = welch(*([Score(score=v, low=v, high=v) for v in side] for side in sides))
    expected = stats.ttest_ind(*sides, equal_var=False)
    assert (gap.low, gap.high, chance) == pytest.approx(
        (*expected.confidence_interval(), expected.pvalue)
    )


@pytest.fixture(scope="module")
def methods(tmp_path_factory):
    folder = tmp_path_factory.mktemp("methods")
    for name, steps in ("short", 1), ("long", 100_000):
        train_seeds(on_bluff("mmd", steps=steps), folder / name, 3)
    return [str(folder / name) for name in ("long", "short")]


def test_methods_are_compared_over_their_seeds(methods):
    result = benchmark(methods, 24_000, suite="bluff", players=2)
    alone = benchmark(methods[1], 24_000, suite="bluff", players=2)
    assert result.methods[1].seeds == alone.seeds
    score, exact = result.differences
    assert score.told_apart
    assert exact.high < 0 < score.low
    twins = benchmark({"a": methods[0], "b": methods[0]}, 240, suite="bluff", players=2)
    assert not any(own.told_apart for own in twins.differences)


def test_a_comparison_can_be_resumed(methods):
    def stop(done, total):
        if done:
            raise KeyboardInterrupt

    with pytest.raises(Interrupted) as stopped:
        benchmark(methods, 240, suite="bluff", progress=stop)
    assert benchmark(methods, 240, suite="bluff", resume=stopped.value.result) == benchmark(
        methods, 240, suite="bluff"
    )


@pytest.mark.parametrize(("picture", "sign"), [("curves.png", b"\x89PNG"), ("curves.PDF", b"%PDF")])
def test_the_command_draws_their_curves_together(methods, command, tmp_path, picture, sign):
    outputs = [f"--{kind}={tmp_path}/out.{kind}" for kind in ("json", "csv", "markdown")]
    for _ in range(2):  # each output replaces its own kind
        outcome = command(
            "benchmark",
            *methods,
            "--suite=bluff",
            "--games=24",
            f"--plot={tmp_path / picture}",
            *outputs,
        )
        assert outcome.code == 0, outcome.err
    assert "differ in exact exploitability" in outcome.out
    assert (tmp_path / picture).read_bytes().startswith(sign)
    assert len(json.loads((tmp_path / "out.json").read_text())["methods"]) == 2


def test_what_cannot_be_compared_or_drawn_is_refused_before_any_game(methods, command, tmp_path):
    assert "as the suite" in command("benchmark", *methods).err
    assert "no learning curve" in command("benchmark", "counter", f"--plot={tmp_path}/a.png").err


def test_the_curves_of_earlier_runs_are_read():
    assert curve_in(SAMPLES / "run-v2-selfplay").measure == "win rate against its monitor"
    assert curve_in(SAMPLES / "curve-v1").measure == "exact exploitability"
