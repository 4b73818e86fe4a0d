"""Playing each action out to the end of the hand, from the same guesses at the hidden cards."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ninetynine_agents.kernels.playouts import NEVER, STUCK_AT_ONCE
from ninetynine_agents.search.belief import Belief, beliefs_in, styles_of, work_of_beliefs
from ninetynine_agents.search.models import Model, OpponentPrior, Simulator, store_for
from ninetynine_agents.search.position import Position
from ninetynine_agents.search.win_probability import LaterHands, chances_among_equals
from ninetynine_env.core.arrays import Seats
from ninetynine_env.core.limits import NOBODY
from ninetynine_env.seeds import derive_seed
from ninetynine_env.store.determinize import Guesses, WeightedDealer
from ninetynine_env.store.store import Store

_GAMES_AT_ONCE = 8_192
_ROUGH_HORIZON = 300  # moves


@dataclass(frozen=True, eq=False)
class Outcomes:
    """Each is [actions, samples]."""

    survived: NDArray[np.float64]
    wins: NDArray[np.float64]  # the chance of winning the game, with the lives that were left
    stuck: Seats  # who the action itself left stuck, or NOBODY


class PlayOuts:
    """Play-outs from one position, in which `own` plays the searcher's later turns.

    `later_work` goes on the table's sample hands, which say what the end of this hand is worth.
    With None the play-outs are rough: later hands are taken as even, and so is this one after 300
    more moves. That is quicker, and will do for choosing a play, but not for stating a chance.
    """

    def __init__(
        self,
        position: Position,
        own: Model,
        priors: Mapping[int, OpponentPrior],
        seed: int,
        later_work: float | None = None,
    ) -> None:
        self.position, self._seed = position, seed
        seated = (priors[seat].models for seat in position.others_in_hand)
        self.simulator = Simulator(
            position.rules, [own, *(model for each in seated for model in each)]
        )
        self.simulator.work, self._models = work_of_beliefs(position, priors), self.simulator.models
        self.most_work_a_game = _ROUGH_HORIZON * max(model.work for model in self._models)
        self.beliefs = beliefs_in(position, priors, self._next_seed)
        guesses = {seat: self._guesses(own, priors[seat]) for seat, own in self.beliefs.items()}
        self._dealer = WeightedDealer(position.view, guesses)
        self.later: LaterHands | None = None
        if later_work is not None:
            styles = {seat: self._styles(seat, each) for seat, each in priors.items()}
            self.later = LaterHands(position, own, priors, styles, later_work)
            # Counted even if the sample hands are at hand, so that a position has one result.
            self.simulator.work += later_work * self.later.may_come

    def usual_action(self) -> int:
        """What the searcher's own model would play here."""
        store = self._store_of(self.deal(1)[0], 1)
        action = int(self._models[0].player(self._next_seed()).actions(store, store.all)[0])
        return action if action in self.position.legal_actions else self.position.legal_actions[0]

    def deal(self, samples: int) -> tuple[Store, Seats]:
        """Games that the searcher cannot tell from its own, and the model in each seat of each."""
        store = Store(samples, self.position.setups, history=False)
        return store, self._dealer.deal(store, self._next_seed())

    def try_actions(self, actions: Sequence[int], samples: int) -> Outcomes:
        parts, at_once = [], max(_GAMES_AT_ONCE // len(actions), 1)
        for done in range(0, samples, at_once):
            columns = self._outcomes(actions, *self.deal(min(at_once, samples - done)))
            parts.append([column.reshape(len(actions), -1) for column in columns])
        return Outcomes(*(np.hstack(columns) for columns in zip(*parts, strict=True)))

    def play(
        self,
        actions: Sequence[int],
        dealt: Store,
        seated: Seats,
        horizon: int = NEVER,
        watched: int = NOBODY,
    ) -> tuple[Store, Seats]:
        """Every dealt game after each action in turn, at its hand's end; and `Outcomes.stuck`."""
        store, seated = self._store_of(dealt, len(actions)), np.tile(seated, (len(actions), 1))
        first = np.repeat(actions, len(dealt))
        seats = self.simulator.play(store, seated, first, self._next_seed, horizon, watched)
        return store, seats[STUCK_AT_ONCE]

    def _outcomes(
        self, actions: Sequence[int], dealt: Store, seated: Seats
    ) -> tuple[NDArray[np.float64], NDArray[np.float64], Seats]:
        position, seat = self.position, self.position.seat
        limits = (NEVER, seat) if self.later else (_ROUGH_HORIZON, NOBODY)
        games, stuck = self.play(actions, dealt, seated, *limits)
        survived = 1.0 * (games.lives_left[:, seat] == position.lives[seat])
        if self.later:
            return survived, self.later.chances(games), stuck
        plays_on = position.rules.when_stuck == "play_on"
        return survived, chances_among_equals(games.lives_left.copy(), seat, plays_on), stuck

    def _styles(self, seat: int, prior: OpponentPrior) -> NDArray[np.float64]:
        if seat not in self.beliefs:
            return styles_of(self.position, seat, prior)
        weights = self.beliefs[seat].weights
        return np.asarray(weights.sum(axis=0) / weights.sum())

    def _store_of(self, dealt: Store, copies: int) -> Store:
        store = store_for(self.position.setups, len(dealt) * copies, self._models)
        store.copy_games(dealt, np.tile(dealt.all, copies), self.position.view.log())
        return store

    def _guesses(self, belief: Belief, prior: OpponentPrior) -> Guesses:
        hands, models = belief.weights.nonzero()
        places = np.array([self._models.index(model) for model in prior.models])
        return Guesses(belief.cards[hands], belief.weights[hands, models], places[models])

    def _next_seed(self) -> int:
        self._seed = derive_seed(self._seed)
        return self._seed
