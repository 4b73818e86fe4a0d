"""What an attack on an agent found, by either method."""

import dataclasses
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ninetynine_env.files import Format, write_atomically
from ninetynine_env.mix import Mix
from ninetynine_env.rules.rules import Rules
from ninetynine_training.runs.measuring import Opposition
from ninetynine_training.settings import plain

_FORMAT = Format("attack", 1, "ninetynine-exploit")
RESULT_FILE = "exploit.json"
# Matches in progress, which are kept until the result is.
PARTIAL_BASELINE, PARTIAL_EXPLOITER = "resume/baseline.json", "resume/exploiter.json"
METHODS = TRAIN, LOOKAHEAD, EXACT = "train", "lookahead", "exact"


@dataclass(frozen=True, kw_only=True)
class Attack:
    """One policy against a table of the agent.

    Attributes:
        name: The policy's name.
        games: The games that it was measured on.
        win_rate: Its share of the wins. A truncated game is shared.
        gain: That less an even share, as a fraction: 0.01 is one point.
        low: The lower end of the gain's 95% interval.
        high: The upper end.
    """

    name: str
    games: int
    win_rate: float
    gain: float
    low: float
    high: float


@dataclass(frozen=True, kw_only=True)
class ExploitResult:
    """What `exploit` found.

    Attributes:
        agent: The name of the agent attacked.
        players: The size of the table.
        rules: The rules, or the `Mix` of them.
        seed: The seed, given or drawn.
        steps: The moves trained on or, for lookahead, the choices searched.
        seconds: The time spent on that.
        exploiter: The `Attack` that was found.
        baseline: That of the policy which it started from, on the same deals, or None.
        folder: The run's folder. An exact result may have none.
        method: "train", "lookahead" or "exact".
        sampled: Which way the agent played, as in `EntrantResult`.
        exploitability: For the exact method, the best response's mean reward: twice its gain.
    """

    agent: str
    players: int
    rules: Rules | Mix
    seed: int
    steps: int
    seconds: float
    exploiter: Attack
    baseline: Attack | None
    folder: Path | None
    method: str = TRAIN
    sampled: bool | None = None
    exploitability: float | None = None

    @property
    def lower_bound(self) -> float:
        """A perfect opponent gains at least this much, with 95% confidence."""
        return max(0.0, self.exploiter.low, self.baseline.low if self.baseline else 0.0)

    def to_dict(self) -> dict[str, Any]:
        """The result as plain data: what `exploit.json` holds."""
        fields = dataclasses.asdict(dataclasses.replace(self, rules=plain(self.rules)))
        fields |= {"folder": self.folder and str(self.folder), "lower_bound": self.lower_bound}
        return _FORMAT.header | fields


def measure_attack(
    name: str,
    policy: Any,
    opposition: Opposition,
    games: int,
    seed: int,
    partial: Path | None = None,
) -> Attack:
    outcome = opposition.play(policy, games, seed, partial)
    gain, low, high = (rate - 1 / opposition.table_size for rate in outcome.share)
    wins = outcome.wins.value
    return Attack(name=name, games=outcome.games, win_rate=wins, gain=gain, low=low, high=high)


def save_result(result: ExploitResult) -> None:
    if result.folder is None:
        return
    write_atomically(result.folder / RESULT_FILE, json.dumps(result.to_dict(), indent=1) + "\n")
    for partial in PARTIAL_BASELINE, PARTIAL_EXPLOITER:
        (result.folder / partial).unlink(missing_ok=True)
