"""Where everything lies on the felt. Eight seats fit a window of 80×24."""

from dataclasses import dataclass

from textual.geometry import Region

CardSize = tuple[int, int]  # columns, rows


@dataclass(frozen=True)
class Scale:
    """How large things are drawn on a felt of at least `felt`."""

    felt: tuple[int, int]
    card: CardSize
    seat: tuple[int, int]  # at most
    dot: int  # columns to a dot of the total


SCALES = (
    Scale((84, 33), (15, 9), (30, 8), 3),
    Scale((64, 25), (11, 7), (24, 6), 2),
    Scale((0, 0), (9, 5), (25, 4), 2),
)
_SEAT_HEIGHTS = (8, 6, 4, 3)


@dataclass(frozen=True)
class Layout:
    seats: tuple[Region, ...]  # the near seat, then the others clockwise
    cards: tuple[Region, ...]  # the near seat's, each with a row below it
    stock: Region | None  # None where side seats take its room
    total: Region
    pile: Region
    order: Region  # one row, for the direction of play
    dot: int


def lay_out(width: int, height: int, players: int, hand_size: int) -> Layout:
    scale = next(each for each in SCALES if width >= each.felt[0] and height >= each.felt[1])
    near, cards = _near_seat(width, height, hand_size, scale)
    others, centre = _other_seats(width, near.y, players - 1, scale)
    card_width, card_height = min(scale.card[0], 13), scale.card[1]
    digits, stock = 7 * scale.dot, None
    top = centre.y + max(centre.height - card_height - 1, 0) // 2
    if centre.width >= 2 * card_width + digits + 8:
        span = min(centre.width - 2 * card_width - 2, 15 * scale.dot)
        stock = Region((width - span) // 2 - card_width, top, card_width, card_height)
        left = stock.right
    else:
        card_width = max(min(card_width, centre.width - digits - 2), 5)
        room = centre.width - card_width
        span = min(room, max(room - 2, digits + 2), digits + 8)  # clear of the seats if it can be
        left = (width - span - card_width) // 2
    total = Region(left, top, span, card_height)
    pile = Region(total.right, top, card_width, card_height)
    order = Region(centre.x, top + card_height + 1, centre.width, 1)
    return Layout((near, *others), cards, stock, total, pile, order, scale.dot)


def _near_seat(
    width: int, height: int, hand_size: int, scale: Scale
) -> tuple[Region, tuple[Region, ...]]:
    pitch = max(min(scale.card[0] + 2, (width - 1) // hand_size), 5)
    card_width = max(min(scale.card[0], pitch - 1), 5)
    span = (hand_size - 1) * pitch + card_width
    box_width, box_height = min(max(span + 6, 50), width), scale.card[1] + 3
    box = Region((width - box_width) // 2, height - box_height, box_width, box_height)
    left = (width - span) // 2
    cards = (
        Region(left + n * pitch, box.y + 1, card_width, scale.card[1]) for n in range(hand_size)
    )
    return box, tuple(cards)


def _other_seats(width: int, height: int, count: int, scale: Scale) -> tuple[list[Region], Region]:
    """Up the left side, along the top and down the right; and the room that they leave."""
    on_each_side = max(count - 2, 0) // 2
    on_top = count - 2 * on_each_side
    room = min(height - scale.card[1] - 2, (height - on_each_side) // (on_each_side + 1))
    tall = next((each for each in _SEAT_HEIGHTS if each <= min(room, scale.seat[1])), 3)
    side = min((width - 7 * scale.dot - 10) // 2, width // 4, scale.seat[0]) if on_each_side else 0
    side = max(side, 15) if on_each_side and width >= 52 else max(side, 0)
    wide = min((width - on_top - 1) // on_top, scale.seat[0], side + 2 if side else width)
    gap = min((width - on_top * wide) // (on_top + 1), 6)
    left = (width - on_top * (wide + gap) + gap) // 2
    top = [Region(left + n * (wide + gap), 0, wide, tall) for n in range(on_top)]
    spare = (height - (on_each_side + 1) * tall) // (on_each_side + 1)
    rows = [n * (tall + max(spare, 1)) for n in range(1, on_each_side + 1)]
    edge = int(side > 15)
    lefts = [Region(edge, y, side, tall) for y in reversed(rows)]
    rights = [Region(width - side - edge, y, side, tall) for y in rows]
    margin = side + edge
    return [*lefts, *top, *rights], Region(margin, tall, width - 2 * margin, height - tall)
