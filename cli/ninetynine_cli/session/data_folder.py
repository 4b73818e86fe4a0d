"""The data folder and the settings in it. Trouble becomes a notice, and never stops a game."""

import contextlib
import json
import os
import secrets
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import Any

import platformdirs

from ninetynine_cli.session.setup import MAX_OPPONENTS, SPEEDS, RulesFile, checked_names
from ninetynine_env.errors import NinetyNineError, one_of, whole_number
from ninetynine_env.files import Format, Model, is_file, load_versioned, write_atomically
from ninetynine_env.rules.rules import Rules
from ninetynine_env.text import printable

SETTINGS = Format("settings file", 1, "ninetynine-settings")
THEMES = "dark", "light"


@dataclass
class Settings:
    opponents: int = 1
    computer: str = "medium"
    speed: str = "normal"
    rules: Rules = field(default_factory=Rules)
    counter: bool = False
    rules_file: RulesFile | None = None
    humans: tuple[str, ...] = ()
    theme: str = "dark"

    def __post_init__(self) -> None:
        self.humans = checked_names(self.humans)
        whole_number("opponents", self.opponents, 0, MAX_OPPONENTS)
        self.theme = one_of("theme", self.theme, THEMES)
        self.speed = one_of("speed", self.speed, SPEEDS)


class DataFolder:
    """Each game has files of its own here, so several can be open at once."""

    def __init__(self, path: Path | None = None) -> None:
        named = os.environ.get("NINETYNINE_DATA_DIR")
        usual = platformdirs.user_data_path("ninetynine", appauthor=False)
        self.path = (path or Path(named or usual)).expanduser().absolute()
        self._notices: list[str] = []
        self._warned = False

    def settings(self) -> Settings:
        return self.load(self.path / "settings.json", Settings, SETTINGS) or Settings()

    def remember(self, **choices: Any) -> None:
        """Change only these settings, so that flags and another open game's are left alone."""
        with self.writing():
            write_file(self.path / "settings.json", SETTINGS, replace(self.settings(), **choices))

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

    def load(self, path: Path, model: type[Model], form: Format) -> Model | None:
        """None if the file is missing or damaged. A damaged one is set aside."""
        try:
            return load_versioned(path, model, form, "It") if is_file(path) else None
        except NinetyNineError as error:
            aside = path.with_name(f"{path.name}.{secrets.token_hex(3)}.damaged")
            try:
                path.rename(aside)
            except OSError:
                self.notify(f"The {form.kind} {path} cannot be used, and is ignored. {error}")
            else:
                self.notify(f"A {form.kind} cannot be used, and is set aside as {aside}. {error}")
            return None


def write_file(path: Path, form: Format, content: object) -> None:
    write_atomically(path, json.dumps(form.header | vars(content), default=_plain) + "\n")


def _plain(value: Rules | RulesFile | datetime) -> object:
    if isinstance(value, datetime):
        return value.isoformat()
    return value.to_dict() if isinstance(value, Rules) else vars(value)


def last_written(path: Path) -> datetime:
    return datetime.fromtimestamp(path.stat().st_mtime).astimezone()
