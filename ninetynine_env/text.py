"""Users' names, made safe to show."""

import unicodedata

_UNSHOWN = {"Cc", "Cs", "Zl", "Zp"}  # controls, lone surrogates and line breaks
_REORDERING = {"LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI"}


def printable(text: str) -> str:
    """The text on one line, with whatever could steer a terminal written as an escape."""
    return "".join(ascii(char)[1:-1] if _steers(char) else char for char in text)


def is_one_line(text: str) -> bool:
    return _UNSHOWN.isdisjoint(map(unicodedata.category, text))


def _steers(char: str) -> bool:
    # Unlike `isprintable`, this allows no-break spaces and the joiners inside emoji.
    return unicodedata.category(char) in _UNSHOWN or unicodedata.bidirectional(char) in _REORDERING
