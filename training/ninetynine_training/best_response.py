"""How beatable an agent is: train a best response to it, and measure that on fresh deals."""

import contextlib
import dataclasses
import functools
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ninetynine_agents import Policy
from ninetynine_agents.bots.catalog import BOTS, bot_for_level, shipped_policy
from ninetynine_agents.loading import is_users_code
from ninetynine_agents.policies.policy import PolicyAgent
from ninetynine_env.errors import NinetyNineError, whole_number
from ninetynine_env.files import PathLike
from ninetynine_env.mix import Mix, entries_of
from ninetynine_env.players.agents import AgentLike, resolve_agent
from ninetynine_env.rules.rules import RulesLike
from ninetynine_env.seeds import checked_seed, derive_seed
from ninetynine_env.store.setups import Setups
from ninetynine_training.algorithms.networks import hidden_widths
from ninetynine_training.attacks import (
    EXACT,
    LOOKAHEAD,
    PARTIAL_BASELINE,
    PARTIAL_EXPLOITER,
    Attack,
    ExploitResult,
    measure_attack,
    save_result,
)
from ninetynine_training.lookahead import look_ahead, method_of
from ninetynine_training.recipe import Recipe, load_recipe
from ninetynine_training.runs import train as runs
from ninetynine_training.runs.folder import RunFolder, Saved
from ninetynine_training.runs.known_agents import KnownAgents, agents_in
from ninetynine_training.runs.measuring import Opposition
from ninetynine_training.runs.run import Report, RunResult
from ninetynine_training.settings import GRU, SELF, is_live, name_of
from ninetynine_training.solving import solve

_GAMES, _GAMES_WITH_SLOW_AGENTS = 200_000, 1000
_PILOT_SHARE = 10  # a pilot has this many times fewer games


# Defaults that can be told from the same values given, which a resume must hold to the saved run.
_TWO_PLAYERS = type("Unsaid", (int,), {})(2)
_STANDARD_RULES = type("Unsaid", (str,), {})("standard")


def exploit(
    agent: AgentLike | Policy | Mix,
    out: PathLike,
    *,
    players: int = _TWO_PLAYERS,
    rules: RulesLike | Mix = _STANDARD_RULES,
    seed: int | None = None,
    games: int | None = None,
    resume: bool = False,
    method: str | None = None,
    report: Callable[[Any], None] | None = None,
    notify: Callable[[str], None] = warnings.warn,
    **settings: Any,
) -> ExploitResult:
    """Train one player against `agent` in every other seat, as a run in `out`, then measure it.

    `agent` is anything that `load_agent` takes, or a `Mix` from which each seat draws.
    `settings`, such as `seconds` or `steps`, change the recipe, and `start_from=""` starts from
    scratch. With `resume`, whatever is left out is the saved run's, and whatever is given must
    fit it, as in `resume`. Ctrl-C saves the run and raises KeyboardInterrupt.

    `method="lookahead"` trains nothing: it reads the agent's cards and searches, for `seconds` or
    for `games`. Its only other setting is `start_from`, and `report` is given its `Progress`.
    `method="exact"` saves the result of `ninetynine_agents.exploitability`, and has no settings.
    """
    for key, value in {"players": players, "rules": rules, "seed": seed}.items():
        if not any(value is unsaid for unsaid in (_TWO_PLAYERS, _STANDARD_RULES, None)):
            settings[key] = value
    if (method := method_of(method, out, resume)) == EXACT:
        return solve(agent, out, games=games, resume=resume, **settings)
    if method == LOOKAHEAD:
        return look_ahead(agent, out, games=games, resume=resume, report=report, **settings)
    [agent] = Recipe.checked({"opponents": [agent]})["opponents"]
    if SELF in entries_of(agent):
        raise NinetyNineError("Name the agent by a name, a path or file.py:attr, not 'self'.")
    games = None if games is None else whole_number("games", games, 2, 10**10)
    settings = Recipe.checked(settings)
    if "opponents" in settings:
        raise NinetyNineError("opponents cannot be set here: the agent fills every other seat.")
    settings["opponents"] = [agent]
    if resume:
        _check_one_table(saved := RunFolder(out).load_recipe())
        opposition = _opposition(runs.resumed_recipe(saved, settings, out))
        run = runs.resume(out, report=_following(report, opposition), notify=notify, **settings)
    else:
        RunFolder(out).check_unused()
        recipe = _recipe_for(settings, games)
        opposition = _opposition(recipe)  # now, since the agent's file may change during the run
        run = runs.train(recipe, out, report=_following(report, opposition))
    if not run.finished:
        raise KeyboardInterrupt

    with RunFolder(out).locked():
        result = _measured(run, opposition, games or _default_games(opposition))
        if is_users_code(agent) and not is_live(agent):  # a match imports it anew
            KnownAgents(run.folder, run.recipe).check(agents_in(run.recipe, live=False), notify)
        save_result(result)
    return result


