"""What lies on the felt, and where. Eight seats fit a window of 80×24."""

from dataclasses import dataclass

from rich.cells import cell_len
from rich.text import Text
from textual.geometry import Region

from ninetynine_cli.session.narration import action_words, card_effect, ordinal, shortened
from ninetynine_cli.session.setup import SeatLabel
from ninetynine_cli.tui import art
from ninetynine_cli.tui.art import Canvas, CardSize
from ninetynine_cli.tui.palette import palette
from ninetynine_env.games.parse import initials
from ninetynine_env.rendering.table import TableState
from ninetynine_env.rules.cards import Card
from ninetynine_env.rules.rules import Rules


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
class FeltLayout:
    seats: tuple[Region, ...]  # the near seat, then the others clockwise
    cards: tuple[Region, ...]  # the near seat's, each with a row below it
    stock: Region | None  # None where side seats take its room
    total: Region
    pile: Region
    order: Region  # one row, for the direction of play
    dot: int


def lay_out(width: int, height: int, players: int, hand_size: int) -> FeltLayout:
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
    return FeltLayout((near, *others), cards, stock, total, pile, order, scale.dot)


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


@dataclass(frozen=True)
class Picture:
    """The table as seen from the `near` seat."""

    table: TableState
    seats: tuple[SeatLabel, ...]
    near: int = 0
    marked: tuple[int, int] | None = None  # a seat and a place in its hand
    starred: Card | None = None  # the hint's choice
    aimed_at: int | None = None  # the seat that a card would name
    banner: str = ""  # in place of the total
    theme: str = ""  # so that a change of colours is a change of picture

    def is_judged(self, seat: int) -> bool:
        """Whether to show which of a seat's cards fit."""
        table = self.table
        if seat in table.stuck:
            return seat in table.just_stuck
        return seat == table.to_play or (seat == self.near and not table.hand_over)

    def card_rows(self, seat: int, place: int, size: CardSize) -> list[Text]:
        table, rules = self.table, self.table.rules
        card = table.hands[seat][place]
        if card is None:
            return art.card_back(size)
        dimmed = seat in table.stuck or (self.is_judged(seat) and table.is_barred(card, seat))
        notes = art.Notes(
            effect=card_effect(rules, card, max(size[0] - 2, 4)),
            escape=rules.is_escape(card),
            new=place == table.drawn.get(seat) and seat not in table.stuck,
        )
        marked = self.marked == (seat, place)
        return art.card_face(card, size, notes, dimmed=dimmed, marked=marked)


