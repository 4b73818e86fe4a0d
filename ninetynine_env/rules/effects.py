"""Checking what each card does, and putting it in the one form that makes like rules equal."""

import dataclasses
from collections.abc import Mapping
from typing import Any, TypeAlias

from ninetynine_env.core.limits import MAX_OPTIONS
from ninetynine_env.errors import NinetyNineError, brief
from ninetynine_env.rules.cards import CARDS_OF_RANK, JOKER, RANKS, Card
from ninetynine_env.rules.option import PASS, STANDARD_OPTIONS, Option, Options

CardOptions: TypeAlias = tuple[tuple[Card, Options], ...]


def settled_effects(
    by_rank: tuple[Any, ...],
    by_card: Any,
    *,
    copies: tuple[int, ...],
    jokers: int,
    floor: int | None,
    limit: int,
) -> tuple[tuple[Options, ...], CardOptions]:
    """The commonest options of each rank, and the cards in the deck that differ from them."""
    own = {card: checked_options(card, options, floor, limit) for card, options in _pairs(by_card)}
    split_ranks = {card.rank for card in own}
    usual, exceptions = [], []
    for rank, count, given, standard in zip(RANKS, copies, by_rank, STANDARD_OPTIONS, strict=True):
        options = standard if given is standard else checked_options(rank, given, floor, limit)
        if count and rank in split_ranks:
            cards = CARDS_OF_RANK[rank][:count]
            by_suit = [own.get(card, options) for card in cards]
            options = max(reversed(by_suit), key=by_suit.count)
            exceptions += [pair for pair in zip(cards, by_suit, strict=True) if pair[1] != options]
        usual.append(options if count else standard)  # a rank that is left out does nothing
    if jokers and own.get(JOKER, (PASS,)) != (PASS,):
        exceptions.append((JOKER, own[JOKER]))
    return tuple(usual), tuple(exceptions)


def _pairs(by_card: Any) -> list[tuple[Card, Any]]:
    entries = list(by_card.items()) if isinstance(by_card, Mapping) else by_card
    if not isinstance(entries, tuple | list) or not all(
        isinstance(entry, tuple | list) and len(entry) == 2 for entry in entries
    ):
        raise NinetyNineError(
            'cards must give options to cards, as in {"KS": [Option(add=10)]}, '
            f"not {brief(by_card)}."
        )
    pairs: dict[Card, Any] = {}
    for text, options in entries:
        if (card := Card.parse(text)) in pairs:
            raise NinetyNineError(f"cards names {card} twice. Keep one.")
        pairs[card] = options
    return list(pairs.items())


def checked_options(card: Card | str, given: object, floor: int | None, limit: int) -> Options:
    if (
        not isinstance(given, tuple | list)
        or not 1 <= len(given) <= MAX_OPTIONS
        or not all(isinstance(option, Option) for option in given)
    ):
        raise NinetyNineError(
            f"Card {card} needs 1 to {MAX_OPTIONS} options. To leave it out, give it 0 copies."
        )
    options = tuple([_within_bounds(card, option, floor, limit) for option in given])
    if len(options) > 1 and len(set(options)) < len(options):
        raise NinetyNineError(f"Card {card} has the same option twice. Keep one.")
    return options


def _within_bounds(card: Card | str, option: Option, floor: int | None, limit: int) -> Option:
    total = option.set_to
    if total is None:
        return option
    if total > limit:
        raise NinetyNineError(
            f"Card {card} sets the total to {total}, which is past the limit of {limit}. "
            f"Set it to {limit} or less, or raise the limit."
        )
    if floor is not None and total < floor:
        raise NinetyNineError(
            f"Card {card} sets the total to {total}, which is under the floor of {floor}. "
            f"Set it to {floor} or more, or lower the floor."
        )
    return dataclasses.replace(option, set_to=None, to_limit=True) if total == limit else option
