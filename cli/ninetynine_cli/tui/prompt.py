"""The lines below the hand, and their buttons."""

from collections.abc import Sequence
from dataclasses import dataclass

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.message import Message
from textual.widgets import Button, Static

from ninetynine_cli.tui.toolbar import quiet_button
from ninetynine_env.games.parse import initials

_AROUND_A_LABEL = 3


class Prompt(Vertical):
    @dataclass
    class Pressed(Message):
        number: int

    def compose(self) -> ComposeResult:
        yield Static(id="words")
        yield Horizontal(classes="buttons")

    def show(self, words: Text, labels: Sequence[str] = (), selected: int | None = None) -> None:
        self.query_one(Static).update(words, layout=False)
        if not self._fit(labels):
            labels = list(map(initials, labels))
        row = self.query_one(Horizontal)
        for number in range(len(row.children), len(labels)):
            row.mount(quiet_button("", f"answer-{number}"))
        for number, button in enumerate(self.query(Button)):
            button.display = number < len(labels)
            if button.display:
                button.set_class(number == selected, "selected")
                label = Text(labels[number])
                if not self._fit(labels):
                    room = self.size.width // len(labels) - _AROUND_A_LABEL
                    label.truncate(max(room, 2), overflow="ellipsis")
                if str(button.label) != label.plain:
                    button.label = label
                    button.refresh(layout=True)

    def on_button_pressed(self, event: Button.Pressed) -> None:
        event.stop()
        self.post_message(self.Pressed(list(self.query(Button)).index(event.button)))

    def _fit(self, labels: Sequence[str]) -> bool:
        return not sum(len(label) + _AROUND_A_LABEL for label in labels) > self.size.width > 0
