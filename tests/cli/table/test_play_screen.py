import asyncio
import itertools
import re
import runpy
import shutil
import threading
from functools import partial
from pathlib import Path

import pytest

import ninetynine_agents
from ninetynine_cli.session.coach import Reason
from ninetynine_cli.session.controller import Host, Phase
from ninetynine_cli.session.data_folder import DataFolder, Settings
from ninetynine_cli.session.hints import Chance, Hint
from ninetynine_cli.session.record import load_record
from ninetynine_cli.session.setup import LEVEL_LINES, SPEEDS
from ninetynine_cli.tui import felt, game_view
from ninetynine_cli.tui.felt import Felt
from ninetynine_cli.tui.palette import PALETTES, palette
from ninetynine_cli.tui.play_screen import PlayScreen
from ninetynine_cli.tui.review import ReviewScreen
from ninetynine_env import Game, Rules
from ninetynine_env.games.choices import face, legal_choices
from support.table import (
    SHORT,
    advance,
    asynchronous,
    at_table,
    deal,
    first_choice,
    moves_made,
    play_until,
    seed_dealing,
    visiting,
)

CHAMPION = Path(ninetynine_agents.__file__).parent / "weights" / "champion-v1.safetensors"


@pytest.fixture(autouse=True)
def no_quiet_time(monkeypatch):
    monkeypatch.setattr(game_view, "QUIET_SECONDS", 0)


def your_moves(visit):
    return [move for move in moves_made(visit.controller) if move.seat == 0]


def dead_places(controller):
    live = {choice.card for choice in controller.choices}
    return [
        place for place, card in enumerate(controller.table.hands[0]) if live and card not in live
    ]


async def by_mouse(visit, place):
    await (visit.click("#answer-0") if place is None else visit.click_on(f"card {place}"))


async def by_arrows(visit, place):
    steps = 0 if place is None else (place - visit.screen.game.turn.place) % 3
    await visit.press(*["right"] * steps, "enter")


async def by_rank(visit, place):
    rank = None if place is None else visit.controller.table.hands[0][place].rank
    await visit.press({None: "space", "10": "t"}.get(rank, rank))
    if rank == "Q":
        await visit.press("enter")


async def choose(visit, menu, downs):
    await visit.click(menu)
    await visit.press("home", *["down"] * downs, "enter")


@pytest.mark.parametrize(
    ("use", "seed", "opponents", "ending"),
    [
        (by_mouse, 3, 1, "You win"),
        (by_arrows, 5, 3, "out of lives"),
        (by_rank, 2, 2, "You are 2nd of 3"),
    ],
)
@asynchronous
async def test_a_whole_game_is_played_then_reviewed_then_rematched(use, seed, opponents, ending):
    async with at_table(deal(seed, ["easy"] * opponents, SHORT)) as visit:
        controller, pauses = visit.controller, 0
        await visit.bots_done()
        while controller.phase is not Phase.GAME_OVER:
            if controller.phase is Phase.HAND_OVER:
                pauses += 1
                cards = " ".join(map(face, moves_made(controller)[-1].shown[0]))
                assert f"stuck at {controller.table.total} with {cards}" in visit.text_of("#words")
                await use(visit, None)
            else:
                choice = first_choice(controller)
                await use(visit, controller.table.hands[0].index(choice.card))
                if visit.screen.game.turn.question:
                    await use(visit, None)
                assert your_moves(visit)[-1].action == choice.action
            await visit.bots_done()
        assert pauses == controller.table.hand_number - 1 > 0
        assert ending in visit.text_of("#words")
        assert load_record(DataFolder())[0].outcome == ("won" if controller.won else "lost")
        if controller.can_watch_on:
            await use(visit, None)
            await visit.sees("wins with")
        await visit.click("#answer-1")
        await visit.until(lambda: isinstance(visit.app.screen, ReviewScreen))
        await visit.press("escape")
        await use(visit, None)
        await visit.until(lambda: visit.controller is not controller)
        assert visit.controller.setup == controller.setup


@pytest.mark.parametrize("no_colour", [False, True])
@asynchronous
async def test_a_card_that_would_go_past_is_dimmed_and_says_why(monkeypatch, no_colour):
    if no_colour:
        monkeypatch.setenv("NO_COLOR", "1")
    controller = play_until(deal(1, ["medium"] * 3), dead_places)
    place, before = dead_places(controller)[0], moves_made(controller)
    async with at_table(controller) as visit:
        assert re.search(r"┆.*✗ 1\d\d$", visit.text_of(f"card {place}"))
        assert "→" in visit.text_of(f"card {visit.screen.game.turn.place}")
        for use in (by_mouse, by_arrows, by_rank):
            await visit.press("escape")
            await use(visit, place)
            assert "which is past 99" in visit.text_of("#words")
        assert moves_made(controller) == before


