"""The felt: it draws a picture, moves a played card to the pile, and says what is clicked."""

from dataclasses import dataclass
from time import monotonic

from textual import events
from textual.geometry import Region
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from ninetynine_cli.tui.art import Canvas
from ninetynine_cli.tui.drawing import (
    FeltLayout,
    Picture,
    draw_centre,
    draw_near_seat,
    draw_other_seat,
    lay_out,
    played_card,
)
from ninetynine_env.rules.cards import Card

_FRAME = 1 / 30


@dataclass(frozen=True)
class Flight:
    """The latest card on its way from its seat to the pile, where `covers` still lies."""

    covers: Card | None
    began: float
    seconds: float


def drawn(picture: Picture, width: int, height: int) -> tuple[FeltLayout, Canvas]:
    """Everything that stays still."""
    players = len(picture.table.names)
    layout = lay_out(width, height, players, picture.table.rules.hand_size)
    canvas = Canvas(width, height)
    draw_centre(canvas, picture, layout)
    for number, region in enumerate(layout.seats[1:], 1):
        draw_other_seat(canvas, picture, (picture.near + number) % players, region)
    draw_near_seat(canvas, picture, layout)
    return layout, canvas


class Felt(Widget):
    ALLOW_SELECT = False

    @dataclass
    class CardPointed(Message):
        place: int
        clicked: bool

    @dataclass
    class SeatClicked(Message):
        seat: int

    def __init__(self) -> None:
        super().__init__()
        self.picture: Picture | None = None
        self.places: FeltLayout | None = None
        self.flight: Flight | None = None
        self._still = self._canvas = Canvas(0, 0)
        self._hovered: int | None = None

    def on_mount(self) -> None:
        self._frames = self.set_interval(_FRAME, self._draw_played_card, pause=True)

    def on_resize(self) -> None:
        self._draw()

    def show(self, picture: Picture, flight_seconds: float = 0) -> None:
        """If a card has been played since the last picture, it takes this long to land."""
        before, self.picture = self.picture, picture
        if picture == before:
            return
        if before is None or picture.table != before.table:
            self.flight = None
            was_played = picture.table.move is not None and flight_seconds > 0
            if before and was_played and before.table.to_play is not None:
                self.flight = Flight(_top_card(before), monotonic(), flight_seconds)
                self._frames.resume()
        self._draw()

    def render_line(self, y: int) -> Strip:
        row = self._canvas.rows[y] if y < len(self._canvas.rows) else Strip([])
        return row.adjust_cell_length(self.size.width).apply_style(self.rich_style)

    def on_click(self, event: events.Click) -> None:
        if event.button != 1 or event.chain != 1 or self.picture is None or self.places is None:
            return
        if (place := self._card_at(event)) is not None:
            self.post_message(self.CardPointed(place, clicked=True))
        for number, region in enumerate(self.places.seats[1:], 1):
            if region.contains_point(event.offset):
                seat = (self.picture.near + number) % len(self.places.seats)
                self.post_message(self.SeatClicked(seat))

    def on_mouse_move(self, event: events.MouseMove) -> None:
        before, self._hovered = self._hovered, self._card_at(event)
        if self._hovered is not None and self._hovered != before:
            self.post_message(self.CardPointed(self._hovered, clicked=False))

    def _card_at(self, event: events.MouseEvent) -> int | None:
        cards = enumerate(self.places.cards if self.places else ())
        return next((place for place, card in cards if card.contains(*event.offset)), None)

    def _draw(self) -> None:
        if self.picture is not None and self.size.area:
            self.places, self._still = drawn(self.picture, *self.size)
            self._draw_played_card()

    def _draw_played_card(self) -> None:
        picture, places, flight = self.picture, self.places, self.flight
        if picture is None or places is None:
            return
        rules, pile, canvas = picture.table.rules, places.pile, self._still.copy()
        share = 1 if flight is None else (monotonic() - flight.began) / flight.seconds
        if flight is None or share >= 1:
            self.flight = None
            self._frames.pause()
        else:
            canvas.paste(pile, played_card(rules, flight.covers, pile.size))
            (x, y), (to_x, to_y) = _source(picture, places).center, pile.center
            left = (1 - share) ** 2  # it slows as it lands
            pile = pile.translate((round((x - to_x) * left), round((y - to_y) * left)))
        canvas.paste(pile, played_card(rules, _top_card(picture), pile.size))
        self._canvas = canvas
        self.refresh()


def _top_card(picture: Picture) -> Card | None:
    """The card played last, even if a stuck player's have been laid on it."""
    move = picture.table.move
    return next(reversed(picture.table.turned_up), None) if move is None else move.card


def _source(picture: Picture, places: FeltLayout) -> Region:
    table = picture.table
    assert table.move is not None
    if table.move.seat == picture.near:
        return places.cards[table.drawn.get(picture.near, 0)]
    return places.seats[(table.move.seat - picture.near) % len(places.seats)]
