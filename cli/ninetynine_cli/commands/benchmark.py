"""`ninetynine benchmark`"""

import functools
from typing import Annotated

import typer

from ninetynine_agents import BenchmarkResult
from ninetynine_agents.evaluation import benchmark_result, benchmarking
from ninetynine_cli.commands.evaluation_options import (
    AGENT_HELP,
    CsvOption,
    JsonOption,
    MarkdownOption,
    RayOption,
    ResumeOption,
    WorkersOption,
    run_contest,
)
from ninetynine_cli.commands.evaluation_report import print_benchmark
from ninetynine_cli.commands.options import AllowOtherRulesOption


def benchmark(
    agent: Annotated[str, typer.Argument(help=f"{AGENT_HELP} Or a folder of seeds.")],
    games: Annotated[
        int | None,
        typer.Option(
            help="At each table.",
            show_default="the suite's own",
        ),
    ] = None,
    seed: Annotated[int | None, typer.Option(help="Other deals than the suite's own.")] = None,
    json: JsonOption = None,
    csv: CsvOption = None,
    markdown: MarkdownOption = None,
    workers: WorkersOption = None,
    ray: RayOption = None,
    resume: ResumeOption = None,
    allow_other_rules: AllowOtherRulesOption = False,
    suite: Annotated[
        int, typer.Option(help="1: four yardsticks, standard rules. 2: twelve rule sets.")
    ] = 1,
) -> None:
    """Score an agent on a fixed suite, or give the mean over a folder of seeds."""
    run_contest(
        BenchmarkResult,
        functools.partial(
            benchmarking.benchmark,
            agent,
            games,
            seed,
            suite=suite,
            workers=workers,
            ray=ray,
            resume=resume,
            allow_other_rules=allow_other_rules,
        ),
        print_benchmark,
        json,
        [
            (csv, benchmark_result.CSV, BenchmarkResult.to_csv),
            (markdown, benchmark_result.MARKDOWN, BenchmarkResult.to_markdown),
        ],
    )
