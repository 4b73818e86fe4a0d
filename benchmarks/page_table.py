"""Replacing one row of a measured table in the docs, so that a stopped run keeps what it has."""

from collections.abc import Iterable
from pathlib import Path

from ninetynine_env.files import write_atomically

DOCS = Path(__file__).resolve().parents[1] / "docs"


def write_row(
    page: str, marker: str, head: list[str], order: Iterable[str], cells: list[str]
) -> None:
    """The table lies between two comments that name `marker`. A row is known by its first cell."""
    start, end = f"<!-- {marker} -->\n", f"<!-- /{marker} -->"
    before, rest = (DOCS / page).read_text(encoding="utf-8").split(start)
    table, after = rest.split(end)
    rows = {line.split("|")[1].strip(): line for line in table.splitlines()}
    rows[cells[0]] = f"| {' | '.join(cells)} |"
    print(rows[cells[0]], flush=True)
    table = "\n".join([*head, *(rows[name] for name in order if name in rows), ""])
    write_atomically(DOCS / page, (before + start + table + end + after).encode())
