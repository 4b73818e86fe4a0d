"""How beatable an agent is to a player who reads its cards. It needs no training, nor torch.

Counting wins would take a hundred thousand games to show one point. Instead each departure from
the starting policy is valued on fresh play-outs, and the values are added up along the game that
the search really plays. By the performance-difference lemma, that sum's mean is the gain.
"""

import json
import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ninetynine_agents.evaluation.scores import mean_and_margin
from ninetynine_agents.search.action_elimination import Effort, best_action
from ninetynine_agents.search.models import EXPERT, Model, OpponentPrior, priors_by_seat, store_for
from ninetynine_agents.search.odds import Trials
from ninetynine_agents.search.playouts import PlayOuts
from ninetynine_agents.search.position import Position, position_in
from ninetynine_env.core.arrays import Indices
from ninetynine_env.core.limits import NOBODY
from ninetynine_env.errors import NinetyNineError, brief, one_of, whole_number
from ninetynine_env.files import (
    Format,
    PathLike,
    expanded,
    is_file,
    load_versioned,
    write_atomically,
)
from ninetynine_env.games.game import Game
from ninetynine_env.mix import Mix
from ninetynine_env.players.agents import agent_name, resolve_agent
from ninetynine_env.players.driver import Driver
from ninetynine_env.players.player import Player, player_for
from ninetynine_env.rules.rules import Rules
from ninetynine_env.seeds import checked_seed, derive_seed
from ninetynine_env.store.setups import Setups
from ninetynine_env.store.store import Store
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
_SEAT = 0  # the first leader is drawn, so no seat is special
_FRESH_SAMPLES, _LATER_GAMES = 2_000, 96
_SLOWER = 16  # times fewer of both, where an agent is asked game by game
_TELLING_GAMES = 30  # with a gain, after which the size of gains is known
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
class _SavedAttack:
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
    run = _SavedAttack(
        agent=name, players=players, rules=rules, start_from=str(start_from), seed=seed
    )
    games = None if games is None else whole_number("games", games, 2, _MAX_GAMES)
    duel = Duel(rules, players, own, opponent)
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
        save_result(result := _result(run, run.baseline, player_for(target), folder))
    return result


