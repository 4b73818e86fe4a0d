"""The widgets around the felt: prompt, notice, odds, counter and log."""

from collections.abc import Sequence
from dataclasses import dataclass

from rich.console import Group, RenderableType
from rich.progress_bar import ProgressBar
from rich.table import Column, Table
from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.message import Message
from textual.widgets import Button, RichLog, Static

from ninetynine_cli.session.hints import Chance
from ninetynine_cli.session.narration import Line, choice_words
from ninetynine_cli.session.setup import YOU
from ninetynine_cli.tui.palette import palette
from ninetynine_env.games.choices import Choice
from ninetynine_env.games.parse import initials
from ninetynine_env.rendering.table import TableState
from ninetynine_env.rules.penalties import grouped
from ninetynine_env.rules.rules import Rules

COLUMNS, ROWS = 80, 24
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


class Notice(Static):
    """It takes room above the log for a while, and so covers nothing."""

    def __init__(self) -> None:
        super().__init__(classes="panel")
        self.display = False
        self._shown: list[str] = []

    def add(self, words: str, seconds: float) -> None:
        self._show([*self._shown, words])
        self.set_timer(seconds, lambda: self._show([own for own in self._shown if own != words]))

    def _show(self, notices: list[str]) -> None:
        self._shown, self.display = notices, bool(notices)
        self.update(Text("\n".join(dict.fromkeys(reversed(notices)))))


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


def odds_panel(
    table: TableState, chances: tuple[Chance, ...], marked: Choice, heading: str, reason: str = ""
) -> Group:
    """The heading starts with the sign that the marked play gets."""
    names = list(map(initials, table.names))
    shown = sorted(chances, key=lambda chance: chance.choice.action != marked.action)[:_MOST_ODDS]
    numbers = Column(justify="right"), Column(justify="right")
    grid = Table.grid(Column(), Column(ratio=1), *numbers, padding=(0, 1), expand=True)
    grid.add_row("", "", "hand", "game", style=palette.faint)
    for chance in filter(shown.__contains__, chances):
        chosen = chance.choice.action == marked.action
        colour = palette.gold if chosen else palette.chalk
        play = Text(f"{heading[0] if chosen else ' '} {chance.choice.words(names)}")
        bar = ProgressBar(1, chance.survival, style=palette.groove)
        bar.complete_style = bar.finished_style = colour
        grid.add_row(play, bar, f"{chance.survival:.0%}", f"{chance.win:.0%}", style=colour)
    legend = Text("Chances to survive the hand and to win the game", palette.faint)
    if len(shown) < len(chances):
        legend.append(f". {len(chances) - len(shown)} worse not shown")
    title = Text(f"{heading}: {choice_words(table, marked)}", f"bold {palette.gold}")
    why = [Text(reason, palette.gold)] if reason else []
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
        dots = Text.assemble(("●" * unseen, palette.gold), ("○" * (copies - unseen), palette.faint))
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
        self._limit, self._drawn_for = 0, (0, "")

    def show(self, lines: Sequence[Line], limit: int) -> None:
        width = max(self.size.width - 2, 12)  # room for the scroll bar
        if (width, self.app.theme) != self._drawn_for or lines[: len(self._shown)] != self._shown:
            self.clear()
            self._shown = []
        self._limit, self._drawn_for = limit, (width, self.app.theme)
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
        words.stylize("bold " * yours + _style_of(line))
        rows = list(words.wrap(self.app.console, width - len(total)))
        if line.total is not None:
            rows[-1].pad_right(width - len(total) - rows[-1].cell_len)
            rows[-1].append(total, f"bold {palette.heat(line.total, self._limit)}")
        return [Text()] * (line.kind == "deal") + rows


def _style_of(line: Line) -> str:
    return {
        "deal": f"bold {palette.gold}",
        "play": palette.chalk,
        "note": f"italic {palette.faint}",
        "loss": palette.alarm,
        "result": f"bold {palette.gold}",
        "trouble": f"italic {palette.alarm}",
        "since": f"bold underline {palette.chalk}",
    }[line.kind]
