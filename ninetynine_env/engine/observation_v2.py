"""Writing version 2 of the observation and of the critic's state.

The parts that depend on the rules alone are worked out once, in `store/features.py`.
"""

from typing import Any

import numpy as np

from ninetynine_env.core.arrays import Floats
from ninetynine_env.core.bits import count_bits, has_bit, lowest_bit
from ninetynine_env.core.compiling import inlined
from ninetynine_env.core.layouts import v2
from ninetynine_env.core.layouts.v2 import CARD_SIZE, CHOICE_SIZE, OF_CARD, PLAY_SIZE, RULES_SIZE
from ninetynine_env.core.limits import (
    MAX_ACTIONS,
    MAX_DECK,
    MAX_FACED,
    MAX_HAND,
    MAX_KINDS,
    MAX_PLAYERS,
    NO_CARD,
    NOBODY,
    NUM_RANKS,
    RECENT_PLAYS,
    SECOND_OF_TWO,
)
from ninetynine_env.core.vectors import FLOATS_A_LINE, load, plus, store, times, zeros
from ninetynine_env.engine.legality import (
    allowed_actions,
    escapes_held,
    is_past_hand,
    total_after,
    turn_after,
)
from ninetynine_env.engine.lives import next_leader
from ninetynine_env.engine.observation_v1 import (
    NEARNESS,
    ONE,
    THIRDS,
    fetch_next_row,
    nearness,
    scaled_total,
    seat_at_place,
)
from ninetynine_env.engine.preview import cards_left_fitting, danger, misfits, penalties
from ninetynine_env.engine.state import (
    DIRECTIONS,
    IS_ONE,
    NEXT_SEAT,
    PLAY_BITS,
    State,
    Tables,
)

# What this version adds to the tables of the rules.
TABLE_FIELDS = [
    ("is_extended", "?"),  # `compiling.extension` knows these tables by it
    ("rules_row", "f4", RULES_SIZE),
    ("per_slot", "f4"),
    ("scaled_start", "f4"),
    ("played", "f4", MAX_ACTIONS + 6),  # by action, with some to spare that end a cache line
    ("card_rows", "f4", (MAX_KINDS + 1) * CARD_SIZE),  # by kind
    ("choice_rows", "f4", MAX_ACTIONS * OF_CARD),  # by action
    ("prospects", "f4", MAX_FACED + 1),  # by room
]
_COUNTS = np.arange(256)
LIVES = (_COUNTS / (_COUNTS + 3)).astype(np.float32)
RECIPROCALS = ((_COUNTS > 0) / _COUNTS.clip(1)).astype(np.float32)
RECENCY = RECIPROCALS[np.frexp(_COUNTS & -_COUNTS)[1]]  # of the lowest bit
PER_PLACE = np.float32(1 / MAX_PLAYERS)


@inlined
def write_observation(game: State, rules: Tables, seat: Any, row: Floats) -> None:
    for start in range(0, len(row) - FLOATS_A_LINE, FLOATS_A_LINE):
        store(row, start, zeros(FLOATS_A_LINE))
    store(row, len(row) - FLOATS_A_LINE, zeros(FLOATS_A_LINE))
    write_cards(game, rules, seat, row)
    write_table(game, rules, row)
    fetch_next_row(row)
    write_players(game, rules, seat, row)
    escapes = escapes_held(game, rules, seat)
    row[np.uint64(v2.ESCAPES + min(escapes, v2.MAX_ESCAPES))] = 1
    legal = game.legal if seat == game.turn else np.uint64(0)
    while legal:
        write_choice(game, rules, np.uint8(lowest_bit(legal)), escapes, row)
        legal &= legal - np.uint64(1)


@inlined
def summed_hand(game: State, rules: Tables, seat: Any) -> tuple[Any, int]:
    """A seat's cards as lanes, and how many there are."""
    cards, held = zeros(CARD_SIZE), 0
    for slot in range(MAX_HAND):
        if is_past_hand(rules, slot):
            break
        card = game.hands[seat, slot]
        cards = plus(cards, load(rules.card_rows, rules.card_kind[card] * CARD_SIZE, CARD_SIZE))
        held += card != NO_CARD
    return cards, held


