import re
import sys

import numpy as np
import pytest

from libraries.scripts import load, without


def test_the_mixture_of_a_lopsided_rock_paper_scissors_is_its_equilibrium():
    payoffs = np.array([[0, -1, 2, 1], [1, 0, -1, 1], [-2, 1, 0, 1], [-1, -1, -1, 0]])
    assert load("psro")["nash_mixture"](payoffs) == pytest.approx([0.25, 0.5, 0.25, 0])


def test_a_best_response_drives_the_first_agent_out_of_the_mixture(monkeypatch, capsys, tmp_path):
    flags = "--rounds", "2", "--steps", "60000", "--games", "400", "--out", str(tmp_path)
    monkeypatch.setattr(sys, "argv", ["example", *flags])
    load("psro")["main"]()
    shown = capsys.readouterr().out
    assert float(re.search(r"response-1 gains (\S+)", shown)[1]) > 0.05
    assert "The Nash mixture: greedy 0%" in shown
    assert float(re.findall(r"exact exploitability is (\S+)", shown)[-1]) < 0.15  # greedy has 0.177
    assert (tmp_path / "response-2" / "policy.safetensors").exists()


def test_a_missing_library_gives_the_install_command():
    assert 'pip install ".[train]"' in without("torch", "psro")
