"""Holding a run to the agents that it began with, since a path may come to mean another."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ninetynine_agents.evaluation.fingerprints import code_of, fingerprint, source_of
from ninetynine_agents.loading import is_users_code, load_agent
from ninetynine_env.errors import NinetyNineError
from ninetynine_env.files import check_format_version, is_file, read_json, write_atomically
from ninetynine_env.mix import Mix
from ninetynine_training.recipe import Recipe
from ninetynine_training.settings import SELF, entries_of, is_live

AGENTS_FILE = Path("resume", "agents.json")
FORMAT_VERSION = 1
_MAX_BYTES = 16 * 2**20
_BY_CODE = "code "  # begins the fingerprint of an agent whose play cannot be repeated


class KnownAgents:
    """The fingerprints in a run's folder. A run from before they were kept learns them anew."""

    def __init__(self, folder: Path, recipe: Recipe) -> None:
        self._folder, self._path = folder, folder / AGENTS_FILE
        self._known: dict[str, str] = {}
        # A mix may grow, so fingerprints keep to the entries that it had at first.
        self._counts = len(recipe.rule_sets), len(recipe.table_sizes)
        if is_file(self._path):
            self._load()
        rule_sets, sizes = (
            recipe.rule_sets[: self._counts[0]],
            recipe.table_sizes[: self._counts[1]],
        )
        self._rules = Mix(rule_sets) if len(rule_sets) > 1 else rule_sets[0]
        self._players = Mix(sizes) if len(sizes) > 1 else sizes[0]

    def check(self, agents: Mapping[str, Any]) -> None:
        """Refuse any that has changed, and get to know those that are new."""
        for name in (name for name in agents if name in self._known):
            saved = self._known[name]
            if saved != self._fingerprint(agents[name], by_code=saved.startswith(_BY_CODE)):
                raise NinetyNineError(
                    f"{name} has changed since the run in {self._folder} began, and a run keeps to "
                    "the same agents. Put it back as it was, or start a new run in another --out."
                )
        self.learn(agents)

    def learn(self, agents: Mapping[str, Any]) -> None:
        for name in (name for name in agents if name not in self._known):
            found = self._fingerprint(agents[name])
            if is_users_code(agents[name]) and found != self._fingerprint(agents[name]):
                found = self._fingerprint(agents[name], by_code=True)
            self._known[name] = found

    def save(self) -> None:
        if self._known:
            rule_sets, table_sizes = self._counts
            record = {"format": FORMAT_VERSION, "rule_sets": rule_sets, "table_sizes": table_sizes}
            write_atomically(self._path, json.dumps(record | {"agents": self._known}, indent=1))

    def _fingerprint(self, agent: Any, by_code: bool = False) -> str:
        if not by_code:
            return fingerprint(agent, self._rules, self._players)
        code = code_of(load_agent(agent) if isinstance(agent, str) else agent)
        source = b"" if code.__module__ == "__main__" else source_of(code)
        return _BY_CODE + hashlib.sha256(source).hexdigest()

    def _load(self) -> None:
        record = read_json(self._path, "run", _MAX_BYTES)
        record = record if isinstance(record, dict) else {}
        check_format_version("run", record.get("format", FORMAT_VERSION), FORMAT_VERSION)
        known, counts = record.get("agents"), (record.get("rule_sets"), record.get("table_sizes"))
        is_whole = isinstance(known, dict) and all(isinstance(own, str) for own in known.values())
        if not is_whole or not all(type(count) is int and count > 0 for count in counts):
            raise NinetyNineError(
                f"{self._path} is damaged. Remove it to go on with the agents as they are now."
            )
        self._known, self._counts = record["agents"], (record["rule_sets"], record["table_sizes"])


def agents_in(recipe: Recipe, live: bool = True) -> dict[str, Any]:
    """Its opponents and its monitor, by name. A live object in a mix is free to change."""
    seats = [
        *((f"opponent {number}", own) for number, own in enumerate(recipe.opponents, 1)),
        ("the monitor", recipe.monitor),
    ]
    agents: dict[str, Any] = {}
    for place, seat in seats:
        agents |= {str(own): own for own in entries_of(seat) if not is_live(own)}
        if live and is_live(seat) and not isinstance(seat, Mix):
            agents[f"The live object that is {place}"] = seat
    return {name: agent for name, agent in agents.items() if name not in (SELF, "")}
