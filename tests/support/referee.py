"""A plain, slow referee for 99, written from the rules alone. It imports nothing from the product.

Cards are text, such as "10H" or "joker". The referee shuffles nothing: it says who is owed a card,
and `give` accepts any card that is in the stock.
"""

import math
from dataclasses import dataclass, field, replace

RANKS = ["A", "2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K"]
SUITS = ["S", "H", "D", "C"]
COLOURS = {"S": "black", "H": "red", "D": "red", "C": "black"}


@dataclass(frozen=True)
class Effect:
    add: int = 0
    to_limit: bool = False
    reverse: bool = False
    skip: bool = False
    barred_at_limit: bool = False
    set_to: int | None = None
    choose: bool = False
    multiply: int | None = None
    halve: bool = False
    dead: bool = False
    play_two: bool = False
    passes_debt: bool = False
    when: str | None = None
    unless: str | None = None


def holds(condition, total):
    def one(words):
        match words.split():
            case ["even"] | ["odd"]:
                return total % 2 == (words == "odd")
            case ["above", number]:
                return total > int(number)
            case ["below", number]:
                return total < int(number)
            case ["multiple", "of", number]:
                return total % int(number) == 0
            case numbers:
                return int(numbers[0]) <= total <= int(numbers[-1])

    return all(map(one, condition.split(" and ")))


@dataclass(frozen=True)
class Action:
    cards: list  # any of which may be played for it
    effect: Effect
    target: int  # 0, or k for the k-th other player still in the hand


@dataclass(frozen=True)
class Loss:
    seat: int
    cards: list
    others: list  # who had a life at that moment
    went_out: bool
    lives: int = 1
    is_stuck: bool = True


def standard_effects():
    effects = {rank: [Effect(add=int(rank))] for rank in "235678"}
    effects["A"] = [Effect(add=1), Effect(add=11)]
    effects["4"] = [Effect(reverse=True)]
    effects["9"] = [Effect()]
    effects["10"] = [Effect(add=-10)]
    effects["J"] = [Effect(add=10)]
    effects["Q"] = [Effect(add=10)]
    effects["K"] = [Effect(to_limit=True)]
    return effects


def rank_of(card):
    return card if card == "joker" else card[:-1]


@dataclass
class House:
    effects: dict = field(default_factory=standard_effects)  # by "K", "red K", "KS" or "joker"
    copies: dict = field(default_factory=lambda: dict.fromkeys(RANKS, 4))
    limit: int = 99
    hand_size: int = 3
    lives: int = 3
    floor: int | None = None
    most_moves: int = 10_000
    jokers: int = 0
    play_on: bool = False
    rotate: bool = False
    own: dict = field(default_factory=dict)  # copies by name, in place of the French pack
    landing: dict = field(default_factory=dict)  # by total: (mover loses, others lose, ends hand)
    passing: dict = field(default_factory=dict)
    start: int | str = 0
    stuck_costs: int = 1
    exchange: bool = False

    def is_dead(self, card):
        return self.effects_of(card)[0].dead

    def deck(self):
        if self.own:
            return [name for name, copies in self.own.items() for _ in range(copies)]
        cards = [rank + SUITS[copy % 4] for rank in RANKS for copy in range(self.copies[rank])]
        return cards + ["joker"] * self.jokers

    def effects_of(self, card):
        if self.own:
            effects = self.effects[card]
        elif card == "joker":
            effects = self.effects.get("joker", [Effect()])
        else:
            keys = [card, f"{COLOURS[card[-1]]} {rank_of(card)}", rank_of(card)]
            effects = next(self.effects[key] for key in keys if key in self.effects)
        return [
            replace(effect, set_to=None, to_limit=True) if effect.set_to == self.limit else effect
            for effect in effects
        ]

    def actions(self, players=2):
        kinds = {}
        for card in self.deck():
            kinds.setdefault(
                (card if self.own else rank_of(card), tuple(self.effects_of(card))), []
            ).append(card)
        dead = [card for card in self.deck() if self.is_dead(card)]
        return [
            Action(cards, effect, target)
            for (_, effects), cards in kinds.items()
            for effect in effects
            for target in (range(1, players) if effect.choose else [0])
        ] + [Action(dead, EXCHANGE, 0)] * bool(self.exchange and dead)


