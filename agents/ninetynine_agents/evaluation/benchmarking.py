"""The benchmark: one agent, or each seed of one, at a suite's tables, and one score."""

import functools
import itertools
import math
import operator
import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, overload

from ninetynine_agents.bots.catalog import LEVELS, bot_for_level
from ninetynine_agents.evaluation.benchmark_result import (
    BenchmarkResult,
    RuleSetScore,
    SeedScore,
    TableScore,
)
from ninetynine_agents.evaluation.comparison import Comparison, differences_among
from ninetynine_agents.evaluation.curves import Curve, curve_in
from ninetynine_agents.evaluation.entrants import (
    Entrant,
    Source,
    enter,
    folder_of_policies,
    labelled,
    seeds_in,
    under_rules,
)
from ninetynine_agents.evaluation.matches import EntrantResult
from ninetynine_agents.evaluation.results import answer_fields, load_partial
from ninetynine_agents.evaluation.runner import Progress, Runner, workers_for
from ninetynine_agents.evaluation.schedule import MAX_GAMES, Lineup, design
from ninetynine_agents.evaluation.scores import (
    Score,
    difference,
    over_rule_sets,
    over_seeds,
    over_tables,
)
from ninetynine_agents.evaluation.suites import RuleSet, Suite, SuiteLike, suite_of
from ninetynine_agents.loading import OtherRulesError
from ninetynine_agents.policies.provenance import RulesMet
from ninetynine_env import random_rules
from ninetynine_env.errors import NinetyNineError, name_key, whole_number
from ninetynine_env.files import PathLike, expanded, is_folder
from ninetynine_env.players.agents import rules_to_load_for
from ninetynine_env.players.player import is_slow
from ninetynine_env.rules.rules import Rules
from ninetynine_env.seeds import checked_seed, derive_seed
from ninetynine_env.text import numbered, printable

SUITE_SEED = 99
MAX_SEEDS, MAX_METHODS = 100, 20
SAMPLED_RULE_SETS = 4  # of each kind, named and generated


class Provenance:
    """Whatever any of the entrants met in training."""

    def __init__(self, entrants: Iterable[Entrant]) -> None:
        self._opponents: set[str] = set()
        self._met: list[RulesMet] = []
        for entrant in entrants:
            if policy := entrant.policy:
                self._opponents |= _bots_in(policy.training.get("opponents"))
                met = RulesMet.of(entrant.name, policy.training)
                self._met.append(met._replace(listed=[*filter(None, [policy.rules]), *met.listed]))

    def has_met(self, opponent: str) -> bool:
        return bool({name_key(opponent), re.sub(r"-v\d+$", "", opponent)} & self._opponents)

    def has_played(self, rule_set: RuleSet) -> bool:
        by_seed = any(seed in met.seeds for seed in rule_set.training_seeds for met in self._met)
        return by_seed or rule_set.rules.digest in self._digests

    @functools.cached_property
    def _digests(self) -> frozenset[str]:
        return frozenset().union(*(met.digests for met in self._met))

    def sample(self, suite: Suite) -> list[RuleSet]:
        """The first few rule sets of its training that the suite lacks, and could seat."""
        taken = {own.rules for own in suite.rule_sets}
        seeds = dict.fromkeys(
            seed for met in self._met for seed in met.seeds[: 10 * SAMPLED_RULE_SETS]
        )
        named = map(RuleSet.of, dict.fromkeys(rules for met in self._met for rules in met.listed))
        generated = (RuleSet.of(random_rules(seed)) for seed in seeds)
        sample: list[RuleSet] = []
        for kind in named, generated:
            fitting = (
                own for own in kind if own.rules not in taken and own.seats(max(suite.sizes))
            )
            sample += itertools.islice(fitting, SAMPLED_RULE_SETS)
            taken |= {own.rules for own in sample}
        return sample


def _bots_in(opponents: object) -> set[str]:
    """Every name in a list of opponents, or in the mixes that it holds."""
    names, waiting = set(), [opponents]
    while waiting:
        if isinstance(entry := waiting.pop(), str):
            names.add(name_key(entry))
        elif isinstance(entry, Mapping):
            waiting += [*entry, *entry.values()]
        elif isinstance(entry, list | tuple):
            waiting += entry
    return {bot_for_level(name, Rules()) if name in LEVELS else name for name in names}


