"""A game in words: the log, the questions about a play, and the help."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from ninetynine_cli.session.setup import YOU
from ninetynine_env.core.limits import FIRST_OF_TWO
from ninetynine_env.games.choices import (
    Choice,
    face,
    option_label,
    penalties_in_words,
    play_name,
    seats_after,
)
from ninetynine_env.rendering.table import TableState
from ninetynine_env.rules.cards import Card
from ninetynine_env.rules.cards import listed as cards_listed
from ninetynine_env.rules.effects import Words
from ninetynine_env.rules.options import profile_of, words_of
from ninetynine_env.rules.penalties import lives_in_words
from ninetynine_env.rules.rules import Rules

_MOST_NAMED = 3


@dataclass(frozen=True)
class Line:
    kind: Literal["deal", "play", "note", "loss", "result", "trouble", "since"]
    words: str
    total: int | None = None  # after a play


def deal_line(table: TableState) -> Line:
    assert table.to_play is not None
    leader = table.names[table.to_play]
    leads = _does(leader, "leads")
    if table.rules.lead == "rotate" and table.hand_number > 1:
        leads = f"The lead passes to {as_object(leader)}"
    start = f" The total starts at {table.total}." * bool(table.total or table.turned_up)
    if table.turned_up:
        start = f" Turned up: {cards_words(table.turned_up)}.{start}"
    return Line("deal", f"Hand {table.hand_number}.{start} {leads}.")


def since_line(news_from: int) -> Line:
    """The heading of what a person may have missed."""
    return Line("since", "Since your last turn:" if news_from else "So far:")


def cards_words(cards: Iterable[Card | None]) -> str:
    return cards_listed(map(face, cards))


def choice_words(table: TableState, choice: Choice) -> str:
    """As in "A♠ as 11" and "5♦ to West"."""
    return choice.words([as_object(name) for name in table.names])


def move_lines(after: TableState) -> list[Line]:
    """The move that led to this table, and all that came of it."""
    move = after.move
    assert move is not None
    name = after.names[move.seat]
    if move.action is None:
        lines = [Line("play", f"{_does(name, 'makes')} an illegal play", move.total)]
    else:
        label, objects = option_label(after.rules, move.action), map(as_object, after.names)
        played = play_name(face(move.card), label, move.target, list(objects))
        words = f"{_does(name, 'plays')} {played}"
        if move.exchanged:
            words = f"{_does(name, 'exchanges')} {cards_words(move.exchanged)}"
        lines = [Line("play", words, move.total)]
        notes = [
            *["It stands in for an illegal play."] * move.illegal,
            *_news(after, move.action),
            *[owed_words(after)] * (after.plays_owed == FIRST_OF_TWO),
            *["The pile is shuffled into a new stock."] * move.reshuffled,
        ]
        lines += [Line("note", words) for words in notes]
        lines += [Line("loss", words) for words in penalty_words(after)]
    return lines + [Line("loss", " ".join(_loss(after, loser))) for loser in move.lost_lives]


def _news(after: TableState, action: int) -> list[str]:
    """Of the turn, which the first of two plays leaves alone."""
    move, option = after.move, after.rules.actions[action][1]
    assert move is not None
    if after.opened_two:
        return []
    # A hand's end is shown with the direction from before its last play.
    direction = after.direction * (-1 if after.hand_over and option.reverse else 1)
    seats = list({*after.in_hand, *move.lost_lives, *move.gone_out})
    who = _does(after.names[seats_after(move.seat, direction, seats)[0]], "is")
    return [own.format(next_player_is=who) for own in action_words(after.rules, action).news]


def owed_words(table: TableState, name: str = "") -> str:
    """Empty unless the seat to play owes plays."""
    if not table.plays_owed or table.to_play is None:
        return ""
    plays = "two plays" if table.plays_owed == FIRST_OF_TWO else "one more play"
    return f"{_does(name or table.names[table.to_play], 'owes')} {plays}."


def penalty_words(after: TableState) -> list[str]:
    """What the total that the latest play made has cost, a sentence for each point."""
    move, rules = after.move, after.rules
    if move is None or move.action is None:
        return []
    before = after.plays[-2].total if after.plays[1:] else after.start
    said = [f"{own[0].upper()}{own[1:]}." for own in penalties_in_words(rules, before, move.total)]
    for loss in move.penalties:
        name, left = after.names[loss.seat], after.lives[loss.seat]
        if loss.cards:
            said.append(f"{_does(name, 'is')} out, with {cards_words(loss.cards)}.")
        else:
            stands = "" if loss.seat in move.lost_lives else f": {left} left"
            said.append(f"{_does(name, 'loses')} {lives_in_words(loss.lives)}{stands}.")
    return said


def loss_summary(after: TableState) -> tuple[str, str]:
    """Who has just been stuck, and what it cost them, in two short sentences."""
    stuck = after.just_stuck
    if not stuck:
        cause, *costs = penalty_words(after)
        return cause, " ".join(costs[-1:])
    if len(stuck) == 1:
        return _loss(after, stuck[0])
    out = [seat for seat in stuck if not after.lives[seat]]
    lives = lives_in_words(after.rules.stuck_costs)
    cost = f"Each loses {lives}."
    if len(out) == len(stuck):
        cost = "Each is out."
    elif out:
        cost = f"Each loses {lives}, and {_who_is(after, out)} out."
    who = _who_is(after, stuck)
    return f"{who[0].upper()}{who[1:]} stuck at {after.total}.", cost


def result_line(
    table: TableState, winner: int | None, truncated: bool, people: Sequence[int]
) -> Line:
    human = people[0] if len(people) == 1 else None
    place = None if human is None else table.place_of(human)
    if winner is not None:
        words = f"{_does(table.names[winner], 'wins')} with {lives_words(table.lives[winner])} left"
        words += "!" if place in (None, 1) else f". You are {place_words(table, human)}."
    elif truncated:
        words = f"Nobody wins: the game reached {table.rules.max_moves:,} moves."
    elif place is not None:
        words = f"You are out of lives, {place_words(table, human)}."
    elif people and not any(table.lives[seat] for seat in people):
        words = "Every person is out, and only bots are left."
    else:
        words = "The game stops here, with no winner yet."
    return Line("result", words)


def lives_words(lives: int) -> str:
    return "1 life" if lives == 1 else f"{lives} lives"


def ordinal(place: int) -> str:
    return str(place) + {1: "st", 2: "nd", 3: "rd"}.get(place, "th")


def place_words(table: TableState, seat: int | None) -> str:
    place = None if seat is None else table.place_of(seat)
    return "" if place is None else f"{ordinal(place)} of {len(table.names)}"


def listed(words: Sequence[str], last: str) -> str:
    """As in "West, North or East"."""
    return f" {last} ".join(filter(None, (", ".join(words[:-1]), words[-1])))


def _loss(after: TableState, loser: int) -> tuple[str, str]:
    name, cards = after.names[loser], cards_words(after.hands[loser])
    cause = f"{_does(name, 'is')} stuck at {after.total} with {cards}."
    if after.move is not None and after.move.action is None and after.move.seat == loser:
        cause = f"{_does(name, 'forfeits')} the hand with {cards}."
    if not after.lives[loser]:
        return cause, f"{_does(name, 'is')} out."
    sits_out = "" if after.hand_over else f" and sit{'s' * (name != YOU)} out"
    lives = lives_in_words(after.rules.stuck_costs)
    return cause, f"{_does(name, 'loses')} {lives}{sits_out}: {after.lives[loser]} left."


def _who_is(table: TableState, seats: Sequence[int]) -> str:
    names = [as_object(table.names[seat]) for seat in seats]
    if len(names) > _MOST_NAMED:
        names = ["you", f"{len(names) - 1} others"] if "you" in names else [f"{len(names)} players"]
    return f"{listed(names, 'and')} {'are' if len(seats) > 1 or names == ['you'] else 'is'}"


def _does(name: str, verb: str) -> str:
    """As in "You play" and "North plays"."""
    if name != YOU:
        return f"{name} {verb}"
    return f"{YOU} {'are' if verb == 'is' else verb.removesuffix('s')}"


def as_object(name: str) -> str:
    return "you" if name == YOU else name


@dataclass(frozen=True)
class OpenQuestion:
    settled: str  # the part of the play that is agreed, as in "A♠"
    link: str  # the word between that and an answer
    answers: dict[str, tuple[Choice, ...]]  # each with the plays that it leaves

    @property
    def asks_whom(self) -> bool:
        return self.link == "to"


def question_between(choices: tuple[Choice, ...], table: TableState) -> OpenQuestion:
    first = choices[0]
    if any(choice.card != first.card for choice in choices):
        settled, link, labels = first.card.rank, "", [face(choice.card) for choice in choices]
    elif any(choice.label != first.label for choice in choices):
        settled, link, labels = face(first.card), "as", [choice.label for choice in choices]
    else:
        settled, link = play_name(face(first.card), first.label, None), "to"
        labels = [table.names[choice.target] for choice in choices if choice.target is not None]
    answers: dict[str, tuple[Choice, ...]] = {}
    for label, choice in zip(labels, choices, strict=True):
        answers[label] = (*answers.get(label, ()), choice)
    return OpenQuestion(settled, link, answers)


_SHORTER = {
    " or ": "/",
    "play 2": "pl 2",
    "reverse": "rev",
    "choose": "pick",
    "to ": "=",
    "pass": "+0",
    " ": "",
}


def action_words(rules: Rules, action: int) -> Words:
    return words_of(rules.actions[action][1], rules.limit)


def card_effect(rules: Rules, card: Card, width: int) -> str:
    """As in "reverse", "to 99" or "1 or 11", shortened until it fits."""
    options = rules.kind_of(rules.actions_of(card)[0]).options
    effects = [words_of(option, rules.limit).face for option in options]
    signs, numbers = sorted(own[0] for own in effects), [own[1:] for own in effects]
    if len(effects) > 1 and all(map(str.isdigit, numbers)):
        if signs == ["+", "−"] and numbers[0] == numbers[1]:
            effects = [f"±{numbers[0]}"]
        elif set(signs) == {"+"}:
            effects = numbers
    return shortened(" or ".join(effects), width)


def shortened(effect: str, width: int) -> str:
    for long, short in _SHORTER.items():
        if len(effect) > width:
            effect = effect.replace(long, short)
    return effect if len(effect) <= width else "…"  # never half a number


def rule_notes(rules: Rules) -> list[str]:
    """The point on which tellings of the game differ most."""
    kings = [profile_of(option, rules.limit) for rank, option in rules.actions if rank == "K"]
    if not any(king.reaches_limit and king.least_room == 0 for king in kings):
        return []
    return [
        f"A King may be played when the total is already {rules.limit}. Some families forbid "
        "that: it is the house rule strict-king."
    ]


def tips(rules: Rules) -> list[str]:
    advice = ["Spend high cards early, while they still fit."]
    if rules.escapes:
        advice += [
            f"Keep your escapes: only they can be played at {rules.limit}.",
            f"Take the total to {rules.limit} when you hold more escapes than the next player is "
            "likely to.",
            "The fewer escapes are unseen, the likelier the next player is to be stuck.",
        ]
    if any(map(rules.is_dead, rules.deck)):
        advice.append(
            "Dead cards stay in a hand, so a player who has drawn some has fewer to play."
        )
    if any(cost.others for _, cost in rules.landing):
        advice.append(
            "Do not leave the next player one card short of a total that costs you lives."
        )
    return advice
