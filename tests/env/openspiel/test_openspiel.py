import copy
import pickle
import random
import runpy
from collections import Counter
from pathlib import Path

import numpy as np
import pyspiel
import pytest
from open_spiel.python import rl_environment
from open_spiel.python.algorithms import exploitability, ismcts, mcts

from ninetynine_agents import Policy, load_agent
from ninetynine_agents.openspiel import AgentPolicy
from ninetynine_env import Game, NinetyNineError, Rules
from ninetynine_env.core.layouts.v0 import OBSERVATION_SIZE
from ninetynine_env.openspiel import NinetyNineGame
from ninetynine_env.openspiel.nodes import Node
from ninetynine_env.rules.cards import RANKS
from support.houses import wider_houses, workable_houses
from support.spiel import TINY, advanced, dealt, load, played_beside

BENCHMARK = Path(__file__).parents[3] / "benchmarks" / "exact_mini.py"


@pytest.mark.parametrize(
    ("players", "rules", "games"),
    [
        (2, "standard", 2),
        (3, "threes-skip,plus-minus-ten", 1),
        (2, "mini", 20),
        (4, "mini", 10),
        (6, "taiwan,jokers", 1),
    ],
)
def test_random_sim_test_passes(players, rules, games):
    game = load(players, rules)
    pyspiel.random_sim_test(game, num_sims=games, serialize=True, verbose=False)
    assert (game.num_players(), game.rules) == (players, Rules.load(rules))


def test_game_survives_its_own_name_copying_and_pickling():
    game = load(3, "threes-hold,jacks-zero")
    for twin in (
        pyspiel.load_game(str(game)),
        copy.deepcopy(game),
        pickle.loads(pickle.dumps(game)),
    ):
        assert (twin.rules, twin.num_players()) == (game.rules, 3)


@pytest.mark.parametrize(
    ("settings", "cause"), [((9,), "from 2 to 8"), ((2, "minni"), "Did you mean 'mini'")]
)
def test_wrong_parameters_are_named(settings, cause):
    with pytest.raises(NinetyNineError, match=cause):
        load(*settings)


def test_a_misspelt_parameter_and_a_version_that_cannot_describe_the_game_are_refused():
    with pytest.raises(NinetyNineError, match="Did you mean 'players'"):
        NinetyNineGame({"player": 3})
    with pytest.raises(NinetyNineError, match=r"the deck has jokers.*version=1"):
        load(2, "jokers", version=0)


def test_version_1_gives_its_tensors_in_a_game_that_version_0_could_describe():
    spiel, game = load(version=1), Game(seed=1, version=1)
    state = pyspiel.load_game(str(spiel)).new_initial_state()
    assert next(played_beside(game, state)).observation.tolist() == state.observation_tensor()
    assert str(load()) == "python_ninetynine(players=2,rules=standard)"


def test_chance_numbers_a_joker_and_further_kinds_after_the_ranks():
    game = load(2, "jokers,spade-king")
    state = game.new_initial_state().child(0)
    copies = {state.action_to_string(pick): odds * 54 for pick, odds in state.chance_outcomes()}
    assert (game.max_chance_outcomes(), state.legal_actions()) == (15, list(range(15)))
    assert list(copies)[11:] == ["draw Q", "draw KS", "draw joker", "draw other K"]
    assert list(copies.values()) == pytest.approx([4] * 12 + [1, 2, 3])


