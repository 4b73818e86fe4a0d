"""Writing version 1 of the observation and of the critic's state.

The parts that depend on the rules alone are worked out once, in `store/features.py`.
"""

from typing import Any

import numpy as np

from ninetynine_env.core.arrays import Floats
from ninetynine_env.core.bits import count_bits, has_bit, lowest_bit
from ninetynine_env.core.compiling import inlined
from ninetynine_env.core.layouts import v1
from ninetynine_env.core.layouts.v1 import CARD_SIZE, CHOICE_SIZE, PLAY_SIZE, RULES_SIZE
from ninetynine_env.core.limits import (
    MAX_ACTIONS,
    MAX_FACED,
    MAX_FRENCH_DECK,
    MAX_HAND,
    MAX_KINDS,
    MAX_PLAYERS,
    NO_CARD,
    NOBODY,
    NUM_RANKS,
    RECENT_PLAYS,
)
from ninetynine_env.core.vectors import FLOATS_A_LINE, load, plus, prefetch, store, times, zeros
from ninetynine_env.engine.legality import (
    allowed_actions,
    escapes_held,
    is_past_hand,
    total_after,
    turn_after,
)
from ninetynine_env.engine.lives import next_leader
from ninetynine_env.engine.preview import cards_left_fitting, danger
from ninetynine_env.engine.state import (
    DIRECTIONS,
    IS_ONE,
    IS_SOME,
    NEXT_SEAT,
    PLAY_BITS,
    State,
    Tables,
)

NEARNESS = (v1.HALF / (np.arange(MAX_FACED + 1) + v1.HALF)).astype(np.float32)

# What this version adds to the tables of the rules. A start is where in `rows` a row begins. One
# that an earlier table of the same array holds is found there, at a negative start: a mix of many
# rules has few distinct rows, and then they stay in the processor's cache.
TABLE_FIELDS = [
    ("deck_row", "f4", CARD_SIZE),
    ("rules_row", "f4", RULES_SIZE),
    ("per_life", "f4"),
    ("per_slot", "f4"),
    ("card_starts", "i4", MAX_KINDS + 1),  # by kind
    ("choice_starts", "i4", MAX_ACTIONS),  # by action
    ("play_starts", "i4", MAX_ACTIONS + 8),  # by a recent play's action byte; it ends a cache line
    (
        "rows",
        "f4",
        (MAX_KINDS + 1) * CARD_SIZE + (MAX_ACTIONS + 1) * (CHOICE_SIZE + PLAY_SIZE),
    ),
]
ONE = np.float32(1)
THIRDS = np.arange(MAX_HAND + 1, dtype=np.float32).clip(max=v1.MAX_ESCAPES) / v1.MAX_ESCAPES
BLANK = v1.TABLE_SIZE - v1.TOTAL


@inlined
def scaled_total(rules: Tables, total: Any) -> Any:
    return np.float32(total) / np.float32(rules.limit - min(total, 0))


@inlined
def nearness(room: Any) -> Any:
    return np.float32(v1.HALF) / np.float32(v1.HALF + room)


@inlined
def fetch_next_row(row: Floats) -> None:
    """It is too wide to wait for. Ask well after this row's zeros, or each delays the other."""
    for line in range(0, len(row), FLOATS_A_LINE):
        prefetch(row, len(row) + line, 0)


@inlined
def write_observation(game: State, rules: Tables, seat: Any, row: Floats) -> None:
    store(row, v1.TOTAL, zeros(BLANK))
    start = v1.TABLE_SIZE
    while start < len(row):
        store(row, start, zeros(CHOICE_SIZE))
        start += CHOICE_SIZE
    write_cards(game, rules, seat, row)
    write_table(game, rules, row)
    fetch_next_row(row)
    write_players(game, rules, seat, row)
    escapes = escapes_held(game, rules, seat)
    row[np.uint64(v1.ESCAPES + min(escapes, v1.MAX_ESCAPES))] = 1
    legal = game.legal if seat == game.turn else np.uint64(0)
    while legal:
        write_choice(game, rules, np.uint8(lowest_bit(legal)), escapes, row)
        legal &= legal - np.uint64(1)


@inlined
def card_row(rules: Tables, kind: Any) -> Any:
    return load(rules.rows, rules.card_starts[kind], CARD_SIZE)


@inlined
def summed_hand(game: State, rules: Tables, seat: Any) -> tuple[Any, int]:
    """A seat's cards as lanes, and how many there are."""
    cards, held = zeros(CARD_SIZE), 0
    for slot in range(MAX_HAND):
        if is_past_hand(rules, slot):
            break
        card = game.hands[seat, slot]
        cards = plus(cards, card_row(rules, rules.card_kind[card]))
        held += card != NO_CARD
    return cards, held


@inlined
def write_cards(game: State, rules: Tables, seat: Any, row: Floats) -> None:
    """The cards' numbers are multiples of a power of two, so these sums are exact."""
    own, held = summed_hand(game, rules, seat)
    unseen = times(own, -ONE)
    store(row, v1.UNSEEN, load(game.unplayed, 0, 16))  # room to make floats of them at once
    for kind in range(NUM_RANKS):
        unseen = plus(unseen, times(card_row(rules, np.uint8(kind)), row[v1.UNSEEN + kind]))
    for kind in range(NUM_RANKS, rules.num_kinds):
        card = card_row(rules, np.uint8(kind))
        unseen = plus(unseen, times(card, np.float32(game.unplayed[np.uint64(kind)])))
    count = np.float32(rules.deck_size - game.pile_size - held)
    store(row, v1.HAND, own)
    store(row, v1.UNSEEN, times(unseen, ONE / max(count, ONE)))  # a winner may have seen every card
    store(row, v1.DECK, load(rules.deck_row, 0, CARD_SIZE))
    row[v1.UNSEEN_SHARE] = count * rules.per_card


