"""Run each example at its default length, one at a time, and rewrite docs/libraries.md's table.

`make libraries-table` installs the libraries first. Name examples to run only those.
"""

import argparse
import re
import subprocess
import time
from pathlib import Path

from page_table import write_row

ROOT = Path(__file__).resolve().parents[1]
HEAD = [
    "| script | library | tested version | players | time | win rate | 95% interval | games |",
    "|---|---|---|--:|--:|--:|---|--:|",
]
# By script: the library's distribution, and the environment that has it.
EXAMPLES = {
    "sb3_maskable_ppo": ("sb3-contrib", ".venv"),
    "sb3_ppo": ("stable-baselines3", ".venv"),
    "tianshou_dqn": ("tianshou", ".venv-libraries"),
    "torchrl_ppo": ("torchrl", ".venv-libraries"),
    "rllib_selfplay": ("ray", ".venv-rllib"),
}
RESULT = re.compile(r"won ([\d.]+%) \((.+?)\) of ([\d,]+) games")


def measure(name: str) -> list[str]:
    library, venv = EXAMPLES[name]

    def python(*arguments: str) -> str:
        return subprocess.check_output(
            [ROOT / venv / "bin" / "python", *arguments], cwd=ROOT, text=True
        )

    version = python("-c", f"import importlib.metadata as m; print(m.version({library!r}))").strip()
    start = time.perf_counter()
    results = RESULT.findall(python(f"examples/{name}.py"))
    seconds = time.perf_counter() - start
    return [library, version, str(len(results)), f"{seconds:.0f} s", *results[0]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("examples", nargs="*", help=f"any of {', '.join(EXAMPLES)}")
    names = parser.parse_args().examples or EXAMPLES
    if unknown := set(names) - set(EXAMPLES):
        parser.error(f"no example {', '.join(sorted(unknown))}; choose from {', '.join(EXAMPLES)}")
    labels = {name: f"[{name}.py](../examples/{name}.py)" for name in EXAMPLES}
    for name in names:
        write_row(
            "libraries.md", "libraries", HEAD, labels.values(), [labels[name], *measure(name)]
        )


if __name__ == "__main__":
    main()
