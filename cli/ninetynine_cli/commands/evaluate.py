"""`ninetynine match`, `arena` and `benchmark`"""

import functools
import io
import warnings
from pathlib import Path
from typing import Annotated

import typer

from ninetynine_agents import ArenaResult, BenchmarkResult, MatchResult
from ninetynine_agents.evaluation import (
    benchmark_result,
    benchmarking,
    matches,
    standings,
    tournaments,
)
from ninetynine_cli.commands.evaluation_run import (
    AGENT_HELP,
    CsvOption,
    JsonOption,
    MarkdownOption,
    RayOption,
    ResumeOption,
    WorkersOption,
    print_arena,
    print_benchmark,
    print_match,
    run_contest,
)
from ninetynine_cli.commands.options import AllowOtherRulesOption, RulesOption, SeedOption
from ninetynine_cli.output import err
from ninetynine_env.errors import one_of, require_extra
from ninetynine_env.files import FileKind


def match(
    agents: Annotated[list[str], typer.Argument(metavar="A B [C ...]", help=AGENT_HELP)],
    games: Annotated[
        int | None,
        typer.Option(
            help="Rounded up so that every seating order is played equally often.",
            show_default=f"{matches.DEFAULT_GAMES:,}",
        ),
    ] = None,
    precision: Annotated[
        float | None,
        typer.Option(help="Play enough games for win rates to ± this much, such as 0.002."),
    ] = None,
    seed: SeedOption = None,
    rules: RulesOption = "standard",
    json: JsonOption = None,
    save_games: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Keep a sample of games as replays.")
    ] = None,
    keep: Annotated[
        int, typer.Option(help="How many games --save-games saves.")
    ] = matches.DEFAULT_KEEP,
    losses_of: Annotated[
        str | None, typer.Option(metavar="NAME", help="Save only games that this entrant lost.")
    ] = None,
    workers: WorkersOption = None,
    ray: RayOption = None,
    resume: ResumeOption = None,
    allow_other_rules: AllowOtherRulesOption = False,
) -> None:
    """Play 2 to 8 agents on duplicate deals, and give win rates with 95% intervals."""

    def report(result: MatchResult) -> None:
        print_match(result)
        if save_games:
            err.print(f"Saved {result.saved_games:,} of the games in {save_games}", soft_wrap=True)

    run_contest(
        MatchResult,
        functools.partial(
            matches.match,
            agents,
            games,
            seed,
            rules,
            precision=precision,
            save_games=save_games,
            keep=keep,
            losses_of=losses_of,
            workers=workers,
            ray=ray,
            resume=resume,
            allow_other_rules=allow_other_rules,
        ),
        report,
        json,
    )


_TITLE = "A ninetynine arena"  # in a picture's metadata, by which it is known again
_PLOT = FileKind("plot of an arena", rb"(\x89PNG|<\?xml|%PDF).*?[Tt]itle.{1,2}" + _TITLE.encode())


def arena(
    agents: Annotated[
        list[str],
        typer.Argument(
            metavar="A B C ...", help=f"{AGENT_HELP} Or a folder of checkpoints or of seeds."
        ),
    ],
    players: Annotated[int, typer.Option(help="At each table: 2 to 8.")] = 2,
    games: Annotated[int, typer.Option(help="At each table.")] = tournaments.DEFAULT_GAMES,
    seed: SeedOption = None,
    rules: RulesOption = "standard",
    json: JsonOption = None,
    csv: CsvOption = None,
    markdown: MarkdownOption = None,
    plot: Annotated[
        Path | None, typer.Option(help="Draw rating bars and a heat map: .png, .svg or .pdf.")
    ] = None,
    workers: WorkersOption = None,
    ray: RayOption = None,
    resume: ResumeOption = None,
    allow_other_rules: AllowOtherRulesOption = False,
) -> None:
    """Rate any number of agents on the Elo scale, with random at 0."""
    kind = ""
    if plot:
        kind = one_of("picture type", plot.suffix, (".png", ".svg", ".pdf"))[1:]
        require_extra("plot", "matplotlib")
    run_contest(
        ArenaResult,
        functools.partial(
            tournaments.arena,
            agents,
            players,
            games,
            seed,
            rules,
            workers=workers,
            ray=ray,
            resume=resume,
            allow_other_rules=allow_other_rules,
        ),
        print_arena,
        json,
        [
            (csv, standings.CSV, ArenaResult.to_csv),
            (markdown, standings.MARKDOWN, ArenaResult.to_markdown),
            (plot, _PLOT, lambda result: _picture(result, kind)),
        ],
    )


def _picture(result: ArenaResult, kind: str) -> bytes:
    content = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # a name's letter that the font lacks
        result.plot().savefig(content, format=kind, dpi=150, metadata={"Title": _TITLE})
    return content.getvalue()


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
