"""Writing an observation of whichever version the tables were made for.

Each version's tables are a type of their own, so only the versions in use are ever compiled.
"""

from typing import Any

import numpy as np
from numba.extending import overload

from ninetynine_env.core.arrays import CACHE_LINE, Floats, Masks
from ninetynine_env.core.bits import has_bit
from ninetynine_env.core.compiling import INLINED_OPTIONS, inlined, spliced
from ninetynine_env.core.vectors import write_eight_bits
from ninetynine_env.engine import observation_v0, observation_v1, observation_v2
from ninetynine_env.engine.state import TABLES, State, Tables

_WRITERS: tuple[Any, ...] = observation_v0, observation_v1, observation_v2


def _record(own_fields: list[Any]) -> Any:
    """The common fields, then a version's own. Each part fills whole cache lines."""
    fields = [(name, TABLES[name]) for name in TABLES.names or ()]
    for number, part in enumerate([own_fields, []]):
        spare = CACHE_LINE - np.dtype(fields, align=True).itemsize % CACHE_LINE
        fields += [(f"spare{number}", np.dtype(("u8", spare // 8))), *part]
    return np.dtype(fields, align=True)


TABLES_BY_VERSION = [_record(version.TABLE_FIELDS) for version in _WRITERS]


def _by_version(name: str) -> Any:
    """A function for compiled code, whose second argument is the tables."""

    def stand_in(*arguments: Any) -> None:
        raise NotImplementedError(f"Only compiled code can call {name}.")

    def choose(*arguments: Any) -> Any:
        write = getattr(_WRITERS[TABLES_BY_VERSION.index(arguments[1].dtype)], name)
        return lambda *arguments: write(*arguments)

    overload(stand_in, jit_options=INLINED_OPTIONS, strict=False)(choose)
    return stand_in


write_observation = _by_version("write_observation")
write_hidden = _by_version("write_hidden")


@inlined
def write_mask(game: State, seat: Any, row: Masks) -> None:
    legal, count = game.legal if seat == game.turn else np.uint64(0), len(row)
    if 8 <= count <= 16:  # two writes, which may overlap
        write_eight_bits(row, 0, legal)
        write_eight_bits(row, count - 8, legal >> np.uint64(count - 8))
    else:
        for action in range(count):
            row[action] = has_bit(legal, action)


@spliced
def write_both(game: State, rules: Tables, seat: Any, observation: Floats, mask: Masks) -> None:
    write_observation(game, rules, seat, observation)
    write_mask(game, seat, mask)
