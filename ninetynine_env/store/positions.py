"""Setting up a game in the middle of a hand."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from ninetynine_env.core.limits import FIRST_OF_TWO, MAX_DECK, MAX_PLAYERS, NOBODY
from ninetynine_env.engine.state import ANTICLOCKWISE, CLOCKWISE
from ninetynine_env.errors import NinetyNineError, brief, whole_number
from ninetynine_env.rules.cards import Card, spelt
from ninetynine_env.rules.rules import MIN_PLAYERS, Rules
from ninetynine_env.store.determinize import deal_unseen
from ninetynine_env.store.public_hands import lay_pile, open_position
from ninetynine_env.store.single import OneGame

Cards = Sequence[str | Card] | str
_LOWEST_TOTAL = -1_000_000


def checked_hands(hands: Any, rules: Rules) -> list[list[Card] | None]:
    hands = _unwrapped(hands)
    if not isinstance(hands, list | tuple) or not MIN_PLAYERS <= len(hands) <= MAX_PLAYERS:
        raise NinetyNineError(
            f"hands must list the cards of each of {MIN_PLAYERS} to {MAX_PLAYERS} seats, as in "
            f'[["KS", "7H", "AD"], ["2C", "9S", "QH"]], not {brief(hands)}.'
        )
    return [
        None if hand is None else _cards(f"hands[{seat}]", hand, rules)
        for seat, hand in enumerate(hands)
    ]


def set_position(
    store: OneGame,
    hands: list[list[Card] | None],
    total: int,
    lives: Sequence[int] | None,
    to_play: int,
    seed: int,
    direction: int,
    pile: Cards,
    leader: int | None,
    first_stuck: int | None,
    plays_owed: int,
) -> None:
    """Put a position into a new store, or say why no game could reach it."""
    rules, last_seat = store.rules, len(hands) - 1
    to_play = whole_number("to_play", to_play, 0, last_seat)
    leader = to_play if leader is None else whole_number("leader", leader, 0, last_seat)
    lowest = _LOWEST_TOTAL if rules.floor is None else rules.floor
    total = whole_number("total", total, lowest, rules.limit)
    if whole_number("direction", direction, -1, 1) == 0:
        raise NinetyNineError("direction must be 1 for clockwise or -1 for anticlockwise, not 0.")
    lives = _checked_lives(rules, hands, lives)
    playing = _seats_in_hand(rules, hands, lives, to_play)
    stuck = _first_stuck(rules, lives, playing, first_stuck)
    face_up = _cards("pile", pile, rules)
    _check_cards(rules, hands, face_up)

    open_position(store, lives, to_play)
    lay_pile(store, total, face_up)
    known = store.games.copy()
    known["leader"], known["first_stuck"] = leader, stuck
    can_owe = any(option.play_two for _, option in rules.actions)
    known["owed"] = whole_number("plays_owed", plays_owed, 0, FIRST_OF_TWO * can_owe)
    known["direction"] = CLOCKWISE if direction == 1 else ANTICLOCKWISE
    known["playing"] = sum(1 << seat for seat in playing)
    for seat, hand in enumerate(hands):
        known["hands"][0, seat, : len(hand or ())] = rules.card_set.encode(hand or ())
    if not deal_unseen(store, known, seed):
        holding = "whatever it is dealt" if (hand := hands[to_play]) is None else spelt(hand)
        raise NinetyNineError(
            f"Seat {to_play} cannot be to play: at {total} it is stuck with {holding}, so it would "
            "have lost a life already. Lower the total or change its cards."
        )
    store.settle()


def _unwrapped(given: Any) -> Any:
    return given.tolist() if isinstance(given, np.ndarray) else given


def _cards(name: str, given: Any, rules: Rules) -> list[Card]:
    given = split_cards(given, rules) if isinstance(given, str) else _unwrapped(given)
    if not isinstance(given, list | tuple) or len(given) > MAX_DECK:
        raise NinetyNineError(f'{name} must be a list of cards such as "10H", not {brief(given)}.')
    try:
        return [rules.card_set.parse(card) for card in given]
    except NinetyNineError as error:
        raise NinetyNineError(f"In {name}: {error}") from None


def split_cards(text: str, rules: Rules) -> list[str]:
    """At commas and spaces, but for the spaces within a name of the deck's own."""
    names = []
    for part in text.split(","):
        words = part.split()[: 2 * MAX_DECK]
        while words:
            longest = range(len(words) if rules.own_deck else 1, 1, -1)
            fits = (n for n in longest if " ".join(words[:n]).casefold() in _names(rules))
            taken = next(fits, 1)
            names.append(" ".join(words[:taken]))
            del words[:taken]
    return names


def _names(rules: Rules) -> list[str]:
    return [name.casefold() for name, _, _ in rules.own_deck]


def _checked_lives(rules: Rules, hands: list[list[Card] | None], lives: Any) -> list[int]:
    if lives is None:
        return [0 if hand == [] else rules.lives for hand in hands]
    lives = _unwrapped(lives)
    if not isinstance(lives, list | tuple) or len(lives) != len(hands):
        raise NinetyNineError(f"lives must be {len(hands)} numbers, by seat, not {brief(lives)}.")
    return [whole_number(f"lives[{seat}]", own, 0, rules.lives) for seat, own in enumerate(lives)]


def _seats_in_hand(
    rules: Rules, hands: list[list[Card] | None], lives: list[int], to_play: int
) -> list[int]:
    for seat, hand in enumerate(hands):
        if hand and not lives[seat]:
            raise NinetyNineError(f"Seat {seat} has no lives, so it holds no cards. Give it [].")
        may_sit_out = rules.when_stuck == "play_on" and lives[seat] < rules.lives
        is_wrong = hand is not None and len(hand) != rules.hand_size
        if is_wrong and lives[seat] and (hand or not may_sit_out):
            raise NinetyNineError(
                f"Seat {seat} is in the hand, so it holds {rules.hand_size} cards, not "
                f"{len(hand or ())}. Give it that many, or None to have them dealt."
            )
    playing = [seat for seat, hand in enumerate(hands) if lives[seat] and hand != []]
    if len(playing) < MIN_PLAYERS:
        raise NinetyNineError("A hand goes on only while two seats or more have lives and cards.")
    if to_play not in playing:
        raise NinetyNineError(f"Seat {to_play} is not in the hand. to_play is one of {playing}.")
    return playing


def _first_stuck(rules: Rules, lives: list[int], playing: list[int], given: int | None) -> int:
    resting = [seat for seat, left in enumerate(lives) if left and seat not in playing]
    if given is None:
        return resting[0] if resting else NOBODY
    seat = whole_number("first_stuck", given, 0, len(lives) - 1)
    if rules.when_stuck != "play_on" or seat in playing:
        raise NinetyNineError(
            "first_stuck names a seat that has left this hand, under rules that play on. "
            f"Seat {seat} is not one, so leave it out."
        )
    return seat


def _check_cards(rules: Rules, hands: list[list[Card] | None], pile: list[Card]) -> None:
    named, deck = Counter([card for hand in (*hands, pile) for card in hand or ()]), rules.deck
    for card, count in named.items():
        if count > deck.count(card):
            raise NinetyNineError(
                f"The position has {count} of {card}, and the deck of these rules has "
                f"{deck.count(card)}."
            )
    if named.total() + hands.count(None) * rules.hand_size > len(deck):
        raise NinetyNineError("The pile leaves too few cards to deal the hands that are None.")
