"""Rules as data: what each card does, and the numbers of the game."""

import dataclasses
import functools
import hashlib
import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from ninetynine_env.core.limits import MAX_FRENCH_DECK, MAX_PLAYERS, VERSION_0_PLAYERS
from ninetynine_env.core.totals import is_reached
from ninetynine_env.errors import NinetyNineError, whole_number
from ninetynine_env.files import PathLike
from ninetynine_env.rules import validate
from ninetynine_env.rules.cards import FRENCH, JOKER, RANKS, Card, CardSet, OwnCards
from ninetynine_env.rules.deals import Deal
from ninetynine_env.rules.options import DEAD, PASS, Option, Options, columns_of, effects_of
from ninetynine_env.rules.pack import (
    STANDARD_OPTIONS,
    CardOptions,
    Kind,
    OwnDeck,
    Pack,
    action_name,
    canonical_options,
    checked_own_deck,
    copies_of,
    french_pack,
    kinds_of,
    own_pack,
)
from ninetynine_env.rules.parse import fields_of_table, presets_or_path, read_rules_file
from ninetynine_env.rules.penalties import SECTIONS, Cost, Costs, checked_costs, grouped
from ninetynine_env.rules.presets import preset_fields
from ninetynine_env.rules.validate import MIN_PLAYERS, RANGES, SETTINGS, TURN_UP

__all__ = ["MIN_PLAYERS", "RANGES", "Kind", "Option", "Rules", "RulesLike"]

