"""The record: a replay of each finished game, a result for each person, and what they add up to."""

import itertools
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from ninetynine_agents.bots.catalog import LEVELS
from ninetynine_cli.session.data_folder import DataFolder, last_written, write_file
from ninetynine_cli.session.setup import MAX_OPPONENTS, YOU, is_built_in, person_key
from ninetynine_env.errors import NinetyNineError, one_of, whole_number
from ninetynine_env.files import Format
from ninetynine_env.games.game import Replay
from ninetynine_env.text import printable

RESULT = Format("result file", 2, "ninetynine-result")
OUTCOMES = ("won", "lost", "drawn", "given up")
ID_TIME = "%Y%m%d-%H%M%S"  # a game's id starts with when it began
_RECENT = 5


@dataclass
class ResultFile:
    """Release 0.1 wrote neither `place` nor `ended`. Version 2 adds `name` and `seat`."""

    opponents: tuple[str, ...]
    rules: str
    outcome: str
    place: int | None = None
    ended: datetime | None = None
    name: str = YOU
    seat: int = 0

    def __post_init__(self) -> None:
        whole_number("The number of opponents", len(self.opponents), 1, MAX_OPPONENTS)
        self.outcome = one_of("outcome", self.outcome, OUTCOMES)
        if self.place is not None:
            whole_number("place", self.place, 1, len(self.opponents) + 1)
        try:
            self.ended = self.ended and self.ended.astimezone()
        except (OverflowError, OSError):
            raise NinetyNineError(f"No game ended on {self.ended}.") from None


class Bracket(NamedTuple):
    """What games share if they are counted together."""

    level: str
    num_players: int
    rules: str


@dataclass(frozen=True)
class FinishedGame:
    opponents: tuple[str, ...]
    rules: str
    outcome: str
    place: int | None  # from 1; none unless it was won or lost
    ended: datetime
    replay: Path
    name: str = YOU

    @property
    def bracket(self) -> Bracket:
        level = " + ".join(sorted(set(self.opponents), key=_easiest_first))
        return Bracket(level, len(self.opponents) + 1, self.rules)


def replay_path(folder: DataFolder, name: str) -> Path:
    return folder.path / "games" / name


def add_to_record(
    folder: DataFolder, file_name: str, people: Sequence[str], bots: Sequence[str], replay: Replay
) -> None:
    """Adding one game twice counts it once."""
    ended = datetime.now()
    for seat, name in enumerate(people):
        others = (own + " (a person)" * is_built_in(own) for own in people if own != name)
        place = _place(replay, seat)
        unfinished = "drawn" if replay.truncated else "given up"
        outcome = "won" if replay.winner == seat else unfinished if place is None else "lost"
        result = ResultFile((*others, *bots), replay.rules.name, outcome, place, ended, name, seat)
        path = folder.path / "record" / file_name
        form = replace(RESULT, version=1) if (name, seat) == (YOU, 0) else RESULT
        write_file(path.with_name(f"{path.stem}{_seat_mark(seat)}json"), form, result)


def _seat_mark(seat: int) -> str:
    return f".seat-{seat}." if seat else "."


def load_record(folder: DataFolder) -> list[FinishedGame]:
    """In the order in which the games ended."""
    games = []
    for path in folder.files("record"):
        if result := folder.load(path, ResultFile, RESULT):
            replay = replay_path(folder, path.name.replace(_seat_mark(result.seat), "."))
            opponents, rules = tuple(map(printable, result.opponents)), printable(result.rules)
            place = result.place or _unrecorded_place(folder, result, replay)
            ended = result.ended or _began(path)
            name = printable(result.name)
            games.append(FinishedGame(opponents, rules, result.outcome, place, ended, replay, name))
    return sorted(games, key=lambda game: game.ended)


def _place(replay: Replay, seat: int) -> int | None:
    gone_out = [own for move in replay.moves for own in move.gone_out]
    if seat in gone_out:
        return len(replay.names) - gone_out.index(seat)
    return 1 if replay.winner == seat else None


def _unrecorded_place(folder: DataFolder, result: ResultFile, replay: Path) -> int | None:
    if result.outcome != "lost" or len(result.opponents) == 1:
        return {"won": 1, "lost": 2}.get(result.outcome)
    try:
        return _place(Replay.load(replay), 0)
    except NinetyNineError as error:
        folder.notify(f"Your place in one game is unknown. {error}")
        return None


def _began(path: Path) -> datetime:
    try:
        return datetime.strptime(path.stem.rpartition("-")[0], ID_TIME).astimezone()
    except (ValueError, OverflowError, OSError):  # it has been renamed
        return last_written(path)


def by_person(games: Sequence[FinishedGame]) -> dict[str, list[FinishedGame]]:
    """By each name's `person_key`."""
    groups = defaultdict(list)
    for game in games:
        groups[person_key(game.name)].append(game)
    return dict(sorted(groups.items(), key=lambda group: (group[0] != person_key(YOU), group[0])))


def latest_replays(games: Sequence[FinishedGame]) -> list[Path]:
    """In the order in which `stats` numbers them."""
    return list(dict.fromkeys(game.replay for game in reversed(games)))


def by_bracket(games: Sequence[FinishedGame]) -> dict[Bracket, list[FinishedGame]]:
    """The standard rules first, and the easiest level first."""
    groups = defaultdict(list)
    for game in games:
        groups[game.bracket].append(game)
    order = sorted(
        groups, key=lambda key: (key.rules != "standard", _easiest_first(key.level), key)
    )
    return {bracket: groups[bracket] for bracket in order}


def winning_streaks(games: Sequence[FinishedGame]) -> tuple[int, int]:
    """The wins in a row up to the latest game, and the most ever."""
    runs = itertools.groupby(game.outcome == "won" for game in games)
    lengths = [0, *(sum(run) for _, run in runs)]
    return lengths[-1], max(lengths)


class Promotion(NamedTuple):
    level: str
    words: str


def promotion(games: Sequence[FinishedGame]) -> Promotion | None:
    """The next level, if the latest game was a win that earns it."""
    if not games or games[-1].outcome != "won":
        return None
    level, players, _ = bracket = games[-1].bracket
    recent = by_bracket(games)[bracket][-_RECENT:]
    wins = sum(game.outcome == "won" for game in recent)
    if level not in LEVELS[:-1] or wins < (3 if players == 2 else 2):
        return None
    harder = LEVELS[LEVELS.index(level) + 1]
    return Promotion(harder, f"{wins} wins in {len(recent)} games against {level}. Try {harder}?")


def _easiest_first(level: str) -> tuple[int, str]:
    return LEVELS.index(level) if level in LEVELS else len(LEVELS), level
