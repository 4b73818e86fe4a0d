"""The panels beside the felt: odds, the counter and the log."""

from collections.abc import Sequence

from rich.console import Group, RenderableType
from rich.progress_bar import ProgressBar
from rich.table import Column, Table
from rich.text import Text
from textual.geometry import Size
from textual.scroll_view import ScrollView
from textual.strip import Strip

from ninetynine_cli.seats import YOU
from ninetynine_cli.session.hint import Chance
from ninetynine_cli.session.moment import Moment
from ninetynine_cli.session.narration import Line, choice_words
from ninetynine_cli.tui import palette
from ninetynine_env.games.choices import Choice
from ninetynine_env.games.parse import initials

_MOST_ODDS = 7
_STYLES = {
    "deal": f"bold {palette.GOLD}",
    "play": palette.CHALK,
    "note": f"italic {palette.FAINT}",
    "loss": palette.ALARM,
    "result": f"bold {palette.GOLD}",
    "trouble": f"italic {palette.ALARM}",
}


def odds_panel(
    moment: Moment, chances: tuple[Chance, ...], marked: Choice, heading: str, reason: str = ""
) -> Group:
    """The heading starts with the sign that the marked play gets."""
    names = list(map(initials, moment.names))
    shown = sorted(chances, key=lambda chance: chance.choice.action != marked.action)[:_MOST_ODDS]
    table = Table.grid(
        Column(),
        Column(ratio=1),
        Column(justify="right"),
        Column(justify="right"),
        padding=(0, 1),
        expand=True,
    )
    table.add_row("", "", "hand", "game", style=palette.FAINT)
    for chance in filter(shown.__contains__, chances):
        chosen = chance.choice.action == marked.action
        colour = palette.GOLD if chosen else palette.CHALK
        table.add_row(
            Text(f"{heading[0] if chosen else ' '} {chance.choice.words(names)}", colour),
            ProgressBar(
                1,
                chance.survival,
                style=palette.GROOVE,
                complete_style=colour,
                finished_style=colour,
            ),
            Text(f"{chance.survival:.0%}", colour),
            Text(f"{chance.win:.0%}", colour),
        )
    legend = Text("Chances to survive the hand and to win the game", palette.FAINT)
    if len(shown) < len(chances):
        legend.append(f". {len(chances) - len(shown)} worse not shown")
    title = Text(f"{heading}: {choice_words(moment, marked)}", f"bold {palette.GOLD}")
    why = [Text(reason[0].upper() + reason[1:], palette.GOLD)] if reason else []
    return Group(title, *why, table, legend)


def counter_panel(moment: Moment) -> RenderableType:
    table = Table.grid(Column(justify="right"), Column(), Column(), padding=(0, 1))
    for rank, (unseen, copies) in moment.unseen_escapes().items():
        dots = Text.assemble(("●" * unseen, palette.GOLD), ("○" * (copies - unseen), palette.FAINT))
        table.add_row(Text(rank, "bold"), dots, Text(f"{unseen} of {copies}"))
    return table if table.rows else Text("These rules have none.")


class PlayLog(ScrollView, can_focus=False):
    """Keeps its latest line in view, and wraps its lines again when it is resized."""

    def __init__(self) -> None:
        super().__init__(id="log")
        self.border_title = "Log"
        self._lines: list[Line] = []
        self._rows: list[Text] = []
        self._limit = self._wrapped_at = 0

    def show(self, lines: Sequence[Line], limit: int) -> None:
        width = max(self.size.width - 2, 12)  # room for the scroll bar
        if width != self._wrapped_at or lines[: len(self._lines)] != self._lines:
            self._lines, self._rows = [], []
        elif len(lines) == len(self._lines):
            return
        self._limit, self._wrapped_at = limit, width
        for line in lines[len(self._lines) :]:
            self._rows += self._wrapped(line, width)
        self._lines = list(lines)
        self.virtual_size = Size(width, len(self._rows))
        self.scroll_end(animate=False, x_axis=False)
        self.refresh()

    def on_resize(self) -> None:
        self.show(self._lines, self._limit)
        self.scroll_end(animate=False, x_axis=False)

    def render_line(self, y: int) -> Strip:
        number = y + self.scroll_offset.y
        row = self._rows[number] if number < len(self._rows) else Text()
        strip = Strip(Text.assemble(row).render(self.app.console))
        return strip.adjust_cell_length(self.size.width).apply_style(self.rich_style)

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
        return [Text()] * (line.kind == "deal" and bool(self._rows)) + rows
