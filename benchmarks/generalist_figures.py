"""`generalist-v2` under rules that it never met. Fills a table in docs/bots.md.

Each specialist trains from scratch for 75 seconds on one core. Run it again to go on after Ctrl-C.
"""

import argparse
from pathlib import Path

from page_table import write_row

from ninetynine_agents import match
from ninetynine_training import load_recipe, resume, train

PRESETS = ["ono-99", "ono-99-2022", "lobo-77", "thirty-three", "turn-up"]
HEAD = [
    "| rules | `counter`, 2 players | `counter`, 4 players | a 75-second specialist, 2 players |",
    "|---|---|---|---|",
]
GAMES, SEED = 24_000, 5001
SPECIALIST = {"seconds": 75, "reward": "game", "seed": 1, "threads": 1}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("presets", nargs="*", default=PRESETS)
    parser.add_argument("--out", type=Path, default=Path("runs/specialists"))
    arguments = parser.parse_args()
    for rules in arguments.presets:
        if (folder := arguments.out / rules).exists():
            resume(folder)
        else:
            train(load_recipe("selfplay", rules=rules, **SPECIALIST), folder)
        cells = [f"`{rules}`"]
        for others in ["counter"], ["counter"] * 3, [folder]:
            own = match(["generalist-v2", *others], GAMES, SEED, rules).entrants[0]
            cells.append(f"{own.win_rate:.1%} ({own.low:.1%} to {own.high:.1%})")
        write_row("bots.md", "generalist", HEAD, [f"`{name}`" for name in PRESETS], cells)


if __name__ == "__main__":
    main()
