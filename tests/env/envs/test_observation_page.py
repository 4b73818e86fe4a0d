from pathlib import Path

import pytest

from ninetynine_env.core.layouts import v0, v1

PAGE = Path(__file__).parents[3] / "docs" / "environments.md"


def table_of(fields, first=0):
    rows = ["| field | columns | range | meaning |", "|---|---|---|---|"]
    for field in fields:
        start, last = first + field.start, first + field.stop - 1
        columns = f"{start}–{last}" if field.shape else start
        span = f"{field.low:g} to {field.high:g}".replace("-", "−")
        rows.append(f"| `{field.name}` | {columns} | {span} | {field.meaning} |")
    return "\n".join(rows)


TABLES = {
    "version 0": table_of(v0.OBSERVED),
    "version 0 state": table_of(v0.HIDDEN, v0.OBSERVATION_SIZE),
    **{name: table_of(getattr(v1, name)) for name in ("OBSERVED", "CHOICE", "CARD", "PLAY")},
    **{name: table_of(getattr(v1, name)) for name in ("RULES", "HIDDEN")},
}


@pytest.mark.parametrize("table", TABLES.values(), ids=TABLES)
def test_the_docs_list_the_fields_as_the_code_declares_them(table):
    assert f"\n\n{table}\n\n" in PAGE.read_text(encoding="utf-8"), f"Put this in:\n\n{table}"


def test_the_docs_give_the_sizes():
    page = PAGE.read_text(encoding="utf-8")
    assert f"{v0.OBSERVATION_SIZE} float32" in page
    assert f"{v0.STATE_SIZE} float32" in page
    assert f"{v1.TABLE_SIZE} float32, and {v1.CHOICE_SIZE} more for each action" in page
    assert f"these {v1.HIDDEN.size} numbers" in page
