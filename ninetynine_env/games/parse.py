"""Reading a play as people and language models write it: "k", "a 11", "I play the King.\""""

import itertools
import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ninetynine_env.errors import NinetyNineError, brief
from ninetynine_env.games.choices import (
    Choice,
    ViewLike,
    face,
    legal_choices,
    options_of,
    seat_name,
    seats_after,
    why_not,
)
from ninetynine_env.rules.cards import MAX_CARD_NAME, Card, NamedCards, listed
from ninetynine_env.rules.effects import EFFECTS
from ninetynine_env.rules.options import words_of
from ninetynine_env.rules.rules import Rules
from ninetynine_env.text import NUMBER_WORD, in_digits

MAX_TEXT = 20_000
_MAX_PLAY = 200  # a longer sentence is reasoning
_LONGEST_CARD = max(len("black queens of diamonds "), MAX_CARD_NAME)
# `re` compiles these patterns at their first use, which most programs never reach.
_EXCHANGING = r"\b(?:exchang|swap|redraw)"

_BEST = r"(?:best|safest|right|correct|optimal|obvious|strongest|smartest|only|final|chosen)"
_NOUN = r"(?:legal |safe )?(?:answer|action|play|move|choice|card|option|decision|pick|bet)"
_VERB = (
    r"(?:(?:play|lay|put|throw|discard|drop|pick|select|use)(?:t?ing|ping)?(?: down)?"
    r"|choose|chose|choosing|using|(?:go|going|opt|opting|stick|sticking) (?:with|for)"
    r"|lead(?: with)?|get rid of)"
)
_SUBJECT = (
    r"(?:i|we)(?:'ll|'d|'m|'ve)?(?: (?:will|would|am|shall|should|must|have|had|better|just|now"
    r"|simply|definitely|therefore|instead|recommend|suggest|go ahead and|gonna|can only"
    r"|(?:going|like|want|choose|need|have|decided?|prefer|opt|forced) to))*"
    r"|let's|let me|it(?:'s| is) (?:best|safest) to"
)
_HEADING = (
    rf"(?:(?:(?:my|the|{_BEST}) )*(?:answer|action|play|move|choice|card|decision)(?: ?[:=]| is:?)"
    rf"|(?:(?:my|the) )?(?:my|{_BEST}) {_NOUN}(?: to play)?(?: here| now)?"
    r"(?: ?:| is:?| would be| will be)) ?(?:to )?"
)
_OPENER = (
    r"(?:(?:so|ok|okay|then|therefore|thus|now|actually|no|wait|instead|well|sure|alright|hmm+"
    r"|i (?:think|guess|believe)(?: that)?),? ){0,6}"
)
_LEAD_IN = rf"{_OPENER}(?:{_HEADING})?(?:(?:(?:{_SUBJECT}) )?{_VERB}:? )?"
# A clause that announces a play: the play follows it, or is the group.
_ANSWER = (
    rf"\b(?:{_SUBJECT}) (?:(?:save|keep|hold) [^,;]{{1,40}}? and )?(?:{_VERB}|take):? "
    rf"|(?:^|[,;:] |\b(?:so|and|but|therefore|hence|means|why) | --? ){_OPENER}"
    rf"(?:{_HEADING}(?:{_VERB} )?|(?<=so )(?={_VERB} |(?:the )?[a-z]+$)|([^,;:]{{1,40}}?) "
    rf"(?:it is$|(?:is|seems) (?:clearly )?(?:my|(?:my |the ){_BEST}) {_NOUN}\b))"
)
# Words before or after it that make it a thought, or a play for another time.
_DOUBT_BEFORE = (
    r"\b(?:if|unless|otherwise|later|earlier|previous\w*|(?:next|last) (?:turn|time)|normally"
    r"|usually|ideally|suppose)\b"
    r"|(?:n't|\b(?:not|never|when|whether|once|after|before|should|shall|could|can|would))\b[^,]*$"
)
_DOUBT_AFTER = r"[^,;]*\b(?:later|earlier|(?:next|last) (?:turn|time))\b|.*\?$"
_REASON = (
    r"(?:[ ,(]+(?:and )?(?:because|since|which|while|so|instead of|rather than|in order to"
    r"|as (?:it|this|that|they|i)|it's|it is|that|from my hand|for (?:safety|now)"
    r"|(?:mak|leav|sav|forc|hop|rais|reduc|tak|giv|preserv)(?:e|es|ing)"
    r"|(?:bring|keep|lower|push|avoid|stay)(?:s|ing)?|holding|putting|getting|setting"
    r"|to (?:keep|make|bring|stay|save|force|avoid|reach|lower|reduce|put|get|push|raise|take"
    r"|be|see|leave|hold|preserve|pressure|survive|jump|drop|set the|reverse the|skip the)"
    r"|(?:for a |new )?total(?! becomes))\b"
    r"| and [^,]*\b(?:later|next (?:turn|time))\b"
    r"|, not\b| ?(?:->|→) ?(?=-?\d|total)|(?: -{1,2}|;) (?=[a-z]{2})|, (?:reason\w*|why) ?:).*"
)
_KEYWORDS = {word: effect.keywords[0] for effect in EFFECTS for word in effect.keywords}
_SPELT = dict.fromkeys(("plus", "add", "adding", "up"), "+")
_SPELT |= dict.fromkeys(("minus", "subtract", "subtracting", "negative", "down"), "-")
_SPELT |= _KEYWORDS | {"hold": "pass"}
_FILLER = {"a", "an", "and", "as", "at", "by", "for", "it", "of", "the", "to", "total"}
_FILLER |= {"counting", "please", "points", "target", "turn", "value", "with", "worth"}
_FILLER |= {"card", "count", "here", "i", "instead", "ll", "now", "point", "then", "this", "time"}
_NAMING = {"choose", "choosing", "name", "naming", "pass", "passing", "pick", "picking", "on"}
# Finds an option in a list of plays, where the next word may be a card. `choices_meant` reads it.
OPTION_PATTERN = (
    r"(?:(?:an?|minus|plus|set)\s+)*"
    rf"(?:[-+]?\d{{1,3}}|{NUMBER_WORD.pattern}|{'|'.join(_KEYWORDS)})\b"
)


