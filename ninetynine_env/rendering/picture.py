"""A table as a picture, drawn with Pillow."""

import functools
import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from ninetynine_env.rendering.table import TableState
from ninetynine_env.rules.cards import JOKER, Card

Point = tuple[float, float]
CARD_WIDTH, CARD_HEIGHT = 56, 78
# Pillow does not smooth the edges of shapes, so everything is drawn larger and then reduced.
_SCALE = 2

# A heart that spans -1 to 1, point down.
_HEART = [
    (
        math.sin(turn) ** 3,
        (5 * math.cos(2 * turn) + 2 * math.cos(3 * turn) + math.cos(4 * turn)) / 15
        - 13 / 15 * math.cos(turn)
        - 0.15,
    )
    for turn in np.linspace(0, math.tau, 48)
]
_DIAMOND = [(0, -1.1), (0.8, 0), (0, 1.1), (-0.8, 0)]
_STAR = [
    (reach * math.sin(turn), -reach * math.cos(turn))
    for reach, turn in zip((1, 0.42) * 5, np.arange(10) * math.tau / 10, strict=True)
]
_STEM = [(0, 0), (0.12, 0.7), (0.42, 1.05), (-0.42, 1.05), (-0.12, 0.7)]


class Painter:
    """Every shape is placed by its centre."""

    def __init__(self, width: int, height: int, colour: str) -> None:
        self._image = Image.new("RGB", (width * _SCALE, height * _SCALE), colour)
        self._draw = ImageDraw.Draw(self._image)

    def pixels(self) -> NDArray[np.uint8]:
        return np.array(self._image.reduce(_SCALE))

    def panel(
        self,
        at: Point,
        size: Point,
        radius: float,
        fill: str,
        edge: str | None = None,
        width: int = 1,
    ) -> None:
        self._draw.rounded_rectangle(_box(at, size), radius * _SCALE, fill, edge, width * _SCALE)

    def disc(self, at: Point, radius: float, fill: str) -> None:
        self._draw.ellipse(_box(at, (2 * radius, 2 * radius)), fill)

    def shape(self, at: Point, size: float, points: Iterable[Point], fill: str) -> None:
        placed = [((at[0] + x * size) * _SCALE, (at[1] + y * size) * _SCALE) for x, y in points]
        self._draw.polygon(placed, fill)

    def arrow(self, at: Point, radius: float, start: float, stop: float, fill: str) -> None:
        """Along a circle, between two angles in degrees clockwise from three o'clock."""
        box = _box(at, (2 * radius + 3, 2 * radius + 3))
        self._draw.arc(box, min(start, stop), max(start, stop), fill, 3 * _SCALE)
        x, y = math.cos(math.radians(stop)), math.sin(math.radians(stop))
        ahead = math.copysign(1.7, stop - start)
        head = [(x, y), (-y * ahead, x * ahead), (-x, -y)]
        self.shape((at[0] + x * radius, at[1] + y * radius), 7, head, fill)

    def text(self, at: Point, text: str, size: float, fill: str, room: float = math.inf) -> None:
        """Smaller than `size` if need be, to fit a width of `room`."""
        length = max(_font(round(size * _SCALE)).getlength(text) / _SCALE, 1)
        font = _font(max(int(size * min(1, room / length) * _SCALE), 1))
        place = at[0] * _SCALE, at[1] * _SCALE
        self._draw.text(place, text, fill, font, "mm", stroke_width=int(size >= 20))

    def suit(self, at: Point, suit: str, size: float, fill: str) -> None:
        if suit in "HD":
            self.shape(at, size, _HEART if suit == "H" else _DIAMOND, fill)
            return
        self.shape(at, size, _STEM, fill)
        if suit == "S":
            self.shape(at, size, [(0.95 * x, -0.85 * y - 0.25) for x, y in _HEART], fill)
            return
        for x, y in (0, -0.55), (-0.52, 0.2), (0.52, 0.2), (0, -0.05):
            self.disc((at[0] + x * size, at[1] + y * size), 0.45 * size, fill)

    def card(self, at: Point, card: Card | None, dimmed: bool = False) -> None:
        """None is drawn face down. The corner stays readable when the next card overlaps it."""
        x, y = at
        size = CARD_WIDTH, CARD_HEIGHT
        self.panel((x + 1, y + 2), size, 6, "#0d3b2a")
        self.panel(at, size, 6, "#a3b0a9" if dimmed else "#fdfcf7", "#59665f")
        if card is None:
            self.panel(at, (CARD_WIDTH - 9, CARD_HEIGHT - 9), 3, "#28508c")
            self.shape(at, 17, _DIAMOND, "#4f79b8")
            self.shape(at, 8, _DIAMOND, "#28508c")
            return
        if card == JOKER:
            ink = "#665580" if dimmed else "#6a2fb5"
            for row, letter in enumerate("JOKER"):
                self.text((x - 18, y - 28 + 14 * row), letter, 14, ink)
            self.shape((x + 8, y + 2), 16, _STAR, ink)
            return
        red, black = ("#94524f", "#4c5651") if dimmed else ("#c8202b", "#17191c")
        if not card.suit:  # of a deck of one's own
            self.text((x - 13, y - 27), card.rank[:3], 15, black, room=24)
            for row, word in enumerate(card.rank.split()[:2]):
                self.text((x, y + 4 + 18 * row), word, 24, black, room=CARD_WIDTH - 8)
            return
        ink = red if card.suit in "HD" else black
        self.text((x - 14, y - 25), card.rank, 20, ink, room=22)
        self.suit((x - 14, y - 7), card.suit, 6, ink)
        self.suit((x + 9, y + 18), card.suit, 13, ink)


