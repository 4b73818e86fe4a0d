"""Playing lineups shard by shard: in order, with progress, and able to stop and go on."""

import collections
import contextlib
import functools
import itertools
import secrets
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import BrokenExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

import platformdirs

from ninetynine_agents.evaluation.entrants import Entrant
from ninetynine_agents.evaluation.ray_backend import RayWorkers
from ninetynine_agents.evaluation.results import (
    Evaluation,
    Interrupted,
    RunError,
    SavedCounts,
    versions,
)
from ninetynine_agents.evaluation.schedule import Lineup
from ninetynine_agents.evaluation.scores import student_t
from ninetynine_agents.evaluation.shards import (
    Failure,
    LoggedGame,
    ShardResult,
    Tally,
    Task,
    play_shard,
)
from ninetynine_agents.evaluation.workers import (
    TRIES,
    LocalWorkers,
    Workers,
    cause_of,
    checked_count,
    pack,
    unpack,
)
from ninetynine_agents.fingerprints import check_unchanged
from ninetynine_env.errors import NinetyNineError, brief
from ninetynine_env.files import PathLike, expanded
from ninetynine_env.mix import Mix
from ninetynine_env.rules.rules import Rules
from ninetynine_env.seeds import derive_seed

Progress: TypeAlias = Callable[[int, int], object]  # games finished, games in all
Kind = TypeVar("Kind", bound=Evaluation)
SECONDS_BETWEEN_PARTIALS = 30
_SECONDS_TO_KEEP_SNAPSHOTS = 30 * 24 * 3600


class EntrantError(RunError):
    """An entrant raised or returned nonsense. `replay` is the file of its game up to that move."""

    def __init__(self, message: str, replay: Path | None = None) -> None:
        super().__init__(message)
        self.replay = replay