@dataclass(frozen=True)
class Duel:
    """A search on top of `own`, which knows that `opponent` has every other seat."""

    rules: Rules
    players: int
    own: Model
    opponent: Model

    def play(self, seed: int) -> tuple[float, int, bool]:
        """One game's gain, how many choices were searched, and whether it was won."""
        game = Game(self.players, self.rules, seed, on_illegal="lose_life")
        seats = [derive_seed(seed, "seat", seat) for seat in range(self.players)]
        acts = [self.opponent.player(own).take_seat(own) for own in seats]
        gain, choices = 0.0, 0
        while game.to_play is not None and game.lives[_SEAT]:
            view = game.view(game.to_play)
            if game.to_play != _SEAT or len(view.legal_actions) == 1:
                game.play(acts[view.seat](view) if view.seat != _SEAT else view.legal_actions[0])
                continue
            position, choices = position_in(view), choices + 1
            playouts = self._playouts(position, derive_seed(seed, "search", view.moves))
            usual = playouts.usual_action()
            action = best_action(Trials(playouts), usual, _EFFORT)
            if action != usual:
                fresh = derive_seed(seed, "value", view.moves)
                gain += self._advantage(game, position, action, usual, fresh)
            game.play(action)
        return gain, choices, game.winner == _SEAT

    def _playouts(self, position: Position, seed: int) -> PlayOuts:
        known: Any = OpponentPrior((self.opponent,))
        return PlayOuts(position, self.own, priors_by_seat(position, known), seed)

    def _advantage(
        self, game: Game, position: Position, action: int, usual: int, seed: int
    ) -> float:
        """How a play shifts the chance of each end to the hand, times what that end is worth."""
        playouts, slower = self._playouts(position, seed), self._slower
        dealt, seated = playouts.deal(_FRESH_SAMPLES // slower)
        if any(turn.reshuffled for turn, _ in position.turns or ()):
            # After a reshuffle the beliefs are not exact. The true cards are noisier, but fair.
            streams = dealt.seeds.copy()
            dealt.copy_games(game.store, np.zeros(len(dealt), np.int64))
            dealt.reseed(streams, streams)
        ends, _ = playouts.play([action, usual], dealt, seated)
        keys = np.column_stack([ends.lives_left, ends.turns, ends.are_between_hands])
        _, firsts, which = np.unique(keys, True, True, axis=0)
        shifts = np.bincount(which.ravel(), np.repeat([1, -1], len(dealt))) / len(dealt)
        changed = np.flatnonzero(shifts)
        if not len(changed):
            return 0.0
        return float(shifts[changed] @ self._worth(ends, firsts[changed], seed))

    def _worth(self, ends: Store, rows: Indices, seed: int) -> NDArray[np.float64]:
        """The policy's share of the wins from each row, by playing the rest of the game."""
        models, count = [self.own, self.opponent], _LATER_GAMES // self._slower
        store = store_for(ends.setups, len(rows) * count, models)
        store.copy_games(ends, rows.repeat(count))
        streams = np.random.default_rng(seed).integers(2**63, size=(2, count), dtype=np.uint64)
        store.reseed(*np.tile(streams, len(rows)))
        store.deal_owed()
        driver = Driver(store)
        driver.seat([model.player(seed) for model in models])
        driver.seating.ended[:] = store.are_over | (store.lives_left[:, _SEAT] == 0)
        driver.play_out(np.tile(np.arange(self.players) != _SEAT, (len(store), 1)).astype(np.int64))
        is_shared = store.are_over & (store.winners == NOBODY)
        shares = (store.winners == _SEAT) + is_shared / self.players
        return np.asarray(shares.reshape(len(rows), count).mean(axis=1))

    @property
    def _slower(self) -> int:
        return _SLOWER if self.own.needs_views or self.opponent.needs_views else 1


def gain_and_margin(gains: Sequence[float]) -> tuple[float, float]:
    """The same for the gains of games, which are mostly near 0 and now and then large.

    Student's interval alone misses the large gains that have not come up yet. By the rule of three,
    three games in as many as were played may be of such a kind. They are taken to be as large as
    the largest so far, or up to a whole win while few games have had any gain.
    """
    mean, margin = mean_and_margin(gains)
    unseen = max(np.abs(gains).max(), 1 - np.count_nonzero(gains) / _TELLING_GAMES)
    return mean, math.hypot(margin, 3 * unseen / len(gains))


def _set_length(run: _SavedAttack, games: int | None, seconds: float | None) -> None:
    is_shortened = (seconds or math.inf) < (run.most_seconds or math.inf)
    if (games or math.inf) < len(run.gains) or (is_shortened and (seconds or 0) < run.seconds):
        raise NinetyNineError(
            f"The saved attack has already played {len(run.gains):,} games in {run.seconds:.1f} s. "
            "Games and seconds count from its start, so give more."
        )
    run.most_games, run.most_seconds = games, seconds


def _play(
    duel: Duel, run: _SavedAttack, folder: Path, report: Callable[[Progress], None] | None
) -> None:
    while run.progress < 1 or len(run.gains) < 2:
        began = time.process_time()
        gain, choices, _ = duel.play(derive_seed(run.seed, "game", len(run.gains)))
        run.gains.append(gain)
        run.choices += choices
        run.seconds += time.process_time() - began
        _save(folder, run)
        if report:
            found = gain_and_margin(run.gains) if len(run.gains) > 1 else (gain, math.inf)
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
    player = player_for(agent)
    if getattr(agent, "searches", False) or player.has_state or player.answers_in_words:
        raise NinetyNineError(
            "Lookahead asks an agent about a million positions that never happened, which one that "
            "searches, has a memory or plays in words cannot answer. Use --method train."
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


def _result(run: _SavedAttack, baseline: Attack, agent: Player, folder: Path) -> ExploitResult:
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
        agent=agent.name,
        sampled=agent.sampled,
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


def _continued(saved: _SavedAttack, given: _SavedAttack) -> _SavedAttack:
    for name in "agent", "players", "rules", "start_from", "seed":
        if (was := getattr(saved, name)) != getattr(given, name):
            raise NinetyNineError(
                f"The saved attack has another {name}: {brief(was)}. Leave it as it was, or choose "
                "another --out."
            )
    return saved


def _save(folder: Path, run: _SavedAttack) -> None:
    baseline = run.baseline and vars(run.baseline)
    fields = vars(run) | {"rules": run.rules.to_dict(), "baseline": baseline}
    write_atomically(folder / LOOKAHEAD_FILE, json.dumps(_FORMAT.header | fields) + "\n")


def _load(folder: Path) -> _SavedAttack:
    if not is_file(path := folder / LOOKAHEAD_FILE):
        raise NinetyNineError(f"{folder} holds no attack by lookahead to resume. Check --out.")
    run = load_versioned(path, _SavedAttack, _FORMAT)
    if (run.most_games or run.most_seconds or 0) <= 0 or (run.most_games or 0) > _MAX_GAMES:
        raise NinetyNineError(f"{path} is damaged: it has no valid length. {_FORMAT.advice}")
    return run
