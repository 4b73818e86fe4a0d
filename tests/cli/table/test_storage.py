import errno
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from ninetynine_cli.session.controller import Host, Phase, resume
from ninetynine_cli.session.data_folder import DataFolder, Settings
from ninetynine_cli.session.record import load_record
from ninetynine_cli.session.saves import saved_games
from ninetynine_env import NinetyNineError, Replay, Rules
from support.table import SHORT, advance, deal, play_until, seed_dealing

SAMPLE = Path(__file__).parents[2] / "samples" / "data-folder-v1"


def test_a_data_folder_of_the_first_format_still_opens(data):
    shutil.copytree(SAMPLE, data)
    host = Host(DataFolder())
    chosen = Settings(2, "hard", "fast", Rules.load("jacks-zero"), counter=True)
    assert host.folder.settings() == chosen
    (result,) = load_record(host.folder)
    assert (result.opponents, result.rules) == (("easy",), "mini")
    assert Replay.load(result.replay).names == ("You", "North (easy)")
    table = resume(*saved_games(host.folder)).table
    assert (table.total, len(table.pile)) == (25, 6)
    assert host.folder.take_notices() == []


def test_a_killed_game_can_be_resumed_but_not_while_it_runs(typing):
    arguments = ["-m", "ninetynine_cli", "play", "--seed", str(seed_dealing("2"))]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen([sys.executable, *arguments], **pipes) as game:
        print("2", file=game.stdin, flush=True)
        hands = (line for line in game.stdout if line.startswith("Your hand"))
        _, hand = next(hands), next(hands)
        assert saved_games(DataFolder()) == []
        game.kill()
    assert hand in typing("", "--resume").out


def test_two_games_at_once_keep_their_own_saves_and_both_reach_the_record(data):
    games = [deal(1, ["easy"], SHORT), deal(1, ["hard"], SHORT)]
    for game in games:
        advance(game)
    assert len(list(data.glob("saves/*.json"))) == 2
    while going := [game for game in games if game.phase is not Phase.GAME_OVER]:
        for game in going:
            advance(game)
    assert sorted(result.opponents[0] for result in load_record(DataFolder())) == ["easy", "hard"]
    assert list(data.glob("saves/*")) == []


def test_two_tables_do_not_undo_each_others_choices():
    DataFolder().remember(speed="slow")
    DataFolder().remember(opponents=3)
    assert DataFolder().settings() == Settings(opponents=3, speed="slow")


def damaged_forms(path):
    text = path.read_text()
    record = json.loads(text)
    yield from (b"", b"\xff\x00\xfe", text[:40].encode(), b"[]", b"[" * 100_000)
    changes = [{key: wrong} for key in record for wrong in (None, [[]], {"x": 1}, 1.5)]
    changes += [{"version": 3}]
    if "outcome" in record:
        changes += [{"place": 3}, {"place": "1"}, {"ended": "soon"}, {"ended": 5}]
    if "plays" in record:
        changes += [{"stand_ins": [3]}, {"stand_ins": 1}]
        changes += [{"plays": [play]} for play in (["KS", 99], ["KS", True], [None, 2], ["ZZ", 2])]
        changes += [{"plays": record["plays"][::-1]}, {"computers": ["easy"] * 9}, {"seed": -1}]
    yield from (json.dumps(record | change).encode() for change in changes)


@pytest.mark.parametrize("pattern", ["saves/*.json", "settings.json", "record/*.json"])
def test_a_damaged_file_is_set_aside_whole_with_a_message(data, pattern):
    shutil.copytree(SAMPLE, data)
    (path,) = data.glob(pattern)
    for content in list(damaged_forms(path)):
        path.write_bytes(content)
        folder = DataFolder()
        folder.settings(), load_record(folder), saved_games(folder)
        (notice,) = folder.take_notices()
        aside = Path(re.search(r"set aside as (\S+damaged)", notice)[1])
        assert aside.read_bytes() == content
        assert not path.exists()


def test_the_game_starts_in_spite_of_damaged_files(typing, data):
    (data / "saves").mkdir(parents=True)
    for name in ("settings.json", "saves/old.json"):
        (data / name).write_text("{")
    outcome = typing("", keyboard=True)
    assert outcome.err.count("set aside") == 2
    assert "Your hand" in outcome.out


@pytest.mark.parametrize("obstacle", ["read-only", "a file"])
def test_a_folder_that_cannot_be_written_gives_one_warning(typing, data, monkeypatch, obstacle):
    def refuse(*_, **__):  # permissions would not stop an administrator
        raise OSError(errno.EROFS, "Read-only file system")

    if obstacle == "a file":
        data.write_text("")
    else:
        monkeypatch.setattr(Path, "mkdir", refuse)
    outcome = typing("a 1\n9\nq\nk\n" * 4, "--seed", 1, "--rules", "mini")
    assert outcome.code == 0
    assert outcome.err.count("Cannot write") == 1
    assert "--resume" not in outcome.err
    assert re.search("wins?[ .:]", outcome.out)


def test_the_new_rules_and_eight_seats_are_saved_remembered_and_resumed():
    rules = Rules.load("taiwan,jokers")
    DataFolder().remember(opponents=7, rules=rules)
    assert DataFolder().settings() == Settings(opponents=7, rules=rules)
    controller = play_until(deal(1, ["easy"] * 7, rules), lambda game: game.table.stuck)
    controller.leave()
    host = Host(DataFolder())
    assert resume(*saved_games(host.folder)).table == controller.table


def test_a_save_that_another_window_has_taken_since_it_was_listed_is_refused():
    controller, host = deal(seed_dealing("2")), Host(DataFolder())
    advance(controller)
    controller.leave()
    (listed,) = saved_games(host.folder)
    other = resume(listed)
    with pytest.raises(NinetyNineError, match="another window"):
        resume(listed)
    advance(other)
    other.leave()
    assert resume(listed).table == other.table
