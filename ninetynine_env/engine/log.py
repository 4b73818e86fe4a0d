"""A game's log: an entry for each thing that happens. A log of no length keeps nothing."""

from typing import Any

import numpy as np

from ninetynine_env.core.arrays import Records
from ninetynine_env.core.compiling import inlined
from ninetynine_env.core.limits import MAX_DECK, MAX_HAND, MAX_PLAYERS
from ninetynine_env.engine.state import State

# An entry's `event` is one of these, plus any of the flags below.
DEAL, PLAY, FORFEIT, STUCK, HAND_END, TURNED_UP, PENALTY, EXCHANGED = range(8)
EVENT_BITS = 7
ILLEGAL, RESHUFFLED, WENT_OUT, PRIVATE = 8, 16, 32, 64
REDRAWN = EXCHANGED + PRIVATE  # the new hand, which follows the old one
PLAYED, DRAWN = 0, 1  # where a play's two cards are, in `cards`

ENTRY = np.dtype(
    [
        ("event", "u1"),
        ("seat", "u1"),
        # For STUCK and PENALTY, the lives lost beyond the first. For EXCHANGED, the stock's size.
        ("action", "u1"),
        ("turn", "u1"),  # the seat to play after it
        ("total", "i4"),
        ("cards", "u1", MAX_HAND),  # for any event but a play, the seat's hand or some cards
    ],
    align=True,
)
# At most: an exchange, a penalty for all, all but one stuck, the end, a deal, and the stock turned.
ENTRIES_A_MOVE = 3 + 3 * MAX_PLAYERS + MAX_DECK // MAX_HAND


@inlined
def new_entry(log: Records, game: State, event: Any, seat: Any) -> State:
    entry: State = log[game.logged]
    game.logged += 1
    entry.event, entry.seat, entry.action = event, seat, 0
    entry.turn, entry.total = game.turn, game.total
    return entry


@inlined
def note(log: Records, game: State, event: Any, seat: Any) -> State:
    """An entry with the seat's hand."""
    entry: State = new_entry(log, game, event, seat)
    for slot in range(MAX_HAND):
        entry.cards[slot] = game.hands[seat, slot]
    return entry


@inlined
def is_nearly_full(log: Records, game: State) -> bool:
    """Compiled code cannot make a log longer, so it stops while there is room for no more moves."""
    return bool(0 < len(log) < game.logged + ENTRIES_A_MOVE)
