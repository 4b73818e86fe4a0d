"""A folder of Parquet files, with the manifest from which it can be finished or made again."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ninetynine_agents.evaluation.entrants import Entrant, Sources, enter, labelled, rules_at
from ninetynine_agents.evaluation.results import plain, versions
from ninetynine_agents.evaluation.runner import Progress
from ninetynine_agents.evaluation.schedule import MAX_GAMES
from ninetynine_agents.recording import episodes
from ninetynine_agents.recording.rows import Games
from ninetynine_env.core.limits import MAX_PLAYERS
from ninetynine_env.errors import NinetyNineError, brief, one_of, require_extra, whole_number
from ninetynine_env.files import (
    DRAFTS,
    Format,
    PathLike,
    check_output_folder,
    expanded,
    is_file,
    load_versioned,
    write_atomically,
)
from ninetynine_env.mix import Mix
from ninetynine_env.players.player import player_for
from ninetynine_env.rules.rules import MIN_PLAYERS, RulesLike
from ninetynine_env.seeds import checked_seed

MANIFEST = "_manifest.json"  # readers of Parquet pass over a name that begins so
DEFAULT_GAMES = 10_000
_FORMAT = Format("manifest", 1, "ninetynine-recording", 64 * 2**20, "Record the games again.")
_PLAIN_COLUMNS = "game", "move", "seat", "agent", "action", "outcome", "winner"
_SETTINGS = "games", "seed", "rules", "version", "reward", "text"


@dataclass(frozen=True)
class Recording:
    """What `record` wrote.

    Attributes:
        folder: The folder, which any reader of Parquet opens as one table.
        games: How many games it has.
        decisions: How many rows.
        seed: The seed, given or drawn.
        minari: The id of its Minari dataset, or None.
    """

    folder: Path
    games: int
    decisions: int
    seed: int
    minari: str | None


@dataclass(frozen=True)
class _Recorded:
    name: str
    source: str | None
    fingerprint: str
    sampled: bool | None


@dataclass(frozen=True)
class _Manifest:
    agents: tuple[_Recorded, ...]
    games: int
    seed: int
    rules: dict[str, Any]
    observation_version: int
    reward: str
    text: bool
    games_a_part: int
    minari: str | None
    versions: dict[str, str | int]

    def __post_init__(self) -> None:
        whole_number("games_a_part", self.games_a_part, 1, 2**20)

    @property
    def settings(self) -> dict[str, Any]:
        return {name: vars(self).get(name, self.observation_version) for name in _SETTINGS}

    def parts(self, folder: Path) -> Iterator[tuple[Path, range]]:
        for first in range(0, self.games, self.games_a_part):
            numbers = range(first, min(first + self.games_a_part, self.games))
            yield folder / f"games-{first:010}.parquet", numbers


def record(
    agents: Sources | None,
    out: PathLike,
    games: int | None = None,
    seed: int | None = None,
    rules: RulesLike | Mix | None = None,
    *,
    version: int | None = None,
    reward: str | None = None,
    text: bool | None = None,
    minari: str | None = None,
    resume: bool = False,
    like: PathLike | None = None,
    progress: Progress | None = None,
    allow_other_rules: bool = False,
) -> Recording:
    """Play games and write them as Parquet, with a row for each decision. It needs `pyarrow`.

    Each file is written whole, so a recording that is stopped in any way can be resumed.

    Args:
        agents: As in `match`. They take the seats in every order by turns.
        out: A folder that is new or empty.
        games: 10,000 by default.
        seed: It fixes the games. Left out, one is drawn.
        rules: As in `match`. By default the standard ones.
        version: That of the observations: by default the first that can describe the games.
        reward: "game", the default, or "lives".
        text: Whether to add each decision's `prompt` and `answer`, for a language model.
        minari: An id such as "ninetynine/games-v0", under which to make a Minari dataset too.
        resume: Finish the recording in `out`. What is left out, `agents` too, is its manifest's.
        like: Another recording's folder or manifest, whose games are made again in `out`.
        progress: Called after each file, with the games finished and the games in all.
        allow_other_rules: Let a policy play rules that it was not trained under.
    """
    require_extra("data", "pyarrow.parquet")
    folder, given = expanded(out), (games, seed, rules, version, reward, text)
    if progress is not None and not callable(progress):
        raise NinetyNineError(f"progress must be a function or None, not {brief(progress)}.")
    earlier = _earlier(folder, resume, like)
    settings: dict[str, Any] = {"games": DEFAULT_GAMES, "rules": "standard"}
    settings |= earlier.settings if earlier else {}
    settings |= {name: own for name, own in zip(_SETTINGS, given, strict=True) if own is not None}
    played = _games_of(_sources(agents, earlier), settings, allow_other_rules)
    minari = earlier.minari if resume and earlier and minari is None else minari
    manifest = _manifest_of(played, settings["games"], minari, earlier)
    if minari is not None:
        episodes.check_free(minari, _mark_of(manifest))

    for draft in folder.glob(DRAFTS):
        draft.unlink()
    write_atomically(folder / MANIFEST, json.dumps(_FORMAT.header | plain(manifest), indent=1))
    decisions = 0
    for path, numbers in manifest.parts(folder):
        decisions += _rows_in(path) or _write(played.table(np.array(numbers)), path)
        if progress:
            progress(numbers.stop, manifest.games)
    if minari is not None:
        paths = (path for path, _ in manifest.parts(folder))
        episodes.write(minari, _mark_of(manifest), played, paths, progress, manifest.games)
    return Recording(folder, manifest.games, decisions, played.seed, minari)


def _earlier(folder: Path, resume: bool, like: PathLike | None) -> _Manifest | None:
    """The manifest to follow, once the folder is known to hold nothing else."""
    check_output_folder(folder)
    held = {own.name for own in folder.glob("*") if not own.match(DRAFTS)}
    if resume:
        if like is not None or MANIFEST not in held:
            raise NinetyNineError(f"resume needs a recording in {folder}, and takes no other.")
        earlier = load_versioned(folder / MANIFEST, _Manifest, _FORMAT)
        held -= {MANIFEST, *(path.name for path, _ in earlier.parts(folder))}
    if others := sorted(name for name in held if not name.startswith(".")):
        go_on = ", or add --resume to finish its recording" * (MANIFEST in held)
        raise NinetyNineError(
            f"{folder} already holds other files, such as {others[0]}. Choose a new folder{go_on}."
        )
    if like is not None:
        return load_versioned(
            like if is_file(like) else expanded(like) / MANIFEST, _Manifest, _FORMAT
        )
    return earlier if resume else None


def _sources(agents: Sources | None, earlier: _Manifest | None) -> list[tuple[str | None, Any]]:
    if agents is None and earlier:
        for own in (own for own in earlier.agents if own.source is None):
            raise NinetyNineError(f"{own.name} was a live object, so give the agents again.")
        return [(own.name, own.source) for own in earlier.agents]
    sources = labelled(agents or [], MAX_PLAYERS)
    if not MIN_PLAYERS <= len(sources) <= MAX_PLAYERS:
        raise NinetyNineError(f"A recording takes {MIN_PLAYERS} to {MAX_PLAYERS} agents.")
    return sources


def _games_of(sources: list[Any], settings: dict[str, Any], allow_other_rules: bool) -> Games:
    rules = rules_at(settings["rules"], len(sources))
    entrants = enter(sources, rules, allow_other_rules, num_players=len(sources))
    for own in entrants:
        player_for(own.agent, own.name).check(own.setups(len(sources)))
    reward = one_of("reward", settings.get("reward", "game"), ("game", "lives"))
    seed, text = checked_seed(settings.get("seed")), bool(settings.get("text"))
    return Games(entrants, rules, seed, settings.get("version"), reward, text)


def _manifest_of(
    played: Games, games: int, minari: str | None, earlier: _Manifest | None
) -> _Manifest:
    version, games = played.batch(np.arange(1)).version, whole_number("games", games, 1, MAX_GAMES)

    def recorded(own: Entrant) -> _Recorded:
        found = own.fingerprint(len(played.entrants), games)
        return _Recorded(own.name, own.source, found, own.sampled)

    manifest = _Manifest(
        tuple(map(recorded, played.entrants)),
        games,
        played.seed,
        plain(played.rules),
        version,
        played.reward,
        played.text,
        earlier.games_a_part if earlier else played.part_size(),
        minari,
        versions(version),
    )
    if earlier:
        changed = [name for name in _SETTINGS if manifest.settings[name] != earlier.settings[name]]
        seated = [[(own.name, own.fingerprint) for own in m.agents] for m in (manifest, earlier)]
        if changed := changed + ["agents"] * (seated[0] != seated[1]):
            raise NinetyNineError(
                f"The recording was begun with other {' and '.join(changed)}. Put back what has "
                "changed, or begin a new one. An agent must take any luck from reset(seed)."
            )
    return manifest


def _mark_of(manifest: _Manifest) -> str:
    """It says which recording a Minari dataset was made from."""
    agents = ", ".join(f"{own.name} ({own.fingerprint[-12:]})" for own in manifest.agents)
    return f"{manifest.games:,} games of 99 among {agents}, with the seed {manifest.seed}."


def _rows_in(path: Path) -> int:
    """0 unless the file is there and whole."""
    from pyarrow import ArrowInvalid, parquet

    try:
        return int(parquet.read_metadata(path).num_rows) if is_file(path) else 0
    except ArrowInvalid:
        return 0


def _write(table: Any, path: Path) -> int:
    from pyarrow import BufferOutputStream, parquet

    # Dictionaries and statistics of the observations' numbers would take most of the time.
    settings = {"use_dictionary": _PLAIN_COLUMNS, "write_statistics": _PLAIN_COLUMNS}
    parquet.write_table(table, content := BufferOutputStream(), compression="zstd", **settings)
    write_atomically(path, content.getvalue().to_pybytes())
    return int(table.num_rows)
