"""The one verdict on a position that hints, reviews and `advise` all give, and its reasons."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ninetynine_agents.search.action_elimination import Effort, best_action
from ninetynine_agents.search.models import Opponents
from ninetynine_agents.search.odds import PlayOdds, Trials, playouts_from
from ninetynine_agents.search.position import Position
from ninetynine_env.rules.options import profile_of
from ninetynine_env.rules.rules import Rules

SEED = 0  # so a position has one verdict, in which the deal's own seed has no say
Z_95 = 1.96
# Few plays beat the expert's by two points, so a lead with a larger error than that is mostly luck.
TO_ADVISE = Effort(work=380_000, doubt=3.0, least=1_000, most=100_000, caution=50)
_USUAL_GAP = 0.03  # between two plays that a few samples cannot tell apart
_OFTEN_STUCK = 0.05
_WORTH_SAYING = 0.005


@dataclass(frozen=True, eq=False)
class Verdict:
    position: Position
    odds: tuple[PlayOdds, ...]  # best first
    samples: int  # for the best play; one that was plainly worse had fewer
    stuck_seats: dict[int, int]  # by action: the next player, if the play ever left it stuck

    def odds_of(self, action: int) -> PlayOdds:
        return next(play for play in self.odds if play.action == action)

    def reason(
        self, names: Sequence[str], plays: Mapping[int, str], rival: int | None = None
    ) -> str:
        """Why the best play beats `rival`, or the runner-up.

        It calls the seats and the actions what the caller does: `names` and `plays`.
        """
        if len(self.odds) == 1:
            return "your only play"
        best = self.odds[0]
        others = self.odds[1:] if rival is None else (self.odds_of(rival),)
        # Where the runner-up is as good, what is worth saying is what sets both above the rest.
        other = next((play for play in others if not is_close(play)), others[0])
        if best.next_stuck >= other.next_stuck + _OFTEN_STUCK:
            name = names[self.stuck_seats[best.action]]
            who = "you are" if name == "You" else f"{name} is"
            return f"{who} stuck {best.next_stuck:.0%} of the time"
        if other.gap < -_WORTH_SAYING and not is_close(other):
            return "riskier this hand, but it aims at the life that matters"
        if kept := self._what_it_keeps(best.action, other):
            return kept
        if is_close(other):
            return f"about as good as {plays[other.action]}"
        if other.gap > _WORTH_SAYING:
            return f"you survive the hand {best.survival:.0%} of the time, not {other.survival:.0%}"
        return "it puts the pressure on the right player"

    def _what_it_keeps(self, action: int, rival: PlayOdds) -> str:
        rules, hand, other = self.position.rules, self.position.hand, rival.action
        played, kept = rules.kind_of(action), rules.kind_of(other)
        if played == kept:
            return ""
        if not rules.is_escape(kept.cards[0]):
            is_larger = _room_needed(rules, action) > _room_needed(rules, other)
            return f"sheds the {played.name} while it still fits" if is_larger else ""
        if rules.is_escape(played.cards[0]):
            return "" if is_close(rival) else f"keeps your {kept.name} for later"
        escapes = sum(map(rules.is_escape, hand))
        return "keeps your last escape" if escapes == 1 else f"keeps your {escapes} escapes"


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


def _room_needed(rules: Rules, action: int) -> int:
    return min(max(profile_of(own, rules.limit).change, 0) for own in rules.kind_of(action).options)
