"""The row of settings above the table."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.message import Message
from textual.widgets import Label, Select

from ninetynine_agents.bots.catalog import LEVELS
from ninetynine_agents.policies.policy_file import policy_file_in
from ninetynine_cli.session.setup import LEVEL_LINES, MAX_OPPONENTS, SPEEDS, Setup, label_of
from ninetynine_cli.tui.widgets import quiet_button
from ninetynine_env.core.limits import MAX_PLAYERS
from ninetynine_env.files import is_file

_MIXED = ""  # no source is empty
_LABELS = {"opponents": "Bots", "computer": "Level", "speed": "Speed"}


class Toolbar(Horizontal):
    @dataclass
    class Chosen(Message):
        setting: str  # a field of `Settings`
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
            yield Label(_LABELS[setting])
            options = [(str(value), value) for value in values]
            yield Select(options, id=setting, allow_blank=False, compact=True)
        for label in "People", "Rules", "New game", "Help":
            yield quiet_button(label, label.lower().replace(" ", "-"), focusable=True)

    def show(self, setup: Setup, speed: str, usual: str) -> None:
        """`usual` is the level shown at a table without bots."""
        computers, people = setup.computers or (usual,), len(setup.people) or 1
        sources = dict.fromkeys((*LEVELS, *_trained_policies(), *computers))
        options = [(_described(source), source) for source in sources]
        counts = range(int(people < 2), MAX_PLAYERS - people + 1)
        mixed = len(set(setup.computers)) > 1
        options += [(Text("mixed"), _MIXED)] * mixed
        self._shown = {
            "opponents": setup.num_players - people,
            "computer": _MIXED if mixed else computers[0],
            "speed": speed,
        }
        with self.prevent(Select.Changed):
            self.query_one("#computer", Select).set_options(options)
            self.query_one("#opponents", Select).set_options((str(own), own) for own in counts)
            for setting, value in self._shown.items():
                self.query_one(f"#{setting}", Select).value = value

    def on_select_changed(self, event: Select.Changed) -> None:
        event.stop()
        setting = str(event.select.id)
        current = self._shown and event.value == event.select.value
        if current and event.value != self._shown[setting]:
            self._shown[setting] = event.value
            self.post_message(self.Chosen(setting, event.value))


def _described(source: str) -> Text:
    """A closed menu shows only the first line."""
    line = f"\n  {LEVEL_LINES[source]}" if source in LEVEL_LINES else ""
    return Text.assemble(label_of(source), (line, "italic"))


def _trained_policies(folder: Path = Path("runs")) -> list[str]:
    """The runs and policy files in a folder."""
    try:
        entries = sorted(folder.absolute().iterdir())
    except OSError:
        return []
    return [
        str(entry)
        for entry in entries
        if policy_file_in(entry) or (entry.suffix == ".safetensors" and is_file(entry))
    ]
