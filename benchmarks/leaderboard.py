"""Benchmark the built-in bots on each suite, and rewrite the leaderboards in docs/arena.md.

Run: python benchmarks/leaderboard.py --workers 2
Name some bots, or policies as "NAME=PATH", to measure only those and keep the other rows.
"""

import argparse
from pathlib import Path

from ninetynine_agents import BenchmarkResult, benchmark
from ninetynine_agents.bots.catalog import BOTS
from ninetynine_agents.evaluation.entrants import enter
from ninetynine_agents.evaluation.results import markdown_text
from ninetynine_env import NinetyNineError, Rules
from ninetynine_env.files import write_atomically

PAGE = Path(__file__).resolve().parent.parent / "docs" / "arena.md"
COLUMNS = {
    1: ["against `tactician`, 2 players", "3", "4"],
    2: ["published rules", "generated rules", "gap to rules seen"],
    3: ["published rules", "generated rules", "gap to rules seen"],
}
MARKS = {
    "†": "It trained against one or more of the suite's opponents.",
    "‡": "It trained on one or more of the suite's rule sets.",
}


def row(label: str, suite: int, result: BenchmarkResult) -> str:
    marks = " †" * any(own.trained_against for own in result.tables)
    marks += " ‡" * any(own.trained_on for own in result.rule_sets)
    cells = (
        label + marks,
        f"**{result.score:.3f}**",
        f"{result.low:.3f} to {result.high:.3f}",
        *(against_tactician if suite == 1 else by_kind_of_rules)(result),
        f"{result.games_per_table:,}",
    )
    return f"| {' | '.join(cells)} |"


def against_tactician(result: BenchmarkResult) -> list[str]:
    return [
        f"{own.win_rate:.1%} ± {50 * (own.high - own.low):.1f}{' †' * own.trained_against}"
        for own in result.tables
        if own.opponent == "tactician"
    ]


def by_kind_of_rules(result: BenchmarkResult) -> list[str]:
    published = [own.score for own in result.rule_sets if own.seed is None]
    generated = [own.score for own in result.rule_sets if own.seed is not None]
    gap = f"{result.gap.score:+.3f} ± {result.gap.margin:.3f}" if result.gap else ""
    return [*(f"{sum(half) / len(half):.3f}" for half in (published, generated)), gap]


def main() -> None:
    # A bot with two names is listed once: a network under its lasting name.
    bots = [name for name, bot in BOTS.items() if name == (bot.weights or name.removesuffix("-v1"))]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("entries", nargs="*", metavar="BOT or NAME=PATH")
    parser.add_argument("--suite", type=int, choices=COLUMNS, help="all by default")
    parser.add_argument("--workers", type=int)
    parser.add_argument("--games", type=int, help="at each table; the suite's own by default")
    parser.add_argument("--page", type=Path, default=PAGE)
    arguments = parser.parse_args()
    entries = []
    # `search` takes hours, for an interval too wide to place it, so it is measured only if named.
    for entry in arguments.entries or [name for name in bots if name != "search"]:
        name, _, path = (part.strip() for part in entry.partition("="))
        if not path and name not in bots:
            parser.error(f"{name} is neither NAME=PATH nor one of: {', '.join(bots)}")
        try:  # before the first long run
            [entrant] = enter([(name, path or name)], Rules())
        except NinetyNineError as error:
            parser.error(str(error))
        entries.append((markdown_text(name) if path else f"`{name}`", path or name, entrant))
    for label, source, entrant in entries:
        for suite in [arguments.suite] if arguments.suite else COLUMNS:
            if not arguments.suite and entrant.version_read(6) in range(suite - 1):
                print(f"{label} reads too early a version, so it is left out of suite {suite}.")
            else:
                result = benchmark(source, arguments.games, suite=suite, workers=arguments.workers)
                print(measured := row(label, suite, result), flush=True)
                put_on_the_page(arguments.page, suite, label, measured)


def put_on_the_page(page: Path, suite: int, label: str, measured: str) -> None:
    start, end = (f"<!-- leaderboard {suite}: {edge} -->\n" for edge in ("start", "end"))
    before, _, rest = page.read_text("utf-8").partition(start)
    table, _, after = rest.partition(end)
    rows = [line for line in table.splitlines() if " | **" in line]
    rows = [line for line in rows if line[2:].split(" | ")[0].rstrip(" †‡") != label] + [measured]
    header = ["bot", "score", "95% interval", *COLUMNS[suite], "games a table"]
    lines = [
        f"| {' | '.join(header)} |",
        "|" + "---|" * len(header),
        *sorted(rows, key=lambda line: -float(line.split("**")[1])),
    ]
    for mark, meaning in MARKS.items():
        lines += ["", f"{mark} {meaning}"] * any(mark in line for line in rows)
    write_atomically(page, before + start + "\n".join(lines) + "\n" + end + after)


if __name__ == "__main__":
    main()