class _Split(NamedTuple):
    """One way to split a sentence into a card and the words after it."""

    named: NamedCards
    rest: str


def tidy(text: str) -> str:
    """Lower case and single spaces, without invisible marks, markup, quotes or a closing stop."""
    text = unicodedata.normalize("NFKC", text).lower()
    text = text.translate({0x2212: "-", 0x2013: "-", 0x2014: " -- ", 0x2019: "'", 0xFE0F: None})
    visible = "".join(letter for letter in text if unicodedata.category(letter) != "Cf")
    plain = re.sub(r"[*`\"“”_\[\]{}]|</?[a-z]+>|\\boxed", " ", visible)
    return " ".join(plain.split()).strip("'\u2018().,;!#> ")


def read_action(text: object, view: ViewLike) -> int:
    """The one legal action that the text names."""
    if not isinstance(text, str):
        raise NinetyNineError(f'A play is text such as "ace as 11", not {brief(text)}.')
    if len(text) > MAX_TEXT:
        raise NinetyNineError(f"That is too long: an answer has at most {MAX_TEXT:,} characters.")
    if view.legal_actions == (view.rules.exchange,) and re.search(_EXCHANGING, text.lower()):
        return view.legal_actions[0]
    meant = [
        choice for sentence in _answers(text, view.rules) for choice in read_play(sentence, view)
    ]
    distinct = {choice.action: choice for choice in meant}
    if len(distinct) > 1:
        either = " or ".join(map(str, distinct.values()))
        raise NinetyNineError(f"{brief(text)} could mean {either}. Say which.")
    return meant[0].action


def read_play(text: str, view: ViewLike, names: Sequence[str] = ()) -> tuple[Choice, ...]:
    """The legal plays that fit one sentence: several if it leaves something open."""
    if not view.legal_actions:
        raise NinetyNineError(f"It is not the turn of {seat_name(view.seat, names)}.")
    found: dict[int, Choice] = {}
    refusals, typed = [], tidy(text)
    for choice in legal_choices(view):  # the rules' own names, such as "other K"
        exchanges = choice.action == view.rules.exchange and re.search(_EXCHANGING, typed)
        if exchanges or tidy(view.rules.action_name(choice.action)) == typed:
            return (choice,)
    for reading in _readings(typed, view.rules, view.hand):
        try:
            for choice in _choices(reading, view, names):
                found.setdefault(choice.action, choice)
        except NinetyNineError as refusal:
            refusals.append(refusal)
    if found:
        return tuple(found.values())
    if refusals:
        raise refusals[0]
    ace = f' For an Ace, say "ace as {typed}".' * (typed in ("1", "11") and not view.rules.own_deck)
    raise NinetyNineError(f"{brief(text)} is not a card.{ace} {_your_cards(view)}")


