"""A game's hands as everyone at the table saw them, and playing one again with no hidden card."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from ninetynine_env.core.limits import MAX_HAND, NO_CARD, NOBODY, REFUSE
from ninetynine_env.engine import entry_points, log
from ninetynine_env.rules.cards import Card
from ninetynine_env.rules.deals import turned_total
from ninetynine_env.rules.rules import Rules
from ninetynine_env.store.history import entries_in
from ninetynine_env.store.redacted import Redacted
from ninetynine_env.store.setups import Setups
from ninetynine_env.store.single import OneGame
from ninetynine_env.store.tables import kind_numbers

_EVERY_ACTION = 2**64 - 1


class PublicTurn(NamedTuple):
    """A play, or with no action a stuck player, and the cards that it showed."""

    seat: int
    action: int | None
    cards: tuple[Card, ...]
    reshuffled: bool = False
    drawn_before: int = 0  # that reshuffle, in an exchange
    laid_down: tuple[tuple[int, tuple[Card, ...]], ...] = ()  # by those whom a penalty put out


class PublicHand(NamedTuple):
    """`lives` and `moves` are the game's at the deal."""

    rules: Rules
    lives: tuple[int, ...]
    moves: int
    leader: int | None  # None if the log lacks the deal
    turns: tuple[PublicTurn, ...]
    has_forfeit: bool  # a life was lost for an illegal action, and not for being stuck
    turned_up: tuple[Card, ...] = ()


def public_hands(view: Redacted, most: int | None = None) -> list[PublicHand]:
    """The latest hands in a view's log, oldest first. The last is the one in progress."""
    rules, lives, moves, logged = view.rules, view.lives(), view.moves(), view.log() or b""
    events, size = logged[:: log.ENTRY.itemsize], log.ENTRY.itemsize
    hands: list[PublicHand] = []
    stop = len(events if view.to_play() is not None else events.removesuffix(bytes([log.HAND_END])))
    while len(hands) != most and stop >= 0:
        start = events.rfind(log.HAND_END, 0, stop) + 1
        hands.append(_hand_in(logged[start * size : stop * size], rules, lives, moves))
        lives, moves = hands[-1].lives, hands[-1].moves
        stop = start - 1
    return hands[::-1]


def _hand_in(logged: bytes, rules: Rules, lives_after: Sequence[int], moves: int) -> PublicHand:
    turns: list[PublicTurn] = []
    turned: tuple[Card, ...] = ()
    lives, leader, has_forfeit = list(lives_after), None, False
    for event, seat, action, turn, _, codes in entries_in(logged):
        kind, cards = event & log.EVENT_BITS, rules.card_set.decode(codes)
        if kind == log.DEAL:
            leader = turn
        elif kind == log.TURNED_UP:
            turned += cards
        elif kind == log.FORFEIT:
            has_forfeit = True
        elif kind == log.PLAY:
            turns.append(PublicTurn(seat, action, cards[:1], bool(event & log.RESHUFFLED)))
            moves -= 1
        elif kind == log.STUCK:
            turns.append(PublicTurn(seat, None, cards))
        elif event == log.EXCHANGED and turns:
            turns[-1] = turns[-1]._replace(cards=cards, drawn_before=action)
        elif kind == log.PENALTY and cards and turns:
            turns[-1] = turns[-1]._replace(laid_down=(*turns[-1].laid_down, (seat, cards)))
        if kind in (log.STUCK, log.PENALTY):
            lives[seat] += 1 + action
    return PublicHand(rules, tuple(lives), max(moves, 0), leader, tuple(turns), has_forfeit, turned)


