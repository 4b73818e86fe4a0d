"""`ninetynine match`, `arena` and `benchmark`. Each flag is the library's argument of that name."""

import contextlib
import io
import secrets
import warnings
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Annotated, Any, TypeVar, cast

import typer

from ninetynine_agents import ArenaResult, BenchmarkResult, Comparison, MatchResult
from ninetynine_agents.evaluation import (
    benchmark_result,
    benchmarking,
    comparison,
    matches,
    results,
    standings,
    tournaments,
)
from ninetynine_cli.commands import RULES_HELP, AllowOtherRulesOption, SeedOption
from ninetynine_cli.output import out, progress, say, say_rows, shell_words, tell
from ninetynine_cli.stopping import INTERRUPTED
from ninetynine_env.errors import NinetyNineError, one_of, require_extra
from ninetynine_env.files import FileKind, check_outputs, expanded, is_file, write_output

Result = TypeVar("Result", bound=results.Evaluation)
_Output = tuple[Path | None, FileKind, Callable[..., str | bytes]]  # where, what, and its maker
AGENT_HELP = "A built-in's name, a run's folder, a policy file, module:attr or file.py:attr."
_OUTPUT_FLAGS = "json", "csv", "markdown", "plot"
_WIDTH_OF_A_SHARE, _WIDTH_FOR_NAMES = 6, 20

MixOption = Annotated[
    str, typer.Option("--rules", help=f'{RULES_HELP} Or a mix, such as "ono-99=3 | lobo-77".')
]
JsonOption = Annotated[Path | None, typer.Option(help="Write the result as JSON.")]
CsvOption = Annotated[Path | None, typer.Option(help="Write the figures as CSV.")]
MarkdownOption = Annotated[Path | None, typer.Option(help="Write the report as Markdown.")]
WorkersOption = Annotated[
    int | None, typer.Option(help="Processes to play in. The result is the same for any number.")
]
RayOption = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Play on Ray: HOST:PORT, auto, or local.")
]
ResumeOption = Annotated[
    Path | None, typer.Option(help="Go on from the partial result that this same command saved.")
]


def match(
    context: typer.Context,
    agents: Annotated[list[str], typer.Argument(metavar="A B [C ...]", help=AGENT_HELP)],
    games: Annotated[
        int | None,
        typer.Option(
            help="Rounded up so that every seating order is played equally often.",
            show_default=f"{matches.DEFAULT_GAMES:,}",
        ),
    ] = None,
    precision: Annotated[
        float | None,
        typer.Option(help="Play enough games for win rates to ± this much, such as 0.002."),
    ] = None,
    seed: SeedOption = None,
    rules: MixOption = "standard",
    json: JsonOption = None,
    save_games: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Keep a sample of games as replays.")
    ] = None,
    keep: Annotated[
        int, typer.Option(help="How many games --save-games saves.")
    ] = matches.DEFAULT_KEEP,
    losses_of: Annotated[
        str | None, typer.Option(metavar="NAME", help="Save only games that this entrant lost.")
    ] = None,
    workers: WorkersOption = None,
    ray: RayOption = None,
    resume: ResumeOption = None,
    allow_other_rules: AllowOtherRulesOption = False,
) -> None:
    """Play 2 to 8 agents on duplicate deals, and give win rates with 95% intervals."""

    def report(result: MatchResult) -> None:
        _print_match(result)
        if save_games:
            tell(f"Saved {result.saved_games:,} of the games in {save_games}")

    _evaluate(context, MatchResult, matches.match, report, json)


def arena(
    context: typer.Context,
    agents: Annotated[
        list[str],
        typer.Argument(
            metavar="A B C ...", help=f"{AGENT_HELP} Or a folder of checkpoints or of seeds."
        ),
    ],
    players: Annotated[int, typer.Option(help="At each table: 2 to 8.")] = 2,
    games: Annotated[int, typer.Option(help="At each table.")] = tournaments.DEFAULT_GAMES,
    seed: SeedOption = None,
    rules: MixOption = "standard",
    json: JsonOption = None,
    csv: CsvOption = None,
    markdown: MarkdownOption = None,
    plot: Annotated[
        Path | None, typer.Option(help="Draw rating bars and a heat map: .png, .svg or .pdf.")
    ] = None,
    workers: WorkersOption = None,
    ray: RayOption = None,
    resume: ResumeOption = None,
    allow_other_rules: AllowOtherRulesOption = False,
) -> None:
    """Rate any number of agents on the Elo scale, with random at 0."""
    outputs: list[_Output] = [
        (csv, standings.CSV, ArenaResult.to_csv),
        (markdown, standings.MARKDOWN, ArenaResult.to_markdown),
        _picture_output(plot, "arena"),
    ]
    _evaluate(context, ArenaResult, tournaments.arena, _print_arena, json, outputs)


