import copy
import functools
import pickle

import gymnasium
import numpy as np
import pytest
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.evaluation import evaluate_policy
from sb3_contrib.common.maskable.utils import get_action_masks, is_masking_supported
from sb3_contrib.common.wrappers import ActionMasker
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv, VecMonitor

from ninetynine_env import Mix, NinetyNineError, Rules
from ninetynine_training.sb3_env import make_sb3_env
from support.playing import ID, WIDE_TABLES, Counting, assert_same, legal_choices, single

WIDE = [{"version": 1, "num_players": players, "rules": rules} for players, rules in WIDE_TABLES]


def highest(view):
    return view.legal_actions[-1]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "settings", [{}, {"opponents": ["random"] * 3, "episode": "hand"}, *WIDE], ids=str
)
def test_the_single_environment_passes_the_checker(settings):
    check_env(single(**settings))


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"opponents": ["random", highest, "novice"], "episode": "hand"},
        {"opponents": ["random"], "rules": Rules(lives=1, max_moves=9), "on_illegal": "random"},
        {
            "version": 1,
            "opponents": Mix(["random", highest, Counting()]),
            "rules": Mix(["taiwan", "standard"]),
            "num_players": Mix([2, 6]),
        },
        *WIDE,
    ],
    ids=["default", "hands", "short games", "mixes", *map(str, WIDE_TABLES)],
)
def test_it_agrees_step_for_step_with_dummy_vec_env(settings):
    native = make_sb3_env(4, seed=3, **settings)
    dummy = DummyVecEnv([functools.partial(single, **settings)] * 4)
    dummy.seed(3)
    assert_same(native.reset(), dummy.reset())
    generator, episodes = np.random.default_rng(1), 0
    for _ in range(120):
        assert_same(get_action_masks(native), get_action_masks(dummy))
        assert_same(native.reset_infos, dummy.reset_infos)
        anything = generator.random((4, 1)) < 0.08
        actions = legal_choices(native.action_masks() | anything, generator)
        result = native.step(actions)
        episodes += sum(info.pop("is_success", None) is not None for info in result[3])
        assert_same(result, dummy.step(actions))
    assert episodes >= 4
    assert_same(native.reset(), dummy.reset())


@pytest.mark.parametrize("episode", ["game", "hand"])
def test_success_is_an_episode_that_another_player_lost(episode):
    venv = make_sb3_env(32, ["hoarder"], seed=1, episode=episode)
    venv.reset()
    outcomes = set()
    for _ in range(80):
        _, rewards, dones, infos = venv.step(venv.action_masks().argmax(1))
        for index in np.flatnonzero(dones):
            outcomes.add((infos[index]["is_success"], infos[index]["won"], rewards[index]))
    assert {(False, False, -1), (True, True, 1)} <= outcomes
    assert outcomes - {(False, False, -1), (True, True, 1)} == (
        {(True, False, 1)} if episode == "hand" else set()
    )


def test_a_seed_and_options_are_used_by_one_reset():
    venv, dummy = make_sb3_env(3), DummyVecEnv([single] * 3)
    for each in venv, dummy:
        each.seed(5)
        each.set_options([{"first_player": 0}, {}, {"first_player": 1}])
    first = venv.reset()
    assert_same(first, dummy.reset())
    second = venv.reset()
    assert_same(second, dummy.reset())
    assert not np.array_equal(first, second)


def test_it_answers_what_the_library_asks_of_a_vec_env():
    venv = make_sb3_env(3, seed=1, render_mode="rgb_array")
    venv.reset()
    assert is_masking_supported(venv)
    assert not venv.has_attr("no_such_name")
    assert venv.env_is_wrapped(gymnasium.Wrapper, [0, 2]) == [False, False]
    assert_same(venv.env_method("action_masks", indices=1), [venv.action_masks()[1]])
    assert venv.render().shape == (2 * 608, 2 * 928, 3)
    venv.set_attr("note", 7)
    assert venv.get_attr("note") == [7, 7, 7]
    with pytest.raises(NinetyNineError, match="set one for all"):
        venv.set_attr("note", 8, indices=0)


