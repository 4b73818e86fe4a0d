"""Reading the arguments of `Rules` from preset names and from the table of a rules file."""

import os
import re
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any, TypeVar

from ninetynine_env.core.limits import MAX_COPIES, MAX_JOKERS
from ninetynine_env.errors import Mistakes, NinetyNineError, brief, name_key, one_of, whole_number
from ninetynine_env.files import PathLike, check_format_version, is_file
from ninetynine_env.parse_toml import read_toml, toml_line
from ninetynine_env.rules.cards import (
    CARDS_OF_RANK,
    JOKER,
    RANKS,
    SUITS,
    NamedCards,
)
from ninetynine_env.rules.effects import refuse_what_we_lack
from ninetynine_env.rules.pack import checked_options
from ninetynine_env.rules.parse_deck import parse_deck
from ninetynine_env.rules.parse_effects import parse_number, parse_options
from ninetynine_env.rules.penalties import SECTIONS, checked_costs
from ninetynine_env.rules.presets import PRESETS, preset_fields
from ninetynine_env.rules.validate import (
    RANGES,
    SETTINGS,
    checked_copies,
    checked_setting,
    is_one_short_line,
)

T = TypeVar("T")

FORMAT_VERSION = 1
_KEYS = ("format", "name", "presets", *SETTINGS, "decks", "copies", "cards", "deck", *SECTIONS)
_OF_THE_FRENCH_PACK = "cards", "copies", "decks", "jokers"
_LENIENT = {"limit": 99, "jokers": MAX_JOKERS}
_FOLDED_KEYS = frozenset(map(name_key, _KEYS))
_SEPARATOR = re.compile(r"[,/&+]|\b(?:and|or)\b", re.IGNORECASE)
# "10s", "K's" and "red ks" are plurals, and "10S" and "ks" are spades.
_PLURAL = re.compile(r"(?i:((?:red|black) \w{1,2})['’]?s|(\w{1,2})['’]s)|(10|[2-9])s")


def presets_or_path(source: object) -> tuple[str, ...] | PathLike:
    """The names of the presets that are asked for, or else the path of a rules file."""
    if isinstance(source, list | tuple):
        return _preset_names(source)
    if isinstance(source, os.PathLike):
        return source
    if not isinstance(source, str):
        raise NinetyNineError(
            f"rules must be a Rules, preset names or the path of a TOML file, not {brief(source)}."
        )
    text, names = source.strip(), _preset_names(source)
    if all(name_key(name) in PRESETS for name in names):
        return names
    if is_file(text):
        return text
    if any(name_key(name) in PRESETS for name in names) and any(map(is_file, names)):
        raise NinetyNineError(
            f"{brief(text)} joins presets and a file. Name the presets inside the file instead, "
            'as in presets = "jacks-zero".'
        )
    return text if re.search(r"[/\\]|\.toml$", text.lower()) else names


def _preset_names(given: object) -> tuple[str, ...]:
    entries: Any = given if isinstance(given, list | tuple) else [given]
    if not all(isinstance(entry, str) for entry in entries):
        raise NinetyNineError(f'presets must be names, as in "jacks-zero", not {brief(given)}.')
    return tuple(name.strip() for entry in entries for name in entry.split(",") if name.strip())


def read_rules_file(path: PathLike, make: Callable[..., T]) -> T:
    """What `make` gives for the file's arguments of `Rules`. Every refusal names the file."""
    mistakes = Mistakes()
    table = read_toml(path, "rules", mistakes)
    try:
        if not mistakes.found and all(value == {} for value in table.values()):
            raise NinetyNineError(
                "It has no rules in it. Was it saved? For the standard game, write "
                'presets = "standard" in it.'
            )
        return make(**_fields(table, Path(path).name, mistakes))
    except NinetyNineError as error:
        raise NinetyNineError(f"{path}: {error}") from None


def fields_of_table(table: object) -> dict[str, Any]:
    """The arguments of `Rules` for a table with the keys of a rules file."""
    if not isinstance(table, Mapping):
        raise NinetyNineError(f"Rules must be a table of settings, not {brief(table)}.")
    return _fields(table, "", Mistakes())


def _fields(table: Mapping[Any, Any], file_name: str, mistakes: Mistakes) -> dict[str, Any]:
    for key, value in table.items():
        if name_key(str(key)) == "format":  # a newer file may well have keys that we do not know
            check_format_version("rules file", parse_number(value), FORMAT_VERSION)
    given = _sorted_out(table, mistakes)
    fields = preset_fields(["standard"])
    with mistakes.noting("presets"):
        fields = preset_fields(_preset_names(given.get("presets", ())) or ["standard"])
    fields["name"] = file_name if is_one_short_line(file_name) else ""
    for name in ("name", *SETTINGS):
        if name in given:
            # A wrong value must not make the cards that depend on it seem wrong too.
            fields[name] = _LENIENT.get(name)
            with mistakes.noting(name):
                fields[name] = _setting(name, given[name])
    for name in SECTIONS:
        with mistakes.noting():
            bounds = fields.get("floor"), fields["limit"]
            kept = dict(checked_costs(name, fields.get(name, ()), *bounds))
            fields[name] = kept | dict(checked_costs(name, given.get(name, ()), *bounds))
    if "deck" in given:
        fields["own_deck"] = parse_deck(given["deck"], fields["limit"], mistakes)
    if "own_deck" not in fields:
        fields["copies"] = _copies(given, fields["copies"], mistakes)
        fields |= _effects(given["cards"], fields, mistakes)
    elif clashes := [name for name in _OF_THE_FRENCH_PACK if given.get(name, {}) != {}]:
        mistakes.note(
            f"A deck of your own replaces the French pack, so {' and '.join(clashes)} cannot go "
            "with it. Write every card under [deck]."
        )
    mistakes.refuse()
    return fields


