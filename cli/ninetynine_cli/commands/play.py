"""`ninetynine play`, `replay` and `stats`"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import Annotated

import typer

from ninetynine_cli.commands import RULES_HELP, AllowOtherRulesOption, SeedOption
from ninetynine_cli.output import (
    explaining_waits,
    has_full_screen,
    has_keyboard,
    say,
    say_rows,
    shell_words,
    tell,
)
from ninetynine_cli.plain import PlainGame, say_costly_plays, say_game, say_notices
from ninetynine_cli.session import controller as games
from ninetynine_cli.session.analysis import Review
from ninetynine_cli.session.controller import Controller, Host
from ninetynine_cli.session.data_folder import DataFolder, Settings
from ninetynine_cli.session.narration import ordinal
from ninetynine_cli.session.record import (
    OUTCOMES,
    FinishedGame,
    by_bracket,
    load_record,
    winning_streaks,
)
from ninetynine_cli.session.saves import SavedGame, saved_games
from ninetynine_cli.session.setup import RulesFile, Setup, opponents_words, seated
from ninetynine_env.errors import NinetyNineError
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
    host = Host(DataFolder(), seed)
    own_rules = None if rules is None else (Rules.load(rules), RulesFile.named_by(rules))

    def flags_over(settings: Settings) -> Setup:
        sources = computer or [settings.computer]
        usual = len(sources) - watch if len(sources) > 1 else settings.opponents
        computers = seated(sources, usual if opponents is None else opponents, watch)
        loaded, file = own_rules or (settings.rules, settings.rules_file)
        return Setup(computers, loaded, watch, allow_other_rules, file)

    settings = _remembered(host.folder)
    settings = settings if speed is None else replace(settings, speed=speed)
    setup = flags_over(settings)
    with explaining_waits():
        # A script, and flags that describe a game, ask for a new one.
        offering = resume or (has_keyboard() and not watch and not given)
        saves = saved_games(host.folder) if offering else []
        if not resume:
            controller = _first_game(host, setup, flags_over)
        elif saves:
            controller, saves = games.resume(saves[0]), []
        else:
            none = "There is no saved game to resume that is not open already. Leave out --resume."
            raise NinetyNineError(" ".join([*host.folder.take_notices(), none]))
    _launch(host, controller, settings, plain, saves)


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
    with explaining_waits():
        review = Review(Replay.load(file), seat)
        again = None if retry is None else games.retry(review, retry)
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
    _launch(host, again, _remembered(host.folder), plain)


def stats(
    latest: Annotated[int, typer.Option(min=0, help="How many of your games to list.")] = 5,
) -> None:
    """Show your record by level and table size, your streaks, and your latest games."""
    folder = DataFolder()
    record = load_record(folder)
    say_notices(folder)
    if not record:
        say("You have finished no game yet. Start one with: ninetynine play")
        return
    _print_brackets(record)
    now, best = winning_streaks(record)
    say(f"Wins in a row: {now} now, {best} at best. Playing since {record[0].ended:%Y-%m-%d}.")
    if latest:
        say("\nYour latest games:", "bold")
    for game in record[::-1][:latest]:
        players = game.bracket.num_players
        place = "" if game.place is None else f", {ordinal(game.place)} of {players},"
        against = opponents_words(game.opponents, game.rules)
        say(f"  {game.ended:%Y-%m-%d %H:%M}  {game.outcome}{place} {against}")
        say(f"    ninetynine replay {shell_words(game.replay)}", "dim")


def _print_brackets(record: list[FinishedGame]) -> None:
    happened = {"won", "lost"} | {game.outcome for game in record}
    outcomes = [outcome for outcome in OUTCOMES if outcome in happened]
    numbers = "players", "games", *outcomes, "win rate", "mean place", "best streak"
    rows: list[Sequence[object]] = [
        ["level", "rules", *(own.replace(" ", "\n") for own in numbers)]
    ]
    for (level, players, rules), own in by_bracket(record).items():
        counts = Counter(game.outcome for game in own)
        places = [game.place for game in own if game.place]
        rate, place = f"{counts['won'] / len(own):.0%}", f"{fmean(places):.1f}" if places else "-"
        tally = len(own), *(counts[outcome] for outcome in outcomes)
        rows.append([level, rules, players, *tally, rate, place, winning_streaks(own)[1]])
    say_rows(rows, worded=[0, 1], gap=1)


def _remembered(folder: DataFolder) -> Settings:
    """A script gets the same game whatever was chosen before."""
    return folder.settings() if has_keyboard() else Settings(speed="instant")


def _first_game(host: Host, setup: Setup, flags_over: Callable[[Settings], Setup]) -> Controller:
    try:
        controller = host.deal(setup)
    except NinetyNineError as error:
        controller = host.deal(flags_over(Settings()))  # raises if the flags are at fault
        host.folder.notify(f"Your remembered choices are left aside this time. {error}")
    if not has_keyboard():
        controller.keep_off_the_record()
    return controller


def _launch(
    host: Host,
    controller: Controller,
    settings: Settings,
    plain: bool,
    offered: Sequence[SavedGame] = (),
) -> None:
    """Play this game, and any that follow it, until the player leaves."""
    if plain or not has_full_screen():
        game = PlainGame(host, controller, settings.speed, has_keyboard())
        with explaining_waits():
            game.run(offered)
        status, controller = 0, game.controller
    else:
        from ninetynine_cli.tui.app import NinetyNineApp
        from ninetynine_cli.tui.play_screen import PlayScreen

        screen = PlayScreen(host, controller, settings.speed, settings.counter, offered)
        status, controller = NinetyNineApp(screen).show(), screen.controller
    controller.leave()
    saved = controller.saved
    if saved is not None and saved.replay_path is not None:
        tell(f"To see this game again: ninetynine replay {shell_words(saved.replay_path)}")
    elif saved is not None and saved.written:
        tell("Your game is saved. To go on: ninetynine play --resume")
    raise typer.Exit(status)
