"""A game at one moment, as plain data to draw."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Self, TypeVar

from ninetynine_cli.game_setup import SeatLabel
from ninetynine_env.games.choices import Choice, option_label, seats_after
from ninetynine_env.games.game import Game
from ninetynine_env.rules.cards import Card
from ninetynine_env.rules.rules import Rules
from ninetynine_env.store.history import Move

Entry = TypeVar("Entry")


@dataclass(frozen=True)
class Moment:
    """All of it comes from the engine: from the game, or from its report of a move."""

    rules: Rules
    seats: tuple[SeatLabel, ...]
    hand_number: int
    lives: tuple[int, ...]
    hands: tuple[tuple[Card | None, ...], ...]  # None is face down; a stuck seat's are as shown
    in_hand: tuple[int, ...]
    to_play: int | None
    total: int
    direction: int
    stock_size: int
    pile: tuple[Card, ...]
    last_plays: tuple[Choice | None, ...]  # by seat, in this hand
    drawn: tuple[int | None, ...]  # by seat: the place in its hand of the card drawn last
    gone_out: tuple[int, ...] = ()  # in order, in the whole game
    stuck: tuple[int, ...] = ()  # in order, in this hand
    move: Move | None = None  # the one that led here
    hand_over: bool = False

    @classmethod
    def dealt(cls, game: Game, seats: tuple[SeatLabel, ...]) -> Self:
        view, nothing = game.view(0), (None,) * len(seats)
        return cls(
            game.rules,
            seats,
            1,
            game.lives,
            game.hands,
            view.in_hand,
            game.to_play,
            game.total,
            game.direction,
            view.stock_size,
            view.pile,
            last_plays=nothing,
            drawn=nothing,
        )

    def next_hand(self, game: Game) -> Self:
        dealt = self.dealt(game, self.seats)
        return replace(dealt, hand_number=self.hand_number + 1, gone_out=self.gone_out)

    def after(self, move: Move, game: Game) -> Self:
        """`game` has just made the move."""
        moment = replace(
            self if move.card is None else self._played(move),
            lives=game.lives,
            total=move.total,
            gone_out=self.gone_out + move.gone_out,
            stuck=self.stuck + move.lost_lives,
            move=move,
        )
        # The engine deals the next hand within the move that ends one. People need to see the end.
        if move.hand_ended:
            return replace(moment, to_play=None, hand_over=True)
        view = game.view(0)
        return replace(
            moment,
            in_hand=view.in_hand,
            to_play=game.to_play,
            direction=game.direction,
            stock_size=view.stock_size,
            pile=view.pile,
        )

    def seen_by(self, viewer: int) -> Self:
        """With every hand face down but the viewer's and those of stuck players."""
        hands = tuple(
            hand if seat in (viewer, *self.stuck) else (None,) * len(hand)
            for seat, hand in enumerate(self.hands)
        )
        move = self.move
        if move is not None and move.seat != viewer:
            move = replace(move, drew=None)
        return replace(self, hands=hands, move=move)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(seat.name for seat in self.seats)

    @property
    def just_stuck(self) -> tuple[int, ...]:
        return () if self.move is None else self.move.lost_lives

    def place_of(self, seat: int) -> int | None:
        """Where a seat has finished, from 1, once that is settled."""
        if seat in self.gone_out:
            return len(self.seats) - self.gone_out.index(seat)
        return 1 if len(self.gone_out) == len(self.seats) - 1 else None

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
        assert move.card is not None
        assert move.action is not None
        seat, label = move.seat, option_label(self.rules, move.action)
        choice = Choice(move.card, move.action, label, move.total, True, move.target)
        place = self.hands[seat].index(move.card)
        return replace(
            self,
            hands=_with(self.hands, seat, _with(self.hands[seat], place, move.drew)),
            pile=(*self.pile, move.card),
            last_plays=_with(self.last_plays, seat, choice),
            drawn=_with(self.drawn, seat, place),
        )


def _with(entries: tuple[Entry, ...], place: int, entry: Entry) -> tuple[Entry, ...]:
    return (*entries[:place], entry, *entries[place + 1 :])
