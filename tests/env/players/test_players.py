"""Seating any kind of agent."""

import threading

import numpy as np
import pytest

from ninetynine_agents import EntrantError, load_agent, match
from ninetynine_env import Game, NinetyNineError
from ninetynine_env.players.learner import LearnerBatch
from ninetynine_env.players.player import player_for


class Logging:
    """It plays as the bot that it is given, and by default at random."""

    def __init__(self, file=None, bot="random"):
        self.files, self.lock = {"log": file}, threading.Lock()
        self.bot, self.seen = load_agent(bot), []

    def act(self, view):
        assert self.seen == sorted(self.seen), "its memory came from another game"
        self.seen.append(view.moves)
        print(view.total, file=self.files["log"])
        return self.bot.act(view)


def test_an_agent_with_an_open_file_plays_as_it_was_given(tmp_path):
    with (tmp_path / "log").open("w") as file:
        given = Logging(file, "tactician")
        result = match([given, "tactician"], games=100, seed=1)
    assert result.entrants[0].wins == 50
    assert given.seen == []
    assert (tmp_path / "log").read_text().count("\n") > 1000


def test_an_agent_whose_memory_cannot_be_copied_is_refused_with_the_cause(tmp_path):
    class Counting:
        def __init__(self):
            self.turns = (turn for turn in range(10**6))

        def act(self, view):
            return view.legal_actions[next(self.turns) % len(view.legal_actions)]

    with pytest.raises(NinetyNineError, match=r"cannot be copied.*generator"):
        match([Counting(), "random"], games=2, save_games=tmp_path)


class Turns:
    """It checks that its state has counted this seat's turns in this game, and no others."""

    def initial_state(self, count):
        return np.full((count, 2), -1.0)

    def act_batch(self, observations, masks, state):
        moves = observations[:, 69]
        assert (state[:, 0] < moves).all()
        assert (state[moves < 1e-5, 0] == -1).all()
        return masks.argmax(axis=1), np.column_stack([moves, state[:, 1] + 1])


def test_each_seat_of_each_game_has_a_fresh_row_of_state():
    learner = LearnerBatch(10, [Turns()] * 3)
    learner.start(range(10))
    ended = 0
    for _ in range(100):
        ended += learner.step(learner.masks().argmax(axis=1), restart=True).terminated.sum()
    learner.start(range(10))  # the same seeds are still new games
    learner.step(learner.masks().argmax(axis=1))
    assert ended >= 5


@pytest.mark.parametrize(
    ("initial", "answer", "cause"),
    [
        (lambda count: np.zeros(count + 1), None, "rows"),
        (lambda count: None, None, "array of numbers"),
        (np.zeros, lambda actions, state: actions, r"return \(actions, state\)"),
        (np.zeros, lambda actions, state: (actions, state[:, None]), "like its initial state"),
        (lambda n: np.zeros(n, int), lambda actions, state: (actions, state + 0.5), "float64"),
    ],
)
def test_a_state_of_the_wrong_shape_or_type_is_refused(initial, answer, cause, tmp_path):
    class Wrong:
        initial_state = staticmethod(initial)

        def act_batch(self, observations, masks, state):
            return answer(masks.argmax(axis=1), state)

    with pytest.raises(EntrantError, match=cause):
        match([Wrong(), "random"], games=4, seed=1, save_games=tmp_path)


class Reading:
    def __init__(self, version):
        self.observation_version = version

    def act_batch(self, observations, masks):
        return masks.argmax(axis=1)


def test_a_reader_of_version_0_is_refused_where_a_function_of_the_view_plays():
    with pytest.raises(NinetyNineError, match=r"Reading reads version 0.*has jokers"):
        LearnerBatch(1, [Reading(0)], "jokers")
    result = match([lambda view: view.legal_actions[-1], "random"], 4, 1, "jokers")
    assert result.entrants[0].illegal_moves == 0


@pytest.mark.parametrize("agent", [Turns(), Reading(1), load_agent("counter")])
def test_any_agent_can_take_one_seat_and_be_shown_views(agent):
    game, player = Game(seed=1), player_for(agent)
    seats = [player.take_seat(seed) for seed in range(2)]
    while game.to_play is not None:
        game.play(seats[game.to_play](game.view(game.to_play)))
    assert game.winner is not None


@pytest.mark.parametrize("episode", ["game", "hand"])
def test_a_learner_meets_the_same_games_whether_or_not_each_move_is_noted(episode):
    def played(history):
        opponents = ["tactician", "novice", "hoarder", "counter"]
        games = LearnerBatch(20, opponents, "play-on", episode=episode, history=history)
        games.start(range(20))
        for _ in range(150):
            step = games.step(games.masks().argmax(axis=1), restart=True)
            yield [part.tobytes() for part in step]

    assert list(played(False)) == list(played(True))