class PublicGame:
    """The engine's game, in which a card is put into a hand just in time to be played.

    `turns` holds each turn so far, with the game as it stood before it.
    """

    def __init__(
        self,
        rules: Rules,
        lives: Sequence[int],
        leader: int,
        moves: int = 0,
        turned_up: Sequence[Card] = (),
    ) -> None:
        self.turns: list[tuple[PublicTurn, Redacted]] = []
        self._store = store = OneGame(Setups(rules, len(lives), None), REFUSE)
        self.rules, self._kinds = store.rules, kind_numbers(store.rules)
        open_position(store, lives, leader)
        store.tables = store.tables.copy()
        # A hidden card could be anything, so the engine must find nobody stuck.
        store.tables["card_actions"][0, NO_CARD] = _EVERY_ACTION
        store.tables["allowed"], store.tables["may_open"] = _EVERY_ACTION, _EVERY_ACTION
        store.games["moves"] = moves
        store.games["stock_size"] -= sum(map(bool, lives)) * rules.hand_size
        if turned_up:
            kind = next(own for own in rules.kinds if turned_up[-1] in own.cards)
            self.skip_to(turned_total(kind, rules.limit), turned_up)

    @classmethod
    def after(cls, hand: PublicHand) -> Self | None:
        """None unless the turns follow from a deal, which those of a set-up position may not."""
        if hand.leader is None or not hand.lives[hand.leader]:
            return None
        game = cls(hand.rules, hand.lives, hand.leader, hand.moves, hand.turned_up)
        for turn in hand.turns:
            if not game._allows(turn):
                return None
            game.show(turn.cards, turn.action, turn.laid_down)
        return game

    def copy(self) -> Self:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), turns=list(self.turns), _store=self._store.copy())
        return twin

    @property
    def to_play(self) -> int:
        return self._store.field("turn")

    @property
    def total(self) -> int:
        return self._store.total

    @property
    def plays_owed(self) -> int:
        return self._store.field("owed")

    @property
    def lives(self) -> tuple[int, ...]:
        return self._store.lives

    @property
    def stock_size(self) -> int:
        return self._store.field("stock_size")

    @property
    def has_ended(self) -> bool:
        return bool(self._store.field("hand_ended") or self._store.field("over"))

    def unplayed(self, card: Card) -> int:
        """How many of a card's kind are in the stock or in any hand."""
        return int(self._store.games["unplayed"][0, self._kinds.of(card)])

    def fits(self, action: int) -> bool:
        rules, players = self.rules, self._store.field("playing").bit_count()
        has_room = rules.actions[action][1].fits(
            rules.limit - self.total, rules.limit, self.plays_owed
        )
        return has_room and rules.targets[action] < players

    def show(
        self,
        cards: tuple[Card, ...],
        action: int | None,
        laid_down: tuple[tuple[int, tuple[Card, ...]], ...] = (),
    ) -> None:
        """The seat to play plays these cards, or with no action is stuck with them."""
        store, seat, left = self._store, self.to_play, self.stock_size
        reshuffles = action is not None and left < len(cards)
        turn = PublicTurn(seat, action, cards, reshuffles, left, laid_down)
        self.turns.append((turn, store.redacted(store.all)[0]))
        _hand_to(store, seat, cards)
        records = store.games, store.tables, store.logs
        if action is None:
            entry_points.play_without_drawing(*records, 0, MAX_HAND, False)
            store.games["moves"] -= 1  # the engine took it for a forfeit, which is a move
        else:
            entry_points.play_without_drawing(*records, action, 0, False)
            for number in range(len(cards)):
                # Penalties follow the last draw, which is a blank unless the mover lays it down.
                for loser, shown in laid_down if number == len(cards) - 1 else ():
                    _hand_to(store, loser, shown)
                drawn = store.games["hands"][0, seat, store.field("gap")]
                store.games["cards"][0, self.stock_size - 1] = drawn
                entry_points.draw(*records, self.stock_size - 1)
        store.settle()

    def skip_to(self, total: int, pile: Sequence[Card], plays_owed: int = 0) -> None:
        """In place of turns that are not known."""
        lay_pile(self._store, total, pile)
        self._store.games["stock_size"] -= len(pile)
        self._store.games["owed"] = plays_owed

    def view_holding(self, cards: Sequence[Card]) -> Redacted:
        """That of the seat to play, which these cards may leave stuck."""
        store = self._store.copy()
        _hand_to(store, self.to_play, cards)
        entry_points.recount(store.games, store.setups.any_tables)
        return store.redacted(store.all)[0]

    def _allows(self, turn: PublicTurn) -> bool:
        kinds = self._kinds.of_all(turn.cards)
        return (
            turn.seat == self.to_play
            and not self.has_ended
            and all(self.unplayed(card) >= kinds.count(self._kinds.of(card)) for card in turn.cards)
            and (turn.action is None or self.fits(turn.action))
        )


def _hand_to(store: OneGame, seat: int, cards: Sequence[Card]) -> None:
    store.games["hands"][0, seat, : len(cards)] = store.rules.card_set.encode(cards)


def open_position(store: OneGame, lives: Sequence[int], leader: int) -> None:
    """Begin a hand in which nobody holds a card yet."""
    store.deal(0, leader, deals=False)
    game = store.games
    game["dealing"], game["drawer"], game["lives"][0, : len(lives)] = False, NOBODY, lives
    game["seats_in"] = game["playing"] = sum(1 << seat for seat, left in enumerate(lives) if left)
    # A deal with no cards in it opens the hand's history, and leaves the game without a replay.
    store.write_log(
        np.array([(log.DEAL, leader, 0, leader, store.total, NO_CARD)], log.ENTRY).tobytes()
    )


def lay_pile(store: OneGame, total: int, pile: Sequence[Card]) -> None:
    """In a position that was just opened."""
    game, end = store.games, len(store.rules.deck)
    game["cards"][0, end - len(pile) : end] = store.rules.card_set.encode(reversed(pile))
    game["pile_size"], game["total"] = len(pile), total
    store.logs["total"][0, 0] = total
    entry_points.recount(game, store.setups.any_tables)