def _sorted_out(table: Mapping[Any, Any], mistakes: Mistakes) -> dict[str, Any]:
    """The table with its keys spelt as ours. A line in the wrong place is noted, and moved."""
    given: dict[str, Any] = {}
    stray_cards = {}
    for key, value in table.items():
        if _is_for_cards(key, value):
            count = " To put jokers in the deck, write jokers = 2." * ("joker" in key.lower())
            mistakes.note(
                f"{brief(key)} is a card, and is outside [cards]. "
                f"Put {toml_line(key, value)} below a line [cards].{count}"
            )
            stray_cards[key] = value
            continue
        with mistakes.noting():
            name = _known_key(key, value)
            if name in given:
                raise NinetyNineError(f"The key {name!r} is given twice. Keep one.")
            given[name] = value
    if not isinstance(given.setdefault("cards", {}), Mapping):
        mistakes.note("cards must be a section with a line for each rank it changes.")
        given["cards"] = {}
    for section in ("cards", "copies"):
        if isinstance(given.get(section), Mapping):
            given[section] = _without_settings(section, given, mistakes)
    given["cards"] = {
        key: value for key, value in stray_cards.items() if "joker" not in key.lower()
    } | given["cards"]
    return given


def _is_for_cards(key: object, value: object) -> bool:
    """`jokers` is both a setting and a card."""
    if name_key(str(key)) == "jokers":
        return isinstance(parse_number(value), str | list | Mapping)
    return names_cards(key)


def _known_key(key: object, value: object) -> str:
    if name_key(str(key)) in ("players", "num-players"):
        raise NinetyNineError(
            f"{key} is not a rule: the same rules serve any table. Take it out, and give "
            "--players to the command or num_players to the function."
        )
    if name_key(str(key)) not in _FOLDED_KEYS:
        refuse_what_we_lack(key)
        if re.search("bonus|exact", str(key).lower()):
            raise NinetyNineError(
                f"Write totals that cost lives under [landing], not {brief(key)}."
            )
        if re.search("turn.*up", str(key).lower()):
            raise NinetyNineError(f'Write start = "turn_up" to turn a card up, not {brief(key)}.')
        if isinstance(value, Mapping) and any(name_key(str(own)) in _FOLDED_KEYS for own in value):
            raise NinetyNineError(
                f"There is no section {brief(key)}. Take out its heading, and put its settings "
                "above the first section."
            )
    return one_of("key", key, _KEYS)


def _without_settings(section: str, given: dict[str, Any], mistakes: Mistakes) -> dict[str, Any]:
    """A section's lines about cards. Settings that were written below it join `given`."""
    lines = {}
    for key, value in given[section].items():
        name = name_key(str(key)).replace("-", "_")
        is_setting = name in _KEYS and name != "jokers"
        if name in ("joker", "jokers") and parse_number(value) in range(1, MAX_JOKERS + 1):
            has_jokers = "jokers" in given or "jokers" in str(given.get("presets")).lower()
            name, is_setting = "jokers", section == "copies" or not has_jokers
        if is_setting:
            mistakes.note(
                f"{toml_line(key, value)} is below [{section}], where each line is about a card. "
                f"Move it above the first section, as {toml_line(name, value)}."
            )
            given.setdefault(name, value)
        else:
            lines[str(key)] = value
    return lines


def _setting(name: str, value: object) -> object:
    is_off = name == "floor" and isinstance(value, str) and name_key(value) == "none"
    typed = parse_number(value) if name in RANGES else value
    return checked_setting(name, None if is_off else typed)


