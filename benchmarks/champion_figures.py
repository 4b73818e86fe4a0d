"""The champion in one seat against a table of each other bot. Fills a table in docs/bots.md."""

import argparse

from page_table import write_row

from ninetynine_agents import match

OPPONENTS = ["random", "greedy", "novice", "hoarder", "tactician", "counter"]
HEAD = ["| against | 2 players | 3 players | 4 players |", "|---|---|---|---|"]
GAMES, SEED = 120_000, 3001


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("opponents", nargs="*", default=OPPONENTS)
    for opponent in parser.parse_args().opponents:
        cells = [f"`{opponent}`"]
        for others in (1, 2, 3):
            own = match(["champion"] + [opponent] * others, GAMES, SEED).entrants[0]
            cells.append(f"{own.win_rate:.1%} ({own.low:.1%} to {own.high:.1%})")
        write_row("bots.md", "strength", HEAD, [f"`{name}`" for name in OPPONENTS], cells)


if __name__ == "__main__":
    main()
