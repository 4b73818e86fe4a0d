"""What the store calls. `chosen` lists the games to work on, and `logs` has a row for each game.

One that begins with `first` and `last` works on those rows alone. So threads can share it, and on
a GPU each thread takes one row.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ninetynine_env.core.arrays import (
    CACHE_LINE,
    Flags,
    Floats,
    Indices,
    Luck,
    Masks,
    Records,
    Seats,
    Seeds,
)
from ninetynine_env.core.bits import count_bits, has_bit, lowest_bit
from ninetynine_env.core.compiling import compiled, inlined, quick, spliced
from ninetynine_env.core.limits import FOR_LIVES, NOBODY, REFUSE
from ninetynine_env.core.vectors import prefetch
from ninetynine_env.engine import dealing, play
from ninetynine_env.engine.lives import reward
from ninetynine_env.engine.log import is_nearly_full
from ninetynine_env.engine.observation_v1 import seat_at_place
from ninetynine_env.engine.observing import write_both, write_hidden, write_mask, write_observation
from ninetynine_env.engine.preview import write_outcome
from ninetynine_env.engine.state import State, Tables

ALL_ACCEPTED = SEAT_TO_PLAY = WHOLE_DEAL = -1
# The rows of a step's counts: four flags, and from the last on the lives that each seat lost.
TERMINATED, TRUNCATED, ILLEGAL, HAND_ENDED, LIVES_LOST = range(5)
WAS_ILLEGAL, LOST_LIFE, OVER, LOG_FULL = 1, 2, 4, 8  # the news of one move, which is mostly none
_GAMES_AHEAD, _BYTES_OF_A_MOVE = 4, 5 * CACHE_LINE
_FIRST_LINES_AHEAD = 32  # for work that reads only a game's first cache line


@spliced
def next_game(game: State, tables: Records, setups: Records, log: Records) -> None:
    dealing.open_game(game, tables, setups, play.next_seed(game), np.int64(NOBODY))
    dealing.deal(game, tables[game.table], log)


@inlined
def fetch_ahead(games: Records, logs: Records, index: Any) -> None:
    """Ask for a game that comes soon, and for its log's next entry: a processor would wait."""
    for byte in range(0, _BYTES_OF_A_MOVE, CACHE_LINE):
        prefetch(games, np.int64(index) + 2 * _GAMES_AHEAD, byte)
    later = index + np.uint64(_GAMES_AHEAD)
    if logs.shape[1] and later < np.uint64(len(games)):
        prefetch(logs[later], np.int64(games[later]["logged"]), 0)


@inlined
def is_refused(game: State, action: Any, width: int, on_illegal: int) -> bool:
    """`width` is the number of actions, which in a mix may be more than this game's rules have."""
    if game.legal == 0 or not 0 <= action < width:
        return True
    return on_illegal == REFUSE and not has_bit(game.legal, action)


@compiled
def next_seeds(games: Records, chosen: Indices, seeds: Seeds) -> None:
    for row in range(len(chosen)):
        seeds[row] = play.next_seed(games[chosen[row]])


@compiled
def start(
    games: Records,
    tables: Records,
    logs: Records,
    setups: Records,
    chosen: Indices,
    seeds: Seeds,
    leader: int,
    deals: bool,
) -> None:
    for row in range(len(chosen)):
        game: State = games[chosen[row]]
        dealing.open_game(game, tables, setups, seeds[row], leader)
        if deals:
            dealing.deal(game, tables[game.table], logs[chosen[row]])


@compiled
def deal_owed(games: Records, tables: Records, logs: Records) -> None:
    """Deal in each game that is about to begin a hand."""
    for index in range(len(games)):
        game: State = games[index]
        if game.dealing:
            dealing.deal(game, tables[game.table], logs[index])


@compiled
def restart(
    first: int,
    last: int,
    games: Records,
    tables: Records,
    logs: Records,
    setups: Records,
    active: Flags,
) -> None:
    for index in range(first, last):
        if active[index]:
            next_game(games[index], tables, setups, logs[index])


