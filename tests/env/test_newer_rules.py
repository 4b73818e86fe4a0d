"""The kinds of rule that only version 2 describes, in every interface above the referee's."""

import json
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import api_test, parallel_api_test

import ninetynine_env
from ninetynine_agents import load_agent, match, play_odds
from ninetynine_env import (
    Batch,
    Game,
    NinetyNineError,
    Replay,
    Rules,
    Snapshot,
    decode_observation,
    random_rules,
)
from ninetynine_env.core.layouts import v2
from support.houses import newer_houses

SHOPS = "ono-99", "ono-99-2022", "lobo-77", "thirty-three", "turn-up"
SAMPLES = Path(__file__).parents[1] / "samples"
TABLES = [(Rules.load(name), 3) for name in SHOPS] + [own[1:] for own in newer_houses(25)]
every_table = pytest.mark.parametrize(("rules", "players"), TABLES)


def turns(rules, players, seed=1, most=120):
    game, luck = Game(players, rules, seed), np.random.default_rng(seed)
    while game.to_play is not None and (most := most - 1):
        yield game
        game.play(int(luck.choice(game.legal_actions)))


@pytest.mark.parametrize(
    ("name", "cards", "limit", "hand", "lives"),
    [
        ("ono-99", 54, 98, 4, 4),
        ("ono-99-2022", 112, 98, 4, 1),
        ("lobo-77", 55, 76, 5, 4),
        ("thirty-three", 52, 99, 3, 9),
    ],
)
def test_the_presets_have_the_sizes_of_the_published_games(name, cards, limit, hand, lives):
    rules = Rules.load(name)
    assert (len(rules.deck), rules.limit, rules.hand_size, rules.lives) == (
        cards,
        limit,
        hand,
        lives,
    )


@every_table
def test_no_view_or_observation_depends_on_a_hidden_card(rules, players):
    for game in turns(rules, players, most=60):
        for seat in {game.to_play, game.view(0).moves % players}:
            view = game.view(seat)
            others = Batch.from_view(view, 3, seed=view.moves, history=True, version=2)
            for index in range(3):
                twin = others.view(index, seat)
                assert twin == view
                assert twin.describe() == view.describe()
                assert (twin.observation == view.observed(2)).all()


def test_the_games_that_fit_a_view_do_differ_in_their_hidden_cards():
    *_, game = turns("ono-99", 3, most=6)
    states = Batch.from_view(game.view(game.to_play), 8, seed=1).state()
    assert len(np.unique(states, axis=0)) > 4


@every_table
def test_an_actions_row_says_what_then_happens(rules, players):
    for game in turns(rules, players, most=40):
        view = game.view(game.to_play)
        rows = decode_observation(view.observed(2), version=2)["choices"]
        assert tuple(np.flatnonzero(rows.any(axis=1))) == view.legal_actions
        for action in view.legal_actions:
            change = game.copy().play(action).total - view.total
            assert rows[action, v2.CHANGE] == pytest.approx(change / (abs(change) + 10), abs=1e-5)


@every_table
def test_a_game_is_saved_and_restored_whole(rules, players):
    *_, game = turns(rules, players)
    replay = game.replay()
    assert Replay.from_dict(json.loads(json.dumps(replay.to_dict()))) == replay
    assert Rules.from_dict(rules.to_dict()) == rules
    batch, twin = (Batch(8, players, rules, seed=seed, history=True) for seed in (1, 2))
    for _ in range(40):
        twin.restore(Snapshot.from_bytes(batch.snapshot().to_bytes()))
        actions = batch.random_actions()
        assert (batch.step(actions).rewards == twin.step(actions).rewards).all()
        assert (batch.state() == twin.state()).all()


@every_table
def test_every_legal_play_can_be_said_as_it_is_described(rules, players):
    for game in turns(rules, players, most=40):
        view = game.view(game.to_play)
        for action in (own for own in view.legal_actions if not view.rules.targets[own]):
            assert view.parse_action(view.rules.action_name(action)) == action


@pytest.mark.parametrize(("rules", "players"), TABLES[:12])
def test_bots_and_the_search_play_legally(rules, players):
    bots = [load_agent(name, 1, rules) for name in ("counter", "hoarder", "greedy", "generalist")]
    for game in turns(rules, players, most=25):
        view = game.view(game.to_play)
        for bot in bots:
            [from_row] = bot.act_batch(view.observed(2)[None], view.action_mask[None])
            assert from_row == bot.act(view)
            assert from_row in view.legal_actions
        if view.moves % 12 == 11:
            odds = play_odds(view, samples=20, seed=1)
            assert sorted(own.action for own in odds) == list(view.legal_actions)


