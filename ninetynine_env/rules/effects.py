"""What playing a card does: an `Option`, which is made of effects.

Each effect is one class, which knows its spellings, its words and its part of the engine's tables.
A new one is a class in `EFFECTS` and a field of `Option`, which is also how it is saved.
"""

import bisect
import functools
import re
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, NamedTuple, TypeAlias

from ninetynine_env.core.limits import MAX_ADD
from ninetynine_env.core.totals import NO_FLOOR, new_total
from ninetynine_env.errors import NinetyNineError, brief, whole_number

MAX_TOTAL = 9_999


class Spelling(NamedTuple):
    """How a rules file may write an effect. Patterns meet lower case, with numbers in digits."""

    examples: tuple[str, ...]  # suggested for what cannot be read; the first is the manual's own
    patterns: tuple[str, ...]  # N stands for a number, and TOTAL for one that may have a sign
    signs: tuple[int, ...] = (1,)  # of the number. Two make a choice of two plays


class Words(NamedTuple):
    """An effect, or a whole option, as each part of the product says it."""

    summary: str  # in a list of what the cards do
    clause: str  # after "It"
    label: str  # in the name of a play, as in "8 as +8 skip"
    face: str  # on a card
    news: tuple[str, ...] = ()  # told to the table after the play
    typed: tuple[str, ...] = ()  # what a player may call it, beside its label


@dataclass
class Columns:
    """An option as the engine's tables hold it, starting from a pass."""

    keeps_total: int = True
    then_adds: int = 0
    reverses: bool = False
    next_place: int = 1
    chooses: bool = False
    least_room: int = 0  # that it needs even where it would not pass the limit

    def total_after(self, total: int, floor: int | None = None) -> int:
        """The engine's own function, run by the interpreter: one sum is not worth compiling."""
        lowest = NO_FLOOR if floor is None else floor
        return int(new_total(total, self.keeps_total, self.then_adds, lowest))


class Profile(NamedTuple):
    """What an option does, whatever its effects. Bots judge cards by this."""

    least_room: int  # under the limit, for it to be legal
    change: int  # how far it moves a total that is near the limit
    reaches_limit: bool  # from any total


@dataclass(frozen=True)
class Effect:
    """One thing that a play does. Unless it has `bounds`, it is simply on or off."""

    value: Any

    key: ClassVar[str]  # its field of `Option`, and its key in a file
    acts_on: ClassVar[Literal["total", "turn", "legality"]]
    spellings: ClassVar[tuple[Spelling, ...]]
    keywords: ClassVar[tuple[str, ...]] = ()  # that a player may type for it, the usual one first
    bounds: ClassVar[tuple[int, int] | None] = None
    excludes: ClassVar[tuple[str, ...]] = ()  # the keys that it cannot go with
    conflict: ClassVar[str] = ""  # and why
    first_version: ClassVar[int] = 0  # of the observation, that can describe it

    @classmethod
    def read(cls, spelling: Spelling, number: int | None, limit: int) -> tuple[Any, ...]:
        """Its value in each play that a spelling offers."""
        return tuple(sign * (number or 0) for sign in spelling.signs) if cls.bounds else (True,)

    @classmethod
    def checked(cls, value: object) -> Any:
        if cls.bounds:
            return whole_number(cls.key, value, *cls.bounds)
        if not isinstance(value, bool):
            raise NinetyNineError(f"{cls.key} must be true or false, not {brief(value)}.")
        return value

    def within(self, floor: int | None, limit: int) -> "Effect":
        """Refuse it if it makes no sense with these totals. Like effects come back as one."""
        return self

    def words(self, limit: int) -> Words:
        raise NotImplementedError

    def fill(self, columns: Columns, limit: int) -> None:
        raise NotImplementedError