@compiled
def first_refused(
    first: int,
    last: int,
    games: Records,
    active: Flags,
    actions: Indices,
    width: int,
    on_illegal: int,
) -> int:
    """The first game that cannot take its action, among those that `step` would move."""
    for number in range(first, last):
        index = np.uint64(number)
        prefetch(games, number + _FIRST_LINES_AHEAD, 0)
        if is_refused(games[index], actions[index], width, on_illegal) and (
            not len(active) or active[index]
        ):
            return number
    return ALL_ACCEPTED


@compiled
def step(
    first: int,
    last: int,
    games: Records,
    tables: Records,
    logs: Records,
    setups: Records,
    active: Flags,
    actions: Indices,
    on_illegal: int,
    scheme: int,
    autoreset: bool,
    rewards: Floats,
    counts: Seats,
    seats: Seats,
    observations: Floats,
    masks: Masks,
) -> bool:
    """Move the games, or the `active` among them if that has any length. Observe each if there are
    rows. Returns whether a log is full. In a game that is over, any action is only flagged.

    `rewards`, `counts` and `seats` arrive blank, with an entry for every game. `seats` has rows for
    those who were stuck, as many for those who went out, and one for the winner.
    """
    full = False
    for number in range(first, last):
        index = np.uint64(number)
        fetch_ahead(games, logs, index)
        game: State = games[index]
        rules, log = tables[game.table], logs[index]
        is_active = not len(active) or active[index]
        if is_active and not game.legal:
            counts[ILLEGAL, index] = True
        elif is_active:
            play.move(game, rules, log, actions[index], np.int64(play.ANY_SLOT), on_illegal)
            if game.illegal | game.over | game.hand_ended | (game.num_losers > 0):
                report(game, index, scheme, rewards, counts, seats)
                if game.over and autoreset:
                    next_game(game, tables, setups, log)
                    rules = tables[game.table]
            full |= is_nearly_full(log, game)
        if len(observations):
            write_both(game, rules, game.turn, observations[index], masks[index])
    return full


@inlined
def report(
    game: State, index: Any, scheme: int, rewards: Floats, counts: Seats, seats: Seats
) -> None:
    counts[ILLEGAL, index], counts[HAND_ENDED, index] = game.illegal, game.hand_ended
    counts[TERMINATED, index] = game.winner != NOBODY
    counts[TRUNCATED, index] = game.over and game.winner == NOBODY
    seats[len(seats) - 1, index] = game.winner
    for seat in range(game.num_players if game.over or scheme == FOR_LIVES else 0):
        rewards[index, seat] = reward(game, np.int64(seat), scheme)
    stuck, gone = 0, len(seats) // 2
    for number in range(game.num_losers):
        loser = game.losers[number]
        counts[LIVES_LOST + loser, index] = game.lives_lost[loser]
        if has_bit(game.stuck, loser):
            seats[stuck, index] = loser
            stuck += 1
        if game.lives[loser] == 0:
            seats[gone, index] = loser
            gone += 1


@compiled
def observe(
    first: int,
    last: int,
    games: Records,
    tables: Records,
    chosen: Indices,
    seat: int,
    observations: Floats,
    masks: Masks,
    luck: Luck,
) -> None:
    """A row for each chosen game, or with none chosen for each game. If `luck` has any length, it
    gets the random word of each one's move."""
    for number in range(first, last):
        row = np.uint64(number)
        index = np.uint64(chosen[row] if len(chosen) else number)
        game: State = games[index]
        observer = game.turn if seat == SEAT_TO_PLAY else np.uint8(seat)
        write_both(game, tables[game.table], observer, observations[row], masks[row])
        if len(luck):
            luck[row] = play.luck(game) >> np.uint64(32)


@compiled
def write_masks(first: int, last: int, games: Records, seat: int, masks: Masks) -> None:
    for index in range(first, last):
        game: State = games[np.uint64(index)]
        write_mask(game, game.turn if seat == SEAT_TO_PLAY else np.uint8(seat), masks[index])


@compiled
def reveal(
    first: int, last: int, games: Records, tables: Records, observed: int, states: Floats
) -> None:
    """`observed` is how much of a state is the observation."""
    for index in range(first, last):
        game: State = games[np.uint64(index)]
        rules: Tables = tables[game.table]
        write_observation(game, rules, game.turn, states[index, :observed])
        write_hidden(game, rules, states[index, observed:])


