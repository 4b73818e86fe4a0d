"""Losing lives, by being stuck or by a penalty, and the end of a hand."""

from typing import Any

import numpy as np

from ninetynine_env.core.arrays import Records
from ninetynine_env.core.bits import count_bits, has_bit
from ninetynine_env.core.compiling import extension, inlined, seldom
from ninetynine_env.core.limits import (
    FOR_GAME,
    MAX_HAND,
    MAX_PLAYERS,
    NO_CARD,
    NOBODY,
)
from ninetynine_env.core.totals import is_reached
from ninetynine_env.engine import log as events
from ninetynine_env.engine.dealing import lay_down_hand, open_hand
from ninetynine_env.engine.legality import legal_actions
from ninetynine_env.engine.log import note
from ninetynine_env.engine.state import (
    BY_LANDING,
    CLOCKWISE,
    ENDS_HAND,
    MARK,
    MOVER_LOSES,
    NEXT_SEAT,
    OTHERS_LOSE,
    SHARES,
    State,
    Tables,
)


@inlined
def begin_turn(game: State, rules: Tables) -> bool:
    """False if the seat to play is stuck."""
    legal = legal_actions(game, rules)
    if legal and game.moves >= rules.max_moves:
        game.over = True
    else:
        game.legal = legal
    return bool(legal)


@seldom
def take_lives(game: State, seat: Any, cost: Any) -> Any:
    """Returns how many: no more than the seat has, and none from the last seat with any."""
    others = count_bits(game.seats_in) - 1
    count = np.int64(min(cost, game.lives[seat]) if others else 0)
    if not count:
        return count
    if not game.num_losers:
        game.first_loser, game.stuck, game.gained_carry = seat, 0, 0
        for other in range(MAX_PLAYERS):
            game.gained[other] = game.lives_lost[other] = 0
    share = count * SHARES // others
    for other in range(MAX_PLAYERS):
        gained = game.gained[other] + share * ((other != seat) & (game.lives[other] > 0))
        game.gained[other] = gained
        game.gained_carry |= gained >> 16 << other
    kept = 0
    for number in range(game.num_losers):
        game.losers[kept] = game.losers[number]
        kept += game.losers[number] != seat
    game.losers[kept], game.num_losers = seat, kept + 1
    game.lives_lost[seat] += count
    game.lives[seat] -= count
    game.seats_in ^= (game.lives[seat] == 0) << seat
    return count


@seldom
def get_stuck(game: State, rules: Tables, log: Records) -> None:
    """The seat to play is stuck. If the hand plays on, those after it may be too."""
    game.owed = 0
    while True:
        seat = game.turn
        count = take_lives(game, seat, rules.stuck_costs)
        game.stuck |= 1 << seat
        if game.first_stuck == NOBODY:
            game.first_stuck = seat
        if len(log):
            event = events.STUCK + events.WENT_OUT * (game.lives[seat] == 0)
            note(log, game, event, seat).action = count - 1
        if not rules.plays_on:
            break
        lay_down_hand(game, rules, seat)
        game.playing ^= 1 << seat
        game.turn = NEXT_SEAT[game.playing, game.direction, seat]
        if count_bits(game.playing) == 1:
            break
        if begin_turn(game, rules):
            return
    end_hand(game, rules, log)


@extension
def settle_penalties(game: State, rules: Tables, log: Records) -> bool:
    """For each total that the latest play passed or landed on. Returns whether the hand ended."""
    mover, ends = np.uint8(game.mover), False
    for number in range(rules.num_penalties):
        penalty = rules.penalties[number]
        if is_reached(penalty[MARK], penalty[BY_LANDING], game.faced, game.total):
            ends |= penalty[ENDS_HAND] > 0
            seat, others = mover, np.uint8(game.playing & ~(1 << mover))
            for place in range(1 + count_bits(others)):
                cost = np.uint8(penalty[OTHERS_LOSE if place else MOVER_LOSES])
                if take_lives(game, seat, cost) and not game.lives[seat]:
                    note_penalty(game, log, seat)
                    lay_down_hand(game, rules, seat)
                    game.playing ^= 1 << seat
                seat = NEXT_SEAT[others, game.direction, seat]
    for number in range(game.num_losers):
        if game.lives[game.losers[number]]:
            note_penalty(game, log, game.losers[number])
    if ends or count_bits(game.playing) < 2:
        if game.first_stuck == NOBODY:
            game.first_stuck = game.first_loser if game.num_losers else mover
        end_hand(game, rules, log)
        return True
    if not has_bit(game.playing, game.turn):
        game.turn, game.owed = NEXT_SEAT[game.playing, game.direction, game.turn], 0
    return False


@inlined
def note_penalty(game: State, log: Records, seat: Any) -> None:
    """One entry for all that a seat lost. It shows its cards only if it went out."""
    if len(log):
        is_out = game.lives[seat] == 0
        entry: State = note(log, game, events.PENALTY + events.WENT_OUT * is_out, seat)
        entry.action = game.lives_lost[seat] - 1
        for slot in range(0 if is_out else MAX_HAND):
            entry.cards[slot] = NO_CARD


@inlined
def next_leader(game: State, rules: Tables) -> Any:
    """Who will lead the next hand, as things stand; NOBODY if that waits on who is stuck."""
    return leader_after(rules, game.seats_in, game.leader, game.first_stuck)


@inlined
def leader_after(rules: Tables, seats_in: Any, leader: Any, first_stuck: Any) -> Any:
    seat = np.int64(leader if rules.lead_rotates else first_stuck)
    if seat == NOBODY or (has_bit(seats_in, seat) and not rules.lead_rotates):
        return seat
    return np.int64(NEXT_SEAT[seats_in, CLOCKWISE, seat])


@seldom
def end_hand(game: State, rules: Tables, log: Records) -> None:
    game.hand_ended, game.owed = True, 0
    game.playing &= game.seats_in
    game.turn = next_leader(game, rules)
    if len(log):
        note(log, game, np.int64(events.HAND_END), game.turn)
    if count_bits(game.seats_in) == 1:
        game.winner = game.turn
        game.over = True
    elif game.moves >= rules.max_moves:
        game.over = True
    else:
        game.hand_number += 1
        open_hand(game, rules)


@inlined
def defeat(game: State) -> float:
    share: float = -1 / (game.num_players - 1)
    return share


@inlined
def lives_won(game: State, seat: Any) -> float:
    """In the latest move, less those lost."""
    gained = np.int64(game.gained[seat]) + (has_bit(game.gained_carry, seat) << 16)
    lives: float = (gained - np.int64(game.lives_lost[seat]) * SHARES) / SHARES
    return lives


@seldom
def reward_for_several(game: State, seat: Any) -> float:
    """`lives_won`, but to the last bit as it has always been: summed from the latest loss back."""
    paid, seats = 0.0, np.int64(game.seats_in)
    for number in range(game.num_losers - 1, -1, -1):
        loser = game.losers[number]
        if game.lives_lost[loser] > 1:
            return lives_won(game, seat)
        seats |= 1 << loser
        paid += -1.0 if seat == loser else has_bit(seats, seat) / (count_bits(seats) - 1)
    return paid


@inlined
def reward(game: State, seat: Any, scheme: int) -> float:
    """Each life lost is shared among the others who had one then."""
    if scheme != FOR_GAME:
        if game.num_losers > 1 and count_bits(game.stuck) == game.num_losers:
            return reward_for_several(game, np.int64(seat))
        return lives_won(game, seat) if game.num_losers else 0.0
    if game.winner == NOBODY:
        return 0.0
    return 1.0 if seat == game.winner else defeat(game)
