"""Rules that are being edited at the table, and saving them as a rules file."""

import re
import tomllib
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import tomli_w

from ninetynine_cli.session.setup import LIVES_IN_NAME, LONGEST_RULES_NAME, RulesFile, with_lives
from ninetynine_env.errors import NinetyNineError, brief, name_key
from ninetynine_env.files import write_atomically
from ninetynine_env.parse_toml import MAX_BYTES
from ninetynine_env.rules.cards import JOKER, RANKS
from ninetynine_env.rules.effects import EFFECTS
from ninetynine_env.rules.presets import PRESETS
from ninetynine_env.rules.rules import Rules
from ninetynine_env.text import printable

NUMBERS = {"limit": "Limit", "lives": "Lives", "hand_size": "Hand size"}
USUAL_EFFECTS = (
    "1 or 11",
    *(
        spelling.examples[0].replace("N", "10")
        for effect in sorted(EFFECTS, key=lambda own: own.acts_on != "turn")
        for spelling in effect.spellings
        if effect.acts_on != "legality"
    ),
)
MAX_FILE_NAME = 60
_USUAL_JOKERS = 2


@dataclass(frozen=True)
class Draft:
    """Changes to some rules, as they were typed. What is left empty is unchanged."""

    base: Rules
    presets: tuple[str, ...] = ()  # that make `base`, if any do
    file: RulesFile | None = None  # or the file that does
    numbers: dict[str, str] = field(default_factory=dict)  # by a key of `NUMBERS`
    cards: dict[str, str] = field(default_factory=dict)  # by one of `card_names`

    def result(self) -> tuple[Rules, RulesFile | None]:
        """With the file to read again for each game, if lives are all that was changed."""
        numbers = self._numbers
        lives = numbers.pop("lives", None)
        if not (numbers or self._cards):
            return with_lives(self.base, lives), self.file and replace(self.file, lives=lives)
        changes = [f"{NUMBERS[key].lower()} {value}" for key, value in numbers.items()]
        changes += [f"{card} is {effect}" for card, effect in self._cards.items()]
        name = printable(", ".join([LIVES_IN_NAME.sub("", self.base.name), *changes]))
        table = self._table(name[:LONGEST_RULES_NAME]) | {"lives": self.base.lives}
        return with_lives(Rules.from_dict(table), lives), None

    def save(self, typed_name: str, overwrite: bool = False) -> RulesFile:
        """It raises `FileExistsError` if it would replace anything without leave."""
        name, path = name_and_path(typed_name)
        text = tomli_w.dumps(self._table(name))
        Rules.from_dict(tomllib.loads(text))
        if len(text.encode()) > MAX_BYTES:
            raise NinetyNineError(
                f"These rules need over {MAX_BYTES:,} bytes, too many for a file."
            )
        if not overwrite:
            path.touch(exist_ok=False)
        write_atomically(path, text)
        return RulesFile(str(path))

    @property
    def _numbers(self) -> dict[str, int]:
        typed = {key: text.strip() for key, text in self.numbers.items() if text.strip()}
        for key, text in typed.items():
            if not text.isdecimal():
                raise NinetyNineError(
                    f"{NUMBERS[key]} is a number, or empty for the usual, not {brief(text)}."
                )
        return {key: int(text) for key, text in typed.items()}

    @property
    def _cards(self) -> dict[str, str]:
        typed = {name: self.cards.get(name, "").strip() for name in card_names(self.base)}
        return {name: effect for name, effect in typed.items() if effect}

    def _table(self, name: str) -> dict[str, Any]:
        """As a rules file has it, and as short as the presets allow."""
        whole, cards = self.base.to_dict(), self._cards
        whole["floor"] = "none" if self.base.floor is None else self.base.floor
        table: dict[str, Any] = {"format": 1, "name": name}
        table |= {"presets": list(self.presets)} if self.presets else whole
        table |= self._numbers | {"name": name}
        if cards and self.base.own_deck:
            table["deck"] = {
                card: own | {"plays": cards.get(card, own["plays"])}
                for card, own in whole["deck"].items()
            }
        elif cards:
            table["cards"] = table.get("cards", {}) | cards
            if str(JOKER) in cards and not self.base.jokers:
                table["jokers"] = _USUAL_JOKERS
        return table


def card_names(rules: Rules) -> list[str]:
    """Each rank, and each card that differs from the rest of its rank."""
    if rules.own_deck:
        return [name for name, _, _ in rules.own_deck]
    ranks = (rank for rank, copies in zip(RANKS, rules.copies, strict=True) if copies)
    return list(dict.fromkeys([*ranks, *(str(card) for card, _ in rules.cards), str(JOKER)]))


def effect_words(rules: Rules, card: str) -> str:
    """Empty for a card that is not in the deck."""
    options = dict.fromkeys(rules.actions[action][1] for action in rules.actions_of(card))
    return " or ".join(option.describe(rules.limit) for option in options)


def name_and_path(typed: str) -> tuple[str, Path]:
    """Whatever the name holds, its file is in the current folder and needs no quotes."""
    name = printable(re.sub(r"(?i)\.toml$", "", " ".join(typed.replace("\ufeff", "").split())))
    stem = "-".join(re.findall(r"\w+", name.lower().replace("'", "")))
    if not stem or len(name) > MAX_FILE_NAME:
        raise NinetyNineError(
            f"To save them, type a name of 1 to {MAX_FILE_NAME} letters or digits."
        )
    if name_key(name) in PRESETS:
        raise NinetyNineError(f"{brief(name)} is the name of a preset. Choose another.")
    return name, Path(f"{stem}.toml").absolute()
