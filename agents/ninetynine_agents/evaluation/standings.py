"""The result of an arena: its rows, its report and its picture."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, ClassVar

import numpy as np
from numpy.typing import NDArray

from ninetynine_agents.evaluation.results import (
    Evaluation,
    Rows,
    csv_text,
    markdown_table,
    markdown_text,
    play_notes,
    rules_name,
    warnings,
)
from ninetynine_agents.evaluation.schedule import MOST_WHO_ALL_MEET
from ninetynine_env.errors import NinetyNineError, brief, require_extra, unknown
from ninetynine_env.files import FileKind
from ninetynine_env.mix import Mix
from ninetynine_env.rules.rules import Rules

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

UNRATED = "The run was stopped before its ratings were fitted. Resume it to get them."
CSV = FileKind("table of an arena", rb"name,rank,rating,low,high,games,wins,illegal_moves,")
MARKDOWN = FileKind("report of an arena", rb"[\d,]+ games at [\d,]+ tables? of \d players, rules ")

_MOST_WITH_NUMBERS = 14  # entrants; beyond that the cells are too small to write in
_LONGEST_NAME = 36


@dataclass(frozen=True, kw_only=True)
class Rating:
    """How one entrant did in an arena.

    Attributes:
        name: The entrant's name.
        rank: Its place, where 1 is the best.
        rating: Its distance from `random`, on the Elo scale.
        low: The lower end of the rating's 95% interval.
        high: The upper end.
        games: The games that it played.
        wins: The games that it won.
        illegal_moves: As in `EntrantResult`.
        seconds_per_move: As in `EntrantResult`.
        policy_hash: As in `EntrantResult`.
        observation_version: As in `EntrantResult`.
        sampled: As in `EntrantResult`.
        answers: As in `EntrantResult`.
        unreadable_rate: As in `EntrantResult`.
        random_plays: As in `EntrantResult`.
    """

    name: str
    rank: int
    rating: float
    low: float
    high: float
    games: int
    wins: int
    illegal_moves: int
    seconds_per_move: float = field(compare=False)
    policy_hash: str | None
    observation_version: int | None = None
    sampled: bool | None = None
    answers: int = 0
    unreadable_rate: float | None = None
    random_plays: int = 0


@dataclass(frozen=True, kw_only=True)
class HeadToHead:
    """How one entrant did against another, at all the tables that they shared.

    Attributes:
        name: The entrant.
        opponent: The other.
        games: The games that they shared.
        ahead: The share of those in which `name` finished ahead of `opponent`.
        low: The lower end of that share's 95% interval.
        high: The upper end.
    """

    name: str
    opponent: str
    games: int
    ahead: float
    low: float
    high: float


@dataclass(frozen=True, kw_only=True)
class Neighbours:
    """Two entrants that are next to each other in the ranking.

    Attributes:
        higher: The name of the better.
        lower: The name of the other.
        gap: The difference of their ratings.
        low: The lower end of the gap's 95% interval.
        high: The upper end.
        told_apart: Whether that interval excludes 0.
    """

    higher: str
    lower: str
    gap: float
    low: float
    high: float
    told_apart: bool


@dataclass(frozen=True, kw_only=True)
class TablePayoffs:
    """What each entrant earned at one table, over all its seats.

    A game pays as the environment's does: 1 to its winner, and -1 shared among the others.

    Attributes:
        names: The entrants at the table.
        games: The games that they played.
        payoffs: Each one's mean payoff a game.
        errors: The standard error of each.
    """

    names: tuple[str, ...]
    games: int
    payoffs: tuple[float, ...]
    errors: tuple[float, ...]


@dataclass(frozen=True, kw_only=True)
class ArenaResult(Evaluation):
    """What `arena` found. It also has the fields and methods of `Evaluation`.

    A partial result that was stopped during the fit has `payoffs`, but no `entrants`, `neighbours`
    or `head_to_head`.

    Attributes:
        rules: The rules played, or the `Mix` of them.
        entrants: A `Rating` for each agent in the order given, with `random` added if it was not
            among them.
        neighbours: A `Neighbours` for each two that are next to each other in the ranking.
        head_to_head: A `HeadToHead` for each entrant against each that it met.
        payoffs: A `TablePayoffs` for each table that has played.
        players: The seats at a table.
        tables: How many tables there are.
        games_per_table: The games at each.
    """

    FORMAT: ClassVar[str] = "ninetynine-arena"

    rules: Rules | Mix
    entrants: tuple[Rating, ...]
    neighbours: tuple[Neighbours, ...]
    head_to_head: tuple[HeadToHead, ...] = field(repr=False)
    payoffs: tuple[TablePayoffs, ...] = field(default=(), repr=False)
    players: int
    tables: int
    games_per_table: int

    @property
    def ranking(self) -> tuple[Rating, ...]:
        """The entrants, best first."""
        return tuple(sorted(self.entrants, key=lambda entrant: entrant.rank))

    def payoff_matrix(
        self, names: Iterable[str] | None = None
    ) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """For two players: the row's payoff against the column, and its standard error.

        The game is zero-sum, so the matrix is antisymmetric. Rows and columns follow `names`, or
        else `entrants`, among whom `random` always is.
        """
        if self.players != 2:
            raise NinetyNineError(
                f"A matrix holds the payoffs of 2 players, not {self.players}. Read `payoffs`."
            )
        if not self.entrants:
            raise NinetyNineError(UNRATED)
        if isinstance(names, str):
            raise NinetyNineError(f"names must be a list of entrants' names, not {brief(names)}.")
        known = [own.name for own in self.entrants]
        listed = known if names is None else list(names)
        for name in listed:
            if name not in known:
                raise unknown("entrant", name, known)
        cells = {(name, name): (0.0, 0.0) for name in known}
        for row in self.payoffs:
            cells[row.names[0], row.names[1]] = row.payoffs[0], max(row.errors)
            cells[row.names[1], row.names[0]] = row.payoffs[1], max(row.errors)
        try:
            both = np.array([cells[one, other] for one in listed for other in listed])
        except KeyError as error:
            raise NinetyNineError(
                f"{' and '.join(error.args[0])} did not meet. Every pair does in a finished arena "
                f"of up to {MOST_WHO_ALL_MEET} entrants."
            ) from None
        payoffs, errors = both.T.reshape(2, len(listed), len(listed))
        return payoffs, errors

    def to_csv(self) -> str:
        """The ranking and the head-to-head shares, a row for each entrant."""
        shares = {(own.name, own.opponent): own.ahead for own in self.head_to_head}
        apart = {pair.higher: pair.told_apart for pair in self.neighbours}
        return csv_text(
            vars(own)
            | {"told_apart_from_next": apart.get(own.name), "partial": self.partial}
            | {
                f"ahead of {other.name}": shares.get((own.name, other.name))
                for other in self.ranking
            }
            for own in self.ranking
        )

    def to_markdown(self) -> str:
        """The report that the command prints."""
        parts = [
            markdown_text(arena_title(self)) + ".",
            *map(markdown_text, warnings(self)),
            markdown_table(rating_rows(self)),
            *verdicts(self, markdown_text),
            *play_notes(self.ranking, markdown_text),
            head_to_head_caption(self),
            markdown_table(head_to_head_rows(self)),
        ]
        return "\n\n".join(parts) + "\n"

    def plot(self) -> "Figure":
        """Rating bars and a head-to-head heat map. It needs the `plot` extra."""
        if not self.entrants:
            raise NinetyNineError(UNRATED)
        require_extra("plot", "matplotlib")
        from matplotlib.figure import Figure

        count = len(self.entrants)
        height = min(2.2 + 0.42 * count, 8 + 0.12 * count)
        figure = Figure(figsize=(6 + height, height), layout="constrained")
        bars, heat = figure.subplots(1, 2, width_ratios=[5, height])
        _draw_ratings(bars, self.ranking)
        _draw_head_to_head(heat, self.ranking, self.head_to_head)
        title = "PARTIAL: " * self.partial + arena_title(self)
        figure.suptitle(title, color="0.35", fontsize=10, parse_math=False)
        return figure


def arena_title(result: ArenaResult) -> str:
    tables = f"{result.tables:,} table{'s' * (result.tables > 1)} of {result.players} players"
    return (
        f"{result.games:,} games at {tables}, rules {rules_name(result.rules)}, seed {result.seed}"
    )


def rating_rows(result: ArenaResult) -> Rows:
    return [["#", "agent", "rating", "95% interval", "games", "wins", "illegal"]] + [
        [
            str(own.rank),
            own.name,
            str(round(own.rating)),
            f"{round(own.low)} to {round(own.high)}" if own.low < own.high else "anchor",
            *(f"{count:,}" for count in (own.games, own.wins, own.illegal_moves)),
        ]
        for own in result.ranking
    ]


def head_to_head_rows(result: ArenaResult) -> Rows:
    """Columns go by rank, which keeps the table narrow."""
    shares = {(own.name, own.opponent): f"{100 * own.ahead:.1f}" for own in result.head_to_head}
    ranking = result.ranking
    return [["#", "agent", *(str(own.rank) for own in ranking)]] + [
        [str(own.rank), own.name, *(shares.get((own.name, other.name), "") for other in ranking)]
        for own in ranking
    ]


def head_to_head_caption(result: ArenaResult) -> str:
    caption = "Head to head: % of their games in which the row finished ahead of the column"
    if not result.head_to_head:
        return f"{caption}."
    fewest = min(own.games for own in result.head_to_head)
    widest = max(own.high - own.low for own in result.head_to_head) / 2
    return f"{caption} (at least {fewest:,} games each, within ±{100 * widest:.1f} at 95%)."


def verdicts(result: ArenaResult, shown: Callable[[str], str] = str) -> list[str]:
    if not result.entrants:
        return [UNRATED]
    return [
        f"{shown(pair.higher)} and {shown(pair.lower)} cannot be told apart: the gap is "
        f"{round(pair.gap)}, with a 95% interval of {round(pair.low)} to {round(pair.high)}."
        for pair in result.neighbours
        if not pair.told_apart
    ] or ["Every agent can be told apart from its neighbours, at 95% confidence."]


def _draw_ratings(axes: "Axes", ranking: Sequence[Rating]) -> None:
    rows = range(len(ranking))
    ratings, lows, highs = np.array([(own.rating, own.low, own.high) for own in ranking]).T
    errors = ratings - lows, highs - ratings
    axes.barh(rows, ratings, 0.66, xerr=errors, color="#4a86b8", ecolor="0.15", capsize=2)
    for row, own in enumerate(ranking):
        place = max(own.high, 0), row
        text = str(round(own.rating))
        axes.annotate(text, place, (5, 0), textcoords="offset points", va="center", fontsize=9)
    labels = [f"{_shortened(own.name)}  ({own.rank})" for own in ranking]
    axes.set_yticks(rows, labels, parse_math=False, fontsize=10 if len(rows) < 30 else 7)
    axes.set(ylim=(len(rows) - 0.5, -0.5), xlabel="Elo above random, with 95% intervals")
    axes.set_title("Ratings")
    axes.margins(x=0.12)
    axes.spines[["top", "right"]].set_visible(False)


def _draw_head_to_head(
    axes: "Axes", ranking: Sequence[Rating], pairs: Sequence[HeadToHead]
) -> None:
    row_of = {own.name: own.rank - 1 for own in ranking}
    shares = np.full((len(row_of), len(row_of)), np.nan)
    for own in pairs:
        shares[row_of[own.name], row_of[own.opponent]] = 100 * own.ahead
    reach = max([abs(100 * own.ahead - 50) for own in pairs] + [1])
    axes.set_facecolor("0.88")  # where two did not meet
    image = axes.imshow(shares, "RdBu", aspect="auto", vmin=50 - reach, vmax=50 + reach)
    if len(row_of) <= _MOST_WITH_NUMBERS:
        for row, column in np.argwhere(~np.isnan(shares)):
            share = shares[row, column]
            ink = "white" if abs(share - 50) > 0.6 * reach else "black"
            axes.text(column, row, f"{share:.1f}", ha="center", va="center", color=ink, size=9)
    ticks = range(0, len(row_of), 1 + len(row_of) // 30)
    axes.set_xticks(ticks, [str(tick + 1) for tick in ticks])
    axes.set_yticks(ticks, [str(tick + 1) for tick in ticks])
    axes.set(title="Head to head", xlabel="opponent, by rank")
    axes.figure.colorbar(image, ax=axes, label="% of games that the row finished ahead")


def _shortened(name: str) -> str:
    return name if len(name) <= _LONGEST_NAME else f"…{name[1 - _LONGEST_NAME :]}"
