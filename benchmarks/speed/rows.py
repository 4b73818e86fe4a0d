"""What is measured, beside what, and what each ratio is held to."""

from collections.abc import Callable
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any

from speed.timing import Effort

LAST_RELEASE = "the last release"


@dataclass(frozen=True)
class Side:
    """One thing to time. `floor` and `aim` are how many times as fast ours should be."""

    label: str
    function: str  # in this package; it takes an `Effort` and the options
    options: dict[str, Any] = field(default_factory=dict)
    floor: float | None = None
    aim: float | None = None


@dataclass(frozen=True)
class Row:
    table: str  # its marker on the page
    ours: Side
    others: tuple[Side, ...] = ()
    unit: str = "steps/s"
    release: tuple[float, float | None] | None = (0.9, None)  # its floor and aim, if it can run
    cores: int = 1
    repeats: Callable[[Effort], int] = attrgetter("repeats")

    @property
    def sides(self) -> list[Side]:
        ours = self.ours
        old = [Side(LAST_RELEASE, ours.function, ours.options, *self.release or ())]
        return [ours, *(old if self.release else ()), *self.others]


def _once(effort: Effort) -> int:
    return 1


def _threads(games: int, floor: float, aim: float) -> Row:
    ours = Side("`Batch`, two threads", "engine:batch", {"games": games, "threads": 2})
    one = Side("one thread", ours.function, {"games": games}, floor, aim)
    return Row("batches", ours, (one,), release=_by_size(games), cores=2)


def _by_size(games: int) -> tuple[float, None]:
    return 0.8 if games >= 100_000 else 0.9, None


def _start(label: str, what: str, is_first: bool) -> Row:
    label += ", first start" if is_first else ", later starts"
    ours = Side(label, "waits:start", {"what": what, "is_first": is_first})
    repeats = _once if is_first else attrgetter("starts")
    return Row(
        "waits", ours, unit="s", release=(0.55 if is_first else 0.9, None), cores=2, repeats=repeats
    )


