"""Playable rules made up from a seed, in the style of those that families publish.

What a seed gives never changes, so nothing here may be edited that alters a draw: not a weight, an
order or a bound. Another family of rules would be another generation.
"""

import functools
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from ninetynine_env.errors import NinetyNineError, whole_number
from ninetynine_env.rules.cards import COLOURS, JOKER, RANKS, SUITS, Card
from ninetynine_env.rules.options import DEAD, PASS, Option, Options
from ninetynine_env.rules.pack import STANDARD_OPTIONS
from ninetynine_env.rules.presets import own_deck
from ninetynine_env.rules.rules import Rules
from ninetynine_env.seeds import MAX_SEED, derive_seed

T = TypeVar("T")

_SEATS = 8
_MOST_ACTIONS = 28
# A small stock can come to hold only cards that keep the total at the limit, and go round for ever.
_LEAST_STOCK, _SMALL_STOCK, _MOST_SHARE_HOLDING = 12, 20, 0.35
# Fewer escapes leave little to decide. More, or too little to add, and hands drag on.
_SHARE_OF_ESCAPES = (0.15, 0.5)
_LEAST_MEAN_ADD = 1.0
# Unless a whole rank's worth of cards go to the limit, even the lowest plays must climb to it.
_SHARE_TO_THE_LIMIT, _LEAST_MEAN_OF_LOWEST_ADDS = 0.07, 2.5
_PRESETS = (
    "standard threes-hold jacks-zero strict-king floor-zero plus-minus-ten nines-high threes-skip "
    "two-decks jokers play-on rotating-lead spade-king ninety-eight taiwan"
)
_PRESETS_OF_GENERATION_2 = f"{_PRESETS} ono-99 ono-99-2022 lobo-77 thirty-three turn-up"
_DEPARTURES_AT_ONCE = (2, 2, 2, 3, 3, 3, 3, 4, 4, 4, 5, 5, 6, 7, 9, 12)
_FACE_VALUES = dict(zip(RANKS, (*range(1, 11), 10, 10, 10), strict=True))
_TO_LIMIT = Option(to_limit=True)


def random_rules(seed: int, generation: int = 1) -> Rules:
    """Playable house rules that depend only on the seed, in this release and in every later one.

    Most are a few departures from the standard game, and they seat 2 to 8 players, have at most 28
    actions, and are never one of the presets. Version 1 of the observation describes generation 1.
    Generation 2 draws on every kind of rule, and most of it needs version 2.
    """
    seed = whole_number("seed", seed, 0, MAX_SEED)
    if whole_number("generation", generation, 1, 2) == 2:
        return _of_generation_2(seed)
    # Of Python's generator, only `random` is promised to give the same numbers for ever.
    uniform = random.Random(derive_seed("rules", seed)).random
    while True:
        draft = _Draft(uniform)
        for _ in range(draft.pick(_DEPARTURES_AT_ONCE)):
            draft.pick(_DEPARTURES)(draft)
        rules = draft.rules(f"random rules {seed}")
        if _plays_well(rules) and rules not in _presets(_PRESETS):
            return rules


@dataclass
class _Draft:
    uniform: Callable[[], float]
    settings: dict[str, Any] = field(default_factory=dict)
    copies: dict[str, int] = field(default_factory=lambda: dict.fromkeys(RANKS, 4))
    options: dict[str, Options] = field(
        default_factory=lambda: dict(zip(RANKS, STANDARD_OPTIONS, strict=True))
    )
    cards: dict[Card, Options] = field(default_factory=dict)

    def pick(self, entries: Sequence[T]) -> T:
        return entries[int(self.uniform() * len(entries))]

    def rules(self, name: str) -> Rules:
        french: dict[str, Any] = {
            "options": tuple(self.options.values()),
            "copies": tuple(self.copies.values()),
            "cards": tuple(self.cards.items()),
        }
        return Rules(name=name, **self.settings, **({} if "own_deck" in self.settings else french))


def _setting(name: str, *values: object) -> Callable[[_Draft], None]:
    def depart(draft: _Draft) -> None:
        draft.settings[name] = draft.pick(values)

    return depart


