"""What one seat may know."""

import struct
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, NoReturn

import numpy as np

from ninetynine_env.core.arrays import NO_LUCK, Floats, Masks, Records
from ninetynine_env.core.bits import set_bits
from ninetynine_env.core.layouts import observation_size
from ninetynine_env.core.limits import MAX_HAND
from ninetynine_env.engine import entry_points as many_games
from ninetynine_env.engine.state import CLOCKWISE, STATE
from ninetynine_env.errors import NinetyNineError
from ninetynine_env.games import describe as wording
from ninetynine_env.games import parse as typed_plays
from ninetynine_env.rules.cards import Card, cards_from_codes
from ninetynine_env.rules.rules import Rules
from ninetynine_env.store import history
from ninetynine_env.store.history import HandEnd, Play, Stuck
from ninetynine_env.store.setups import checked_version
from ninetynine_env.store.tables import tables_for


@dataclass(slots=True, eq=False, repr=False)
class Past:
    """A game's public log: all that came before, and the newest entries. Views share the former."""

    earlier: "Past | None"
    entries: bytes
    seen: history.Seen | None = None  # kept by the part that was read last


class Unrecorded:
    """Stands in for the history that a `Batch` was not asked to keep."""

    def refuse(self, *_: object) -> NoReturn:
        raise NinetyNineError(
            "These games keep no history. Make a Batch with history=True, or a vector environment "
            "with a render_mode."
        )

    __iter__ = __len__ = __getitem__ = refuse
    plays = stuck = cards = losses = property(refuse)

    def __repr__(self) -> str:
        return "<not recorded>"


UNRECORDED: Any = Unrecorded()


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
        losses: A `Stuck` for each life lost in this hand, in order.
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

    def observed(self, version: int) -> Floats:
        """The observation in either version, whichever the game itself gives."""
        version, source = checked_version("version", version), vars(self).get("_source")
        if source is not None and version != source.version:
            return _observe(source, version)[0]
        if len(self.observation) != observation_size(version, self.rules.num_actions):
            raise NinetyNineError(f"This view was made by hand, with no version {version} in it.")
        return self.observation

    def describe(self) -> str:
        """All that a person or a language model needs in order to play.

        That is the rules in brief, the position, this hand's plays, and the legal plays as
        `parse_action` reads them. Seats are called "player 0", "player 1" and so on.
        """
        return wording.describe(self)

    def parse_action(self, text: str) -> int:
        """The action meant by text such as "ace as 11", "5 to player 2" or "I play the King."

        Text that is illegal, names no play or could mean two is refused with the cause.
        """
        return typed_plays.read_action(text, self)

    def __getstate__(self) -> dict[str, Any]:
        state = dict(vars(self))
        if (source := state.get("_source")) and source.past:  # too deep a chain for pickle
            state["_source"] = source._replace(past=Past(None, _joined(source.past)))
        return state


class _Source(NamedTuple):
    state: bytes  # one record, with every hidden card blanked
    past: Past | None
    rules: Rules
    seat: int
    version: int


def view_from(state: bytes, past: Past | None, rules: Rules, seat: int, version: int) -> View:
    view = object.__new__(View)
    own = view.__dict__
    own["_source"] = tuple.__new__(_Source, (state, past, rules, seat, version))
    own["seat"], own["rules"] = seat, rules
    return view


def known_state(view: View) -> Records | None:
    """The engine's record as the seat knows it, with NO_CARD for each hidden card.

    None if the view was made by hand.
    """
    source = vars(view).get("_source")
    return None if source is None else _record(source)


def known_log(view: View) -> bytes | None:
    """The game's log with every hidden card blanked. None if the view has no history."""
    source = vars(view).get("_source")
    return None if source is None or source.past is None else _joined(source.past)


def own_version(view: View) -> int:
    """That of `view.observation`, for a view that a game gave."""
    version: int = vars(view)["_source"].version
    return version


def _record(source: _Source) -> Records:
    record = np.frombuffer(bytearray(source.state), STATE)
    record["table"] = 0
    return record