EXCHANGE = Effect()


def box(house, numbers, named):
    for name, copies, effect in [*((str(n), c, Effect(add=n)) for n, c in numbers.items()), *named]:
        house.own[name], house.effects[name] = copies, [effect]


def house_of(presets):
    house = House()
    effects = house.effects
    # The last two change part of what another preset may have written.
    for name in sorted(presets.split(","), key=lambda name: name in ("strict-king", "threes-skip")):
        match name:
            case "standard":
                pass
            case "threes-hold":
                effects["3"] = [Effect()]
            case "threes-skip":
                effects["3"] = [replace(effects["3"][0], skip=True)]
            case "jacks-zero":
                effects["J"] = [Effect()]
            case "strict-king":
                king = "KS" if "KS" in effects else "K"
                effects[king] = [Effect(to_limit=True, barred_at_limit=True)]
            case "floor-zero":
                house.floor = 0
            case "plus-minus-ten":
                effects["10"] = [Effect(add=-10), Effect(add=10)]
            case "nines-high":
                effects["9"] = [Effect(to_limit=True)]
                effects["K"] = [Effect()]
            case "mini":
                house.copies = dict.fromkeys(RANKS, 0) | {"A": 3, "9": 1, "Q": 4, "K": 1}
                house.hand_size, house.lives, house.limit, house.most_moves = 2, 1, 21, 30
            case "bluff":
                house.copies = dict.fromkeys(RANKS, 0) | {"A": 2, "2": 1, "4": 4, "K": 2}
                house.hand_size, house.lives, house.limit, house.most_moves = 2, 1, 15, 6
                effects["A"] = [Effect(add=1), Effect(add=4)]
                effects["2"], effects["4"] = [Effect(add=2), Effect(add=4)], [Effect(add=4)]
            case "two-decks":
                house.copies = dict.fromkeys(RANKS, 8)
            case "jokers":
                house.jokers = 2
            case "play-on":
                house.play_on = True
            case "rotating-lead":
                house.rotate = True
            case "spade-king":
                effects["KS"] = [Effect(to_limit=True)]
                effects["K"] = [Effect(add=10)]
            case "ninety-eight":
                house.limit, house.hand_size, house.lives = 98, 4, 1
                for rank, add in [("A", 1), ("4", 4), ("9", 9), ("J", 0), ("Q", 0)]:
                    effects[rank] = [Effect(add=add)]
            case "taiwan":
                house.hand_size, house.lives, house.play_on, house.floor = 5, 1, True, 0
                effects["AS"] = [Effect(set_to=0)]
                effects["A"] = [Effect(add=1)]
                effects["5"] = [Effect(choose=True)]
                effects["9"] = [Effect(add=9)]
                effects["10"] = [Effect(add=-10), Effect(add=10)]
                effects["J"] = [Effect()]
                effects["Q"] = [Effect(add=-20), Effect(add=20)]
            case "ono-99":
                house.limit, house.hand_size, house.lives = 98, 4, 4
                named = [
                    ("hold", 4, Effect(passes_debt=True)),
                    ("reverse", 6, Effect(reverse=True, passes_debt=True)),
                    ("-10", 4, Effect(add=-10)),
                    ("play two", 2, Effect(play_two=True)),
                    ("ono", 4, Effect(dead=True)),
                ]
                box(house, dict.fromkeys(range(2, 10), 3) | {10: 10}, named)
            case "ono-99-2022":
                house.limit, house.floor, house.hand_size, house.lives = 98, 0, 4, 1
                house.play_on = house.exchange = True
                named = [
                    ("reverse", 10, Effect(reverse=True, passes_debt=True)),
                    ("-10", 10, Effect(add=-10)),
                    ("play two", 10, Effect(play_two=True, passes_debt=True)),
                    ("ono", 10, Effect(dead=True)),
                ]
                box(house, {0: 8} | dict.fromkeys(range(1, 10), 6) | {10: 10}, named)
            case "lobo-77":
                house.limit, house.hand_size, house.lives = 76, 5, 4
                house.landing = dict.fromkeys([11, 22, 33, 44, 55, 66], (1, 0, False))
                numbers = dict.fromkeys(range(2, 10), 3) | {10: 8}
                numbers |= dict.fromkeys([*house.landing, 76], 1) | {0: 4, -10: 4}
                named = [
                    ("reverse", 4, Effect(reverse=True)),
                    ("play two", 4, Effect(play_two=True)),
                ]
                box(house, numbers, named)
            case "thirty-three":
                house.lives, house.stuck_costs, high = 9, 2, "even and above 49"
                house.landing = {33: (0, 1, False), 66: (0, 1, False), 99: (0, 2, True)}
                house.passing = {33: (1, 0, False), 66: (1, 0, False)}
                effects["2"] = [Effect(halve=True, when=high), Effect(multiply=2, unless=high)]
                effects["4"] = [Effect(add=4, reverse=True)]
                effects["10"] = [Effect(add=-10), Effect(add=10)]
                effects["J"], effects["K"] = [Effect(add=10, skip=True)], [Effect(add=10)]
            case "turn-up":
                house.start = "turn_up"
            case _:
                raise KeyError(name)
    return house


