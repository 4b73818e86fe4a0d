"""The choices made at the table, remembered for the next start."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any

from ninetynine_cli.game_setup import MAX_OPPONENTS, SPEEDS, RulesFile
from ninetynine_cli.storage.folder import DataFolder, entry, write_record
from ninetynine_env.errors import one_of, whole_number
from ninetynine_env.rules.rules import Rules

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
