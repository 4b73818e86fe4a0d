"""What all results share: their fields, their JSON file, and rows as CSV and Markdown."""

import csv
import dataclasses
import functools
import io
import json
import os
import platform
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from importlib import metadata
from typing import Any, ClassVar, TypeAlias

from ninetynine_env.errors import NinetyNineError, brief
from ninetynine_env.files import (
    FileKind,
    Format,
    PathLike,
    load_versioned,
    read_json,
    validate,
    write_output,
)
from ninetynine_env.mix import Mix
from ninetynine_env.rules.rules import Rules
from ninetynine_env.text import printable

FORMAT_VERSION = 1
MAX_BYTES = 256 * 2**20
_MOST_NAMED = 4  # rule sets of a mix, in a title

_installed = functools.cache(metadata.version)

Rows: TypeAlias = list[list[str]]  # the first is the header


def versions(environment: int = 0) -> dict[str, str | int]:
    return {
        "ninetynine": _installed("ninetynine-env"),
        "environment": environment,
        "observation": environment,
        "python": platform.python_version(),
        "numpy": _installed("numpy"),
        "numba": _installed("numba"),
    }


@dataclass(frozen=True, kw_only=True)
class Evaluation:
    """What the results of `match`, `arena` and `benchmark` share.

    Attributes:
        seed: The seed, given or drawn.
        games: The games played in all.
        truncated: Those that reached the most moves, which nobody won.
        partial: Whether the run was cut short.
        cautions: Sentences on what an entrant's file could not show, such as a Stable-Baselines3
            zip's rules or how its observations were scaled.
        versions: Those of ninetynine, Python, numpy and numba, and of the `environment` and the
            `observation`, which are the highest that any table or entrant needs.
        checkpoint: For a partial result, the counts from which its run can go on.
    """

    FORMAT: ClassVar[str]

    seed: int
    games: int
    truncated: int
    partial: bool
    cautions: tuple[str, ...] = ()
    versions: dict[str, str | int] = field(default_factory=versions, repr=False)
    checkpoint: dict[str, Any] | None = field(default=None, compare=False, repr=False)

    def to_dict(self) -> dict[str, Any]:
        """The fields as plain data: what `save` writes."""
        record: dict[str, Any] = _format_of(type(self)).header | plain(self)
        long = {key: record.pop(key) for key in ("rules", "checkpoint") if key in record}
        return record | long

    def save(self, path: PathLike) -> None:
        """Write the result as JSON, whole or not at all.

        It replaces only an earlier result of the same function, and if it is partial, only a
        partial one with no more games.
        """
        if would_lose_work(self, path):
            raise NinetyNineError(
                f"{path} holds a result that is finished or further along, which a partial one "
                "does not replace. Choose another path."
            )
        text = json.dumps(self.to_dict(), indent=1, allow_nan=False) + "\n"
        write_output(path, file_kind(type(self)), text)


@dataclass(frozen=True)
class SavedCounts:
    """The counts from which a run goes on. A match that is still in its pilot has only that."""

    run: str = ""
    fingerprints: tuple[str, ...] | None = None  # releases before 0.3 kept none
    snapshots: str = ""  # names the folder of any shards that were under way
    tallies: tuple[dict[str, int | list[int] | list[list[int]]], ...] = ()
    pilot: "SavedCounts | None" = None


@dataclass(frozen=True)
class _Extent:
    games: int
    partial: bool


@dataclass(frozen=True)
class _Resumable:
    seed: int
    checkpoint: SavedCounts | None = None


def would_lose_work(result: Evaluation, path: PathLike) -> bool:
    """Whether the result is partial, and the file holds more than it does, in any version."""
    if not result.partial:
        return False
    try:
        earlier = validate(read_json(path, "result", MAX_BYTES), _Extent)
    except NinetyNineError:  # no result is there
        return False
    return not earlier.partial or earlier.games > result.games


def _format_of(kind: type[Evaluation]) -> Format:
    name = f"{kind.FORMAT.removeprefix('ninetynine-')} result"
    return Format(name, FORMAT_VERSION, kind.FORMAT, MAX_BYTES, "Start the run again.")


def file_kind(kind: type[Evaluation]) -> FileKind:
    return FileKind.json(kind.FORMAT, f"result of {kind.FORMAT.removeprefix('ninetynine-')}")


class Interrupted(KeyboardInterrupt):
    """Ctrl-C stopped a run. `result` holds what was finished, marked as partial."""

    def __init__(self, result: Evaluation) -> None:
        super().__init__()
        self.result = result


