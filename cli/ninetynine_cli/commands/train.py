"""`ninetynine train` and `exploit`, which each make a run in a folder."""

import contextlib
import dataclasses
import inspect
import json
import math
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NoReturn

import typer

from ninetynine_agents.evaluation.results import way_of_playing
from ninetynine_agents.policies.policy_file import POLICY_FILES
from ninetynine_cli.commands import RulesOption, SeedOption, was_typed
from ninetynine_cli.output import progress, say, shell_words, tell
from ninetynine_cli.stopping import INTERRUPTED, quitting_at_once
from ninetynine_env.errors import NinetyNineError
from ninetynine_env.files import FileKind, check_outputs, expanded, is_file, write_output
from ninetynine_env.mix import Mix
from ninetynine_training.recipe import Recipe, load_recipe, shipped_recipes
from ninetynine_training.settings import name_of

if TYPE_CHECKING:
    from ninetynine_training import RunResult, SeedsResult
    from ninetynine_training.attacks import Attack, ExploitResult
    from ninetynine_training.lookahead import Progress

RUNS = Path("runs")
_HARDWARE = "device", "precision", "checkpoint_seconds"
_MAIN_SETTINGS = {"algo", "rules", "players", "opponents", "seed", "steps", "seconds", "device"}
_MAIN_SETTINGS |= {"network"}
_ATTACK_SETTINGS: tuple[str, ...] = "players", "rules", "seed", "seconds", "steps", "start_from"
_ATTACK_SETTINGS += "network", "device", "threads"
_ATTACK_RESULT = FileKind.json("ninetynine-exploit", "result of exploit")

OutOption = Annotated[
    Path | None, typer.Option("--out", help="The run's folder. By default a new one in runs/.")
]