@inlined
def write_table(game: State, rules: Tables, row: Floats) -> None:
    room = rules.limit - game.total
    store(row, v1.PROCEDURE, load(rules.rules_row, 0, RULES_SIZE))
    row[v1.TOTAL] = scaled_total(rules, np.int64(game.total))
    row[v1.NEAR] = nearness(room)
    row[v1.DIRECTION] = DIRECTIONS[game.direction]
    row[v1.STOCK] = np.float32(game.stock_size) * rules.per_card
    row[v1.DECK_SIZE] = np.float32(rules.deck_size) * np.float32(1 / MAX_FRENCH_DECK)
    row[v1.MOVES] = np.float32(game.moves) * rules.per_move
    row[v1.PLAYERS] = np.float32(game.num_players) / np.float32(MAX_PLAYERS)
    row[np.uint64(v1.ROOM + min(room, v1.MAX_ROOM))] = 1


@inlined
def seat_at_place(game: State, seat: Any, place: int, before: Any) -> Any:
    """From `seat`, through the others in the hand and then any who sit it out. `before` is the
    seat at the place before."""
    playing = np.uint8(game.playing & ~(1 << seat))
    in_hand = count_bits(playing)
    if place > in_hand:
        resting = np.uint8(game.seats_in & ~game.playing)
        return NEXT_SEAT[resting, game.direction, before if place > in_hand + 1 else seat]
    return NEXT_SEAT[playing, game.direction, before] if place else seat


@inlined
def write_players(game: State, rules: Tables, seat: Any, row: Floats) -> None:
    leader, player = next_leader(game, rules), seat
    turn = NOBODY if game.over else np.int64(game.turn)
    for place in range(count_bits(game.seats_in | 1 << seat)):
        column, player = np.uint8(place), seat_at_place(game, seat, place, player)
        lives = game.lives[player]
        row[v1.TO_PLAY + column] = IS_ONE[np.uint8(player == turn)]
        row[v1.IN_HAND + column] = IS_ONE[np.uint8(has_bit(game.playing, player))]
        row[v1.LIVES + column] = np.float32(lives) * rules.per_life
        row[v1.LAST_LIFE + column] = IS_ONE[lives]
        row[v1.LEADS_NEXT + column] = IS_ONE[np.uint8(player == leader)]
        if place:
            recent, start = game.recent[player], v1.PLAYS - v1.PLAYS_SIZE + column * v1.PLAYS_SIZE
            for age in range(RECENT_PLAYS):
                write_play(
                    rules, recent >> np.uint64(age * PLAY_BITS), row, start + age * PLAY_SIZE
                )


@inlined
def write_play(rules: Tables, recent: Any, row: Floats, start: Any) -> None:
    action = np.uint8(recent)
    faced = NEARNESS[np.uint8(recent >> np.uint64(8))] * IS_SOME[action]
    store(row, start, load(rules.rows, rules.play_starts[action], PLAY_SIZE))
    row[np.uint32(start + v1.FACED)] = faced


@inlined
def write_choice(game: State, rules: Tables, action: Any, escapes: int, row: Floats) -> None:
    start = v1.TABLE_SIZE + action * CHOICE_SIZE
    total, (player, _, owed) = (
        total_after(rules, game.total, action),
        turn_after(game, rules, action),
    )
    room, again, lives = rules.limit - total, np.uint8(player == game.turn), game.lives[player]
    allowed = allowed_actions(rules, total, owed)
    misfits, stuck, own_misfits = danger(game, rules, allowed)
    fitting = cards_left_fitting(rules, action, allowed, own_misfits)
    left, recent = np.uint8(escapes - rules.spends_escape[action]), game.recent[player]
    store(row, start, load(rules.rows, rules.choice_starts[action], CHOICE_SIZE))
    row[start + v1.TOTAL_AFTER] = scaled_total(rules, np.int64(total))
    row[start + v1.NEAR_AFTER] = nearness(room)
    row[start + v1.AT_LIMIT] = IS_ONE[np.uint8(room == 0)]
    row[start + v1.MISFITS], row[start + v1.STUCK] = misfits, stuck
    row[start + v1.FITTING] = np.float32(fitting) * rules.per_slot
    row[start + v1.ESCAPES_LEFT] = THIRDS[left]
    row[start + v1.AGAIN] = IS_ONE[again]
    row[start + v1.NEXT_LIVES] = np.float32(lives) * rules.per_life
    row[start + v1.NEXT_LAST_LIFE] = IS_ONE[lives]
    write_play(rules, recent, row, start + v1.NEXT_PLAY)


@inlined
def write_hidden(game: State, rules: Tables, row: Floats) -> None:
    for column in range(len(row)):
        row[column] = 0
    player = game.turn
    for other in range(count_bits(game.playing & ~(1 << game.turn))):
        player = NEXT_SEAT[game.playing, game.direction, player]
        store(row, v1.OTHER_HANDS + other * CARD_SIZE, summed_hand(game, rules, player)[0])
        row[v1.OTHER_ESCAPES + other] = escapes_held(game, rules, player)
    row[v1.SEAT + game.turn] = 1
