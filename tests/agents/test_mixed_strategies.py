from pathlib import Path

import numpy as np
import pytest
import torch

from ninetynine_agents import BatchAgent, EntrantError, arena, benchmark, load_agent, match
from ninetynine_env import Batch, Game, NinetyNineError
from ninetynine_env.players.player import player_for
from ninetynine_training import export_onnx


class Lowest:
    """Its lowest action four times in five, and otherwise its highest."""

    def probabilities(self, observations, masks):
        rows, chances = np.arange(len(masks)), np.zeros(masks.shape)
        chances[rows, masks.argmax(1)] += 0.8
        chances[rows, masks.cumsum(1).argmax(1)] += 0.2
        return chances


def test_plays_are_drawn_as_the_probabilities_say_from_each_games_own_seed():
    batch = Batch(20_000, seed=1)
    masks, actions = batch.action_masks(), BatchAgent(Lowest(), batch).act()
    free = masks.sum(1) > 1
    assert (actions == masks.argmax(1))[free].mean() == pytest.approx(0.8, abs=0.012)
    few = Batch(50)
    few.reset(seeds=batch.seeds[:50])
    assert (BatchAgent(Lowest(), few).act() == actions[:50]).all()


def test_it_plays_one_seat_of_one_game_too():
    view = Game(seed=1, first_player=0).view(0)
    chosen = [player_for(Lowest()).take_seat(seed)(view) for seed in range(500)]
    assert set(chosen) == {view.legal_actions[0], view.legal_actions[-1]}
    assert chosen.count(view.legal_actions[0]) == pytest.approx(400, abs=35)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda own: own * 0.9, "do not sum to 1"),
        (lambda own: np.where(own == 0.2, -0.2, own * 1.5), "are negative"),
        (lambda own: np.full(own.shape, 1 / 14), "fall on illegal actions"),
        (lambda own: own * np.nan, "not finite"),
        (lambda own: own[:, :3], "must be numbers with shape"),
    ],
)
def test_probabilities_that_are_none_are_refused(spoil, cause, tmp_path, monkeypatch):
    class Spoilt(Lowest):
        def probabilities(self, observations, masks):
            return spoil(super().probabilities(observations, masks))

    monkeypatch.chdir(tmp_path)
    with pytest.raises(EntrantError, match=cause):
        match([Spoilt(), "random"], 20, 1)


def test_a_helper_of_that_name_does_not_change_how_an_agent_plays():
    class Old:
        def probabilities(self, view):
            raise AssertionError

        def act(self, view):
            return view.legal_actions[0]

    assert match([Old(), "random"], 4, 1).entrants[0].sampled is None


def test_built_in_agents_give_their_probabilities():
    rows, masks = Batch(200, seed=1).observe()
    assert load_agent("random").probabilities(rows, masks) == pytest.approx(
        masks / masks.sum(1, keepdims=True)
    )
    champion = load_agent("champion")
    assert (champion.probabilities(rows, masks).argmax(1) == champion.act_batch(rows, masks)).all()


class Flat(torch.nn.Linear):
    def __init__(self):
        super().__init__(128, 14)
        torch.nn.init.zeros_(self.weight)
        torch.nn.init.zeros_(self.bias)


class FlatWithMemory(Flat):
    def initial_state(self, count):
        return torch.zeros(count, 1)

    def forward(self, observations, state):
        return super().forward(observations), state + 1


@pytest.mark.parametrize("module", [Flat, FlatWithMemory])
def test_an_onnx_file_says_whether_it_is_sampled(module, tmp_path):
    export_onnx(module(), path := tmp_path / "flat.onnx", sampled=True)
    own = match([path, "random"], 4000, 1).entrants[0]
    assert own.sampled
    assert own.win_rate == 0.5  # it draws as `random` does, and with the same luck


def test_a_sampled_onnx_file_of_format_2_opens():
    assert load_agent(Path(__file__).parents[1] / "samples" / "sampled-v2.onnx").sampled


def test_every_report_says_which_way_a_policy_played(command):
    drawn, best = "Lowest draws its plays", "champion always makes its best play"
    report = arena([Lowest(), "champion"], games=10, seed=1).to_markdown()
    assert drawn in report
    assert best in report
    assert drawn in benchmark(Lowest(), 12).to_markdown()
    assert best in command("match", "champion", "random", "--games", "2").out
    with pytest.raises(NinetyNineError, match="probabilities"):
        load_agent(object())
