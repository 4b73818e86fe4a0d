"""The line-by-line game and review, for a keyboard or a pipe."""

import contextlib
import io
import sys
import time
from collections.abc import Sequence

from rich.table import Table
from rich.text import Text

from ninetynine_cli.output import out, progress, say, tell
from ninetynine_cli.session.analysis import CostlyPlay, Hint, Review, hint_for, worst_first
from ninetynine_cli.session.controller import Controller, Host, Phase, resume, retry
from ninetynine_cli.session.data_folder import DataFolder
from ninetynine_cli.session.narration import (
    Line,
    cards_words,
    choice_words,
    listed,
    owed_words,
    question_between,
    rule_notes,
    tips,
)
from ninetynine_cli.session.saves import SavedGame
from ninetynine_cli.session.setup import SPEEDS, SeatLabel, Setup, starting_at
from ninetynine_env.core.limits import NOBODY
from ninetynine_env.errors import NinetyNineError, brief
from ninetynine_env.games.choices import Choice, face, penalties_in_words
from ninetynine_env.games.describe import card_effects, rules_in_words
from ninetynine_env.games.parse import read_play, tidy
from ninetynine_env.rendering.table import TableState
from ninetynine_env.rules.cards import Card
from ninetynine_env.rules.options import words_on
from ninetynine_env.rules.rules import Rules
from ninetynine_env.text import printable

MAX_LINE = 200
_QUIT = ("quit", "exit", ":q")
_STYLES = {"deal": "bold", "note": "dim", "loss": "yellow", "result": "bold", "trouble": "yellow"}


def how_to_play(rules: Rules) -> str:
    names = [name for name, _, _ in rules.own_deck if not rules.is_dead(name)]
    examples = ", ".join(dict.fromkeys(names[:1] + names[-1:])) or "k, ten, qh, a 11"
    return f"Type a card to play it ({examples}), or hint, counter, help or quit."


def say_notices(folder: DataFolder) -> None:
    for notice in folder.take_notices():
        tell(notice, "yellow")


def say_line(line: Line, aside: str = "") -> None:
    if line.kind in ("deal", "result"):
        say()
    if line.kind == "play":
        total = Text(str(line.total), "bold")
        say(Text.assemble(f"  {line.words}. Total ", total, ".", (aside, "dim")))
    else:
        say("  " * (line.kind == "note") + line.words, _STYLES[line.kind])


def say_seats(rules: Rules, seats: Sequence[SeatLabel]) -> None:
    say(f"Rules: {rules.name}. Clockwise: {', '.join(map(str, seats))}.")


def say_turn(table: TableState, seat: int) -> None:
    lives = ", ".join(_lives_of(table, each) for each in starting_at(seat, range(len(table.names))))
    following = table.names[table.order_of_play(seat)[1]]
    say()
    standing = f" | {table.direction_name}, {following} next | lives: {lives}"
    say(Text.assemble((f"Total {table.total}", "bold"), standing))
    cards = (_card_text(table, card) for card in table.hands[seat] if card is not None)
    say(Text.assemble("Your hand:  ", Text("   ").join(cards)))
    if table.must_exchange(seat):
        say("You hold only dead cards. Type exchange to lay them down and draw a new hand.")
    if table.plays_owed:
        say(owed_words(table))


def say_hint(hint: Hint, table: TableState) -> None:
    say(f"Play {choice_words(table, hint.best)}: {hint.reason}.")
    plays = [choice_words(table, chance.choice) for chance in hint.chances]
    for play, chance in zip(plays, hint.chances, strict=True):
        chances = f"survives this hand {chance.survival:>4.0%}, wins the game {chance.win:>4.0%}"
        say(f"  {play:<{max(map(len, plays))}}  {chances}")


def say_counter(table: TableState) -> None:
    unseen = table.unseen_escapes()
    counts = (f"{rank}: {left} of {copies}" for rank, (left, copies) in unseen.items())
    say(f"Escapes not yet seen. {', '.join(counts) or 'These rules have none'}.")


def say_help(rules: Rules) -> None:
    effects = Table.grid(padding=(0, 2), pad_edge=True)
    for row in card_effects(rules):
        effects.add_row(*row)
    out.print(rules_in_words(rules), *rule_notes(rules))
    out.print(effects)
    for tip in tips(rules):
        out.print(f"- {tip}")
    say(how_to_play(rules))


def _lives_of(table: TableState, seat: int) -> str:
    return f"{table.names[seat]} {table.lives[seat] or 'out'}{' (sits out)' * table.sits_out(seat)}"


def _card_text(table: TableState, card: Card) -> Text:
    rules, made = table.rules, table.totals_made(card)
    if table.is_barred(card):
        why = f"{made[0]}, too high" if made[0] > rules.limit else f"not at {table.total}"
        if rules.is_dead(card) or not table.is_barred(card, NOBODY):
            why = "dead" if rules.is_dead(card) else "not first"
        return Text(f"[x {face(card)}: {why}]", "dim")
    legal = (own.action for own in table.options(card) if own.legal)
    turns = (
        own for action in legal for own in words_on(rules.actions[action][1], rules.limit, "turn")
    )
    does = [" or ".join(map(str, made)), *dict.fromkeys(turn.face for turn in turns if turn.face)]
    does += [own for total in made for own in penalties_in_words(rules, table.total, total)]
    return Text.assemble((face(card), "bold"), f" ({', '.join(does)})")


def say_game(review: Review) -> None:
    """Every deal and play, with the hand that each card came from."""
    say_seats(review.replay.rules, review.seats)
    plays = enumerate((step for step in review.steps if step.move), 1)
    for line in review.log:
        if line.kind == "play":
            number, step = next(plays)
            held = _cards(step.table, step.table.to_play or 0)
            say_line(line, f"  (held {held}; play {number})")
        else:
            say_line(line)


def say_costly_plays(review: Review) -> None:
    if not review.num_decisions:
        return
    found = []
    with progress() as show:
        for done, play in enumerate(review.judge(), 1):
            show(done / review.num_decisions, "Weighing each play")
            found.append(play)
    costly = worst_first(found)
    say()
    if not costly:
        say(f"No play cost {review.whom} more than sampling error could explain.")
        return
    say(f"The plays that cost {review.whom} most, on what could be known then:", "bold")
    for play in costly:
        table = review.steps[play.step].table
        place = f"Hand {table.hand_number}, at {table.total} with {_cards(table, review.seat)}"
        say(f"  {place} (play {review.play_number(play.step)}): {_cost_words(play, table)}")


def _cost_words(play: CostlyPlay, table: TableState) -> str:
    best, played, share = play.chances[0], play.played, f".{play.digits}%"
    return (
        f"{choice_words(table, best.choice)} wins the game {best.win:{share}} of the time, "
        f"and {choice_words(table, played.choice)} {played.win:{share}}: {play.reason}."
    )


def _cards(table: TableState, seat: int) -> str:
    return cards_words(table.hands[seat])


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
        say_seats(controller.setup.rules, starting_at(controller.seat, controller.seats))
        if controller.human is not None:
            say(how_to_play(controller.setup.rules))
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