@inlined
def write_cards(game: State, rules: Tables, seat: Any, row: Floats) -> None:
    """The cards' numbers are multiples of a power of two, so these sums are exact."""
    own, held = summed_hand(game, rules, seat)
    unseen = times(own, -ONE)
    store(row, v2.UNSEEN, load(game.unplayed, 0, CARD_SIZE))  # to make floats of them at once
    for kind in range(NUM_RANKS):
        card = load(rules.card_rows, kind * CARD_SIZE, CARD_SIZE)
        unseen = plus(unseen, times(card, row[v2.UNSEEN + kind]))
    for kind in range(NUM_RANKS, rules.num_kinds):
        card = load(rules.card_rows, kind * CARD_SIZE, CARD_SIZE)
        unseen = plus(unseen, times(card, np.float32(game.unplayed[np.uint64(kind)])))
    count = np.float32(rules.deck_size - game.pile_size - held)
    per_unseen = ONE / max(count, ONE)  # a winner may have seen every card
    store(row, v2.HAND, own)
    store(row, v2.UNSEEN, times(unseen, per_unseen))
    row[v2.UNSEEN_SHARE] = count * rules.per_card
    allowed, others, barred = allowed_actions(rules, game.total, game.owed), 0, 0
    if allowed != rules.nameable[MAX_PLAYERS]:
        others, barred = misfits(game, rules, seat, allowed)
    row[v2.FITTING] = np.float32(held - barred) * rules.per_slot
    row[v2.MISFITS] = np.float32(others) * per_unseen


@inlined
def prospect(rules: Tables, room: Any) -> Any:
    return (
        rules.prospects[np.uint64(min(room, MAX_FACED))] if rules.num_penalties else np.float32(0)
    )


@inlined
def write_table(game: State, rules: Tables, row: Floats) -> None:
    room = rules.limit - game.total
    store(row, v2.PROCEDURE, load(rules.rules_row, 0, RULES_SIZE))
    row[v2.TOTAL] = scaled_total(rules, np.int64(game.total))
    row[v2.NEAR], row[v2.PROSPECT] = nearness(room), prospect(rules, room)
    if game.owed:
        row[v2.OWED + game.owed - SECOND_OF_TWO] = 1
    row[v2.DIRECTION], row[v2.START] = DIRECTIONS[game.direction], rules.scaled_start
    row[v2.STOCK] = np.float32(game.stock_size) * rules.per_card
    row[v2.DECK_SIZE] = np.float32(rules.deck_size) * np.float32(1 / MAX_DECK)
    row[v2.MOVES] = np.float32(game.moves) * rules.per_move
    row[v2.PLAYERS] = np.float32(game.num_players) * PER_PLACE
    row[np.uint64(v2.ROOM + min(room, v2.MAX_ROOM))] = 1


@inlined
def write_players(game: State, rules: Tables, seat: Any, row: Floats) -> None:
    leader, player = next_leader(game, rules), seat
    if leader != NOBODY:
        row[v2.LEADS_NEXT + (leader != seat)] = 1
    for place in range(count_bits(game.seats_in | 1 << seat)):
        column, player = np.uint8(place), seat_at_place(game, seat, place, player)
        lives = game.lives[player]
        if player == game.turn and not game.over:
            row[v2.TO_PLAY] = np.float32(place + 1) * PER_PLACE
        row[v2.IN_HAND + column] = IS_ONE[np.uint8(has_bit(game.playing, player))]
        row[v2.LIVES + column] = LIVES[lives]
        row[v2.LAST_LIFE + column] = IS_ONE[np.uint8((lives > 0) & (lives <= rules.stuck_costs))]
        row[v2.SPENT + column] = RECENCY[game.spent[player]]
        if place:
            write_plays(
                rules, game.recent[player], row, v2.PLAYS + (column - 1) * RECENT_PLAYS * PLAY_SIZE
            )


