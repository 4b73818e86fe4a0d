"""Starting games: new ones from flags and remembered choices, and saved ones."""

from dataclasses import dataclass, replace

from ninetynine_cli.game_setup import RulesFile, Setup, label_of, opponents_words, seated
from ninetynine_cli.session.controller import HUMAN, Controller
from ninetynine_cli.session.narration import lives_words
from ninetynine_cli.session.progress import Promotion, promotion
from ninetynine_cli.storage.folder import DataFolder
from ninetynine_cli.storage.preferences import Preferences
from ninetynine_cli.storage.record import load_record
from ninetynine_cli.storage.saves import SavedGame, SaveSlot, claim
from ninetynine_env.errors import NinetyNineError
from ninetynine_env.rules.rules import Rules
from ninetynine_env.seeds import checked_seed, derive_seed


@dataclass(frozen=True)
class Flags:
    """What the command line asked for. None and () leave a choice to the remembered one."""

    opponents: int | None = None
    computers: tuple[str, ...] = ()
    rules: Rules | None = None
    watch: bool = False
    allow_other_rules: bool = False
    rules_file: RulesFile | None = None

    def over(self, remembered: Preferences) -> Setup:
        opponents = self.opponents
        if opponents is None:
            one_each = len(self.computers) > 1
            opponents = len(self.computers) - self.watch if one_each else remembered.opponents
        computers = seated(list(self.computers or [remembered.computer]), opponents, self.watch)
        file = self.rules_file if self.rules else remembered.rules_file
        rules = self.rules or remembered.rules
        return Setup(computers, rules, self.watch, self.allow_other_rules, file)


class Host:
    """Deals the games of one sitting. A seed fixes the first and every rematch."""

    def __init__(self, folder: DataFolder, seed: int | None = None) -> None:
        self.folder = folder
        self._seed = None if seed is None else checked_seed(seed)
        self._games_dealt = 0

    def first_game(self, flags: Flags, remembered: Preferences) -> Controller:
        try:
            return self.deal(flags.over(remembered))
        except NinetyNineError as error:
            controller = self.deal(flags.over(Preferences()))  # raises if the flags are at fault
            self.folder.notify(f"Your remembered choices are left aside this time. {error}")
            return controller

    def deal(self, setup: Setup) -> Controller:
        """Nothing is written until the first card is played."""
        if setup.rules_file is not None:
            setup = replace(setup, rules=setup.rules_file.read())
        seed = checked_seed(self._seed)
        if self._seed is not None and self._games_dealt:
            seed = derive_seed(seed, self._games_dealt)
        slot = None if setup.watch else SaveSlot(self.folder, setup, seed)
        controller = Controller(setup, seed, slot)
        self._games_dealt += 1
        return controller

    def resume(self, listed: SavedGame) -> Controller:
        slot, saved = claim(self.folder, listed)
        try:
            controller = Controller(slot.setup, slot.seed, slot, saved.plays)
        except NinetyNineError as error:
            slot.release()
            raise NinetyNineError(f"That game cannot go on, but is kept. {error}") from None
        controller.save()
        return controller

    def give_up(self, listed: SavedGame) -> None:
        slot, saved = claim(self.folder, listed)
        slot.give_up(saved.replay())

    def promotion(self, finished: Controller) -> Promotion | None:
        """The next level, if this game has earned it."""
        slot = finished.slot
        if not finished.won or slot is None or slot.piped or slot.replay_path is None:
            return None
        return promotion(load_record(self.folder))


def saved_game_words(saved: SavedGame) -> str:
    against = opponents_words(map(label_of, saved.setup.computers), saved.setup.rules.name)
    return f"{saved.written:%Y-%m-%d %H:%M}, {lives_words(saved.game.lives[HUMAN])} left {against}"
