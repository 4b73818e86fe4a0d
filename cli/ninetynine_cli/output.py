"""Where and how the command prints, and whether a person is there to read it."""

import codecs
import contextlib
import io
import math
import os
import re
import shlex
import sys
import unicodedata
import warnings
from collections.abc import Callable, Iterable, Iterator
from time import monotonic
from typing import Any

from numba.core import event
from rich.console import Console, ConsoleOptions, RenderableType
from rich.segment import Segment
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

_PLAIN = {
    **dict(zip("♠♥♦♣♤♡♢♧", "SHDC" * 2, strict=True)),
    **dict.fromkeys("−–—─━", "-"),
    **dict(zip("×\u2018’“”‹›·•†│", "x''\"\"<>.**|", strict=True)),
    **{"±": "+/-", "→": "->", "←": "<-", "≤": "<=", "≥": ">=", "µ": "u", "\ufe0f": ""},
}


def set_up_printing() -> None:
    """Print warnings through `err`, and what the encoding lacks, such as a suit, in plain text."""
    warnings.showwarning = _show_warning
    codecs.register_error("ninetynine-plain", _in_plain_characters)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="ninetynine-plain")


def _show_warning(
    message: Warning | str,
    category: type[Warning],
    filename: str,
    lineno: int,
    file: object = None,
    line: str | None = None,
) -> None:
    words = warnings.formatwarning(message, category, filename, lineno, line)
    err.print(words, end="", soft_wrap=True)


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
TELLING_SECONDS = 8  # after which it is said again: the first hint compiles long after the start


def has_keyboard() -> bool:
    return sys.stdin is not None and sys.stdin.isatty()


def has_full_screen() -> bool:
    return has_keyboard() and sys.stdout.isatty() and os.environ.get("TERM") != "dumb"


class _Announcer(event.Listener):
    def __init__(self, tell: Callable[[str], None]) -> None:
        self._tell, self._told = tell, -math.inf

    def on_start(self, _: Any) -> None:
        if monotonic() - self._told > TELLING_SECONDS:
            self._told = monotonic()
            self._tell(COMPILING)

    def on_end(self, _: Any) -> None:
        pass


@contextlib.contextmanager
def explaining_waits(tell: Callable[[str], None] | None = None) -> Iterator[None]:
    """Say so if anything in the block has to be compiled because it is not cached."""
    announcer = _Announcer(tell or (lambda words: err.print(words, style="dim", soft_wrap=True)))
    with event.install_listener("numba:compile", announcer):
        yield
