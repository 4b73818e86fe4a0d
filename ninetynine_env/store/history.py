"""Reading the engine's log: as moves with every card, and as the plays that everyone saw."""

import functools
import struct
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from ninetynine_env.core.limits import NO_CARD
from ninetynine_env.engine import log
from ninetynine_env.rules.cards import Card, CardSet
from ninetynine_env.rules.rules import Rules

_ENTRY = struct.Struct("=BBBBi8s")  # event, seat, action, turn, total, cards
Entry = tuple[int, int, int, int, int, bytes]


@dataclass(frozen=True, slots=True)
class Play:
    """A card played, as everyone at the table saw it.

    Attributes:
        seat: Who played it.
        card: The card. Of an exchange, the first.
        action: The action that played it.
        total: The total after it.
        target: The seat that it named, if it chose who plays next.
        exchanged: All the cards, if it exchanged a hand of dead ones.
    """

    seat: int
    card: Card
    action: int
    total: int
    target: int | None = None
    exchanged: tuple[Card, ...] = ()


@dataclass(frozen=True, slots=True)
class Stuck:
    """A player with no legal play.

    Attributes:
        seat: Who was stuck.
        cards: The cards that they showed.
        after: How many plays the hand had by then.
        lives: The lives that it cost them.
    """

    seat: int
    cards: tuple[Card, ...]
    after: int
    lives: int = 1


@dataclass(frozen=True, slots=True)
class Penalty:
    """All the lives that one play cost a seat, by landing on totals or passing them.

    Attributes:
        seat: Who lost them.
        cards: The cards that they laid on the pile if they went out, or else none.
        after: How many plays the hand had by then.
        lives: How many they lost.
    """

    seat: int
    cards: tuple[Card, ...]
    after: int
    lives: int


