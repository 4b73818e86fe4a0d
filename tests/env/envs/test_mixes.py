"""Mixes, agents with state, and both versions of the observation, in the environments."""

import copy
import pickle

import gymnasium
import numpy as np
import pettingzoo
import pytest

import ninetynine_env
from ninetynine_env import Game, Mix, NinetyNineError, Rules, decode_observation
from support.playing import (
    ID,
    ID_1,
    Counting,
    aec_trace,
    assert_same,
    parallel_trace,
    single,
    single_trace,
    vector,
    vector_trace,
)

SHORT = Rules(lives=1)
FAMILY = [SHORT, Rules.from_dict({"presets": "taiwan", "max_moves": 40}), "ninety-eight"]


def mixed():
    pool = Mix({"tactician": 2, "random": 1, Counting(): 1})
    return {"opponents": [pool], "rules": Mix(FAMILY), "num_players": Mix([2, 5]), "version": 1}


class CountingTwin:
    def reset(self, seed):
        self.turns = -1

    def act(self, view):
        self.turns += 1
        return view.legal_actions[self.turns % len(view.legal_actions)]


def test_infos_say_what_each_game_drew():
    names = ["tactician", "random", "Counting"]
    env, seen = single(**mixed()), set()
    for seed in range(25):
        _, first = env.reset(seed=seed)
        replay, players = env.replay(), first["num_players"]
        assert replay.rules == Rules.load(FAMILY[first["rules"]])
        assert replay.names[1:] == tuple(
            names[drawn] for drawn in first["opponents"][: players - 1]
        )
        assert first["opponents"][players - 1 :].tolist() == [-1] * (5 - players)
        assert env.step(first["action_mask"].argmax())[4]["rules"] == first["rules"]
        seen.add((first["rules"], players))
    assert len(seen) == 6


def test_entries_are_drawn_by_their_weights():
    _, infos = vector(4000, opponents=[Mix({"random": 3, "greedy": 0, "hoarder": 1})]).reset(seed=1)
    shares = np.bincount(infos["opponents"][:, 0]) / 4000
    assert (shares[1], shares[0]) == (0, pytest.approx(0.75, abs=0.025))


def test_a_mix_gives_the_same_games_at_any_batch_size():
    few, many = vector(2, **mixed()), vector(9, **mixed())
    results = few.reset(seed=13), many.reset(seed=10)
    for _ in range(120):
        assert_same(results[0][0], results[1][0][3:5])
        assert_same(results[0][-1], {key: own[3:5] for key, own in results[1][-1].items()})
        results = [envs.step(envs.action_masks().argmax(1)) for envs in (few, many)]


@pytest.mark.parametrize(
    ("name", "first", "added"),
    [("opponents", "random", "hoarder"), ("rules", SHORT, "ninety-eight"), ("num_players", 3, 2)],
)
def test_add_and_weights_hold_for_the_games_that_begin_from_then_on(name, first, added):
    mix = Mix([first])
    envs = vector(6, **{"rules": SHORT, name: mix})
    before = envs.reset(seed=1)[1][name].ravel()
    mix.add(added)
    mix.weights = [0, 1]
    has_begun, ended = np.zeros(6, bool), np.zeros(6, bool)
    for _ in range(70):
        has_begun |= ended
        _, _, ended, _, infos = envs.step(envs.action_masks().argmax(1))
        assert ((infos[name].ravel() != before) == has_begun).all()
    assert has_begun.all()


@pytest.mark.parametrize(
    ("name", "first", "added", "cause"),
    [
        ("opponents", "random", "tactican", "Did you mean 'tactician'"),
        ("rules", "standard", "taiwan", "weight of 0"),
        ("rules", "standard", "taiwn", "Did you mean 'taiwan'"),
        ("num_players", 2, 3, "weight of 0"),
    ],
)
def test_an_entry_that_does_not_fit_is_refused_until_its_weight_is_0(name, first, added, cause):
    mix = Mix([first])
    envs, twin = vector(3, **{name: mix}), vector(3, **{name: Mix([first])})
    assert_same(envs.reset(seed=1), twin.reset(seed=1))
    mix.add(added)
    with pytest.raises(NinetyNineError, match=cause):
        vector_trace(envs, 1)
    mix.weights = [1, 0]
    assert vector_trace(envs) == vector_trace(twin)


