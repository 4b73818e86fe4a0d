"""Measure that each level beats the one below, and `search` under house rules.

Rewrites the table in docs/agents.md. Name rows to measure only those.
"""

import argparse
from dataclasses import dataclass
from pathlib import Path

from ninetynine_agents import match
from ninetynine_env.files import write_atomically

PAGE = Path(__file__).resolve().parents[1] / "docs" / "agents.md"
START, END = "<!-- ladder -->\n", "<!-- /ladder -->"
HEAD = [
    "| row | bot | against | rules | games | win rate | 95% interval | ms a move |",
    "|---|---|---|---|--:|--:|---|--:|",
]
SEED = 990_001  # used for nothing else


@dataclass(frozen=True)
class Row:
    bot: str
    against: str
    games: int
    rules: str = "standard"


ROWS = {
    "medium": Row("tactician", "novice", 200_000),
    "hard": Row("counter", "tactician", 200_000),
    "expert": Row("champion", "counter", 200_000),
    "search": Row("search", "tactician", 1_000),
    "search-plus-minus-ten": Row("search", "tactician", 1_000, "plus-minus-ten"),
    "search-nines-high": Row("search", "tactician", 1_000, "nines-high"),
    "search-hard": Row("search", "counter", 6_000, "plus-minus-ten"),
}


def measure(name: str, row: Row, games: int | None, workers: int) -> str:
    result = match([row.bot, row.against], games or row.games, SEED, row.rules, workers=workers)
    bot = result.entrants[0]
    # The others answer for thousands of games at once, so a time for one move would mislead.
    time = f"{bot.seconds_per_move * 1000:.1f}" if row.bot == "search" else ""
    return (
        f"| {name} | `{row.bot}` | `{row.against}` | `{row.rules}` | {bot.games:,} "
        f"| {bot.win_rate:.1%} | {bot.low:.1%} to {bot.high:.1%} | {time} |"
    )


def write_row(name: str, line: str) -> None:
    before, rest = PAGE.read_text(encoding="utf-8").split(START)
    table, after = rest.split(END)
    lines = {old.split("|")[1].strip(): old for old in table.splitlines()} | {name: line}
    table = "\n".join([*HEAD, *(lines[row] for row in ROWS if row in lines), ""])
    write_atomically(PAGE, (before + START + table + END + after).encode())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", help=f"any of {', '.join(ROWS)}; by default all")
    parser.add_argument("--games", type=int, help="instead of each row's own number")
    parser.add_argument("--workers", type=int, default=1)
    args = parser.parse_args()
    if unknown := set(args.rows) - set(ROWS):
        parser.error(f"no row is named {', '.join(sorted(unknown))}; choose from {', '.join(ROWS)}")
    for name in args.rows or ROWS:
        print(line := measure(name, ROWS[name], args.games, args.workers), flush=True)
        write_row(name, line)


if __name__ == "__main__":
    main()
