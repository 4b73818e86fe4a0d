"""The errors that bad input raises, and the checks that every public entry shares."""

import contextlib
import difflib
import importlib
import operator
import reprlib
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from ninetynine_env.text import printable_lines

_BRIEF = reprlib.Repr()
_BRIEF.maxstring = _BRIEF.maxother = 80
_MOST_MISTAKES_SHOWN = 20


class NinetyNineError(ValueError):
    """Bad input. The message names the cause and the fix, and nothing was changed."""

    def __str__(self) -> str:
        return printable_lines(super().__str__())  # it may quote a path or a name


class MissingExtraError(ImportError):
    """An optional library is not installed. The message gives the install command."""


class Mistakes:
    """What is wrong with one input, gathered so that it can all be mended in one go."""

    def __init__(self) -> None:
        self.found: list[str] = []

    def __str__(self) -> str:
        if len(self.found) == 1:
            return self.found[0]
        listed = [f"- {mistake}" for mistake in self.found[:_MOST_MISTAKES_SHOWN]]
        more = ["- and more."] * (len(self.found) > len(listed))
        return "\n".join([f"There are {len(self.found)} mistakes.", *listed, *more])

    def note(self, mistake: str) -> None:
        if mistake not in self.found:
            self.found.append(mistake)

    @contextlib.contextmanager
    def noting(self, subject: str = "") -> Iterator[None]:
        """Note a refusal in the block, under the key that it is about, and go on."""
        try:
            yield
        except NinetyNineError as error:
            is_named = not subject or str(error).startswith(f"{subject} ")
            self.note(str(error) if is_named else f"{subject}: {error}")

    def refuse(self) -> None:
        if self.found:
            raise NinetyNineError(str(self))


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
    names = tuple(valid)
    if type(given) is str and given in names:
        return given
    by_key = {name_key(name): name for name in names}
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
