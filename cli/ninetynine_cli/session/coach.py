"""Why one play beats another, in words. The play-outs say what is better, and the cards say why."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

from ninetynine_agents.search.odds import PlayOdds
from ninetynine_agents.search.verdict import Verdict, is_close
from ninetynine_cli.session.narration import as_object, lives_words
from ninetynine_env.core.limits import MAX_FACED
from ninetynine_env.games.choices import Choice, face, legal_choices, play_name
from ninetynine_env.games.view import View, view_from
from ninetynine_env.rules.options import least_room, profile_of
from ninetynine_env.rules.penalties import lives_in_words

_OFTEN_STUCK = 0.05
_WORTH_SAYING = 0.005
_NEAR = 0.8  # of the limit
_PICTURES = {"A": "Ace", "J": "Jack", "Q": "Queen", "K": "King"}


class Habit(Enum):
    """What the worse play is a case of."""

    CARELESS = "making totals that cost lives"
    TIMID = "passing up chances to trap the next player"
    WASTEFUL = "spending escapes too early"
    WRONG_ESCAPE = "spending the better of two escapes"
    MISERLY = "holding on to an escape when it was time to use it"
    HOARDING = "keeping high cards for too long"
    RECKLESS = "pushing the total up too fast"
    GENTLE = "leaving the others too much room"
    WRONG_TARGET = "giving the turn to the wrong player"
    OTHER = "misjudging who plays next"


class Reason(NamedTuple):
    words: str  # whole sentences
    habit: Habit | None = None


def reason_for(verdict: Verdict, names: Sequence[str], rival: int | None = None) -> Reason:
    """Why the best play beats the action `rival`, or else the runner-up."""
    best, *others = verdict.odds
    if not others:
        return Reason("You have no other play.")
    # Where the runner-up is as good, what is worth saying is what sets both above the rest.
    other = next((play for play in others if not is_close(play)), others[0])
    other = other if rival is None else verdict.odds_of(rival)
    view = view_from(verdict.position.view)
    choices = {choice.action: choice for choice in legal_choices(view)}
    both = _Comparison(verdict, view, names, other, choices[best.action], choices[other.action])
    if is_close(other):
        return Reason(f"The {both.play(both.worse)} does about as well.")
    return both.penalty() or both.trap() or both.escape() or both.high_card() or both.plainly()


@dataclass(frozen=True)
class _Comparison:
    """Each kind of reason gives None where it does not apply."""

    verdict: Verdict
    view: View
    names: Sequence[str]
    odds: PlayOdds  # of the worse play
    better: Choice
    worse: Choice

    def penalty(self) -> Reason | None:
        (paid, taken), (would_pay, would_take) = self._costs(self.better), self._costs(self.worse)
        if would_pay > paid:
            made = f"The {self.play(self.worse)} would make {self.worse.total}"
            return Reason(f"{made}, which costs you {lives_in_words(would_pay)}.", Habit.CARELESS)
        if taken > would_take:
            made = f"The {self.play(self.better)} makes {self.better.total}"
            return Reason(f"{made}, which costs the others {lives_in_words(taken)}.", Habit.TIMID)
        return None

    def trap(self) -> Reason | None:
        best = self.verdict.odds[0]
        if best.next_stuck < self.odds.next_stuck + _OFTEN_STUCK:
            return None
        who = as_object(self.names[self.verdict.stuck_seats[best.action]])
        words = f"The {self.play(self.better)} leaves {who} facing {self.better.total}"
        words += f", and stuck {_how_often(best.next_stuck)}."
        if self._is_escape(self.better) and self._escapes > 1:
            words += " You still have an escape after it."
        return Reason(words, Habit.TIMID)

    def escape(self) -> Reason | None:
        rules, limit, total = self.view.rules, self.view.rules.limit, self.view.total
        played, kept = self._card(self.better), self._card(self.worse)
        if played == kept or not (self._is_escape(self.better) or self._is_escape(self.worse)):
            return None
        if not self._is_escape(self.worse):
            other = f"The {self.play(self.worse)} would make {self.worse.total}."
            return Reason(f"Use the {played} now. {other} {self._outcome}", Habit.MISERLY)
        if self._is_escape(self.better):
            option = rules.actions[self.worse.action][1]
            why = "Both are escapes."
            if total < limit and profile_of(option, limit).reaches_limit:
                why = f"The {kept} can make {limit} from any total, so it can wait."
            words = f"Keep the {kept} and spend the {played}. {why} {self._outcome}"
            return Reason(words, Habit.WRONG_ESCAPE)
        own = "your only escape" if self._escapes == 1 else f"one of your {self._escapes} escapes"
        why = f"It is {own}, and only an escape can be played at {limit}."
        if total >= _NEAR * limit:
            why = f"The total is near {limit} and it is {own}."
        return Reason(f"Keep the {kept}. {why}", Habit.WASTEFUL)

    def high_card(self) -> Reason | None:
        rules = self.view.rules
        needed, spared = (
            least_room(rules.kind_of(own.action).options, rules.limit)
            for own in (self.better, self.worse)
        )
        if not spared < needed < MAX_FACED:
            return None
        words = f"Play the {self._card(self.better)} while it fits. Above {rules.limit - needed} "
        words += f"it will not, and the {self._card(self.worse)} needs less room."
        return Reason(words, Habit.HOARDING)

    def plainly(self) -> Reason:
        better, worse, lives = self.better, self.worse, self.view.lives
        if better.total != worse.total:
            is_lower = better.total < worse.total
            words = f"Make it {better.total}. The {self.play(worse)} would make {worse.total}"
            words += ", and you hold no escape." if is_lower and not self._escapes else "."
            return Reason(f"{words} {self._outcome}", Habit.RECKLESS if is_lower else Habit.GENTLE)
        if better.target is not None and worse.target not in (None, better.target):
            words = f"Give the turn to {self.names[better.target]}, who has "
            words += f"{lives_words(lives[better.target])} left. {self._outcome}"
            return Reason(words, Habit.WRONG_TARGET)
        words = f"The {self.play(worse)} also makes {worse.total}. {self._outcome}"
        return Reason(words, Habit.OTHER)

    def play(self, choice: Choice) -> str:
        return play_name(self._card(choice), choice.label, choice.target, self.names)

    @property
    def _outcome(self) -> str:
        if self.odds.gap > _WORTH_SAYING:
            return "This way you get through the hand more often."
        if self.odds.gap < -_WORTH_SAYING:
            return "This way risks the hand more, but wins more games."
        return "This way wins more games."

    @property
    def _escapes(self) -> int:
        return sum(map(self.view.rules.is_escape, self.view.hand))

    def _is_escape(self, choice: Choice) -> bool:
        return self.view.rules.is_escape(choice.card)

    def _card(self, choice: Choice) -> str:
        """With its suit only if that matters."""
        rules, card = self.view.rules, choice.card
        if rules.actions_of(card) != rules.actions_of(card.rank):
            return face(card)
        return card.rank if rules.own_deck else _PICTURES.get(card.rank, card.rank)

    def _costs(self, choice: Choice) -> tuple[int, int]:
        """The lives that its total costs you, and each other player."""
        due = [
            cost for *_, cost in self.view.rules.penalties_between(self.view.total, choice.total)
        ]
        return sum(cost.mover for cost in due), sum(cost.others for cost in due)


def _how_often(chance: float) -> str:
    if chance >= 0.95:
        return "almost every time"
    if chance < 0.15:
        return f"about 1 time in {round(1 / chance)}"
    return f"about {int(10 * chance + 0.5)} times in 10"


def size_of(cost: float) -> int:
    """From 0 to 2."""
    return (cost >= 0.03) + (cost >= 0.08)


def how_much(cost: float) -> str:
    """A loss in the chance of winning the game."""
    if cost < 0.01:
        return "It mattered only a little."
    if cost > 0.5:
        return "It threw the game away more often than not."
    games = round(1 / cost) if cost > 0.1 else 5 * round(1 / cost / 5)
    size = ("a little", "a fair bit", "a lot")[size_of(cost)]
    return f"It mattered {size}: about 1 game in {games}."
