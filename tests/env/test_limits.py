"""Work grows in proportion, and what cannot run is refused with the cause."""

import sys

import numba
import numpy as np
import pytest

from ninetynine_env import Batch, Game, Mix, NinetyNineError, Rules
from support.playing import vector

ENDLESS = Rules.from_dict({"cards": dict.fromkeys([*"A23456789JQK", "10"], 0)})


def lines_run(work):
    """Lines of Python, with each turn of a loop counted."""
    count = 0

    def trace(frame, event, argument):
        nonlocal count
        count += 1
        return trace

    before = sys.gettrace()
    sys.settrace(trace)
    try:
        work()
    finally:
        sys.settrace(before)
    return count


@pytest.mark.parametrize(
    "read", [lambda view: view.describe(), lambda view: (view.history, view.last_hand)]
)
def test_a_view_late_in_a_long_hand_costs_what_an_early_one_does(read):
    game = Game(rules=ENDLESS, seed=1)

    def cost_after(moves):
        for _ in range(moves):
            game.play(game.legal_actions[0])
        read(game.view(0))
        game.play(game.legal_actions[0])
        return lines_run(lambda: read(game.view(game.to_play)))

    assert 1.3 * cost_after(150) > cost_after(1500)
    assert len(game.view(0).history) == 1652


def test_a_late_position_of_a_replay_costs_what_an_early_one_does():
    game = Game(rules=ENDLESS, seed=1)
    for _ in range(300):
        game.play(game.legal_actions[0])
    costs = [lines_run(lambda own=own: own.view(0).history) for own in game.replay().positions()]
    assert max(costs[250:]) < 2 * max(costs[5:55])


def test_views_give_the_same_history_in_whatever_order_they_are_read():
    def read(view):
        return view.history, view.losses, view.last_hand

    game, views, expected = Game(3, "play-on", seed=1), [], []
    twin = game.copy()
    while game.to_play is not None:
        views.append(game.view(0))
        expected.append(read(twin.copy().view(0)))
        twin.play(game.play(game.legal_actions[0]).action)
    order = np.random.default_rng(1).permutation(len(views))
    assert [read(views[n]) for n in order] == [expected[n] for n in order]
    assert any(losses for _, losses, _ in expected)


class Lowest:
    def act_batch(self, observations, masks):
        return masks.argmax(1)


@pytest.mark.parametrize(
    ("name", "entry"),
    [("opponents", lambda: "hoarder"), ("opponents", Lowest), ("rules", lambda: Rules(lives=2))],
)
def test_a_late_add_to_a_mix_costs_what_an_early_one_does(name, entry):
    mix = Mix([entry()])
    envs = vector(1, **{name: mix})
    envs.reset(seed=1)

    def grow(count):
        for _ in range(count):
            mix.add(entry())
            envs.step(envs.action_masks().argmax(1))

    grow(10)
    early = lines_run(lambda: grow(10))
    grow(200)
    assert lines_run(lambda: grow(10)) < 1.3 * early


def test_more_games_than_memory_holds_are_refused_before_any_is_made(monkeypatch):
    monkeypatch.setattr("ninetynine_env.core.arrays.physical_memory", lambda: 500_000)
    batch = Batch(1000, seed=1)
    for attempt in (
        lambda: Batch(10_000_000),
        lambda: Batch(1000, history=True),
        lambda: vector(1000),
        batch.observe,
        batch.state,
        lambda: Batch(10, history=True).history(10_000),
    ):
        with pytest.raises(NinetyNineError, match=r"games need .* GB of memory.*fewer games"):
            attempt()


def test_memory_that_the_system_refuses_is_named_as_the_cause(monkeypatch):
    def refuse(*_):
        raise MemoryError

    monkeypatch.setattr("ninetynine_env.store.store.aligned_zeros", refuse)
    for make in Batch, vector:
        with pytest.raises(NinetyNineError, match="not enough memory"):
            make(1000)


def test_numba_disable_jit_is_named_as_the_cause(monkeypatch):
    monkeypatch.setattr(numba.config, "DISABLE_JIT", 1)
    with pytest.raises(NinetyNineError, match="NUMBA_DISABLE_JIT is set"):
        Game()
