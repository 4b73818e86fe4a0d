"""The one verdict on a position that hints, reviews and `advise` all give."""

import dataclasses
from dataclasses import dataclass

from ninetynine_agents.search.action_elimination import Effort, best_action
from ninetynine_agents.search.models import Opponents
from ninetynine_agents.search.odds import PlayOdds, Trials, playouts_from
from ninetynine_agents.search.position import Position

SEED = 0  # so a position has one verdict, in which the deal's own seed has no say
Z_95 = 1.96
# Few plays beat the expert's by two points, so a lead with a larger error than that is mostly luck.
TO_ADVISE = Effort(work=380_000, doubt=3.0, least=1_000, most=100_000, caution=50)
_USUAL_GAP = 0.03  # between two plays that a few samples cannot tell apart


@dataclass(frozen=True, eq=False)
class Verdict:
    position: Position
    odds: tuple[PlayOdds, ...]  # best first
    samples: int  # for the best play; one that was plainly worse had fewer
    stuck_seats: dict[int, int]  # by action: the next player, if the play ever left it stuck

    def odds_of(self, action: int) -> PlayOdds:
        return next(play for play in self.odds if play.action == action)


def verdict_on(
    position: Position, opponents: Opponents = None, seed: int = SEED, effort: Effort | None = None
) -> Verdict:
    """A lead over the expert's own play that is within the noise is reported as a tie."""
    playouts = playouts_from(position, opponents, seed)
    trials = Trials(playouts)
    best = best_action(trials, playouts.usual_action(), effort or TO_ADVISE)
    first, *rest = trials.odds(best)
    rest = sorted((_beside(first, play) for play in rest), key=lambda play: play.win_gap)
    return Verdict(position, (first, *rest), len(trials.wins[best]), trials.stuck_seats)


def _beside(best: PlayOdds, play: PlayOdds) -> PlayOdds:
    """A play that seems to lead the best ties with it, and a gap shrinks as far as it is noise."""
    gap, win_gap = _shrunk(play.gap, play.gap_error), _shrunk(play.win_gap, play.win_gap_error)
    if win_gap < 0:
        gap = win_gap = 0.0
    survival, win = min(max(best.survival - gap, 0.0), 1.0), max(best.win - win_gap, 0.0)
    return dataclasses.replace(play, survival=survival, gap=gap, win=win, win_gap=win_gap)


def _shrunk(gap: float, error: float) -> float:
    real = _USUAL_GAP**2 + max(gap**2 - (Z_95 * error) ** 2, 0)
    return gap * real / (real + error**2)


def is_close(play: PlayOdds) -> bool:
    """Whether sampling error could explain its gap to the best play."""
    return play.win_gap <= Z_95 * play.win_gap_error
