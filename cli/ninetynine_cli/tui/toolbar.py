"""The toolbar above the table."""

from dataclasses import dataclass
from typing import Any

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.message import Message
from textual.widgets import Button, Label, Select

from ninetynine_agents.bots.catalog import LEVELS
from ninetynine_cli.game_setup import MAX_OPPONENTS, SPEEDS, Setup, label_of, trained_policies

_MIXED = ""  # no source is empty


def quiet_button(label: str, name: str, focusable: bool = False) -> Button:
    """A button that does not flash, since Textual drops a click during the flash."""
    button = Button(Text(label), id=name, compact=True)
    button.can_focus, button.active_effect_duration = focusable, 0
    return button


class Toolbar(Horizontal):
    @dataclass
    class Chosen(Message):
        setting: str  # a field of the preferences
        value: Any

    def __init__(self) -> None:
        super().__init__()
        self._shown: dict[str, object] = {}

    def compose(self) -> ComposeResult:
        choices: dict[str, list[Any]] = {
            "opponents": list(range(1, MAX_OPPONENTS + 1)),
            "computer": list(LEVELS),
            "speed": list(SPEEDS),
        }
        for setting, values in choices.items():
            yield Label(setting.capitalize())
            options = [(str(value), value) for value in values]
            yield Select(options, id=setting, allow_blank=False, compact=True)
        for label, name in (("Rules", "rules"), ("New game", "new-game"), ("Help", "help")):
            yield quiet_button(label, name, focusable=True)

    def show(self, setup: Setup, speed: str) -> None:
        sources = dict.fromkeys((*LEVELS, *trained_policies(), *setup.computers))
        options = [(Text(label_of(source)), source) for source in sources]
        mixed = len(set(setup.computers)) > 1
        self._shown = {
            "opponents": setup.num_players - 1,
            "computer": _MIXED if mixed else setup.computers[0],
            "speed": speed,
        }
        with self.prevent(Select.Changed):
            self.query_one("#computer", Select).set_options(
                options + [(Text("mixed"), _MIXED)] * mixed
            )
            for setting, value in self._shown.items():
                self.query_one(f"#{setting}", Select).value = value

    def on_select_changed(self, event: Select.Changed) -> None:
        event.stop()
        setting = str(event.select.id)
        current = self._shown and event.value == event.select.value
        if current and event.value != self._shown[setting]:
            self._shown[setting] = event.value
            self.post_message(self.Chosen(setting, event.value))
