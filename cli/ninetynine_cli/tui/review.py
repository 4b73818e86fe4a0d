"""Stepping through a game with all cards face up."""

from collections.abc import Callable
from functools import partial
from typing import ClassVar

from rich.text import Text
from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.screen import Screen
from textual.widgets import Footer, OptionList, Static

from ninetynine_cli.session.coach import size_of
from ninetynine_cli.session.controller import Controller, retry
from ninetynine_cli.session.narration import choice_words, loss_summary
from ninetynine_cli.session.review import CostlyPlay, Review, ReviewStep, worst_first
from ninetynine_cli.session.setup import Setup
from ninetynine_cli.tui.app import in_background, warn
from ninetynine_cli.tui.drawing import Picture
from ninetynine_cli.tui.felt import Felt
from ninetynine_cli.tui.palette import palette
from ninetynine_cli.tui.widgets import MoreRoom, Notice, PlayLog, Prompt, odds_panel, panel
from ninetynine_env.errors import NinetyNineError

_BUTTONS = {
    "◀ Back": "step(-1)",
    "Next ▶": "step(1)",
    "Costly play": "costly",
    "Try again": "retry",
    "Close": "close",
}


class ReviewScreen(Screen[None]):
    """`sit_down` is given the game if you choose to try a position again."""

    AUTO_FOCUS = ""
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("right,space,enter", "step(1)", "Play", key_display="← →"),
        Binding("left", "step(-1)", show=False),
        Binding("down,pagedown", "hand(1)", "Hand", key_display="↑ ↓"),
        Binding("up,pageup", "hand(-1)", show=False),
        Binding("end", "go(-1)", show=False),
        Binding("home", "go(0)", show=False),
        Binding("c,C", "costly", "Costly"),
        Binding("t,T", "retry", "Try again"),
        Binding("f,F", "figures", "Figures"),
        Binding("p,P", "person", "Person"),
        Binding("escape,q", "close", show=False),
    ]

    def __init__(
        self,
        review: Review,
        sit_down: Callable[[Controller], object],
        played_with: Setup | None = None,
        figures: bool = False,
    ) -> None:
        super().__init__()
        self._sit_down, self._played_with = sit_down, played_with
        self.review, self.step = review, 0
        self.costly: list[CostlyPlay] | None = None  # until every play is weighed
        self._wants_costly, self._figures = False, figures
        self._habit = ""

    def compose(self) -> ComposeResult:
        yield MoreRoom()
        yield Static(id="heading")
        with Horizontal():
            with Vertical(id="cloth"):
                yield Felt()
                yield Prompt()
            with Vertical(id="side"):
                yield Notice()
                with Vertical(id="verdicts", classes="panel") as verdicts:
                    verdicts.border_title = "Costly plays"
                    yield Static(id="progress")
                    yield (plays := OptionList(compact=True))
                    plays.can_focus = False
                yield panel("odds", "Coach")
                yield PlayLog()
        yield Footer(show_command_palette=False)

    def on_mount(self) -> None:
        self._draw()
        self._judge()

    def on_resize(self) -> None:
        self._draw()

    async def on_prompt_pressed(self, event: Prompt.Pressed) -> None:
        await self.run_action(list(_BUTTONS.values())[event.number])

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        if self.costly:
            self.action_go(self.costly[event.option_index].step)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "person" or len(self.review.people) > 1

    def action_figures(self) -> None:
        self._figures = not self._figures
        self._list()

    def action_person(self) -> None:
        review = self.review
        review.seat = next((own for own in review.people if own > review.seat), review.people[0])
        self.costly = None
        self._list()
        self._judge()

    def action_go(self, step: int) -> None:
        self.step = step % len(self.review.steps)
        self._draw()

    def action_step(self, steps: int) -> None:
        if 0 <= self.step + steps < len(self.review.steps):
            self.action_go(self.step + steps)

    def action_hand(self, hands: int) -> None:
        steps = self.review.steps
        starts = [n for n in range(len(steps)) if n == 0 or steps[n - 1].move is None]
        if hands > 0:
            self.action_go(next((start for start in starts if start > self.step), -1))
        else:
            self.action_go(max((start for start in starts if start < self.step), default=0))

    def action_costly(self) -> None:
        """Go to the costliest play, or from one to the next in the list."""
        self._wants_costly = self.costly is None
        if steps := [play.step for play in self.costly or ()]:
            after = steps.index(self.step) + 1 if self.step in steps else 0
            self.action_go(steps[after % len(steps)])

    @work(exclusive=True, group="retry")
    async def action_retry(self) -> None:
        play = self.review.play_number(self.step)
        try:
            controller = await in_background(partial(retry, self.review, play, self._played_with))
        except NinetyNineError as error:
            warn(self, str(error))
            return
        if self.is_active:
            self.workers.cancel_group(self, "default")
            self._sit_down(controller)

    def action_close(self) -> None:
        self.workers.cancel_node(self)  # or it could draw on a screen that is half gone
        if self is self.app.screen_stack[1]:
            self.app.exit()
        elif self.is_active:
            self.dismiss()

    @work(exclusive=True)
    async def _judge(self) -> None:
        review, progress = self.review, self.query_one("#progress", Static)
        verdicts, found, count = review.judge(review.seat), [], review.num_decisions(review.seat)
        for done in range(count):
            progress.update(Text(f"Weighing play {done + 1} of {count}…"))
            found.append(await in_background(partial(next, verdicts)))
        self.costly, self._habit = worst_first(found), review.habit_words(review.seat, found)
        self._list()
        if self._wants_costly:
            self.action_costly()

    def _list(self) -> None:
        self.query_one(OptionList).set_options(map(self._entry, self.costly or ()))
        self._draw()

    def _entry(self, play: CostlyPlay) -> Text:
        table = self.review.steps[play.step].table
        cost = "!" * (1 + size_of(play.cost))
        cost = f"−{100 * play.cost:.{play.digits}f}%".rjust(5) if self._figures else cost.rjust(3)
        played = choice_words(table, play.played.choice)
        words = f" {played} at {table.total}, hand {table.hand_number}"
        return Text.assemble((cost, "bold"), words, no_wrap=True, overflow="ellipsis")

    def _draw(self) -> None:
        review, step = self.review, self.review.steps[self.step]
        table, move = step.table, step.move
        marked, whose = None, f": {table.names[review.seat]}" * (len(review.people) > 1)
        if move is not None and move.card is not None:
            marked = move.seat, table.hands[move.seat].index(move.card)
        self.query_one(Felt).show(Picture(table, review.seats, review.seat, marked))
        self.query_one(PlayLog).show(review.log[step.log_from : step.log_to], table.rules.limit)
        self.query_one("#heading", Static).update(
            Text.assemble(
                (f"Review{whose}", f"bold {palette.gold}"),
                f"   hand {table.hand_number} of {review.steps[-1].table.hand_number}",
                f"   step {self.step + 1} of {len(review.steps)}",
                (f"   rules: {table.rules.name}", palette.faint),
            )
        )
        listed = (each for each in enumerate(self.costly or ()) if each[1].step == self.step)
        self.query_one(OptionList).highlighted, play = next(listed, (None, None))
        self.query_one(Prompt).show(self._words(step, play), tuple(_BUTTONS))
        odds = self.query_one("#odds", Static)
        self.query_one("#verdicts").display = self.costly != []
        self.query_one("#progress").display, odds.display = (
            self.costly is None,
            self.costly is not None,
        )
        if play is None:
            odds.update(Text(self._habit))
        elif self._figures:
            odds.update(odds_panel(table, play.chances, play.played.choice, "▶ Played"))
        else:
            odds.update(Text(review.story(play)))

    def _words(self, step: ReviewStep, play: CostlyPlay | None) -> Text:
        log = self.review.log
        if play is not None:
            best = choice_words(step.table, play.chances[0].choice)
            other = "the reason" if self._figures else "the figures"
            return Text(f"{best} was better. Press F for {other}.", f"bold {palette.gold}")
        if step.move is None:
            ended = log[step.log_to - 1]
            words = [ended.words] if ended.kind == "result" else loss_summary(step.table)
            return Text("\n".join(words), "bold")
        return Text(f"{log[step.log_to].words}, making {step.move.total}.")
