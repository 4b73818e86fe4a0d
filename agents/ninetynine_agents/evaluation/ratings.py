"""Ratings on the Elo scale: Plackett-Luce, which for two players is Bradley-Terry."""

import itertools
import math
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from ninetynine_agents.evaluation.scores import Z, student_t
from ninetynine_agents.evaluation.shards import finishing_orders
from ninetynine_env.core.arrays import Indices

Reals: TypeAlias = NDArray[np.float64]

ELO_PER_NAT = 400 / math.log(10)
RESAMPLES = 1000
# The spread of a prior on each rating. It only matters to one that wins or loses every game.
PRIOR_ELO = 2000
_PRIOR_NATS = PRIOR_ELO / ELO_PER_NAT
_RESAMPLES_AT_ONCE = 50
# Resampling cannot draw a deal that never came up, such as one that close rivals split the other
# way. So each interval allows for this many more, each turning one game round.
_UNSEEN_DEALS = 4


@dataclass(frozen=True)
class Fit:
    """Arrays go by entrant. `ahead[i, j]` is the share of their games that i finished before j."""

    ratings: Reals
    resampled: Reals  # [resample, entrant]
    ahead: Reals
    ahead_variance: Reals
    freedom: Indices  # [i, j]: degrees of freedom at the tables that both sat at
    one_game: Reals  # [i, j]: how far turning one game round would move their gap, were all level

    def interval(self, entrant: int, other: int) -> tuple[float, float]:
        """The 95% interval for one rating less another: the bootstrap's, widened for few deals."""
        gap = float(self.ratings[entrant] - self.ratings[other])
        low, high = np.quantile(
            self.resampled[:, entrant] - self.resampled[:, other], [0.025, 0.975]
        )
        freedom = self.freedom[entrant, other] or self.freedom.diagonal()[[entrant, other]].min()
        unseen = Z * math.sqrt(_UNSEEN_DEALS) * self.one_game[entrant, other]
        stretch = student_t(max(int(freedom), 1)) / Z
        below, above = (
            stretch * math.hypot(max(side, 0), unseen) for side in (gap - low, high - gap)
        )
        return gap - below, gap + above


