"""How beatable an agent is to a player who reads its cards. It needs no training, nor torch."""

import json
import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ninetynine_agents.evaluation.search_gains import Duel, gain_and_margin
from ninetynine_agents.search.action_elimination import Effort
from ninetynine_agents.search.models import EXPERT, Model
from ninetynine_env.errors import NinetyNineError, brief, one_of, whole_number
from ninetynine_env.files import (
    Format,
    PathLike,
    expanded,
    is_file,
    load_versioned,
    write_atomically,
)
from ninetynine_env.mix import Mix
from ninetynine_env.players.agents import agent_name, resolve_agent
from ninetynine_env.rules.rules import Rules
from ninetynine_env.seeds import checked_seed, derive_seed
from ninetynine_env.store.setups import Setups
from ninetynine_training.attacks import (
    LOOKAHEAD,
    METHODS,
    PARTIAL_BASELINE,
    TRAIN,
    Attack,
    ExploitResult,
    measure_attack,
    save_result,
)
from ninetynine_training.recipe import Recipe
from ninetynine_training.runs.folder import LOOKAHEAD_FILE, RunFolder
from ninetynine_training.runs.known_agents import KnownAgents
from ninetynine_training.runs.measuring import Opposition

_FORMAT = Format("attack", 1, "ninetynine-lookahead", 64 * 2**20, "Start again in another --out.")
_EFFORT = Effort(work=500_000, doubt=1.5)
_SECONDS, _MAX_GAMES = 120.0, 1_000_000
_BASELINE_GAMES, _BASELINE_GAMES_WITH_SLOW_AGENTS, _PILOT_SHARE = 60_000, 1_000, 10
_SETTINGS = "players", "rules", "seed", "seconds", "start_from"


@dataclass(frozen=True)
class Progress:
    """After each game. `gain` is over the starting policy, and `margin` is for a 95% interval."""

    progress: float
    seconds: float
    games: int
    gain: float
    margin: float


@dataclass(kw_only=True)
class _State:
    """All that is saved. Everything down to `seed` must be the same on a resume."""

    agent: str
    players: int
    rules: Rules
    start_from: str
    seed: int
    most_seconds: float | None = None
    most_games: int | None = None
    seconds: float = 0.0
    choices: int = 0
    baseline: Attack | None = None
    gains: list[float] = field(default_factory=list)

    @property
    def progress(self) -> float:
        by_time = self.seconds / (self.most_seconds or math.inf)
        return min(max(by_time, len(self.gains) / (self.most_games or math.inf)), 1.0)


def method_of(method: str | None, out: PathLike, resume: bool) -> str:
    """The one named, or on a resume the saved run's."""
    saved = LOOKAHEAD if resume and is_file(expanded(out) / LOOKAHEAD_FILE) else TRAIN
    named = saved if method is None else one_of("method", method, METHODS)
    if named != saved == LOOKAHEAD:
        raise NinetyNineError(
            f"The attack in {out} is by lookahead, so it cannot go on by training."
        )
    return named


def look_ahead(
    agent: Any,
    out: PathLike,
    *,
    games: int | None = None,
    resume: bool = False,
    report: Callable[[Progress], None] | None = None,
    **settings: Any,
) -> ExploitResult:
    """`exploit` with `method="lookahead"`. The run is saved after every game."""
    _check_settings(agent, settings, report)
    folder = expanded(out)
    saved = _load(folder) if resume else None
    if saved:
        kept = {"players": saved.players, "rules": saved.rules, "seed": saved.seed}
        settings = kept | {"start_from": saved.start_from} | settings
    else:
        RunFolder(folder).check_unused(LOOKAHEAD_FILE)
    setups = Setups(settings.get("rules", "standard"), settings.get("players", 2), None)
    target, seed = _agent(agent, setups), checked_seed(settings.get("seed"))
    opponent = Model(target, setups)
    name = f"{opponent.name} {opponent.digest or ''}".strip()
    start_from = settings.get("start_from") or _stronger(agent, target, opponent, setups, seed)
    start = target if start_from == str(agent) else _agent(start_from, setups)
    own = opponent if start is target else Model(start, setups)
    own = opponent if own.digest and own.digest == opponent.digest else own

    players, rules = setups.max_players, setups.rules
    run = _State(agent=name, players=players, rules=rules, start_from=str(start_from), seed=seed)
    games = None if games is None else whole_number("games", games, 2, _MAX_GAMES)
    duel = Duel(rules=rules, players=players, own=own, opponent=opponent, told=True, effort=_EFFORT)
    with RunFolder(folder).locked():  # another attack may have written here since it was read
        if saved:
            run = _continued(_load(folder), run)
        else:
            RunFolder(folder).check_unused(LOOKAHEAD_FILE)
        known = KnownAgents(folder, Recipe(rules=rules, players=(players,)))
        known.check({"The agent": agent, "The starting policy": start_from})
        if games is not None or "seconds" in settings or not saved:
            _set_length(run, games, settings.get("seconds", None if games else _SECONDS))
        _save(folder, run)
        known.save()
        if run.baseline is None:
            even = Attack(name=own.name, games=0, win_rate=1 / players, gain=0, low=0, high=0)
            playing = _games_against(opponent), seed, folder / PARTIAL_BASELINE
            run.baseline = even if own is opponent else _measured(start, target, setups, *playing)
        _play(duel, run, folder, report)
        save_result(result := _result(run, run.baseline, opponent.name, folder))
    return result


