"""The middle of the felt: the total between stock and pile, and the order of play."""

from rich.text import Text
from textual.geometry import Region

from ninetynine_cli.session.explanations import card_effect
from ninetynine_cli.session.narration import direction_words
from ninetynine_cli.tui import art, palette
from ninetynine_cli.tui.canvas import Canvas
from ninetynine_cli.tui.layout import CardSize, Layout
from ninetynine_cli.tui.picture import Picture
from ninetynine_env.games.parse import initials
from ninetynine_env.rules.cards import Card
from ninetynine_env.rules.rules import Rules


def draw_centre(canvas: Canvas, picture: Picture, layout: Layout) -> None:
    """All but the pile's top card, which may still be on its way."""
    moment = picture.moment
    stock = Text("" if moment.hand_over else f"stock {moment.stock_size}", palette.FAINT)
    if layout.stock is None:
        words = Text.assemble(_room(picture), (", " * bool(stock), palette.FAINT), stock)
        canvas.paste(layout.order.translate((0, -1)), [words])
    else:
        size = layout.stock.size
        canvas.paste(layout.stock, art.card_back(size) if moment.stock_size else art.no_card(size))
        canvas.paste(_row_below(layout.stock), [stock])
        canvas.paste(_row_below(layout.pile), [Text("pile", palette.FAINT)])
        canvas.paste(_row_below(layout.total), [_gauge(picture, layout.total.width)])
    digits = _total(picture, layout.dot, layout.total.width)
    canvas.paste(layout.total, [Text()] * ((layout.total.height - len(digits)) // 2) + digits)
    if moment.to_play is not None:
        canvas.paste(layout.order, [_order_of_play(picture, layout.order.width)])


def played_card(rules: Rules, card: Card | None, size: CardSize) -> list[Text]:
    if card is None:
        return art.no_card(size)
    return art.card_face(card, size, art.Notes(card_effect(rules, card, max(size[0] - 2, 4))))


def _row_below(region: Region) -> Region:
    return Region(region.x, region.bottom, region.width, 1)


def _total(picture: Picture, dot: int, width: int) -> list[Text]:
    total = picture.moment.total
    signs = picture.banner or str(total)
    colour = palette.GOLD if picture.banner else palette.heat(total, picture.moment.rules.limit)
    for size in range(dot, 0, -1):
        rows = art.big_text(signs, size, colour)
        if len(signs) == 1:  # alone, a digit has the shape of a card
            rows = art.side_by_side([art.big_text("0", size, palette.GROOVE), rows], size)
        if rows[0].cell_len <= width:
            return rows
    return [Text(signs, f"bold {colour}")]


def _room(picture: Picture) -> Text:
    total, limit = picture.moment.total, picture.moment.rules.limit
    words = f"{limit - total} to spare" if total < limit else "at the limit"
    return Text(words, palette.heat(total, limit))


def _gauge(picture: Picture, width: int) -> Text:
    total, limit = picture.moment.total, picture.moment.rules.limit
    if width < 28:
        return _room(picture)
    gauge = art.bar(total / limit, width - 22, palette.heat(total, limit))
    return Text.assemble(("total ", palette.FAINT), gauge, " ", _room(picture))


def _order_of_play(picture: Picture, width: int) -> Text:
    moment = picture.moment
    turning = Text(f"{'↻' if moment.direction > 0 else '↺'} {direction_words(moment)}")
    for spell in (str, initials):
        names = (
            Text(
                spell(moment.names[seat]),
                f"bold {palette.GOLD}" if seat == moment.to_play else palette.FAINT,
            )
            for seat in moment.order_of_play(picture.near)
        )
        whole = Text.assemble(turning, "   ", Text(" → ", palette.FAINT).join(names))
        if whole.cell_len <= width:
            return whole
    return turning
