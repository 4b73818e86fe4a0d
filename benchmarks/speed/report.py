"""The results as Markdown tables, and their places on the page."""

import os
import platform
import re
from collections.abc import Iterable, Mapping, Sequence
from importlib import metadata
from pathlib import Path
from typing import Any

from speed.results import LongRun, Size
from speed.rows import LIBRARIES, ROWS, Row
from speed.timing import FULL, Effort, Timing

PAGE = Path(__file__).resolve().parents[2] / "docs" / "speed.md"
_PACKAGES = "numba", "numpy", "pgx", "jax", "open-spiel", "rlcard", "pettingzoo", "gymnasium"
BUSY = "Other programs were using the cores, so these figures are not to be trusted."

Results = Mapping[str, Any]


def tables(results: Results) -> dict[str, str]:
    """By the name of its marker on the page. A table is empty if none of its rows was run."""
    return {
        "libraries": _libraries(results),
        "targets": _targets(results),
        "scaling": _scaling(results.get("scaling", [])),
        "long-run": _long_run(results["long-run"]) if "long-run" in results else "",
    }


def write_page(results: Results, conditions: str, page: Path = PAGE) -> None:
    from ninetynine_env.files import write_atomically
    from speed.chart import chart

    text = page.read_text(encoding="utf-8")
    for name, block in (tables(results) | {"run": conditions}).items():
        opening, closing = f"<!-- {name} -->", f"<!-- /{name} -->"
        start, stop = text.index(opening) + len(opening), text.index(closing)
        text = f"{text[:start]}\n{block}\n{text[stop:]}"
    write_atomically(page.parent / "images" / "speed.png", chart(results))
    write_atomically(page, text)


def hardware() -> str:
    listing = Path("/proc/cpuinfo")
    found = re.search(r"model name\s*: (.*)", listing.read_text() if listing.exists() else "")
    return f"{found[1] if found else platform.machine()}, {os.cpu_count()} cores"


def library_label(name: str) -> str:
    return {"batch": "ninetynine `Batch`", "aec": "ninetynine AEC"}.get(name, ROWS[name].label)


def short(number: float) -> str:
    """Three figures, as in 12.3M."""
    number = float(f"{number:.3g}")
    for size, suffix in (1e9, "G"), (1e6, "M"), (1e3, "k"):
        if number >= size:
            return f"{number / size:g}{suffix}"
    return f"{number:g}"


def conditions_of(effort: Effort, machine: str, busy: bool) -> str:
    versions = ", ".join(f"{name} {metadata.version(name)}" for name in _PACKAGES)
    command = "make bench" if effort == FULL else 'make bench ARGS="--quick --write"'
    return (
        f"From one run of `{command}` on: {machine}. Each figure is the median of "
        f"{effort.repeats} timings ({effort.starts} for a start), with the lowest and highest in "
        "brackets. "
        f"Python {platform.python_version()}, {versions}."
    ) + f"\n\n**{BUSY}**" * busy


def _libraries(results: Results) -> str:
    names = sorted(results.keys() & LIBRARIES, key=lambda name: -results[name].median)
    fastest_ours = results.get("batch")
    rows = [
        (
            library_label(name),
            f"{results[name].games:,}",
            _spread(results[name]),
            f"{short(fastest_ours.median / results[name].median)}×" if fastest_ours else "",
        )
        for name in names
    ]
    return _table(("library", "games at once", "steps/s", "`Batch` is"), rows)


def _targets(results: Results) -> str:
    rows = []
    for name, row in ROWS.items():
        if row.floor is None or not results.keys() >= {name, row.beside or name}:
            continue
        result = results[name]
        parts = result if isinstance(result, dict) else {"": result}
        for part, timing in parts.items():
            label = f"{row.label}: {part}" if part else row.label
            label += f", {timing.games:,} games" if timing.games > 1 else ""
            rows.append((label, f"{_spread(timing)} {row.unit}", *_verdict(row, timing, results)))
    return _table(("four players", "measured", "beside", "floor", "aim", "reaches"), rows)


def _verdict(row: Row, timing: Timing, results: Results) -> tuple[str, str, str, str]:
    assert row.floor is not None
    assert row.aim is not None
    figure, beside, unit = timing.median, "", " s" if row.unit == "s" else ""
    if row.beside:
        reference = results[row.beside].median
        figure, unit = figure / reference, "×"
        beside = f"{short(figure)}× {ROWS[row.beside].label} ({short(reference)})"
    better = 1 if row.aim > row.floor else -1
    reached = sum(better * figure >= better * mark for mark in (row.floor, row.aim))
    verdict = ("**neither**", "floor", "aim")[reached]
    return beside, short(row.floor) + unit, short(row.aim) + unit, verdict


def _scaling(sizes: Sequence[Size]) -> str:
    header = "games", "steps/s", "with `threads=2`", "bytes held a game", "peak memory"
    rows = [
        (
            f"{size.games:,}",
            _spread(size.one_thread),
            _spread(size.two_threads),
            f"{size.held_bytes / size.games:,.0f}",
            f"{short(size.peak_bytes)}B",
        )
        for size in sizes
    ]
    return _table(header, rows)


def _long_run(run: LongRun) -> str:
    return (
        f"Over {short(run.steps)} steps of {run.games:,} games, the resident memory of the process "
        f"went from {run.bytes_before / 1e6:.2f} MB to {run.bytes_after / 1e6:.2f} MB."
    )


def _spread(timing: Timing) -> str:
    return f"{short(timing.median)} ({short(min(timing.samples))}–{short(max(timing.samples))})"


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(cells)} |" for cells in (header, *rows)]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]]) if lines[1:] else ""
