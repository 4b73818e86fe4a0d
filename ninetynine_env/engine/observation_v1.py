"""Version 1 of the observation and of the critic's state: cards by what they do, at any table.

A part of fixed size is followed by a row for each action. The parts that depend on the rules alone
are worked out once, in `games/features.py`.
"""

from typing import Any

import numpy as np

from ninetynine_env.engine.bits import count_bits, has_bit, lowest_bit
from ninetynine_env.engine.compiling import inlined
from ninetynine_env.engine.fields import Layout
from ninetynine_env.engine.outlook import danger
from ninetynine_env.engine.play import (
    escapes_held,
    is_past_hand,
    next_leader,
    seat_after,
    total_after,
)
from ninetynine_env.engine.prefetching import fetch_later
from ninetynine_env.engine.state import (
    DIRECTIONS,
    IS_ONE,
    IS_SOME,
    MAX_ACTIONS,
    MAX_DECK,
    MAX_FACED,
    MAX_HAND,
    MAX_KINDS,
    MAX_PLAYERS,
    NO_CARD,
    NOBODY,
    NUM_RANKS,
    ORDER_OF_PLAY,
    PLAY_BITS,
    RECENT_PLAYS,
    Floats,
    State,
    Tables,
)
from ninetynine_env.engine.vectors import load, plus, store, times, zeros

OTHERS = MAX_PLAYERS - 1
MAX_ROOM = 35
MAX_ESCAPES = 3
MAX_NEED = 10
HALF = 10  # an amount n is given as n / (|n| + HALF), and a room as HALF / (room + HALF)
NEARNESS = (HALF / (np.arange(MAX_FACED + 1) + HALF)).astype(np.float32)

CARD = Layout()
_add = CARD.add
_add("lowers", (), "it can be played at the limit, and can lower the total")
_add("needs", (MAX_NEED + 2,), "otherwise, one-hot: the least room that it needs, 0 to 11 or more")
_add("options", (), "(options − 1) / 3")
_add("adds", (), "the amount added; this and the rest are means over its options")
_add("subtracts", (), "the amount subtracted")
_add("to_limit", (), "it sets the total to the limit")
_add("sets", (), "it sets the total to another number")
_add("sets_near", (), "the nearness that this number leaves")
_add("reverses", (), "it reverses")
_add("skips", (), "it skips")
_add("chooses", (), "it names the next player")
_add("barred", (), "it is barred at the limit")
_add("steering_size", (), "(`change` + 1) / 2, for an option that reverses, skips or chooses")
CARD_SIZE = CARD.size

PLAY = Layout()
_add = PLAY.add
_add("change", (), "the amount added; 1 for the limit, and −1 for any other set total", low=-1)
PLAY_ESCAPE = _add("escape", (), "the card was an escape")
_add("needs", (), "the least room that the card needs, as an amount")
FACED = _add("faced", (), "the nearness before the play")
PLAY_SIZE = PLAY.size
PLAYS_SIZE = RECENT_PLAYS * PLAY_SIZE

CHOICE = Layout()
_add = CHOICE.add
LEGAL = _add("legal", (), "1")
_add("change", (), "as in a play", low=-1)
_add("to_limit", (), "it sets the total to the limit")
_add("reverses", (), "it reverses")
_add("skips", (), "it skips")
_add("chooses", (), "it names the next player")
_add("escape", (), "the card is an escape")
_add("needs", (), "the least room that the card needs, as an amount")
_add("options", (), "(the card's options − 1) / 3")
TOTAL_AFTER = _add("total", (), "the total after it, scaled as the table's", low=-1)
NEAR_AFTER = _add("nearness", (), "the nearness after it")
AT_LIMIT = _add("at_limit", (), "the total is then at the limit")
MISFITS = _add("misfits", (), "share of the unseen cards that would then not fit")
STUCK = _add("stuck", (), "the chance that a hand drawn from the unseen cards is then stuck")
FITTING = _add("fitting", (), "own other cards that would still fit / cards in a hand")
ESCAPES_LEFT = _add("escapes_left", (), "own escapes left, up to 3, / 3")
AGAIN = _add("again", (), "the turn comes straight back")
_add("next_place", (), "how far round the next player is, in the new direction, / 8")
NEXT_LIVES = _add("next_lives", (), "the next player's lives / lives at the start")
NEXT_LAST_LIFE = _add("next_last_life", (), "the next player has one life")
NEXT_PLAY = _add("next_play", (PLAY_SIZE,), "the next player's latest play in this hand", low=-1)
CHOICE_SIZE = CHOICE.size

