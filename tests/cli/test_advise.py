import random
import re

import pytest

from ninetynine_agents import load_agent
from ninetynine_agents.search.action_elimination import Effort
from ninetynine_agents.search.from_text import lowest_total, position_from_plays
from ninetynine_cli.commands import advise as advise_module
from ninetynine_cli.commands.advise import parse_cards, parse_plays
from ninetynine_cli.session.hints import hint_for
from ninetynine_cli.session.setup import SeatLabel
from ninetynine_env import Game, Rules


@pytest.fixture(autouse=True)
def quickly(monkeypatch):
    monkeypatch.setattr(advise_module, "_QUICKLY", Effort(work=0, doubt=0))


def rows_of(outcome):
    rows = (re.split(" {2,}", line.strip()) for line in outcome.out.splitlines())
    return [row for row in rows if len(row) == 5][1:]


@pytest.fixture
def advise(command):
    return lambda hand, total, *flags: command(
        "advise", "--hand", hand, "--total", total, "--samples", 200, "--seed", 1, *flags
    )


def test_legal_plays_are_ranked_and_the_others_named(advise):
    outcome = advise("K 7 A", 90, "--players", 3, "--played", "9 9 4")
    assert sorted(row[0] for row in rows_of(outcome)) == ["7", "A as 1", "K"]
    wins = [int(row[3][:-1]) for row in rows_of(outcome)]
    assert wins == sorted(wins, reverse=True)
    assert "Not legal at 90: A as 11." in outcome.out


def test_a_king_is_certain_once_every_other_escape_is_gone(advise):
    outcome = advise("K 7 2", 59, "--played", "4 4 4 4 9 9 9 9 10 10 10 10 K K K")
    assert ["K", "99", "100%"] in [row[:3] for row in rows_of(outcome)]


@pytest.mark.parametrize(
    "typed",
    [
        "k,7,a",
        " King;  seven\tACE\r\n",
        "KH 7♠ ad",
        "king of clubs, 7 of hearts, A ♦",
        "\ufeffK 7 A",
    ],
)
def test_cards_are_read_as_people_type_them(advise, typed):
    assert advise(typed, 85).out == advise("K 7 A", 85).out


@pytest.mark.parametrize("rules", ["standard", "plus-minus-ten,floor-zero", "mini"])
def test_no_position_from_a_real_game_is_refused(rules):
    for seed in range(10):
        game, pile, choose = Game(2, rules, seed), [], random.Random(seed).choice
        for _ in range(100):
            view = game.view(game.to_play)
            assert lowest_total(view.rules, view.hand, pile) <= view.total
            action = choose(view.legal_actions)
            card = game.play(action).card
            if game.to_play is None:
                break
            same_pile = game.view(game.to_play).stock_size < view.stock_size
            pile = [*pile, card] if same_pile else []


