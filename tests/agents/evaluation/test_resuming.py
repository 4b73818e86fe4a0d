import functools
import json
import secrets
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from ninetynine_agents import EntrantError, Interrupted, RunError, arena, benchmark, match
from ninetynine_agents.evaluation.entrants import enter
from ninetynine_agents.evaluation.schedule import Lineup
from ninetynine_env import NinetyNineError, Rules

SAMPLES = Path(__file__).parents[2] / "samples"
ONE_LIFE = Rules(lives=1)
RUNS = {
    "match": functools.partial(match, ["novice", "greedy"], 12_000, rules=ONE_LIFE),
    "precision": functools.partial(match, ["novice", "greedy"], precision=0.007, rules=ONE_LIFE),
    "arena": functools.partial(arena, ["novice", "greedy"], games=5000, rules=ONE_LIFE),
    "benchmark": functools.partial(benchmark, "novice", 24),
}


def stopped(run, after=100, **arguments):
    def press_ctrl_c(done, total):
        if after <= done < total:
            raise KeyboardInterrupt

    with pytest.raises(Interrupted) as stop:
        run(seed=1, progress=press_ctrl_c, **arguments)
    return stop.value.result


@pytest.mark.parametrize("kind", RUNS)
def test_a_resumed_run_ends_as_if_it_had_never_stopped(kind, tmp_path):
    partial, reports = stopped(RUNS[kind]), []
    partial.save(tmp_path / "partial.json")
    resumed = RUNS[kind](resume=tmp_path / "partial.json", progress=lambda *at: reports.append(at))
    assert partial.partial
    assert (partial.games, resumed.games) in reports
    assert resumed == RUNS[kind](seed=1)
    assert (resumed.partial, resumed.checkpoint) == (False, None)


@pytest.mark.parametrize("kind", ["match", "arena", "benchmark"])
def test_a_run_stopped_before_any_game_claims_nothing(kind, tmp_path):
    result = stopped(RUNS[kind], after=0)
    result.save(tmp_path / "empty.json")
    assert result.games == 0
    assert RUNS[kind](resume=result) == RUNS[kind](seed=1)


@pytest.mark.parametrize("kind", ["match", "arena"])
def test_a_partial_result_of_format_1_can_be_resumed(kind):
    assert RUNS[kind](resume=SAMPLES / f"{kind}-partial-v1.json") == RUNS[kind](seed=1)


class Tiring:
    """It raises once `patience` has run out, which a test can put right without changing it."""

    patience = 1

    def act(self, view): ...

    def act_batch(self, observations, masks):
        assert Tiring.patience, "tired"
        return masks.argmax(axis=1)