def _box(at: Point, size: Point) -> tuple[float, float, float, float]:
    (x, y), (width, height) = at, size
    left, top = (x - width / 2) * _SCALE, (y - height / 2) * _SCALE
    return left, top, left + width * _SCALE, top + height * _SCALE


@functools.cache
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)


WIDTH, HEIGHT = 928, 608  # multiples of 16, as video encoders want
_CENTRE = WIDTH / 2, 284
_SOUTH, _WEST, _NORTH, _EAST = (WIDTH / 2, 460), (140, 284), (WIDTH / 2, 108), (WIDTH - 140, 284)
_SOUTH_WEST, _NORTH_WEST = (_WEST[0], _SOUTH[1]), (_WEST[0], _NORTH[1])
_SOUTH_EAST, _NORTH_EAST = (_EAST[0], _SOUTH[1]), (_EAST[0], _NORTH[1])
_NORTHERN_PAIR = (WIDTH / 2 - 140, _NORTH[1]), (WIDTH / 2 + 140, _NORTH[1])
_PLACES: dict[int, tuple[Point, ...]] = {
    2: (_SOUTH, _NORTH),
    3: (_SOUTH, _WEST, _EAST),
    4: (_SOUTH, _WEST, _NORTH, _EAST),
    5: (_SOUTH, _WEST, *_NORTHERN_PAIR, _EAST),
    6: (_SOUTH, (_WEST[0], 372), (_WEST[0], 196), _NORTH, (_EAST[0], 196), (_EAST[0], 372)),
    7: (_SOUTH, _SOUTH_WEST, _WEST, *_NORTHERN_PAIR, _EAST, _SOUTH_EAST),
    8: (_SOUTH, _SOUTH_WEST, _WEST, _NORTH_WEST, _NORTH, _NORTH_EAST, _EAST, _SOUTH_EAST),
}
_SEAT_WIDTH = 208
_PLAYS_SHOWN = 3
_MOST_HEARTS = 5

_ROOM, _RAIL, _FELT, _SHADE = "#14181d", "#5a3a22", "#1b6b4a", "#13523a"
_CHALK, _FAINT, _GOLD, _RED = "#f4f1e6", "#9cc7b2", "#f5c84c", "#ff6b61"


