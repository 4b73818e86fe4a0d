"""Seconds from starting Python to the end of the first step."""

import os
import subprocess
import sys
import tempfile
import time

from speed.timing import Effort, Timing

# Each leaves at once, so that the time to shut Python down is not counted.
_SCRIPT = "import os, gymnasium, ninetynine_env as n; {}; os._exit(0)"
_FIRST_STEPS = {
    "`Batch`": "b = n.Batch(1024, 4); b.observe(); b.step(b.random_actions())",
    "AEC": "e = n.env(4); e.reset(); e.step(e.last()[0]['action_mask'].argmax())",
    "Gymnasium": (
        "e = gymnasium.make('NinetyNine-v0', opponents=['tactician'] * 3); "
        "e.step(e.reset()[1]['action_mask'].argmax())"
    ),
}


def first_starts(effort: Effort) -> dict[str, Timing]:
    return {
        name: Timing(tuple(_with_empty_cache(step) for _ in range(effort.starts)))
        for name, step in _FIRST_STEPS.items()
    }


def later_starts(effort: Effort) -> dict[str, Timing]:
    return {
        name: Timing(tuple(_seconds(step) for _ in range(1 + effort.starts))[1:])
        for name, step in _FIRST_STEPS.items()
    }


def _with_empty_cache(step: str) -> float:
    with tempfile.TemporaryDirectory() as folder:
        return _seconds(step, NUMBA_CACHE_DIR=folder)


def _seconds(step: str, **environment: str) -> float:
    command, began = [sys.executable, "-c", _SCRIPT.format(step)], time.perf_counter()
    subprocess.run(command, env=os.environ | environment, check=True)
    return time.perf_counter() - began
