"""Seconds from `ninetynine play` to the table on the screen: python benchmarks/table_start.py

It needs a pseudo-terminal, so it runs on Linux and macOS.
"""

import os
import pty
import statistics
import subprocess
import sys
import tempfile
import time

STARTS = 5


def seconds_to_table(environment: dict[str, str]) -> tuple[float, float]:
    """By the clock, and of processor time."""
    screen, terminal = pty.openpty()
    command = [sys.executable, "-m", "ninetynine_cli", "play", "--computer", "expert"]
    with tempfile.TemporaryDirectory() as data:
        environment = os.environ | environment | {"NINETYNINE_DATA_DIR": data, "TERM": "xterm"}
        used = sum(os.times()[2:4])
        began, drawn = time.perf_counter(), b""
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
        with subprocess.Popen(command, env=environment, **streams) as game:
            os.close(terminal)
            while b"to spare" not in drawn:
                drawn += os.read(screen, 65536)
            seconds = time.perf_counter() - began
            game.kill()
    os.close(screen)
    return seconds, sum(os.times()[2:4]) - used


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as cache:
        own_cache = {"NUMBA_CACHE_DIR": cache}
        first = seconds_to_table(own_cache)
        starts = [seconds_to_table(own_cache) for _ in range(STARTS)]
    later = [statistics.median(column) for column in zip(*starts, strict=True)]
    for name, (clock, processor) in (("first start", first), (f"median of {STARTS} later", later)):
        print(f"{name}: {clock:.1f} s, with {processor:.1f} s of processor time")
