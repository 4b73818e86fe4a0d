"""Measure ninetynine and its peers in one run. A whole run rewrites the tables in docs/speed.md."""

import argparse
import os
import sys
import time

import psutil
from speed import report
from speed.processes import RELEASE_FOLDER, RowError, measure
from speed.rows import ON_DEVICES, ROWS
from speed.timing import FULL, QUICK

_ONE_THREAD = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "VECLIB_MAXIMUM_THREADS": "1",
    "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
    "PYGAME_HIDE_SUPPORT_PROMPT": "1",
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--only", nargs="+", choices=ROWS, metavar="ROW", help=f"any of: {' '.join(ROWS)}"
    )
    parser.add_argument("--quick", action="store_true", help="fewer sizes and shorter timings")
    parser.add_argument("--gpu", action="store_true", help="only the rows on devices, CUDA too")
    parser.add_argument("--write", action="store_true", help="rewrite the page after a quick run")
    parser.add_argument("--hardware", default=report.hardware(), help="how the page names it")
    arguments = parser.parse_args()
    is_part = arguments.only or arguments.gpu
    if arguments.write and is_part:
        parser.error("The page shows one whole run, so --write cannot go with --only or --gpu.")
    whole = [name for name, row in ROWS.items() if row.table != "cuda"]
    if not RELEASE_FOLDER.exists():
        print(
            "The last release is not installed, so it is left out. `make bench` installs it from "
            "the git history, which a shallow clone gets with `git fetch --unshallow`.",
            file=sys.stderr,
        )

    os.environ.update(_ONE_THREAD)
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # pip has compiled the peers' modules
    effort, busy = QUICK if arguments.quick else FULL, machine_is_busy()
    results, failed = {}, []
    try:
        for name in arguments.only or (ON_DEVICES if arguments.gpu else whole):
            print(f"{name} ...", end=" ", file=sys.stderr, flush=True)
            began = time.perf_counter()
            try:
                results[name] = measure(ROWS[name], effort)
            except RowError:
                failed.append(name)
            print(f"{time.perf_counter() - began:.0f} s", file=sys.stderr)
    except KeyboardInterrupt:
        print(f"\n{report.printed(results, busy)}")
        sys.exit("Stopped, and the page is as it was. --only or --quick makes a shorter run.")
    print(report.printed(results, busy))
    if results and (arguments.write or not (arguments.quick or is_part)):
        report.write_page(results, report.conditions_of(effort, arguments.hardware, busy))
        print(f"\nRewrote {report.PAGE} and its chart.")
    if failed:
        sys.exit(f"These rows failed, as shown above, and are left out: {' '.join(failed)}")


def machine_is_busy() -> bool:
    """Whether less than a core and a half is idle, of the two that the rows need."""
    idle = [100 - used for used in psutil.cpu_percent(interval=0.5, percpu=True)]
    return sum(idle) < 75 * min(len(idle), 2)


if __name__ == "__main__":
    main()
