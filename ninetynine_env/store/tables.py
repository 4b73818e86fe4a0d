"""Turning `Rules` into the tables that drive the engine."""

import functools
import itertools
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from ninetynine_env.core.arrays import Floats, Indices, Records, aligned_zeros
from ninetynine_env.core.layouts import v1
from ninetynine_env.core.layouts.fields import Layout
from ninetynine_env.core.limits import (
    CARD_RANGE,
    MAX_ADD,
    MAX_HAND,
    MAX_KINDS,
    MAX_OPTIONS,
    MAX_PLAYERS,
    NO_CARD,
    NO_KIND,
)
from ninetynine_env.core.totals import NO_FLOOR
from ninetynine_env.engine.observing import TABLES_BY_VERSION
from ninetynine_env.engine.state import MAX_FACED
from ninetynine_env.rules.cards import CARD_CODES, CARDS, RANKS, Card
from ninetynine_env.rules.effects import Columns, Options, columns_of, profile_of
from ninetynine_env.rules.rules import Option, Rules

_BY_ACTION = vars(Columns()).keys() - {"least_room"}  # the columns that effects fill
_GRAIN = 2**16  # sums of a whole deck of such multiples are exact in float32
_KEPT = 256
# By identity, since hashing rules costs more than observing a game. Holding them keeps it theirs.
_latest: dict[tuple[int, int], tuple[Rules, Records]] = {}


def tables_for(rules: Rules, version: int) -> Records:
    """An array of one record, shared by every game under these rules. Never write to it."""
    found = _latest.get((id(rules), version))
    if found is None:
        if len(_latest) >= _KEPT:
            _latest.clear()
        found = _latest[id(rules), version] = rules, _shared_tables(rules, rules.seats, version)
    return found[1]


@functools.lru_cache(maxsize=_KEPT)
def _shared_tables(rules: Rules, seats: int, version: int) -> Records:
    return new_tables([rules], version)


