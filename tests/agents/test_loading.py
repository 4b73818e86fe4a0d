"""`load_agent`, policy files, and the `agents` command."""

import dataclasses
import io
import json
import sys
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

from ninetynine_agents import Policy, load_agent, load_policy, save_policy
from ninetynine_agents.bots.catalog import BOTS
from ninetynine_env import Batch, Game, NinetyNineError, Rules, random_rules

SAMPLE = Path(__file__).parents[1] / "samples" / "policy-v1.safetensors"
VIEW = Game(seed=1, first_player=0).view(0)
USERS_CODE = """
from dataclasses import dataclass

def last(view):
    return view.legal_actions[-1]

@dataclass
class Last:
    seed: int | None = None
    def reset(self, seed):
        self.seed = seed
    def act(self, view):
        return last(view)

class Fussy(Last):
    def __init__(self, depth): ...

ready, number = Last(), 7
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The current folder, holding a user's own code."""
    (tmp_path / "my_bots.py").write_text(USERS_CODE)
    (tmp_path / "broken.py").write_text("def act(view:")
    (tmp_path / "quits.py").write_text("raise SystemExit(3)")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield tmp_path
    sys.modules.pop("my_bots", None)


@pytest.mark.parametrize("name", BOTS)
def test_built_in_plays_legally_and_alike_for_one_seed(name):
    def actions(agent):
        game = Game(3, seed=2)
        return [game.play(agent.act(game.view(game.to_play))).action for _ in range(12)]

    assert actions(load_agent(name, seed=5)) == actions(load_agent(name.upper(), seed=5))


def test_levels_name_their_bots():
    levels = [load_agent(level).name for level in ("easy", " Medium", "hard", "expert", "master")]
    assert levels == ["novice", "tactician", "counter", "champion", "search"]
    assert load_agent("expert", rules="nines-high").name == "generalist"
    assert [load_agent("expert", num_players=n).name for n in (4, 5)] == ["champion", "generalist"]


@pytest.mark.parametrize("place", ["my_bots", "my_bots.py", "./my_bots.py "])
@pytest.mark.parametrize("attribute", ["last", "Last", "ready", "ready.act"])
def test_users_function_class_or_object_loads_from_a_module_or_a_file(folder, place, attribute):
    assert load_agent(f"{place}:{attribute}").act(VIEW) == VIEW.legal_actions[-1]


def test_users_agent_is_reset_with_the_seed(folder):
    assert load_agent(folder / "my_bots.py:Last", seed=9).seed == 9


def test_file_is_read_again_after_an_edit_and_finds_the_modules_beside_it(folder, monkeypatch):
    monkeypatch.chdir(folder.parent)
    path = folder / "edited.py"
    for action in (1, 2):
        path.write_text(f"import my_bots\nact = lambda view: my_bots.number + {action}")
        assert load_agent(f"{path}:act").act(VIEW) == 7 + action


def test_an_agent_never_plays_with_the_modules_that_lie_beside_another(folder, monkeypatch):
    for name, action in {"a": 1, "same": 1, "b": 2}.items():
        (folder / name).mkdir()
        (folder / name / "agent.py").write_text("from own_brain import act")
        (folder / name / "own_brain.py").write_text(f"act = lambda view: {action}")
    monkeypatch.setitem(sys.modules, "own_brain", None)
    del sys.modules["own_brain"]
    assert [load_agent(f"{name}/agent.py:act").act(VIEW) for name in ("a", "same")] == [1, 1]
    with pytest.raises(NinetyNineError, match=r"imports own_brain.*another agent's"):
        load_agent("b/agent.py:act")


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("tactican", "Did you mean 'tactician'"),
        ("", "Unknown agent"),
        ("my_bots.py", "as in my_bots.py:MyAgent"),
        ("my_bots.py:Lsat", "Did you mean '[Ll]ast'"),
        ("my_bots:Fussy", "must take no arguments"),
        ("my_bots:number", "7 is not an agent"),
        ("absent.py:act", "no file absent.py"),
        ("absent:act", "No module named 'absent'"),
        ("broken.py:act", "SyntaxError.*line 1"),
        ("quits.py:act", "SystemExit"),
        ("runs/absent", "no run folder or policy file at runs/absent"),
        (".", "holds no policy.safetensors"),
        ("absent.safetensors", "no policy file"),
        (None, "None is not an agent"),
        pytest.param("x" * 10_000 + "\0", "Unknown agent", id="long"),
    ],
)
def test_wrong_source_is_refused_with_the_cause(folder, source, cause):
    with pytest.raises(NinetyNineError, match=cause):
        load_agent(source)


