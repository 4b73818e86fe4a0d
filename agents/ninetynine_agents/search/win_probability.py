"""What the end of a hand is worth: the chance of going on to win, against the players at the table.

Sample hands are played once for a table, for each set of players that may be left and each leader.
The rest of a game is then a run of those hands drawn by lot, at a thousandth of the cost.
"""

import functools
import itertools
import math
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from ninetynine_agents.kernels import playouts as kernels
from ninetynine_agents.search.models import Model, OpponentPrior, Simulator, store_for
from ninetynine_agents.search.position import Position
from ninetynine_env.core.arrays import Indices, Records
from ninetynine_env.core.bits import set_bits
from ninetynine_env.core.limits import MAX_PLAYERS, NO_ACTION, NOBODY
from ninetynine_env.rules.rules import Rules
from ninetynine_env.store.setups import Setups
from ninetynine_env.store.store import Store

Chances = NDArray[np.float64]

# The sample hands have `expert` in the searcher's seat, and the hint does a little better: as if
# this share of the hands that it lost were dealt again. benchmarks/search_calibration.py checks it.
HINTS_EDGE = 0.04
_FEWEST_HANDS, _HANDS_AT_ONCE = 400, 8_192
_MORE_FOR_VIEWS = 6  # times the work, where an agent is asked game by game
_UNLIKELY, _LIKELY = 0.01, 0.6  # of a style
_ENDS_KEPT = 200
_DRAWS = 120_000  # of sample hands, at most, to value one end of a hand
_POINTS, _TRIALS = 2_000, 4_000  # of an integral, and of games, to value lives among equals


