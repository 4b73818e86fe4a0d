"""Rules as data: what each card does, and the numbers of the game."""

import dataclasses
import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from ninetynine_env.core.limits import MAX_PLAYERS, VERSION_0_PLAYERS
from ninetynine_env.errors import NinetyNineError, whole_number
from ninetynine_env.files import PathLike
from ninetynine_env.rules import validate
from ninetynine_env.rules.cards import JOKER, RANKS, Card
from ninetynine_env.rules.effects import PASS, Effect, Option, Options, columns_of, effects_of
from ninetynine_env.rules.pack import (
    STANDARD_OPTIONS,
    CardOptions,
    Kind,
    Pack,
    action_name,
    canonical_options,
    copies_of,
    french_pack,
    kinds_of,
)
from ninetynine_env.rules.parse import fields_of_table, presets_or_path, read_rules_file
from ninetynine_env.rules.presets import preset_fields
from ninetynine_env.rules.validate import MIN_PLAYERS, RANGES, SETTINGS

__all__ = ["MIN_PLAYERS", "RANGES", "Kind", "Option", "Rules", "RulesLike"]

# Resume keys hash `to_dict`, so these appear in it only when they are in use.
_WRITTEN_ONLY_IF_CHANGED = ("jokers", "when_stuck", "lead")


