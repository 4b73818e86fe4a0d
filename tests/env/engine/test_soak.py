import importlib
from pathlib import Path

import pytest

from ninetynine_env import Batch
from ninetynine_env.core.limits import NO_CARD


@pytest.fixture
def soak(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[3] / "benchmarks")
    return importlib.import_module("soak")


def test_small_soak_plays_every_setting_and_finds_no_fault(soak, capsys):
    assert len(soak.round_sizes(601)) == len(soak.SETTINGS)
    assert soak.main(["--games", "601"]) == 0
    assert "No fault in 601 games" in capsys.readouterr().out


def test_round_plays_as_many_games_as_asked_when_they_do_not_fit_at_once(soak):
    assert soak.play_round(0, 3_000, seed=1) / 3_000 == pytest.approx(52.7, abs=1.5)


def swap_a_card(game, step):
    game["cards"][0] = game["cards"][1]


def return_a_card(game, step):
    game["cards"][game["stock_size"]], game["hands"][1, 0] = game["hands"][1, 0], NO_CARD
    game["stock_size"] += 1


def pay_one_side(game, step):
    step.rewards[5, 0] = 1


@pytest.mark.parametrize(
    ("corrupt", "fault"),
    [
        (swap_a_card, "lost or gained"),
        (return_a_card, "wrong number of cards"),
        (lambda game, step: game.__setitem__("total", 100), "past the limit"),
        (lambda game, step: game.__setitem__("legal", 0), "empty mask"),
        (lambda game, step: game.__setitem__("turn", 3), "who is out"),
        (lambda game, step: game["lives"].__setitem__(0, 0), "do not match the lives"),
        (pay_one_side, "sum to zero"),
    ],
)
def test_soak_reports_a_corrupted_state(soak, monkeypatch, capsys, corrupt, fault):
    true_step = Batch.step

    def corrupted_step(batch, *arguments):
        step = true_step(batch, *arguments)
        corrupt(batch.store.games[5], step)
        return step

    monkeypatch.setattr(Batch, "step", corrupted_step)
    assert soak.main(["--games", str(10 * len(soak.SETTINGS))]) == 1
    assert fault in capsys.readouterr().err


def test_interrupted_soak_goes_on_from_the_round_it_was_in(soak, monkeypatch, capsys):
    played, interruptions = [], [KeyboardInterrupt]

    def play_round(number, games, seed):
        if number == 7 and interruptions:
            raise interruptions.pop()
        played.append((number, games))
        return 0

    monkeypatch.setattr(soak, "play_round", play_round)
    assert soak.main([]) == 130
    assert "--from-round 8" in capsys.readouterr().out
    assert soak.main(["--from-round", "8"]) == 0
    assert [number for number, _ in played] == list(range(len(played)))
    assert sum(games for _, games in played) == 10_000_000
