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
    folder = parser.parse_args().out
    print("| change | 2 players | 3 players | 4 players |\n|---|---|---|---|", flush=True)
    baseline = trained(folder / "baseline")
    print_row("sampled play, not the best", dataclasses.replace(baseline, sampled=True), baseline)
    for name, changes in VARIANTS.items():
        print_row(name, trained(folder / next(iter(changes)), **changes), baseline)


if __name__ == "__main__":
    main()