@pytest.mark.parametrize(
    ("make", "play"),
    [(ninetynine_env.env, aec_trace), (ninetynine_env.parallel_env, parallel_trace)],
)
def test_pettingzoo_plays_the_rules_that_each_game_draws(make, play):
    family = Mix(FAMILY)
    env, drawn = make(3, family), set()
    for seed in range(9):
        env.reset(seed=seed)
        seen = env.observe("player_0")
        assert env.observation_space("player_0").contains(seen)
        infos = play(env)[-1][-1]
        drawn.add(entry := infos.get("player_0", infos)["rules"])
        game = Game(3, FAMILY[entry], seed)
        while game.to_play is not None:
            game.play(game.legal_actions[0])
        assert env.replay() == game.replay()
    assert drawn == {0, 1, 2}
    family.add("mini")
    family.weights = [0, 0, 0, 1]
    env.reset()
    assert env.view("player_0").rules == Rules.load("mini")
    with pytest.raises(NinetyNineError, match="num_players cannot be a Mix"):
        make(Mix([2, 3]))


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_has_mixes_and_states_of_its_own(clone):
    settings = mixed()
    settings["opponents"] = Mix(["random", Counting()])
    envs = vector(4, **settings)
    envs.reset(seed=1)
    vector_trace(envs, 7)
    twin, kept = clone(envs), clone(envs)
    assert vector_trace(twin) == vector_trace(envs)
    twin.opponents.weights, twin.rules.weights = [1, 0], [0, 0, 1]
    infos = twin.reset(seed=1)[1]
    assert (infos["opponents"].max(), infos["rules"].min()) == (0, 2)
    assert_same(envs.reset(seed=1), kept.reset(seed=1))


@pytest.mark.parametrize("episode", ["game", "hand"])
def test_an_opponent_with_state_plays_as_its_twin_with_reset_and_act(episode):
    settings = {"num_players": 3, "episode": episode, "rules": Rules(lives=2)}
    batched, twin = (vector(5, opponents=[own], **settings) for own in (Counting(), CountingTwin()))
    for _ in range(2):
        assert_same(batched.reset(seed=1), twin.reset(seed=1))
        assert vector_trace(batched, 90) == vector_trace(twin, 90)


def test_a_state_of_the_wrong_shape_is_refused():
    class Shrinking(Counting):
        def act_batch(self, observations, masks, turns):
            return masks.argmax(1), turns[:1]

    with pytest.raises(NinetyNineError, match=r"Shrinking returned a state.*shape \(1,\)"):
        vector(4, opponents=[Shrinking()]).reset(seed=1, options={"first_player": 1})


@pytest.mark.parametrize("env_id", [ID, ID_1])
def test_readers_of_both_versions_sit_at_one_table(env_id):
    class Reader:
        def __init__(self, version):
            self.observation_version = version

        def act_batch(self, observations, masks):
            fields = decode_observation(observations, version=self.observation_version)
            assert fields["to_play"][:, 0].all()
            return masks.argmax(1)

    def lowest(view):
        return view.legal_actions[0]

    env = gymnasium.make(env_id, opponents=[Reader(0), Reader(1), "champion-v1"]).unwrapped
    twin = single(opponents=[lowest, lowest, "champion-v1"])
    for each in env, twin:
        each.reset(seed=1)
        single_trace(each)
    assert env.replay().moves == twin.replay().moves


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"num_players": 5}, "more than 4 players"),
        ({"rules": "jokers"}, "jokers"),
        ({"rules": "spade-king"}, "differ by suit"),
        ({"rules": Mix(["standard", "play-on"])}, "play goes on"),
    ],
)
def test_version_0_is_refused_in_a_game_that_it_cannot_describe(settings, cause):
    class Old:
        def act_batch(self, observations, masks):
            return masks.argmax(1)

    for make in (
        lambda **given: gymnasium.make(ID, **given),
        lambda **given: gymnasium.make_vec(ID, **given),
        lambda **given: pettingzoo.make("aec", "ninetynine/ninetynine-v0", **given),
        lambda **given: ninetynine_env.parallel_env(version=0, **given),
    ):
        with pytest.raises(NinetyNineError, match=f"{cause}.*-v1.*version=1"):
            make(**settings)
    with pytest.raises(NinetyNineError, match=f"Old reads version 0.*{cause}.*Seat a heuristic"):
        gymnasium.make(ID_1, opponents=[Old()], **settings)
    assert ninetynine_env.env(**settings).version == 1
