"""Agents as the search imagines them: asked about any number of positions that never happened."""

import functools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ninetynine_agents.kernels.playouts import AWAITED, NEVER, play_on
from ninetynine_agents.search.position import Position
from ninetynine_env.core.arrays import Indices, Records, Seats
from ninetynine_env.core.limits import NOBODY
from ninetynine_env.core.randomness import LUCK_RANGE
from ninetynine_env.errors import NinetyNineError, brief
from ninetynine_env.players.agents import AgentLike, resolve_agent
from ninetynine_env.players.copying import Copier
from ninetynine_env.players.player import Player, player_for
from ninetynine_env.rules.rules import Rules
from ninetynine_env.store.plans import Plan, Style, follow_in_games, plan_records
from ninetynine_env.store.setups import Setups
from ninetynine_env.store.store import Store

Opponents: TypeAlias = AgentLike | Sequence[AgentLike | None] | None

EXPERT = "expert"
# What a stranger is taken for, before it has played.
STYLES = {EXPERT: 0.4, "counter": 0.2, "tactician": 0.2, "hoarder": 0.05, "novice": 0.15}
# The chance of a slip: any legal play, in place of the model's own.
STRANGERS_SLIP, KNOWN_SLIP = 0.02, 1e-5

# Work is counted, never timed, so that a seed gives one result. A unit is about a microsecond of a
# slow core.
_WORK_BY_VERSION, _WORK_OF_A_VIEW = (2.6, 9.0, 8.0), 60.0
_WORK_A_MOVE, _WORK_A_GAME, _WORK_AN_ASKING = 0.15, 1.0, 80.0
_ASKINGS = 8  # of an agent that may play by chance
# Luck spread evenly, with each side of the coin in its lowest bit.
_EVEN_LUCK = (np.arange(1, 24, 2) * (LUCK_RANGE // 48) * 2).repeat(2) + np.tile([0, 1], 12)


class Model:
    """Two are equal if they have the same plan or weights, so what one has shown can be kept."""

    def __init__(self, agent: Any, setups: Setups) -> None:
        player = player_for(agent)
        player.check(setups)
        self.name, self.needs_views, self._rules = player.name, player.needs_views, setups.rules
        plan = agent.plan(self._rules) if player.has_plan else None
        self.plan: Records | None = plan and plan_records([plan])
        by_chance = plan and plan.style in (Style.AT_RANDOM, Style.BY_COIN)
        self._luck = (_EVEN_LUCK if by_chance else _EVEN_LUCK[:1]).astype(np.uint32)
        self.work = _WORK_OF_A_VIEW if self.needs_views else _WORK_BY_VERSION[player.version or 0]
        self._agent, self._copier = agent, None if player.is_pure else Copier(agent)
        policy = getattr(agent, "policy", None) if player.is_pure else None
        self.digest: str | None = getattr(policy, "digest", None)
        self.askings = 1 if self.plan is not None or (policy and not policy.sampled) else _ASKINGS
        content = self.digest if self.plan is None else self.plan.tobytes()
        self._key = (type(agent), self._rules, content) if content else object()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Model) and self._key == other._key

    def __hash__(self) -> int:
        return hash(self._key)

    def player(self, seed: int) -> Player:
        """For one store. An agent with a memory starts afresh, and the caller's is left alone."""
        if self._copier is None:
            return player_for(self._agent)
        player = player_for(self._copier(), self.name)
        player.reseed(seed)
        return player

    def chances(self, store: Store, hands: int, action: int, seed: int) -> NDArray[np.float64]:
        """How often it would play `action` in the first games, which the others repeat."""
        if self.plan is None:
            answers = self.player(seed).actions(store, store.all[: hands * self.askings])
            return np.asarray((answers == action).reshape(-1, hands).mean(axis=0))
        games, luck = np.tile(store.all[:hands], len(self._luck)), self._luck.repeat(hands)
        answers = follow_in_games(store, self.plan, games, luck)
        return np.asarray((answers == action).reshape(-1, hands).mean(axis=0))


class Simulator:
    """Models that play hands out. It counts their `moves`, and the `work` that those cost."""

    def __init__(self, rules: Rules, models: Iterable[Model]) -> None:
        self.models = list(dict.fromkeys(models))
        self.moves, self.work = 0, 0.0
        self.work_of_moves = 0.0  # the part that grows with the number of games
        self._has_plan = np.array([model.plan is not None for model in self.models])
        unused = plan_records([Plan(Style.AT_RANDOM)])
        plans = [unused if model.plan is None else model.plan for model in self.models]
        self._plans = np.concatenate(plans, dtype=unused.dtype)
        plain_cards = sum(not rules.is_escape(card) for card in rules.deck)
        # Every hand holds an escape, and under the first kinds of rule nothing else ends one.
        self._is_endless = plain_cards < rules.hand_size and not rules.beyond_version_1

    def play(
        self,
        store: Store,
        seated: Seats,
        actions: Indices,
        next_seed: Callable[[], int],
        horizon: int = NEVER,
        watched: int = NOBODY,
    ) -> Seats:
        """Play `actions`, and then every game's hand out, as `play_on` does. Gives its `seats`."""
        seats, start = np.full((3, len(store)), NOBODY, np.int8), int(store.move_counts[0])
        tables = store.setups.any_tables
        horizon = 1 if self._is_endless else horizon
        settings = self._plans, self._has_plan, seated, start, horizon, watched

        def go_on(games: Indices, chosen: Indices) -> None:
            store.make_room_in_logs()
            play_on(store.games, tables, store.logs, *settings, games, chosen, seats)

        go_on(store.all, actions)
        asked = {
            number: model.player(next_seed() if model.plan is None else 0)
            for number, model in enumerate(self.models)
            if model.plan is None or store.has_history
        }
        while seats[AWAITED].max() != NOBODY:
            for number, player in asked.items():
                if len(games := np.flatnonzero(seats[AWAITED] == number)):
                    go_on(games, player.actions(store, games))
                    work = len(games) * self.models[number].work
                    self.work += _WORK_AN_ASKING + work
                    self.work_of_moves += work
        moves = int(store.move_counts.sum()) - start * len(store)
        work = moves * _WORK_A_MOVE + len(store) * _WORK_A_GAME
        self.moves += moves
        self.work += work
        self.work_of_moves += work
        return seats


@dataclass(frozen=True)
class OpponentPrior:
    """The models that may sit in one seat, each with its chance before any play is seen."""

    models: tuple[Model, ...]
    chances: tuple[float, ...] = (1.0,)
    slip: float = KNOWN_SLIP


def priors_by_seat(position: Position, opponents: Opponents) -> dict[int, OpponentPrior]:
    rules, players = position.rules, len(position.lives)
    given: list[Any] = list(opponents) if isinstance(opponents, list | tuple) else [opponents]
    if len(given) not in (1, players - 1):
        raise NinetyNineError(
            f"opponents must name the {players - 1} other seat{'s' * (players > 2)} clockwise, or "
            f"one agent for all, not {brief(opponents)}. Give None for a stranger."
        )
    strangers = OpponentPrior(
        tuple(built_in(name, rules, players) for name in STYLES),
        tuple(STYLES.values()),
        STRANGERS_SLIP,
    )
    found = [strangers if each is None else prior_for(each, rules, players) for each in given]
    return {
        (position.seat + step) % players: found[(step - 1) % len(found)]
        for step in range(1, players)
    }


def prior_for(source: AgentLike | OpponentPrior, rules: Rules, players: int) -> OpponentPrior:
    if isinstance(source, OpponentPrior):
        return source
    setups, expert = Setups(rules, players, None), built_in(EXPERT, rules, players)
    agent: Any = resolve_agent(source, setups)
    if getattr(agent, "searches", False):  # too slow to ask, and it mostly plays as the expert
        return OpponentPrior((expert,), slip=STRANGERS_SLIP)
    if isinstance(source, str) and (name := getattr(agent, "name", "")) in STYLES:
        return OpponentPrior((built_in(name, rules, players),))
    model = Model(agent, setups)
    return OpponentPrior((expert if model.digest == expert.digest else model,))


@functools.lru_cache(maxsize=256)
def built_in(name: str, rules: Rules, players: int) -> Model:
    setups = Setups(rules, players, None)
    return Model(resolve_agent(name, setups), setups)


def store_for(setups: Setups, count: int, models: Sequence[Model]) -> Store:
    """Blank games, which keep a history if any of these models would read it."""
    return Store(count, setups, history=any(model.needs_views for model in models))