class Runner:
    """The tallies of some lineups. Each always holds its first deals, with none left out."""

    def __init__(
        self,
        entrants: Sequence[Entrant],
        lineups: Sequence[Lineup],
        checkpoint: SavedCounts | None = None,
        folder: PathLike | None = None,
        notes: Mapping[str, Any] | None = None,  # more for its checkpoints to hold
    ) -> None:
        self.lineups, self._entrants, self._notes = lineups, entrants, notes or {}
        self._total, self._unconcluded = sum(lineup.games for lineup in lineups), False
        self._token = (checkpoint and checkpoint.snapshots) or secrets.token_hex(8)
        self.tallies = [Tally.empty(lineup) for lineup in lineups]
        self._folder = expanded(folder or "")
        prints = (entrant.identity for entrant in entrants)
        plans = (f"{lineup.members} {lineup.seed} {lineup.games}" for lineup in lineups)
        played_by = dict.fromkeys(map(_content, dict.fromkeys(own.rules for own in entrants)))
        self._key = f"{derive_seed(*played_by, *prints, *plans):016x}"
        self._fingerprints = [take() for _, take in self._fingerprinters()]
        student_t(1)  # imports scipy now, since Ctrl-C could break that once games are at stake
        if checkpoint is not None:
            self._restore(checkpoint)

    def _fingerprinters(self) -> list[tuple[str, Callable[[], str]]]:
        """Each agent's name, and what takes its fingerprint at the first table where it sits."""
        agents: dict[int, tuple[str, Callable[[], str]]] = {}
        for lineup in self.lineups:
            for own in (self._entrants[member] for member in lineup.members):
                take = functools.partial(own.fingerprint, lineup.players, self._total)
                agents.setdefault(id(own.agent), (own.name, take))
        return list(agents.values())

    @property
    def games(self) -> int:
        return sum(tally.games for tally in self.tallies)

    @property
    def partial(self) -> bool:
        return self._unconcluded or self.games < self._total

    def summary(self) -> dict[str, Any]:
        """The fields that every `Evaluation` takes from its run."""
        cautions = (caution for entrant in self._entrants for caution in entrant.cautions)
        return {
            "games": self.games,
            "truncated": sum(tally.truncated for tally in self.tallies),
            "partial": self.partial,
            "cautions": tuple(dict.fromkeys(cautions)),
            "versions": self._versions(),
            "checkpoint": self.checkpoint() if self.partial else None,
        }

    def checkpoint(self) -> dict[str, Any]:
        return {
            "run": self._key,
            "fingerprints": self._fingerprints,
            "snapshots": self._token,
            "tallies": [tally.to_dict() for tally in self.tallies],
            **self._notes,
        }

    def _versions(self) -> dict[str, str | int]:
        """With the oldest version of the environment that serves every table and entrant."""
        seats = {(member, lineup.players) for lineup in self.lineups for member in lineup.members}
        seated = [(self._entrants[member], players) for member, players in seats]
        read = {entrant.version_read(players) for entrant, players in seated}
        needed = {entrant.setups(players).version for entrant, players in seated}
        return versions(max(*needed, *(own or 0 for own in read)))

    def evaluate(
        self,
        workers: Workers,
        progress: Progress | None,
        on_partial: Callable[[Kind], object] | None,
        conclude: Callable[[], Kind],
        in_haste: Callable[[], Kind] | None = None,
    ) -> Kind:
        """Play, end the workers and `conclude`. Whatever stops that raises with a partial result.

        `in_haste` makes that result, if `conclude` is slow and is itself stopped, and those for
        `on_partial`.
        """
        failure = None
        try:
            with contextlib.suppress(KeyboardInterrupt), workers:
                self.play(workers, progress, on_partial, in_haste or conclude)
        except RunError as error:
            failure = error
        try:
            result = conclude()
        except KeyboardInterrupt:
            self._unconcluded = True
            result = (in_haste or conclude)()
        if failure:
            failure.result = result
            raise failure
        if result.partial:
            raise Interrupted(result)
        return result

    def play(
        self,
        workers: Workers,
        progress: Progress | None,
        on_partial: Callable[[Kind], object] | None,
        so_far: Callable[[], Kind],
    ) -> None:
        """Play what is left."""
        for name, given in {"progress": progress, "on_partial": on_partial}.items():
            if given is not None and not callable(given):
                raise NinetyNineError(f"{name} must be a function or None, not {brief(given)}.")
        done, total, saved = self.games, self._total, time.monotonic()

        def save(at_once: bool = False) -> None:
            nonlocal saved
            is_due = at_once or time.monotonic() - saved >= SECONDS_BETWEEN_PARTIALS
            if on_partial and done < total and is_due:
                on_partial(so_far())
                saved = time.monotonic()

        progress = progress or (lambda *_: None)
        play = functools.partial(play_shard, meanwhile=save) if type(workers) is Workers else _play
        with self._snapshot_folder() as folder:
            turns, queued = itertools.tee(self._turns(folder))
            results = workers.map(play, (task for _, task in queued), save)
            save()
            progress(done, total)
            for number, task in turns:
                done += self._count(number, results)
                is_spent = task.snapshot is not None and task.snapshot.exists()
                save(at_once=is_spent)
                if task.snapshot and is_spent:
                    task.snapshot.unlink()
                progress(done, total)

    @contextlib.contextmanager
    def _snapshot_folder(self) -> Iterator[Path | None]:
        """Snapshots are pickles, so they stay in the user's own cache and never enter a result."""
        if all(lineup.divisible for lineup in self.lineups):
            yield None
            return
        cache = platformdirs.user_cache_path("ninetynine", appauthor=False) / "shards"
        folder = cache / f"{derive_seed(self._key, self._token):016x}"
        with contextlib.suppress(OSError):  # then nothing is kept
            folder.mkdir(0o700, parents=True, exist_ok=True)
            for other in set(cache.iterdir()) - {folder}:
                if time.time() - other.stat().st_mtime > _SECONDS_TO_KEEP_SNAPSHOTS:
                    shutil.rmtree(other)
        try:
            yield folder
        finally:
            with contextlib.suppress(OSError):  # it holds a shard that was stopped
                folder.rmdir()

    def _turns(self, folder: Path | None) -> Iterator[tuple[int, Task]]:
        """Lineups take turns, so that a run cut short has some games from each."""
        left = collections.deque(enumerate(tally.deals for tally in self.tallies))
        while left:
            number, first = left.popleft()
            lineup, tally = self.lineups[number], self.tallies[number]
            if first < lineup.deals:
                lineup = lineup.paced(tally.deals, int(tally.nanoseconds.sum()) / 1e9)
                left.append((number, first + len(lineup.shard(first))))
                snapshot = folder / f"{number}-{first}" if folder and not lineup.divisible else None
                yield number, Task(lineup, first, snapshot)

    def _count(self, number: int, results: Iterator[ShardResult]) -> int:
        """Add the next shard to its lineup's tally, and give its number of games."""
        try:
            if not isinstance(result := next(results), Failure):
                tally, sample = result
                del sample[
                    max(0, self.lineups[number].sample.count - self.tallies[number].sampled) :
                ]
                for logged in sample:
                    self._save(logged, self._folder, "game")
                self.tallies[number] += replace(tally, sampled=len(sample))
                return tally.games
        except BrokenExecutor as error:
            raise RunError(
                f"Workers died {TRIES} times at the same games{cause_of(error)}. An entrant may be "
                "crashing them or using up the memory, or a node may lack this version of "
                "ninetynine. Play without workers to see the cause."
            ) from error
        except (NinetyNineError, OSError) as error:  # such as a full disk
            raise RunError(str(error)) from error
        raise self._explained(result)

    def _save(self, logged: LoggedGame, folder: Path, kind: str) -> Path:
        path = folder / f"{kind}-{self._key[:8]}-{logged.number:06}.json"
        logged.replay.save(path)
        return path

    def _explained(self, failure: Failure) -> EntrantError:
        try:
            path = self._save(failure.game, self._folder, "failure")
        except OSError:
            path = self._save(failure.game, Path(tempfile.mkdtemp()), "failure")
        [game] = collections.deque(failure.game.replay.positions(), 1)
        view = game.view(game.to_play or 0)
        legal = (f"{action} ({view.rules.action_name(action)})" for action in view.legal_actions)
        places = [line.strip() for line in failure.trace.splitlines() if line.startswith("  File")]
        where = f"\nIt was raised at: {places[-1]}" if places else ""
        where = where.replace('File "<dynamic-code>", ', "")  # code sent to a worker has no file
        error = EntrantError(
            f"{failure.message}{where}\nThe position: move {view.moves + 1}, seat {view.seat}, "
            f"holding {' '.join(map(str, view.hand))} at a total of {view.total}, with the legal "
            f"actions {', '.join(legal)}.\nThe game so far is saved as a replay: {path}",
            path,
        )
        if failure.trace:
            error.add_note(f"\nInside the agent:\n{failure.trace}")
        return error

    def _restore(self, checkpoint: SavedCounts) -> None:
        if checkpoint.run != self._key:
            raise NinetyNineError(
                "The result to resume is from another run. Give the same agents, unchanged, and "
                "the same games, rules and seed as then."
            )
        try:
            then = checkpoint.fingerprints or self._fingerprints
            agents = list(zip(self._fingerprinters(), then, self._fingerprints, strict=True))
            saved = zip(checkpoint.tallies, self.lineups, strict=True)
            self.tallies = [Tally.from_dict(record, lineup) for record, lineup in saved]
        except (ValueError, OverflowError):
            raise NinetyNineError("The result to resume is damaged. Start the run again.") from None
        changed = (
            "does not play as it did in the result to resume. Put back whatever it reads as it "
            "was, or start the run again."
        )
        for (name, again), old, new in agents:
            check_unchanged(name, old, new, again, changed)


def _content(rules: Rules | Mix) -> str:
    if isinstance(rules, Mix):
        return str(([own.digest for own in rules.entries], rules.chances.round(12).tolist()))
    return str(rules.to_dict() | {"name": ""})


def workers_for(entrants: Sequence[Entrant], workers: int | None, ray: str | None) -> Workers:
    count = checked_count(workers)
    if ray is not None:
        return RayWorkers(pack(entrants), count, ray)
    return LocalWorkers(pack(entrants), count) if count and count > 1 else Workers(entrants)


def _play(parcel: bytes, task: Task) -> ShardResult:
    return play_shard(unpack(parcel), task)