@pytest.mark.parametrize("name", ["a,b.toml", "lr=3.toml", "ours (2)", "a+b.toml", "99", "true"])
def test_a_state_is_pickled_and_serialised_whatever_its_rules_file_is_called(
    name, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    Path(name).write_text(TINY)
    game = load(2, name)
    state = advanced(game.new_initial_state(), 6, random.Random(1))
    pickled = pickle.dumps(state)
    twins = [pyspiel.deserialize_game_and_state(pyspiel.serialize_game_and_state(game, state))[1]]
    Path(name).write_text("lives = 2")
    for twin in *twins, pickle.loads(pickled), copy.deepcopy(state):
        assert (str(twin), twin.get_game().rules) == (str(state), game.rules)
        assert twin.information_state_tensor(0) == state.information_state_tensor(0)


def test_a_game_made_from_a_rules_object_is_loaded_again_by_its_name():
    rules = Rules.from_dict({"presets": "taiwan", "limit": 101})
    game = pyspiel.load_game(str(NinetyNineGame({"rules": rules, "players": 5})))
    assert (game.rules, game.num_distinct_actions()) == (rules, rules.at(5).num_actions)


def test_wrong_choice_is_refused_and_changes_nothing():
    state = dealt("K K K", "K 2")
    for wrong in (RANKS.index("K"), 13):
        with pytest.raises(NinetyNineError, match="no such card"):
            state.apply_action(wrong)
    state.apply_action(RANKS.index("2"))
    before = str(state)
    with pytest.raises(NinetyNineError, match="not legal"):
        state.apply_action(2)
    assert str(state) == before


@pytest.mark.parametrize(
    ("players", "rules"),
    [(2, "standard"), (4, "standard"), (5, "jokers,spade-king,play-on"), (8, "taiwan")],
)
def test_same_cards_give_the_same_game_as_the_engine(players, rules):
    game, state = Game(players, rules, seed=3), load(players, rules).new_initial_state()
    for view in played_beside(game, state):
        assert (state.current_player(), *state.legal_actions()) == (view.seat, *view.legal_actions)
        assert state.observation_tensor() == view.observation.tolist()
    due = [1 if seat == game.winner else -1 / (players - 1) for seat in range(players)]
    assert state.is_terminal()
    assert state.returns() == pytest.approx(due)


def test_information_state_has_own_cards_and_not_their_order_or_the_opponents():
    states = [dealt("2 3 K", "5 5 5"), dealt("K 2 3", "A 9 Q"), dealt("2 3 Q", "5 5 5")]
    same, reordered, other = (state.information_state_string(0) for state in states)
    assert same == reordered != other


def test_resampling_draws_the_opponents_hand_evenly_from_the_unseen_cards():
    state, chance = dealt("Q 9", "A K", rules="mini"), random.Random(1)
    for choice in (3, RANKS.index("Q"), 0, RANKS.index("Q")):  # Queen and Ace played, Queens drawn
        state.apply_action(choice)
    samples = (state.resample_from_infostate(0, chance.random) for _ in range(600))
    hands = Counter(sample.node.held(1) for sample in samples)
    even = {"A A": 0.1, "A Q": 0.4, "A K": 0.2, "Q Q": 0.1, "Q K": 0.2}
    assert {hand: count / 600 for hand, count in hands.items()} == pytest.approx(even, abs=0.06)


def test_resampling_does_not_depend_on_the_true_hidden_cards():
    one, other = dealt("2 3 K", "5 5 5"), dealt("2 3 K", "A 9 Q")
    histories = [state.resample_from_infostate(0, lambda: 0.25).history() for state in (one, other)]
    assert histories[0] == histories[1]


def test_resampled_game_looks_the_same_to_its_seat_through_reshuffles_and_lost_lives():
    chance, changed = random.Random(2), 0
    endless = Rules.from_dict({"limit": 9_999, "copies": {"K": 0}})
    tables = [(Rules.load("mini"), 3), (Rules(), 4), (endless, 4), (endless, 3)] * 3
    for rules, players in tables + [
        entry[1:] for entry in (*workable_houses(15), *wider_houses(30))
    ]:
        node, choices = Node(rules, players), []
        for _ in range(chance.randrange(400)):
            legal = dict(node.outcomes()) if node.is_chance else node.game.legal_actions
            if legal:
                choices.append(chance.choice(list(legal)))
                node = node.child(choices[-1])
        seat, twin = chance.randrange(players), Node(rules, players)
        resampled = node.resampled(seat, chance)
        for choice in resampled:
            twin = twin.child(choice)
        assert (twin.recall[seat], len(resampled)) == (node.recall[seat], len(choices))
        changed += resampled != choices
    assert changed > 35


def test_python_ismcts_plays_a_standard_game():
    game, luck, chance = load(), np.random.RandomState(1), random.Random(1)
    bot = ismcts.ISMCTSBot(game, mcts.RandomRolloutEvaluator(1, luck), 1.4, 3, random_state=luck)
    bot.set_resampler(lambda state, seat: state.resample_from_infostate(seat, chance.random))
    state = game.new_initial_state()
    while not state.is_terminal():
        if state.current_player() == 0:
            state.apply_action(bot.step(state))
        else:
            advanced(state, 1, chance)
    assert sorted(state.returns()) == [-1, 1]


def test_rl_environment_plays_from_the_observation_tensor():
    environment = rl_environment.Environment(
        load(2, "mini"), observation_type=rl_environment.ObservationType.OBSERVATION
    )
    step = environment.reset()
    while not step.last():
        seat = step.observations["current_player"]
        assert len(step.observations["info_state"][seat]) == OBSERVATION_SIZE
        step = environment.step(step.observations["legal_actions"][seat][:1])
    assert sorted(step.rewards) == [-1, 1]


def network(sampled):
    weight = np.random.default_rng(0).normal(0, 0.2, (14, OBSERVATION_SIZE))
    return Policy(((weight, np.zeros(14)),), Rules(), sampled=sampled)


@pytest.mark.parametrize(
    "source", ["random", "novice", "tactician", "counter", network(False), network(True)]
)
def test_policy_gives_the_chances_with_which_its_agent_plays(source):
    state = dealt("A 7 K", "5 5 5")
    chances = AgentPolicy(state.get_game(), source).action_probabilities(state)
    view = state.node.game.view(0)
    rows = [np.repeat(row[None], 20_000, 0) for row in (view.observation, view.action_mask)]
    played = np.bincount(load_agent(source, seed=1).act_batch(*rows), minlength=14) / 20_000
    assert chances == pytest.approx({action: played[action] for action in (0, 1, 7, 13)}, abs=0.012)


def test_policy_asks_a_users_agent_and_refuses_an_illegal_answer():
    state = dealt("A 7 K", "5 5 5")
    last = AgentPolicy(state.get_game(), lambda view: view.legal_actions[-1])
    assert last.action_probabilities(state) == {0: 0, 1: 0, 7: 0, 13: 1}
    with pytest.raises(NinetyNineError, match="chose action 5"):
        AgentPolicy(state.get_game(), lambda view: 5).action_probabilities(state)


class Seeded:
    def reset(self, seed):
        self.side = seed % 2

    def act(self, view):
        return view.legal_actions[-self.side]


class OwnGenerator:
    def __init__(self):
        self.random = random.Random(1)

    def act(self, view):
        return self.random.choice(view.legal_actions)


class OwnGeneratorInBatches:
    def __init__(self):
        self.generator = np.random.default_rng(1)

    def act_batch(self, observations, masks):
        return (self.generator.random(masks.shape) * masks).argmax(1)


@pytest.mark.parametrize(
    "agent", [Seeded, OwnGenerator, OwnGeneratorInBatches, OwnGenerator().act, "search"]
)
def test_policy_refuses_an_agent_whose_chances_are_unknown(agent):
    state = dealt("A 7 K", "5 5 5")
    with pytest.raises(NinetyNineError, match="chance of each action is unknown"):
        AgentPolicy(state.get_game(), agent).action_probabilities(state)


def test_policy_shows_an_agent_with_attributes_its_earlier_turns():
    class HighAfterAnAce:
        had_ace = False

        def act(self, view):
            self.had_ace |= 0 in view.legal_actions
            return view.legal_actions[-self.had_ace]

    state = dealt("A 7 K", "5 5 5")
    later = state.child(0).child(1).child(5).child(1)
    assert AgentPolicy(state.get_game(), HighAfterAnAce).action_probabilities(later)[13] == 1


def test_policy_shows_an_agent_with_state_its_earlier_turns_in_the_version_that_it_reads():
    class SecondTurnHigh:
        observation_version = 1

        def initial_state(self, count):
            return np.zeros(count, int)

        def act_batch(self, observations, masks, turns):
            assert observations.shape[1] > OBSERVATION_SIZE
            return np.where(turns == 1, 13 - masks[:, ::-1].argmax(1), masks.argmax(1)), turns + 1

    state = dealt("A 7 K", "5 5 5")
    policy = AgentPolicy(state.get_game(), SecondTurnHigh())
    later = state.child(0).child(1).child(5).child(1)  # an Ace and a 5 are played, and 2s drawn
    assert policy.action_probabilities(later) == {2: 0, 7: 0, 13: 1}
    assert policy.action_probabilities(state)[0] == 1


def test_policy_takes_bots_at_any_table_and_refuses_a_reader_of_version_0():
    game = load(6, "taiwan")
    state = advanced(game.new_initial_state(), 31, random.Random(1))
    for name in "novice", "counter":
        chances = AgentPolicy(game, name).action_probabilities(state)
        assert (list(chances), sum(chances.values())) == (state.legal_actions(), pytest.approx(1))
    with pytest.raises(NinetyNineError, match=r"version 0.*more than 4 players"):
        AgentPolicy(load(5), "champion-v1")


def test_benchmark_prints_the_exploitability_that_openspiel_finds_on_the_game(tmp_path, capsys):
    path = tmp_path / "tiny.toml"
    path.write_text(TINY)
    runpy.run_path(BENCHMARK)["main"](["novice", "--rules", str(path), "--iterations", "50"])
    rows = [line.split(" | ") for line in capsys.readouterr().out.splitlines()[4:]]
    printed = {name[2:]: (float(own), float(reward[:-2])) for name, own, reward in rows}
    game = load(2, path)
    direct = exploitability.exploitability(game, AgentPolicy(game, "novice"))
    assert printed["novice"] == pytest.approx((direct, direct), abs=1e-5)
    assert printed["CFR, 50 iterations"][0] < printed["random"][0] / 10
