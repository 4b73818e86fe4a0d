import re
import subprocess
import sys
from pathlib import Path

import numba
import pytest

from ninetynine_cli import output
from ninetynine_cli.session.controller import Host, resume
from ninetynine_cli.session.data_folder import DataFolder
from ninetynine_cli.session.record import load_record
from ninetynine_cli.session.saves import saved_games
from ninetynine_cli.session.setup import RulesFile
from ninetynine_env import Game, Rules
from ninetynine_env.games.choices import option_label
from support.table import SHORT, deal, play_until, seed_dealing

EVERY_RANK = "a 1\n2\n3\n4\n5\n6\n7\n8\n9\n10\nj\nq\nk\n" * 200


def test_piped_input_plays_a_whole_game_which_can_then_be_replayed(typing, command, data):
    played = typing(EVERY_RANK, "--seed", 3, "--opponents", 3)
    assert played.code == 0
    assert re.search(r"You are out of lives, .*\n\w+ wins with", played.out, re.DOTALL)
    assert re.search(r"Total \d+ \| anticlockwise, East next \| lives: You 3, West", played.out)
    assert re.search(r"\[x \w+.: 1\d\d, too high\]", played.out)
    assert re.search(r"would make 1\d\d, which is past 99", played.out)
    assert re.search(r"stuck at \d+ with \w+. \w+. \w+.\.", played.out)
    (file,) = (data / "games").iterdir()
    assert f"ninetynine replay {file}" in played.err
    plays = re.compile(r"^  \w+ plays? .*Total -?\d+\.", re.MULTILINE)
    assert plays.findall(command("replay", file).out) == plays.findall(played.out)


def test_an_ace_asks_only_while_both_values_are_legal(typing, tmp_path):
    seed = seed_dealing("A")
    asked = typing("a\n5\nback\nace\n11\n", "--seed", seed).out
    assert asked.count("as 1 or 11? ") == 3
    assert "is played as 1 or 11, not '5'" in asked
    assert "as 11. Total 11." in asked
    (tmp_path / "ten.toml").write_text("limit = 10")
    unasked = typing("a 11\na\n", "--seed", seed, "--rules", "ten.toml").out
    assert "would make 11, which is past 10" in unasked
    assert "as 1. Total 1." in unasked
    assert "1 or 11?" not in unasked


def test_the_card_named_is_the_card_that_leaves_the_hand(typing):
    seed = seed_dealing("7 7")
    kept, named, _ = Game(seed=seed).hands[0]
    said = typing(f"{named}\n", "--seed", seed).out
    symbols = dict(zip("SHDC", "♠♥♦♣", strict=True))
    assert f"You play 7{symbols[named.suit]}." in said
    assert f"7{symbols[kept.suit]}" in said.rpartition("Your hand:")[2]


@pytest.mark.parametrize("ending", ["\r\n", "\rquit\nk\n"])
def test_end_of_input_or_quit_leaves_cleanly_with_the_game_saved(typing, ending):
    outcome = typing("k" + ending, "--seed", seed_dealing("K"))
    assert (outcome.code, outcome.out.count("You play")) == (0, 1)
    assert "ninetynine play --resume" in outcome.err


def test_ctrl_c_leaves_cleanly(command, monkeypatch):
    class Interrupted:
        def isatty(self):
            return False

        def readline(self, _):
            raise KeyboardInterrupt

    monkeypatch.setattr(sys, "stdin", Interrupted())
    assert command("play", "--seed", 1).code == 0


def test_binary_and_overlong_lines_are_refused_one_at_a_time(typing):
    said = typing(b"\xff\xfe\x1b[2J\n" + b"k" * 100_000 + b"\nk\n", "--seed", seed_dealing("K")).out
    assert (said.count("not a card"), said.count("too long"), said.count("You play")) == (1, 1, 1)
    assert "\x1b" not in said


def test_hint_counter_and_help_do_not_use_up_the_turn(typing):
    said = typing("hint\ncounter\nhelp\n", "--seed", seed_dealing("K 9 2")).out
    assert "wins the game" in said
    assert len(re.findall(r"^  [K92]. +survives this hand +\d+%", said, re.MULTILINE)) == 3
    assert "4: 4 of 4, 9: 3 of 4, 10: 4 of 4, K: 3 of 4" in said
    assert "strict-king" in said
    assert "You play" not in said