def test_its_metadata_methods_and_attributes_are_those_of_dummy_vec_env():
    venv = make_sb3_env(3, render_mode="ansi")
    dummy = DummyVecEnv([functools.partial(single, render_mode="ansi")] * 3)
    answers = []
    for each in venv, dummy:
        each.seed(1)
        each.reset()
        each.step(get_action_masks(each).argmax(1))
        answers.append(
            [
                each.metadata,
                each.get_attr("action_masks")[2](),
                *(each.env_method(name, indices=[2, 0]) for name in ("view", "replay", "render")),
                *map(each.get_attr, ("opponents", "rules", "num_players", "render_mode")),
                each.env_method("get_wrapper_attr", "reward", indices=1),
            ]
        )
    assert_same(*answers)


@pytest.mark.parametrize(
    "change",
    [
        lambda venv: venv.set_attr("opponents", ["hoarder"]),
        lambda venv: venv.env_method("set_wrapper_attr", "opponents", ["hoarder"]),
    ],
)
def test_opponents_change_from_each_games_next_episode_as_in_dummy_vec_env(change):
    venv = VecMonitor(make_sb3_env(4, ["random"], episode="hand"))
    dummy = DummyVecEnv([functools.partial(single, opponents=["random"], episode="hand")] * 4)
    for each in venv, dummy:
        each.seed(1)
        each.reset()
        change(each)
    has_ended = np.zeros(4, bool)
    while not has_ended.all():
        actions = get_action_masks(venv).argmax(1)
        assert_same(result := venv.step(actions)[:3], dummy.step(actions)[:3])
        has_ended |= result[2]
        names = [replay.names[1] for replay in venv.env_method("replay")]
        assert names == ["hoarder" if ended else "random" for ended in has_ended]


@pytest.mark.parametrize(
    ("name", "value"),
    [("rules", "mini"), ("episode", "hand"), ("np_random", 1), ("render_mode", "text")],
)
def test_an_attribute_that_would_not_be_used_is_refused(name, value):
    with pytest.raises(NinetyNineError, match=name):
        make_sb3_env(2).set_attr(name, value)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda venv: pickle.loads(pickle.dumps(venv))])
def test_a_copy_made_mid_game_plays_on_alone(clone):
    venv = make_sb3_env(4, ["random"], seed=1, on_illegal="random")
    venv.reset()
    venv.step(np.arange(4))
    twin = clone(venv)
    assert_same(*([each.step(np.arange(4)) for _ in range(40)] for each in (venv, twin)))


@pytest.mark.parametrize("wrapper", [None, lambda env: ActionMasker(env, highest)])
def test_set_attr_reaches_the_games_of_make_vec_env(wrapper):
    venv = make_vec_env("ninetynine_env:NinetyNine-v0", 2, wrapper_class=wrapper)
    venv.set_attr("opponents", ["hoarder"])
    venv.reset()
    assert [replay.names[1] for replay in venv.env_method("replay")] == ["hoarder"] * 2
    with pytest.raises(NinetyNineError, match="reward cannot be changed"):
        venv.set_attr("reward", "lives")


def test_wrong_arguments_and_actions_are_refused():
    with pytest.raises(NinetyNineError, match="Did you mean 'opponents'"):
        make_sb3_env(2, opponent="random")
    venv = make_sb3_env(2, seed=1)
    before = venv.reset()
    with pytest.raises(NinetyNineError, match="No game was moved"):
        venv.step(np.array([1, 14]))
    assert_same(venv.learner.observe()[0], before)


def train_and_evaluate(venv):
    """Under on_illegal="raise", one unmasked action would end this with an error."""
    model = MaskablePPO("MlpPolicy", venv, n_steps=16, batch_size=32, n_epochs=1, seed=1)
    model.learn(64)
    returns, _ = evaluate_policy(model, venv, n_eval_episodes=4, return_episode_rewards=True)
    return returns


def test_training_and_evaluation_on_the_native_env_play_masked():
    returns = train_and_evaluate(VecMonitor(make_sb3_env(4, on_illegal="raise")))
    assert list(map(abs, returns)) == [1] * 4


def test_masks_cross_into_subprocess_workers():
    make = functools.partial(gymnasium.make, ID, on_illegal="raise")
    venv = VecMonitor(SubprocVecEnv([make], start_method="spawn"))
    try:
        assert list(map(abs, train_and_evaluate(venv))) == [1] * 4
    finally:
        venv.close()