RULES = Layout()
_add = RULES.add
_add("limit", (), "limit / (limit + 99)")
_add("has_floor", (), "the total has a floor")
_add("floor", (), "how far that is below 0, as an amount")
_add("hand_size", (), "cards in a hand / 8")
_add("lives", (), "lives at the start / (lives + 3)")
_add("max_moves", (), "log₁₀ of the most moves / 6")
_add("plays_on", (), "a hand goes on after a player is stuck")
_add("lead_rotates", (), "the lead rotates")
RULES_SIZE = RULES.size

# Places count from the observer through the others in the hand, in order of play, and then through
# any who are sitting the hand out.
OBSERVED = Layout()
_add = OBSERVED.add
HAND = _add("hand", (CARD_SIZE,), "own cards, summed", high=MAX_HAND)
UNSEEN = _add("unseen", (CARD_SIZE,), "the unseen cards, averaged")
DECK = _add("deck", (CARD_SIZE,), "all the cards, averaged")
PROCEDURE = _add("rules", (RULES_SIZE,), "the rules other than the cards")
TOTAL = _add("total", (), "total / limit; if negative, total / (limit − total)", low=-1)
NEAR = _add("nearness", (), "10 / (10 + room)")
DIRECTION = _add("direction", (), "+1 clockwise, −1 anticlockwise", low=-1)
STOCK = _add("stock", (), "cards in the stock / cards in the deck")
UNSEEN_SHARE = _add("unseen_share", (), "unseen cards / cards in the deck")
DECK_SIZE = _add("deck_size", (), "cards in the deck / 108")
MOVES = _add("moves", (), "moves so far / most moves")
PLAYERS = _add("players", (), "players at the start / 8")
ROOM = _add("room", (MAX_ROOM + 1,), "one-hot: limit − total, 0 to 35 or more")
ESCAPES = _add("escapes", (MAX_ESCAPES + 1,), "one-hot: own escapes, 0 to 3 or more")
TO_PLAY = _add("to_play", (MAX_PLAYERS,), "one-hot: the place to play; zeros at the end")
IN_HAND = _add("in_hand", (MAX_PLAYERS,), "by place: 1 for a player still in this hand")
LIVES = _add("lives", (MAX_PLAYERS,), "by place: lives / lives at the start")
LAST_LIFE = _add("last_life", (MAX_PLAYERS,), "by place: 1 for a player with one life")
LEADS_NEXT = _add("leads_next", (MAX_PLAYERS,), "one-hot: who leads the next hand, once known")
PLAYS = _add(
    "plays",
    (OTHERS, RECENT_PLAYS, PLAY_SIZE),
    "places 1 to 7: their latest four plays in this hand, newest first",
    low=-1,
)
TABLE_SIZE = OBSERVED.size  # the choices follow

# The state is the observation of the seat to play, followed by these.
HIDDEN = Layout()
_add = HIDDEN.add
OTHER_HANDS = _add("other_hands", (OTHERS, CARD_SIZE), "places 1 to 7: cards, summed", high=8)
OTHER_ESCAPES = _add("other_escapes", (OTHERS,), "places 1 to 7: escapes held", high=MAX_HAND)
SEAT = _add("seat", (MAX_PLAYERS,), "one-hot: the seat at place 0")

