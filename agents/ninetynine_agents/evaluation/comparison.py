"""Several methods on one benchmark, each over its seeds, and whether they differ."""

import itertools
import statistics
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, ClassVar

from ninetynine_agents.evaluation.benchmark_result import (
    BenchmarkResult,
    benchmark_title,
    curves_of,
)
from ninetynine_agents.evaluation.curves import EXPLOITABILITY, draw_curves
from ninetynine_agents.evaluation.results import (
    Evaluation,
    Rows,
    csv_text,
    markdown_table,
    markdown_text,
    play_notes,
    warnings,
)
from ninetynine_agents.evaluation.scores import Score, over_seeds, welch
from ninetynine_env.files import FileKind

if TYPE_CHECKING:
    from matplotlib.figure import Figure

CSV = FileKind("table of a comparison", rb"name,seeds,score,low,high,exploitability,")
MARKDOWN = FileKind("report of a comparison", rb"\d+ methods: \w+-suite-")
SCORE = "score"


@dataclass(frozen=True, kw_only=True)
class Difference:
    """One method less another, by Welch's test over their seeds.

    Attributes:
        name: The first method.
        other: The second.
        measure: "score", or "exact exploitability" if the runs of both measured that.
        gap: The first one's mean less the second's.
        low: The lower end of the gap's 95% interval.
        high: The upper end.
        p_value: The chance of so large a gap between equal methods.
        told_apart: Whether the interval excludes 0.
    """

    name: str
    other: str
    measure: str
    gap: float
    low: float
    high: float
    p_value: float
    told_apart: bool


@dataclass(frozen=True, kw_only=True)
class Comparison(Evaluation):
    """What `benchmark` found for a list. It also has the fields and methods of `Evaluation`.

    Attributes:
        methods: A `BenchmarkResult` for each, in the order given.
        differences: A `Difference` for each two of them.
    """

    FORMAT: ClassVar[str] = "ninetynine-comparison"

    methods: tuple[BenchmarkResult, ...] = field(repr=False)
    differences: tuple[Difference, ...]

    def plot(self) -> "Figure":
        """Their learning curves together. It needs the `plot` extra."""
        return draw_curves(curves_of(self.methods))

    def to_csv(self) -> str:
        """A row for each method."""
        return csv_text(
            {"name": own.name, "seeds": max(len(own.seeds), 1)}
            | {name: getattr(own, name) for name in ("score", "low", "high")}
            | {"exploitability": statistics.fmean(s.score for s in exact) if exact else None}
            | {
                "sampled": own.sampled,
                "unreadable_rate": own.unreadable_rate,
                "partial": self.partial,
            }
            for own, exact in zip(self.methods, map(_exploitabilities, self.methods), strict=True)
        )

    def to_markdown(self) -> str:
        """The report that the command prints."""
        parts = [
            f"{comparison_title(self)}.",
            *map(markdown_text, warnings(self)),
            markdown_table(method_rows(self)),
            *findings(self, markdown_text),
        ]
        return "\n\n".join(parts) + "\n"


def differences_among(methods: Sequence[BenchmarkResult]) -> Iterator[Difference]:
    for measure, values_of in (SCORE, _scores), (EXPLOITABILITY, _exploitabilities):
        for one, other in itertools.combinations(filter(values_of, methods), 2):
            if measure == SCORE or min(len(one.curves), len(other.curves)) > 1:
                gap, chance = welch(values_of(one), values_of(other))
                yield Difference(
                    name=one.name,
                    other=other.name,
                    measure=measure,
                    gap=gap.score,
                    low=gap.low,
                    high=gap.high,
                    p_value=chance,
                    told_apart=not gap.low <= 0 <= gap.high,
                )


def _scores(method: BenchmarkResult) -> Sequence[Score]:
    if method.score is None or method.low is None or method.high is None:
        return ()
    return method.seeds or [Score(score=method.score, low=method.low, high=method.high)]


def _exploitabilities(method: BenchmarkResult) -> list[Score]:
    ends = (own.points[-1].value for own in method.curves if own.measure == EXPLOITABILITY)
    return [Score(score=value, low=value, high=value) for value in ends]


def comparison_title(result: Comparison) -> str:
    return f"{len(result.methods)} methods: {benchmark_title(result.methods[0])}"


def method_rows(result: Comparison) -> Rows:
    def cell(values: Sequence[Score], digits: int) -> str:
        mean = over_seeds(values) if values else None
        return f"{mean.score:.{digits}f} ±{mean.margin:.{digits}f}" if mean else ""

    rows = [["method", "seeds", "score (95%)", f"{EXPLOITABILITY} (95%)"]] + [
        [own.name, str(len(own.seeds) or 1), cell(_scores(own), 3), cell(_exploitabilities(own), 4)]
        for own in result.methods
    ]
    return rows if any(row[-1] for row in rows[1:]) else [row[:-1] for row in rows]


def findings(result: Comparison, shown: Callable[[str], str] = str) -> list[str]:
    lines = []
    for own in result.differences:
        digits = 3 if own.measure == SCORE else 4
        gap, low, high = (f"{value:+.{digits}f}" for value in (own.gap, own.low, own.high))
        verdict = "differ" if own.told_apart else "cannot be told apart"
        lines.append(
            f"{shown(own.name)} and {shown(own.other)} {verdict} in {own.measure}: the gap is "
            f"{gap} (95% interval {low} to {high}, p = {own.p_value:.2g})."
        )
    if len(result.methods) > 2:
        lines.append("There is no correction for comparing many pairs.")
    return lines + play_notes(result.methods, shown)
