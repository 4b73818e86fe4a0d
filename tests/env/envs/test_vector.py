import numpy as np
import pytest
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers import vector as wrappers

from ninetynine_env import Mix, NinetyNineError, Rules
from support.playing import WIDE_TABLES, Counting, assert_same, legal_choices, vector, vector_trace

pytestmark = pytest.mark.filterwarnings("error")
NEXT_STEP, SAME_STEP, DISABLED = AutoresetMode


def coin(view):
    return view.legal_actions[len(view.history) % len(view.legal_actions)]


def native_and_sync(count, mode, **settings):
    sync = {"vectorization_mode": "sync", "vector_kwargs": {"autoreset_mode": mode}}
    return vector(count, autoreset_mode=mode, **settings), vector(count, **sync, **settings)


@pytest.mark.parametrize("mode", [NEXT_STEP, SAME_STEP, DISABLED])
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"opponents": ["random", "novice", "random"], "reward": "lives"},
        {"opponents": ["random", coin], "episode": "hand", "on_illegal": "random"},
        {"opponents": ["greedy", "random"], "rules": Rules(lives=1, max_moves=9)},
        {"opponents": ["random"], "rules": "mini"},
        {"max_episode_steps": 5, "reward": "lives"},
        {"max_episode_steps": 7, "episode": "hand", "opponents": [coin, Counting()]},
        {
            "version": 1,
            "opponents": Mix(["random", "counter", coin, Counting()]),
            "rules": Mix(["taiwan", "jokers,play-on"]),
            "num_players": Mix([2, 3, 6]),
            "episode": "hand",
        },
    ],
    ids=["default", "four", "hands", "short games", "mini", "limit", "limit on hands", "mixes"],
)
def test_it_agrees_step_for_step_with_sync_vector_env(mode, settings):
    assert_agrees_with_sync(mode, **settings)


@pytest.mark.parametrize(("players", "rules"), WIDE_TABLES)
def test_version_1_agrees_with_sync_vector_env(players, rules):
    mode = SAME_STEP if players == 5 else NEXT_STEP
    assert_agrees_with_sync(mode, version=1, num_players=players, rules=rules, opponents="novice")


def test_max_episode_steps_truncates_as_cartpoles_does():
    envs = vector(2, max_episode_steps=5)
    envs.reset(seed=1)
    flags = [envs.step(envs.action_masks().argmax(1))[3].tolist() for _ in range(11)]
    assert flags == [[step in (4, 10)] * 2 for step in range(11)]


def assert_agrees_with_sync(mode, **settings):
    native, sync = native_and_sync(5, mode, **settings)
    assert (native.observation_space, native.action_space) == (
        sync.observation_space,
        sync.action_space,
    )
    generator, episodes = np.random.default_rng(1), 0
    assert_same(native.reset(seed=7), sync.reset(seed=7))
    for _ in range(90):
        anything = generator.random((5, 1)) < 0.08
        actions = legal_choices(native.action_masks() | anything, generator)
        result = native.step(actions)
        assert_same(result, sync.step(actions))
        ended = result[2] | result[3]
        episodes += ended.sum()
        if mode is DISABLED and ended.any():
            assert_resets_agree(native, sync, None, {"reset_mask": ended})
    assert episodes >= 5


def assert_resets_agree(native, sync, seed, options):
    """But for the masks of games that were not reset, which Gymnasium leaves as zeros."""
    ours, theirs = (envs.reset(seed=seed, options=dict(options)) for envs in (native, sync))
    theirs[1]["action_mask"] = np.stack(sync.call("action_masks"))
    assert_same(ours, theirs)


def test_resets_agree_with_sync_vector_env():
    native, sync = native_and_sync(3, NEXT_STEP, opponents=["random"] * 2)
    some = np.array([True, False, True])
    for seed, options in [
        ([5, 9, 2], {}),
        (None, {}),
        ([None, 4, None], {"first_player": 2}),
        (20, {"reset_mask": some}),
    ]:
        assert_resets_agree(native, sync, seed, options)


def test_seeds_may_be_numpy_integers():
    envs = vector(3)
    expected = envs.reset(seed=4)
    assert_same(envs.reset(seed=np.int32(4)), expected)
    assert_same(envs.reset(seed=np.arange(4, 7)), expected)