@pytest.mark.parametrize("name", SHOPS)
def test_counter_beats_random_and_the_generalist_beats_counter(name):
    close = 24_000 if name == "ono-99-2022" else 3000  # it has the most luck
    for better, worse, games in ("counter", "random", 1000), ("generalist", "counter", close):
        assert match([better, worse], games, 1, name).entrants[0].low > 0.5


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", SHOPS)
def test_every_environment_conforms(name):
    api_test(ninetynine_env.env(num_players=3, rules=name), 200)
    parallel_api_test(ninetynine_env.parallel_env(num_players=3, rules=name), 200)
    env = gymnasium.make("ninetynine_env:NinetyNine-v2", rules=name, render_mode="rgb_array")
    check_env(env.unwrapped)
    assert env.unwrapped.view().observation in env.observation_space


def test_version_2_is_the_default_only_where_the_others_cannot_describe_the_game():
    assert [Game(rules=name).version for name in ("standard", "taiwan", "ono-99")] == [0, 1, 2]
    with pytest.raises(NinetyNineError, match=r"Version 1 .* cannot describe .*-v2"):
        Batch(1, rules="turn-up", version=1)
    with pytest.raises(NinetyNineError, match=r"generalist-v1 reads version 1 .* cannot describe"):
        match(["generalist-v1", "random"], 2, 1, "thirty-three")


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ({"deck": {"a": {"copies": 9, "plays": "dead"}}}, "no playable card"),
        ({"deck": {n: {"copies": 9, "plays": 1} for n in ("Big one", "big  ONE")}}, "Big one"),
        ({"cards": {"2": {"add": 2, "when": "odd and even"}}}, "can never hold"),
        ({"cards": {"2": {"add": 2, "when": "above 99"}}}, "never"),
        ({"landing": {"100": "lose 1"}}, "limit"),
        ({"start": "turn_up", "deck": {"-1": {"copies": 9}}}, "needs a card to turn"),
        ({"cards": {"2": "swap hands"}}, "(?i)swap"),
    ],
)
def test_rules_that_cannot_work_are_refused_with_the_cause(table, cause):
    with pytest.raises(NinetyNineError, match=cause):
        Rules.from_dict(table)


def test_no_product_overflows_the_total():
    deck = {
        "down": {"copies": 20, "plays": -200},
        "times": {"copies": 60, "plays": {"multiply": 10}},
    }
    batch = Batch(4, rules=Rules.from_dict({"deck": deck}), seed=1)
    for _ in range(300):
        batch.step(batch.random_actions())
        assert all(-9999 - 200 * 300 <= batch.view(index).total <= 0 for index in range(4))


def test_the_most_lives_that_a_move_can_cost_are_paid_in_full():
    deck = {"deck": {"one": {"copies": 30, "plays": 1}}}
    rules = Rules.from_dict(deck | {"lives": 99, "landing": {"1": "others lose 99"}})
    batch = Batch(1, 8, rules, seed=1, reward="lives")
    mover = batch.to_play[0]
    gained = np.cumsum([0, *(99 / others for others in range(7, 0, -1))])
    rewards = np.roll(batch.step([0]).rewards[0], -mover)
    assert rewards == pytest.approx([gained[-1], *gained[:-1] - 99])


def test_a_replay_is_of_version_2_only_if_it_needs_to_be():
    assert Game(rules="ono-99", seed=1).replay().to_dict()["version"] == 1
    sample = SAMPLES / "replay-v2.json"
    replay = Replay.load(sample)
    assert replay.to_dict() == json.loads(sample.read_text())
    assert replay.to_dict()["version"] == 2
    assert replay.hands[0].turned_up
    assert any(move.exchanged for move in replay.moves)


def test_generation_2_never_changes():
    digests = [random_rules(seed, generation=2).digest for seed in range(0, 3000, 100)]
    assert digests == (SAMPLES / "generation-2.txt").read_text().split()


def test_a_policy_of_format_3_opens():
    agent = load_agent(SAMPLES / "policy-v3.safetensors")
    assert agent.observation_version == 2
    assert match([agent, "random"], 2, 1).entrants[0].illegal_moves == 0
