"""Who plays, what their seats are called, under which rules and how fast."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self, TypeVar

from ninetynine_agents.bots.catalog import BOTS, GENERALIST, LEVELS, bot_for_level
from ninetynine_agents.policies.policy_file import POLICY_FILES
from ninetynine_agents.search.models import OpponentPrior
from ninetynine_env.core.limits import MAX_PLAYERS
from ninetynine_env.errors import NinetyNineError, name_key
from ninetynine_env.files import expanded, is_file
from ninetynine_env.rules.parse import presets_or_path
from ninetynine_env.rules.rules import Rules
from ninetynine_env.text import printable

MAX_OPPONENTS = MAX_PLAYERS - 1
SPEEDS = {"slow": 1.6, "normal": 0.8, "fast": 0.3, "instant": 0.0}  # seconds before a bot plays
LIVES_IN_NAME = re.compile(r", \d+ (life|lives)$")
_LONGEST_NAME = 180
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
    name = LIVES_IN_NAME.sub("", rules.name)[:_LONGEST_NAME]
    return replace(rules, lives=lives, name=f"{name}, {lives} {'lives' if lives > 1 else 'life'}")


@dataclass(frozen=True)
class Setup:
    """`computers` has a source for each computer seat, clockwise from yours."""

    computers: tuple[str, ...] = ("medium",)
    rules: Rules = Rules()  # noqa: RUF009 (it is frozen)
    watch: bool = False
    allow_other_rules: bool = False
    rules_file: RulesFile | None = None
    generalist: str = GENERALIST  # a saved game keeps the one that it began with

    def bot_of(self, source: str) -> str:
        """What a source stands for at this table."""
        bot = bot_for_level(source, self.rules, self.num_players) if source in LEVELS else source
        return self.generalist if bot == "generalist" and self.generalist != GENERALIST else bot

    @property
    def num_players(self) -> int:
        return len(self.computers) + (not self.watch)

    def with_opponents(self, opponents: int) -> Self:
        """Seats that are added take the last seat's bot."""
        padded = self.computers + self.computers[-1:] * MAX_OPPONENTS
        return replace(self, computers=padded[: opponents + self.watch])

    def with_computer(self, source: str) -> Self:
        return replace(self, computers=(source,) * len(self.computers))


def seated(sources: list[str], opponents: int, watch: bool) -> tuple[str, ...]:
    """A source for each computer seat, from one for all or one each."""
    seats = opponents + watch
    if not 1 <= opponents <= MAX_OPPONENTS:
        raise NinetyNineError(
            f"A table has 1 to {MAX_OPPONENTS} opponents, not {opponents}. "
            "Change --opponents, or repeat --computer less often."
        )
    if len(sources) not in (1, seats):
        raise NinetyNineError(
            f"--computer is given {len(sources)} times for {seats} computer "
            f"seat{'s' * (seats > 1)}. Give it once for all, or once for each."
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
    return f"against {' and '.join(counted)}" + f", under {rules}" * (rules != "standard")


def is_built_in(name: str) -> bool:
    return name_key(name) in (*LEVELS, *BOTS)


@dataclass(frozen=True)
class SeatLabel:
    name: str
    level: str = ""
    # For the hint, where the level does not name a built-in. A saved game has only the names.
    plays_like: OpponentPrior | None = field(default=None, compare=False, repr=False)

    def __str__(self) -> str:
        return f"{self.name} ({self.level})" if self.level else self.name


def seat_labels(setup: Setup, yours: int = 0) -> tuple[SeatLabel, ...]:
    """By seat. The points of the compass go round from yours."""
    names = [COMPASS[int(point)] for point in _POINTS[setup.num_players]]
    seats = [] if setup.watch else [SeatLabel(YOU)]
    levels = (_level_of(source, setup) for source in setup.computers)
    return starting_at(-yours, [*seats, *map(SeatLabel, names[len(seats) :], levels)])


def starting_at(seat: int, by_seat: Sequence[Entry]) -> tuple[Entry, ...]:
    return (*by_seat[seat:], *by_seat[:seat])


def _level_of(source: str, setup: Setup) -> str:
    """A level names its bot when the rules or the table change it."""
    bot = setup.bot_of(source)
    if source not in LEVELS:
        return label_of(bot)
    return source if bot == bot_for_level(source, Rules()) else f"{source}: {bot}"
