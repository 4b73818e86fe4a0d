"""Totals that cost lives, when a play lands on them or passes them."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple, TypeAlias

from ninetynine_env.core.limits import MAX_LIVES, MAX_PENALTIES, MAX_TOTAL
from ninetynine_env.errors import NinetyNineError, brief, whole_number
from ninetynine_env.text import in_digits

SECTIONS = "landing", "passing"
_LIVES = r"loses? (a|[0-9]{1,3})(?: li(?:fe|ves))?(?: each)?"
_PARTS = {
    "mover": re.compile(rf"(?:you |(?:the )?player )?{_LIVES}"),
    "others": re.compile(
        rf"(?:(?:the |all )?others?(?: players)?|every(?:one|body) else) {_LIVES}"
    ),
    "ends_hand": re.compile(r"ends?(?: of)?(?: the)? hand|(?:the )?hand ends"),
}


class Cost(NamedTuple):
    """The lives that the mover loses, then those that each other player loses."""

    mover: int = 0
    others: int = 0
    ends_hand: int = False

    def __str__(self) -> str:
        parts = f"lose {self.mover}", f"others lose {self.others}", "end hand"
        return ", ".join(part for part, value in zip(parts, self, strict=True) if value)

    @property
    def clause(self) -> str:
        """After "Landing on 33"."""
        parts = (
            f"costs the player {lives_in_words(self.mover)}",
            f"costs each other player {lives_in_words(self.others)}",
            "ends the hand",
        )
        return " and ".join(part for part, value in zip(parts, self, strict=True) if value)


Costs: TypeAlias = tuple[tuple[int, Cost], ...]  # by total, ascending


def lives_in_words(count: int) -> str:
    return "a life" if count == 1 else f"{count} lives"


def checked_costs(section: str, given: Any, floor: int | None, limit: int) -> Costs:
    """From a section of a rules file, or from what this gave before."""
    pairs = list(given.items()) if isinstance(given, Mapping) else given
    if not isinstance(pairs, list | tuple) or not all(
        isinstance(pair, tuple | list) and len(pair) == 2 for pair in pairs
    ):
        raise NinetyNineError(
            f'{section} must be a section with lines such as 33 = "lose 1", not {brief(given)}.'
        )
    costs: dict[int, Cost] = {}
    for key, text in pairs:
        for total in _totals(section, key):
            _check_it_can_be_reached(section, total, floor, limit)
            if total in costs:
                raise NinetyNineError(f"[{section}] names {total} twice. Keep one.")
            costs[total] = _cost(section, str(text))
    if len(costs) > MAX_PENALTIES // 2:
        raise NinetyNineError(f"[{section}] names at most {MAX_PENALTIES // 2} totals.")
    return tuple(sorted(costs.items()))


def grouped(costs: Costs) -> dict[str, Cost]:
    """Totals that cost the same, joined as in "33, 66"."""
    every = dict.fromkeys(cost for _, cost in costs)
    return {", ".join(str(total) for total, own in costs if own == cost): cost for cost in every}


def _totals(section: str, key: object) -> list[int]:
    parts = re.sub(r"[,;/&]|\b(?:and|or)\b", " ", in_digits(str(key).lower())).split()
    if not parts or not all(re.fullmatch("[-−]?[0-9]{1,9}", part) for part in parts):
        raise NinetyNineError(f'Under [{section}] a key is totals, as "33, 66", not {brief(key)}.')
    return [int(part.replace("−", "-")) for part in parts]


def _check_it_can_be_reached(section: str, total: int, floor: int | None, limit: int) -> None:
    margin, lowest = section == "passing", -MAX_TOTAL if floor is None else floor
    if not lowest + margin <= total <= limit - margin:
        bound = f"the limit is {limit}" if total > 0 else f"the total never goes below {lowest}"
        raise NinetyNineError(
            f"No play can {'pass' if margin else 'land on'} {total}: {bound}. Take it out of "
            f"[{section}]."
        )


def _cost(section: str, text: str) -> Cost:
    found: dict[str, int] = {}
    for part in re.split(r"[,;]| and ", in_digits(text[:200].lower()).replace("_", " ")):
        words = " ".join(part.split()).removeprefix("and ").rstrip(".")
        matches = ((name, own) for name, form in _PARTS.items() if (own := form.fullmatch(words)))
        name, match = next(matches, ("", None))
        if match is None or name in found:
            raise NinetyNineError(
                f'Under [{section}], {brief(text)} cannot be read. Write "lose 1", "others lose 1" '
                'or "end hand", or several of those with commas.'
            )
        count = int(match[1].replace("a", "1")) if match.lastindex else 1
        found[name] = whole_number(f"The lives lost under [{section}]", count, 1, MAX_LIVES)
    return Cost(**found)
