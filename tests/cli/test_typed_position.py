"""Cards and plays as people type them into `ninetynine advise`."""

import pytest

from ninetynine_agents.search.from_text import position_from_plays
from ninetynine_cli.commands.advise import parse_cards, parse_plays
from ninetynine_env import Rules


@pytest.mark.parametrize(
    "typed",
    ["K 7 A", "king, seven and ace", "a King, a 7 & an Ace", "['K', '7', 'A']", "K/7/a", "k 7, a"],
)
def test_cards_may_be_listed_in_any_usual_way(typed):
    assert [card.rank for card in parse_cards("--hand", typed)] == ["K", "7", "A"]


@pytest.mark.parametrize("typed", ["a 7 k", "A 7, K", "a, 7, king"])
def test_a_is_an_ace_where_it_is_no_article(typed):
    assert [card.rank for card in parse_cards("--hand", typed)] == ["A", "7", "K"]


@pytest.mark.parametrize(
    "typed", ["ace as eleven, then ten as minus ten", "A(11) -> 10(-10)", "a as an 11, 10 as -10"]
)
def test_a_plays_choice_may_be_in_words_or_brackets(typed):
    rules, hand = Rules.load("plus-minus-ten"), parse_cards("--hand", "K 7 2")
    assert position_from_plays(rules, [3, 3], hand, None, parse_plays(typed)).total == 1
