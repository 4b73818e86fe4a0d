"""The results as Markdown tables, and their places on the page."""

import os
import platform
import re
from collections.abc import Iterable, Mapping, Sequence
from importlib import metadata
from pathlib import Path

from speed.rows import LAST_RELEASE, ROWS, Row, Side
from speed.timing import FULL, Effort, Timing

PAGE = Path(__file__).resolve().parents[2] / "docs" / "speed.md"
_PACKAGES = "numba", "numpy", "pgx", "jax", "open-spiel", "rlcard", "pettingzoo", "gymnasium"
_HEADER = "what", "measured", "beside", "measured", "times as fast"
BUSY = "Other programs were using the cores, so these figures are not to be trusted."

Results = Mapping[str, Mapping[str, Timing]]  # by row, and then by side


def printed(results: Results, busy: bool) -> str:
    """Every row, with what the page leaves out: the last release, floors and aims."""
    lines = [line for name in results for line in _lines(ROWS[name], results[name])]
    return _table((*_HEADER, "floor", "aim", "reaches"), lines) + f"\n\n{BUSY}" * busy


def write_page(results: Results, conditions: str, page: Path = PAGE) -> None:
    from ninetynine_env.files import write_atomically
    from speed.chart import chart

    tables: dict[str, list[Sequence[str]]] = {ROWS[name].table: [] for name in results}
    for name, timings in results.items():
        current = {label: timing for label, timing in timings.items() if label != LAST_RELEASE}
        tables[ROWS[name].table] += [line[: len(_HEADER)] for line in _lines(ROWS[name], current)]
    blocks = {name: _page_table(lines) for name, lines in tables.items()}
    text = page.read_text(encoding="utf-8")
    for name, block in (blocks | {"run": conditions}).items():
        opening, closing = f"<!-- {name} -->", f"<!-- /{name} -->"
        start, stop = text.index(opening) + len(opening), text.index(closing)
        text = f"{text[:start]}\n{block}\n{text[stop:]}"
    write_atomically(page, text)
    write_atomically(page.parent / "images" / "speed.png", chart(results))


def hardware() -> str:
    listing = Path("/proc/cpuinfo")
    found = re.search(r"model name\s*: (.*)", listing.read_text() if listing.exists() else "")
    return f"{found[1] if found else platform.machine()}, {os.cpu_count()} cores"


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
        f"From one run of `{command}` on: {machine}. A figure with brackets is the median of "
        f"{effort.repeats} timings ({effort.starts} for a start), with the lowest and highest. "
        f"Python {platform.python_version()}, {versions}."
    ) + f"\n\n**{BUSY}**" * busy


def _lines(row: Row, timings: Mapping[str, Timing]) -> list[Sequence[str]]:
    """One for each side that ours stands beside. Only the first repeats ours."""
    ours, *others = (side for side in row.sides if side.label in timings)
    lines: list[Sequence[str]] = []
    left = _cells(ours, timings[ours.label], row.unit)
    for side in others:
        ratio = timings[ours.label].median / timings[side.label].median
        ratio = 1 / ratio if row.unit == "s" else ratio
        right = _cells(side, timings[side.label], "s" * (row.unit == "s"), timings[ours.label].note)
        lines.append((*(("", "") if lines else left), *right, short(ratio), *_verdict(side, ratio)))
    return lines or [(*left, *[""] * 6)]


def _cells(side: Side, timing: Timing, unit: str, said: str = "") -> tuple[str, str]:
    label = side.label if timing.note in ("", said) else f"{side.label}: {timing.note}"
    low, high = min(timing.samples), max(timing.samples)
    spread = f" ({short(low)}–{short(high)})" if len(timing.samples) > 1 else ""
    return label, f"{short(timing.median)}{spread} {unit}".strip()


def _verdict(side: Side, ratio: float) -> tuple[str, str, str]:
    if side.floor is None:
        return "", "", ""
    reached = "aim" if side.aim and ratio >= side.aim else "floor"
    aim = short(side.aim) if side.aim else ""
    return short(side.floor), aim, reached if ratio >= side.floor else "**neither**"


def _page_table(lines: list[Sequence[str]]) -> str:
    width = len(_HEADER) if any(line[2] for line in lines) else 2
    return _table(_HEADER[:width], [line[:width] for line in lines])


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(cells)} |" for cells in (header, *rows)]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]]) if lines[1:] else ""
