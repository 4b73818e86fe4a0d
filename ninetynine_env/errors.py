"""The errors that bad input raises, and the checks that every public entry shares."""

import difflib
import importlib
import operator
import reprlib
from collections.abc import Iterable, Mapping
from typing import Any

_BRIEF = reprlib.Repr()
_BRIEF.maxstring = _BRIEF.maxother = 80


class NinetyNineError(ValueError):
    """Bad input. The message names the cause and the fix, and nothing was changed."""


class MissingExtraError(ImportError):
    """An optional library is not installed. The message gives the install command."""


def brief(value: object) -> str:
    """A value as an error message shows it, however large it is."""
    try:
        return _BRIEF.repr(value)
    except ValueError:  # an integer with too many digits to print
        return "a huge number"


def unknown(kind: str, given: object, valid: Iterable[str]) -> NinetyNineError:
    """The error for a name that is not one of the valid ones, pointing at the nearest."""
    by_folded = {name.casefold(): name for name in valid}
    typed = given[:80].casefold() if isinstance(given, str) else ""
    nearest = difflib.get_close_matches(typed, by_folded, n=1)
    hint = f" Did you mean {by_folded[nearest[0]]!r}?" if nearest else ""
    return NinetyNineError(
        f"Unknown {kind} {brief(given)}.{hint} Choose from: {', '.join(by_folded.values())}."
    )


def one_of(kind: str, given: object, valid: Iterable[str]) -> str:
    """The valid name that was given, whatever its letter case, spaces and dashes."""
    by_key = {name_key(name): name for name in valid}
    if isinstance(given, str) and name_key(given) in by_key:
        return by_key[name_key(given)]
    raise unknown(kind, given, by_key.values())


def name_key(name: str) -> str:
    return "-".join(name.casefold().replace("_", " ").replace("-", " ").split())


def known_keys(kind: str, given: Mapping[str, Any], valid: Iterable[str]) -> dict[str, Any]:
    """A table with its keys spelt as the valid ones are."""
    names = tuple(valid)
    spelt: dict[str, Any] = {}
    for key, value in given.items():
        name = one_of(kind, key, names)
        if name in spelt:
            raise NinetyNineError(f"The {kind} {name!r} is given twice. Keep one.")
        spelt[name] = value
    return spelt


def whole_number(name: str, given: Any, low: int, high: int) -> int:
    """A Python or numpy integer, or a 0-d array of one, from `low` to `high`."""
    try:
        number = None if isinstance(given, bool) else operator.index(given)
    except TypeError:
        number = None
    if number is None or not low <= number <= high:
        raise NinetyNineError(
            f"{name} must be a whole number from {low:,} to {high:,}, not {brief(given)}."
        )
    return number


def require_extra(extra: str, *modules: str) -> None:
    """Import the modules that an optional extra provides, or say how to install it."""
    for module in modules:
        try:
            importlib.import_module(module)
        except ModuleNotFoundError as error:
            raise MissingExtraError(
                f"This needs {error.name or module}, which comes with the {extra!r} extra. "
                f'In the ninetynine checkout, run: pip install ".[{extra}]"'
            ) from error
