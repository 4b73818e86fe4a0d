"""What chance picks when a card is drawn: its kind, since cards of a kind play alike."""

import functools
from collections.abc import Iterable

from ninetynine_env.rules.cards import CARD_CODES, RANKS, Card
from ninetynine_env.rules.rules import Rules
from ninetynine_env.store.tables import tables_for


class KindNumbers:
    """The engine's: a rank's first kind has the rank's number, the joker 13, and others follow."""

    def __init__(self, rules: Rules) -> None:
        self.by_code: list[int] = tables_for(rules, 1)["card_kind"][0].tolist()
        own = {self.of(kind.cards[0]): kind.name for kind in rules.kinds}
        self.names = dict(enumerate(RANKS)) | own
        self.columns = {number: column for column, number in enumerate(own)}  # in tensors
        self.count = max(self.names) + 1

    def of(self, card: Card) -> int:
        return self.by_code[CARD_CODES[card]]

    def of_all(self, cards: Iterable[Card]) -> tuple[int, ...]:
        """Ascending."""
        return tuple(sorted(map(self.of, cards)))

    def spelt(self, cards: Iterable[Card]) -> str:
        return " ".join([self.names[number] for number in self.of_all(cards)])


kind_numbers = functools.lru_cache(maxsize=64)(KindNumbers)