@asynchronous
async def test_an_ace_shows_buttons_below_the_hand_and_escape_takes_it_back():
    async with at_table(deal(seed_dealing("A"))) as visit:
        assert "→ 1/11" in visit.text_of("card 0")
        await visit.click_on("card 0")
        assert (visit.text_of("#answer-0"), visit.text_of("#answer-1")) == ("1", "11")
        button = visit.screen.query_one("#answer-1")
        assert visit.region_of("seat 0").bottom <= button.region.y < 23
        await visit.press("escape")
        assert not button.display
        assert your_moves(visit) == []
        await visit.press("a")
        await visit.click("#answer-1")
        assert your_moves(visit)[0].total == 11


@asynchronous
async def test_a_choice_can_be_made_with_keys(monkeypatch):
    async with at_table(deal(1)) as visit:
        for rank, rules, keys, total in [
            ("A", "standard", "a right enter", 11),
            ("A", "standard", "a 1", 1),
            ("A", "standard", "a 1 1", 11),
            ("10", "plus-minus-ten", "1 0 plus enter", 10),
        ]:
            monkeypatch.setattr(game_view, "SECOND_DIGIT", 60 if keys.endswith("1 1") else 0.01)
            await visit.begin(deal(seed_dealing(rank), rules=rules))
            await visit.press(*keys.split())
            await visit.until(lambda: your_moves(visit))
            assert [move.total for move in your_moves(visit)] == [total], keys


@asynchronous
async def test_fast_or_repeated_input_plays_one_card(monkeypatch):
    async with at_table(deal(seed_dealing("2 3 5"))) as visit:
        await visit.click_on("card 0", times=3)
        await visit.bots_done()
        assert len(your_moves(visit)) == 1
        monkeypatch.setattr(game_view, "QUIET_SECONDS", 60)
        await visit.click_on("card 1")
        await visit.bots_done()
        await visit.click_on("card 2")
        await visit.press("enter", "5")
        assert len(your_moves(visit)) == 2


