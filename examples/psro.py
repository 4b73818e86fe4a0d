"""PSRO: grow a pool by training a best response to the Nash mixture of the agents in it."""

import argparse
import contextlib
import tempfile
from pathlib import Path

import numpy as np
from scipy.optimize import linprog

from ninetynine_agents import arena, exploitability
from ninetynine_env import Mix, NinetyNineError

try:
    from ninetynine_training import load_recipe, train
except ImportError as error:
    raise SystemExit(str(error)) from None


def nash_mixture(payoffs: np.ndarray) -> np.ndarray:
    """The game is symmetric and zero-sum, so this is any mixture that loses to no column."""
    count = len(payoffs)
    solution = linprog(
        np.zeros(count), A_ub=-payoffs.T, b_ub=np.zeros(count), A_eq=np.ones((1, count)), b_eq=[1]
    )
    return solution.x.clip(0)


def psro(
    folder: Path, rounds: int, steps: int, games: int, seed: int, rules: str = "bluff"
) -> dict[str, float]:
    """Each agent of the last pool, with its weight."""
    names, pool = ["greedy"], Mix(["greedy"])
    for number in range(1, rounds + 1):
        names.append(f"response-{number}")
        settings = {"rules": rules, "reward": "game", "steps": steps, "seed": seed + number}
        recipe = load_recipe("selfplay", opponents=[pool], **settings)
        run = train(recipe, folder / names[-1])
        if not run.finished:
            raise KeyboardInterrupt
        pool.add(run.policy)

        entrants = dict(zip(names, pool.entries, strict=True))
        payoffs, errors = arena(entrants, 2, games, seed + number, rules).payoff_matrix(names)
        # Once this is within its error of 0, the pool has stopped gaining.
        met = np.array(pool.weights[:-1])
        gain, error = payoffs[-1, :-1] @ met, np.linalg.norm(errors[-1, :-1] * met)
        print(f"{names[-1]} gains {gain:+.3f} (standard error {error:.3f}) on the last mixture")
        pool.weights = nash_mixture(payoffs)
        with contextlib.suppress(NinetyNineError):  # the game is too large
            print(f"  The mixture's exact exploitability is {exploitability(pool, rules):.4f}")
    return dict(zip(names, pool.weights, strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=4, help="best responses to train")
    parser.add_argument("--steps", type=int, default=500_000, help="moves to train each on")
    parser.add_argument("--games", type=int, default=4000, help="games for each pair")
    parser.add_argument("--rules", default="bluff")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--out", help="keep the runs, in this new folder")
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(args.out or scratch)
        mixture = psro(folder, args.rounds, args.steps, args.games, args.seed, args.rules)
    print("The Nash mixture:", ", ".join(f"{name} {share:.0%}" for name, share in mixture.items()))


if __name__ == "__main__":
    main()
