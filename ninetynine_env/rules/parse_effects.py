"""Reading what a card does, as people write it: 7, "+4 reverse", "1 or 11", "takes 20 off"."""

import difflib
import functools
import itertools
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from ninetynine_env.core.limits import MAX_ADD
from ninetynine_env.errors import NinetyNineError, brief, known_keys
from ninetynine_env.rules.effects import (
    EFFECTS,
    Add,
    Effect,
    SetTotal,
    Spelling,
    When,
    refuse_what_we_lack,
)
from ninetynine_env.rules.options import Option, Options
from ninetynine_env.text import in_digits

_MAX_TEXT = 200
_LARGEST_USUAL_ADD = 20
_OPTION_KEYS = tuple(effect.key for effect in EFFECTS)
_PLAIN_SIGNS = str.maketrans(dict.fromkeys("−–—\u2010\u2011", "-") | {"’": "'", "_": " "})
_SPELLINGS = [(effect, spelling) for effect in EFFECTS for spelling in effect.spellings]
# A number with no sign adds, unless it is the limit.
_BARE = Spelling((), (r"(?:(?:is )?worth |counts? (?:as |for )?|value (?:of )?)?N",))
_FILLER = (
    r"(?:[ ,;.!()&]|\+(?= [a-z])|\b(?:and|then|also|but|either|points?|it|just"
    r"|(?:your|player's) choice)\b)*"
)


class _Phrase(NamedTuple):
    effect: type[Effect]
    spelling: Spelling
    found: str | None  # its number, or its condition
    text: str

    @property
    def has_number(self) -> bool:
        return self.found is not None and not issubclass(self.effect, When)


def parse_number(value: Any) -> Any:
    """A whole number that was written as 1e6, "12" or "10,000", or anything else as it is."""
    number = value
    if isinstance(value, str):
        text = in_digits(value[:_MAX_TEXT].strip().lower()).translate(_PLAIN_SIGNS)
        if re.fullmatch(r"[-+]?([0-9]{1,9}(e[0-9])?|[0-9]{1,3}([, ][0-9]{3}){1,2})", text):
            number = float(re.sub("[, ]", "", text))
    is_whole = isinstance(number, float) and number.is_integer() and abs(number) < 1e15
    return int(number) if is_whole else value


def parse_options(entry: Any, limit: int) -> Options:
    """The options of one line under [cards]."""
    entries = entry if isinstance(entry, list | tuple) else [entry]
    return tuple(option for one in entries for option in _options(one, limit))


def _options(entry: Any, limit: int) -> list[Option]:
    if isinstance(entry, Mapping):
        return [_option_of_table(entry)]
    if isinstance(entry, str):
        return _options_in_words(entry, limit)
    number = parse_number(entry)
    is_limit = type(number) is int and _means_the_limit(number, limit)
    return [Option(to_limit=True) if is_limit else Option(add=number)]


def _means_the_limit(bare: int, limit: int) -> bool:
    """A number near the limit, or near 99, may be a total that was meant for other rules."""
    is_large = bare > _LARGEST_USUAL_ADD
    if bare == limit and is_large:
        return True
    if bare == limit or (is_large and 0.9 * min(limit, 99) <= bare <= MAX_ADD):
        to_total = f'"set {bare}" to make the total {bare}, ' * (bare < limit)
        raise NinetyNineError(
            f"The limit is {limit}, so what does {brief(bare)} mean? Write {to_total}"
            f'"limit" to make the total {limit}, or "+{bare}" to add it.'
        )
    return False


def _option_of_table(table: Mapping[str, Any]) -> Option:
    for key in table.keys() - {*_OPTION_KEYS}:
        refuse_what_we_lack(key)
    given = known_keys("option key", table, (*_OPTION_KEYS, "set", "double"))
    if given.get("double") is True and "multiply" not in given:
        given["multiply"] = 2 * given.pop("double")
    elif "double" in given:
        raise NinetyNineError("double is multiply = 2. Write that instead.")
    if "set" in given:
        if "set_to" in given:
            raise NinetyNineError("set and set_to are the same key. Keep one.")
        given["set_to"] = given.pop("set")
    return Option(**{key: parse_number(value) for key, value in given.items()})


