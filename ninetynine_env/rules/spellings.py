"""How people write each effect. Patterns meet lower case, with numbers in digits."""

from dataclasses import dataclass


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