@compiled
def random_actions(first: int, last: int, games: Records, actions: Indices) -> None:
    for index in range(first, last):
        prefetch(games, index + _FIRST_LINES_AHEAD, 0)
        game: State = games[np.uint64(index)]
        actions[index] = play.random_action(game) if game.legal else 0


@compiled
def write_seats_by_place(first: int, last: int, games: Records, seats: Seats) -> None:
    """The seat at each place that an observation shows: those in the hand, then any sitting out."""
    for index in range(first, last):
        game: State = games[np.uint64(index)]
        seat = game.turn
        for place in range(seats.shape[1]):
            seat = seat_at_place(game, game.turn, place, seat)
            seats[index, place] = seat if place < count_bits(game.seats_in) else NOBODY


@compiled
def preview(games: Records, tables: Records, chosen: Indices, outcomes: Records) -> None:
    """Fill in [chosen, actions] with the `outcome` of each legal action."""
    for row in range(len(chosen)):
        game: State = games[chosen[row]]
        legal = game.legal
        while legal:
            action = np.uint8(lowest_bit(legal))
            legal &= legal - np.uint64(1)
            write_outcome(game, tables[game.table], action, outcomes[row, action])


@compiled
def branch(
    games: Records, tables: Records, logs: Records, choices: Indices, from_the_top: bool
) -> None:
    """One edge of the game's tree: the kind of the card that is owed, or else a legal action."""
    rules: Tables = tables[0]
    for index in range(len(games)):
        game: State = games[index]
        choice, log = choices[index], logs[index]
        if choice < 0:
            continue
        if game.drawer == NOBODY:
            slot = np.int64(play.ANY_SLOT)
            play.play_card(game, rules, log, np.uint8(choice), slot, np.bool_(False))
            continue
        position = np.int64(game.stock_size - 1 if from_the_top else 0)
        while rules.card_kind[game.cards[position]] != choice:
            position += -1 if from_the_top else 1
        play.draw(game, rules, log, position)


@compiled
def recount(games: Records, tables: Records) -> None:
    """All under the first of the `tables`."""
    for index in range(len(games)):
        dealing.recount(games[index], tables[0])


# The rest work on the first of `games`, where finding a game and filling arrays would show.


@quick
def move_one(
    games: Records,
    tables: Records,
    logs: Records,
    action: int,
    slot: int,
    on_illegal: int,
    observation: Floats,
    mask: Masks,
) -> tuple[int, int, int]:
    """Move, and observe for the next seat if there is room. Returns it, its actions and news."""
    game: State = games[0]
    rules: Tables = tables[game.table]
    play.move(game, rules, logs[0], action, slot, on_illegal)
    if len(observation):
        write_both(game, rules, game.turn, observation, mask)
    news = WAS_ILLEGAL * game.illegal + LOST_LIFE * (game.num_losers > 0) + OVER * game.over
    return game.turn, game.legal, news + LOG_FULL * is_nearly_full(logs[0], game)


@quick
def play_without_drawing(
    games: Records, tables: Records, logs: Records, action: int, slot: int, illegal: bool
) -> None:
    """Play a legal action, or forfeit if `slot` is past the hand."""
    game: State = games[0]
    rules: Tables = tables[game.table]
    if slot < rules.hand_size:
        play.play_card(game, rules, logs[0], np.uint8(action), slot, illegal)
    else:
        play.forfeit(game, rules, logs[0])


@quick
def draw(games: Records, tables: Records, logs: Records, position: int) -> None:
    """Draw the card at a position in the stock, or else the WHOLE_DEAL."""
    game: State = games[0]
    if position == WHOLE_DEAL:
        dealing.deal(game, tables[game.table], logs[0])
    else:
        play.draw(game, tables[game.table], logs[0], position)


@quick
def write_rewards(games: Records, scheme: int, rewards: NDArray[np.float64]) -> None:
    for seat in range(len(rewards)):
        rewards[seat] = reward(games[0], seat, scheme)
