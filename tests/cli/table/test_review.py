import io
import json
import re
import sys
from dataclasses import replace
from functools import partialmethod

import pytest

from ninetynine_agents import PlayOdds
from ninetynine_agents.bots.catalog import shipped_policy
from ninetynine_agents.policies.policy import Policy
from ninetynine_agents.policies.policy_file import save_policy
from ninetynine_agents.search.position import position_in
from ninetynine_agents.search.verdict import Verdict
from ninetynine_cli.commands import play as replay_command
from ninetynine_cli.session import review as reviewing
from ninetynine_cli.session.controller import Controller, Phase, retry
from ninetynine_cli.session.hints import hint_for
from ninetynine_cli.session.review import Review
from ninetynine_cli.session.setup import Setup
from ninetynine_cli.tui.app import NinetyNineApp
from ninetynine_cli.tui.play_screen import PlayScreen
from ninetynine_cli.tui.review import ReviewScreen
from ninetynine_env import Game, Rules
from ninetynine_env.games.choices import face
from support.table import (
    SHORT,
    Visit,
    advance,
    asynchronous,
    at_table,
    deal,
    play_until,
    seed_dealing,
    visiting,
)


def wasted_king():
    """You lead with your only escape, and so make the total 99."""
    game = Game(seed=seed_dealing("K 7 8"))
    game.play(13)
    while game.to_play is not None and game.view(0).moves < 8:
        game.play(game.legal_actions[-1])
    return game.replay(["You", "North (easy)"])


@pytest.mark.parametrize(
    ("rules", "players"), [("standard", 3), ("taiwan,jokers", 8), ("play-on", 5)]
)
def test_the_review_shows_what_the_engine_held_and_tells_what_the_table_told(rules, players):
    controller = play_until(deal(3, ["easy"] * players, rules, watch=True))
    review = Review(controller.replay())
    assert review.log == controller.log
    steps = [step for step in review.steps if step.move]
    assert len(steps) == len(review.replay.moves)
    for step, game in zip(steps, review.replay.positions(), strict=False):
        table = step.table
        assert (table.to_play, table.total) == (game.to_play, game.total)
        assert all(table.hands[seat] == game.hands[seat] for seat in game.view(0).in_hand)


def test_the_hint_and_the_review_know_a_trained_policy_at_the_table(tmp_path):
    *first, (weight, bias) = shipped_policy("champion-v1").layers
    save_policy(Policy((*first, (-weight, -bias)), Rules()), path := tmp_path / "weak.safetensors")
    controller = Controller(Setup((str(path),)), seed_dealing("K 7 8"))
    hint = hint_for(controller.view(), controller.seats)
    assert hint.chances[0].win > 0.9
    assert hint_for(controller.view(), controller.review().seats) == hint


def test_a_wasted_escape_is_a_costly_play():
    first = next(Review(wasted_king()).judge(0))
    assert (first.step, first.played.choice.card.rank) == (0, "K")
    assert first.cost > 0.02
    assert first.reason.words.startswith("Keep the King. It is your only escape")


@pytest.mark.parametrize(("gap_error", "flagged"), [(0.02, True), (0.04, False)])
def test_only_a_gap_beyond_sampling_error_is_flagged(monkeypatch, gap_error, flagged):
    odds = PlayOdds(7, 0.6, 0.01, 0, 0), PlayOdds(13, 0.5, 0.01, 0.1, 0, 0, 0, 0.1, gap_error)
    monkeypatch.setattr(
        reviewing, "verdict_at_table", lambda view, _: Verdict(position_in(view), odds, 9, {})
    )
    assert (next(Review(wasted_king()).judge(0)) is not None) == flagged


def test_replay_without_a_terminal_lists_the_plays_and_the_costly_ones(command):
    wasted_king().save("game.json")
    said = command("replay", "game.json").out
    assert "Total 99.  (held K" in said
    assert "; play 1)" in said
    assert "The plays that cost you most" in said
    assert re.search(r"At 0 you played K., and .* was better. Keep the King.* It mattered", said)
    assert "The habit that cost you most: spending escapes too early" in said
    assert "%" not in said
    assert "wins the game" in command("replay", "game.json", "--figures").out
    assert "cost North" in command("replay", "game.json", "--seat", " north").out
    assert "one of You, North" in command("replay", "game.json", "--seat", "Ann").err
    assert "cost North" in command("replay", "game.json", "--seat", 1).out
    assert "from 0 to 1" in command("replay", "game.json", "--seat", 2).err


def test_replay_refuses_a_tampered_file_at_the_wrong_move(command, tmp_path):
    record = wasted_king().to_dict()
    record["hands"][0]["moves"][0]["total"] = 50
    (tmp_path / "game.json").write_text(json.dumps(record))
    outcome = command("replay", "game.json")
    assert (outcome.code, outcome.out) == (1, "")
    assert "Hand 1, move 1" in outcome.err


