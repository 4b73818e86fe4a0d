"""Fields of version 2 against values worked out by hand."""

import numpy as np
import pytest

from ninetynine_env import Game, Rules, decode_observation
from ninetynine_env.core.layouts import v2

# A 1 lands on 5 from 4, a 2 from 3, and a 2 passes it from 4.
MARKED = Rules.from_dict(
    {
        "limit": 9,
        "hand_size": 2,
        "deck": {"one": {"copies": 3, "plays": 1}, "two": {"copies": 9, "plays": 2}},
        "landing": {"5": "others lose 1"},
        "passing": {"5": "lose 1"},
    }
)


def named(layout, row):
    return {field.name: row[field.start : field.stop].squeeze() for field in layout}


def seen(game):
    """The table's fields, and each legal action's by its name."""
    view = game.view(game.to_play)
    table = decode_observation(view.observed(2), version=2)
    rows = {view.rules.action_name(own): table["choices"][own] for own in view.legal_actions}
    return table, {name: named(v2.CHOICE, row) for name, row in rows.items()}


def marked_game():
    return Game(2, MARKED, first_player=0, deck=["one", "two"] * 3 + ["two"] * 6)


def test_a_card_gains_the_mean_over_totals_of_its_lives():
    table, choices = seen(marked_game())
    mean = 0.5 / 10
    assert choices["one"]["gains"] == pytest.approx(mean / (mean + 0.1))
    assert choices["two"]["gains"] == 0
    assert named(v2.CARD, table["hand"])["gains"] == pytest.approx(1 / 3, abs=1e-4)


def test_the_prospect_is_that_of_the_best_card_in_a_hand():
    game = marked_game()
    game.play(1)
    _, choices = seen(game)
    no_one, no_two = (9 / 12) ** 2, (3 / 12) ** 2
    assert choices["one"]["prospect"] == pytest.approx(0.5 * (1 - no_two))
    assert choices["two"]["prospect"] == pytest.approx(0.5 * (1 - no_one) - 0.5 * no_one)
    game.play(1)
    assert seen(game)[0]["prospect"] == choices["two"]["prospect"]


def test_a_card_that_chooses_differs_from_one_that_skips_or_holds():
    plays = {"pick": "choose", "jump": "skip", "hold": 0}
    deck = {name: {"copies": 4, "plays": own} for name, own in plays.items()}
    rules = Rules.from_dict({"deck": deck | {"nine": {"copies": 9, "plays": 9}}})
    table, choices = seen(Game(3, rules, first_player=0, deck=[*plays] * 4 + ["nine"] * 9))
    hand = named(v2.CARD, table["hand"])
    assert (hand["escape"], hand["chooses"], hand["passes_over"]) == (3, 1, 1)
    steering = [(own["chooses"], own["next_place"] * 8) for own in choices.values()]
    assert steering == [(1, 1), (1, 2), (0, 2), (0, 1)]


def test_a_choice_says_when_the_next_player_last_spent_an_escape():
    game, luck, spent = Game(4, "taiwan", seed=1), np.random.default_rng(1), set()
    while len(game.view(0).in_hand) == 4:
        table, choices = seen(game)
        for own in choices.values():
            if not own["turns"]:
                assert own["next_spent"] == table["spent"][round(own["next_place"] * 8) % 4]
                spent.add(float(own["next_spent"]))
        game.play(int(luck.choice(game.legal_actions)))
    assert {0, 0.5, 1} <= spent
