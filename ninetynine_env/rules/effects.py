"""What playing a card does."""

import re
from dataclasses import dataclass
from typing import Any, TypeAlias

from ninetynine_env.core.limits import MAX_ADD
from ninetynine_env.errors import NinetyNineError, brief, whole_number
from ninetynine_env.rules.cards import RANKS

MAX_TOTAL = 9_999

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


@dataclass(frozen=True)
class Spelling:
    """`examples` are suggested for what cannot be read, and the first is the manual's own."""

    examples: tuple[str, ...]
    patterns: tuple[str, ...]  # N stands for a number, and TOTAL for one that may have a sign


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

# By the field of `Option` that they set. The longest match wins.
SPELLINGS = {
    "add": Spelling(
        ("+N", "add N"),
        (
            rf"{_PLUS} ?(?:\+ ?)?N(?: points?)?(?: (?:on ?)?to {_TOTAL}| on)?",
            rf"(?:increase|raise)s?(?: {_TOTAL})? by N",
            r"N more",
        ),
    ),
    "subtract": Spelling(
        ("-N", "minus N", "subtract N", "take N off"),
        (
            rf"(?:adds? )?{_MINUS} ?N(?: points?)?(?: (?:from|off|to) {_TOTAL})?",
            rf"(?:(?:take|knock)s? )?N(?: points?)? (?:off|away|less)(?: (?:from |of )?{_TOTAL})?",
            rf"takes? N from {_TOTAL}",
            rf"(?:reduce|lower|decrease|drop)s?(?: {_TOTAL})? by N",
        ),
    ),
    "either_sign": Spelling(
        ("±N", "plus or minus N"),
        (rf"(?:±|{_PLUS} ?(?:/|or)? ?{_MINUS}|{_MINUS} ?(?:/|or)? ?{_PLUS}) ?N",),
    ),
    "set_to": Spelling(
        ("set N", "make the total N", "reset to N"),
        (rf"{_BECOMES} ?TOTAL", rf"(?:0|zeroe?s|clears?) {_TOTAL}"),
    ),
    "to_limit": Spelling(
        ("limit", "go to the limit", "maximum"),
        (rf"(?:{_BECOMES} )?(?:the )?(?:limit|max(?:imum)?)", r"to[- ]limit"),
    ),
    "pass": Spelling(
        ("pass", "hold", "nothing", "no change", "stays the same"),
        (
            rf"pass(?:es)?(?: {_TURN})?|holds?(?: {_TOTAL})?|stays?|none|nil|neutral",
            r"(?:(?:adds?|do(?:es)?) )?nothing|(?:has )?no (?:change|effect|value|points)",
            rf"(?:{_TOTAL} )?does(?:n't| not) (?:change|affect)(?: {_TOTAL})?",
            rf"(?:(?:keep|leave)s? )?(?:{_TOTAL} )?(?:(?:stay|remain)s? |is )?"
            rf"(?:(?:the )?same(?: {_TOTAL})?|unchanged|as it is)",
        ),
    ),
    "reverse": Spelling(
        ("reverse", "change direction"),
        (
            rf"revers(?:e|es|ed|ing|al)(?: {_ORDER})?",
            rf"(?:change|switch|flip|swap|invert)e?s? (?:of )?{_ORDER}",
            rf"{_ORDER} (?:is )?(?:reverse[sd]|changes?)",
            r"(?:(?:play )?go(?:es)? )?(?:(?:the )?other way(?: a?round)?|backwards?)",
            r"u[- ]turn|turns? around",
        ),
    ),
    "skip": Spelling(
        ("skip", "skip the next player", "miss a turn"),
        (
            rf"skip(?:s|ping)?(?: over)?(?: (?:{_WHO}(?:'?s (?:turn|go))?|{_TURN}|(?:the )?next))?",
            rf"(?:{_WHO} )?(?:miss(?:es)?|loses?|skips) {_TURN}",
            rf"{_WHO} (?:(?:is |gets )?skipped|skips)",
        ),
    ),
    "choose": Spelling(
        ("choose", "choose who plays next", "pick the next player"),
        (
            r"chooses?",
            r"(?:you )?(?:choose|pick|name|nominate|select)s? "
            rf"(?:{_WHO}(?: to (?:play|go)(?: next)?)?"
            r"|(?:the )?next|who(?: plays| goes| is|'s)?(?: next)?)",
        ),
    ),
    "barred_at_limit": Spelling(
        ("limit, not at the limit",),
        (r"(?:not|cannot be played|can't be played|barred)[- ](?:at|on)[- ](?:(?:the )?limit|N)",),
    ),
}
# A number with no sign adds, unless it is the limit.
BARE_NUMBER = r"(?:(?:is )?worth |counts? (?:as |for )?|value (?:of )?)?N"
FILLER = (
    r"(?:[ ,;.!()&]|\+(?= [a-z])|\b(?:and|then|also|but|either|points?|it|just"
    r"|(?:your|player's) choice)\b)*"
)


_LACKING = {
    "Playing twice": r"twice|again|(extra|two|2|double|another) (turn|play|card)s?|plays? (two|2)",
    "Doubling the total": r"doubl\w*\b(?! ?(deck|pack))|multipl\w*|times|x ?\d+|\d+x",
    "Swapping or stealing cards": r"swap\w*|steal\w*|trade\w*|exchang\w*",
    "A wild card": r"wild\w*|any (card|value|number)",
    "Playing in teams": r"teams?|partner\w*",
    "A bonus for an exact number": r"bonus\w*|exact\w*",
    "A turned-up first card": r"(turn|turned|face) ?up|upcard|flip\w*|(first|start\w*) card",
}


def refuse_what_we_lack(text: object) -> None:
    words = re.sub(r"[-_\s]+", " ", re.sub("[×*]", "x", str(text)[:200].lower()))
    for rule, pattern in _LACKING.items():
        if re.search(rf"\b({pattern})\b", words):
            raise NinetyNineError(
                f"{rule} ({brief(text)}) is a kind of rule that ninetynine does not have yet. "
                "Leave it out."
            )
