"""Playing a policy against a recipe's kind of opponents: agents or mixes, under rules or a mix."""

import contextlib
import json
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
from ninetynine_env.files import Format, load_versioned, write_atomically
from ninetynine_env.mix import Mix, spread
from ninetynine_env.players.agents import resolve_agent
from ninetynine_env.players.driver import Driver
from ninetynine_env.players.opponents import Roster
from ninetynine_env.players.player import Player, player_for
from ninetynine_env.rules.rules import Rules
from ninetynine_env.seeds import derive_seed
from ninetynine_env.store.setups import Setups
from ninetynine_env.store.store import Store
from ninetynine_training.settings import plain

_GAMES_AT_ONCE, _GAMES_AT_ONCE_WITH_SLOW_AGENTS = 4096, 8  # a kill loses at most these
_TALLY = Format("tally", 1, "ninetynine-tally")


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
        exploitability: With `monitor="exact"`, the policy's. `win_rate` is then its share of the
            wins against a best response, and there are no `games`.
    """

    steps: int
    seconds: float
    games: int
    win_rate: float
    low: float
    high: float
    exploitability: float | None = None


class Rate(NamedTuple):
    """From 0 to 1, with its 95% interval."""

    value: float
    low: float
    high: float


class Outcome(NamedTuple):
    games: int
    wins: Rate
    share: Rate  # of the wins, with a truncated game shared among the table


@dataclass
class _Tally:
    """The games so far against a mix. `key` stands for all that decides them."""

    key: int
    games: int = 0
    won: int = 0
    truncated: int = 0

    def rate(self, for_truncated: float) -> Rate:
        mean = (self.won + self.truncated * for_truncated) / self.games
        variance = max(0, (self.won + self.truncated * for_truncated**2) / self.games - mean**2)
        return Rate(mean, *interval(mean, variance / max(self.games - 1, 1), self.games, 1))


class Opposition:
    """`seats` has an agent or a `Mix` for each other seat. Their files are read as in training."""

    def __init__(self, seats: Sequence[Any], rules: Rules | Mix) -> None:
        self._seats, self._rules, self.table_size = seats, rules, len(seats) + 1
        self._setups = Setups(rules, self.table_size, None)
        self._roster = Roster(self._setups, allow_other_rules=False)
        self._drivers: dict[int, Driver] = {}  # they hold the bots' plans for each rule set
        players = self._roster.take(list(seats), ())
        self.is_slow = any(own.needs_views for own in players)
        self.sampled = players[0].sampled if len(players) == 1 else None

    def follow_mixes(self) -> None:
        """Load what the mixes have gained, before its file is written again."""
        self._roster.follow_mixes()

    def play(self, policy: Any, games: int, seed: int, partial: Path | None = None) -> Outcome:
        """The games so far are kept in the file `partial`, and go on from it."""
        if not any(isinstance(own, Mix) for own in (self._rules, *self._seats)):
            return self._match(policy, games, seed, partial)
        self.follow_mixes()
        tally = _Tally(0)
        if partial:
            tally.key = derive_seed(policy.digest, games, seed, str(plain(tuple(self._seats))))
            with contextlib.suppress(NinetyNineError):  # there is none, or it is of another match
                kept = load_versioned(partial, _Tally, _TALLY)
                tally = kept if kept.key == tally.key else tally
        own = player_for(resolve_agent(policy, self._setups))
        at_once = _GAMES_AT_ONCE_WITH_SLOW_AGENTS if self.is_slow else _GAMES_AT_ONCE
        while tally.games < games:
            generator = np.random.default_rng([seed, tally.games])
            winners = self._winners(own, min(at_once, games - tally.games), generator)
            tally.games += len(winners)
            tally.won += int((winners == 0).sum())
            tally.truncated += int((winners == NOBODY).sum())
            if partial:
                write_atomically(partial, json.dumps(_TALLY.header | vars(tally)))
        return Outcome(games, tally.rate(0), tally.rate(1 / self.table_size))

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

    def _winners(self, own: Player, games: int, generator: np.random.Generator) -> Any:
        """The policy has seat 0, and any seat is as likely to lead."""
        if games not in self._drivers:
            self._drivers[games] = Driver(Store(games, self._setups, history=False))
        driver, roster = self._drivers[games], self._roster
        store = driver.store
        store.start(store.all, generator.integers(2**64, size=games, dtype=np.uint64))
        driver.seating.clear()
        driver.seat([*roster.players, own])
        for player in driver.players:
            player.reseed(int(generator.integers(2**32)))
        drawn = [
            generator.choice(roster.numbers(seat), games, p=spread(entries)[1])
            for seat, entries in enumerate(self._seats)
        ]
        driver.play_out(np.column_stack([np.full(games, len(roster.players)), *drawn]))
        return store.winners.copy()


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
