"""What each choice in the champion's recipe is worth: one change at a time, on a short run.

Each variant takes one seat against a table of the baseline. Run it again to go on after Ctrl-C.
"""

import argparse
import dataclasses
from pathlib import Path

from ninetynine_agents import Policy, match
from ninetynine_training import load_recipe, resume, train

SHORT = {"steps": 20_000_000, "seed": 1, "average": 0}
VARIANTS = {
    "reward for each hand, not the game": {"reward": "hand"},
    "a critic that cannot see hidden hands": {"critic_sees_hands": False},
    "weights averaged over the last tenth": {"average": 0.1},
    "sampled play, not the best": {"sampled": True},
}
GAMES, SEED = 120_000, 2001


def trained(folder: Path, **changes: object) -> Policy:
    recipe = load_recipe("champion", **SHORT | changes)
    run = resume(folder) if folder.exists() else train(recipe, folder)
    if not run.finished:
        raise SystemExit(130)
    return run.policy


def print_row(name: str, variant: Policy, baseline: Policy) -> None:
    cells = []
    for players in (2, 3, 4):
        own = match([variant] + [baseline] * (players - 1), GAMES, SEED).entrants[0]
        gain, low, high = (100 * rate - 100 / players for rate in (own.win_rate, own.low, own.high))
        cells.append(f"{gain:+.2f} ({low:+.2f} to {high:+.2f})")
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("runs/champion-trials"))
    parser.add_argument("--only", help="a word of one change's name")
    arguments = parser.parse_args()
    folder = arguments.out
    print("| change | 2 players | 3 players | 4 players |\n|---|---|---|---|", flush=True)
    baseline = trained(folder / "baseline")
    for name, changes in VARIANTS.items():
        if arguments.only and arguments.only not in name:
            continue
        if "sampled" in changes:  # the same weights, played another way
            variant = dataclasses.replace(baseline, **changes)
        else:
            variant = trained(folder / next(iter(changes)), **changes)
        print_row(name, variant, baseline)


if __name__ == "__main__":
    main()
