"""A store of one game, tuned to move it one call at a time."""

from typing import Any

import numpy as np

from ninetynine_env.core.arrays import NO_LUCK, Floats, Masks
from ninetynine_env.core.bits import set_bits
from ninetynine_env.core.compiling import Direct
from ninetynine_env.core.limits import MAX_HAND, NOBODY, REFUSE
from ninetynine_env.engine import entry_points
from ninetynine_env.engine.entry_points import LOST_LIFE, OVER, WAS_ILLEGAL
from ninetynine_env.engine.log import ENTRIES_A_MOVE
from ninetynine_env.engine.play import ANY_SLOT
from ninetynine_env.engine.state import CLOCKWISE
from ninetynine_env.errors import NinetyNineError, whole_number
from ninetynine_env.rules.cards import Card, spelt
from ninetynine_env.rules.rules import Rules
from ninetynine_env.store.history import Move, Penalty, Stuck, entries_in, losses_among, moves_in
from ninetynine_env.store.options import illegal_action
from ninetynine_env.store.setups import Setups
from ninetynine_env.store.store import Deck, Store

__all__ = ["LOST_LIFE", "OVER", "WAS_ILLEGAL", "OneGame", "ScriptedGame"]

_NO_OBSERVATION, _NO_MASK = np.empty(0, np.float32), np.empty(0, np.int8)
_MOVE, _OBSERVE = Direct(entry_points.move_one), Direct(entry_points.observe)
_WRITE_REWARDS, _INT64 = Direct(entry_points.write_rewards), np.int64


class OneGame(Store):
    """`turn` and `legal` are copies of two fields of the state, which are slow to read."""

    def __init__(self, setups: Setups, on_illegal: int) -> None:
        super().__init__(1, setups, history=True)
        self.on_illegal = on_illegal
        self.turn = self.legal = 0
        self.rules = setups.rule_sets[0]

    def deal(
        self, seed: int, first_player: int | None, deck: Deck | None = None, deals: bool = True
    ) -> None:
        self.start(self.all, np.array([seed], np.uint64), first_player, deck, deals)
        self.rules = self.rules_of(0)
        self.settle()

    def settle(self) -> None:
        """Catch up with a change to the state that `move` did not make."""
        self.turn, self.legal = self.field("turn"), self.field("legal")
        if self.field("logged") + ENTRIES_A_MOVE > self.logs.shape[1]:
            self.lengthen_logs()

    def field(self, name: str) -> int:
        return int(self.games[name].item())

    def seat_in(self, name: str) -> int | None:
        seat = self.field(name)
        return None if seat == NOBODY else seat

    @property
    def num_players(self) -> int:
        return self.field("num_players")

    @property
    def seed(self) -> int:
        return self.field("seed")

    @property
    def total(self) -> int:
        return self.field("total")

    @property
    def direction(self) -> int:
        return 1 if self.field("direction") == CLOCKWISE else -1

    @property
    def winner(self) -> int | None:
        return self.seat_in("winner")

    @property
    def lives(self) -> tuple[int, ...]:
        return tuple(self.games["lives"][0, : self.field("num_players")].tolist())

    @property
    def hands(self) -> tuple[tuple[Card, ...], ...]:
        rows = self.games["hands"][0, : self.field("num_players")]
        return tuple(map(self.rules.card_set.decode, rows.tolist()))

    @property
    def truncated(self) -> bool:
        return bool(self.field("over")) and self.seat_in("winner") is None

    def move(
        self,
        action: Any,
        card: Card | str | None = None,
        observation: Floats = _NO_OBSERVATION,
        mask: Masks = _NO_MASK,
    ) -> int:
        """Play and draw, and fill any arrays for the next seat. Returns the engine's news."""
        if type(action) is not int:
            action = int(action) if type(action) is _INT64 else self.checked(action, card)[0]
        if card is None and action >= 0 and self.legal >> action & 1:
            slot = ANY_SLOT
        else:
            action, slot = self.checked(action, card)
        self.turn, self.legal, news = _MOVE[self.setups.version](
            self.games, self.tables, self.logs, action, slot, self.on_illegal, observation, mask
        )
        if news and news & entry_points.LOG_FULL:
            self.lengthen_logs()
        return news  # type: ignore[no-any-return]

    def move_and_tell(self, action: Any, card: Card | str | None) -> Move:
        with self.lock:
            start = self.field("logged")
            self.move(action, card)
            return moves_in(self.log_of(0, start), self.rules, self.num_players)[0]

    def checked(self, action: Any, card: Card | str | None) -> tuple[int, int]:
        """The action as the engine takes it, and the slot of its card."""
        if not self.legal:
            raise NinetyNineError("The game is over, so nobody can play. Start a new one.")
        action = whole_number("action", action, 0, self.setups.num_actions - 1)
        card = None if card is None else self.rules.card_set.parse(card)
        if not self.legal >> action & 1:
            if self.on_illegal == REFUSE:
                raise illegal_action(self.rules, action, self.field("total"), self.legal)
            return action, ANY_SLOT
        if card is None:
            return action, ANY_SLOT
        hand = self.hands[self.turn]
        if card not in hand:
            raise NinetyNineError(f"Seat {self.turn} holds {spelt(hand)}, and no {card}.")
        if action not in (*self.rules.actions_of(card), self.rules.exchange):
            raise NinetyNineError(
                f"Action {action} plays {self.rules.action_name(action)}, not {card}."
            )
        return action, hand.index(card)

    def rows_of(self, seat: int) -> tuple[Floats, Masks]:
        """One seat's observation and mask, in new arrays."""
        setups = self.setups
        rows = np.empty((1, setups.observation_size), np.float32)
        masks = np.empty((1, setups.num_actions), np.int8)
        _OBSERVE[setups.version](
            0, 1, self.games, self.tables, self.all, seat, rows, masks, NO_LUCK
        )
        return rows[0], masks[0]

    def rewards(self, scheme: int) -> list[float]:
        """What the latest move paid each seat."""
        rewards = np.empty(self.field("num_players"))
        _WRITE_REWARDS[0](self.games, scheme, rewards)
        return list(rewards.tolist())


