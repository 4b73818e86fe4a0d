"""A lineup: who sits at one table, in which orders, and for which deals."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ninetynine_agents.evaluation.entrants import Entrant
from ninetynine_agents.evaluation.seatings import design, orders_per_deal, repeats, seatings
from ninetynine_env.core.arrays import Indices, Seeds
from ninetynine_env.core.randomness import STRIDE
from ninetynine_env.players.player import Player, player_for
from ninetynine_env.seeds import derive_seed
from ninetynine_env.store.setups import Setups

MAX_GAMES = 10**10
# Games in a shard, by the slowest kind of agent at the table. Never a matter of workers.
_SHARD_OF_REFLEXES, _SHARD_OF_BATCHES, _SHARD_OF_VIEWS = 4608, 1152, 48
_MAX_LOGGED_MOVES = 2**26
_SHARD_SECONDS = 15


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
        rules = seated[0].rules
        setups = Setups(rules, len(seated), None)
        players = [player_for(entrant.agent, entrant.name) for entrant in seated]
        for player in players:  # here, and not in a worker after other tables have played
            player.check(setups)
        divisible = all(player.is_pure or player.needs_views for player in players)
        prints = [entrant.identity for entrant in seated]
        shard = min(*map(_shard_games, players), _MAX_LOGGED_MOVES // rules.max_moves)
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
        return orders_per_deal(self.kinds)

    @property
    def deals(self) -> int:
        return self.games // self.orders

    def paced(self, deals: int, seconds: float) -> Self:
        """With shards that end soon, given that so many deals took so long.

        Until any has been timed, a table that may be slow plays one deal a shard.
        """
        if not self.divisible or (not deals and self.shard_games >= _SHARD_OF_BATCHES):
            return self
        soon = max(1, int(_SHARD_SECONDS * deals / max(seconds, 1e-9)))
        return replace(self, shard_games=min(self.shard_games, soon * self.orders))

    def shard(self, first_deal: int) -> Indices:
        return np.arange(first_deal, min(first_deal + self.shard_games // self.orders, self.deals))

    def seeds(self, deals: Indices) -> Seeds:
        """For each game of these deals, the seed with which `Game` deals it."""
        first = np.uint64(derive_seed("deals", self.seed))
        # An order that only swaps twins would be the same game again, so it gets other cards.
        again = repeats(self.kinds, seatings(self.kinds, self.seed, deals))
        numbers = deals[:, None] + again * 2 * MAX_GAMES
        return first + numbers.ravel().astype(np.uint64) * STRIDE

    def seatings(self, deals: Indices) -> Indices:
        """[games, seats]: which member sits where in each game of these deals."""
        return seatings(self.kinds, self.seed, deals).reshape(-1, self.players)


def _shard_games(player: Player) -> int:
    if player.is_pure:
        return _SHARD_OF_REFLEXES
    return _SHARD_OF_VIEWS if player.needs_views else _SHARD_OF_BATCHES
