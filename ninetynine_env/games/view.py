"""What one seat may know."""

from dataclasses import dataclass, field, fields
from typing import Any

from ninetynine_env.core.arrays import Floats, Indices, Masks
from ninetynine_env.errors import NinetyNineError, brief, whole_number
from ninetynine_env.games.describe import describe
from ninetynine_env.games.parse import read_action
from ninetynine_env.rules.cards import Card
from ninetynine_env.rules.rules import Rules
from ninetynine_env.store.history import HandEnd, Penalty, Play, Stuck
from ninetynine_env.store.redacted import Outcome, Redacted
from ninetynine_env.store.setups import checked_version
from ninetynine_env.store.store import Store


@dataclass(frozen=True)
class View:
    """All that one seat may know, frozen. Agents get this and never the game.

    Each field is worked out when it is first read.

    Attributes:
        seat: Whose view it is.
        to_play: The seat whose turn it is, or None at the end.
        hand: The seat's own cards.
        total: The running total.
        direction: +1 clockwise, -1 anticlockwise.
        lives: The lives left, by seat.
        stock_size: How many cards are left to draw.
        history: Each `Play` of this hand, oldest first.
        last_hand: The `HandEnd` of the hand before, or None.
        legal_actions: The actions that it may play, ascending. Off turn there are none.
        rules: The rules, with their actions numbered for this table.
        moves: How many moves the whole game has had.
        observation: The position as a float32 vector, for a network.
        action_mask: 1 for each legal action and 0 for the rest, as int8.
        in_hand: The seats that are still in this hand.
        leader: The seat that led this hand.
        pile: The cards face up since the last shuffle.
        losses: A `Stuck` for each player who has been stuck in this hand, in order.
        penalties: A `Penalty` for each time in this hand that a total cost a seat lives.
        turned_up: The cards that were turned up to start this hand's total.
        plays_owed: By the seat to play: 2 before the first of two, 1 before the second, or else 0.
    """

    seat: int
    to_play: int | None
    hand: tuple[Card, ...]
    total: int
    direction: int
    lives: tuple[int, ...]
    stock_size: int
    history: tuple[Play, ...]
    last_hand: HandEnd | None
    legal_actions: tuple[int, ...]
    rules: Rules
    moves: int
    observation: Floats = field(compare=False, repr=False)
    action_mask: Masks = field(compare=False, repr=False)
    in_hand: tuple[int, ...] = ()
    leader: int | None = None
    pile: tuple[Card, ...] = field(default=(), repr=False)
    losses: tuple[Stuck, ...] = ()
    penalties: tuple[Penalty, ...] = ()
    turned_up: tuple[Card, ...] = ()
    plays_owed: int = 0

    def observed(self, version: int) -> Floats:
        """The observation in any version that can describe the game."""
        source = redacted_in(self)
        is_own = checked_version("version", version) == source.version
        return self.observation if is_own else source.observation(version)

    def describe(self) -> str:
        """All that a person or a language model needs in order to play.

        That is the rules in brief, the position, this hand's plays, and the legal plays as
        `parse_action` reads them. Seats are called "player 0", "player 1" and so on.
        """
        return describe(self)

    def parse_action(self, text: str) -> int:
        """The action meant by text such as "ace as 11", "5 to player 2" or "I play the King."

        Text that is illegal, names no play or could mean two is refused with the cause.
        """
        return read_action(text, self)


class _Lazy:
    """Works a field out once. `functools.cached_property` would take a lock to do so."""

    def __init__(self, name: str) -> None:
        self._name, self._read = name, getattr(Redacted, name)

    def __get__(self, view: View | None, kind: object = None) -> Any:
        if view is None:
            return self
        own = view.__dict__
        value = own[self._name] = self._read(own["_source"])
        return value


for _field in fields(View):
    if _field.name not in Redacted._fields:
        setattr(View, _field.name, _Lazy(_field.name))


def view_from(source: Redacted) -> View:
    view = object.__new__(View)
    own = view.__dict__
    own["_source"], own["seat"], own["rules"] = source, source.seat, source.rules
    return view


def views_of(store: Store, chosen: Indices, version: int | None = None) -> list[View]:
    """For the seats to play."""
    return list(map(view_from, store.redacted(chosen, version=version)))


def view_of(store: Store, index: int, seat: int | None = None) -> View:
    """By default, for the seat to play."""
    chosen = store.all[index : index + 1]
    if seat is None:
        return views_of(store, chosen)[0]
    seat = whole_number("seat", seat, 0, int(store.table_sizes[index]) - 1)
    return view_from(store.redacted(chosen, seat)[0])


def redacted_in(view: View) -> Redacted:
    if not isinstance(view, View):
        raise NinetyNineError(f"view must be a View, such as game.view(0), not {brief(view)}.")
    source: Redacted | None = vars(view).get("_source")
    if source is None:
        raise NinetyNineError(
            "This view was made or changed by hand, so it may fit no game. Set the position up "
            "with Game.from_position, and use that game's view."
        )
    return source


def preview(view: View) -> dict[int, Outcome]:
    """What would follow each legal action."""
    return redacted_in(view).preview()
