"""Questions, the choice of rules, and help."""

from collections.abc import Sequence
from typing import ClassVar, TypeVar

from rich.console import Group
from rich.table import Table
from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.screen import ModalScreen
from textual.widgets import Button, OptionList, Static

from ninetynine_cli.session.explanations import rule_notes, tips
from ninetynine_cli.session.host import saved_game_words
from ninetynine_cli.storage.saves import SavedGame
from ninetynine_cli.tui import palette
from ninetynine_cli.tui.more_room import MoreRoom
from ninetynine_cli.tui.toolbar import quiet_button
from ninetynine_env.games.describe import card_effects, rules_in_words
from ninetynine_env.rules.rules import Rules

Answer = TypeVar("Answer")

_KEYS = (
    ("click, or ← → Enter", "play a card"),
    ("A 2…9 T J K O", "play that rank: T or 0 is a 10, and O a joker"),
    ("Q, Enter", "play a Queen or, if you have none, quit"),
    ("Escape", "take back a card that is waiting for its choice"),
    ("H", "hint: the best play, why, and each play's odds"),
    ("C", "counter: the escapes not yet seen"),
    ("N, S, R", "new game; saved games; review a game that is over"),
    ("Tab", "move to the toolbar"),
    ("Ctrl+Q", "quit: the game is saved after every move"),
)


class Dialog(ModalScreen[Answer | None]):
    """Escape answers None."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "answer_nothing"),
        Binding("left", "app.focus_previous"),
        Binding("right", "app.focus_next"),
    ]

    def on_mount(self) -> None:
        self.mount(MoreRoom())

    def answer(self, answer: Answer | None) -> None:
        if self.is_active:  # a double click must not close the screen below too
            self.dismiss(answer)

    def action_answer_nothing(self) -> None:
        self.answer(None)


def dialog_frame(title: str) -> Vertical:
    frame = Vertical(classes="dialog")
    frame.border_title = title
    return frame


def button_row(labels: dict[str, str]) -> Horizontal:
    buttons = (quiet_button(label, name, focusable=True) for name, label in labels.items())
    return Horizontal(*buttons, classes="buttons")


class Question(Dialog[str]):
    """Answers with the key of the button pressed."""

    def __init__(self, title: str, words: str, answers: dict[str, str]) -> None:
        super().__init__()
        self._title, self._words, self._answers = title, words, answers

    def compose(self) -> ComposeResult:
        with dialog_frame(self._title):
            yield Static(Text(self._words))
            yield button_row(self._answers)

    def on_button_pressed(self, event: Button.Pressed) -> None:
        self.answer(event.button.id)


class SavesDialog(Dialog[tuple[str, SavedGame]]):
    """Answers "resume" or "give-up", with the game."""

    def __init__(self, title: str, saves: Sequence[SavedGame], leave: str) -> None:
        super().__init__()
        self._title, self._saves, self._leave = title, saves, leave

    def compose(self) -> ComposeResult:
        count = len(self._saves)
        with dialog_frame(self._title):
            yield Static(
                f"You have {count if count > 1 else 'an'} unfinished game{'s' * (count > 1)}:"
            )
            yield OptionList(
                *(Text(saved_game_words(saved)) for saved in self._saves), compact=True
            )
            yield button_row({"resume": "Resume", "later": self._leave, "give-up": "Give it up"})

    def on_key(self, event: events.Key) -> None:
        if event.key == "enter" and isinstance(self.focused, OptionList):
            self._choose("resume")  # a click only points, so that any game can be given up

    def on_button_pressed(self, event: Button.Pressed) -> None:
        if event.button.id == "later":
            self.answer(None)
        else:
            self._choose(str(event.button.id))

    def _choose(self, wish: str) -> None:
        self.answer((wish, self._saves[self.query_one(OptionList).highlighted or 0]))


class HelpDialog(Dialog[None]):
    def __init__(self, rules: Rules) -> None:
        super().__init__()
        self._rules = rules

    def compose(self) -> ComposeResult:
        rules = self._rules
        expert = "Under house rules the expert is the generalist, which trained on many others."
        sections: dict[str, list[Text | Table]] = {
            f"Rules: {rules.name}": [
                Text(rules_in_words(rules)),
                Text(),
                _two_columns(card_effects(rules)),
                *(Text(f"\n{note}") for note in rule_notes(rules) + [expert] * (rules != Rules())),
            ],
            "Tips": [_two_columns([("•", tip) for tip in tips(rules)])],
            "Keys": [_two_columns(list(_KEYS))],
        }
        with dialog_frame("Help") as frame:
            frame.border_subtitle = "↑ ↓ to scroll"
            with VerticalScroll():
                for heading, parts in sections.items():
                    yield Static(Group(Text(heading, f"bold {palette.GOLD}"), *parts))
            yield button_row({"close": "Close"})

    def on_button_pressed(self) -> None:
        self.answer(None)

    def on_key(self, event: events.Key) -> None:
        if event.key in ("enter", "question_mark", "f1"):
            event.stop()
            self.answer(None)


def _two_columns(rows: list[tuple[str, str]]) -> Table:
    table = Table.grid(padding=(0, 2))
    for left, right in rows:
        table.add_row(Text(left, "bold"), Text(right))
    return table
