"""Record a release. With its commit installed (0.1 is 50feb1c, 0.2 is 4a0832a), in `tests/`:

    python -m release.saving     # 0.2 only: the samples that its scenarios open
    python -m release.record 0.2

Never run these on later code to make a test pass: the files are what users were promised.
"""

import json
import sys
from pathlib import Path

import gymnasium

from release import scenarios, scenarios_0_2, surface

FOLDER = Path(__file__).parent
RELEASES = {"0.1": scenarios.SCENARIOS, "0.2": scenarios_0_2.SCENARIOS}


def read_traces(folder):
    lines = (line.split(" | ") for line in (folder / "traces.txt").read_text().splitlines())
    return {name: dict(part.split("=") for part in parts.split()) for name, parts in lines}


def main(release):
    lines, folder = [], FOLDER / release
    for name, play in RELEASES[release].items():
        parts = (f"{kind}={value}" for kind, value in scenarios.trace_of(play).items())
        lines.append(f"{name} | {' '.join(parts)}\n")
    (folder / "traces.txt").write_text("".join(lines))
    spec = gymnasium.make(scenarios.ID, opponents=["hoarder"]).spec
    for name, record in [
        ("names.json", {name: surface.describe(name) for name in surface.names()}),
        ("commands.json", surface.commands()),
        ("spec.json", json.loads(spec.to_json())),
    ]:
        (folder / name).write_text(json.dumps(record, indent=1) + "\n")


if __name__ == "__main__":
    main(sys.argv[1])
