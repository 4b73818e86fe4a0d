"""Win rates and scores with their 95% intervals. The deal is the unit of chance."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ninetynine_env.core.arrays import Indices

Z = 1.959963984540054  # the normal distribution's 97.5th percentile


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


def student_t(freedom: int) -> float:
    """What takes the place of `Z` when a variance has this many degrees of freedom."""
    from scipy.special import stdtrit  # slow to import

    return float(stdtrit(freedom, 0.975))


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
    values = [own.score for own in scores]
    spread = student_t(len(values) - 1) * statistics.stdev(values) / math.sqrt(len(values))
    mean, margin = statistics.fmean(values), statistics.fmean(own.margin for own in scores)
    margin = math.hypot(spread, margin)
    return Score(score=mean, low=max(least, mean - margin), high=min(most, mean + margin))


def difference(one: Score, other: Score) -> Score:
    """For scores from separate deals."""
    gap, margin = one.score - other.score, math.hypot(one.margin, other.margin)
    return Score(score=gap, low=gap - margin, high=gap + margin)