_TOTAL = r"(?:it|(?:the )?(?:running )?(?:total|count|score|sum|pile))"
_WHO = r"(?:(?:the|a|1|any) )?(?:(?:next|following) )?(?:player|person|opponent)"
_TURN = r"(?:(?:a|1|the|their|his|her|the next|their next|next) )?(?:turn|go)"
_ORDER = r"(?:the )?(?:directions?|(?:turn |play )?order|play|rotation)(?: of (?:play|turns))?"
_PLUS = r"(?:\+|plus|add(?:s|ing)?|(?:go(?:es)? )?up(?: by)?)"
_MINUS = (
    r"(?:-|minus|negative|less|(?:subtract|deduct|remove)(?:s|ing)?|takes? (?:away|off)"
    r"|(?:go(?:es)? )?(?:down|back)(?: by)?)"
)
_BECOMES = (
    rf"(?:=|(?:(?:re)?sets?|makes?)(?: {_TOTAL})?(?: (?:back to|to|at|equal(?: to)?))?"
    rf"|(?:(?:go(?:es)?|jumps?|drops?|(?:take|bring|put|send|raise|lower|change)s? {_TOTAL}) )?"
    rf"(?:(?:straight|back|up|down) )*to|puts? {_TOTAL} at|{_TOTAL} (?:is|=|(?:go(?:es)? )?to)"
    rf"|(?:{_TOTAL} )?becomes?|automatic(?:ally)?|instant(?:ly)?)(?: exactly)?"
)


class Add(Effect):
    key, acts_on, bounds = "add", "total", (-MAX_ADD, MAX_ADD)
    spellings = (
        Spelling(
            ("+N", "add N"),
            (
                rf"{_PLUS} ?(?:\+ ?)?N(?: points?)?(?: (?:on ?)?to {_TOTAL}| on)?",
                rf"(?:increase|raise)s?(?: {_TOTAL})? by N",
                r"N more",
            ),
        ),
        Spelling(
            ("-N", "minus N", "subtract N", "take N off"),
            (
                rf"(?:adds? )?{_MINUS} ?N(?: points?)?(?: (?:from|off|to) {_TOTAL})?",
                rf"(?:(?:take|knock)s? )?N(?: points?)? (?:off|away|less)"
                rf"(?: (?:from |of )?{_TOTAL})?",
                rf"takes? N from {_TOTAL}",
                rf"(?:reduce|lower|decrease|drop)s?(?: {_TOTAL})? by N",
            ),
            signs=(-1,),
        ),
        Spelling(
            ("±N", "plus or minus N"),
            (rf"(?:±|{_PLUS} ?(?:/|or)? ?{_MINUS}|{_MINUS} ?(?:/|or)? ?{_PLUS}) ?N",),
            signs=(-1, 1),
        ),
        Spelling(
            ("pass", "hold", "nothing", "no change", "stays the same"),
            (
                rf"pass(?:es)?(?: {_TURN})?|holds?(?: {_TOTAL})?|stays?|none|nil|neutral",
                r"(?:(?:adds?|do(?:es)?) )?nothing|(?:has )?no (?:change|effect|value|points)",
                rf"(?:{_TOTAL} )?does(?:n't| not) (?:change|affect)(?: {_TOTAL})?",
                rf"(?:(?:keep|leave)s? )?(?:{_TOTAL} )?(?:(?:stay|remain)s? |is )?"
                rf"(?:(?:the )?same(?: {_TOTAL})?|unchanged|as it is)",
            ),
            signs=(),
        ),
    )

    def words(self, limit: int) -> Words:
        signed = f"{self.value:+}"
        clause = f"adds {self.value}" if self.value >= 0 else f"subtracts {-self.value}"
        label, typed = signed if self.value else "", (signed[0], str(self.value))
        return Words(signed, clause, label, label.replace("-", "−"), typed=typed)

    def fill(self, columns: Columns, limit: int) -> None:
        columns.then_adds = self.value


class SetTotal(Effect):
    key, acts_on, bounds = "set_to", "total", (-MAX_TOTAL, MAX_TOTAL)
    spellings = (
        Spelling(
            ("set N", "make the total N", "reset to N"),
            (rf"{_BECOMES} ?TOTAL", rf"(?:0|zeroe?s|clears?) {_TOTAL}"),
        ),
    )
    keywords = "set", "becomes"
    excludes = "add", "to_limit"
    conflict = "An option adds a number, sets the total to a number, or sets it to the limit."

    def within(self, floor: int | None, limit: int) -> Effect:
        if self.value > limit:
            cause = f"past the limit of {limit}. Set it to {limit} or less, or raise the limit"
        elif floor is not None and self.value < floor:
            cause = f"under the floor of {floor}. Set it to {floor} or more, or lower the floor"
        else:
            return ToLimit(True) if self.value == limit else self
        raise NinetyNineError(f"sets the total to {self.value}, which is {cause}.")

    def words(self, limit: int) -> Words:
        total = self.value
        return Words(
            f"total becomes {total}", f"makes the total {total}", f"set {total}", f"to {total}"
        )

    def fill(self, columns: Columns, limit: int) -> None:
        columns.keeps_total, columns.then_adds = False, self.value


