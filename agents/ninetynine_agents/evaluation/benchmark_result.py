"""The result of a benchmark, and its report."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, ClassVar

from ninetynine_agents.evaluation.curves import Curve, draw_curves
from ninetynine_agents.evaluation.matches import EntrantResult
from ninetynine_agents.evaluation.results import (
    Evaluation,
    Rows,
    csv_text,
    markdown_table,
    markdown_text,
    play_notes,
    warnings,
)
from ninetynine_agents.evaluation.scores import Score
from ninetynine_env.errors import NinetyNineError
from ninetynine_env.files import FileKind
from ninetynine_env.rules.rules import Rules

if TYPE_CHECKING:
    from matplotlib.figure import Figure

CSV = FileKind("table of a benchmark", rb"name,games,wins,win_rate,low,high,mean_place,lives_lost,")
MARKDOWN = FileKind("report of a benchmark", rb"[^\n]*: \w+-suite-\w+, [\d,]+ games a ")


@dataclass(frozen=True, kw_only=True)
class TableScore(EntrantResult):
    """The agent against a table of one opponent. It also has the fields of `EntrantResult`.

    Attributes:
        opponent: The bot in every other seat.
        players: The size of the table.
        score: The win rate over an even share.
        trained_against: Whether the policy's file says that it met this opponent in training.
        rule_set: The name of the rules.
        trained_on: Whether the policy's file says that it met these rules in training.
    """

    opponent: str
    players: int
    score: float
    trained_against: bool
    rule_set: str = "standard"
    trained_on: bool = False


@dataclass(frozen=True, kw_only=True)
class RuleSetScore(Score):
    """The mean `Score` at one rule set's tables.

    Attributes:
        name: The rule set's name.
        trained_on: Whether the policy's file says that it met these rules in training.
        seed: Its seed of `random_rules`, if it has one.
        rules: The rules.
    """

    name: str
    trained_on: bool
    seed: int | None
    rules: Rules


@dataclass(frozen=True, kw_only=True)
class SeedScore(Score):
    """The `Score` of one run in a folder of seeds.

    Attributes:
        name: The run's name.
        policy_hash: The SHA-256 of its weights.
    """

    name: str
    policy_hash: str | None


@dataclass(frozen=True, kw_only=True)
class BenchmarkResult(Evaluation):
    """What `benchmark` found. It also has the fields and methods of `Evaluation`.

    For a folder of seeds, every score is their mean, with its interval over seeds.

    Attributes:
        rules: The rules of suite 1. None for the others, which have `rule_sets`.
        suite: The suite's name.
        name: The agent's name.
        score: The mean of the tables' scores. None only if a partial run missed a table.
        low: The lower end of the score's 95% interval.
        high: The upper end.
        games_per_table: The games at each table.
        policy_hash: As in `EntrantResult`.
        tables: A `TableScore` for each of the suite's tables.
        seeds: For a folder of seeds, each one's `SeedScore`.
        rule_sets: Beyond suite 1, a `RuleSetScore` for each of its rule sets.
        training_rule_sets: The same for a few more that the policy says it trained on.
        seen: The `Score` under the rule sets that the policy trained on. None in suite 1, or if
            its file does not say which those are.
        unseen: The same under the rest.
        gap: `seen` less `unseen`.
        over_deals: In a suite of your own, the `Score` with an interval over deals alone. That one
            holds for just these rule sets, and the wider one for others drawn like them.
        sampled: As in `EntrantResult`, as are the next three, over all the tables.
        answers: How many answers it gave in words.
        unreadable_rate: The share of those that named no legal play.
        random_plays: The plays that were made for it.
        curves: The `Curve` of each run, if it is a run's folder or a folder of seeds.
    """

    FORMAT: ClassVar[str] = "ninetynine-benchmark"

    rules: Rules | None
    suite: str
    name: str
    score: float | None
    low: float | None
    high: float | None
    games_per_table: int
    policy_hash: str | None
    tables: tuple[TableScore, ...] = field(repr=False)
    seeds: tuple[SeedScore, ...] = field(default=(), repr=False)
    rule_sets: tuple[RuleSetScore, ...] = field(default=(), repr=False)
    training_rule_sets: tuple[RuleSetScore, ...] = field(default=(), repr=False)
    seen: Score | None = field(default=None, repr=False)
    unseen: Score | None = field(default=None, repr=False)
    gap: Score | None = field(default=None, repr=False)
    over_deals: Score | None = field(default=None, repr=False)
    sampled: bool | None = None
    answers: int = 0
    unreadable_rate: float | None = None
    random_plays: int = 0
    curves: tuple[Curve, ...] = field(default=(), repr=False)

    def plot(self) -> "Figure":
        """The learning curve, as the mean over its seeds. It needs the `plot` extra."""
        return draw_curves(curves_of([self]))

    def to_csv(self) -> str:
        """A row for each of the suite's tables."""
        return csv_text(vars(own) | {"partial": self.partial} for own in self.tables)

    def to_markdown(self) -> str:
        """The report that the command prints."""
        parts = [
            f"{markdown_text(self.name)}: {benchmark_title(self)}.",
            *map(markdown_text, warnings(self)),
            f"**{headline(self)}**",
            *map(markdown_table, scorecards(self)),
            *scorecard_notes(self, markdown_text),
        ]
        return "\n\n".join(parts) + "\n"


