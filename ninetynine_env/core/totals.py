"""The arithmetic of the total. The engine compiles it, and `Rules` runs it as it stands."""

from typing import Any

from ninetynine_env.core.compiling import also_interpreted
from ninetynine_env.core.limits import MAX_TOTAL

NO_FLOOR = -(2**31)
HALVING = -1  # in place of a factor


@also_interpreted
def new_total(total: Any, factor: Any, then_adds: Any, floor: Any) -> Any:
    """A factor of 1 adds to the total, and one of 0 sets it."""
    scaled = total * factor
    if factor >> 1:
        scaled = (total + (total < 0)) >> 1 if factor == HALVING else max(scaled, -MAX_TOTAL)
    return max(scaled + then_adds, floor)


@also_interpreted
def holds(condition: Any, total: Any) -> Any:
    """A condition is its lowest and highest totals, a modulus and a remainder."""
    is_within = (condition[0] <= total) & (total <= condition[1])
    return is_within & (total % condition[2] == condition[3])


@also_interpreted
def is_allowed(total: Any, made: Any, limit: Any, when: Any, unless: Any) -> Any:
    return made <= limit and holds(when, total) and not holds(unless, total)


@also_interpreted
def is_reached(mark: Any, by_landing: Any, before: Any, after: Any) -> Any:
    """Whether a play lands on a total, or else passes it."""
    return (before != mark) & (after == mark) if by_landing else (before < mark) & (mark < after)
