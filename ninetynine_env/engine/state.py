"""The records that compiled code works on: a game's state, its log, and the tables of its rules."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ninetynine_env.core.limits import (
    CARD_RANGE,
    MAX_ACTIONS,
    MAX_DECK,
    MAX_FACED,
    MAX_HAND,
    MAX_KINDS,
    MAX_PENALTIES,
    MAX_PLAYERS,
    VERSION_0_PLAYERS,
)

CLOCKWISE, ANTICLOCKWISE = 0, 1
IS_ONE = (np.arange(256) == 1).astype(np.float32)  # quicker than making a float of a comparison
IS_SOME = (np.arange(256) > 0).astype(np.float32)
DIRECTIONS = np.array([1, -1], np.float32)  # as observations give them

# `recent` holds a seat's latest plays, newest lowest: a byte for the action plus one, or 0 for no
# play, and a byte for the room that it faced, up to MAX_FACED.
PLAY_BITS = 16
SHARES = 420  # of a life, which any number of other players divides
# The columns of a penalty: its total, whether that is landed on or passed, and what it does.
PENALTY_COLUMNS = MARK, BY_LANDING, MOVER_LOSES, OTHERS_LOSE, ENDS_HAND = range(5)

# numba gives a record's fields as attributes, which no static type describes.
State: TypeAlias = Any
Tables: TypeAlias = Any
# It fills seven cache lines exactly. At another size a large batch is slower.
STATE = np.dtype(
    [
        ("legal", "u8"),  # a bit for each action of the seat to play; 0 while nobody is to play
        ("shuffle", "u8"),  # the random stream of this hand
        ("seed", "u8"),
        ("total", "i4"),
        ("moves", "i4"),
        ("logged", "u4"),  # entries in the game's log, if it has one
        ("serial", "u4"),  # counts the games that this record has held
        ("hand_number", "u2"),
        ("table", "u2"),  # which of the tables holds its rules
        ("num_players", "u1"),
        ("turn", "u1"),  # the seat to play; at the end, the seat that would have been
        ("direction", "u1"),
        ("seats_in", "u1"),  # a bit for each seat that has a life
        ("playing", "u1"),  # and for each of those that is still in this hand
        ("owed", "u1"),  # plays, by the seat to play
        ("exchanging", "?"),  # the drawer is owed a whole hand
        ("over", "?"),
        ("winner", "i1"),
        ("stock_size", "u1"),
        ("pile_size", "u1"),
        ("stacked", "?"),  # the stock is drawn in order, not at random
        ("dealing", "?"),
        ("drawer", "i1"),  # the seat that is owed a card
        ("gap", "u1"),  # the slot of its hand that the card fills
        ("unplayed_escapes", "u1"),
        # What the latest move did.
        ("mover", "i1"),
        ("illegal", "?"),
        ("hand_ended", "?"),
        ("num_losers", "u1"),
        # The rest is in the order of how often a move needs it, which spares the processor's cache.
        ("hands", "u1", (MAX_PLAYERS, MAX_HAND)),
        ("recent", "u8", MAX_PLAYERS),
        ("lives", "u1", MAX_PLAYERS),
        ("unplayed", "u1", MAX_KINDS),  # by kind: cards in the stock or in any hand
        ("leader", "u1"),
        ("first_stuck", "i1"),  # in this hand
        ("turning", "?"),  # the cards that the deal now owes are turned up
        ("spent", "u1", MAX_PLAYERS),  # a bit for each recent play: an escape, with little room
        ("faced", "i4"),  # the total that the latest play was made on
        ("cards", "u1", MAX_DECK),  # the stock from the front, the pile from the back
        ("latest_faced", "i4", VERSION_0_PLAYERS),  # the total played on, if `recent` cannot say
        # These hold only while `num_losers` is not 0.
        ("gained", "u2", MAX_PLAYERS),  # in SHARES of the others' lost lives
        ("gained_carry", "u1"),  # a bit for each seat: the seventeenth of that number
        ("lives_lost", "u1", MAX_PLAYERS),
        ("losers", "u1", MAX_PLAYERS),  # in the order of each one's last loss
        ("first_loser", "u1"),
        ("stuck", "u1"),  # a bit for each of the losers that was stuck
    ],
    align=True,
)

TABLES = np.dtype(
    [
        ("limit", "i4"),
        ("floor", "i4"),
        ("max_moves", "i4"),
        ("per_limit", "f4"),  # reciprocals, which scale the observation
        ("per_card", "f4"),
        ("per_move", "f4"),
        ("hand_size", "u1"),
        ("lives", "u1"),
        ("deck_size", "u1"),
        ("num_actions", "u1"),
        ("num_kinds", "u1"),
        ("num_escapes", "u1"),
        ("most_needed", "u1"),
        ("plays_on", "?"),
        ("lead_rotates", "?"),
        ("turns_up", "?"),
        ("stuck_costs", "u1"),
        ("num_penalties", "u1"),
        ("exchange", "u1"),  # that action, or MAX_ACTIONS
        ("start", "i4"),
        ("live", "u8"),  # the actions of cards that are not dead
        ("may_open", "u8"),  # and those that may be the first of two plays
        ("nameable", "u8", MAX_PLAYERS + 1),  # by players in the hand: actions whose target is in
        ("card_actions", "u8", CARD_RANGE),  # by card, as are the next two
        ("card_kind", "u1", CARD_RANGE),
        ("is_escape", "u1", CARD_RANGE),  # can it be played at the limit?
        ("copies", "u1", MAX_KINDS),  # by kind, as are the next two
        ("kind_actions", "u8", MAX_KINDS + 1),
        ("needs", "u1", MAX_KINDS + 1),  # the least room in which it can be played
        ("kind", "u1", MAX_ACTIONS),  # by action, as are the next eight
        ("spends_escape", "u1", MAX_ACTIONS),
        ("factor", "i1", MAX_ACTIONS),  # with the next: the new total
        ("then_adds", "i2", MAX_ACTIONS),
        ("reverses", "u1", MAX_ACTIONS),
        ("next_place", "u1", MAX_ACTIONS),  # who plays next, counted in order of play
        ("chooses", "u1", MAX_ACTIONS),
        ("gives_two", "u1", MAX_ACTIONS),
        ("passes_debt", "u1", MAX_ACTIONS),
        ("deck", "u1", MAX_DECK),
        ("allowed", "u8", MAX_FACED + 1),  # by room left under the limit: the actions that fit
        ("turned_total", "u1", CARD_RANGE),  # by card: the total if it is turned up, or 0
        ("penalties", "i2", (MAX_PENALTIES, len(PENALTY_COLUMNS))),  # in the order of settling
        ("conditions", "i4", (MAX_ACTIONS, 2, 4)),  # by action: when, and unless
    ],
    align=True,
)

# One of the games that a seed may draw. `up_to` rises to LUCK_RANGE, in steps of each one's weight.
SETUP = np.dtype([("up_to", "i8"), ("table", "u2"), ("players", "u1")], align=True)


def _next_seats() -> NDArray[np.uint8]:
    seats, direction, seat, step = np.ogrid[
        : 1 << MAX_PLAYERS, :2, :MAX_PLAYERS, 1 : MAX_PLAYERS + 1
    ]
    around = (seat + np.where(direction == CLOCKWISE, step, -step)) % MAX_PLAYERS
    first = ((seats >> around & 1 == 1) | (around == seat)).argmax(-1, keepdims=True)
    every = np.broadcast_to(around, (*first.shape[:3], MAX_PLAYERS))
    return np.take_along_axis(every, first, -1)[..., 0].astype(np.uint8)


# NEXT_SEAT[seats, direction, seat] is whose turn follows among `seats`; with no other, `seat`.
NEXT_SEAT = _next_seats()