def test_replay_shows_forfeits_unfinished_games_and_awkward_names(command):
    game = Game(3, seed=1, on_illegal="lose_life")
    game.replay(["[red]x", "[red]x", "\x1b[2J"]).save("empty.json")
    said = command("replay", "empty.json").out
    assert "[red]x #0, [red]x #1, \\x1b[2J" in said
    assert "no winner yet" in said
    game.play(min(set(range(14)) - set(game.legal_actions)))
    game.replay().save("forfeit.json")
    assert "forfeits the hand" in command("replay", "forfeit.json").out


@asynchronous
async def test_the_review_screen_steps_through_and_jumps_to_costly_plays():
    replay = wasted_king()
    async with visiting(ReviewScreen(Review(replay), print)) as visit:
        screen = visit.screen
        assert all(face(card) in visit.text for hand in replay.hands[0].dealt for card in hand)
        await visit.press("left", "right", "right")
        assert screen.step == 2
        await visit.click("#answer-0")
        assert screen.step == 1
        await visit.press("down")
        assert "hand 2 of" in visit.text
        await visit.press("end", "c")
        await visit.until(lambda: screen.costly is not None)
        assert screen.step == screen.costly[0].step
        assert visit.text_of("#odds") == screen.review.story(screen.costly[0])
        assert "%" not in visit.text
        await visit.press("f")
        assert f"{screen.costly[0].played.win:.0%}" in visit.text_of("#odds")
        await visit.press("end")
        await visit.click("OptionList", offset=(2, 0))
        assert screen.step == screen.costly[0].step
        await visit.press("escape")
        assert visit.app.return_code == 0


@asynchronous
async def test_names_in_a_replay_stay_text_on_the_screen():
    replay = play_until(deal(1, ["easy"] * 2, SHORT, watch=True)).replay()
    async with visiting(
        ReviewScreen(Review(replace(replay, names=("[red]x", "[/]"))), print)
    ) as visit:
        assert "[red]x ♥♥" in visit.text
        assert "[/] ♥♥" in visit.text


def test_following_the_hint_is_never_marked_down():
    controller = deal(19, ["medium", "easy"], SHORT)
    while controller.phase is not Phase.GAME_OVER:
        if controller.phase is Phase.YOUR_TURN:
            controller.play(hint_for(controller.view(), controller.seats).best)
        else:
            advance(controller)
    assert not any(Review(controller.replay()).judge(0))


@pytest.mark.parametrize(("rules", "players"), [("standard", 2), ("taiwan,play-on", 4)])
def test_any_seat_can_be_dealt_back_into_a_position_off_the_record(data, rules, players):
    replay = play_until(deal(3, ["easy", "hard"] * (players // 2), rules, watch=True)).replay()
    before = list(replay.positions())[29]
    again = retry(Review(replay, seat=1), 30)
    table = again.table
    assert (*again.people, table.hands[1], any(table.hands[0])) == (
        1,
        before.hands[1],
        0 in table.stuck,
    )
    assert (table.total, table.to_play, table.lives) == (before.total, before.to_play, before.lives)
    assert (again.seats[0].level, again.seats[1].name) == ("easy", "You")
    assert play_until(again).replay().moves[28].card == replay.moves[28].card
    assert not list(data.rglob("*.json"))


def test_a_position_is_tried_again_line_by_line(command, monkeypatch):
    wasted_king().save("game.json")
    monkeypatch.setattr(sys, "stdin", io.StringIO("8\n"))
    said = command("replay", "game.json", "--retry", 1).out
    assert "off the record" in said
    assert "You play 8" in said
    assert "from 1 to 8" in command("replay", "game.json", "--retry", 9).err


def test_a_replay_on_the_full_screen_deals_you_back_in(command, monkeypatch, data):
    replay, tables = wasted_king(), []
    replay.save("game.json")

    async def player(pilot):
        visit = Visit(pilot, None)
        await visit.sees("Rules: standard")
        if isinstance(pilot.app.screen, ReviewScreen):
            await visit.press("right", "t")
        else:
            await visit.sees("Your turn.")
            tables.append(pilot.app.screen.controller.table)
            await visit.press("ctrl+q")

    headless = partialmethod(NinetyNineApp.run, headless=True, auto_pilot=player)
    monkeypatch.setattr(NinetyNineApp, "run", headless)
    monkeypatch.setattr(replay_command, "has_full_screen", lambda: True)
    assert command("replay", "game.json", "--seat", 1).code == 0
    assert [(own.total, own.hands[1]) for own in tables] == [(99, replay.hands[0].dealt[1])]
    assert not data.exists()


@asynchronous
async def test_the_review_of_a_finished_game_deals_you_back_in():
    finished = play_until(deal(seed_dealing("2 3"), rules=SHORT))
    async with at_table(finished) as visit:
        await visit.press("r")
        await visit.until(lambda: isinstance(visit.app.screen, ReviewScreen))
        await visit.press("t")
        await visit.until(lambda: isinstance(visit.app.screen, PlayScreen))
        await visit.sees("Your turn.")
        again = visit.app.screen.controller
        assert (again.saved, again.table.hands[0]) == (None, finished.replay().hands[0].dealt[0])