def new_tables(rule_sets: Sequence[Rules], version: int) -> Records:
    tables = aligned_zeros(len(rule_sets), TABLES_BY_VERSION[version])
    places: dict[bytes, int] = {}
    for number, (table, rules) in enumerate(zip(tables, rule_sets, strict=True)):
        kinds = KindNumbers(rules)
        observed = (
            _version_1_columns(rules, kinds.numbers) if version else _version_0_columns(rules)
        )
        if version:
            observed |= _starts(table, number * tables.itemsize // 4, observed, places)
        for name, column in (_numbers(rules) | _columns(rules, kinds) | observed).items():
            if isinstance(column, int | float):
                table[name] = column
            else:
                table[name][: len(column)] = column
    return tables


def _starts(
    table: Any, origin: int, columns: dict[str, Any], places: dict[bytes, int]
) -> dict[str, list[int]]:
    """Write the rows that no table holds yet. `origin` and `places` count from the first's rows."""
    starts: dict[str, list[int]] = {"card_starts": [], "choice_starts": [], "play_starts": []}
    used = 0
    for name, own in starts.items():
        for row in columns[name]:
            if (key := row.tobytes()) not in places:
                table["rows"][used : used + len(row)], places[key] = row, origin + used
                used += len(row)
            own.append(places[key] - origin)
    return starts


class KindNumbers:
    """The engine's number for each kind of card.

    A rank's first kind has the rank's place in the pack, and other kinds follow the pack.
    """

    def __init__(self, rules: Rules) -> None:
        places = {spec.name: place for place, spec in enumerate(rules.pack)}
        spare = itertools.count(len(rules.pack))
        self.numbers: list[int] = []  # for `rules.kinds`
        self.names = dict(enumerate(RANKS))
        self.by_code = np.full(CARD_RANGE, NO_KIND)
        self.first_codes = np.full(MAX_KINDS, NO_CARD, np.uint8)  # by number, as is the next
        self.copies = np.zeros(MAX_KINDS, np.int64)
        for kind in rules.kinds:
            number = next(spare) if places[kind.rank] in self.numbers else places[kind.rank]
            codes = [CARD_CODES[card] for card in kind.cards]
            self.numbers.append(number)
            self.names[number], self.by_code[codes] = kind.name, number
            self.first_codes[number], self.copies[number] = codes[0], kind.copies
        self._by_card = dict(zip(CARDS, self.by_code.tolist(), strict=False))

    def of(self, card: Card) -> int:
        return self._by_card[card]  # type: ignore[no-any-return]

    def of_all(self, cards: Iterable[Card]) -> tuple[int, ...]:
        """Ascending."""
        return tuple(sorted(map(self.of, cards)))

    def counts(self, cards: Iterable[Card]) -> Indices:
        return np.bincount([self.of(card) for card in cards], minlength=MAX_KINDS)

    def spelt(self, cards: Iterable[Card]) -> str:
        return " ".join([self.names[number] for number in self.of_all(cards)])


kind_numbers = functools.lru_cache(maxsize=_KEPT)(KindNumbers)


def _numbers(rules: Rules) -> dict[str, Any]:
    names = "limit", "max_moves", "hand_size", "lives", "num_actions"
    return {name: getattr(rules, name) for name in names} | {
        "floor": NO_FLOOR if rules.floor is None else rules.floor,
        "deck_size": len(rules.deck),
        "per_limit": 1 / rules.limit,
        "per_card": 1 / len(rules.deck),
        "per_move": 1 / rules.max_moves,
        "plays_on": rules.when_stuck == "play_on",
        "lead_rotates": rules.lead == "rotate",
    }


def _columns(rules: Rules, numbered: KindNumbers) -> dict[str, Any]:
    deck = [CARD_CODES[card] for card in rules.deck]
    numbers, card_kind, needs = numbered.numbers, numbered.by_code.tolist(), [0] * (MAX_KINDS + 1)
    kinds: list[int] = []  # by action
    for number, kind in zip(numbers, rules.kinds, strict=True):
        needs[number] = _needs(kind.options, rules.limit)
        kinds += [number] * len(rules.actions_of(kind.cards[0]))
    options = [option for _, option in rules.actions]
    kind_actions, allowed, nameable = [0] * (MAX_KINDS + 1), [0] * (MAX_ADD + 1), [0] * MAX_PLAYERS
    for action, (option, target) in enumerate(zip(options, rules.targets, strict=True)):
        kind_actions[kinds[action]] |= 1 << action
        allowed[profile_of(option, rules.limit).least_room] |= 1 << action
        nameable[target] |= 1 << action
    is_escape = [number != NO_KIND and not needs[number] for number in card_kind]
    filled = [vars(columns_of(option, rules.limit)) for option in options]
    return {name: [own[name] for own in filled] for name in _BY_ACTION} | {
        "next_place": [
            target or own["next_place"] for own, target in zip(filled, rules.targets, strict=True)
        ],
        "num_kinds": max(numbers) + 1,
        "num_escapes": sum(is_escape[card] for card in deck),
        "most_needed": max(needs),
        "nameable": [0, *itertools.accumulate(nameable)],
        "card_actions": [kind_actions[number] for number in card_kind],
        "card_kind": card_kind,
        "card_needs": [needs[number] for number in card_kind],
        "is_escape": is_escape,
        "copies": numbered.copies,
        "needs": needs,
        "kind": kinds,
        "spends_escape": [not needs[number] for number in kinds],
        "deck": deck,
        "allowed": list(itertools.accumulate(allowed)),
    }


def _needs(options: Options, limit: int) -> int:
    """The least room in which a card can be played."""
    return min(profile_of(option, limit).least_room for option in options)


def _version_0_columns(rules: Rules) -> dict[str, Any]:
    totals = rules.limit - np.arange(MAX_FACED + 1)
    above = np.minimum(totals.astype(np.float32) * np.float32(1 / rules.limit), 1)
    lives = np.arange(rules.lives + 1, dtype=np.float32)
    names = [spec.name for spec in rules.pack]
    return {
        "played_rank": [0, *(names.index(name) for name, _ in rules.actions)],
        "scaled_lives": np.minimum(lives * np.float32(1 / rules.lives), 1),
        "scaled_totals": np.where(totals < 0, totals / (rules.limit + abs(totals)), above),
    }


def _version_1_columns(rules: Rules, numbers: list[int]) -> dict[str, Any]:
    """`numbers` are the engine's, for `rules.kinds`. In place of starts, it gives their rows."""
    cards = np.zeros((MAX_KINDS + 1, v1.CARD_SIZE), np.float32)
    copies = np.zeros(MAX_KINDS + 1)
    for number, kind in zip(numbers, rules.kinds, strict=True):
        cards[number] = _card(kind.options, rules.limit)
        copies[number] = kind.copies
    actions = [
        _action(option, rules.kind_of(action).options, rules.targets[action], rules.limit)
        for action, (_, option) in enumerate(rules.actions)
    ]
    return {
        "per_life": 1 / rules.lives,
        "per_slot": 1 / rules.hand_size,
        "deck_row": copies @ cards / len(rules.deck),
        "rules_row": _procedure(rules),
        "card_starts": list(cards),
        "choice_starts": [choice for choice, _ in actions],
        "play_starts": [np.zeros(v1.PLAY_SIZE, np.float32), *(play for _, play in actions)],
    }


def _amount(number: int) -> float:
    return number / (abs(number) + v1.HALF)


def _change(option: Option) -> float:
    return 1 if option.to_limit else _amount(option.add) if option.set_to is None else -1


def _features(layout: Layout, values: Mapping[str, Any]) -> Floats:
    row = np.zeros(layout.size, np.float32)
    for field in layout:
        row[field.start : field.stop] = values.get(field.name, 0)
    return row


def _steering(option: Option) -> dict[str, Any]:
    return {
        "to_limit": option.to_limit,
        "reverses": option.reverse,
        "skips": option.skip,
        "chooses": option.choose,
    }


@functools.lru_cache(maxsize=4096)
def _card(options: Options, limit: int) -> Floats:
    needs = _needs(options, limit)
    lowers = any(own.fits(0, limit) and _change(own) < 0 for own in options)
    whole = {
        "lowers": lowers,
        "needs": (np.arange(v1.MAX_NEED + 2) == min(needs, v1.MAX_NEED + 1)) & (not lowers),
        "options": (len(options) - 1) / (MAX_OPTIONS - 1),
    }
    rows = [_features(v1.CARD, whole | _option(option, limit)) for option in options]
    card: Floats = np.rint(np.mean(rows, axis=0) * _GRAIN) / _GRAIN
    return card


def _option(option: Option, limit: int) -> dict[str, Any]:
    steers = option.reverse or option.skip or option.choose
    return _steering(option) | {
        "adds": _amount(max(option.add, 0)),
        "subtracts": _amount(max(-option.add, 0)),
        "sets": option.set_to is not None,
        "sets_near": 0 if option.set_to is None else 1 - _amount(limit - option.set_to),
        "barred": option.barred_at_limit,
        "steering_size": steers * (_change(option) + 1) / 2,
    }


@functools.lru_cache(maxsize=4096)
def _action(option: Option, options: Options, target: int, limit: int) -> tuple[Floats, Floats]:
    """Its part of a choice, and its row as a past play."""
    needs = _needs(options, limit)
    values = _steering(option) | {
        "change": _change(option),
        "escape": needs == 0,
        "needs": _amount(needs),
        "options": (len(options) - 1) / (MAX_OPTIONS - 1),
        "legal": 1,
        "next_place": (target or columns_of(option, limit).next_place) / MAX_PLAYERS,
    }
    return _features(v1.CHOICE, values), _features(v1.PLAY, values)


def _procedure(rules: Rules) -> Floats:
    values = {
        "limit": rules.limit / (rules.limit + 99),
        "has_floor": rules.floor is not None,
        "floor": _amount(-(rules.floor or 0)),
        "hand_size": rules.hand_size / MAX_HAND,
        "lives": rules.lives / (rules.lives + 3),
        "max_moves": math.log10(rules.max_moves) / 6,
        "plays_on": rules.when_stuck == "play_on",
        "lead_rotates": rules.lead == "rotate",
    }
    return _features(v1.RULES, values)