def _effect(draft: _Draft, value: int) -> Options:
    """Something that a card of this face value does in somebody's house."""
    large = draft.pick((value, value, 10, 10, 20))
    effects: list[list[dict[str, Any]]] = [
        *[[{"add": 0}]] * 3,
        *[[{"reverse": True}], [{"to_limit": True}], [{"choose": True}]] * 2,
        *[[{"add": -large}], [{"add": -large}, {"add": large}]] * 2,
        *[[{"set_to": draft.pick((0, 0, 0, 25, 50))}]] * 2,
        [{"skip": True}],
        [{"add": value, "skip": True}],
        [{"add": value, "reverse": True}],
        [{"add": value, "choose": True}],
        [{"add": draft.pick((11, 12, 13, 15, 20, 25))}],
        [{}, {"add": value}],
        [{"add": 1}, {"add": draft.pick((10, 11, 14))}],
        [{"to_limit": True, "barred_at_limit": True}],
    ]
    return tuple(Option(**fields) for fields in draft.pick(effects))


def _give_a_rank_an_effect(draft: _Draft) -> None:
    rank = draft.pick(RANKS)
    draft.options[rank] = _effect(draft, _FACE_VALUES[rank])


def _make_a_rank_plain(draft: _Draft) -> None:
    rank = draft.pick(("A", "A", "4", "4", "9", "9", "10", "K"))
    draft.options[rank] = (Option(add=_FACE_VALUES[rank]),)


def _swap_two_ranks(draft: _Draft) -> None:
    one, other = draft.pick(("4", "9", "10", "K")), draft.pick(RANKS)
    draft.options[one], draft.options[other] = draft.options[other], draft.options[one]


def _borrow_a_common_rule(draft: _Draft) -> None:
    draft.options |= draft.pick(_COMMON_RULES)


def _single_out_some_suits(draft: _Draft) -> None:
    """They get an effect of their own, or alone keep their rank's."""
    rank = draft.pick((*RANKS, "A", "Q", "K"))
    suits = draft.pick((*SUITS, "S", COLOURS["red"], COLOURS["black"]))
    plain = (Option(add=_FACE_VALUES[rank]),)
    if draft.options[rank] != plain and draft.uniform() < 0.5:
        own, draft.options[rank] = draft.options[rank], plain
    else:
        own = _effect(draft, _FACE_VALUES[rank])
    draft.cards |= {Card(rank, suit): own for suit in suits}


def _let_a_card_start_again(draft: _Draft) -> None:
    card = Card(draft.pick((*RANKS, "A", "A")), draft.pick(SUITS))
    draft.cards[card] = (Option(set_to=draft.pick((0, 0, 0, 25, 50))),)


def _add_jokers(draft: _Draft) -> None:
    draft.settings["jokers"] = draft.pick((1, 2, 2, 2, 2, 3, 4))
    if draft.uniform() < 0.6:
        draft.cards[JOKER] = _effect(draft, 10)


def _add_a_deck(draft: _Draft) -> None:
    draft.copies = dict.fromkeys(RANKS, 8)


def _thin_a_rank(draft: _Draft) -> None:
    draft.copies[draft.pick(RANKS)] = draft.pick((0, 0, 2))


_PLUS_OR_MINUS_TEN: dict[str, Options] = {"10": (Option(add=-10), Option(add=10))}
_COMMON_RULES: tuple[dict[str, Options], ...] = (
    *[_PLUS_OR_MINUS_TEN] * 3,
    {"Q": (Option(add=-20), Option(add=20))},
    {"9": (_TO_LIMIT,), "K": (PASS,)},
    {"3": (Option(add=3, skip=True),)},
    {"3": (PASS,)},
    {"J": (PASS,)},
    {"5": (Option(choose=True),)},
    {"K": (Option(to_limit=True, barred_at_limit=True),)},
)
_WEIGHTED_DEPARTURES: tuple[tuple[int, Callable[[_Draft], None]], ...] = (
    (8, _give_a_rank_an_effect),
    (5, _borrow_a_common_rule),
    (4, _make_a_rank_plain),
    (2, _swap_two_ranks),
    (2, _single_out_some_suits),
    (1, _let_a_card_start_again),
    (2, _add_jokers),
    (2, _add_a_deck),
    (1, _thin_a_rank),
    (3, _setting("limit", 50, 66, 69, 77, 88, 98, 98, 100, 100, 101, 101, 121, 150)),
    (4, _setting("hand_size", 2, 4, 4, 5, 5)),
    (4, _setting("lives", 1, 1, 1, 2, 2, 4, 5)),
    (2, _setting("floor", 0)),
    (3, _setting("when_stuck", "play_on")),
    (2, _setting("lead", "rotate")),
)
_DEPARTURES = tuple(depart for weight, depart in _WEIGHTED_DEPARTURES for _ in range(weight))


