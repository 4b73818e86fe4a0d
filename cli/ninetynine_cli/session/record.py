"""Your record: a result and a replay for each finished game, and what they add up to."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from statistics import fmean
from typing import Any

from ninetynine_agents.bots.catalog import LEVELS
from ninetynine_cli.session.data_folder import DataFolder, entry, last_written, texts, write_record
from ninetynine_env.errors import NinetyNineError, brief, one_of, whole_number
from ninetynine_env.games.game import Replay
from ninetynine_env.text import printable

OUTCOMES = ("won", "lost", "drawn", "given up")
ID_TIME = "%Y%m%d-%H%M%S"  # a game's id starts with when it began
_KIND = "result"


@dataclass(frozen=True)
class FinishedGame:
    opponents: tuple[str, ...]
    rules: str
    outcome: str
    place: int | None  # from 1; none unless it was won or lost
    ended: datetime
    replay: Path

    @property
    def num_players(self) -> int:
        return len(self.opponents) + 1


def save_replay(folder: DataFolder, game_id: str, replay: Replay) -> Path:
    path = _replay_path(folder, game_id)
    replay.save(path)
    return path


def add_to_record(
    folder: DataFolder, game_id: str, opponents: Sequence[str], replay: Replay, outcome: str
) -> None:
    """Adding one game twice counts it once."""
    result = {"opponents": opponents, "rules": replay.rules.name, "outcome": outcome}
    details = {"place": _your_place(replay), "ended": datetime.now().astimezone().isoformat()}
    write_record(folder.path / "record" / f"{game_id}.json", _KIND, result | details)


def load_record(folder: DataFolder) -> list[FinishedGame]:
    """In the order in which the games ended."""
    games = (_load(folder, path) for path in folder.files("record"))
    return sorted(filter(None, games), key=lambda game: game.ended)


def _your_place(replay: Replay) -> int | None:
    gone_out = [seat for move in replay.moves for seat in move.gone_out]
    if 0 in gone_out:
        return len(replay.names) - gone_out.index(0)
    return 1 if replay.winner == 0 else None


def _load(folder: DataFolder, path: Path) -> FinishedGame | None:
    def parse(record: dict[str, Any]) -> FinishedGame:
        opponents = tuple(map(printable, texts(record, "opponents")))
        outcome = one_of("outcome", record.get("outcome"), OUTCOMES)
        replay, place = _replay_path(folder, path.stem), record.get("place")
        if "place" not in record:
            place = _unrecorded_place(folder, outcome, len(opponents) + 1, replay)
        return FinishedGame(
            opponents,
            printable(entry(record, "rules", str)),
            outcome,
            None if place is None else whole_number("place", place, 1, len(opponents) + 1),
            _time(entry(record, "ended", str)) if "ended" in record else _began(path),
            replay,
        )

    return folder.read(path, _KIND, parse)


def _unrecorded_place(folder: DataFolder, outcome: str, players: int, replay: Path) -> int | None:
    """Version 0.1.0 did not write places down."""
    if outcome != "lost" or players == 2:
        return {"won": 1, "lost": 2}.get(outcome)
    try:
        return _your_place(Replay.load(replay))
    except NinetyNineError as error:
        folder.notify(f"Your place in one game is unknown. {error}")
        return None


def _time(text: str) -> datetime:
    try:
        return datetime.fromisoformat(text).astimezone()
    except (ValueError, OverflowError, OSError):
        raise NinetyNineError(f'"ended" is not a date: {brief(text)}.') from None


def _began(path: Path) -> datetime:
    """The nearest thing to an end that version 0.1.0 kept."""
    try:
        return datetime.strptime(path.stem.rpartition("-")[0], ID_TIME).astimezone()
    except (ValueError, OverflowError, OSError):  # it has been renamed
        return last_written(path)


def _replay_path(folder: DataFolder, game_id: str) -> Path:
    return folder.path / "games" / f"{game_id}.json"


_RECENT = 5


@dataclass(frozen=True)
class LevelRecord:
    """Your games against one set of opponents, at one table size, under one set of rules."""

    level: str
    num_players: int
    rules: str
    games: list[FinishedGame]

    @property
    def outcomes(self) -> Counter[str]:
        return Counter(game.outcome for game in self.games)

    @property
    def mean_place(self) -> float | None:
        places = [game.place for game in self.games if game.place is not None]
        return fmean(places) if places else None


@dataclass(frozen=True)
class Promotion:
    level: str
    words: str


def level_records(games: Sequence[FinishedGame]) -> list[LevelRecord]:
    groups: dict[tuple[str, int, str], list[FinishedGame]] = defaultdict(list)
    for game in games:
        groups[_group_of(game)].append(game)
    order = sorted(groups, key=lambda key: (key[2] != "standard", _easiest_first(key[0]), key))
    return [LevelRecord(*key, groups[key]) for key in order]


def winning_streaks(games: Sequence[FinishedGame]) -> tuple[int, int]:
    """The wins in a row up to the latest game, and the most ever."""
    runs = itertools.groupby(game.outcome == "won" for game in games)
    lengths = [0, *(sum(run) for _, run in runs)]
    return lengths[-1], max(lengths)


def promotion(games: Sequence[FinishedGame]) -> Promotion | None:
    """The next level, if the latest game was a win that earns it."""
    if not games or games[-1].outcome != "won":
        return None
    level, players, _ = group = _group_of(games[-1])
    recent = [game for game in games if _group_of(game) == group][-_RECENT:]
    wins = sum(game.outcome == "won" for game in recent)
    if level not in LEVELS[:-1] or wins < (3 if players == 2 else 2):
        return None
    harder = LEVELS[LEVELS.index(level) + 1]
    return Promotion(harder, f"{wins} wins in {len(recent)} games against {level}. Try {harder}?")


def _group_of(game: FinishedGame) -> tuple[str, int, str]:
    level = " + ".join(sorted(set(game.opponents), key=_easiest_first))
    return level, game.num_players, game.rules


def _easiest_first(level: str) -> tuple[int, str]:
    return LEVELS.index(level) if level in LEVELS else len(LEVELS), level
