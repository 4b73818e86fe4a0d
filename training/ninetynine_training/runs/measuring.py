"""Playing a policy against a recipe's kind of opponents: agents or mixes, under rules or a mix."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ninetynine_agents import Interrupted, MatchResult, RunError, match
from ninetynine_agents.evaluation.scores import interval
from ninetynine_agents.policies.onnx_agent import OnnxAgent
from ninetynine_agents.policies.policy import PolicyAgent
from ninetynine_env.core.limits import NOBODY
from ninetynine_env.errors import NinetyNineError
from ninetynine_env.mix import Mix, spread
from ninetynine_env.players.agents import resolve_agent
from ninetynine_env.players.driver import Driver
from ninetynine_env.players.opponents import Roster
from ninetynine_env.players.player import player_for
from ninetynine_env.rules.rules import Rules
from ninetynine_env.store.setups import Setups
from ninetynine_env.store.store import Store

_GAMES_AT_ONCE = 32_768


@dataclass(frozen=True)
class Measurement:
    """A win rate with its 95% interval, on deals that training never sees.

    Attributes:
        steps: The learner's moves when it was measured.
        seconds: The time spent training by then.
        games: The games that it was measured on.
        win_rate: The share of them that the policy won.
        low: The lower end of the interval.
        high: The upper end.
    """

    steps: int
    seconds: float
    games: int
    win_rate: float
    low: float
    high: float


class Rate(NamedTuple):
    """From 0 to 1, with its 95% interval."""

    value: float
    low: float
    high: float


class Outcome(NamedTuple):
    games: int
    wins: Rate
    share: Rate  # of the wins, with a truncated game shared among the table


class Opposition:
    """`seats` has an agent or a `Mix` for each other seat. Their files are read as in training."""

    def __init__(self, seats: Sequence[Any], rules: Rules | Mix) -> None:
        self._seats, self._rules, self.table_size = seats, rules, len(seats) + 1
        self._setups = Setups(rules, self.table_size, None)
        self._roster = Roster(self._setups, allow_other_rules=False)
        self._drivers: dict[int, Driver] = {}  # they hold the bots' plans for each rule set
        self.is_slow = any(own.needs_views for own in self._roster.take(list(seats), ()))

    def follow_mixes(self) -> None:
        """Load what the mixes have gained, before its file is written again."""
        self._roster.follow_mixes()

    def play(self, policy: Any, games: int, seed: int, partial: Path | None = None) -> Outcome:
        """Without a mix, the games so far are kept in the file `partial`, and go on from it."""
        if not any(isinstance(own, Mix) for own in (self._rules, *self._seats)):
            return self._match(policy, games, seed, partial)
        self.follow_mixes()
        generator = np.random.default_rng(seed)
        counts = [min(_GAMES_AT_ONCE, games - done) for done in range(0, games, _GAMES_AT_ONCE)]
        winners = np.concatenate([self._winners(policy, own, generator) for own in counts])
        won = (winners == 0).astype(np.float64)
        return Outcome(games, _mean(won), _mean(won + (winners == NOBODY) / self.table_size))

    def _match(self, policy: Any, games: int, seed: int, partial: Path | None) -> Outcome:
        assert isinstance(self._rules, Rules)
        seats = list(self._seats)
        for seat in range(len(seats)):
            agent = self._roster.players[self._roster.numbers(seat)[0]].agent
            if isinstance(agent, PolicyAgent | OnnxAgent):  # a match would read its file again
                seats[seat] = agent
        result = _kept_match(partial, [policy, *seats], games, seed, self._rules)
        own, *others = entrants = result.entrants
        share = wins = Rate(own.win_rate, own.low, own.high)
        if sum(entrant.wins for entrant in entrants) < own.games:
            # With truncated games shared, the gain is a weighted difference of win rates. Taking
            # each at the far end of its interval is safe however they are correlated.
            theirs = np.sum([(other.win_rate, other.high, other.low) for other in others], axis=0)
            share = Rate(*((1 + len(others) * np.array(wins) - theirs) / len(entrants)).tolist())
        return Outcome(own.games, wins, share)

    def _winners(self, policy: Any, games: int, generator: np.random.Generator) -> Any:
        """The policy has seat 0, and any seat is as likely to lead."""
        if games not in self._drivers:
            self._drivers[games] = Driver(Store(games, self._setups, history=False))
        driver, roster = self._drivers[games], self._roster
        store = driver.store
        store.start(store.all, generator.integers(2**64, size=games, dtype=np.uint64))
        driver.ledgers[:] = 0
        own = player_for(resolve_agent(policy, self._setups))
        own.check(self._setups)
        driver.seat([*roster.players, own])
        for player in driver.players:
            player.reseed(int(generator.integers(2**32)))
        drawn = [
            generator.choice(roster.numbers(seat), games, p=spread(entries)[1])
            for seat, entries in enumerate(self._seats)
        ]
        driver.play_out(np.column_stack([np.full(games, len(roster.players)), *drawn]))
        return store.games["winner"].copy()


def _kept_match(partial: Path | None, *arguments: Any) -> MatchResult:
    if partial is None:
        return match(*arguments)
    keeping: dict[str, Any] = {"on_partial": lambda result: result.save(partial)}
    try:
        if partial.exists():
            try:
                return match(*arguments, resume=partial, **keeping)
            except RunError:
                raise
            except NinetyNineError:  # it is of another policy or length
                partial.unlink()
        return match(*arguments, **keeping)
    except Interrupted as stop:
        stop.result.save(partial)
        raise


def _mean(results: Any) -> Rate:
    mean, games = float(results.mean()), len(results)
    return Rate(mean, *interval(mean, float(results.var()) / max(games - 1, 1), games, 1))
