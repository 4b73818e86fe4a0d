"""Cards, and the ways in which people write them."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ninetynine_env.core.limits import NO_CARD
from ninetynine_env.errors import NinetyNineError, brief, unknown
from ninetynine_env.text import in_digits, printable

MAX_CARD_NAME = 24
RANKS = ("A", "2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K")
SUITS = ("S", "H", "D", "C")
SUIT_SYMBOLS = dict(zip(SUITS, "♠♥♦♣", strict=True))
COLOURS: dict[str, tuple[str, ...]] = {"red": ("H", "D"), "black": ("S", "C")}

_RANK_WORDS = "ace two three four five six seven eight nine ten jack queen king"
_SUIT_WORDS = "spade heart diamond club"
_RANK_BY_TEXT = {"t": "10", "deuce": "2", "sixes": "6"} | {
    text: rank
    for rank, word in zip(RANKS, _RANK_WORDS.split(), strict=True)
    for text in (rank.lower(), word, word + "s")
}
_SUIT_BY_TEXT = {
    text: suit
    for suit, word, hollow in zip(SUITS, _SUIT_WORDS.split(), "♤♡♢♧", strict=True)
    for text in (suit.lower(), word, word + "s", SUIT_SYMBOLS[suit], hollow)
}
_CARD_TEXT = re.compile(
    f"(?:({'|'.join(COLOURS)}) )?({'|'.join(sorted(_RANK_BY_TEXT, key=len, reverse=True))})"
    f"(?: ?(?:of )?({'|'.join(_SUIT_BY_TEXT)})\ufe0f?)?"
)


def is_card_name(name: str) -> bool:
    return 0 < len(name) <= MAX_CARD_NAME and printable(name).strip() == name


@dataclass(frozen=True, slots=True)
class Card:
    """A playing card. As text it is its rank and suit, such as "10H".

    Attributes:
        rank: "A", "2" to "10", "J", "Q", "K", or "joker". In a deck of your own, its name.
        suit: "S", "H", "D", "C", or "" for a joker and in a deck of your own.
    """

    rank: str
    suit: str

    def __post_init__(self) -> None:
        is_text = isinstance(self.rank, str) and isinstance(self.suit, str)
        if not is_text or not (
            (self.rank in RANKS and self.suit in SUITS)
            or (not self.suit and is_card_name(self.rank))
        ):
            raise NinetyNineError(
                f"No card has rank {brief(self.rank)} and suit {brief(self.suit)}. "
                f"The ranks are {' '.join(RANKS)} and the suits {' '.join(SUITS)}."
            )

    def __str__(self) -> str:
        return self.rank + self.suit

    @classmethod
    def parse(cls, text: "str | Card") -> "Card":
        """Read a card of the French pack, such as "10H", "qs", "King of clubs" or "joker"."""
        if isinstance(text, Card):
            return text
        named = NamedCards.parse(text)
        if len(named.cards) > 1:
            raise NinetyNineError(
                f"{brief(text)} has no suit. Write it as in {named.cards[0]} or {named.cards[1]}."
            )
        return named.cards[0]


JOKER = Card("joker", "")
CARDS_OF_RANK = {rank: tuple(Card(rank, suit) for suit in SUITS) for rank in RANKS}


@dataclass(frozen=True)
class NamedCards:
    """What a person means by "King", "red 5" or "qh": a rank, a colour of it, or one card."""

    name: str
    cards: tuple[Card, ...]

    @property
    def rank(self) -> str:
        return self.cards[0].rank

    @property
    def is_rank(self) -> bool:
        return len(self.cards) == len(SUITS)

    @classmethod
    def find(cls, text: str) -> "NamedCards | None":
        tidy = " ".join(text.lower().split())
        if tidy in ("joker", "jokers"):
            return cls(JOKER.rank, (JOKER,))
        if (found := _CARD_TEXT.fullmatch(tidy)) is None:
            return None
        colour, rank, suit = found[1] or "", _RANK_BY_TEXT[found[2]], _SUIT_BY_TEXT.get(found[3])
        suits = [own for own in COLOURS.get(colour, SUITS) if suit in (None, own)]
        name = rank + suit if suit else f"{colour} {rank}".strip()
        return cls(name, tuple(Card(rank, own) for own in suits)) if suits else None

    @classmethod
    def parse(cls, text: object) -> "NamedCards":
        if isinstance(text, str) and (named := cls.find(text)):
            return named
        raise NinetyNineError(
            f"{brief(text)} is not a card. Write a rank ({' '.join(RANKS)}), then perhaps a suit "
            f"({' '.join(SUITS)}), as in 10H."
        )


def spelt(cards: Iterable[Card]) -> str:
    return listed(map(str, cards))


def listed(names: Iterable[str]) -> str:
    """With commas only where a name has a space in it."""
    every = list(names)
    return (", " if any(" " in name for name in every) else " ").join(every)


def card_key(name: str) -> str:
    """What is left of the name of a card of one's own, however it is typed."""
    plain = unicodedata.normalize("NFKC", name).casefold().replace("−", "-").replace("_", " ")
    return "".join(in_digits(plain).replace("minus ", "-").split())


class CardSet:
    """The cards that a deck can have, in the engine's numbering, and the reading of their names."""

    def __init__(self, cards: Sequence[Card]) -> None:
        self.cards, self.codes = tuple(cards), {card: code for code, card in enumerate(cards)}

    def decode(self, codes: bytes | list[int]) -> tuple[Card, ...]:
        """The cards in a row of the engine's state, without its empty slots."""
        cards = self.cards
        return tuple([cards[code] for code in codes if code != NO_CARD])

    def encode(self, cards: Iterable[Card]) -> list[int]:
        return [self.codes[card] for card in cards]

    def find(self, text: str) -> NamedCards | None:
        return NamedCards.find(text)

    def named(self, text: object) -> NamedCards:
        return NamedCards.parse(text)

    def parse(self, text: str | Card) -> Card:
        is_known = isinstance(text, Card) and text in self.codes
        return Card.parse(str(text) if isinstance(text, Card) and not is_known else text)


class OwnCards(CardSet):
    def __init__(self, names: Sequence[str]) -> None:
        super().__init__([Card(name, "") for name in names])
        self._by_key = {card_key(card.rank): card for card in self.cards}

    def find(self, text: str) -> NamedCards | None:
        card = self._by_key.get(card_key(text))
        return None if card is None else NamedCards(card.rank, (card,))

    def named(self, text: object) -> NamedCards:
        if isinstance(text, str | Card) and (named := self.find(str(text))):
            return named
        raise unknown("card", str(text) if isinstance(text, Card) else text, map(str, self.cards))

    def parse(self, text: str | Card) -> Card:
        return self.named(text).cards[0]


FRENCH = CardSet([*(card for cards in CARDS_OF_RANK.values() for card in cards), JOKER])
