"""Turning `Rules` into the tables that drive the engine."""

import functools

import numpy as np

from ninetynine_env.cards import CARD_CODES, RANKS
from ninetynine_env.engine import play
from ninetynine_env.engine.layout import MAX_ADD, TABLES, Records
from ninetynine_env.rules import Rules


@functools.lru_cache(maxsize=256)
def tables_for(rules: Rules) -> Records:
    """An array of one record, shared by every game under these rules. Never write to it."""
    tables = np.zeros(1, TABLES)
    table = tables[0]
    for name in ("limit", "max_moves", "hand_size", "lives", "num_actions"):
        table[name] = getattr(rules, name)
    table["floor"] = np.iinfo(np.int32).min if rules.floor is None else rules.floor
    table["deck_size"] = len(rules.deck)
    table["num_escapes"] = sum(card.rank in rules.escapes for card in rules.deck)
    table["per_limit"], table["per_life"] = 1 / rules.limit, 1 / rules.lives
    table["per_card"], table["per_move"] = 1 / len(rules.deck), 1 / rules.max_moves

    options = [option for _, option in rules.actions]
    columns = {
        "copies": rules.copies,
        "is_escape": [rank in rules.escapes for rank in RANKS],
        "deck": [CARD_CODES[card] for card in rules.deck],
        "rank_actions": [sum(1 << action for action in rules.actions_of(rank)) for rank in RANKS],
        "rank": [RANKS.index(rank) for rank, _ in rules.actions],
        "add": [option.add for option in options],
        "to_limit": [option.to_limit for option in options],
        "reverses": [option.reverse for option in options],
        "skips": [option.skip for option in options],
        "allowed": [
            sum(1 << action for action, option in enumerate(options) if option.fits(room))
            for room in range(MAX_ADD + 1)
        ],
    }
    for name, column in columns.items():
        table[name][: len(column)] = column
    return tables


def total_after(rules: Rules, total: int, action: int) -> int:
    # The engine's own function, run by the interpreter: one sum is not worth compiling.
    return int(play.total_after(tables_for(rules).view(np.recarray)[0], np.int64(total), action))
