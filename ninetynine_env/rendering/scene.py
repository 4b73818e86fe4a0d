"""What there is to see at a table, apart from how it is drawn."""

from collections.abc import Sequence
from dataclasses import dataclass

from ninetynine_env.games.game import Game
from ninetynine_env.games.view import View
from ninetynine_env.rules.cards import Card, spelt
from ninetynine_env.store.history import Play, Stuck
from ninetynine_env.text import printable

_MAX_NAME = 18


@dataclass(frozen=True)
class Seat:
    name: str
    lives: int
    cards: tuple[Card | None, ...]  # None lies face down
    barred: frozenset[Card]  # those that cannot be played on this turn
    sits_out: bool  # it has a life, and waits for the next hand
    to_play: bool
    won: bool


@dataclass(frozen=True)
class Scene:
    seats: tuple[Seat, ...]
    total: int
    limit: int
    clockwise: bool
    stock_size: int
    lives_at_start: int
    plays: tuple[Play, ...]  # in this hand
    news: str  # a sentence on the latest move


def open_scene(game: Game, names: Sequence[str]) -> Scene:
    """The table with every hand face up."""
    return _scene(game.view(game.to_play or 0), game.hands, names)


def seat_scene(view: View, names: Sequence[str]) -> Scene:
    """The table as one seat sees it."""
    hidden = (None,) * view.rules.hand_size
    hands = [view.hand if seat == view.seat else hidden for seat in range(len(names))]
    return _scene(view, hands, names)


def _scene(view: View, hands: Sequence[tuple[Card | None, ...]], names: Sequence[str]) -> Scene:
    rules, labels = view.rules, _labels(names)
    legal = set(view.legal_actions)
    barred = frozenset(c for c in view.hand if legal and legal.isdisjoint(rules.actions_of(c)))
    seats = tuple(
        Seat(
            name=labels[seat],
            lives=lives,
            cards=hands[seat] if seat in view.in_hand else (),
            barred=barred if seat == view.seat else frozenset(),
            sits_out=lives > 0 and seat not in view.in_hand,
            to_play=seat == view.to_play,
            won=lives == sum(view.lives),
        )
        for seat, lives in enumerate(view.lives)
    )
    return Scene(
        seats=seats,
        total=view.total,
        limit=rules.limit,
        clockwise=view.direction > 0,
        stock_size=view.stock_size,
        lives_at_start=rules.lives,
        plays=view.history,
        news=_news(view, seats),
    )


def _labels(names: Sequence[str]) -> list[str]:
    """Short, printable and distinct."""
    plain = list(map(printable, names))
    short = [name if len(name) <= _MAX_NAME else "..." + name[3 - _MAX_NAME :] for name in plain]
    return [name if short.count(name) == 1 else f"{name} {seat}" for seat, name in enumerate(short)]


def _news(view: View, seats: tuple[Seat, ...]) -> str:
    winners = [seat.name for seat in seats if seat.won]
    if view.to_play is None and not winners:
        return f"No winner after {view.moves:,} moves."
    if view.history and not winners:
        latest = view.history[-1]
        action = view.rules.action_name(latest.action)
        target = "" if latest.target is None else f", {seats[latest.target].name}"
        news = [f"{seats[latest.seat].name} played {action}{target}."]
        return " ".join(news + _latest_losses(view.losses, len(view.history), seats))
    if view.losses and not winners:  # by an illegal move, before any play
        return " ".join(_latest_losses(view.losses, 0, seats))
    if view.last_hand is None:
        return "" if view.moves else "The cards are dealt."  # moves may be from before the history
    news = _latest_losses(view.last_hand.losses, len(view.last_hand.plays), seats)
    return " ".join(news + [f"{winner} wins." for winner in winners])


def _latest_losses(losses: Sequence[Stuck], plays: int, seats: tuple[Seat, ...]) -> list[str]:
    """A sentence on the lives lost since the latest play, if any were."""
    latest = [loss for loss in losses if loss.after == plays]
    if len(latest) > 1:
        *others, last = (seats[loss.seat].name for loss in latest)
        return [f"{', '.join(others)} and {last} each lost a life."]
    return [
        f"{seats[loss.seat].name} {'lost a life' if seats[loss.seat].lives else 'went out'} "
        f"holding {spelt(loss.cards)}."
        for loss in latest
    ]
