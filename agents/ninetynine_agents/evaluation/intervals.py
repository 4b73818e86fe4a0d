"""Win rates and their 95% intervals, with the deal as the unit of chance."""

import math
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