def _options_in_words(entry: str, limit: int) -> list[Option]:
    if len(entry) > _MAX_TEXT:
        raise NinetyNineError(f"An effect has at most {_MAX_TEXT} characters.")
    text = " ".join(entry.lower().translate(_PLAIN_SIGNS).split())
    plays = _plays(text)
    if plays is None:
        refuse_what_we_lack(entry)
        if re.fullmatch(rf"(re)?sets?( the)?( total)?{_FILLER}", text):
            raise NinetyNineError(f'{brief(entry)} needs the total to set, as in "set 0".')
        usual = [own.examples[0] for effect, own in _SPELLINGS if effect.acts_on != "legality"]
        raise NinetyNineError(
            f"Unknown effect {brief(entry)}. Did you mean {_nearest(text)!r}? The effects are "
            + ", ".join(usual).replace("N", "10")
            + ', and a choice such as "1 or 11".'
        )
    _refuse_if_unclear(entry, plays)
    return [option for phrases in plays for option in _options_of_play(entry, phrases, limit)]


@functools.cache
def _patterns() -> list[tuple[type[Effect], Spelling, re.Pattern[str]]]:
    spellings: list[tuple[type[Effect], Spelling]] = [*_SPELLINGS, (Add, _BARE)]
    return [
        (effect, spelling, re.compile(rf"(?:{_with_numbers(pattern)})(?!\w|\.\d)"))
        for effect, spelling in spellings
        for pattern in spelling.patterns
    ]


def _with_numbers(pattern: str) -> str:
    return pattern.replace("TOTAL", "([-+]?[0-9]{1,9})").replace("N", "([0-9]{1,9})")


def _plays(text: str) -> list[list[_Phrase]] | None:
    """The phrases of each play that the text offers, or None unless all of it can be read."""
    plays: list[list[_Phrase]] = [[]]
    text = in_digits(text)
    while text := re.sub(f"^{_FILLER}", "", text):
        if between := re.match(r"or\b|/", text):
            plays.append([])
            text = text[between.end() :]
            continue
        phrases = [
            _Phrase(effect, spelling, found[1] if found.lastindex else None, found[0])
            for effect, spelling, pattern in _patterns()
            if (found := pattern.match(text))
        ]
        if not phrases:
            return None
        plays[-1].append(longest := max(phrases, key=lambda phrase: len(phrase.text)))
        text = text.removeprefix(longest.text)
    return plays if all(plays) else None


def _nearest(text: str) -> str:
    """The text with its misspelt words mended, if it can then be read, or else an example."""
    number = re.search("[0-9]{1,3}", in_digits(text))
    examples = [
        example.replace("N", number[0] if number else "10")
        for _, own in _SPELLINGS
        for example in own.examples
    ]
    words = sorted(set(re.findall("[a-z]{3,}", " ".join(examples))))
    mended = re.sub(
        "[a-z]{3,}",
        lambda word: [*difflib.get_close_matches(word[0], words, cutoff=0.7), word[0]][0],
        text,
    )
    if _plays(mended):
        return mended

    def likeness(example: str) -> tuple[int, float]:
        shared = set(example.split()) & set(mended.split()) - {"the", "a", "to"}
        return len(shared), difflib.SequenceMatcher(None, example, mended).ratio()

    return max(examples, key=likeness)


def _refuse_if_unclear(entry: str, plays: list[list[_Phrase]]) -> None:
    """In "1 or 11 skip" and "minus 10 or 20", the words may be meant for both numbers."""
    if re.search(r"skips? +\d", in_digits(entry.lower())) and any(
        phrase.spelling is _BARE for phrases in plays for phrase in phrases
    ):
        raise NinetyNineError(
            f'{brief(entry)} can be read in two ways. A card skips one player: write "skip", '
            'or "+2 skip" to add a number as well.'
        )
    numbered = [own for own in plays if any(phrase.has_number for phrase in own)]
    has_bare = any(len(own) == 1 and own[0].spelling is _BARE for own in numbered)
    if has_bare and any(
        len(own) > 1
        or own[0].effect is SetTotal
        or (own[0].spelling.signs == (-1,) and not own[0].text.startswith("-"))
        for own in numbered
    ):
        raise NinetyNineError(
            f"{brief(entry)} can be read in two ways. Write each play in full, in a list such as "
            '["+1 skip", "+11 skip"].'
        )


def _options_of_play(entry: str, phrases: list[_Phrase], limit: int) -> list[Option]:
    """One option, or two for a number with ±."""
    values: dict[str, tuple[Any, ...]] = {}
    for effect, spelling, found, _ in phrases:
        if spelling is _BARE and _means_the_limit(int(found or 0), limit):
            values["to_limit"] = (True,)
        elif offered := effect.read(spelling, found, limit):
            if issubclass(effect, When) and effect.key in values:
                raise NinetyNineError(f'{brief(entry)} has two conditions. Join them with "and".')
            if effect.bounds and effect.key in values:
                raise NinetyNineError(f"{brief(entry)} has two numbers. Write a choice as [1, 11].")
            values[effect.key] = offered
    return [
        Option(**dict(zip(values, play, strict=True)))
        for play in itertools.product(*values.values())
    ]
