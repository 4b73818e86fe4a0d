"""Turning `Rules` into the tables that drive the engine."""

import functools
import itertools
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from ninetynine_env.core.arrays import Indices, Records, aligned_zeros
from ninetynine_env.core.limits import (
    CARD_RANGE,
    MAX_ACTIONS,
    MAX_KINDS,
    MAX_PLAYERS,
    NO_CARD,
    NO_KIND,
)
from ninetynine_env.core.totals import NO_FLOOR
from ninetynine_env.engine.observing import TABLES_BY_VERSION
from ninetynine_env.rules.cards import RANKS, Card, listed
from ninetynine_env.rules.deals import turned_total
from ninetynine_env.rules.effects import Columns
from ninetynine_env.rules.options import DEAD, Option, columns_of, least_room, rooms_fitted
from ninetynine_env.rules.rules import Rules
from ninetynine_env.store.features import observed_columns

_BY_ACTION = vars(Columns()).keys() - {"when", "unless"}  # the columns that effects fill
ANY_VERSION = 2  # its tables can be made for any rules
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
        observed = observed_columns(rules, kinds.numbers, version)
        if version == 1:
            observed |= _starts(table, number * tables.itemsize // 4, observed, places)
        for name, column in (_numbers(rules) | _columns(rules, kinds) | observed).items():
            if isinstance(column, int | float):
                table[name] = column
            elif len(column):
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
        self._is_own_deck = bool(rules.own_deck)
        self.numbers: list[int] = []  # for `rules.kinds`
        self.names = {} if rules.own_deck else dict(enumerate(RANKS))
        self.by_code = np.full(CARD_RANGE, NO_KIND)
        self.first_codes = np.full(MAX_KINDS, NO_CARD, np.uint8)  # by number, as is the next
        self.copies = np.zeros(MAX_KINDS, np.int64)
        for kind in rules.kinds:
            number = next(spare) if places[kind.rank] in self.numbers else places[kind.rank]
            codes = rules.card_set.encode(kind.cards)
            self.numbers.append(number)
            self.names[number], self.by_code[codes] = kind.name, number
            self.first_codes[number], self.copies[number] = codes[0], kind.copies
        self._by_card = dict(zip(rules.card_set.cards, self.by_code.tolist(), strict=False))

    def of(self, card: Card) -> int:
        return self._by_card[card]  # type: ignore[no-any-return]

    def of_all(self, cards: Iterable[Card]) -> tuple[int, ...]:
        """Ascending."""
        return tuple(sorted(map(self.of, cards)))

    def counts(self, cards: Iterable[Card]) -> Indices:
        return np.bincount([self.of(card) for card in cards], minlength=MAX_KINDS)

    def spelt(self, cards: Iterable[Card]) -> str:
        names = [self.names[number] for number in self.of_all(cards)]
        return listed(names) if self._is_own_deck else " ".join(names)


kind_numbers = functools.lru_cache(maxsize=_KEPT)(KindNumbers)


def _numbers(rules: Rules) -> dict[str, Any]:
    names = "limit", "max_moves", "hand_size", "lives", "num_actions", "stuck_costs"
    return {name: getattr(rules, name) for name in names} | {
        "floor": NO_FLOOR if rules.floor is None else rules.floor,
        "deck_size": len(rules.deck),
        "per_limit": 1 / rules.limit,
        "per_card": 1 / len(rules.deck),
        "per_move": 1 / rules.max_moves,
        "plays_on": rules.when_stuck == "play_on",
        "lead_rotates": rules.lead == "rotate",
        "start": rules.fixed_start or 0,
        "turns_up": rules.fixed_start is None,
        "exchange": MAX_ACTIONS if rules.exchange is None else rules.exchange,
        "num_penalties": len(rules.passing + rules.landing),
        "penalties": [
            (total, by_landing, *cost)
            for by_landing, costs in enumerate([rules.passing, rules.landing])
            for total, cost in costs
        ],
    }


def _columns(rules: Rules, numbered: KindNumbers) -> dict[str, Any]:
    deck, limit = rules.card_set.encode(rules.deck), rules.limit
    numbers, card_kind = numbered.numbers, numbered.by_code.tolist()
    needs, kind_actions, turned = ([0] * (MAX_KINDS + 1) for _ in range(3))
    kinds, live, most_needed = [0] * rules.num_actions, 0, 0
    for number, kind in zip(numbers, rules.kinds, strict=True):
        needs[number], turned[number] = least_room(kind.options, limit), turned_total(kind, limit)
        for action in rules.actions_of(kind.cards[0]):
            kinds[action] = number
            kind_actions[number] |= 1 << action
        if kind.options != (DEAD,):
            live, most_needed = live | kind_actions[number], max(most_needed, needs[number])
        elif rules.exchange is not None:
            kinds[rules.exchange] = number
    options, nameable = [option for _, option in rules.actions], [0] * MAX_PLAYERS
    for action, target in enumerate(rules.targets):
        nameable[target] |= 1 << action
    bits = np.uint64(1) << np.arange(len(options), dtype=np.uint64)
    is_escape = [number != NO_KIND and not needs[number] for number in card_kind]
    filled = [columns_of(option, limit) for option in options]
    return {name: [getattr(own, name) for own in filled] for name in _BY_ACTION} | {
        "next_place": [
            target or own.next_place for own, target in zip(filled, rules.targets, strict=True)
        ],
        "conditions": [(own.when, own.unless) for own in filled],
        "live": live,
        "may_open": int(bits[[option.may_open for option in options]].sum()),
        "allowed": bits @ np.array([_rooms(own, limit) for own in options]) & np.uint64(live),
        "num_kinds": max(numbers) + 1,
        "num_escapes": sum(is_escape[card] for card in deck),
        "most_needed": most_needed,
        "nameable": [0, *itertools.accumulate(nameable)],
        "card_actions": [kind_actions[number] for number in card_kind],
        "card_kind": card_kind,
        "turned_total": [turned[number] for number in card_kind],
        "is_escape": is_escape,
        "copies": numbered.copies,
        "kind_actions": kind_actions,
        "needs": needs,
        "kind": kinds,
        "spends_escape": [not needs[number] for number in kinds],
        "deck": deck,
    }


@functools.lru_cache(maxsize=4096)
def _rooms(option: Option, limit: int) -> Any:
    return np.array(rooms_fitted(option, limit), np.uint64)
