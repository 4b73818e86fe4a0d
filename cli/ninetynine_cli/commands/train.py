"""`ninetynine train`, and showing a run as it goes."""

import contextlib
import dataclasses
import inspect
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NoReturn, TypeVar

import typer
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

from ninetynine_cli.output import err, out, shell_words
from ninetynine_cli.stopping import INTERRUPTED, quitting_at_once
from ninetynine_env.errors import NinetyNineError
from ninetynine_env.files import is_file
from ninetynine_env.mix import Mix
from ninetynine_env.text import printable
from ninetynine_training.recipe import Recipe, load_recipe, shipped_recipes

if TYPE_CHECKING:
    from ninetynine_training import RunResult, SeedsResult
    from ninetynine_training.lookahead import Progress as Looking

Result = TypeVar("Result", "RunResult", "SeedsResult", "Looking")
_SECONDS_BETWEEN_LINES = 5  # without a terminal


def win_rate_in_words(run: "RunResult") -> str:
    point = run.curve[-1]
    return (
        f"{point.win_rate:.1%} against {run.against} "
        f"(95% interval {point.low:.1%} to {point.high:.1%}, {point.games:,} games)"
    )


@contextlib.contextmanager
def training_progress(describe: Callable[[Result], str]) -> Iterator[Callable[[Result], None]]:
    """A live bar in a terminal, and a line every few seconds anywhere else."""
    columns = BarColumn(12), TaskProgressColumn(), TextColumn("{task.description}", markup=False)
    bar = Progress(*columns, console=err, transient=True, refresh_per_second=4)
    task = bar.add_task("Starting. The first run compiles for a few seconds.", total=1)
    last_line = -float("inf")

    def report(run: Result) -> None:
        nonlocal last_line
        status = describe(run)
        bar.update(task, completed=run.progress, description=status)
        if not err.is_terminal and time.monotonic() - last_line >= _SECONDS_BETWEEN_LINES:
            err.print(f"{run.progress:4.0%}  {status}", soft_wrap=True)
            last_line = time.monotonic()

    with bar if err.is_terminal else contextlib.nullcontext():
        yield report


def status_of_run(run: "RunResult") -> str:
    point = run.curve[-1]
    return (
        f"{run.seconds:.0f} s, {run.steps / 1e6:.1f}M steps, wins {point.win_rate:.1%} "
        f"±{(point.high - point.low) / 2:.1%} against {run.against}"
    )


def status_of_seeds(result: "SeedsResult") -> str:
    runs = result.runs
    rates = sorted(run.curve[-1].win_rate for run in runs)
    return (
        f"{sum(run.finished for run in runs)} of {len(result.seeds)} seeds done, "
        f"{sum(run.steps for run in runs) / 1e6:.1f}M steps, wins {rates[0]:.1%} to "
        f"{rates[-1]:.1%} against {runs[0].against}"
    )


RUNS = Path("runs")
_HARDWARE = "device", "precision", "checkpoint_seconds"
_MAIN_SETTINGS = {"algo", "rules", "players", "opponents", "seed", "steps", "seconds", "device"}


def train(
    folder: Annotated[
        Path | None,
        typer.Argument(metavar="[FOLDER]", help="The same as --out.", show_default=False),
    ] = None,
    out_folder: Annotated[
        Path | None, typer.Option("--out", help="The run's folder. By default a new one in runs/.")
    ] = None,
    recipe: Annotated[
        str | None,
        typer.Option(
            help=f"A TOML file, or one of {', '.join(shipped_recipes())}. Flags override it."
        ),
    ] = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Go on with the run in --out, or the latest in runs/.")
    ] = False,
    seeds: Annotated[
        int | None,
        typer.Option(help="Train this many runs into seed-N folders, from --seed or from 1."),
    ] = None,
    workers: Annotated[
        int | None, typer.Option(help="With --seeds, how many train at once.")
    ] = None,
    ray: Annotated[
        str | None,
        typer.Option(
            metavar="ADDRESS", help="With --seeds, train on Ray: HOST:PORT, auto, or local."
        ),
    ] = None,
    **settings: Any,
) -> None:
    """Train a bot, by self-play or with Stable-Baselines3."""
    if folder and out_folder and folder != out_folder:
        raise NinetyNineError(f"Two folders are named, {folder} and {out_folder}. Keep one.")
    folder = folder or out_folder
    changes = {name: value for name, value in settings.items() if value is not None}
    chosen = None
    if recipe is not None or not resume:
        algo = Recipe(algo=changes.get("algo", "selfplay")).algo
        chosen = load_recipe(algo if recipe is None else recipe, **changes)
        # A recipe that says nothing of the hardware leaves a resumed run on its own.
        unsaid = [n for n in _HARDWARE if n not in changes and vars(chosen)[n] == vars(Recipe)[n]]
        changes = {n: v for n, v in vars(chosen).items() if v is not None and n not in unsaid}
    if chosen and not resume:
        folder = folder or new_run_folder(chosen.algo)
    else:
        folder, chosen = folder or _latest_run(), None

    places = {"workers": workers, "ray": ray}
    places = {name: value for name, value in places.items() if value is not None}
    several = seeds is not None or (resume and is_file(folder / "seeds.json"))
    if places and not several:
        raise NinetyNineError(
            f"--{next(iter(places))} shares out the runs of --seeds. Add that, or for one run "
            "use --threads."
        )
    if several:
        _train_seeds(chosen, folder, seeds, places, changes, settings["rules"])
    else:
        _train_one(chosen, folder, changes, settings["rules"])


