"""99 as a game tree: chance picks the first leader and the kind of each card drawn."""

import random
from collections import Counter
from typing import Any, NamedTuple, Self

from ninetynine_env.errors import NinetyNineError, brief
from ninetynine_env.games.game import Game, game_on
from ninetynine_env.openspiel.chance import kind_numbers
from ninetynine_env.rules.cards import Card
from ninetynine_env.rules.rules import Rules
from ninetynine_env.store.hidden_draws import Event, redraw
from ninetynine_env.store.history import moves_in
from ninetynine_env.store.single import ScriptedGame


class Mark(NamedTuple):
    """One to add to a field of the information state tensor, for one seat or for everyone."""

    seat: int | None
    field: str
    place: tuple[int, ...]


class Node:
    """One point of the tree. It never changes: `child` makes the next.

    Chance picks a kind, and gets its first card in the stock.
    """

    def __init__(self, rules: Rules, num_players: int, version: int | None = None) -> None:
        self.scripted = ScriptedGame(rules, num_players, 0, version)
        self.kinds = kind_numbers(rules)
        self.leader: int | None = None
        self.drawer: int | None = None
        self.recall = ("",) * num_players  # by seat: all that it has seen, in order
        self.public = ""  # what they have all seen
        self.latest = ""  # the end of that, from the latest play on
        self.marks: tuple[Mark, ...] = ()
        self.plays: tuple[int, ...] = ()
        self._events: tuple[Event, ...] = ()
        self._losses = 0

    def __deepcopy__(self, memo: Any) -> Self:
        return self

    @property
    def game(self) -> Game:
        return game_on(self.scripted)

    @property
    def is_chance(self) -> bool:
        return self.leader is None or self.drawer is not None

    def outcomes(self) -> list[tuple[int, float]]:
        """What chance may pick here, ascending, with each one's probability."""
        if self.leader is None:
            return [(seat, 1 / len(self.recall)) for seat in range(len(self.recall))]
        stock = self._stock()
        return [(kind, count / len(stock)) for kind, count in Counter(stock).items()]

    def child(self, choice: int) -> Self:
        """The node after a leading seat, a kind drawn or an action, whichever is due."""
        child = object.__new__(type(self))
        vars(child).update(vars(self), scripted=self.scripted.copy())
        child.become_child(choice)
        return child

    def become_child(self, choice: int) -> None:
        """Only for a node that nothing else holds."""
        if self.leader is None:
            self._lead(choice)
        elif self.drawer is None:
            self._play(choice)
        else:
            self._draw(self.drawer, choice)
        self.drawer = self.scripted.drawer

    def held(self, seat: int) -> str:
        return self.kinds.spelt(self.scripted.hands[seat])

    def resampled(self, seat: int, chance: random.Random) -> list[int]:
        """The choices that lead to a node which `seat` cannot tell from this one."""
        while self.leader is not None:
            draws, plays = iter(redraw(self._events, seat, chance)), iter(self.plays)
            node = Node(self.scripted.rules, len(self.recall))
            choices = [self.leader]
            node.become_child(self.leader)
            for _ in range(sum(event.kind == "draw" for event in self._events) + len(self.plays)):
                choices.append(next(draws if node.is_chance else plays))
                node.become_child(choices[-1])
            if node.recall[seat] == self.recall[seat]:  # else it left the next player stuck
                return choices
        return []

    def _lead(self, seat: int) -> None:
        self.scripted.deal(0, seat, deals=False)
        self.leader, self.latest = seat, f"{seat} leads"
        self._tell_all(self.latest)
        self._mark(None, "leader", seat)
        self._events += (Event("deal", seat, self._stock()),)

    def _play(self, action: int) -> None:
        scripted, move = self.scripted, len(self.plays)
        seat, stock_was_empty = scripted.turn, not scripted.field("stock_size")
        scripted.play(action)
        self.plays += (action,)
        self.latest = f"{seat} plays {scripted.rules.action_name(action)}"
        self._tell_all(f", {self.latest}")
        self._mark(None, "movers", move, seat)
        self._mark(None, "actions", move, action)
        kind = self.kinds.of(scripted.rules.kind_of(action).cards[0])
        self._events += (Event("show", seat, (kind,)),)
        if stock_was_empty:
            self._events += (Event("reshuffle", seat, self._stock()),)

    def _draw(self, seat: int, kind: int) -> None:
        scripted, kinds = self.scripted, self.kinds
        card = next((card for card in scripted.stock if kinds.of(card) == kind), None)
        if card is None:
            raise NinetyNineError(f"Chance cannot pick {brief(kind)}: the stock has no such card.")
        dealing, latest_entry = scripted.dealing, scripted.field("logged") - 1
        scripted.draw(card)
        self._events += (Event("draw", seat, (kind,)),)
        if not dealing:
            self._tell(seat, f", draws {kinds.names[kind]}")
            self._mark(seat, "drawn", len(self.plays) - 1, kinds.columns[kind])
            if scripted.losers:
                [move] = moves_in(scripted.log_of(0, latest_entry), scripted.rules)
                for stuck, cards in zip(move.lost_lives, move.shown, strict=True):
                    self._lose_life(stuck, cards)
            if scripted.dealing:
                self._events += (Event("deal", seat, self._stock()),)
        elif scripted.drawer != seat:
            # A hand is picked up whole, so the order in which it was dealt is not seen.
            self._tell(seat, f", holds {self.held(seat)}")
            for own in kinds.of_all(scripted.hands[seat]):
                self._mark(seat, "dealt", scripted.field("hand_number"), kinds.columns[own])

    def _lose_life(self, seat: int, cards: tuple[Card, ...]) -> None:
        news = f", {seat} is stuck with {self.kinds.spelt(cards)}"
        self._tell_all(news)
        self.latest += news
        self._mark(None, "stuck", len(self.plays) - 1, seat)
        for kind in (shown := self.kinds.of_all(cards)):
            self._mark(None, "shown", self._losses, self.kinds.columns[kind])
        self._events += (Event("show", seat, shown),)
        self._losses += 1

    def _stock(self) -> tuple[int, ...]:
        return self.kinds.of_all(self.scripted.stock)

    def _mark(self, seat: int | None, field: str, *place: int) -> None:
        self.marks += (Mark(seat, field, place),)

    def _tell(self, seat: int, news: str) -> None:
        self.recall = (*self.recall[:seat], self.recall[seat] + news, *self.recall[seat + 1 :])

    def _tell_all(self, news: str) -> None:
        self.recall = tuple([known + news for known in self.recall])
        self.public += news
