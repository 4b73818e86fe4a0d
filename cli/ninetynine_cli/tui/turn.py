"""Your side of a turn: the card you point at, a question about it, and the prompt's words."""

from dataclasses import dataclass

from rich.text import Text

from ninetynine_cli.session.controller import Controller, Phase
from ninetynine_cli.session.hints import Hint
from ninetynine_cli.session.narration import (
    OpenQuestion,
    choice_words,
    listed,
    loss_summary,
    owed_words,
    question_between,
)
from ninetynine_cli.session.record import Promotion
from ninetynine_cli.session.setup import YOU
from ninetynine_cli.tui.palette import palette
from ninetynine_env.games.choices import Choice, why_not
from ninetynine_env.games.parse import seats_called
from ninetynine_env.rendering.table import TableState
from ninetynine_env.rules.cards import Card, card_key


@dataclass
class Turn:
    """Lasts until the next card is played. Its methods return a play once one is settled."""

    table: TableState
    seat: int
    legal: tuple[Choice, ...] = ()  # none unless the turn is yours
    place: int = 0
    question: OpenQuestion | None = None
    button: int = 0
    typed: str = ""  # the start of an answer
    remark: str = ""
    hint: Hint | None = None
    awaits_hint: bool = False

    def __post_init__(self) -> None:
        cards = {choice.card for choice in self.legal}
        places = [place for place, card in enumerate(self.hand) if card in cards]
        self.place = min(places, key=lambda place: abs(place - self.place), default=self.place)

    @property
    def hand(self) -> tuple[Card | None, ...]:
        return self.table.hands[self.seat]

    @property
    def answers(self) -> list[str]:
        return [] if self.question is None else list(self.question.answers)

    @property
    def aimed_at(self) -> int | None:
        if self.question is None or not self.question.asks_whom:
            return None
        return self.question.answers[self.answers[self.button]][0].target

    @property
    def hinted_button(self) -> int | None:
        if self.question is not None and self.hint is not None:
            for number, choices in enumerate(self.question.answers.values()):
                if any(choice.action == self.hint.best.action for choice in choices):
                    return number
        return None

    def pick(self, place: int) -> Choice | None:
        card, table = self.hand[place], self.table
        assert card is not None
        self.take_back()
        self.place = place
        if choices := tuple(choice for choice in self.legal if choice.card == card):
            return self._narrow(choices)
        self.remark = why_not(table.rules, table.options(card), table.total)
        return None

    def pick_rank(self, rank: str) -> Choice | None:
        """Of two cards that play alike, the one pointed at. Of two that do not, it asks."""
        hand = self.hand
        places = [place for place, card in enumerate(hand) if card and card.rank == rank]
        if not places:
            self.remark = f"You have no {rank}."
            return None
        places.sort(key=lambda place: place != self.place)
        choices: dict[int, Choice] = {}
        for place in places:
            choices = {
                each.action: each for each in self.legal if each.card == hand[place]
            } | choices
        cards = {choice.card for choice in choices.values()}
        if len(cards) < 2:
            return self.pick(next((place for place in places if hand[place] in cards), places[0]))
        self.take_back()
        return self._narrow(tuple(each for each in self.legal if each in choices.values()))

    def type_card(self, letter: str) -> Choice | None:
        """In a deck of one's own: a number as it is typed, or a name by its first letter.

        It only points at the card while another name of the deck begins alike.
        """
        names = {card: card_key(card.rank) for card in self.table.rules.deck}
        goes_on = letter.isdigit() and any(
            own.startswith(self.typed + letter) for own in names.values()
        )
        typed = self.typed * goes_on + letter
        fitting = [card for card, name in names.items() if name.startswith(typed)]
        held = sorted(
            (card for card in fitting if card in self.hand), key=lambda own: len(own.rank)
        )
        if len(fitting) == 1 and held and (typed == names[held[0]] or not typed[-1].isdigit()):
            return self.pick(self.hand.index(held[0]))
        self.typed, self.remark = (
            typed,
            "" if held else f"You have no card that begins with {typed}.",
        )
        if held:
            self.place = self.hand.index(held[0])
        return None

    def answer(self, button: int) -> Choice | None:
        assert self.question is not None
        return self._narrow(self.question.answers[self.answers[button]])

    def type_number(self, letter: str) -> list[int]:
        """The answers that begin with what has been typed, shortest first."""
        self.typed += letter
        answers = self.answers
        found = [
            number
            for number, label in enumerate(answers)
            if label.startswith((self.typed, f"+{self.typed}"))
        ]
        if not found:
            self.typed = ""
        return sorted(found, key=lambda number: len(answers[number]))

    def button_of_suit(self, letter: str) -> int | None:
        """Where the question is which card, the answer whose suit has this initial."""
        if self.question is None or self.question.link:
            return None
        suits = [choices[0].card.suit.lower() for choices in self.question.answers.values()]
        return suits.index(letter) if letter and letter in suits else None

    def type_name(self, typed: str) -> None:
        """It only points: letters still to come must not be taken for cards."""
        self.typed = typed
        if typed and (called := seats_called(typed, self.answers)):
            self.button = called[0]

    @property
    def name_is_unclear(self) -> bool:
        asks_whom = self.question is not None and self.question.asks_whom
        return asks_whom and bool(self.typed) and len(seats_called(self.typed, self.answers)) != 1

    def show_hint(self, hint: Hint) -> None:
        self.hint = hint
        if self.hinted_button is None:
            self.take_back()
            self.place = self.hand.index(hint.best.card)
        else:
            self.button, self.typed, self.remark = self.hinted_button, "", ""

    def take_back(self) -> None:
        self.question, self.button, self.typed, self.remark = None, 0, "", ""

    def _narrow(self, choices: tuple[Choice, ...]) -> Choice | None:
        if len(choices) == 1:
            return choices[0]
        self.question, self.typed, self.remark = question_between(choices, self.table), "", ""
        self.button = self.hinted_button or 0
        return None


