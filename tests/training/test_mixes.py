import json

import pytest

from ninetynine_agents import load_agent, load_policy, match
from ninetynine_env import Mix, NinetyNineError, Rules, random_rules
from ninetynine_env.files import write_atomically
from ninetynine_training import Recipe, exploit, resume, train
from ninetynine_training.runs import measuring

pytestmark = pytest.mark.usefixtures("brief_monitoring", "no_curves")
UPDATE = 32 * 8
SMALL = {"games": 32, "rollout": 8, "minibatch": 128, "critic_layers": "8", "seed": 1, "threads": 1}
TINY = SMALL | {"layers": "8", "steps": 4 * UPDATE}
STEADY = {"final_learning_rate": 3e-3, "final_entropy": 0.02}  # so a longer run begins alike
BRIEF = {"steps": 1, "rollout": 2, "seed": 1, "threads": 1}
MIXED = {"rules": "standard | taiwan | random 0-2", "players": "2=2 | 6"}


class Counting:
    observation_version = 1

    def __init__(self):
        self.moves = 0

    def act_batch(self, observations, masks):
        self.moves += len(masks)
        return masks.argmax(1)


def test_a_policy_trained_on_some_rules_beats_random_under_others(tmp_path):
    recipe = Recipe(
        rules="random 0-9",
        players="2 | 5",
        steps=40_000,
        games=256,
        minibatch=512,
        seed=1,
        threads=1,
    )
    run = train(recipe, tmp_path)
    for rules, players in ("taiwan", 2), ("standard", 8):
        result = match([tmp_path, *["random"] * (players - 1)], 1600, 5, rules)
        assert result.entrants[0].low > 1.4 / players
    digests = " ".join(sorted({own.digest for own in recipe.rule_sets}))
    met = {"random_rules": [0, 10], "rules": [], "digests": digests}
    assert run.policy.training["rule_sets"] == met


@pytest.mark.parametrize(
    ("algo", "opponents"),
    [("selfplay", "self"), ("selfplay", "counter=2 | expert"), ("maskable-ppo", "self")],
)
def test_a_run_on_mixes_resumes_to_the_weights_of_an_unbroken_one(tmp_path, algo, opponents):
    recipe = Recipe(algo=algo, opponents=opponents, **TINY | MIXED | STEADY)
    whole = train(recipe, tmp_path / "whole")
    train(recipe.changed({"steps": 2 * UPDATE}), tmp_path / "broken")
    assert (
        resume(tmp_path / "broken", steps=4 * UPDATE, **MIXED).policy.digest == whole.policy.digest
    )
    assert match([tmp_path / "whole", "random", "random"], 12, 1, "taiwan").entrants[0].games
    with pytest.raises(NinetyNineError, match="players a mix of 2, 6, which cannot become"):
        resume(tmp_path / "broken", players="2 | 6")


def test_maskable_ppo_on_version_1_leaves_a_zip_for_its_own_table(tmp_path):
    run = train(Recipe(algo="maskable-ppo", rules="taiwan", players=5, **TINY), tmp_path)
    assert load_agent(tmp_path / "model.zip", rules="taiwan").policy.digest == run.policy.digest
    with pytest.raises(NinetyNineError, match="with 2 players, so it cannot play them"):
        match([tmp_path, "random"], 10, rules="taiwan")


def test_a_mix_that_is_changed_in_a_run_is_followed_and_saved(tmp_path):
    pool, late = Mix(["random"]), Counting()

    def report(run):
        if run.steps == UPDATE:
            pool.add(late, 5)

    train(Recipe(opponents=pool, monitor="random", **TINY), tmp_path, report=report)
    assert late.moves > 100
    saved = json.loads((tmp_path / "run.json").read_text())["recipe"]["opponents"]
    assert saved == [{"mix": ["random", {"live": "Counting"}], "weights": [1, 5]}]
    with pytest.raises(NinetyNineError, match=r"\(Counting\).*resume\(folder, opponents="):
        resume(tmp_path, steps=5 * UPDATE)
    again = Counting()
    with pytest.raises(NinetyNineError, match="the same seats"):
        resume(tmp_path, opponents=[again] * 5)
    assert resume(tmp_path, opponents=again, steps=5 * UPDATE).steps == 5 * UPDATE
    assert again.moves > 100


