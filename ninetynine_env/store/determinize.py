"""Games that fit a position, with the cards that it leaves open dealt afresh."""

import random
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from ninetynine_env.core.arrays import Records
from ninetynine_env.core.bits import set_bits
from ninetynine_env.core.limits import CARD_RANGE, MAX_PLAYERS, NO_CARD, NOBODY
from ninetynine_env.engine import log
from ninetynine_env.engine.determinize import Draws, deal_hidden
from ninetynine_env.engine.state import STATE
from ninetynine_env.errors import NinetyNineError
from ninetynine_env.store.hidden_draws import Event, Origins, origins
from ninetynine_env.store.history import entries_in, latest_hand
from ninetynine_env.store.redacted import Redacted
from ninetynine_env.store.store import Store

# Where a deck has twin cards, a reshuffle leaves it open which twin was played. The worlds share
# this many answers to that.
MAX_LAYOUTS = 64
_MAX_ATTEMPTS = 100
_RESHUFFLES = log.PLAY + log.RESHUFFLED, log.PLAY + log.RESHUFFLED + log.ILLEGAL


def determinize(store: Store, view: Redacted, seed: int) -> None:
    """Fill a new store with games that the view cannot tell from its own."""
    known, logged = view.record(), view.log()
    if known["over"][0] or known["drawer"][0] != NOBODY:
        raise NinetyNineError("Nobody is to play in this view, so no game can go on from it.")
    if store.has_history and logged is None:
        raise NinetyNineError(
            "This view has no history for its worlds to keep. Leave history=True out, or take the "
            "view from a Batch that has it."
        )
    hand = (latest_hand(logged, False) or logged) if logged else b""
    events = hand[:: log.ENTRY.itemsize]
    if any(event in events for event in _RESHUFFLES):
        _deal_after_reshuffle(store, known, list(_events(store, known, view.seat, hand)), seed)
    elif not deal_unseen(store, known, seed):
        raise _no_fit()
    if store.has_history:
        write_log(store, _last_two_hands(logged or b""))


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


def write_log(store: Store, logged: bytes) -> None:
    """Give every game the same log."""
    count = len(logged) // log.ENTRY.itemsize
    while store.logs.shape[1] < count + log.ENTRIES_A_MOVE:
        store.lengthen_logs()
    store.logs.view(np.uint8)[:, : len(logged)] = np.frombuffer(logged, np.uint8)
    store.games["logged"] = count


def _deal(store: Store, layouts: Records, draws: Draws, seed: int, first: int = 0) -> bool:
    return deal_hidden(store.games[first:], store.tables, layouts, draws, np.uint64(seed))


def _layout(
    known: Records, unseen: list[int], draws: Sequence[tuple[int, int, int]]
) -> tuple[Records, Draws]:
    """The position with every unseen card in its stock, and the draws that fill its hands."""
    layout = known.view(np.uint8).copy().view(STATE)
    layout["cards"][0, : len(unseen)], layout["stock_size"] = unseen, len(unseen)
    return layout, np.array(draws, np.uint8).reshape(1, len(draws), 3)


def _deal_after_reshuffle(store: Store, known: Records, events: list[Event], seed: int) -> None:
    deck, chance = events[0].ranks, random.Random(seed)
    wanted = min(len(store), MAX_LAYOUTS) if len(set(deck)) < len(deck) else 1
    layouts: list[tuple[Records, Draws]] = []
    for _ in range(wanted * _MAX_ATTEMPTS):
        layout = _layout_from(store, known, origins(events, NOBODY, chance))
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


def _layout_from(store: Store, known: Records, found: Origins) -> tuple[Records, Draws]:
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


def _events(store: Store, known: Records, seat: int, hand: bytes) -> Iterator[Event]:
    """This hand as everyone saw it, and then the observer's cards as if it showed them."""
    game, rules = known[0], store.tables[0]
    deck, size = tuple(rules["deck"][: rules["deck_size"]].tolist()), int(rules["hand_size"])
    entries = [entry for entry in entries_in(hand) if entry[0] != log.DEAL]

    def dealt_in(start: int) -> list[int]:
        stuck = [own[1] for own in entries[start:] if own[0] & log.EVENT_BITS == log.STUCK]
        return [*set_bits(int(game["playing"])), *stuck]

    # A history that began with cards on the pile cannot say what its first reshuffle held.
    first = next(number for number, entry in enumerate(entries) if entry[0] in _RESHUFFLES)
    drawn = sum(entry[0] & log.EVENT_BITS == log.PLAY for entry in entries[:first])
    start = 0 if drawn + size * len(dealt_in(0)) == len(deck) else first

    yield Event("deal", NOBODY, deck)
    yield from (Event("draw", player, ()) for player in dealt_in(start) for _ in range(size))
    pile: list[int] = []
    for event, player, _, _, _, cards in entries[start:]:
        played = event & log.EVENT_BITS == log.PLAY
        if played or event & log.EVENT_BITS == log.STUCK:
            shown = tuple(cards[: 1 if played else size])
            yield Event("show", player, shown)
            if event in _RESHUFFLES and pile:
                yield Event("reshuffle", player, tuple(pile))
                pile = []
            pile += shown
        if played:
            yield Event("draw", player, ())
    own = game["hands"][seat]
    yield Event("show", seat, tuple(own[own != NO_CARD].tolist()))


def _last_two_hands(logged: bytes) -> bytes:
    """As much of a log as a view shows."""
    events = logged[:: log.ENTRY.itemsize]
    start = events.rfind(log.DEAL, 0, max(events.rfind(log.HAND_END), 0))
    return logged[max(start, 0) * log.ENTRY.itemsize :]


def _no_fit() -> NinetyNineError:
    return NinetyNineError("No game fits this view: its history and its cards are at odds.")
