"""Kinds: the cards of one rank that play alike, and the names of the actions that play them."""

import dataclasses
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from ninetynine_env.rules.cards import CARDS_OF_RANK, COLOURS, JOKER, RANKS, Card
from ninetynine_env.rules.option import PASS, Option, Options

_COLOUR_OF_SUITS = {suits: colour for colour, suits in COLOURS.items()}
_PLACES = ("next", "2nd", "3rd", "4th", "5th", "6th", "7th")


@dataclass(frozen=True)
class Kind:
    """The cards of one rank that play alike.

    Attributes:
        name: The rank, or which part of it, such as "KS", "red 5", "other K" or "7S/7D".
        rank: Their rank.
        cards: The distinct cards.
        options: The ways to play any of them.
    """

    name: str
    rank: str
    cards: tuple[Card, ...]
    options: Options


def kinds_in(
    copies: tuple[int, ...],
    options: tuple[Options, ...],
    exceptions: Mapping[Card, Options],
    jokers: int,
) -> Iterator[Kind]:
    split_ranks = {card.rank for card in exceptions}
    for rank, count, usual in zip(RANKS, copies, options, strict=True):
        if rank in split_ranks:
            yield from _kinds_of_rank(rank, count, usual, exceptions)
        elif count:
            yield Kind(rank, rank, CARDS_OF_RANK[rank][:count], usual)
    if jokers:
        yield Kind(JOKER.rank, JOKER.rank, (JOKER,), exceptions.get(JOKER, (PASS,)))


def _kinds_of_rank(
    rank: str, copies: int, usual: Options, exceptions: Mapping[Card, Options]
) -> Iterator[Kind]:
    """In the order of their first suits."""
    alike: dict[Options, list[Card]] = {}
    for card in CARDS_OF_RANK[rank][:copies]:
        alike.setdefault(exceptions.get(card, usual), []).append(card)
    for options, cards in alike.items():
        name = rank if len(alike) == 1 else _name_of_part(rank, cards)
        yield Kind(name, rank, tuple(cards), options)


def _name_of_part(rank: str, cards: list[Card]) -> str:
    colour = _COLOUR_OF_SUITS.get(tuple(card.suit for card in cards))
    if colour:
        return f"{colour} {rank}"
    return f"other {rank}" if len(cards) > 2 else "/".join(map(str, cards))


def action_name(kind: Kind, option: Option, target: int, limit: int) -> str:
    rivals = [other for other in kind.options if other != option and other.choose == option.choose]
    adds = [other.add for other in rivals if other.total_set(limit) is None]
    if len(kind.options) == 1:
        name = kind.name
    elif option.total_set(limit) is None and option.add not in adds:
        name = f"{kind.name} as {option.add}"
    else:
        name = f"{kind.name} as {dataclasses.replace(option, choose=False).describe(limit)}"
    return f"{name} to the {_PLACES[target - 1]} player" if target else name
