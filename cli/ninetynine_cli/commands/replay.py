"""`ninetynine replay`"""

from pathlib import Path
from typing import Annotated

import typer

from ninetynine_cli.storage.folder import DataFolder
from ninetynine_cli.waiting import explaining_waits, has_full_screen
from ninetynine_env.games.game import Replay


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
    from ninetynine_cli.commands.sitting import remembered_choices, sit_down
    from ninetynine_cli.plain.review import say_costly_plays, say_game
    from ninetynine_cli.session import retrying
    from ninetynine_cli.session.host import Host
    from ninetynine_cli.session.review import Review

    with explaining_waits():
        review = Review(Replay.load(file), seat)
        again = None if retry is None else retrying.retry(review, retry)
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
