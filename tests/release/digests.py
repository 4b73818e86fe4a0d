"""What an interface returned, cut down to the parts that the first release had, and digested."""

import enum
import hashlib
from collections.abc import Mapping

import numpy as np

# Later releases may add fields and keys, so the released ones are named here.
FIELDS = {
    "Card": "rank suit",
    "Option": "add to_limit reverse skip barred_at_limit",
    "Rules": "name limit hand_size lives floor max_moves copies",
    "Play": "seat card action total",
    "HandEnd": "plays stuck cards",
    "Stuck": "seat cards after",
    "View": "seat to_play hand total direction lives stock_size history last_hand legal_actions "
    "rules moves observation action_mask",
    "Move": "seat card action total drew illegal reshuffled lost_life went_out stuck_cards",
    "Hand": "dealt moves",
    "Replay": "rules names first_player hands winner truncated",
    "Step": "rewards terminated truncated illegal lost_life went_out winner",
}
_FLAGGED = "action_mask", "illegal", "won", "final_obs", "final_info"
INFO_KEYS = {
    *_FLAGGED,
    *(f"_{key}" for key in _FLAGGED),
    *("TimeLimit.truncated", "terminal_observation", "is_success"),
}


def plain(value):
    """Data whose `repr` shows every value, type, dtype and shape."""
    kind = type(value)
    if value is None or kind in (bool, int, float, str):
        return value
    if kind in (list, tuple):
        return kind(map(plain, value))
    if kind.__name__ in FIELDS:
        return pick(value, FIELDS[kind.__name__])
    if isinstance(value, np.ndarray):
        if value.dtype == object:
            return ["objects", *map(plain, value)]
        return value.dtype.str, value.shape, hashlib.sha256(value.tobytes()).hexdigest()
    if isinstance(value, np.generic):
        return value.dtype.str, value.item()
    if isinstance(value, enum.Enum):
        return value.name
    if isinstance(value, Mapping):
        return {key: plain(value[key]) for key in sorted(value)}
    for base in kind.__mro__:
        if base.__name__ in FIELDS:
            return pick(value, FIELDS[base.__name__])
    raise TypeError(f"The first release returned no {kind.__name__} here.")


def pick(value, names):
    return [plain(getattr(value, name)) for name in names.split()]


def released_info(info):
    return {
        key: released_info(value) if key == "final_info" else value
        for key, value in info.items()
        if key in INFO_KEYS
    }


class Trace:
    """A digest for each kind of thing seen, so that a failure says which kind changed."""

    def __init__(self):
        self._digests, self._counts = {}, {}

    def see(self, **things):
        for kind, value in things.items():
            self._digests.setdefault(kind, hashlib.sha256()).update(repr(plain(value)).encode())

    def count(self, **amounts):
        for kind, amount in amounts.items():
            self._counts[kind] = self._counts.get(kind, 0) + int(np.sum(amount))

    def summary(self):
        digests = {kind: digest.hexdigest()[:8] for kind, digest in self._digests.items()}
        return {kind: str(count) for kind, count in self._counts.items()} | digests