# Resume keys hash `to_dict`, so these appear in it only when they are in use.
_OF_VERSION_2 = "start", "stuck_costs", "dead_hand"
_WRITTEN_ONLY_IF_CHANGED = ("jokers", "when_stuck", "lead", *_OF_VERSION_2)
_NO_COPIES = (0,) * len(RANKS)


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
        own_deck: A deck in place of the French pack, as (name, copies, options) for each card.
        landing: The totals that cost lives when a play makes them. It may be given as a dict, such
            as `{33: "others lose 1"}`.
        passing: The same for totals that a play goes from below to above.
        start: The total at the start of a hand, or "turn_up".
        stuck_costs: The lives that being stuck costs.
        dead_hand: Whether a player with only dead cards is "stuck", or may "exchange" them.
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
    own_deck: OwnDeck = ()
    landing: Costs = ()
    passing: Costs = ()
    start: int | str = 0
    stuck_costs: int = 1
    dead_hand: str = "stuck"
    seats: int = field(default=MIN_PLAYERS, init=False, compare=False)

    def __post_init__(self) -> None:
        settle = functools.partial(object.__setattr__, self)
        for name in (*SETTINGS, "name"):
            settle(name, validate.checked_setting(name, getattr(self, name)))
        settle("own_deck", checked_own_deck(self.own_deck, self.floor, self.limit))
        for name in SECTIONS:
            settle(name, checked_costs(name, getattr(self, name), self.floor, self.limit))
        if self.start != TURN_UP:
            whole_number(
                "start",
                self.start,
                RANGES["start"][0] if self.floor is None else self.floor,
                self.limit,
            )
        copies = _by_rank("copies", self.copies)
        if self.own_deck:
            french = (
                tuple(self.options),
                bool(self.cards or self.jokers),
                copies in (Rules.copies, _NO_COPIES),
            )
            if french != (STANDARD_OPTIONS, False, True):
                raise NinetyNineError(
                    "A deck of your own replaces the French pack, so its cards, copies and jokers "
                    "cannot be changed too. Leave out one or the other."
                )
            copies = _NO_COPIES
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
        validate.check_enough_cards(MIN_PLAYERS, self.hand_size, len(self.deck))
        validate.check_the_leader_can_play(self.kinds, self.hand_size, self.limit, self.fixed_start)
        self.check_players(MIN_PLAYERS)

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
        table: dict[str, Any] = {"format": 1, "name": self.name, **settings}
        for name in SECTIONS:
            if costs := getattr(self, name):
                table[name] = {str(total): str(cost) for total, cost in costs}
        if self.own_deck:
            return table | {
                "deck": {
                    name: {"copies": copies, "plays": [option.to_dict() for option in own]}
                    for name, copies, own in self.own_deck
                }
            }
        cards = {
            str(key): [option.to_dict() for option in own]
            for key, own in (*zip(RANKS, self.options, strict=True), *self.cards)
        }
        copies = dict(zip(RANKS, self.copies, strict=True))
        return table | {"copies": copies, "cards": cards}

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
        if self.own_deck:
            return own_pack(self.own_deck)
        return french_pack(self.copies, self.options, self.cards, self.jokers)

    @functools.cached_property
    def card_set(self) -> CardSet:
        """Internal: the engine's numbers for the cards, and the reading of their names.

        :meta private:
        """
        return OwnCards([name for name, _, _ in self.own_deck]) if self.own_deck else FRENCH

    @property
    def fixed_start(self) -> int | None:
        """The total at the start of every hand, or None if a card is turned up."""
        return None if isinstance(self.start, str) else self.start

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
        plays = tuple(
            (kind, option, target)
            for kind in self.kinds
            for option in kind.options
            for target in (range(1, self.seats) if option.choose else (0,))
        )
        return plays + tuple((kind, PASS, 0) for kind in self._dead[: self._exchanges])

    @functools.cached_property
    def _dead(self) -> list[Kind]:
        return [kind for kind in self.kinds if kind.options == (DEAD,)]

    @property
    def _exchanges(self) -> bool:
        return self.dead_hand == "exchange" and bool(self._dead)

    @functools.cached_property
    def exchange(self) -> int | None:
        """The action that exchanges a hand of dead cards, which is the last; or None."""
        return self.num_actions - 1 if self._exchanges else None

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

    def is_dead(self, card: Card | str) -> bool:
        """Whether a card can never be played."""
        return any(self.actions[own][1].dead for own in self.actions_of(card))

    def kind_of(self, action: int) -> Kind:
        """The cards that an action plays."""
        return self._numbered[self.checked_action(action)][0]

    def actions_of(self, rank: str | Card) -> tuple[int, ...]:
        """The actions of a rank such as "K", or of one card. A card left out has none."""
        return self._actions_by_name.get(str(rank), ())

    @functools.cached_property
    def _actions_by_name(self) -> dict[str, tuple[int, ...]]:
        by_name: dict[str, tuple[int, ...]] = {}
        for action, (kind, _, _) in enumerate(self._numbered[: self.exchange]):
            for name in {kind.rank, kind.name, *map(str, kind.cards)}:
                by_name[name] = (*by_name.get(name, ()), action)
        return by_name

    def action_name(self, action: int) -> str:
        """A distinct short name, such as "K", "A as 11", "red 5" or "5 to the 2nd player"."""
        return self._action_names[self.checked_action(action)]

    @functools.cached_property
    def _action_names(self) -> tuple[str, ...]:
        names = [action_name(*action, self.limit) for action in self._numbered[: self.exchange]]
        return (
            *names,
            *["exchange the hand" if "exchange" in names else "exchange"] * self._exchanges,
        )

    def total_after(self, total: int, action: int) -> int:
        """The total that an action would make, even if that is past the limit."""
        total = whole_number("total", total, -(2**30), self.limit)
        option = self.actions[self.checked_action(action)][1]
        return columns_of(option, self.limit).total_after(total, self.floor)

    def penalties_between(self, before: int, after: int) -> list[tuple[str, int, Cost]]:
        """What a play between two totals brings, in order: "passing" or "landing", where, and how
        many lives the `mover` and the `others` lose."""
        return [
            (section, total, cost)
            for section in reversed(SECTIONS)
            for total, cost in getattr(self, section)
            if is_reached(total, section == "landing", before, after)
        ]

    def checked_action(self, action: object) -> int:
        """An action as an int. Anything that is not one of these rules' actions is refused."""
        return whole_number("action", action, 0, len(self._numbered) - 1)

    def check_players(self, num_players: object) -> int:
        """The size of a table that these rules can deal to. Any other is refused."""
        players = whole_number("num_players", num_players, MIN_PLAYERS, MAX_PLAYERS)
        validate.check_enough_cards(players, self.hand_size, len(self.deck))
        validate.check_few_enough_actions(players, *self._option_counts)
        if self._dead or self.fixed_start is None:
            self._check_redeals(players)
        return players

    def _check_redeals(self, players: int) -> None:
        """The others matter only in that they may be dealt every card that could be turned up."""
        checked, size = vars(self).setdefault("_dealt_to", set()), self.hand_size
        others = 0 if self.fixed_start is not None else (players - 1) * size
        if others not in checked:
            copies = [kind.copies for kind in self.kinds]
            validate.check_redeals(self.deal_from(copies, [0] * len(copies), size, others))
            checked.add(others)

    def deal_from(self, stock: Sequence[int], held: Sequence[int], own: int, others: int) -> Deal:
        """Internal: a deal that is under way.

        :meta private:
        """
        return Deal(
            self.kinds, self.limit, self.fixed_start, self._exchanges, stock, held, own, others
        )

    @functools.cached_property
    def _option_counts(self) -> tuple[int, int]:
        """Of those that do not choose who plays next, and of those that do."""
        chooses = [option.choose for kind in self.kinds for option in kind.options]
        return chooses.count(False) + self._exchanges, chooses.count(True)

    def beyond_version_0(self, num_players: int) -> str:
        """Why version 0 of the observation cannot describe a game of this size, or "" if it can."""
        if self.beyond_version_1:
            return self.beyond_version_1
        if self.own_deck:
            return "the deck is not the French pack"
        if num_players > VERSION_0_PLAYERS:
            return f"there are more than {VERSION_0_PLAYERS} players"
        if self.jokers:
            return "the deck has jokers"
        if self.cards:
            return "cards of one rank differ by suit"
        if self.chooses:
            return "a card chooses who plays next"
        if self.when_stuck == "play_on":
            return "play goes on after a player is stuck"
        return ""

    @functools.cached_property
    def beyond_version_1(self) -> str:
        """Why version 1 of the observation cannot describe these rules, or "" if it can."""
        for kind in self.kinds:
            for option in kind.options:
                if any(effect.first_version > 1 for effect in effects_of(option)):
                    return (
                        f"the card {kind.name} has a newer effect ({option.describe(self.limit)})"
                    )
        causes = {
            "some totals cost lives": self.landing or self.passing,
            "a hand does not start from 0": self.start,
            "being stuck costs more than one life": self.stuck_costs > 1,
            f"the deck has over {MAX_FRENCH_DECK} cards": len(self.deck) > MAX_FRENCH_DECK,
        }
        return next((cause for cause, holds in causes.items() if holds), "")

    @functools.cached_property
    def digest(self) -> str:
        """The same for any rules that play alike, whatever their cards are called."""
        copies: Counter[str] = Counter()
        for kind in self.kinds:
            plays = [json.dumps(option.to_dict(), sort_keys=True) for option in kind.options]
            copies[str(sorted(plays))] += kind.copies
        changes = [option.change(self.limit) for _, option in self.actions]
        goes_below_0 = (self.fixed_start or 0) < 0 or any(adds < 0 for _, adds in changes)
        has_later_hands = (
            self.lives > self.stuck_costs
            or self.when_stuck == "deal"
            or self.landing
            or self.passing
        )
        content = [
            *(self.limit, self.hand_size, self.lives, self.max_moves, self.when_stuck, self.start),
            *(self.floor if goes_below_0 else None, self.lead if has_later_hands else ""),
            *(min(self.stuck_costs, self.lives), self._exchanges, self.landing, self.passing),
            sorted(copies.items()),
        ]
        return hashlib.sha256(json.dumps(content).encode()).hexdigest()[:16]

    def differences(self, other: "Rules") -> list[str]:
        """Each rule in which `other` differs, as "limit: 99, not 101" with this one's first."""
        by_rank = len(set(self.copies)) > 1 or len(set(other.copies)) > 1
        mine, theirs = _described(self, by_rank), _described(other, by_rank)
        keys = (
            mine | theirs
            if bool(self.own_deck) == bool(other.own_deck)
            else [key for key in mine if key in theirs and not key.startswith(("card", "copies"))]
        )
        pairs = ((key, mine.get(key, "none"), theirs.get(key, "none")) for key in keys)
        return [f"{key}: {own}, not {their}" for key, own, their in pairs if own != their]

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
    for name in SECTIONS:
        costs = grouped(getattr(rules, name))
        described[name] = (
            "; ".join(f"{totals} ({cost})" for totals, cost in costs.items()) or "none"
        )
    described["deck"] = ", ".join(name for name, _, _ in rules.own_deck) or "the French pack"
    if rules.own_deck:
        for name, copies, options in rules.own_deck:
            described |= {f"copies of {name}": str(copies), f"card {name}": in_words(options)}
        return described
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
