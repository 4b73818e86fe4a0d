"""Playable rules made up from a seed, in the style of those that families publish.

What a seed gives never changes, so nothing here may be edited that alters a draw: not a weight, an
order or a bound. Another family of rules would be another function.
"""

import functools
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from ninetynine_env.errors import whole_number
from ninetynine_env.rules.cards import COLOURS, JOKER, RANKS, SUITS, Card
from ninetynine_env.rules.effects import PASS, Option, Options
from ninetynine_env.rules.pack import STANDARD_OPTIONS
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
_DEPARTURES_AT_ONCE = (2, 2, 2, 3, 3, 3, 3, 4, 4, 4, 5, 5, 6, 7, 9, 12)
_FACE_VALUES = dict(zip(RANKS, (*range(1, 11), 10, 10, 10), strict=True))
_TO_LIMIT = Option(to_limit=True)


def random_rules(seed: int) -> Rules:
    """Playable house rules that depend only on the seed, in this release and in every later one.

    Most are a few departures from the standard game, and between them they use every kind of
    rule. They seat 2 to 8 players, have at most 28 actions, and are never one of the presets.
    """
    seed = whole_number("seed", seed, 0, MAX_SEED)
    # Of Python's generator, only `random` is promised to give the same numbers for ever.
    uniform = random.Random(derive_seed("rules", seed)).random
    while True:
        draft = _Draft(uniform)
        for _ in range(draft.pick(_DEPARTURES_AT_ONCE)):
            draft.pick(_DEPARTURES)(draft)
        rules = Rules(
            name=f"random rules {seed}",
            options=tuple(draft.options.values()),
            copies=tuple(draft.copies.values()),
            cards=tuple(draft.cards.items()),
            **draft.settings,
        )
        if _plays_well(rules) and rules not in _presets():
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


def _plays_well(rules: Rules) -> bool:
    deck_size = len(rules.deck)
    actions = escapes = holding = to_limit = highest = lowest = 0
    for kind in rules.kinds:
        count = kind.copies
        actions += sum(_SEATS - 1 if option.choose else 1 for option in kind.options)
        escapes += count * any(option.fits(0) for option in kind.options)
        holding += count * any(
            option.fits(0) and option.add == 0 and option.set_to is None for option in kind.options
        )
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
    return option.add if option.set_to is None else option.set_to - limit


@functools.cache
def _presets() -> frozenset[Rules]:
    return frozenset(map(Rules.load, _PRESETS.split()))
