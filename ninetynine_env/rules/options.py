"""An `Option`: one way to play a card, which is made of effects."""

import functools
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

from ninetynine_env.core.limits import FIRST_OF_TWO, MAX_FACED, MAX_TOTAL
from ninetynine_env.errors import NinetyNineError
from ninetynine_env.rules.effects import EFFECTS, Add, Columns, Effect, Words


class Profile(NamedTuple):
    """What an option does, whatever its effects. Bots judge cards by this."""

    least_room: int  # under the limit, for it to be legal; or MAX_FACED, for that or more
    change: int  # how far it moves a total that is near the limit
    reaches_limit: bool  # from any total


@dataclass(frozen=True, kw_only=True)
class Option:
    """One way to play a card. One that has `to_limit` or `set_to` does no more to the total.

    Attributes:
        add: What it adds to the total.
        to_limit: Whether it makes the total the limit.
        reverse: Whether it reverses the direction of play.
        skip: Whether it skips the next player.
        barred_at_limit: Whether it cannot be played when the total is at the limit.
        set_to: The number that it makes the total, or None.
        choose: Whether the player names who plays next. It cannot go with `reverse` or `skip`.
        multiply: What it multiplies the total by, from 2 to 10, before any `add`; or None.
        halve: Whether it halves the total, towards zero, before any `add`.
        dead: Whether it can never be played. Its card then has no other option.
        play_two: Whether the next player owes two plays.
        passes_debt: Whether, as the first of two plays owed, it ends the turn and passes them on.
        when: The totals at which it is legal, such as "even and above 49", or None for any.
        unless: The totals at which it is not, or None.
    """

    add: int = 0
    to_limit: bool = False
    reverse: bool = False
    skip: bool = False
    barred_at_limit: bool = False
    set_to: int | None = None
    choose: bool = False
    multiply: int | None = None
    halve: bool = False
    dead: bool = False
    play_two: bool = False
    passes_debt: bool = False
    when: str | None = None
    unless: str | None = None

    def __post_init__(self) -> None:
        for effect in EFFECTS:
            if (value := getattr(self, effect.key)) is not getattr(Option, effect.key):
                object.__setattr__(self, effect.key, effect.checked(value))
        effects = effects_of(self)
        for own in effects:
            if any(other.key in own.excludes for other in effects):
                raise NinetyNineError(f"{own.conflict} Pick one.")

    def fits(self, room: int, limit: int = MAX_TOTAL, plays_owed: int = 0) -> bool:
        """Whether it may be played when the total is `room` under the limit."""
        if plays_owed == FIRST_OF_TWO and not self.may_open:
            return False
        return room >= 0 and columns_of(self, limit).is_allowed(limit - room, limit)

    @property
    def may_open(self) -> bool:
        """Whether it may be the first of two plays owed."""
        return self.passes_debt or not self.play_two

    def total_set(self, limit: int) -> int | None:
        """The total that it makes whatever the total was, or None if that matters."""
        factor, then_adds = self.change(limit)
        return None if factor else then_adds

    def change(self, limit: int) -> tuple[int, int]:
        """As the engine takes it: a factor for the total, -1 to halve, and what it then adds."""
        columns = columns_of(self, limit)
        return columns.factor, columns.then_adds

    def describe(self, limit: int) -> str:
        """A few words, such as "+3, skips the next player"."""
        return words_of(self, limit).summary

    def to_dict(self) -> dict[str, Any]:
        """The fields that differ from a pass."""
        return {key: value for key, value in vars(self).items() if value != getattr(Option, key)}


Options: TypeAlias = tuple[Option, ...]


@functools.lru_cache(maxsize=4096)
def effects_of(option: Option) -> tuple[Effect, ...]:
    values = ((effect, getattr(option, effect.key)) for effect in EFFECTS)
    return tuple(effect(value) for effect, value in values if value != getattr(Option, effect.key))


@functools.lru_cache(maxsize=4096)
def columns_of(option: Option, limit: int) -> Columns:
    """Shared, so never write to it."""
    columns = Columns()
    for effect in effects_of(option):
        effect.fill(columns, limit)
    return columns


@functools.lru_cache(maxsize=4096)
def rooms_fitted(option: Option, limit: int) -> tuple[bool, ...]:
    """Whether it may be played, for each room up to MAX_FACED."""
    is_allowed = columns_of(option, limit).is_allowed
    return tuple([is_allowed(limit - room, limit) for room in range(MAX_FACED + 1)])


@functools.lru_cache(maxsize=4096)
def profile_of(option: Option, limit: int) -> Profile:
    made, rooms = columns_of(option, limit).total_after, rooms_fitted(option, limit)
    least_room = rooms.index(True) if any(rooms) else MAX_FACED
    change = min(made(limit) - limit, least_room)
    return Profile(least_room, change, made(0) == made(limit) == limit)


@functools.lru_cache(maxsize=4096)
def words_of(option: Option, limit: int) -> Words:
    """Its label leaves out when it is legal, and is empty for a pass."""
    does = words_on(option, limit, "total") or [Add(0).words(limit)]
    does += words_on(option, limit, "turn")
    only = words_on(option, limit, "legality")
    label = " ".join(own.label for own in does if own.label)
    return Words(
        summary=", ".join(own.summary for own in does + only),
        clause=" and ".join(own.clause for own in does)
        + "".join(f" ({own.clause})" for own in only),
        label=label,
        face=" ".join(own.face for own in does if own.face) or "pass",
        news=tuple(line for own in does for line in own.news),
        typed=(*(word for own in does + only for word in own.typed), *(label.split() or ["pass"])),
    )


def least_room(options: Options, limit: int) -> int:
    """In which a card can be played."""
    return min(profile_of(option, limit).least_room for option in options)


def words_on(option: Option, limit: int, part: str) -> list[Words]:
    """Those of its effects on the "total", the "turn" or its "legality"."""
    return [effect.words(limit) for effect in effects_of(option) if effect.acts_on == part]


def label_among(option: Option, options: Options, limit: int) -> str:
    """What tells an option from its card's others, as "11" or "+10". Empty if there are none."""
    if len(options) == 1:
        return ""
    labels = [words_of(own, limit).label for own in options]
    label = labels[options.index(option)]
    is_shared = labels.count(label) > 1
    only = words_on(option, limit, "legality") if is_shared else []
    if not any(own.startswith("-") for own in labels):
        label = label.removeprefix("+")
    return " ".join(
        [label or "0", *(own.label for own in only), *["debt"] * (is_shared and option.passes_debt)]
    )


PASS, DEAD = Option(), Option(dead=True)
