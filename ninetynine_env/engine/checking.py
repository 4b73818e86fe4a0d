"""Checking games that come from outside, before the engine trusts them.

Each check reads only what the checks before it have shown to be in range.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ninetynine_env.core.arrays import Indices, Records
from ninetynine_env.core.bits import count_bits, has_bit
from ninetynine_env.core.compiling import compiled, inlined
from ninetynine_env.core.limits import (
    JOKER_CARD,
    MAX_HAND,
    MAX_KINDS,
    MAX_PLAYERS,
    NO_CARD,
    NOBODY,
    RECENT_PLAYS,
    VERSION_0_PLAYERS,
)
from ninetynine_env.engine import log as events
from ninetynine_env.engine.play import legal_actions, total_after
from ninetynine_env.engine.state import PLAY_BITS, STATE, State, Tables

# What is checked of a game, in order.
PARTS = ("rules", "seats", "counts", "hands", "cards", "turn", "latest plays", "history")
RULES, SEATS, COUNTS, HANDS, CARDS, TURN, RECENT, HISTORY = range(len(PARTS))
SOUND = -1
NO_TABLE = -1
LOWEST_TOTAL = -(2**30)  # the longest game cannot take this out of 32 bits
TALLY_SIZE = 512  # a count for any byte as a card, then for each kind

# A state whose flags are read as the bytes that they are.
RAW_STATE = np.dtype(
    [(name, "u1" if STATE[name] == np.bool_ else STATE[name]) for name in STATE.names or ()],
    align=True,
)
_FLAGS = events.ILLEGAL + events.RESHUFFLED + events.WENT_OUT


@compiled
def first_damaged(
    games: Records, entries: Records, tables: Records, numbers: Indices, tally: NDArray[np.int16]
) -> tuple[int, int]:
    """The first game that the engine could not have reached and its faulty part, or else SOUND.

    `entries` is the games' logs, one after another. `numbers[table, players]` is the place in
    `tables` of a saved game's rules, or NO_TABLE. `tally` is TALLY_SIZE zeros to count in.
    """
    start = np.int64(0)
    for row in range(len(games)):
        game: State = games[row]
        if game.table >= len(numbers) or game.num_players > MAX_PLAYERS:
            return row, RULES
        if numbers[game.table, game.num_players] == NO_TABLE:
            return row, RULES
        rules: Tables = tables[numbers[game.table, game.num_players]]
        part = damaged_part(game, rules, tally)
        if part != SOUND:
            return row, part
        end = start + np.int64(game.logged)
        if end > len(entries) or not log_fits(game, rules, entries[start:end]):
            return row, HISTORY
        start = end
    return len(games) - 1, SOUND if start == len(entries) else HISTORY


@inlined
def damaged_part(game: State, rules: Tables, tally: NDArray[np.int16]) -> int:
    if not seats_fit(game, rules):
        return SEATS
    if not counts_fit(game, rules):
        return COUNTS
    if not hands_fit(game, rules):
        return HANDS
    if not cards_fit(game, rules, tally):
        return CARDS
    if not turn_fits(game, rules):
        return TURN
    return SOUND if recent_plays_fit(game, rules) else RECENT


@inlined
def seats_fit(game: State, rules: Tables) -> Any:
    players, alive, fits = game.num_players, 0, True
    for seat in range(MAX_PLAYERS):
        fits &= game.lives[seat] <= (rules.lives if seat < players else 0)
        alive |= (game.lives[seat] > 0) << seat
    fits &= game.seats_in == alive and game.playing & ~alive == 0
    fits &= max(game.turn, game.leader, game.num_losers) < players
    fits &= NOBODY <= game.first_stuck < players and NOBODY <= game.mover < players
    if not fits:
        return False
    losers = 0
    for number in range(game.num_losers):
        fits &= game.losers[number] < players
        losers |= 1 << (game.losers[number] % MAX_PLAYERS)
    return fits and count_bits(losers) == game.num_losers


@inlined
def counts_fit(game: State, rules: Tables) -> Any:
    flags = game.over | game.stacked | game.illegal | game.hand_ended | game.direction
    lives_lost = game.num_players * np.int64(rules.lives)
    for seat in range(MAX_PLAYERS):
        lives_lost -= game.lives[seat]
    return (
        flags <= 1
        and not game.dealing
        and game.drawer == NOBODY
        and game.gap < rules.hand_size
        and max(rules.floor, LOWEST_TOTAL) <= game.total <= rules.limit
        and game.hand_number <= game.moves <= rules.max_moves
        and game.hand_number <= lives_lost
    )


@inlined
def hands_fit(game: State, rules: Tables) -> Any:
    """Those in the hand have full hands. The seat that ended the game may keep its cards too."""
    wrong = 0
    for seat in range(MAX_PLAYERS):
        kept = game.over and seat < game.num_players and game.hands[seat, 0] != NO_CARD
        held = rules.hand_size if kept or has_bit(game.playing, seat) else 0
        for slot in range(MAX_HAND):
            wrong |= (game.hands[seat, slot] == NO_CARD) ^ (slot >= held)
    return wrong == 0


@inlined
def cards_fit(game: State, rules: Tables, tally: NDArray[np.int16]) -> Any:
    """The hands, the stock and the pile are the deck. If they are, `tally` is left all zeros."""
    pile = np.int64(rules.deck_size) - np.int64(game.pile_size)
    if game.stock_size > pile:
        return False
    for seat in range(game.num_players):
        for slot in range(rules.hand_size if game.hands[seat, 0] != NO_CARD else 0):
            tally[game.hands[seat, slot]] += 1
    for position in range(rules.deck_size):
        tally[game.cards[position]] += (position < game.stock_size) | (position >= pile)
        tally[rules.deck[position]] -= 1
    kinds, escapes, wrong = TALLY_SIZE // 2, np.int64(rules.num_escapes), 0
    for card in range(kinds):
        wrong |= tally[card]
    if wrong:
        return False
    for position in range(pile, rules.deck_size):
        card = game.cards[np.uint64(position)]
        tally[kinds + rules.card_kind[card]] += 1
        escapes -= rules.is_escape[card]
    for kind in range(MAX_KINDS):
        wrong |= game.unplayed[kind] + tally[kinds + kind] != rules.copies[kind]
        tally[kinds + kind] = 0
    return wrong == 0 and escapes == game.unplayed_escapes


@inlined
def turn_fits(game: State, rules: Tables) -> Any:
    has_won = count_bits(game.seats_in) == 1
    if game.winner != (np.int64(game.turn) if has_won else NOBODY):
        return False
    if game.over != (has_won or game.moves == rules.max_moves):
        return False
    if game.over:
        return game.legal == 0 and has_bit(game.seats_in, game.turn)
    if game.first_stuck == NOBODY:
        fits = game.playing == game.seats_in
    else:
        fits = rules.plays_on and not has_bit(game.playing, game.first_stuck)
    fits &= has_bit(game.playing, game.turn) and count_bits(game.playing) > 1
    return fits and game.legal != 0 and game.legal == legal_actions(game, rules)


@inlined
def recent_plays_fit(game: State, rules: Tables) -> Any:
    fits = True
    for seat in range(MAX_PLAYERS):
        for age in range(RECENT_PLAYS):
            fits &= np.uint8(game.recent[seat] >> np.uint64(age * PLAY_BITS)) <= rules.num_actions
    for seat in range(VERSION_0_PLAYERS):
        fits &= LOWEST_TOTAL <= game.latest_faced[seat] <= rules.limit
    return fits


@inlined
def log_fits(game: State, rules: Tables, log: Records) -> Any:
    """A log may begin anywhere, and may have blanks for the cards that were never shown."""
    moves = 0
    for number in range(len(log)):
        if not entry_fits(game, rules, log[number]):
            return False
        if number and not follows(rules, log[number - 1], log[number]):
            return False
        moves += events.PLAY <= log[number]["event"] & events.EVENT_BITS <= events.FORFEIT
    if len(log) == 0:
        return True
    last: State = log[len(log) - 1]
    opens_well = log[0]["event"] & events.EVENT_BITS <= events.FORFEIT
    ends_well = last.total == game.total and (game.over or last.event != events.HAND_END)
    return opens_well and ends_well and moves <= game.moves


@inlined
def entry_fits(game: State, rules: Tables, entry: State) -> Any:
    event = entry.event & events.EVENT_BITS
    fits = event <= events.HAND_END and entry.event <= events.EVENT_BITS + _FLAGS
    fits &= event == entry.event or events.PLAY <= event <= events.STUCK
    fits &= max(entry.seat, entry.turn) < game.num_players and entry.action < rules.num_actions
    fits &= LOWEST_TOTAL <= entry.total <= rules.limit
    for slot in range(MAX_HAND):
        card = entry.cards[slot]
        fits &= (card <= JOKER_CARD) | (card == NO_CARD)
        fits &= event != events.STUCK or (card == NO_CARD) == (slot >= rules.hand_size)
    if fits and event == events.PLAY:
        return has_bit(rules.card_actions[entry.cards[events.PLAYED]], entry.action)
    return fits


@inlined
def follows(rules: Tables, before: State, entry: State) -> Any:
    last, event = before.event & events.EVENT_BITS, entry.event & events.EVENT_BITS
    if event == events.DEAL or last == events.HAND_END:
        return event == events.DEAL and (last == events.DEAL or last == events.HAND_END)
    if event == events.HAND_END:
        return last == events.STUCK and entry.total == before.total
    if last == events.STUCK:
        in_turn = rules.plays_on and entry.seat != before.seat
    else:
        in_turn = entry.seat == before.turn
    if event == events.PLAY:
        return in_turn and entry.total == total_after(rules, before.total, entry.action)
    return in_turn and entry.total == before.total
