"""The dialogs: questions, saved games, help and the choice of rules."""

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
    Label,
    OptionList,
    RadioButton,
    RadioSet,
    SelectionList,
    Static,
)

from ninetynine_cli.session.narration import rule_notes, tips
from ninetynine_cli.session.saves import SavedGame
from ninetynine_cli.session.setup import LIVES_IN_NAME, RulesFile, Setup, with_lives
from ninetynine_cli.tui import palette
from ninetynine_cli.tui.widgets import MoreRoom, quiet_button
from ninetynine_env.errors import NinetyNineError, brief
from ninetynine_env.games.describe import card_effects, rules_in_words
from ninetynine_env.rules.presets import PRESETS
from ninetynine_env.rules.rules import Rules

Answer = TypeVar("Answer")
GAMES = ("standard", "taiwan", "ninety-eight", "ono-99", "ono-99-2022", "lobo-77", "thirty-three")
HOUSE_RULES = tuple(name for name in PRESETS if name not in (*GAMES, "mini"))  # mini is for study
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

    def __init__(self, title: str, saves: Sequence[SavedGame], leave: str) -> None:
        super().__init__(title, {"resume": "Resume", "cancel": leave, "give-up": "Give it up"})
        self._saves = saves

    def body(self) -> ComposeResult:
        count = len(self._saves)
        yield Static(f"You have {count if count > 1 else 'an'} unfinished game{'s' * (count > 1)}:")
        yield OptionList(*(Text(str(saved)) for saved in self._saves), compact=True)

    def on_key(self, event: events.Key) -> None:
        if event.key == "enter" and isinstance(self.focused, OptionList):
            self.press("resume")  # a click only points, so that any game can be given up

    def press(self, key: str) -> None:
        self.action_answer((key, self._saves[self.query_one(OptionList).highlighted or 0]))


class HelpDialog(Dialog[None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter,question_mark,f1", "answer(None)")]
    FOOTNOTE = "↑ ↓ to scroll"

    def __init__(self, rules: Rules) -> None:
        super().__init__("Help", {"cancel": "Close"})
        self._rules = rules

    def body(self) -> ComposeResult:
        rules = self._rules
        expert = "Under house rules the expert is the generalist, which trained on many others."
        sections: dict[str, list[Text | Table]] = {
            f"Rules: {rules.name}": [
                Text(f"{rules_in_words(rules)}\n"),
                _two_columns(card_effects(rules)),
                *(Text(f"\n{note}") for note in rule_notes(rules) + [expert] * (rules != Rules())),
            ],
            "Tips": [_two_columns([("•", tip) for tip in tips(rules)])],
            "Keys": [_two_columns(_KEYS)],
        }
        with VerticalScroll():
            for heading, parts in sections.items():
                yield Static(Group(Text(heading, f"bold {palette.GOLD}"), *parts))


def _two_columns(rows: Sequence[tuple[str, str]]) -> Table:
    grid = Table.grid(padding=(0, 2))
    for left, right in rows:
        grid.add_row(Text(left, "bold"), Text(right))
    return grid


class RulesDialog(Dialog[Setup]):
    """Answers the setup with its new rules."""

    def __init__(self, setup: Setup) -> None:
        super().__init__("Rules", {"use": "Use these rules", "cancel": "Cancel"})
        self._setup, self._rules = setup, setup.rules
        self._name = LIVES_IN_NAME.sub("", setup.rules.name)
        self._presets = [] if setup.rules_file else _presets_of(setup.rules, self._name)
        # Rules that cannot be ticked together are one more game on the list.
        self._games = [*GAMES, *[""] * (not self._presets)]

    def body(self) -> ComposeResult:
        presets = self._presets
        game = next((name for name in GAMES if name in presets), "standard" if presets else "")
        house_rules = ((_described(name), name, name in presets) for name in HOUSE_RULES)
        own_lives = str(self._rules.lives) if self._name != self._rules.name else ""
        yield Label("Game", classes="heading")
        with RadioSet(compact=True):
            for name in self._games:
                label = _described(name) if name else Text(f"as now: {self._name}")
                yield RadioButton(label, name == game, compact=True)
        yield Label("House rules: tick any", classes="heading")
        yield SelectionList(*house_rules, compact=True)
        with Horizontal(id="fields"):
            yield Label("Lives", classes="heading")
            yield Input(own_lives, "usual", id="lives", compact=True, max_length=4)
            yield Label("Rules file", classes="heading")
            path = "a path, in place of the game"
            yield Input(placeholder=path, id="file", compact=True, max_length=1000)
        yield Static(id="refusal")

    def on_input_submitted(self) -> None:
        self.press("use")

    def press(self, key: str) -> None:
        try:
            rules, file = self._chosen()
            lives = typed_lives(self.query_one("#lives", Input).value)
            rules = with_lives(rules, lives)
            rules.at(self._setup.num_players)
        except NinetyNineError as error:
            self.query_one("#refusal", Static).update(Text(str(error), palette.ALARM))
        else:
            file = file and replace(file, lives=lives)
            self.action_answer(replace(self._setup, rules=rules, rules_file=file))

    def _chosen(self) -> tuple[Rules, RulesFile | None]:
        path = self.query_one("#file", Input).value.strip().strip("'\"")
        game = self._games[self.query_one(RadioSet).pressed_index]
        ticked = self.query_one(SelectionList).selected
        if ticked and (path or not game):
            raise NinetyNineError(
                f"House rules go with a listed game. Untick {', '.join(ticked)}, or name them "
                "under presets in the rules file."
            )
        if path or game:
            source = path or ",".join([game, *ticked])
            return Rules.load(source), RulesFile.named_by(source)
        file = self._setup.rules_file
        return RulesFile(file.path).read() if file else self._rules, file


def typed_lives(typed: str) -> int | None:
    if typed.strip() and not typed.strip().isdecimal():
        raise NinetyNineError(f"Lives is a number, or empty for the usual, not {brief(typed)}.")
    return int(typed) if typed.strip() else None


def _presets_of(rules: Rules, name: str) -> list[str]:
    """The presets on offer that make these rules. A file's rules may only be named after some."""
    presets = name.split(",")
    if not {*presets} <= {*GAMES, *HOUSE_RULES}:
        return []
    try:
        made = with_lives(Rules.load(name), rules.lives if name != rules.name else None)
    except NinetyNineError:
        return []
    return presets if made == rules else []


def _described(preset: str) -> Text:
    return Text.assemble(f"{preset:<16}", PRESETS[preset].summary)
