"""Where and how the command prints, and whether a person is there to read it."""

import codecs
import contextlib
import io
import math
import os
import re
import shlex
import sys
import threading
import unicodedata
import warnings
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from functools import partial
from time import monotonic
from typing import Any

from numba.core import event
from rich import box
from rich import progress as bars
from rich.console import Console, ConsoleOptions, RenderableType
from rich.segment import Segment
from rich.table import Column, Table
from rich.text import Text

from ninetynine_env.text import printable, printable_lines


class _Console(Console):
    """Text never steers the terminal, whoever wrote it. Only rich's own styles and moves do."""

    def render_str(self, text: str, **options: Any) -> Text:
        return super().render_str(printable_lines(text), **options)  # before it is measured

    def render(
        self, renderable: RenderableType, options: ConsoleOptions | None = None
    ) -> Iterable[Segment]:
        for text, style, control in super().render(renderable, options):
            yield Segment(text if control else printable_lines(text), style, control)


# Markup is off, so that a name such as "[red]x" stays text. Style with rich.text.Text instead.
out = _Console(markup=False, highlight=False, emoji=False)
err = _Console(markup=False, highlight=False, emoji=False, stderr=True)


def say(words: str | Text = "", style: str | None = None) -> None:
    """One line of the result, however narrow the terminal."""
    out.print(words, style=style, soft_wrap=True)


def tell(words: str | Text, style: str | None = None) -> None:
    """One line beside the result, on the standard error."""
    err.print(words, style=style, soft_wrap=True)


def say_rows(rows: Sequence[Sequence[object]], worded: Container[int] = (0,), gap: int = 2) -> None:
    """Headings, then rows. The `worded` columns wrap, so that no number is cut short."""
    columns = (
        Column(str(heading), overflow="fold")
        if number in worded
        else Column(str(heading), justify="right", no_wrap=True)
        for number, heading in enumerate(rows[0])
    )
    grid = Table(*columns, box=box.SIMPLE_HEAD, padding=(0, 0, 0, gap - 1), pad_edge=False)
    for row in rows[1:]:
        grid.add_row(*map(str, row))
    out.print(grid)


SECONDS_BETWEEN_LINES = 5


@contextlib.contextmanager
def progress(starting: str = "") -> Iterator[Callable[[float, str], None]]:
    """Gives a function that takes the share done and some words.

    A terminal gets a live bar. Anything else gets a line every few seconds, and the first of them
    at once if the work is slow enough to have words for `starting`.
    """
    due = monotonic() + (0 if starting else SECONDS_BETWEEN_LINES)

    def log(share: float, words: str) -> None:
        nonlocal due
        if monotonic() >= due:
            due = monotonic() + SECONDS_BETWEEN_LINES
            with contextlib.suppress(OSError):  # the terminal has gone
                tell(f"{share:4.0%}  {words}")

    if not err.is_terminal:
        yield log
        return
    text = bars.TextColumn("{task.description}", markup=False)
    columns = bars.BarColumn(12), bars.TaskProgressColumn(), text, bars.TimeRemainingColumn()
    with bars.Progress(*columns, console=err, transient=True, refresh_per_second=4) as bar:
        task = bar.add_task(starting, total=1)
        yield lambda share, words: bar.update(task, completed=share, description=words)


_PLAIN = {
    **dict(zip("♠♥♦♣♤♡♢♧", "SHDC" * 2, strict=True)),
    **dict.fromkeys("−–—─━", "-"),
    **dict(zip("×\u2018’“”‹›·•†│", "x''\"\"<>.**|", strict=True)),
    **{"±": "+/-", "→": "->", "←": "<-", "≤": "<=", "≥": ">=", "µ": "u", "\ufe0f": ""},
}


def set_up_printing() -> None:
    """Print warnings through `err`, and what the encoding lacks, such as a suit, in plain text."""
    warnings.showwarning = _show_warning  # type: ignore[assignment]
    codecs.register_error("ninetynine-plain", _in_plain_characters)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="ninetynine-plain")


def _show_warning(
    message: Warning | str, category: type[Warning], filename: str, lineno: int, *_: object
) -> None:
    tell(warnings.formatwarning(message, category, filename, lineno).rstrip())


def _in_plain_characters(error: UnicodeError) -> tuple[str, int]:
    if not isinstance(error, UnicodeEncodeError):
        raise error
    return "".join(map(_plain, error.object[error.start : error.end])), error.end


def _plain(char: str) -> str:
    """Our own symbols have stand-ins, a letter loses its accent, and the rest become escapes."""
    bare = unicodedata.normalize("NFKD", char).encode("ascii", "ignore").decode()
    return _PLAIN.get(char, bare or ascii(char)[1:-1])


def shell_words(*words: object) -> str:
    """Words to paste into a shell. Double quotes, where they will do, suit cmd.exe and sh alike."""
    return " ".join(printable(_quoted(str(word))) for word in words)


def _quoted(word: str) -> str:
    if re.fullmatch(r"[\w+=:,./-]+", word):
        return word
    if sys.platform == "win32":
        # A backslash before the closing quote would escape it, and a caret keeps % from expanding.
        return '"' + re.sub(r"(\\+)$", r"\1\1", word.replace('"', '""')).replace("%", '"^%"') + '"'
    return shlex.quote(word) if re.search(r'["$`\\!]', word) else f'"{word}"'


COMPILING = "Compiling the game's code for this computer. Only its first use has this wait."
COMPILING_MORE = "Compiling a further part…"
TELLING_SECONDS = 8  # after which it is said again
UNANNOUNCED = "unannounced"  # the name of a thread for which nobody waits


def has_keyboard() -> bool:
    return sys.stdin is not None and sys.stdin.isatty()


def has_full_screen() -> bool:
    return has_keyboard() and sys.stdout.isatty() and os.environ.get("TERM") != "dumb"


_tell_dimly = partial(tell, style="dim")


class _Announcer(event.Listener):
    def __init__(self, tell: Callable[[str], None]) -> None:
        self._tell, self._told = tell, -math.inf

    def on_start(self, _: Any) -> None:
        is_awaited = threading.current_thread().name != UNANNOUNCED
        if is_awaited and monotonic() - self._told > TELLING_SECONDS:
            self._tell(COMPILING if self._told == -math.inf else COMPILING_MORE)
            self._told = monotonic()

    def on_end(self, _: Any) -> None:
        pass


@contextlib.contextmanager
def explaining_waits(announce: Callable[[str], None] = _tell_dimly) -> Iterator[None]:
    """Say so if anything in the block has to be compiled because it is not cached."""
    with event.install_listener("numba:compile", _Announcer(announce)):
        yield