def test_a_held_key_is_ignored_until_it_is_let_go(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(game_view, "QUIET_SECONDS", 0.4)
    monkeypatch.setattr(game_view, "monotonic", lambda: now[0])
    guard = game_view.RepeatGuard()
    assert guard.allows("enter")
    guard.hush()
    for _ in range(50):
        now[0] += 0.1
        assert not guard.allows("enter")
    now[0] += 0.5
    assert guard.allows("enter")


@asynchronous
async def test_while_a_bot_thinks_the_screen_answers_but_no_card_can_be_played(monkeypatch):
    controller, done = deal(seed_dealing("2 3")), threading.Event()
    think = controller.think
    monkeypatch.setattr(controller, "think", lambda: done.wait(60) and think())
    async with at_table(controller) as visit:
        await visit.press("2", "3", "enter")
        await visit.click_on("card 1")
        await visit.click("#help")
        await visit.sees("strict-king")
        await visit.press("end", "escape")
        assert len(moves_made(controller)) == 1
        done.set()
        await visit.sees("Your turn")


@asynchronous
async def test_your_cards_show_while_a_play_is_still_being_compiled(monkeypatch):
    controller, done = deal(seed_dealing("2")), threading.Event()
    monkeypatch.setattr(controller, "warm_up", lambda: done.wait(60))
    async with visiting(PlayScreen(Host(DataFolder()), controller)) as visit:
        await visit.sees("Getting ready")
        assert face(controller.table.hands[0][0]) in visit.text_of("card 0")
        await visit.press("2", "enter")
        done.set()
        await visit.sees("Your turn")
        assert your_moves(visit) == []


@asynchronous
async def test_speed_applies_at_once_and_is_remembered(monkeypatch):
    monkeypatch.setitem(SPEEDS, "slow", 600)
    async with at_table(deal(seed_dealing("2")), "slow") as visit:
        await visit.press("2")
        await asyncio.sleep(0.2)
        assert visit.controller.phase is Phase.COMPUTER_TURN
        await choose(visit, "#speed", 3)
        await visit.sees("Your turn")
        assert visit.screen.game.has_focus
    assert DataFolder().settings() == Settings(speed="instant")


@asynchronous
async def test_a_change_of_opponents_asks_first():
    first = deal(seed_dealing("2"))
    advance(first)
    async with at_table(first) as visit:
        await choose(visit, "#opponents", 2)
        await visit.answer("#no")
        assert visit.controller is first
        assert visit.text_of("#opponents").startswith("1")
        assert DataFolder().settings() == Settings()
        await visit.press("tab", "enter", "home", "down", "down", "enter")
        await visit.answer("#yes")
        assert all(name in visit.text for name in ("West", "North", "East"))
        await visit.until(lambda: visit.screen.game.has_focus)
        await choose(visit, "#computer", 2)  # and is not asked again
        await visit.until(lambda: visit.controller.seats[1].level == "hard")
        second = visit.controller
        await visit.click("#new-game")
        await visit.answer("#yes")
        assert visit.controller is not second
    assert DataFolder().settings() == Settings(opponents=3, computer="hard")
    assert [result.outcome for result in load_record(DataFolder())] == ["given up"]


@asynchronous
async def test_a_trained_policy_is_listed_from_runs_under_its_own_name():
    Path("runs/[red]x").mkdir(parents=True)
    shutil.copy(CHAMPION, "runs/[red]x/policy.safetensors")
    Path("runs/[z].safetensors").write_text("damaged")
    async with at_table(deal(seed_dealing("2"))) as visit:
        await choose(visit, "#computer", 5)
        await visit.until(lambda: visit.controller.seats[1].level != "medium")
        assert visit.text_of("#computer").startswith("[red]x")
        assert "[red]x" in visit.text_of("seat 1")
        await choose(visit, "#computer", 6)
        await visit.until(lambda: visit.screen.query_one("Notice").display)
        assert "[z].safetensors" in visit.text_of("Notice").replace(" ", "")
        assert visit.region_of("Notice").bottom < visit.region_of("#log").y
        assert visit.controller.seats[1].level == "[red]x"
    assert DataFolder().settings().computer == str(Path("runs/[red]x").absolute())


@asynchronous
async def test_q_and_enter_play_a_queen_and_quit_only_if_none_is_held():
    async with at_table(deal(seed_dealing("Q"))) as visit:
        await visit.press("q", "q", "escape")
        assert your_moves(visit) == []
        await visit.press("Q", "enter")
        await visit.until(lambda: your_moves(visit))
        assert [move.card.rank for move in your_moves(visit)] == ["Q"]
        await visit.press("q", "enter")
        assert visit.app.return_code == 0
        assert len(your_moves(visit)) == 1


@asynchronous
async def test_q_and_enter_do_not_quit_while_a_queen_cannot_be_played():
    async with at_table(deal(seed_dealing("K Q")), "slow") as visit:
        await visit.press("k", "q")
        await visit.sees("cannot be played now")
        await visit.press("enter")
        assert (visit.app.return_code, visit.app.screen) == (None, visit.screen)


@asynchronous
async def test_a_card_that_is_spelt_out_sets_off_no_command(monkeypatch):
    async with at_table(deal(seed_dealing("K")), "slow") as visit:
        first = visit.controller
        monkeypatch.setattr(game_view, "QUIET_SECONDS", 60)
        await visit.press(*"kingsc")
        assert [move.card.rank for move in your_moves(visit)] == ["K"]
        assert (visit.app.screen, visit.screen.game.counter) == (visit.screen, False)
        visit.screen.action_new_game()
        await visit.sees("given up")
        await visit.press("enter")
        await visit.until(lambda: visit.app.screen is visit.screen)
        assert visit.controller is first


@asynchronous
async def test_a_suits_initial_answers_which_card():
    rules = Rules.from_dict({"cards": {"7S": 1, "7H": 2, "7D": 3, "7C": 4}})
    async with at_table(deal(seed_dealing("7 7"), rules=rules), "slow") as visit:
        card = visit.controller.table.hands[0][1]
        await visit.press("7", card.suit)
        assert [move.card for move in your_moves(visit)] == [card]


@asynchronous
async def test_a_small_terminal_asks_for_more_room_and_takes_no_play_until_it_has_it():
    async with at_table(deal(seed_dealing("2")), "slow", size=(60, 18)) as visit:
        assert "needs more room" in visit.text
        assert "Bots" not in visit.text
        await visit.press("2", "enter")
        assert your_moves(visit) == []
        await visit.pilot.resize_terminal(80, 24)
        await visit.sees("Your turn")
        await visit.press("?")
        await visit.sees("to scroll")
        await visit.pilot.resize_terminal(100, 20)
        await visit.sees("needs more room")
        await visit.press("ctrl+q")
        assert visit.app.return_code == 0


@pytest.mark.parametrize(
    ("opponents", "level", "rules"),
    [(5, "expert", "standard"), (6, "tactician", "two-decks"), (7, "generalist", "taiwan")],
)
@asynchronous
async def test_every_label_is_whole_at_a_large_table_in_80_by_24(opponents, level, rules):
    controller = deal(1, [level] * opponents, rules)
    play_until(controller, lambda game: game.you_have_played and game.phase is Phase.YOUR_TURN)
    async with at_table(controller) as visit:
        assert "…" not in visit.text, visit.text
        bot = level.replace("expert", "generalist")
        assert all(bot in visit.text_of(f"seat {seat + 1}") for seat in range(opponents))


@asynchronous
async def test_enter_accepts_the_option_that_the_hint_names(monkeypatch):
    ready = threading.Event()

    def ace_as_11(view, seats):
        ready.wait(60)
        choice = next(choice for choice in legal_choices(view) if choice.label == "11")
        return Hint((Chance(choice, 0.5, 0.5),), Reason("It is high."))

    monkeypatch.setattr(game_view, "hint_for", ace_as_11)
    async with at_table(deal(seed_dealing("2 A"))) as visit:
        await visit.press("h", "enter")
        ready.set()
        await visit.sees("★ Best: A")
        await visit.press("enter", "enter")
        assert [move.total for move in your_moves(visit)] == [11]


@asynchronous
async def test_a_burst_of_keys_meant_for_a_menu_or_dialog_plays_no_card(monkeypatch):
    async with at_table(deal(seed_dealing("2 3 5"))) as visit:
        await visit.burst("tab", "tab", "tab", "enter")
        assert your_moves(visit) == []
        assert visit.screen.query_one("#speed").expanded
        await visit.press("escape")
        await visit.until(lambda: visit.screen.game.has_focus)
        monkeypatch.setattr(game_view, "QUIET_SECONDS", 60)
        await visit.burst("n", "enter")
        assert your_moves(visit) == []


@asynchronous
async def test_a_card_that_chooses_takes_a_button_a_seat_or_a_typed_name(monkeypatch):
    monkeypatch.setitem(SPEEDS, "slow", 600)
    async with at_table(deal(1), "slow") as visit:
        slip = "n", "o", "enter", "backspace", "backspace"
        for answer, seat, named in [  # the log shortens long names
            (partial(visit.click, "#answer-6"), 7, "SE"),
            (partial(visit.click_on, "seat 3"), 3, "NW"),
            (partial(visit.press, *slip, *"ne", "enter"), 5, "NE"),
            (partial(visit.press, *"north", "enter"), 4, "North"),
        ]:
            await visit.begin(deal(seed_dealing("5", 8, "taiwan"), ["easy"] * 7, "taiwan"))
            await visit.press("5")
            assert visit.text_of("Prompt").endswith("SW W NW N NE E SE")
            await answer()
            assert (visit.controller.table.to_play, len(your_moves(visit))) == (seat, 1)
            assert f"to {named} " in visit.text_of("#log")


@asynchronous
async def test_a_rank_key_asks_between_suits_that_play_differently():
    seed = next(
        seed
        for seed in itertools.count()
        if (game := Game(2, "spade-king", seed)).to_play == 0
        and len({game.rules.actions_of(card) for card in game.hands[0] if card.rank == "K"}) == 2
    )
    async with at_table(deal(seed, rules="spade-king")) as visit:
        await visit.press("k")
        assert your_moves(visit) == []
        await visit.click(f"#answer-{visit.screen.game.turn.answers.index('K♠')}")
        assert your_moves(visit)[0].total == 99


@asynchronous
async def test_a_played_card_travels_to_the_pile_unless_the_speed_is_instant(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(felt, "monotonic", lambda: now[0])
    monkeypatch.setitem(SPEEDS, "slow", 600)
    async with at_table(deal(seed_dealing("7")), "slow") as visit:
        card = face(visit.controller.table.hands[0][0])
        await visit.press("7")
        assert card in visit.text_of("card 0")
        assert card not in visit.text_of("pile")
        now[0] = 1
        await visit.until(lambda: card in visit.text_of("pile"))
        visit.screen.game.speed = "instant"
        await visit.bots_done()
        assert visit.screen.query_one(Felt).flight is None
        assert face(visit.controller.table.move.card) in visit.text_of("seat 1")


@asynchronous
async def test_a_win_that_earns_the_next_level_offers_it():
    for _ in range(2):
        play_until(deal(3, ["easy"], SHORT))
    async with at_table(play_until(deal(3, ["easy"], SHORT))) as visit:
        await visit.sees("3 wins in 3 games against easy. Try medium?")
        await visit.press("enter")
        await visit.until(lambda: visit.controller.setup.computers == ("medium",))


@asynchronous
async def test_the_hint_lasts_one_turn_and_the_counter_is_off_until_asked_for():
    async with at_table(deal(seed_dealing("K 9 2"))) as visit:
        assert "not yet seen" not in visit.text
        await visit.press("c", "h")
        await visit.sees("★ Best: ")
        assert len(re.findall(r"\d% +\d+%", visit.text_of("#odds"))) == 3
        assert "9 ●●●○ 3 of 4 10 ●●●● 4 of 4" in visit.text_of("#counter")
        await visit.press("2")
        await visit.bots_done()
        assert "Best" not in visit.text
        assert re.search(r"You play 2. 2 North plays .* -?\d+", visit.text_of("#log"))


@asynchronous
async def test_the_table_fits_every_size_of_window_through_resizes():
    async with at_table(play_until(deal(1, ["medium"] * 3), dead_places)) as visit:
        table, heights = visit.controller.table, []
        for size in ((80, 24), (20, 6), (100, 32), (100, 36), (130, 42), (130, 44), (80, 24)):
            await visit.pilot.resize_terminal(*size)
            if size[0] < 80:
                continue
            await visit.sees("Your turn")
            await visit.pilot.pause()
            wanted = ["West ♥", "North ♥", "East ♥", "You ♥", "clockwise", "New game", "Help"]
            wanted += [
                f"stock {table.stock_size}",
                *map(face, (*table.hands[0], table.pile[-1])),
            ]
            assert [words for words in wanted if words not in visit.text] == [], size
            assert visit.screen.query_one("#cloth").max_scroll_y == 0
            assert visit.text_of("#log").strip(" ▁▂▃▄▅▆▇").endswith(str(table.total))
            heights.append(visit.region_of("card 0").height)
        assert heights == [6, 8, 8, 10, 10, 6]


def test_the_total_changes_colour_as_it_nears_the_limit():
    assert len({palette.heat(total, 99) for total in (0, 75, 92, 99)}) == 4


@asynchronous
async def test_a_watched_game_can_be_paused_and_skipped_and_is_not_recorded(monkeypatch, data):
    monkeypatch.setitem(SPEEDS, "slow", 600)
    async with at_table(deal(1, ["easy", "hard"], SHORT, watch=True), "slow") as visit:
        await visit.press("space")
        assert "Paused" in visit.text
        await visit.press("enter")
        await visit.sees("Rematch")
        assert re.search("(South|North) wins", visit.text_of("#words"))
        assert "mixed" in visit.text_of("#computer")
    assert not data.exists()


@asynchronous
async def test_the_script_for_the_readme_draws_a_table_with_a_hint():
    script = runpy.run_path(str(Path(__file__).parents[3] / "docs/images/table_picture.py"))
    svg = await script["picture"](Host(DataFolder(), 99))
    assert all(words in svg for words in ("<svg", "Best", "North", "✗"))


@asynchronous
async def test_the_theme_changes_at_once_and_is_remembered_and_each_level_says_how_it_plays():
    async with at_table(deal(seed_dealing("2"))) as visit:
        assert "#14503c" in visit.app.export_screenshot()
        await visit.press("l")
        picture = visit.app.export_screenshot()
        assert PALETTES["light"].felt in picture
        assert not re.search("#14503c|#ffd166|#f2efe4", picture)
        await visit.click("#computer")
        assert all(line in visit.text for line in LEVEL_LINES.values())
    assert DataFolder().settings().theme == "light"


@asynchronous
async def test_after_a_game_the_coach_names_a_habit_or_says_that_there_is_none():
    async with at_table(play_until(deal(1, rules=SHORT))) as visit:
        await visit.until(lambda: "cost you" in visit.text_of("#coach"))