def _copies(given: dict[str, Any], usual: tuple[int, ...], mistakes: Mistakes) -> tuple[int, ...]:
    copies = dict(zip(RANKS, usual, strict=True))
    own = given.get("copies", {})
    with mistakes.noting():
        if "decks" in given:
            decks = whole_number("decks", parse_number(given["decks"]), 1, MAX_COPIES // len(SUITS))
            copies = dict.fromkeys(RANKS, decks * len(SUITS))
            if not isinstance(own, Mapping) and parse_number(own) != decks * len(SUITS):
                raise NinetyNineError(
                    f"decks = {decks} is copies = {decks * len(SUITS)}, not {brief(own)}. Keep one."
                )
    if not isinstance(own, Mapping):
        with mistakes.noting():
            copies = dict.fromkeys(RANKS, whole_number("copies", parse_number(own), 0, MAX_COPIES))
        own = {}
    for named, (key, count) in _section("copies", own, mistakes).items():
        with mistakes.noting():
            copies[named.rank] = _count(named, key, parse_number(count))
    return tuple(copies.values())


def _count(named: NamedCards, key: str, count: object) -> int:
    if isinstance(count, str | list | Mapping) or (isinstance(count, int) and count < 0):
        raise NinetyNineError(
            f"{toml_line(key, count)} is below [copies], which counts cards from 0 to "
            f"{MAX_COPIES}. If it says what the card does, put it below a line [cards]."
        )
    if named.rank == JOKER.rank:
        raise NinetyNineError("Jokers are not counted in [copies]. Write jokers = 2 above it.")
    if not named.is_rank:
        raise NinetyNineError(
            f"[copies] counts whole ranks, not {named.name}. Write {named.rank} instead."
        )
    return checked_copies(named.rank, count)


def _effects(lines: dict[str, Any], fields: dict[str, Any], mistakes: Mistakes) -> dict[str, Any]:
    """The narrower key wins over the wider."""
    by_rank, by_card = dict(zip(RANKS, fields["options"], strict=True)), dict(fields["cards"])
    floor, limit = fields.get("floor"), fields["limit"]
    for named, (key, entry) in _section("cards", lines, mistakes).items():
        if not named.is_rank:
            with mistakes.noting():
                _refuse_if_not_in_the_deck(named, fields)
        with mistakes.noting(f"Card {key}"):
            options = checked_options(key, parse_options(entry, limit), floor, limit)
            if named.is_rank:
                by_rank[named.rank] = options
            elif len(named.cards) == 1:
                by_card[named.cards[0]] = options
            else:
                by_card = dict.fromkeys(named.cards, options) | by_card
    return {"options": tuple(by_rank.values()), "cards": by_card}


def _refuse_if_not_in_the_deck(named: NamedCards, fields: dict[str, Any]) -> None:
    if named.rank == JOKER.rank:
        if not fields["jokers"]:
            raise NinetyNineError(
                "[cards] gives the joker an effect, but the deck has no jokers. "
                "Write jokers = 2 above the first section."
            )
        return
    copies = fields["copies"][RANKS.index(named.rank)]
    if not set(named.cards) & set(CARDS_OF_RANK[named.rank][:copies]):
        raise NinetyNineError(
            f"[cards] names {named.name}, which is not in the deck: it has {copies} of that rank, "
            f"and copies take the suits in the order {' '.join(SUITS)}. Add copies of it."
        )


def _section(
    section: str, lines: Mapping[str, Any], mistakes: Mistakes
) -> dict[NamedCards, tuple[str, Any]]:
    """The key and the value that each rank, colour or card is given."""
    found: dict[NamedCards, tuple[str, Any]] = {}
    for key, value in lines.items():
        with mistakes.noting():
            if not names_cards(key):
                refuse_what_we_lack(key)
            for named in named_by(key, lines):
                if named in found:
                    raise NinetyNineError(
                        f"[{section}] names {named.name} twice, as {brief(found[named][0])} and "
                        f"{brief(key)}. Keep one."
                    )
                found[named] = key, value
    return found


def named_by(key: str, other_keys: Collection[str]) -> list[NamedCards]:
    """What a key names. The other keys of its section show whether `5s` could be a spade."""
    parts = [part.strip() for part in _SEPARATOR.split(key)]
    pieces = [piece for part in parts for piece in ([part] if _one(part) else part.split())]
    for piece in pieces:
        _refuse_if_plural_or_spade(piece, other_keys)
    named = [one for piece in pieces if (one := _one(piece))]
    if not named or len(named) < len(pieces):
        raise NinetyNineError(
            f"Unknown rank {brief(key)}. The ranks are {' '.join(RANKS)}. Under [cards] a key may "
            f'also be one card, as KS, a colour of a rank, as "red 5", or {JOKER}.'
        )
    in_words = re.search(r"\b(red|black|of)\b", key, re.IGNORECASE)
    if in_words and any(one.is_rank for one in named):
        raise NinetyNineError(
            f"{brief(key)} can be read in two ways. Give each card its own colour or suit, as in "
            '"red J, red Q", or its own line.'
        )
    return named


def names_cards(key: object) -> bool:
    return isinstance(key, str) and any(map(_one, _SEPARATOR.split(key)))


def _one(text: str) -> NamedCards | None:
    words = re.sub(r"(?i)^the ", "", " ".join(re.sub("[-_]", " ", text).split()))
    plural = _PLURAL.fullmatch(words)
    return NamedCards.find(plural[plural.lastindex or 0] if plural else words)


def _refuse_if_plural_or_spade(text: str, other_keys: Collection[str]) -> None:
    beside_suits = re.fullmatch(r"(10|[2-9])s", text) and any(
        re.search(r"\b(10|[2-9])[hdc]\b", key) for key in other_keys
    )
    if beside_suits or re.fullmatch(r"[AJQKT]s", text):
        raise NinetyNineError(
            f"{brief(text)} could be every {text[:-1]} or only the spade. "
            f"Write {text[:-1]} for them all, or {text.upper()} for the spade."
        )
