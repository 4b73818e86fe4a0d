"""What is measured, and what each figure is held to."""

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    """`floor` and `aim` are multiples of the row `beside`, or else in the row's own unit."""

    label: str
    function: str  # in this package
    floor: float | None = None
    aim: float | None = None
    beside: str | None = None
    unit: str = "steps/s"
    cores: int = 1


# In the order of running, which times each row just after the one that it stands beside.
ROWS = {
    "pgx-scan": Row("Pgx Kuhn poker, in `lax.scan`", "peers:pgx_kuhn_scanned"),
    "pgx-leduc": Row("Pgx Leduc hold'em", "peers:pgx_leduc"),
    "openspiel": Row("OpenSpiel Crazy Eights", "peers:crazy_eights"),
    "rlcard": Row("RLCard UNO", "peers:uno"),
    "pgx-kuhn": Row("Pgx Kuhn poker", "peers:pgx_kuhn"),
    "batch": Row("`Batch`", "own:batch", 3, 6, "pgx-kuhn"),
    "threads": Row("`Batch`, two threads", "own:two_threads", 1.6, 1.9, "batch", cores=2),
    "playouts": Row("Play-outs of `search`", "own:playouts", 20e6, 40e6, unit="moves/s"),
    "pettingzoo": Row("PettingZoo tic-tac-toe", "peers:tic_tac_toe"),
    "aec": Row("AEC `last()` and `step()`", "own:aec", 6, 12, "pettingzoo"),
    "vector": Row("Gymnasium vector environment", "own:vector", 1e6, 3e6, unit="learner steps/s"),
    "dummy": Row("`DummyVecEnv` over the single environment", "sb3:dummy"),
    "sb3": Row("SB3 VecEnv", "sb3:native", 20, 50, "dummy", "learner steps/s"),
    "champion": Row("`champion`, batched", "own:champion", 500e3, 1.5e6, unit="moves/s"),
    "first-start": Row("First start, compiling", "starting:first_starts", 15, 6, unit="s"),
    "later-start": Row("Later starts", "starting:later_starts", 1.5, 0.7, unit="s"),
    "scaling": Row("1 to 1,000,000 games", "scaling:by_size", cores=2),
    "long-run": Row("Memory over a long run", "scaling:long_run"),
}
LIBRARIES = ("batch", "aec", *(name for name in ROWS if ROWS[name].function.startswith("peers:")))


def with_references(names: Iterable[str]) -> list[str]:
    """The rows named, and those that they stand beside."""
    wanted = {each for name in names for each in (name, ROWS[name].beside)}
    return [name for name in ROWS if name in wanted]
