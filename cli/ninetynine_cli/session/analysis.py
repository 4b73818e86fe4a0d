"""The hint, and the review that asks for one at each play of a saved game."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ninetynine_agents.bots.catalog import BOTS, LEVELS
from ninetynine_agents.search.position import position_in
from ninetynine_agents.search.verdict import Verdict, verdict_on
from ninetynine_cli.session.narration import Line, deal_line, move_lines, result_line
from ninetynine_cli.session.setup import COMPASS, YOU, SeatLabel, starting_at
from ninetynine_env.errors import NinetyNineError, whole_number
from ninetynine_env.games.choices import Choice, legal_choices
from ninetynine_env.games.game import Replay
from ninetynine_env.games.view import View
from ninetynine_env.rendering.table import TableState
from ninetynine_env.store.history import Move
from ninetynine_env.text import printable

MOST_SHOWN = 8
_MAX_NAME = 60
# A game has dozens of plays, so some look bad by chance. A gap must be this many standard errors.
_BEYOND_CHANCE = 3.0
_LEAST_GAP = 0.01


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
    position, others = position_in(view), starting_at(view.seat, seats)[1:]
    opponents: list[Any] = [seat.plays_like or built_in_at(seat) for seat in others]
    try:
        return verdict_on(position, opponents)
    except NinetyNineError:  # an agent may fail, or a saved game name one that cannot have played
        return verdict_on(position)


def built_in_at(seat: SeatLabel) -> str | None:
    name = (seat.level or seat.name).rpartition(": ")[2].partition(" #")[0]
    return name if name in (*BOTS, *LEVELS) else None


@dataclass(frozen=True)
class ReviewStep:
    """The table before `move`, or with no move at the end of a hand."""

    table: TableState
    move: Move | None
    log_from: int  # the lines of this hand so far
    log_to: int


@dataclass(frozen=True)
class CostlyPlay:
    step: int
    played: Chance
    chances: tuple[Chance, ...]  # best first
    reason: str

    @property
    def cost(self) -> float:
        """In the chance of winning the game."""
        return self.chances[0].win - self.played.win

    @property
    def digits(self) -> int:
        """The decimals of a percentage that it takes to show the cost."""
        return int(self.cost < _LEAST_GAP)


class Review:
    """`seat` is the one whose plays are judged: by default yours, or else seat 0.

    `seats` are those of the table where the game was just played, which know more than their names.
    """

    def __init__(
        self, replay: Replay, seat: int | None = None, seats: tuple[SeatLabel, ...] = ()
    ) -> None:
        self.replay, self.seats = replay, seats or _seats(replay.names)
        human = self.seats.index(SeatLabel(YOU)) if SeatLabel(YOU) in self.seats else None
        last = len(self.seats) - 1
        self.seat = (human or 0) if seat is None else whole_number("--seat", seat, 0, last)
        self.steps: list[ReviewStep] = []
        self.log: list[Line] = []
        self._walk(human)
        self.num_decisions = sum(move.seat == self.seat for move in replay.moves)

    @property
    def whom(self) -> str:
        name = self.seats[self.seat].name
        return "you" if name == YOU else name

    def play_number(self, step: int) -> int:
        """Counted from 1 through the game. A step with no move has the play that led to it."""
        return sum(each.move is not None for each in self.steps[: step + 1])

    def judge(self) -> Iterator[CostlyPlay | None]:
        """A verdict for each of the seat's plays, on what it could know then. This takes time."""
        moves = ((number, step.move) for number, step in enumerate(self.steps) if step.move)
        for (number, move), game in zip(moves, self.replay.positions(), strict=False):
            if move.seat == self.seat:
                yield _costly(number, game.view(self.seat), move, self.seats)

    def _walk(self, human: int | None) -> None:
        replay, games, moves = self.replay, self.replay.positions(), self.replay.moves
        names, game, start = [seat.name for seat in self.seats], next(games), 0
        table = TableState.of(game.view(0), names, game.hands)
        self.log.append(deal_line(table))
        for number, (move, game) in enumerate(zip(moves, games, strict=True), 1):
            self.steps.append(ReviewStep(table, move, start, len(self.log)))
            table = table.after(move, game)
            self.log += move_lines(table)
            if table.hand_over and number < len(moves):
                self.steps.append(ReviewStep(table, None, start, len(self.log)))
                table, start = table.next_hand(game), len(self.log)
                self.log.append(deal_line(table))
        self.log.append(result_line(table, replay.winner, replay.truncated, human))
        self.steps.append(ReviewStep(table, None, start, len(self.log)))


def worst_first(plays: list[CostlyPlay | None]) -> list[CostlyPlay]:
    return sorted(filter(None, plays), key=lambda play: -play.cost)[:MOST_SHOWN]


def _costly(step: int, view: View, move: Move, seats: tuple[SeatLabel, ...]) -> CostlyPlay | None:
    if move.illegal or move.action is None or move.card is None or len(view.legal_actions) < 2:
        return None
    verdict = verdict_at_table(view, seats)
    odds = verdict.odds_of(move.action)
    is_chance = odds.win_gap <= _BEYOND_CHANCE * odds.win_gap_error
    if is_chance or max(odds.gap, odds.win_gap) < _LEAST_GAP:
        return None
    hint = hint_from(verdict, view, seats, move.action)
    chances, place = list(hint.chances), verdict.odds.index(odds)
    choice = replace(chances[place].choice, card=move.card)  # of two that play alike
    chances[place] = replace(chances[place], choice=choice)
    return CostlyPlay(step, chances[place], tuple(chances), hint.reason)


def _seats(names: tuple[str, ...]) -> tuple[SeatLabel, ...]:
    seats = []
    for number, name in enumerate(names):
        shown = printable(name[:_MAX_NAME]).strip()
        if ours := re.fullmatch(rf"({'|'.join(COMPASS)}) \((.+)\)", shown):
            seats.append(SeatLabel(ours[1], ours[2]))
        else:
            alone = shown and names.count(name) == 1
            seats.append(SeatLabel(shown if alone else f"{shown} #{number}".strip()))
    return tuple(seats)
