"""Who takes part: agents with names of their own, and the folders that stand for several."""

import contextlib
import functools
import itertools
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeAlias

from ninetynine_agents.bots.catalog import BOTS, LEVELS
from ninetynine_agents.evaluation.curves import checkpoint_notes
from ninetynine_agents.fingerprints import (
    GAMES,
    fingerprint,
    identity,
    is_built_in,
    is_ours,
)
from ninetynine_agents.loading import load_agent, network_agent, policy_at
from ninetynine_agents.policies.onnx_agent import OnnxAgent, OnnxNetwork
from ninetynine_agents.policies.policy import Policy, PolicyAgent
from ninetynine_agents.policies.policy_file import POLICY_FILE, policy_file_in
from ninetynine_env.errors import NinetyNineError, brief, name_key
from ninetynine_env.files import Format, expanded, is_file, is_folder, load_versioned
from ninetynine_env.mix import Mix, entries_of
from ninetynine_env.parse_mix import fixed_rules
from ninetynine_env.players.agents import Agent, AgentLike, agent_name, rules_to_load_for
from ninetynine_env.players.player import is_slow, player_for
from ninetynine_env.rules.rules import Rules, RulesLike
from ninetynine_env.store.setups import Setups
from ninetynine_env.text import numbered, printable

Source: TypeAlias = AgentLike | Policy
Sources: TypeAlias = Iterable[Source] | Mapping[str, Source]

_MAX_FOLDER_ENTRIES = 10_000
_SUFFIXES = ".safetensors", ".onnx", ".zip"
_SEED = re.compile(r"(seed[-_ ]?)?\d+", re.IGNORECASE)
_SEEDS_FORMAT = Format(
    "seeds", 1, max_bytes=64 * 2**20, advice="Remove it, to measure the runs there."
)