def _train_one(
    new: Recipe | None, folder: Path, changes: dict[str, Any], typed_rules: str | None
) -> None:
    with quitting_at_once():
        from ninetynine_training import resume, train

    with training_progress(status_of_run) as report:
        if new:
            run = train(new, folder, report=report)
        else:
            run = resume(folder, report=report, notify=err.print, **changes)
    done = f"{run.steps:,} steps in {run.seconds:.0f} s"
    if not run.finished:
        _stop(f"Stopped and saved after {done}.", run.folder, {})
    _say(f"Trained for {done}, with seed {run.recipe.seed}.")
    _say(f"It wins {win_rate_in_words(run)}.")
    _say(f"Saved in {run.folder}: {', '.join(_outputs(run.folder))}.")
    rules = _rules_flag(typed_rules, run.recipe)
    _say(f"To play it: {shell_words('ninetynine', 'play', '--computer', run.folder, *rules)}")


def _train_seeds(
    new: Recipe | None,
    folder: Path,
    seeds: int | None,
    places: dict[str, Any],
    changes: dict[str, Any],
    typed_rules: str | None,
) -> None:
    with quitting_at_once():
        from ninetynine_training import resume_seeds, train_seeds

    with training_progress(status_of_seeds) as report:
        if new and seeds is not None:
            result = train_seeds(new, folder, seeds, report=report, notify=err.print, **places)
        else:
            result = resume_seeds(
                folder, seeds, report=report, notify=err.print, **places | changes
            )
    if result.final is None:
        _stop(f"Stopped and saved at {result.progress:.0%}.", result.folder, places)
    for run in result.runs:
        _say(f"{run.folder.name}, after {run.steps:,} steps, wins {win_rate_in_words(run)}.")
    _say(
        f"The mean is {result.final.win_rate:.1%} (95% interval {result.final.low:.1%} to "
        f"{result.final.high:.1%}, over {len(result.seeds)} seeds)."
    )
    _say(f"Saved in {result.folder}: a folder for each seed, and curve.png.")
    rules = _rules_flag(typed_rules, result.recipe)
    command = ["arena", result.folder, *rules] if rules else ["benchmark", result.folder]
    _say(f"To score them: {shell_words('ninetynine', *command)}")


def _stop(said: str, folder: Path, places: dict[str, Any]) -> NoReturn:
    flags = [word for name, value in places.items() for word in (f"--{name}", value)]
    _say(f"{said} To go on:")
    _say(f"  {shell_words('ninetynine', 'train', '--resume', '--out', folder, *flags)}")
    raise typer.Exit(INTERRUPTED)


def _say(line: str) -> None:
    out.print(printable(line), soft_wrap=True)


def _rules_flag(typed: str | None, recipe: Recipe) -> list[str]:
    if isinstance(recipe.rules, Mix):  # its policy plays any rules
        return []
    rules = typed or recipe.rules.name
    return [] if rules == "standard" else ["--rules", rules]


def new_run_folder(kind: str) -> Path:
    return RUNS / f"{kind}-{time.strftime('%Y%m%d-%H%M%S')}"


def _latest_run() -> Path:
    runs = [file.parent for name in ("run", "seeds") for file in RUNS.glob(f"*/{name}.json")]
    if not runs:
        raise NinetyNineError(f"There is no run in {RUNS}/ to resume. Name its folder with --out.")
    return max(runs, key=lambda run: run.stat().st_mtime)


def _outputs(folder: Path) -> list[str]:
    names = "policy.safetensors", "model.zip", "curve.png", "checkpoints/", "tensorboard/"
    return [name for name in names if (folder / name).exists()]


def _flag_for(setting: dataclasses.Field[Any]) -> inspect.Parameter:
    """`Recipe` checks the value, so a flag and a recipe file accept and refuse the same things."""
    meaning = setting.metadata["meaning"]
    is_switch = isinstance(setting.default, bool)
    tuning = "Tuning switches" if is_switch else "Tuning"  # together they overflow 80 columns
    option = typer.Option(
        help=f"{meaning[0].upper()}{meaning[1:]}.",
        metavar=None if is_switch else "VALUE",
        rich_help_panel="Options" if setting.name in _MAIN_SETTINGS else tuning,
        show_default=False,
    )
    annotation = Annotated[bool | None, option] if is_switch else Annotated[str | None, option]
    return inspect.Parameter(
        setting.name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
    )


def _give_each_setting_a_flag(command: Any) -> None:
    *named, _ = inspect.signature(command).parameters.values()
    parameters = [*named, *map(_flag_for, dataclasses.fields(Recipe))]
    command.__signature__ = inspect.Signature(parameters)
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}


_give_each_setting_a_flag(train)
