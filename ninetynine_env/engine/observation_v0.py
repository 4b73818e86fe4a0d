"""Version 0 of the observation and of the critic's state: cards by rank, at up to four seats."""

from typing import Any

import numpy as np

from ninetynine_env.engine.bits import count_bits, has_bit
from ninetynine_env.engine.compiling import inlined
from ninetynine_env.engine.fields import Layout
from ninetynine_env.engine.play import escapes_held, is_past_hand
from ninetynine_env.engine.prefetching import fetch_later
from ninetynine_env.engine.state import (
    CARD_RANGE,
    DIRECTIONS,
    IS_ONE,
    IS_SOME,
    MAX_ACTIONS,
    MAX_COPIES,
    MAX_FACED,
    MAX_HAND,
    MAX_LIVES,
    MAX_PLAYERS,
    NO_CARD,
    NUM_RANKS,
    NUM_SUITS,
    ORDER_OF_PLAY,
    VERSION_0_PLAYERS,
    Floats,
    State,
    Tables,
)
from ninetynine_env.engine.vectors import load, plus, store, times, zeros

PLACES, OTHERS = VERSION_0_PLAYERS, VERSION_0_PLAYERS - 1
MAX_ROOM = 34
MAX_ESCAPES = 3
PER_SUIT = np.float32(1 / NUM_SUITS)
LANES = 16
IS_CARD = (np.arange(CARD_RANGE) != NO_CARD).astype(np.uint8)
RANK_LANES = (np.eye(LANES, dtype=np.float32) * (np.arange(LANES) < NUM_RANKS)).ravel()
# As ORDER_OF_PLAY, but an empty place has a seat that these games lack, and so reads zeros.
_FILLED = ORDER_OF_PLAY[: 1 << PLACES, :, :PLACES, :PLACES]
_IS_EMPTY = (_FILLED[..., :1] == _FILLED) & (np.arange(PLACES) > 0)
ORDER = np.where(_IS_EMPTY, MAX_PLAYERS - 1, _FILLED).astype(np.uint8)
PLACE_OF = (ORDER[..., None] == np.arange(PLACES)).argmax(-2).astype(np.uint8)  # last, by seat

# What this version adds to the tables of the rules.
TABLE_FIELDS = [
    ("played_rank", "u1", MAX_ACTIONS + 1),  # by a recent play's action byte
    ("scaled_lives", "f4", MAX_LIVES + 1),
    ("scaled_totals", "f4", MAX_FACED + 1),  # by the room left
]

# A "place" counts from the observer (place 0) through the others still in, in order of play.
OBSERVED = Layout()
_add = OBSERVED.add
UNSEEN = _add(
    "unseen", (NUM_RANKS,), "unseen cards of each rank, Ace to King, over 4", high=MAX_COPIES / 4
)
HAND = _add("hand", (NUM_RANKS,), "own cards of each rank, Ace to King", high=MAX_HAND)
ESCAPES = _add("escapes", (MAX_ESCAPES + 1,), "one-hot: own escapes, 0 to 3 or more")
UNSEEN_ESCAPES = _add("unseen_escapes", (), "share of the unseen cards that are escapes")
TOTAL = _add("total", (), "total / limit; if negative, total / (limit − total)", low=-1)
ROOM = _add("room", (MAX_ROOM + 1,), "one-hot: limit − total, 0 to 34 or more")
DIRECTION = _add("direction", (), "+1 clockwise, −1 anticlockwise", low=-1)
STOCK = _add("stock", (), "cards in the stock / cards in the deck")
MOVES = _add("moves", (), "moves so far / most moves")
TO_PLAY = _add("to_play", (PLACES,), "one-hot: the place to play; zeros at the end")
IS_IN = _add("is_in", (PLACES,), "by place: 1 for a player still in")
LIVES = _add("lives", (PLACES,), "by place: lives / lives at the start")
LAST_LIFE = _add("last_life", (PLACES,), "by place: 1 for a player with one life")
LATEST_FACED = _add(
    "latest_faced", (OTHERS,), "places 1 to 3: the total of their latest play, before it", low=-1
)
LATEST_RANK = _add(
    "latest_rank", (OTHERS, NUM_RANKS), "places 1 to 3, one-hot: their latest card in this hand"
)
OBSERVATION_SIZE = OBSERVED.size
BLANK = OBSERVATION_SIZE - LANES

