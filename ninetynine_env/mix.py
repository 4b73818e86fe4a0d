"""A weighted choice that is drawn for each game."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ninetynine_env.errors import NinetyNineError, brief

MAX_ENTRIES = 8192


class Mix:
    """Opponents, rules or table sizes, of which each game draws one from its own seed.

    `entries` is a list, equally likely unless `weights` are given, or a dict of entries to weights.
    A change by `add` or to `weights` holds for the games that begin from then on.
    """

    def __init__(
        self, entries: Iterable[Any] | Mapping[Any, float], weights: ArrayLike | None = None
    ) -> None:
        if isinstance(entries, str | bytes) or not isinstance(entries, Iterable):
            raise NinetyNineError(f"A Mix takes a list or a dict of weights, not {brief(entries)}.")
        if isinstance(entries, Mapping):
            if weights is not None:
                raise NinetyNineError("A dict holds its own weights, so leave weights= out.")
            weights = list(entries.values())
        listed = tuple(entry for _, entry in zip(range(MAX_ENTRIES + 1), entries, strict=False))
        _check_entries(listed, len(listed))
        self._entries, self._revision = listed, 0
        self.weights = [1] * len(listed) if weights is None else weights

    def __len__(self) -> int:
        return len(self._entries)

    def __repr__(self) -> str:
        return f"Mix({brief(list(self._entries))}, weights={brief(list(self.weights))})"

    @property
    def entries(self) -> tuple[Any, ...]:
        """The entries, in order. Infos name an entry by its position here."""
        return self._entries

    @property
    def weights(self) -> tuple[float, ...]:
        """A weight for each entry. Assign a new list to change them."""
        return tuple(self._weights.tolist())

    @weights.setter
    def weights(self, weights: ArrayLike) -> None:
        checked = _checked_weights(weights, len(self))
        if not checked.any():
            raise _bad_weights(weights)
        self._weights = checked
        self._revision += 1

    @property
    def chances(self) -> NDArray[np.float64]:
        """The chance of each entry. They add up to 1."""
        scaled: NDArray[np.float64] = self._weights / self._weights.max()
        return scaled / float(scaled.sum())

    @property
    def revision(self) -> int:
        """A number that rises with each change."""
        return self._revision

    def add(self, entry: Any, weight: float = 1) -> None:
        """Append an entry."""
        _check_entries((entry,), len(self) + 1)
        self._weights = np.append(self._weights, _checked_weights([weight], 1))
        self._entries += (entry,)
        self._revision += 1


def _check_entries(new: tuple[Any, ...], count: int) -> None:
    if not 1 <= count <= MAX_ENTRIES:
        raise NinetyNineError(f"A Mix has 1 to {MAX_ENTRIES:,} entries.")
    if any(isinstance(entry, Mix) for entry in new):
        raise NinetyNineError("A Mix cannot hold another. List the entries of both in one.")


def _checked_weights(weights: Any, count: int) -> NDArray[np.float64]:
    try:
        checked = np.array(weights, np.float64)
    except (TypeError, ValueError, OverflowError):
        checked = np.empty(0)
    if checked.shape != (count,):
        raise NinetyNineError(
            f"Give {count} numbers as weights, one an entry, not {brief(weights)}."
        )
    if not (np.isfinite(checked).all() and checked.min() >= 0):
        raise _bad_weights(weights)
    return checked


def _bad_weights(weights: object) -> NinetyNineError:
    return NinetyNineError(
        f"Weights must be finite and not negative, with one above 0, not {brief(weights)}."
    )


def entries_of(choice: Any) -> tuple[Any, ...]:
    return choice.entries if isinstance(choice, Mix) else (choice,)


def spread(choice: Any) -> tuple[tuple[Any, ...], NDArray[np.float64]]:
    """The entries of a Mix with their chances. Anything else is one entry that is certain."""
    return (choice.entries, choice.chances) if isinstance(choice, Mix) else ((choice,), np.ones(1))