def _following(report: Report | None, opposition: Opposition) -> Report | None:
    """A path that `report` adds to a mix is measured as it was when training read it."""
    runs.check_report(report)
    if report is None:
        return None

    def followed(run: RunResult) -> None:
        report(run)
        with contextlib.suppress(NinetyNineError):  # the run refuses it in its turn
            opposition.follow_mixes()

    return followed


def _measured(run: RunResult, opposition: Opposition, games: int) -> ExploitResult:
    recipe, baseline = run.recipe, None
    attack = functools.partial(_attack, opposition, recipe, games, "fresh deals")
    if recipe.start_from:
        start = RunFolder(run.folder).load_start()
        baseline = attack(name_of(recipe.start_from), start, run.folder / PARTIAL_BASELINE)
    return ExploitResult(
        agent=name_of(recipe.opponents[0]),
        players=recipe.table_sizes[0],
        rules=recipe.rules,
        seed=checked_seed(recipe.seed),
        steps=run.steps,
        seconds=run.seconds,
        exploiter=attack("exploiter", run.policy, run.folder / PARTIAL_EXPLOITER),
        baseline=baseline,
        folder=run.folder,
        sampled=opposition.sampled,
    )


def _recipe_for(settings: dict[str, Any], games: int | None) -> Recipe:
    settings = {"players": 2, "seed": checked_seed(None)} | settings
    is_own = settings.get("network") not in (None, "", GRU)  # and so not of the recipe's layers
    unsized: dict[str, Any] = {"layers": None} if is_own else {}
    from_scratch = load_recipe("exploit-from-scratch", **unsized | settings)
    _check_one_table(from_scratch)
    start = settings.get("start_from")
    if start is None and from_scratch.algo == "selfplay" and not from_scratch.network:
        start = _strongest_start(from_scratch, games, settings.get("layers"))
    return load_recipe("exploit", **settings | {"start_from": start}) if start else from_scratch


def _check_one_table(recipe: Recipe) -> None:
    if len(recipe.table_sizes) > 1:
        raise NinetyNineError("players must be one table size for an attack, not a list of them.")


def _strongest_start(recipe: Recipe, games: int | None, layers: tuple[int, ...] | None) -> Any:
    """The expert or the agent's own network, whichever does better in a pilot; or none.

    If `layers` or a version are asked for, only a network that has them will do.
    """
    players, target = recipe.table_sizes[0], recipe.opponents[0]
    is_mixed = isinstance(recipe.rules, Mix)
    general = is_mixed or recipe.version
    expert = "generalist" if general else bot_for_level("expert", recipe.rules, players)
    expert = "generalist-v1" if recipe.version == 1 else expert
    starts: list[tuple[Any, Policy]] = [(expert, shipped_policy(BOTS[expert].weights))]
    if not isinstance(target, Mix):
        agent = resolve_agent(target, Setups(recipe.rules, players, None))
        if isinstance(agent, PolicyAgent) and agent.policy.digest != starts[0][1].digest:
            starts.append((target, agent.policy))
    starts = [
        (source, policy)
        for source, policy in starts
        if layers in (None, hidden_widths(policy.layers))
        and recipe.version in (None, policy.observation_version)
    ]
    if len(starts) < 2:
        return starts[0][0] if starts else ""
    opposition = _opposition(recipe)
    pilot = max(2, (games or _default_games(opposition)) // _PILOT_SHARE)
    attack = functools.partial(_attack, opposition, recipe, pilot, "pilot", "")
    return max(starts, key=lambda start: attack(start[1]).gain)[0]


def _opposition(recipe: Recipe) -> Opposition:
    return Opposition(recipe.opponents_at(recipe.table_sizes[0]), recipe.rules)


def _default_games(opposition: Opposition) -> int:
    return _GAMES_WITH_SLOW_AGENTS if opposition.is_slow else _GAMES


def _attack(
    opposition: Opposition,
    recipe: Recipe,
    games: int,
    purpose: str,
    name: str,
    policy: Saved,
    partial: Path | None = None,
) -> Attack:
    if isinstance(policy, Policy):  # a start may have been trained under other rules, but fits
        policy = dataclasses.replace(policy, rules=None, training={"padded": True})
    seed = derive_seed(recipe.seed or 0, purpose)
    return measure_attack(name, policy, opposition, games, seed, partial)