def benchmark(
    context: typer.Context,
    agent: Annotated[
        list[str], typer.Argument(help=f"{AGENT_HELP} Or a folder of seeds. Several are compared.")
    ],
    games: Annotated[
        int | None, typer.Option(help="At each table.", show_default="the suite's own")
    ] = None,
    seed: Annotated[int | None, typer.Option(help="Other deals than the suite's own.")] = None,
    json: JsonOption = None,
    csv: CsvOption = None,
    markdown: MarkdownOption = None,
    workers: WorkersOption = None,
    ray: RayOption = None,
    resume: ResumeOption = None,
    allow_other_rules: AllowOtherRulesOption = False,
    suite: Annotated[
        str,
        typer.Option(
            help="1: the standard rules. 2: twelve house rules. 3: twelve more, against "
            'generalist-v2. Or your own: a folder of rules files, or "ono-99 | lobo-77".'
        ),
    ] = 1,  # type: ignore[assignment]
    opponent: Annotated[
        str | None, typer.Option(help="In a suite of your own.", show_default="counter")
    ] = None,
    players: Annotated[
        list[int] | None,
        typer.Option(help="In a suite of your own. Repeat it for more.", show_default="2, 4, 6"),
    ] = None,
    plot: Annotated[
        Path | None, typer.Option(help="Draw the runs' learning curves: .png, .svg or .pdf.")
    ] = None,
) -> None:
    """Score an agent or a folder of seeds on a suite, or say whether several differ."""
    picture = _picture_output(plot, "benchmark")
    for name in (name for name in agent if plot and not benchmarking.curves_in(name)):
        raise benchmark_result.no_curve(name)
    kind: Any = Comparison
    module, report = cast(Any, comparison), cast(Any, _print_comparison)
    if len(agent) == 1:
        context.params["agent"] = agent[0]
        kind, module, report = BenchmarkResult, benchmark_result, _print_benchmark
    outputs = [(csv, module.CSV, kind.to_csv), (markdown, module.MARKDOWN, kind.to_markdown)]
    _evaluate(context, kind, benchmarking.benchmark, report, json, [*outputs, picture])


def _evaluate(
    context: typer.Context,
    kind: type[Result],
    play: Callable[..., Result],
    report: Callable[[Result], None],
    json: Path | None,
    others: Sequence[_Output] = (),
) -> None:
    """Play, save and print. If the run is stopped, do the same with what was finished."""
    check_outputs((json, results.file_kind(kind)), *((path, own) for path, own, _ in others))
    flags = {
        name: None if value == () else value  # a flag that may repeat, and was not given
        for name, value in context.params.items()
        if name not in _OUTPUT_FLAGS
    }
    keeper, failure, result = _Keeper(kind, json), None, None
    try:
        with progress() as show:

            def count(done: int, total: int) -> None:
                show(done / max(total, 1), f"{done:,} of {total:,} games")

            try:
                result = play(**flags, progress=count, on_partial=keeper.save_meanwhile)
            except results.Interrupted as stop:
                result = cast(Result, stop.result)
            except results.RunError as error:
                if error.result is None or not error.result.games:
                    raise
                failure, result = error, cast(Result, error.result)
            except KeyboardInterrupt:
                tell("Stopped before there was a result.")
                raise typer.Exit(INTERRUPTED) from None
            # Before anything is printed, which fails if the terminal has gone.
            saved = keeper.save(result)
            written = [to for to, own, how in others if to and _write(result, to, own, how)]
    finally:
        if result:
            report(result)
    for path in filter(None, (saved, *written)):
        tell(f"Saved {path}")
    if result.partial:
        for path in filter(None, (json, *(path for path, _, _ in others))):
            if path not in (saved, *written) and is_file(path):
                tell(f"Left {path} as it was.")
        tell(f"To go on, run the same command with: --resume {shell_words(saved)}")
        raise failure or typer.Exit(INTERRUPTED)


def _write(
    result: Result, path: Path, kind: FileKind, content: Callable[[Result], str | bytes]
) -> bool:
    """A partial report is written only where there is no earlier one."""
    unrated = isinstance(result, ArenaResult) and not result.entrants
    if unrated or (result.partial and is_file(path) and expanded(path).stat().st_size):
        return False
    write_output(path, kind, content(result))
    return True


