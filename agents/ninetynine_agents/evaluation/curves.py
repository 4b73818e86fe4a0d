"""Learning curves: as runs save them, as the mean of several seeds, and as a picture."""

import contextlib
import json
import math
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import safetensors

from ninetynine_agents.evaluation.scores import mean_and_margin
from ninetynine_env.errors import require_extra
from ninetynine_env.files import Format, is_file, load_versioned, validate, write_atomically

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

CURVE_FILE = "curve.json"
EXPLOITABILITY = "exact exploitability"
_FORMAT = Format("curve", 1, "ninetynine-curve", 16 * 2**20, "Remove it, or resume the run.")
_LEAST_SHOWN = 1e-4  # of an exploitability, whose axis is logarithmic


class Point(NamedTuple):
    steps: int
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class _SavedPoint:
    steps: int
    win_rate: float
    low: float
    high: float
    exploitability: float | None = None


@dataclass(frozen=True)
class _SavedCurve:
    curve: list[_SavedPoint]
    against: str = "its monitor"


@dataclass(frozen=True)
class Curve:
    """How a run learned.

    Attributes:
        measure: "exact exploitability", or a win rate and whom that is against.
        points: For each measurement, its steps, its value and the ends of its 95% interval.
    """

    measure: str
    points: tuple[Point, ...]

    @staticmethod
    def of(against: str, measurements: Sequence[Mapping[str, Any]]) -> "Curve":
        if measurements[0]["exploitability"] is not None:
            points = (Point(own["steps"], *[own["exploitability"]] * 3) for own in measurements)
            return Curve(EXPLOITABILITY, tuple(points))
        keys = "steps", "win_rate", "low", "high"
        points = (Point(*(own[key] for key in keys)) for own in measurements)
        return Curve(f"win rate against {against}", tuple(points))


def write_curve(run: Path, against: str, measurements: Sequence[Mapping[str, Any]]) -> None:
    fields = _FORMAT.header | {"against": against, "curve": measurements}
    write_atomically(run / CURVE_FILE, json.dumps(fields, indent=1) + "\n")


def curve_in(run: Path) -> Curve | None:
    """A run that was killed, or is from release 0.2, has only its checkpoint's."""
    if is_file(run / CURVE_FILE):
        saved = load_versioned(run / CURVE_FILE, _SavedCurve, _FORMAT)
    else:
        saved = validate({"curve": []} | checkpoint_notes(run), _SavedCurve)
    return Curve.of(saved.against, list(map(vars, saved.curve))) if saved.curve else None


def checkpoint_notes(run: Path) -> dict[str, Any]:
    for path in sorted(run.glob("resume/step-*.state"), reverse=True):
        with (
            contextlib.suppress(safetensors.SafetensorError, OSError, ValueError),
            safetensors.safe_open(path, "numpy") as checkpoint,
        ):
            return dict(json.loads(checkpoint.get_tensor("description").tobytes()))
    return {}


def mean_over_seeds(values: Sequence[Sequence[float]]) -> tuple[float, float]:
    """The mean and its margin, for values that each come with the ends of an interval.

    Seeds may agree by chance, so Student's margin is never less than the luck of their games.
    """
    mean, spread = mean_and_margin([value for value, _, _ in values])
    return mean, max(spread, math.hypot(*(high - low for _, low, high in values)) / 2 / len(values))


def mean_curve(curves: Sequence[Curve]) -> Curve:
    """At each step that all have measured, and at their ends."""
    if len(curves) == 1:
        return curves[0]
    by_steps = [{point.steps: point for point in own.points[:-1]} for own in curves]
    shared = sorted(set(by_steps[0]).intersection(*by_steps))
    points = []
    for own in (
        *([each[steps] for each in by_steps] for steps in shared),
        [c.points[-1] for c in curves],
    ):
        mean, margin = mean_over_seeds([point[1:] for point in own])
        steps = round(statistics.fmean(point.steps for point in own))
        points.append(Point(steps, mean, max(mean - margin, 0), min(mean + margin, 1)))
    return Curve(curves[0].measure, tuple(points))


def draw_curves(
    methods: Mapping[str, Sequence[Curve]], even_share: float | None = None
) -> "Figure":
    """Each method's mean in its band, over its seeds drawn faintly. Each measure gets a panel."""
    require_extra("plot", "matplotlib")
    from matplotlib.figure import Figure

    measures = list(dict.fromkeys(curves[0].measure for curves in methods.values()))
    figure = Figure(figsize=(7, 4 * len(measures)), layout="constrained")
    for measure, axes in zip(
        measures, figure.subplots(len(measures), squeeze=False)[:, 0], strict=True
    ):
        lines = {
            f"{name}, mean of {len(curves)} seeds" if len(curves) > 1 else name: _draw(
                axes, curves, f"C{number}"
            )
            for number, (name, curves) in enumerate(methods.items())
            if curves[0].measure == measure
        }
        if measure == EXPLOITABILITY:
            axes.set(xscale="log", yscale="log", ylabel="a best response's mean reward")
        else:
            axes.set_ylabel("games won, %")
            if even_share:
                lines["even share"] = axes.axhline(100 * even_share, color="grey", linestyle="--")
        axes.set_xlabel("millions of steps")
        axes.set_title(f"{measure[0].upper()}{measure[1:]}, with 95% intervals", parse_math=False)
        for text in axes.legend(lines.values(), lines).get_texts():
            text.set_parse_math(False)
        axes.grid(alpha=0.3)
    return figure


def _draw(axes: "Axes", curves: Sequence[Curve], colour: str) -> Any:
    def columns(curve: Curve) -> list[list[float]]:
        is_exact = curve.measure == EXPLOITABILITY
        points = [own for own in curve.points if own.steps or not is_exact] or curve.points
        steps, *values = zip(*points, strict=True)
        scaled = ([max(v, _LEAST_SHOWN) if is_exact else 100 * v for v in own] for own in values)
        return [[max(own, 1) / 1e6 for own in steps], *scaled]

    for own in curves if len(curves) > 1 else ():
        axes.plot(*columns(own)[:2], color=colour, alpha=0.3, linewidth=0.6)
    steps, means, lows, highs = columns(mean_curve(curves))
    axes.fill_between(steps, lows, highs, color=colour, alpha=0.2, linewidth=0)
    return axes.plot(steps, means, color=colour, marker=".")[0]
