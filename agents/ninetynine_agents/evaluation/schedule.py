"""Who meets whom, in which seating orders, and for which deals."""

import collections
import functools
import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ninetynine_agents.evaluation.entrants import Entrant
from ninetynine_env.core.arrays import Indices, Seeds
from ninetynine_env.core.randomness import STRIDE
from ninetynine_env.players.player import Player, player_for
from ninetynine_env.seeds import derive_seed

MAX_ENTRANTS = 200
MAX_TABLES = 500
MOST_WHO_ALL_MEET = max(n for n in range(MAX_TABLES) if math.comb(n, 2) <= MAX_TABLES)  # in twos

_MOST_IN_EVERY_ORDER = 4  # players; at eight, every order would be 40,320 games a deal

# Each pair generates a group of seating orders in which any two seats hold each two members
# equally often. A Williams square would not do: it balances neighbours along a row, and at a round
# table the last seat is also followed by the first.
_GENERATORS: dict[int, tuple[Callable[[int], int], ...]] = {
    5: (lambda x: (x + 1) % 5, lambda x: 2 * x % 5),
    6: ((1, 2, 3, 4, 0, 5).__getitem__, (5, 4, 2, 3, 1, 0).__getitem__),  # PSL(2, 5)
    7: (lambda x: (x + 1) % 7, lambda x: 3 * x % 7),
    8: (lambda x: x ^ 1, lambda x: 2 * x ^ 0b1011 * (x >> 2)),  # the same in the field of eight
}

MAX_GAMES = 10**10
# Games in a shard, by the slowest kind of agent at the table. Never a matter of workers.
_SHARD_OF_REFLEXES, _SHARD_OF_BATCHES, _SHARD_OF_PROMPTS, _SHARD_OF_VIEWS = 4608, 1152, 240, 48
# A shard's last few games cost a quick agent more in rounds than in moves, so if it may, it plays
# this many at once, or as many as take so long.
_SHARD_OF_QUICK_VIEWS, _QUICK_SECONDS = 240, 0.25
_MAX_LOGGED_MOVES = 2**26
SHARD_SECONDS = 15  # a slower shard is divided or, if that would change its luck, saved meanwhile