class SampleHands:
    """How hands end among `models`, which sit clockwise from the searcher in seat 0."""

    def __init__(self, rules: Rules, models: tuple[Model, ...], work: float) -> None:
        self._rules, self._setups = rules, Setups(rules, len(models), None)
        self._simulator = Simulator(rules, models)
        work *= _MORE_FOR_VIEWS if any(model.needs_views for model in models) else 1
        self._seated = np.zeros(MAX_PLAYERS, np.int8)
        self._seated[: len(models)] = [self._simulator.models.index(model) for model in models]
        self._generator = np.random.default_rng(0)
        self._finishes: dict[tuple[tuple[int, ...], int], Indices] = {}

        # Starts at which the same models sit in the same order from the leader share their hands.
        starts = [(seats, n) for seats in range(3, 1 << len(models), 2) for n in set_bits(seats)]
        seats, leaders = np.array(starts).T
        sizes = np.bitwise_count(seats)
        orders = self._seated[_clockwise(seats, leaders)]
        orders[np.arange(MAX_PLAYERS) >= sizes[:, None]] = -1
        _, firsts, groups = np.unique(orders.view(np.uint64)[:, 0], True, True)
        shares = ((1 + (sizes == len(models))) / np.bincount(sizes)[sizes]).cumsum()

        def spread(count: int) -> Indices:
            """Evenly over the sizes of table, and twice as many for the full one."""
            return np.asarray(shares.searchsorted((np.arange(count) + 0.5) / count * shares[-1]))

        pilot = np.append(firsts, spread(_FEWEST_HANDS))
        parts = [self._played(seats[pilot], leaders[pilot])]
        rest = spread(max(int(len(pilot) * (work / self._simulator.work_of_moves - 1)), 0))
        for done in range(0, len(rest), _HANDS_AT_ONCE):
            some = rest[done : done + _HANDS_AT_ONCE]
            parts.append(self._played(seats[some], leaders[some]))
        played = groups[np.append(pilot, rest)]
        self._hands = np.concatenate(parts, dtype=kernels.SAMPLE_HAND)[played.argsort(stable=True)]
        counts = np.bincount(played)
        self._spans = np.zeros((1 << MAX_PLAYERS, MAX_PLAYERS, 2), np.int64)
        self._spans[seats, leaders] = np.stack([counts.cumsum() - counts, counts], 1)[groups]

    def chances(self, lives: tuple[int, ...], leader: int, moves_left: Indices) -> Chances:
        """Of winning within each number of moves, from the deal of a hand."""
        if (moves := self._finishes.get((lives, leader))) is None:
            moves = np.empty(_DRAWS // sum(lives), np.int64)
            table = self._setups.any_tables, self._rules.max_moves, self._hands, self._spans
            left = np.array(lives)
            kernels.moves_to_win(*table, left.copy(), leader, HINTS_EDGE, left, moves)
            moves.sort()
            if len(self._finishes) > _ENDS_KEPT:
                self._finishes.clear()
            self._finishes[lives, leader] = moves
        return moves.searchsorted(moves_left, "right") / len(moves)

    def games(self, lives: tuple[int, ...]) -> float:
        """About as many whole games from these lives would give a chance as precisely."""
        hands = 2 * max(lives) if self._rules.when_stuck == "play_on" else sum(lives) - 1
        return 1 / (hands / len(self._hands) + sum(lives) / _DRAWS)

    def _played(self, seats: Indices, leaders: Indices) -> Records:
        count, rules, seed = len(seats), self._rules, int(self._generator.integers(2**63))
        lives = self._generator.integers(1, rules.lives + 1, (count, MAX_PLAYERS))
        if rules.landing or rules.passing or rules.stuck_costs > 1:  # few lives would hide losses
            lives[:] = rules.lives
        lives *= seats[:, None] >> np.arange(MAX_PLAYERS) & 1
        store = store_for(self._setups, count, self._simulator.models)
        store.start_hands(seed, lives, leaders)
        seated, seeds = np.tile(self._seated, (count, 1)), itertools.count(seed)
        stuck = self._simulator.play(store, seated, np.full(count, NO_ACTION), seeds.__next__)

        order = _clockwise(seats, leaders)
        lost = np.take_along_axis(lives - store.lives_left, order, 1)
        first = np.where(
            stuck[kernels.FIRST_STUCK] == NOBODY, store.turns, stuck[kernels.FIRST_STUCK]
        )
        has_ended = store.are_between_hands | (store.winners != NOBODY)
        hands = np.empty(count, kernels.SAMPLE_HAND)
        hands["moves"] = np.where(has_ended, store.move_counts, kernels.NEVER)
        hands["lost"] = lost * has_ended[:, None]
        hands["first_stuck"] = (order == first[:, None]).argmax(axis=1)
        return hands


sample_hands = functools.lru_cache(maxsize=32)(SampleHands)


class LaterHands:
    """The worth of a position's endings. `styles` has each other seat's chance of each model.

    There is a table for each style, with every stranger in that style, and it counts as much as
    the strangers who are still in look like it. The tables share `work`, until one style stands out
    and has it all.
    """

    def __init__(
        self,
        position: Position,
        own: Model,
        priors: Mapping[int, OpponentPrior],
        styles: Mapping[int, Chances],
        work: float,
    ) -> None:
        self._position, players = position, len(position.lives)
        self._seats = [(position.seat + step) % players for step in range(players)]
        others = [priors[seat].models for seat in self._seats[1:]]
        doubted = [each for seat, each in styles.items() if len(each) > 1 and position.lives[seat]]
        weights = np.mean(doubted, axis=0) if doubted else np.ones(1)
        kept = np.flatnonzero(weights > _UNLIKELY)
        self._weights, self._tables = weights[kept] / weights[kept].sum(), list[SampleHands]()
        self._lineups = [
            (
                (own, *(models[style % len(models)] for models in others)),
                work if weights[style] > _LIKELY else work / len(weights),
            )
            for style in kept
        ]
        plays_on = position.rules.when_stuck == "play_on"
        self.may_come = max(position.lives) > 1 if plays_on else sum(position.lives) > 2
        self.may_come |= any(
            cost.ends_hand for _, cost in position.rules.landing + position.rules.passing
        )

    def chances(self, ends: Store) -> Chances:
        """Of winning each of these games, whose hand is over or has no more to decide."""
        position, players = self._position, len(self._seats)
        chances: Chances = 1.0 * (ends.winners == position.seat)
        going = np.flatnonzero(ends.are_between_hands & (ends.lives_left[:, position.seat] > 0))
        if not len(going):
            return chances
        self._tables = self._tables or [
            sample_hands(position.rules, *each) for each in self._lineups
        ]
        lives, leaders = ends.lives_left[going], ends.turns[going]
        moves_left = position.rules.max_moves - ends.move_counts[going].astype(np.int64)
        keys = (
            np.unique(lives.view(np.uint64)[:, 0], return_inverse=True)[1] * MAX_PLAYERS + leaders
        )
        for key in np.bincount(keys).nonzero()[0]:
            rows = np.flatnonzero(keys == key)
            left = (*lives[rows[0], self._seats].tolist(), *[0] * (MAX_PLAYERS - players))
            leader = self._seats.index(leaders[rows[0]])
            by_table = [table.chances(left, leader, moves_left[rows]) for table in self._tables]
            chances[going[rows]] = self._weights @ by_table
        return chances

    def error(self, chance: float) -> float:
        """The standard error, roughly, that the sample hands add to a chance of winning."""
        lives = self._position.lives
        pairs = zip(self._weights, self._tables, strict=False)  # none, if no later hand came up
        variance = sum(weight**2 / table.games(lives) for weight, table in pairs)
        return float(np.sqrt(max(chance * (1 - chance), 0) * variance))


def chances_among_equals(
    lives: NDArray[np.uint8], seat: int, plays_on: bool
) -> NDArray[np.float64]:
    """What each row of `lives`, [games, MAX_PLAYERS], is worth among players of equal skill."""
    _, firsts, which = np.unique(lives.view(np.uint64)[:, 0], True, True)
    chances = [
        _chance(row[seat], tuple(sorted(filter(None, row[:seat] + row[seat + 1 :]))), plays_on)
        for row in lives[firsts].tolist()
    ]
    return np.array(chances)[which]


@functools.lru_cache(maxsize=4096)
def _chance(own: int, others: tuple[int, ...], plays_on: bool) -> float:
    if not own or not others:
        return float(own > 0)
    if plays_on and len(others) > 1:
        return _when_all_but_one_lose(own, others)
    return _when_one_loses(own, others)


def _when_one_loses(own: int, others: tuple[int, ...]) -> float:
    """If each loses lives at random times, at one rate, the next loser is always any of them."""
    step = (own + 10 * math.sqrt(own) + 10) / _POINTS
    times, counts = (np.arange(_POINTS) + 0.5) * step, np.arange(max(own, *others))
    factorials = np.array([math.lgamma(count + 1) for count in counts.tolist()])
    lost = np.exp(np.outer(counts, np.log(times)) - times - factorials[:, None])  # [count, time]
    are_out = (1 - lost.cumsum(axis=0)[np.array(others) - 1]).prod(axis=0)
    return float(lost[own - 1] @ are_out / lost[own - 1].sum())


def _when_all_but_one_lose(own: int, others: tuple[int, ...]) -> float:
    """By trial, on the same random numbers whatever the lives, so that differences are steady."""
    lives, generator = np.tile([own, *others], (_TRIALS, 1)), np.random.default_rng(0)
    while (np.count_nonzero(lives, axis=1) > 1).any():
        luck = generator.random((8, _TRIALS)).T[:, : lives.shape[1]] * (lives > 0)
        lives -= (lives > 0) & (luck < luck.max(axis=1, keepdims=True))
    return float((lives[:, 0] > 0).mean())


def _clockwise(seats: Indices, leaders: Indices) -> Indices:
    """[rows, MAX_PLAYERS]: the `seats`, a bit for each, from their leader on; then the others."""
    around = (leaders[:, None] + np.arange(MAX_PLAYERS)) % MAX_PLAYERS
    return np.take_along_axis(around, (seats[:, None] >> around & 1 == 0).argsort(stable=True), 1)
