"""A table as a picture."""

import numpy as np
from numpy.typing import NDArray

from ninetynine_env.rendering.canvas import CARD_HEIGHT, CARD_WIDTH, Canvas, Point
from ninetynine_env.rendering.scene import Scene, Seat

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


def as_picture(scene: Scene) -> NDArray[np.uint8]:
    """[HEIGHT, WIDTH, 3]. Seat 0 is at the bottom, and the others follow clockwise."""
    canvas = Canvas(WIDTH, HEIGHT, _ROOM)
    places = _PLACES[len(scene.seats)]
    canvas.panel(_CENTRE, (WIDTH - 20, 548), 40 if _SOUTH_WEST in places else 150, _FELT, _RAIL, 12)
    for seat, place in zip(scene.seats, places, strict=True):
        _draw_seat(canvas, place, seat, scene.lives_at_start)
    _draw_total(canvas, scene)
    _draw_stock_and_pile(canvas, scene)
    canvas.text((WIDTH / 2, HEIGHT - 26), scene.news, 19, _CHALK, room=WIDTH - 40)
    return canvas.pixels()


def _draw_seat(canvas: Canvas, at: Point, seat: Seat, lives_at_start: int) -> None:
    x, y = at
    lit = seat.to_play or seat.won
    canvas.panel(at, (_SEAT_WIDTH, 148), 14, _SHADE, _GOLD if lit else None, 3)
    colour = _GOLD if lit else _CHALK if seat.cards else _FAINT
    name = f"{seat.name} wins" if seat.won else seat.name
    canvas.text((x, y - 55), name, 19, colour, room=_SEAT_WIDTH - 20)
    if not seat.lives:
        canvas.text((x, y + 4), "out", 28, _FAINT)
        return
    if seat.sits_out:
        canvas.text((x, y), "sitting out", 19, _FAINT)
    spacing = min(CARD_WIDTH + 6, (_SEAT_WIDTH - 16 - CARD_WIDTH) / max(len(seat.cards) - 1, 1))
    for card, left in zip(seat.cards, _row(x, len(seat.cards), spacing), strict=True):
        canvas.card((left, y), card, dimmed=card in seat.barred)
    if lives_at_start > _MOST_HEARTS:
        canvas.suit((x - 14, y + 56), "H", 8, _RED)
        canvas.text((x + 12, y + 56), str(seat.lives), 18, _CHALK)
        return
    for life, left in enumerate(_row(x, lives_at_start, 22)):
        canvas.suit((left, y + 56), "H", 8, _RED if life < seat.lives else "#0b3525")


def _draw_total(canvas: Canvas, scene: Scene) -> None:
    x, y = _CENTRE
    canvas.disc(_CENTRE, 58, "#0b3525")
    room = scene.limit - scene.total
    colour = _RED if room == 0 else _GOLD if room < 10 else _CHALK
    canvas.text((x, y - 8), str(scene.total), 54, colour, room=92)
    canvas.text((x, y + 32), f"of {scene.limit}", 15, _FAINT)
    for start, stop in (35, 145), (215, 325):
        canvas.arrow(_CENTRE, 72, *((start, stop) if scene.clockwise else (stop, start)), _FAINT)


def _draw_stock_and_pile(canvas: Canvas, scene: Scene) -> None:
    x, y = _CENTRE
    stock, pile = (x - 146, y - 8), (x + 146, y - 8)
    for at, label in (stock, f"stock: {scene.stock_size}"), (pile, f"played: {len(scene.plays)}"):
        canvas.panel(at, (CARD_WIDTH, CARD_HEIGHT), 6, _SHADE)
        canvas.text((at[0], y + 48), label, 15, _FAINT)
    for height in range(min(scene.stock_size, 3)):
        canvas.card((stock[0] - 4 * height, stock[1]), None)
    plays = scene.plays[-_PLAYS_SHOWN:]
    for play, left in zip(plays, _row(pile[0], len(plays), 28), strict=True):
        canvas.card((left, pile[1]), play.card)


def _row(centre: float, count: int, spacing: float) -> list[float]:
    return [centre + (number - (count - 1) / 2) * spacing for number in range(count)]
