"""What there is to see at a table, apart from how it is drawn."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self, TypeVar

from ninetynine_env.core.limits import FIRST_OF_TWO
from ninetynine_env.games.choices import Choice, options_of, seats_after
from ninetynine_env.games.game import Game
from ninetynine_env.games.view import View
from ninetynine_env.rules.cards import Card
from ninetynine_env.rules.rules import Rules
from ninetynine_env.store.history import Move, Play

Hands = tuple[tuple[Card | None, ...], ...]  # by seat; None lies face down
Entry = TypeVar("Entry")


@dataclass(frozen=True)
class TableState:
    """The render modes and the terminal game all draw this. It holds no rule of the game."""

    rules: Rules
    names: tuple[str, ...]
    lives: tuple[int, ...]
    hands: Hands
    in_hand: tuple[int, ...]
    to_play: int | None
    total: int
    direction: int
    stock_size: int
    pile: tuple[Card, ...]
    plays: tuple[Play, ...]  # in this hand
    plays_owed: int = 0
    turned_up: tuple[Card, ...] = ()
    # A view does not tell the rest. It is kept by following a game from its deal, with `after`.
    start: int = 0  # the total at the deal
    hand_number: int = 1
    drawn: dict[int, int] = field(default_factory=dict)  # by seat: the place of its newest card
    gone_out: tuple[int, ...] = ()  # in order, in the whole game
    stuck: tuple[int, ...] = ()  # in order, in this hand; their cards stay on show
    move: Move | None = None  # the one that led here
    opened_two: bool = False  # whether that was the first of two plays, and kept the turn

    @classmethod
    def of(cls, view: View, names: Sequence[str], hands: Hands | None = None) -> Self:
        """Without `hands`, all but the view's own lie face down."""
        seats, backs = range(len(names)), (None,) * view.rules.hand_size
        hands = hands or tuple(view.hand if seat == view.seat else backs for seat in seats)
        return cls(
            view.rules,
            tuple(names),
            view.lives,
            tuple(hands[seat] if seat in view.in_hand else () for seat in seats),
            view.in_hand,
            view.to_play,
            view.total,
            view.direction,
            view.stock_size,
            view.pile,
            view.history,
            view.plays_owed,
            view.turned_up,
            view.total,
        )

    def next_hand(self, game: Game) -> Self:
        dealt = self.of(game.view(0), self.names, game.hands)
        return replace(dealt, hand_number=self.hand_number + 1, gone_out=self.gone_out)

    def after(self, move: Move, game: Game) -> Self:
        """`game` has just made the move."""
        table = replace(
            self._played(move),
            lives=game.lives,
            total=move.total,
            gone_out=self.gone_out + move.gone_out,
            stuck=self.stuck + move.lost_lives,
            move=move,
        )
        for penalty in move.penalties:
            if penalty.cards:
                table = replace(table, hands=_with(table.hands, penalty.seat, ()))
        # The engine deals the next hand within the move that ends one. People need to see the end.
        if move.hand_ended:
            return replace(table, to_play=None, plays_owed=0)
        view = game.view(0)
        return replace(
            table,
            in_hand=view.in_hand,
            to_play=view.to_play,
            direction=view.direction,
            stock_size=view.stock_size,
            pile=view.pile,
            plays_owed=view.plays_owed,
        )

    def seen_by(self, viewer: int | None) -> Self:
        """With every hand face down but the viewer's and those of stuck players."""
        hands = tuple(
            hand if seat in (viewer, *self.stuck) else (None,) * len(hand)
            for seat, hand in enumerate(self.hands)
        )
        move = self.move
        if move is not None and move.seat != viewer:
            move = replace(move, drew=None, redrawn=())
        return replace(self, hands=hands, move=move)

    @property
    def hand_over(self) -> bool:
        return self.move is not None and self.move.hand_ended

    @property
    def just_stuck(self) -> tuple[int, ...]:
        return () if self.move is None else self.move.lost_lives

    @property
    def has_news(self) -> bool:
        """Whether the latest move cost lives or ended the hand."""
        return self.move is not None and (any(self.move.lives_lost) or self.move.hand_ended)

    @property
    def direction_name(self) -> str:
        return "clockwise" if self.direction > 0 else "anticlockwise"

    def sits_out(self, seat: int) -> bool:
        """Whether it has a life, and waits for the next hand."""
        return self.lives[seat] > 0 and seat not in self.in_hand

    def options(self, card: Card, seat: int | None = None) -> tuple[Choice, ...]:
        """Of a card that `seat` holds, or else the seat to play."""
        owed = self.plays_owed if seat in (None, self.to_play) else 0
        return options_of(self.rules, self.total, card, owed)

    def is_barred(self, card: Card | None, seat: int | None = None) -> bool:
        """Whether a card can be seen to have no legal play at this total."""
        return card is not None and not any(choice.legal for choice in self.options(card, seat))

    def must_exchange(self, seat: int) -> bool:
        """Whether a seat can be seen to hold only dead cards, which it may exchange."""
        rules, hand = self.rules, self.hands[seat]
        return rules.exchange is not None and all(card and rules.is_dead(card) for card in hand)

    def totals_made(self, card: Card, seat: int | None = None) -> list[int]:
        """Those of a card's legal plays or, if it is barred, its nearest miss."""
        options = self.options(card, seat)
        legal = dict.fromkeys(choice.total for choice in options if choice.legal)
        return list(legal) or [min(choice.total for choice in options)]

    def last_play(self, seat: int) -> Play | None:
        return next((play for play in reversed(self.plays) if play.seat == seat), None)

    def place_of(self, seat: int) -> int | None:
        """Where a seat has finished, from 1, once that is settled."""
        if seat in self.gone_out:
            return len(self.names) - self.gone_out.index(seat)
        return 1 if self.lives[seat] == sum(self.lives) else None

    def order_of_play(self, first: int) -> list[int]:
        """The seats still in the hand, going round from `first`."""
        return [first] * (first in self.in_hand) + seats_after(first, self.direction, self.in_hand)

    def unseen_escapes(self) -> dict[str, tuple[int, int]]:
        """For each kind of escape: how many are neither face up nor on the pile, of how many."""
        held = (card for seat in self.in_hand for card in self.hands[seat] if card is not None)
        deck = Counter(self.rules.deck)
        unseen = deck - Counter((*held, *self.pile))
        counts = {}
        for kind in self.rules.kinds:
            if self.rules.is_escape(kind.cards[0]):
                left = sum(unseen[card] for card in kind.cards)
                counts[kind.name] = left, sum(deck[card] for card in kind.cards)
        return counts

    def _played(self, move: Move) -> Self:
        if move.card is None or move.action is None:  # a forfeit
            return self
        seat, place = move.seat, self.hands[move.seat].index(move.card)
        play = Play(seat, move.card, move.action, move.total, move.target, move.exchanged)
        return replace(
            self,
            hands=_with(
                self.hands, seat, move.redrawn or _with(self.hands[seat], place, move.drew)
            ),
            pile=(*self.pile, *(move.exchanged or [move.card])),
            plays=(*self.plays, play),
            drawn=self.drawn | {seat: place},
            opened_two=self.plays_owed == FIRST_OF_TWO
            and not self.rules.actions[move.action][1].passes_debt,
        )


def _with(entries: tuple[Entry, ...], place: int, entry: Entry) -> tuple[Entry, ...]:
    return (*entries[:place], entry, *entries[place + 1 :])