def curves_of(results: Iterable[BenchmarkResult]) -> dict[str, tuple[Curve, ...]]:
    curves = {own.name: own.curves for own in results}
    for name in (name for name, own in curves.items() if not own):
        raise no_curve(name)
    return curves


def no_curve(name: str) -> NinetyNineError:
    return NinetyNineError(
        f"{name} has no learning curve to draw. Name the folder of a run, or of its seeds."
    )


def headline(result: BenchmarkResult) -> str:
    if result.score is None:
        return "No score: some tables were not reached."
    interval = f"95% interval {result.low:.3f} to {result.high:.3f}"
    if result.unreadable_rate is not None:
        interval += f"; {result.unreadable_rate:.1%} of answers unreadable"
    if len(result.seeds) > 1:
        return f"Mean score {result.score:.3f} over {len(result.seeds)} seeds ({interval})"
    return f"Score {result.score:.3f} ({interval})"


def benchmark_title(result: BenchmarkResult) -> str:
    return f"{result.suite}, {result.games_per_table:,} games a table, seed {result.seed}"


def scorecards(result: BenchmarkResult) -> list[Rows]:
    cards = [_by_opponent(result) if result.rules else _by_rule_set(result)]
    for title, rows in ("trained on", result.training_rule_sets), ("seed", result.seeds):
        if rows:
            cards.append([[title, "score"], *([own.name, _score(own)] for own in rows)])
    return cards


def scorecard_notes(result: BenchmarkResult, shown: Callable[[str], str] = str) -> list[str]:
    most = sum(own.players for own in result.tables) / len(result.tables)
    opponents = "the yardsticks" if result.rules else shown(result.tables[0].opponent)
    rates = "Win rates with 95% intervals" if result.rules else f"Win rates against {opponents}"
    notes = [
        f"{rates}. The score is the mean of win rate over an even share: 1 is level with "
        f"{opponents}, and {most:.3g} wins every game."
    ]
    if result.over_deals and len(result.rule_sets) > 1:
        notes.append(
            f"The interval is over {len(result.rule_sets):,} rule sets as well as deals. For these "
            f"rule sets alone, the score is {_score(result.over_deals)}."
        )
    if any(own.trained_against for own in result.tables):
        who = "this opponent" if result.rules else opponents
        notes.append(
            "† " * bool(result.rules) + f"The policy's file says that it trained against {who}."
        )
    if not result.rules and any(own.trained_on for own in result.tables):
        notes.append("‡ The policy's file says that it trained on these rules.")
    if result.seen and result.unseen and result.gap:
        notes.append(
            f"Rules seen in training score {_score(result.seen)}, and unseen rules "
            f"{_score(result.unseen)}: a gap of {_score(result.gap)}."
        )
    if illegal := sum(own.illegal_moves for own in result.tables):
        notes.append(f"It made {illegal:,} illegal moves, and each cost it a life.")
    return notes + play_notes([result], shown)


def _by_opponent(result: BenchmarkResult) -> Rows:
    rows: dict[str, list[str]] = {}
    for own in result.tables:
        row = rows.setdefault(own.opponent, [own.opponent + " †" * own.trained_against])
        cell = f"{own.win_rate:.1%} ({100 * own.low:.1f}–{100 * own.high:.1f})"
        row.append(cell if own.games else "not reached")
    return [["against", *_sizes(result)], *rows.values()]


def _by_rule_set(result: BenchmarkResult) -> Rows:
    rows: dict[str, list[str]] = {}
    for own in result.tables:
        row = rows.setdefault(own.rule_set, [own.rule_set + " ‡" * own.trained_on])
        cell = f"{own.win_rate:.1%} ±{50 * (own.high - own.low):.1f}"
        row.append(cell if own.games else "not reached")
    scores = {own.name: _score(own) for own in result.rule_sets}
    header = ["rules", *_sizes(result), "score (95%)"]
    return [header, *([*row, scores.get(name, "")] for name, row in rows.items())]


def _sizes(result: BenchmarkResult) -> list[str]:
    return list(dict.fromkeys(f"{own.players} players" for own in result.tables))


def _score(own: Score) -> str:
    return f"{own.score:.3f} ±{own.margin:.3f}"
