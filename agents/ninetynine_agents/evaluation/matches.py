"""A match: two to eight agents at one table, playing each deal in balanced seating orders."""

import numbers
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar

from ninetynine_agents.evaluation.entrants import (
    Entrant,
    Sources,
    enter,
    in_fixed_order,
    labelled,
    rules_at,
)
from ninetynine_agents.evaluation.results import (
    Evaluation,
    Interrupted,
    answer_fields,
    load_partial,
)
from ninetynine_agents.evaluation.runner import Progress, Runner, workers_for
from ninetynine_agents.evaluation.schedule import MAX_GAMES, Lineup, Sample
from ninetynine_agents.evaluation.scores import deals_needed, estimate
from ninetynine_agents.evaluation.shards import Tally
from ninetynine_env.core.limits import MAX_PLAYERS
from ninetynine_env.errors import NinetyNineError, brief, one_of, whole_number
from ninetynine_env.files import PathLike, check_output_folder
from ninetynine_env.mix import Mix
from ninetynine_env.players.player import is_slow
from ninetynine_env.rules.rules import MIN_PLAYERS, Rules, RulesLike
from ninetynine_env.seeds import checked_seed, derive_seed

DEFAULT_GAMES = 10_000
DEFAULT_KEEP, MAX_KEEP = 20, 10_000
PILOT_DEALS, SLOW_PILOT_DEALS = 1000, 100
MIN_PRECISION, MAX_PRECISION = 0.00002, 0.25


@dataclass(frozen=True, kw_only=True)
class EntrantResult:
    """How one entrant did at one table.

    Attributes:
        name: The entrant's name.
        games: The games that it played. A truncated one counts as a game that nobody won.
        wins: The games that it won.
        win_rate: `wins` over `games`.
        low: The lower end of the win rate's 95% interval.
        high: The upper end.
        mean_place: Its mean finishing place, where 1 is the winner. The players still in a
            truncated game share the first places.
        lives_lost: The lives that it lost a game, on average.
        illegal_moves: How many it made in all. Each cost a life.
        seconds_per_move: Wall time, with making the observation and without compiling. It is the
            one figure that a seed does not fix. The built-in heuristics share the engine's time.
        variance_saved: The share of the win rate's variance that duplicate deals saved, beside as
            many games on separate deals. None if it won every game or none.
        policy_hash: The SHA-256 of a policy's weights or of an ONNX file. None for other agents.
        observation_version: The version that it was given. None for a built-in heuristic.
        sampled: True if its plays were drawn from its probabilities, and False for a policy that
            made its best play. None for any other agent.
        answers: How many answers it gave in words, further tries included.
        unreadable_rate: The share of those that named no legal play. None if there were none.
        random_plays: The plays that were made for it after three such answers.
    """

    name: str
    games: int
    wins: int
    win_rate: float
    low: float
    high: float
    mean_place: float
    lives_lost: float
    illegal_moves: int
    seconds_per_move: float = field(compare=False)
    variance_saved: float | None
    policy_hash: str | None
    observation_version: int | None = None
    sampled: bool | None = None
    answers: int = 0
    unreadable_rate: float | None = None
    random_plays: int = 0

    @staticmethod
    def of(entrant: Entrant, tally: Tally, member: int) -> "EntrantResult":
        """Internal: the result of one member of a table, from the table's counts.

        :meta private:
        """
        won, games = estimate(tally.deals_by_wins[member]), max(tally.games, 1)
        return EntrantResult(
            name=entrant.name,
            games=tally.games,
            wins=won.wins,
            win_rate=won.rate,
            low=won.low,
            high=won.high,
            mean_place=int(tally.half_places[member]) / 2 / games,
            lives_lost=int(tally.lives_lost[member]) / games,
            illegal_moves=int(tally.illegal_moves[member]),
            seconds_per_move=int(tally.nanoseconds[member]) / 1e9 / int(tally.moves[member] or 1),
            variance_saved=won.variance_saved,
            policy_hash=entrant.policy_hash,
            observation_version=entrant.version_read(len(tally.wins)),
            sampled=entrant.sampled,
            **answer_fields(tally.answers[member]),
        )


@dataclass(frozen=True, kw_only=True)
class MatchResult(Evaluation):
    """What `match` found. It also has the fields and methods of `Evaluation`.

    Attributes:
        rules: The rules played, or the `Mix` of them.
        entrants: An `EntrantResult` for each agent, in the order given.
        deals: How many deals were played.
        orders: The seating orders, and so the games, of each deal.
        precision: The precision asked for, or None.
        saved_games: How many replays were saved.
    """

    FORMAT: ClassVar[str] = "ninetynine-match"

    rules: Rules | Mix
    entrants: tuple[EntrantResult, ...]
    deals: int
    orders: int
    precision: float | None
    saved_games: int