@inlined
def write_plays(rules: Tables, recent: Any, row: Floats, first: Any) -> None:
    for age in range(RECENT_PLAYS):
        play, start = recent >> np.uint64(age * PLAY_BITS), np.uint32(first + age * PLAY_SIZE)
        if not play:
            break
        action, faced = np.uint8(np.uint8(play) - 1), np.uint8(play >> np.uint64(8))
        left = rules.limit - total_after(rules, rules.limit - faced, action)
        row[start + v2.FACED], row[start + v2.PLAYED] = NEARNESS[faced], rules.played[action]
        row[start + v2.LEFT] = NEARNESS[np.uint8(max(min(left, MAX_FACED), 0))]


@inlined
def write_choice(game: State, rules: Tables, action: Any, escapes: int, row: Floats) -> None:
    start = v2.TABLE_SIZE + action * CHOICE_SIZE
    total = total_after(rules, game.total, action)
    player, direction, owed = turn_after(game, rules, action)
    room, change, allowed = (
        rules.limit - total,
        total - game.total,
        allowed_actions(rules, total, owed),
    )
    misfits, stuck, own_misfits = danger(game, rules, allowed)
    fitting = cards_left_fitting(rules, action, allowed, own_misfits)
    store(row, start, load(rules.choice_rows, action * OF_CARD, OF_CARD))
    row[start + v2.CHANGE] = np.float32(change) / np.float32(abs(change) + v2.HALF)
    row[start + v2.NEAR_AFTER], row[start + v2.AT_LIMIT] = (
        nearness(room),
        IS_ONE[np.uint8(room == 0)],
    )
    row[start + v2.MISFITS_AFTER], row[start + v2.STUCK] = misfits, stuck
    row[start + v2.FITTING_AFTER] = np.float32(fitting) * rules.per_slot
    row[start + v2.ESCAPES_LEFT] = THIRDS[np.uint8(escapes - rules.spends_escape[action])]
    if rules.num_penalties:
        own, others, ends = penalties(game, rules, total)
        row[start + v2.LIVES_GAINED] = (others - own) / (abs(others - own) + 1)
        row[start + v2.PROSPECT_AFTER] = -1 if ends else prospect(rules, room)
    place = np.uint8(0) if owed == SECOND_OF_TWO else rules.next_place[action]
    row[start + v2.OWED_AFTER] = np.float32(owed) * np.float32(0.5)
    row[start + v2.AGAIN] = IS_ONE[np.uint8(player == game.turn)]
    row[start + v2.TURNS] = IS_ONE[np.uint8(direction ^ game.direction)]
    row[start + v2.NEXT_PLACE] = np.float32(place) * PER_PLACE
    row[start + v2.NEXT_LIVES] = RECIPROCALS[game.lives[player]]
    latest = np.uint8(game.recent[player])
    spent = (latest > 0) & rules.spends_escape[np.uint8(latest - (latest > 0))]
    faced = np.uint8(game.recent[player] >> np.uint64(8))
    row[start + v2.NEXT_ESCAPE] = NEARNESS[faced] * IS_ONE[np.uint8(spent)]
    row[start + v2.NEXT_SPENT] = RECENCY[game.spent[player]]


@inlined
def write_hidden(game: State, rules: Tables, row: Floats) -> None:
    for column in range(len(row)):
        row[column] = 0
    player, allowed = game.turn, allowed_actions(rules, game.total, game.owed)
    for other in range(count_bits(game.playing & ~(1 << game.turn))):
        player = NEXT_SEAT[game.playing, game.direction, player]
        cards, held = summed_hand(game, rules, player)
        store(row, v2.OTHER_HANDS + other * CARD_SIZE, cards)
        barred = misfits(game, rules, player, allowed)[1]
        row[v2.OTHER_FITTING + other] = np.float32(held - barred) * rules.per_slot
        row[v2.OTHER_ESCAPES + min(other, 1)] += escapes_held(game, rules, player)
    row[v2.SEAT + game.turn] = 1
