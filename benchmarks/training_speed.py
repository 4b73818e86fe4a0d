"""How fast training is. Fills a table in docs/training.md. Run nothing beside it."""

import statistics
import tempfile
from pathlib import Path

from page_table import write_row

from ninetynine_agents import match
from ninetynine_training import RunResult, load_recipe, train

SEEDS = range(1, 6)
SECONDS = 2, 5
GAMES, MATCH_SEED = 100_000, 5001
HEAD = ["| run | steps a second | wins against `tactician` |", "|---|---|---|"]
ROWS = [
    *(f"`selfplay`, `--seconds {seconds}`: median of five seeds" for seconds in SECONDS),
    "`maskable-ppo`, `--seconds 20`",
]


def run(recipe: str, seconds: float, seed: int) -> RunResult:
    with tempfile.TemporaryDirectory() as folder:
        return train(load_recipe(recipe, seconds=seconds, seed=seed), Path(folder))


def report(row: str, runs: list[RunResult]) -> None:
    results = [match([run.policy, "tactician"], GAMES, MATCH_SEED).entrants[0] for run in runs]
    results.sort(key=lambda own: own.win_rate)
    own = results[len(results) // 2]
    wins = f"{own.win_rate:.1%} ({own.low:.1%} to {own.high:.1%})"
    if len(results) > 1:
        wins += f"; the worst seed {results[0].win_rate:.1%}, the best {results[-1].win_rate:.1%}"
    speed = statistics.median(run.steps / run.seconds for run in runs)
    write_row("training.md", "speed", HEAD, ROWS, [row, f"{speed / 1000:,.0f}k", wins])


def main() -> None:
    for row, seconds in zip(ROWS, SECONDS, strict=False):
        report(row, [run("selfplay", seconds, seed) for seed in SEEDS])
    report(ROWS[-1], [run("maskable-ppo", 20, 1)])


if __name__ == "__main__":
    main()
