"""One game on the screen: drawing it, pacing the bots, and taking your plays."""

import asyncio
from collections.abc import Callable, Hashable
from functools import partial
from time import monotonic

from rich.text import Text
from textual import events, work
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.message import Message
from textual.widgets import Static

from ninetynine_cli.session.controller import Controller, Phase
from ninetynine_cli.session.hints import hint_for
from ninetynine_cli.session.narration import Line, since_line
from ninetynine_cli.session.record import Promotion
from ninetynine_cli.session.setup import SPEEDS
from ninetynine_cli.tui.app import in_background
from ninetynine_cli.tui.drawing import Picture
from ninetynine_cli.tui.felt import Felt
from ninetynine_cli.tui.turn import Turn, prompt_words
from ninetynine_cli.tui.widgets import (
    Notice,
    PlayLog,
    Prompt,
    costs_panel,
    counter_panel,
    odds_panel,
    panel,
)
from ninetynine_env.games.choices import Choice
from ninetynine_env.rules.cards import JOKER, RANKS, card_key

QUIET_SECONDS = 0.4


class RepeatGuard:
    """After a play, input is ignored for a moment, and for as long as one input keeps repeating.

    A bot can answer within a millisecond, so the turn alone would not stop a second card.
    """

    def __init__(self) -> None:
        self._quiet_until = 0.0
        self._latest: Hashable = None

    def hush(self) -> None:
        self._quiet_until = monotonic() + QUIET_SECONDS

    def allows(self, source: Hashable) -> bool:
        quiet = monotonic() < self._quiet_until
        if quiet and source == self._latest:
            self.hush()
        self._latest = source
        return not quiet


# Many programs quit on Q, so the screen asks what that key meant.
_RANK_KEYS = {rank.lower(): rank for rank in RANKS if rank != "Q"}
_RANK_KEYS |= {"t": "10", "0": "10", "o": JOKER.rank}
_COMMAND_KEYS = "hcnslq?"
GETTING_READY = "Getting ready…"
_TICK = 0.05  # how soon a change of speed is felt
SECOND_DIGIT = 0.7  # seconds in which a typed 1 may still become 11
_PLAYS_PER_PAUSE = 3  # a lost life stays in view for this long
_FLIGHT_SHARE, _LONGEST_FLIGHT = 0.6, 0.45  # of the pause between plays; seconds


