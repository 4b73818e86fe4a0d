"""The `search` bot, and each legal play's chance of surviving the hand."""

import functools
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ninetynine_agents.heuristics import attack_action, tactician_order
from ninetynine_agents.kernels import playouts
from ninetynine_agents.position import Position, position_in
from ninetynine_env.engine.layout import Flags, Indices, Records
from ninetynine_env.errors import whole_number
from ninetynine_env.rules import Rules
from ninetynine_env.seating import check_can_act
from ninetynine_env.seeds import checked_seed, derive_seed
from ninetynine_env.tables import tables_for
from ninetynine_env.view import View

DEFAULT_SAMPLES = 1_000
MAX_SAMPLES = 1_000_000


@dataclass(frozen=True, slots=True)
class PlayOdds:
    """How one legal play fared. The errors are standard errors of the sampling."""

    action: int
    survival: float  # the chance of not losing a life in this hand
    error: float
    gap: float  # how far `survival` is below the best play's
    gap_error: float  # paired: every play met the same hidden cards


@dataclass(frozen=True, eq=False)
class PlayOuts:
    """Every legal action, played out from the same guesses at the hidden cards."""

    actions: Indices
    survived: Flags  # [actions, samples]
    hands: NDArray[np.uint8]  # [samples, seats, slots]: the guesses, as the engine's card codes
    moves: int  # made in all the play-outs together


class Search:
    """Makes the play that survives the most play-outs."""

    def __init__(self, name: str, rules: Rules, seed: int | None = None) -> None:
        self.name, self.rules = name, rules
        self.reset(seed)

    def reset(self, seed: int | None = None) -> None:
        self._seed = checked_seed(seed)

    def act(self, view: View) -> int:
        check_can_act(self.name, self.rules, view)
        if len(view.legal_actions) == 1:
            return view.legal_actions[0]
        self._seed = derive_seed(self._seed)
        return play_odds(view, seed=self._seed)[0].action


def play_odds(
    view: View, samples: int = DEFAULT_SAMPLES, seed: int | None = None
) -> tuple[PlayOdds, ...]:
    """Each legal play's chance of surviving the hand, best first, from the view alone.

    The hidden cards are guessed `samples` times, to fit how the others have played. After the
    play in question, every seat plays on as `tactician` would.
    """
    check_can_act("the search", getattr(view, "rules", None) or Rules(), view)
    return odds_of(play_out(position_in(view), samples, seed))


def play_out(
    position: Position, samples: int = DEFAULT_SAMPLES, seed: int | None = None
) -> PlayOuts:
    samples = whole_number("samples", samples, 2, MAX_SAMPLES)
    tables, order, attack = _plan(position.rules)
    # In `tactician`'s order, which settles ties.
    legal = position.legal_actions
    actions = np.array([action for action in order.tolist() if action in legal], np.int64)
    survived = np.empty((len(actions), samples), np.bool_)
    hands = np.empty((samples, len(position.lives), position.rules.hand_size), np.uint8)
    games, clues = position.state().repeat(playouts.SCRATCH + 1), position.clue_records()
    word = np.uint64(checked_seed(seed))
    moves = playouts.try_actions(
        games, tables, order, attack, clues, word, actions, survived, hands
    )
    return PlayOuts(actions, survived, hands, moves)


def odds_of(tried: PlayOuts) -> tuple[PlayOdds, ...]:
    samples = tried.survived.shape[1]
    survival = tried.survived.mean(axis=1)
    ranking = np.argsort(-survival, kind="stable")
    gaps = survival[ranking[0]] - survival
    differing = (tried.survived != tried.survived[ranking[0]]).mean(axis=1)
    errors = np.sqrt(survival * (1 - survival) / (samples - 1))
    gap_errors = np.sqrt(np.maximum(differing - gaps**2, 0) / (samples - 1))
    columns = tried.actions, survival, errors, gaps, gap_errors
    return tuple(PlayOdds(*(column[row].item() for column in columns)) for row in ranking)


@functools.lru_cache(maxsize=64)
def _plan(rules: Rules) -> tuple[Records, Indices, int]:
    return tables_for(rules), tactician_order(rules), attack_action(rules)
