"""Measure ninetynine and its peers in one run. A whole run rewrites the tables in docs/speed.md."""

import argparse
import multiprocessing
import os
import pkgutil
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from typing import Any

import psutil
from speed import report
from speed.rows import ROWS, Row, with_references
from speed.timing import FULL, QUICK, Effort

_ONE_THREAD = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "VECLIB_MAXIMUM_THREADS": "1",
    "JAX_PLATFORMS": "cpu",
    "PYGAME_HIDE_SUPPORT_PROMPT": "1",
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--only", nargs="+", choices=ROWS, metavar="ROW", help=f"any of: {' '.join(ROWS)}"
    )
    parser.add_argument("--quick", action="store_true", help="fewer sizes and shorter timings")
    parser.add_argument("--write", action="store_true", help="rewrite the page after a quick run")
    parser.add_argument("--hardware", default=report.hardware(), help="how the page names it")
    arguments = parser.parse_args()
    if arguments.write and arguments.only:
        parser.error("The page shows one whole run, so --write cannot go with --only.")

    os.environ.update(_ONE_THREAD)
    effort = QUICK if arguments.quick else FULL
    results = {}
    busy = machine_is_busy()
    try:
        for name in with_references(arguments.only or ROWS):
            print(f"{name} ...", end=" ", file=sys.stderr, flush=True)
            began = time.perf_counter()
            results[name] = measure_in_new_process(ROWS[name], effort)
            print(f"{time.perf_counter() - began:.0f} s", file=sys.stderr)
    except ModuleNotFoundError as error:
        sys.exit(
            f"\nThis row needs {error.name}. Run it through `make bench`, which installs that."
        )
    except KeyboardInterrupt:
        sys.exit("\nStopped, and the page is as it was. --only runs the rows that are left.")
    finally:
        print("\n\n".join(filter(None, report.tables(results).values())))
    if busy:
        print(f"\n{report.BUSY}")
    if arguments.write or not (arguments.quick or arguments.only):
        report.write_page(results, report.conditions_of(effort, arguments.hardware, busy))
        print(f"\nRewrote {report.PAGE} and its chart.")


def machine_is_busy() -> bool:
    """Whether less than a core and a half is idle, of the two that the rows need."""
    idle = [100 - used for used in psutil.cpu_percent(interval=0.5, percpu=True)]
    return sum(idle) < 75 * min(len(idle), 2)


def measure_in_new_process(row: Row, effort: Effort) -> Any:
    """So that no library's threads or memory are there when the next is timed."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(_measure, row, effort).result()


def _measure(row: Row, effort: Effort) -> Any:
    # Pinned before the library is imported, since thread pools size themselves then.
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-row.cores :])
    return pkgutil.resolve_name(f"speed.{row.function}")(effort)


if __name__ == "__main__":
    main()
