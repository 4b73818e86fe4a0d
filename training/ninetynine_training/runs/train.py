"""Starting and resuming a training run."""

import contextlib
import dataclasses
import math
import signal
import threading
import warnings
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from ninetynine_agents import Policy
from ninetynine_agents.policies.policy import PolicyAgent
from ninetynine_agents.policies.provenance import RulesMet
from ninetynine_env.errors import NinetyNineError, brief
from ninetynine_env.files import PathLike
from ninetynine_env.mix import Mix
from ninetynine_env.players.agents import resolve_agent
from ninetynine_env.rules.rules import Rules
from ninetynine_env.seeds import checked_seed
from ninetynine_env.store.setups import Setups
from ninetynine_training.algorithms.devices import choose_device
from ninetynine_training.algorithms.networks import hidden_widths
from ninetynine_training.recipe import Recipe
from ninetynine_training.runs.folder import RunFolder
from ninetynine_training.runs.known_agents import agents_in
from ninetynine_training.runs.run import Report, Run, RunResult, restored_run
from ninetynine_training.settings import name_of

DEFAULT_SECONDS = 30.0
_LIVE = "opponents", "monitor", "network"  # a live start is kept in the run's folder
FREE_ON_RESUME = {"steps", "seconds", "device", "precision", "threads", "checkpoint_seconds"}


def train(recipe: Recipe, out: PathLike, *, report: Report | None = None) -> RunResult:
    """Train into a folder that is new or empty. `report` is called after every update.

    `report` may change a `Mix` in the recipe, and the games that begin afterwards follow it.
    Ctrl-C, SIGTERM or SIGHUP saves the run and returns it unfinished, for `resume`.
    """
    folder = RunFolder(out)
    folder.check_unused()
    check_report(report)
    recipe = completed(recipe)
    start = starting_policy(recipe)
    run = Run(recipe, folder, start)  # so that bad settings leave no folder behind
    run.agents.learn(agents_in(recipe))
    with folder.locked():
        folder.check_unused()
        folder.begin(recipe, start)
        run.agents.save()
        return _go(run, report)


def resume(
    out: PathLike,
    *,
    report: Report | None = None,
    notify: Callable[[str], None] = warnings.warn,
    **changes: Any,
) -> RunResult:
    """Go on from a run's newest whole checkpoint. Its length and its hardware may be changed.

    A run keeps only the names of live `opponents`, `monitor` or `network`, so give those again.
    Games against live opponents begin anew. An agent that has since changed is refused.
    `notify` is told of a checkpoint that is damaged or missing.
    """
    folder = RunFolder(out)
    check_report(report)
    recipe = resumed_recipe(saved := folder.load_recipe(), changes, out)
    with folder.locked():
        folder.check_resumable()
        run = restored_run(recipe, folder, notify)
        if run.progress == 1 and _is_shortened(saved, recipe):
            raise NinetyNineError(
                f"The run in {out} has already trained for {run.steps:,} steps in "
                f"{run.seconds:.1f} s. Steps and seconds count from its start, so give more."
            )
        folder.save_recipe(recipe)
        return _go(run, report)


def _is_shortened(saved: Recipe, recipe: Recipe) -> bool:
    limits = (recipe.steps, saved.steps), (recipe.seconds, saved.seconds)
    return any((now or math.inf) < (was or math.inf) for now, was in limits)


def _go(run: Run, report: Report | None) -> RunResult:
    with stop_requests() as stop:
        run.advance(stop.is_set, report)
        return run.close()


def check_report(report: object) -> None:
    if report is not None and not callable(report):
        raise NinetyNineError(f"report must be a function of a result, not {brief(report)}.")


def completed(recipe: Recipe) -> Recipe:
    """With a seed and a length."""
    if not isinstance(recipe, Recipe):
        raise NinetyNineError(
            f"Training takes a Recipe, not {brief(recipe)}. Make one with load_recipe(name)."
        )
    recipe = dataclasses.replace(recipe, seed=checked_seed(recipe.seed))
    if recipe.device.lower() == "auto" and recipe.algo in ("selfplay", "mmd"):
        recipe = recipe.for_gpu() if choose_device("auto").type == "cuda" else recipe
    if recipe.steps is None and recipe.seconds is None:
        return dataclasses.replace(recipe, seconds=DEFAULT_SECONDS)
    return recipe


