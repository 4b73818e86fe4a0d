"""Stepping and observing in one pass, the compiled history, and mixes."""

import threading

import numpy as np
import pytest

from ninetynine_agents import load_agent
from ninetynine_env import Batch, Game, Mix, NinetyNineError, random_rules


@pytest.mark.parametrize(("players", "rules"), [(4, "standard"), (6, "taiwan")])
@pytest.mark.parametrize("active", [None, np.arange(40) % 3 > 0])
def test_observing_within_a_step_gives_what_observing_after_it_does(players, rules, active):
    batch = Batch(40, players, rules, seed=1)
    buffers = batch.observe()
    for _ in range(150):
        buffers[0].fill(7)
        batch.step(batch.random_actions(), active, observe=buffers)
        assert all(map(np.array_equal, buffers, batch.observe()))


def test_a_refused_step_leaves_the_buffers_alone():
    batch = Batch(4, seed=1)
    rows, masks = batch.observe()
    rows.fill(7)
    with pytest.raises(NinetyNineError, match="Game 0"):
        batch.step(masks.argmin(axis=1), observe=(rows, masks))
    assert (rows == 7).all()


def test_buffers_that_overlap_or_have_another_shape_are_refused():
    batch = Batch(4, seed=1)
    rows, masks = batch.observe()
    inside = rows.view(np.int8).ravel()[: masks.size].reshape(masks.shape)
    for call in batch.observe, lambda pair: batch.step(masks.argmax(axis=1), observe=pair):
        for pair, cause in (
            ((rows, inside), "overlap"),
            ((rows[:3], masks), "shape"),
            (rows, "pair"),
        ):
            with pytest.raises(NinetyNineError, match=cause):
                call(pair)


@pytest.mark.parametrize("value", [0.5, 2, 256, -1, np.nan])
def test_a_mask_of_anything_but_zeros_and_ones_is_refused(value):
    rows, masks = Batch(2).observe()
    for name in "tactician", "champion":
        with pytest.raises(NinetyNineError, match="only 0 and 1"):
            load_agent(name).act_batch(rows, np.where(masks, value, 0))


def test_history_holds_this_hands_latest_plays_after_padding():
    batch = Batch(6, 5, "taiwan", seed=2, history=True)
    for _ in range(200):
        batch.step(batch.random_actions())
        for index, rows in enumerate(batch.history(last=8).tolist()):
            plays = batch.view(index).history[-8:]
            code = batch.rules.card_set.encode
            listed = [[own.seat, *code([own.card]), own.action, own.total] for own in plays]
            assert [row[:4] for row in rows] == [[-1] * 4] * (8 - len(plays)) + listed
            for row, play in zip(rows[8 - len(plays) :], plays, strict=True):
                assert play.target in (None, row[4])


def test_history_needs_to_have_been_asked_for():
    with pytest.raises(NinetyNineError, match="history=True"):
        Batch(2).history()


def test_steps_from_two_threads_take_turns():
    shared, alone = (Batch(3000, 4, seed=1, on_illegal="random", history=True) for _ in range(2))
    actions = np.zeros(3000, np.int64)

    def play(batch, steps):
        for _ in range(steps):
            batch.step(actions)

    threads = [threading.Thread(target=play, args=(shared, 100)) for _ in range(2)]
    for thread in threads:
        thread.start()
    play(alone, 200)
    for thread in threads:
        thread.join()
    assert np.array_equal(shared.state(), alone.state())


def test_a_mix_gives_the_same_games_at_any_batch_size_and_as_game_does():
    family, sizes = Mix([random_rules(seed) for seed in range(20)]), Mix([2, 3, 8])
    small, large = (Batch(count, sizes, family, seed=4, version=1) for count in (3, 50))
    for _ in range(300):
        assert np.array_equal(small.state(), large.state()[:3])
        for batch in small, large:
            batch.step(batch.random_actions())
    large.reset()
    for index in range(10):
        game = Game(sizes, family, int(large.seeds[index]))
        assert game.rules == family.entries[large.drawn_rules[index]]
        assert game.hands[0] == large.view(index, 0).hand
        assert game.num_players == large.table_sizes[index]


def test_entries_are_drawn_by_weight_and_a_change_holds_for_new_games():
    family = Mix({"standard": 3, "jacks-zero": 1, "mini": 0})
    batch = Batch(4000, rules=family, seed=1)
    before = batch.drawn_rules
    assert np.bincount(before, minlength=3) / 4000 == pytest.approx([0.75, 0.25, 0], abs=0.025)
    family.add("nines-high")
    family.weights = [0, 0, 0, 1]
    batch.reset(np.arange(10))
    assert batch.drawn_rules.tolist() == [3] * 10 + before[10:].tolist()
    assert batch.view(0).rules.name == "nines-high"


def test_an_added_entry_that_does_not_fit_the_spaces_is_refused_until_it_has_no_weight():
    family = Mix(["standard"])
    batch = Batch(5, rules=family, seed=1)
    before, actions = batch.state(), batch.random_actions()
    family.add("plus-minus-ten")
    with pytest.raises(NinetyNineError, match="does not fit the spaces"):
        batch.step(actions)
    assert np.array_equal(batch.state(), before)
    family.weights = [1, 0]
    batch.step(actions)


@pytest.mark.parametrize("weights", [[-1, 2], [0, 0], [1], [np.nan, 1], [np.inf, 1], "ab", None])
def test_bad_weights_are_refused_and_change_nothing(weights):
    mix = Mix({2: 1, 3: 2})
    with pytest.raises(NinetyNineError, match=r"[Ww]eights"):
        mix.weights = weights
    assert mix.weights == (1, 2)
