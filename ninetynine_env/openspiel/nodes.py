"""99 as a game tree: chance picks the first leader and the kind of each card drawn."""

import contextlib
import random
from collections import Counter
from collections.abc import Mapping
from typing import Any, NamedTuple, Self

from ninetynine_env.core.limits import NOBODY
from ninetynine_env.errors import NinetyNineError, brief
from ninetynine_env.games.game import Game, game_on
from ninetynine_env.games.view import view_of
from ninetynine_env.rules.cards import Card
from ninetynine_env.rules.deals import turned_total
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
        stock = Counter(self.kinds.of_all(self.scripted.stock))
        weights: Mapping[int, float] = stock
        if self.scripted.dealing and self.scripted.rules.beyond_version_1:
            weights = {kind: count * self._stands(stock, kind) for kind, count in stock.items()}
        whole = sum(weights.values())
        return [(kind, weight / whole) for kind, weight in weights.items() if weight > 1e-12]

    def _stands(self, stock: Counter[int], kind: int) -> float:
        """The chance that the deal stands after this card. Leaving out those that would be made
        again gives the same game, in a tree that ends."""
        scripted, numbers = self.scripted, self.kinds.numbers
        rules, (own, others) = scripted.rules, scripted.owed_in_deal
        held = Counter(self.kinds.of_all(scripted.hands[scripted.turn]))
        if not scripted.turning:
            is_own = scripted.drawer == scripted.turn
            held[kind] += is_own
            own, others = own - is_own, others - (not is_own)
        left = [stock[number] - (number == kind) for number in numbers]
        deal = rules.deal_from(left, [held[number] for number in numbers], own, others)
        total = turned_total(rules.kinds[self.columns[kind]], rules.limit) * scripted.turning
        return 1 - (deal._replace(start=total) if total else deal).chance_of_failing()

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
        if self.scripted.turning:  # the log has them only once the deal is over
            hands[-1] = hands[-1]._replace(turned_up=view_of(self.scripted, 0).pile)
        while self.leader is not None:
            choices = [self.leader]
            for number, hand in enumerate(hands):
                drawn = [kind for *whose, kind in self._draws if whose == [number, seat]]
                choices += redeal(hand, seat, drawn, (), chance)
            del choices[1 + len(self._draws) + len(self.plays) :]  # cards that are still owed
            node = Node(self.scripted.rules, len(self.recall))
            with contextlib.suppress(NinetyNineError):  # such a deal would be made again
                for choice in choices:
                    node.become_child(choice)
            is_as_far = len(node._draws) == len(self._draws) and node._can_go_on()
            if (
                is_as_far and node.recall[seat] == self.recall[seat]
            ):  # else it left the next player stuck
                return choices
        return []

    def _can_go_on(self) -> bool:
        return not self.scripted.dealing or bool(self.outcomes())

    def _lead(self, seat: int) -> None:
        self.scripted.deal(0, seat, deals=False)
        self.leader, self.latest = seat, f"{seat} leads"
        self._tell_all(self.latest)
        self._mark(None, "leader", seat)

    def _play(self, action: int) -> None:
        scripted, move = self.scripted, len(self.plays)
        seat = scripted.turn
        held = scripted.hands[seat]
        scripted.play(action)
        self.plays += (action,)
        self.latest = f"{seat} plays {scripted.rules.action_name(action)}"
        if action == scripted.rules.exchange:
            self.latest += f" of {self.kinds.spelt(held)}"
            for kind in self.kinds.of_all(held):
                self._mark(None, "exchanged", move, self.columns[kind])
        self._tell_all(f", {self.latest}")
        self._mark(None, "movers", move, seat)
        self._mark(None, "actions", move, action)

    def _draw(self, seat: int, kind: int) -> None:
        scripted, kinds = self.scripted, self.kinds
        card = next((card for card in scripted.stock if kinds.of(card) == kind), None)
        if card is None:
            raise NinetyNineError(f"Chance cannot pick {brief(kind)}: the stock has no such card.")
        dealing, turning, hand = scripted.dealing, scripted.turning, scripted.hand_number
        stuck, penalties = scripted.draw(card)
        self._draws += ((hand, NOBODY if turning else seat, kind),)
        if turning:
            self._tell_all(f", {kinds.names[kind]} is turned up")
            self._mark(None, "turned_up", hand, self.columns[kind])
        elif not dealing:
            self._tell(seat, f", draws {kinds.names[kind]}")
            self._mark(seat, "drawn", len(self.plays) - 1, self.columns[kind])
            for penalty in penalties:
                self._show(penalty.seat, f"loses {penalty.lives}", penalty.cards)
            for loss in stuck:
                self._mark(None, "stuck", len(self.plays) - 1, loss.seat)
                self._show(loss.seat, "is stuck", loss.cards)
        elif len(scripted.hands[seat]) == scripted.rules.hand_size:
            # A hand is picked up whole, so the order in which it was dealt is not seen.
            self._tell(seat, f", holds {self.held(seat)}")
            for own in kinds.of_all(scripted.hands[seat]):
                self._mark(seat, "dealt", scripted.hand_number, self.columns[own])

    def _show(self, seat: int, cause: str, cards: tuple[Card, ...]) -> None:
        news = f", {seat} {cause}" + f" with {self.kinds.spelt(cards)}" * bool(cards)
        self._tell_all(news)
        self.latest += news
        for kind in self.kinds.of_all(cards):
            self._mark(None, "shown", self._losses, self.columns[kind])
        self._losses += bool(cards)

    def _mark(self, seat: int | None, field: str, *place: int) -> None:
        self.marks += (Mark(seat, field, place),)

    def _tell(self, seat: int, news: str) -> None:
        self.recall = (*self.recall[:seat], self.recall[seat] + news, *self.recall[seat + 1 :])

    def _tell_all(self, news: str) -> None:
        self.recall = tuple([known + news for known in self.recall])
        self.public += news


def most_hands(rules: Rules, players: int) -> int:
    """Each has a move, and costs a life unless a total ends it."""
    is_free = any(cost.ends_hand for _, cost in rules.landing + rules.passing)
    return rules.max_moves if is_free else min(players * rules.lives - 1, rules.max_moves)