# What this version adds to the tables of the rules. A start is where in `rows` a row begins. One
# that an earlier table of the same array holds is found there, at a negative start: a mix of many
# rules has few distinct rows, and then they stay in the processor's cache.
TABLE_FIELDS = [
    ("deck_row", "f4", CARD_SIZE),
    ("rules_row", "f4", RULES_SIZE),
    ("per_life", "f4"),
    ("per_slot", "f4"),
    ("card_starts", "i4", MAX_KINDS + 1),  # by kind
    ("choice_starts", "i4", MAX_ACTIONS),  # by action
    ("play_starts", "i4", MAX_ACTIONS + 8),  # by a recent play's action byte; it ends a cache line
    ("rows", "f4", (MAX_KINDS + 1) * CARD_SIZE + (MAX_ACTIONS + 1) * (CHOICE_SIZE + PLAY_SIZE)),
]
ONE = np.float32(1)
THIRDS = np.arange(MAX_HAND + 1, dtype=np.float32).clip(max=MAX_ESCAPES) / MAX_ESCAPES
BLANK = TABLE_SIZE - TOTAL


@inlined
def scaled_total(rules: Tables, total: Any) -> Any:
    return np.float32(total) / np.float32(rules.limit - min(total, 0))


@inlined
def nearness(room: Any) -> Any:
    return np.float32(HALF) / np.float32(HALF + room)


