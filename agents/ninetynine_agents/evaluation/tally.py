"""What is counted at a lineup. Its size does not grow with the number of games."""

import functools
import itertools
import math
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ninetynine_agents.evaluation.lineups import Lineup
from ninetynine_agents.evaluation.seatings import MOST_IN_EVERY_ORDER
from ninetynine_env.core.arrays import Indices

BLOCKS = 64  # deals are dealt round into this many blocks, which the bootstrap draws from


@dataclass(frozen=True)
class Tally:
    """Whole numbers only, so that a sum is the same in any order. Arrays go by member."""

    deals: int
    truncated: int
    sampled: int
    deals_by_wins: Indices  # [member, w]: the deals in which it won w of the seating orders
    rankings: Indices  # [block, finishing order]: games, by `finishing_orders`
    half_places: Indices  # players who tie share their places, so places come in halves
    lives_lost: Indices
    illegal_moves: Indices
    moves: Indices
    nanoseconds: Indices

    @classmethod
    def empty(cls, lineup: Lineup) -> Self:
        players = lineup.players
        shapes = [
            (players, lineup.orders + 1),
            (BLOCKS, len(finishing_orders(players))),
            *[(players,)] * 5,
        ]
        return cls(0, 0, 0, *(np.zeros(shape, np.int64) for shape in shapes))

    def __add__(self, other: Self) -> Self:
        return type(self)(**{name: own + vars(other)[name] for name, own in vars(self).items()})

    @property
    def orders(self) -> int:
        return int(self.deals_by_wins.shape[1]) - 1

    @property
    def games(self) -> int:
        return self.deals * self.orders

    @property
    def wins(self) -> Indices:
        return self.deals_by_wins @ np.arange(self.orders + 1)

    def to_dict(self) -> dict[str, Any]:
        return {name: np.asarray(value).tolist() for name, value in vars(self).items()}

    @classmethod
    def from_dict(cls, record: Any, lineup: Lineup) -> Self:
        """Raises ValueError, TypeError or KeyError unless it is a tally of this lineup."""
        empty = cls.empty(lineup)
        values: list[Any] = []
        for entry in fields(cls):
            value = np.array(record[entry.name])
            shape = np.shape(getattr(empty, entry.name))
            if value.dtype.kind != "i" or value.shape != shape or value.min() < 0:
                raise ValueError(entry.name)
            values.append(value if shape else value.item())
        tally = cls(*values)
        decided = tally.games - tally.truncated
        if (
            tally.deals > lineup.deals
            or (tally.deals_by_wins.sum(axis=1) != tally.deals).any()
            or tally.rankings.sum() != decided * math.comb(lineup.players, _ranked(lineup.players))
            or tally.wins.sum() != decided
        ):
            raise ValueError("deals")
        return tally


@functools.cache
def finishing_orders(players: int) -> Indices:
    """[finishing order, place]: the members, the better first. A game counts for each that fits it.

    Up to four players they are whole orders. Above, those are too many, and they are pairs.
    """
    return np.array(list(itertools.permutations(range(players), _ranked(players))), np.int64)


def count_rankings(blocks: Indices, places: NDArray[np.integer]) -> Indices:
    """`Tally.rankings` for games with these [game, member] places, none of them tied."""
    players = places.shape[1]
    orders, digits = finishing_orders(players), players ** np.arange(_ranked(players))[::-1]
    picks = list(itertools.combinations(range(players), _ranked(players)))
    found = np.searchsorted(orders @ digits, places.argsort(axis=1)[:, picks] @ digits)
    bins = blocks[:, None] * len(orders) + found
    return np.bincount(bins.ravel(), minlength=BLOCKS * len(orders)).reshape(BLOCKS, -1)


def _ranked(players: int) -> int:
    return players if players <= MOST_IN_EVERY_ORDER else 2
