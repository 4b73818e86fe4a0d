"""The subcommands, and the options that several share. Each imports what is slow as it runs."""

from typing import Annotated

import typer

RULES_HELP = "Presets such as threes-hold,jacks-zero, or a TOML rules file."

RulesOption = Annotated[str, typer.Option("--rules", help=RULES_HELP)]
SeedOption = Annotated[
    int | None, typer.Option("--seed", help="Makes the run repeatable. Left out, one is drawn.")
]
AllowOtherRulesOption = Annotated[
    bool,
    typer.Option("--allow-other-rules", help="Let a policy play rules it was not trained under."),
]


def was_typed(context: typer.Context, name: str) -> bool:
    source = context.get_parameter_source(name)
    return source is not None and source.name != "DEFAULT"