@dataclass(frozen=True)
class Entrant:
    """Entrants with one `identity` are twins: the same agent, entered more than once."""

    name: str
    agent: Agent
    rules: Rules | Mix  # that it was loaded for
    identity: str
    source: str | None = None  # the text that it was loaded from
    shortfall: str = ""  # how far its training got, if it is the folder of an unfinished run

    @property
    def policy(self) -> Policy | OnnxNetwork | None:
        return self.agent.policy if isinstance(self.agent, PolicyAgent | OnnxAgent) else None

    @property
    def policy_hash(self) -> str | None:
        return self.identity if self.policy else None

    @property
    def sampled(self) -> bool | None:
        return player_for(self.agent, self.name).sampled

    def setups(self, players: int) -> Setups:
        make = _setups_of_mix if isinstance(self.rules, Mix) else Setups
        return make(self.rules, players, None)

    def version_read(self, players: int) -> int | None:
        """The version of the observation that it is given at such a table, if it is given any."""
        player = player_for(self.agent, self.name)
        if player.version is None and not player.has_plan:
            return self.setups(players).version
        return player.version

    @property
    def cautions(self) -> tuple[str, ...]:
        """What its file could not show, and whether it is half trained."""
        taken_on_trust = self.policy.cautions if self.policy else ()
        unfinished = [f"{self.name} {self.shortfall}."] if self.shortfall else []
        return (*(f"{self.name}: {own}" for own in taken_on_trust), *unfinished)

    def fingerprint(self, players: int, games: int) -> str:
        """Taking it adds about a twentieth to a run of so many `games`, if the agent is slow."""
        tried = min(GAMES, max(min(games, 8), games // 32)) if is_slow(self.agent) else GAMES
        return fingerprint(self.agent, self.rules, players, games=tried, text=self.source)


_setups_of_mix = functools.lru_cache(maxsize=4)(Setups)  # their tables are slow to make


def rules_at(given: RulesLike | Mix, players: int) -> Rules | Mix:
    """The rules of a contest, which must all seat so many."""
    if isinstance(rules := fixed_rules(given), Mix):
        _setups_of_mix(rules, players, None)
        return rules
    return rules.at(players)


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
    return list(itertools.islice(pairs, most + 1))


def enter(
    sources: Sequence[tuple[str | None, Source]],
    rules: Rules | Mix,
    allow_other_rules: bool = False,
    already: Sequence[Entrant] = (),
    num_players: int = 2,
) -> list[Entrant]:
    """Add each source to those `already` entered. The second of a name becomes "name (2)"."""
    entrants, one = list(already), rules_to_load_for(entries_of(rules))
    for label, source in sources:
        agent = load_agent(
            source, rules=one, allow_other_rules=allow_other_rules, num_players=num_players
        )
        text = os.fspath(source).strip() if isinstance(source, str | os.PathLike) else None
        built_in = is_built_in(agent, text)
        name = label or (text if text and not built_in else agent_name(agent))
        name = numbered(printable(str(name)), {other.name for other in entrants})
        stopped = _shortfall(expanded(text)) if text and not built_in and is_folder(text) else ""
        entrants.append(Entrant(name, agent, rules, identity(agent, text), text, stopped))
    return entrants


def under_rules(entrant: Entrant, rules: Rules) -> Entrant:
    """The same entrant for other rules. Only our own agents are made for one rule set."""
    agent = entrant.agent
    if rules != entrant.rules and is_ours(agent) and hasattr(agent, "rules"):
        if isinstance(agent, PolicyAgent | OnnxAgent):
            agent = network_agent(agent.name, agent.policy, rules, allow_other_rules=True)
        elif source := entrant.identity if entrant.identity in BOTS else entrant.source:
            agent = load_agent(source, rules=rules, allow_other_rules=True)
        else:
            raise NinetyNineError(
                f"{entrant.name} was loaded for one rule set, and must play several. Give its name "
                "or its file instead."
            )
    return replace(entrant, agent=agent, rules=rules)


def in_fixed_order(entrants: Sequence[Entrant]) -> list[Entrant]:
    """An order that the order of naming cannot change, in which all play and fitting is done."""
    return sorted(entrants, key=lambda entrant: (entrant.identity, entrant.name))


def with_checkpoints(
    sources: Sequence[tuple[str | None, Source]],
) -> Iterator[tuple[str | None, Source]]:
    """The sources, with each folder that is not one run replaced by the policies in it.

    A policy is named for its file, and for its folder too where that alone would not say which.
    """
    folders = [folder_of_policies(source) for _, source in sources]
    found = [_policies_in(folder) if folder else {} for folder in folders]
    for (label, source), folder, policies in zip(sources, folders, found, strict=True):
        if folder is None:
            yield label, source
            continue
        shared = any(policies.keys() & other for other in found if other is not policies)
        if not label and (shared or any(map(_SEED.fullmatch, policies))):
            label = Path(folder).as_posix()
        for name, path in policies.items():
            yield (f"{label}/{name}" if label else name), path


def folder_of_policies(source: Source) -> str | None:
    """The folder as it was typed, if the source is one and is not itself a run."""
    if not isinstance(source, str | os.PathLike):
        return None
    if isinstance(source, str) and name_key(source) in (*BOTS, *LEVELS):
        return None
    text = os.fspath(source).strip()
    return text if is_folder(text) and not policy_file_in(text) else None


def seeds_in(folder: str) -> list[Path]:
    """The runs in a folder of seeds."""
    runs = [path for path in entries_in(folder) if _is_run(path) or _is_seed(path)]
    _check_finished(expanded(folder), runs)
    if not runs:
        raise NinetyNineError(
            f"The folder {folder} holds no {POLICY_FILE} and no runs. Name a run's folder, a "
            "folder of seeds or one policy file. To compare checkpoints, use arena."
        )
    return runs


def _policies_in(folder: str) -> dict[str, Path]:
    entries = entries_in(folder)
    paths = [path for path in entries if _is_run(path) or _is_policy_file(path)]
    _check_finished(expanded(folder), list(filter(_is_seed, entries)))
    if not paths:
        raise NinetyNineError(
            f"The folder {folder} holds no run's folder and no {', '.join(_SUFFIXES)} file."
        )
    by_stem = {path.name if path.is_dir() else path.stem: path for path in paths}
    return by_stem if len(by_stem) == len(paths) else {path.name: path for path in paths}


def entries_in(folder: str) -> list[Path]:
    entries = list(itertools.islice(expanded(folder).iterdir(), _MAX_FOLDER_ENTRIES + 1))
    if len(entries) > _MAX_FOLDER_ENTRIES:
        raise NinetyNineError(
            f"The folder {folder} holds over {_MAX_FOLDER_ENTRIES:,} files. Put those to read in "
            "one of their own."
        )
    return sorted((path for path in entries if not path.name.startswith(".")), key=_as_people_count)


def _is_run(path: Path) -> bool:
    return bool(policy_file_in(path))


def _is_seed(path: Path) -> bool:
    return bool(_SEED.fullmatch(path.name)) and path.is_dir()


def _is_policy_file(path: Path) -> bool:
    return path.suffix.lower() in _SUFFIXES and not path.is_dir()


def _as_people_count(path: Path) -> list[str]:
    """So that step-200 comes before step-1000."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", path.name)]


def _check_finished(folder: Path, runs: list[Path]) -> None:
    """Refuse seeds of which one is unfinished. To leave it out would flatter the others."""
    length, expected = _plan_in(folder)
    for run in dict.fromkeys([*expected, *runs]):
        trained = policy_file_in(run)
        state = _shortfall(run, length) if trained else f"holds no {POLICY_FILE}"
        if state:
            raise NinetyNineError(
                f"{run} {state}, so it cannot stand beside the other seeds. Finish it with: "
                f'ninetynine train --resume --out "{folder if run in expected else run}"'
            )


def _shortfall(run: Path, length: "_Length | None" = None) -> str:
    """How far a run got, in words, or "" if it finished or its files do not say."""
    notes = getattr(policy_at(str(run)), "training", {})
    with contextlib.suppress(KeyError, TypeError, ValueError):
        length, shares = length or _Length(notes["recipe"]["steps"], notes["recipe"]["seconds"]), []
        if length.steps:
            shares.append(notes["steps"] / length.steps)
        if length.seconds:  # a policy's file holds no times, so that a seed fixes its bytes
            shares.append(checkpoint_notes(run)["seconds"] / length.seconds)
        if max(shares) < 1:
            return f"was stopped at {int(100 * max(shares))}% of its training"
    return ""


@dataclass(frozen=True)
class _Length:
    """What a recipe says of how long its runs are, and of their first seed."""

    steps: float | None = None
    seconds: float | None = None
    seed: int | None = None


@dataclass(frozen=True)
class _SeedsFile:
    recipe: _Length
    seeds: int


def _plan_in(folder: Path) -> tuple[_Length | None, list[Path]]:
    """The length that `train --seeds` was given, and the runs that it set out to make."""
    if not is_file(path := folder / "seeds.json"):
        return None, []
    plan = load_versioned(path, _SeedsFile, _SEEDS_FORMAT)
    first, count = plan.recipe.seed or 0, min(plan.seeds, _MAX_FOLDER_ENTRIES)
    return plan.recipe, [folder / f"seed-{seed}" for seed in range(first, first + count)]
