"""Cards, and the ways in which people write them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from ninetynine_env.core.limits import NO_CARD
from ninetynine_env.errors import NinetyNineError, brief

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
    f"({'|'.join(sorted(_RANK_BY_TEXT, key=len, reverse=True))})"
    f"(?: ?(?:of )?({'|'.join(_SUIT_BY_TEXT)})\ufe0f?)?"
)


@dataclass(frozen=True, slots=True)
class Card:
    """A playing card. As text it is its rank and suit, such as "10H".

    Attributes:
        rank: "A", "2" to "10", "J", "Q", "K", or "joker".
        suit: "S", "H", "D", "C", or "" for a joker.
    """

    rank: str
    suit: str

    def __post_init__(self) -> None:
        is_text = isinstance(self.rank, str) and isinstance(self.suit, str)
        if not is_text or not (
            (self.rank in RANKS and self.suit in SUITS) or (self.rank, self.suit) == ("joker", "")
        ):
            raise NinetyNineError(
                f"No card has rank {brief(self.rank)} and suit {brief(self.suit)}. "
                f"The ranks are {' '.join(RANKS)} and the suits {' '.join(SUITS)}."
            )

    def __str__(self) -> str:
        return self.rank + self.suit

    @classmethod
    def parse(cls, text: "str | Card") -> "Card":
        """Read a card such as "10H", "qs", "King of clubs" or "joker"."""
        if isinstance(text, Card):
            return text
        rank, suit = parse_rank_and_suit(text)
        if suit is None:
            raise NinetyNineError(f"{brief(text)} has no suit. Write it as in {rank}S or {rank}H.")
        return cls(rank, suit)


JOKER = Card("joker", "")
CARDS_OF_RANK = {rank: tuple(Card(rank, suit) for suit in SUITS) for rank in RANKS}
# In the engine's numbering.
CARDS = (*(card for cards in CARDS_OF_RANK.values() for card in cards), JOKER)
CARD_CODES = {card: code for code, card in enumerate(CARDS)}


def parse_rank_and_suit(text: object) -> tuple[str, str | None]:
    """Read a card whose suit may be left out: "k", "King", "ten", "qh". A joker's is empty."""
    tidy = " ".join(text.lower().split()) if isinstance(text, str) else ""
    if tidy in ("joker", "jokers"):
        return JOKER.rank, JOKER.suit
    found = _CARD_TEXT.fullmatch(tidy)
    if found is None:
        raise NinetyNineError(
            f"{brief(text)} is not a card. Write a rank ({' '.join(RANKS)}), then perhaps a suit "
            f"({' '.join(SUITS)}), as in 10H."
        )
    return _RANK_BY_TEXT[found[1]], _SUIT_BY_TEXT.get(found[2])


def spelt(cards: Iterable[Card]) -> str:
    return " ".join(map(str, cards))


def cards_from_codes(codes: bytes | list[int]) -> tuple[Card, ...]:
    """The cards in a row of the engine's state, without its empty slots."""
    return tuple([CARDS[code] for code in codes if code != NO_CARD])