@pytest.mark.parametrize(
    "run",
    [
        functools.partial(match, [Tiring, "greedy"], 3000, 1, ONE_LIFE),
        functools.partial(arena, [Tiring], 2, 3000, 1, ONE_LIFE),
        functools.partial(benchmark, Tiring, 1),
    ],
)
def test_an_entrant_that_raises_late_leaves_the_finished_games(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(EntrantError, match="tired") as stop:
        run(progress=lambda done, total: monkeypatch.setattr(Tiring, "patience", not done))
    assert stop.value.result.partial
    assert stop.value.result.games > 0
    monkeypatch.setattr(Tiring, "patience", 1)
    assert run(resume=stop.value.result) == run()


def test_a_replay_that_cannot_be_saved_leaves_the_finished_games(tmp_path):
    def block_the_folder(done, total):
        if done:
            (tmp_path / "games").rename(tmp_path / "moved")
            (tmp_path / "games").touch()

    with pytest.raises(RunError, match="games") as stop:
        match(
            [lambda view: view.legal_actions[0], "greedy"],
            96,
            rules=ONE_LIFE,
            save_games=tmp_path / "games",
            keep=60,
            progress=block_the_folder,
        )
    assert stop.value.result.games == len(list((tmp_path / "moved").iterdir())) > 0


def test_ctrl_c_during_the_fit_keeps_every_game(command, tmp_path, monkeypatch):
    def press_ctrl_c(*_):
        raise KeyboardInterrupt

    saved, picture = tmp_path / "a.json", tmp_path / "a.png"
    line = "arena", "greedy", "--games", 100, "--json", saved, "--plot", picture
    with monkeypatch.context() as patch:
        patch.setattr("ninetynine_agents.evaluation.scores._resampled", press_ctrl_c)
        run = command(*line, "--seed", 1)
    assert (run.code, picture.exists()) == (130, False)
    assert "before its ratings were fitted" in run.out
    reports = []
    resumed = arena(["greedy"], games=100, resume=saved, progress=lambda *at: reports.append(at))
    assert reports == [(100, 100)]
    assert resumed == arena(["greedy"], games=100, seed=1)


def test_a_sample_of_games_is_not_begun_again(tmp_path):
    run = functools.partial(RUNS["match"], save_games=tmp_path, keep=3)
    assert run(resume=stopped(run)).saved_games == len(list(tmp_path.iterdir())) == 3


@pytest.mark.parametrize(
    "change",
    [{"agents": ["novice", "hoarder"]}, {"games": 14_000}, {"seed": 2}, {"rules": "standard"}],
)
def test_another_run_cannot_be_resumed(change):
    same = {"agents": ["greedy", "novice"], "games": 12_000, "rules": ONE_LIFE}
    with pytest.raises(NinetyNineError, match="from another run"):
        match(**same | change, resume=SAMPLES / "match-partial-v1.json")


def test_an_agent_whose_file_was_edited_cannot_be_resumed(tmp_path):
    source = tmp_path / "mine.py"
    source.write_text("def play(view): return view.legal_actions[0]")
    run = functools.partial(match, [f"{source}:play", "greedy"], 100, rules=ONE_LIFE)
    partial = stopped(run, after=1)
    assert run(resume=partial).games == 100
    source.write_text("def play(view): return view.legal_actions[-1]")
    with pytest.raises(NinetyNineError, match="from another run"):
        run(resume=partial)


READER = """
from pathlib import Path

class Bot:
    def __init__(self):
        self.pick = int(Path(__file__).with_name("pick").read_text())

    def act(self, view):
        return view.legal_actions[self.pick]
"""


@pytest.mark.parametrize(
    "run",
    [
        lambda bot, **rest: match([bot, "greedy"], 40, rules=ONE_LIFE, **rest),
        lambda bot, **rest: match([bot, "greedy"], precision=0.2, rules=ONE_LIFE, **rest),
        lambda bot, **rest: arena([bot], games=40, rules=ONE_LIFE, **rest),
        lambda bot, **rest: benchmark(bot, 1, **rest),
    ],
)
def test_an_agent_that_reads_a_changed_file_cannot_be_resumed(run, tmp_path):
    (tmp_path / "bot.py").write_text(READER)
    (tmp_path / "pick").write_text("0")
    run = functools.partial(run, f"{tmp_path}/bot.py:Bot")
    partial = stopped(run, after=1)
    (tmp_path / "pick").write_text("-1")
    with pytest.raises(NinetyNineError, match="Bot does not play as it did"):
        run(resume=partial)
    (tmp_path / "pick").write_text("0")
    assert not run(resume=partial).partial


def test_an_agent_whose_choices_never_repeat_cannot_be_resumed():
    def play(view):
        return secrets.choice(view.legal_actions)

    run = functools.partial(match, [play, "greedy"], 80, rules=ONE_LIFE)
    with pytest.raises(NinetyNineError, match="makes other choices each time"):
        run(resume=stopped(run, after=1))


@pytest.mark.parametrize("kind", RUNS)
def test_every_result_on_the_way_can_be_resumed(kind, monkeypatch):
    monkeypatch.setattr("ninetynine_agents.evaluation.runner.SECONDS_BETWEEN_PARTIALS", 0)
    partials = []
    whole = RUNS[kind](seed=1, on_partial=partials.append)
    assert 0 == partials[0].games < partials[-1].games < whole.games
    assert RUNS[kind](resume=partials[0]) == RUNS[kind](resume=partials[-1]) == whole


def test_a_slow_table_plays_shorter_shards_with_the_same_result(monkeypatch):
    agents = [lambda view: view.legal_actions[0], "novice"]
    lineup = Lineup.of(enter([(None, own) for own in agents], ONE_LIFE), [0, 1], 1, 1000)
    paces = (0, 0), (10, 600), (10, 30), (10, 1), (100, 0.5), (10, 0.001)
    assert [lineup.paced(*pace).shard_games for pace in paces] == [2, 2, 10, 48, 100, 240]
    paced = match(agents, 100, 1, ONE_LIFE)
    monkeypatch.setattr(Lineup, "paced", lambda self, *_: self)
    assert match(agents, 100, 1, ONE_LIFE) == paced


class Lucky:
    """Its play depends on its own generator, on numpy's, and on all that it has been asked."""

    asked = 0

    def reset(self, seed):
        self.luck, self.calls = np.random.default_rng(seed), 0
        np.random.seed(seed)

    def act_batch(self, observations, masks):
        Lucky.asked, self.calls = Lucky.asked + 1, self.calls + 1
        noise = self.luck.random(masks.shape) + np.random.random(masks.shape)
        return ((1 + noise * self.calls % 1) * masks).argmax(axis=1)


def test_a_kill_within_a_slow_agents_shard_loses_none_of_its_moves(tmp_path, monkeypatch):
    def kill(result):
        result.save(tmp_path / "partial.json")
        if Lucky.asked > whole_calls - 5:
            raise SystemExit

    def calls_of(function, *arguments, **keywords):
        Lucky.asked = 0
        return function(*arguments, **keywords), Lucky.asked

    monkeypatch.setattr("platformdirs.user_cache_path", lambda *_, **__: tmp_path)
    run = functools.partial(match, [Lucky, "novice", "generalist"], 60, rules=ONE_LIFE)
    whole, whole_calls = calls_of(run, seed=1)
    _, before_any_game = calls_of(stopped, run, after=0)
    monkeypatch.setattr("ninetynine_agents.evaluation.shards.SHARD_SECONDS", 0)
    monkeypatch.setattr("ninetynine_agents.evaluation.runner.SECONDS_BETWEEN_PARTIALS", 0)
    with pytest.raises(SystemExit):
        calls_of(run, seed=1, on_partial=kill)
    assert whole_calls > before_any_game + 10
    assert calls_of(run, resume=tmp_path / "partial.json") == (whole, before_any_game + 4)
    assert not list((tmp_path / "shards").iterdir())


def test_a_partial_result_replaces_only_one_that_is_no_further_along(tmp_path):
    early, late = stopped(RUNS["match"], after=0), stopped(RUNS["match"])
    finished = replace(early, partial=False)
    for kept, refused in (early, None), (late, early), (finished, late):
        kept.save(path := tmp_path / "result.json")
        if refused:
            with pytest.raises(NinetyNineError, match="finished or further along"):
                refused.save(path)
        assert json.loads(path.read_text()) == kept.to_dict()


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda record: record.update(format="ninetynine-arena"), "is not a match result"),
        (lambda record: record.update(version=2), "Upgrade"),
        (lambda record: record.update(checkpoint=None), "only a partial run"),
        (lambda record: record.update(seed="1"), "damaged"),
        (lambda record: record["checkpoint"].update(tallies=[]), "damaged"),
        (lambda record: record["checkpoint"]["tallies"][0].update(sampled=2**70), "damaged"),
        (lambda record: record["checkpoint"]["tallies"][0].update(deals=5), "damaged"),
        (lambda record: record["checkpoint"]["tallies"][0].update(moves="x"), "damaged"),
        (lambda record: record["checkpoint"]["tallies"][0].pop("rankings"), "damaged"),
    ],
)
def test_a_damaged_result_is_refused(damage, message, tmp_path):
    record = json.loads((SAMPLES / "match-partial-v1.json").read_text())
    damage(record)
    (tmp_path / "damaged.json").write_text(json.dumps(record))
    with pytest.raises(NinetyNineError, match=message):
        RUNS["match"](resume=tmp_path / "damaged.json")
