"""Playing hands out, and the rest of a game from sample hands, on the engine's own functions."""

import numpy as np

from ninetynine_env.core.arrays import Flags, Indices, Records, Seats
from ninetynine_env.core.bits import count_bits, has_bit, lowest_bit
from ninetynine_env.core.compiling import compiled
from ninetynine_env.core.limits import LOSE_LIFE, MAX_PLAYERS, NO_ACTION, NOBODY
from ninetynine_env.core.randomness import STRIDE, below, mix
from ninetynine_env.engine import play
from ninetynine_env.engine.log import ENTRIES_A_MOVE
from ninetynine_env.engine.plans import planned_action
from ninetynine_env.engine.play import shuffled_position
from ninetynine_env.engine.state import CLOCKWISE, State, Tables

# The rows of `seats`: the model that a game waits for, the seat that the first move left stuck,
# and the first seat to be stuck at any time.
AWAITED, STUCK_AT_ONCE, FIRST_STUCK = range(3)
LOG_ROOM = 2 * ENTRIES_A_MOVE
NEVER = 2**30  # moves
_seats, _direction, _seat, _step = np.ogrid[: 1 << MAX_PLAYERS, :2, :MAX_PLAYERS, :MAX_PLAYERS]
_around = (_seat + np.where(_direction == CLOCKWISE, _step, -_step)) % MAX_PLAYERS
_absent = (_seats >> _around & 1 == 0) & (_step > 0)
# [seats, direction, seat]: that seat, the others as their turns would come, and that seat again.
ORDER_OF_PLAY = np.take_along_axis(
    np.where(_absent, _seat, _around), _absent.argsort(kind="stable"), -1
).astype(np.uint8)
# How a hand ended, in places clockwise from its leader. `losers` has a bit for each.
SAMPLE_HAND = np.dtype([("moves", "i4"), ("losers", "u1"), ("first_stuck", "u1")], align=True)


@compiled
def play_on(
    games: Records,
    tables: Records,
    logs: Records,
    plans: Records,
    has_plan: Flags,
    seated: Seats,
    first_move: int,
    horizon: int,
    watched: int,
    chosen: Indices,
    actions: Indices,
    seats: Seats,
) -> None:
    """Play any action in each chosen game, and go on until its hand ends or a model must be asked.

    `seated` is [games, seats], of places among `plans`. A game also stops after `horizon` moves,
    and once the seat `watched` is out. It waits for its model when its log is nearly full.
    """
    rules: Tables = tables[0]
    for row in range(len(chosen)):
        index, action = np.uint64(chosen[row]), actions[row]
        game: State = games[index]
        log, seats[AWAITED, index] = logs[index], NOBODY
        while True:
            if action != NO_ACTION:
                play.attempt(game, rules, log, action, np.int64(play.ANY_SLOT), np.int64(LOSE_LIFE))
                if game.drawer != NOBODY and not game.dealing:
                    play.refill_hand(game, rules, log, shuffled_position(game))
            if game.num_losers:
                if game.moves == first_move:
                    seats[STUCK_AT_ONCE, index] = game.losers[0]
                if seats[FIRST_STUCK, index] == NOBODY:
                    seats[FIRST_STUCK, index] = game.losers[0]
                if watched != NOBODY and not game.lives[watched]:
                    break
            if game.legal == 0 or game.moves - first_move + 1 >= horizon:
                break
            model, has_room = seated[index, game.turn], not 0 < len(log) < game.logged + LOG_ROOM
            if has_room and count_bits(game.legal) == 1:
                action = lowest_bit(game.legal)
            elif has_room and has_plan[model]:
                action = planned_action(game, rules, plans[model])
            else:
                seats[AWAITED, index] = model
                break


@compiled
def deal_hands(
    games: Records,
    tables: Records,
    logs: Records,
    setups: Records,
    lives: Indices,
    leaders: Indices,
    seed: int,
) -> None:
    """Begin a hand in each game, among the seats that have `lives`."""
    rules: Tables = tables[0]
    for index in range(len(games)):
        game: State = games[index]
        stream = mix(np.uint64(seed) + np.uint64(index) * STRIDE)
        play.open_game(game, tables, setups, stream, leaders[index])
        game.seats_in = 0
        for seat in range(MAX_PLAYERS):
            game.lives[seat] = lives[index, seat]
            game.seats_in |= (lives[index, seat] > 0) << seat
        play.open_hand(game, rules)
        play.deal(game, rules, logs[index])


@compiled
def moves_to_win(
    scratch: Records,
    tables: Records,
    hands: Records,
    spans: Indices,
    lives: Indices,
    leader: int,
    edge: float,
    moves: Indices,
) -> None:
    """Finish a game many times, and give the moves in which seat 0 won each, or NEVER.

    A hand is drawn from the `hands` that `spans[seats in, leader]` gives the start and count of.
    A share `edge` of those that seat 0 loses are drawn again. The luck is the same from any
    `lives`, so that differences are steady.
    """
    rules: Tables = tables[0]
    game: State = scratch[0]
    for index in range(len(moves)):
        game.seats_in, game.leader, made = 0, leader, 0
        for seat in range(MAX_PLAYERS):
            game.lives[seat] = lives[seat]
            game.seats_in |= (lives[seat] > 0) << seat
        stream = mix(np.uint64(index + 1) * STRIDE)
        while has_bit(game.seats_in, 0) and game.seats_in != 1 and made < rules.max_moves:
            stream += STRIDE
            seats, first = game.seats_in, game.leader
            start, count = spans[seats, first, 0], spans[seats, first, 1]
            hand: State = hands[start + below(mix(stream), count)]
            place = count_bits(seats >> first) if first else 0  # of seat 0
            if has_bit(hand.losers, place) and below(mix(~stream), 1_000) < edge * 1_000:
                hand = hands[start + below(mix(mix(stream)), count)]
            made += hand.moves
            losers = np.uint64(hand.losers)
            while losers:
                loser = ORDER_OF_PLAY[seats, CLOCKWISE, first, lowest_bit(losers)]
                losers &= losers - np.uint64(1)
                game.lives[loser] -= 1
                game.seats_in ^= (game.lives[loser] == 0) << loser
            game.first_stuck = ORDER_OF_PLAY[seats, CLOCKWISE, first, hand.first_stuck]
            game.leader = play.next_leader(game, rules)
        moves[index] = made if game.seats_in == 1 else NEVER