def _observe(source: _Source, version: int) -> tuple[Floats, Masks]:
    rules, actions = source.rules, source.rules.num_actions
    if version == 0 and (cause := rules.beyond_version_0(source.state[_AT["num_players"]])):
        raise NinetyNineError(f"Version 0 of the observation cannot describe this game: {cause}.")
    rows = np.empty((1, observation_size(version, actions)), np.float32)
    masks, tables = np.empty((1, actions), np.int8), tables_for(rules, version)
    many_games.observe(_record(source), tables, _FIRST, source.seat, rows, masks, NO_LUCK)
    rows.flags.writeable = masks.flags.writeable = False
    return rows[0], masks[0]


def _joined(past: Past | None) -> bytes:
    parts = []
    while past:
        parts.append(past.entries)
        past = past.earlier
    return b"".join(parts[::-1])


def _seen(source: _Source) -> history.Seen:
    """Read on from an earlier view, so that a view at each move reads each entry once."""
    parts, part, seen = [], source.past, None
    while part and (seen := part.seen) is None:
        parts.append(part.entries)
        part = part.earlier
    seen = seen or history.Seen()
    if source.past and parts:
        seen = source.past.seen = history.seen_after(seen, b"".join(parts[::-1]), source.rules)
        if part:
            part.seen = None  # or every part would hold a list of the plays
    return seen


def _history(source: _Source) -> Any:
    return UNRECORDED if source.past is None else _seen(source).plays


def _losses(source: _Source) -> Any:
    if source.state[_AT["first_stuck"]] > 127:  # NOBODY
        return ()
    return UNRECORDED if source.past is None else _seen(source).losses


def _last_hand(source: _Source) -> Any:
    return UNRECORDED if source.past is None else _seen(source).last_hand


def _part(name: str, start: int, length: int) -> slice:
    return slice(_AT[name] + start, _AT[name] + start + length)


def _mask(source: _Source) -> Masks:
    mask = np.zeros(source.rules.num_actions, np.int8)
    mask[list(set_bits(_WORD(source.state, _AT["legal"])[0]))] = 1
    mask.flags.writeable = False
    return mask


class _Lazy:
    """Works a field out once. `functools.cached_property` would take a lock to do so."""

    def __init__(self, name: str, read: Callable[[_Source], Any]) -> None:
        self._name, self._read = name, read

    def __get__(self, view: View | None, kind: object = None) -> Any:
        if view is None:
            return self
        own = view.__dict__
        value = own[self._name] = self._read(own["_source"])
        return value


_AT = {name: offset for name, (_, offset, *_) in (STATE.fields or {}).items()}
_WORD, _NUMBER = struct.Struct("=Q").unpack_from, struct.Struct("=i").unpack_from
_FIRST = np.zeros(1, np.int64)
_READERS: dict[str, Callable[[_Source], Any]] = {
    "to_play": lambda s: None if s.state[_AT["over"]] else s.state[_AT["turn"]],
    "hand": lambda s: cards_from_codes(s.state[_part("hands", s.seat * MAX_HAND, MAX_HAND)]),
    "total": lambda s: _NUMBER(s.state, _AT["total"])[0],
    "direction": lambda s: 1 if s.state[_AT["direction"]] == CLOCKWISE else -1,
    "lives": lambda s: tuple(s.state[_part("lives", 0, s.state[_AT["num_players"]])]),
    "stock_size": lambda s: s.state[_AT["stock_size"]],
    "history": _history,
    "last_hand": _last_hand,
    "legal_actions": lambda s: set_bits(_WORD(s.state, _AT["legal"])[0]),
    "moves": lambda s: _NUMBER(s.state, _AT["moves"])[0],
    "observation": lambda s: _observe(s, s.version)[0],
    "action_mask": _mask,
    "in_hand": lambda s: set_bits(s.state[_AT["playing"]]),
    "leader": lambda s: s.state[_AT["leader"]],
    "pile": lambda s: cards_from_codes(s.state[_part("cards", 0, len(s.rules.deck))][::-1]),
    "losses": _losses,
}
for _name, _read in _READERS.items():
    setattr(View, _name, _Lazy(_name, _read))
