"""Matches, tournaments and benchmarks as the terminal shows them."""

from collections.abc import Iterable

from rich import box
from rich.table import Column, Table

from ninetynine_agents import ArenaResult, BenchmarkResult, MatchResult
from ninetynine_agents.evaluation import benchmark_result, standings
from ninetynine_agents.evaluation.results import Evaluation, Rows, percent, span, warnings
from ninetynine_cli.output import out

_WIDTH_OF_A_SHARE, _WIDTH_FOR_NAMES = 6, 20


def print_match(result: MatchResult) -> None:
    played = f"{result.deals:,} deals, each in {result.orders} seating orders"
    _heading(f"{result.games:,} games: {played}, rules {result.rules.name}, seed {result.seed}")
    header = "agent,win\nrate,95%\ninterval,mean\nplace,lives\nlost,illegal\nmoves,time a\nmove"
    rows = [[*header.split(","), "variance\nsaved"]] + [
        [
            own.name,
            percent(own.win_rate, own.low, own.high),
            span(own.low, own.high),
            f"{own.mean_place:.2f}",
            f"{own.lives_lost:.2f}",
            f"{own.illegal_moves:,}",
            _duration(own.seconds_per_move),
            "" if own.variance_saved is None else f"{round(100 * own.variance_saved)}%",
        ]
        for own in result.entrants
    ]
    if result.games:
        out.print(_table(rows, names=0))
    notes = [f"An even share is {100 / len(result.entrants):.3g}%."]
    if result.precision is not None:
        notes.append(f"A pilot set the number of games for ±{100 * result.precision:g} points.")
    if any(own.illegal_moves for own in result.entrants):
        notes.append("Each illegal move cost a life.")
    _footing(result, [" ".join(notes)])


def print_arena(result: ArenaResult) -> None:
    _heading(standings.arena_title(result))
    if not result.entrants:
        _footing(result, standings.verdicts(result))
        return
    out.print(_table(standings.rating_rows(result), names=1))
    _lines(standings.verdicts(result))
    out.print()
    if len(result.entrants) * _WIDTH_OF_A_SHARE + _WIDTH_FOR_NAMES <= out.width:
        out.print(standings.head_to_head_caption(result))
        out.print(_table(standings.head_to_head_rows(result), names=1))
    else:
        out.print("The head-to-head table is too wide to show. Use --csv, --markdown or --plot.")
    _footing(result, [])


def print_benchmark(result: BenchmarkResult) -> None:
    _heading(f"{result.name}: {benchmark_result.benchmark_title(result)}")
    for rows in benchmark_result.scorecards(result):
        out.print(_table(rows, names=0))
    out.print(benchmark_result.headline(result), style="bold green")
    _footing(result, benchmark_result.scorecard_notes(result))


def _heading(text: str) -> None:
    out.print(text, style="bold", soft_wrap=True)


def _footing(result: Evaluation, notes: Iterable[str]) -> None:
    _lines(notes)
    _lines(warnings(result), "bold yellow")


def _lines(lines: Iterable[str], style: str = "") -> None:
    for line in lines:
        out.print(line, style=style, soft_wrap=True)


def _table(rows: Rows, names: int) -> Table:
    """A long name wraps, so that no number is cut short."""
    columns = [
        Column(title, overflow="fold") if number == names else _numbers(title)
        for number, title in enumerate(rows[0])
    ]
    table = Table(*columns, box=box.SIMPLE_HEAD, padding=(0, 0, 0, 1), pad_edge=False)
    for row in rows[1:]:
        table.add_row(*row)
    return table


def _numbers(title: str) -> Column:
    return Column(title, justify="right", no_wrap=True)


def _duration(seconds: float) -> str:
    for unit, size in (("s", 1), ("ms", 1e-3), ("µs", 1e-6)):
        if seconds >= size:
            return f"{seconds / size:.{int(seconds < 10 * size)}f} {unit}"
    return f"{seconds * 1e9:.0f} ns"