def test_agent_refuses_a_view_that_it_cannot_act_on():
    agent, game = load_agent("tactician"), Game(rules="jacks-zero", first_player=0)
    for view, cause in ((game.view(1), "not seat 1's turn"), (game.view(0), "card J"), (3, "View")):
        with pytest.raises(NinetyNineError, match=cause):
            agent.act(view)
    with pytest.raises(NinetyNineError, match="masks must be"):
        agent.act_batch(VIEW.observation[None], VIEW.action_mask[None, 1:])


def test_sample_policy_plays_its_networks_best_legal_action_from_a_file_or_a_runs_folder(tmp_path):
    observations, masks = Batch(200, seed=1).observe()
    stored = safetensors.numpy.load_file(SAMPLE)
    hidden = np.maximum(observations @ stored["layers.0.weight"].T + stored["layers.0.bias"], 0)
    scores = hidden @ stored["layers.1.weight"].T + stored["layers.1.bias"]
    policy = load_policy(SAMPLE)
    assert (policy.rules, policy.training) == (Rules(), {"opponents": ["random"]})
    save_policy(policy, tmp_path / "run" / "policy.safetensors")
    for source in (SAMPLE, str(SAMPLE), tmp_path / "run", policy):
        actions = load_agent(source).act_batch(observations, masks)
        assert np.array_equal(actions, np.where(masks, scores, -np.inf).argmax(1))


def test_policy_for_other_rules_is_refused_unless_it_fits_and_the_user_insists():
    with pytest.raises(NinetyNineError, match=r"card J: \+10, not \+0.*allow_other_rules"):
        load_agent(SAMPLE, rules="jacks-zero")
    agent = load_agent(SAMPLE, rules="jacks-zero", allow_other_rules=True)
    view = Game(rules="jacks-zero", first_player=0).view(0)
    assert agent.act(view) in view.legal_actions
    with pytest.raises(NinetyNineError, match="14 actions and these rules have 15"):
        load_agent(SAMPLE, rules="plus-minus-ten", allow_other_rules=True)


def rewritten(tensors=None, **changes):
    with safetensors.safe_open(SAMPLE, "numpy") as file:
        description = json.loads(file.metadata()["ninetynine"]) | changes
    stored = safetensors.numpy.load_file(SAMPLE) | (tensors or {})
    return safetensors.numpy.save(stored, {"ninetynine": json.dumps(description)})


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lambda whole: b"", "not a whole safetensors file"),
        (lambda whole: whole[:-1], "not a whole safetensors file"),
        (lambda whole: b"version https://git-lfs.github.com/spec/v1", "not a whole safetensors"),
        (lambda whole: whole[:-4] + bytes([whole[-4] ^ 1]) + whole[-3:], "hash differs"),
        (lambda whole: safetensors.numpy.save({"w": np.zeros(3)}), "not a ninetynine policy"),
        (lambda whole: rewritten(format=4), "format version 4.*Upgrade"),
        (lambda whole: rewritten(observation_version=3), "observation version 3"),
        (lambda whole: rewritten(activation="tanh"), "hash differs"),
        (lambda whole: rewritten(activation="gelu"), "Unknown activation"),
        (lambda whole: rewritten(rules={"presets": "mini"}), "its rules have 5"),
        (lambda whole: rewritten({"layers.0.bias": np.zeros(4)}), "no float32 tensor"),
        (lambda whole: rewritten({"layers.0.bias": np.zeros(3, "f4")}), "Layer 0 should take"),
        (lambda whole: rewritten({"layers.0.bias": np.full(4, np.nan, "f4")}), "not finite"),
    ],
)
def test_damaged_foreign_or_newer_policy_file_is_refused_by_name(tmp_path, content, cause):
    path = tmp_path / "bad.safetensors"
    path.write_bytes(content(SAMPLE.read_bytes()))
    with pytest.raises(NinetyNineError, match=f"bad.safetensors: .*{cause}"):
        load_agent(path)


def test_training_notes_that_cannot_be_saved_are_refused_before_any_file_is_made(tmp_path):
    policy = Policy(load_policy(SAMPLE).layers, Rules(), training={"when": object()})
    with pytest.raises(NinetyNineError, match="training notes"):
        save_policy(policy, tmp_path / "policy.safetensors")
    assert list(tmp_path.iterdir()) == []


