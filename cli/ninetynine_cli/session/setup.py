"""Who plays, what their seats are called, under which rules and how fast."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self, TypeVar

from ninetynine_agents.bots.catalog import BOTS, GENERALIST, LEVELS, bot_for_level
from ninetynine_agents.policies.policy_file import POLICY_FILES
from ninetynine_agents.search.models import OpponentPrior
from ninetynine_env.core.limits import MAX_PLAYERS
from ninetynine_env.errors import NinetyNineError, brief, name_key
from ninetynine_env.files import expanded, is_file
from ninetynine_env.rules.parse import presets_or_path
from ninetynine_env.rules.rules import MIN_PLAYERS, Rules
from ninetynine_env.text import numbered, printable

MAX_OPPONENTS = MAX_PLAYERS - 1
SPEEDS = {"slow": 1.6, "normal": 0.8, "fast": 0.3, "instant": 0.0}  # seconds before a bot plays
LIVES_IN_NAME = re.compile(r", \d+ (life|lives)$")
LONGEST_RULES_NAME = 180
LEVEL_LINES = {
    "easy": "plays half its cards without thinking",
    "medium": "saves its escapes, and attacks when it has two",
    "hard": "counts the cards, and strikes when you may be stuck",
    "expert": "a network that learned by playing itself",
    "master": "reads your hand from your play, and thinks ahead",
}
MAX_PERSON_NAME = 40
YOU = "You"
COMPASS = ("South", "Southwest", "West", "Northwest", "North", "Northeast", "East", "Southeast")
# By the number of players: which points of the compass are taken.
_POINTS = {2: "04", 3: "026", 4: "0246", 5: "02356", 6: "023456", 7: "0123567", 8: "01234567"}
Entry = TypeVar("Entry")


@dataclass(frozen=True)
class RulesFile:
    """Where rules came from, with any lives that were chosen on top of them."""

    path: str
    lives: int | None = None

    @classmethod
    def named_by(cls, source: str) -> Self | None:
        """None for presets."""
        found = presets_or_path(source)
        return None if isinstance(found, tuple) else cls(str(expanded(found).absolute()))

    def read(self) -> Rules:
        return with_lives(Rules.load(Path(self.path)), self.lives)


def with_lives(rules: Rules, lives: int | None) -> Rules:
    """The name says so too, so that the table and your record can tell the games apart."""
    if lives is None or lives == rules.lives:
        return rules
    name = LIVES_IN_NAME.sub("", rules.name)[:LONGEST_RULES_NAME]
    return replace(rules, lives=lives, name=f"{name}, {lives} {'lives' if lives > 1 else 'life'}")


@dataclass(frozen=True)
class Setup:
    """The people sit first, clockwise, and then a computer for each source in `computers`."""

    computers: tuple[str, ...] = ("medium",)
    rules: Rules = Rules()  # noqa: RUF009 (it is frozen)
    watch: bool = False
    allow_other_rules: bool = False
    rules_file: RulesFile | None = None
    generalist: str = GENERALIST  # a saved game keeps the one that it began with
    humans: tuple[str, ...] = ()  # their names; with none, the one person is "You"

    def __post_init__(self) -> None:
        people, most = len(self.people), MAX_PLAYERS - len(self.people)
        if not max(MIN_PLAYERS - people, 0) <= len(self.computers) <= most:
            raise NinetyNineError(
                f"A table seats {MIN_PLAYERS} to {MAX_PLAYERS}, so with {people} "
                f"{'person' if people == 1 else 'people'} it has room for "
                f"{max(MIN_PLAYERS - people, 0)} to {most} bots, not {len(self.computers)}."
            )

    @property
    def people(self) -> tuple[str, ...]:
        return () if self.watch else self.humans or (YOU,)

    def bot_of(self, source: str) -> str:
        """What a source stands for at this table."""
        bot = bot_for_level(source, self.rules, self.num_players) if source in LEVELS else source
        return self.generalist if bot == "generalist" and self.generalist != GENERALIST else bot

    @property
    def num_players(self) -> int:
        return len(self.computers) + len(self.people)

    def with_opponents(self, opponents: int, usual: str = "medium") -> Self:
        """Seats that are added take the last seat's bot, or else the `usual` one."""
        padded = self.computers + (self.computers[-1:] or (usual,)) * MAX_OPPONENTS
        return replace(self, computers=padded[: opponents + self.watch])

    def with_computer(self, source: str) -> Self:
        return replace(self, computers=(source,) * max(len(self.computers), 1))


def typed_names(text: str) -> tuple[str, ...]:
    typed = unicodedata.normalize("NFC", text.replace("\ufeff", "")).split(",")
    return checked_names([" ".join(name.split()) for name in typed])


