"""Each legal play's chance of surviving the hand and of winning the game."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ninetynine_agents.search.models import EXPERT, Opponents, built_in, priors_by_seat
from ninetynine_agents.search.playouts import PlayOuts
from ninetynine_agents.search.position import Position, position_in
from ninetynine_env.core.limits import NOBODY
from ninetynine_env.errors import whole_number
from ninetynine_env.games.view import View
from ninetynine_env.players.agents import check_turn
from ninetynine_env.seeds import checked_seed

DEFAULT_SAMPLES = 1_000
MAX_SAMPLES = 1_000_000
LATER_WORK = 150_000  # for the table's sample hands
_MOST_LATER_WORK = 20 * LATER_WORK


@dataclass(frozen=True, slots=True)
class PlayOdds:
    """How one legal play fared. The errors are standard errors of the sampling alone.

    A gap is how far this play is below the first-ranked one. Its error is paired, since every play
    met the same hidden cards.

    Attributes:
        action: The play.
        survival: The chance of not losing a life in this hand.
        error: The error of `survival`.
        gap: The gap in `survival`. It is negative if this play survives more often, yet wins less.
        gap_error: The error of `gap`.
        win: The chance of winning the game, against these opponents and within `max_moves`.
        win_error: The error of `win`, which includes that of valuing the later hands.
        win_gap: The gap in `win`.
        win_gap_error: The error of `win_gap`.
        next_stuck: The chance that this play leaves the next player stuck.
    """

    action: int
    survival: float
    error: float
    gap: float
    gap_error: float
    win: float = 0.0
    win_error: float = 0.0
    win_gap: float = 0.0
    win_gap_error: float = 0.0
    next_stuck: float = 0.0


def play_odds(
    view: View,
    samples: int = DEFAULT_SAMPLES,
    seed: int | None = None,
    *,
    opponents: Opponents = None,
) -> tuple[PlayOdds, ...]:
    """Each legal play's odds, from the view alone, ranked by the chance of winning the game.

    The hidden cards are guessed `samples` times, to fit how the others have played, and every play
    is played out from each guess, with `expert` taking your later turns in this hand. Later hands
    are valued for a player who follows the hint, against these opponents.

    `opponents` are the agents in the other seats, clockwise, or one for all. For None, the style is
    read from the play.
    """
    check_turn("the search", view)
    samples, position = checked_samples(samples), position_in(view)
    later_work = min(LATER_WORK * max(samples // DEFAULT_SAMPLES, 1), _MOST_LATER_WORK)
    trials = Trials(playouts_from(position, opponents, checked_seed(seed), later_work))
    trials.add(position.legal_actions, samples)
    return trials.odds(max(position.legal_actions, key=trials.means))


def checked_samples(samples: object) -> int:
    return whole_number("samples", samples, 2, MAX_SAMPLES)


def playouts_from(
    position: Position, opponents: Opponents, seed: int, later_work: float | None = LATER_WORK
) -> PlayOuts:
    own = built_in(EXPERT, position.rules, len(position.lives))
    return PlayOuts(position, own, priors_by_seat(position, opponents), seed, later_work)


class Trials:
    """The outcomes so far, by action. One that was dropped has the first of the others' guesses."""

    def __init__(self, playouts: PlayOuts) -> None:
        self.playouts = playouts
        actions = playouts.position.legal_actions
        self.wins = {action: np.empty(0) for action in actions}
        self._survived = {action: np.empty(0) for action in actions}
        self._stuck = dict.fromkeys(actions, 0)
        self.stuck_seats: dict[int, int] = {}  # whom each action has been seen to leave stuck

    def add(self, actions: Sequence[int], samples: int) -> None:
        outcomes, own = self.playouts.try_actions(actions, samples), self.playouts.position.seat
        for row, action in enumerate(actions):
            self.wins[action] = np.append(self.wins[action], outcomes.wins[row])
            self._survived[action] = np.append(self._survived[action], outcomes.survived[row])
            stuck = outcomes.stuck[row]
            stuck = stuck[(stuck != NOBODY) & (stuck != own)]
            self._stuck[action] += len(stuck)
            if len(stuck):
                self.stuck_seats[action] = int(stuck[0])

    def means(self, action: int) -> tuple[float, float]:
        """Its chances of winning and of surviving."""
        return float(self.wins[action].mean()), float(self._survived[action].mean())

    def lead(self, action: int, other: int) -> tuple[float, float]:
        """How much more often one wins than the other, and the standard error of that."""
        return _paired(self.wins[action], self.wins[other])

    def odds(self, first: int) -> tuple[PlayOdds, ...]:
        """Every play is measured from `first`, on the guesses that both met."""
        (win, survival), later, plays = self.means(first), self.playouts.later, []
        for action, wins in self.wins.items():
            gap, gap_error = _paired(self._survived[first], self._survived[action])
            win_gap, win_gap_error = self.lead(first, action)
            plays.append(
                PlayOdds(
                    action=action,
                    survival=min(max(survival - gap, 0.0), 1.0),
                    error=_mean_and_error(self._survived[action])[1],
                    gap=gap,
                    gap_error=gap_error,
                    win=min(max(win - win_gap, 0.0), 1.0),
                    win_error=math.hypot(
                        _mean_and_error(wins)[1], later.error(win - win_gap) if later else 0
                    ),
                    win_gap=win_gap,
                    win_gap_error=win_gap_error,
                    next_stuck=self._stuck[action] / len(wins),
                )
            )
        return tuple(sorted(plays, key=lambda play: (play.action != first, play.win_gap, play.gap)))


def _paired(values: NDArray[Any], others: NDArray[Any]) -> tuple[float, float]:
    both = min(len(values), len(others))
    return _mean_and_error(values[:both] - others[:both])


def _mean_and_error(values: NDArray[Any]) -> tuple[float, float]:
    return float(values.mean()), float(values.std()) / math.sqrt(len(values) - 1)
