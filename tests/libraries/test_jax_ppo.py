import sys

from libraries.scripts import load, without
from ninetynine_agents import match


def test_it_learns_inside_jit_and_enters_the_arena(monkeypatch, capsys, tmp_path):
    path = tmp_path / "policy.safetensors"
    monkeypatch.setattr(sys, "argv", f"example --steps 400000 --games 200 --out {path}".split())
    load("jax_ppo")["main"]()
    assert "PPO" in capsys.readouterr().out
    assert match([path, "random"], 2000, 9).entrants[0].low > 0.8


def test_a_missing_library_gives_the_install_command():
    assert 'pip install ".[jax]"' in without("jax", "jax_ppo")
