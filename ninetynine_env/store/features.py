"""The parts of each version of the observation that depend on the rules alone."""

import functools
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from ninetynine_env.core.arrays import Floats, Indices
from ninetynine_env.core.layouts import v1, v2
from ninetynine_env.core.layouts.fields import Layout
from ninetynine_env.core.limits import MAX_FACED, MAX_HAND, MAX_KINDS, MAX_OPTIONS, MAX_PLAYERS
from ninetynine_env.core.totals import is_reached
from ninetynine_env.rules.deals import turned_total
from ninetynine_env.rules.options import (
    DEAD,
    Option,
    Options,
    columns_of,
    least_room,
    profile_of,
    rooms_fitted,
)
from ninetynine_env.rules.rules import Rules

_GRAIN = 2**16  # sums of a whole deck of such multiples are exact in float32


def observed_columns(rules: Rules, numbers: list[int], version: int) -> dict[str, Any]:
    """`numbers` are the engine's, for `rules.kinds`."""
    if version == 0:
        return _version_0_columns(rules)
    return (_version_1_columns if version == 1 else _version_2_columns)(rules, numbers)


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
    """In place of starts, it gives their rows."""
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
    needs = least_room(options, limit)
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
    needs = least_room(options, limit)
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


def _version_2_columns(rules: Rules, numbers: list[int]) -> dict[str, Any]:
    cards, limit = np.zeros((MAX_KINDS + 1, v2.CARD_SIZE), np.float32), rules.limit
    costs_lives = bool(rules.landing or rules.passing)
    gains = _gains(rules) if costs_lives else np.zeros((len(rules.kinds), 1), np.float32)
    mean_gains = np.nan_to_num(gains[:, : limit + 1], neginf=0).mean(1)
    rows = {
        kind.options: _by_outcomes(kind.options, limit, gain)
        for kind, gain in zip(rules.kinds, mean_gains.tolist(), strict=True)
    }
    cards[numbers] = [rows[kind.options][0] for kind in rules.kinds]
    choices = np.array([rows[rules.kind_of(own).options][1] for own in range(rules.num_actions)])
    turned = [
        total for own in rules.kinds for total in [turned_total(own, limit)] * own.copies if total
    ]
    start = np.mean(turned) if rules.fixed_start is None else rules.fixed_start
    procedure = {
        "limit": limit / (limit + 99),
        "floor": rules.floor is not None and 1 - _amount(-rules.floor),
        "hand_size": rules.hand_size / MAX_HAND,
        "stuck_costs": 1 - 1 / rules.stuck_costs,
        "plays_on": rules.when_stuck == "play_on",
        "lead_rotates": rules.lead == "rotate",
        "exchanges": rules.exchange is not None,
        "penalties": _amount(len(rules.landing + rules.passing)),
    }
    return {
        "is_extended": bool(rules.beyond_version_1),
        "rules_row": _features(v2.RULES, procedure),
        "per_slot": 1 / rules.hand_size,
        "scaled_start": float(start / (limit - min(start, 0))),
        "played": choices[:, 0] - choices[:, 1],
        "card_rows": cards.ravel(),
        "choice_rows": choices.ravel(),
        "prospects": _prospects(rules, gains) if costs_lives else [],
    }


@functools.lru_cache(maxsize=4096)
def _by_outcomes(options: Options, limit: int, gain: float) -> tuple[Floats, Floats]:
    """A card's row, and its part of a choice."""
    needs, is_dead = least_room(options, limit), options == (DEAD,)
    profiles = [profile_of(option, limit) for option in options]
    columns = [columns_of(option, limit) for option in options]
    values: dict[str, Any] = {
        "escape": needs == 0,
        "lowers": any(own.least_room == 0 and own.change < 0 for own in profiles),
        "reaches": any(own.reaches_limit for own in profiles),
        "needs": (np.arange(1, len(v2.NEEDS) + 1) == np.digitize(needs, v2.NEEDS)) & (not is_dead),
        "options": (len(options) - 1) / (MAX_OPTIONS - 1),
        "gains": gain / (abs(gain) + v2.HALF_GAIN),
        "change": _amount(max((own.change for own in profiles), key=abs)),
        "turns": any(own.reverses for own in columns),
        "passes_over": any(own.next_place > 1 for own in columns),
        "chooses": any(own.chooses for own in columns),
        "leaves_two": any(own.gives_two for own in columns),
        "ends_two": any(own.passes_debt for own in columns),
    }
    card: Any = np.rint(_features(v2.CARD, values) * _GRAIN) / _GRAIN
    choice = _features(v2.CHOICE, values | {"needs": _amount(needs), "legal": 1})
    return card, choice[: v2.OF_CARD]


def _gains(rules: Rules) -> Floats:
    """By kind and room: the `lives` of the card's best option, or −inf if it cannot be played."""
    before = rules.limit - np.arange(MAX_FACED + 1)
    marks = [(False, *own) for own in rules.passing] + [(True, *own) for own in rules.landing]
    gains = np.full((len(rules.kinds), len(before)), -np.inf, np.float32)
    for best, kind in zip(gains, rules.kinds, strict=True):
        for option in kind.options:
            after = _totals_after(option, rules.limit, rules.floor)
            gain = sum(
                is_reached(total, by_landing, before, after) * (cost.others - cost.mover)
                for by_landing, total, cost in marks
            )
            fits = rooms_fitted(option, rules.limit)
            np.maximum(best, gain / (np.abs(gain) + 1), out=best, where=fits)
    return gains


def _prospects(rules: Rules, gains: Floats) -> Floats:
    """By room: the mean of the best gain in a hand, drawn with replacement. A stuck one has 0."""
    order, copies = gains.argsort(0), np.array([kind.copies for kind in rules.kinds])
    at_most = (copies[order].cumsum(0) / len(rules.deck)) ** rules.hand_size
    best = np.nan_to_num(np.take_along_axis(gains, order, 0), neginf=0)
    prospects: Floats = (best * np.diff(at_most, axis=0, prepend=0)).sum(0).astype(np.float32)
    return prospects


@functools.lru_cache(maxsize=4096)
def _totals_after(option: Option, limit: int, floor: int | None) -> Indices:
    made = columns_of(option, limit).total_after
    return np.array([made(limit - room, floor) for room in range(MAX_FACED + 1)])
