"""`ninetynine play`, `replay` and `stats`"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from ninetynine_cli.commands.options import RULES_HELP, AllowOtherRulesOption, SeedOption
from ninetynine_cli.output import err, explaining_waits, has_full_screen, has_keyboard, shell_words
from ninetynine_cli.plain import PlainGame
from ninetynine_cli.session.controller import Controller
from ninetynine_cli.session.data_folder import DataFolder, Preferences, load_preferences
from ninetynine_cli.session.host import Flags, Host
from ninetynine_cli.session.saves import SavedGame, saved_games
from ninetynine_cli.session.setup import SPEEDS, RulesFile
from ninetynine_env.errors import NinetyNineError, one_of
from ninetynine_env.games.game import Replay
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


def replay(
    file: Annotated[Path, typer.Argument(help="A saved game. `ninetynine stats` lists yours.")],
    plain: Annotated[bool, typer.Option("--plain", help="Show it line by line.")] = False,
    seat: Annotated[
        int | None, typer.Option(help="Whose plays to judge, from 0. By default yours, or seat 0.")
    ] = None,
    retry: Annotated[
        int | None,
        typer.Option(
            metavar="N", help="Take that seat before play N, and try again off the record."
        ),
    ] = None,
) -> None:
    """Check a saved game against the rules, and show it with all cards face up."""
    from ninetynine_cli.plain import say_costly_plays, say_game
    from ninetynine_cli.session.analysis import Review
    from ninetynine_cli.session.host import retry as try_again

    with explaining_waits():
        review = Review(Replay.load(file), seat)
        again = None if retry is None else try_again(review, retry)
        if again is None and (plain or not has_full_screen()):
            say_game(review)
            say_costly_plays(review)
            return
    if again is None:
        from ninetynine_cli.tui.app import NinetyNineApp
        from ninetynine_cli.tui.review import ReviewScreen

        app: NinetyNineApp = NinetyNineApp(ReviewScreen(review, lambda game: app.exit(game)))
        status, again = app.show(), app.return_value
        if again is None:
            raise typer.Exit(status)
    host = Host(DataFolder())
    sit_down(host, again, remembered_choices(host.folder), plain)


def stats(
    latest: Annotated[int, typer.Option(min=0, help="How many of your games to list.")] = 5,
) -> None:
    """Show your record by level and table size, your streaks, and your latest games."""
    from ninetynine_cli.plain import say_notices, say_record
    from ninetynine_cli.session.record import load_record

    folder = DataFolder()
    games = load_record(folder)
    say_notices(folder)
    say_record(games, latest)


def remembered_choices(folder: DataFolder) -> Preferences:
    """A script gets the same game whatever was chosen before."""
    return load_preferences(folder) if has_keyboard() else Preferences(speed="instant")


def sit_down(
    host: Host,
    controller: Controller,
    chosen: Preferences,
    plain: bool,
    offered: Sequence[SavedGame] = (),
) -> None:
    """Play this game, and any that follow it, until the player leaves."""
    if plain or not has_full_screen():
        game = PlainGame(host, controller, chosen.speed, has_keyboard())
        with explaining_waits():
            game.run(offered)
        _take_leave(game.controller)
        return

    from ninetynine_cli.tui.app import NinetyNineApp
    from ninetynine_cli.tui.play_screen import PlayScreen

    screen = PlayScreen(host, controller, chosen.speed, chosen.counter, offered)
    status = NinetyNineApp(screen).show()
    _take_leave(screen.controller)
    raise typer.Exit(status)


def _take_leave(controller: Controller) -> None:
    controller.leave()
    slot = controller.slot
    if slot is not None and slot.replay_path is not None:
        path = shell_words(slot.replay_path)
        err.print(f"To see this game again: ninetynine replay {path}", soft_wrap=True)
    elif slot is not None and slot.is_saved:
        err.print("Your game is saved. To go on: ninetynine play --resume", soft_wrap=True)