SIZES = 1, 100, 10_000, 1_000_000
_STARTS = {"batch": "`Batch`", "aec": "AEC", "gymnasium": "Gymnasium"}
_4096, _VERSION_1 = {"games": 4096}, {"games": 4096, "version": 1}
_CUDA = {"device": "cuda"}
ON_DEVICES = "torch", "jax", "training", "torch-cuda", "jax-cuda", "training-cuda"
ROWS = {
    "batch": Row(
        "libraries",
        Side("ninetynine `Batch`", "engine:batch"),
        (
            Side("Pgx Kuhn poker", "peers:pgx_game", {"name": "kuhn_poker"}, 2.5, 4),
            Side(
                "Pgx Kuhn poker, in `lax.scan`",
                "peers:pgx_game",
                {"name": "kuhn_poker", "steps_a_call": 16},
            ),
            Side("Pgx Leduc hold'em", "peers:pgx_game", {"name": "leduc_holdem"}),
        ),
    ),
    "aec": Row(
        "libraries",
        Side("ninetynine AEC", "envs:aec"),
        (
            Side("OpenSpiel Crazy Eights", "peers:crazy_eights", {}, 1, 1.3),
            Side("RLCard UNO", "peers:uno"),
            Side("PettingZoo tic-tac-toe", "peers:tic_tac_toe", {}, 6, 12),
        ),
    ),
    "gymnasium": Row(
        "libraries",
        Side("ninetynine `gymnasium.make`", "envs:single"),
        (Side("Gymnasium `CartPole-v1`", "peers:cart_pole", {}, 1, 1.5),),
    ),
    "history": Row(
        "batches",
        Side("`Batch`, `history=True`", "engine:batch", _4096 | {"history": True}),
        (Side("without", "engine:batch", _4096, 0.6, 0.9),),
    ),
    "version-1": Row(
        "batches",
        Side("`Batch`, version 1", "engine:batch", {"version": 1}),
        (Side("version 0", "engine:batch", {}, 0.3, 0.5),),
    ),
    "version-2": Row(
        "batches",
        Side("`Batch`, version 2", "engine:batch", {"version": 2}),
        (Side("version 1", "engine:batch", {"version": 1}, 1, 1.5),),
        release=None,
    ),
    "mix": Row(
        "batches",
        Side("a mix of 1,000 rule sets, version 1", "engine:generated", {"mixed": True}),
        (
            Side("the standard rules", "engine:batch", _VERSION_1, 0.6, 0.9),
            Side("its rule set with the most actions", "engine:generated", {"mixed": False}),
        ),
    ),
    "worlds": Row(
        "batches",
        Side("determinizations from `Batch.from_view`", "engine:worlds"),
        (Side("steps of `Batch`", "engine:batch", {}, 0.2, 0.5),),
        unit="a second",
    ),
    "threads-10k": _threads(10_000, 1, 1.5),
    "threads-100k": _threads(100_000, 1.6, 1.9),
    "vector": Row(
        "agents", Side("Gymnasium vector environment", "envs:vector"), unit="learner steps/s"
    ),
    "pool": Row(
        "agents",
        Side("the same with a pool of four heuristics", "envs:pool"),
        (Side("the slowest of them alone", "envs:slowest_of_pool", {}, 0.5, 0.8),),
        unit="learner steps/s",
    ),
    "sb3": Row(
        "agents",
        Side("SB3 VecEnv", "sb3:native"),
        (Side("`DummyVecEnv` over the single environment", "sb3:dummy"),),
        unit="learner steps/s",
    ),
    "function": Row(
        "agents",
        Side("`match` of a function of the view", "agents:function"),
        unit="games/s",
    ),
    "memory": Row(
        "agents",
        Side("`match` of an agent with state", "agents:network", {"remembers": True}),
        (Side("the same arithmetic without", "agents:network", {"remembers": False}, 0.6, 0.9),),
        unit="games/s",
    ),
    "champion": Row(
        "agents", Side("`champion`, batched", "agents:bot", {"name": "champion"}), unit="moves/s"
    ),
    "generalist": Row(
        "agents",
        Side("`generalist-v2`, batched", "agents:bot", {"name": "generalist-v2", "version": 2}),
        (Side("`champion`", "agents:bot", {"name": "champion"}, 0.25),),
        unit="moves/s",
        release=None,
    ),
    "generalist-v1": Row(
        "agents",
        Side("`generalist-v1`, batched", "agents:bot", {"name": "generalist-v1", "version": 1}),
        unit="moves/s",
    ),
    "playouts": Row(
        "agents", Side("`search`, at a hand's first move", "agents:playouts"), unit="moves/s"
    ),
    "training": Row(
        "agents",
        Side("self-play training", "waits:training"),
        unit="samples/s",
        release=(0.8, 1.2),
        repeats=_once,
    ),
    "nfsp": Row(
        "agents",
        Side("`--algo nfsp` on `bluff`", "learning:nfsp"),
        (Side("OpenSpiel's NFSP", "learning:openspiel_nfsp", {}, 30, 100),),
        release=None,
        repeats=_once,
    ),
    "record": Row(
        "agents",
        Side("`record` of `champion`", "learning:recording"),
        (Side("`match`", "learning:matching", {}, 0.3, 0.7),),
        unit="decisions/s",
        release=None,
    ),
    **{
        f"size-{games}": Row(
            "sizes", Side("`Batch`", "engine:sized", {"games": games}), release=_by_size(games)
        )
        for games in SIZES
    },
    "long-run": Row("sizes", Side("a long run", "engine:long_run"), repeats=_once),
    "torch": Row(
        "devices",
        Side("`TorchBatch` on a CPU", "devices:torch_batch"),
        (Side("`Batch`", "engine:batch", {}, 0.9, 1),),
        release=None,
    ),
    "jax": Row(
        "devices",
        Side("`JaxEnv` in `lax.scan`", "devices:jax_scan"),
        (Side("Pgx Kuhn poker, likewise", "devices:jax_scan", {"pgx": "kuhn_poker"}, 1.5, 3),),
        release=None,
    ),
    "torch-cuda": Row(
        "cuda",
        Side("`TorchBatch` on CUDA", "devices:torch_batch", _CUDA),
        (Side("a copy of a step's bytes", "devices:device_copy", _CUDA, 0.25, 0.7),),
        release=None,
    ),
    "jax-cuda": Row(
        "cuda",
        Side("`JaxEnv` on CUDA, in `lax.scan`", "devices:jax_scan", _CUDA),
        (
            Side("Pgx Leduc hold'em", "devices:jax_scan", _CUDA | {"pgx": "leduc_holdem"}, 1, 3),
            Side("Pgx Kuhn poker", "devices:jax_scan", _CUDA | {"pgx": "kuhn_poker"}),
        ),
        release=None,
        cores=4,
    ),
    "training-cuda": Row(
        "cuda",
        Side("self-play on CUDA", "waits:training", {"device": "auto"}),
        (Side("on one core", "waits:training", {}, 50, 200),),
        unit="samples/s",
        release=None,
        repeats=_once,
    ),
    "table": _start("`ninetynine play`", "table", False),
    "first-table": _start("`ninetynine play`", "table", True),
    **{f"later-{what}": _start(label, what, False) for what, label in _STARTS.items()},
    **{f"first-{what}": _start(label, what, True) for what, label in _STARTS.items()},
}