def meetings(entrants: int, players: int, seed: int) -> list[tuple[int, ...]]:
    """Every set of `players` entrants, or if those are too many, a draw that seats all alike."""
    if entrants < players:  # some must take several seats
        filled = itertools.combinations_with_replacement(range(entrants), players)
        return [table for table in filled if len(set(table)) == entrants]
    if math.comb(entrants, players) <= MAX_TABLES:
        return list(itertools.combinations(range(entrants), players))
    generator = np.random.default_rng(seed)
    tables: set[tuple[int, ...]] = set()
    for _ in range(MAX_TABLES // entrants):
        # Each round is a ring of overlapping tables, so everybody is linked to everybody.
        ring = generator.permutation(entrants).tolist() * 2
        tables |= {tuple(sorted(ring[start : start + players])) for start in range(entrants)}
    return sorted(tables)


@functools.cache
def design(players: int) -> tuple[tuple[int, ...], ...]:
    """The member in each seat, for 2, 6, 24, 20, 60, 42 or 56 orders at 2 to 8 players."""
    if players <= _MOST_IN_EVERY_ORDER:
        return tuple(itertools.permutations(range(players)))
    orders = [tuple(range(players))]
    for order in orders:  # the list grows until it is the whole group
        moved = (tuple(map(move, order)) for move in _GENERATORS[players])
        orders += [new for new in moved if new not in orders]
    return tuple(orders)


def _is_complete(kinds: tuple[int, ...]) -> bool:
    """Whether the design holds every order, twins apart: it does if all but two are twins."""
    twins = max(collections.Counter(kinds).values())
    return len(kinds) <= _MOST_IN_EVERY_ORDER or twins >= len(kinds) - 2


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


@dataclass(frozen=True)
class Sample:
    """Which games to keep: the first `count`, or the first that the member `loser` did not win."""

    count: int = 0
    loser: int | None = None


@dataclass(frozen=True)
class Lineup:
    """`members` are positions among the run's entrants, and `kinds` is equal for twins."""

    members: tuple[int, ...]
    kinds: tuple[int, ...]
    seed: int
    games: int  # a multiple of the number of seating orders
    shard_games: int
    sample: Sample
    divisible: bool  # nobody's luck depends on the shard, so smaller ones give the same result

    @classmethod
    def of(
        cls,
        entrants: Sequence[Entrant],
        members: Sequence[int],
        seed: int,
        games: int,
        sample: Sample | None = None,
    ) -> Self:
        seated = [entrants[member] for member in members]
        setups = seated[0].setups(len(seated))
        players = [player_for(entrant.agent, entrant.name) for entrant in seated]
        for player in players:  # here, and not in a worker after other tables have played
            player.check(setups)
        divisible = all(player.is_pure or player.needs_views for player in players)
        divisible &= not any(player.answers_in_words for player in players)
        prints = [entrant.identity for entrant in seated]
        longest = max(rules.max_moves for rules in setups.rule_sets)
        shard = min(
            *(_shard_games(own, divisible) for own in players), _MAX_LOGGED_MOVES // longest
        )
        orders = len(design(len(members)))
        games, shard = -(-games // orders) * orders, max(shard // orders, 1) * orders
        kinds = tuple(map(prints.index, prints))
        return cls(tuple(members), kinds, seed, games, shard, sample or Sample(), divisible)

    @property
    def players(self) -> int:
        return len(self.members)

    @property
    def orders(self) -> int:
        """How many times each deal is played."""
        return len(_turns(self.kinds)[0])

    @property
    def deals(self) -> int:
        return self.games // self.orders

    def paced(self, deals: int, seconds: float) -> Self:
        """With shards that end soon, given that so many deals took so long.

        Until any has been timed, a table that may be slow plays one deal a shard.
        """
        may_be_slow = self.shard_games < _SHARD_OF_BATCHES
        if not self.divisible or not (deals or may_be_slow):
            return self
        rate = deals / max(seconds, 1e-9)
        soon = SHARD_SECONDS * rate
        if may_be_slow:
            soon = min(soon, max(_SHARD_OF_VIEWS / self.orders, _QUICK_SECONDS * rate))
        return replace(self, shard_games=min(self.shard_games, max(1, int(soon)) * self.orders))

    def shard(self, first_deal: int) -> Indices:
        return np.arange(first_deal, min(first_deal + self.shard_games // self.orders, self.deals))

    def seatings(self, deals: Indices) -> Indices:
        """[games, seats]: which member sits where in each game of these deals."""
        turns = _turns(self.kinds)
        orders: Indices = turns[deals % len(turns)]
        if not _is_complete(self.kinds):
            # The design balances pairs. Dealing its parts out afresh lets every order come up, so
            # that a win rate is that over all orders, and owes nothing to who follows a given two.
            lots = [
                [derive_seed("parts", self.seed, deal, own) for own in range(self.players)]
                for deal in deals.tolist()
            ]
            orders = np.take_along_axis(np.argsort(lots)[:, None, :], orders, axis=2)
        return orders.reshape(-1, self.players)

    def seeds(self, deals: Indices) -> Seeds:
        """For each game of these deals, the seed with which `Game` deals it."""
        numbers = deals.repeat(self.orders)
        if not _is_complete(self.kinds):
            # An order that only swaps twins would be the same game again, so it gets other cards.
            kinds = np.array(self.kinds)[self.seatings(deals)]
            patterns = (kinds @ self.players ** np.arange(self.players)).reshape(len(deals), -1)
            repeats = np.tril(patterns[:, :, None] == patterns[:, None, :], -1).sum(axis=2)
            numbers += repeats.ravel() * 2 * MAX_GAMES
        return np.uint64(derive_seed("deals", self.seed)) + numbers.astype(np.uint64) * STRIDE


def _shard_games(player: Player, divisible: bool) -> int:
    if player.is_pure:
        return _SHARD_OF_REFLEXES
    if player.answers_in_words:
        return _SHARD_OF_PROMPTS
    if player.needs_views:
        return _SHARD_OF_QUICK_VIEWS if divisible else _SHARD_OF_VIEWS
    return _SHARD_OF_BATCHES