def test_a_seeded_script_ignores_old_saves_and_remembered_choices(typing):
    first = typing(EVERY_RANK, "--seed", 5, "--computer", "easy").out
    typing("k\n", "--seed", seed_dealing("K"))
    DataFolder().remember(opponents=3, rules=Rules.load("jacks-zero"))
    assert typing(EVERY_RANK, "--seed", 5, "--computer", "easy").out == first


def test_at_a_keyboard_choices_are_remembered_and_flags_override_them(typing):
    DataFolder().remember(opponents=2, computer="easy", rules=Rules.load("jacks-zero"))
    said = typing("", "--computer", "hard", keyboard=True).out
    assert "Rules: jacks-zero. Clockwise: You, West (hard), East (hard)." in said


def test_a_remembered_computer_that_is_gone_does_not_stop_the_game(typing):
    DataFolder().remember(computer="/no/such/run")
    outcome = typing("", keyboard=True)
    assert "North (medium)" in outcome.out
    assert "/no/such/run" in outcome.err


@pytest.mark.parametrize(("answer", "resumed"), [("", True), ("no", False), ("give up", False)])
def test_at_a_keyboard_a_saved_game_is_offered(typing, data, answer, resumed):
    typing("k\n", "--seed", seed_dealing("K"))
    (old,) = data.glob("saves/*.json")
    said = typing(f"{answer}\n", keyboard=True).out
    assert "You have an unfinished game" in said
    assert ("You play K" in said) == resumed
    assert old.exists() == (answer != "give up")


def test_at_a_keyboard_any_saved_game_can_be_picked_unless_flags_ask_for_a_new_one(typing):
    for rank in "K7":
        typing(f"{rank}\n", "--seed", seed_dealing(rank))
    said = typing("2\nyes\n", keyboard=True).out
    assert "2. 20" in said
    assert "You play K" in said
    assert "unfinished" not in typing("", "--rules", "jokers", keyboard=True).out


def test_at_a_keyboard_q_plays_the_queen(typing):
    assert "You play Q" in typing("Q\n", "--seed", seed_dealing("Q"), keyboard=True).out


@pytest.mark.parametrize("begun_by_hand", [False, True])
@pytest.mark.parametrize("ended_by_hand", [False, True])
def test_a_game_counts_only_if_a_person_made_every_play(typing, data, begun_by_hand, ended_by_hand):
    typing("k\n", "--seed", seed_dealing("K"), keyboard=begun_by_hand)
    typing("", "--resume")  # a script that only looks changes nothing
    typing(EVERY_RANK, "--resume", keyboard=ended_by_hand)
    assert len(list(data.glob("games/*"))) == 1
    assert len(load_record(DataFolder())) == (begun_by_hand and ended_by_hand)


def test_a_new_game_reads_the_rules_file_again_and_a_saved_game_keeps_its_own(typing):
    file = Path("ours.toml")
    file.write_text("limit = 50")
    typing("k\n", "--seed", seed_dealing("K"), "--rules", file)
    DataFolder().remember(rules=Rules.load(file), rules_file=RulesFile.named_by("ours.toml"))
    file.write_text("limit = 60")
    assert "played at 60" in typing("no\nhelp\n", keyboard=True).out
    host = Host(DataFolder())
    resumed = resume(saved_games(host.folder)[-1])
    assert (resumed.setup.rules.limit, host.deal(resumed.setup).setup.rules.limit) == (50, 60)
    file.unlink()
    assert "There is no rules file" in typing("", "--seed", 1, keyboard=True).err


@pytest.mark.parametrize("entries", ["5 to Northeast", "5 ne", "5\nnorth-east", "5\nBob\n5 ne"])
def test_a_card_that_chooses_takes_a_typed_name(typing, entries):
    flags = "--rules", "taiwan", "--opponents", 7, "--seed", seed_dealing("5", 8, "taiwan")
    said = typing(entries + "\n", *flags).out
    assert re.search(r"You play 5. to Northeast. Total 0.\n  Northeast plays", said)


