"""Running an evaluation: a progress bar, Ctrl-C, saving, and the report."""

import contextlib
import secrets
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Annotated, TypeVar, cast

import typer
from rich import box
from rich import progress as bars
from rich.table import Column, Table

from ninetynine_agents import ArenaResult, BenchmarkResult, MatchResult
from ninetynine_agents.evaluation import benchmark_result, standings
from ninetynine_agents.evaluation.results import (
    Evaluation,
    Interrupted,
    Rows,
    RunError,
    file_kind,
    percent,
    span,
    warnings,
    would_lose_work,
)
from ninetynine_agents.evaluation.runner import Progress
from ninetynine_cli.output import err, out, shell_words
from ninetynine_cli.stopping import INTERRUPTED
from ninetynine_env.errors import NinetyNineError
from ninetynine_env.files import FileKind, check_outputs, expanded, is_file, write_output
from ninetynine_env.text import printable

Outcome = TypeVar("Outcome", bound=Evaluation)
AGENT_HELP = "A built-in's name, a run's folder, a policy file, module:attr or file.py:attr."

JsonOption = Annotated[Path | None, typer.Option("--json", help="Write the result as JSON.")]
CsvOption = Annotated[Path | None, typer.Option("--csv", help="Write the table as CSV.")]
MarkdownOption = Annotated[
    Path | None, typer.Option("--markdown", help="Write the report as Markdown.")
]
WorkersOption = Annotated[
    int | None,
    typer.Option("--workers", help="Processes to play in. The result is the same for any number."),
]
RayOption = Annotated[
    str | None,
    typer.Option("--ray", metavar="ADDRESS", help="Play on Ray: HOST:PORT, auto, or local."),
]
ResumeOption = Annotated[
    Path | None,
    typer.Option("--resume", help="Go on from the partial result that this same command saved."),
]


def run_contest(
    kind: type[Outcome],
    play: Callable[..., Outcome],
    report: Callable[[Outcome], None],
    json: Path | None,
    others: Sequence[tuple[Path | None, FileKind, Callable[[Outcome], str | bytes]]] = (),
) -> None:
    """Play, print and save. If the run is stopped, do the same with what was finished.

    `play` takes `progress` and `on_partial`.
    """
    check_outputs((json, file_kind(kind)), *((path, own) for path, own, _ in others))
    keeper, failure, result = _Keeper(kind, json), None, None
    try:
        with _progress() as progress:
            try:
                result = play(progress=progress, on_partial=keeper.save_meanwhile)
            except Interrupted as stop:
                result = cast(Outcome, stop.result)
            except RunError as error:
                if error.result is None or not error.result.games:
                    raise
                failure, result = error, cast(Outcome, error.result)
            except KeyboardInterrupt:
                err.print("Stopped before there was a result.")
                raise typer.Exit(INTERRUPTED) from None
            # Before anything is printed, which fails if the terminal has gone.
            saved = keeper.save(result)
            written = [to for to, own, how in others if to and _write(result, to, own, how)]
    finally:
        if result:
            report(result)
    for path in filter(None, (saved, *written)):
        err.print(printable(f"Saved {path}"), soft_wrap=True)
    if result.partial:
        for path in filter(None, (json, *(path for path, _, _ in others))):
            if path not in (saved, *written) and is_file(path):
                err.print(printable(f"Left {path} as it was."), soft_wrap=True)
        err.print(
            f"To go on, run the same command with: --resume {shell_words(saved)}", soft_wrap=True
        )
        raise failure or typer.Exit(INTERRUPTED)


def _write(
    result: Outcome, path: Path, kind: FileKind, content: Callable[[Outcome], str | bytes]
) -> bool:
    """A partial report is written only where there is no earlier one."""
    unrated = isinstance(result, ArenaResult) and not result.entrants
    if unrated or (result.partial and is_file(path) and expanded(path).stat().st_size):
        return False
    write_output(path, kind, content(result))
    return True


class _Keeper:
    """A partial result goes to the --json file, or to a spare one if that would lose work."""

    def __init__(self, kind: type[Evaluation], json: Path | None) -> None:
        self._json, self._said = json, ""
        self._spare = (json.parent if json else Path()) / (
            f"{kind.FORMAT}-partial-{secrets.token_hex(3)}.json"
        )

    def save(self, result: Evaluation) -> Path | None:
        path = self._json
        if result.partial and (path is None or would_lose_work(result, path)):
            path = self._spare
        if path:
            result.save(path)
        if path != self._spare and is_file(self._spare):
            expanded(self._spare).unlink()
        return path

    def save_meanwhile(self, result: Evaluation) -> None:
        try:
            words = f"If this is killed, go on with: --resume {shell_words(self.save(result))}"
        except (NinetyNineError, OSError) as error:  # no reason to end the run
            words = printable(f"The games so far cannot be saved: {error}")
        if words != self._said:
            self._said = words
            with contextlib.suppress(OSError):
                err.print(words, soft_wrap=True)


@contextlib.contextmanager
def _progress() -> Iterator[Progress]:
    if not err.is_terminal:
        yield _Milestones()
        return
    count = bars.TextColumn("{task.completed:,} games")
    columns = bars.BarColumn(), bars.TaskProgressColumn(), count, bars.TimeRemainingColumn()
    with bars.Progress(*columns, console=err, transient=True) as bar:
        task = bar.add_task("", total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


class _Milestones:
    """Progress for a log: a line every ten seconds."""

    def __init__(self) -> None:
        self._said = err.get_time()

    def __call__(self, done: int, total: int) -> None:
        if err.get_time() - self._said >= 10:
            self._said = err.get_time()
            with contextlib.suppress(OSError):  # the terminal has gone
                err.print(f"{done:,} of {total:,} games")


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
