"""Questions, and answers from a keyboard or a pipe."""

import contextlib
import io
import select
import sys
from collections.abc import Sequence

from rich.text import Text

from ninetynine_cli.output import out, say
from ninetynine_env.errors import brief
from ninetynine_env.games.parse import tidy
from ninetynine_env.text import printable

MAX_LINE = 200
_QUIT = ("quit", "exit", ":q")
_QUIET_SECONDS = 0.4


class QuitError(Exception):
    """The player typed quit, or the input ended."""


class Asker:
    """With `echo`, each answer is printed, as a terminal would have."""

    def __init__(self, echo: bool) -> None:
        self._echo = echo
        if isinstance(sys.stdin, io.TextIOWrapper):
            with contextlib.suppress(io.UnsupportedOperation):  # it has been read from already
                sys.stdin.reconfigure(errors="replace", newline=None)

    def ask(self, question: str) -> str:
        prompt = question + (" " if question.endswith("?") else ": ")
        while True:
            out.print(Text(prompt, "bold cyan"), end="", soft_wrap=True)
            line = rest = sys.stdin.readline(MAX_LINE + 1) if sys.stdin else ""
            while len(rest) > MAX_LINE and not rest.endswith("\n"):
                rest = sys.stdin.readline(MAX_LINE + 1)
            if self._echo or not line:
                say(printable(line.strip()))
            if not line or tidy(line) in _QUIT:
                raise QuitError
            if len(line.rstrip("\n")) <= MAX_LINE:
                return tidy(line)
            say(f"That is too long: an entry has at most {MAX_LINE} characters.")

    def pick(self, question: str, answers: Sequence[str]) -> str:
        """One of the answers, from its first letters. Enter alone picks the first."""
        while True:
            word = self.ask(question).partition(" ")[0]
            found = [word] if word in answers else [one for one in answers if one.startswith(word)]
            if len(found) > 1 and word:
                say(f"{brief(word)} could be {' or '.join(found)}.")
            elif not found:
                say(f"{brief(word)} is not one of the choices.")
            elif found[0] == "quit":
                raise QuitError
            else:
                return found[0]

    def wait_for(self, name: str) -> None:
        """An Enter that was pressed twice or held down must not show the next person's cards."""
        if sys.platform != "win32":
            import termios

            while select.select([sys.stdin], [], [], _QUIET_SECONDS)[0]:
                termios.tcflush(sys.stdin, termios.TCIFLUSH)
        while self.ask(f"{name}, press Enter when nobody else is looking") not in ("", tidy(name)):
            say("Only Enter shows the cards. To leave the game, type quit.")
