"""What `match`, `arena` and `benchmark` share: options, a progress bar, Ctrl-C and saving."""

import secrets
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, TypeVar, cast

import typer
from rich import progress as bars

from ninetynine_agents import ArenaResult
from ninetynine_agents.evaluation.results import Evaluation, Interrupted, RunError, file_kind
from ninetynine_agents.evaluation.running import Progress
from ninetynine_cli.output import err, shell_words
from ninetynine_cli.stopping import INTERRUPTED
from ninetynine_env.files import FileKind, check_outputs, write_output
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
    play: Callable[[Progress], Outcome],
    report: Callable[[Outcome], None],
    json: Path | None,
    others: Sequence[tuple[Path | None, FileKind, Callable[[Outcome], str | bytes]]] = (),
) -> None:
    """Play, print and save. If the run is stopped, do the same with what was finished."""
    check_outputs((json, file_kind(kind)), *((path, own) for path, own, _ in others))
    failure = None
    try:
        result = _with_progress(play)
    except Interrupted as stop:
        result = cast(Outcome, stop.result)
    except RunError as error:
        if error.result is None or not error.result.games:
            raise
        failure, result = error, cast(Outcome, error.result)
    except KeyboardInterrupt:
        err.print("Stopped before there was a result.")
        raise typer.Exit(INTERRUPTED) from None
    if result.partial:
        json = json or Path(f"{result.FORMAT}-partial-{secrets.token_hex(3)}.json")
    unrated = isinstance(result, ArenaResult) and not result.entrants
    writers = {path: (own, write) for path, own, write in others if path and not unrated}
    try:
        if json:
            result.save(json)
        for path, (own, write) in writers.items():
            write_output(path, own, write(result))
    finally:
        report(result)
    for path in filter(None, (json, *writers)):
        err.print(printable(f"Saved {path}"), soft_wrap=True)
    if result.partial:
        err.print(
            f"To go on, run the same command with: --resume {shell_words(json)}", soft_wrap=True
        )
        raise failure or typer.Exit(INTERRUPTED)


def _with_progress(play: Callable[[Progress], Outcome]) -> Outcome:
    if not err.is_terminal:
        return play(_Milestones())
    count = bars.TextColumn("{task.completed:,} games")
    columns = bars.BarColumn(), bars.TaskProgressColumn(), count, bars.TimeRemainingColumn()
    with bars.Progress(*columns, console=err, transient=True) as bar:
        task = bar.add_task("", total=None)
        return play(lambda done, total: bar.update(task, completed=done, total=total))


class _Milestones:
    """Progress for a log: a line every ten seconds."""

    def __init__(self) -> None:
        self._said = err.get_time()

    def __call__(self, done: int, total: int) -> None:
        if err.get_time() - self._said >= 10:
            self._said = err.get_time()
            err.print(f"{done:,} of {total:,} games")
