"""A tournament: many agents, many tables, and one rating each."""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from ninetynine_agents.evaluation.entrants import (
    Entrant,
    Sources,
    enter,
    in_fixed_order,
    labelled,
    rules_at,
    with_checkpoints,
)
from ninetynine_agents.evaluation.results import answer_fields, load_partial
from ninetynine_agents.evaluation.runner import Progress, Runner, workers_for
from ninetynine_agents.evaluation.schedule import MAX_ENTRANTS, MAX_GAMES, Lineup, design, meetings
from ninetynine_agents.evaluation.scores import Fit, Z, estimate, fit_ratings, interval
from ninetynine_agents.evaluation.shards import Tally
from ninetynine_agents.evaluation.standings import (
    ArenaResult,
    HeadToHead,
    Neighbours,
    Rating,
    TablePayoffs,
)
from ninetynine_env.core.limits import MAX_PLAYERS
from ninetynine_env.errors import NinetyNineError, whole_number
from ninetynine_env.files import PathLike
from ninetynine_env.mix import Mix
from ninetynine_env.rules.rules import MIN_PLAYERS, Rules, RulesLike
from ninetynine_env.seeds import checked_seed, derive_seed

ANCHOR = "random"
DEFAULT_GAMES = 2400
_FEWEST_DEALS = 2  # without which nothing can be resampled


def arena(
    agents: Sources,
    players: int = 2,
    games: int = DEFAULT_GAMES,
    seed: int | None = None,
    rules: RulesLike | Mix = "standard",
    *,
    workers: int | None = None,
    ray: str | None = None,
    resume: ArenaResult | PathLike | None = None,
    progress: Progress | None = None,
    on_partial: Callable[[ArenaResult], object] | None = None,
    allow_other_rules: bool = False,
) -> ArenaResult:
    """Rate agents by playing `games` at each table of `players` that they can form.

    A folder that is not itself a run stands for every policy in it. `random` always takes part, and
    is rated 0. Ctrl-C raises `Interrupted`, whose `result` can be given as `resume`. A `RunError`,
    such as an entrant's `EntrantError`, carries one too.

    The other arguments are those of `match`.
    """
    players = whole_number("players", players, MIN_PLAYERS, MAX_PLAYERS)
    loaded = rules_at(rules, players)
    games = max(whole_number("games", games, 1, MAX_GAMES), _FEWEST_DEALS * len(design(players)))
    saved, seed = load_partial(resume, ArenaResult, seed)
    seed = checked_seed(seed)
    given = _field(agents, loaded, players, allow_other_rules)
    entrants = in_fixed_order(given)
    lineups = [
        Lineup.of(entrants, members, derive_seed(seed, *members), games)
        for members in meetings(len(entrants), players, seed)
    ]
    run = Runner(entrants, lineups, saved)
    names = [entrant.name for entrant in entrants]

    def unrated() -> ArenaResult:
        played = zip(lineups, run.tallies, strict=True)
        return ArenaResult(
            entrants=(),
            neighbours=(),
            head_to_head=(),
            payoffs=tuple(
                _payoffs(names, lineup, tally) for lineup, tally in played if tally.games
            ),
            players=players,
            tables=len(lineups),
            games_per_table=lineups[0].games,
            seed=seed,
            rules=loaded,
            **run.summary(),
        )

    def rated() -> ArenaResult:
        anchor = [entrant.identity for entrant in entrants].index(ANCHOR)
        members = np.array([lineup.members for lineup in lineups])
        rankings = [tally.rankings[: tally.deals] for tally in run.tallies]
        fit = fit_ratings(len(entrants), members, rankings, anchor, seed)
        best_first = np.argsort(-fit.ratings.round(6), kind="stable").tolist()
        ratings = _ratings(entrants, run, fit, anchor, best_first)
        return replace(
            unrated(),
            entrants=tuple(ratings[names.index(entrant.name)] for entrant in given),
            neighbours=tuple(
                _neighbours(names, fit, *two) for two in itertools.pairwise(best_first)
            ),
            head_to_head=_head_to_head(names, run, fit, best_first),
        )

    pool = workers_for(entrants, workers, ray)
    return run.evaluate(pool, progress, on_partial, rated, unrated)


