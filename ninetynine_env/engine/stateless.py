"""Entry points that write every number of their results, as a pure function's callback must."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ninetynine_env.core.arrays import Flags, Floats, Masks, Records
from ninetynine_env.core.compiling import compiled, inlined
from ninetynine_env.core.limits import LOSE_LIFE, NOBODY
from ninetynine_env.core.randomness import SHUFFLE, derive
from ninetynine_env.engine import dealing, play
from ninetynine_env.engine.entry_points import next_game
from ninetynine_env.engine.lives import reward
from ninetynine_env.engine.observing import write_both
from ninetynine_env.engine.state import State

# JAX has 32 bits by default, so a seed is its high half and its low half.
Halves = NDArray[np.uint32]
Numbers = NDArray[np.int32]
FLAGS = TERMINATED, TRUNCATED, ILLEGAL = range(3)


@inlined
def seed_in(seeds: Halves, index: Any) -> Any:
    return np.uint64(seeds[index, 0]) << np.uint64(32) | np.uint64(seeds[index, 1])


@compiled
def init(
    first: int,
    last: int,
    tables: Records,
    setups: Records,
    no_log: Records,
    seeds: Halves,
    games: Records,
    turns: Numbers,
    observations: Floats,
    masks: Masks,
) -> None:
    for index in range(first, last):
        game: State = games[index]
        dealing.open_game(game, tables, setups, seed_in(seeds, index), np.int64(NOBODY))
        dealing.deal(game, tables[game.table], no_log)
        turns[index] = game.turn
        write_both(game, tables[game.table], game.turn, observations[index], masks[index])


@compiled
def step(
    first: int,
    last: int,
    tables: Records,
    setups: Records,
    no_log: Records,
    scheme: int,
    autoreset: bool,
    actions: Numbers,
    seeds: Halves,
    games: Records,
    turns: Numbers,
    observations: Floats,
    masks: Masks,
    rewards: Floats,
    flags: Flags,
) -> None:
    """A game that is over stays as it is. If there are `seeds`, all later draws come from them."""
    for number in range(first, last):
        index = np.uint64(number)
        game: State = games[index]
        moves = game.legal != 0
        if moves:
            if seeds.shape[1]:
                game.seed = seed_in(seeds, index)
                game.shuffle = derive(game.seed, SHUFFLE, np.int64(game.hand_number))
            action, slot = np.int64(actions[index]), np.int64(play.ANY_SLOT)
            play.move(game, tables[game.table], no_log, action, slot, np.int64(LOSE_LIFE))
        for seat in range(rewards.shape[1]):
            is_paid = moves and seat < game.num_players
            rewards[index, seat] = reward(game, np.int64(seat), scheme) if is_paid else 0
        flags[index, TERMINATED] = game.winner != NOBODY
        flags[index, TRUNCATED] = game.over and game.winner == NOBODY
        flags[index, ILLEGAL] = moves and game.illegal
        if game.over and autoreset:
            next_game(game, tables, setups, no_log)
        turns[index] = game.turn
        write_both(game, tables[game.table], game.turn, observations[index], masks[index])
