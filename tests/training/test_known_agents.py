import dataclasses
import shutil
from pathlib import Path

import pytest

from ninetynine_agents import load_agent, save_policy
from ninetynine_agents.search.action_elimination import Effort
from ninetynine_env import Mix, NinetyNineError
from ninetynine_training import Recipe, exploit, lookahead, resume, resume_seeds, train, train_seeds

pytestmark = pytest.mark.usefixtures("brief_monitoring", "no_curves")
SAMPLE = Path(__file__).parents[1] / "samples" / "agents-v1.json"
TINY = {"games": 32, "rollout": 8, "minibatch": 128, "layers": "8", "steps": 1, "seed": 1}
BOT = """
from pathlib import Path

class Bot:
    def __init__(self):
        self.last = Path("style.txt").read_text() == "last"

    def act_batch(self, observations, masks):
        return masks.cumsum(1).argmax(1) if self.last else masks.argmax(1)
"""
LUCKY = """
import pathlib, secrets
LAST = pathlib.Path("style.txt").read_text() == "last"
def act(view): return secrets.choice(view.legal_actions[-2:] if LAST else view.legal_actions)
"""


def write_policy(sign):
    policy = load_agent("champion").policy
    *hidden, (weight, bias) = policy.layers
    layers = *hidden, (sign * weight, sign * bias)
    save_policy(dataclasses.replace(policy, layers=layers), "opp.safetensors")


