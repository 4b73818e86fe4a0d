"""The benchmark's arithmetic, on made-up timings. No speed is asserted."""

import importlib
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


def test_a_machine_that_slows_down_midway_slows_both_rows_alike(speed):
    paces = iter([2, 2, 2, 2, 1, 1])
    timers = [lambda: (3 * next(paces), ""), lambda: (next(paces), "")]
    ours, theirs = speed.timing.in_turns(timers, 3)
    assert (ours.samples, theirs.samples) == ((6, 6, 3), (2, 2, 1))


def test_the_copy_that_cuda_is_compared_with_runs_on_a_cpu(speed, monkeypatch):
    devices = importlib.import_module("speed.devices")
    monkeypatch.setattr(devices, "ON_A_GPU", 8)
    monkeypatch.setattr("torch.cuda.synchronize", lambda: None)
    assert devices.device_copy(None, "cpu").work() == 8 * devices.STEPS_A_CALL
