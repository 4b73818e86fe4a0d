import json
import re
import shutil
from pathlib import Path

import pytest

from ninetynine_cli.session.controller import Phase, resume, retry
from ninetynine_cli.session.data_folder import DataFolder
from ninetynine_cli.session.hints import built_in_at, hint_for
from ninetynine_cli.session.record import by_person, load_record
from ninetynine_cli.session.saves import saved_games
from ninetynine_cli.session.setup import typed_names
from ninetynine_cli.tui.review import ReviewScreen
from ninetynine_env import Rules
from support.table import SHORT, advance, asynchronous, at_table, deal, play_until

PEOPLE = "Ann", "Ben"


@pytest.mark.parametrize("rules", [SHORT, "taiwan,play-on", "ono-99-2022", "thirty-three"])
def test_only_the_person_who_took_the_keyboard_has_cards_face_up(rules):
    controller, holder = deal(2, ["easy"], rules, humans=[*PEOPLE, "Cat"]), None
    while controller.phase is not Phase.GAME_OVER:
        table = controller.table
        face_up = {seat for seat, hand in enumerate(table.hands) if any(hand)} - {*table.stuck}
        assert face_up <= {holder}
        if any(table.lives[seat] for seat in controller.people if seat != holder):
            assert bool(face_up) == (controller.phase is Phase.YOUR_TURN)
        if controller.phase is Phase.YOUR_TURN:
            assert controller.view().seat == holder
        holder = table.to_play if controller.phase is Phase.COVERED else holder
        advance(controller)


def test_a_saved_game_resumes_covered_and_each_name_gets_its_own_result(command):
    first = play_until(
        deal(1, ["easy"], SHORT, humans=PEOPLE), lambda own: own.table.hand_number > 1
    )
    play_until(first, lambda own: own.table.plays and own.phase is Phase.COVERED).leave()
    (saved,) = saved_games(DataFolder())
    assert re.search(r"Ann \(\d li\w+\), Ben \(\d li\w+\) against easy", str(saved))
    again = resume(saved)
    assert (again.phase, again.table, again.news_from) == (
        Phase.COVERED,
        first.table,
        first.news_from,
    )
    table = play_until(again).table
    play_until(
        deal(1, [], SHORT, humans=["BEN", "easy"]), lambda own: own.you_have_played
    ).give_up()
    record = by_person(load_record(DataFolder()))
    assert [record[name][0].place for name in ("ann", "ben")] == [
        table.place_of(0),
        table.place_of(1),
    ]
    assert [game.opponents for game in record["ben"]] == [("Ann", "easy"), ("easy (a person)",)]
    assert record["ben"][1].outcome == "given up"
    said = command("stats", "--name", "ann").out
    assert re.findall(r"^ +(\d)\.  ", said, re.M) == ["2"]
    assert "Clockwise: Ann, Ben, Bot 1 (easy)" in command("replay", 2, "--seat", "ben").out
    assert "Clockwise: BEN, easy" in command("replay").out
    assert "from 1 to 2" in command("replay", 3).err
    assert "These have: Ann, BEN, easy" in command("stats", "--name", "Cat").err


def test_the_sample_of_named_games_opens(data, command):
    shutil.copytree(Path(__file__).parents[2] / "samples" / "data-folder-v2", data)
    assert {json.loads(path.read_text())["version"] for path in data.glob("[rs]*/*.json")} == {2}
    assert [game.name for game in load_record(DataFolder())] == ["Ann", "Ben"]
    assert play_until(resume(saved_games(DataFolder())[0])).setup.humans == PEOPLE


def test_a_hint_depends_on_no_other_hand_and_takes_no_person_for_a_bot():
    one, other = (
        play_until(deal(1, [], humans=names), lambda own: own.choices)
        for names in (PEOPLE, ("easy", "greedy"))
    )
    assert list(map(built_in_at, other.seats)) == [None, None]
    assert hint_for(one.view(), one.seats).chances == hint_for(other.view(), other.seats).chances


def test_everyone_sits_down_again_to_try_a_position():
    finished = play_until(deal(1, ["easy"], SHORT, humans=PEOPLE))
    again = retry(finished.review(), 2, finished.setup)
    assert (again.table.names, any(map(any, again.table.hands))) == ((*PEOPLE, "Bot 1"), False)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["Ann,,Ben"], "Name 2 is empty"),
        ([" \u200b"], "Name 1 is empty"),
        (["Ann, ANN "], "Two people are called 'ANN'"),
        (["a,b,c,d,e,f,g,h,i"], "8 seats, so 9 people"),
        (["a,b,c", "--opponents", 6], "With 3 people, a table has 0 to 5 opponents"),
        (["Ann", "--opponents", 0], "1 to 7 opponents"),
        (["x" * 41], "at most 40"),
        (["a,b", "--watch"], "not both"),
        (["a,b", "--resume"], "Leave out --humans"),
        (["a,b", "--opponents", 0, "--computer", "hard"], "needs a seat"),
    ],
)
def test_a_table_that_cannot_be_is_refused_with_the_cause(typing, flags, cause):
    outcome = typing("", "--humans", *flags)
    assert (outcome.code, cause in outcome.err) == (1, True), outcome.err


def test_names_are_text_and_bots_come_only_when_asked_for(typing):
    assert typed_names("\ufeff Mary  Ann ,\x1b[2J\r\n") == ("Mary Ann", "\\x1b[2J")
    assert "Clockwise: [red]x, {0}." in typing("", "--humans", "[red]x,{0}", "--seed", 1).out
    assert "Bot 1, Bot 1 (2) (hard)" in typing("", "--humans", "a,Bot 1", "--computer", "hard").out


def test_a_keyboard_whose_screen_cannot_hide_a_hand_is_refused(typing):
    outcome = typing("\n", "--humans", "Ann,Ben", keyboard=True)
    assert "can hide a hand" in outcome.err
    assert "hand:" not in outcome.out


@pytest.mark.parametrize("effect", ["skip", "reverse skip"])
def test_the_log_says_who_was_skipped(effect):
    rules = Rules.from_dict({"limit": 30, "cards": {"2": effect, "3": effect}})
    controller = play_until(deal(1, ["easy"] * 4, rules, watch=True))
    skips = [
        step
        for step in controller.review().steps
        if step.move and step.move.card.rank in ("2", "3")
    ]
    assert len(skips) > 5
    for step in skips:
        order = step.table.order_of_play(step.move.seat)
        name = step.table.names[order[1 if effect == "skip" else -1]]
        assert f"{name} is skipped." in [own.words for own in controller.log[step.log_to :][:3]]


@asynchronous
async def test_people_sit_down_from_the_toolbar_and_each_can_be_reviewed():
    async with at_table(deal(1, rules=SHORT)) as visit:
        await visit.click("#people")
        await visit.sees("Who is at")
        await visit.press(*"[b],[B]")
        assert "Two people are called" in visit.text
        await visit.press("backspace", "backspace", *"/]", "enter")
        await visit.sees("Pass the keyboard to [")
        assert DataFolder().settings().humans == ("[b]", "[/]")
        await visit.begin(play_until(visit.controller))
        await visit.press("r")
        await visit.until(lambda: isinstance(visit.app.screen, ReviewScreen))
        await visit.sees("cost [b]")
        await visit.press("p")
        await visit.sees("Review: [/]")
