"""The data folder and the settings in it. Trouble becomes a notice, and never stops a game."""

import contextlib
import json
import os
import secrets
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import Any, TypeVar

import platformdirs

from ninetynine_cli.session.setup import MAX_OPPONENTS, SPEEDS, RulesFile
from ninetynine_env.errors import NinetyNineError, brief, one_of, whole_number
from ninetynine_env.files import check_format_version, is_file, read_json, write_atomically
from ninetynine_env.rules.rules import Rules
from ninetynine_env.text import printable

FORMAT_VERSION = 1
MAX_BYTES = 16 * 2**20  # room for the most moves that any rules allow
Content = TypeVar("Content")


class DataFolder:
    def __init__(self, path: Path | None = None) -> None:
        named = os.environ.get("NINETYNINE_DATA_DIR")
        usual = platformdirs.user_data_path("ninetynine", appauthor=False)
        self.path = (path or Path(named or usual)).expanduser().absolute()
        self._notices: list[str] = []
        self._warned = False

    def notify(self, words: str) -> None:
        if printable(words) not in self._notices:
            self._notices.append(printable(words))

    def take_notices(self) -> list[str]:
        notices, self._notices = self._notices, []
        return notices

    @contextlib.contextmanager
    def writing(self) -> Iterator[None]:
        """Skip the rest of the block if the folder cannot be written, and warn the first time."""
        try:
            yield
        except OSError as error:
            if not self._warned:
                self._warned = True
                self.notify(
                    f"Cannot write to {self.path} ({error.strerror}), so games and choices are "
                    "not saved. Set NINETYNINE_DATA_DIR to use another folder."
                )

    def files(self, subfolder: str) -> list[Path]:
        folder = self.path / subfolder
        try:
            return sorted(path for path in folder.iterdir() if path.suffix == ".json")
        except (FileNotFoundError, NotADirectoryError):
            return []
        except OSError as error:
            self.notify(f"Cannot read {folder} ({error.strerror}), so its games are left out.")
            return []

    def read(
        self, path: Path, kind: str, parse: Callable[[dict[str, Any]], Content]
    ) -> Content | None:
        """A file's content, or None if it is missing or damaged. A damaged one is set aside."""
        if not is_file(path):
            return None
        try:
            record = read_json(path, kind, MAX_BYTES)
            if not isinstance(record, dict) or record.get("format") != f"ninetynine-{kind}":
                raise NinetyNineError(f'It lacks "format": "ninetynine-{kind}".')
            check_format_version(f"{kind} file", record.get("version"), FORMAT_VERSION)
            return parse(record)
        except NinetyNineError as error:
            self._set_aside(path, kind, str(error).replace(str(path), "It"))
            return None

    def _set_aside(self, path: Path, kind: str, cause: str) -> None:
        aside = path.with_name(f"{path.name}.{secrets.token_hex(3)}.damaged")
        try:
            path.rename(aside)
        except OSError:
            self.notify(f"The {kind} file {path} cannot be used, and is ignored. {cause}")
        else:
            self.notify(f"A {kind} file cannot be used, and is set aside as {aside}. {cause}")


def write_record(path: Path, kind: str, content: dict[str, Any]) -> None:
    record = {"format": f"ninetynine-{kind}", "version": FORMAT_VERSION, **content}
    write_atomically(path, json.dumps(record) + "\n")


def last_written(path: Path) -> datetime:
    return datetime.fromtimestamp(path.stat().st_mtime).astimezone()


def entry(record: dict[str, Any], key: str, kind: type) -> Any:
    value = record.get(key)
    if type(value) is not kind:
        raise NinetyNineError(f'"{key}" is missing or of the wrong kind: {brief(value)}.')
    return value


def texts(record: dict[str, Any], key: str) -> tuple[str, ...]:
    values = entry(record, key, list)
    if not values or not all(isinstance(value, str) for value in values):
        raise NinetyNineError(f'"{key}" must be a list of texts, not {brief(values)}.')
    return tuple(values)


_FILE, _KIND = "settings.json", "settings"


@dataclass(frozen=True)
class Preferences:
    opponents: int = 1
    computer: str = "medium"
    speed: str = "normal"
    rules: Rules = field(default_factory=Rules)
    counter: bool = False
    rules_file: RulesFile | None = None


def load_preferences(folder: DataFolder) -> Preferences:
    return folder.read(folder.path / _FILE, _KIND, _parse) or Preferences()


def remember(folder: DataFolder, **choices: Any) -> None:
    """Change only these, so that flags and another open game's choices are left alone."""
    chosen = replace(load_preferences(folder), **choices)
    with folder.writing():
        content = vars(chosen) | rules_entries(chosen.rules, chosen.rules_file)
        write_record(folder.path / _FILE, _KIND, content)


def rules_entries(rules: Rules, file: RulesFile | None) -> dict[str, Any]:
    return {"rules": rules.to_dict(), "rules_file": file and asdict(file)}


def rules_file_in(record: dict[str, Any]) -> RulesFile | None:
    if record.get("rules_file") is None:
        return None
    file = entry(record, "rules_file", dict)
    lives = None if file.get("lives") is None else entry(file, "lives", int)
    return RulesFile(entry(file, "path", str), lives)


def _parse(record: dict[str, Any]) -> Preferences:
    return Preferences(
        whole_number("opponents", record.get("opponents"), 1, MAX_OPPONENTS),
        entry(record, "computer", str),
        one_of("speed", record.get("speed"), SPEEDS),
        Rules.from_dict(entry(record, "rules", dict)),
        entry(record, "counter", bool),
        rules_file_in(record),
    )
