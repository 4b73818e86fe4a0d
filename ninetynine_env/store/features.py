"""The parts of a version 1 observation that depend on the rules alone."""

import functools
import math
from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np

from ninetynine_env.core.arrays import Floats
from ninetynine_env.core.layouts import v1
from ninetynine_env.core.layouts.fields import Layout
from ninetynine_env.core.limits import MAX_HAND, MAX_KINDS, MAX_OPTIONS, MAX_PLAYERS
from ninetynine_env.rules.rules import Option, Rules

_GRAIN = 2**16  # sums of a whole deck of such multiples are exact in float32


def least_room(option: Option) -> int:
    """The least room under the limit in which an option may be played."""
    return 0 if option.fits(0) else max(option.add, 1)


def next_place(option: Option, target: int) -> int:
    """Who plays after an action, counted in order of play from its player."""
    return target or 1 + option.skip


def version_1_columns(rules: Rules, numbers: list[int]) -> dict[str, Any]:
    """`numbers` are the engine's, for `rules.kinds`. In place of starts, it gives their rows."""
    cards = np.zeros((MAX_KINDS + 1, v1.CARD_SIZE), np.float32)
    copies, in_deck = np.zeros(MAX_KINDS + 1), Counter(rules.deck)
    for number, kind in zip(numbers, rules.kinds, strict=True):
        cards[number] = _card(kind.options, rules.limit)
        copies[number] = sum(in_deck[card] for card in kind.cards)
    actions = [
        _action(option, rules.kind_of(action).options, rules.targets[action])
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


def _row(layout: Layout, values: Mapping[str, Any]) -> Floats:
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
def _card(options: tuple[Option, ...], limit: int) -> Floats:
    needs = min(map(least_room, options))
    lowers = any(own.fits(0) and _change(own) < 0 for own in options)
    whole = {
        "lowers": lowers,
        "needs": (np.arange(v1.MAX_NEED + 2) == min(needs, v1.MAX_NEED + 1)) & (not lowers),
        "options": (len(options) - 1) / (MAX_OPTIONS - 1),
    }
    rows = [_row(v1.CARD, whole | _option(option, limit)) for option in options]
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
def _action(option: Option, options: tuple[Option, ...], target: int) -> tuple[Floats, Floats]:
    """Its part of a choice, and its row as a past play."""
    needs = min(map(least_room, options))
    values = _steering(option) | {
        "change": _change(option),
        "escape": needs == 0,
        "needs": _amount(needs),
        "options": (len(options) - 1) / (MAX_OPTIONS - 1),
        "legal": 1,
        "next_place": next_place(option, target) / MAX_PLAYERS,
    }
    return _row(v1.CHOICE, values), _row(v1.PLAY, values)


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
    return _row(v1.RULES, values)
