"""Reading the [deck] of a rules file: a deck of one's own."""

import re
from collections.abc import Mapping
from typing import Any

from ninetynine_env.errors import Mistakes, NinetyNineError, brief, known_keys
from ninetynine_env.rules.options import Option, Options
from ninetynine_env.rules.pack import OwnDeck
from ninetynine_env.rules.parse_effects import parse_number, parse_options

_EXAMPLE = 'hold = { copies = 4, plays = "pass" }'


def parse_deck(section: object, limit: int, mistakes: Mistakes) -> OwnDeck:
    if not isinstance(section, Mapping) or not section:
        mistakes.note(f"deck must be a section with a line for each card, such as {_EXAMPLE}.")
        return ()
    deck = []
    for name, entry in section.items():
        with mistakes.noting(f"Card {str(name)[:80]}"):
            deck.append((str(name), *_card(str(name).strip(), entry, limit)))
    return tuple(deck)


def _card(name: str, entry: object, limit: int) -> tuple[Any, Options]:
    if not isinstance(entry, Mapping):
        raise NinetyNineError(
            f"{brief(entry)} is not a table. Under [deck], write a card as {_EXAMPLE}. Settings go "
            "above the first section."
        )
    given = known_keys("key of a card", entry, ("copies", "plays", "passes_debt"))
    if "copies" not in given:
        raise NinetyNineError(f"Say how many there are, as in {_EXAMPLE}.")
    if "plays" in given:
        options = parse_options(given["plays"], limit)
    elif re.fullmatch("[-+−]?[0-9]{1,9}", name):
        options = (Option(add=parse_number(name)),)
    else:
        raise NinetyNineError(f"Its name is not a number, so say what it does, as in {_EXAMPLE}.")
    if "passes_debt" in given:
        options = tuple(
            Option(**own.to_dict() | {"passes_debt": given["passes_debt"]}) for own in options
        )
    return parse_number(given["copies"]), options
