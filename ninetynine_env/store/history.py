"""Reading the engine's log: as moves with every card, and as the plays that everyone saw."""

import functools
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from ninetynine_env.core.limits import NO_CARD
from ninetynine_env.engine import log
from ninetynine_env.rules.cards import CARDS, Card, cards_from_codes
from ninetynine_env.rules.rules import Rules

_ENTRY = struct.Struct("=BBBBi8s")  # event, seat, action, turn, total, cards
Entry = tuple[int, int, int, int, int, bytes]


@dataclass(frozen=True, slots=True)
class Play:
    """A card played, as everyone at the table saw it.

    Attributes:
        seat: Who played it.
        card: The card.
        action: The action that played it.
        total: The total after it.
        target: The seat that it named, if it chose who plays next.
    """

    seat: int
    card: Card
    action: int
    total: int
    target: int | None = None


@dataclass(frozen=True, slots=True)
class Stuck:
    """A lost life.

    Attributes:
        seat: Who was stuck.
        cards: The cards that they showed.
        after: How many plays the hand had by then.
    """

    seat: int
    cards: tuple[Card, ...]
    after: int


@dataclass(frozen=True, slots=True)
class HandEnd:
    """How a hand ended.

    Attributes:
        plays: Each `Play` of the hand, oldest first.
        losses: A `Stuck` for every seat that was stuck, in order.
    """

    plays: tuple[Play, ...]
    losses: tuple[Stuck, ...]

    @property
    def stuck(self) -> int:
        """The first seat that was stuck."""
        return self.losses[0].seat

    @property
    def cards(self) -> tuple[Card, ...]:
        """The cards that this seat held."""
        return self.losses[0].cards


@dataclass(frozen=True, slots=True)
class Move:
    """Everything that one move did, hidden cards included.

    Attributes:
        seat: Who moved.
        card: The card played, or None if an illegal action cost the seat a life.
        action: The action played, or None likewise.
        total: The total after the play.
        drew: The card drawn, or None likewise.
        illegal: Whether the action given was illegal.
        reshuffled: Whether the pile was shuffled into a new stock.
        lost_lives: The seats that this move left stuck, in order. There can be several only where a
            hand plays on.
        gone_out: Those of them that lost their last life.
        shown: The cards of each of `lost_lives`.
        target: The seat that the card named, if it chose who plays next.
        hand_ended: Whether the move ended the hand.
    """

    seat: int
    card: Card | None
    action: int | None
    total: int
    drew: Card | None
    illegal: bool
    reshuffled: bool
    lost_lives: tuple[int, ...] = ()
    gone_out: tuple[int, ...] = ()
    shown: tuple[tuple[Card, ...], ...] = ()
    target: int | None = None
    hand_ended: bool = False

    @property
    def lost_life(self) -> int | None:
        """The first of `lost_lives`, or None."""
        return self.lost_lives[0] if self.lost_lives else None

    @property
    def went_out(self) -> int | None:
        """The first of `gone_out`, or None."""
        return self.gone_out[0] if self.gone_out else None

    @property
    def stuck_cards(self) -> tuple[Card, ...]:
        """The first of `shown`, or no cards."""
        return self.shown[0] if self.shown else ()


@dataclass(frozen=True, slots=True)
class Hand:
    """One hand of a replay, from its deal on.

    Attributes:
        dealt: The cards dealt to each seat.
        moves: Each `Move`, in order.
    """

    dealt: tuple[tuple[Card, ...], ...]
    moves: tuple[Move, ...]


def entries_in(logged: bytes) -> Iterator[Entry]:
    return _ENTRY.iter_unpack(logged)


def has_blanks(logged: bytes) -> bool:
    """Whether a log lacks a card dealt or drawn, as that of a game set up in mid-hand does."""
    return any(
        cards[0 if event == log.DEAL else log.DRAWN] == NO_CARD
        for event, _, _, _, _, cards in entries_in(logged)
        if event & log.EVENT_BITS in (log.DEAL, log.PLAY)
    )


def moves_in(logged: bytes, rules: Rules) -> list[Move]:
    if len(logged) == _ENTRY.size and logged[0] == log.PLAY:
        return [_plain_move(rules, logged)]
    groups: list[list[Entry]] = []
    for entry in entries_in(logged):
        if entry[0] & log.EVENT_BITS in (log.PLAY, log.FORFEIT):
            groups.append([entry])
        elif groups:
            groups[-1].append(entry)
    return [_move(rules, *group) for group in groups]


