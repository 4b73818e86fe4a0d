"""One game as one seat knows it: bytes of its own, with every hidden card blanked."""

import struct
from dataclasses import dataclass
from typing import Any, NamedTuple, NoReturn

import numpy as np

from ninetynine_env.core.arrays import NO_LUCK, Floats, Indices, Masks, Records
from ninetynine_env.core.bits import set_bits
from ninetynine_env.core.layouts import observation_size
from ninetynine_env.core.limits import MAX_HAND, MAX_KINDS
from ninetynine_env.engine import entry_points
from ninetynine_env.engine.preview import OUTCOME
from ninetynine_env.engine.state import CLOCKWISE, STATE
from ninetynine_env.errors import NinetyNineError
from ninetynine_env.rules.cards import Card
from ninetynine_env.rules.rules import Rules
from ninetynine_env.store.history import Seen, seen_after
from ninetynine_env.store.setups import causes_beyond
from ninetynine_env.store.tables import tables_for

# numpy takes several times as long to read one field of one record.
_AT = {name: offset for name, (_, offset, *_) in (STATE.fields or {}).items()}
_WORD, _NUMBER = struct.Struct("=Q").unpack_from, struct.Struct("=i").unpack_from
_FIRST = np.zeros(1, np.int64)


class Outcome(NamedTuple):
    """What would follow a play: numbers for one, or arrays of [games, actions] for many."""

    total: Any
    next_seat: Any
    direction: Any  # +1 clockwise, -1 anticlockwise
    plays_owed: Any  # by `next_seat`
    ends_hand: Any  # by a penalty
    lives_lost: Any  # by the mover, if it has them
    others_lose: Any  # each


@dataclass(slots=True, eq=False, repr=False)
class Past:
    """A game's public log: all that came before, and the newest entries. Views share the former."""

    earlier: "Past | None"
    entries: bytes
    seen: Seen | None = None  # kept by the part that was read last

    def __reduce__(self) -> tuple[Any, ...]:
        return Past, (None, self.joined())  # the chain may be too deep for pickle

    def joined(self) -> bytes:
        parts, part = [self.entries], self.earlier
        while part:
            parts.append(part.entries)
            part = part.earlier
        return b"".join(parts[::-1])

    def read(self, rules: Rules) -> Seen:
        """Go on from an earlier part, so that a view at each move reads each entry once."""
        if self.seen is None:
            parts, part = [self.entries], self.earlier
            while part and part.seen is None:
                parts.append(part.entries)
                part = part.earlier
            before = (part.seen if part else None) or Seen()
            self.seen = seen_after(before, b"".join(parts[::-1]), rules)
            if part:
                part.seen = None  # or every part would hold a list of the plays
        return self.seen


class Unrecorded:
    """Stands in for the history that a `Batch` was not asked to keep."""

    def refuse(self, *_: object) -> NoReturn:
        raise NinetyNineError(
            "These games keep no history. Make a Batch with history=True, or a vector environment "
            "with a render_mode."
        )

    __iter__ = __len__ = __getitem__ = refuse
    plays = stuck = cards = losses = penalties = property(refuse)

    def __repr__(self) -> str:
        return "<not recorded>"


UNRECORDED: Any = Unrecorded()


class Redacted(NamedTuple):
    """What a `View` is made from. It has a method for each field that a view works out."""

    state: bytes
    past: Past | None
    rules: Rules
    seat: int
    version: int  # of `observation`

    def record(self) -> Records:
        """A new record, for the tables of its own rules."""
        record = np.frombuffer(bytearray(self.state), STATE)
        record["table"] = 0
        return record

    def log(self) -> bytes | None:
        return self.past.joined() if self.past else None

    def to_play(self) -> int | None:
        return None if self.state[_AT["over"]] else self.state[_AT["turn"]]

    def hand(self) -> tuple[Card, ...]:
        return self.rules.card_set.decode(self._bytes("hands", MAX_HAND, self.seat * MAX_HAND))

    def total(self) -> int:
        return _NUMBER(self.state, _AT["total"])[0]  # type: ignore[no-any-return]

    def direction(self) -> int:
        return 1 if self.state[_AT["direction"]] == CLOCKWISE else -1

    def lives(self) -> tuple[int, ...]:
        return tuple(self._bytes("lives", self.state[_AT["num_players"]]))

    def stock_size(self) -> int:
        return self.state[_AT["stock_size"]]

    def legal_actions(self) -> tuple[int, ...]:
        return set_bits(_WORD(self.state, _AT["legal"])[0])

    def moves(self) -> int:
        return _NUMBER(self.state, _AT["moves"])[0]  # type: ignore[no-any-return]

    def in_hand(self) -> tuple[int, ...]:
        return set_bits(self.state[_AT["playing"]])

    def leader(self) -> int:
        return self.state[_AT["leader"]]

    def pile(self) -> tuple[Card, ...]:
        return self.rules.card_set.decode(self._bytes("cards", len(self.rules.deck))[::-1])

    def unplayed(self) -> Indices:
        """By `KindNumbers`: the cards in the stock or in any hand."""
        return np.frombuffer(self._bytes("unplayed", MAX_KINDS), np.uint8).astype(np.int64)

    def history(self) -> Any:
        return self.past.read(self.rules).plays if self.past else UNRECORDED

    def last_hand(self) -> Any:
        return self.past.read(self.rules).last_hand if self.past else UNRECORDED

    def losses(self) -> Any:
        if self.state[_AT["first_stuck"]] > 127:  # NOBODY
            return ()
        return self.past.read(self.rules).losses if self.past else UNRECORDED

    def penalties(self) -> Any:
        if not (self.rules.landing or self.rules.passing):
            return ()
        return self.past.read(self.rules).penalties if self.past else UNRECORDED

    def turned_up(self) -> Any:
        if self.rules.fixed_start is not None:
            return ()
        return self.past.read(self.rules).turned_up if self.past else UNRECORDED

    def plays_owed(self) -> int:
        return self.state[_AT["owed"]]

    def action_mask(self) -> Masks:
        mask = np.zeros(self.rules.num_actions, np.int8)
        mask[list(self.legal_actions())] = 1
        mask.flags.writeable = False
        return mask

    def observation(self, version: int | None = None) -> Floats:
        rules, actions = self.rules, self.rules.num_actions
        version = self.version if version is None else version
        if cause := causes_beyond(rules, self.state[_AT["num_players"]])[version]:
            raise NinetyNineError(
                f"Version {version} of the observation cannot describe this game: {cause}."
            )
        rows = np.empty((1, observation_size(version, actions)), np.float32)
        masks, tables = np.empty((1, actions), np.int8), tables_for(rules, version)
        entry_points.observe(0, 1, self.record(), tables, _FIRST, self.seat, rows, masks, NO_LUCK)
        rows.flags.writeable = False
        return rows[0]  # type: ignore[no-any-return]

    def preview(self) -> dict[int, Outcome]:
        outcomes = np.zeros((1, self.rules.num_actions), OUTCOME)
        entry_points.preview(self.record(), tables_for(self.rules, self.version), _FIRST, outcomes)
        listed = outcomes[0].tolist()
        return {action: Outcome(*listed[action]) for action in self.legal_actions()}

    def _bytes(self, name: str, length: int, start: int = 0) -> bytes:
        return self.state[_AT[name] + start : _AT[name] + start + length]
