"""The effects that a play can have.

Each is one class, which knows its spellings, its words and its part of the engine's tables. A new
one is a class in `EFFECTS` and a field of `Option`, which is also how it is saved.
"""

import re
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, NamedTuple

from ninetynine_env.core.limits import MAX_ADD, MAX_TOTAL
from ninetynine_env.core.totals import HALVING, NO_FLOOR, is_allowed, new_total
from ninetynine_env.errors import NinetyNineError, brief, whole_number
from ninetynine_env.rules import conditions
from ninetynine_env.rules.conditions import ALWAYS, NEVER, Condition, parse_condition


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

    factor: int = 1
    then_adds: int = 0
    reverses: bool = False
    next_place: int = 1
    chooses: bool = False
    gives_two: bool = False
    passes_debt: bool = False
    when: Condition = ALWAYS
    unless: Condition = NEVER

    def total_after(self, total: int, floor: int | None = None) -> int:
        """The engine's own function, run by the interpreter: one sum is not worth compiling."""
        lowest = NO_FLOOR if floor is None else floor
        return int(new_total(total, self.factor, self.then_adds, lowest))

    def is_allowed(self, total: int, limit: int) -> bool:
        return bool(is_allowed(total, self.total_after(total), limit, self.when, self.unless))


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
    def read(cls, spelling: Spelling, found: str | None, limit: int) -> tuple[Any, ...]:
        """Its value in each play that a spelling offers. `found` is its pattern's group."""
        return tuple(sign * int(found or 0) for sign in spelling.signs) if cls.bounds else (True,)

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


class Multiply(Effect):
    key, acts_on, bounds, first_version = "multiply", "total", (2, 10), 2
    spellings = (
        Spelling(("double",), (rf"doubl(?:es?|ing)(?: {_TOTAL})?",), signs=(2,)),
        Spelling(("triple",), (rf"(?:triple|treble)s?(?: {_TOTAL})?",), signs=(3,)),
        Spelling(
            ("multiply by N",), (rf"(?:multipl(?:y|ies)(?: {_TOTAL})?(?: by)?|times|[x×*]) ?N",)
        ),
    )
    keywords = "double", "doubles", "doubling"
    excludes, conflict = ("halve",), "An option multiplies the total or halves it."

    @classmethod
    def read(cls, spelling: Spelling, found: str | None, limit: int) -> tuple[Any, ...]:
        return (int(found),) if found else spelling.signs

    def words(self, limit: int) -> Words:
        times = f"×{self.value}"
        if self.value == 2:
            return Words("doubles", "doubles the total", "double", times)
        return Words(times, f"multiplies the total by {self.value}", f"x{self.value}", times)

    def fill(self, columns: Columns, limit: int) -> None:
        columns.factor = self.value


class Halve(Effect):
    key, acts_on, first_version = "halve", "total", 2
    spellings = (
        Spelling(
            ("halve",), (rf"hal(?:f|ves?|ving)(?: {_TOTAL})?", rf"divides?(?: {_TOTAL})? by 2")
        ),
    )
    keywords = "halve", "halves", "halving", "half"

    def words(self, limit: int) -> Words:
        return Words("halves", "halves the total", "halve", "÷2")

    def fill(self, columns: Columns, limit: int) -> None:
        columns.factor = HALVING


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
    excludes = "add", "to_limit", "multiply", "halve"
    conflict = "An option changes the total, sets the total to a number, or sets it to the limit."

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
        columns.factor, columns.then_adds = 0, self.value


class ToLimit(Effect):
    key, acts_on = "to_limit", "total"
    spellings = (
        Spelling(
            ("limit", "go to the limit", "maximum"),
            (rf"(?:{_BECOMES} )?(?:the )?(?:limit|max(?:imum)?)", r"to[- ]limit"),
        ),
    )
    keywords = ("limit",)
    excludes, conflict = ("add", "multiply", "halve"), SetTotal.conflict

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
        return Words(does, does, "skip", "skip", ("{next_player_is} skipped.",))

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