def resumed_recipe(saved: Recipe, changes: Mapping[str, Any], where: PathLike) -> Recipe:
    """The saved recipe with these changes, if a run can go on under them."""
    # Named before they are checked together, since a change may not even fit the saved run.
    changes, live = Recipe.checked(changes), [name for name in _LIVE if saved.live(name)]
    for name in live:
        if name not in changes:
            raise NinetyNineError(
                f"The run in {where} had live objects as its {name} "
                f"({', '.join(map(name_of, saved.live(name)))}), which no file can hold. Give "
                f"them again, as in resume(folder, {name}=...)."
            )
    clashes = [
        _clash(name, saved.asked(name), value)
        for name, value in changes.items()
        if name not in (*FREE_ON_RESUME, *live) and not saved.has(name, value)
    ]
    if clashes:
        raise NinetyNineError(
            f"The run in {where} has {', and '.join(clashes)} on a resume. Leave "
            f"{'it' if len(clashes) == 1 else 'them'} out, or start a new run."
        )
    # A mix that is given again takes the saved one's place, so that changes to it are followed.
    recipe = saved.changed(
        {name: v for name, v in changes.items() if name != "rules" or isinstance(v, Mix)}
    )
    if (recipe.table_sizes, recipe.plays_itself) != (saved.table_sizes, saved.plays_itself):
        raise NinetyNineError(
            f"The run in {where} has {_clash('opponents', saved.opponents, recipe.opponents)} on "
            "a resume. Give agents for the same seats."
        )
    if recipe.steps is None and recipe.seconds is None:
        raise NinetyNineError("A run needs a length. Give steps or seconds, or leave both out.")
    return recipe


def _clash(name: str, saved: Any, wanted: Any) -> str:
    if isinstance(saved, Rules) and isinstance(wanted, Rules):
        return f"rules {saved.name}, which cannot change ({'; '.join(saved.differences(wanted))})"
    return f"{name} {_as_typed(saved)}, which cannot become {_as_typed(wanted)}"


def _as_typed(value: Any) -> str:
    if value is None or value == "":
        return "unset"
    return ",".join(map(name_of, value)) if isinstance(value, tuple) else name_of(value)


def starting_policy(recipe: Recipe) -> Policy | None:
    if not recipe.start_from:
        return None
    name, setups = name_of(recipe.start_from), Setups(recipe.rules, recipe.num_players, None)
    agent = resolve_agent(recipe.start_from, setups, allow_other_rules=True)
    if not isinstance(agent, PolicyAgent):
        raise NinetyNineError(
            f"start_from needs a trained policy of dense layers, and {name} is none."
        )
    policy, version = agent.policy, agent.policy.observation_version
    fits = policy.choice_layers or policy.num_actions == setups.num_actions
    if not fits or setups.beyond[version]:
        cause = setups.beyond[version] if fits else f"they have {setups.num_actions} actions"
        raise NinetyNineError(f"{name} cannot play these games: {cause}. Start from generalist.")
    fixed = {"version": version, "layers": hidden_widths(policy.layers)}
    fixed["choice_layers"] = hidden_widths(policy.choice_layers)
    if not policy.choice_layers:
        fixed["past_plays"] = Recipe.past_plays
    for key, own in fixed.items():
        wanted = recipe.asked(key)
        if wanted not in (None, own):
            raise NinetyNineError(
                f"{key} cannot be {_as_typed(wanted)} in a run that starts from {name}, which has "
                f"{_as_typed(own) or 'none'}. Leave one out."
            )
    RulesMet.of(name, policy.training)  # here, and not at the first checkpoint
    return policy


HANGUPS = (signal.SIGHUP,) if hasattr(signal, "SIGHUP") else ()  # Windows has none


@contextlib.contextmanager
def stop_requests() -> Iterator[threading.Event]:
    """The event is set by Ctrl-C, SIGTERM or SIGHUP. A second Ctrl-C or SIGTERM interrupts at once.

    A second SIGHUP does not, since a terminal that closes often sends two.
    """
    requested = threading.Event()

    def note(number: int, _: object) -> None:
        if requested.is_set() and number not in HANGUPS:
            raise KeyboardInterrupt
        requested.set()

    # nohup ignores SIGHUP, and the command's own handler passes it on as SIGTERM.
    hangups = [own for own in HANGUPS if signal.getsignal(own) == signal.SIG_DFL]
    in_main_thread = threading.current_thread() is threading.main_thread()
    signals = (signal.SIGINT, signal.SIGTERM, *hangups) if in_main_thread else ()
    previous = {number: signal.signal(number, note) for number in signals}
    try:
        yield requested
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