def test_a_live_start_needs_nothing_on_a_resume_and_passes_on_what_it_met(tmp_path):
    start = load_agent("generalist-v1").policy
    train(Recipe(start_from=start, rules="taiwan", steps=1, **SMALL), tmp_path)
    resume(tmp_path, steps=2 * UPDATE)
    met = load_policy(tmp_path / "policy.safetensors").training["rule_sets"]
    assert met["random_rules"] == start.training["rule_sets"]["random_rules"]
    assert set(map(Rules.from_dict, met["rules"])) == {Rules.load("taiwan"), Rules()}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"start_from": "champion", "players": 6}, "more than 4 players. Start from generalist"),
        ({"start_from": "generalist", "version": 0}, "version cannot be 0"),
        ({"start_from": "generalist", "choice_layers": "8"}, "choice_layers cannot be 8"),
        ({"opponents": "champion", "players": 6}, "reads version 0"),
    ],
)
def test_a_network_that_does_not_fit_the_run_is_refused(tmp_path, settings, message):
    with pytest.raises(NinetyNineError, match=message):
        train(Recipe(steps=1, **SMALL | settings), tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_each_optional_way_to_learn_changes_the_weights(tmp_path):
    options = {}, {"past_plays": 1}, {"hand_guessing": 1}, {"skip_forced": True}
    recipes = (Recipe(version=1, **TINY | own) for own in options)
    assert len({train(own, tmp_path / str(n)).policy.digest for n, own in enumerate(recipes)}) == 4


@pytest.mark.parametrize(("rules", "players"), [(random_rules(5000), 2), ("standard", 6)])
def test_exploit_starts_from_the_generalist_where_the_champion_cannot_play(
    tmp_path, rules, players
):
    result = exploit("random", tmp_path, rules=rules, players=players, games=600, **BRIEF)
    assert result.baseline.name == "generalist"
    assert result.lower_bound > 0.05


def test_exploit_weighs_the_entries_of_a_mix(tmp_path):
    pool = Mix([load_agent("champion"), "random"], [3, 1])
    result = exploit(pool, tmp_path, games=6000, **BRIEF)
    assert result.agent == "a mix of champion, random"
    assert result.baseline.low < 0.406 / 4 < result.baseline.high  # champion wins 90.6% of those


@pytest.mark.parametrize(
    "mixed", [{"rules": Mix(["standard", "mini"])}, {"agent": Mix(["random"])}]
)
def test_an_attack_on_a_mix_that_is_killed_while_it_measures_goes_on_from_its_games(
    tmp_path, monkeypatch, mixed
):
    settings = {"agent": "random", "games": 300, "layers": "8", "start_from": ""} | BRIEF | mixed
    monkeypatch.setattr(measuring, "_GAMES_AT_ONCE", 100)
    whole, kept = exploit(out=tmp_path / "whole", **settings), []

    def save_and_die(path, text):
        write_atomically(path, text)
        kept.append(json.loads(text)["games"])
        if len(kept) == 2:
            raise SystemExit

    monkeypatch.setattr(measuring, "write_atomically", save_and_die)
    with pytest.raises(SystemExit):
        exploit(out=tmp_path / "run", **settings)
    resumed = exploit(settings["agent"], tmp_path / "run", games=300, resume=True)
    assert kept == [100, 200, 300]
    assert resumed.exploiter == whole.exploiter


def test_two_agents_of_one_name_are_measured_as_two():
    champion, (weak, strong) = (
        load_agent("champion").policy,
        map(load_agent, ("random", "champion")),
    )
    weak.name = strong.name = "twin"

    def wins(*seats):
        return measuring.Opposition(seats, Rules()).play(champion, 600, seed=1).wins

    assert wins(Mix([weak, strong], [0, 1])).high < 0.7 < wins(Mix([weak, strong], [1, 0])).low
    assert wins(strong, strong).high < wins(weak, strong).low
    assert wins(weak, strong).high < wins(weak, weak).low
