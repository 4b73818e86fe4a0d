"""Knowing an agent by how it plays, since a name or a path may come to mean another."""

import contextlib
import hashlib
import inspect
import os
import pickle
import random
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ninetynine_agents.bots.catalog import BOTS
from ninetynine_agents.loading import load_agent
from ninetynine_agents.policies.onnx_agent import OnnxAgent
from ninetynine_agents.policies.policy import Policy, PolicyAgent
from ninetynine_agents.user_agents import FunctionAgent
from ninetynine_env.errors import NinetyNineError
from ninetynine_env.mix import Mix
from ninetynine_env.players.agents import (
    METHODS,
    Agent,
    AgentError,
    AgentLike,
    ReflexAgent,
    agent_name,
    resolve_agent,
)
from ninetynine_env.players.copying import Copier
from ninetynine_env.players.driver import Driver
from ninetynine_env.players.player import Player, player_for
from ninetynine_env.rules.rules import RulesLike
from ninetynine_env.seeds import derive_seed
from ninetynine_env.store.history import actions_in
from ninetynine_env.store.setups import Setups
from ninetynine_env.store.store import Store

GAMES = 64
_SEED = derive_seed("fingerprint")
_OPPONENTS = "random", "tactician"  # yardsticks, whose play never changes


def identity(agent: Agent, text: str | None = None) -> str:
    """What an agent is known by without playing, which is equal for twins.

    That is a network's weights, a built-in's name, or else the file that defines it with the
    `text` that it was loaded from or with its state.
    """
    if isinstance(agent, PolicyAgent | OnnxAgent):
        return agent.policy.digest
    if is_built_in(agent, text):
        return agent_name(agent)
    kind, held = code_of(agent), agent.function if isinstance(agent, FunctionAgent) else agent
    label = f"{kind.__module__}.{kind.__qualname__}"
    try:
        state = text.encode(errors="replace") if text else pickle.dumps(held)
    except Exception:  # a lambda or a local class: only this very object is its twin
        line = getattr(getattr(kind, "__code__", None), "co_firstlineno", 0)
        return f"{label}:{line}:{agent_name(agent)}@{id(held)}"
    return f"{label}:{hashlib.sha256(state + _source_of(kind)).hexdigest()[:16]}"


def fingerprint(
    source: AgentLike | Policy,
    rules: RulesLike | Mix = "standard",
    num_players: int | Mix = 2,
    *,
    games: int = GAMES,
    text: str | None = None,
) -> str:
    """Text that changes when the agent does, and is the same in any process.

    A network or a built-in has its `identity`. Any other agent is known by the file that defines
    it and by a copy's choices in some fixed `games`, which also show a change to whatever it reads.
    """
    setups = Setups(rules, num_players, None)
    agent = resolve_agent(source, setups, allow_other_rules=True)  # type: ignore[arg-type]
    text = os.fspath(source) if isinstance(source, str | os.PathLike) else text
    if isinstance(agent, PolicyAgent | OnnxAgent) or is_built_in(agent, text):
        return identity(agent, text)
    code = code_of(agent)
    # A script is edited in order to resume, and our own files change with each release.
    parts = [b"" if code.__module__ == "__main__" or is_ours(agent) else _source_of(code)]
    if games:
        with _seeded_luck(agent):
            parts.append(repr(_choices(agent, setups, games)).encode())
    return ":".join(hashlib.sha256(part).hexdigest() for part in parts)


class UnrepeatableError(NinetyNineError):
    """An agent has a new fingerprint each time, so it may have changed or not."""


def check_unchanged(
    name: str, saved: str, found: str, again: Callable[[], str], changed: str
) -> None:
    """Refuse an agent unless its fingerprint is the saved one. `changed` says so, and what to do.

    An agent whose choices never repeat is refused too. To know it by its code alone would miss a
    change to what it reads.
    """
    if found == saved:
        return
    same_code = found.partition(":")[0] == saved.partition(":")[0]
    if same_code and found != again():
        raise UnrepeatableError(
            f"{name} makes other choices each time, so a change to it cannot be seen. An agent "
            "that plays at random must take its luck from reset(seed)."
        )
    raise NinetyNineError(f"{name} {changed}")


def code_of(agent: Agent) -> Any:
    """The function or class that defines how an agent plays."""
    code = agent.function if isinstance(agent, FunctionAgent) else agent
    return code if inspect.isroutine(code) else type(code)


def _source_of(code: Any) -> bytes:
    try:
        return Path(sys.modules[code.__module__].__file__ or "").read_bytes()
    except (KeyError, AttributeError, OSError):
        return b""


def is_ours(agent: Agent) -> bool:
    ours = type(agent).__module__.startswith("ninetynine_agents.")
    return ours and not isinstance(agent, FunctionAgent)


def is_built_in(agent: Agent, text: str | None) -> bool:
    """`text` is what it was loaded from, if anything."""
    if not is_ours(agent) or agent_name(agent) not in BOTS:
        return False
    # Any other built-in that arrives as an object may have been given settings of its own.
    return isinstance(agent, ReflexAgent) or (text is not None and ":" not in text)


def fresh_player(agent: Agent, name: str | None = None) -> Player:
    """What it remembers of these games does not reach the agent itself."""
    player = player_for(agent, name)
    if not (player.is_pure or player.needs_views):
        with contextlib.suppress(NinetyNineError):  # it plays as given, and still gets its reset
            return player_for(Copier(agent)(), name)
    return player


def _choices(agent: Agent, setups: Setups, games: int) -> list[list[int | None]]:
    """Every action of games in which the agent has the first seat."""
    store, player = Store(games, setups, history=True), fresh_player(agent)
    store.start(store.all, np.array([derive_seed(_SEED, n) for n in range(games)], np.uint64))
    driver, rules = Driver(store), setups.rule_sets[0]
    driver.seat([player, *(player_for(load_agent(bot, rules=rules)) for bot in _OPPONENTS)])
    seatings = np.zeros((games, setups.max_players), np.int64)
    seatings[:, 1:] = 1 + store.all[:, None] % len(_OPPONENTS)
    with contextlib.suppress(AgentError):  # the games that count will say where it fails
        player.reseed(_SEED)
        if player.answers_in_words:  # one round of prompts, since each may cost money
            return [player.actions(store, store.all).tolist()]
        driver.play_out(seatings)
    return [actions_in(store.log_of(index)) for index in range(games)]


@contextlib.contextmanager
def _seeded_luck(agent: Agent) -> Iterator[None]:
    """Seed the generators that an agent may draw from without a `reset`, and then restore them."""
    code = code_of(agent)
    # Naming its file again replaces the module, so its functions know their own globals best.
    functions = code, *(getattr(code, name, None) for name in METHODS)
    holders = [getattr(own, "__dict__", {}) for own in (agent, sys.modules.get(code.__module__))]
    holders += [getattr(own, "__globals__", {}) for own in functions]
    within = [own for holder in holders for own in holder.values()]
    with contextlib.ExitStack() as restoring:
        for own in (random, np.random, *within):
            if own is random or type(own) is random.Random:
                restoring.callback(own.setstate, own.getstate())
                own.seed(0)
            elif own is np.random or type(own) is np.random.RandomState:
                restoring.callback(own.set_state, own.get_state(legacy=False))
                own.seed(0)
            elif type(own) is np.random.Generator:
                bits = own.bit_generator
                restoring.callback(setattr, bits, "state", bits.state)
                bits.state = type(bits)(0).state
        if torch := sys.modules.get("torch"):
            restoring.callback(torch.set_rng_state, torch.get_rng_state())
            torch.default_generator.manual_seed(0)
        yield