@inlined
def write_observation(game: State, rules: Tables, seat: Any, row: Floats) -> None:
    store(row, TOTAL, zeros(BLANK))
    start = TABLE_SIZE
    while start < len(row):
        store(row, start, zeros(CHOICE_SIZE))
        fetch_later(row, len(row) + start)
        fetch_later(row, len(row) + start + CHOICE_SIZE // 2)
        start += CHOICE_SIZE
    write_cards(game, rules, seat, row)
    write_table(game, rules, row)
    write_players(game, rules, seat, row)
    escapes = escapes_held(game, rules, seat)
    row[np.uint64(ESCAPES + min(escapes, MAX_ESCAPES))] = 1
    legal = game.legal if seat == game.turn else np.uint64(0)
    while legal:
        write_choice(game, rules, np.uint8(lowest_bit(legal)), escapes, row)
        legal &= legal - np.uint64(1)


@inlined
def card_row(rules: Tables, kind: Any) -> Any:
    return load(rules.rows, rules.card_starts[kind], CARD_SIZE)


@inlined
def summed_hand(game: State, rules: Tables, seat: Any) -> tuple[Any, int]:
    """A seat's cards as lanes, and how many there are."""
    cards, held = zeros(CARD_SIZE), 0
    for slot in range(MAX_HAND):
        if is_past_hand(rules, slot):
            break
        card = game.hands[seat, slot]
        cards = plus(cards, card_row(rules, rules.card_kind[card]))
        held += card != NO_CARD
    return cards, held


@inlined
def write_cards(game: State, rules: Tables, seat: Any, row: Floats) -> None:
    """The cards' numbers are multiples of a power of two, so these sums are exact."""
    own, held = summed_hand(game, rules, seat)
    unseen = times(own, -ONE)
    store(row, UNSEEN, load(game.unplayed, 0, 16))  # room in which to make floats of them at once
    for kind in range(NUM_RANKS):
        unseen = plus(unseen, times(card_row(rules, np.uint8(kind)), row[UNSEEN + kind]))
        fetch_later(row, len(row) + kind * CARD_SIZE)
    for kind in range(NUM_RANKS, rules.num_kinds):
        card = card_row(rules, np.uint8(kind))
        unseen = plus(unseen, times(card, np.float32(game.unplayed[np.uint64(kind)])))
    count = np.float32(rules.deck_size - game.pile_size - held)
    store(row, HAND, own)
    store(row, UNSEEN, times(unseen, ONE / max(count, ONE)))  # a winner may have seen every card
    store(row, DECK, load(rules.deck_row, 0, CARD_SIZE))
    row[UNSEEN_SHARE] = count * rules.per_card


@inlined
def write_table(game: State, rules: Tables, row: Floats) -> None:
    room = rules.limit - game.total
    store(row, PROCEDURE, load(rules.rules_row, 0, RULES_SIZE))
    row[TOTAL] = scaled_total(rules, np.int64(game.total))
    row[NEAR] = nearness(room)
    row[DIRECTION] = DIRECTIONS[game.direction]
    row[STOCK] = np.float32(game.stock_size) * rules.per_card
    row[DECK_SIZE] = np.float32(rules.deck_size) * np.float32(1 / MAX_DECK)
    row[MOVES] = np.float32(game.moves) * rules.per_move
    row[PLAYERS] = np.float32(game.num_players) / np.float32(MAX_PLAYERS)
    row[np.uint64(ROOM + min(room, MAX_ROOM))] = 1


@inlined
def write_players(game: State, rules: Tables, seat: Any, row: Floats) -> None:
    others = np.uint8(~(1 << seat))
    playing, resting = np.uint8(game.playing & others), np.uint8(game.seats_in & ~game.playing)
    in_hand, leader = count_bits(playing), next_leader(game, rules)
    turn = NOBODY if game.over else np.int64(game.turn)
    order = ORDER_OF_PLAY[playing, game.direction, seat]
    for place in range(count_bits(game.seats_in & others) + 1):
        column = np.uint8(place)
        player = order[column]
        if place > in_hand:
            player = ORDER_OF_PLAY[resting, game.direction, seat, np.uint8(place - in_hand)]
        lives = game.lives[player]
        row[TO_PLAY + column] = IS_ONE[np.uint8(player == turn)]
        row[IN_HAND + column] = IS_ONE[np.uint8(has_bit(game.playing, player))]
        row[LIVES + column] = np.float32(lives) * rules.per_life
        row[LAST_LIFE + column] = IS_ONE[lives]
        row[LEADS_NEXT + column] = IS_ONE[np.uint8(player == leader)]
        if place:
            recent, start = game.recent[player], PLAYS - PLAYS_SIZE + column * PLAYS_SIZE
            for age in range(RECENT_PLAYS):
                write_play(
                    rules, recent >> np.uint64(age * PLAY_BITS), row, start + age * PLAY_SIZE
                )


@inlined
def write_play(rules: Tables, recent: Any, row: Floats, start: Any) -> None:
    action = np.uint8(recent)
    faced = NEARNESS[np.uint8(recent >> np.uint64(8))] * IS_SOME[action]
    store(row, start, load(rules.rows, rules.play_starts[action], PLAY_SIZE))
    row[np.uint32(start + FACED)] = faced


@inlined
def write_choice(game: State, rules: Tables, action: Any, escapes: int, row: Floats) -> None:
    start = TABLE_SIZE + action * CHOICE_SIZE
    total, player = total_after(rules, game.total, action), seat_after(game, rules, action)
    room, again, lives = rules.limit - total, np.uint8(player == game.turn), game.lives[player]
    misfits, stuck, own_misfits = danger(game, rules, room)
    fitting = rules.hand_size - own_misfits - (rules.needs[rules.kind[action]] <= room)
    left, recent = np.uint8(escapes - rules.spends_escape[action]), game.recent[player]
    store(row, start, load(rules.rows, rules.choice_starts[action], CHOICE_SIZE))
    row[start + TOTAL_AFTER] = scaled_total(rules, np.int64(total))
    row[start + NEAR_AFTER] = nearness(room)
    row[start + AT_LIMIT] = IS_ONE[np.uint8(room == 0)]
    row[start + MISFITS], row[start + STUCK] = misfits, stuck
    row[start + FITTING] = np.float32(fitting) * rules.per_slot
    row[start + ESCAPES_LEFT] = THIRDS[left]
    row[start + AGAIN] = IS_ONE[again]
    row[start + NEXT_LIVES] = np.float32(lives) * rules.per_life
    row[start + NEXT_LAST_LIFE] = IS_ONE[lives]
    write_play(rules, recent, row, start + NEXT_PLAY)


@inlined
def write_hidden(game: State, rules: Tables, row: Floats) -> None:
    for column in range(len(row)):
        row[column] = 0
    for other in range(count_bits(game.playing & ~(1 << game.turn))):
        player = ORDER_OF_PLAY[game.playing, game.direction, game.turn, other + 1]
        store(row, OTHER_HANDS + other * CARD_SIZE, summed_hand(game, rules, player)[0])
        row[OTHER_ESCAPES + other] = escapes_held(game, rules, player)
    row[SEAT + game.turn] = 1
