"""The felt is drawn without an app, so that every table size and window can be tried."""

import functools
import itertools
import re

import pytest

from ninetynine_cli.session.controller import Phase
from ninetynine_cli.session.narration import card_effect
from ninetynine_cli.tui.drawing import Picture, lay_out
from ninetynine_cli.tui.felt import drawn
from ninetynine_env import Card, Rules
from ninetynine_env.games.choices import face
from support.table import advance, deal, play_until, seed_dealing

SMALLEST = 52, 19  # in a window of 80×24


class Drawn:
    def __init__(self, controller, size=SMALLEST):
        self.layout, canvas = drawn(Picture(controller.table, controller.seats), *size)
        self.rows = [row.text for row in canvas.rows]

    def within(self, box):
        rows = (row[box.x : box.right] for row in self.rows[box.y : box.bottom])
        return " ".join(" ".join(rows).split())

    def seat(self, number):
        return self.within(self.layout.seats[number])

    def card(self, place):
        return self.within(self.layout.cards[place])


@pytest.mark.parametrize("players", range(2, 9))
def test_nothing_overlaps_or_leaves_the_felt(players):
    sizes = itertools.product((52, 53, 63, 64, 71, 84, 97, 160), range(19, 52))
    for (width, height), hand_size in itertools.product(sizes, (1, 8)):
        places = lay_out(width, height, players, hand_size)
        middle = filter(None, (places.stock, places.total, places.pile))
        parts = [*places.seats, *(part.grow((0, 0, 1, 0)) for part in middle), places.order]
        assert all(0 <= part.x < part.right <= width for part in parts), (width, height)
        assert all(0 <= part.y < part.bottom <= height for part in parts), (width, height)
        pairs = itertools.combinations(parts, 2)
        assert not any(one.intersection(other).area for one, other in pairs), (width, height)
        assert all(places.seats[0].contains_region(card) for card in places.cards)


@functools.cache
def largest_hands(players):
    rules = Rules.from_dict({"hand_size": 8, "decks": 2, "jokers": 4, "lives": 9})
    return deal(1, ["easy"] * players, rules, watch=True)


@pytest.mark.parametrize("size", [SMALLEST, (68, 27), (88, 35)])
@pytest.mark.parametrize("players", [2, 4, 6, 8])
def test_the_largest_hands_show_face_up_at_every_seat(players, size):
    felt = Drawn(largest_hands(players), size)
    for seat, hand in enumerate(largest_hands(players).table.hands):
        shown = felt.seat(seat).replace("JKR", "joker").replace("JK", "joker").replace("T", "10")
        assert [card for card in hand if face(card) not in shown] == [], seat


def test_a_window_far_too_small_is_still_drawn():
    for size in ((1, 1), (19, 3), (40, 19)):
        assert len(Drawn(largest_hands(8), size).rows) == size[1]


def test_each_of_seven_opponents_shows_its_lives_level_and_last_card():
    controller = deal(1, ["medium"] * 7, "taiwan")
    table = play_until(controller, lambda game: len(game.table.drawn) == 8).table
    felt = Drawn(controller)
    for seat in table.in_hand[1:]:
        assert f"{table.names[seat]} ♥" in felt.seat(seat)
        assert "medium" in felt.seat(seat)
        assert face(table.last_play(seat).card) in felt.seat(seat)
    assert "Rules: taiwan" in felt.seat(0)


def test_a_seat_that_sits_out_says_so_and_shows_its_cards():
    controller = deal(1, ["easy"] * 3, "play-on", watch=True)
    play_until(controller, lambda game: set(game.table.stuck) - {0, *game.table.just_stuck})
    table = controller.table
    seat = next(seat for seat in table.stuck if seat)
    shown = Drawn(controller).seat(seat)
    assert "sits out" in shown
    assert all(face(card) in shown for card in table.hands[seat])


def test_cards_say_what_they_do_and_which_are_escapes_or_new():
    controller = deal(seed_dealing("4 K 7"))
    felt = Drawn(controller)
    assert re.search("escape.*reverse", felt.card(0))
    assert re.search("escape.*to 99", felt.card(1))
    assert "+7" in felt.card(2)
    assert "esc" not in felt.card(2)
    assert "new" not in felt.seat(0)
    advance(controller)
    assert controller.phase is Phase.COMPUTER_TURN
    felt = Drawn(controller)
    assert ["new" in felt.card(place) for place in range(3)] == [True, False, False]


@pytest.mark.parametrize(
    ("rules", "card", "wide", "narrow"),
    [
        ("standard", "AS", "1 or 11", "1/11"),
        ("standard", "9S", "pass", "pass"),
        ("standard", "10S", "−10", "−10"),
        ("taiwan", "AS", "to 0", "to 0"),
        ("taiwan", "AH", "+1", "+1"),
        ("taiwan", "5H", "choose", "pick"),
        ("taiwan", "QH", "±20", "±20"),
        ("threes-skip", "3H", "+3 skip", "…"),
        ("jokers", "joker", "pass", "pass"),
    ],
)
def test_an_effect_is_shortened_to_fit_its_card(rules, card, wide, narrow):
    effects = (card_effect(Rules.load(rules), Card.parse(card), width) for width in (7, 4))
    assert tuple(effects) == (wide, narrow)


def test_a_one_digit_total_is_as_wide_as_two_digits():
    felt = Drawn(deal(1))
    box = felt.layout.total
    assert len(felt.rows[box.y][box.x : box.right].strip()) == 14
