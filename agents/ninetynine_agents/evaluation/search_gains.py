"""Measuring what a search gains over the policy that it starts from.

Counting wins would take a hundred thousand games to show one point. Instead each departure from
the policy is valued on fresh play-outs, against the opponents' true policy, and the values are
added up along the game that the search really plays. By the performance-difference lemma, that
sum's mean is the difference between the two chances of winning.
"""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ninetynine_agents.evaluation.scores import student_t
from ninetynine_agents.search.action_elimination import Effort, best_action
from ninetynine_agents.search.models import Model, OpponentPrior, priors_by_seat, store_for
from ninetynine_agents.search.odds import Trials
from ninetynine_agents.search.playouts import PlayOuts
from ninetynine_agents.search.position import Position, position_in
from ninetynine_env.core.arrays import Indices
from ninetynine_env.core.limits import NOBODY
from ninetynine_env.games.game import Game
from ninetynine_env.players.driver import Driver
from ninetynine_env.rules.rules import Rules
from ninetynine_env.seeds import derive_seed
from ninetynine_env.store.store import Store

_SEAT = 0  # the first leader is drawn, so no seat is special
_FRESH_SAMPLES, _LATER_GAMES = 2_000, 96
_SLOWER = 16  # times fewer of both, where an agent is asked game by game
_TELLING_GAMES = 30  # with a gain, after which the size of gains is known


@dataclass(frozen=True)
class GameGain:
    gain: float
    won: bool
    choices: int  # turns with more than one legal play
    departures: int
    thinking: float  # processor seconds, in all
    longest: float  # and over one choice


@dataclass(frozen=True, kw_only=True)
class Duel:
    """A search on top of `own`, with `opponent` in every other seat. It may be `told` so."""

    rules: Rules
    players: int
    own: Model
    opponent: Model
    told: bool
    effort: Effort
    fresh_samples: int = _FRESH_SAMPLES

    def play(self, seed: int) -> GameGain:
        game = Game(self.players, self.rules, seed, on_illegal="lose_life")
        seats = [derive_seed(seed, "seat", seat) for seat in range(self.players)]
        acts = [self.opponent.player(own).take_seat(own) for own in seats]
        gains, times = [], []
        while game.to_play is not None and game.lives[_SEAT]:
            view = game.view(game.to_play)
            if game.to_play != _SEAT or len(view.legal_actions) == 1:
                game.play(acts[view.seat](view) if view.seat != _SEAT else view.legal_actions[0])
                continue
            start, position = time.process_time(), position_in(view)
            playouts = self._playouts(position, self.told, derive_seed(seed, "search", view.moves))
            usual = playouts.usual_action()
            action = best_action(Trials(playouts), usual, self.effort)
            times.append(time.process_time() - start)
            if action != usual:
                fresh = derive_seed(seed, "value", view.moves)
                gains.append(self._advantage(game, position, action, usual, fresh))
            game.play(action)
        longest = max(times, default=0.0)
        return GameGain(
            sum(gains), game.winner == _SEAT, len(times), len(gains), sum(times), longest
        )

    def _playouts(self, position: Position, told: bool, seed: int) -> PlayOuts:
        known: Any = OpponentPrior((self.opponent,)) if told else None
        return PlayOuts(position, self.own, priors_by_seat(position, known), seed)

    def _advantage(
        self, game: Game, position: Position, action: int, usual: int, seed: int
    ) -> float:
        """How a play shifts the chance of each end to the hand, times what that end is worth."""
        playouts, slower = self._playouts(position, True, seed), self._slower
        dealt, seated = playouts.deal(self.fresh_samples // slower)
        if any(turn.reshuffled for turn, _ in position.turns or ()):
            # After a reshuffle the beliefs are not exact. The true cards are noisier, but fair.
            streams = dealt.seeds.copy()
            dealt.copy_games(game.store, np.zeros(len(dealt), np.int64))
            dealt.reseed(streams, streams)
        ends, _ = playouts.play([action, usual], dealt, seated)
        keys = np.column_stack([ends.lives_left, ends.turns, ends.are_between_hands])
        _, firsts, which = np.unique(keys, True, True, axis=0)
        shifts = np.bincount(which.ravel(), np.repeat([1, -1], len(dealt))) / len(dealt)
        changed = np.flatnonzero(shifts)
        if not len(changed):
            return 0.0
        return float(shifts[changed] @ self._worth(ends, firsts[changed], seed))

    def _worth(self, ends: Store, rows: Indices, seed: int) -> NDArray[np.float64]:
        """The policy's share of the wins from each row, by playing the rest of the game."""
        models, count = [self.own, self.opponent], _LATER_GAMES // self._slower
        store = store_for(ends.setups, len(rows) * count, models)
        store.copy_games(ends, rows.repeat(count))
        streams = np.random.default_rng(seed).integers(2**63, size=(2, count), dtype=np.uint64)
        store.reseed(*np.tile(streams, len(rows)))
        store.deal_owed()
        driver = Driver(store)
        driver.seat([model.player(seed) for model in models])
        driver.seating.ended[:] = store.are_over | (store.lives_left[:, _SEAT] == 0)
        driver.play_out(np.tile(np.arange(self.players) != _SEAT, (len(store), 1)).astype(np.int64))
        is_shared = store.are_over & (store.winners == NOBODY)
        shares = (store.winners == _SEAT) + is_shared / self.players
        return np.asarray(shares.reshape(len(rows), count).mean(axis=1))

    @property
    def _slower(self) -> int:
        return _SLOWER if self.own.needs_views or self.opponent.needs_views else 1


def mean_and_margin(values: Sequence[float]) -> tuple[float, float]:
    """The mean of two values or more, and half the width of its 95% interval."""
    student = student_t(len(values) - 1)
    return float(np.mean(values)), student * float(np.std(values, ddof=1)) / math.sqrt(len(values))


def gain_and_margin(gains: Sequence[float]) -> tuple[float, float]:
    """The same for the gains of games, which are mostly near 0 and now and then large.

    Student's interval alone misses the large gains that have not come up yet. By the rule of three,
    three games in as many as were played may be of such a kind. They are taken to be as large as
    the largest so far, or up to a whole win while few games have had any gain.
    """
    mean, margin = mean_and_margin(gains)
    unseen = max(np.abs(gains).max(), 1 - np.count_nonzero(gains) / _TELLING_GAMES)
    return mean, math.hypot(margin, 3 * unseen / len(gains))
