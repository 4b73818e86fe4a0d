"""NFSP beside OpenSpiel's own, and recording beside playing."""

import functools
import tempfile

from ninetynine_agents import match, record
from speed.timing import Effort, Trial, rate

GAMES, SECONDS, CHAMPIONS = 10_000, 10, ["champion"] * 2


def nfsp(effort: Effort) -> Trial:
    from ninetynine_training import load_recipe, train

    def run() -> tuple[float, str]:
        with tempfile.TemporaryDirectory() as folder:
            done = train(load_recipe("nfsp", rules="bluff", seconds=SECONDS, seed=1), folder)
        return done.steps / done.seconds, ""

    return Trial(run)


def openspiel_nfsp(effort: Effort) -> Trial:
    """With networks of our size, and otherwise its own defaults."""
    import pyspiel
    import torch
    from open_spiel.python import rl_environment
    from open_spiel.python.pytorch.nfsp import NFSP

    import ninetynine_env.openspiel  # noqa: F401 (registers the game)

    torch.set_num_threads(1)
    env = rl_environment.Environment(pyspiel.load_game("python_ninetynine(rules=bluff)"))
    sizes = env.observation_spec()["info_state"][0], env.action_spec()["num_actions"]
    agents = [NFSP(seat, *sizes, [64, 64], 2**18, 0.1) for seat in range(2)]

    def game() -> int:
        step, moves = env.reset(), 0
        while not step.last():
            step = env.step([agents[step.observations["current_player"]].step(step).action])
            moves += 1
        for agent in agents:
            agent.step(step)
        return moves

    rate(game, 3)  # until it has enough to learn from
    return Trial(lambda: (rate(game, SECONDS), ""))


@functools.cache
def _moves_a_game() -> float:
    return _recorded() / GAMES


def _recorded() -> int:
    with tempfile.TemporaryDirectory() as folder:
        return record(CHAMPIONS, folder, GAMES, 1).decisions


def recording(effort: Effort) -> Trial:
    _moves_a_game()  # compiles
    return Trial(lambda: (rate(_recorded, 0), f"{GAMES:,} games"))


def matching(effort: Effort) -> Trial:
    def played() -> int:
        return round(match(CHAMPIONS, GAMES, 1).games * _moves_a_game())

    played()
    return Trial(lambda: (rate(played, 0), ""))
