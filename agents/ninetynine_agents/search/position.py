"""A position as the seat to play knows it, for the search to start from."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

from ninetynine_env.core.arrays import Indices
from ninetynine_env.games.view import View, redacted_in
from ninetynine_env.rules.cards import Card
from ninetynine_env.rules.rules import Rules
from ninetynine_env.store.public_hands import PublicGame, PublicHand, PublicTurn, public_hands
from ninetynine_env.store.redacted import Redacted
from ninetynine_env.store.setups import Setups
from ninetynine_env.store.tables import kind_numbers

EARLIER_HANDS = 4  # that are read for the opponents' styles
Turns: TypeAlias = Sequence[tuple[PublicTurn, Redacted]]  # each with the game before it


@dataclass(frozen=True, eq=False)
class Position:
    """`turns` are this hand's so far, or None if they are not known."""

    view: Redacted
    turns: Turns | None = None
    earlier: Sequence[PublicHand] = ()

    @property
    def rules(self) -> Rules:
        return self.view.rules

    @property
    def seat(self) -> int:
        return self.view.seat

    @functools.cached_property
    def lives(self) -> tuple[int, ...]:
        return self.view.lives()

    @property
    def total(self) -> int:
        return self.view.total()

    @property
    def hand(self) -> tuple[Card, ...]:
        return self.view.hand()

    @property
    def legal_actions(self) -> tuple[int, ...]:
        return self.view.legal_actions()

    @property
    def others_in_hand(self) -> list[int]:
        return [seat for seat in self.view.in_hand() if seat != self.seat]

    @functools.cached_property
    def setups(self) -> Setups:
        return Setups(self.rules, len(self.lives), None)

    @functools.cached_property
    def unseen(self) -> Indices:
        """By kind."""
        return self.view.unplayed() - kind_numbers(self.rules).counts(self.hand)


def position_in(view: View) -> Position:
    """The games that are dealt from it keep the history of this hand alone."""
    known = redacted_in(view)
    *earlier, hand = public_hands(known, EARLIER_HANDS + 1)
    if game := PublicGame.after(hand):
        again = game.view_holding(view.hand)
        if _table(again) == _table(known):
            return Position(known._replace(past=again.past), game.turns, earlier)
    return Position(known._replace(past=None), None, earlier)


def _table(view: Redacted) -> tuple[object, ...]:
    return (
        view.seat,
        view.total(),
        view.in_hand(),
        view.direction(),
        view.plays_owed(),
        view.unplayed().tolist(),
    )
