"""The dialog in which rules are chosen, changed and saved."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from rich.text import Text
from textual import work
from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.widgets import Input, Label, Select, SelectionList, Static

from ninetynine_cli.session.house_rules import (
    NUMBERS,
    USUAL_EFFECTS,
    Draft,
    card_names,
    effect_words,
    name_and_path,
)
from ninetynine_cli.session.setup import LIVES_IN_NAME, RulesFile, Setup, with_lives
from ninetynine_cli.tui.dialogs import Dialog, Question
from ninetynine_cli.tui.palette import palette
from ninetynine_env.errors import NinetyNineError
from ninetynine_env.rules.presets import PRESETS
from ninetynine_env.rules.rules import Rules
from ninetynine_env.text import printable_lines

GAMES = ("standard", "taiwan", "ninety-eight", "ono-99", "ono-99-2022", "lobo-77", "thirty-three")
_FOR_STUDY = "mini", "bluff"
HOUSE_RULES = tuple(name for name in PRESETS if name not in (*GAMES, *_FOR_STUDY))
_AS_NOW = ""  # rules that cannot be ticked together are one more game on the list


class RulesDialog(Dialog[Setup]):
    """Answers the setup with its new rules. `tell` is given the news of a saved file."""

    def __init__(self, setup: Setup, tell: Callable[[str], None]) -> None:
        buttons = {"use": "Use these rules", "save": "Save and use", "cancel": "Cancel"}
        super().__init__("Rules", buttons)
        self._setup, self._tell = setup, tell
        self._own_name = LIVES_IN_NAME.sub("", setup.rules.name)
        self._presets = [] if setup.rules_file else _presets_of(setup.rules, self._own_name)
        self._cards: dict[str, str] = {}  # the effects that have been typed
        self._listed = card_names(setup.rules)
        self._card = self._listed[0]

    def body(self) -> ComposeResult:
        presets, rules = self._presets, self._setup.rules
        games = [(_described(name), name) for name in GAMES]
        games += [(Text(f"as now: {self._own_name}"), _AS_NOW)] * (not presets)
        game = next((name for name in GAMES if name in presets), "standard" if presets else _AS_NOW)
        with Horizontal(classes="fields"):
            yield Label("Game")
            yield Select(games, value=game, id="game", allow_blank=False, compact=True)
        yield Label("House rules: tick any")
        yield SelectionList(
            *((_described(own), own, own in presets) for own in HOUSE_RULES), compact=True
        )
        with Horizontal(classes="fields"):
            yield Label("Card")
            yield Select(_options(self._listed), id="card", allow_blank=False, compact=True)
            yield Label("does")
            yield _field("effect", 200)
            yield Select(_options(USUAL_EFFECTS), prompt="or pick one", id="usual", compact=True)
        with Horizontal(classes="fields"):
            for key, label in NUMBERS.items():
                is_own = key == "lives" and self._own_name != rules.name
                yield Label(label)
                yield _field(key, 5, str(rules.lives) * is_own).add_class("number")
            yield Label("From file")
            yield _field("file", 1000, placeholder="in place of the game")
        with Horizontal(classes="fields"):
            yield Label("Save as")
            yield _field("name", 200, placeholder="a name, such as ours")
        yield Static(id="verdict")

    def on_mount(self) -> None:
        self._checked()

    def on_select_changed(self, event: Select.Changed) -> None:
        effect = self.query_one("#effect", Input)
        if event.select.id == "card" and event.value != self._card and event.value in self._listed:
            self._card = str(event.value)
            effect.value = self._cards.get(self._card, "")
        elif event.select.id == "usual" and not event.select.is_blank():
            effect.value = str(event.value)
            event.select.clear()
        self._checked()

    def on_input_changed(self) -> None:
        self._checked()

    def on_selection_list_selected_changed(self) -> None:
        self._checked()

    def on_input_submitted(self, event: Input.Submitted) -> None:
        if event.input.id == "effect":  # there may be more cards to change
            self.query_one("#card").focus()
        else:
            self.press("use")

    def press(self, key: str) -> None:
        if checked := self._checked():
            draft, setup = checked
            if key == "save" or self._typed("name").strip():
                self._save(draft)
            else:
                self.action_answer(setup)

    @work(exclusive=True)
    async def _save(self, draft: Draft) -> None:
        name = self._typed("name")
        try:
            path = name_and_path(name)[1]
            try:
                file = draft.save(name)
            except FileExistsError:
                answers = {"no": "Keep that file", "yes": "Replace it"}
                question = Question("Replace it?", f"There is already a {path}.", answers)
                if await self.app.push_screen_wait(question) != "yes":
                    return
                file = draft.save(name, overwrite=True)
            setup = replace(self._setup, rules=file.read(), rules_file=file)
        except NinetyNineError as error:
            self._say(str(error), palette.alarm)
        except OSError as error:
            cause = f"{error.filename} cannot be written ({error.strerror})."
            self._say(f"{cause} Choose another name, or start in another folder.", palette.alarm)
        else:
            self._tell(f"Saved as {path}. In that folder, commands take --rules {path.name}.")
            self.action_answer(setup)

    def _checked(self) -> tuple[Draft, Setup] | None:
        """None if there is a mistake. Either way the dialog says what would come of it."""
        self._cards[self._card] = self._typed("effect")
        try:
            numbers = {key: self._typed(key) for key in NUMBERS}
            draft = replace(self._base(), numbers=numbers, cards=self._cards)
            self._show_usual(draft.base)
            rules, file = draft.result()
            rules.at(self._setup.num_players)
        except NinetyNineError as error:
            self._say(str(error), palette.alarm)
            return None
        changes = "; ".join(rules.differences(draft.base))
        self._say(changes and f"Changed: {changes}.", palette.chalk)
        return draft, replace(self._setup, rules=rules, rules_file=file)

    def _base(self) -> Draft:
        path, game = (
            self._typed("file").strip().strip("'\""),
            str(self.query_one("#game", Select).value),
        )
        ticked = self.query_one(SelectionList).selected
        if ticked and (path or game == _AS_NOW):
            raise NinetyNineError(
                f"House rules go with a listed game. Untick {', '.join(ticked)}, or name them "
                "under presets in the rules file."
            )
        if path:
            return Draft(Rules.load(path), file=RulesFile.named_by(path))
        if game != _AS_NOW:
            return Draft(Rules.load([game, *ticked]), (game, *ticked))
        file = self._setup.rules_file
        return Draft(RulesFile(file.path).read() if file else self._setup.rules, file=file)

    def _show_usual(self, base: Rules) -> None:
        if self._listed != (names := card_names(base)):
            self._listed = names
            self.query_one("#card", Select).set_options(_options(names))
            self.query_one("#card", Select).value = self._card if self._card in names else names[0]
        usual = effect_words(base, self._card) or "not in the deck: an effect adds two"
        self.query_one("#effect", Input).placeholder = usual
        for key in NUMBERS:
            self.query_one(f"#{key}", Input).placeholder = str(getattr(base, key))

    def _typed(self, name: str) -> str:
        return self.query_one(f"#{name}", Input).value

    def _say(self, words: str, colour: str) -> None:
        self.query_one("#verdict", Static).update(Text(printable_lines(words), colour))


def _field(name: str, most: int, value: str = "", placeholder: str = "") -> Input:
    return Input(value, placeholder, id=name, compact=True, max_length=most)


def _options(names: Iterable[str]) -> list[tuple[Text, str]]:
    return [(Text(name), name) for name in names]


def _presets_of(rules: Rules, name: str) -> list[str]:
    """The presets on offer that make these rules. A file's rules may only be named after some."""
    presets = name.split(",")
    if not {*presets} <= {*GAMES, *HOUSE_RULES}:
        return []
    try:
        made = with_lives(Rules.load(name), rules.lives if name != rules.name else None)
    except NinetyNineError:
        return []
    return presets if made == rules else []


def _described(preset: str) -> Text:
    return Text.assemble(f"{preset:<16}", PRESETS[preset].summary)
