"""Who takes part: each agent with a name of its own, and whether it is another's twin."""

import hashlib
import os
import pickle
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

from ninetynine_agents.bots.catalog import BOTS
from ninetynine_agents.evaluation.fingerprints import (
    GAMES,
    code_of,
    fingerprint,
    is_built_in,
    is_ours,
    source_of,
)
from ninetynine_agents.evaluation.unfinished import shortfall
from ninetynine_agents.loading import load_agent
from ninetynine_agents.policies.onnx_agent import OnnxAgent, onnx_agent
from ninetynine_agents.policies.onnx_file import OnnxNetwork
from ninetynine_agents.policies.policy import Policy, PolicyAgent
from ninetynine_agents.user_agents import FunctionAgent
from ninetynine_env.errors import NinetyNineError, brief
from ninetynine_env.files import expanded, is_folder
from ninetynine_env.players.agents import Agent, AgentLike, agent_name
from ninetynine_env.players.player import is_slow, player_for
from ninetynine_env.rules.rules import Rules
from ninetynine_env.store.setups import Setups
from ninetynine_env.text import printable

Source: TypeAlias = AgentLike | Policy
Sources: TypeAlias = Iterable[Source] | Mapping[str, Source]


@dataclass(frozen=True)
class Entrant:
    """Entrants with one `identity` are twins: the same agent, entered more than once."""

    name: str
    agent: Agent
    rules: Rules  # that it was loaded for
    identity: str
    source: str | None = None  # the text that it was loaded from
    shortfall: str = ""  # how far its training got, if it is the folder of an unfinished run

    @property
    def policy(self) -> Policy | OnnxNetwork | None:
        return self.agent.policy if isinstance(self.agent, PolicyAgent | OnnxAgent) else None

    @property
    def policy_hash(self) -> str | None:
        return self.identity if self.policy else None

    def version_read(self, players: int) -> int | None:
        """The version of the observation that it is given at such a table, if it is given any."""
        player = player_for(self.agent, self.name)
        if player.version is None and not player.has_plan:
            return Setups(self.rules, players, None).version
        return player.version

    @property
    def cautions(self) -> tuple[str, ...]:
        """What its file could not show, and whether it is half trained."""
        taken_on_trust = self.policy.cautions if self.policy else ()
        unfinished = [f"{self.name} {self.shortfall}."] if self.shortfall else []
        return (*(f"{self.name}: {own}" for own in taken_on_trust), *unfinished)

    def fingerprint(self, players: int, games: int) -> str:
        """Taking it adds at most an eighth to a run of so many `games`, if the agent is slow."""
        if self.policy or self.identity in BOTS:
            return self.identity
        tried = min(GAMES, -(-games // 8)) if is_slow(self.agent) else GAMES
        return fingerprint(self.agent, self.rules, players, games=tried)


def labelled(agents: Sources, most: int) -> list[tuple[str | None, Source]]:
    """Each source with the name that the caller gave it, if any."""
    if isinstance(agents, Mapping):
        pairs: Iterable[tuple[Any, Source]] = ((str(name), agents[name]) for name in agents)
    elif isinstance(agents, Iterable) and not isinstance(agents, str | bytes):
        pairs = ((None, source) for source in agents)
    else:
        raise NinetyNineError(
            f'agents must be a list such as ["tactician", "random"], or a dict of names to agents, '
            f"not {brief(agents)}."
        )
    return [pair for _, pair in zip(range(most + 1), pairs, strict=False)]


def enter(
    sources: Sequence[tuple[str | None, Source]],
    rules: Rules,
    allow_other_rules: bool = False,
    already: Sequence[Entrant] = (),
    num_players: int = 2,
) -> list[Entrant]:
    """Add each source to those `already` entered. The second of a name becomes "name (2)"."""
    entrants = list(already)
    for label, source in sources:
        agent = load_agent(
            source, rules=rules, allow_other_rules=allow_other_rules, num_players=num_players
        )
        text = os.fspath(source).strip() if isinstance(source, str | os.PathLike) else None
        built_in = is_built_in(agent, text)
        name = label or (text if text and not built_in else agent_name(agent))
        entrant = Entrant(
            printable(str(name)), agent, rules, _identity(agent, text, built_in), text
        )
        if text and not built_in and is_folder(text):
            entrant = replace(entrant, shortfall=shortfall(expanded(text)))
        taken = {other.name for other in entrants}
        names = (entrant.name, *(f"{entrant.name} ({n})" for n in range(2, len(taken) + 2)))
        entrants.append(replace(entrant, name=next(name for name in names if name not in taken)))
    return entrants


def under_rules(entrant: Entrant, rules: Rules) -> Entrant:
    """The same entrant for other rules. Only our own agents are made for one rule set."""
    agent = entrant.agent
    if rules == entrant.rules or not (is_ours(agent) and hasattr(agent, "rules")):
        return replace(entrant, rules=rules)
    if isinstance(agent, OnnxAgent):
        return replace(
            entrant, agent=onnx_agent(agent.name, rules, None, agent.policy), rules=rules
        )
    built_in = entrant.identity if entrant.identity in BOTS else None
    source = agent.policy if isinstance(agent, PolicyAgent) else built_in or entrant.source
    if source is None:
        raise NinetyNineError(
            f"{entrant.name} was loaded for one rule set, and must play several. Give its name or "
            "its file instead."
        )
    return replace(
        entrant, agent=load_agent(source, rules=rules, allow_other_rules=True), rules=rules
    )


def in_fixed_order(entrants: Sequence[Entrant]) -> list[Entrant]:
    """An order that the order of naming cannot change, in which all play and fitting is done."""
    return sorted(entrants, key=lambda entrant: (entrant.identity, entrant.name))


def _identity(agent: Agent, text: str | None, built_in: bool) -> str:
    if isinstance(agent, PolicyAgent | OnnxAgent):
        return agent.policy.digest
    if built_in:
        return agent_name(agent)
    code = agent.function if isinstance(agent, FunctionAgent) else agent
    kind = code_of(agent)
    label = f"{kind.__module__}.{kind.__qualname__}"
    try:
        state = text.encode(errors="replace") if text else pickle.dumps(code)
    except Exception:  # a lambda or a local class: only this very object is its twin
        line = getattr(getattr(kind, "__code__", None), "co_firstlineno", 0)
        return f"{label}:{line}:{agent_name(agent)}@{id(code)}"
    return f"{label}:{hashlib.sha256(state + source_of(kind)).hexdigest()[:16]}"
