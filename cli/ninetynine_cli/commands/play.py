"""`ninetynine play`, `replay` and `stats`"""

import re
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
from ninetynine_cli.plain.game import PlainGame
from ninetynine_cli.plain.printing import say_costly_plays, say_game, say_notices
from ninetynine_cli.session import controller as games
from ninetynine_cli.session.controller import Controller, Host
from ninetynine_cli.session.data_folder import DataFolder, Settings, last_written
from ninetynine_cli.session.narration import ordinal
from ninetynine_cli.session.record import (
    OUTCOMES,
    FinishedGame,
    by_bracket,
    by_person,
    latest_replays,
    load_record,
    winning_streaks,
)
from ninetynine_cli.session.review import Review
from ninetynine_cli.session.saves import SavedGame, saved_games
from ninetynine_cli.session.setup import (
    YOU,
    RulesFile,
    Setup,
    opponents_words,
    person_key,
    seated,
    typed_names,
)
from ninetynine_env.errors import NinetyNineError, brief, whole_number
from ninetynine_env.files import is_file
from ninetynine_env.games.game import Replay
from ninetynine_env.rules.rules import Rules

_NO_GAME = "You have finished no game yet. Start one with: ninetynine play"


def play(
    opponents: Annotated[
        int | None, typer.Option(help="How many bots. A table seats 2 to 8.")
    ] = None,
    humans: Annotated[
        list[str] | None,
        typer.Option(metavar="NAMES", help="The people at this keyboard, as in Ann,Ben."),
    ] = None,
    computer: Annotated[
        list[str] | None,
        typer.Option(
            metavar="LEVEL_OR_AGENT",
            help="easy, medium, hard, expert, master or any agent. Repeat it for each seat.",
        ),
    ] = None,
    speed: Annotated[str | None, typer.Option(help="slow, normal, fast or instant.")] = None,
    rules: Annotated[str | None, typer.Option(help=RULES_HELP)] = None,
    theme: Annotated[str | None, typer.Option(help="dark or light.")] = None,
    seed: SeedOption = None,
    plain: Annotated[bool, typer.Option("--plain", help="Play line by line.")] = False,
    watch: Annotated[bool, typer.Option("--watch", help="Seat bots only.")] = False,
    resume: Annotated[
        bool, typer.Option("--resume", help="Go on with the latest saved game.")
    ] = False,
    allow_other_rules: AllowOtherRulesOption = False,
) -> None:
    """Play 99 against bots or each other. What you leave out is as you last chose it."""
    if resume and watch:
        raise NinetyNineError("A watched game is never saved. Give --resume or --watch, not both.")
    if humans and watch:
        raise NinetyNineError("--watch seats only bots. Give --humans or --watch, not both.")
    deal_flags = {
        "--humans": humans or None,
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

    names = typed_names(",".join(humans)) if humans else None

    def flags_over(settings: Settings) -> Setup:
        people = () if watch else names or settings.humans
        sources, usual = computer or [settings.computer], settings.opponents
        if len(sources) > 1:
            usual = len(sources) - watch
        elif names and len(names) > 1:
            usual = len(computer or ())
        elif computer or len(people) < 2:
            usual = max(usual, 1)
        computers = seated(
            sources, usual if opponents is None else opponents, watch, len(people) or 1
        )
        if computer and not computers:
            raise NinetyNineError("--computer needs a seat. Leave it out, or raise --opponents.")
        loaded, file = own_rules or (settings.rules, settings.rules_file)
        return Setup(computers, loaded, watch, allow_other_rules, file, humans=people)

    settings = _remembered(host.folder)
    settings = replace(settings, speed=settings.speed if speed is None else speed)
    settings = replace(settings, theme=settings.theme if theme is None else theme)
    with explaining_waits():
        # A script, and flags that describe a game, ask for a new one.
        offering = resume or (has_keyboard() and not watch and not given)
        saves = saved_games(host.folder) if offering else []
        if not resume:
            controller = _first_game(host, settings, flags_over)
        elif saves:
            controller, saves = games.resume(saves[0]), []
        else:
            none = "There is no saved game to resume that is not open already. Leave out --resume."
            raise NinetyNineError(" ".join([*host.folder.take_notices(), none]))
    _launch(host, controller, settings, plain, saves)


def replay(
    file: Annotated[
        Path | None,
        typer.Argument(
            help="A saved game, or its number in `ninetynine stats`. By default the last."
        ),
    ] = None,
    plain: Annotated[bool, typer.Option("--plain", help="Show it line by line.")] = False,
    seat: Annotated[
        str | None,
        typer.Option(
            help="Whose plays to judge: a name, or a seat from 0. By default the first person."
        ),
    ] = None,
    figures: Annotated[
        bool, typer.Option("--figures", help="Give the chances behind each verdict.")
    ] = False,
    retry: Annotated[
        int | None,
        typer.Option(
            metavar="N", help="Take that seat before play N, and try again off the record."
        ),
    ] = None,
) -> None:
    """Check a saved game against the rules, and show it with all cards face up."""
    host = Host(DataFolder())
    with explaining_waits():
        review = Review(Replay.load(_replay_file(host.folder, file)), seat)
        again = None if retry is None else games.retry(review, retry)
        if again is None and (plain or not has_full_screen()):
            say_game(review)
            say_costly_plays(review, review.seat, figures)
            return
    settings = _remembered(host.folder)
    if again is None:
        from ninetynine_cli.tui.app import NinetyNineApp
        from ninetynine_cli.tui.review import ReviewScreen

        screen = ReviewScreen(review, lambda game: app.exit(game), figures=figures)
        app: NinetyNineApp = NinetyNineApp(screen, settings.theme)
        status, again = app.show(), app.return_value
        if again is None:
            raise typer.Exit(status)
    _launch(host, again, settings, plain)


def _replay_file(folder: DataFolder, given: Path | None) -> Path:
    if given is None:
        if not (saved := folder.files("games")):
            raise NinetyNineError(f"{_NO_GAME}, or name a replay's file.")
        return max(saved, key=last_written)
    if is_file(given) or not (number := re.fullmatch(r"\s*#?(\d{1,9})\.?\s*", str(given))):
        return given
    if not (listed := latest_replays(load_record(folder))):
        raise NinetyNineError(f"{_NO_GAME}, or name a replay's file.")
    return listed[whole_number("The number of a game", int(number[1]), 1, len(listed)) - 1]


def stats(
    latest: Annotated[
        int, typer.Option(min=0, help="How many of each person's games to list.")
    ] = 5,
    name: Annotated[str | None, typer.Option(help="Show only this person's record.")] = None,
) -> None:
    """Show each person's record by level and table size, with their streaks and latest games."""
    folder = DataFolder()
    record = load_record(folder)
    say_notices(folder)
    if not record:
        say(_NO_GAME)
        return
    people = by_person(record)
    if name is not None and person_key(name) not in people:
        known = ", ".join(own[-1].name for own in people.values())
        raise NinetyNineError(f"Nobody called {brief(name)} has a record. These have: {known}.")
    numbers = {path: number for number, path in enumerate(latest_replays(record), 1)}
    for own in people.values() if name is None else [people[person_key(name)]]:
        if len(people) > 1 or own[-1].name != YOU:
            say(f"\n{own[-1].name}", "bold underline")
        _print_brackets(own)
        now, best = winning_streaks(own)
        say(f"Wins in a row: {now} now, {best} at best. Playing since {own[0].ended:%Y-%m-%d}.")
        if latest:
            say("\nLatest games:", "bold")
        for game in own[::-1][:latest]:
            players = game.bracket.num_players
            place = "" if game.place is None else f", {ordinal(game.place)} of {players},"
            result = f"{game.outcome}{place} {opponents_words(game.opponents, game.rules)}"
            say(f"{numbers[game.replay]:>4}.  {game.ended:%Y-%m-%d %H:%M}  {result}")
            say(f"       ninetynine replay {shell_words(game.replay)}", "dim")
    if latest:
        say("\nA number will do for its path, as in: ninetynine replay 1")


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


def _first_game(
    host: Host, settings: Settings, flags_over: Callable[[Settings], Setup]
) -> Controller:
    try:
        controller = host.deal(flags_over(settings))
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
        status, controller = NinetyNineApp(screen, settings.theme).show(), screen.controller
    controller.leave()
    saved = controller.saved
    if saved is not None and saved.replay_path is not None:
        tell(f"To see this game again: ninetynine replay {shell_words(saved.replay_path)}")
    elif saved is not None and saved.written:
        tell("Your game is saved. To go on: ninetynine play --resume")
    raise typer.Exit(status)
