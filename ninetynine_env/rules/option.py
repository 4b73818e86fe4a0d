"""What playing a card does."""

from dataclasses import dataclass
from typing import Any, TypeAlias

from ninetynine_env.core.limits import MAX_ADD
from ninetynine_env.errors import NinetyNineError, brief, whole_number
from ninetynine_env.rules.cards import RANKS
from ninetynine_env.rules.settings import MAX_TOTAL

_SWITCHES = ("to_limit", "reverse", "skip", "barred_at_limit", "choose")


@dataclass(frozen=True, kw_only=True)
class Option:
    """One way to play a card. It has at most one of `add`, `to_limit` and `set_to`.

    Attributes:
        add: What it adds to the total.
        to_limit: Whether it makes the total the limit.
        reverse: Whether it reverses the direction of play.
        skip: Whether it skips the next player.
        barred_at_limit: Whether it cannot be played when the total is at the limit.
        set_to: The number that it makes the total, or None.
        choose: Whether the player names who plays next. It cannot go with `reverse` or `skip`.
    """

    add: int = 0
    to_limit: bool = False
    reverse: bool = False
    skip: bool = False
    barred_at_limit: bool = False
    set_to: int | None = None
    choose: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "add", whole_number("add", self.add, -MAX_ADD, MAX_ADD))
        if self.set_to is not None:
            total = whole_number("the total to set", self.set_to, -MAX_TOTAL, MAX_TOTAL)
            object.__setattr__(self, "set_to", total)
        for name in _SWITCHES:
            if not isinstance(value := getattr(self, name), bool):
                raise NinetyNineError(f"{name} must be true or false, not {brief(value)}.")
        if bool(self.add) + self.to_limit + (self.set_to is not None) > 1:
            raise NinetyNineError(
                "An option adds a number, sets the total to a number, or sets it to the limit. "
                "Pick one."
            )
        if self.choose and (self.skip or self.reverse):
            raise NinetyNineError(
                "An option that chooses who plays next cannot also skip or reverse. Pick one."
            )

    def fits(self, room: int) -> bool:
        """Whether it may be played when the total is `room` under the limit."""
        return self.add <= room and not (self.barred_at_limit and room == 0)

    def total_set(self, limit: int) -> int | None:
        """The total that it makes whatever the total was, or None if it adds."""
        return limit if self.to_limit else self.set_to

    def change(self, limit: int) -> tuple[bool, int]:
        """As the engine takes it: whether it keeps the total, and what it then adds."""
        total = self.total_set(limit)
        return (True, self.add) if total is None else (False, total)

    def describe(self, limit: int) -> str:
        """A few words, such as "+3, skips the next player"."""
        total = self.total_set(limit)
        parts = [f"{self.add:+}" if total is None else f"total becomes {total}"]
        parts += ["reverses"] * self.reverse + ["skips the next player"] * self.skip
        parts += ["chooses who plays next"] * self.choose
        return ", ".join(parts + [f"not at {limit}"] * self.barred_at_limit)

    def to_dict(self) -> dict[str, Any]:
        """The fields that differ from a pass."""
        return {name: value for name, value in vars(self).items() if value != getattr(PASS, name)}


Options: TypeAlias = tuple[Option, ...]

PASS = Option()
_SPECIAL = {
    "A": (Option(add=1), Option(add=11)),
    "4": (Option(reverse=True),),
    "9": (PASS,),
    "10": (Option(add=-10),),
    "J": (Option(add=10),),
    "Q": (Option(add=10),),
    "K": (Option(to_limit=True),),
}
STANDARD_OPTIONS = tuple(_SPECIAL.get(rank) or (Option(add=int(rank)),) for rank in RANKS)