def _of_generation_2(seed: int) -> Rules:
    uniform = random.Random(derive_seed("rules", seed, 2)).random
    presets = {own.digest for own in _presets(_PRESETS_OF_GENERATION_2)}
    is_boxed = uniform() < _SHARE_BOXED
    while True:
        draft = _Draft(uniform)
        if is_boxed:
            _box_a_deck(draft)
        else:
            for _ in range(draft.pick((1, 2, 2, 3, 4, 5, 7))):
                draft.pick(_DEPARTURES)(draft)
            for _ in range(draft.pick((0, 1, 1, 1, 2, 3))):
                _give_a_rank_a_newer_effect(draft)
        for _ in range(draft.pick((0, 0, 1, 1, 2, 3))):
            draft.pick(_NEWER_PROCEDURES)(draft)
        try:
            rules = draft.rules(f"random rules {seed} of generation 2")
            rules.check_players(_SEATS)
        except NinetyNineError:
            continue
        if _plays_well(rules) and rules.digest not in presets:
            return rules


def _newer_effect(draft: _Draft, value: int) -> Options:
    limit = draft.settings.get("limit", 99)
    high, near = f"above {limit // 2}", f"above {limit - draft.pick((6, 10, 20))}"
    some = draft.pick((f"even and {high}", high, near, "odd", "even", "multiple of 5"))
    effects: list[Any] = [
        *[[{"multiply": 2}], [{"play_two": True}], [{"dead": True}]] * 2,
        [{"multiply": draft.pick((2, 3)), "add": draft.pick((0, 1))}, {"add": value}],
        [{"halve": True}],
        [{"halve": True, "when": some}, {"multiply": 2, "unless": some}],
        [{"halve": True, "when": some}, {"add": value}],
        [{"play_two": True, "passes_debt": True}],
        [{"play_two": True, "add": value}],
        [{"add": -10, "when": some}, {"add": value}],
        [{"add": -10, "when": near}],
        [{"to_limit": True, "unless": some}, {"add": value}],
    ]
    return tuple(Option(**fields) for fields in draft.pick(effects))


def _give_a_rank_a_newer_effect(draft: _Draft) -> None:
    rank = draft.pick((*RANKS, "2", "2", "J"))
    draft.options[rank] = options = _newer_effect(draft, _FACE_VALUES[rank])
    if options[0].play_two and draft.uniform() < 0.5:
        other = draft.pick(("4", "9"))
        draft.options[other] = (Option(reverse=other == "4", passes_debt=True),)


def _box_a_deck(draft: _Draft) -> None:
    """Numbers, and a few kinds of card that do something else, as in the games that shops sell."""
    draft.settings |= {
        "limit": draft.pick((50, 59, 65, 69, 76, 77, 87, 98, 98, 99, 100, 120)),
        "hand_size": draft.pick((3, 4, 4, 5, 5)),
        "lives": draft.pick((1, 1, 2, 3, 3, 4, 4, 5)),
        "floor": draft.pick((None, None, 0)),
        "when_stuck": draft.pick(("deal", "deal", "play_on")),
        "lead": draft.pick(("loser", "loser", "loser", "rotate")),
    }
    each = draft.pick((3, 3, 4, 4, 5, 6))
    numbers = dict.fromkeys(range(draft.pick((1, 2, 2)), 10), each)
    numbers[10] = each * draft.pick((1, 2, 3))
    step, count = draft.pick((10, 11, 11, 12, 15)), draft.pick((0, 0, 0, 2, 4, 6))
    numbers |= {step * times: 1 for times in range(1, count + 1) if step * times not in numbers}
    passes = draft.uniform() < 0.5
    kinds = [
        (0.8, "hold", Option(passes_debt=passes and draft.uniform() < 0.7)),
        (0.85, "reverse", Option(reverse=True, passes_debt=passes)),
        (0.85, "-10", Option(add=-10)),
        (0.75, "play two", Option(play_two=True, passes_debt=passes and draft.uniform() < 0.5)),
        (0.45, "dud", DEAD),
        (0.15, "skip", Option(skip=True)),
        (0.15, "max", _TO_LIMIT),
        (0.12, "double", Option(multiply=2)),
        (0.08, "half", Option(halve=True)),
        (0.08, "choose", Option(choose=True)),
    ]
    named = [
        (name, each + draft.pick((-1, 0, 1, 1, 2, 4)), option)
        for chance, name, option in kinds
        if draft.uniform() < chance
    ]
    draft.settings["own_deck"] = own_deck(numbers, *named)
    if any(option == DEAD for *_, option in named):
        draft.settings["dead_hand"] = draft.pick(("stuck", "exchange"))


