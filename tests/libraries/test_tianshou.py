from libraries.scripts import load, run_main, without
from ninetynine_agents import load_policy


def test_it_trains_saves_and_plays_with_three(weights_changed, monkeypatch, capsys, tmp_path):
    path = tmp_path / "policy.safetensors"
    assert run_main(load("tianshou_dqn"), monkeypatch, capsys, "--steps", 3000, "--out", path) == 3
    weights_changed()
    assert len(load_policy(path).layers) == 3


def test_a_missing_library_gives_the_install_command():
    assert 'pip install ".[tianshou]"' in without("torch", "tianshou_dqn")
