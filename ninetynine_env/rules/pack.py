"""Cards as data. A pack is a list of `CardSpec`, from which the deck and the actions are built."""

import dataclasses
import functools
import itertools
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

from ninetynine_env.core.limits import MAX_DECK, MAX_NAMES, MAX_OPTIONS, MAX_TOTAL
from ninetynine_env.errors import NinetyNineError, brief, whole_number
from ninetynine_env.rules.cards import (
    CARDS_OF_RANK,
    COLOURS,
    JOKER,
    MAX_CARD_NAME,
    RANKS,
    Card,
    card_key,
    is_card_name,
)
from ninetynine_env.rules.options import DEAD, PASS, Option, Options, effects_of

CardOptions: TypeAlias = tuple[tuple[Card, Options], ...]
OwnDeck: TypeAlias = tuple[tuple[str, int, Options], ...]  # names, copies and options

_SPECIAL = {
    "A": (Option(add=1), Option(add=11)),
    "4": (Option(reverse=True),),
    "9": (PASS,),
    "10": (Option(add=-10),),
    "J": (Option(add=10),),
    "Q": (Option(add=10),),
    "K": (Option(to_limit=True),),
}
STANDARD_OPTIONS = tuple(_SPECIAL.get(rank) or (Option(add=int(rank)),) for rank in RANKS)
_COLOUR_OF_SUITS = {suits: colour for colour, suits in COLOURS.items()}
_PLACES = ("next", "2nd", "3rd", "4th", "5th", "6th", "7th")


class CardSpec(NamedTuple):
    """A card of a pack, such as the King."""

    name: str
    copies: int
    plays: dict[Card, Options]  # for each suit that it comes in. Its copies take them in turn


Pack: TypeAlias = tuple[CardSpec, ...]


@dataclass(frozen=True)
class Kind:
    """The cards of one rank that play alike.

    Attributes:
        name: The rank, or which part of it, such as "KS", "red 5", "other K" or "7S/7D".
        rank: Their rank.
        cards: The distinct cards.
        options: The ways to play any of them.
        copies: How many of them the deck has.
    """

    name: str
    rank: str
    cards: tuple[Card, ...]
    options: Options
    copies: int


def french_pack(
    copies: tuple[int, ...], options: tuple[Options, ...], exceptions: CardOptions, jokers: int
) -> Pack:
    """Ace to King and the joker. One that is left out keeps its place, with no copies."""
    own = dict(exceptions)
    suits = *CARDS_OF_RANK.values(), (JOKER,)
    return tuple(
        CardSpec(cards[0].rank, count, {card: own.get(card, usual) for card in cards[:count]})
        for cards, count, usual in zip(suits, (*copies, jokers), (*options, (PASS,)), strict=True)
    )


def own_pack(deck: OwnDeck) -> Pack:
    return tuple(CardSpec(name, copies, {Card(name, ""): plays}) for name, copies, plays in deck)


def checked_own_deck(given: Any, floor: int | None, limit: int) -> OwnDeck:
    if not isinstance(given, tuple | list) or not all(
        isinstance(entry, tuple | list) and len(entry) == 3 for entry in given
    ):
        raise NinetyNineError(f"own_deck must list (name, copies, options), not {brief(given)}.")
    if len(given) > MAX_NAMES:
        raise NinetyNineError(f"A deck has at most {MAX_NAMES} names, and this has {len(given)}.")
    deck: dict[str, tuple[str, int, Options]] = {}
    for typed, copies, options in given:
        name = re.sub(" +", " ", typed).strip() if isinstance(typed, str) else ""
        if not is_card_name(name) or not card_key(name):
            raise NinetyNineError(
                f"A card's name is one line of 1 to {MAX_CARD_NAME} characters, not {brief(typed)}."
            )
        if (key := card_key(name)) in deck:
            raise NinetyNineError(
                f"The cards {deck[key][0]!r} and {typed!r} cannot be told apart when they are "
                "typed, since case and spaces do not count. Rename one."
            )
        count = whole_number(f"copies of {name}", copies, 0, MAX_DECK)
        deck[key] = name, count, checked_options(name, options, floor, limit)
    if (size := sum(count for _, count, _ in deck.values())) > MAX_DECK:
        raise NinetyNineError(f"A deck has at most {MAX_DECK} cards, and this has {size}.")
    if given and not size:
        raise NinetyNineError("The deck has no cards. Give some of them copies.")
    return tuple(entry for entry in deck.values() if entry[1])


def copies_of(spec: CardSpec) -> list[Card]:
    return list(itertools.islice(itertools.cycle(spec.plays), spec.copies))


def kinds_of(spec: CardSpec) -> Iterator[Kind]:
    """In the order of their first suits."""
    alike: dict[Options, list[Card]] = {}
    for card in copies_of(spec):
        alike.setdefault(spec.plays[card], []).append(card)
    for options, copies in alike.items():
        cards = tuple(dict.fromkeys(copies))
        name = spec.name if len(alike) == 1 else _name_of_part(spec.name, cards)
        yield Kind(name, spec.name, cards, options, len(copies))


def _name_of_part(rank: str, cards: tuple[Card, ...]) -> str:
    colour = _COLOUR_OF_SUITS.get(tuple(card.suit for card in cards))
    if colour:
        return f"{colour} {rank}"
    return f"other {rank}" if len(cards) > 2 else "/".join(map(str, cards))


def action_name(kind: Kind, option: Option, target: int, limit: int) -> str:
    rivals = [other for other in kind.options if other != option and other.choose == option.choose]
    factor, adds = change = option.change(limit)
    if len(kind.options) == 1:
        name = kind.name
    elif factor == 1 and all(other.change(limit) != change for other in rivals):
        name = f"{kind.name} as {adds}"
    else:
        name = f"{kind.name} as {dataclasses.replace(option, choose=False).describe(limit)}"
    return f"{name} to the {_PLACES[target - 1]} player" if target else name


def canonical_options(
    by_rank: tuple[Any, ...],
    by_card: Any,
    *,
    copies: tuple[int, ...],
    jokers: int,
    floor: int | None,
    limit: int,
) -> tuple[tuple[Options, ...], CardOptions]:
    """Checked, and in the one form that makes like rules equal.

    That is the commonest options of each rank, and the cards in the deck that differ from them.
    """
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
    try:
        options = tuple([_within(option, floor, limit) for option in given])
    except NinetyNineError as error:
        raise NinetyNineError(f"Card {card} {error}") from None
    if len(set(options)) < len(options):
        raise NinetyNineError(f"Card {card} has the same option twice. Keep one.")
    if DEAD in options[len(options) == 1 :]:
        raise NinetyNineError(f"Card {card} is dead, so it can have no other option. Keep one.")
    return options


@functools.lru_cache(maxsize=4096)
def _within(option: Option, floor: int | None, limit: int) -> Option:
    effects = (effect.within(floor, limit) for effect in effects_of(option))
    option = Option(**{effect.key: effect.value for effect in effects})
    rooms = range(limit + 1 - (-MAX_TOTAL if floor is None else floor))
    if (option.when or option.unless) and not any(option.fits(room, limit) for room in rooms):
        raise NinetyNineError(
            f"has a condition that can never hold within the limit of {limit}: "
            f"{option.describe(limit)}. Change it."
        )
    return option
