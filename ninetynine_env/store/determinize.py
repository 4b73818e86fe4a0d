"""Determinizations: games that fit what one seat has seen, with the other cards dealt afresh."""

import random
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ninetynine_env.core.arrays import Indices, Records, Seats
from ninetynine_env.core.bits import set_bits
from ninetynine_env.core.limits import CARD_RANGE, MAX_KINDS, MAX_PLAYERS, NO_CARD, NOBODY
from ninetynine_env.core.randomness import steps_up_to
from ninetynine_env.engine import entry_points, log
from ninetynine_env.engine.determinize import GUESS, Draws, deal_guesses, deal_hidden
from ninetynine_env.engine.state import STATE
from ninetynine_env.errors import NinetyNineError
from ninetynine_env.rules.cards import Card
from ninetynine_env.rules.rules import Rules
from ninetynine_env.store.public_hands import PublicHand, PublicTurn, public_hands
from ninetynine_env.store.redacted import Redacted
from ninetynine_env.store.store import Store, seeds_from
from ninetynine_env.store.tables import kind_numbers

CardCodes: TypeAlias = NDArray[np.uint8]

# Where a deck has twin cards, a reshuffle leaves it open which twin was played. The games share
# this many answers to that.
MAX_LAYOUTS = 64
MAX_DEAD_ENDS = 50_000
_MAX_ATTEMPTS = 100
_SWEEPS = 3  # over the seats between two guesses, where their cards may clash


def determinize(store: Store, view: Redacted, seed: int) -> None:
    """Fill a new store with games that the view cannot tell from its own, all equally likely."""
    known, logged = view.record(), view.log()
    if known["over"][0] or known["drawer"][0] != NOBODY:
        raise NinetyNineError("Nobody is to play in this view, so no game can go on from it.")
    if store.has_history and logged is None:
        raise NinetyNineError(
            "This view has no history for its games to keep. Leave history=True out, or take the "
            "view from a Batch that has it."
        )
    if _was_reshuffled(logged or b""):
        _deal_after_reshuffle(store, view, public_hands(view, 1)[0], seed)
    elif not deal_unseen(store, known, seed):
        raise _no_fit()
    if store.has_history:
        store.write_log(_last_two_hands(logged or b""))


def _was_reshuffled(logged: bytes) -> bool:
    """In the latest hand of a log."""
    events = logged[:: log.ENTRY.itemsize].rpartition(bytes([log.HAND_END]))[2]
    return any(event & log.RESHUFFLED for event in set(events))


def deal_unseen(store: Store, known: Records, seed: int) -> bool:
    """Fill the empty hands of those in the hand. False if the seat to play is bound to be stuck."""
    game, rules = known[0], store.tables[0]
    deck, hands = rules["deck"][: rules["deck_size"]], game["hands"]
    seen = np.concatenate([hands.ravel(), game["cards"][len(deck) - game["pile_size"] : len(deck)]])
    counts = np.bincount(deck, minlength=CARD_RANGE) - np.bincount(seen, minlength=CARD_RANGE)
    unseen = np.arange(NO_CARD).repeat(counts[:NO_CARD])
    empty = [seat for seat in set_bits(int(game["playing"])) if hands[seat, 0] == NO_CARD]
    draws = [(seat, slot, 0) for seat in empty for slot in range(rules["hand_size"])]
    return _deal(store, *_layout(known, unseen.tolist(), draws), seed)


class Guesses(NamedTuple):
    """Some cards that a seat may hold, [guesses, slots], with a weight and a tag for each."""

    cards: CardCodes
    weights: NDArray[np.float64]
    tags: Indices


class WeightedDealer:
    """Deals games that fit a view, with each other seat's cards drawn from its guesses.

    One card stands for each kind, so that neither suits nor their order change what is dealt.
    """

    def __init__(self, view: Redacted, guesses: Mapping[int, Guesses]) -> None:
        kinds, self._known = kind_numbers(view.rules), view.record()
        stock = kinds.first_codes.repeat(view.unplayed() - kinds.counts(view.hand()))
        self._known["cards"][0, : len(stock)], self._known["stock_size"] = stock, len(stock)
        sizes = [len(guesses[seat].tags) if seat in guesses else 0 for seat in range(MAX_PLAYERS)]
        self._starts, self._guesses = np.cumsum([0, *sizes]), np.zeros(sum(sizes), GUESS)
        self._guesses["cards"], self._sweeps = NO_CARD, _SWEEPS if len(guesses) > 1 else 1
        for seat, (cards, weights, tags) in guesses.items():
            own = self._guesses[self._starts[seat] : self._starts[seat + 1]]
            own["up_to"], own["tag"] = steps_up_to(weights), tags
            own["cards"][:, : cards.shape[1]] = cards

    def deal(self, store: Store, seed: int) -> Seats:
        """Fill a new store. Gives [games, MAX_PLAYERS]: the tag of the guess that each seat got."""
        tags = np.zeros((len(store), MAX_PLAYERS), np.int8)
        room = np.empty(MAX_PLAYERS, np.int64), np.empty((2, MAX_KINDS), np.int64)
        records = store.games, store.setups.any_tables, self._known, self._guesses
        deal_guesses(*records, self._starts, self._sweeps, seed, tags, *room)
        return tags


