import random

import numpy as np
import pytest

from ninetynine_agents import load_agent
from ninetynine_agents.fingerprints import fingerprint
from ninetynine_env import Mix


class Wavering:
    def __init__(self, chance):
        self.chance, self.luck, self.turns = chance, np.random.default_rng(), 0

    def act_batch(self, observations, masks):
        self.turns += 1
        anything = (self.luck.random(masks.shape) * masks).argmax(axis=1)
        return np.where(self.luck.random(len(masks)) < self.chance, anything, masks.argmax(axis=1))


def test_a_level_is_its_bot_and_a_network_is_its_weights():
    assert fingerprint("Medium") == fingerprint(load_agent("tactician")) == "tactician"
    assert fingerprint("champion") == load_agent("champion").policy.digest


@pytest.mark.parametrize(
    ("rules", "players"), [("standard", 2), (Mix(["standard", "nines-high"]), Mix([2, 3]))]
)
def test_luck_does_not_change_a_fingerprint_but_a_small_change_of_play_does(rules, players):
    one, same, other = (fingerprint(Wavering(own), rules, players) for own in (0.5, 0.5, 0.52))
    assert one == same != other


def test_taking_a_fingerprint_leaves_the_agent_and_all_luck_as_they_were():
    agent = Wavering(0.5)
    before = agent.luck.bit_generator.state, random.getstate()
    fingerprint(agent)
    assert len({fingerprint(lambda view: random.choice(view.legal_actions)) for _ in "ab"}) == 1
    assert (agent.luck.bit_generator.state, random.getstate()) == before
    assert agent.turns == 0


def test_a_change_to_a_file_that_the_agent_reads_changes_its_fingerprint(tmp_path):
    (tmp_path / "bot.py").write_text(
        "from pathlib import Path\n"
        "class Bot:\n"
        "    def __init__(self): self.pick = int(Path(__file__).with_name('pick').read_text())\n"
        "    def act(self, view): return view.legal_actions[self.pick]\n"
    )
    prints = []
    for pick in ("0", "0", "-1"):
        (tmp_path / "pick").write_text(pick)
        prints.append(fingerprint(f"{tmp_path}/bot.py:Bot"))
    assert prints[0] == prints[1] != prints[2]


def test_an_agent_keeps_its_fingerprint_once_its_file_is_named_again(tmp_path):
    (path := tmp_path / "lucky.py").write_text(
        "import random\nluck = random.Random()\nact = lambda view: luck.choice(view.legal_actions)"
    )
    first, second = (load_agent(f"{path}:act") for _ in range(2))
    assert fingerprint(first, games=4) == fingerprint(second, games=4)


@pytest.mark.parametrize("generator", [random.Random, np.random.default_rng, np.random.RandomState])
def test_an_agent_without_reset_has_other_luck_in_each_game(generator):
    first_draws = []

    class Coin:
        def __init__(self):
            self.luck, self.began = generator(0), False

        def act(self, view):
            if not self.began:
                self.began = True
                first_draws.append(self.luck.random())
            return view.legal_actions[0]

    fingerprint(Coin, games=8)
    assert len(set(first_draws)) == 8