class Referee:
    def __init__(self, house, players, leader):
        self.house = house
        self.actions = house.actions(players)
        self.players = players
        self.lives = [house.lives] * players
        self.moves = 0
        self.hands_dealt = 0
        self.reshuffles = 0
        self.winner = None
        self.truncated = False
        self.losses = []  # of the whole game, in order
        self.last_hand = None
        self.new_hand(leader)

    def still_in(self):
        return [seat for seat in range(self.players) if self.lives[seat] > 0]

    def after(self, seat, direction, among):
        seat = (seat + direction) % self.players
        while seat not in among:
            seat = (seat + direction) % self.players
        return seat

    def new_hand(self, leader):
        self.hands_dealt += 1
        self.total = 0 if self.house.start == "turn_up" else self.house.start
        self.debt = 0
        self.turning = self.house.start == "turn_up"
        self.is_dealing = True
        self.direction = 1
        self.stock = self.house.deck()
        self.pile = []
        self.plays = []
        self.stuck = []  # this hand's losses
        self.in_hand = self.still_in()
        self.hands = [[] for _ in range(self.players)]
        self.owed = [seat for seat in self.in_hand for _ in range(self.house.hand_size)]
        self.to_play = self.leader = leader

    def total_after(self, effect):
        if effect.to_limit:
            return self.house.limit
        if effect.set_to is not None:
            return effect.set_to
        total = math.trunc(self.total / 2) if effect.halve else self.total
        total = (max(total * effect.multiply, -9_999) if effect.multiply else total) + effect.add
        return total if self.house.floor is None else max(total, self.house.floor)

    def allows(self, effect):
        return (
            not effect.dead
            and self.total_after(effect) <= self.house.limit
            and not (effect.barred_at_limit and self.total == self.house.limit)
            and (effect.when is None or holds(effect.when, self.total))
            and not (effect.unless is not None and holds(effect.unless, self.total))
            and not (self.debt == 2 and effect.play_two and not effect.passes_debt)
        )

    def legal_actions(self, seat):
        held = set(self.hands[seat])
        if self.house.exchange and held and all(map(self.house.is_dead, held)):
            return [len(self.actions) - 1]
        return [
            number
            for number, action in enumerate(self.actions)
            if not held.isdisjoint(action.cards)
            and action.effect is not EXCHANGE
            and self.allows(action.effect)
            and action.target < len(self.in_hand)
        ]

    def play(self, number, card):
        """Play a card. The player is then owed one."""
        seat, action = self.to_play, self.actions[number]
        assert not self.owed
        assert number in self.legal_actions(seat)
        assert card in action.cards
        laid = list(self.hands[seat]) if action.effect is EXCHANGE else [card]
        for own in laid:
            self.hands[seat].remove(own)
        self.mover, self.before = seat, self.total
        self.total = self.total_after(action.effect)
        self.moves += 1
        self.plays.append((seat, card, number, self.total))
        self.pile += laid
        self.owed, self.chosen = [seat] * len(laid), None
        if self.debt == 2 and not action.effect.passes_debt:
            self.debt = 1
            return
        self.debt = 2 if self.debt == 2 or action.effect.play_two else 0
        if action.effect.reverse:
            self.direction = -self.direction
        for _ in range(action.target or 1 + action.effect.skip):
            self.to_play = self.after(self.to_play, self.direction, self.in_hand)
        self.chosen = self.to_play if action.target else None

    def give(self, card):
        """Hand a card from the stock to the first player who is owed one."""
        if not self.stock:
            self.stock, self.pile = self.pile[:-1], self.pile[-1:]
            self.reshuffles += 1
        self.stock.remove(card)
        self.hands[self.owed.pop(0)].append(card)
        if not self.owed and not self.turning:
            self.finish_deal() if self.is_dealing else self.settle()

    def turn_up(self, card):
        assert self.turning
        self.stock.remove(card)
        self.pile.append(card)
        effect, *others = self.house.effects_of(card)
        adds = effect.add > 0 and not (others or effect.multiply or effect.halve)
        self.total = effect.add if adds and self.allows(effect) else 0
        self.turning = not self.total and bool(self.stock)
        if not self.turning:
            self.finish_deal()

    def finish_deal(self):
        self.is_dealing = False
        assert self.legal_actions(self.leader), "this deal should have been made again"

    def settle(self):
        house, mover, known = self.house, self.mover, len(self.losses)
        due = [cost for n, cost in sorted(house.passing.items()) if self.before < n < self.total]
        if self.total in house.landing and self.total != self.before:
            due.append(house.landing[self.total])
        for own, others, _ in due:
            around = [(mover + self.direction * n) % self.players for n in range(1, self.players)]
            for seat, cost in [(mover, own), *((seat, others) for seat in around)]:
                pays = cost and seat in self.in_hand and len(self.still_in()) > 1
                if pays and self.take(seat, cost, is_stuck=False).went_out:
                    self.leave_hand(seat)
        if any(ends for *_, ends in due) or len(self.in_hand) < 2:
            self.end_hand(self.losses[known].seat if self.losses[known:] else mover)
            return
        if self.to_play not in self.in_hand:
            self.to_play, self.debt = self.after(self.to_play, self.direction, self.in_hand), 0
        self.start_turn()

    def forfeit(self):
        """An illegal move that is treated as being stuck."""
        self.moves += 1
        self.lose_life()

    def start_turn(self):
        if not self.legal_actions(self.to_play):
            self.lose_life()
        elif self.moves >= self.house.most_moves:
            self.truncated = True
            self.to_play = None

    def take(self, seat, cost, is_stuck):
        count = min(cost, self.lives[seat])
        self.lives[seat] -= count
        others = [other for other in self.still_in() if other != seat]
        self.losses.append(
            Loss(seat, list(self.hands[seat]), others, not self.lives[seat], count, is_stuck)
        )
        return self.losses[-1]

    def leave_hand(self, seat):
        self.pile += self.hands[seat]
        self.hands[seat] = []
        self.in_hand.remove(seat)

    def lose_life(self):
        seat, self.debt = self.to_play, 0
        self.stuck.append(self.take(seat, self.house.stuck_costs, is_stuck=True))
        if self.house.play_on:
            self.leave_hand(seat)
        if self.house.play_on and len(self.in_hand) > 1:
            self.to_play = self.after(seat, self.direction, self.in_hand)
            self.start_turn()
        else:
            self.end_hand()

    def end_hand(self, otherwise=None):
        first, self.debt = self.stuck[0] if self.stuck else Loss(None, [], [], False), 0
        lead = otherwise if first.seat is None else first.seat
        self.last_hand = (self.plays, first.seat, first.cards)
        self.last_stuck = self.stuck
        if len(self.still_in()) == 1:
            self.winner = self.still_in()[0]
            self.to_play = None
        elif self.moves >= self.house.most_moves:
            self.truncated = True
            self.to_play = None
        elif self.house.rotate:
            self.new_hand(self.after(self.leader, 1, self.still_in()))
        elif self.lives[lead]:
            self.new_hand(lead)
        else:
            self.new_hand(self.after(lead, 1, self.still_in()))
