"""Naming a file reads it, and an assignment plays or raises."""

import copy
import pickle
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium.wrappers.vector import RecordEpisodeStatistics

from ninetynine_agents import Policy, load_agent, save_policy
from ninetynine_env import Game, Mix, NinetyNineError
from support.playing import ID, assert_same, single, single_trace, vector, vector_trace

READS = "SIDE = int(open('side.txt').read())\n"
PLAYS = "def act(view):\n    return view.legal_actions[SIDE]\n"
CLASS = """
class Bot:
    def __init__(self):
        self.side = int(open("side.txt").read())

    def act(self, view):
        return view.legal_actions[self.side]
"""


def by_side(side):
    return lambda view: view.legal_actions[side]


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Make every kind of file play its lowest legal action (0) or its highest (-1)."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    (tmp_path / "reading.py").write_text(READS + PLAYS + CLASS)
    (tmp_path / "beside.py").write_text("from own_side import SIDE\n" + PLAYS)

    def write(side):
        layer = np.zeros((14, 128)), np.arange(14) * (1 if side else -1)
        save_policy(Policy([layer], "standard"), "run/policy.safetensors")
        (tmp_path / "side.txt").write_text(str(side))
        (tmp_path / "own_side.py").write_text(f"SIDE = {side:+}\n{PLAYS}")

    yield write
    sys.modules.pop("own_side", None)


def seeded_trace(envs):
    envs.reset(seed=1)
    return vector_trace(envs, 20)


NAMES = ["run/policy.safetensors", "run", "own_side.py:act", "own_side:act", "beside.py:act"]


@pytest.mark.parametrize("name", [*NAMES, "reading.py:act", "reading.py:Bot"])
def test_naming_a_file_again_reads_it_again(name, write):
    write(0)
    envs, pooled = vector(4, opponents=[name]), vector(4, opponents=[pool := Mix([name])])
    low, high = (seeded_trace(vector(4, opponents=[by_side(side)])) for side in (0, -1))
    write(-1)
    assert seeded_trace(envs) == low != high
    envs.set_attr("opponents", [name])
    assert seeded_trace(envs) == seeded_trace(vector(4, opponents=[name])) == high
    pool.add(name, weight=0)
    assert seeded_trace(pooled) == low
    write(0)
    pool.weights = [0, 1]
    assert seeded_trace(pooled) == high


def test_a_module_that_the_program_imported_is_the_one_that_plays(write, monkeypatch):
    write(0)
    monkeypatch.syspath_prepend(".")
    __import__("own_side").SIDE = -1
    view = Game(seed=1, first_player=0).view(0)
    assert [load_agent("own_side:act").act(view) for _ in "12"] == [view.legal_actions[-1]] * 2


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
@pytest.mark.parametrize("name", ["reading.py:act", "reading.py:Bot"])
def test_a_copy_keeps_the_agent_that_was_read(name, clone, write):
    write(0)
    envs = vector(3, opponents=[name])
    envs.reset(seed=1)
    write(-1)
    load_agent(name)
    assert vector_trace(clone(envs), 20) == vector_trace(envs, 20)


class Drawing:
    def reset(self, seed):
        self.generator = np.random.default_rng(seed)

    def act_batch(self, observations, masks):
        return (self.generator.random(masks.shape) * masks).argmax(1)


def test_a_newcomer_is_seeded_and_a_seeded_reset_plays_as_in_a_new_environment():
    envs = vector(4, opponents=[Drawing], episode="hand")
    first = seeded_trace(envs)
    envs.opponents = [Drawing]
    vector_trace(envs)
    assert seeded_trace(envs) == first


@pytest.mark.parametrize(
    "change", [lambda own: own.__setitem__(0, "random"), lambda own: own.append("random")]
)
def test_the_list_of_opponents_cannot_be_changed_in_place(change):
    env = single(opponents=(given := ["hoarder"]))
    change(given)
    with pytest.raises(NinetyNineError, match="Assign a new list"):
        change(env.opponents)
    assert env.opponents == copy.deepcopy(env).opponents == ["hoarder"]


def test_a_setting_assigned_to_a_wrapper_plays_or_raises():
    env, twin = gymnasium.make(ID), single(opponents=["greedy"])
    envs = RecordEpisodeStatistics(vector(2))
    for wrapper in env, envs:
        wrapper.opponents = ["greedy"]
        assert wrapper.opponents == wrapper.unwrapped.opponents == ["greedy"]
        with pytest.raises(NinetyNineError, match="rules cannot be changed"):
            wrapper.rules = "mini"
    assert_same(env.reset(seed=1), twin.reset(seed=1))
    assert single_trace(env) == single_trace(twin)


def test_a_wrappers_own_attributes_and_those_of_other_environments_stay_their_own():
    class Numbering(gymnasium.Wrapper):
        def __init__(self, env):
            super().__init__(env)
            self.episode = 0

    class Mixin:
        rules = "mine"

    class Mixed(gymnasium.Wrapper, Mixin):
        pass

    env, other = Numbering(gymnasium.make(ID)), gymnasium.make("CartPole-v1")
    env.episode += 1
    assert (env.episode, env.unwrapped.episode) == (1, "game")
    assert not hasattr(other, "opponents")
    other.opponents = 3
    assert (other.opponents, hasattr(other.unwrapped, "opponents")) == (3, False)
    assert Mixed(other).rules == "mine"


def test_call_answers_as_in_sync_vector_env():
    native, sync = (
        vector(3, render_mode="ansi", vectorization_mode=mode)
        for mode in ("vector_entry_point", "sync")
    )
    for envs in native, sync:
        envs.set_attr("opponents", ["hoarder"] * 3)
        envs.reset(seed=1)
        envs.step(np.stack(envs.call("action_masks")).argmax(1))
    methods = "action_masks", "view", "replay", "render"
    for name in *methods, "opponents", "rules", "episode", "action_space", "observation_space":
        assert_same(native.call(name), sync.call(name))
        assert_same(native.get_attr(name), sync.get_attr(name))
    with pytest.raises(AttributeError, match="Did you mean 'action_masks'"):
        native.call("action_mask")


@pytest.mark.filterwarnings("error")
def test_minaris_option_goes_on_with_the_next_hand():
    env, twin = single(episode="hand"), single(episode="hand")
    for each in env, twin:
        each.reset(seed=1)
        single_trace(each)
    assert_same(env.reset(options={"minari_autoseed": False}), twin.reset())
    assert sum(env.view().lives) < 6
