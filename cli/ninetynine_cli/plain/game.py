"""The game, one line at a time, from a keyboard or a pipe."""

import contextlib
import io
import sys
import time
from collections.abc import Sequence

from rich.text import Text

from ninetynine_cli.game_setup import SPEEDS, Setup
from ninetynine_cli.output import out
from ninetynine_cli.plain import report
from ninetynine_cli.plain.report import say, say_costly_plays, say_game
from ninetynine_cli.session.analysis import Review, hint_for
from ninetynine_cli.session.controller import HUMAN, Controller, Phase
from ninetynine_cli.session.host import Host, retry, saved_game_words
from ninetynine_cli.session.narration import listed, question_between
from ninetynine_cli.storage.folder import remember
from ninetynine_cli.storage.saves import SavedGame
from ninetynine_env.errors import NinetyNineError, brief
from ninetynine_env.games.choices import Choice
from ninetynine_env.games.parse import read_play, tidy
from ninetynine_env.text import printable

MAX_LINE = 200
_QUIT = ("quit", "exit", ":q")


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


class PlainGame:
    """Without `interactive`, the only question ever asked is which card to play."""

    def __init__(self, host: Host, controller: Controller, speed: str, interactive: bool) -> None:
        self.controller = controller
        self._host, self._pause, self._interactive = host, SPEEDS[speed], interactive
        self._asker = Asker(echo=not interactive)
        self._lines_said = 0

    def run(self, offered: Sequence[SavedGame] = ()) -> None:
        try:
            self._offer(list(offered))
            self._play_game()
            while self._interactive:
                self.controller = self._next_game()
                self._play_game()
        except QuitError:
            pass
        except KeyboardInterrupt:
            say()

    def _offer(self, saves: list[SavedGame]) -> None:
        while saves:
            saved: SavedGame | None = saves[0]
            if len(saves) == 1:
                say(f"You have an unfinished game: {saved_game_words(saves[0])}.")
            else:
                saved = self._pick_save(saves)
            if saved is None:
                return
            question = "Resume it? yes, no (keep it for later) or give up"
            answer = self._asker.pick(question, ("yes", "no", "give"))
            try:
                if answer == "yes":
                    self.controller = self._host.resume(saved)
                    return
                if answer == "give":
                    self._host.give_up(saved)
            except NinetyNineError as error:
                say(str(error))
            saves.remove(saved)

    def _pick_save(self, saves: list[SavedGame]) -> SavedGame | None:
        say("You have unfinished games:")
        numbered = {str(number): saved for number, saved in enumerate(saves, 1)}
        for number, saved in numbered.items():
            say(f"  {number}. {saved_game_words(saved)}")
        return numbered.get(self._asker.pick("Which one? Its number, or new", (*numbered, "new")))

    def _next_game(self) -> Controller:
        controller = self.controller
        harder = self._host.promotion(controller)
        if harder is not None:
            say(harder.words)
        while True:
            answers = ["quit", "rematch", "review", "try", *["watch"] * controller.can_watch_on]
            answers += [harder.level] if harder else []
            question = f"What next? {listed(answers, 'or')}" + " who wins" * controller.can_watch_on
            answer = self._asker.pick(question, answers)
            if answer == "review":
                say_costly_plays(controller.review())
            elif answer == "watch":
                self._watch_on()
            elif answer == "try":
                if again := self._retry(controller.review()):
                    return again
            elif answer == "rematch":
                if again := self._deal(controller.setup):
                    return again
            elif again := self._deal(controller.setup.with_computer(answer)):
                remember(self._host.folder, computer=answer)
                return again

    def _deal(self, setup: Setup) -> Controller | None:
        """None if the rules file or an agent's can no longer be read."""
        try:
            return self._host.deal(setup)
        except NinetyNineError as error:
            say(str(error))
            return None

    def _retry(self, review: Review) -> Controller | None:
        question = f"Try again from which play? 1 to {len(review.replay.moves)}, list or back"
        while (text := self._asker.ask(question).removeprefix("play ")) not in ("back", "b", ""):
            try:
                if text in ("list", "l"):
                    say_game(review)
                elif text.isdecimal():
                    return retry(review, int(text), self.controller.setup)
                else:
                    say(f"{brief(text)} is not the number of a play.")
            except NinetyNineError as error:
                say(str(error))
        return None

    def _play_game(self) -> None:
        controller = self.controller
        report.say_seats(controller.setup.rules, controller.seats)
        if controller.human is not None:
            say(report.HOW_TO_PLAY)
        # A resumed game is retold from its latest deal.
        self._lines_said = max(n for n, line in enumerate(controller.log) if line.kind == "deal")
        self._play_on()
        if controller.can_watch_on and not self._interactive:
            self._watch_on()

    def _watch_on(self) -> None:
        self.controller.watch_on()
        self._play_on()

    def _play_on(self) -> None:
        controller = self.controller
        while self._catch_up() is not Phase.GAME_OVER:
            if controller.phase is Phase.YOUR_TURN:
                choice = self._your_play()
                if controller.slot is not None and not self._interactive:
                    controller.slot.piped = True  # even if a person began it
                controller.play(choice)
            elif controller.phase is Phase.COMPUTER_TURN:
                time.sleep(self._pause)
                controller.play_computer(controller.think())
            else:
                time.sleep(2 * self._pause)
                controller.next_hand()

    def _catch_up(self) -> Phase:
        for line in self.controller.log[self._lines_said :]:
            report.say_line(line)
        self._lines_said = len(self.controller.log)
        report.say_notices(self._host.folder)
        return self.controller.phase

    def _your_play(self) -> Choice:
        table, view = self.controller.table, self.controller.view()
        report.say_turn(table, HUMAN)
        while True:
            text = self._asker.ask("Your play")
            if text in ("hint", "h"):
                report.say_hint(hint_for(view, self.controller.seats), table)
            elif text in ("counter", "count", "c"):
                report.say_counter(table)
            elif text in ("help", "rules", "?"):
                report.say_help(view.rules)
            elif not text:
                say(report.HOW_TO_PLAY)
            elif choice := self._meant_by(text):
                return choice

    def _meant_by(self, text: str) -> Choice | None:
        """None if it is no play, or is taken back."""
        try:
            choices = self._read(text)
        except NinetyNineError as error:
            say(f"{error}{' To leave the game, type quit.' * (text == 'q')}")
            return None
        while len(choices) > 1:
            choices = self._narrowed(choices)
        return choices[0] if choices else None

    def _narrowed(self, choices: tuple[Choice, ...]) -> tuple[Choice, ...]:
        """Ask one question about them. None are left if the card is taken back."""
        question = question_between(choices, self.controller.table)
        start = f"{question.settled} {question.link}" if question.link else "Which:"
        text = self._asker.ask(f"{start} {listed(list(question.answers), 'or')}?")
        if text == "back":
            return ()
        actions, cause = {choice.action for choice in choices}, ""
        with contextlib.suppress(NinetyNineError):  # the whole play again, as in "a 11"
            again = self._read(text)
            if {choice.action for choice in again} < actions:
                return again
        try:
            fewer = self._read(f"{question.settled} {text}")
            if {choice.action for choice in fewer} < actions:
                return fewer
            cause = f"{brief(text)} does not say which."
        except NinetyNineError as error:
            cause = str(error)
        say(f"{cause} To play another card, type back.")
        return choices

    def _read(self, text: str) -> tuple[Choice, ...]:
        return read_play(text, self.controller.view(), self.controller.table.names)