def test_at_a_keyboard_the_next_level_is_offered_once_earned(typing):
    won = [play_until(deal(3, ["easy"], SHORT)) for _ in range(2)][-1]
    Path("short.toml").write_text('name = "house rules"\nlimit = 21\nlives = 2')
    moves = (move for move in won.replay().moves if move.seat == 0)
    entries = "".join(f"{move.card} {option_label(SHORT, move.action)}\n" for move in moves)
    flags = "--seed", 3, "--computer", "easy", "--rules", "short.toml"
    said = typing(entries + "medium\n", *flags, keyboard=True).out
    assert re.search(r"Try medium\?.*North \(medium\)", said, re.DOTALL)


def test_at_a_keyboard_a_finished_game_offers_a_review_and_a_rematch(typing):
    flags = "--seed", 1, "--rules", "mini", "--watch"
    said = typing("review\nrematch\n\n", *flags, keyboard=True).out
    assert said.count("Hand 1. ") == 2
    assert "cost South" in said


def test_at_a_keyboard_a_finished_game_can_be_tried_again_from_any_play(typing, data):
    flags = "--seed", 1, "--rules", "mini", "--watch"
    said = typing("try\nback\ntry\n999\nx\nlist\nplay 1\n", *flags, keyboard=True).out
    assert "not 999" in said
    assert "'x' is not the number of a play" in said
    listed, again = said.split("You try again from here, off the record")
    held = re.search(r"South plays .*\(held (\S+) (\S+);", listed).groups()
    assert all(card in again.partition("Your hand:")[2] for card in held)
    assert not data.exists()


def test_each_seat_can_have_its_own_bot(typing):
    said = typing("", "--computer", "Easy", "--computer", "hoarder", "--computer", "expert").out
    assert "You, West (easy), North (hoarder), East (expert)" in said
    assert "(expert: generalist)" in typing("", "--computer", "expert", "--rules", "jacks-zero").out


@pytest.mark.parametrize(
    ("flags", "why"),
    [
        ("--opponents 8", "1 to 7 opponents"),
        ("--opponents 0", "1 to 7 opponents"),
        ("--computer hrad", "Did you mean 'hard'"),
        ("--speed fats", "Did you mean 'fast'"),
        ("--opponents 3 --computer easy --computer hard", "2 times for 3 computer seats"),
        ("--computer champion --rules jacks-zero", "trained under other rules"),
        ("--seed -1", "seed must be"),
        ("--resume", "no saved game"),
        ("--watch --resume", "never saved"),
        ("--resume --opponents 0 --seed 0", "Leave out --opponents, --seed"),
        ("--rules mini --opponents 7", "Too few cards"),
    ],
)
def test_a_wrong_flag_is_refused_with_the_cause(typing, flags, why):
    outcome = typing("", *flags.split())
    assert (outcome.code, outcome.out) == (1, "")
    assert why in outcome.err


def test_without_a_terminal_a_watched_game_plays_out_and_imports_no_torch(data):
    program = (
        "import sys, atexit; from ninetynine_cli.main import main; import ninetynine_cli.tui."
        "play_screen; atexit.register(lambda: print('torch' in sys.modules)); main()"
    )
    arguments = "play --computer expert --opponents 1 --rules standard --watch --speed instant"
    command = [sys.executable, "-c", program, *arguments.split()]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert done.returncode == 0
    assert re.search(r"(South|North) wins with .*\nFalse\n$", done.stdout)
    assert not data.exists()


def test_a_wait_for_the_compiler_is_explained_and_so_is_a_later_one(monkeypatch):
    told, now = [], [0]
    monkeypatch.setattr(output, "monotonic", lambda: now[0])
    controller = deal(1)
    controller.warm_up()
    with output.explaining_waits(told.append):
        controller.warm_up()
        assert told == []
        for now[0], times in ((1, 1), (2, 1), (60, 2)):
            numba.njit(lambda: 1)()
            assert told == [output.COMPILING, output.COMPILING_MORE][:times]
