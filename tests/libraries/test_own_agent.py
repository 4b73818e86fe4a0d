import re
import runpy

from libraries.scripts import EXAMPLES

SOURCE = f"{EXAMPLES / 'own_agent.py'}:cautious"


def test_it_beats_random(capsys):
    runpy.run_path(EXAMPLES / "own_agent.py", run_name="__main__")
    low = re.search(r"cautious won \S+ \(([\d.]+)%.* 0 illegal", capsys.readouterr().out)[1]
    assert float(low) > 50


def test_it_enters_the_arena(command):
    outcome = command("arena", SOURCE, "random", "greedy", "--games", 50, "--seed", 1)
    assert outcome.code == 0, outcome.err
    assert "cautious" in outcome.out


def test_it_takes_a_seat_in_play(command):
    flags = "--plain", "--watch", "--speed", "instant", "--seed", 1
    outcome = command("play", "--computer", SOURCE, *flags)
    assert outcome.code == 0, outcome.err
    assert "cautious" in outcome.out
