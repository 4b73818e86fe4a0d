"""Reading the arguments of `Rules` from preset names and from the table of a rules file."""

import os
import re
from collections.abc import Mapping
from typing import Any

from ninetynine_env.engine.state import MAX_COPIES
from ninetynine_env.errors import NinetyNineError, brief, known_keys, name_key, whole_number
from ninetynine_env.files import PathLike, check_format_version, is_file
from ninetynine_env.rules.cards import CARDS_OF_RANK, JOKER, RANKS, SUITS, Card
from ninetynine_env.rules.lacking import refuse_what_we_lack
from ninetynine_env.rules.option import Options
from ninetynine_env.rules.presets import PRESETS, preset_fields
from ninetynine_env.rules.settings import RANGES, SETTINGS, checked_copies, is_one_short_line
from ninetynine_env.rules.typed_effects import typed_number, typed_options
from ninetynine_env.rules.typed_keys import Named, named_by, names_cards

FORMAT_VERSION = 1
_KEYS = ("format", "name", "presets", *SETTINGS, "decks", "copies", "cards")
_FOLDED_KEYS = frozenset(map(name_key, _KEYS))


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


def fields_of_table(table: object, default_name: str = "") -> dict[str, Any]:
    """The arguments of `Rules` for a table with the keys of a rules file."""
    if not isinstance(table, Mapping):
        raise NinetyNineError(f"Rules must be a table of settings, not {brief(table)}.")
    for key, value in table.items():
        if name_key(str(key)) == "format":  # a newer file may well have keys that we do not know
            check_format_version("rules file", typed_number(value), FORMAT_VERSION)
    for key in table:
        if name_key(str(key)) not in _FOLDED_KEYS:
            _explain_stray(key)
    given = known_keys("key", table, _KEYS)
    fields = preset_fields(_preset_names(given.get("presets", ())) or ["standard"])
    fields["name"] = given.get("name", default_name if is_one_short_line(default_name) else "")
    fields |= {name: _setting(name, given[name]) for name in SETTINGS if name in given}
    fields["copies"] = _copies(given, fields["copies"])
    return fields | _effects(given.get("cards", {}), fields)


def _explain_stray(key: object) -> None:
    if names_cards(key):
        count = " To put jokers in the deck, write jokers = 2." * (name_key(str(key)) == "joker")
        raise NinetyNineError(
            f"{brief(key)} is a card, and is outside [cards]. Put a line [cards] above it.{count}"
        )
    if name_key(str(key)) in ("players", "num-players"):
        raise NinetyNineError(
            f"{key} is not a rule: the same rules serve any table. Take it out, and give "
            "--players to the command or num_players to the function."
        )
    refuse_what_we_lack(key)


def _setting(name: str, value: Any) -> Any:
    if name == "floor" and (
        value is None or (isinstance(value, str) and name_key(value) == "none")
    ):
        return None
    return whole_number(name, typed_number(value), *RANGES[name]) if name in RANGES else value


def _copies(given: dict[str, Any], of_presets: tuple[int, ...]) -> tuple[int, ...]:
    copies: dict[str, Any] = dict(zip(RANKS, of_presets, strict=True))
    own = given.get("copies", {})
    if "decks" in given:
        decks = whole_number("decks", typed_number(given["decks"]), 1, MAX_COPIES // len(SUITS))
        copies = dict.fromkeys(RANKS, decks * len(SUITS))
        if not isinstance(own, Mapping) and typed_number(own) != decks * len(SUITS):
            raise NinetyNineError(
                f"decks = {decks} is copies = {decks * len(SUITS)}, not {brief(own)}. Keep one."
            )
    if not isinstance(own, Mapping):
        own = dict.fromkeys(RANKS, own)
    for named, count in _section("copies", own).items():
        if named.rank == JOKER.rank:
            raise NinetyNineError("Jokers are not counted in [copies]. Write jokers = 2 above it.")
        if not named.is_rank:
            raise NinetyNineError(
                f"[copies] counts whole ranks, not {named.name}. Write {named.rank} instead."
            )
        copies[named.rank] = count
    return checked_copies(map(typed_number, copies.values()))


def _effects(section: object, fields: dict[str, Any]) -> dict[str, Any]:
    by_rank = dict(zip(RANKS, fields["options"], strict=True))
    by_colour: dict[Card, Options] = {}
    by_card: dict[Card, Options] = dict(fields["cards"])
    for named, entry in _section("cards", section).items():
        try:
            options = typed_options(entry, fields["limit"])
        except NinetyNineError as error:
            raise NinetyNineError(f"Card {named.name}: {error}") from None
        if named.is_rank:
            by_rank[named.rank] = options
            continue
        _refuse_if_not_in_the_deck(named, fields)
        if len(named.cards) == 1:
            by_card[named.cards[0]] = options
        else:
            by_colour |= dict.fromkeys(named.cards, options)
    return {"options": tuple(by_rank.values()), "cards": by_colour | by_card}


def _refuse_if_not_in_the_deck(named: Named, fields: dict[str, Any]) -> None:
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


def _section(section: str, entries: object) -> dict[Named, Any]:
    if not isinstance(entries, Mapping):
        raise NinetyNineError(f"{section} must be a section with a line for each rank it changes.")
    keys = list(map(str, entries))
    values: dict[Named, Any] = {}
    written: dict[Named, str] = {}
    for key, value in zip(keys, entries.values(), strict=True):
        if not names_cards(key):
            if name_key(key) in _FOLDED_KEYS:
                raise NinetyNineError(
                    f"{key} is inside [{section}]. Move it above the first section."
                )
            refuse_what_we_lack(key)
        for named in named_by(key, keys):
            if named in values:
                raise NinetyNineError(
                    f"[{section}] names {named.name} twice, as {brief(written[named])} and "
                    f"{brief(key)}. Keep one."
                )
            values[named], written[named] = value, key
    return values
