"""Cards and big signs drawn in text, and a canvas to lay them on."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, Self

from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.text import Text
from textual.geometry import Region
from textual.strip import Strip

from ninetynine_cli.tui.palette import palette
from ninetynine_env.games.choices import face
from ninetynine_env.rules.cards import JOKER, SUIT_SYMBOLS, Card
from ninetynine_env.text import in_digits

CardSize = tuple[int, int]  # columns, rows
_CONSOLE = Console()  # only resolves styles


class Canvas:
    def __init__(self, width: int, height: int) -> None:
        self.width = width
        self.rows = [Strip.blank(width)] * height

    def copy(self) -> Self:
        twin = type(self)(self.width, 0)
        twin.rows = self.rows.copy()
        return twin

    def paste(self, region: Region, rows: Iterable[Text]) -> None:
        """From the region's top down, each row centred in it and cut to it."""
        for y, row in zip(region.line_range, rows, strict=False):
            strip = Strip(Text.assemble(row).render(_CONSOLE))
            x = max(region.x + max(region.width - strip.cell_length, 0) // 2, 0)
            strip = strip.crop(0, min(region.width, self.width - x))
            if 0 <= y < len(self.rows) and strip.cell_length:
                under, end = self.rows[y], x + strip.cell_length
                self.rows[y] = Strip.join([under.crop(0, x), strip, under.crop(end)])


PLAIN_EDGE, HEAVY_EDGE, DOUBLE_EDGE, _BROKEN_EDGE = "╭─╮│╰╯", "┏━┓┃┗┛", "╔═╗║╚╝", "╭┄╮┆╰╯"
# Five rows of three places for pips, as on a real card.
_PIPS = {
    "2": ".x. ... ... ... .x.",
    "3": ".x. ... .x. ... .x.",
    "4": "x.x ... ... ... x.x",
    "5": "x.x ... .x. ... x.x",
    "6": "x.x ... x.x ... x.x",
    "7": "x.x .x. x.x ... x.x",
    "8": "x.x .x. x.x .x. x.x",
    "9": "x.x x.x .x. x.x x.x",
    "10": "x.x x.x x.x x.x x.x",
}
_FIGURES = {"J": "♞", "Q": "♛", "K": "♚", JOKER.rank: "★"}
_BIG_SIGNS = {
    "0": "xxx x.x x.x x.x xxx",
    "1": ".x. xx. .x. .x. xxx",
    "2": "xxx ..x xxx x.. xxx",
    "3": "xxx ..x xxx ..x xxx",
    "4": "x.x x.x xxx ..x ..x",
    "5": "xxx x.. xxx ..x xxx",
    "6": "xxx x.. xxx x.x xxx",
    "7": "xxx ..x ..x ..x ..x",
    "8": "xxx x.x xxx x.x xxx",
    "9": "xxx x.x xxx ..x xxx",
    "-": ".. .. xx .. ..",
    "W": "x...x x...x x.x.x x.x.x .x.x.",
    "I": "x x x x x",
    "N": "x..x xx.x x.xx x..x x..x",
    "!": "x x x . x",
    "O": "xxx x.x x.x x.x xxx",
    "U": "x.x x.x x.x x.x xxx",
    "T": "xxx .x. .x. .x. .x.",
}


@dataclass(frozen=True)
class Notes:
    """What is written on a card that has room for it."""

    effect: str = ""
    escape: bool = False
    new: bool = False


def card_face(
    card: Card,
    size: CardSize,
    notes: Notes | None = None,
    *,
    dimmed: bool = False,
    marked: bool = False,
) -> list[Text]:
    width, height = size
    paper, edge = palette.paper, palette.paper_edge
    ink = palette.red_ink if card.suit in ("H", "D") else palette.black_ink
    if dimmed:
        paper, ink, edge = palette.dim_paper, palette.dim_ink, palette.dim_ink
    elif marked:
        paper, edge = palette.chosen_paper, palette.chosen_edge
    ink = f"bold {ink} on {paper}"
    if height == 1:
        return [Text(_padded(_index(card, width), width), ink + " underline" * marked)]
    outline = HEAVY_EDGE if marked else _BROKEN_EDGE if dimmed else PLAIN_EDGE
    inside = [Text(row, ink) for row in _face_rows(card, width - 2, height - 2)]
    if notes is None or height < 5:
        return framed(inside, outline, f"{edge} on {paper}")
    escape = Text(("escape" if width >= 8 else "esc") * notes.escape, f"bold {palette.escape_ink}")
    new = Text("new" * notes.new, f"bold {palette.dim_ink if dimmed else palette.back}")
    effect = Text(notes.effect, f"{palette.dim_ink if dimmed else palette.black_ink} on {paper}")
    inside[-1] = filled(effect, max(width - 2, effect.cell_len), f"on {paper}")
    return framed(inside, outline, f"{edge} on {paper}", escape, new)


def card_back(size: CardSize) -> list[Text]:
    (width, height), style = size, f"{palette.back_ink} on {palette.back}"
    if height == 1:
        return [Text("░" * width, style)]
    return framed([Text("░" * (width - 2))] * (height - 2), PLAIN_EDGE, style)


def no_card(size: CardSize) -> list[Text]:
    width, height = size
    return framed([Text(" " * (width - 2))] * (height - 2), _BROKEN_EDGE, palette.groove)


def big_text(signs: str, dot: int, colour: str) -> list[Text]:
    """Each dot is `dot` columns wide and `dot` half-rows high, which looks square."""
    glyphs = [_BIG_SIGNS[sign].split() for sign in signs]
    dots = [".".join(glyph[row] for glyph in glyphs) for row in range(5)]
    halves = [row for row in dots for _ in range(dot)] + ["." * len(dots[0])]
    blocks = {"xx": ("█", f"{colour} on {colour}"), "x.": ("▀", colour), ".x": ("▄", colour)}
    rows = []
    for upper, lower in zip(halves[::2], halves[1::2], strict=False):
        cells = (
            blocks.get(one + other, (" ", "")) for one, other in zip(upper, lower, strict=True)
        )
        rows.append(Text.assemble(*((block * dot, style) for block, style in cells)))
    return rows


def bar(share: float, width: int, colour: str) -> Text:
    filled = round(width * min(max(share, 0), 1))
    return Text.assemble(("━" * filled, colour), ("─" * (width - filled), palette.groove))


def side_by_side(pictures: list[list[Text]], gap: int) -> list[Text]:
    return [Text(" " * gap).join(row) for row in zip(*pictures, strict=True)]


def filled(row: Text, width: int, style: str) -> Text:
    """Centred on a ground of exactly this width."""
    whole = Text.assemble(" " * ((width - row.cell_len) // 2), row, style=style)
    whole.truncate(max(width, 1), overflow="ellipsis", pad=True)
    return whole


def framed(
    rows: list[Text], outline: str, style: str, top: Text | None = None, bottom: Text | None = None
) -> list[Text]:
    """A row wider than the first runs over the right edge."""
    top_left, across, top_right, side, bottom_left, bottom_right = list(outline)
    width = rows[0].cell_len

    def line(left: str, words: Text | None, right: str) -> Text:
        spare = width - (words.cell_len if words else 0)
        before, after = across * (spare // 2), across * (spare - spare // 2)
        return Text.assemble(left + before, words or "", after + right, style=style)

    return [
        line(top_left, top, top_right),
        *(Text.assemble(side, row, side * (row.cell_len <= width), style=style) for row in rows),
        line(bottom_left, bottom, bottom_right),
    ]


def _index(card: Card, width: int) -> str:
    if cell_len(face(card)) <= width:
        return face(card)
    if card.suit or card == JOKER:
        return "JKR"[:width] if card == JOKER else "T" + SUIT_SYMBOLS[card.suit]
    # A name keeps any number at its end, as in "pl2", and never shows half a number.
    name = in_digits(card.rank).replace(" ", "")
    words = name.rstrip("-+0123456789")
    number = name[len(words) :]
    if len(number) + bool(words) > width:
        return "…"
    return set_cell_size(words, width - len(number)).rstrip() + number


def _padded(text: str, width: int, align: Literal["left", "center", "right"] = "center") -> str:
    """`str.center` would take a wide letter for a narrow one."""
    row = Text(text)
    row.align(align, width)
    return row.plain


def _face_rows(card: Card, width: int, height: int) -> list[str]:
    if height < 3:
        return [_padded(_index(card, width), width)] * height
    suit = SUIT_SYMBOLS.get(card.suit, "★")
    middle = [""] * (height - 2)
    middle[len(middle) // 2] = suit
    if not card.suit and card != JOKER:
        middle[len(middle) // 2] = "◆"
        if (
            card.rank.isascii()
            and card.rank.isdigit()
            and len(middle) >= 3
            and 4 * len(card.rank) - 1 <= width
        ):
            big = [row.plain for row in big_text(card.rank, 1, palette.black_ink)]
            middle = ["", *big, ""] if len(middle) == 5 else big
    elif len(middle) == 5 and width >= 7 and card.rank in _PIPS:
        marks = str.maketrans({"x": suit, ".": " "})
        middle = [" ".join(row.translate(marks)) for row in _PIPS[card.rank].split()]
    elif len(middle) >= 3 and width >= 7 and card.rank in _FIGURES:
        middle = ["╭───╮", f"│ {_FIGURES[card.rank]} │", "╰───╯"]
        middle = [suit, *middle, suit] if height == 7 else middle
    index = _index(card, width)
    return [
        _padded(index, width, "left"),
        *(_padded(row, width) for row in middle),
        _padded(index, width, "right"),
    ]
