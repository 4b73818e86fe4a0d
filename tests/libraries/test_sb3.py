import numpy as np
import pytest

from libraries.scripts import load, run_main, without
from ninetynine_agents import load_agent
from ninetynine_env import Game, NinetyNineError


@pytest.mark.parametrize("name", ["sb3_maskable_ppo", "sb3_ppo"])
def test_it_trains_saves_and_plays(name, weights_changed, monkeypatch, capsys, tmp_path):
    path = tmp_path / "model.zip"
    assert run_main(load(name), monkeypatch, capsys, "--steps", 4000, "--out", path) == 2
    weights_changed()
    view = Game(seed=1, first_player=0).view(0)
    assert load_agent(path).act(view) in view.legal_actions


def test_an_illegal_move_would_stop_the_masked_learner():
    env = load("sb3_maskable_ppo")["make_env"]()
    _, info = env.reset(seed=1)
    with pytest.raises(NinetyNineError):
        env.step(np.argmin(info["action_mask"]))


@pytest.mark.parametrize("name", ["sb3_maskable_ppo", "sb3_ppo"])
def test_a_missing_library_gives_the_install_command(name):
    assert 'pip install ".[train]"' in without("torch", name)