def _set_length(run: _State, games: int | None, seconds: float | None) -> None:
    is_shortened = (seconds or math.inf) < (run.most_seconds or math.inf)
    if (games or math.inf) < len(run.gains) or (is_shortened and (seconds or 0) < run.seconds):
        raise NinetyNineError(
            f"The saved attack has already played {len(run.gains):,} games in {run.seconds:.1f} s. "
            "Games and seconds count from its start, so give more."
        )
    run.most_games, run.most_seconds = games, seconds


def _play(duel: Duel, run: _State, folder: Path, report: Callable[[Progress], None] | None) -> None:
    while run.progress < 1 or len(run.gains) < 2:
        began, game = time.process_time(), duel.play(derive_seed(run.seed, "game", len(run.gains)))
        run.gains.append(game.gain)
        run.choices += game.choices
        run.seconds += time.process_time() - began
        _save(folder, run)
        if report:
            found = gain_and_margin(run.gains) if len(run.gains) > 1 else (game.gain, math.inf)
            report(Progress(run.progress, run.seconds, len(run.gains), *found))


def _check_settings(agent: Any, settings: dict[str, Any], report: object) -> None:
    if report is not None and not callable(report):
        raise NinetyNineError(f"report must be a function of the progress, not {brief(report)}.")
    if unused := [name for name in settings if name not in _SETTINGS]:
        raise NinetyNineError(f"Lookahead trains nothing, so leave out {', '.join(unused)}.")
    if any(isinstance(each, Mix) for each in (agent, *settings.values())):
        raise NinetyNineError("Lookahead attacks one agent in one game, so it takes no Mix.")
    if not isinstance(start := settings.get("start_from", EXPERT), str | Path) or not start:
        raise NinetyNineError("Lookahead needs a policy to start from. Name one, or leave it out.")
    seconds = settings.get("seconds", _SECONDS)
    if isinstance(seconds, bool) or not isinstance(seconds, int | float) or not 0 < seconds < 1e9:
        raise NinetyNineError(f"seconds must be a number above 0, not {brief(seconds)}.")


def _agent(source: Any, setups: Setups) -> Any:
    agent = resolve_agent(source, setups)
    if getattr(agent, "searches", False) or hasattr(agent, "initial_state"):
        raise NinetyNineError(
            "Lookahead asks an agent about a million positions that never happened, which one that "
            "searches or has a memory cannot answer. Use --method train."
        )
    return agent


def _games_against(model: Model) -> int:
    return _BASELINE_GAMES_WITH_SLOW_AGENTS if model.needs_views else _BASELINE_GAMES


def _stronger(source: Any, target: Any, model: Model, setups: Setups, seed: int) -> str:
    """The expert, unless the agent is a network that holds its own against it in a pilot."""
    expert = resolve_agent(EXPERT, setups)
    if not model.digest or model.digest == Model(expert, setups).digest:
        return EXPERT
    count, seed = _games_against(model) // _PILOT_SHARE, derive_seed(seed, "pilot")
    is_named = isinstance(source, str | Path)
    return (
        str(source)
        if is_named and _measured(expert, target, setups, count, seed).low < 0
        else EXPERT
    )


def _measured(
    start: Any, target: Any, setups: Setups, games: int, seed: int, partial: Path | None = None
) -> Attack:
    opposition = Opposition([target] * (setups.max_players - 1), setups.rules)
    return measure_attack(agent_name(start), start, opposition, games, seed, partial)


def _result(run: _State, baseline: Attack, agent: str, folder: Path) -> ExploitResult:
    added, margin = gain_and_margin(run.gains)
    gain, margin = baseline.gain + added, math.hypot(margin, (baseline.high - baseline.low) / 2)
    even = 1 / run.players
    gain, low, high = (
        min(max(own, -even), 1 - even) for own in (gain, gain - margin, gain + margin)
    )
    attack = Attack(
        name=LOOKAHEAD, games=len(run.gains), win_rate=even + gain, gain=gain, low=low, high=high
    )
    return ExploitResult(
        agent=agent,
        players=run.players,
        rules=run.rules,
        seed=run.seed,
        steps=run.choices,
        seconds=run.seconds,
        exploiter=attack,
        baseline=baseline,
        folder=folder,
        method=LOOKAHEAD,
    )


def _continued(saved: _State, given: _State) -> _State:
    for name in "agent", "players", "rules", "start_from", "seed":
        if (was := getattr(saved, name)) != getattr(given, name):
            raise NinetyNineError(
                f"The saved attack has another {name}: {brief(was)}. Leave it as it was, or choose "
                "another --out."
            )
    return saved


def _save(folder: Path, run: _State) -> None:
    baseline = run.baseline and vars(run.baseline)
    fields = vars(run) | {"rules": run.rules.to_dict(), "baseline": baseline}
    write_atomically(folder / LOOKAHEAD_FILE, json.dumps(_FORMAT.header | fields) + "\n")


def _load(folder: Path) -> _State:
    if not is_file(path := folder / LOOKAHEAD_FILE):
        raise NinetyNineError(f"{folder} holds no attack by lookahead to resume. Check --out.")
    run = load_versioned(path, _State, _FORMAT)
    if (run.most_games or run.most_seconds or 0) <= 0 or (run.most_games or 0) > _MAX_GAMES:
        raise NinetyNineError(f"{path} is damaged: it has no valid length. {_FORMAT.advice}")
    return run