def checked_names(names: Sequence[str]) -> tuple[str, ...]:
    if len(names) > MAX_PLAYERS:
        raise NinetyNineError(
            f"A table has {MAX_PLAYERS} seats, so {len(names)} people cannot play."
        )
    for number, name in enumerate(names):
        if not person_key(name):
            raise NinetyNineError(f"Name {number + 1} is empty. Give names such as Ann,Ben.")
        if len(printable(name)) > MAX_PERSON_NAME:
            raise NinetyNineError(
                f"{brief(name)} is too long: a name has at most {MAX_PERSON_NAME} characters."
            )
        if person_key(name) in map(person_key, names[:number]):
            raise NinetyNineError(
                f"Two people are called {brief(name)}. Give each a name of their own."
            )
    return tuple(map(printable, names))


def person_key(name: str) -> str:
    """Equal for names that differ only in case, spaces or invisible marks."""
    letters = unicodedata.normalize("NFKC", name).casefold()
    return "".join(own for own in letters if unicodedata.category(own) not in ("Cf", "Zs"))


def seated(sources: list[str], opponents: int, watch: bool, people: int = 1) -> tuple[str, ...]:
    """A source for each computer seat, from one for all or one each."""
    seats, least, most = opponents + watch, int(people < MIN_PLAYERS), MAX_PLAYERS - people
    if not least <= opponents <= most:
        table = f"With {people} people, a table has" if people > 1 else "A table has"
        raise NinetyNineError(
            f"{table} {least} to {most} opponents, not {opponents}. "
            "Change --opponents, or repeat --computer less often."
        )
    if len(sources) not in (1, seats):
        raise NinetyNineError(
            f"--computer is given {len(sources)} times for {seats} computer "
            f"seat{'s' * (seats != 1)}. Give it once for all, or once for each."
        )
    return tuple(map(lasting_source, sources)) * (seats // len(sources))


def lasting_source(source: str) -> str:
    """A source that names the same agent from any folder, so that it can be saved."""
    source = source.strip()
    if is_built_in(source):
        return name_key(source)
    for place in (source, source.rpartition(":")[0]):
        path = os.path.expanduser(place)  # noqa: PTH111 (Path's would raise)
        if os.path.exists(path) and (place == source or is_file(path)):  # noqa: PTH110
            return str(Path(path).absolute()) + source[len(place) :]
    return source


def label_of(source: str) -> str:
    """What a source is called at the table and in the record."""
    path = Path(source)
    if not path.is_absolute():
        return printable(source)
    if path.name in POLICY_FILES:
        path = path.parent
    return printable(f"{path.parent.name}/{path.name}" if is_built_in(path.name) else path.name)


def opponents_words(labels: Iterable[str], rules: str) -> str:
    """As in "against 2 easy and hard, under taiwan"."""
    counted = (f"{n} {label}" if n > 1 else label for label, n in Counter(labels).items())
    against = " and ".join(counted)
    parts = f"against {against}" * bool(against), f"under {rules}" * (rules != "standard")
    return ", ".join(filter(None, parts))


def is_built_in(name: str) -> bool:
    return name_key(name) in (*LEVELS, *BOTS)


@dataclass(frozen=True)
class SeatLabel:
    name: str
    level: str = ""
    # For the hint, where the level does not name a built-in. A saved game has only the names.
    plays_like: OpponentPrior | None = field(default=None, compare=False, repr=False)
    is_person: bool = field(default=False, compare=False)

    def __str__(self) -> str:
        return f"{self.name} ({self.level})" if self.level else self.name


def seat_labels(setup: Setup, first: int = 0) -> tuple[SeatLabel, ...]:
    """By seat. The points of the compass go round from the `first` person's."""
    people = [SeatLabel(name, is_person=True) for name in setup.people]
    names = [COMPASS[int(point)] for point in _POINTS[setup.num_players]][len(people) :]
    if len(people) > 1:  # the table turns to face each person, so the compass would mislead
        names = [f"Bot {number}" for number in range(1, len(names) + 1)]
    names = [numbered(name, setup.people) for name in names]
    levels = (_level_of(source, setup) for source in setup.computers)
    return starting_at(-first, [*people, *map(SeatLabel, names, levels)])


def starting_at(seat: int, by_seat: Sequence[Entry]) -> tuple[Entry, ...]:
    return (*by_seat[seat:], *by_seat[:seat])


def _level_of(source: str, setup: Setup) -> str:
    """A level names its bot when the rules or the table change it."""
    bot = setup.bot_of(source)
    if source not in LEVELS:
        return label_of(bot)
    return source if bot == bot_for_level(source, Rules()) else f"{source}: {bot}"