@overload
def benchmark(
    agent: list[Source] | tuple[Source, ...] | Mapping[str, Source],
    games: int | None = None,
    seed: int | None = None,
    **options: Any,
) -> Comparison: ...
@overload
def benchmark(
    agent: Source,
    games: int | None = None,
    seed: int | None = None,
    **options: Any,
) -> BenchmarkResult: ...
def benchmark(  # type: ignore[misc]
    agent: Source | Sequence[Source] | Mapping[str, Source],
    games: int | None = None,
    seed: int | None = None,
    *,
    suite: SuiteLike = 1,
    opponent: Source | None = None,
    players: int | Iterable[int] | None = None,
    name: str | None = None,
    workers: int | None = None,
    ray: str | None = None,
    resume: BenchmarkResult | Comparison | PathLike | None = None,
    progress: Progress | None = None,
    on_partial: Callable[[Any], object] | None = None,
    allow_other_rules: bool = False,
) -> BenchmarkResult | Comparison:
    """Score an agent on a suite. A folder of seeds gets their mean, and its interval.

    A list or a dict of several, such as folders of seeds, gives a `Comparison` on the same deals.

    Suite 1 is four yardsticks at 2, 3 and 4 players, under the standard rules. Suites 2 and 3 each
    have twelve rule sets at 2, 4 and 6 players, against `counter-v1` and `generalist-v2`.

    A list or a folder of rule sets is a suite of your own, whose interval is over rule sets as well
    as deals. It is played against `opponent`, by default `counter`, at each size in `players`: by
    default, those of 2, 4 and 6 that all its rules can seat. Beyond suite 1, `allow_other_rules`
    is always on.

    `games` is for each table. By default the suite sets it, and sets fewer for an agent without
    `act_batch`. Other games or another `seed` estimate the same score. Ctrl-C raises
    `Interrupted`, whose `result` can be given as `resume`. A `RunError` carries one too.

    The other arguments are those of `match`. `name` is what reports call the agent.
    """
    chosen = suite_of(suite, opponent, players)
    several = isinstance(agent, list | tuple | Mapping)
    saved, seed = load_partial(resume, Comparison if several else BenchmarkResult, seed)
    seed = checked_seed(SUITE_SEED if seed is None else seed)
    sources: list[tuple[str | None, Any]] = [(name, agent)]
    if isinstance(agent, list | tuple | Mapping):
        sources = labelled(agent, MAX_METHODS)
        if name is not None or not 2 <= len(sources) <= MAX_METHODS:
            raise NinetyNineError(f"Compare 2 to {MAX_METHODS} methods, and name them in a dict.")
    every = [own.rules for own in chosen.rule_sets]
    load = functools.partial(
        enter,
        rules=rules_to_load_for(every) if chosen.is_own else Rules(),
        allow_other_rules=allow_other_rules or chosen.tests_rules,
        num_players=max(chosen.sizes),
    )
    methods: dict[str, _Method] = {}
    for label, source in sources:
        method = _method(label, source, load)
        unique = numbered(method.name, methods)
        methods[unique] = method._replace(name=unique)
    opponents = load([(None, own) for own in chosen.opponents])
    if games is None:
        seated = [*opponents, *(method.candidates[0] for method in methods.values())]
        games = chosen.slow_games if any(is_slow(own.agent) for own in seated) else chosen.games
    whole = math.lcm(*(len(design(size)) for size in chosen.sizes))  # the same at every table
    games = -(-whole_number("games", games, 1, MAX_GAMES) // whole) * whole
    plan = _Plan(chosen, opponents, games, seed, [], [])
    trials = [_Trial(plan, method) for method in methods.values()]
    run = Runner(plan.entrants, plan.lineups, saved)

    def result() -> BenchmarkResult | Comparison:
        if not several:
            return trials[0].result(run)
        results = tuple(replace(own.result(run), checkpoint=None) for own in trials)
        cautions = tuple(dict.fromkeys(caution for own in results for caution in own.cautions))
        summary: dict[str, Any] = run.summary() | {"cautions": cautions}
        return Comparison(
            methods=results,
            differences=tuple(differences_among(results)),
            seed=seed,
            **summary,
        )

    pool = workers_for(plan.entrants, workers, ray)
    found: BenchmarkResult | Comparison = run.evaluate(pool, progress, on_partial, result)
    return found


class _Method(NamedTuple):
    """One agent, or the seeds in a folder."""

    name: str
    candidates: list[Entrant]
    is_folder: bool
    curves: tuple[Curve, ...]


def _method(name: str | None, agent: Source, load: Callable[..., list[Entrant]]) -> _Method:
    folder = folder_of_policies(agent)
    sources = [(path.name, path) for path in seeds_in(folder)] if folder else [(name, agent)]
    if len(sources) > MAX_SEEDS:
        raise NinetyNineError(f"{folder} holds over {MAX_SEEDS} runs. Benchmark fewer at a time.")
    own = getattr(agent, "rules", None)  # one of ours that is loaded already is moved to each
    try:
        candidates = load(sources, rules=own) if isinstance(own, Rules) else load(sources)
    except OtherRulesError as error:
        raise NinetyNineError(
            f"{error} To score it there, give those rules as the suite."
        ) from None
    name = printable(str(name or folder)) if folder else candidates[0].name
    return _Method(name, candidates, bool(folder), curves_in(agent))


def curves_in(agent: Source) -> tuple[Curve, ...]:
    """Of a run, or of each of its seeds. There are none unless all have one."""
    if not isinstance(agent, str | os.PathLike) or not is_folder(text := os.fspath(agent).strip()):
        return ()
    curves = list(map(curve_in, seeds_in(text) if folder_of_policies(agent) else [expanded(text)]))
    return tuple(filter(None, curves)) if all(curves) else ()


class _Plan(NamedTuple):
    """What all the methods share. Each adds its own to the run's `entrants` and `lineups`."""

    suite: Suite
    opponents: list[Entrant]
    games: int
    seed: int
    entrants: list[Entrant]
    lineups: list[Lineup]


@dataclass(frozen=True)
class _SuiteTable:
    rule_set: RuleSet
    opponent: str
    players: int
    lineups: range  # among the run's: one for each candidate, all with the same deals


class _Trial:
    """A suite's tables for one method."""

    def __init__(self, plan: _Plan, method: _Method) -> None:
        self._suite, self._opponents, self._games, self._seed, self.entrants, self.lineups = plan
        self._name, self._candidates, self._folder, self._curves = method
        self._provenance, suite = Provenance(method.candidates), plan.suite
        extra = self._provenance.sample(suite) if suite.tests_rules else []
        self._tables = {own: self._laid(own) for own in (*suite.rule_sets, *extra)}

    def _laid(self, rule_set: RuleSet) -> list[_SuiteTable]:
        suite, rules, count = self._suite, rule_set.rules, len(self._candidates)
        first, tables = len(self.entrants), []
        self.entrants += [under_rules(own, rules) for own in self._candidates + self._opponents]
        for (number, opponent), players in itertools.product(
            enumerate(own.name for own in self._opponents), suite.sizes
        ):
            names = [rules.name] * suite.tests_rules
            deals = derive_seed(suite.name, self._seed, *names, opponent, players)
            if suite.is_own:  # a rule set has the same deals in any list, against any opponent
                deals = derive_seed(rules.digest, self._seed, players)
            others, start = [first + count + number] * (players - 1), len(self.lineups)
            for candidate in range(first, first + count):
                self.lineups.append(
                    Lineup.of(self.entrants, [candidate, *others], deals, self._games)
                )
            tables.append(_SuiteTable(rule_set, opponent, players, range(start, start + count)))
        return tables

    def result(self, run: Runner) -> BenchmarkResult:
        suite = self._suite
        tables = [table for own in suite.rule_sets for table in self._tables[own]]
        tallies = [run.tallies[number] for table in tables for number in table.lineups]
        ways = {own.sampled for own in self._candidates}
        result = BenchmarkResult(
            rules=None if suite.tests_rules else suite.rule_sets[0].rules,
            suite=suite.name,
            name=self._name,
            score=None,
            low=None,
            high=None,
            games_per_table=self._games,
            policy_hash=None if self._folder else self._candidates[0].policy_hash,
            tables=tuple(self._table_score(table, run) for table in tables),
            seed=self._seed,
            sampled=ways.pop() if len(ways) == 1 else None,
            curves=self._curves,
            **answer_fields(functools.reduce(operator.add, (own.answers[0] for own in tallies))),
            **run.summary(),
        )
        if self._folder and len(self._candidates) == 1:
            alone = f"{self._name} holds one run, so its intervals say nothing of other seeds."
            result = replace(result, cautions=(*result.cautions, alone))
        if not all(tally.games for tally in run.tallies):
            return result
        result = replace(result, **vars(self._score(suite.rule_sets, run)))
        if suite.is_own:
            listed = self._by_candidate_over_deals(suite.rule_sets, run)
            result = replace(result, over_deals=over_seeds(listed, most=self._most))
        if self._folder:
            each = zip(self._candidates, self._by_candidate(suite.rule_sets, run), strict=True)
            seeds = (
                SeedScore(name=own.name, policy_hash=own.policy_hash, **vars(score))
                for own, score in each
            )
            result = replace(result, seeds=tuple(seeds))
        return self._with_rule_sets(result, run) if suite.tests_rules else result

    def _with_rule_sets(self, result: BenchmarkResult, run: Runner) -> BenchmarkResult:
        scores = tuple(
            RuleSetScore(
                name=own.name,
                trained_on=self._provenance.has_played(own),
                seed=own.seed,
                rules=own.rules,
                **vars(self._score([own], run)),
            )
            for own in self._tables
        )
        size = len(self._suite.rule_sets)
        result = replace(result, rule_sets=scores[:size], training_rule_sets=scores[size:])
        seen = [own for own in self._tables if self._provenance.has_played(own)]
        unseen = [own for own in self._tables if own not in seen]
        if not seen or not unseen:
            return result
        gaps = map(difference, self._by_candidate(seen, run), self._by_candidate(unseen, run))
        return replace(
            result,
            seen=self._score(seen, run),
            unseen=self._score(unseen, run),
            gap=over_seeds(list(gaps), least=-math.inf),
        )

    @property
    def _most(self) -> float:
        return sum(self._suite.sizes) / len(self._suite.sizes)

    def _by_candidate_over_deals(self, rule_sets: Sequence[RuleSet], run: Runner) -> list[Score]:
        lineups = (table.lineups for own in rule_sets for table in self._tables[own])
        return [
            over_tables([run.tallies[number].deals_by_wins for number in own])
            for own in zip(*lineups, strict=True)
        ]

    def _by_candidate(self, rule_sets: Sequence[RuleSet], run: Runner) -> list[Score]:
        scores = self._by_candidate_over_deals(rule_sets, run)
        if not self._suite.is_own or len(rule_sets) == 1:
            return scores
        parts = zip(*(self._by_candidate_over_deals([own], run) for own in rule_sets), strict=True)
        return [over_rule_sets(*own, self._most) for own in zip(scores, parts, strict=True)]

    def _score(self, rule_sets: Sequence[RuleSet], run: Runner) -> Score:
        return over_seeds(self._by_candidate(rule_sets, run), most=self._most)

    def _table_score(self, table: _SuiteTable, run: Runner) -> TableScore:
        tallies = [run.tallies[number] for number in table.lineups]
        entrant = self.entrants[self.lineups[table.lineups[0]].members[0]]
        own = EntrantResult.of(entrant, functools.reduce(operator.add, tallies), 0)
        if self._folder:
            each = (EntrantResult.of(entrant, tally, 0) for tally in tallies)
            rates = [Score(score=one.win_rate, low=one.low, high=one.high) for one in each]
            rate = over_seeds(rates, most=1.0)
            own = replace(own, name=self._name, low=rate.low, high=rate.high, policy_hash=None)
        return TableScore(
            opponent=table.opponent,
            players=table.players,
            score=own.win_rate * table.players,
            trained_against=self._provenance.has_met(table.opponent),
            rule_set=table.rule_set.name,
            trained_on=self._provenance.has_played(table.rule_set),
            **vars(own),
        )