def test_long_names_of_plays_fit_a_line_of_80(advise, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    outcome = advise("5 5 8 9 Q", 95, "--players", 3, "--rules", "taiwan", "--opponent", "medium")
    plays = {row[0] for row in rows_of(outcome)}
    assert plays == {"5 to the next player", "5 to the 2nd player", "Q as -20"}


def test_a_stuck_player_is_told_so(advise):
    outcome = advise("K 7 2", 99, "--rules", "strict-king")
    assert outcome.code == 0
    assert "stuck" in outcome.out


@pytest.mark.parametrize(
    ("hand", "total", "flags", "cause"),
    [
        ("K 7 A", 85, ["--played", "K K K K"], "The deck has 4 of rank K, but you list 5"),
        ("2 3 5", 4, ["--played", "K"], "the total is at least 59, not 4"),
        ("10 10 5", 78, ["--played", "K"], "at least 79"),
        ("2 3 5", 4, ["--played", "Q Q Q J J"], "at least 10"),
        ("2 3 5", -41, [], "at least -40"),
        ("K 7", 85, [], "A hand has 3 cards"),
        ("K 7 X", 85, [], "--hand: 'X' is not a card"),
        ("K 7 A", 100, [], "to 99, not 100"),
        ("K 7 A", -1, ["--rules", "floor-zero"], "from 0 to 99"),
        ("K 7 A", 85, ["--players", 9], "from 2 to 8"),
        ("K 7", 5, ["--rules", "mini"], "The deck has 0 of rank 7"),
        ("K Q", 5, ["--rules", "mini", "--played", "A A A Q Q Q"], "the pile has at most 5"),
        ("K 7 A", 85, ["--played", "2 " * 9999], "longer than any deck"),
        ("K 7 A", 85, ["--samples", 0], "samples must be"),
    ],
)
def test_an_impossible_position_is_refused_with_its_cause(advise, hand, total, flags, cause):
    outcome = advise(hand, total, *flags)
    assert outcome.code == 1
    assert cause in outcome.err


@pytest.fixture
def after(command):
    return lambda plays, *flags, hand="9 7 2": command(
        "advise", "--hand", hand, "--plays", plays, "--samples", 500, *flags
    )


def test_a_king_attack_is_read_by_who_made_it(after):
    medium, easy = (
        int(rows_of(after("Q 6 6 K", "--opponent", level))[0][2][:-1])
        for level in ("medium", "easy")
    )
    assert easy > medium + 10


def test_it_says_what_it_assumed_and_shows_no_sampling_error(advise, after):
    guessed, read = advise("9 7 2", 99, "--played", "Q 6 6 K").out, after("Q 6 6 K").out
    assert "had to assume" in guessed
    assert "had to assume" not in read
    assert all(
        "against medium" in " ".join(said.split()) and "±" not in said for said in (guessed, read)
    )


@pytest.mark.parametrize(("players", "rules"), [(2, "standard"), (3, "taiwan")])
def test_advise_gives_the_hint_that_the_table_would(command, players, rules):
    game, bot, said = Game(players, rules, seed=2), load_agent("medium", rules=rules), []
    while len(said) < 5 or game.to_play:
        move = game.play(bot.act(game.view(game.to_play)))
        _, option = game.rules.actions[move.action]
        words = f" as {option.add}" * (len(game.rules.kind_of(move.action).options) > 1)
        target = game.rules.targets[move.action]
        said.append(f"{move.card}{words}" + f" to {target}" * (target > 0))
    view = game.view(0)
    hint = hint_for(view, [SeatLabel("You"), *[SeatLabel("North", "medium")] * (players - 1)])
    flags = "--players", players, "--rules", rules, "--opponent", "medium"
    hand = " ".join(map(str, view.hand))
    outcome = command("advise", "--hand", hand, "--plays", " ".join(said), *flags)
    assert [(row[0], row[2], row[3]) for row in rows_of(outcome)] == [
        (view.rules.action_name(each.choice.action), f"{each.survival:.0%}", f"{each.win:.0%}")
        for each in hint.chances
    ]


@pytest.mark.parametrize(
    ("typed", "flags"),
    [
        ("q,a=11,6", []),
        ("\ufeffQueen of hearts; ACE AS 11\r\n6♠ ", []),
        ("\uff31 A as +11 6", []),
        ("Q A 6", ["--total", 27]),
    ],
)
def test_plays_are_read_as_people_type_them(after, typed, flags):
    told = "--opponent", "hard"
    assert rows_of(after(typed, *flags, *told)) == rows_of(after("Q A as 11 6", *told)) != []


def test_players_who_left_the_hand_are_read_too(after):
    outcome = after("K stuck(2 3 5) 9", "--players", 3, "--rules", "play-on", "--opponent", "hard")
    assert [row[0] for row in rows_of(outcome)] == ["9"]


@pytest.mark.parametrize(
    ("plays", "flags", "cause"),
    [
        ("Q K 5 X", [], "Play 4: 'X' is not a card"),
        ("Q K 5 6", [], "Play 3, '5': It would make 104, which is past 99"),
        ("9 9 9 9 K Q", [], "Play 4, '9': The deck has no more of rank 9 by then, beside the 1"),
        ("Q A 6", [], "Play 2, 'A': It could be A as 1 or A as 11"),
        ("Q A as 5", [], "Play 2, 'A as 5': That card is played as A as 1 or A as 11"),
        ("Q 6", ["--total", 17], "make the total 16, not 17"),
        ("K stuck(2 3 5)", [], "That ended the hand"),
        ("K stuck(2 3 4)", ["--players", 3, "--rules", "play-on"], "4 could have been played"),
        ("K K", ["--rules", "strict-king"], "Play 2, 'K': It is not legal at 99"),
        ("joker", [], "The deck has 0 of rank joker"),
        ("Q", ["--played", "Q"], "leave --played out"),
        ("Q", ["--lives", "1 4"], "from 1 to 3"),
        ("Q", ["--lives", "1 2", "--players", 3], "lists 2 players"),
        ("Q", ["--opponent", "easy", "--opponent", "easy"], "given 2 times"),
        ("Q", ["--opponent", "medum"], "Did you mean 'medium'"),
        ("9 " * 301, [], "at most 300 plays"),
    ],
)
def test_plays_that_cannot_have_happened_are_refused_at_the_first_wrong_one(
    after, plays, flags, cause
):
    outcome = after(plays, *flags)
    assert (outcome.code, outcome.out) == (1, "")
    assert cause in " ".join(outcome.err.split())


@pytest.mark.parametrize(
    "typed",
    ["K 7 A", "king, seven and ace", "a King, a 7 & an Ace", "['K', '7', 'A']", "K/7/a", "k 7, a"],
)
def test_cards_may_be_listed_in_any_usual_way(typed):
    assert [card.rank for card in parse_cards("--hand", typed, Rules())] == ["K", "7", "A"]


@pytest.mark.parametrize("typed", ["a 7 k", "A 7, K", "a, 7, king"])
def test_a_is_an_ace_where_it_is_no_article(typed):
    assert [card.rank for card in parse_cards("--hand", typed, Rules())] == ["A", "7", "K"]


@pytest.mark.parametrize(
    "typed", ["ace as eleven, then ten as minus ten", "A(11) -> 10(-10)", "a as an 11, 10 as -10"]
)
def test_a_plays_choice_may_be_in_words_or_brackets(typed):
    rules, hand = Rules.load("plus-minus-ten"), parse_cards("--hand", "K 7 2", Rules())
    assert position_from_plays(rules, [3, 3], hand, None, parse_plays(typed, rules)).total == 1