def hands_in(logged: bytes, rules: Rules, players: int) -> tuple[Hand, ...]:
    deals: list[tuple[int, list[tuple[Card, ...]]]] = []  # each with where it starts
    dealing = False
    for number, (event, seat, _, _, _, cards) in enumerate(entries_in(logged)):
        if event == log.DEAL:
            if not dealing:
                deals.append((number * _ENTRY.size, [()] * players))
            deals[-1][1][seat] = cards_from_codes(cards)
        dealing = event == log.DEAL
    ends = [start for start, _ in deals[1:]] + [len(logged)]
    return tuple(
        Hand(tuple(dealt), tuple(moves_in(logged[start:end], rules)))
        for (start, dealt), end in zip(deals, ends, strict=False)
    )


def _plain_move(rules: Rules, logged: bytes) -> Move:
    """Most moves are a play and nothing else."""
    _, seat, action, turn, total, cards = _ENTRY.unpack(logged)
    played, drew, target = (
        CARDS[cards[log.PLAYED]],
        CARDS[cards[log.DRAWN]],
        turn if rules.targets[action] else None,
    )
    return Move(seat, played, action, total, drew, False, False, target=target)


def _move(rules: Rules, first: Entry, *results: Entry) -> Move:
    event, seat, action, turn, total, cards = first
    played = event & log.EVENT_BITS == log.PLAY
    stuck = [entry for entry in results if entry[0] & log.EVENT_BITS == log.STUCK]
    losers = tuple([entry[1] for entry in stuck])
    gone_out = tuple([entry[1] for entry in stuck if entry[0] & log.WENT_OUT])
    shown = tuple([cards_from_codes(entry[-1]) for entry in stuck])
    return Move(
        seat=seat,
        card=CARDS[cards[log.PLAYED]] if played else None,
        action=action if played else None,
        total=total,
        drew=CARDS[cards[log.DRAWN]] if played else None,
        illegal=bool(event & log.ILLEGAL),
        reshuffled=bool(event & log.RESHUFFLED),
        lost_lives=losers,
        gone_out=gone_out,
        shown=shown,
        target=turn if played and rules.targets[action] else None,
        hand_ended=any(entry[0] == log.HAND_END for entry in results),
    )


class Seen(NamedTuple):
    """What everyone has seen of this hand and of the one before."""

    plays: tuple[Play, ...] = ()
    losses: tuple[Stuck, ...] = ()
    last_hand: HandEnd | None = None
    is_whole: bool = False  # the log did not begin in the middle of this hand


def seen_after(seen: Seen, logged: bytes, rules: Rules) -> Seen:
    """Read on through the entries that follow those already seen."""
    events = logged[:: _ENTRY.size]
    if (end := events.rfind(log.HAND_END)) >= 0:
        seen = _seen_in_hand(seen, logged[: end * _ENTRY.size], rules)
        if seen.is_whole:
            seen = seen._replace(last_hand=HandEnd(seen.plays, seen.losses))
    return _seen_in_hand(seen, logged[(end + 1) * _ENTRY.size :], rules)


def _seen_in_hand(seen: Seen, logged: bytes, rules: Rules) -> Seen:
    plays, losses, last_hand, is_whole = seen
    if (deal := logged[:: _ENTRY.size].rfind(log.DEAL)) >= 0:
        plays, losses, is_whole, logged = (), (), True, logged[deal * _ENTRY.size :]
    losses += losses_in(logged, len(plays))
    return Seen(plays + plays_in(logged, rules), losses, last_hand, is_whole)


def plays_in(hand: bytes, rules: Rules) -> tuple[Play, ...]:
    targets = rules.targets
    return tuple(
        [
            _play(seat, cards[log.PLAYED], action, total, turn if targets[action] else None)
            for event, seat, action, turn, total, cards in entries_in(hand)
            if event & log.EVENT_BITS == log.PLAY
        ]
    )


@functools.lru_cache(maxsize=2**16)
def _play(seat: int, card: int, action: int, total: int, target: int | None) -> Play:
    return Play(seat, CARDS[card], action, total, target)


def losses_in(hand: bytes, plays: int = 0) -> tuple[Stuck, ...]:
    losses = []
    for event, seat, _, _, _, cards in entries_in(hand):
        plays += event & log.EVENT_BITS == log.PLAY
        if event & log.EVENT_BITS == log.STUCK:
            losses.append(Stuck(seat, cards_from_codes(cards), plays))
    return tuple(losses)