def prompt_words(controller: Controller, turn: Turn, promotion: Promotion | None) -> Text:
    phase, table, loud = controller.phase, turn.table, f"bold {palette.gold}"
    name = table.names[turn.seat]
    if phase is Phase.GAME_OVER:
        result = Text(controller.log[-1].words, loud)
        if promotion is not None:
            return _lines(result, Text(promotion.words))
        return _lines(result, Text(loss_summary(table)[0])) if table.has_news else result
    if turn.remark:
        return Text(turn.remark, loud)
    if turn.question is not None:
        return _question(turn.question, turn)
    if phase is Phase.COVERED:
        return _lines(
            Text(f"Pass the keyboard to {name}.", loud), Text("Everyone else, look away.")
        )
    if phase is Phase.YOUR_TURN:
        yours = f"Your turn{f', {name}' * controller.is_shared}. {owed_words(table, YOU)}"
        return _lines(Text(yours.strip(), "bold"), _aside(controller, turn))
    if table.has_news:
        return Text("\n".join(loss_summary(table)), "bold")
    thinking = Text(f"{table.names[table.to_play or 0]} is thinking…", palette.faint)
    sitting_out = (
        not (controller.watching or controller.is_shared) and turn.seat not in table.in_hand
    )
    return _lines(thinking, Text("You sit out the rest of this hand." * sitting_out))


def _aside(controller: Controller, turn: Turn) -> Text:
    if turn.hint is not None:
        return Text(f"★ {choice_words(turn.table, turn.hint.best)}", palette.gold)
    if turn.table.must_exchange(turn.seat):
        return Text("Your cards are all dead. Play any, to exchange them.", palette.gold)
    if turn.table.has_news:
        return Text(loss_summary(turn.table)[0], palette.alarm)
    how = "Click a card, or use ← → and Enter."
    return Text(how * (not controller.you_have_played), palette.faint)


def _question(question: OpenQuestion, turn: Turn) -> Text:
    if question.asks_whom:
        asked = f"Play {question.settled} to {turn.answers[turn.button]}?"
        aside = "Click a player, or type a name and Enter."
        if turn.typed:
            aside = f"Typed: {turn.typed}" + ", which is no one player" * turn.name_is_unclear
    else:
        start = f"{question.settled} as " * bool(question.link)
        asked = f"Play {start}{listed(turn.answers, 'or')}?"
        totals = dict.fromkeys(str(one.total) for each in question.answers.values() for one in each)
        aside = f"That makes {listed(list(totals), 'or')}. Escape takes it back."
    return _lines(Text(asked, "bold"), Text(aside, palette.faint))


def _lines(first: Text, second: Text) -> Text:
    return Text.assemble(first, "\n", second)
