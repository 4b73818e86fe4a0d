"""Measure ninetynine and its peers in one run. A whole run rewrites the tables in docs/speed.md."""

import argparse
import os
import sys

import psutil
from speed import report
from speed.processes import measure
from speed.rows import ROWS, with_references
from speed.timing import FULL, QUICK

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
    busy = machine_is_busy()
    try:
        results = measure(with_references(arguments.only or ROWS), effort)
    except ModuleNotFoundError as error:
        sys.exit(
            f"\nThis row needs {error.name}. Run it through `make bench`, which installs that."
        )
    except KeyboardInterrupt:
        sys.exit("\nStopped, and the page is as it was. --only or --quick makes a shorter run.")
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


if __name__ == "__main__":
    main()
