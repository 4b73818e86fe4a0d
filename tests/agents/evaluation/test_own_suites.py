import json

import pytest
from scipy import stats

from ninetynine_agents import Interrupted, arena, benchmark, load_agent, match
from ninetynine_agents.evaluation.suites import suite_of
from ninetynine_agents.policies.provenance import RulesMet
from ninetynine_env import Mix, NinetyNineError, Rules, random_rules, split_rules

TEST = split_rules(0, 6, seed=1, generation=2)[1]


def test_a_match_under_a_mix_weighs_its_rules():
    agents = ["tactician", "greedy"]
    alone = [match(agents, 20_000, 1, own).entrants[0] for own in ("thirty-three", "mini")]
    result = match(agents, 20_000, 2, "thirty-three=3 | mini")
    for name, slack in ("win_rate", 0.015), ("lives_lost", 0.15):
        due = 0.75 * getattr(alone[0], name) + 0.25 * getattr(alone[1], name)
        assert getattr(result.entrants[0], name) == pytest.approx(due, abs=slack)
    assert result.entrants == match(agents, 20_000, 2, Mix({"thirty-three": 3, "mini": 1})).entrants
    assert json.loads(json.dumps(result.to_dict()))["rules"]["weights"] == [3, 1]


def test_every_seating_of_a_deal_has_the_same_rules():
    assert match(["counter", "counter"], 500, 1, TEST).entrants[0].win_rate == 0.5


def test_an_arena_takes_a_mix_and_any_kind_of_agent():
    result = arena(["expert", lambda view: view.legal_actions[0]], 3, 24, 1, "standard | lobo-77")
    assert result.ranking[0].name == "generalist"
    assert "lobo-77" in result.to_markdown()


def test_a_match_under_a_mix_resumes_only_under_the_same_mix():
    def stop(done, total):
        if done:
            raise KeyboardInterrupt

    agents = ["counter", "random"]
    with pytest.raises(Interrupted) as stopped:
        match(agents, 10_000, 1, TEST, progress=stop)
    resumed = match(agents, 10_000, 1, TEST, resume=stopped.value.result)
    assert resumed.entrants == match(agents, 10_000, 1, TEST).entrants
    with pytest.raises(NinetyNineError, match="another run"):
        match(agents, 10_000, 1, TEST[1:], resume=stopped.value.result)


def test_a_policy_for_one_rule_set_is_refused_a_mix():
    with pytest.raises(NinetyNineError, match="other rules"):
        match(["champion", "random"], 2, 1, "standard | threes-hold")


def test_the_interval_of_an_own_suite_is_over_its_rule_sets():
    result = benchmark("tactician", 1200, suite=TEST, players=2)
    scores = [own.score for own in result.rule_sets]
    expected = stats.ttest_1samp(scores, 0).confidence_interval()
    assert (result.low, result.high) == pytest.approx(expected)
    assert result.over_deals.score == result.score
    assert result.over_deals.low > result.low
    assert {own.opponent for own in result.tables} == {"counter"}
    assert benchmark("tactician", 1200, suite=TEST[::-1], players=2).suite == result.suite


def test_the_command_takes_a_folder_and_an_opponent(command, tmp_path):
    for name, text in {"a.toml": "limit = 50", "b.TOML": 'presets = "ono-99"', "c.md": "#"}.items():
        (tmp_path / name).write_text(text)
    words = "benchmark", "counter", "--suite", str(tmp_path), "--opponent", "random", "--games", "9"
    for _ in range(2):  # the report replaces its own kind
        outcome = command(*words, "--markdown", str(tmp_path / "report.md"))
        assert outcome.code == 0
        assert "over 2 rule sets" in " ".join(outcome.out.split())


def test_a_report_knows_the_rules_that_a_policy_met_by_their_content():
    met = Rules.from_dict(random_rules(5, generation=2).to_dict() | {"name": "renamed"})
    result = benchmark("generalist-v2", 2, suite=[met, "ono-99"], players=2)
    assert [own.trained_on for own in result.rule_sets] == [True, False]


def test_suite_3_is_new_to_its_opponent():
    suite = suite_of(3, None, None)
    met = RulesMet.of("it", load_agent("generalist-v2").policy.training).digests
    assert len(met) > 4000
    assert not met & {own.rules.digest for own in suite.rule_sets}
    for own in suite.rule_sets:
        assert own.rules == (random_rules(own.seed, 2) if own.seed else Rules.load(own.name))


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"suite": 4}, "1, 2 or 3"),
        ({"suite": []}, "1 to 2,000"),
        ({"suite": ["standard", Rules(name="same")]}, "play alike"),
        ({"suite": "ono-99=2 | mini"}, "weights"),
        ({"suite": 2, "opponent": "random"}, "its own opponents"),
        ({"suite": ["mini"], "players": 6}, "cannot seat 6"),
    ],
)
def test_a_suite_that_makes_no_sense_is_refused(settings, cause):
    with pytest.raises(NinetyNineError, match=cause):
        benchmark("random", **settings)
