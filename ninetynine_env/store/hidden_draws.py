"""Drawing again the cards that one seat did not see, so that they fit all that it did see.

A "rank" here is any number for cards that the caller does not tell apart: a kind, or a card's code.
"""

import random
from collections import Counter
from collections.abc import Sequence
from typing import Literal, NamedTuple

from ninetynine_env.errors import NinetyNineError

MAX_DEAD_ENDS = 50_000


class Event(NamedTuple):
    """A stock of `ranks` is made, a seat draws a rank, or it shows ranks by play or when stuck."""

    kind: Literal["deal", "reshuffle", "draw", "show"]
    seat: int
    ranks: tuple[int, ...]


class _Hidden(NamedTuple):
    """A card that another seat drew: its number among all draws, and which stock it came from."""

    draw: int
    seat: int
    stock: int


class _Shown(NamedTuple):
    """A card that another seat showed, with the hidden draws since the card shown before it."""

    seat: int
    rank: int
    stock: int  # the one in use at the time
    drawn_since: list[_Hidden]


class Origins(NamedTuple):
    """One account of a hand that fits what was shown."""

    ranks: dict[int, int]  # by draw, for the cards that the observer drew or saw
    held: list[_Hidden]  # the other draws, whose cards are still in hands
    stocks: list[Counter[int]]  # what those may be: each stock without the cards in `ranks`


def redraw(events: Sequence[Event], observer: int, chance: random.Random) -> list[int]:
    """A rank for every draw. Of the ranks drawn, only the observer's own are read."""
    ranks: list[int] = []
    starts = [number for number, event in enumerate(events) if event.kind == "deal"]
    for start, stop in zip(starts, [*starts[1:], len(events)], strict=True):
        ranks += _redraw_hand(events[start:stop], observer, chance)
    return ranks


def _redraw_hand(events: Sequence[Event], observer: int, chance: random.Random) -> list[int]:
    ranks, held, stocks = origins(events, observer, chance)
    rests = [chance.sample(sorted(stock.elements()), stock.total()) for stock in stocks]
    ranks |= {card.draw: rests[card.stock].pop() for card in held}
    return [ranks[draw] for draw in sorted(ranks)]


def origins(events: Sequence[Event], observer: int, chance: random.Random) -> Origins:
    """Settle which draw each card shown in one hand came from."""
    stocks: list[Counter[int]] = []  # each without the cards that the observer drew from it
    ranks: dict[int, int] = {}  # by draw
    hidden: list[_Hidden] = []
    shown: list[_Shown] = []
    noted = 0
    for kind, seat, own in events:
        draw = len(ranks) + len(hidden)
        if kind in ("deal", "reshuffle"):
            stocks.append(Counter(own))
        elif kind == "draw" and seat == observer:
            ranks[draw] = own[0]
            stocks[-1][own[0]] -= 1
        elif kind == "draw":
            hidden.append(_Hidden(draw, seat, len(stocks) - 1))
        elif seat != observer:
            for rank in own:
                shown.append(_Shown(seat, rank, len(stocks) - 1, hidden[noted:]))
                noted = len(hidden)

    for source, card in zip(_sources(shown, stocks, chance), shown, strict=True):
        ranks[source.draw] = card.rank
    return Origins(ranks, [card for card in hidden if card.draw not in ranks], stocks)


def _sources(
    shown: list[_Shown], stocks: list[Counter[int]], chance: random.Random
) -> list[_Hidden]:
    """Pick the draw that each shown card came from, and take those cards out of `stocks`.

    With one stock any pick works. After a reshuffle a pick can be a dead end, so this backtracks.
    """
    picked: list[_Hidden] = []
    choices: list[tuple[list[_Hidden], list[_Hidden]]] = []  # the cards held, and those untried
    dead_ends: set[tuple[object, ...]] = set()
    held: list[_Hidden] = []

    def situation() -> tuple[object, ...]:
        origins = sorted((each.seat, each.stock) for each in held)
        in_use = sorted({shown[len(picked)].stock, *(stock for _, stock in origins)})
        return len(picked), *origins, *(tuple(stocks[stock].values()) for stock in in_use)

    while len(picked) < len(shown):
        card = shown[len(picked)]
        if len(choices) == len(picked):
            held = held + card.drawn_since
            fits = [own for own in held if own.seat == card.seat and stocks[own.stock][card.rank]]
            # A shuffle that tends to try first the stock in which the rank is commonest.
            fits.sort(key=lambda own: chance.random() ** _rarity(stocks[own.stock], card.rank))
            choices.append((held, [] if dead_ends and situation() in dead_ends else fits))
        held, untried = choices[-1]
        if untried:
            source = untried.pop()
            stocks[source.stock][card.rank] -= 1
            picked.append(source)
            held = [other for other in held if other is not source]
        elif not picked:
            raise NinetyNineError("No deal fits this history: a card was shown that nobody had.")
        else:
            dead_ends.add(situation())
            if len(dead_ends) > MAX_DEAD_ENDS:
                raise NinetyNineError(
                    "The hidden cards cannot be drawn again in reasonable time, with hands this "
                    "large through so many reshuffles. Use smaller hands or a larger deck."
                )
            choices.pop()
            source = picked.pop()
            stocks[source.stock][shown[len(picked)].rank] += 1
    return picked


def _rarity(stock: Counter[int], rank: int) -> float:
    return stock.total() / stock[rank]
