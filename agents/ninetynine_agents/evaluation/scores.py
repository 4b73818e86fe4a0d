"""Win rates, scores and ratings, with their 95% intervals. The deal is the unit of chance."""

import functools
import itertools
import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from ninetynine_env.core.arrays import Indices

Z = 1.959963984540054  # the normal distribution's 97.5th percentile
Reals: TypeAlias = NDArray[np.float64]

ELO_PER_NAT = 400 / math.log(10)
BLOCKS = 64  # deals are dealt round into this many blocks, which the bootstrap draws from
RESAMPLES = 1000
_MOST_IN_WHOLE_ORDERS = 4  # players
# The spread of a prior on each rating. It only matters to one that wins or loses every game.
PRIOR_ELO = 2000
_PRIOR_NATS = PRIOR_ELO / ELO_PER_NAT
_RESAMPLES_AT_ONCE = 50
# Resampling cannot draw a deal that never came up, such as one that close rivals split the other
# way. So each interval allows for this many more, each turning one game round.
_UNSEEN_DEALS = 4


@dataclass(frozen=True)
class Estimate:
    wins: int
    rate: float
    low: float
    high: float
    variance: float  # of the rate
    variance_saved: float | None  # against as many games on separate deals


def estimate(deals_by_wins: Indices) -> Estimate:
    """From the number of deals in which an entrant won 0, 1, 2, ... of the seating orders."""
    counts = deals_by_wins.tolist()
    deals, orders = sum(counts), len(counts) - 1
    wins = sum(won * count for won, count in enumerate(counts))
    rate = wins / (deals * orders) if deals else 0.0
    if deals < 2:
        return Estimate(wins, rate, 0.0, 1.0, 0.25, None)
    squares = sum(won * won * count for won, count in enumerate(counts))
    variance = (deals * squares - wins * wins) / ((deals * orders) ** 2 * (deals - 1))
    unpaired = rate * (1 - rate) / (deals * orders)
    saved = 1 - variance / unpaired if unpaired else None
    return Estimate(wins, rate, *interval(rate, variance, deals, orders), variance, saved)


def student_t(freedom: float) -> float:
    """What takes the place of `Z` when a variance has this many degrees of freedom."""
    from scipy.special import stdtrit  # slow to import

    return float(stdtrit(freedom, 0.975))


def mean_and_margin(values: Sequence[float]) -> tuple[float, float]:
    """The mean of two values or more, and half the width of its 95% interval."""
    error = float(np.std(values, ddof=1)) / math.sqrt(len(values))
    return statistics.fmean(values), student_t(len(values) - 1) * error


def interval(rate: float, variance: float, deals: int, orders: int) -> tuple[float, float]:
    """Wilson's interval, for as many independent games as would give the rate this variance."""
    if deals < 2:
        return 0.0, 1.0
    spread = rate * (1 - rate)
    # If it won every game or none, there is no variance to go by, and each deal counts as one.
    pull = student_t(deals - 1) ** 2 * (variance / spread if spread else 1 / deals)
    centre = (rate + pull / 2) / (1 + pull)
    half = math.sqrt(pull * spread + pull**2 / 4) / (1 + pull)
    # Even if all deals went alike, a few in that many might not: allow each of those one game.
    unlike = Z**2 / (deals + Z**2)
    least = unlike / orders
    if not variance:  # a handful of deals often go alike by chance alone
        least = max(least, unlike**2)
    return max(0.0, min(centre - half, rate - least)), min(1.0, max(centre + half, rate + least))


def deals_needed(deals_by_wins: Indices, precision: float) -> int:
    """How many deals make an interval of ± `precision`, going by a pilot's counts."""
    deals = int(deals_by_wins.sum())
    shares, weights = np.linspace(0, 1, len(deals_by_wins)), deals_by_wins / deals
    squares = (shares - weights @ shares) ** 2
    variance = float(weights @ squares)
    # The pilot's variance is itself uncertain, so allow for three standard errors more.
    doubt = 3 * math.sqrt(weights @ (squares - variance) ** 2 / deals) + 1 / deals
    return math.ceil(Z**2 * max((variance + doubt) / precision**2, 1 / precision)) + 3


@dataclass(frozen=True, kw_only=True)
class Score:
    """A score with its 95% interval.

    Attributes:
        score: The mean of win rate over an even share, so 1 is level with the opponents.
        low: The lower end of the interval.
        high: The upper end.
    """

    score: float
    low: float
    high: float

    @property
    def margin(self) -> float:
        """The wider side of the interval."""
        return max(self.score - self.low, self.high - self.score)


def over_tables(counts: Sequence[Indices]) -> Score:
    """The mean of the first member's win rate over an even share. Separate deals' variances add.

    Each table has its `Tally.deals_by_wins`.
    """
    tables = [
        (len(own), int(own[0].sum()) * (own.shape[1] - 1), estimate(own[0])) for own in counts
    ]
    score = sum(won.rate * players for players, _, won in tables) / len(tables)
    variance = sum(players**2 * won.variance for players, _, won in tables)
    # One more game won or lost is never out of the question, even if no table showed any variance.
    least = Z**2 * max(players / games for players, games, _ in tables)
    margin = max(Z * math.sqrt(variance), least) / len(tables)
    most = sum(players for players, _, _ in tables) / len(tables)
    return Score(score=score, low=max(0.0, score - margin), high=min(most, score + margin))


def over_seeds(scores: Sequence[Score], least: float = 0, most: float = math.inf) -> Score:
    """Student's interval for the mean, widened by the luck of the deals, which all seeds share."""
    if len(scores) == 1:
        return scores[0]
    mean, spread = mean_and_margin([own.score for own in scores])
    margin = math.hypot(spread, statistics.fmean(own.margin for own in scores))
    return Score(score=mean, low=max(least, mean - margin), high=min(most, mean + margin))


def over_rule_sets(whole: Score, parts: Sequence[Score], most: float) -> Score:
    """For rule sets that are a sample. The spread of their scores includes the deals' luck."""
    margin = max(whole.margin, mean_and_margin([own.score for own in parts])[1])
    return replace(whole, low=max(0.0, whole.score - margin), high=min(most, whole.score + margin))


def welch(ones: Sequence[Score], others: Sequence[Score]) -> tuple[Score, float]:
    """The gap between two methods' means over their seeds, and its p-value.

    This is Welch's test, with the luck of the deals, which all seeds share, as one more variance.
    """
    from scipy.special import stdtr

    gap, luck, spreads = 0.0, 0.0, []
    for sign, side in (1, ones), (-1, others):
        values = [own.score for own in side]
        gap += sign * statistics.fmean(values)
        luck += (statistics.fmean(own.margin for own in side) / Z) ** 2
        spreads += [(statistics.variance(values) / len(side), len(side) - 1)] if side[1:] else []
    variance = max(luck + sum(own for own, _ in spreads), 1e-24)
    freedom = variance**2 / max(sum(own**2 / count for own, count in spreads), variance**2 / 1e6)
    margin, chance = student_t(freedom) * variance**0.5, stdtr(freedom, -abs(gap) / variance**0.5)
    return Score(score=gap, low=gap - margin, high=gap + margin), 2 * float(chance)


def difference(one: Score, other: Score) -> Score:
    """For scores from separate deals."""
    gap, margin = one.score - other.score, math.hypot(one.margin, other.margin)
    return Score(score=gap, low=gap - margin, high=gap + margin)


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
    return players if players <= _MOST_IN_WHOLE_ORDERS else 2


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
    """Plackett-Luce on the Elo scale, over all tables at once, with `anchor` at 0.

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
