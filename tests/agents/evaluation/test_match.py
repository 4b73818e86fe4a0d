import collections
import itertools
import json
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

from ninetynine_agents import EntrantError, Policy, arena, load_agent, match, save_policy
from ninetynine_agents.evaluation.entrants import enter
from ninetynine_agents.evaluation.schedule import Lineup
from ninetynine_env import Game, NinetyNineError, Replay, Rules

ONE_LIFE = Rules(lives=1)


def lowest(view):
    return view.legal_actions[0]


def by_name(result):
    return {entrant.name: entrant for entrant in result.entrants}


def saved_games(folder):
    return [Replay.load(path) for path in sorted(folder.glob("game-*.json"))]


def test_hoarder_beats_random_by_the_known_margin():
    hoarder, random = match(["hoarder", "random"], games=20_000, seed=1).entrants
    assert hoarder.low < 0.865 < hoarder.high < hoarder.low + 0.011
    assert hoarder.wins + random.wins == hoarder.games == 20_000


@pytest.mark.parametrize("players", [2, 3, 4])
def test_every_deal_is_played_once_in_every_seating_order(players, tmp_path):
    names = ["greedy", "hoarder", "tactician", "random"][:players]
    orders = sorted(itertools.permutations(names))
    match(names, len(orders) + 1, 5, ONE_LIFE, save_games=tmp_path, keep=100)
    by_deal = collections.defaultdict(list)
    for replay in saved_games(tmp_path):
        by_deal[replay.hands[0].dealt, replay.first_player].append(replay.names)
    assert [sorted(seated) for seated in by_deal.values()] == [orders, orders]


@pytest.mark.parametrize(("names", "distinct"), [("rggg", 4), ("rrgg", 6), ("rhgg", 12)])
def test_twins_play_only_distinct_orders_but_take_every_seat_equally_often(names, distinct):
    bots = {"r": "random", "g": "greedy", "h": "hoarder"}
    table = Lineup.of(enter([(None, bots[n]) for n in names], Rules()), range(4), 1, 48)
    seatings = table.seatings(table.shard(0)).tolist()
    assert len({tuple(names[m] for m in order) for order in seatings[:distinct]}) == distinct
    assert table.orders == distinct
    assert list(collections.Counter(map(tuple, seatings)).values()) == [2] * 24


def test_a_saved_game_is_what_the_agents_play_one_game_at_a_time(tmp_path):
    match(["tactician", "hoarder"], 2, 3, save_games=tmp_path)
    for replay in saved_games(tmp_path):
        agents = [load_agent(name) for name in replay.names]
        for game, move in zip(replay.positions(), replay.moves, strict=False):
            assert agents[move.seat].act(game.view(move.seat)) == move.action


class Dice:
    def reset(self, seed):
        self.generator = np.random.default_rng(seed)

    def act(self, view):
        raise AssertionError("act_batch comes first")

    def act_batch(self, observations, masks):
        return (self.generator.random(masks.shape) * masks).argmax(axis=1)


def test_the_order_of_naming_changes_only_the_order_of_the_entrants():
    orders = list(itertools.permutations(["novice", Dice, "champion"]))
    results = [match(order, 120, 7, allow_other_rules=True, rules=ONE_LIFE) for order in orders]
    assert all(by_name(result) == by_name(results[0]) for result in results)
    assert [own.name for own in results[-1].entrants] == ["champion", "Dice", "novice"]


def test_another_seed_plays_other_games_and_no_seed_records_one():
    first = match(["novice", "random"], 600, rules=ONE_LIFE)
    assert match(["novice", "random"], 600, first.seed, ONE_LIFE) == first
    wins = {match(["novice", "random"], 600, seed, ONE_LIFE).entrants[0].wins for seed in range(4)}
    assert len(wins) > 1


def test_two_entrants_of_one_name_stay_apart_in_either_order():
    weak, strong = Dice(), load_agent("tactician")
    weak.name = "tactician"
    one, other = match([weak, strong], 200, 1), match([strong, weak], 200, 1)
    assert [own.name for own in one.entrants] == ["tactician", "tactician (2)"]
    assert one.entrants[0].wins == other.entrants[1].wins < 50


def test_a_dict_names_the_entrants_and_a_policy_has_its_hash():
    size = len(Game().view(0).observation)
    policy = Policy(((np.ones((14, size), np.float32), np.zeros(14, np.float32)),), Rules())
    mine, theirs = match({"mine": policy, "theirs": "medium"}, 10, 1).entrants
    assert (mine.name, mine.policy_hash) == ("mine", policy.digest)
    assert (theirs.name, theirs.policy_hash) == ("theirs", None)


