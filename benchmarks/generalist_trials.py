"""Short runs of a plainer generalist's recipe that each change one thing, against that recipe.

Run: python benchmarks/generalist_trials.py --workers 4. It prints a table.
"""

import argparse
import math
import multiprocessing
import tempfile
from concurrent.futures import ProcessPoolExecutor
from typing import Any

from ninetynine_agents import Policy, match
from ninetynine_env import random_rules
from ninetynine_training import load_recipe, train

PLAIN = {
    "layers": [128],
    "choice_layers": [64, 32],
    "learning_rate": 2.5e-3,
    "entropy": 0.02,
    "gae_lambda": 0.7,
    "skip_forced": False,
    "centring": 0,
}
TRIALS: dict[str, dict[str, Any]] = {
    "nothing": {},
    "another seed": {"seed": 1},
    "each opponent's last play, not four": {"past_plays": 1},
    "a head that predicts the hidden hands": {"hand_guessing": 0.5},
    "forced moves skipped": {"skip_forced": True},
    "λ of 0.4, not 0.7": {"gae_lambda": 0.4},
    "twice the entropy bonus": {"entropy": 0.04, "final_entropy": 0.01},
    "a deeper, wider policy": {"layers": [128, 128], "choice_layers": [128, 64]},
}
UNSEEN_SEEDS = range(3000, 3010)  # of `random_rules`; the recipe's stop at 1,999
MATCH_SEED = 7001


def trained(changes: dict[str, Any]) -> Policy:
    with tempfile.TemporaryDirectory() as folder:
        run = train(load_recipe("generalist", **changes), folder)
    print(f"{run.steps / run.seconds:,.0f} steps a second with {changes}", flush=True)
    return run.policy


def gain(policy: Policy, other: Any, players: int, rule_sets: list[Any], games: int) -> str:
    """Points above an even share, averaged over the rule sets, with the 95% interval."""
    table, each = [policy, *[other] * (players - 1)], games // len(rule_sets)
    seeded = enumerate(rule_sets, MATCH_SEED)
    results = [match(table, each, seed, rules, workers=1).entrants[0] for seed, rules in seeded]
    mean = sum(own.win_rate for own in results) / len(results) - 1 / players
    half = math.hypot(*(own.high - own.low for own in results)) / 2 / len(results)
    return f"{100 * mean:+.2f} ± {100 * half:.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=18_000_000)
    parser.add_argument("--games", type=int, default=100_000)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--workers", type=int, default=1)
    given = parser.parse_args()
    common = PLAIN | {"steps": given.steps, "device": given.device}
    unseen = list(map(random_rules, UNSEEN_SEEDS))
    tables = (2, unseen), (4, unseen), (2, ["standard"])
    with ProcessPoolExecutor(given.workers, multiprocessing.get_context("spawn")) as pool:
        policies = list(pool.map(trained, [common | own for own in TRIALS.values()]))
        cells = [
            [pool.submit(gain, own, policies[0], *table, given.games) for table in tables]
            for own in policies[1:]
        ]
        print("| change | unseen rules, 2 players | 4 players | standard rules, 2 players |")
        print("|---|---|---|---|")
        for name, row in zip(list(TRIALS)[1:], cells, strict=True):
            print(f"| {name} | {' | '.join(cell.result() for cell in row)} |", flush=True)
        print(
            "Unchanged, against champion:", gain(policies[0], "champion", *tables[2], given.games)
        )


if __name__ == "__main__":
    main()
