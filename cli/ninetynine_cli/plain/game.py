"""Playing line by line."""

import contextlib
import time
from collections.abc import Iterator, Sequence

from ninetynine_cli.output import has_full_screen, out, say
from ninetynine_cli.plain.asking import Asker, QuitError
from ninetynine_cli.plain.printing import (
    how_to_play,
    say_costly_plays,
    say_counter,
    say_game,
    say_help,
    say_hint,
    say_line,
    say_notices,
    say_seats,
    say_turn,
)
from ninetynine_cli.session.controller import Controller, Host, Phase, resume, retry
from ninetynine_cli.session.hints import hint_for, prepare_hints
from ninetynine_cli.session.narration import (
    listed,
    question_between,
    since_line,
)
from ninetynine_cli.session.review import Review
from ninetynine_cli.session.saves import SavedGame
from ninetynine_cli.session.setup import LEVEL_LINES, SPEEDS, Setup, starting_at
from ninetynine_env.errors import NinetyNineError, brief
from ninetynine_env.games.choices import Choice
from ninetynine_env.games.parse import read_play, tidy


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
                say(f"You have an unfinished game: {saves[0]}.")
            else:
                saved = self._pick_save(saves)
            if saved is None:
                return
            question = "Resume it? yes, no (keep it for later) or give up"
            answer = self._asker.pick(question, ("yes", "no", "give"))
            try:
                if answer == "yes":
                    self.controller = resume(saved)
                    return
                if answer == "give":
                    saved.claim().give_up()
            except NinetyNineError as error:
                say(str(error))
            saves.remove(saved)

    def _pick_save(self, saves: list[SavedGame]) -> SavedGame | None:
        say("You have unfinished games:")
        numbered = {str(number): saved for number, saved in enumerate(saves, 1)}
        for number, saved in numbered.items():
            say(f"  {number}. {saved}")
        return numbered.get(self._asker.pick("Which one? Its number, or new", (*numbered, "new")))

    def _next_game(self) -> Controller:
        controller = self.controller
        harder = self._host.promotion(controller)
        if harder is not None:
            say(harder.words)
        reviewed = False
        while True:
            answers = ["quit", "rematch", "review", *["figures"] * reviewed, "try"]
            answers += ["watch"] * controller.can_watch_on
            answers += [harder.level] if harder else []
            question = f"What next? {listed(answers, 'or')}" + " who wins" * controller.can_watch_on
            answer = self._asker.pick(question, answers)
            if answer in ("review", "figures"):
                reviewed = True
                for seat in controller.people or [0]:
                    say_costly_plays(controller.review(), seat, figures=answer == "figures")
            elif answer == "watch":
                self._watch_on()
            elif answer == "try":
                if again := self._retry(controller.review()):
                    return again
            elif answer == "rematch":
                if again := self._deal(controller.setup):
                    return again
            elif again := self._deal(controller.setup.with_computer(answer)):
                self._host.folder.remember(computer=answer)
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
        if controller.is_shared and self._interactive and not has_full_screen():
            raise NinetyNineError(
                "Several people need a terminal that can hide a hand. Do not redirect the output, "
                "and set TERM to anything but dumb."
            )
        say_seats(controller.setup.rules, starting_at(controller.seat, controller.seats))
        for level in (own for own in LEVEL_LINES if own in controller.setup.computers):
            say(f"{level}: {LEVEL_LINES[level]}.", "dim")
        if controller.people:
            say(how_to_play(controller.setup.rules))
        if controller.people and self._interactive:
            controller.warm_up()
            prepare_hints(controller.table.rules, controller.seats)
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
            if controller.phase is Phase.COVERED:
                if self._interactive:
                    self._asker.wait_for(controller.seats[controller.seat].name)
                controller.uncover()
            elif controller.phase is Phase.YOUR_TURN:
                with self._in_private():
                    choice = self._your_play()
                if not self._interactive:
                    controller.keep_off_the_record()  # even if a person began it
                controller.play(choice)
            elif controller.phase is Phase.COMPUTER_TURN:
                time.sleep(self._pause)
                controller.play_computer(controller.think())
            else:
                time.sleep(2 * self._pause)
                controller.next_hand()

    def _catch_up(self) -> Phase:
        for line in self.controller.log[self._lines_said :]:
            say_line(line)
        self._lines_said = len(self.controller.log)
        say_notices(self._host.folder)
        return self.controller.phase

    @contextlib.contextmanager
    def _in_private(self) -> Iterator[None]:
        """Among several people, use the alternate screen, which has no scrollback."""
        controller = self.controller
        if not (controller.is_shared and self._interactive):
            yield
            return
        out.set_alt_screen(True)
        try:
            out.clear()
            if news := controller.log[controller.news_from :]:
                say(since_line(controller.news_from).words, "bold")
            for line in news:
                say_line(line)
            yield
        finally:
            out.clear()
            out.set_alt_screen(False)

    def _your_play(self) -> Choice:
        table, view = self.controller.table, self.controller.view()
        say_turn(table, view.seat)
        while True:
            text = self._asker.ask("Your play")
            if view.rules.own_deck and view.rules.card_set.find(text):  # it may be called "h"
                if choice := self._meant_by(text):
                    return choice
            elif text in ("hint", "h"):
                say_hint(hint_for(view, self.controller.seats), table)
            elif text in ("counter", "count", "c"):
                say_counter(table)
            elif text in ("help", "rules", "?"):
                say_help(view.rules)
            elif not text:
                say(how_to_play(view.rules))
            elif choice := self._meant_by(text):
                return choice

    def _meant_by(self, text: str) -> Choice | None:
        """None if it is no play, or is taken back."""
        try:
            choices = self._read(text)
        except NinetyNineError as error:
            say(f"{error}{' To leave the game, type quit.' * (text == 'q')}")
            return None
        while len({choice.action for choice in choices}) > 1:
            choices = self._narrowed(choices)
        return choices[0] if choices else None

    def _narrowed(self, choices: tuple[Choice, ...]) -> tuple[Choice, ...]:
        """Ask one question about them. None are left if the card is taken back."""
        question = question_between(choices, self.controller.table)
        start = f"{question.settled} {question.link}" if question.link else "Which:"
        text = self._asker.ask(f"{start} {listed(list(question.answers), 'or')}?")
        if text == "back":
            return ()
        named = [own for label, own in question.answers.items() if tidy(label) == text]
        if question.asks_whom and len(named) == 1:  # a person's name may hold any words
            return named[0]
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
