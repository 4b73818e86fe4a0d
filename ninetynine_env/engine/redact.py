"""Copying out what one seat may know: a state and a log with every hidden card blanked."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ninetynine_env.core.arrays import Indices, Records
from ninetynine_env.core.compiling import compiled, inlined
from ninetynine_env.core.limits import MAX_DECK, MAX_HAND, MAX_PLAYERS, NO_CARD
from ninetynine_env.engine import log as events
from ninetynine_env.engine.entry_points import SEAT_TO_PLAY
from ninetynine_env.engine.state import State, Tables

# How much of a game's log its views have been given.
MARK = np.dtype([("serial", "u4"), ("copied", "u4")])
VIEW_COLUMNS = SEAT, TABLE, IS_NEW, END = range(4)
PLAY_FIELDS = ("seat", "card", "action", "total", "next_seat")
PADDING = -1


@inlined
def blank_hidden(game: State, rules: Tables, seat: Any) -> None:
    game.seed = game.shuffle = game.serial = game.logged = game.gap = 0
    game.stacked = False
    if seat != game.turn:
        game.legal = 0
    for other in range(MAX_PLAYERS):
        for slot in range(MAX_HAND):
            game.hands[other, slot] = game.hands[other, slot] if other == seat else NO_CARD
    for position in range(MAX_DECK):
        in_pile = rules.deck_size - game.pile_size <= position < rules.deck_size
        game.cards[position] = game.cards[position] if in_pile else NO_CARD


@inlined
def blank_private(entry: State) -> None:
    event = entry.event & events.EVENT_BITS
    is_public = event >= events.STUCK and event != events.HAND_END and entry.event < events.PRIVATE
    shown = MAX_HAND if is_public else np.int64(event == events.PLAY)
    for slot in range(MAX_HAND):
        entry.cards[slot] = entry.cards[slot] if slot < shown else NO_CARD


@compiled
def redact(
    games: Records,
    tables: Records,
    logs: Records,
    marks: Records,
    chosen: Indices,
    seat: int,
    known: Records,
    entries: Records,
    columns: Indices,
) -> None:
    """A row of `known` and of `columns` for each chosen game.

    The entries that are new since a game's last view go into `entries`, one game after another.
    """
    end = 0
    for row in range(len(chosen)):
        index = chosen[row]
        game: State = games[index]
        observer = game.turn if seat == SEAT_TO_PLAY else np.uint8(seat)
        known[row] = games[index]
        blank_hidden(known[row], tables[game.table], observer)
        if logs.shape[1]:
            mark: State = marks[index]
            first = mark.copied if mark.serial == game.serial else np.uint32(0)
            for number in range(first, game.logged):
                entries[end] = logs[index, number]
                blank_private(entries[end])
                end += 1
            mark.serial, mark.copied = game.serial, game.logged
            columns[row, IS_NEW] = first == 0
        columns[row, SEAT], columns[row, TABLE], columns[row, END] = observer, game.table, end


@compiled
def write_history(games: Records, logs: Records, plays: NDArray[np.int32]) -> None:
    """[games, last, PLAY_FIELDS]: this hand's latest plays at the end, and PADDING before them."""
    for index in range(len(games)):
        row, number = plays.shape[1], np.int64(games[index]["logged"])
        while row and number:
            number -= 1
            entry: State = logs[index, number]
            event = entry.event & events.EVENT_BITS
            if event == events.DEAL:
                break
            if event == events.PLAY:
                row -= 1
                play = plays[index, row]
                play[0], play[1], play[2] = entry.seat, entry.cards[events.PLAYED], entry.action
                play[3], play[4] = entry.total, entry.turn
        for empty in range(row):
            for field in range(plays.shape[2]):
                plays[index, empty, field] = PADDING
