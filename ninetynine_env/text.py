"""Users' text: made safe to show, and with its numbers in digits."""

import itertools
import re
import unicodedata
from collections.abc import Collection

_UNSHOWN = {"Cc", "Cs", "Zl", "Zp"}  # controls, lone surrogates and line breaks
_REORDERING = {"LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI"}
_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_NUMBERS = {word: number for number, word in enumerate(_SMALL.split())}
_NUMBERS |= {word: 10 * number for number, word in enumerate(_TENS.split(), 2)}
NUMBER_WORD = re.compile(
    rf"\b(?:({_TENS.replace(' ', '|')})[- ]?({'|'.join(_SMALL.split()[1:10])})"
    rf"|({'|'.join(_NUMBERS)}))\b"
)


def printable(text: str) -> str:
    """The text on one line, with whatever could steer a terminal written as an escape."""
    return "".join(ascii(char)[1:-1] if _steers(char) else char for char in text)


def printable_lines(text: str) -> str:
    """As `printable`, but line breaks stay."""
    return text if text.isprintable() else "\n".join(map(printable, text.split("\n")))


def in_digits(text: str) -> str:
    """Lower-case text with "zero" to "ninety-nine" written as numbers."""
    return NUMBER_WORD.sub(
        lambda words: str(sum(_NUMBERS.get(own, 0) for own in words.groups())), text
    )


def is_one_line(text: str) -> bool:
    return _UNSHOWN.isdisjoint(map(unicodedata.category, text))


def _steers(char: str) -> bool:
    # Unlike `isprintable`, this allows no-break spaces and the joiners inside emoji.
    return unicodedata.category(char) in _UNSHOWN or unicodedata.bidirectional(char) in _REORDERING


def numbered(name: str, taken: Collection[str]) -> str:
    """The name, or if that is taken, "name (2)" and so on."""
    names = itertools.chain([name], (f"{name} ({n})" for n in itertools.count(2)))
    return next(own for own in names if own not in taken)
