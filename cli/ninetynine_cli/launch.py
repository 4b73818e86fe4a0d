"""Playing games in either front end, and taking leave."""

from collections.abc import Sequence

import typer

from ninetynine_cli.output import err, explaining_waits, has_full_screen, has_keyboard, shell_words
from ninetynine_cli.plain.game import PlainGame
from ninetynine_cli.session.controller import Controller
from ninetynine_cli.session.host import Host
from ninetynine_cli.storage.folder import DataFolder, Preferences, load_preferences
from ninetynine_cli.storage.saves import SavedGame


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
