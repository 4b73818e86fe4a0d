"""The seating orders in which a deal is played."""

import collections
import functools
import itertools
from collections.abc import Callable

import numpy as np

from ninetynine_env.core.arrays import Indices
from ninetynine_env.seeds import derive_seed

MOST_IN_EVERY_ORDER = 4  # players; at eight, every order would be 40,320 games a deal

# Each pair generates a group of seating orders in which any two seats hold each two members
# equally often. A Williams square would not do: it balances neighbours along a row, and at a round
# table the last seat is also followed by the first.
_GENERATORS: dict[int, tuple[Callable[[int], int], ...]] = {
    5: (lambda x: (x + 1) % 5, lambda x: 2 * x % 5),
    6: ((1, 2, 3, 4, 0, 5).__getitem__, (5, 4, 2, 3, 1, 0).__getitem__),  # PSL(2, 5)
    7: (lambda x: (x + 1) % 7, lambda x: 3 * x % 7),
    8: (lambda x: x ^ 1, lambda x: 2 * x ^ 0b1011 * (x >> 2)),  # the same in the field of eight
}


@functools.cache
def design(players: int) -> tuple[tuple[int, ...], ...]:
    """The member in each seat, for 2, 6, 24, 20, 60, 42 or 56 orders at 2 to 8 players."""
    if players <= MOST_IN_EVERY_ORDER:
        return tuple(itertools.permutations(range(players)))
    orders = [tuple(range(players))]
    for order in orders:  # the list grows until it is the whole group
        moved = (tuple(map(move, order)) for move in _GENERATORS[players])
        orders += [new for new in moved if new not in orders]
    return tuple(orders)


def orders_per_deal(kinds: tuple[int, ...]) -> int:
    """`kinds` has a number for each member, which is equal for twins."""
    return len(_turns(kinds)[0])


def seatings(kinds: tuple[int, ...], seed: int, deals: Indices) -> Indices:
    """[deal, order, seat]: the member who sits there."""
    turns = _turns(kinds)
    orders: Indices = turns[deals % len(turns)]
    if _is_complete(kinds):
        return orders
    # The design balances pairs. Dealing its parts out afresh lets every order come up, so that
    # a win rate is that over all orders, and owes nothing to who follows a given two.
    members = range(len(kinds))
    lots = [[derive_seed("parts", seed, deal, own) for own in members] for deal in deals.tolist()]
    return np.take_along_axis(np.argsort(lots)[:, None, :], orders, axis=2)


def repeats(kinds: tuple[int, ...], orders: Indices) -> Indices:
    """[deal, order]: how many earlier orders of its deal differ from it only by swapping twins."""
    if _is_complete(kinds) or len(set(kinds)) == 1:
        return np.zeros(orders.shape[:2], np.int64)
    patterns = np.array(kinds)[orders] @ len(kinds) ** np.arange(len(kinds))
    counts: Indices = np.tril(patterns[:, :, None] == patterns[:, None, :], -1).sum(axis=2)
    return counts


def _is_complete(kinds: tuple[int, ...]) -> bool:
    """Whether the design holds every order, twins apart: it does if all but two are twins."""
    twins = max(collections.Counter(kinds).values())
    return len(kinds) <= MOST_IN_EVERY_ORDER or twins >= len(kinds) - 2


@functools.cache
def _turns(kinds: tuple[int, ...]) -> Indices:
    """[turn, order, seat]. Orders that only swap twins are one game, so they take turns by deal.

    A table of nothing but twins is played in every order, which gives each an exactly even share.
    """
    if len(set(kinds)) == 1 or not _is_complete(kinds):
        return np.array([design(len(kinds))], np.int64)
    alike: dict[tuple[int, ...], list[tuple[int, ...]]] = {}
    for order in design(len(kinds)):
        alike.setdefault(tuple(kinds[member] for member in order), []).append(order)
    return np.array(list(alike.values()), np.int64).swapaxes(0, 1)