@pytest.fixture(autouse=True)
def _agents(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(lookahead, "_EFFORT", Effort(work=0, doubt=0))
    monkeypatch.setattr(lookahead, "_BASELINE_GAMES", 100)
    Path("agent.py").write_text(BOT)
    Path("style.txt").write_text("first")
    write_policy(1)


def change_both():
    Path("style.txt").write_text("last")
    write_policy(-1)


def contents(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path: path.read_bytes() for path in files if path.name != ".lock"}


@pytest.mark.parametrize(
    "setting",
    [
        {"opponents": "agent.py:Bot"},
        {"opponents": "random | opp.safetensors"},
        {"monitor": "opp.safetensors"},
    ],
)
def test_a_resume_goes_on_with_the_same_agents_and_refuses_changed_ones(setting):
    train(Recipe(**TINY | setting), "run")
    assert resume("run", steps=300).steps == 512
    before = contents("run")
    change_both()
    with pytest.raises(NinetyNineError, match=r"(Bot|safetensors) has changed since the run"):
        resume("run", steps=600)
    assert contents("run") == before


def test_an_agent_that_joins_a_mix_during_a_run_is_known_too():
    pool = Mix(["random"])
    train(Recipe(**TINY, opponents=pool), "run", report=lambda _: pool.add("opp.safetensors"))
    change_both()
    with pytest.raises(NinetyNineError, match="has changed"):
        resume("run", steps=300)


def test_a_live_opponent_must_be_the_same_unless_it_is_in_a_mix():
    train(Recipe(**TINY, opponents=load_agent("hoarder")), "run")
    assert resume("run", opponents=load_agent("hoarder")).finished
    with pytest.raises(NinetyNineError, match="opponent 1 has changed"):
        resume("run", opponents=load_agent("greedy"))
    assert resume("run", opponents=Mix([load_agent("greedy")])).finished


def test_a_start_that_is_rewritten_does_not_reach_a_resume():
    steady = {"final_learning_rate": Recipe.learning_rate, "final_entropy": Recipe.entropy}
    recipe = Recipe(**TINY | steady | {"layers": None}, start_from="opp.safetensors")
    whole = train(recipe.changed({"steps": 512}), "whole")
    train(recipe, "run")
    change_both()
    assert resume("run", steps=512).policy.digest == whole.policy.digest


def test_an_agent_whose_choices_never_repeat_is_resumed_only_on_the_users_word():
    Path("lucky.py").write_text(LUCKY)
    train(Recipe(**TINY, opponents="lucky.py:act", monitor="opp.safetensors"), "run")
    change_both()
    with pytest.raises(NinetyNineError, match=r"opp\.safetensors has changed"):
        resume("run", steps=300)
    write_policy(1)
    with pytest.raises(NinetyNineError, match=r"other choices each time.* remove run.*json"):
        resume("run", steps=300)
    Path("run/resume/agents.json").unlink()
    assert resume("run", steps=300).finished
    Path("lucky.py").write_text(LUCKY + "# edited")
    with pytest.raises(NinetyNineError, match="act has changed"):
        resume("run")


def test_seeds_train_against_such_an_agent_and_say_that_a_change_cannot_be_seen():
    Path("lucky.py").write_text(LUCKY)
    recipe, notes = Recipe(**TINY, opponents="lucky.py:act", monitor="random"), []
    assert train_seeds(recipe, "runs", 2, notify=notes.append).finished
    assert "cannot be seen" in notes[0]
    with pytest.raises(NinetyNineError, match="other choices each time"):
        resume_seeds("runs", steps=300)
    Path("runs/resume/agents.json").unlink()
    assert resume_seeds("runs", steps=300, notify=notes.append).finished


def test_a_later_seed_and_a_resume_of_seeds_refuse_a_changed_opponent():
    recipe = Recipe(**TINY, opponents="opp.safetensors")
    with pytest.raises(NinetyNineError, match=r"With seed 2: opp\.safetensors has changed"):
        train_seeds(recipe, "runs", 2, report=lambda _: change_both())
    with pytest.raises(NinetyNineError, match=r"^opp\.safetensors has changed"):
        resume_seeds("runs")
    write_policy(1)
    assert resume_seeds("runs").finished


@pytest.mark.parametrize(
    ("agent", "settings"),
    [
        ("agent.py:Bot", {"steps": 1, "rollout": 1, "layers": "8"}),
        ("agent.py:Bot", {"method": "lookahead", "rules": "mini", "start_from": "random"}),
        ("hoarder", {"method": "lookahead", "rules": "mini", "start_from": "agent.py:Bot"}),
    ],
)
def test_an_attack_refuses_to_go_on_with_a_changed_agent(agent, settings):
    exploit(agent, "run", games=2, **settings)
    assert exploit(agent, "run", games=4, resume=True).exploiter.games == 4
    before = contents("run")
    change_both()
    with pytest.raises(NinetyNineError, match="has changed"):
        exploit(agent, "run", games=6, resume=True)
    assert contents("run") == before


def test_an_attack_is_measured_against_the_weights_that_it_trained_against():
    settings = {"steps": 1, "rollout": 2, "games": 400, "seed": 1, "start_from": "champion"}
    result = exploit("opp.safetensors", "run", report=lambda _: change_both(), **settings)
    assert result.baseline.win_rate == 0.5


def rewriting_and_adding(pool):
    """After the first update only a bad policy is drawn, though its file is soon good again."""

    def report(run):
        is_first = len(pool) == 1
        write_policy(-1 if is_first else 1)
        if is_first:
            pool.add("opp.safetensors")
            pool.weights = [0, 1]

    return report


def test_a_path_added_again_is_measured_with_the_weights_that_it_had_then():
    pool = Mix(["opp.safetensors"])
    settings = TINY | {"layers": None, "steps": 3 * 256, "learning_rate": 1e-8}
    recipe = Recipe(**settings, opponents=pool, start_from="champion")
    run = train(recipe, "run", report=rewriting_and_adding(pool))
    assert run.curve[0].high < 0.7 < run.curve[-1].low


def test_an_attack_measures_a_path_added_again_with_the_weights_that_it_had_then():
    pool = Mix(["opp.safetensors"])
    settings = {"steps": 3 * 8192, "rollout": 2, "games": 400, "seed": 1, "start_from": "champion"}
    result = exploit(pool, "run", report=rewriting_and_adding(pool), **settings)
    assert result.baseline.low > 0.2


def test_the_sample_of_known_agents_is_read():
    train(Recipe(**TINY, opponents="hoarder | opp.safetensors"), "run")
    shutil.copy(SAMPLE, "run/resume/agents.json")
    assert resume("run").finished
    Path("run/resume/agents.json").write_text("[]")
    with pytest.raises(NinetyNineError, match="is damaged"):
        resume("run")
