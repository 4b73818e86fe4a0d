"""Turning `Rules` into the tables that drive the engine."""

import functools
import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from ninetynine_env.core.arrays import Records, aligned_zeros
from ninetynine_env.core.limits import (
    CARD_RANGE,
    MAX_ADD,
    MAX_KINDS,
    MAX_PLAYERS,
    NO_KIND,
    NUM_RANKS,
    NUM_SUITS,
)
from ninetynine_env.engine.observing import TABLES_BY_VERSION
from ninetynine_env.engine.state import MAX_FACED, NO_FLOOR
from ninetynine_env.rules.cards import CARD_CODES
from ninetynine_env.rules.rules import Rules
from ninetynine_env.store.features import least_room, next_place, version_1_columns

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
        kinds = _kind_numbers(rules)
        observed = version_1_columns(rules, kinds) if version else _version_0_columns(rules)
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


def _kind_numbers(rules: Rules) -> list[int]:
    """The engine's number for each of `rules.kinds`."""
    numbers: list[int] = []
    spare = itertools.count(NUM_RANKS + 1)
    for kind in rules.kinds:
        rank = CARD_CODES[kind.cards[0]] // NUM_SUITS
        numbers.append(next(spare) if rank in numbers else rank)
    return numbers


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


def _columns(rules: Rules, numbers: list[int]) -> dict[str, Any]:
    deck = [CARD_CODES[card] for card in rules.deck]
    card_kind, needs = [NO_KIND] * CARD_RANGE, [0] * (MAX_KINDS + 1)
    kinds: list[int] = []  # by action
    for number, kind in zip(numbers, rules.kinds, strict=True):
        needs[number] = min(map(least_room, kind.options))
        kinds += [number] * len(rules.actions_of(kind.cards[0]))
        for card in kind.cards:
            card_kind[CARD_CODES[card]] = number
    options = [option for _, option in rules.actions]
    kind_actions, allowed, nameable = [0] * (MAX_KINDS + 1), [0] * (MAX_ADD + 1), [0] * MAX_PLAYERS
    for action, (option, target) in enumerate(zip(options, rules.targets, strict=True)):
        kind_actions[kinds[action]] |= 1 << action
        allowed[least_room(option)] |= 1 << action
        nameable[target] |= 1 << action
    is_escape = [number != NO_KIND and not needs[number] for number in card_kind]
    changes = [option.change(rules.limit) for option in options]
    return {
        "num_kinds": max(numbers) + 1,
        "num_escapes": sum(is_escape[card] for card in deck),
        "most_needed": max(needs),
        "nameable": [0, *itertools.accumulate(nameable)],
        "card_actions": [kind_actions[number] for number in card_kind],
        "card_kind": card_kind,
        "card_needs": [needs[number] for number in card_kind],
        "is_escape": is_escape,
        "copies": np.bincount([card_kind[card] for card in deck]),
        "needs": needs,
        "kind": kinds,
        "spends_escape": [not needs[number] for number in kinds],
        "keeps_total": [keeps for keeps, _ in changes],
        "then_adds": [adds for _, adds in changes],
        "reverses": [option.reverse for option in options],
        "next_place": list(map(next_place, options, rules.targets)),
        "chooses": [option.choose for option in options],
        "deck": deck,
        "allowed": list(itertools.accumulate(allowed)),
    }


def _version_0_columns(rules: Rules) -> dict[str, Any]:
    totals = rules.limit - np.arange(MAX_FACED + 1)
    above = np.minimum(totals.astype(np.float32) * np.float32(1 / rules.limit), 1)
    lives = np.arange(rules.lives + 1, dtype=np.float32)
    firsts = (rules.kind_of(action).cards[0] for action in range(rules.num_actions))
    return {
        "played_rank": [0, *(CARD_CODES[card] // NUM_SUITS for card in firsts)],
        "scaled_lives": np.minimum(lives * np.float32(1 / rules.lives), 1),
        "scaled_totals": np.where(totals < 0, totals / (rules.limit + abs(totals)), above),
    }
