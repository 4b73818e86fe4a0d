"""Playing hands out, and the rest of a game from sample hands, on the engine's own functions."""

from typing import Any

import numpy as np

from ninetynine_env.core.arrays import Flags, Indices, Records, Seats
from ninetynine_env.core.bits import count_bits, has_bit, lowest_bit
from ninetynine_env.core.compiling import compiled, inlined
from ninetynine_env.core.limits import LOSE_LIFE, MAX_PLAYERS, NO_ACTION, NOBODY
from ninetynine_env.core.randomness import STRIDE, below, mix
from ninetynine_env.engine import play
from ninetynine_env.engine.lives import leader_after
from ninetynine_env.engine.log import is_nearly_full
from ninetynine_env.engine.plans import planned_action
from ninetynine_env.engine.state import CLOCKWISE, NEXT_SEAT, State, Tables

# The rows of `seats`: the model that a game waits for, the seat that the first move left stuck,
# and the first seat to be stuck at any time.
AWAITED, STUCK_AT_ONCE, FIRST_STUCK = range(3)
NEVER = 2**30  # moves
# How a hand ended, in places clockwise from its leader. `lost` has the lives of each.
SAMPLE_HAND = np.dtype(
    [("moves", "i4"), ("lost", "u1", MAX_PLAYERS), ("first_stuck", "u1")], align=True
)


@compiled
def play_on(
    games: Records,
    tables: Records,
    logs: Records,
    plans: Records,
    has_plan: Flags,
    seated: Seats,
    start: int,
    horizon: int,
    watched: int,
    chosen: Indices,
    actions: Indices,
    seats: Seats,
) -> None:
    """Play any action in each chosen game, and go on until its hand ends or a model must be asked.

    `seated` is [games, seats], of places among `plans`. A game also stops `horizon` moves after
    move `start`, and once the seat `watched` is out. It waits for its model if its log is full.
    """
    rules: Tables = tables[0]
    for row in range(len(chosen)):
        index, action = np.uint64(chosen[row]), actions[row]
        game: State = games[index]
        log, seats[AWAITED, index] = logs[index], NOBODY
        while True:
            if action != NO_ACTION:
                slot, on_illegal = np.int64(play.ANY_SLOT), np.int64(LOSE_LIFE)
                play.move_within_hand(game, rules, log, action, slot, on_illegal)
            loser, moves = play.first_stuck(game), play.moves_made(game) - start
            if loser != NOBODY:
                if moves == 1:
                    seats[STUCK_AT_ONCE, index] = loser
                if seats[FIRST_STUCK, index] == NOBODY:
                    seats[FIRST_STUCK, index] = loser
            if watched != NOBODY and not play.lives_of(game, watched):
                break
            legal = play.legal_now(game)
            if legal == 0 or moves >= horizon:
                break
            model, has_room = seated[index, play.seat_to_play(game)], not is_nearly_full(log, game)
            if has_room and count_bits(legal) == 1:
                action = lowest_bit(legal)
            elif has_room and has_plan[model]:
                action = planned_action(game, rules, plans[model])
            else:
                seats[AWAITED, index] = model
                break


@inlined
def seat_at(seats: Any, leader: Any, place: Any) -> Any:
    """Counted clockwise among `seats`, which has a bit for each."""
    seat = np.int64(leader)
    for _ in range(place):
        seat = np.int64(NEXT_SEAT[seats, CLOCKWISE, seat])
    return seat


@compiled
def moves_to_win(
    tables: Records,
    max_moves: int,
    hands: Records,
    spans: Indices,
    lives: Indices,
    leader: int,
    edge: float,
    left: Indices,
    moves: Indices,
) -> None:
    """Finish a game many times, and give the moves in which seat 0 won each, or NEVER.

    A hand is drawn from the `hands` that `spans[seats in, leader]` gives the start and count of.
    A share `edge` of those that seat 0 loses are drawn again. The luck is the same from any
    `lives`, so that differences are steady. `left` is room for a copy of them.
    """
    for index in range(len(moves)):
        seats_in, first, made = 0, leader, 0
        seat: Any
        for seat in range(len(lives)):
            left[seat] = lives[seat]
            seats_in |= (lives[seat] > 0) << seat
        stream = mix(np.uint64(index + 1) * STRIDE)
        while has_bit(seats_in, 0) and seats_in != 1 and made < max_moves:
            stream += STRIDE
            seats = seats_in
            start, count = spans[seats, first, 0], spans[seats, first, 1]
            hand: State = hands[start + below(mix(stream), count)]
            place: Any = count_bits(seats >> first) if first else 0  # of seat 0
            if hand.lost[place] and below(mix(~stream), 1_000) < edge * 1_000:
                hand = hands[start + below(mix(mix(stream)), count)]
            made += hand.moves
            # Penalties come first, so the seat that was stuck loses last.
            seat = stuck = seat_at(seats, first, hand.first_stuck)
            place, players = np.int64(hand.first_stuck), count_bits(seats)
            for _ in range(players):
                seat = np.int64(NEXT_SEAT[seats, CLOCKWISE, seat])
                place = place + 1 if place + 1 < players else 0
                if hand.lost[place] and count_bits(seats_in) > 1:
                    left[seat] -= hand.lost[place]
                    seats_in ^= (left[seat] <= 0) << seat
            first = leader_after(tables[0], seats_in, first, stuck)
        moves[index] = made if seats_in == 1 else NEVER
