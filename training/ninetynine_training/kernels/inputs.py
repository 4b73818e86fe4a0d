"""Writing what the self-play networks read, in one pass over the games."""

import numpy as np

from ninetynine_env.core.arrays import Floats, Indices, Records
from ninetynine_env.core.bits import lowest_bit
from ninetynine_env.core.compiling import compiled
from ninetynine_env.core.layouts.v1 import CHOICE_SIZE, TABLE_SIZE
from ninetynine_env.core.vectors import load, store
from ninetynine_env.engine.observing import write_hidden, write_observation
from ninetynine_env.engine.play import legal_now, rules_of, seat_to_play
from ninetynine_env.engine.state import State, Tables


@compiled
def write_inputs(
    games: Records,
    tables: Records,
    observation: Floats,
    kept: int,
    mean: Floats,
    scale: Floats,
    states: Floats,
    firsts: Indices,
    choices: Floats,
) -> None:
    """Fill `states`, standardised: the first `kept` numbers of an observation, then the hidden.

    `observation` is scratch space. If `choices` has rows, each game's legal choices are copied to
    them from its entry of `firsts` on.
    """
    for index in range(len(games)):
        game: State = games[index]
        rules: Tables = rules_of(game, tables)
        row, hidden = states[index], states[index, kept:]
        write_observation(game, rules, seat_to_play(game), observation)
        write_hidden(game, rules, hidden)
        for column in range(kept):
            row[column] = (observation[column] - mean[column]) * scale[column]
        hidden_mean, hidden_scale = mean[kept:], scale[kept:]
        for column in range(len(hidden)):
            hidden[column] = (hidden[column] - hidden_mean[column]) * hidden_scale[column]
        legal, next_choice = legal_now(game) if len(choices) else np.uint64(0), firsts[index]
        while legal:
            start = TABLE_SIZE + lowest_bit(legal) * CHOICE_SIZE
            store(choices[next_choice], 0, load(observation, start, CHOICE_SIZE))
            legal &= legal - np.uint64(1)
            next_choice += 1
