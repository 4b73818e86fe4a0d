"""`ninetynine play`"""

from dataclasses import replace
from typing import Annotated

import typer

from ninetynine_cli.commands.options import RULES_HELP, AllowOtherRulesOption, SeedOption
from ninetynine_cli.game_setup import SPEEDS, RulesFile
from ninetynine_cli.waiting import explaining_waits, has_keyboard
from ninetynine_env.errors import NinetyNineError, one_of
from ninetynine_env.rules.rules import Rules


def play(
    opponents: Annotated[int | None, typer.Option(help="How many: 1 to 7.")] = None,
    computer: Annotated[
        list[str] | None,
        typer.Option(
            metavar="LEVEL_OR_AGENT",
            help="easy, medium, hard, expert, master or any agent. Repeat it for each seat.",
        ),
    ] = None,
    speed: Annotated[str | None, typer.Option(help="slow, normal, fast or instant.")] = None,
    rules: Annotated[str | None, typer.Option(help=RULES_HELP)] = None,
    seed: SeedOption = None,
    plain: Annotated[bool, typer.Option("--plain", help="Play line by line.")] = False,
    watch: Annotated[bool, typer.Option("--watch", help="Seat bots only.")] = False,
    resume: Annotated[
        bool, typer.Option("--resume", help="Go on with the latest saved game.")
    ] = False,
    allow_other_rules: AllowOtherRulesOption = False,
) -> None:
    """Play 99 against the computer. What you leave out is as you last chose it at the table."""
    from ninetynine_cli.commands.sitting import remembered_choices, sit_down
    from ninetynine_cli.session.host import Flags, Host
    from ninetynine_cli.storage.folder import DataFolder
    from ninetynine_cli.storage.saves import saved_games

    if resume and watch:
        raise NinetyNineError("A watched game is never saved. Give --resume or --watch, not both.")
    deal_flags = {
        "--opponents": opponents,
        "--computer": computer or None,
        "--rules": rules,
        "--seed": seed,
        "--allow-other-rules": allow_other_rules or None,
    }
    given = [flag for flag, value in deal_flags.items() if value is not None]
    if resume and given:
        raise NinetyNineError(
            f"A resumed game keeps its own opponents, rules and deal. "
            f"Leave out {', '.join(given)}, or leave out --resume for a new game."
        )
    chosen_rules = None if rules is None else Rules.load(rules)
    file = None if rules is None else RulesFile.named_by(rules)
    flags = Flags(opponents, tuple(computer or ()), chosen_rules, watch, allow_other_rules, file)
    host = Host(DataFolder(), seed)
    remembered = remembered_choices(host.folder)
    speed = one_of("speed", remembered.speed if speed is None else speed, SPEEDS)
    flags.over(remembered)  # refuses a wrong number of seats before any wait

    with explaining_waits():
        # A script, and flags that describe a game, ask for a new one.
        offering = resume or (has_keyboard() and not watch and not given)
        saved = saved_games(host.folder) if offering else []
        if not resume:
            controller = host.first_game(flags, remembered)
            if controller.slot is not None:
                controller.slot.piped = not has_keyboard()
        elif saved:
            controller, saved = host.resume(saved[0]), []
        else:
            none = "There is no saved game to resume that is not open already. Leave out --resume."
            raise NinetyNineError(" ".join([*host.folder.take_notices(), none]))
    sit_down(host, controller, replace(remembered, speed=speed), plain, saved)
