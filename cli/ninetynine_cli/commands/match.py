"""`ninetynine match`"""

import functools
from pathlib import Path
from typing import Annotated

import typer

from ninetynine_agents import MatchResult
from ninetynine_agents.evaluation import matches
from ninetynine_cli.commands.evaluation_options import (
    AGENT_HELP,
    JsonOption,
    RayOption,
    ResumeOption,
    WorkersOption,
    run_contest,
)
from ninetynine_cli.commands.evaluation_report import print_match
from ninetynine_cli.commands.options import AllowOtherRulesOption, RulesOption, SeedOption
from ninetynine_cli.output import err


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
