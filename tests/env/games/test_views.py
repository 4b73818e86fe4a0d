"""A view is worked out as it is read, yet stays frozen and holds no hidden card."""

import copy
import dataclasses
import pickle

import numpy as np
import pytest

from ninetynine_env import Batch, Game, NinetyNineError, Rules


def played(game, moves):
    for _ in range(moves):
        game.play(game.legal_actions[0])
    return game


def test_a_view_that_is_read_late_shows_the_moment_at_which_it_was_taken():
    early, late = (Batch(3, 3, seed=1, history=True) for _ in range(2))
    pairs = []
    for _ in range(200):  # through several games
        view = early.view(1)
        pairs.append((dataclasses.replace(view), late.view(1)))
        for batch in early, late:
            batch.step(batch.random_actions())
    for read_then, read_now in pairs:
        assert read_then == read_now
        assert np.array_equal(read_then.observation, read_now.observation)


def test_nothing_that_a_view_holds_depends_on_a_hidden_card():
    deck = list(Rules().deck)
    other = deck[:3] + deck[30:33] + deck[6:7] + (deck[7:30] + deck[3:6] + deck[33:])[::-1]
    games = [Game(2, seed=seed, first_player=0, deck=own) for seed, own in enumerate([deck, other])]
    first, second = (pickle.dumps(played(game, 1).view(0)) for game in games)
    assert games[0].hands[1] != games[1].hands[1]
    assert first == second


def test_a_view_cannot_be_changed():
    view = Game(seed=1).view(0)
    with pytest.raises(dataclasses.FrozenInstanceError):
        view.total = 5
    for array in view.observation, view.action_mask:
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 1


def test_a_long_hand_adds_only_its_newest_play_to_each_view_and_can_be_copied():
    game = Game(
        rules=Rules.from_dict({"copies": 1, "cards": dict.fromkeys("A235678JQK", 0)}), seed=1
    )
    for _ in range(3000):
        view = played(game, 1).view(0)
    newest = vars(view)["_source"].past.entries
    assert len(newest) == game.store.logs.itemsize
    assert len(view.history) == 3000
    assert copy.deepcopy(view) == pickle.loads(pickle.dumps(view)) == view


def test_a_view_gives_either_version_where_that_can_describe_the_game():
    old, new = (played(Game(3, seed=1, version=version), 9).view(0) for version in (0, 1))
    assert np.array_equal(old.observed(1), new.observation)
    assert np.array_equal(new.observed(0), old.observation)
    with pytest.raises(NinetyNineError, match="more than 4 players"):
        Game(5).view(0).observed(0)