def _answers(text: str, rules: Rules) -> list[str]:
    """The sentences that announce a play, and from the first of those on, any that is one."""
    text = re.sub(r":[*\s]*\n\s*", ": ", text.rpartition("</think>")[2])
    sentences = [tidy(part) for part in re.split(r"[\r\n]+|(?<=[.!?])\s|(?=<answer>)", text)]
    sentences = [sentence.removeprefix("- ") for sentence in sentences if sentence]
    announced = [list(_announced(sentence, rules)) for sentence in sentences]
    first = next((number for number, plays in enumerate(announced) if plays), 0)
    bare = [each for each in sentences[first:] if any(map(_is_only_a_play, _readings(each, rules)))]
    if plays := [*itertools.chain(*announced), *bare]:
        return list(dict.fromkeys(plays))
    if len(sentences) < 2:
        return sentences or [text]
    raise NinetyNineError(
        f'{brief(text)} names no play. End with a line such as "Play: ace as 11".'
    )


def _announced(sentence: str, rules: Rules) -> Iterator[str]:
    """The plays that a sentence commits to, as "…, so I'll go with the King" does."""
    for found in re.finditer(_ANSWER, sentence):
        before = sentence[max(found.start() - _MAX_PLAY, 0) : found.start() + 1]
        clause = re.split(r"\b(?:so|but|therefore|hence)\b|;", before)[-1]
        words = found[1] or sentence[found.end() :][: 2 * _MAX_PLAY]
        play = words if re.match(f"{_VERB} ", words) else f"play {words}"
        concludes = re.search(r"\b(?:so|but|therefore|hence)\b", found[0])
        is_doubted = (
            (not concludes and re.search(_DOUBT_BEFORE, clause))
            or re.match(_DOUBT_AFTER, re.sub(_REASON, "", words))
            or (re.search(r"'d\b|would", found[0]) and re.search(r"\b(?:but|if)\b", words))
        )
        if not is_doubted and any(_readings(play, rules)):
            yield play


def _is_only_a_play(reading: _Split) -> bool:
    known = {*_SPELT.values(), *_NAMING, "player", "seat", "low", "high"}
    return all(word in known or word[-1].isdigit() for word in _words(reading.rest))


def _readings(text: str, rules: Rules, hand: Sequence[Card] = ()) -> Iterator[_Split]:
    """ "A" is an Ace or an article, so "I play a 10" is read both ways."""
    lead_in = re.match(_LEAD_IN, text)
    assert lead_in is not None  # all of it is optional
    start = lead_in.end()
    if rules.own_deck:  # a name such as "play two" may begin within the lead-in
        for word in re.finditer(r"\S+", lead_in[0]):
            found = next(_split(text[word.start() :], rules), None)
            if found and (not found.rest or len(found.rest) < len(text) - lead_in.end()):
                start = word.start()
    words = re.sub(_REASON, "", text[start:][: 2 * _MAX_PLAY]).strip("'(), ")
    if len(words) > _MAX_PLAY:
        return
    if not (rules.own_deck and any(_split(words, rules))):
        words = re.sub(r"^(?:the|my|an) ", "", words)
    # Typed alone with an Ace in hand, "a 10" is a slip for "a 11", and must not play a 10.
    is_ace = not lead_in[0] and any(card.rank == "A" for card in hand) and words[2:3].isdigit()
    if words.startswith("a ") and not is_ace:
        yield from _split(words[2:], rules)
    yield from _split(words, rules)


def _split(words: str, rules: Rules) -> Iterator[_Split]:
    """The longest card at the start, if there is one."""
    for end in range(min(len(words), _LONGEST_CARD), 0, -1):
        start, rest = words[:end], words[end:]
        if rest[:1].isalpha() or (start[-1].isdigit() and rest[:1].isdigit()):
            continue  # the middle of a word or a number
        named = rules.card_set.find(start)
        # Spaces do not count within a name, but "1 1" is not an 11.
        if named and not (rules.own_deck and re.search(r"\d \d", start) and " " not in named.name):
            yield _Split(named, rest)
            return