class ToLimit(Effect):
    key, acts_on = "to_limit", "total"
    spellings = (
        Spelling(
            ("limit", "go to the limit", "maximum"),
            (rf"(?:{_BECOMES} )?(?:the )?(?:limit|max(?:imum)?)", r"to[- ]limit"),
        ),
    )
    keywords = ("limit",)
    excludes, conflict = ("add",), SetTotal.conflict

    def words(self, limit: int) -> Words:
        return SetTotal(limit).words(limit)._replace(typed=("limit",))

    def fill(self, columns: Columns, limit: int) -> None:
        SetTotal(limit).fill(columns, limit)


class Reverse(Effect):
    key, acts_on = "reverse", "turn"
    spellings = (
        Spelling(
            ("reverse", "change direction"),
            (
                rf"revers(?:e|es|ed|ing|al)(?: {_ORDER})?",
                rf"(?:change|switch|flip|swap|invert)e?s? (?:of )?{_ORDER}",
                rf"{_ORDER} (?:is )?(?:reverse[sd]|changes?)",
                r"(?:(?:play )?go(?:es)? )?(?:(?:the )?other way(?: a?round)?|backwards?)",
                r"u[- ]turn|turns? around",
            ),
        ),
    )
    keywords = "reverse", "reverses"

    def words(self, limit: int) -> Words:
        return Words("reverses", "reverses play", "reverse", "reverse", ("Play reverses.",))

    def fill(self, columns: Columns, limit: int) -> None:
        columns.reverses = True


class Skip(Effect):
    key, acts_on = "skip", "turn"
    spellings = (
        Spelling(
            ("skip", "skip the next player", "miss a turn"),
            (
                rf"skip(?:s|ping)?(?: over)?"
                rf"(?: (?:{_WHO}(?:'?s (?:turn|go))?|{_TURN}|(?:the )?next))?",
                rf"(?:{_WHO} )?(?:miss(?:es)?|loses?|skips) {_TURN}",
                rf"{_WHO} (?:(?:is |gets )?skipped|skips)",
            ),
        ),
    )
    keywords = "skip", "skips"

    def words(self, limit: int) -> Words:
        does = "skips the next player"
        return Words(does, does, "skip", "skip", ("The next player is skipped.",))

    def fill(self, columns: Columns, limit: int) -> None:
        columns.next_place = 2


class Choose(Effect):
    key, acts_on, first_version = "choose", "turn", 1
    spellings = (
        Spelling(
            ("choose", "choose who plays next", "pick the next player"),
            (
                r"chooses?",
                r"(?:you )?(?:choose|pick|name|nominate|select)s? "
                rf"(?:{_WHO}(?: to (?:play|go)(?: next)?)?"
                r"|(?:the )?next|who(?: plays| goes| is|'s)?(?: next)?)",
            ),
        ),
    )
    keywords = "choose", "chooses"
    excludes = "skip", "reverse"
    conflict = "An option that chooses who plays next cannot also skip or reverse."

    def words(self, limit: int) -> Words:
        return Words("chooses who plays next", "chooses who plays next", "choose", "choose")

    def fill(self, columns: Columns, limit: int) -> None:
        columns.chooses = True


class BarredAtLimit(Effect):
    key, acts_on = "barred_at_limit", "legality"
    spellings = (
        Spelling(
            ("limit, not at the limit",),
            (
                r"(?:not|cannot be played|can't be played|barred)[- ](?:at|on)[- ]"
                r"(?:(?:the )?limit|N)",
            ),
        ),
    )
    keywords = ("barred",)

    @classmethod
    def read(cls, spelling: Spelling, number: int | None, limit: int) -> tuple[Any, ...]:
        if number not in (None, limit):
            raise NinetyNineError(f"'not at {number}' is not possible. Write 'not at {limit}'.")
        return (True,)

    def words(self, limit: int) -> Words:
        return Words(f"not at {limit}", f"not at {limit}", "barred", "", typed=("barred",))

    def fill(self, columns: Columns, limit: int) -> None:
        columns.least_room = 1