def match(
    agents: Sources,
    games: int | None = None,
    seed: int | None = None,
    rules: RulesLike | Mix = "standard",
    *,
    precision: float | None = None,
    save_games: PathLike | None = None,
    keep: int = DEFAULT_KEEP,
    losses_of: str | None = None,
    workers: int | None = None,
    ray: str | None = None,
    resume: MatchResult | PathLike | None = None,
    progress: Progress | None = None,
    on_partial: Callable[[MatchResult], object] | None = None,
    allow_other_rules: bool = False,
) -> MatchResult:
    """Play two to eight agents against each other, and return a `MatchResult`.

    Ctrl-C raises `Interrupted`, whose `result` can be given as `resume`. A `RunError`, such as an
    entrant's `EntrantError`, carries one too.

    Args:
        agents: A list of anything that `load_agent` takes, or a dict of those by name.
        games: 10,000 by default, rounded up so that every seating order is played equally often.
        seed: It fixes the result. Left out, one is drawn and reported.
        rules: Presets, the path of a rules file, or a `Rules`. Or a mix, drawn for each deal:
            a `Mix`, a list of `Rules`, or text such as "ono-99=3 | lobo-77".
        precision: In place of `games`, play enough for intervals of ± this much, such as 0.002.
        save_games: A folder in which to save the first games as replays.
        keep: How many games to save there.
        losses_of: Save only games that the entrant of this name did not win.
        workers: How many processes play. The result is the same for any number.
        ray: Play on Ray: "HOST:PORT", "auto" or "local".
        resume: A partial result of the same call, or its file.
        progress: Called after each shard, with the games finished and the games in all.
        on_partial: Called about every 30 seconds with the result so far, to save against a kill.
        allow_other_rules: Let a policy play rules that it was not trained under.
    """
    sources = labelled(agents, MAX_PLAYERS)
    if not MIN_PLAYERS <= len(sources) <= MAX_PLAYERS:
        raise NinetyNineError(
            f"A match takes {MIN_PLAYERS} to {MAX_PLAYERS} agents. To compare more, use arena."
        )
    loaded = rules_at(rules, len(sources))
    if precision is not None:
        precision = _checked_precision(precision, games)
    games = whole_number("games", DEFAULT_GAMES if games is None else games, 1, MAX_GAMES)
    saved, seed = load_partial(resume, MatchResult, seed)
    seed = checked_seed(seed)
    given = enter(sources, loaded, allow_other_rules, num_players=len(sources))
    entrants = in_fixed_order(given)
    names, members = [entrant.name for entrant in entrants], range(len(entrants))
    sample = _checked_sample(names, save_games, keep, losses_of)

    def result_of(run: Runner, tally: Tally) -> MatchResult:
        return MatchResult(
            entrants=tuple(EntrantResult.of(own, tally, names.index(own.name)) for own in given),
            deals=tally.deals,
            orders=tally.orders,
            precision=precision,
            saved_games=tally.sampled,
            seed=seed,
            rules=loaded,
            **run.summary(),
        )

    def before_any_game(pilot: Runner) -> MatchResult:
        result = result_of(pilot, Tally.empty(pilot.lineups[0]))
        checkpoint = {"pilot": pilot.checkpoint()}
        return replace(result, games=0, truncated=0, partial=True, checkpoint=checkpoint)

    notes = {}
    with workers_for(entrants, workers, ray) as pool:
        if precision is not None:
            pilot = Runner(entrants, [_pilot(entrants, seed)], saved and saved.pilot, save_games)
            try:
                pilot.play(pool, progress, on_partial, lambda: before_any_game(pilot))
            except KeyboardInterrupt:
                raise Interrupted(before_any_game(pilot)) from None
            deals = max(deals_needed(own, precision) for own in pilot.tallies[0].deals_by_wins)
            games, notes = deals * pilot.lineups[0].orders, {"pilot": pilot.checkpoint()}
            saved = None if saved and saved.pilot and not saved.run else saved
        lineup = Lineup.of(entrants, members, seed, games, sample)
        run = Runner(entrants, [lineup], saved, save_games, notes)
        return run.evaluate(pool, progress, on_partial, lambda: result_of(run, run.tallies[0]))


def _pilot(entrants: Sequence[Entrant], seed: int) -> Lineup:
    """Its deals are not the match's, so the length of the match cannot bias the result."""
    lineup = Lineup.of(entrants, range(len(entrants)), derive_seed("pilot", seed), 1)
    batched = not any(is_slow(entrant.agent) for entrant in entrants)
    return replace(lineup, games=lineup.orders * (PILOT_DEALS if batched else SLOW_PILOT_DEALS))


def _checked_precision(precision: object, games: int | None) -> float:
    if games is not None:
        raise NinetyNineError("Give games or precision, not both: precision sets the games.")
    if isinstance(precision, numbers.Real) and MIN_PRECISION <= float(precision) <= MAX_PRECISION:
        return float(precision)
    raise NinetyNineError(
        f"precision must be from {MIN_PRECISION:.5f} to {MAX_PRECISION}, not {brief(precision)}. "
        "0.002 asks for win rates to ± 0.2 points."
    )


def _checked_sample(
    names: list[str], folder: PathLike | None, keep: int, losses_of: str | None
) -> Sample:
    if folder is None:
        if losses_of is not None or keep != DEFAULT_KEEP:
            raise NinetyNineError("To keep games, name a folder: --save-games (save_games=).")
        return Sample()
    check_output_folder(folder)
    if losses_of is not None and losses_of not in names:
        losses_of = one_of("entrant", losses_of, names)
    loser = None if losses_of is None else names.index(losses_of)
    return Sample(whole_number("keep", keep, 1, MAX_KEEP), loser)
