import importlib
import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyspiel
import pytest

from ninetynine_agents import exploitability
from ninetynine_agents.openspiel import AgentPolicy
from ninetynine_env import Mix, NinetyNineError, Rules
from ninetynine_env.openspiel import NinetyNineGame

TINY = {"limit": 6, "hand_size": 1, "lives": 1, "max_moves": 4}
GAMES = {
    "choices": TINY
    | {"hand_size": 2, "deck": {"2": {"copies": 4}, "a": {"copies": 2, "plays": "1 or 3"}}},
    "two lives": TINY
    | {"lives": 2, "deck": {"4": {"copies": 2}, "a": {"copies": 2, "plays": "1 or 3"}}},
    "newer kinds": TINY
    | {
        "start": "turn_up",
        "dead_hand": "exchange",
        "landing": {"5": "others lose 1"},
        "max_moves": 3,
    }
    | {
        "deck": {
            "2": {"copies": 2},
            "x": {"copies": 1, "plays": "dead"},
            "a": {"copies": 2, "plays": [3, "play two"]},
        }
    },
    "deals made again": TINY
    | {"hand_size": 2, "max_moves": 3}
    | {"deck": {"x": {"copies": 2, "plays": "dead"}, "a": {"copies": 4, "plays": "2 or 4"}}},
}


class Leaning:
    def probabilities(self, observations, masks):
        weights = masks * (
            1 + np.arange(masks.shape[1]) + observations[:, :40].sum(1)[:, None] ** 2
        )
        return weights / weights.sum(1, keepdims=True)


class Tiring:
    """Each turn makes it likelier to take its lowest action."""

    def initial_state(self, count):
        return np.ones(count)

    def probabilities(self, observations, masks, turns):
        weights = masks * (np.arange(masks.shape[1]) + 1.0) ** (2 - turns[:, None])
        return weights / weights.sum(1, keepdims=True), turns + 2


class Nostalgic:
    """Its first hand decides whether it plays high or low."""

    def reset(self, seed):
        self.is_high = None

    def act(self, view):
        if self.is_high is None:
            self.is_high = len(view.legal_actions) % 2
        return view.legal_actions[-self.is_high]


def reading(agent, version):
    agent.observation_version = version
    return agent


@pytest.fixture
def by_openspiel(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    return importlib.import_module("exact_mini")


@pytest.mark.parametrize("name", GAMES)
def test_it_equals_openspiels_for_every_kind_of_agent(name, by_openspiel):
    rules = Rules.from_dict(GAMES[name])
    game = NinetyNineGame({"rules": rules})
    tree, found = by_openspiel.copied_tree(game), set()
    own = [reading(Leaning(), 2), reading(Tiring(), 2), Nostalgic()]
    for agent in "random", "novice", "counter", lambda view: view.legal_actions[-1], *own:
        policy = by_openspiel.copied_policy(tree, AgentPolicy(game, agent))
        expected = pyspiel.exploitability(tree.game, policy)
        assert exploitability(agent, rules) == pytest.approx(expected, abs=1e-9)
        found.add(round(expected, 6))
    assert len(found) > 2


def test_the_small_presets_have_the_values_that_openspiel_gives():
    assert exploitability("random", "mini") == pytest.approx(0.24785, abs=1e-5)
    assert exploitability("tactician", "mini") == pytest.approx(0.13056, abs=1e-5)


def test_no_fixed_way_to_play_bluff_is_safe():
    for bot in "greedy", "hoarder", "tactician", "counter", "generalist":
        assert exploitability(bot, "bluff") >= 0.014


def test_a_mixture_is_drawn_once_a_game_and_is_no_worse_than_its_parts():
    parts = [exploitability(name, "bluff") for name in ("greedy", "hoarder")]
    assert exploitability(Mix({"greedy": 1, "hoarder": 0}), "bluff") == parts[0]
    assert exploitability(Mix(["greedy", "hoarder"]), "bluff") < np.mean(parts) - 0.001


class Seldom:
    def reset(self, seed):
        self.random = random.Random(seed)

    def act(self, view):
        return view.legal_actions[-(self.random.random() < 0.01)]


class Moody:
    def reset(self, seed):
        self.mood = seed % 2

    def act_batch(self, observations, masks):
        return masks.cumsum(1).argmax(1) if self.mood else masks.argmax(1)


@pytest.mark.parametrize(
    "agent", [Seldom(), Moody(), "search", lambda view: random.choice(view.legal_actions)]
)
def test_an_agent_that_draws_at_random_but_gives_no_probabilities_is_refused(agent):
    with pytest.raises(NinetyNineError, match="give it probabilities"):
        exploitability(agent, "bluff")


@pytest.mark.parametrize("rules", ["standard", "ono-99", "taiwan"])
def test_a_large_game_is_refused_by_its_size(rules):
    with pytest.raises(NinetyNineError, match="too large to solve exactly"):
        exploitability("random", rules)


def test_an_illegal_choice_is_refused():
    with pytest.raises(NinetyNineError, match="are legal"):
        exploitability(lambda view: 0, "bluff")


def test_the_command_needs_no_torch_and_makes_no_folder(tmp_path):
    program = (
        "import sys; sys.modules['torch'] = None; from ninetynine_cli.main import main; main()"
    )
    line = "exploit", "tactician", "--method", "exact", "--rules", "mini", "--json", "out.json"
    done = subprocess.run(
        [sys.executable, "-c", program, *line], cwd=tmp_path, capture_output=True, text=True
    )
    assert "0.130556" in done.stdout, done.stderr
    assert [own.name for own in tmp_path.iterdir()] == ["out.json"]


@pytest.mark.parametrize("flags", [["--players", "3"], ["--seconds", "5"], ["--games", "9"]])
def test_the_command_refuses_what_it_would_not_use(command, flags):
    outcome = command("exploit", "random", "--method", "exact", "--rules", "mini", *flags)
    assert outcome.code == 1
    assert "exact method" in outcome.err
