"""The full-screen application, and slow work that must not freeze it."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import ClassVar, TypeVar

from textual import events
from textual.app import App
from textual.binding import Binding, BindingType
from textual.screen import Screen

from ninetynine_cli.output import TELLING_SECONDS, explaining_waits
from ninetynine_cli.session.controller import Controller
from ninetynine_cli.tui.palette import PALETTES, use_palette
from ninetynine_cli.tui.widgets import COLUMNS, ROWS, Notice
from ninetynine_env.text import printable_lines

Answer = TypeVar("Answer")
_NOTICE_SECONDS = 12
_WIDTHS = [(0, "narrow"), (COLUMNS, "usual"), (100, "wide"), (130, "vast")]
_HEIGHTS = [(0, "short"), (ROWS, "usual-height"), (36, "tall"), (44, "towering")]


class NinetyNineApp(App[Controller]):
    """A review that is the first screen may end it with a game to try again."""

    TITLE = "ninetynine"
    CSS_PATH = "style.tcss"
    ENABLE_COMMAND_PALETTE = False
    ALLOW_SELECT = False
    HORIZONTAL_BREAKPOINTS, VERTICAL_BREAKPOINTS = _WIDTHS, _HEIGHTS
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+q", "quit", "Quit", priority=True, key_display="ctrl+q"),
        Binding("ctrl+c", "quit", show=False, priority=True),
    ]

    def __init__(self, first: Screen[None], theme: str = "dark") -> None:
        super().__init__()
        self._first = first
        for name, own in PALETTES.items():
            self.register_theme(own.theme(name))
        use_palette(theme)
        # Assigning the theme would have every style parsed a second time.
        self.set_reactive(App.theme, theme)
        self.stylesheet.set_variables(self.get_css_variables())
        self.animation_level = "none"

    def show(self) -> int:
        """Run until the user quits, and return the exit status."""

        def announce(words: str) -> None:
            self.call_later(warn, self._first, words, TELLING_SECONDS)

        with explaining_waits(announce):
            self.run()
        return self.return_code or 0

    async def on_event(self, event: events.Event) -> None:
        """Nothing is played on a table that cannot be seen."""
        is_hidden = self.size.width < COLUMNS or self.size.height < ROWS
        if not (is_hidden and isinstance(event, events.Key)) or event.key in ("ctrl+q", "ctrl+c"):
            await super().on_event(event)

    def on_mount(self) -> None:
        # Textual would add these classes after styling every widget, and style them all again.
        for length, breakpoints in zip(self.size, (_WIDTHS, _HEIGHTS), strict=True):
            self._first.add_class(max(each for each in breakpoints if each[0] <= length)[1])
        self.push_screen(self._first)


def warn(screen: Screen[None], words: str, seconds: float = _NOTICE_SECONDS) -> None:
    for notice in screen.query(Notice):  # none until the screen is built
        notice.add(printable_lines(words), seconds)


def switch_theme(app: App[Controller]) -> str:
    """It gives the new one's name."""
    use_palette(name := next(own for own in PALETTES if own != app.theme))
    app.theme = name
    return name


async def in_background(work: Callable[[], Answer]) -> Answer:
    """Like `asyncio.to_thread`, but quitting does not wait for an agent that never answers."""
    future: Future[Answer] = Future()

    def run() -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(work())
            except Exception as error:
                future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(future)