class _Keeper:
    """A partial result goes to the --json file, or to a spare one if that would lose work."""

    def __init__(self, kind: type[results.Evaluation], json: Path | None) -> None:
        self._json, self._said = json, ""
        self._spare = (json.parent if json else Path()) / (
            f"{kind.FORMAT}-partial-{secrets.token_hex(3)}.json"
        )

    def save(self, result: results.Evaluation) -> Path | None:
        path = self._json
        if result.partial and (path is None or results.would_lose_work(result, path)):
            path = self._spare
        if path:
            result.save(path)
        if path != self._spare and is_file(self._spare):
            expanded(self._spare).unlink()
        return path

    def save_meanwhile(self, result: results.Evaluation) -> None:
        try:
            words = f"If this is killed, go on with: --resume {shell_words(self.save(result))}"
        except (NinetyNineError, OSError) as error:  # no reason to end the run
            words = f"The games so far cannot be saved: {error}"
        if words != self._said:
            self._said = words
            with contextlib.suppress(OSError):
                tell(words)


def _picture_output(path: Path | None, command: str) -> _Output:
    title = f"A ninetynine {command}"  # in the picture's metadata, by which it is known again
    sign = rb"(\x89PNG|<\?xml|%PDF).*?[Tt]itle.{1,2}" + title.encode()
    if path:
        kind = one_of("picture type", path.suffix, (".png", ".svg", ".pdf"))[1:]
        require_extra("plot", "matplotlib")

    def drawn(result: ArenaResult | BenchmarkResult | Comparison) -> bytes:
        content = io.BytesIO()
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph")  # a name's letter that the font lacks
            result.plot().savefig(content, format=kind, dpi=150, metadata={"Title": title})
        return content.getvalue()

    return path, FileKind(f"plot of {'an' if command == 'arena' else 'a'} {command}", sign), drawn


def _print_match(result: MatchResult) -> None:
    played = f"{result.deals:,} deals, each in {result.orders} seating orders"
    rules = f"rules {results.rules_name(result.rules)}"
    say(f"{result.games:,} games: {played}, {rules}, seed {result.seed}", "bold")
    header = "agent,win\nrate,95%\ninterval,mean\nplace,lives\nlost,illegal\nmoves,time a\nmove"
    rows = [[*header.split(","), "variance\nsaved"]] + [
        [
            own.name,
            results.percent(own.win_rate, own.low, own.high),
            results.span(own.low, own.high),
            f"{own.mean_place:.2f}",
            f"{own.lives_lost:.2f}",
            f"{own.illegal_moves:,}",
            _duration(own.seconds_per_move),
            "" if own.variance_saved is None else f"{round(100 * own.variance_saved)}%",
        ]
        for own in result.entrants
    ]
    if result.games:
        say_rows(rows)
    notes = [f"An even share is {100 / len(result.entrants):.3g}%."]
    if result.precision is not None:
        notes.append(f"A pilot set the number of games for ±{100 * result.precision:g} points.")
    if any(own.illegal_moves for own in result.entrants):
        notes.append("Each illegal move cost a life.")
    _footing(result, [" ".join(notes), *results.play_notes(result.entrants)])


def _print_arena(result: ArenaResult) -> None:
    say(standings.arena_title(result), "bold")
    if not result.entrants:
        _footing(result, standings.verdicts(result))
        return
    say_rows(standings.rating_rows(result), worded=[1])
    for verdict in (*standings.verdicts(result), ""):
        say(verdict)
    if len(result.entrants) * _WIDTH_OF_A_SHARE + _WIDTH_FOR_NAMES <= out.width:
        out.print(standings.head_to_head_caption(result))
        say_rows(standings.head_to_head_rows(result), worded=[1])
    else:
        out.print("The head-to-head results are too wide to show. Use --csv, --markdown or --plot.")
    _footing(result, results.play_notes(result.ranking))


def _print_benchmark(result: BenchmarkResult) -> None:
    say(f"{result.name}: {benchmark_result.benchmark_title(result)}", "bold")
    for rows in benchmark_result.scorecards(result):
        say_rows(rows)
    out.print(benchmark_result.headline(result), style="bold green")
    _footing(result, benchmark_result.scorecard_notes(result))


def _print_comparison(result: Comparison) -> None:
    say(comparison.comparison_title(result), "bold")
    say_rows(comparison.method_rows(result))
    _footing(result, comparison.findings(result))


def _footing(result: results.Evaluation, notes: Iterable[str]) -> None:
    for note in notes:
        say(note)
    for warning in results.warnings(result):
        say(warning, "bold yellow")


def _duration(seconds: float) -> str:
    for unit, size in (("s", 1), ("ms", 1e-3), ("µs", 1e-6)):
        if seconds >= size:
            return f"{seconds / size:.{int(seconds < 10 * size)}f} {unit}"
    return f"{seconds * 1e9:.0f} ns"
