"""Games in progress. A save is a seed and the plays so far, locked by the game that uses it."""

import contextlib
import secrets
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import Self

import filelock

from ninetynine_cli.session.data_folder import DataFolder, last_written, write_file
from ninetynine_cli.session.narration import lives_words
from ninetynine_cli.session.record import ID_TIME, add_to_record, replay_path
from ninetynine_cli.session.setup import (
    RulesFile,
    Setup,
    checked_names,
    label_of,
    opponents_words,
    seat_labels,
)
from ninetynine_env.errors import NinetyNineError, whole_number
from ninetynine_env.files import Format
from ninetynine_env.games.game import Game, Replay
from ninetynine_env.rules.rules import Rules

# It has room for the most moves that any rules allow.
SAVE = Format("save file", 2, "ninetynine-save", max_bytes=16 * 2**20)


@dataclass
class SaveFile:
    seed: int
    computers: tuple[str, ...]
    allow_other_rules: bool
    rules: Rules
    plays: list[tuple[str, int]]  # each card, and the action that it made
    rules_file: RulesFile | None = None
    stand_ins: list[int] = field(default_factory=list)  # seats whose agent failed to make a play
    piped: bool = False  # whether a script has played in it, which keeps it off the record
    digests: tuple[str, ...] = ()  # of each computer
    generalist: str = "generalist-v1"  # that of the releases which did not write it
    humans: tuple[str, ...] = ()  # new in version 2

    def __post_init__(self) -> None:
        self.humans = checked_names(self.humans)
        self.game()
        for seat in self.stand_ins:
            whole_number(
                "A stand-in's seat", seat, len(self.setup.people), self.setup.num_players - 1
            )

    @property
    def setup(self) -> Setup:
        return Setup(
            self.computers,
            self.rules,
            False,
            self.allow_other_rules,
            self.rules_file,
            self.generalist,
            self.humans,
        )

    def game(self) -> Game:
        game = Game(self.setup.num_players, self.rules, self.seed)
        people = len(self.setup.people)
        for number, (card, action) in enumerate(self.plays, 1):
            if not any(game.lives[:people]):
                raise NinetyNineError(f"Play {number} comes after you were out.")
            game.play(action, card)
        return game


class SavedGame:
    """One game's file, and a lock to hold while it is open. The system drops a dead one's lock."""

    content: SaveFile  # once it is made or claimed

    def __init__(self, folder: DataFolder, path: Path) -> None:
        self._folder, self.path = folder, path
        self._lock = filelock.FileLock(path.with_suffix(".lock"), timeout=0, thread_local=False)
        self.written: datetime | None = None  # None unless the file holds the latest play
        self.replay_path: Path | None = None  # once the game is over

    def __str__(self) -> str:
        save = self.content
        lives = list(map(lives_words, save.game().lives))
        named = (f"{name} ({own})" for name, own in zip(save.humans, lives, strict=False))
        against = opponents_words(map(label_of, save.computers), save.rules.name)
        standing = ", ".join(named) or f"{lives[0]} left"
        return f"{self.written:%Y-%m-%d %H:%M}, {standing} {against}".strip()

    @classmethod
    def new(cls, folder: DataFolder, setup: Setup, seed: int) -> Self:
        name = f"{datetime.now():{ID_TIME}}-{secrets.token_hex(3)}.json"
        saved = cls(folder, folder.path / "saves" / name)
        saved.content = SaveFile(
            seed,
            setup.computers,
            setup.allow_other_rules,
            setup.rules,
            [],
            setup.rules_file,
            generalist=setup.generalist,
            humans=setup.humans,
        )
        return saved

    def claim(self) -> Self:
        """The game locked, and read afresh, since another window may have played on."""
        saved = type(self)(self._folder, self.path)
        if not saved.lock():
            raise NinetyNineError("That game is now open in another window. Close it there first.")
        content = self._folder.load(self.path, SaveFile, SAVE)
        if content is None:
            saved.unlock()
            raise NinetyNineError("That game has ended in another window.")
        # Release 0.2, which kept no digests, let a policy of version 1 play any rules.
        content.allow_other_rules |= not (content.digests or content.humans)
        saved.content, saved.written = content, last_written(self.path)
        return saved

    def check_opponents(self, digests: tuple[str, ...]) -> None:
        """Note who they are, or refuse others than those with whom the game began."""
        save = self.content
        for source, was, now in zip(save.computers, save.digests, digests, strict=False):
            if was != now:
                raise NinetyNineError(
                    f"{source} has changed since the game was saved. Put it back as it was, or "
                    "start a new game."
                )
        save.digests = digests

    def write(self) -> None:
        self.written = None
        with self._folder.writing():
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self.lock()
            write_file(
                self.path, replace(SAVE, version=1 + bool(self.content.humans)), self.content
            )
            self.written = last_written(self.path)

    def finish(self, replay: Replay) -> None:
        """Move the game to the record. The save goes last, so a kill in between loses nothing."""
        people = self.content.setup.people
        bots = [
            label_of(source) + " (with a stand-in)" * (seat in self.content.stand_ins)
            for seat, source in enumerate(self.content.computers, len(people))
        ]
        with self._folder.writing():
            replay.save(path := replay_path(self._folder, self.path.name))
            if not self.content.piped:
                add_to_record(self._folder, self.path.name, people, bots, replay)
            self.replay_path = path
            self._discard()

    def give_up(self) -> None:
        """It goes in the record only if a person played a card."""
        names = list(map(str, seat_labels(self.content.setup)))
        replay = self.content.game().replay(names)
        if any(move.seat < len(self.content.setup.people) for move in replay.moves):
            self.finish(replay)
        else:
            self._discard()

    def lock(self) -> bool:
        """False if another game holds it. Where nothing can be locked, nobody does."""
        try:
            if not self._lock.is_locked:
                self._lock.acquire()
        except filelock.Timeout:
            return False
        except (OSError, NotImplementedError):
            pass
        return True

    def unlock(self) -> None:
        if self._lock.is_locked:
            self._lock.release()
            if not self.path.exists():
                with contextlib.suppress(OSError):
                    Path(self._lock.lock_file).unlink()

    def _discard(self) -> None:
        with self._folder.writing():
            self.path.unlink(missing_ok=True)
        self.written = None
        self.unlock()


def saved_games(folder: DataFolder) -> list[SavedGame]:
    """Those that no game has open, latest first."""
    found = []
    for path in folder.files("saves"):
        with contextlib.suppress(NinetyNineError):
            found.append(SavedGame(folder, path).claim())
            found[-1].unlock()
    return sorted(found, key=lambda saved: saved.written or datetime.min, reverse=True)
