"""Reading the cards, plays and lives that are typed into `ninetynine advise`."""

import re
import unicodedata

from ninetynine_agents.search.described import Named, Said
from ninetynine_env.errors import NinetyNineError, brief, whole_number
from ninetynine_env.rules.cards import parse_rank_and_suit
from ninetynine_env.rules.rules import MIN_PLAYERS, Rules
from ninetynine_env.text import in_digits

_MAX_TEXT = 5_000
_MAX_PLAYS = 300
_SUIT_APART = r"(?:of\s+\w+|(?:spade|heart|diamond|club)s?\b|[shdc]\b|[♠♥♦♣♤♡♢♧]\ufe0f?)"
# A card is a word, and perhaps a suit written apart from it, as in "King of clubs".
_CARD = rf"[^\s,;=()]+(?:\s+{_SUIT_APART})?"
_PLAY = (
    r"stuck\s*\((?P<shown>[^)]*)\)"
    rf"|(?P<card>{_CARD})"
    r"(?:(?:\s+as\s+|\s*=\s*)(?P<option>[+-]?\d{1,3}\b|reverse|skip|choose|barred))?"
    r"(?:\s+to\s+(?:the\s+)?(?P<target>[1-7])(?:st|nd|rd|th)?\b(?:\s+player)?)?"
    r"|[^\s,;]"
)
_OPTION_IN_WORDS = r"(?i)(\sas\s+)(?:an?\s+)?(?:(minus|plus)\s+)?(\w+)|(?<!stuck)\(([-+]?\d+)\)"
_TIDY = {**dict.fromkeys(map(ord, "\ufeff\u200b[]'\""), " "), ord("−"): "-"}
_BETWEEN_CARDS = r"[,;&/]|->|→|\b(?:and|then)\b"
# In "a King, a 7" each "a" is no Ace, though it is in "A 7, K" and "a k 7".
_ARTICLE = (
    r"^\s*(?:(?i:the|an)|a(?=\s+\d)|[aA](?=\s+(?!as |of |to )\w{3}))"
    rf"\s+(?=(?i:{_CARD})\s*$)"
)


def cards(flag: str, text: str) -> list[Named]:
    found = re.findall(rf"{_CARD}|[^\s,;]", _tidy(flag, text), re.IGNORECASE)
    try:
        return [Named(*parse_rank_and_suit(card)) for card in found]
    except NinetyNineError as error:
        raise NinetyNineError(f"{flag}: {error} Put spaces between cards.") from None


def plays(text: str) -> list[Said]:
    said: list[Said] = []
    text = re.sub(_OPTION_IN_WORDS, _option_in_digits, _tidy("--plays", text))
    for number, found in enumerate(re.finditer(_PLAY, text, re.IGNORECASE), 1):
        if number > _MAX_PLAYS:
            raise NinetyNineError(f"--plays takes at most {_MAX_PLAYS} plays.")
        if found["shown"] is not None:
            said.append(
                Said(found[0], tuple(cards(f"Play {number}", found["shown"])), is_stuck=True)
            )
            continue
        try:
            card = Named(*parse_rank_and_suit(found["card"] or found[0]))
        except NinetyNineError as error:
            raise NinetyNineError(
                f'Play {number}: {error} A choice follows its card, as in "A as 11", "10 as -10" '
                'or "5 to 2nd", and a player who left the hand is "stuck(5 7 Q)".'
            ) from None
        option, target = (found["option"] or "").lower(), int(found["target"] or 0)
        said.append(Said(found[0], (card,), option, target))
    return said


def _option_in_digits(found: re.Match[str]) -> str:
    """ "as minus ten" and "(11)" become "as -10" and "as 11"."""
    sign = "-" * ((found[2] or "").lower() == "minus")
    return f" as {found[4] or sign + in_digits(found[3].lower())}"


def lives(text: str | None, rules: Rules, players: int | None) -> list[int]:
    """One for each player. Without `players`, the list says how many there are."""
    if text is None:
        return [rules.lives] * rules.check_players(MIN_PLAYERS if players is None else players)
    words = re.findall(r"[^\s,;]+", _tidy("--lives", text))
    if not all(re.fullmatch("[0-9]{1,3}", word) for word in words) or len(words) < MIN_PLAYERS:
        raise NinetyNineError(
            f'--lives takes a number for each player, as in "2 3", not {brief(text)}.'
        )
    if players not in (None, len(words)):
        raise NinetyNineError(f"--lives lists {len(words)} players, and --players says {players}.")
    rules.check_players(len(words))
    return [whole_number("Each of --lives", int(word), 1, rules.lives) for word in words]


def _tidy(flag: str, text: str) -> str:
    if len(text) > _MAX_TEXT:
        raise NinetyNineError(f"{flag} is longer than any deck: over {_MAX_TEXT:,} characters.")
    text = unicodedata.normalize("NFKC", text).translate(_TIDY)
    items = re.split(_BETWEEN_CARDS, text, flags=re.IGNORECASE)
    return ",".join(re.sub(_ARTICLE, "", item) for item in items) if items[1:] else text
