from collections import Counter

import numpy as np
import pytest

import ninetynine_env
from ninetynine_env import Game, NinetyNineError, Replay, Rules, decode_observation
from support.playing import aec_trace, assert_same, deck_with, legal_choices, parallel_trace

KING, FOUR, FIVE, QUEEN = 13, 4, 5, 12
# Seat 0's King leaves seat 1 stuck.
TRAP = {"first_player": 0, "deck": deck_with("KS 4S 5S", "2H 3H 5H", "9D 6D 7D")}


def started(make=ninetynine_env.env, players=3, options=TRAP, **settings):
    env = make(players, **settings)
    env.reset(seed=1, options=options)
    return env


@pytest.mark.parametrize("players", [2, 3, 4])
@pytest.mark.parametrize("rules", ["standard", "threes-skip"])
def test_agents_take_turns_as_the_game_says_and_each_finishes_once(players, rules):
    env, generator = ninetynine_env.env(players, rules), np.random.default_rng(0)
    for seed in range(6):
        env.reset(seed=seed)
        game, finished = Game(players, rules, seed), Counter()
        for agent in env.agent_iter():
            seen, _, terminated, _, _ = env.last()
            assert terminated is (game.to_play is None)
            if terminated:
                finished[agent] += 1
                env.step(None)
                continue
            assert env.agents == env.possible_agents
            assert agent == f"player_{game.to_play}"
            view = game.view(game.to_play)
            assert env.unwrapped.view(agent) == view
            assert_same(seen, {"observation": view.observation, "action_mask": view.action_mask})
            assert_same(env.state(), game.state())
            action = legal_choices(seen["action_mask"], generator)
            env.step(action)
            game.play(action)
        assert finished == Counter(env.possible_agents)


def test_a_four_passes_the_turn_backwards_until_the_next_reset():
    env = started()
    env.step(FOUR)
    assert env.agent_selection == "player_2"
    env.reset(seed=1, options=TRAP)
    env.step(FIVE)
    assert env.agent_selection == "player_1"


@pytest.mark.parametrize("players", [2, 3, 4])
def test_the_game_reward_is_paid_once_at_the_end(players):
    env = started(players=players, options=None)
    paid = [(agent, reward, over) for agent, _, reward, over, *_ in aec_trace(env) if reward]
    winner = f"player_{env.replay().winner}"
    assert sorted(paid) == [
        (agent, 1.0 if agent == winner else -1 / (players - 1), True)
        for agent in env.possible_agents
    ]


def test_a_lost_life_is_paid_at_once_and_kept_until_each_agent_acts():
    env = started(reward="lives")
    env.step(KING)
    assert env.rewards == {"player_0": 0.5, "player_1": -1.0, "player_2": 0.5}
    ((agent, _, reward, *_),) = aec_trace(env, 1)
    assert (agent, reward) == ("player_1", -1.0)
    assert set(env.rewards.values()) == {0.0}
    assert env.last()[1] == 0.5


def test_truncation_flags_every_agent_alike_and_pays_nothing():
    env = started(rules=Rules(max_moves=2), options=None)
    endings = [told[2:5] for told in aec_trace(env)[2:]]
    assert endings == [(0.0, False, True)] * 3


def test_options_hold_on_a_seeded_reset():
    env = started(options=TRAP | {"first_player": 2})
    assert env.agent_selection == "player_2"
    assert " ".join(map(str, env.view("player_2").hand)) == "9D 6D 7D"


def test_unseeded_resets_deal_new_games_that_follow_from_the_seed():
    first, second = started(options=None), started(options=None)
    before = aec_trace(first, 20)
    first.reset()
    second.reset()
    assert before != aec_trace(first, 20) == aec_trace(second, 20)


def test_a_refused_action_names_the_legal_ones_and_changes_nothing():
    env = started()
    with pytest.raises(ValueError, match=r"legal actions are 4 \(4\), 5 \(5\), 13 \(K\)"):
        env.step(QUEEN)
    assert aec_trace(env) == aec_trace(started())


@pytest.mark.parametrize(("on_illegal", "lives"), [("lose_life", 2), ("random", 3)])
def test_an_illegal_action_is_reported_and_forgotten_by_a_seeded_reset(on_illegal, lives):
    env = started(on_illegal=on_illegal)
    env.step(QUEEN)
    assert [info["illegal"] for info in env.infos.values()] == [True, False, False]
    assert env.view("player_0").lives[0] == lives
    env.reset(seed=1, options=TRAP)
    assert aec_trace(env) == aec_trace(started(on_illegal=on_illegal))


def test_an_agents_next_legal_action_clears_its_illegal_flag():
    env = started(on_illegal="lose_life")
    env.step(QUEEN)
    assert [told[5] for told in aec_trace(env, 1)] == [{"illegal": True}]
    assert env.infos["player_0"] == {"illegal": False}


@pytest.mark.parametrize("action", [-1, 14, 5.0, True, None, "5", np.array([5]), 2**70], ids=repr)
def test_what_is_not_an_action_always_raises(action):
    with pytest.raises(NinetyNineError, match="from 0 to 13"):
        started(on_illegal="random").step(action)
    with pytest.raises(NinetyNineError, match="from 0 to 13"):
        started(ninetynine_env.parallel_env).step({"player_0": action})