class GameView(Horizontal, can_focus=True):
    class Moved(Message):
        """A card was played."""

    def __init__(self, controller: Controller, speed: str, counter: bool) -> None:
        super().__init__()
        self.controller, self.speed, self.counter = controller, speed, counter
        self.turn = Turn(controller.table, controller.seat, remark=GETTING_READY)  # until `begin`
        self.promotion: Promotion | None = None
        self.coaching = ""  # once the game is over
        self._held = self._hurrying = False  # the bots wait; they do not pause at all
        self._guard = RepeatGuard()
        self._spelling = RepeatGuard()  # the rest of "king" or "7h" is not a command

    def compose(self) -> ComposeResult:
        with Vertical(id="cloth"):
            yield Felt()
            yield Prompt()
        with Vertical(id="side"):
            yield Notice()
            yield panel("coach", "Coach")
            yield panel("odds", "Hint")
            yield panel("costs", "Totals that cost lives")
            yield panel("counter", "Escapes not yet seen")
            yield PlayLog()

    def begin(self, controller: Controller) -> None:
        self.controller, self.promotion, self.coaching = controller, None, ""
        self._held = self._hurrying = False
        self._went_on(played=False)
        self._run_computers()

    def draw(self, flight_seconds: float = 0) -> None:
        controller, turn = self.controller, self.turn
        table, hint, over = turn.table, turn.hint, controller.phase is Phase.GAME_OVER
        picture = Picture(
            table,
            controller.seats,
            turn.seat,
            marked=(turn.seat, turn.place) if turn.legal else None,
            starred=None if hint is None else hint.best.card,
            aimed_at=turn.aimed_at,
            banner="WIN!" if controller.won else "OUT" * (over and controller.you_are_out),
            theme=self.app.theme,
        )
        self.query_one(Felt).show(picture, flight_seconds)
        words = prompt_words(controller, turn, self.promotion)
        self.query_one(Prompt).show(words, list(self._buttons()), turn.button)
        self.query_one(PlayLog).show(self._log(), table.rules.limit)
        _, coach, odds, costs, counter = self.query(".panel").results(Static)
        coach.display = bool(self.coaching)
        if coach.display:
            coach.update(Text(self.coaching))
        costs.display = bool(table.rules.landing or table.rules.passing) and not (hint or over)
        if costs.display:
            costs.update(costs_panel(table.rules))
        odds.display, counter.display = hint is not None, self.counter
        if hint is not None:
            odds.update(odds_panel(table, hint.chances, hint.best, "★ Best", hint.reason.words))
        if self.counter:
            counter.update(counter_panel(table))

    def _log(self) -> list[Line]:
        controller = self.controller
        log, news = controller.log, controller.news_from
        is_due = controller.is_shared and controller.phase in (Phase.COVERED, Phase.YOUR_TURN)
        return (
            [*log[:news], since_line(news), *log[news:]] if is_due and 0 < news < len(log) else log
        )

    def give_hint(self) -> None:
        if self.turn.legal:
            self.turn.awaits_hint, self.turn.remark = True, "Working out the odds…"
            self.draw()
            self._find_hint(self.turn)

    def play_rank(self, rank: str) -> None:
        self._play(self.turn.pick_rank(rank))
        self.draw()

    def on_key(self, event: events.Key) -> None:
        key, letter = event.key, (event.character or "").lower()
        turn, controller = self.turn, self.controller
        asks_whom = turn.question is not None and turn.question.asks_whom
        if key in ("left", "right"):
            self._point(1 if key == "right" else -1)
        elif key == "escape":
            turn.take_back()
        elif key == "space" and controller.watching and controller.phase is not Phase.GAME_OVER:
            self._held = not self._held
            turn.remark = "Paused. Press Space to go on." * self._held
        elif asks_whom and (letter.isalnum() or key == "backspace"):
            turn.type_name(turn.typed[:-1] if key == "backspace" else (turn.typed + letter)[:12])
        elif key in ("enter", "space"):
            self._confirm(key)
        elif turn.question is not None and letter and letter in "+-0123456789":
            self._type_number(letter)
        elif (button := turn.button_of_suit(letter)) is not None:
            self._answer(button)
        elif letter.isalpha() and not self._spelling.allows("letter"):
            pass
        elif self._is_for_own_card(letter):
            self._spelling.hush()
            if self._may_play(letter):
                self._play(turn.type_card(letter))
        elif letter in _RANK_KEYS and not turn.table.rules.own_deck:
            self._spelling.hush()
            if self._may_play(letter):
                self.play_rank(_RANK_KEYS[letter])
        elif letter == "1" and turn.legal and not turn.table.rules.own_deck:
            turn.remark = "Press A for an Ace, and T or 0 for a 10."
        else:
            # This key may open something, and keys sent with it were meant for that.
            self._guard.hush()
            return
        event.stop()
        self.draw()

    def _is_for_own_card(self, letter: str) -> bool:
        names = (card_key(name) for name, _, _ in self.turn.table.rules.own_deck)
        is_free = (
            letter.strip()
            and letter not in _COMMAND_KEYS
            and self.controller.phase is not Phase.GAME_OVER
        )
        return bool(is_free) and any(
            name[0] == letter or (letter.isdigit() and letter in name) for name in names
        )

    def on_focus(self) -> None:
        self._guard.hush()  # the Enter that closed a dialog may come twice

    def on_felt_card_pointed(self, event: Felt.CardPointed) -> None:
        if event.clicked and self._may_play(event.place):
            self._play(self.turn.pick(event.place))
        elif self.turn.question is None:
            self.turn.place = event.place
        self.draw()

    def on_felt_seat_clicked(self, event: Felt.SeatClicked) -> None:
        name = self.turn.table.names[event.seat]
        if self.turn.aimed_at is not None and name in self.turn.answers:
            self._press(self.turn.answers.index(name), "seat")

    def on_prompt_pressed(self, event: Prompt.Pressed) -> None:
        self._press(event.number, "button")

    def _buttons(self) -> dict[str, Callable[[], object]]:
        controller = self.controller
        if controller.phase is Phase.GAME_OVER:
            wishes = {"Rematch": "new_game", "Review": "review", "Quit": "app.quit"}
            if self.promotion is not None:
                wishes = {f"Try {self.promotion.level}": "next_level"} | wishes
            buttons: dict[str, Callable[[], object]] = {}
            if controller.can_watch_on:
                buttons["See who wins"] = self._watch_on
            for label, action in wishes.items():
                buttons[label] = partial(self.screen.call_later, self.screen.run_action, action)
            return buttons
        if controller.watching:
            return {} if self._hurrying else {"Skip to the end": self._hurry}
        if controller.phase is Phase.HAND_OVER:
            return {"Next hand": self._deal}
        if controller.phase is Phase.COVERED:
            return {"Show my cards": self._show_cards}
        return {label: partial(self._answer, n) for n, label in enumerate(self.turn.answers)}

    def _point(self, step: int) -> None:
        turn = self.turn
        if buttons := self._buttons():
            turn.button, turn.typed = (turn.button + step) % len(buttons), ""
        elif turn.legal:
            turn.place, turn.remark = (turn.place + step) % turn.table.rules.hand_size, ""

    def _confirm(self, key: str) -> None:
        turn = self.turn
        if turn.awaits_hint or turn.name_is_unclear:  # what is pointed at is not what is meant
            return
        if self._buttons():
            self._press(turn.button, key)
        elif self._may_play(key):
            self._play(turn.pick(turn.place))

    def _may_play(self, source: Hashable) -> bool:
        if not self._guard.allows(source):
            return False
        if self.controller.phase is Phase.COMPUTER_TURN:
            self._guard.hush()  # an impatient stream of clicks must not run into your turn
        return bool(self.turn.legal)

    def _type_number(self, letter: str) -> None:
        turn = self.turn
        found, typed = turn.type_number(letter), turn.typed

        def settle() -> None:
            if turn is self.turn and turn.typed == typed and self.screen.is_active:
                self._answer(found[0])
                self.draw()

        if not found:
            return
        turn.button = found[0]
        if turn.answers[found[0]].lstrip("+") == typed.lstrip("+"):
            if len(found) == 1:
                settle()
            else:
                self.set_timer(SECOND_DIGIT, settle)

    def _press(self, number: int, source: Hashable) -> None:
        buttons = list(self._buttons().values())
        if self._guard.allows(source) and number < len(buttons):
            if self.turn.question is None:
                self._guard.hush()
            buttons[number]()
            self.draw()

    def _answer(self, button: int) -> None:
        self._play(self.turn.answer(button))

    def _deal(self) -> None:
        self.controller.next_hand()
        self.begin(self.controller)

    def _show_cards(self) -> None:
        self.controller.uncover()
        self.turn.place = 0
        self._went_on(played=False)

    def _watch_on(self) -> None:
        self.controller.watch_on()
        self.begin(self.controller)

    def _hurry(self) -> None:
        self._hurrying, self._held, self.turn.remark = True, False, ""

    def _play(self, choice: Choice | None) -> None:
        if choice is not None:
            self._guard.hush()
            self.controller.play(choice)
            self._went_on(played=True)
            self._run_computers()

    def _went_on(self, played: bool) -> None:
        controller = self.controller
        self.turn = Turn(controller.table, controller.seat, controller.choices, self.turn.place)
        self.draw(min(_FLIGHT_SHARE * self._pace, _LONGEST_FLIGHT) * played)
        self.post_message(self.Moved())
        if controller.phase is Phase.COVERED:
            self._guard.hush()  # a key meant for the last turn must not show the next one's cards
        if controller.phase is Phase.GAME_OVER and controller.you_have_played:
            self._name_habits(controller)

    @property
    def _pace(self) -> float:
        return 0 if self._hurrying else SPEEDS[self.speed]

    @work(exclusive=True, group="hint")
    async def _find_hint(self, turn: Turn) -> None:
        if turn is not self.turn:
            return
        view, seats = self.controller.view(), self.controller.seats
        hint = await in_background(partial(hint_for, view, seats))
        turn.awaits_hint = False
        if turn is self.turn:
            turn.show_hint(hint)
            self.draw()

    @work(exclusive=True, group="coach")
    async def _name_habits(self, controller: Controller) -> None:
        def tell(lines: list[str]) -> bool:
            if is_current := controller is self.controller and controller.phase is Phase.GAME_OVER:
                self.coaching = "\n".join(lines)
                self.draw()
            return is_current

        review, habits = await in_background(controller.review), list[str]()
        for seat in controller.people:
            verdicts, found = review.judge(seat), []
            for _ in range(review.num_decisions(seat)):
                if not tell([*habits, "Looking back over the game…"]):
                    return
                found.append(await in_background(partial(next, verdicts)))
            habits.append(review.habit_words(seat, found))
        tell(habits)

    @work(exclusive=True, group="computers")
    async def _run_computers(self) -> None:
        controller = self.controller
        while controller is self.controller:
            began, phase = monotonic(), controller.phase
            if phase is Phase.COMPUTER_TURN:
                decision = await in_background(controller.think)
                await self._pause(began)
                controller.play_computer(decision)
            elif phase is Phase.HAND_OVER and controller.watching:
                await self._pause(began)
                controller.next_hand()
            else:
                return
            if not self._hurrying or phase is not controller.phase:
                self._went_on(played=phase is Phase.COMPUTER_TURN)

    async def _pause(self, began: float) -> None:
        plays = _PLAYS_PER_PAUSE if self.turn.table.has_news else 1
        while self._held or not self.screen.is_active or monotonic() < began + plays * self._pace:
            await asyncio.sleep(_TICK)
