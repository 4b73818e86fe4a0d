"""`ninetynine record`. Each flag is the library's argument of that name."""

from pathlib import Path
from typing import Annotated, Any

import typer

from ninetynine_agents.recording import dataset
from ninetynine_cli.commands import RULES_HELP, AllowOtherRulesOption, SeedOption
from ninetynine_cli.commands.evaluate import AGENT_HELP
from ninetynine_cli.output import progress, say, shell_words, tell
from ninetynine_cli.stopping import INTERRUPTED
from ninetynine_env.files import expanded, is_file


def record(
    context: typer.Context,
    out: Annotated[Path, typer.Option(help="A folder that is new or empty.")],
    agents: Annotated[
        list[str] | None, typer.Argument(metavar="A B [C ...]", help=AGENT_HELP)
    ] = None,
    games: Annotated[
        int | None, typer.Option(help="How many.", show_default=f"{dataset.DEFAULT_GAMES:,}")
    ] = None,
    seed: SeedOption = None,
    rules: Annotated[
        str | None, typer.Option(help=f"{RULES_HELP} Or a mix.", show_default="standard")
    ] = None,
    version: Annotated[
        int | None, typer.Option(help="Of the observations. By default the first that fits.")
    ] = None,
    reward: Annotated[str | None, typer.Option(help="game or lives.", show_default="game")] = None,
    text: Annotated[
        bool, typer.Option("--text", help="Add a prompt and an answer for a language model.")
    ] = False,
    minari: Annotated[
        str | None, typer.Option(metavar="ID", help="Also make a Minari dataset with this id.")
    ] = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Finish the recording in --out.")
    ] = False,
    like: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Make that recording again.")
    ] = None,
    allow_other_rules: AllowOtherRulesOption = False,
) -> None:
    """Write agents' games as Parquet, with a row for each decision."""
    flags: dict[str, Any] = context.params | {"agents": agents or None, "text": text or None}
    try:
        with progress() as show:
            made = dataset.record(
                **flags,
                progress=lambda done, total: show(done / total, f"{done:,} of {total:,} games"),
            )
    except KeyboardInterrupt:
        if not is_file(expanded(out) / dataset.MANIFEST):
            raise
        insisting = ["--allow-other-rules"] * allow_other_rules
        again = shell_words("ninetynine", "record", "--resume", "--out", out, *insisting)
        tell(f"Stopped, with the finished files kept. To go on:\n  {again}")
        raise typer.Exit(INTERRUPTED) from None
    say(f"Saved {made.decisions:,} decisions of {made.games:,} games, with seed {made.seed}.")
    say(f"They are in {out}, which any reader of Parquet opens as one table.")
    if made.minari:
        say(f"They are also the Minari dataset {made.minari}.")