# In the order in which they apply, and are said.
EFFECTS = Add, SetTotal, ToLimit, Reverse, Skip, Choose, BarredAtLimit

# Kinds of rule that some families play and that we lack, so that asking for one is told so.
_LACKING = {
    "Playing twice": r"twice|again|(extra|two|2|double|another) (turn|play|card)s?|plays? (two|2)",
    "Doubling the total": r"doubl\w*\b(?! ?(deck|pack))|multipl\w*|times|x ?\d+|\d+x",
    "Swapping or stealing cards": r"swap\w*|steal\w*|trade\w*|exchang\w*",
    "A wild card": r"wild\w*|any (card|value|number)",
    "Playing in teams": r"teams?|partner\w*",
    "A bonus for an exact number": r"bonus\w*|exact\w*",
    "A turned-up first card": r"(turn|turned|face) ?up|upcard|flip\w*|(first|start\w*) card",
}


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
        for effect in EFFECTS:
            if (value := getattr(self, effect.key)) is not getattr(Option, effect.key):
                object.__setattr__(self, effect.key, effect.checked(value))
        effects = effects_of(self)
        for own in effects:
            if any(other.key in own.excludes for other in effects):
                raise NinetyNineError(f"{own.conflict} Pick one.")

    def fits(self, room: int, limit: int = MAX_TOTAL) -> bool:
        """Whether it may be played when the total is `room` under the limit."""
        return room >= profile_of(self, limit).least_room

    def total_set(self, limit: int) -> int | None:
        """The total that it makes whatever the total was, or None if that matters."""
        keeps_total, then_adds = self.change(limit)
        return None if keeps_total else then_adds

    def change(self, limit: int) -> tuple[int, int]:
        """As the engine takes it: whether it keeps the total, and what it then adds."""
        columns = columns_of(self, limit)
        return columns.keeps_total, columns.then_adds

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
def profile_of(option: Option, limit: int) -> Profile:
    made, rooms = columns_of(option, limit).total_after, range(limit + MAX_TOTAL)
    least_room = bisect.bisect_left(
        rooms, True, columns_of(option, limit).least_room, key=lambda r: made(limit - r) <= limit
    )
    change = min(made(limit) - limit, least_room)
    return Profile(least_room, change, made(0) == made(limit) == limit)


@functools.lru_cache(maxsize=4096)
def words_of(option: Option, limit: int) -> Words:
    """Its label leaves out when it is legal, and is empty for a pass."""
    does = words_on(option, limit, "total") or [Add(0).words(limit)]
    does += words_on(option, limit, "turn")
    only = words_on(option, limit, "legality")
    label = " ".join(own.label for own in does).strip()
    return Words(
        summary=", ".join(own.summary for own in does + only),
        clause=" and ".join(own.clause for own in does)
        + "".join(f" ({own.clause})" for own in only),
        label=label,
        face=" ".join(own.face for own in does).strip() or "pass",
        news=tuple(line for own in does for line in own.news),
        typed=(*(word for own in does + only for word in own.typed), *(label.split() or ["pass"])),
    )


def words_on(option: Option, limit: int, part: str) -> list[Words]:
    """Those of its effects on the "total", the "turn" or its "legality"."""
    return [effect.words(limit) for effect in effects_of(option) if effect.acts_on == part]


def label_among(option: Option, options: Options, limit: int) -> str:
    """What tells an option from its card's others, as "11" or "+10". Empty if there are none."""
    if len(options) == 1:
        return ""
    labels = [words_of(own, limit).label for own in options]
    label = labels[options.index(option)]
    only = words_on(option, limit, "legality") if labels.count(label) > 1 else []
    if not any(own.startswith("-") for own in labels):
        label = label.removeprefix("+")
    return " ".join([label or "0", *(own.label for own in only)])


def refuse_what_we_lack(text: object) -> None:
    words = re.sub(r"[-_\s]+", " ", re.sub("[×*]", "x", str(text)[:200].lower()))
    for rule, pattern in _LACKING.items():
        if re.search(rf"\b({pattern})\b", words):
            raise NinetyNineError(
                f"{rule} ({brief(text)}) is a kind of rule that ninetynine does not have yet. "
                "Leave it out."
            )


PASS = Option()
