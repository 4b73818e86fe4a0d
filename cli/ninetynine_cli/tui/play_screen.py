"""The table: a toolbar above a game, and all that starts or ends one."""

from collections.abc import Sequence
from functools import partial
from typing import Any, ClassVar

from textual import events, work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container
from textual.lazy import Lazy
from textual.screen import Screen
from textual.widgets import Button, Footer, Select

from ninetynine_cli.session.controller import Controller, Host, Phase, resume
from ninetynine_cli.session.data_folder import Settings
from ninetynine_cli.session.hints import prepare_hints
from ninetynine_cli.session.saves import SavedGame, saved_games
from ninetynine_cli.session.setup import Setup
from ninetynine_cli.tui.app import in_background, switch_theme, warn
from ninetynine_cli.tui.dialogs import HelpDialog, PeopleDialog, Question, SavesDialog
from ninetynine_cli.tui.game_view import GameView
from ninetynine_cli.tui.review import ReviewScreen
from ninetynine_cli.tui.rules_dialog import RulesDialog
from ninetynine_cli.tui.toolbar import Toolbar
from ninetynine_cli.tui.widgets import MoreRoom
from ninetynine_env.errors import NinetyNineError


class PlayScreen(Screen[None]):
    """If one of the saved games `offered` is taken, it replaces the controller's."""

    AUTO_FOCUS = "GameView"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("h,H", "hint", "Hint"),
        Binding("c,C", "counter", "Counter"),
        Binding("r,R", "review", "Review"),
        Binding("n,N", "new_game", "New game"),
        Binding("s,S", "saved_games", "Saved"),
        Binding("l,L", "theme", "Light/dark"),
        Binding("question_mark,f1", "help", "Help"),
        Binding("escape", "back_to_the_game", show=False),
        Binding("q,Q", "queen_or_quit", show=False),
        # Ahead of the queue, or keys sent in a burst would reach the card that had the focus.
        Binding("tab", "app.focus_next", show=False, priority=True),
        Binding("shift+tab", "app.focus_previous", show=False, priority=True),
    ]

    def __init__(
        self,
        host: Host,
        controller: Controller,
        speed: str = "normal",
        counter: bool = False,
        offered: Sequence[SavedGame] = (),
    ) -> None:
        super().__init__()
        self._host, self._offered = host, offered
        self.game = GameView(controller, speed, counter)
        self._usual = Settings.computer  # the level of the latest bots
        self._changing = False
        self._trouble_told = self._review_offered = False

    @property
    def controller(self) -> Controller:
        return self.game.controller

    def compose(self) -> ComposeResult:
        yield MoreRoom()
        yield Toolbar()
        yield self.game
        with Container(id="keys"):
            yield Lazy(Footer(show_command_palette=False))  # the cards come first

    def on_mount(self) -> None:
        self._settle()
        self.game.draw()
        self.call_after_refresh(self._open)  # the cards show first: a play may need compiling

    def on_resize(self) -> None:
        self.game.draw()

    def on_game_view_moved(self) -> None:
        self._tell_notices()
        trouble = [line for line in self.controller.log[-8:] if line.kind == "trouble"]
        if trouble and not self._trouble_told:  # later ones are in the log
            self._trouble_told = True
            warn(self, trouble[-1].words)
        if self._review_offered != (self.controller.phase is Phase.GAME_OVER):
            self._review_offered ^= True
            self.game.promotion = self._host.promotion(self.controller)
            self.game.draw()
            self.refresh_bindings()

    async def on_button_pressed(self, event: Button.Pressed) -> None:
        self.game.focus()
        await self.run_action(str(event.button.id).replace("-", "_"))

    def on_toolbar_chosen(self, event: Toolbar.Chosen) -> None:
        setup = self.controller.setup
        if event.setting == "speed":
            self.game.speed = event.value
            self._remember(speed=event.value)
            self.game.focus()
        elif event.setting == "opponents":
            self._change(setup.with_opponents(event.value, self._usual), opponents=event.value)
        elif setup.computers:
            self._change(setup.with_computer(event.value), computer=event.value)
        else:  # it is for the bots that may join later
            self._usual = event.value
            self._remember(computer=event.value)
            self.game.focus()

    def on_descendant_blur(self, event: events.DescendantBlur) -> None:
        if isinstance(event.widget.parent, Select):  # a menu has closed
            self.call_after_refresh(self._leave_closed_menu)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        over = self.controller.phase is Phase.GAME_OVER
        allowed = {"review": over, "hint": not over and not self.controller.watching}
        return allowed.get(action, True)

    def action_back_to_the_game(self) -> None:
        self.game.focus()

    def action_hint(self) -> None:
        self.game.give_hint()

    def action_counter(self) -> None:
        self.game.counter = not self.game.counter
        self.game.draw()
        self._remember(counter=self.game.counter)

    def action_theme(self) -> None:
        self._remember(theme=switch_theme(self.app))
        self.game.draw()

    def action_people(self) -> None:
        def chosen(setup: Setup | None) -> None:
            if setup is not None and setup != self.controller.setup:
                self._change(setup, humans=setup.humans, opponents=len(setup.computers))

        if self.is_active:
            self.app.push_screen(PeopleDialog(self.controller.setup, self._usual), chosen)

    def action_help(self) -> None:
        if self.is_active:
            self.app.push_screen(HelpDialog(self.controller.setup.rules))

    @work(exclusive=True, group="review")
    async def action_review(self) -> None:
        review = await in_background(self.controller.review)
        if self.is_active:
            self.app.push_screen(ReviewScreen(review, self._try_again, self.controller.setup))

    def _try_again(self, controller: Controller) -> None:
        self.app.pop_screen()
        self._begin(controller)

    def action_queen_or_quit(self) -> None:
        def chosen(answer: str | None) -> None:
            if answer == "quit":
                self.app.exit()
            elif answer == "queen":
                self.game.play_rank("Q")

        controller, turn = self.controller, self.game.turn
        saved = controller.saved is not None and controller.saved.written
        title, words = "Quit?", "Your game is saved." if saved else "Leave the table?"
        answers = {"quit": "Quit", "stay": "Keep playing"}  # Enter takes the first
        holds = any(card and card.rank == "Q" for card in turn.hand)
        if any(choice.card.rank == "Q" for choice in turn.legal):
            title, words = "Play the Queen?", "Q is also the key to quit."
            answers = {"queen": "Play the Queen", "stay": "Keep playing", "quit": "Quit"}
        elif holds and not (controller.watching or controller.is_decided):
            words = f"Your Queen cannot be played now. {words}"
            answers = dict(reversed(answers.items()))
        if self.is_active:
            self.app.push_screen(Question(title, words, answers), chosen)

    def action_next_level(self) -> None:
        if harder := self.game.promotion:
            self._change(self.controller.setup.with_computer(harder.level), computer=harder.level)

    def action_saved_games(self) -> None:
        if self.is_active and not self._changing:
            self._changing = True
            self._switch_to_a_saved_game()

    def action_new_game(self) -> None:
        self._change(self.controller.setup)

    def action_rules(self) -> None:
        def chosen(setup: Setup | None) -> None:
            if setup is not None and setup != self.controller.setup:
                self._change(setup, rules=setup.rules, rules_file=setup.rules_file)

        if self.is_active:
            self.app.push_screen(RulesDialog(self.controller.setup, partial(warn, self)), chosen)

    @work
    async def _open(self) -> None:
        if resumed := await self._offer("Welcome back", self._offered, "New game"):
            self._begin(resumed)
        else:
            await in_background(self.controller.warm_up)
            self.game.begin(self.controller)  # which leaves alone a menu opened meanwhile
        prepare_hints(self.controller.table.rules, self.controller.seats)

    @work
    async def _switch_to_a_saved_game(self) -> None:
        saves = await in_background(partial(saved_games, self._host.folder))
        if not saves:
            warn(self, "You have no other unfinished game.")
        if resumed := await self._offer("Saved games", saves, "Cancel"):
            self.controller.leave()
            self._begin(resumed)
        self._changing = False
        self._tell_notices()

    async def _offer(self, title: str, saves: Sequence[SavedGame], leave: str) -> Controller | None:
        """The game that is resumed, if one is. Any number may be given up first."""
        trouble = ""
        while saves and (
            answer := await self.app.push_screen_wait(SavesDialog(title, saves, leave, trouble))
        ):
            (wish, saved), trouble = answer, ""
            self.disabled = True  # the game on the table is not to be played meanwhile
            try:
                if wish == "resume":
                    return await in_background(partial(resume, saved))
                saved.claim().give_up()
                saves = [other for other in saves if other is not saved]
            except NinetyNineError as error:
                trouble = str(error)
            finally:
                self.disabled = False
                self.game.focus()
        return None

    def _change(self, setup: Setup, **choices: Any) -> None:
        """Start a game with this setup, and if that happens remember the choices behind it."""
        if not self._changing:
            self._changing = True
            self.run_worker(self._ask_and_change(setup, choices))

    async def _ask_and_change(self, setup: Setup, choices: dict[str, Any]) -> None:
        try:
            controller = await in_background(partial(self._host.deal, setup))
            await in_background(controller.warm_up)
            # A deal that nobody has played in is no loss, so a second setting does not ask again.
            if (choices and not self.controller.you_have_played) or await self._may_leave():
                self.controller.give_up()
                self._begin(controller)
                self._remember(**choices)
        except NinetyNineError as error:
            warn(self, str(error))
        self._changing = False
        self._settle()

    async def _may_leave(self) -> bool:
        if self.controller.is_decided:
            return True
        counted = self.controller.you_have_played and self.controller.counts
        words = "That ends this game" + ", and your record will show it as given up" * counted
        answers = {"yes": "Start a new game", "no": "Keep playing"}
        if counted:  # "nine" and Enter must not give a game up
            answers = dict(reversed(answers.items()))
        return await self.app.push_screen_wait(Question("New game?", f"{words}.", answers)) == "yes"

    def _begin(self, controller: Controller) -> None:
        self._trouble_told = False
        self.game.begin(controller)
        self._settle()

    def _settle(self) -> None:
        self._usual = (self._usual, *self.controller.setup.computers)[-1]
        self.query_one(Toolbar).show(self.controller.setup, self.game.speed, self._usual)
        self.game.focus()
        self.refresh_bindings()

    def _leave_closed_menu(self) -> None:
        if not self.query("Select.-expanded"):
            self.game.focus()

    def _remember(self, **choices: Any) -> None:
        if choices:
            self._host.folder.remember(**choices)
            self._tell_notices()

    def _tell_notices(self) -> None:
        for notice in self._host.folder.take_notices():
            warn(self, notice)