def test_next_step_is_the_default_and_ignores_the_action_after_an_end():
    envs = vector(4, on_illegal="raise", episode="hand")
    assert envs.metadata["autoreset_mode"] is NEXT_STEP
    envs.reset(seed=1)
    ended = np.zeros(4, bool)
    while not ended.any():
        ended = envs.step(envs.action_masks().argmax(1))[2]
    _, rewards, terminated, _, infos = envs.step(np.where(ended, -1, envs.action_masks().argmax(1)))
    assert not rewards[ended].any()
    assert not terminated[ended].any()
    assert infos["action_mask"][ended].any(1).all()


@pytest.mark.parametrize("mode", ["SameStep", "same_step", "SAME-STEP", SAME_STEP])
def test_the_autoreset_mode_can_be_named(mode):
    assert vector(1, autoreset_mode=mode).metadata["autoreset_mode"] is SAME_STEP
    assert vector(1).metadata["autoreset_mode"] is NEXT_STEP


@pytest.mark.parametrize("mode", [NEXT_STEP, SAME_STEP])
def test_episode_statistics_report_each_games_result(mode):
    envs = wrappers.RecordEpisodeStatistics(vector(8, opponents="random", autoreset_mode=mode))
    _, infos = envs.reset(seed=1)
    returns = []
    for _ in range(100):
        _, rewards, terminated, _, infos = envs.step(infos["action_mask"].argmax(1))
        if terminated.any():
            assert infos["_episode"].tolist() == terminated.tolist()
            returns += infos["episode"]["r"][terminated].tolist()
            assert infos["episode"]["r"][terminated].tolist() == rewards[terminated].tolist()
    assert set(returns) == {-1, 1}


def test_it_works_under_the_normalising_and_list_wrappers():
    inner = vector(32, episode="hand")
    envs = wrappers.DictInfoToList(wrappers.NormalizeReward(wrappers.NormalizeObservation(inner)))
    _, infos = envs.reset(seed=1)
    for _ in range(40):
        observations, rewards, *_, infos = envs.step([i["action_mask"].argmax() for i in infos])
    assert np.isfinite(rewards).all()
    assert abs(observations.mean()) < 0.1
    assert not np.array_equal(observations, inner.learner.observe()[0])
    assert not any(info["illegal"] for info in infos)


def test_results_are_never_overwritten_by_a_later_step():
    envs = vector(4, autoreset_mode=SAME_STEP, episode="hand")
    twin = vector(4, autoreset_mode=SAME_STEP, episode="hand")
    kept = [envs.reset(seed=1), *(envs.step([2, 3, 4, 5]) for _ in range(10))]
    assert_same(kept[0], twin.reset(seed=1))
    for result in kept[1:]:
        assert_same(result, twin.step([2, 3, 4, 5]))


@pytest.mark.parametrize(
    "actions",
    [[1, 2], [[1], [2], [3]], [1.0, 2.0, 3.0], [True] * 3, [1, 2, 14], [1, 2, -1], None, "123"],
    ids=repr,
)
def test_a_wrong_shape_type_or_range_raises_before_any_game_moves(actions):
    envs, twin = vector(3), vector(3)
    envs.reset(seed=1)
    twin.reset(seed=1)
    with pytest.raises(NinetyNineError):
        envs.step(actions)
    assert vector_trace(envs, 5) == vector_trace(twin, 5)


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ({"seed": [1, 2]}, "Give 3 seeds"),
        ({"seed": [1, 2, -3]}, "seed must be"),
        ({"seed": 1.5}, "seed must be"),
        ({"options": {"reset_mask": [1, 0, 1]}}, "reset_mask must be booleans"),
        ({"options": {"first_player": 2}}, "first_player must be"),
    ],
)
def test_a_refused_reset_leaves_the_games_as_they_were(wrong, message):
    envs, twin = vector(3), vector(3)
    envs.reset(seed=1)
    twin.reset(seed=1)
    with pytest.raises(NinetyNineError, match=message):
        envs.reset(**wrong)
    assert vector_trace(envs, 5) == vector_trace(twin, 5)