def _field(
    agents: Sources, rules: Rules | Mix, players: int, allow_other_rules: bool
) -> list[Entrant]:
    sources = list(with_checkpoints(labelled(agents, MAX_ENTRANTS)))
    if len(sources) > MAX_ENTRANTS:
        raise NinetyNineError(f"An arena takes at most {MAX_ENTRANTS} agents. Choose fewer.")
    entrants = enter(sources, rules, allow_other_rules, num_players=players)
    if all(entrant.identity != ANCHOR for entrant in entrants):
        entrants = enter([(None, ANCHOR)], rules, already=entrants)
    if len(entrants) < 2:
        raise NinetyNineError(f"An arena needs an agent besides {ANCHOR}. Name one or more.")
    return entrants


def _payoffs(names: list[str], lineup: Lineup, tally: Tally) -> TablePayoffs:
    players, decided = lineup.players, tally.games - tally.truncated
    # Games that nobody wins pay nothing. How many there are is uncertain too, by at most this.
    doubt = math.sqrt(decided * tally.truncated / tally.deals) / tally.games
    won = [estimate(own) for own in tally.deals_by_wins]
    return TablePayoffs(
        names=tuple(names[member] for member in lineup.members),
        games=tally.games,
        payoffs=tuple((players * own.wins - decided) / (players - 1) / tally.games for own in won),
        errors=tuple(
            (players * (own.high - own.low) / 2 / Z + doubt) / (players - 1) for own in won
        ),
    )


def _ratings(
    entrants: Sequence[Entrant], run: Runner, fit: Fit, anchor: int, best_first: list[int]
) -> list[Rating]:
    games = np.zeros(len(entrants), np.int64)
    sums = np.zeros((len(entrants), 7), np.int64)
    for lineup, tally in zip(run.lineups, run.tallies, strict=True):
        games[list(set(lineup.members))] += tally.games
        columns = tally.wins, tally.illegal_moves, tally.moves, tally.nanoseconds, *tally.answers.T
        np.add.at(sums, list(lineup.members), np.stack(columns, axis=1))
    ratings = []
    for number, (wins, illegal, moves, nanoseconds, *answers) in enumerate(sums.tolist()):
        low, high = fit.interval(number, anchor)
        ratings.append(
            Rating(
                name=entrants[number].name,
                rank=best_first.index(number) + 1,
                rating=float(fit.ratings[number]),
                low=low,
                high=high,
                games=int(games[number]),
                wins=wins,
                illegal_moves=illegal,
                seconds_per_move=nanoseconds / 1e9 / max(moves, 1),
                policy_hash=entrants[number].policy_hash,
                observation_version=entrants[number].version_read(run.lineups[0].players),
                sampled=entrants[number].sampled,
                **answer_fields(answers),
            )
        )
    return ratings


def _neighbours(names: list[str], fit: Fit, higher: int, lower: int) -> Neighbours:
    low, high = fit.interval(higher, lower)
    gap = float(fit.ratings[higher] - fit.ratings[lower])
    return Neighbours(
        higher=names[higher], lower=names[lower], gap=gap, low=low, high=high, told_apart=low > 0.01
    )


def _head_to_head(
    names: list[str], run: Runner, fit: Fit, best_first: list[int]
) -> tuple[HeadToHead, ...]:
    deals, games = np.zeros((2, len(names), len(names)), np.int64)
    for lineup, tally in zip(run.lineups, run.tallies, strict=True):
        met = np.ix_(*[list(set(lineup.members))] * 2)
        deals[met] += tally.deals
        games[met] += tally.games - tally.truncated
    records = []
    for pair in itertools.permutations(best_first, 2):
        if games[pair]:
            ahead, orders = float(fit.ahead[pair]), max(1, int(games[pair] // deals[pair]))
            low, high = interval(ahead, float(fit.ahead_variance[pair]), int(deals[pair]), orders)
            name, opponent = names[pair[0]], names[pair[1]]
            records.append(
                HeadToHead(
                    name=name,
                    opponent=opponent,
                    games=int(games[pair]),
                    ahead=ahead,
                    low=low,
                    high=high,
                )
            )
    return tuple(records)
