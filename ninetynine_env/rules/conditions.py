"""The totals at which a play is legal, as in "even and above 49"."""

import functools
import math
import re
from typing import NamedTuple

from ninetynine_env.core.limits import MAX_TOTAL
from ninetynine_env.errors import NinetyNineError, brief
from ninetynine_env.text import in_digits

_LOWEST, _HIGHEST = -(2**31), 2**31 - 1
_NUMBER = "-?[0-9]{1,9}"
_ONE = (
    rf"(?:(?:above|over|below|under) {_NUMBER}|(?:from )?{_NUMBER}(?: to {_NUMBER})?"
    r"|even|odd|(?:a )?multiple of [0-9]{1,9})"
)
PATTERN = rf"(?:(?:the total|it) is )?{_ONE}(?: and {_ONE})*"


class Condition(NamedTuple):
    """As the engine holds it. Any that are joined by "and" make one of these."""

    lowest: int = _LOWEST
    highest: int = _HIGHEST
    modulus: int = 1
    remainder: int = 0

    def __str__(self) -> str:
        low, high, modulus, remainder = self
        parts = ["odd"] * (remainder > 0)
        if (modulus := remainder or modulus) > 1:
            parts.append("even" if modulus == 2 else f"multiple of {modulus}")
        if low != _LOWEST and high != _HIGHEST:
            parts.append(str(low) if low == high else f"{low} to {high}")
        else:
            parts += [f"above {low - 1}"] * (low != _LOWEST) + [f"below {high + 1}"] * (
                high != _HIGHEST
            )
        return " and ".join(parts)


ALWAYS, NEVER = Condition(), Condition(1, 0)


@functools.lru_cache(maxsize=1024)
def parse_condition(given: str) -> Condition:
    text = " ".join(in_digits(given[:200].lower()).replace("−", "-").split())
    if len(given) > 200 or not re.fullmatch(PATTERN, text):
        raise NinetyNineError(
            f'{brief(given)} is not a condition. Write "above 49", "below 20", "90 to 99", "even", '
            '"odd" or "multiple of 10", or several joined by "and".'
        )
    low, high, modulus, is_odd = _LOWEST, _HIGHEST, 1, False
    for part in text.split(" and "):
        numbers = [int(number) for number in re.findall(_NUMBER, part)]
        if any(abs(number) > MAX_TOTAL for number in numbers):
            raise NinetyNineError(f"{brief(given)} has a number past {MAX_TOTAL:,}. Use a smaller.")
        if "multiple" in part or not numbers:
            is_odd |= "odd" in part
            modulus = math.lcm(modulus, *numbers or [1 + ("even" in part)])
        elif re.search("above|over", part):
            low = max(low, numbers[0] + 1)
        elif re.search("below|under", part):
            high = min(high, numbers[0] - 1)
        else:
            low, high = max(low, numbers[0]), min(high, numbers[-1])
    if low > high or (is_odd and modulus % 2 == 0) or not 0 < modulus <= MAX_TOTAL:
        raise NinetyNineError(f"The condition {brief(given)} can never hold. Change it.")
    # An odd multiple of n leaves n when it is divided by 2n.
    return Condition(low, high, 2 * modulus, modulus) if is_odd else Condition(low, high, modulus)
