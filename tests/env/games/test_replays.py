import json
import random
from pathlib import Path

import pytest

from ninetynine_env import Game, NinetyNineError, Replay, Rules
from support.houses import workable_houses

SAMPLE = Path(__file__).parents[2] / "samples" / "replay-v1.json"
MOVE = {"seat": 0, "card": "AS", "action": 0, "total": 1, "drew": "2S"}


def played(game, moves=10**6, careless=0.0):
    """The views of seat 0, before each move and after the last."""
    chance, views = random.Random(1), [game.view(0)]
    while game.to_play is not None and len(views) <= moves:
        anything = chance.random() < careless
        game.play(chance.choice(range(game.rules.num_actions) if anything else game.legal_actions))
        views.append(game.view(0))
    return views


def saved_and_loaded(replay, folder):
    replay.save(folder / "game.json")
    return Replay.load(folder / "game.json")


@pytest.fixture
def record():
    return json.loads(SAMPLE.read_text())


def test_sample_replay_loads_and_saves_to_the_same_bytes(tmp_path):
    replay = Replay.load(SAMPLE)
    assert (replay.names, replay.rules) == (("north", "east", "south"), Rules(lives=1))
    assert (len(replay.hands), replay.truncated, replay.winner is None) == (2, False, False)
    replay.save(tmp_path / "again.json")
    assert (tmp_path / "again.json").read_text() == SAMPLE.read_text()


def test_replay_gives_back_every_position_under_any_rules_and_illegal_moves():
    moves, truncations = [], 0
    for seed, (_, rules, players) in enumerate(workable_houses(40)):
        game = Game(players, rules, seed, on_illegal=("lose_life", "random")[seed % 2])
        views = played(game, careless=0.05)
        replay = Replay.from_dict(json.loads(json.dumps(game.replay().to_dict())))
        assert replay == game.replay()
        assert [position.view(0) for position in replay.positions()] == views
        moves += replay.moves
        truncations += replay.truncated
    assert truncations > 3
    assert any(move.reshuffled for move in moves)
    assert {move.card is None for move in moves if move.illegal} == {True, False}


@pytest.mark.parametrize("moves", [0, 20])
def test_unfinished_game_can_be_saved_and_played_on(tmp_path, moves):
    game = Game(seed=2)
    played(game, moves)
    *_, resumed = saved_and_loaded(game.replay(), tmp_path).positions()
    assert resumed.view(1) == game.view(1)
    played(resumed)
    assert saved_and_loaded(resumed.replay(), tmp_path).winner == resumed.winner is not None


def test_odd_names_stay_as_they_are(tmp_path):
    names = ("", ' {"seat": 1, [{"dealt": ', "Zoë 🂡\n\t\\", "\ud800[red]")
    assert saved_and_loaded(Game(4).replay(names), tmp_path).names == names


@pytest.mark.parametrize(
    ("key", "change"),
    [
        ("seat", lambda move: (move["seat"] + 1) % 3),
        ("card", lambda move: move["drew"]),
        ("action", lambda move: (move["action"] + 1) % 14),
        ("total", lambda move: move["total"] + 1),
        ("drew", lambda move: move["card"]),
        ("drew", lambda move: None),
        ("lost_life", lambda move: None if "lost_life" in move else 0),
    ],
)
def test_changed_replay_is_refused_at_the_first_wrong_move(record, key, change):
    for number, hand in enumerate(record["hands"], 1):
        for count in (1, len(hand["moves"]) // 2, len(hand["moves"])):
            move = hand["moves"][count - 1]
            hand["moves"][count - 1] = move | {key: change(move)}
            with pytest.raises(NinetyNineError, match=f"^Hand {number}, move {count}: "):
                Replay.from_dict(record)
            hand["moves"][count - 1] = move


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda record: record.update(winner=(record["winner"] + 1) % 3), '"winner" is'),
        (lambda record: record.update(truncated=True), '"truncated" is True'),
        (lambda record: record.update(version=3), "Upgrade"),
        (lambda record: record.update(format="other"), "not a replay"),
        (lambda record: record.update(first_player=3), "first_player must be"),
        (lambda record: record.update(names=["a", "b", 3]), '"names.2" should be a valid string'),
        (lambda record: record.update(names=["a"]), "names"),
        (lambda record: record["rules"].update(limit=98), "Hand 1, move"),
        (lambda record: record["hands"].pop(), "deal that comes next is missing"),
        (lambda record: record["hands"].append(record["hands"][1]), "Hand 3, the deal: No new"),
        (lambda record: record["hands"][0]["moves"].pop(), "Hand 2, the deal: No new"),
        (lambda record: record["hands"][0]["moves"].append(MOVE), "hand was already over"),
        (lambda record: record["hands"][1]["moves"].append(MOVE), "game was already over"),
        (lambda record: record["hands"][1]["moves"][2].update(total=5.0), r"1\.moves\.2\.total"),
        (lambda record: record["hands"][1]["moves"][2].update(illegal="yes"), "valid boolean"),
        (lambda record: record["hands"][1]["moves"][2].pop("seat"), 'seat" is missing'),
        (lambda record: record["hands"][0]["dealt"][0].pop(), r"must get \[3, 3, 3\] cards"),
        (
            lambda record: record["hands"][0].update(dealt=[["AS"] * 3] * 3),
            "AS is not in the stock",
        ),
    ],
)
def test_damaged_replay_is_refused_with_the_cause(record, damage, cause):
    damage(record)
    with pytest.raises(NinetyNineError, match=cause):
        Replay.from_dict(record)


def test_file_cut_short_is_refused_by_name(tmp_path):
    (tmp_path / "cut.json").write_bytes(SAMPLE.read_bytes()[:900])
    with pytest.raises(NinetyNineError, match=r"cut\.json is not valid JSON"):
        Replay.load(tmp_path / "cut.json")


def test_failed_save_leaves_the_old_file_and_no_draft(tmp_path, monkeypatch):
    def disk_full(_):
        raise OSError(28, "No space left on device")

    path = tmp_path / "game.json"
    path.write_text(old := SAMPLE.read_text())
    monkeypatch.setattr("os.fsync", disk_full)
    with pytest.raises(OSError, match=r"No space left.*game\.json"):
        Game().replay().save(path)
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("game.json", old)]
