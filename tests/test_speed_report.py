"""The benchmark's arithmetic, on made-up timings. No speed is asserted."""

import importlib
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.fixture
def speed(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    importlib.import_module("speed.report")
    return importlib.import_module("speed")


def verdicts(speed, results):
    lines = speed.report.printed(results, busy=False).splitlines()[2:]
    return [line.split("|")[-2].strip() for line in lines]


@pytest.mark.parametrize(("ours", "verdict"), [(59, "**neither**"), (60, "floor"), (90, "aim")])
def test_a_ratio_is_judged_by_the_medians(speed, ours, verdict):
    timing, label = speed.timing.Timing, speed.rows.ROWS["history"].ours.label
    timings = {label: timing((0, ours, 9999)), "without": timing((1, 100, 101))}
    assert verdicts(speed, {"history": timings}) == [verdict]


@pytest.mark.parametrize(("ours", "verdict"), [(5, "**neither**"), (3, "floor"), (2, "aim")])
def test_a_shorter_start_is_the_better_one(speed, ours, verdict):
    labels = [side.label for side in speed.rows.ROWS["table"].sides]
    timings = dict(zip(labels, map(speed.timing.Timing, [(ours,), (4,)]), strict=True))
    assert verdicts(speed, {"table": timings}) == [verdict]


def test_rewriting_the_page_replaces_its_figures_and_keeps_its_prose(speed, tmp_path):
    page, timing = Path(shutil.copy(speed.report.PAGE, tmp_path)), speed.timing.Timing((123_456,))
    rows = speed.rows.ROWS
    results = {name: {side.label: timing for side in rows[name].sides} for name in rows}
    for conditions in "By hand.", "On an abacus.":
        speed.report.write_page(results, conditions, page)
    text = page.read_text(encoding="utf-8")
    assert "<!-- run -->\nOn an abacus.\n<!-- /run -->" in text
    assert text.count("| RLCard UNO |") == text.count("| RLCard UNO | 123k | 1 |\n") == 1
    assert "not equal work" in text
    assert "floor" not in text
    assert f"| {speed.rows.FIRST_RELEASE}" not in text
    assert (tmp_path / "images" / "speed.png").read_bytes().startswith(b"\x89PNG")


def test_a_machine_that_slows_down_midway_slows_both_rows_alike(speed):
    paces = iter([2, 2, 2, 2, 1, 1])
    timers = [lambda: (3 * next(paces), ""), lambda: (next(paces), "")]
    ours, theirs = speed.timing.in_turns(timers, 3)
    assert (ours.samples, theirs.samples) == ((6, 6, 3), (2, 2, 1))
