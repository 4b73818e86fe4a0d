"""A hand as everyone saw it, played over again with no hidden card."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ninetynine_env.core.arrays import Records
from ninetynine_env.core.limits import MAX_HAND, NO_CARD, NOBODY, REFUSE
from ninetynine_env.engine import entry_points, log
from ninetynine_env.engine.state import STATE
from ninetynine_env.errors import NinetyNineError
from ninetynine_env.rules.cards import CARD_CODES, Card
from ninetynine_env.rules.rules import Rules
from ninetynine_env.store.determinize import write_log
from ninetynine_env.store.history import Play, Stuck
from ninetynine_env.store.setups import Setups
from ninetynine_env.store.single import OneGame


@dataclass(frozen=True)
class PublicHand:
    """`lives` and `moves` are the game's at the deal."""

    rules: Rules
    lives: tuple[int, ...]
    moves: int
    leader: int
    plays: tuple[Play, ...] = ()
    losses: tuple[Stuck, ...] = ()

    def events(self) -> Iterator[Play | Stuck]:
        for count in range(len(self.plays) + 1):
            yield from (loss for loss in self.losses if loss.after == count)
            yield from self.plays[count : count + 1]


@dataclass(frozen=True, eq=False)
class Turn:
    """A play, or with no action a lost life; the cards that it showed; and the game before it."""

    seat: int
    action: int | None
    cards: tuple[Card, ...]
    before: Records
    logged: bytes


class Retracing:
    """The engine's game, in which a card is put into a hand just in time to be played."""

    def __init__(self, rules: Rules, lives: Sequence[int], moves: int, leader: int) -> None:
        self.turns: list[Turn] = []
        self._store = store = OneGame(Setups(rules, len(lives), None), REFUSE)
        self._rules = store.rules
        store.deal(0, leader, deals=False)
        store.tables = store.tables.copy()
        store.tables["card_actions"][0, NO_CARD] = 2**64 - 1  # a hidden card could be anything
        seats, game = [seat for seat, left in enumerate(lives) if left], self._game
        game["lives"][: len(lives)], game["moves"] = lives, moves
        game["seats_in"] = game["playing"] = sum(1 << seat for seat in seats)
        game["stock_size"] -= len(seats) * rules.hand_size
        game["dealing"], game["drawer"] = False, NOBODY
        write_log(store, np.array([(log.DEAL, leader, 0, leader, 0, NO_CARD)], log.ENTRY).tobytes())

    def copy(self) -> Self:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), turns=list(self.turns), _store=self._store.copy())
        return twin

    @property
    def _game(self) -> Any:
        return self._store.games[0]

    @property
    def stock_size(self) -> int:
        return int(self._game["stock_size"])

    @property
    def state(self) -> Records:
        return np.frombuffer(bytearray(self._store.games.tobytes()), STATE)

    @property
    def logged(self) -> bytes:
        return self._store.log_of(0)

    @property
    def turn(self) -> int:
        return int(self._game["turn"])

    @property
    def total(self) -> int:
        return int(self._game["total"])

    @property
    def has_ended(self) -> bool:
        return bool(self._game["hand_ended"] or self._game["over"])

    def unplayed(self, card: Card) -> int:
        """How many of a card's kind are in the stock or in any hand."""
        kind = self._store.tables["card_kind"][0, CARD_CODES[card]]
        return int(self._game["unplayed"][kind]) if self._rules.actions_of(card) else 0

    def fits(self, action: int) -> bool:
        rules, players = self._rules, int(self._game["playing"]).bit_count()
        room = rules.limit - self.total
        return rules.actions[action][1].fits(room) and rules.targets[action] < players

    def play(self, card: Card, action: int) -> None:
        if action not in self._rules.actions_of(card) or not self.fits(action):
            raise _impossible()
        self._show((card,), action)
        self._game["stock_size"] -= 1
        self._game["drawer"] = NOBODY

    def lose(self, cards: tuple[Card, ...]) -> None:
        if len(cards) != self._rules.hand_size:
            raise _impossible()
        self._show(cards, None)
        self._game["moves"] -= 1  # the engine took it for a forfeit, which is a move

    def _show(self, cards: tuple[Card, ...], action: int | None) -> None:
        store, kinds = self._store, [self._rules.actions_of(card) for card in cards]
        if self.has_ended or any(
            self.unplayed(card) < kinds.count(kind) for card, kind in zip(cards, kinds, strict=True)
        ):
            raise _impossible()
        self.turns.append(Turn(self.turn, action, cards, self.state, self.logged))
        self._game["hands"][self.turn, : len(cards)] = [CARD_CODES[card] for card in cards]
        slot = MAX_HAND if action is None else 0
        entry_points.play_without_drawing(
            store.games, store.tables, store.logs, action or 0, slot, False
        )
        store.settle()


def retraced(hand: PublicHand) -> Retracing | None:
    """None unless the plays follow from the deal, which they do not if some are missing."""
    if not (0 <= hand.leader < len(hand.lives) and hand.lives[hand.leader]):
        return None
    retracing = Retracing(hand.rules, hand.lives, hand.moves, hand.leader)
    try:
        for event in hand.events():
            if event.seat != retracing.turn:
                return None
            if isinstance(event, Stuck):
                retracing.lose(event.cards)
                continue
            retracing.play(event.card, event.action)
            if event.total != retracing.total:
                return None
    except NinetyNineError:
        return None
    return retracing


def _impossible() -> NinetyNineError:
    return NinetyNineError("These cards cannot have been played here.")