class ScriptedGame(OneGame):
    """Replays and chance nodes use this: `draw` while there is a `drawer`, else `play`."""

    def __init__(
        self, rules: Rules, num_players: int, first_player: int, version: int | None = None
    ) -> None:
        super().__init__(Setups(rules, num_players, version), REFUSE)
        self.deal(0, first_player, deals=False)

    @property
    def drawer(self) -> int | None:
        """The seat that is owed a card."""
        return self.seat_in("drawer")

    @property
    def dealing(self) -> bool:
        """Whether the card owed is part of a deal."""
        return bool(self.field("dealing"))

    @property
    def stock(self) -> tuple[Card, ...]:
        return self.rules.card_set.decode(self._stock_codes())

    @property
    def in_hand(self) -> tuple[int, ...]:
        return set_bits(self.field("playing"))

    @property
    def hand_number(self) -> int:
        return self.field("hand_number")

    @property
    def losers(self) -> list[int]:
        """The seats that the latest move left stuck, known before the next hand is dealt."""
        losers = self.games["losers"][0, : self.field("num_losers")].tolist()
        return [seat for seat in losers if self.field("stuck") >> seat & 1]

    @property
    def turning(self) -> bool:
        """Whether the card owed is to be turned up."""
        return bool(self.field("turning"))

    @property
    def owed_in_deal(self) -> tuple[int, int]:
        """The cards still to be dealt to the leader, and to the others."""
        size, hands = self.rules.hand_size, self.hands
        own = size - len(hands[self.turn])
        return own, sum(size - len(hands[seat]) for seat in self.in_hand) - own

    def play(self, action: int, card: Card | None = None, illegal: bool = False) -> None:
        """`illegal` notes that the card stood in for an illegal action."""
        self._check_nothing_is_owed()
        self._play(*self.checked(action, card), illegal)

    def forfeit(self) -> None:
        """The seat to play loses a life, as for an illegal action."""
        self._check_nothing_is_owed()
        if not self.legal:
            raise NinetyNineError("The game is over, so nobody can play.")
        self._play(0, MAX_HAND, True)

    def draw(self, card: Card) -> tuple[tuple[Stuck, ...], tuple[Penalty, ...]]:
        """Gives the lives that were lost once the card had been drawn."""
        if self.drawer is None:
            raise NinetyNineError(f"Nobody is owed a card, so {card} cannot be drawn.")
        position = self._stock_codes().find(self.rules.card_set.codes[card])
        if position < 0:
            raise NinetyNineError(f"{card} is not in the stock.")
        start, was_dealing = self.field("logged"), self.dealing
        entry_points.draw(self.games, self.tables, self.logs, position)
        self.settle()
        if was_dealing and not (self.dealing or self.legal):
            raise NinetyNineError("This deal leaves the leader no legal play, so it is made again.")
        return losses_among(entries_in(self.log_of(0, start)), self.rules)

    def _play(self, action: int, slot: int, illegal: bool) -> None:
        entry_points.play_without_drawing(self.games, self.tables, self.logs, action, slot, illegal)
        self.settle()

    def _stock_codes(self) -> bytes:
        return self.games["cards"][0, : self.field("stock_size")].tobytes()

    def _check_nothing_is_owed(self) -> None:
        if self.drawer is not None:
            raise NinetyNineError(f"Seat {self.drawer} must draw a card first.")
