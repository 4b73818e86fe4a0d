"""A position as one seat knows it, in the engine's terms, for the search to start from."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ninetynine_agents.search.retracing import PublicHand, Turn, retraced
from ninetynine_env.core.arrays import Indices, Records
from ninetynine_env.core.bits import set_bits
from ninetynine_env.core.limits import MAX_KINDS, NO_CARD
from ninetynine_env.engine import log
from ninetynine_env.games.view import View, redacted_in
from ninetynine_env.rules.cards import CARD_CODES, Card, cards_from_codes
from ninetynine_env.rules.rules import Rules
from ninetynine_env.store import history
from ninetynine_env.store.history import Play, Stuck
from ninetynine_env.store.redacted import Unrecorded
from ninetynine_env.store.setups import Setups
from ninetynine_env.store.tables import tables_for

EARLIER_HANDS = 4  # that are read for the opponents' styles


@dataclass(frozen=True, eq=False)
class Position:
    """The seat to play, and all that it knows.

    In `state` the other hands are empty, and the stock is every unseen card. `turns` are this
    hand's so far, or None if they are not known.
    """

    rules: Rules
    state: Records
    turns: Sequence[Turn] | None = None
    logged: bytes = b""
    earlier: tuple[PublicHand, ...] = ()

    @functools.cached_property
    def seat(self) -> int:
        return int(self.state["turn"][0])

    @functools.cached_property
    def lives(self) -> tuple[int, ...]:
        return tuple(self.state["lives"][0, : self.state["num_players"][0]].tolist())

    @property
    def total(self) -> int:
        return int(self.state["total"][0])

    @property
    def hand(self) -> tuple[Card, ...]:
        return cards_from_codes(self.state["hands"][0, self.seat].tolist())

    @property
    def legal_actions(self) -> tuple[int, ...]:
        return set_bits(int(self.state["legal"][0]))

    @property
    def others_in_hand(self) -> list[int]:
        return [seat for seat in set_bits(int(self.state["playing"][0])) if seat != self.seat]

    @functools.cached_property
    def setups(self) -> Setups:
        return Setups(self.rules, len(self.lives), None)

    @functools.cached_property
    def unseen(self) -> Indices:
        """By kind."""
        return kinds_in(self.rules, self.state["cards"][0, : self.state["stock_size"][0]])


def tables_of(rules: Rules) -> Records:
    """Always one version's, so that each kernel is compiled once."""
    return tables_for(rules, 1)


def kinds_in(rules: Rules, codes: Sequence[int] | NDArray[np.uint8]) -> Indices:
    return np.bincount(tables_of(rules)["card_kind"][0, codes], minlength=MAX_KINDS)


@functools.lru_cache(maxsize=64)
def card_of_kind(rules: Rules) -> NDArray[np.uint8]:
    cards = np.full(MAX_KINDS, NO_CARD, np.uint8)
    firsts = [CARD_CODES[kind.cards[0]] for kind in rules.kinds]
    cards[tables_of(rules)["card_kind"][0, firsts]] = firsts
    return cards


def with_unseen_in_stock(rules: Rules, state: Records) -> Records:
    """One card stands for each kind, so that neither suits nor order change what is dealt."""
    game = state[0]
    own = game["hands"][game["turn"]]
    unseen = game["unplayed"] - kinds_in(rules, own[own != NO_CARD])
    stock = card_of_kind(rules).repeat(unseen)
    game["cards"][: len(stock)], game["stock_size"] = stock, len(stock)
    return state


def position_in(view: View) -> Position:
    state = redacted_in(view).record()
    hands = _hands_in(view)
    retracing = retraced(hands[-1]) if hands else None
    if retracing is not None:
        again, fields = retracing.state, ("total", "turn", "playing", "direction", "unplayed")
        if all(np.array_equal(again[name], state[name]) for name in fields):
            state = with_unseen_in_stock(view.rules, state)
            return Position(view.rules, state, retracing.turns, retracing.logged, hands[:-1])
    return Position(view.rules, with_unseen_in_stock(view.rules, state), earlier=hands[:-1])


def _hands_in(view: View) -> tuple[PublicHand, ...]:
    """The latest hands of the game, ending with this one."""
    if isinstance(view.history, Unrecorded):
        return ()
    parts: list[tuple[tuple[Play, ...], tuple[Stuck, ...]]] = [(view.history, view.losses)]
    logged = redacted_in(view).log()
    while logged and len(parts) <= EARLIER_HANDS and (ended := history.latest_hand(logged, True)):
        parts.append((history.plays_in(ended, view.rules), history.losses_in(ended)))
        logged = logged[: logged[:: log.ENTRY.itemsize].rfind(log.HAND_END) * log.ENTRY.itemsize]
    hands, lives, moves = [], view.lives, view.moves
    for plays, losses in parts:
        losers = [loss.seat for loss in losses]
        lives = tuple([left + losers.count(seat) for seat, left in enumerate(lives)])
        moves = max(moves - len(plays), 0)
        leader = next((loss.seat for loss in losses if not loss.after), None)
        leader = leader if leader is not None else plays[0].seat if plays else view.seat
        hands.append(PublicHand(view.rules, lives, moves, leader, tuple(plays), tuple(losses)))
    return tuple(reversed(hands))