def _add_penalties(draft: _Draft) -> None:
    limit, step = draft.settings.get("limit", 99), draft.pick((10, 11, 11, 20, 25, 30, 33, 33))
    totals = range(step, limit, step)
    cost = draft.pick(("lose 1", "others lose 1") if step > 11 else ("lose 1",))
    landing = dict.fromkeys(totals, cost)
    if step >= 25 and draft.uniform() < 0.7:
        draft.settings["passing"] = dict.fromkeys(totals, "lose 1")
    if cost != "lose 1" and draft.uniform() < 0.6:
        landing[limit] = draft.pick(("others lose 1, end hand", "others lose 2, end hand"))
    lives = (5, 7, 9, 9, 12) if "passing" in draft.settings else (2, 3, 4, 4, 5)
    draft.settings |= {"landing": landing, "lives": draft.pick(lives)}
    draft.settings["stuck_costs"] = draft.pick((1, 2) if draft.settings["lives"] > 4 else (1,))


def _add_penalties_without_shortcuts(draft: _Draft) -> None:
    """A card that goes straight to the limit would pass every total on the way."""
    _add_penalties(draft)
    draft.options["K"] = (Option(add=10),)


_SHARE_BOXED = 0.4
_NEWER_PROCEDURES = (
    *[_add_penalties, _add_penalties_without_shortcuts] * 2,
    _setting("start", "turn_up", "turn_up", "turn_up", 10, 20),
    _setting("start", "turn_up"),
    _setting("stuck_costs", 2),
    _setting("dead_hand", "exchange"),
)


def _plays_well(rules: Rules) -> bool:
    deck_size = len(rules.deck)
    actions = escapes = holding = to_limit = highest = lowest = 0
    for kind in rules.kinds:
        count = kind.copies
        actions += sum(_SEATS - 1 if option.choose else 1 for option in kind.options)
        at_limit = [option for option in kind.options if option.fits(0, rules.limit)]
        escapes += count * bool(at_limit)
        holding += count * any(option.add == 0 and option.set_to is None for option in at_limit)
        to_limit += count * any(option.to_limit for option in kind.options)
        adds = [_added_near_the_limit(option, rules.limit) for option in kind.options]
        highest, lowest = highest + count * max(adds), lowest + count * min(adds)
    stock = deck_size - _SEATS * rules.hand_size
    fewest, most = _SHARE_OF_ESCAPES
    return (
        stock >= _LEAST_STOCK
        and (stock >= _SMALL_STOCK or holding / deck_size <= _MOST_SHARE_HOLDING)
        and actions <= _MOST_ACTIONS
        and fewest <= escapes / deck_size <= most
        and highest / deck_size >= _LEAST_MEAN_ADD
        and (
            to_limit / deck_size >= _SHARE_TO_THE_LIMIT
            or lowest / deck_size >= _LEAST_MEAN_OF_LOWEST_ADDS
        )
    )


def _added_near_the_limit(option: Option, limit: int) -> int:
    if option.to_limit:
        return 20
    if option.multiply or option.halve:
        return -limit // 4 if option.halve else 5
    return option.add if option.set_to is None else option.set_to - limit


@functools.cache
def _presets(names: str) -> frozenset[Rules]:
    return frozenset(map(Rules.load, names.split()))
