"""`ninetynine arena`"""

import functools
import io
import warnings
from pathlib import Path
from typing import Annotated

import typer

from ninetynine_agents import ArenaResult
from ninetynine_agents.evaluation import standings, tournaments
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
from ninetynine_cli.commands.evaluation_report import print_arena
from ninetynine_cli.commands.options import AllowOtherRulesOption, RulesOption, SeedOption
from ninetynine_env.errors import one_of, require_extra
from ninetynine_env.files import FileKind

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
