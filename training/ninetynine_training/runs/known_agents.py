"""Holding a run to the agents that it began with, since a path may come to mean another."""

import functools
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ninetynine_agents.fingerprints import (
    UnrepeatableError,
    check_unchanged,
    fingerprint,
)
from ninetynine_env.errors import NinetyNineError
from ninetynine_env.files import Format, is_file, load_versioned, write_atomically
from ninetynine_env.mix import Mix, entries_of
from ninetynine_training.recipe import Recipe
from ninetynine_training.settings import SELF, is_live

AGENTS_FILE = Path("resume", "agents.json")
_FORMAT = Format(
    "run", 1, max_bytes=16 * 2**20, advice="Remove it to go on with the agents as they are now."
)


@dataclass
class _Fingerprints:
    """A mix may grow, so they keep to as many rule sets and sizes as it had at first."""

    rule_sets: int
    table_sizes: int
    agents: dict[str, str]

    def __post_init__(self) -> None:
        if min(self.rule_sets, self.table_sizes) < 1:
            raise ValueError("It counts no rule sets or no table sizes.")


class KnownAgents:
    """The fingerprints in a run's folder. A run from before they were kept learns them anew."""

    def __init__(self, folder: Path, recipe: Recipe) -> None:
        self._folder, self._path = folder, folder / AGENTS_FILE
        self._saved = _Fingerprints(len(recipe.rule_sets), len(recipe.table_sizes), {})
        if is_file(self._path):
            self._saved = load_versioned(self._path, _Fingerprints, _FORMAT)
        rule_sets = recipe.rule_sets[: self._saved.rule_sets]
        sizes = recipe.table_sizes[: self._saved.table_sizes]
        self._rules = Mix(rule_sets) if len(rule_sets) > 1 else rule_sets[0]
        self._players = Mix(sizes) if len(sizes) > 1 else sizes[0]

    def check(self, agents: Mapping[str, Any], warn: Callable[[str], None] | None = None) -> None:
        """Refuse any that may have changed, and get to know those that are new.

        Work that was never stopped gives `warn`, and goes on if an agent's choices never repeat.
        """
        changed = (
            f"has changed since the run in {self._folder} began, and a run keeps to the same "
            "agents. Put it back as it was, or start a new run in another --out."
        )
        doubts = []
        for name in filter(self._saved.agents.__contains__, agents):
            take = functools.partial(fingerprint, agents[name], self._rules, self._players)
            try:
                check_unchanged(name, self._saved.agents[name], take(), take, changed)
            except UnrepeatableError as error:  # last, since the way out trusts every agent
                doubts.append(str(error))
        if doubts and warn:
            warn(doubts[0])
        elif doubts:
            raise NinetyNineError(
                f"{doubts[0]} If it is as it was, remove {self._path} and resume."
            )
        self.learn(agents)

    def learn(self, agents: Mapping[str, Any]) -> None:
        for name, agent in agents.items():
            if name not in self._saved.agents:
                self._saved.agents[name] = fingerprint(agent, self._rules, self._players)

    def save(self) -> None:
        if self._saved.agents:
            write_atomically(self._path, json.dumps(_FORMAT.header | vars(self._saved), indent=1))


def agents_in(recipe: Recipe, live: bool = True) -> dict[str, Any]:
    """Its opponents and its monitor, by name. A live object in a mix is free to change."""
    seats = [
        *((f"opponent {number}", own) for number, own in enumerate(recipe.opponents, 1)),
        ("the monitor", "" if recipe.measures_exactly else recipe.monitor),
    ]
    agents: dict[str, Any] = {}
    for place, seat in seats:
        agents |= {str(own): own for own in entries_of(seat) if not is_live(own)}
        if live and is_live(seat) and not isinstance(seat, Mix):
            agents[f"The live object that is {place}"] = seat
    return {name: agent for name, agent in agents.items() if name not in (SELF, "")}
