"""99 as a game tree: chance picks the first leader and the kind of each card drawn."""

import random
from collections import Counter
from typing import Any, NamedTuple, Self

from ninetynine_env.errors import NinetyNineError, brief
from ninetynine_env.games.game import Game, game_on
from ninetynine_env.rules.cards import Card
from ninetynine_env.rules.rules import Rules
from ninetynine_env.store.determinize import redeal
from ninetynine_env.store.public_hands import public_hands
from ninetynine_env.store.single import ScriptedGame
from ninetynine_env.store.tables import kind_numbers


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
        self.columns = {
            kind: column for column, kind in enumerate(self.kinds.numbers)
        }  # in tensors
        self.leader: int | None = None
        self.drawer: int | None = None
        self.recall = ("",) * num_players  # by seat: all that it has seen, in order
        self.public = ""  # what they have all seen
        self.latest = ""  # the end of that, from the latest play on
        self.marks: tuple[Mark, ...] = ()
        self.plays: tuple[int, ...] = ()
        self._draws: tuple[tuple[int, int, int], ...] = ()  # the hand, the seat and the kind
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
        stock = self.kinds.of_all(self.scripted.stock)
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
        hands = public_hands(self.scripted.redacted(self.scripted.all, seat)[0])
        while self.leader is not None:
            choices = [self.leader]
            for number, hand in enumerate(hands):
                drawn = [kind for *whose, kind in self._draws if whose == [number, seat]]
                choices += redeal(hand, seat, drawn, (), chance)
            del choices[1 + len(self._draws) + len(self.plays) :]  # cards that are still owed
            node = Node(self.scripted.rules, len(self.recall))
            for choice in choices:
                node.become_child(choice)
            if node.recall[seat] == self.recall[seat]:  # else it left the next player stuck
                return choices
        return []

    def _lead(self, seat: int) -> None:
        self.scripted.deal(0, seat, deals=False)
        self.leader, self.latest = seat, f"{seat} leads"
        self._tell_all(self.latest)
        self._mark(None, "leader", seat)

    def _play(self, action: int) -> None:
        scripted, move = self.scripted, len(self.plays)
        seat = scripted.turn
        scripted.play(action)
        self.plays += (action,)
        self.latest = f"{seat} plays {scripted.rules.action_name(action)}"
        self._tell_all(f", {self.latest}")
        self._mark(None, "movers", move, seat)
        self._mark(None, "actions", move, action)

    def _draw(self, seat: int, kind: int) -> None:
        scripted, kinds = self.scripted, self.kinds
        card = next((card for card in scripted.stock if kinds.of(card) == kind), None)
        if card is None:
            raise NinetyNineError(f"Chance cannot pick {brief(kind)}: the stock has no such card.")
        dealing = scripted.dealing
        self._draws += ((scripted.hand_number, seat, kind),)
        losses = scripted.draw(card)
        if not dealing:
            self._tell(seat, f", draws {kinds.names[kind]}")
            self._mark(seat, "drawn", len(self.plays) - 1, self.columns[kind])
            for loss in losses:
                self._lose_life(loss.seat, loss.cards)
        elif scripted.drawer != seat:
            # A hand is picked up whole, so the order in which it was dealt is not seen.
            self._tell(seat, f", holds {self.held(seat)}")
            for own in kinds.of_all(scripted.hands[seat]):
                self._mark(seat, "dealt", scripted.hand_number, self.columns[own])

    def _lose_life(self, seat: int, cards: tuple[Card, ...]) -> None:
        news = f", {seat} is stuck with {self.kinds.spelt(cards)}"
        self._tell_all(news)
        self.latest += news
        self._mark(None, "stuck", len(self.plays) - 1, seat)
        for kind in self.kinds.of_all(cards):
            self._mark(None, "shown", self._losses, self.columns[kind])
        self._losses += 1

    def _mark(self, seat: int | None, field: str, *place: int) -> None:
        self.marks += (Mark(seat, field, place),)

    def _tell(self, seat: int, news: str) -> None:
        self.recall = (*self.recall[:seat], self.recall[seat] + news, *self.recall[seat + 1 :])

    def _tell_all(self, news: str) -> None:
        self.recall = tuple([known + news for known in self.recall])
        self.public += news
