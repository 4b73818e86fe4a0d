"""Agents: in `match`, in batches, and searching."""

import itertools
from typing import Any

import numpy as np

from ninetynine_agents import load_agent, match
from ninetynine_env import Batch, Game, View
from speed.engine import PLAYERS, new_batch
from speed.timing import Effort, Job, Trial, Work, at_best_size, rate

WIDTH = 32


def lowest_action(view: View) -> int:
    return view.legal_actions[0]


class Forgetful:
    """One recurrent layer, always given a blank state."""

    def __init__(self) -> None:
        observations, masks = Batch(1).observe()
        shapes = (observations.shape[1], WIDTH), (WIDTH, WIDTH), (WIDTH, masks.shape[1])
        self.weights = [np.random.default_rng(1).random(own, np.float32) - 0.5 for own in shapes]

    def forward(self, observations: Any, masks: Any, state: Any) -> Any:
        seen, kept, scores = self.weights
        state = np.tanh(observations @ seen + state @ kept)
        return np.where(masks, state @ scores, -np.inf).argmax(1), state

    def act_batch(self, observations: Any, masks: Any) -> Any:
        return self.forward(observations, masks, np.zeros((len(masks), WIDTH), np.float32))[0]


class Recurrent(Forgetful):
    act_batch = Forgetful.forward

    def initial_state(self, count: int) -> Any:
        return np.zeros((count, WIDTH), np.float32)


def function(effort: Effort) -> Trial:
    return _matches(lowest_action, 400)


def network(effort: Effort, remembers: bool) -> Trial:
    return _matches(Recurrent() if remembers else Forgetful(), 10_000)


def _matches(agent: Any, games: int) -> Trial:
    def played(games: int) -> int:
        return match([agent, "tactician"], games, 1).entrants[0].games

    played(2)  # compiles
    return Trial(lambda: (rate(lambda: played(games), 0), f"{games:,} games"))


def bot(effort: Effort, name: str, **options: Any) -> Job:
    def self_play(games: int) -> Work:
        agent, batch = load_agent(name, seed=1), new_batch(games, **options)
        buffers = batch.observe()

        def work() -> int:
            batch.step(agent.act_batch(*batch.observe(out=buffers)))
            return games

        return work

    return at_best_size(self_play, effort)


def playouts(effort: Effort) -> Job:
    """From the first move of a hand, where there are no earlier plays to fit the guesses to."""
    views = [Game(PLAYERS, seed=seed, first_player=0).view(0) for seed in range(20)]
    agent, positions = load_agent("search", seed=1), itertools.cycle(views)

    def work() -> int:
        agent.act(next(positions))
        return 1

    return Job(work)
