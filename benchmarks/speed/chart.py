"""The chart: the libraries side by side, and `Batch` by its number of games."""

import io

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from speed.report import Results, short
from speed.rows import LAST_RELEASE, ROWS, SIZES

_OURS, _THEIRS = "#1b6b4a", "#a9b1b8"


def chart(results: Results) -> bytes:
    figure = Figure(figsize=(11, 3.8), dpi=110, layout="constrained")
    left, right = figure.subplots(1, 2, width_ratios=(3, 2))
    _draw_libraries(left, results)
    _draw_scaling(right, results)
    for axes in left, right:
        axes.set_xscale("log")
        axes.xaxis.set_major_formatter(lambda value, _: short(value))
        axes.spines[["top", "right"]].set_visible(False)
    picture = io.BytesIO()
    figure.savefig(picture, format="png", metadata={"Software": None})
    return picture.getvalue()


def _draw_libraries(axes: Axes, results: Results) -> None:
    timings = {
        label.replace("`", ""): timing
        for name in results
        for label, timing in results[name].items()
        if ROWS[name].table == "libraries" and label != LAST_RELEASE
    }
    for label, timing in sorted(timings.items(), key=lambda pair: pair[1].median):
        low, high = min(timing.samples), max(timing.samples)
        axes.barh(label, timing.median, color=_OURS if "ninetynine" in label else _THEIRS)
        axes.plot([low, high], [label, label], color="black", linewidth=1)
        axes.text(high * 1.15, label, short(timing.median), verticalalignment="center")
    medians = [timing.median for timing in timings.values()] or [1]
    axes.set_xlim(min(medians) / 5, max(medians) * 5)
    axes.set_xlabel("steps a second on one core (log scale)")
    axes.set_title("Each library on its own game", loc="left")


def _draw_scaling(axes: Axes, results: Results) -> None:
    games = [size for size in SIZES if f"size-{size}" in results]
    timings = [results[f"size-{size}"]["`Batch`"] for size in games]
    axes.plot(games, [timing.median for timing in timings], "o-", color=_OURS)
    lows, highs = ([end(timing.samples) for timing in timings] for end in (min, max))
    axes.fill_between(games, lows, highs, color=_OURS, alpha=0.2, linewidth=0)
    axes.set_ylim(bottom=0)
    axes.yaxis.set_major_formatter(lambda value, _: short(value))
    axes.set(xlabel="games at once", ylabel="steps a second")
    axes.set_title("Batch by its size", loc="left")