def _choices(reading: _Split, view: ViewLike, names: Sequence[str]) -> list[Choice]:
    rules, named = view.rules, reading.named
    cards = [card for card in view.hand if card in named.cards]
    if not cards:
        name = face(named.cards[0]) if len(named.cards) == 1 else named.name
        raise NinetyNineError(f"You have no {name}. {_your_cards(view)}")
    if view.legal_actions == (rules.exchange,):
        return [choice for choice in legal_choices(view) if choice.card in cards]
    options = [
        own for card in cards for own in options_of(rules, view.total, card, view.plays_owed)
    ]
    choosing = [option for option in options if rules.targets[option.action]]
    words, target = _words(reading.rest), None
    if choosing:
        words, target = _without_target(words, view, names)
    if target is not None:
        options = choosing
        if all(_words(option.label) != words for option in options):  # "choose" may be a label
            words = [word for word in words if word not in _NAMING]
    options = choices_meant(" ".join(words), options, rules)
    if not options:
        raise NinetyNineError(_no_such_option(cards[0], reading.rest, view, names))
    if not any(option.legal for option in options):
        raise NinetyNineError(why_not(rules, options, view.total))
    wanted = {(option.card, option.label) for option in options}
    return [
        choice
        for choice in legal_choices(view)
        if (choice.card, choice.label) in wanted and target in (None, choice.target)
    ]


def _words(text: str) -> list[str]:
    """The words that mean something, with a minus joined to its number."""
    text = re.sub(r"(?<=[a-z])-(?=[a-z])|->|→", " ", in_digits(text))
    text = re.sub(r"(?<=skip)s? the next player", "", text)
    words = [_SPELT.get(word, word) for word in re.findall(r"[^\W\d]+|\d+|[^\w\s,=:()'#]", text)]
    kept = " ".join(word for word in words if word not in _FILLER)
    return re.sub(r"- (?=\d)", "-", kept).split()


def _without_target(
    words: list[str], view: ViewLike, names: Sequence[str]
) -> tuple[list[str], int | None]:
    """Take a player's name or number off the end."""
    others = seats_after(view.seat, view.direction, view.in_hand)
    for start in range(len(words)):
        typed = "".join(words[start:])
        seat = others[0] if typed in ("next", "nextplayer") else _seat_called(typed, names)
        if seat is None:
            continue
        if seat not in others:
            called = seat_name(seat, names if seat < len(names) else ())
            cause = "yourself" if seat == view.seat else f"{called}, who is not in this hand"
            raise NinetyNineError(f"You cannot choose {cause}. Choose {_any_other(view, names)}.")
        return words[:start], seat
    return words, None


def _seat_called(typed: str, names: Sequence[str]) -> int | None:
    if numbered := re.fullmatch(r"(?:player|seat|p)([0-9]+)", typed):
        return int(numbered[1])
    called = seats_called(typed, names)
    return called[0] if len(called) == 1 else None


def seats_called(typed: str, names: Sequence[str]) -> list[int]:
    """The seat with this name or initials, as "nw" for Northwest, or else all that begin so."""
    spelt = ["".join(name.lower().split()) for name in names]
    exact = [seat for seat, name in enumerate(spelt) if typed in (name, initials(name).lower())]
    return exact or [seat for seat, name in enumerate(spelt) if name.startswith(typed)]


def initials(name: str) -> str:
    """A point of the compass in short. Any other name is kept."""
    points = re.fullmatch("(north|south)?(west|east)?", name, re.IGNORECASE)
    return "".join(point[0] for point in points.groups() if point).upper() if points else name


def choices_meant(text: str, options: Sequence[Choice], rules: Rules) -> list[Choice]:
    """Those that fit what was typed after a card, such as "as 11", "minus ten" or nothing."""
    words = _words(text)
    if words in (["low"], ["high"]) and options[0].label:
        end = (min if words == ["low"] else max)(option.total for option in options)
        return [option for option in options if option.total == end]
    exact = [option for option in options if words and _words(option.label) == words]
    return exact or [
        option
        for option in options
        if set(words) <= set(words_of(rules.actions[option.action][1], rules.limit).typed)
    ]


def _no_such_option(card: Card, rest: str, view: ViewLike, names: Sequence[str]) -> str:
    options, typed = options_of(view.rules, view.total, card), brief(rest.strip(" ,=:"))
    if options[0].label:
        return (
            f"{face(card)} is played as {' or '.join(each.label for each in options)}, not {typed}."
        )
    if view.rules.targets[options[0].action]:
        return f"{face(card)} is played to {_any_other(view, names)}, not {typed}."
    return f"{face(card)} has no choice to make, so {typed} means nothing. Name the card alone."


def _your_cards(view: ViewLike) -> str:
    return f"Your cards are {listed(map(face, view.hand))}."


def _any_other(view: ViewLike, names: Sequence[str]) -> str:
    others = seats_after(view.seat, view.direction, view.in_hand)
    return " or ".join(seat_name(other, names) for other in others)