@pytest.mark.parametrize("action", [np.int8(5), np.uint64(5), np.array(5)], ids=repr)
def test_numpy_integers_are_actions(action):
    env = started()
    env.step(action)
    assert env.view("player_1").total == 5


def test_hidden_cards_change_nothing_that_an_agent_is_told():
    other = {"first_player": 0, "deck": deck_with("KS 4S 5S", "9C 10C KC", "AD JD QD")}
    left, right = started(), started(options=other)
    assert_same(left.last(), right.last())
    assert left.view("player_0") == right.view("player_0")
    assert not np.array_equal(left.state(), right.state())


def test_the_observation_follows_direction_total_and_lives():
    def after(action):
        env = started()
        env.step(action)
        return decode_observation(env.observe("player_0")["observation"])

    assert (after(FIVE)["direction"], after(FOUR)["direction"]) == (1, -1)
    assert (after(FIVE)["total"], after(FOUR)["total"]) == pytest.approx((5 / 99, 0))
    assert after(KING)["lives"] == pytest.approx([1, 2 / 3, 1, 0])


def test_the_first_observation_shows_no_move_even_after_an_earlier_game():
    env = started()
    aec_trace(env, 30)
    env.reset(seed=5)
    for agent in env.agents:
        fields = decode_observation(env.observe(agent)["observation"])
        assert not any(fields[key].any() for key in ("total", "moves", "latest_rank"))
        assert fields["unseen"].sum() * 4 == 49


def test_what_last_returns_can_be_kept_and_changed():
    env = started()
    seen, *_, info = env.last()
    seen["observation"][:] = seen["action_mask"][:] = info["illegal"] = 7
    assert_same(env.last(), started().last())


def test_a_game_is_saved_as_a_replay(tmp_path):
    env = started()
    moves = len(aec_trace(env)) - 3
    env.replay().save(tmp_path / "game.json")
    assert len(Replay.load(tmp_path / "game.json").moves) == moves


def test_parallel_plays_the_same_game_as_aec_for_the_same_rewards():
    aec, parallel = started(reward="lives"), started(ninetynine_env.parallel_env, reward="lives")
    by_turn, by_step = Counter(), Counter()
    for agent, _, reward, *_ in aec_trace(aec):
        by_turn[agent] += reward
    for _, rewards, terminations, *_ in parallel_trace(parallel):
        by_step.update(rewards)
        assert len(set(terminations.values())) == 1
    assert parallel.replay() == aec.replay()
    assert by_step == by_turn
    assert all(terminations.values())


def test_parallel_ignores_actions_off_turn():
    left, right = (started(ninetynine_env.parallel_env) for _ in range(2))
    noisy = {"player_0": FIVE, "player_1": QUEEN, "player_2": None}
    assert_same(left.step(noisy), right.step({"player_0": FIVE}))


def test_parallel_takes_a_life_for_an_illegal_action():
    env = started(ninetynine_env.parallel_env, reward="lives")
    _, rewards, _, _, infos = env.step({"player_0": QUEEN})
    assert list(rewards.values()) == [-1, 0.5, 0.5]
    assert [info["illegal"] for info in infos.values()] == [True, False, False]


@pytest.mark.parametrize(
    ("actions", "message"),
    [
        ({"player_1": 5}, "player_0's turn"),
        ({"player_0": 5, "player1": 5}, "Did you mean 'player_1'"),
        ([5, 5, 5], "dict by agent"),
    ],
)
def test_parallel_refuses_misaddressed_actions(actions, message):
    env = started(ninetynine_env.parallel_env)
    with pytest.raises(NinetyNineError, match=message):
        env.step(actions)
    assert not env.replay().moves


@pytest.mark.parametrize(
    ("make", "play"),
    [(ninetynine_env.env, aec_trace), (ninetynine_env.parallel_env, parallel_trace)],
)
def test_a_step_before_the_start_or_after_the_end_asks_for_a_reset(make, play):
    with pytest.raises(NinetyNineError, match="No game has been dealt"):
        make().step(0)
    env = started(make)
    play(env)
    with pytest.raises(NinetyNineError, match="game is over"):
        env.step(0)


@pytest.mark.parametrize(
    "wrong",
    [{"seed": -1}, {"options": {"first_player": 3}}, {"options": {"deck": ["AS"]}}, {"options": 1}],
    ids=str,
)
def test_a_refused_reset_leaves_the_game_as_it_was(wrong):
    env = started()
    with pytest.raises(NinetyNineError):
        env.reset(**wrong)
    assert aec_trace(env) == aec_trace(started())


def test_agent_iter_stops_at_max_iter_and_can_be_run_again():
    env = ninetynine_env.env(3)
    env.reset(seed=1)
    turns, seen = env.agent_iter(max_iter=4), []
    for _ in range(2):
        for agent in turns:
            seen.append(agent == env.agent_selection)
            env.step(env.last()[0]["action_mask"].argmax())
    assert seen == [True] * 8
