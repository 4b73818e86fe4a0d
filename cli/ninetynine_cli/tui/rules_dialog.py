"""Choosing the rules: a well-known game or a file, house rules on top, and lives."""

from dataclasses import replace

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.widgets import Button, Input, Label, RadioButton, RadioSet, SelectionList, Static

from ninetynine_cli.game_setup import LIVES_IN_NAME, RulesFile, Setup, with_lives
from ninetynine_cli.tui import palette
from ninetynine_cli.tui.dialogs import Dialog, button_row, dialog_frame
from ninetynine_env.errors import NinetyNineError, brief
from ninetynine_env.rules.presets import PRESETS
from ninetynine_env.rules.rules import Rules

GAMES = ("standard", "taiwan", "ninety-eight")
HOUSE_RULES = tuple(name for name in PRESETS if name not in (*GAMES, "mini"))  # mini is for study


class RulesDialog(Dialog[Setup]):
    """Answers the setup with its new rules."""

    def __init__(self, setup: Setup) -> None:
        super().__init__()
        self._setup, self._rules = setup, setup.rules
        self._name = LIVES_IN_NAME.sub("", setup.rules.name)
        self._presets = [] if setup.rules_file else _presets_of(setup.rules, self._name)
        # Rules that cannot be ticked together are one more game on the list.
        self._games = [*GAMES, *[""] * (not self._presets)]

    def compose(self) -> ComposeResult:
        presets = self._presets
        game = next((name for name in GAMES if name in presets), "standard" if presets else "")
        house_rules = ((_described(name), name, name in presets) for name in HOUSE_RULES)
        own_lives = str(self._rules.lives) if self._name != self._rules.name else ""
        with dialog_frame("Rules"):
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
            yield button_row({"use": "Use these rules", "cancel": "Cancel"})

    def on_input_submitted(self) -> None:
        self._use()

    def on_button_pressed(self, event: Button.Pressed) -> None:
        if event.button.id == "use":
            self._use()
        else:
            self.answer(None)

    def _use(self) -> None:
        try:
            rules, file = self._chosen()
            lives = typed_lives(self.query_one("#lives", Input).value)
            rules = with_lives(rules, lives)
            rules.at(self._setup.num_players)
        except NinetyNineError as error:
            self.query_one("#refusal", Static).update(Text(str(error), palette.ALARM))
        else:
            file = file and replace(file, lives=lives)
            self.answer(replace(self._setup, rules=rules, rules_file=file))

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