def train(
    folder: Annotated[
        Path | None,
        typer.Argument(metavar="[FOLDER]", help="The same as --out.", show_default=False),
    ] = None,
    out_folder: OutOption = None,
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
    """Train a bot, by PPO, MMD or NFSP, or with Stable-Baselines3."""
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
        folder = folder or _new_run_folder(chosen.algo)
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

    with _reporting(_run_status) as report:
        if new:
            run = train(new, folder, report=report)
        else:
            run = resume(folder, report=report, notify=tell, **changes)
    done = f"{run.steps:,} steps in {run.seconds:.0f} s"
    if not run.finished:
        _stop(f" after {done}", "train", "--resume", "--out", run.folder)
    say(f"Trained for {done}, with seed {run.recipe.seed}.")
    say(f"It {_measured_in_words(run)}.")
    say(f"It {way_of_playing(run.recipe.sampled)}.")
    say(f"Saved in {run.folder}: {', '.join(_outputs(run.folder))}.")
    rules = _rules_flag(typed_rules, run.recipe)
    say(f"To play it: {shell_words('ninetynine', 'play', '--computer', run.folder, *rules)}")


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

    with _reporting(_seeds_status) as report:
        if new and seeds is not None:
            result = train_seeds(new, folder, seeds, report=report, notify=tell, **places)
        else:
            result = resume_seeds(folder, seeds, report=report, notify=tell, **places | changes)
    if result.final is None:
        again = "train", "--resume", "--out", result.folder, *_as_flags(places)
        _stop(f" at {result.progress:.0%}", *again)
    for run in result.runs:
        say(f"{run.folder.name}, after {run.steps:,} steps, {_measured_in_words(run)}.")
    final = result.final
    mean, low, high = (f"{own:.1%}" for own in (final.win_rate, final.low, final.high))
    if final.exploitability is not None:
        rates = final.win_rate, final.high, final.low
        mean, low, high = (f"{max(1 - 2 * own, 0):.4f}" for own in rates)
    say(f"The mean is {mean} (95% interval {low} to {high}, over {len(result.seeds)} seeds).")
    say(f"Each {way_of_playing(result.recipe.sampled)}.")
    say(f"Saved in {result.folder}: a folder for each seed, and curve.png.")
    rules = _rules_flag(typed_rules, result.recipe)
    command = ["benchmark", result.folder, *(["--suite", rules[1]] if rules else [])]
    say(f"To score them: {shell_words('ninetynine', *command)}")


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


def exploit(
    context: typer.Context,
    agent: Annotated[str, typer.Argument(help="The agent to attack. It fills every other seat.")],
    players: Annotated[int, typer.Option(help="The table size.")] = 2,
    seconds: Annotated[
        float | None, typer.Option(help="The attack's time. By default 120.")
    ] = None,
    steps: Annotated[
        str | None, typer.Option(metavar="N", help="Train for this many moves instead.")
    ] = None,
    games: Annotated[
        int | None,
        typer.Option(
            help="Games to measure by. After training 200,000, or 1,000 for a slow agent."
        ),
    ] = None,
    rules: RulesOption = "standard",
    seed: SeedOption = None,
    start_from: Annotated[
        str | None, typer.Option(help="The policy to start from. By default the strongest at hand.")
    ] = None,
    network: Annotated[
        str | None, typer.Option(help="Train this from scratch: gru, or a module as mine.py:Mine.")
    ] = None,
    device: Annotated[
        str | None, typer.Option(help="Where torch runs: cpu, cuda, mps or auto.")
    ] = None,
    threads: Annotated[int | None, typer.Option(help="Torch's threads; 1 by default.")] = None,
    folder: OutOption = None,
    resume: Annotated[bool, typer.Option("--resume", help="Go on with the run in --out.")] = False,
    json_file: Annotated[
        Path | None, typer.Option("--json", help="Also write the result to this file.")
    ] = None,
    method: Annotated[
        str | None,
        typer.Option(
            help="train a best response (the default); lookahead: read its cards; or exact, in a "
            "small game for two."
        ),
    ] = None,
) -> None:
    """Attack an agent, for a lower bound on how beatable it is, or in a small game the truth."""
    if resume and folder is None:
        raise NinetyNineError("Name the run to resume with --out.")
    named, folder = folder, expanded(folder or _new_run_folder("exploit"))
    check_outputs((json_file, _ATTACK_RESULT))
    attack: Callable[..., ExploitResult]
    status: Any
    with quitting_at_once():
        from ninetynine_training import attacks, lookahead
        from ninetynine_training.runs.folder import LOOKAHEAD_FILE, RUN_FILE, RunFolder

        if (method := lookahead.method_of(method, folder, resume)) == attacks.EXACT:
            attack, status, saved = partial(_solve, named), _run_status, folder / RUN_FILE
        elif method == attacks.LOOKAHEAD:
            attack, status, saved = lookahead.look_ahead, _lookahead_status, folder / LOOKAHEAD_FILE
        else:
            from ninetynine_training import exploit as train_against

            attack, status = partial(train_against, notify=tell), _run_status
            saved = folder / RUN_FILE
    if json_file and RunFolder(folder).needs(json_file):
        raise NinetyNineError(f"The run itself needs the path {json_file}. Choose another --json.")
    # On a resume, what was not typed is the saved run's.
    typed = {name: context.params[name] for name in _ATTACK_SETTINGS if was_typed(context, name)}
    try:
        with _reporting(status) as report:
            result = attack(agent, folder, games=games, resume=resume, report=report, **typed)
    except KeyboardInterrupt:
        if not saved.exists():
            raise
        flags = _as_flags({"out": folder, "games": games, "json": json_file})
        _stop("", "exploit", agent, "--resume", *flags)
    say("\n".join(_result_in_words(result)))
    if result.sampled is not None:
        say(f"{result.agent} {way_of_playing(result.sampled)}.")
    if json_file:
        write_output(json_file, _ATTACK_RESULT, json.dumps(result.to_dict(), indent=1) + "\n")


def _solve(out: Path | None, agent: str, _: Path, report: object, **settings: Any) -> Any:
    """It makes a folder only if one is named."""
    from ninetynine_training.solving import solve

    return solve(agent, out, **settings)


@contextlib.contextmanager
def _reporting(status: Callable[[Any], str]) -> Iterator[Callable[[Any], None]]:
    with progress("Starting. The first run compiles for a few seconds.") as show:
        yield lambda run: show(run.progress, status(run))


def _stop(done: str, *command: object) -> NoReturn:
    say(f"Stopped and saved{done}. To go on:\n  {shell_words('ninetynine', *command)}")
    raise typer.Exit(INTERRUPTED)


def _as_flags(values: dict[str, Any]) -> list[object]:
    return [word for name, value in values.items() if value for word in (f"--{name}", value)]


def _rules_flag(typed: str | None, recipe: Recipe) -> list[str]:
    if isinstance(recipe.rules, Mix):  # its policy plays any rules
        return []
    rules = typed or recipe.rules.name
    return [] if rules == "standard" else ["--rules", rules]


def _new_run_folder(kind: str) -> Path:
    return RUNS / f"{kind}-{time.strftime('%Y%m%d-%H%M%S')}"


def _latest_run() -> Path:
    runs = [file.parent for name in ("run", "seeds") for file in RUNS.glob(f"*/{name}.json")]
    if not runs:
        raise NinetyNineError(f"There is no run in {RUNS}/ to resume. Name its folder with --out.")
    return max(runs, key=lambda run: run.stat().st_mtime)


def _outputs(folder: Path) -> list[str]:
    names = *POLICY_FILES, "model.zip", "curve.png", "checkpoints/", "tensorboard/"
    return [name for name in names if (folder / name).exists()]


def _run_status(run: "RunResult") -> str:
    point, done = run.curve[-1], f"{run.seconds:.0f} s, {run.steps / 1e6:.1f}M steps"
    if point.exploitability is not None:
        return f"{done}, exploitability {point.exploitability:.4f}"
    margin = (point.high - point.low) / 2
    return f"{done}, wins {point.win_rate:.1%} ±{margin:.1%} against {run.against}"


def _seeds_status(result: "SeedsResult") -> str:
    runs = result.runs
    rates = sorted(run.curve[-1].win_rate for run in runs)
    return (
        f"{sum(run.finished for run in runs)} of {len(result.seeds)} seeds done, "
        f"{sum(run.steps for run in runs) / 1e6:.1f}M steps, wins {rates[0]:.1%} to "
        f"{rates[-1]:.1%} against {runs[0].against}"
    )


def _measured_in_words(run: "RunResult") -> str:
    point = run.curve[-1]
    if point.exploitability is not None:
        return f"has an exact exploitability of {point.exploitability:.4f}"
    return (
        f"wins {point.win_rate:.1%} against {run.against} "
        f"(95% interval {point.low:.1%} to {point.high:.1%}, {point.games:,} games)"
    )


def _lookahead_status(looked: "Progress") -> str:
    found = f", {100 * looked.gain:+.2f} ±{100 * looked.margin:.2f} points"
    return f"{looked.seconds:.0f} s, {looked.games:,} games{found * (looked.margin < 1)}"


def _result_in_words(result: "ExploitResult") -> list[str]:
    if result.exploitability is not None:
        return [
            f"The exact exploitability of {result.agent} under {name_of(result.rules)} is "
            f"{result.exploitability:.6f}.",
            f"That is the mean reward of a best response, which wins "
            f"{result.exploiter.win_rate:.2%} if a game with no winner is shared.",
        ]
    start = f"from {result.baseline.name}" if result.baseline else "from scratch"
    did = f"Trained an exploiter {start} for {result.steps:,} steps"
    if result.method == "lookahead":
        did = f"Looked ahead {start} at {result.steps:,} choices"
    lines = [
        f"{did} in {result.seconds:.0f} s, with seed {result.seed}. It is in {result.folder}.",
        f"Against {result.agent} on fresh deals, {result.players} players, where an even share is "
        f"{1 / result.players:.1%}:",
        *(_attack_in_words(attack) for attack in (result.exploiter, result.baseline) if attack),
    ]
    if result.lower_bound:
        found = f"can be beaten by at least {100 * result.lower_bound:.2f} points"
    else:
        found = "showed no weakness beyond sampling error"
    return [
        *lines,
        f"{result.agent} {found}. This is a lower bound: a longer attack may find more.",
    ]


def _attack_in_words(attack: "Attack") -> str:
    if not attack.games:
        return f"  {attack.name} is the agent's own policy, so it has an even share"
    wins = f"wins {attack.win_rate:.2%} of"
    if attack.name == "lookahead":
        wins = f"would win {attack.win_rate:.2%}, by the worth of its plays in"
    interval = f"95% interval {100 * attack.low:+.2f} to {100 * attack.high:+.2f}"
    if math.isclose(attack.high - attack.low, 1):  # every win rate is in it
        interval = "too few games for an interval"
    found = f"{100 * attack.gain:+.2f} points ({interval})"
    return f"  {attack.name} {wins} {attack.games:,} games: {found}"
