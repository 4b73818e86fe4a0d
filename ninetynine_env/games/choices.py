"""Actions as people think of them: a card, what it is played as, and whom it names."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from ninetynine_env.rules.cards import SUIT_SYMBOLS, Card
from ninetynine_env.rules.options import label_among
from ninetynine_env.rules.rules import Rules
from ninetynine_env.store.history import Penalty, Play

EXCHANGE = "exchange"


@dataclass(frozen=True, match_args=False)  # which makes the members read-only
class ViewLike(Protocol):
    """The fields of a `View` that are put into words. `View` itself imports those words."""

    rules: Rules
    seat: int
    to_play: int | None
    hand: tuple[Card, ...]
    total: int
    direction: int
    lives: tuple[int, ...]
    stock_size: int
    history: tuple[Play, ...]
    legal_actions: tuple[int, ...]
    in_hand: tuple[int, ...]
    pile: tuple[Card, ...]
    plays_owed: int
    penalties: tuple[Penalty, ...]
    turned_up: tuple[Card, ...]


@dataclass(frozen=True)
class Choice:
    """One action, made with one card."""

    card: Card
    action: int
    label: str  # "11" for an Ace as 11; empty for a card with one option
    total: int  # what it would make, even if that is past the limit
    legal: bool
    target: int | None = None  # the seat that it names

    def __str__(self) -> str:
        return self.words()

    def words(self, names: Sequence[str] = ()) -> str:
        return play_name(face(self.card), self.label, self.target, names)


def face(card: Card | None) -> str:
    """A card with its suit's symbol. None is face down."""
    if card is None:
        return "?"
    return card.rank + SUIT_SYMBOLS.get(card.suit, "")


def seat_name(seat: int, names: Sequence[str] = ()) -> str:
    return names[seat] if names else f"player {seat}"


def play_name(card: str, label: str, target: int | None, names: Sequence[str] = ()) -> str:
    """As in "KS", "AH as 11" and "5D to player 2"."""
    played = label if label == EXCHANGE else f"{card} as {label}" if label else card
    return played if target is None else f"{played} to {seat_name(target, names)}"


def option_label(rules: Rules, action: int) -> str:
    """What tells an action's option from the card's others. Empty if it has no others."""
    if action == rules.exchange:
        return EXCHANGE
    return label_among(rules.actions[action][1], rules.kind_of(action).options, rules.limit)


def options_of(rules: Rules, total: int, card: Card, plays_owed: int = 0) -> tuple[Choice, ...]:
    """A choice for each of a card's options, legal or not, with no player named."""
    actions = [action for action in rules.actions_of(card) if rules.targets[action] <= 1]
    return tuple(choice_at(rules, total, card, action, None, plays_owed) for action in actions)


def legal_choices(view: ViewLike) -> tuple[Choice, ...]:
    """Every legal action with each card that makes it, in the order of the hand."""
    rules = view.rules
    targets = (None, *seats_after(view.seat, view.direction, view.in_hand))
    return tuple(
        choice_at(rules, view.total, card, action, targets[rules.targets[action]])
        for card in dict.fromkeys(view.hand)
        for action in (*rules.actions_of(card), rules.exchange)
        if action is not None and action in view.legal_actions
    )


def choice_at(
    rules: Rules,
    total: int,
    card: Card,
    action: int,
    target: int | None = None,
    plays_owed: int = 0,
) -> Choice:
    made, label = rules.total_after(total, action), option_label(rules, action)
    legal = rules.actions[action][1].fits(rules.limit - total, rules.limit, plays_owed)
    return Choice(card, action, label, made, legal, target)


def seats_after(seat: int, direction: int, seats: Sequence[int]) -> list[int]:
    """The others among `seats`, going round the table from `seat`."""
    ordered = sorted(seats, reverse=direction < 0)
    later = [other for other in ordered if (other - seat) * direction > 0]
    return later + [other for other in ordered if (other - seat) * direction < 0]


def why_not(rules: Rules, refused: Sequence[Choice], total: int) -> str:
    """Why even the best of these illegal choices cannot be played."""
    nearest = min(refused, key=lambda choice: choice.total)
    if nearest.total > rules.limit:
        return f"{nearest} would make {nearest.total}, which is past {rules.limit}."
    option = rules.actions[nearest.action][1]
    if option.dead:
        return f"{nearest} is a dead card, which can never be played."
    if option.fits(rules.limit - total, rules.limit):
        return f"{nearest} cannot be the first of the two plays that you owe."
    return f"Under these rules {nearest} cannot be played when the total is {total}."


def penalties_in_words(rules: Rules, before: int, after: int) -> list[str]:
    """What a play from one total to another costs, as "landing on 33 costs the player a life"."""
    due = rules.penalties_between(before, after)
    return [f"{verb.replace('landing', 'landing on')} {at} {cost.clause}" for verb, at, cost in due]