@dataclass(frozen=True, kw_only=True, repr=False)
class Rules:
    """The rules of a game. `Rules()` is the standard game, and `Rules.load` reads house rules.

    Rules that play alike are equal whatever their names.

    Attributes:
        limit: The highest total.
        hand_size: The cards that each player holds.
        lives: The lives that each player starts with.
        floor: The lowest total, or None.
        max_moves: The moves after which a game is truncated.
        copies: How many cards there are of each rank, Ace to King.
        options: For each rank, the `Option` of each way to play it.
        name: What reports call these rules.
        jokers: How many jokers the deck has.
        cards: The exceptions to `options`, as pairs of a card, or the joker, and its own options.
            It may be given as a dict, such as `{"KS": [Option(add=10)]}`.
        when_stuck: "deal" ends the hand when a player is stuck, and "play_on" goes on without them.
        lead: Who leads the next hand, "loser" or "rotate".
        seats: The size of the table that the actions are numbered for. It matters only if a card
            chooses who plays next, since that has an action for each other player. See `at`.
    """

    limit: int = 99
    hand_size: int = 3
    lives: int = 3
    floor: int | None = None
    max_moves: int = 10_000
    copies: tuple[int, ...] = (4,) * len(RANKS)
    options: tuple[Options, ...] = STANDARD_OPTIONS
    name: str = field(default="", compare=False)
    jokers: int = 0
    cards: CardOptions = ()
    when_stuck: str = "deal"
    lead: str = "loser"
    seats: int = field(default=MIN_PLAYERS, init=False, compare=False)

    def __post_init__(self) -> None:
        settle = functools.partial(object.__setattr__, self)
        for name in (*SETTINGS, "name"):
            settle(name, validate.checked_setting(name, getattr(self, name)))
        copies = _by_rank("copies", self.copies)
        settle("copies", tuple(map(validate.checked_copies, RANKS, copies)))
        options, cards = canonical_options(
            _by_rank("options", self.options),
            self.cards,
            copies=self.copies,
            jokers=self.jokers,
            floor=self.floor,
            limit=self.limit,
        )
        settle("options", options)
        settle("cards", cards)
        if not self.name or self.name == "standard":
            settle("name", "standard" if self._is_standard() else "house rules")
        self.check_players(MIN_PLAYERS)
        validate.check_the_leader_can_play(self.kinds, self.hand_size, self.limit)

    def __repr__(self) -> str:
        return f"<Rules {self.name}>"

    @staticmethod
    def load(source: "RulesLike") -> "Rules":
        """Read presets, as "threes-hold,jacks-zero" or a list, or the path of a TOML file.

        A `Rules` is returned as it is.
        """
        if isinstance(source, Rules):
            return source
        found = presets_or_path(source)
        if isinstance(found, tuple):
            return _of_presets(found)
        return read_rules_file(found, Rules)

    @staticmethod
    def from_dict(table: Mapping[str, Any]) -> "Rules":
        """Read a table with the keys of a rules file."""
        return Rules(**fields_of_table(table))

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: Any) -> Any:
        """A field of this type, in a model for `load_versioned`, holds what `to_dict` gave."""
        from pydantic_core import core_schema

        return core_schema.no_info_plain_validator_function(cls.from_dict)

    def to_dict(self) -> dict[str, Any]:
        """Plain data for `from_dict`, which names no preset."""
        settings = {
            name: getattr(self, name)
            for name in SETTINGS
            if name not in _WRITTEN_ONLY_IF_CHANGED or getattr(self, name) != getattr(Rules, name)
        }
        cards = {
            str(key): [option.to_dict() for option in own]
            for key, own in (*zip(RANKS, self.options, strict=True), *self.cards)
        }
        copies = dict(zip(RANKS, self.copies, strict=True))
        return {"format": 1, "name": self.name, **settings, "copies": copies, "cards": cards}

    def at(self, num_players: object) -> "Rules":
        """These rules with their actions numbered for a table, which they must be able to seat.

        The result is equal to these rules, and is these rules if no card chooses.
        """
        players = self.check_players(num_players)
        if players == self.seats or not self.chooses:
            return self
        bound = object.__new__(type(self))
        kept = {entry.name: getattr(self, entry.name) for entry in dataclasses.fields(self)}
        vars(bound).update(kept, pack=self.pack, kinds=self.kinds, seats=players)
        return bound

    @functools.cached_property
    def pack(self) -> Pack:
        """The cards as data: each has a `name`, a number of `copies`, and `plays` by suit."""
        return french_pack(self.copies, self.options, self.cards, self.jokers)

    @functools.cached_property
    def kinds(self) -> tuple[Kind, ...]:
        """The cards that play alike, in the order of their actions: by rank, with jokers last."""
        return tuple(kind for spec in self.pack for kind in kinds_of(spec))

    @functools.cached_property
    def chooses(self) -> bool:
        """Whether any card lets its player choose who plays next."""
        return self._option_counts[1] > 0

    @functools.cached_property
    def _numbered(self) -> tuple[tuple[Kind, Option, int], ...]:
        return tuple(
            (kind, option, target)
            for kind in self.kinds
            for option in kind.options
            for target in (range(1, self.seats) if option.choose else (0,))
        )

    @functools.cached_property
    def actions(self) -> tuple[tuple[str, Option], ...]:
        """The rank and option that each action number stands for.

        An option that chooses appears once for each of its `targets`.
        """
        return tuple([(kind.rank, option) for kind, option, _ in self._numbered])

    @functools.cached_property
    def targets(self) -> tuple[int, ...]:
        """For each action, 0, or k if it gives the turn to the k-th other player still in the hand.

        They are counted in order of play from the player who chooses.
        """
        return tuple([target for _, _, target in self._numbered])

    @property
    def num_actions(self) -> int:
        """How many actions there are at a table of `seats`."""
        return len(self._numbered)

    @functools.cached_property
    def deck(self) -> tuple[Card, ...]:
        """Every card, by rank and then the jokers. Copies take the suits in turn."""
        return tuple(card for spec in self.pack for card in copies_of(spec))

    @functools.cached_property
    def escapes(self) -> tuple[str, ...]:
        """The ranks with a card that can be played at the limit. `is_escape` tells suits apart."""
        return tuple(spec.name for spec in self.pack if self.is_escape(spec.name))

    def is_escape(self, card: Card | str) -> bool:
        """Whether a card, or any card of a rank, can be played when the total is at the limit."""
        return any(self.actions[own][1].fits(0, self.limit) for own in self.actions_of(card))

    def kind_of(self, action: int) -> Kind:
        """The cards that an action plays."""
        return self._numbered[self.checked_action(action)][0]

    def actions_of(self, rank: str | Card) -> tuple[int, ...]:
        """The actions of a rank such as "K", or of one card. A card left out has none."""
        return self._actions_by_name.get(str(rank), ())

    @functools.cached_property
    def _actions_by_name(self) -> dict[str, tuple[int, ...]]:
        by_name: dict[str, tuple[int, ...]] = {}
        for action, (kind, _, _) in enumerate(self._numbered):
            for name in {kind.rank, kind.name, *map(str, kind.cards)}:
                by_name[name] = (*by_name.get(name, ()), action)
        return by_name

    def action_name(self, action: int) -> str:
        """A distinct short name, such as "K", "A as 11", "red 5" or "5 to the 2nd player"."""
        return self._action_names[self.checked_action(action)]

    @functools.cached_property
    def _action_names(self) -> tuple[str, ...]:
        return tuple(action_name(*action, self.limit) for action in self._numbered)

    def total_after(self, total: int, action: int) -> int:
        """The total that an action would make, even if that is past the limit."""
        total = whole_number("total", total, -(2**30), self.limit)
        option = self.actions[self.checked_action(action)][1]
        return columns_of(option, self.limit).total_after(total, self.floor)

    def checked_action(self, action: object) -> int:
        """An action as an int. Anything that is not one of these rules' actions is refused."""
        return whole_number("action", action, 0, len(self._numbered) - 1)

    def check_players(self, num_players: object) -> int:
        """The size of a table that these rules can deal to. Any other is refused."""
        players = whole_number("num_players", num_players, MIN_PLAYERS, MAX_PLAYERS)
        validate.check_enough_cards(players, self.hand_size, len(self.deck))
        validate.check_few_enough_actions(players, *self._option_counts)
        return players

    @functools.cached_property
    def _option_counts(self) -> tuple[int, int]:
        """Of those that do not choose who plays next, and of those that do."""
        chooses = [option.choose for kind in self.kinds for option in kind.options]
        return chooses.count(False), chooses.count(True)

    def beyond_version_0(self, num_players: int) -> str:
        """Why version 0 of the observation cannot describe a game of this size, or "" if it can."""
        if num_players > VERSION_0_PLAYERS:
            return f"there are more than {VERSION_0_PLAYERS} players"
        if self.jokers:
            return "the deck has jokers"
        if self.cards:
            return "cards of one rank differ by suit"
        if self._newer_effects:
            return f"a card {self._newer_effects[0].words(self.limit).clause}"
        if self.when_stuck == "play_on":
            return "play goes on after a player is stuck"
        return ""

    @functools.cached_property
    def _newer_effects(self) -> list[Effect]:
        return [
            own for _, option in self.actions for own in effects_of(option) if own.first_version
        ]

    def differences(self, other: "Rules") -> list[str]:
        """Each rule in which `other` differs, as "limit: 99, not 101" with this one's first."""
        by_rank = len(set(self.copies)) > 1 or len(set(other.copies)) > 1
        mine, theirs = _described(self, by_rank), _described(other, by_rank)
        return [
            f"{key}: {mine[key]}, not {theirs[key]}" for key in mine if mine[key] != theirs[key]
        ]

    def _is_standard(self) -> bool:
        compared = (entry for entry in dataclasses.fields(self) if entry.compare)
        return all(getattr(self, entry.name) == entry.default for entry in compared)


RulesLike: TypeAlias = Rules | PathLike | Sequence[str]


@functools.lru_cache(maxsize=64)
def _of_presets(names: tuple[str, ...]) -> Rules:
    return Rules(**preset_fields(names))


def _described(rules: Rules, copies_by_rank: bool) -> dict[str, str]:
    def in_words(options: Options) -> str:
        return " or ".join(option.describe(rules.limit) for option in options)

    described = {name: str(getattr(rules, name)).lower() for name in SETTINGS}
    for rank, copies, usual in zip(RANKS, rules.copies, rules.options, strict=True):
        own = [f"{card}: {in_words(options)}" for card, options in rules.cards if card.rank == rank]
        described[f"copies of {rank}" if copies_by_rank else "copies"] = str(copies)
        described[f"card {rank}"] = in_words(usual) + (f" ({'; '.join(own)})" if own else "")
    described["card joker"] = in_words(dict(rules.cards).get(JOKER, (PASS,)))
    return described


def _by_rank(name: str, entries: object) -> tuple[Any, ...]:
    if not isinstance(entries, tuple | list) or len(entries) != len(RANKS):
        raise NinetyNineError(f"{name} must have {len(RANKS)} entries, one a rank, Ace to King.")
    return tuple(entries)