def suppose_hands(store: Store, view: Redacted, hands: CardCodes, seed: int) -> None:
    """Make each game the view's, with each of `hands` in turn for the seat to play."""
    games = store.games
    games.view(np.uint8).reshape(len(games), -1)[:] = np.frombuffer(view.state, np.uint8)
    games["hands"][:, view.seat, : hands.shape[1]] = hands[store.all % len(hands)]
    games["seed"] = seeds_from(seed, len(games))
    entry_points.recount(games, store.setups.any_tables)
    store.write_log(view.log() if store.has_history else None)


def redeal(
    hand: PublicHand, seat: int, drawn: Sequence[int], held: Sequence[Card], chance: random.Random
) -> list[int]:
    """A hand from its deal, as the kind of each card drawn and the action of each play, in order.

    `drawn` are the kinds of the first cards that `seat` drew, and `held` any that it ends with.
    """
    rules, seats = hand.rules, [other for other, left in enumerate(hand.lives) if left]
    turns, number_of = (*hand.turns, PublicTurn(seat, None, tuple(held))), kind_numbers(rules).of
    found = _origins(rules, seats, hand.turned_up, turns, number_of, chance, seat, drawn)
    rests = [chance.sample(sorted(stock.elements()), stock.total()) for stock in found.stocks]
    cards = found.cards | {card.draw: rests[card.stock].pop() for card in found.held}
    draws = (cards[draw] for draw in range(len(cards)))
    script = [next(draws) for _ in range(len(seats) * rules.hand_size)]
    script += map(number_of, hand.turned_up)
    for turn in hand.turns:
        script += [] if turn.action is None else [turn.action, *(next(draws) for _ in turn.cards)]
    return script


def _deal(store: Store, layouts: Records, draws: Draws, seed: int, first: int = 0) -> bool:
    return deal_hidden(store.games[first:], store.tables, layouts, draws, np.uint64(seed))


def _layout(
    known: Records, unseen: list[int], draws: Sequence[tuple[int, int, int]]
) -> tuple[Records, Draws]:
    """The position with every unseen card in its stock, and the draws that fill its hands."""
    layout = known.view(np.uint8).copy().view(STATE)
    layout["cards"][0, : len(unseen)], layout["stock_size"] = unseen, len(unseen)
    return layout, np.array(draws, np.uint8).reshape(1, len(draws), 3)


def _deal_after_reshuffle(store: Store, view: Redacted, hand: PublicHand, seed: int) -> None:
    turns, turned = hand.turns, hand.turned_up
    rules, known, chance = view.rules, view.record(), random.Random(seed)

    def dealt_in() -> list[int]:
        stuck = (turn.seat for turn in turns if turn.action is None)
        return [*view.in_hand(), *stuck, *(seat for turn in turns for seat, _ in turn.laid_down)]

    # A history that began with cards on the pile cannot say what its first reshuffle held.
    first = next(number for number, turn in enumerate(turns) if turn.reshuffled)
    drawn = sum(len(turn.cards) for turn in turns[:first] if turn.action is not None)
    drawn += len(turned) + turns[first].drawn_before
    if drawn + rules.hand_size * len(dealt_in()) != len(rules.deck):
        turns, turned = turns[first:], ()
    seats, shown = dealt_in(), (*turns, PublicTurn(view.seat, None, view.hand()))

    wanted = min(len(store), MAX_LAYOUTS) if len(set(rules.deck)) < len(rules.deck) else 1
    layouts: list[tuple[Records, Draws]] = []
    for _ in range(wanted * _MAX_ATTEMPTS):
        found = _origins(rules, seats, turned, shown, rules.card_set.codes.__getitem__, chance)
        layout = _layout_from(store, known, found)
        # One game shows whether this layout can give the seat to play a card that fits.
        if _deal(store, *layout, seed, first=len(store) - 1):
            layouts.append(layout)
        if len(layouts) == wanted:
            break
    if not layouts:
        raise _no_fit()
    records, draws = zip(*layouts, strict=True)
    if not _deal(store, np.concatenate(records, dtype=STATE), np.concatenate(draws), seed):
        raise _no_fit()