def test_a_policy_of_lists_and_a_presets_name_equals_one_of_arrays(tmp_path):
    sample = load_policy(SAMPLE)
    lists = [[weight.tolist(), bias.tolist()] for weight, bias in sample.layers]
    save_policy(Policy(lists, "standard", sampled=np.False_), tmp_path / "lists.safetensors")
    saved = load_policy(tmp_path / "lists.safetensors")
    assert (saved.digest, saved.rules) == (sample.digest, Rules())


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"layers": [(np.full((14, 128), 1e39), np.zeros(14))]}, "too large for float32"),
        ({"layers": [(np.zeros((14, 128)), [1e39] * 14)]}, "too large for float32"),
        ({"layers": [(np.zeros((14, 128), complex), np.zeros(14))]}, "pairs of a weight"),
        ({"layers": [np.zeros((14, 128))]}, "pairs of a weight"),
        ({"layers": [([[1, 2], [3]], [1, 2])]}, "pairs of a weight"),
        ({"layers": None}, "pairs of a weight"),
        ({"sampled": "no"}, "sampled must be True or False"),
        ({"training": "long"}, "training must be a dict"),
        ({"cautions": "Mind."}, "cautions must be a list"),
    ],
)
def test_a_policy_that_could_not_be_loaded_again_cannot_be_made(changes, cause):
    with pytest.raises(NinetyNineError, match=cause):
        Policy(**{"layers": load_policy(SAMPLE).layers, "rules": None} | changes)


@pytest.mark.filterwarnings("ignore:overflow")
def test_a_policy_whose_scores_overflow_does_not_play():
    agent = load_agent(Policy([(np.full((14, 128), 3e38), np.zeros(14))], None))
    with pytest.raises(NinetyNineError, match="overflow float32"):
        agent.act(VIEW)


def test_only_a_policy_is_saved_and_only_if_it_can_be_read_back(tmp_path, monkeypatch):
    with pytest.raises(NinetyNineError, match=r"takes a Policy, not PolicyAgent.*export_onnx"):
        save_policy(load_agent("champion"), tmp_path / "policy.safetensors")
    policy = load_policy(SAMPLE)
    monkeypatch.setattr("ninetynine_agents.policies.policy_file.MAX_BYTES", 100)
    with pytest.raises(NinetyNineError, match="at most 100"):
        save_policy(policy, tmp_path / "policy.safetensors")
    assert list(tmp_path.iterdir()) == []


def test_agents_command_lists_every_bot_with_its_level(command):
    rows = [line.split()[:2] for line in command("agents").out.splitlines()]
    assert set(BOTS) <= {row[0] for row in rows if row}
    assert ["novice", "easy"] in rows
    assert ["champion", "expert"] in rows


def trained_on(**rule_sets):
    """As `train` describes a policy of version 1, whose shape fits any rules."""
    return dataclasses.replace(load_agent("generalist").policy, training={"rule_sets": rule_sets})


@pytest.mark.parametrize(
    ("notes", "rules"),
    [
        ({"rules": [Rules.load("taiwan").to_dict()]}, "taiwan"),
        ({"rules": [], "random_rules": [5, 6]}, random_rules(5)),
    ],
)
def test_a_policy_of_version_1_that_met_one_rule_set_is_refused_under_another(notes, rules):
    policy, view = trained_on(**notes), Game(2, seed=1, first_player=0).view(0)
    with pytest.raises(NinetyNineError, match=r"trained under other rules.*allow-other-rules"):
        load_agent(policy)
    with pytest.raises(NinetyNineError, match="loaded for other rules"):
        load_agent(policy, rules=rules).act(view)
    assert load_agent(policy, allow_other_rules=True).act(view) in view.legal_actions


def test_a_game_that_release_0_2_saved_against_such_a_policy_goes_on(command, folder, monkeypatch):
    [sample] = SAMPLE.parent.glob("release-0.2/data-folder/saves/*.json")
    save = json.loads(sample.read_text())
    save["computers"][0] = "standard.safetensors"
    save_policy(trained_on(rules=[Rules().to_dict()]), save["computers"][0])
    (folder / "saves").mkdir()
    (folder / "saves" / sample.name).write_text(json.dumps(save))
    monkeypatch.setenv("NINETYNINE_DATA_DIR", str(folder))
    monkeypatch.setattr("sys.stdin", io.StringIO())
    run = command("play", "--resume", "--plain")
    assert run.code == 0, run.err
    assert "taiwan" in run.out


def test_a_policy_that_met_several_rule_sets_plays_any():
    policy = trained_on(rules=[Rules.load("taiwan").to_dict()], random_rules=[5, 6])
    view = Game(2, seed=1, first_player=0).view(0)
    assert load_agent(policy).act(view) in view.legal_actions
