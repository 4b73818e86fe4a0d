"""The environments' render modes. Pillow is imported only for a picture."""

import warnings
from collections.abc import Sequence
from typing import Any

from ninetynine_env.errors import one_of
from ninetynine_env.games.view import View
from ninetynine_env.rendering.table import Hands, TableState
from ninetynine_env.rules.cards import listed, spelt
from ninetynine_env.rules.penalties import lives_in_words
from ninetynine_env.store.history import HandEnd, Penalty, Stuck
from ninetynine_env.text import printable

RENDER_MODES = ["ansi", "human", "rgb_array"]
RENDER_METADATA: dict[str, Any] = {"render_modes": RENDER_MODES, "render_fps": 2}
_MAX_NAME = 18
_PLAYS_SHOWN = 8


def checked_render_mode(mode: str | None) -> str | None:
    return None if mode is None else one_of("render_mode", mode, RENDER_MODES)


def render(mode: str | None, view: View, names: Sequence[str], hands: Hands | None = None) -> Any:
    """Text for "ansi" and an array for "rgb_array". "human" prints the text.

    The table is as the view's seat sees it, unless all the `hands` are given.
    """
    if mode is None:
        modes = ", ".join(RENDER_MODES)
        warnings.warn(f"Make the environment with a render_mode: {modes}.", stacklevel=3)
        return None
    labels = _labels(names)
    table, news = TableState.of(view, labels, hands), _latest_news(view, labels)
    if mode == "rgb_array":
        from ninetynine_env.rendering.picture import as_picture

        return as_picture(table, news)
    if mode == "ansi":
        return _as_text(table, news)
    print(_as_text(table, news), end="\n\n")
    return None


def _labels(names: Sequence[str]) -> list[str]:
    """Short, printable and distinct."""
    plain = list(map(printable, names))
    short = [name if len(name) <= _MAX_NAME else "..." + name[3 - _MAX_NAME :] for name in plain]
    return [name if short.count(name) == 1 else f"{name} {seat}" for seat, name in enumerate(short)]


def _as_text(table: TableState, news: str) -> str:
    """The seat to play has an arrow, and those of its cards that it cannot play are in brackets."""
    stock, width = f"{table.stock_size} in the stock", max(map(len, table.names))
    lines = [f"Total {table.total} of {table.rules.limit}, {table.direction_name}, {stock}"]
    for seat, (name, lives) in enumerate(zip(table.names, table.lives, strict=True)):
        cards = "sitting out" if table.sits_out(seat) else _hand(table, seat)
        standing = f"lives {lives}  {cards}" if lives else "out"
        lines.append(f"{'>' if seat == table.to_play else ' '} {name:{width}}  {standing}")
    if table.plays_owed:
        lines.append(f"Plays owed: {table.plays_owed}")
    if table.plays:
        earlier = "... " if len(table.plays) > _PLAYS_SHOWN else ""
        pile = spelt(play.card for play in table.plays[-_PLAYS_SHOWN:])
        lines.append(f"Pile: {earlier}{pile}")
    return "\n".join([*lines, news])


def _latest_news(view: View, names: Sequence[str]) -> str:
    def lost(hand: View | HandEnd, plays: int) -> list[str]:
        """A sentence on the lives lost since the latest play, if any were."""
        losses: list[Penalty | Stuck] = [*hand.penalties, *hand.losses]
        latest = [loss for loss in losses if loss.after == plays]
        if len(latest) > 1 and all(loss.lives == 1 for loss in latest):
            *others, last = (names[loss.seat] for loss in latest)
            return [f"{', '.join(others)} and {last} each lost a life."]
        return [
            f"{names[loss.seat]} "
            + (f"lost {lives_in_words(loss.lives)}" if view.lives[loss.seat] else "went out")
            + (f" holding {spelt(loss.cards)}." if loss.cards else ".")
            for loss in latest
        ]

    winners = [names[seat] for seat, lives in enumerate(view.lives) if lives == sum(view.lives)]
    if view.to_play is None and not winners:
        return f"No winner after {view.moves:,} moves."
    if view.history and not winners:
        play = view.history[-1]
        target = "" if play.target is None else f", {names[play.target]}"
        played = f"{names[play.seat]} played {view.rules.action_name(play.action)}{target}."
        return " ".join([played, *lost(view, len(view.history))])
    if view.losses and not winners:  # by an illegal move, before any play
        return " ".join(lost(view, 0))
    if view.last_hand is None:
        return "" if view.moves else "The cards are dealt."  # moves may be from before the history
    losses = lost(view.last_hand, len(view.last_hand.plays))
    return " ".join(losses + [f"{winner} wins." for winner in winners])


def _hand(table: TableState, seat: int) -> str:
    return listed(
        f"({card})" if seat == table.to_play and table.is_barred(card) else str(card or "??")
        for card in table.hands[seat]
    )
