"""Entry points for one game: the first of `games`."""

import numpy as np
from numpy.typing import NDArray

from ninetynine_env.core.arrays import Floats, Masks, Records
from ninetynine_env.core.compiling import quick
from ninetynine_env.engine import play
from ninetynine_env.engine.log import is_nearly_full
from ninetynine_env.engine.observing import write_both
from ninetynine_env.engine.play import reward
from ninetynine_env.engine.state import State, Tables

WHOLE_DEAL = -1
# What a move reports beside the turn and its actions. Most moves report none of them.
ILLEGAL, LOST_LIFE, OVER, LOG_FULL = 1, 2, 4, 8


@quick
def move(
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
    news = ILLEGAL * game.illegal + LOST_LIFE * (game.num_losers > 0) + OVER * game.over
    return game.turn, game.legal, news + LOG_FULL * is_nearly_full(logs[0], game)


@quick
def observe(games: Records, tables: Records, seat: int, observation: Floats, mask: Masks) -> None:
    game: State = games[0]
    write_both(game, tables[game.table], np.uint8(seat), observation, mask)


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
        play.deal(game, tables[game.table], logs[0])
    else:
        play.draw(game, tables[game.table], logs[0], position)


@quick
def write_rewards(games: Records, scheme: int, rewards: NDArray[np.float64]) -> None:
    for seat in range(len(rewards)):
        rewards[seat] = reward(games[0], seat, scheme)
