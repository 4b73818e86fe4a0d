import hashlib
import itertools
import json
from dataclasses import replace

import pytest

from ninetynine_agents import Interrupted, benchmark, load_agent
from ninetynine_agents.evaluation.entrants import Entrant, enter, under_rules
from ninetynine_agents.evaluation.suites import suite_of
from ninetynine_agents.evaluation.workers import pack
from ninetynine_env import NinetyNineError, Rules, random_rules
from ninetynine_env.rules.validate import SETTINGS

SUITE = suite_of(2, None, None)
RULES = [own.rules for own in SUITE.rule_sets]


@pytest.fixture
def quick(monkeypatch):
    """The suite at its two smaller tables, where 24 games are enough."""
    smaller = replace(SUITE, sizes=(2, 4), games=24)
    monkeypatch.setattr("ninetynine_agents.evaluation.benchmarking.suite_of", lambda *_: smaller)


def test_half_the_rule_sets_are_generated_from_seeds_that_training_never_uses():
    generated = [own for own in SUITE.rule_sets if own.seed is not None]
    assert (len(set(RULES)), len(generated), RULES[0]) == (12, 6, Rules())
    assert all(own.seed >= 10**9 and own.rules == random_rules(own.seed) for own in generated)
    assert not set(RULES) & set(map(random_rules, range(4000)))
    for own in SUITE.rule_sets:
        assert all(random_rules(seed) == own.rules for seed in own.training_seeds)


def test_together_the_rule_sets_use_every_kind_of_rule_of_version_1():
    later = "max_moves", "start", "stuck_costs", "dead_hand"
    for setting in (*(own for own in SETTINGS if own not in later), "copies", "cards"):
        assert len({getattr(rules, setting) for rules in RULES}) > 1, setting
    kinds = [kind for rules in RULES for kind in rules.kinds]
    options = [vars(option) for kind in kinds for option in kind.options]
    for effect in "add", "to_limit", "reverse", "skip", "barred_at_limit", "set_to", "choose":
        assert len({option[effect] for option in options}) > 1, effect
    assert {0, 8} <= {copies for rules in RULES for copies in rules.copies}
    assert any(kind.name.startswith("red") for kind in kinds)


def test_the_suite_and_its_opponent_play_the_games_that_they_were_released_with():
    """A change here is a new suite with a new name."""
    result = benchmark("counter-v1", 1, suite=2)
    assert result.score == pytest.approx(1)
    played = [json.dumps(rules.to_dict()) for rules in RULES]
    for own in benchmark("random", 1, suite=2).tables:
        played.append((own.rule_set, own.players, own.wins, own.mean_place, own.lives_lost))
    assert hashlib.sha256(repr(played).encode()).hexdigest()[:16] == "c1c3bb3e0583cedb"


def test_the_score_is_the_mean_over_rule_sets_of_their_three_tables(command, tmp_path):
    run = command("benchmark", "tactician", "--suite", 2, "--games", 1, "--json", tmp_path / "b")
    record = json.loads((tmp_path / "b").read_text())
    tables, names = record["tables"], [rules.name for rules in RULES]
    assert [(own["rule_set"], own["players"]) for own in tables] == list(
        itertools.product(names, (2, 4, 6))
    )
    shares = [own["wins"] / 120 * own["players"] for own in tables]
    means = [sum(shares[first : first + 3]) / 3 for first in range(0, 36, 3)]
    assert [own["score"] for own in record["rule_sets"]] == pytest.approx(means)
    assert record["low"] < record["score"] == pytest.approx(sum(means) / 12)
    assert record["high"] < 1
    assert [Rules.from_dict(own["rules"]) for own in record["rule_sets"]] == RULES
    assert (record["rules"], record["gap"], record["versions"]["environment"]) == (None, None, 1)
    assert all(name in run.out for name in names)
    assert "…" not in run.out


class Trained:
    """A reader of version 1, for which a test supplies the policy's file."""

    observation_version = 1

    def act_batch(self, observations, masks):
        return masks.argmax(axis=1)


def trained(monkeypatch, rules=None, **training):
    policy = replace(load_agent("champion").policy, rules=rules, training=training)
    own = property(lambda entrant: policy if isinstance(entrant.agent, Trained) else None)
    monkeypatch.setattr(Entrant, "policy", own)
    return Trained()


def test_rules_seen_in_training_are_marked_and_give_the_gap(quick, monkeypatch):
    too_small = replace(Rules.load("mini"), hand_size=3)
    named = [Rules.load(own).to_dict() for own in ("taiwan", "jokers", too_small)]
    sets = {"random_rules": [6585, 7000], "rules": named}
    result = benchmark(trained(monkeypatch, Rules(), rule_sets=sets, opponents=["hard"]), suite=2)
    seen = [own for own in result.rule_sets if own.trained_on]
    assert [own.name for own in seen] == ["standard", "taiwan", "rotating-two-decks"]
    extra = result.training_rule_sets
    assert [own.seed for own in extra] == [None, 6585, 6586, 6588, 6589]  # 6587 is in the suite
    unseen = [own.score for own in result.rule_sets if not own.trained_on]
    gap = sum(own.score for own in (*seen, *extra)) / 8 - sum(unseen) / 9
    assert result.gap.low < result.gap.score == pytest.approx(gap)
    assert result.score == pytest.approx(sum(own.score for own in result.rule_sets) / 12)
    for part in ("| taiwan ‡ |", "| spade-king |", "a gap of", "trained against counter-v1"):
        assert part in result.to_markdown()


@pytest.mark.parametrize("sets", ["all", {"random_rules": [1]}, {"rules": [{"limit": "x"}]}])
def test_a_file_that_is_unclear_about_its_training_is_refused(sets, monkeypatch):
    with pytest.raises(NinetyNineError, match="does not say clearly"):
        benchmark(trained(monkeypatch, rule_sets=sets), suite=2)


def test_a_stopped_run_resumes_on_workers_to_the_same_result(quick):
    def stop(done, total):
        if done > 100:
            raise KeyboardInterrupt

    with pytest.raises(Interrupted) as stopped:
        benchmark(Trained, suite=2, progress=stop)
    assert "not reached" in stopped.value.result.to_markdown()
    resumed = benchmark(Trained, suite=2, resume=stopped.value.result, workers=2)
    assert resumed == benchmark(Trained, suite=2)


def test_an_agent_is_sent_to_workers_once_for_all_rule_sets():
    agent = Trained()
    agent.weights = bytes(10**6)
    [entrant] = enter([(None, agent)], Rules())
    assert len(pack([under_rules(entrant, rules) for rules in RULES])) < 1.2 * 10**6


def test_a_built_in_that_is_already_loaded_plays_as_its_name_does(quick):
    assert benchmark(load_agent("greedy"), suite=2) == benchmark("greedy", suite=2)


@pytest.mark.parametrize(
    ("agent", "suite", "message"),
    [
        ("champion", 2, "reads version 0"),
        ("generalist-v1", 3, "reads version 1"),
        ("greedy", True, "1, 2 or 3"),
    ],
)
def test_what_a_suite_cannot_take_is_refused_before_any_game(agent, suite, message):
    with pytest.raises(NinetyNineError, match=message):
        benchmark(agent, suite=suite, progress=lambda *_: pytest.fail("it began"))