def as_picture(table: TableState, news: str) -> NDArray[np.uint8]:
    """[HEIGHT, WIDTH, 3]. Seat 0 is at the bottom, and the others follow clockwise."""
    canvas = Painter(WIDTH, HEIGHT, _ROOM)
    places = _PLACES[len(table.names)]
    canvas.panel(_CENTRE, (WIDTH - 20, 548), 40 if _SOUTH_WEST in places else 150, _FELT, _RAIL, 12)
    for seat, place in enumerate(places):
        _draw_seat(canvas, place, table, seat)
    _draw_total(canvas, table)
    _draw_stock_and_pile(canvas, table)
    canvas.text((WIDTH / 2, HEIGHT - 26), news, 19, _CHALK, room=WIDTH - 40)
    return canvas.pixels()


def _draw_seat(canvas: Painter, at: Point, table: TableState, seat: int) -> None:
    x, y = at
    cards, lives, won = table.hands[seat], table.lives[seat], table.place_of(seat) == 1
    lit = seat == table.to_play or won
    canvas.panel(at, (_SEAT_WIDTH, 148), 14, _SHADE, _GOLD if lit else None, 3)
    colour = _GOLD if lit else _CHALK if cards else _FAINT
    canvas.text((x, y - 55), table.names[seat] + " wins" * won, 19, colour, room=_SEAT_WIDTH - 20)
    if not lives:
        canvas.text((x, y + 4), "out", 28, _FAINT)
        return
    if table.sits_out(seat):
        canvas.text((x, y), "sitting out", 19, _FAINT)
    spacing = min(CARD_WIDTH + 6, (_SEAT_WIDTH - 16 - CARD_WIDTH) / max(len(cards) - 1, 1))
    for card, left in zip(cards, _row(x, len(cards), spacing), strict=True):
        canvas.card((left, y), card, dimmed=seat == table.to_play and table.is_barred(card))
    if table.rules.lives > _MOST_HEARTS:
        canvas.suit((x - 14, y + 56), "H", 8, _RED)
        canvas.text((x + 12, y + 56), str(lives), 18, _CHALK)
        return
    for life, left in enumerate(_row(x, table.rules.lives, 22)):
        canvas.suit((left, y + 56), "H", 8, _RED if life < lives else "#0b3525")


def _draw_total(canvas: Painter, table: TableState) -> None:
    x, y = _CENTRE
    canvas.disc(_CENTRE, 58, "#0b3525")
    room = table.rules.limit - table.total
    colour = _RED if room == 0 else _GOLD if room < 10 else _CHALK
    canvas.text((x, y - 8), str(table.total), 54, colour, room=92)
    canvas.text((x, y + 32), f"of {table.rules.limit}", 15, _FAINT)
    for arc in (35, 145), (215, 325):
        start, stop = arc[:: table.direction]
        canvas.arrow(_CENTRE, 72, start, stop, _FAINT)


def _draw_stock_and_pile(canvas: Painter, table: TableState) -> None:
    x, y = _CENTRE
    stock, pile = (x - 146, y - 8), (x + 146, y - 8)
    for at, label in (stock, f"stock: {table.stock_size}"), (pile, f"played: {len(table.plays)}"):
        canvas.panel(at, (CARD_WIDTH, CARD_HEIGHT), 6, _SHADE)
        canvas.text((at[0], y + 48), label, 15, _FAINT)
    for height in range(min(table.stock_size, 3)):
        canvas.card((stock[0] - 4 * height, stock[1]), None)
    plays = table.plays[-_PLAYS_SHOWN:]
    for play, left in zip(plays, _row(pile[0], len(plays), 28), strict=True):
        canvas.card((left, pile[1]), play.card)


def _row(centre: float, count: int, spacing: float) -> list[float]:
    return [centre + (number - (count - 1) / 2) * spacing for number in range(count)]
