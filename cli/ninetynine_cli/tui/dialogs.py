"""The dialogs: questions, saved games, people and help."""

from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar, TypeVar

from rich.console import Group
from rich.table import Table
from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.screen import ModalScreen
from textual.widgets import (
    Button,
    Input,
    OptionList,
    Static,
)

from ninetynine_cli.session.narration import rule_notes, tips
from ninetynine_cli.session.saves import SavedGame
from ninetynine_cli.session.setup import LEVEL_LINES, Setup, typed_names
from ninetynine_cli.tui.palette import palette
from ninetynine_cli.tui.widgets import MoreRoom, quiet_button
from ninetynine_env.core.limits import MAX_PLAYERS
from ninetynine_env.errors import NinetyNineError
from ninetynine_env.games.describe import card_effects, rules_in_words
from ninetynine_env.rules.rules import Rules
from ninetynine_env.text import printable_lines

Answer = TypeVar("Answer")
_RANK_KEYS = (
    ("A 2…9 T J K O", "play that rank: T or 0 is a 10, and O a joker"),
    ("Q, Enter", "play a Queen or, if you have none, quit"),
)
_NAME_KEYS = (("0…9, letters", "play a card by its number or first letter, unless that is below"),)
_KEYS = (
    ("Escape", "take back a card that is waiting for its choice"),
    ("H", "hint: the best play, why, and each play's odds"),
    ("C", "counter: the escapes not yet seen"),
    ("N, S, R", "new game; saved games; review a game that is over"),
    ("L", "light or dark colours"),
    ("Tab", "move to the toolbar"),
    ("Ctrl+Q", "quit: the game is saved after every move"),
)


class Dialog(ModalScreen[Answer | None]):
    """A title, a body and a row of buttons, by their keys. Escape answers None."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "answer(None)"),
        Binding("left", "app.focus_previous"),
        Binding("right", "app.focus_next"),
    ]
    FOOTNOTE = ""

    def __init__(self, title: str, buttons: dict[str, str]) -> None:
        super().__init__()
        self._title, self._buttons = title, buttons

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as frame:
            frame.border_title, frame.border_subtitle = self._title, self.FOOTNOTE
            yield from self.body()
            with Horizontal(classes="buttons"):
                for key, label in self._buttons.items():
                    yield quiet_button(label, key, focusable=True)
        yield MoreRoom()

    def body(self) -> ComposeResult:
        raise NotImplementedError

    def press(self, key: str) -> None:
        raise NotImplementedError

    def on_button_pressed(self, event: Button.Pressed) -> None:
        if event.button.id == "cancel":
            self.action_answer(None)
        else:
            self.press(str(event.button.id))

    def action_answer(self, answer: Answer | None) -> None:
        if self.is_active:  # a double click must not close the screen below too
            self.dismiss(answer)


class Question(Dialog[str]):
    """Answers with the key of the button pressed."""

    def __init__(self, title: str, words: str, answers: dict[str, str]) -> None:
        super().__init__(title, answers)
        self._words = words

    def body(self) -> ComposeResult:
        yield Static(Text(self._words))

    def press(self, key: str) -> None:
        self.action_answer(key)


class SavesDialog(Dialog[tuple[str, SavedGame]]):
    """Answers "resume" or "give-up", with the game."""

    def __init__(self, title: str, saves: Sequence[SavedGame], leave: str, trouble: str) -> None:
        super().__init__(title, {"resume": "Resume", "cancel": leave, "give-up": "Give it up"})
        self._saves, self._trouble = saves, trouble

    def body(self) -> ComposeResult:
        count = len(self._saves)
        yield Static(f"You have {count if count > 1 else 'an'} unfinished game{'s' * (count > 1)}:")
        yield OptionList(*(Text(str(saved)) for saved in self._saves), compact=True)
        if self._trouble:
            yield Static(Text(printable_lines(self._trouble), palette.alarm))

    def on_key(self, event: events.Key) -> None:
        if event.key == "enter" and isinstance(self.focused, OptionList):
            self.press("resume")  # a click only points, so that any game can be given up

    def press(self, key: str) -> None:
        self.action_answer((key, self._saves[self.query_one(OptionList).highlighted or 0]))


class PeopleDialog(Dialog[Setup]):
    """Answers the setup with its new people, and the bots that are to join them."""

    def __init__(self, setup: Setup, usual: str) -> None:
        super().__init__("People", {"use": "Sit down", "cancel": "Cancel"})
        self._setup, self._usual = setup, usual

    def body(self) -> ComposeResult:
        yield Static("Who is at this keyboard? Give names clockwise, with commas between.")
        names = ", ".join(self._setup.humans)
        yield Input(names, "Ann, Ben (or empty, for just you)", compact=True, max_length=400)
        yield Static(id="verdict")

    def on_input_changed(self) -> None:
        self._chosen()

    def on_input_submitted(self) -> None:
        self.press("use")

    def press(self, key: str) -> None:
        if setup := self._chosen():
            self.action_answer(setup)

    def _chosen(self) -> Setup | None:
        """None if it cannot be. Either way the dialog says what would come of it."""
        typed, verdict = self.query_one(Input).value, self.query_one("#verdict", Static)
        try:
            names = typed_names(typed) if typed.strip() else ()
            people, bots = len(names) or 1, self._setup.computers[self._setup.watch :]
            bots = bots[: MAX_PLAYERS - people] or (self._usual,) * (people == 1)
            setup = replace(self._setup, humans=names, computers=bots, watch=False)
            setup.rules.at(setup.num_players)
        except NinetyNineError as error:
            verdict.update(Text(printable_lines(str(error)), palette.alarm))
            return None
        verdict.update(
            f"That makes a table of {setup.num_players}. Bots in the toolbar sets the rest."
        )
        return setup


class HelpDialog(Dialog[None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter,question_mark,f1", "answer(None)")]
    FOOTNOTE = "↑ ↓ to scroll"

    def __init__(self, rules: Rules) -> None:
        super().__init__("Help", {"cancel": "Close"})
        self._rules = rules

    def body(self) -> ComposeResult:
        rules = self._rules
        typed = _NAME_KEYS if rules.own_deck else _RANK_KEYS
        expert = "Under house rules the expert is the generalist, which trained on many others."
        sections: dict[str, list[Text | Table]] = {
            f"Rules: {rules.name}": [
                Text(f"{rules_in_words(rules)}\n"),
                _two_columns(card_effects(rules)),
                *(Text(f"\n{note}") for note in rule_notes(rules) + [expert] * (rules != Rules())),
            ],
            "Tips": [_two_columns([("•", tip) for tip in tips(rules)])],
            "Levels": [_two_columns(list(LEVEL_LINES.items()))],
            "Keys": [_two_columns([("click, or ← → Enter", "play a card"), *typed, *_KEYS])],
        }
        with VerticalScroll():
            for heading, parts in sections.items():
                yield Static(Group(Text(heading, f"bold {palette.gold}"), *parts))


def _two_columns(rows: Sequence[tuple[str, str]]) -> Table:
    grid = Table.grid(padding=(0, 2))
    for left, right in rows:
        grid.add_row(Text(left, "bold"), Text(right))
    return grid