def test_what_a_policys_file_cannot_show_is_in_every_result_and_report(command, tmp_path):
    path = tmp_path / "mine.safetensors"
    save_policy(replace(load_agent("champion").policy, cautions=("Its scale is unknown.",)), path)
    said = f"{path}: Its scale is unknown."
    assert match([path, "greedy"], 2).cautions == (said,)
    assert "Its scale is unknown." in arena([path], games=1).to_markdown()
    for line in ("match", path, "greedy"), ("arena", path), ("benchmark", path):
        assert command(*line, "--games", 1).out.count(said) == 1


def test_games_that_nobody_wins_are_reported_and_share_the_places():
    result = match(["hoarder", "tactician"], 400, 1, Rules(max_moves=100))
    assert 0 < result.truncated < 400
    assert sum(own.wins for own in result.entrants) + result.truncated == 400
    assert sum(own.mean_place for own in result.entrants) == pytest.approx(3)


def test_the_sample_can_be_one_entrants_losses(tmp_path):
    result = match(["hoarder", "random"], 200, 1, save_games=tmp_path, keep=3, losses_of=" Hoarder")
    assert [replay.names[replay.winner] for replay in saved_games(tmp_path)] == ["random"] * 3
    assert result.saved_games == 3


def test_the_json_file_has_the_fields_of_the_result(tmp_path):
    result = match(["random", "greedy"], 10, 4, "threes-hold")
    result.save(tmp_path / "match.json")
    record = json.loads((tmp_path / "match.json").read_text())
    assert record["entrants"] == [vars(own) for own in result.entrants]
    assert record.keys() == {"format", "version", *vars(result)}
    assert Rules.from_dict(record["rules"]) == Rules.load("threes-hold")
    assert (record["seed"], record["partial"], record["versions"]["environment"]) == (4, False, 0)


def test_memory_does_not_grow_with_the_games():
    def peak(games):
        tracemalloc.start()
        match(["greedy", "random"], games, 1, Rules(lives=1, max_moves=8))
        try:
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(2)
    assert peak(200_000) < 1.05 * peak(20_000)


def raises_near_the_limit(view):
    return 1 // 0 if view.total > 90 else lowest(view)


class BatchThatDislikesOneTotal(Dice):
    def act_batch(self, observations, masks):
        if (masks[:, 2] & masks[:, 3] & masks[:, 5]).any():
            raise KeyError("2, 3 and 5")
        return masks.argmax(axis=1)


def test_an_entrant_that_raises_stops_the_run_with_the_position_and_a_replay(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(
        EntrantError, match="raises_near_the_limit raised ZeroDivisionError"
    ) as stop:
        match(["greedy", raises_near_the_limit], 20, 1)
    replay = Replay.load(stop.value.replay)
    *_, game = replay.positions()
    assert game.total > 90
    assert replay.names[game.to_play] == "raises_near_the_limit"
    for part in (f"total of {game.total}", str(game.hands[game.to_play][0]), "test_match.py"):
        assert part in str(stop.value)


def test_the_one_position_that_breaks_a_batch_agent_is_found(tmp_path):
    with pytest.raises(EntrantError, match="KeyError") as stop:
        match(["greedy", BatchThatDislikesOneTotal], 500, 1, save_games=tmp_path)
    *_, game = Replay.load(stop.value.replay).positions()
    assert game.legal_actions == (2, 3, 5)


@pytest.mark.parametrize("nonsense", [None, "K", 14, -1, 2.0, True, [3]])
def test_an_entrant_that_returns_nonsense_is_named(nonsense, tmp_path):
    with pytest.raises(EntrantError, match="odd returned") as stop:
        match({"odd": lambda view: nonsense, "even": "greedy"}, 2, 1, save_games=tmp_path)
    assert stop.value.replay.parent == tmp_path


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"agents": ["random"]}, "2 to 8 agents"),
        ({"agents": itertools.repeat("random")}, "2 to 8 agents"),
        ({"agents": "random"}, "must be a list"),
        ({"agents": ["random", "tactitian"]}, "Did you mean 'tactician'"),
        ({"agents": ["random", "champion"], "rules": "jacks-zero"}, "other rules"),
        ({"games": 0}, "games must be"),
        ({"games": 10**30}, "games must be"),
        ({"seed": -1}, "seed must be"),
        ({"workers": 0}, "workers must be"),
        ({"precision": 2}, "precision must be"),
        ({"precision": float("nan")}, "precision must be"),
        ({"precision": 0.01, "games": 10}, "not both"),
        ({"losses_of": "random"}, "name a folder"),
        ({"losses_of": "gredy", "save_games": "unused"}, "Did you mean 'greedy'"),
        ({"keep": 5}, "name a folder"),
        ({"progress": True}, "progress must be"),
        ({"resume": 3}, "resume takes"),
    ],
)
def test_bad_arguments_are_refused_with_the_cause(arguments, message):
    with pytest.raises(NinetyNineError, match=message):
        match(**{"agents": ["random", "greedy"]} | arguments)
