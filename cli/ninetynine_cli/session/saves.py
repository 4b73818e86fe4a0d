"""Games in progress. A save is a seed and the plays so far, locked by the game that uses it."""

import contextlib
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

import filelock

from ninetynine_cli.session.data_folder import (
    DataFolder,
    entry,
    last_written,
    rules_entries,
    rules_file_in,
    texts,
    write_record,
)
from ninetynine_cli.session.record import ID_TIME, add_to_record, save_replay
from ninetynine_cli.session.setup import YOU, SeatLabel, Setup, label_of, seat_names
from ninetynine_env.errors import NinetyNineError, brief, whole_number
from ninetynine_env.games.game import Game, Replay
from ninetynine_env.rules.cards import Card
from ninetynine_env.rules.rules import Rules

_KIND = "save"


@dataclass(frozen=True)
class SavedGame:
    """A save that has been checked by playing it through as `game`."""

    path: Path
    written: datetime
    setup: Setup
    plays: tuple[tuple[Card, int], ...]
    stand_ins: frozenset[int]
    piped: bool
    digests: tuple[str, ...]
    game: Game

    def replay(self) -> Replay:
        seats = zip(seat_names(self.setup.num_players)[1:], self.setup.computers, strict=True)
        return self.game.replay(
            [YOU, *(str(SeatLabel(name, label_of(own))) for name, own in seats)]
        )


class SaveSlot:
    """One game's save file."""

    def __init__(
        self, folder: DataFolder, setup: Setup, seed: int, lock: "_Lock | None" = None
    ) -> None:
        self.setup, self.seed, self._folder = setup, seed, folder
        name = f"{datetime.now():{ID_TIME}}-{secrets.token_hex(3)}.json"
        self._lock = lock or _Lock(folder.path / "saves" / name)
        self.path = self._lock.save
        self.is_saved = lock is not None  # whether the file holds the latest play
        self.stand_ins: set[int] = set()  # the seats whose agent has failed to make a play
        self.piped = False  # whether a script has played in it, which keeps it off the record
        self.digests: tuple[str, ...] = ()  # of each computer, once they are seated
        self.replay_path: Path | None = None

    def seat(self, digests: Sequence[str]) -> None:
        """Note who the opponents are, or refuse others than those with whom the game began."""
        for source, was, now in zip(self.setup.computers, self.digests, digests, strict=False):
            if was != now:
                raise NinetyNineError(
                    f"{source} has changed since the game was saved. Put it back as it was, or "
                    "start a new game."
                )
        self.digests = tuple(digests)

    def write(self, plays: Sequence[tuple[Card, int]]) -> None:
        content = {
            "seed": self.seed,
            "computers": self.setup.computers,
            "allow_other_rules": self.setup.allow_other_rules,
            **rules_entries(self.setup.rules, self.setup.rules_file),
            "plays": [(str(card), action) for card, action in plays],
            "stand_ins": sorted(self.stand_ins),
            "piped": self.piped,
            "digests": self.digests,
        }
        self.is_saved = False
        with self._folder.writing():
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self._lock.take()
            write_record(self.path, _KIND, content)
            self.is_saved = True

    def finish(self, replay: Replay, outcome: str) -> None:
        """Move the game to the record. The save goes last, so a kill in between loses nothing."""
        opponents = [
            label_of(source) + " (with a stand-in)" * (seat in self.stand_ins)
            for seat, source in enumerate(self.setup.computers, 1)
        ]
        with self._folder.writing():
            game_id = self.path.stem
            path = save_replay(self._folder, game_id, replay)
            if not self.piped:
                add_to_record(self._folder, game_id, opponents, replay, outcome)
            self.replay_path = path
            self._discard()

    def give_up(self, replay: Replay) -> None:
        """It goes in the record only if you played a card."""
        if any(move.seat == 0 for move in replay.moves):
            self.finish(replay, "given up")
        else:
            self._discard()

    def _discard(self) -> None:
        with self._folder.writing():
            self.path.unlink(missing_ok=True)
        self.is_saved = False
        self.release()

    def release(self) -> None:
        self._lock.release()


class _Lock:
    """Held while a game is open. The system drops it if the process dies."""

    def __init__(self, save: Path) -> None:
        self.save = save
        self._file = filelock.FileLock(save.with_suffix(".lock"), timeout=0, thread_local=False)

    def take(self) -> bool:
        """False if another game holds it. Where nothing can be locked, nobody does."""
        try:
            if not self._file.is_locked:
                self._file.acquire()
        except filelock.Timeout:
            return False
        except (OSError, NotImplementedError):
            pass
        return True

    def release(self) -> None:
        if self._file.is_locked:
            self._file.release()
            if not self.save.exists():
                with contextlib.suppress(OSError):
                    Path(self._file.lock_file).unlink()


def saved_games(folder: DataFolder) -> list[SavedGame]:
    """The saves that no game has open, latest first."""
    found = []
    for path in folder.files("saves"):
        lock = _Lock(path)
        if lock.take():
            found.append(folder.read(path, _KIND, partial(_parse, path)))
            lock.release()
    return sorted(filter(None, found), key=lambda saved: saved.written, reverse=True)


def claim(folder: DataFolder, listed: SavedGame) -> tuple[SaveSlot, SavedGame]:
    """Lock a save and read it afresh, since another window may have played on."""
    lock = _Lock(listed.path)
    if not lock.take():
        raise NinetyNineError("That game is now open in another window. Close it there first.")
    saved = folder.read(listed.path, _KIND, partial(_parse, listed.path))
    if saved is None:
        lock.release()
        raise NinetyNineError("That game has ended in another window.")
    slot = SaveSlot(folder, saved.setup, saved.game.seed, lock)
    slot.stand_ins |= saved.stand_ins
    slot.piped, slot.digests = saved.piped, saved.digests
    return slot, saved


def _parse(path: Path, record: dict[str, Any]) -> SavedGame:
    setup = Setup(
        texts(record, "computers"),
        Rules.from_dict(entry(record, "rules", dict)),
        allow_other_rules=entry(record, "allow_other_rules", bool),
        rules_file=rules_file_in(record),
    )
    game = Game(setup.num_players, setup.rules, entry(record, "seed", int))
    plays = []
    for number, play in enumerate(entry(record, "plays", list), 1):
        if not isinstance(play, list) or len(play) != 2 or not game.lives[0]:
            raise NinetyNineError(f"Play {number} cannot be made: {brief(play)}.")
        plays.append((Card.parse(play[0]), play[1]))
        game.play(play[1], play[0])
    seats = entry(record, "stand_ins", list) if "stand_ins" in record else []
    stand_ins = frozenset(whole_number("a seat", seat, 1, len(setup.computers)) for seat in seats)
    piped = "piped" in record and entry(record, "piped", bool)
    digests = texts(record, "digests") if "digests" in record else ()
    return SavedGame(path, last_written(path), setup, tuple(plays), stand_ins, piped, digests, game)
