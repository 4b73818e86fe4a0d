"""The result of an arena, and its report."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, ClassVar

import numpy as np
from numpy.typing import NDArray

from ninetynine_agents.evaluation.formats import Rows, csv_text, markdown_table, markdown_text
from ninetynine_agents.evaluation.results import Evaluation, warnings
from ninetynine_agents.evaluation.schedule import MOST_WHO_ALL_MEET
from ninetynine_agents.evaluation.standings import HeadToHead, Neighbours, Rating, TablePayoffs
from ninetynine_env.errors import NinetyNineError, brief, require_extra, unknown
from ninetynine_env.files import FileKind
from ninetynine_env.rules.rules import Rules

if TYPE_CHECKING:
    from matplotlib.figure import Figure

UNRATED = "The run was stopped before its ratings were fitted. Resume it to get them."
CSV = FileKind("table of an arena", rb"name,rank,rating,low,high,games,wins,illegal_moves,")
MARKDOWN = FileKind("report of an arena", rb"[\d,]+ games at [\d,]+ tables? of \d players, rules ")


@dataclass(frozen=True, kw_only=True)
class ArenaResult(Evaluation):
    """What `arena` found. It also has the fields and methods of `Evaluation`.

    A partial result that was stopped during the fit has `payoffs`, but no `entrants`, `neighbours`
    or `head_to_head`.

    Attributes:
        rules: The rules played.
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

    rules: Rules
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
        return _csv(self)

    def to_markdown(self) -> str:
        """The report that the command prints."""
        return _markdown(self)

    def plot(self) -> "Figure":
        """Rating bars and a head-to-head heat map. It needs the `plot` extra."""
        if not self.entrants:
            raise NinetyNineError(UNRATED)
        require_extra("plot", "matplotlib")
        from ninetynine_agents.evaluation.picture import arena_figure

        title = "PARTIAL: " * self.partial + arena_title(self)
        return arena_figure(title, self.ranking, self.head_to_head)


def arena_title(result: ArenaResult) -> str:
    tables = f"{result.tables:,} table{'s' * (result.tables > 1)} of {result.players} players"
    return f"{result.games:,} games at {tables}, rules {result.rules.name}, seed {result.seed}"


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


def _markdown(result: ArenaResult) -> str:
    parts = [
        markdown_text(arena_title(result)) + ".",
        *map(markdown_text, warnings(result)),
        markdown_table(rating_rows(result)),
        *verdicts(result, markdown_text),
        head_to_head_caption(result),
        markdown_table(head_to_head_rows(result)),
    ]
    return "\n\n".join(parts) + "\n"


def _csv(result: ArenaResult) -> str:
    shares = {(own.name, own.opponent): own.ahead for own in result.head_to_head}
    apart = {pair.higher: pair.told_apart for pair in result.neighbours}
    return csv_text(
        vars(own)
        | {"told_apart_from_next": apart.get(own.name), "partial": result.partial}
        | {f"ahead of {other.name}": shares.get((own.name, other.name)) for other in result.ranking}
        for own in result.ranking
    )
