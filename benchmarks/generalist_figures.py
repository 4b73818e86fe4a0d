"""How strong `generalist` is. Fills the tables in docs/generalist.md.

Run: python benchmarks/generalist_figures.py, or name some parts. Those that train for a time need
a core to themselves.
"""

import argparse
import math
import tempfile
from pathlib import Path

from page_table import write_row

from ninetynine_agents import benchmark, match, save_policy
from ninetynine_training import load_recipe, train

PAGE, SEED = "generalist.md", 8001
SPECIALISTS_RULES, SPECIALISTS_SECONDS = ("nines-high", "plus-minus-ten", "ninety-eight"), 75


def head(*columns: str) -> list[str]:
    return [f"| {' | '.join(columns)} |", "|" + "---|" * len(columns)]


def in_words(*rates) -> str:
    """The mean of some win rates, with its 95% interval."""
    half = math.hypot(*(own.high - own.low for own in rates)) / 2
    return f"{sum(own.win_rate for own in rates) / len(rates):.1%} ± {100 * half / len(rates):.1f}"


def trained(recipe: str, **settings):
    with tempfile.TemporaryDirectory() as folder:
        run = train(load_recipe(recipe, threads=1, **settings), folder)
    print(f"{recipe}, {settings}: {run.steps:,} steps in {run.seconds:.0f} s", flush=True)
    return run


def counter() -> None:
    result = benchmark("generalist", 20_000, suite=2, seed=SEED)
    names = [own.name for own in result.rule_sets]
    for name in names:
        cells = [in_words(own) for own in result.tables if own.rule_set == name]
        write_row(PAGE, "counter", head("rules", "2 players", "4", "6"), names, [name, *cells])


def champion() -> None:
    tables = (["generalist", *["champion-v1"] * others] for others in (1, 3))
    cells = [in_words(match(table, 100_000, SEED).entrants[0]) for table in tables]
    columns = head("rules", "2 players", "4")
    write_row(PAGE, "champion", columns, ["standard"], ["standard", *cells])


def specialists() -> None:
    columns = head("rules", "the specialist's steps", "`generalist`", "`counter`")
    order, rows = [*SPECIALISTS_RULES, "mean"], []
    for seed, rules in enumerate(SPECIALISTS_RULES, SEED):
        settings = {"rules": rules, "seconds": SPECIALISTS_SECONDS, "critic_layers": [64, 64]}
        run = trained("selfplay", seed=seed, **settings)
        pairs = ([bot, run.policy] for bot in ("generalist", "counter"))
        rows.append([match(pair, 40_000, seed, rules).entrants[0] for pair in pairs])
        cells = [rules, f"{run.steps / 1e6:.0f}M", *map(in_words, rows[-1])]
        write_row(PAGE, "specialists", columns, order, cells)
    means = (in_words(*column) for column in zip(*rows, strict=True))
    write_row(PAGE, "specialists", columns, order, ["mean", "", *means])


def shorter() -> None:
    """The recipe squeezed into less time, for benchmarks/leaderboard.py."""
    Path("runs").mkdir(exist_ok=True)
    for seconds in 20, 300:
        run = trained("generalist", seconds=seconds)
        save_policy(run.policy, f"runs/generalist-{seconds}s.safetensors")


def main() -> None:
    parts = {own.__name__: own for own in (counter, champion, specialists, shorter)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=", ".join(parts))
    names = parser.parse_args().parts or list(parts)
    if unknown := set(names) - set(parts):
        parser.error(f"{unknown.pop()} is not one of: {', '.join(parts)}")
    for name in names:
        parts[name]()


if __name__ == "__main__":
    main()