def _layout_from(store: Store, known: Records, found: "_Origins") -> tuple[Records, Draws]:
    """The stock's cards come first, then each earlier stock's, all of which are still in hands."""
    game, rules = known[0], store.tables[0]
    unseen: list[int] = []
    starts: dict[int, int] = {}
    for number, stock in reversed(list(enumerate(found.stocks))):
        starts[number] = len(unseen)
        unseen += sorted(stock.elements())
    held, draws = [0] * MAX_PLAYERS, []
    for card in sorted(found.held, key=lambda card: card.stock):
        draws.append((card.seat, held[card.seat], starts[card.stock]))
        held[card.seat] += 1

    # Compiled code relies on these, and a history from a snapshot may be at odds with them.
    deck, hands = rules["deck"][: rules["deck_size"]].tolist(), game["hands"]
    seen = [*hands[hands != NO_CARD], *game["cards"][len(deck) - game["pile_size"] : len(deck)]]
    owed = [
        rules["hand_size"] * (game["playing"] >> seat & 1 and hands[seat, 0] == NO_CARD)
        for seat in range(MAX_PLAYERS)
    ]
    is_covered = all(low < len(unseen) - number for number, (_, _, low) in enumerate(draws))
    if Counter([*unseen, *seen]) != Counter(deck) or held != owed or not is_covered:
        raise _no_fit()
    return _layout(known, unseen, draws)


def _last_two_hands(logged: bytes) -> bytes:
    """As much of a log as a view shows."""
    events = logged[:: log.ENTRY.itemsize]
    start = events.rfind(log.DEAL, 0, max(events.rfind(log.HAND_END), 0))
    return logged[max(start, 0) * log.ENTRY.itemsize :]


def _no_fit() -> NinetyNineError:
    return NinetyNineError("No game fits this view: its history and its cards are at odds.")


class _Hidden(NamedTuple):
    """A card that another seat drew: its number among all draws, and which stock it came from."""

    draw: int
    seat: int
    stock: int


class _Shown(NamedTuple):
    """A card that another seat showed, with the hidden draws since the card shown before it."""

    seat: int
    card: int
    stock: int  # the one in use at the time
    drawn_since: list[_Hidden]


class _Origins(NamedTuple):
    """One account of a hand that fits what was shown."""

    cards: dict[int, int]  # by draw, for those that were known or shown
    held: list[_Hidden]  # the other draws, whose cards are still in hands
    stocks: list[Counter[int]]  # what those may be: each stock without the known cards


def _origins(
    rules: Rules,
    seats: Iterable[int],
    turned_up: Iterable[Card],
    turns: Iterable[PublicTurn],
    number_of: Callable[[Card], int],
    chance: random.Random,
    observer: int = NOBODY,
    drawn: Sequence[int] = (),
) -> _Origins:
    """Settle which draw each card shown came from. Cards of one number are not told apart."""
    stocks, unread = [Counter(map(number_of, rules.deck))], iter(drawn)
    cards: dict[int, int] = {}
    hidden: list[_Hidden] = []
    shown: list[_Shown] = []
    known: Counter[int] = Counter()  # those of `drawn` that the observer holds
    pile, noted = list(map(number_of, turned_up)), 0
    stocks[0].subtract(pile)

    def draw(seat: int) -> None:
        number = len(cards) + len(hidden)
        if seat == observer and (card := next(unread, None)) is not None:
            cards[number] = card
            stocks[-1][card] -= 1
            known[card] += 1
        else:
            hidden.append(_Hidden(number, seat, len(stocks) - 1))

    def show(seat: int, laid: Iterable[Card]) -> None:
        nonlocal noted
        for card in map(number_of, laid):
            if seat == observer and known[card]:
                known[card] -= 1
            else:
                shown.append(_Shown(seat, card, len(stocks) - 1, hidden[noted:]))
                noted = len(hidden)
            pile.append(card)

    for seat in seats:
        for _ in range(rules.hand_size):
            draw(seat)
    for turn in turns:
        show(turn.seat, turn.cards)
        for number in range(0 if turn.action is None else len(turn.cards)):
            if turn.reshuffled and number == turn.drawn_before and len(pile) > 1:
                stocks.append(Counter(pile[:-1]))
                del pile[:-1]
            draw(turn.seat)
        for seat, laid in turn.laid_down:
            show(seat, laid)
    for source, each in zip(_sources(shown, stocks, chance), shown, strict=True):
        cards[source.draw] = each.card
    return _Origins(cards, [each for each in hidden if each.draw not in cards], stocks)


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
        due = shown[len(picked)]
        if len(choices) == len(picked):
            held = held + due.drawn_since
            fits = [own for own in held if own.seat == due.seat and stocks[own.stock][due.card]]
            # A shuffle that tends to try first the stock in which the card is commonest.
            fits.sort(key=lambda own: chance.random() ** _rarity(stocks[own.stock], due.card))
            choices.append((held, [] if dead_ends and situation() in dead_ends else fits))
        held, untried = choices[-1]
        if untried:
            source = untried.pop()
            stocks[source.stock][due.card] -= 1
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
            stocks[source.stock][shown[len(picked)].card] += 1
    return picked


def _rarity(stock: Counter[int], card: int) -> float:
    return stock.total() / stock[card]