@dataclass(frozen=True, slots=True)
class HandEnd:
    """How a hand ended.

    Attributes:
        plays: Each `Play` of the hand, oldest first.
        losses: A `Stuck` for every seat that was stuck, in order.
        penalties: Each `Penalty` of the hand, in order.
    """

    plays: tuple[Play, ...]
    losses: tuple[Stuck, ...]
    penalties: tuple[Penalty, ...] = ()

    @property
    def stuck(self) -> int | None:
        """The first seat that was stuck, or None if a total ended the hand."""
        return self.losses[0].seat if self.losses else None

    @property
    def cards(self) -> tuple[Card, ...]:
        """The cards that this seat held."""
        return self.losses[0].cards if self.losses else ()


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
        gone_out: The seats that lost their last life, in order.
        shown: The cards of each of `lost_lives`.
        target: The seat that the card named, if it chose who plays next.
        hand_ended: Whether the move ended the hand.
        lives_lost: By seat, how many lives it lost, in any way.
        penalties: Each `Penalty` that the new total brought. Their `after` is 1.
        exchanged: The hand of dead cards that it laid on the pile, of which `card` is the first.
        redrawn: The hand drawn in their place, of which `drew` is the first.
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
    lives_lost: tuple[int, ...] = ()
    penalties: tuple[Penalty, ...] = ()
    exchanged: tuple[Card, ...] = ()
    redrawn: tuple[Card, ...] = ()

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
        turned_up: The cards turned up to start the total.
    """

    dealt: tuple[tuple[Card, ...], ...]
    moves: tuple[Move, ...]
    turned_up: tuple[Card, ...] = ()


def entries_in(logged: bytes) -> Iterator[Entry]:
    return _ENTRY.iter_unpack(logged)


def actions_in(logged: bytes) -> list[int | None]:
    """The action of each move, or None for a forfeit."""
    return [
        action if kind == log.PLAY else None
        for event, _, action, _, _, _ in entries_in(logged)
        if (kind := event & log.EVENT_BITS) in (log.PLAY, log.FORFEIT)
    ]


def has_blanks(logged: bytes) -> bool:
    """Whether a log lacks a card dealt or drawn, as that of a game set up in mid-hand does."""
    return any(
        cards[0 if event == log.DEAL else log.DRAWN] == NO_CARD
        for event, _, _, _, _, cards in entries_in(logged)
        if event & log.EVENT_BITS in (log.DEAL, log.PLAY)
    )


def moves_in(logged: bytes, rules: Rules, players: int) -> list[Move]:
    if len(logged) == _ENTRY.size and logged[0] == log.PLAY:
        return [_plain_move(rules, players, logged)]
    groups: list[list[Entry]] = []
    for entry in entries_in(logged):
        if entry[0] & log.EVENT_BITS in (log.PLAY, log.FORFEIT):
            groups.append([entry])
        elif groups:
            groups[-1].append(entry)
    return [_move(rules, players, *group) for group in groups]


def hands_in(logged: bytes, rules: Rules, players: int) -> tuple[Hand, ...]:
    deals: list[tuple[int, list[tuple[Card, ...]]]] = []  # each with where it starts
    dealing = False
    for number, (event, seat, _, _, _, cards) in enumerate(entries_in(logged)):
        if event == log.DEAL:
            if not dealing:
                deals.append((number * _ENTRY.size, [()] * players))
            deals[-1][1][seat] = rules.card_set.decode(cards)
        dealing = event == log.DEAL
    ends = [start for start, _ in deals[1:]] + [len(logged)]
    return tuple(
        Hand(
            tuple(dealt),
            tuple(moves_in(own, rules, players)),
            _cards_of(log.TURNED_UP, entries_in(own), rules),
        )
        for (start, dealt), end in zip(deals, ends, strict=False)
        if (own := logged[start:end])
    )


def _plain_move(rules: Rules, players: int, logged: bytes) -> Move:
    """Most moves are a play and nothing else."""
    _, seat, action, turn, total, codes = _ENTRY.unpack(logged)
    cards, target = rules.card_set.cards, turn if rules.targets[action] and turn != seat else None
    played, drew = cards[codes[log.PLAYED]], cards[codes[log.DRAWN]]
    return Move(
        seat, played, action, total, drew, False, False, (), (), (), target, False, (0,) * players
    )


def _move(rules: Rules, players: int, first: Entry, *results: Entry) -> Move:
    event, seat, action, turn, total, codes = first
    played, cards = event & log.EVENT_BITS == log.PLAY, rules.card_set.cards
    stuck, penalties = losses_among([first, *results], rules)
    lives_lost = [0] * players
    losses: list[Stuck | Penalty] = [*stuck, *penalties]
    for loss in losses:
        lives_lost[loss.seat] += loss.lives
    return Move(
        seat=seat,
        card=cards[codes[log.PLAYED]] if played else None,
        action=action if played else None,
        total=total,
        drew=cards[codes[log.DRAWN]] if played else None,
        illegal=bool(event & log.ILLEGAL),
        reshuffled=bool(event & log.RESHUFFLED),
        lost_lives=tuple([loss.seat for loss in stuck]),
        gone_out=tuple([entry[1] for entry in results if entry[0] & log.WENT_OUT]),
        shown=tuple([loss.cards for loss in stuck]),
        target=turn if played and rules.targets[action] and turn != seat else None,
        hand_ended=any(entry[0] == log.HAND_END for entry in results),
        lives_lost=tuple(lives_lost),
        penalties=penalties,
        exchanged=_cards_of(log.EXCHANGED, results, rules),
        redrawn=_cards_of(log.REDRAWN, results, rules),
    )


def _cards_of(event: int, entries: Iterable[Entry], rules: Rules) -> tuple[Card, ...]:
    return rules.card_set.decode(b"".join([entry[-1] for entry in entries if entry[0] == event]))


class Seen(NamedTuple):
    """What everyone has seen of this hand and of the one before."""

    plays: tuple[Play, ...] = ()
    losses: tuple[Stuck, ...] = ()
    penalties: tuple[Penalty, ...] = ()
    turned_up: tuple[Card, ...] = ()
    last_hand: HandEnd | None = None
    is_whole: bool = False  # the log did not begin in the middle of this hand


def seen_after(seen: Seen, logged: bytes, rules: Rules) -> Seen:
    """Read on through the entries that follow those already seen."""
    events = logged[:: _ENTRY.size]
    if (end := events.rfind(log.HAND_END)) >= 0:
        seen = _seen_in_hand(seen, logged[: end * _ENTRY.size], rules)
        if seen.is_whole:
            seen = seen._replace(last_hand=HandEnd(seen.plays, seen.losses, seen.penalties))
    return _seen_in_hand(seen, logged[(end + 1) * _ENTRY.size :], rules)


def _seen_in_hand(seen: Seen, logged: bytes, rules: Rules) -> Seen:
    if (deal := logged[:: _ENTRY.size].rfind(log.DEAL)) >= 0:
        seen, logged = Seen(last_hand=seen.last_hand, is_whole=True), logged[deal * _ENTRY.size :]
    entries, plays, turned = list(entries_in(logged)), list(seen.plays), seen.turned_up
    stuck, penalties = losses_among(entries, rules, len(plays))
    targets, card_set = rules.targets, rules.card_set
    for event, seat, action, turn, total, codes in entries:
        if event & log.EVENT_BITS == log.PLAY:
            target = turn if targets[action] and turn != seat else None
            plays.append(_play(seat, card_set, codes[log.PLAYED], action, total, target))
        elif event == log.EXCHANGED and plays:
            plays[-1] = replace(plays[-1], exchanged=card_set.decode(codes))
        elif event == log.TURNED_UP:
            turned += card_set.decode(codes)
    losses = seen.losses + stuck, seen.penalties + penalties
    return Seen(tuple(plays), *losses, turned, seen.last_hand, seen.is_whole)


@functools.lru_cache(maxsize=2**16)
def _play(
    seat: int, cards: CardSet, code: int, action: int, total: int, target: int | None
) -> Play:
    return Play(seat, cards.cards[code], action, total, target)


def losses_among(
    entries: Iterable[Entry], rules: Rules, plays: int = 0
) -> tuple[tuple[Stuck, ...], tuple[Penalty, ...]]:
    stuck, penalties = [], []
    for event, seat, more, _, _, codes in entries:
        if (kind := event & log.EVENT_BITS) == log.PLAY:
            plays += 1
        elif kind == log.STUCK:
            stuck.append(Stuck(seat, rules.card_set.decode(codes), plays, 1 + more))
        elif kind == log.PENALTY:
            penalties.append(Penalty(seat, rules.card_set.decode(codes), plays, 1 + more))
    return tuple(stuck), tuple(penalties)
