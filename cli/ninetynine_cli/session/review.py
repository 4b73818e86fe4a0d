"""The review of a game, which asks for a hint at each play."""

import re
import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from ninetynine_cli.session.coach import Habit, Reason, how_much
from ninetynine_cli.session.hints import Chance, hint_from, verdict_at_table
from ninetynine_cli.session.narration import (
    Line,
    as_object,
    choice_words,
    deal_line,
    move_lines,
    result_line,
)
from ninetynine_cli.session.setup import COMPASS, YOU, SeatLabel, person_key
from ninetynine_env.errors import NinetyNineError, brief, whole_number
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
    reason: Reason

    @property
    def cost(self) -> float:
        """In the chance of winning the game."""
        return self.chances[0].win - self.played.win

    @property
    def digits(self) -> int:
        """The decimals of a percentage that it takes to show the cost."""
        return int(self.cost < _LEAST_GAP)


class Review:
    """`seat`, a number or a name, is whose plays are judged: by default the first person's.

    `seats` are those of the table where the game was just played, which know more than their names.
    """

    def __init__(
        self, replay: Replay, seat: int | str | None = None, seats: tuple[SeatLabel, ...] = ()
    ) -> None:
        self.replay, self.seats = replay, seats or _seats(replay.names)
        self.people = _people(self.seats)
        self.seat = (*self.people, 0)[0] if seat is None else self.seat_called(seat)
        self.steps: list[ReviewStep] = []
        self.log: list[Line] = []
        self._walk()
        self._judged: dict[int, CostlyPlay | None] = {}  # by step
        self._judging = threading.Lock()

    def seat_called(self, given: int | str) -> int:
        text, last = str(given).strip(), len(self.seats) - 1
        if re.fullmatch(r"[-+]?\d{1,9}", text):
            return whole_number("--seat", int(text), 0, last)
        names = [seat.name for seat in self.seats]
        if person_key(text) not in (keys := list(map(person_key, names))):
            raise NinetyNineError(
                f"Nobody in this game is called {brief(text)}. Give a seat from 0 to {last}, or "
                f"one of {', '.join(names)}."
            )
        return keys.index(person_key(text))

    def num_decisions(self, seat: int) -> int:
        return sum(move.seat == seat for move in self.replay.moves)

    def habit_words(self, seat: int, plays: Iterable[CostlyPlay | None]) -> str:
        """The kind of mistake that cost most in all."""
        whom, found = as_object(self.seats[seat].name), list(filter(None, plays))
        costs: defaultdict[Habit | None, list[float]] = defaultdict(list)
        for play in found:
            costs[play.reason.habit].append(play.cost)
        habit = max(costs, key=lambda own: sum(costs[own]), default=None)
        if habit is None:
            return f"No play clearly cost {whom} anything."
        times = {1: "once", 2: "twice"}.get(len(costs[habit]), f"{len(costs[habit])} times")
        return f"The habit that cost {whom} most: {habit.value} ({times})."

    def story(self, play: CostlyPlay) -> str:
        """What happened, what was better and why, and how much it mattered."""
        table = self.steps[play.step].table
        played, best = (choice_words(table, own.choice) for own in (play.played, play.chances[0]))
        return (
            f"At {table.total} {as_object(table.names[table.to_play or 0])} played {played}, and "
            f"{best} was better. {play.reason.words} {how_much(play.cost)}"
        )

    def play_number(self, step: int) -> int:
        """Counted from 1 through the game. A step with no move has the play that led to it."""
        return sum(each.move is not None for each in self.steps[: step + 1])

    def judge(self, seat: int) -> Iterator[CostlyPlay | None]:
        """A verdict for each of a seat's plays, on what it could know then. It is slow once."""
        moves = ((number, step.move) for number, step in enumerate(self.steps) if step.move)
        for (number, move), game in zip(moves, self.replay.positions(), strict=False):
            if move.seat == seat:
                with self._judging:
                    if number not in self._judged:
                        self._judged[number] = _costly(number, game.view(seat), move, self.seats)
                yield self._judged[number]

    def _walk(self) -> None:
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
        self.log.append(result_line(table, replay.winner, replay.truncated, self.people))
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


def _people(seats: tuple[SeatLabel, ...]) -> list[int]:
    """A replay has only names, so there anyone without a level may be a person."""
    known = [number for number, own in enumerate(seats) if own.is_person or own.name == YOU]
    return known or [number for number, own in enumerate(seats) if not own.level]


def _seats(names: tuple[str, ...]) -> tuple[SeatLabel, ...]:
    seats = []
    for number, name in enumerate(names):
        shown = printable(name[:_MAX_NAME]).strip()
        if ours := re.fullmatch(rf"({'|'.join(COMPASS)}|Bot \d) \((.+)\)", shown):
            seats.append(SeatLabel(ours[1], ours[2]))
        else:
            alone = shown and names.count(name) == 1
            seats.append(SeatLabel(shown if alone else f"{shown} #{number}".strip()))
    return tuple(seats)