def draw_centre(canvas: Canvas, picture: Picture, layout: FeltLayout) -> None:
    """All but the pile's top card, which may still be on its way."""
    table = picture.table
    stock = Text("" if table.hand_over else f"stock {table.stock_size}", palette.faint)
    if layout.stock is None:
        words = Text.assemble(_room(picture), (", " * bool(stock), palette.faint), stock)
        canvas.paste(layout.order.translate((0, -1)), [words])
    else:
        size = layout.stock.size
        canvas.paste(layout.stock, art.card_back(size) if table.stock_size else art.no_card(size))
        canvas.paste(_row_below(layout.stock), [stock])
        canvas.paste(_row_below(layout.pile), [Text("pile", palette.faint)])
        canvas.paste(_row_below(layout.total), [_gauge(picture, layout.total.width)])
    digits = _total(picture, layout.dot, layout.total.width)
    canvas.paste(layout.total, [Text()] * ((layout.total.height - len(digits)) // 2) + digits)
    if table.to_play is not None:
        canvas.paste(layout.order, [_order_of_play(picture, layout.order.width)])


def played_card(rules: Rules, card: Card | None, size: CardSize) -> list[Text]:
    if card is None:
        return art.no_card(size)
    return art.card_face(card, size, art.Notes(card_effect(rules, card, max(size[0] - 2, 4))))


def _row_below(region: Region) -> Region:
    return Region(region.x, region.bottom, region.width, 1)


def _total(picture: Picture, dot: int, width: int) -> list[Text]:
    total = picture.table.total
    signs = picture.banner or str(total)
    colour = palette.gold if picture.banner else palette.heat(total, picture.table.rules.limit)
    for size in range(dot, 0, -1):
        rows = art.big_text(signs, size, colour)
        if len(signs) == 1:  # alone, a digit has the shape of a card
            rows = art.side_by_side([art.big_text("0", size, palette.groove), rows], size)
        if rows[0].cell_len <= width:
            return rows
    return [Text(signs, f"bold {colour}")]


def _room(picture: Picture) -> Text:
    total, limit = picture.table.total, picture.table.rules.limit
    words = f"{limit - total} to spare" if total < limit else "at the limit"
    return Text(words, palette.heat(total, limit))


def _gauge(picture: Picture, width: int) -> Text:
    total, limit = picture.table.total, picture.table.rules.limit
    if width < 28:
        return _room(picture)
    gauge = art.bar(total / limit, width - 22, palette.heat(total, limit))
    return Text.assemble(("total ", palette.faint), gauge, " ", _room(picture))


def _order_of_play(picture: Picture, width: int) -> Text:
    table = picture.table
    turning = Text(f"{'↻' if table.direction > 0 else '↺'} {table.direction_name}")
    if table.plays_owed:
        turning = Text(f"{turning.plain[0]} {table.plays_owed} owed", f"bold {palette.alarm}")
    for spell in (str, initials):
        names = (
            Text(
                spell(table.names[seat]),
                f"bold {palette.gold}" if seat == table.to_play else palette.faint,
            )
            for seat in table.order_of_play(picture.near)
        )
        whole = Text.assemble(turning, "   ", Text(" → ", palette.faint).join(names))
        if whole.cell_len <= width:
            return whole
    return turning


_MOST_HEARTS = 5
_SMALL_CARD = 5, 3


def draw_near_seat(canvas: Canvas, picture: Picture, layout: FeltLayout) -> None:
    table, near, box = picture.table, picture.near, layout.seats[0]
    outline, colour = art.PLAIN_EDGE, palette.groove
    if near == table.to_play:
        outline, colour = art.HEAVY_EDGE, palette.gold
    elif near in table.stuck:
        outline, colour = art.DOUBLE_EDGE, palette.alarm
    inside = [Text(" " * (box.width - 2))] * (box.height - 2)
    title = _heading(picture, near, box.width - 6, str(picture.seats[near]))
    title.stylize_before(f"bold {colour if colour != palette.groove else palette.chalk}")
    usual = table.rules.name == "standard"
    rules = Text(f"Rules: {table.rules.name}", palette.faint if usual else f"bold {palette.gold}")
    rules.truncate(max(box.width - 4, 1), overflow="ellipsis")
    canvas.paste(box, art.framed(inside, outline, colour, _spaced(title), _spaced(rules)))
    for place, region in zip(range(len(table.hands[near])), layout.cards, strict=False):
        rows = picture.card_rows(near, place, region.size)
        canvas.paste(region.grow((0, 0, 1, 0)), [*rows, _caption(picture, place, region.width)])
    if near in table.stuck or not table.hands[near]:
        row = box.bottom - 2 if table.hands[near] else box.y + box.height // 2
        canvas.paste(Region(box.x, row, box.width, 1), [_standing(table, near)])


def draw_other_seat(canvas: Canvas, picture: Picture, seat: int, region: Region) -> None:
    table, (width, height) = picture.table, region.size
    bar = f"bold {palette.chalk} on {palette.seat}"
    if seat in (table.to_play, picture.aimed_at):
        bar = f"bold {palette.rail} on {palette.gold if seat == table.to_play else palette.chalk}"
    elif seat in table.just_stuck:
        bar = f"bold {palette.paper} on {palette.red_ink}"
    elif seat in table.stuck or not table.lives[seat]:
        bar = f"{palette.faint} on {palette.seat}"
    heading = _heading(
        picture, seat, width, table.names[seat], plain_hearts=palette.seat not in bar
    )
    level = Text(_whole_label(picture.seats[seat].level, width), palette.faint)
    last = _last_play(table, seat, width, tall=height >= 8)
    cards = _hand_rows(picture, seat, width, height - len(last) - 2)
    if height < 4 and not any(table.hands[seat]):  # the level shares the backs' row
        backs = Text("▮" * len(table.hands[seat]), palette.back_ink)
        both = Text(" ").join(part for part in (backs, level) if part)
        cards = [both if both.cell_len <= width else level]
    cards += [Text()] * (height - len(last) - 2 - len(cards))
    body = cards + last + [level] * (len(cards) + len(last) < height - 1)
    rows = [art.filled(row, width, f"on {palette.seat}") for row in body]
    canvas.paste(region, [art.filled(heading, width, bar), *rows])


def _whole_label(level: str, width: int) -> str:
    """Where "expert: generalist" or "best.safetensors" does not fit, the part that says most."""
    forms = level, level.rpartition(":")[2].strip(), level.rpartition(".")[0]
    return next((form for form in forms if 0 < cell_len(form) <= width), level)


def _heading(
    picture: Picture, seat: int, width: int, name: str, plain_hearts: bool = False
) -> Text:
    table = picture.table
    lives, most = table.lives[seat], table.rules.lives
    signs = {
        "▶ ": seat == table.to_play,
        "✗ ": seat in table.stuck,
        "» ": seat == picture.aimed_at,
    }
    sign = next((sign for sign, holds in signs.items() if holds), "")
    hearts = "♥" * lives + "♡" * (most - lives)
    if most > _MOST_HEARTS:
        hearts = f"♥×{lives}"
    room = max(width - len(hearts) - 3, 2)
    shown = Text(name if len(name) <= room else initials(name))
    shown.truncate(room, overflow="ellipsis")
    return Text.assemble(sign, shown, " ", (hearts, "" if plain_hearts else palette.alarm))


def _hand_rows(picture: Picture, seat: int, width: int, height: int) -> list[Text]:
    """As large as fits. A hand too wide for one row takes a second."""
    places = range(len(picture.table.hands[seat]))
    wanted = picture.table.rules.hand_size
    sizes = [(_SMALL_CARD, 1), (_SMALL_CARD, 0), ((4, 3), 0)] * (height >= 3)
    sizes += [((4, 1), 1), ((3, 1), 1), ((3, 1), 0)]
    if not any(picture.table.hands[seat]):
        sizes[-1:] = [((2, 1), 1), ((1, 1), 1)]
    fitting = (each for each in sizes if wanted * (each[0][0] + each[1]) <= width + each[1])
    size, gap = next(fitting, sizes[-1])
    cards = [picture.card_rows(seat, place, size) for place in places]
    if not gap and size[1] == 1:  # cards that touch take two shades in turn
        for place in places[1::2]:
            shade = palette.groove if seat in picture.table.stuck else palette.shaded_paper
            if picture.marked != (seat, place):
                cards[place][0].stylize(f"on {shade}")
    across = max((width + gap) // (size[0] + gap), 1)
    rows = (art.side_by_side(cards[start : start + across], gap) for start in places[::across])
    return [row for part in rows for row in part]


def _last_play(table: TableState, seat: int, width: int, tall: bool) -> list[Text]:
    choice, margin = table.last_play(seat), [Text()] * tall
    if choice is None or seat in table.stuck or table.place_of(seat) == 1:
        return [*margin, _standing(table, seat), *margin]
    card = art.card_face(choice.card, _SMALL_CARD if tall else (4, 1))
    room = width - card[0].cell_len - 1
    effect = action_words(table.rules, choice.action).face
    if choice.exchanged:
        effect = "new hand"
    elif choice.target is not None:
        name = table.names[choice.target]
        start = effect.replace("choose", "→ ")
        name = name if len(start + name) <= room else initials(name)
        effect = start + name[: room - len(start)]
    latest = table.move is not None and table.move.seat == seat
    words = Text(shortened(effect, room), f"bold {palette.chalk}" if latest else palette.faint)
    blank = [Text(" " * words.cell_len)] * tall
    return art.side_by_side([card, [*blank, words, *blank]], 1)


def _standing(table: TableState, seat: int) -> Text:
    place = table.place_of(seat)
    if place == 1:
        return Text("★ winner", f"bold {palette.gold}")
    if place is not None:
        colour = palette.alarm if seat in table.just_stuck else palette.faint
        return Text(f"out, {ordinal(place)}", colour)
    if seat in table.stuck:
        return Text("stuck" if seat in table.just_stuck else "sits out", palette.alarm)
    return Text()


def _caption(picture: Picture, place: int, width: int) -> Text:
    """What a card would make the total."""
    table, near = picture.table, picture.near
    card, limit = table.hands[near][place], table.rules.limit
    if card is None or near in table.stuck or not picture.is_judged(near):
        return Text()
    made = table.totals_made(card, near)
    if table.must_exchange(near):
        return Text("exchange"[:width], palette.gold)
    if table.is_barred(card, near):
        return Text(f"✗ {made[0] if made[0] > limit else 'no'}", palette.dim_ink)
    totals = Text("/").join(_total_made(table, each) for each in made)
    sign = ("★ ", palette.gold) if card == picture.starred else ("→ ", palette.faint)
    if totals.cell_len > width:  # never half a number
        return totals.split("/")[0] + Text("…")
    return Text.assemble(sign, totals) if totals.cell_len + 2 <= width else totals


def _total_made(table: TableState, total: int) -> Text:
    """With "−♥" if it costs the mover lives, or else "!" if it costs the others."""
    costs = [cost for *_, cost in table.rules.penalties_between(table.total, total)]
    text = Text(str(total), f"bold {palette.heat(total, table.rules.limit)}")
    if any(cost.mover for cost in costs):
        text.append("−♥", palette.alarm)
    elif any(cost.others for cost in costs):
        text.append("!", palette.gold)
    return text


def _spaced(words: Text) -> Text:
    return Text.assemble(" ", words, " ")
