import jax
import jax.numpy as jnp
import numpy as np
import pytest

from ninetynine_env import Batch, Mix, NinetyNineError, random_rules
from ninetynine_env.jax import JaxEnv
from support.devices import HAS_GPU


@pytest.fixture(params=["cpu", *["gpu"] * HAS_GPU], autouse=True)
def _on_each_device(request):
    with jax.default_device(jax.devices(request.param)[0]):
        yield


def lowest(state):
    return state.legal_action_mask.argmax(-1)


def assert_same(first, second):
    jax.tree.map(np.testing.assert_array_equal, first, second)


@pytest.mark.parametrize(
    "settings",
    [
        {"num_players": 3},
        {"num_players": Mix([2, 5]), "rules": Mix(map(random_rules, range(12))), "reward": "lives"},
    ],
)
def test_a_seed_gives_the_games_of_batch(settings):
    env, batch, seeds = JaxEnv(**settings, autoreset=True), Batch(32, **settings), np.arange(32)
    batch.reset(seeds=seeds)

    def move(state, _):
        state = jax.vmap(env.step)(state, lowest(state))
        return state, state

    start = jax.jit(jax.vmap(env.init_from_seed))(seeds.astype(np.uint32))
    states = jax.device_get(jax.lax.scan(move, start, length=300)[1])
    for number in range(300):
        step = batch.step(batch.action_masks().argmax(1))
        observations, masks = batch.observe()
        np.testing.assert_allclose(states.observation[number], observations, atol=1e-6)
        assert np.array_equal(states.legal_action_mask[number], masks)
        assert np.array_equal(states.current_player[number], batch.to_play)
        for name in "rewards", "terminated", "truncated", "illegal":
            assert np.array_equal(getattr(states, name)[number], getattr(step, name))
    assert states.terminated.any()


@pytest.mark.parametrize("wrap", [lambda function: function, jax.jit])
def test_a_state_that_is_stepped_twice_gives_the_same_result_twice(wrap):
    env = JaxEnv()
    state = wrap(env.init)(jax.random.key(1))
    kept, step = jax.tree.map(np.array, state), wrap(env.step)
    assert_same(step(state, lowest(state)), step(state, lowest(state)))
    assert_same(*wrap(lambda s: (env.step(s, lowest(s)), env.step(s, lowest(s))))(state))
    assert_same(state, kept)


def test_one_state_can_be_stepped_by_every_action_within_another_vmap():
    env, actions = JaxEnv(), jnp.arange(-1, 66)
    states = jax.vmap(env.init)(jax.random.split(jax.random.PRNGKey(1), 3))
    tried = jax.jit(jax.vmap(jax.vmap(env.step, (None, 0)), (0, None)))(states, actions)
    legal = np.zeros((3, len(actions)), bool)
    legal[:, 1 : 1 + env.num_actions] = states.legal_action_mask
    assert np.array_equal(tried.illegal, ~legal)
    assert env.step(env.init_from_seed(1), 2**40 + int(lowest(env.init_from_seed(1)))).illegal


def test_a_finished_game_stays_finished_and_pays_once():
    env = JaxEnv(rules="mini")
    is_live, move = (lambda s: ~(s.terminated | s.truncated)), (lambda s: env.step(s, lowest(s)))
    end = jax.lax.while_loop(is_live, move, env.init(jax.random.key(2)))
    assert sorted(end.rewards.tolist()) == [-1, 1]
    assert end.legal_action_mask.all()
    assert_same(move(end), end.replace(rewards=jnp.zeros(2)))


def test_a_key_draws_other_cards_than_the_real_ones():
    env = JaxEnv()
    state, keys = env.init_from_seed(1), jax.random.split(jax.random.key(1), 20)

    def next_hand(key):
        after = env.step(state, lowest(state), key)
        return env.step(after, lowest(after)).observation

    assert len(np.unique(jax.vmap(next_hand)(keys), axis=0)) > 5


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda env, state: env.step(state, 1.5), "one integer"),
        (lambda env, state: env.step(state, jnp.zeros(3, int)), r"jax.vmap\(env.step\)"),
        (lambda env, state: env.step(jax.tree.map(lambda a: a[None], state), 0), "one game"),
        (lambda env, state: JaxEnv(rules="nines-high").step(state, 0), "one from another"),
        (lambda env, state: env.init(1), "jax.random.key"),
        (lambda env, state: env.init_from_seed(2**32), "seed must be"),
    ],
)
def test_bad_input_is_refused(call, cause):
    env = JaxEnv()
    with pytest.raises(NinetyNineError, match=cause):
        call(env, env.init_from_seed(1))
