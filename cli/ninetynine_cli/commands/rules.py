"""`ninetynine rules`"""

from typing import Annotated

import typer

from ninetynine_cli.commands.options import RULES_HELP
from ninetynine_cli.output import out
from ninetynine_cli.plain.rules_report import (
    card_table,
    choices_in_words,
    table_in_words,
)
from ninetynine_env.core.limits import MAX_PLAYERS
from ninetynine_env.errors import whole_number
from ninetynine_env.games.describe import rules_in_words
from ninetynine_env.rules.presets import PRESETS
from ninetynine_env.rules.rules import MIN_PLAYERS, Rules
from ninetynine_env.text import printable


def rules(
    source: Annotated[str, typer.Argument(metavar="[RULES]", help=RULES_HELP)] = "standard",
    players: Annotated[int, typer.Option(help="The table to number the actions for.")] = 2,
) -> None:
    """Say any rules in plain words, with a table of cards and their action numbers."""
    loaded = Rules.load(source).at(whole_number("--players", players, MIN_PLAYERS, MAX_PLAYERS))
    out.print(f"Rules: {printable(loaded.name)}", style="bold")
    out.print(card_table(loaded))
    for sentence in choices_in_words(loaded):
        out.print(sentence)
    out.print(f"\n{rules_in_words(loaded)}\n\n{table_in_words(loaded, players)}")
    if source == "standard":
        out.print("\nHouse rules, which combine with commas:", style="bold")
        for name, preset in list(PRESETS.items())[1:]:
            out.print(f"  {name:<16}{preset.summary}")
