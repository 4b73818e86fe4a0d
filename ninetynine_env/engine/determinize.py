"""Dealing the hidden cards of one position, afresh for each of many games."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from ninetynine_env.core.arrays import Records
from ninetynine_env.core.compiling import compiled
from ninetynine_env.core.randomness import SHUFFLE, STRIDE, below, derive, mix
from ninetynine_env.engine.play import legal_actions, take_card
from ninetynine_env.engine.state import State, Tables

# [layouts, cards, 3]: a seat, a slot of its hand, and the lowest position in the stock from which
# that slot may be filled.
Draws: TypeAlias = NDArray[np.uint8]
# A deal that can give the seat to play a legal card does so once in MAX_DECK at the worst.
_ATTEMPTS = 5_000


@compiled
def deal_hidden(
    games: Records, tables: Records, layouts: Records, draws: Draws, first_seed: np.uint64
) -> bool:
    """Make each game one of `layouts`, in turn, and fill its empty slots from its stock.

    Returns False if a layout leaves the seat to play stuck however the cards fall.
    """
    rules: Tables = tables[0]
    layout = 0
    for index in range(len(games)):
        game: State = games[index]
        seed = first_seed + np.uint64(index) * STRIDE
        stream = derive(seed, SHUFFLE, np.int64(layouts[layout]["hand_number"]))
        for _ in range(_ATTEMPTS):
            games[index] = layouts[layout]
            for draw in range(draws.shape[1]):
                seat, slot = draws[layout, draw, 0], draws[layout, draw, 1]
                lowest = np.int64(draws[layout, draw, 2])
                stream += STRIDE
                position = lowest + below(mix(stream), game.stock_size - lowest)
                game.hands[seat, slot] = take_card(game, position)
            game.legal = legal_actions(game, rules)
            if game.legal:
                break
        if not game.legal:
            return False
        game.seed, game.shuffle, game.serial = seed, stream, 1
        layout = layout + 1 if layout + 1 < len(layouts) else 0
    return True
