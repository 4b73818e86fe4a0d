"""The settings of a game, and the values that each may take."""

from collections.abc import Iterable

from ninetynine_env.core.limits import MAX_COPIES, MAX_HAND, MAX_JOKERS, MAX_LIVES
from ninetynine_env.errors import NinetyNineError, brief, whole_number
from ninetynine_env.rules.cards import RANKS
from ninetynine_env.text import is_one_line

MAX_TOTAL = 9_999
MAX_NAME = 200
RANGES = {
    "limit": (1, MAX_TOTAL),
    "hand_size": (1, MAX_HAND),
    "lives": (1, MAX_LIVES),
    "floor": (-MAX_TOTAL, 0),
    "max_moves": (1, 1_000_000),
    "jokers": (0, MAX_JOKERS),
}
PROCEDURES = {"when_stuck": ("deal", "play_on"), "lead": ("loser", "rotate")}
SETTINGS = (*RANGES, *PROCEDURES)


def is_one_short_line(text: object) -> bool:
    return isinstance(text, str) and len(text) <= MAX_NAME and is_one_line(text)


def checked_name(name: object) -> object:
    if not is_one_short_line(name):
        raise NinetyNineError(f"name must be one short line of text, not {brief(name)}.")
    return name


def checked_copies(counts: Iterable[object]) -> tuple[int, ...]:
    return tuple(
        whole_number(f"copies of {rank}", count, 0, MAX_COPIES)
        for rank, count in zip(RANKS, counts, strict=True)
    )