class PlayTwo(Effect):
    key, acts_on, first_version = "play_two", "turn", 2
    spellings = (
        Spelling(
            ("play two",),
            (
                rf"(?:{_WHO} (?:must )?)?plays?[- ]2(?: cards)?",
                r"double play",
                rf"{_WHO} plays twice",
            ),
        ),
    )

    def words(self, limit: int) -> Words:
        return Words(
            "the next player plays two", "makes the next player play two", "play two", "play 2"
        )

    def fill(self, columns: Columns, limit: int) -> None:
        columns.gives_two = True


class PassesDebt(Effect):
    key, acts_on, first_version = "passes_debt", "turn", 2
    spellings = (
        Spelling(("passes the debt",), (r"pass(?:es)?(?: on)?(?: the| a)? debt(?: on)?",)),
    )

    def words(self, limit: int) -> Words:
        return Words(
            "passes on two plays owed", "can pass on two plays owed", "", "", typed=("debt",)
        )

    def fill(self, columns: Columns, limit: int) -> None:
        columns.passes_debt = True


class When(Effect):
    key, acts_on, first_version = "when", "legality", 2
    spellings = (
        Spelling(("-10 when 90 to 99",), (rf"(?:only )?(?:when|if) ({conditions.PATTERN})",)),
    )

    @classmethod
    def read(cls, spelling: Spelling, found: str | None, limit: int) -> tuple[Any, ...]:
        return (found,)

    @classmethod
    def checked(cls, value: object) -> Any:
        """In its one spelling."""
        return str(parse_condition(str(value))) or "multiple of 1"

    def words(self, limit: int) -> Words:
        said = f"{self.key} {self.value}"
        return Words(said, f"{self.key} the total is {self.value}", said, "")

    def fill(self, columns: Columns, limit: int) -> None:
        setattr(columns, self.key, parse_condition(self.value))


class Unless(When):
    key = "unless"
    spellings = (Spelling(("+5 unless odd",), (rf"unless ({conditions.PATTERN})",)),)


class Dead(Effect):
    key, acts_on, first_version = "dead", "total", 2
    spellings = (
        Spelling(("dead",), (r"dead(?: card)?|unplayable|can(?: ?never|not|'t) be played",)),
    )
    conflict = "A card is dead, or it has effects."

    def words(self, limit: int) -> Words:
        return Words("can never be played", "can never be played", "dead", "dead")

    def fill(self, columns: Columns, limit: int) -> None:
        columns.when = NEVER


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
    def read(cls, spelling: Spelling, found: str | None, limit: int) -> tuple[Any, ...]:
        if found and int(found) != limit:
            raise NinetyNineError(f"'not at {found}' is not possible. Write 'not at {limit}'.")
        return (True,)

    def words(self, limit: int) -> Words:
        return Words(f"not at {limit}", f"not at {limit}", "barred", "", typed=("barred",))

    def fill(self, columns: Columns, limit: int) -> None:
        columns.when = columns.when._replace(highest=min(columns.when.highest, limit - 1))


# In the order in which they apply, and are said.
EFFECTS: tuple[type[Effect], ...] = (
    *(Dead, Multiply, Halve, Add, SetTotal, ToLimit),
    *(Reverse, Skip, Choose, PlayTwo, PassesDebt),
    *(When, Unless, BarredAtLimit),
)
Dead.excludes = tuple(effect.key for effect in EFFECTS if effect is not Dead)

# Kinds of rule that some families play and that we lack, so that asking for one is told so.
_LACKING = {
    "Taking another turn": r"twice|again|(extra|another) (turn|play)s?",
    "Setting any total": r"any total|total (of your|you) cho\w*",
    "Swapping or stealing cards": r"swap\w*|steal\w*|trade\w*",
    "A hand that grows or shrinks": r"(draws?|picks? up|discards?) (\d+|an?|one|two|three|four)"
    r"|extra cards?",
    "A wild card": r"wild\w*|any (card|value|number)",
    "Playing in teams": r"teams?|partner\w*",
}


def refuse_what_we_lack(text: object) -> None:
    words = re.sub(r"[-_\s]+", " ", re.sub("[×*]", "x", str(text)[:200].lower()))
    for rule, pattern in _LACKING.items():
        if re.search(rf"\b({pattern})\b", words):
            raise NinetyNineError(
                f"{rule} ({brief(text)}) is a kind of rule that ninetynine does not have yet. "
                "Leave it out."
            )