# The state is the observation of the seat to play, followed by these.
HIDDEN = Layout()
_add = HIDDEN.add
OTHER_HANDS = _add(
    "other_hands", (OTHERS, NUM_RANKS), "places 1 to 3: cards of each rank", high=MAX_HAND
)
OTHER_ESCAPES = _add("other_escapes", (OTHERS,), "places 1 to 3: escapes held", high=MAX_HAND)
SEAT = _add("seat", (PLACES,), "one-hot: the seat at place 0")
SEATS_IN = _add("seats_in", (PLACES,), "by seat: 1 for a player still in")
STATE_SIZE = OBSERVATION_SIZE + HIDDEN.size


@inlined
def scaled_total(rules: Tables, total: Any) -> Any:
    if total < 0:
        return np.float32(total / (rules.limit - total))
    return min(np.float32(total) * rules.per_limit, np.float32(1))


@inlined
def observed_total(rules: Tables, row: Floats) -> int:
    """Undo `scaled_total`."""
    scaled = float(row[TOTAL])
    total: int = round(rules.limit * (scaled / max(1 + scaled, 1e-6) if scaled < 0 else scaled))
    return total


@inlined
def write_observation(game: State, rules: Tables, seat: Any, row: Floats) -> None:
    store(row, LANES, zeros(BLANK))
    for line in range(0, OBSERVATION_SIZE, LANES):
        fetch_later(row, 2 * OBSERVATION_SIZE + line)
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
    store(row, UNSEEN, unseen)
    store(row, HAND, own)
    row[UNSEEN_ESCAPES] = share
    row[np.uint64(ESCAPES + min(escapes, MAX_ESCAPES))] = 1


@inlined
def write_table(game: State, rules: Tables, row: Floats) -> None:
    room = np.uint64(rules.limit - game.total)
    row[np.uint8(ROOM + min(room, np.uint64(MAX_ROOM)))] = 1
    row[TOTAL] = rules.scaled_totals[room] if room < MAX_FACED else scaled_total(rules, game.total)
    row[DIRECTION] = DIRECTIONS[game.direction]
    row[STOCK] = np.float32(game.stock_size) * rules.per_card
    row[MOVES] = min(np.float32(game.moves) * rules.per_move, np.float32(1))


@inlined
def write_players(game: State, rules: Tables, seat: Any, row: Floats) -> None:
    """Games side by side differ in who is in, so this multiplies where a branch would miss."""
    seats_in, direction, turn = game.seats_in, game.direction, game.turn
    if not game.over:
        row[
            TO_PLAY + np.uint8(0 if seat == turn else PLACE_OF[seats_in, direction, seat, turn])
        ] = 1
    order = ORDER[seats_in, direction, seat]
    for place in range(PLACES):
        player = order[place] if place else seat
        lives = game.lives[player]
        row[IS_IN + place] = IS_SOME[lives]
        row[LIVES + place] = rules.scaled_lives[lives]
        row[LAST_LIFE + place] = IS_ONE[lives]
        if place:
            recent = game.recent[player]
            action, room = np.uint8(recent), np.uint8(recent >> np.uint64(8))
            faced = rules.scaled_totals[room] * IS_SOME[action]
            if room == MAX_FACED:
                faced = scaled_total(rules, game.latest_faced[player])
            row[LATEST_RANK + (place - 1) * NUM_RANKS + rules.played_rank[action]] = IS_SOME[action]
            row[LATEST_FACED + place - 1] = faced


@inlined
def write_hidden(game: State, rules: Tables, row: Floats) -> None:
    for column in range(len(row)):
        row[column] = 0
    for other in range(count_bits(game.seats_in) - 1):
        player = ORDER[game.seats_in, game.direction, game.turn, other + 1]
        for slot in range(rules.hand_size):
            card = game.hands[player, slot]
            if card != NO_CARD:
                row[OTHER_HANDS + other * NUM_RANKS + card // NUM_SUITS] += 1
        row[OTHER_ESCAPES + other] = escapes_held(game, rules, player)
    row[SEAT + game.turn] = 1
    for seat in range(PLACES):
        row[SEATS_IN + seat] = has_bit(game.seats_in, seat)
