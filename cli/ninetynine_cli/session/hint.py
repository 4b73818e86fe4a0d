"""Advice for the seat to play, from its view and from what the table says of the other seats."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ninetynine_agents.bots.catalog import BOTS, LEVELS
from ninetynine_agents.search.position import position_in
from ninetynine_agents.search.verdict import Verdict, verdict_on
from ninetynine_cli.seats import SeatLabel
from ninetynine_env.errors import NinetyNineError
from ninetynine_env.games.choices import Choice, legal_choices
from ninetynine_env.games.view import View


@dataclass(frozen=True)
class Chance:
    """A play's chances of not losing a life this hand, and of winning the game."""

    choice: Choice
    survival: float
    win: float


@dataclass(frozen=True)
class Hint:
    chances: tuple[Chance, ...]  # best first
    reason: str

    @property
    def best(self) -> Choice:
        return self.chances[0].choice


def hint_for(view: View, seats: Sequence[SeatLabel]) -> Hint:
    return hint_from(verdict_at_table(view, seats), view, seats)


def hint_from(
    verdict: Verdict, view: View, seats: Sequence[SeatLabel], rival: int | None = None
) -> Hint:
    """A verdict in the table's words. Its reason is against the action `rival`, if one is given."""
    names = [seat.name for seat in seats]
    choices = {choice.action: choice for choice in reversed(legal_choices(view))}
    plays = {action: choice.words(names) for action, choice in choices.items()}
    chances = (Chance(choices[play.action], play.survival, play.win) for play in verdict.odds)
    return Hint(tuple(chances), verdict.reason(names, plays, rival))


def verdict_at_table(view: View, seats: Sequence[SeatLabel]) -> Verdict:
    """A seat labelled as a built-in is taken at its word, and a stranger is read from its play."""
    position, others = position_in(view), [*seats[view.seat + 1 :], *seats[: view.seat]]
    opponents: list[Any] = [seat.plays_like or built_in_at(seat) for seat in others]
    try:
        return verdict_on(position, opponents)
    except NinetyNineError:  # an agent may fail, or a saved game name one that cannot have played
        return verdict_on(position)


def built_in_at(seat: SeatLabel) -> str | None:
    name = (seat.level or seat.name).rpartition(": ")[2].partition(" #")[0]
    return name if name in (*BOTS, *LEVELS) else None
