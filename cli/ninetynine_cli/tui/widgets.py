"""The widgets around the felt: toolbar, prompt, odds, counter and log."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rich.console import Group, RenderableType
from rich.progress_bar import ProgressBar
from rich.table import Column, Table
from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.message import Message
from textual.widgets import Button, Label, RichLog, Select, Static

from ninetynine_agents.bots.catalog import LEVELS
from ninetynine_agents.policies.policy_file import policy_file_in
from ninetynine_cli.session.analysis import Chance
from ninetynine_cli.session.narration import Line, choice_words
from ninetynine_cli.session.setup import MAX_OPPONENTS, SPEEDS, YOU, Setup, label_of
from ninetynine_cli.tui import palette
from ninetynine_env.files import is_file
from ninetynine_env.games.choices import Choice
from ninetynine_env.games.parse import initials
from ninetynine_env.rendering.table import TableState
from ninetynine_env.rules.penalties import grouped
from ninetynine_env.rules.rules import Rules

COLUMNS, ROWS = 80, 24
_MIXED = ""  # no source is empty
_AROUND_A_LABEL = 3


class MoreRoom(Static):
    def __init__(self) -> None:
        super().__init__(
            f"The table needs more room: make this window at least {COLUMNS}×{ROWS}. "
            "Or quit with Ctrl+Q, and add --plain to the command."
        )


def panel(name: str, title: str) -> Static:
    made = Static(id=name, classes="panel")
    made.border_title = title
    return made


def quiet_button(label: str, name: str, focusable: bool = False) -> Button:
    """A button that does not flash, since Textual drops a click during the flash."""
    button = Button(Text(label), id=name, compact=True)
    button.can_focus, button.active_effect_duration = focusable, 0
    return button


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
            yield Label(setting.capitalize())
            options = [(str(value), value) for value in values]
            yield Select(options, id=setting, allow_blank=False, compact=True)
        for label, name in (("Rules", "rules"), ("New game", "new-game"), ("Help", "help")):
            yield quiet_button(label, name, focusable=True)

    def show(self, setup: Setup, speed: str) -> None:
        sources = dict.fromkeys((*LEVELS, *_trained_policies(), *setup.computers))
        options = [(Text(label_of(source)), source) for source in sources]
        mixed = len(set(setup.computers)) > 1
        options += [(Text("mixed"), _MIXED)] * mixed
        self._shown = {
            "opponents": setup.num_players - 1,
            "computer": _MIXED if mixed else setup.computers[0],
            "speed": speed,
        }
        with self.prevent(Select.Changed):
            self.query_one("#computer", Select).set_options(options)
            for setting, value in self._shown.items():
                self.query_one(f"#{setting}", Select).value = value

    def on_select_changed(self, event: Select.Changed) -> None:
        event.stop()
        setting = str(event.select.id)
        current = self._shown and event.value == event.select.value
        if current and event.value != self._shown[setting]:
            self._shown[setting] = event.value
            self.post_message(self.Chosen(setting, event.value))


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


_MOST_ODDS, _MOST_DOTS = 7, 8
_STYLES = {
    "deal": f"bold {palette.GOLD}",
    "play": palette.CHALK,
    "note": f"italic {palette.FAINT}",
    "loss": palette.ALARM,
    "result": f"bold {palette.GOLD}",
    "trouble": f"italic {palette.ALARM}",
}


def odds_panel(
    table: TableState, chances: tuple[Chance, ...], marked: Choice, heading: str, reason: str = ""
) -> Group:
    """The heading starts with the sign that the marked play gets."""
    names = list(map(initials, table.names))
    shown = sorted(chances, key=lambda chance: chance.choice.action != marked.action)[:_MOST_ODDS]
    numbers = Column(justify="right"), Column(justify="right")
    grid = Table.grid(Column(), Column(ratio=1), *numbers, padding=(0, 1), expand=True)
    grid.add_row("", "", "hand", "game", style=palette.FAINT)
    for chance in filter(shown.__contains__, chances):
        chosen = chance.choice.action == marked.action
        colour = palette.GOLD if chosen else palette.CHALK
        play = Text(f"{heading[0] if chosen else ' '} {chance.choice.words(names)}")
        bar = ProgressBar(1, chance.survival, style=palette.GROOVE)
        bar.complete_style = bar.finished_style = colour
        grid.add_row(play, bar, f"{chance.survival:.0%}", f"{chance.win:.0%}", style=colour)
    legend = Text("Chances to survive the hand and to win the game", palette.FAINT)
    if len(shown) < len(chances):
        legend.append(f". {len(chances) - len(shown)} worse not shown")
    title = Text(f"{heading}: {choice_words(table, marked)}", f"bold {palette.GOLD}")
    why = [Text(reason[0].upper() + reason[1:], palette.GOLD)] if reason else []
    return Group(title, *why, grid, legend)


def costs_panel(rules: Rules) -> Text:
    return Text("\n").join(
        Text.assemble((f"{verb} {totals}: ", "bold"), str(cost))
        for verb, costs in (("On", rules.landing), ("Past", rules.passing))
        for totals, cost in grouped(costs).items()
    )


def counter_panel(table: TableState) -> RenderableType:
    grid = Table.grid(Column(justify="right"), Column(), Column(), padding=(0, 1))
    for rank, (unseen, copies) in table.unseen_escapes().items():
        dots = Text.assemble(("●" * unseen, palette.GOLD), ("○" * (copies - unseen), palette.FAINT))
        grid.add_row(
            Text(rank, "bold"), dots if copies <= _MOST_DOTS else "", Text(f"{unseen} of {copies}")
        )
    return grid if grid.rows else Text("These rules have none.")


class PlayLog(RichLog, can_focus=False):
    """Keeps its latest line in view, and wraps its lines again when it is resized."""

    BORDER_TITLE = "Log"

    def __init__(self) -> None:
        super().__init__(id="log")
        self._shown: list[Line] = []
        self._limit = self._wrapped_at = 0

    def show(self, lines: Sequence[Line], limit: int) -> None:
        width = max(self.size.width - 2, 12)  # room for the scroll bar
        if width != self._wrapped_at or lines[: len(self._shown)] != self._shown:
            self.clear()
            self._shown = []
        self._limit, self._wrapped_at = limit, width
        if rows := [
            row for line in lines[len(self._shown) :] for row in self._wrapped(line, width)
        ]:
            first = not self._shown and not rows[0]  # the log starts with no blank row
            self.write(Text("\n").join(rows[first:]), width=width)
        self._shown = list(lines)

    def on_resize(self, event: object) -> None:
        self.show(self._shown, self._limit)
        self.scroll_end(animate=False, x_axis=False)

    def _wrapped(self, line: Line, width: int) -> list[Text]:
        total = "" if line.total is None else f" {line.total}"
        yours = line.kind == "play" and line.words.startswith(f"{YOU} ")
        words = Text(line.words)
        if total and words.cell_len + len(total) > width:
            words = Text(" ".join(map(initials, line.words.split(" "))))
        words.stylize("bold " * yours + _STYLES[line.kind])
        rows = list(words.wrap(self.app.console, width - len(total)))
        if line.total is not None:
            rows[-1].pad_right(width - len(total) - rows[-1].cell_len)
            rows[-1].append(total, f"bold {palette.heat(line.total, self._limit)}")
        return [Text()] * (line.kind == "deal") + rows
