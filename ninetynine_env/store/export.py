"""The engine's records as named arrays, so that a file does not depend on their layout.

A field that a file lacks takes its default, and one that has since grown is padded with it.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ninetynine_env.core.arrays import Flags, Records
from ninetynine_env.core.limits import (
    FIRST_OF_TWO,
    JOKER_CARD,
    MAX_DECK,
    MAX_FACED,
    MAX_HAND,
    MAX_PLAYERS,
    NO_CARD,
    NOBODY,
    NUM_RANKS,
)
from ninetynine_env.engine import entry_points, log
from ninetynine_env.engine.state import STATE
from ninetynine_env.errors import NinetyNineError
from ninetynine_env.rules.cards import RANKS
from ninetynine_env.rules.rules import Rules
from ninetynine_env.store.tables import ANY_VERSION, tables_for

Arrays = dict[str, NDArray[Any]]
_DEFAULTS = {"hands": NO_CARD, "serial": 1}  # the rest are 0
_DEFAULTS |= dict.fromkeys(["first_stuck", "winner", "drawer", "mover"], NOBODY)
_LOWEST_TOTAL = -(2**30)  # the longest game cannot take this out of 32 bits


def export(records: Records) -> Arrays:
    return {name: records[name].copy() for name in records.dtype.names or ()}


def load(arrays: Mapping[str, NDArray[Any]], dtype: np.dtype[np.void]) -> Records:
    """Undo `export`. Games must then pass `check_games` before the engine sees them."""
    records = np.zeros(max((len(own) for own in arrays.values() if own.ndim), default=0), dtype)
    for name in _DEFAULTS.keys() & set(dtype.names or ()):
        records[name] = _DEFAULTS[name]
    for name, array in arrays.items():
        if name not in (dtype.names or ()):
            raise NinetyNineError(f"it has {name!r}, which only a later release may know")
        field = records[name]
        fits = array.ndim == field.ndim and len(array) == len(field)
        if not fits or array.dtype != field.dtype or np.greater(array.shape, field.shape).any():
            raise NinetyNineError(f"{name} has the wrong shape or type")
        field[tuple(map(slice, array.shape))] = (
            array.view("u1") > 0 if array.dtype == bool else array
        )
    return records


def from_release_0_1(arrays: Mapping[str, NDArray[Any]], rules: Rules) -> Arrays:
    """The games in a checkpoint of version 1, under today's names."""
    own = {name: arrays[name] for name in arrays if name in (STATE.names or ())}  # less its log
    ranks, faced, hands = arrays["latest_rank"], own["latest_faced"], own["hands"]
    # Version 0 reads only the rank of a seat's latest play, so any action of it will do.
    actions = np.array([(*rules.actions_of(rank), -1)[0] + 1 for rank in RANKS] + [0])
    rooms = np.minimum(rules.limit - faced, MAX_FACED) * (ranks < NUM_RANKS)
    return own | {
        "hands": np.where(hands == JOKER_CARD, np.uint8(NO_CARD), hands),
        "playing": own["seats_in"],
        "recent": (actions[ranks] + (rooms << 8)).astype(np.uint64),
    }


def check_games(games: Records, rules: Rules) -> None:
    """Refuse any number with which the engine would leave its arrays, and recount the rest."""
    tables, players = tables_for(rules, ANY_VERSION), games["num_players"][:, None]
    seats, alive = np.arange(MAX_PLAYERS), games["lives"] > 0
    playing = games["playing"][:, None] >> seats & 1 == 1
    named = np.stack([games[name] for name in ("turn", "leader", "first_stuck", "winner")], 1)
    _require(
        "seats",
        players <= MAX_PLAYERS,
        games["lives"] <= rules.lives * (seats < players),
        games["seats_in"] == np.packbits(alive, 1, "little")[:, 0],
        playing <= alive,
        (named >= NOBODY) & (named < players),
        games["losers"] < MAX_PLAYERS,
        games["num_losers"] <= players[:, 0],
        games["over"]
        | ((playing & (seats == games["turn"][:, None])).any(1) & (playing.sum(1) > 1)),
    )
    _require(
        "counts",
        (games["total"] >= max(tables["floor"][0], _LOWEST_TOTAL))
        & (games["total"] <= rules.limit),
        (games["latest_faced"] >= _LOWEST_TOTAL) & (games["latest_faced"] <= rules.limit),
        (games["moves"] >= 0)
        & (games["moves"] <= rules.max_moves)
        & (games["hand_number"] <= games["moves"]),
        np.ascontiguousarray(games["recent"]).view(np.uint8)[:, ::2] <= rules.num_actions,
        games["direction"] <= 1,
        games["owed"] <= FIRST_OF_TWO,
        ~(games["dealing"] | games["turning"] | games["exchanging"]) & (games["drawer"] == NOBODY),
    )
    held = games["hands"] != NO_CARD
    # The seat that ended the game may keep its cards.
    holders = playing | (held[:, :, 0] & games["over"][:, None] & (seats < players))
    _require("hands", held == holders[:, :, None] & (np.arange(MAX_HAND) < rules.hand_size))
    _require("cards", _hold_the_deck(games, tables["deck"][0, : len(rules.deck)]))
    entry_points.recount(games, tables)
    _require("turn", games["over"] | (games["legal"] != 0))


def check_entries(entries: Records, rules: Rules, players: NDArray[Any]) -> None:
    """`players` is the size of the table at each entry."""
    event, cards = entries["event"] & log.EVENT_BITS, entries["cards"]
    is_shown = (event == log.PLAY) | (event == log.STUCK) | (event == log.EXCHANGED)
    counts_lives = (event == log.STUCK) | (event == log.PENALTY)
    _require(
        "history",
        (event <= log.HAND_END) | bool(rules.beyond_version_1),
        np.maximum(entries["seat"], entries["turn"]) < players,
        (entries["action"] < rules.num_actions) | (event != log.PLAY),
        (entries["action"] < rules.lives) | ~counts_lives,
        (entries["total"] >= _LOWEST_TOTAL) & (entries["total"] <= rules.limit),
        (cards < len(rules.card_set.cards)) | (cards == NO_CARD),
        ~is_shown | (cards[:, 0] != NO_CARD),
    )


def _hold_the_deck(games: Records, deck: NDArray[np.uint8]) -> Flags:
    """Whether the hands, the stock and the pile have each card once."""
    place, pile = np.arange(MAX_DECK), len(deck) - games["pile_size"][:, None].astype(np.int64)
    stock = games["stock_size"][:, None]
    is_used = (place < stock) | ((place >= pile) & (place < len(deck)))
    cards = np.where(is_used, games["cards"], np.uint8(NO_CARD))
    cards = np.sort(np.hstack([cards, games["hands"].reshape(len(games), -1)]), kind="stable")
    wanted = np.pad(np.sort(deck), (0, cards.shape[1] - len(deck)), constant_values=NO_CARD)
    has_no_gap = ((games["cards"] != NO_CARD) | ~is_used).all(1, keepdims=True)
    fits: Flags = (cards == wanted) & (stock <= pile) & has_no_gap
    return fits


def _require(part: str, *conditions: Flags) -> None:
    if not all(condition.all() for condition in conditions):
        raise NinetyNineError(f"a game cannot have the {part} that it has")