def fit_ratings(
    entrants: int, tables: Indices, rankings: list[Indices], anchor: int, seed: int
) -> Fit:
    """Fit all tables at once, with `anchor` at 0.

    `tables` is [table, member], the entrants. Each table has `rankings`, [block, finishing order]:
    its games, counted in blocks of whole deals, which are what the bootstrap draws.
    """
    model, generator = _Model(entrants, tables), np.random.default_rng(seed)
    counts = np.array([[blocks.sum(axis=0) for blocks in rankings]], np.float64)
    level = np.zeros((1, entrants))
    strengths, ahead = [model.fit(counts, level, level)], model.ahead(counts)
    squares = np.zeros((entrants, entrants))
    for _ in range(RESAMPLES // _RESAMPLES_AT_ONCE):
        drawn = _resampled(rankings, generator)
        # Drawing the prior's centre too widens the interval of a rating that games do not bound.
        centres = generator.normal(0, _PRIOR_NATS, (len(drawn), entrants))
        strengths.append(model.fit(drawn, strengths[0], centres))
        squares += ((model.ahead(drawn) - ahead) ** 2).sum(axis=0)
    elo = np.concatenate(strengths) * ELO_PER_NAT
    elo -= elo[:, [anchor]]
    freedom = np.zeros((entrants, entrants), np.int64)
    for members, blocks in zip(tables, rankings, strict=True):
        freedom[np.ix_(members, members)] += max(len(blocks) - 1, 0)
    one_game = model.one_game(counts) * ELO_PER_NAT
    return Fit(elo[0], elo[1:], ahead[0], squares / RESAMPLES, freedom, one_game)


def _resampled(rankings: list[Indices], generator: np.random.Generator) -> Reals:
    """[resample, table, finishing order], from drawing every table's blocks."""
    at_once = _RESAMPLES_AT_ONCE
    counts = np.zeros((at_once, len(rankings), rankings[0].shape[1]))
    for table, blocks in enumerate(rankings):
        if size := len(blocks):
            # One draw fewer than there are blocks, scaled up, makes the variance unbiased.
            draws = max(size - 1, 1)
            picks = generator.integers(size, size=(at_once, draws))
            picks += size * np.arange(at_once)[:, None]
            times = np.bincount(picks.ravel(), minlength=at_once * size)
            counts[:, table] = times.reshape(at_once, size) @ (blocks * (size / draws))
    return counts


class _Model:
    """A finishing order is a run of contests: all for first place, the rest for second, and so on.

    Each is won with a chance that goes as exp(strength). The first axis of the arrays that its
    methods take and give is the resample.
    """

    def __init__(self, entrants: int, tables: Indices) -> None:
        self._entrants, self._tables = entrants, tables
        members, orders = range(tables.shape[1]), finishing_orders(tables.shape[1]).tolist()
        pairs = list(itertools.product(members, members))
        fields = [
            set(field)
            for size in range(2, len(orders[0]) + 1)
            for field in itertools.combinations(members, size)
        ]
        self._in_field = np.array([[own in field for own in members] for field in fields], float)
        self._both_in = np.array(
            [[set(pair) <= field for pair in pairs] for field in fields], float
        )
        self._held = np.array(
            [[set(order[-len(field) :]) == field for field in fields] for order in orders], float
        )
        self._won = np.array([[own in order[:-1] for own in members] for order in orders], float)
        in_turn = [set(itertools.combinations(order, 2)) for order in orders]
        self._before = np.array([[pair in own for pair in pairs] for own in in_turn], float)
        self._pairs = tables[:, :, None] * entrants + tables[:, None, :]

    def fit(self, counts: Reals, start: Reals, centre: Reals) -> Reals:
        """The most likely strengths, by Newton's method."""
        strengths, held = start + np.zeros_like(centre), counts @ self._held
        won = _summed(counts @ self._won, self._tables, self._entrants)
        for _ in range(200):
            due, curvature = self._expected(held, strengths)
            slope = won - due - (strengths - centre) / _PRIOR_NATS**2
            step = np.linalg.solve(curvature, slope[:, :, None])[:, :, 0]
            gaps = np.ptp(step, axis=1, keepdims=True)  # moving all alike changes no chance
            strengths += step / np.maximum(1.0, gaps)
            if gaps.max() < 1e-3:  # the next step would be about its square
                break
        return strengths

    def ahead(self, counts: Reals) -> Reals:
        before = self._by_pair(counts @ self._before) * (1 - np.eye(self._entrants))
        shares: Reals = before / np.maximum(before + before.swapaxes(1, 2), 1)
        return shares

    def one_game(self, counts: Reals) -> Reals:
        """[i, j]: the move in their gap if i and j swapped places once, with all entrants level."""
        _, curvature = self._expected(counts @ self._held, np.zeros((1, self._entrants)))
        inverse = np.linalg.inv(curvature[0])
        moves: Reals = np.add.outer(inverse.diagonal(), inverse.diagonal()) - 2 * inverse
        return moves

    def _expected(self, held: Reals, strengths: Reals) -> tuple[Reals, Reals]:
        """The contests that each entrant is due to win, and the likelihood's curvature."""
        weights = np.exp(strengths)[:, self._tables]  # [resample, table, member]
        totals = weights @ self._in_field.T
        due = _summed(weights * (held / totals @ self._in_field), self._tables, self._entrants)
        products = (weights[..., :, None] * weights[..., None, :]).reshape(*held.shape[:2], -1)
        together = self._by_pair(products * (held / totals**2 @ self._both_in))
        return due, np.eye(self._entrants) * (due[:, None, :] + 1 / _PRIOR_NATS**2) - together

    def _by_pair(self, by_members: Reals) -> Reals:
        sums = _summed(by_members, self._pairs, self._entrants**2)
        return sums.reshape(-1, self._entrants, self._entrants)


def _summed(values: Reals, bins: Indices, size: int) -> Reals:
    """[resample, bin]: each resample's values, added up by bin."""
    places = bins.ravel() + size * np.arange(len(values))[:, None]
    sums = np.bincount(places.ravel(), values.ravel(), size * len(values))
    return sums.reshape(-1, size).astype(float)
