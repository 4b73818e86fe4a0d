"""Writing version 0 of the observation and of the critic's state."""

from typing import Any

import numpy as np

from ninetynine_env.core.arrays import Floats
from ninetynine_env.core.bits import count_bits, has_bit
from ninetynine_env.core.compiling import inlined
from ninetynine_env.core.layouts import v0
from ninetynine_env.core.limits import (
    CARD_RANGE,
    MAX_ACTIONS,
    MAX_FACED,
    MAX_HAND,
    MAX_LIVES,
    MAX_PLAYERS,
    NO_CARD,
    NUM_RANKS,
    NUM_SUITS,
)
from ninetynine_env.core.vectors import load, plus, store, times, zeros
from ninetynine_env.engine.legality import escapes_held, is_past_hand
from ninetynine_env.engine.state import (
    DIRECTIONS,
    IS_ONE,
    IS_SOME,
    NEXT_SEAT,
    State,
    Tables,
)

PER_SUIT = np.float32(1 / NUM_SUITS)
LANES = 16
BLANK = v0.OBSERVATION_SIZE - LANES
IS_CARD = (np.arange(CARD_RANGE) != NO_CARD).astype(np.uint8)
RANK_LANES = (np.eye(LANES, dtype=np.float32) * (np.arange(LANES) < NUM_RANKS)).ravel()


def _order() -> Any:
    """[seats in, direction, seat, place]. An empty place has a seat that these games lack."""
    seats, direction, seat = np.indices((1 << v0.PLACES, 2, v0.PLACES))
    order = [seat]
    for place in range(1, v0.PLACES):
        is_filled = place <= np.bitwise_count(seats & ~(1 << seat))
        order.append(np.where(is_filled, NEXT_SEAT[seats, direction, order[-1]], MAX_PLAYERS - 1))
    return np.stack(order, -1).astype(np.uint8)


ORDER = _order()
PLACE_OF = (ORDER[..., None] == np.arange(v0.PLACES)).argmax(-2).astype(np.uint8)  # last, by seat

# What this version adds to the tables of the rules.
TABLE_FIELDS = [
    ("played_rank", "u1", MAX_ACTIONS + 1),  # by a recent play's action byte
    ("scaled_lives", "f4", MAX_LIVES + 1),
    ("scaled_totals", "f4", MAX_FACED + 1),  # by the room left
]


@inlined
def scaled_total(rules: Tables, total: Any) -> Any:
    if total < 0:
        return np.float32(total / (rules.limit - total))
    return min(np.float32(total) * rules.per_limit, np.float32(1))


@inlined
def observed_total(rules: Tables, row: Floats) -> int:
    """Undo `scaled_total`."""
    scaled = float(row[v0.TOTAL])
    total: int = round(rules.limit * (scaled / max(1 + scaled, 1e-6) if scaled < 0 else scaled))
    return total


@inlined
def write_observation(game: State, rules: Tables, seat: Any, row: Floats) -> None:
    store(row, LANES, zeros(BLANK))
    write_cards(game, rules, seat, row)
    write_table(game, rules, row)
    write_players(game, rules, seat, row)


@inlined
def write_cards(game: State, rules: Tables, seat: Any, row: Floats) -> None:
    """The lanes past the Kings hold zeros, which spill harmlessly into the next field."""
    own, held, escapes = zeros(LANES), 0, 0
    for slot in range(MAX_HAND):
        if is_past_hand(rules, slot):
            break
        card = game.hands[seat, slot]
        own = plus(own, load(RANK_LANES, (card >> 2) * LANES, LANES))
        held += IS_CARD[card]
        escapes += rules.is_escape[card]
    unseen = plus(times(load(game.unplayed, 0, LANES), PER_SUIT), times(own, -PER_SUIT))
    count = np.float32(rules.deck_size - game.pile_size - held)
    share = np.float32(game.unplayed_escapes - escapes) / count
    store(row, v0.UNSEEN, unseen)
    store(row, v0.HAND, own)
    row[v0.UNSEEN_ESCAPES] = share
    row[np.uint64(v0.ESCAPES + min(escapes, v0.MAX_ESCAPES))] = 1


@inlined
def write_table(game: State, rules: Tables, row: Floats) -> None:
    room = np.uint64(rules.limit - game.total)
    row[np.uint8(v0.ROOM + min(room, np.uint64(v0.MAX_ROOM)))] = 1
    row[v0.TOTAL] = (
        rules.scaled_totals[room] if room < MAX_FACED else scaled_total(rules, game.total)
    )
    row[v0.DIRECTION] = DIRECTIONS[game.direction]
    row[v0.STOCK] = np.float32(game.stock_size) * rules.per_card
    row[v0.MOVES] = min(np.float32(game.moves) * rules.per_move, np.float32(1))


@inlined
def write_players(game: State, rules: Tables, seat: Any, row: Floats) -> None:
    """Games side by side differ in who is in, so this multiplies where a branch would miss."""
    seats_in, direction, turn = game.seats_in, game.direction, game.turn
    if not game.over:
        row[
            v0.TO_PLAY + np.uint8(0 if seat == turn else PLACE_OF[seats_in, direction, seat, turn])
        ] = 1
    order = ORDER[seats_in, direction, seat]
    for place in range(v0.PLACES):
        player = order[place] if place else seat
        lives = game.lives[player]
        row[v0.IS_IN + place] = IS_SOME[lives]
        row[v0.LIVES + place] = rules.scaled_lives[lives]
        row[v0.LAST_LIFE + place] = IS_ONE[lives]
        if place:
            recent = game.recent[player]
            action, room = np.uint8(recent), np.uint8(recent >> np.uint64(8))
            faced = rules.scaled_totals[room] * IS_SOME[action]
            if room == MAX_FACED:
                faced = scaled_total(rules, game.latest_faced[player])
            row[v0.LATEST_RANK + (place - 1) * NUM_RANKS + rules.played_rank[action]] = IS_SOME[
                action
            ]
            row[v0.LATEST_FACED + place - 1] = faced


@inlined
def write_hidden(game: State, rules: Tables, row: Floats) -> None:
    for column in range(len(row)):
        row[column] = 0
    for other in range(count_bits(game.seats_in) - 1):
        player = ORDER[game.seats_in, game.direction, game.turn, other + 1]
        for slot in range(rules.hand_size):
            card = game.hands[player, slot]
            if card != NO_CARD:
                row[v0.OTHER_HANDS + other * NUM_RANKS + card // NUM_SUITS] += 1
        row[v0.OTHER_ESCAPES + other] = escapes_held(game, rules, player)
    row[v0.SEAT + game.turn] = 1
    for seat in range(v0.PLACES):
        row[v0.SEATS_IN + seat] = has_bit(game.seats_in, seat)
