"""The hint: the search's verdict, in the words of the table."""

import contextlib
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ninetynine_agents.bots.catalog import BOTS, LEVELS
from ninetynine_agents.search.action_elimination import Effort
from ninetynine_agents.search.position import position_in
from ninetynine_agents.search.verdict import Verdict, verdict_on
from ninetynine_cli.output import UNANNOUNCED
from ninetynine_cli.session.coach import Reason, reason_for
from ninetynine_cli.session.setup import SeatLabel, starting_at
from ninetynine_env.errors import NinetyNineError
from ninetynine_env.games.choices import Choice, legal_choices
from ninetynine_env.games.game import Game
from ninetynine_env.games.view import View
from ninetynine_env.rules.rules import Rules

_BARELY = Effort(work=0, doubt=1, most=4)


@dataclass(frozen=True)
class Chance:
    """A play's chances of not losing a life this hand, and of winning the game."""

    choice: Choice
    survival: float
    win: float


@dataclass(frozen=True)
class Hint:
    chances: tuple[Chance, ...]  # best first
    reason: Reason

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
    chances = (Chance(choices[play.action], play.survival, play.win) for play in verdict.odds)
    return Hint(tuple(chances), reason_for(verdict, names, rival))


def verdict_at_table(view: View, seats: Sequence[SeatLabel]) -> Verdict:
    """A seat labelled as a built-in is taken at its word, and a stranger is read from its play."""
    position, others = position_in(view), starting_at(view.seat, seats)[1:]
    opponents: list[Any] = [seat.plays_like or built_in_at(seat) for seat in others]
    try:
        return verdict_on(position, opponents)
    except NinetyNineError:  # an agent may fail, or a saved game name one that cannot have played
        return verdict_on(position)


def prepare_hints(rules: Rules, seats: Sequence[SeatLabel]) -> threading.Thread:
    """Compile the hint in the background, by asking for a rough one in a game of its own."""

    def rehearse() -> None:
        game = Game(len(seats), rules, seed=0)
        for _ in seats:  # so that there is play to read
            if game.to_play is not None:
                view = game.view(game.to_play)
                game.play(view.legal_actions[0])
        others = starting_at(view.seat, seats)[1:]
        with contextlib.suppress(NinetyNineError):
            verdict_on(position_in(view), list(map(built_in_at, others)), effort=_BARELY)

    thread = threading.Thread(target=rehearse, name=UNANNOUNCED, daemon=True)
    thread.start()
    return thread


def built_in_at(seat: SeatLabel) -> str | None:
    name = (seat.level or seat.name).rpartition(": ")[2].partition(" #")[0]
    return name if name in (*BOTS, *LEVELS) and not seat.is_person else None