class RunError(NinetyNineError):
    """Something stopped a run after it began. `result` holds what was finished, as a partial one.

    It is None if the run had not got as far as the games that count.
    """

    result: Evaluation | None = None


def load_partial(
    source: Evaluation | PathLike | None, kind: type[Evaluation], seed: int | None
) -> tuple[SavedCounts | None, int | None]:
    """The checkpoint of a partial result of this kind, and its seed unless another is given."""
    if source is None:
        return None, seed
    if not isinstance(source, Evaluation | str | os.PathLike):
        raise NinetyNineError(f"resume takes a partial result or its file, not {brief(source)}.")
    name = "That result" if isinstance(source, Evaluation) else os.fspath(source)
    data = source.to_dict() if isinstance(source, Evaluation) else source
    saved = load_versioned(data, _Resumable, _format_of(kind), name)
    if saved.checkpoint is None:
        raise NinetyNineError(f"{name} has no checkpoint: only a partial run can be resumed.")
    return saved.checkpoint, saved.seed if seed is None else seed


def warnings(result: Evaluation) -> list[str]:
    """All that a reader of the figures should be told."""
    lines = [printable(caution) for caution in result.cautions]
    if result.partial:
        lines.append(f"Partial result: the run was stopped after {result.games:,} games.")
    if result.truncated:
        lines.append(
            f"{result.truncated:,} of the games reached the most moves that the rules allow, and "
            "nobody won those."
        )
    return lines


def answer_fields(counts: Iterable[int]) -> dict[str, Any]:
    answers, unreadable, random_plays = map(int, counts)
    rate = unreadable / answers if answers else None
    return {"answers": answers, "unreadable_rate": rate, "random_plays": random_plays}


def play_notes(entrants: Iterable[Any], shown: Callable[[str], str] = str) -> list[str]:
    """Which way each policy played, and how well each language model answered."""
    rows, notes = list(entrants), []
    for sampled in False, True:
        if names := [shown(own.name) for own in rows if own.sampled is sampled]:
            who = f"Each of {', '.join(names)}" if len(names) > 1 else names[0]
            notes.append(f"{who} {way_of_playing(sampled)}.")
    return notes + [
        f"{own.unreadable_rate:.1%} of the {own.answers:,} answers of {shown(own.name)} were "
        f"unreadable, which led to {own.random_plays:,} random plays."
        for own in rows
        if own.answers
    ]


def way_of_playing(sampled: bool) -> str:
    return "draws its plays from its probabilities" if sampled else "always makes its best play"


def plain(value: Any) -> Any:
    if isinstance(value, Rules):
        return value.to_dict()
    if isinstance(value, Mix):
        return {"mix": plain(value.entries), "weights": list(value.weights)}
    if dataclasses.is_dataclass(value):
        return {name: plain(own) for name, own in vars(value).items()}
    return list(map(plain, value)) if isinstance(value, tuple) else value


def rules_name(rules: Rules | Mix) -> str:
    if isinstance(rules, Rules):
        return rules.name
    if len(rules) > _MOST_NAMED:
        return f"a mix of {len(rules):,}"
    return " | ".join(own.name for own in rules.entries)


def span(low: float, high: float) -> str:
    """An interval of rates, with enough digits to show its width."""
    digits = 2 if high - low < 0.005 else 1
    return f"{100 * low:.{digits}f} to {100 * high:.{digits}f}"


def percent(rate: float, low: float, high: float) -> str:
    return f"{rate:.{2 if high - low < 0.005 else 1}%}"


def markdown_table(rows: Sequence[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(map(markdown_text, row))} |" for row in rows]
    return "\n".join([lines[0], "|" + "---|" * len(rows[0]), *lines[1:]])


def markdown_text(text: str) -> str:
    text = re.sub(r"([\\`*_\[\]<>|&~$])", r"\\\1", text)
    return re.sub(r"^(#+|[-+]|\d+[.)])(?= )", lambda hit: f"{hit[0][:-1]}\\{hit[0][-1]}", text)


def csv_text(records: Iterable[dict[str, Any]]) -> str:
    text, rows = io.StringIO(), list(records)
    writer = csv.writer(text, lineterminator="\n")
    writer.writerows(rows[:1])  # the keys
    writer.writerows(map(_never_a_formula, row.values()) for row in rows)
    return text.getvalue()


def _never_a_formula(value: object) -> object:
    risky = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if risky else value
