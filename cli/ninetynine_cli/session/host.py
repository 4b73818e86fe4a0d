"""Starting games: new ones, saved ones, and positions of a review to try again."""

import itertools
from dataclasses import dataclass, replace

from ninetynine_cli.session.analysis import Review, built_in_at
from ninetynine_cli.session.controller import HUMAN, Controller, Start
from ninetynine_cli.session.data_folder import DataFolder, Preferences
from ninetynine_cli.session.narration import Line, lives_words
from ninetynine_cli.session.record import Promotion, load_record, promotion
from ninetynine_cli.session.saves import SavedGame, SaveSlot, claim
from ninetynine_cli.session.setup import (
    YOU,
    RulesFile,
    SeatLabel,
    Setup,
    label_of,
    opponents_words,
    seat_names,
    seated,
)
from ninetynine_env.errors import NinetyNineError, whole_number
from ninetynine_env.games.game import Replay
from ninetynine_env.rules.rules import Rules
from ninetynine_env.seeds import checked_seed, derive_seed
from ninetynine_env.store.history import Hand, Move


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


UNKNOWN_OPPONENT = "expert"  # for an opponent whom the replay only names


def retry(review: Review, play: int, played_with: Setup | None = None) -> Controller:
    """The game just before a play, counted from 1, with you in the reviewed seat.

    Every hand is as it was, and the stock is shuffled afresh. Nothing is saved.
    """
    replay, players = review.replay, len(review.seats)
    if not replay.moves:
        raise NinetyNineError("No card was played in this game, so there is nothing to try again.")
    play = whole_number("The play to try again", play, 1, len(replay.moves))
    others = [(review.seat + step) % players for step in range(1, players)]
    if played_with is None:
        sources = tuple(built_in_at(review.seats[seat]) or UNKNOWN_OPPONENT for seat in others)
        setup = Setup(sources, replay.rules)
    else:
        sources = tuple(played_with.computers[seat - (not played_with.watch)] for seat in others)
        setup = replace(played_with, computers=sources, watch=False)
    labels = map(SeatLabel, seat_names(players)[1:], map(label_of, sources))
    turned = Review(replace(_turned(replay, review.seat), names=(YOU, *map(str, labels))))
    step = [step for step in turned.steps if step.move][play - 1]
    if not step.table.lives[0]:
        raise NinetyNineError("That seat was out of the game by then. Go back to an earlier play.")
    game, seed = (
        next(itertools.islice(turned.replay.positions(), play - 1, None)),
        checked_seed(None),
    )
    game.store.reseed(seed, derive_seed(seed, "stock"))
    note = Line("note", "You try again from here, off the record. The stock is shuffled afresh.")
    return Controller(
        setup, seed, start=Start(game, step.table, [*turned.log[: step.log_to], note])
    )


def _turned(replay: Replay, seat: int) -> Replay:
    """The same game with that seat as seat 0, as far as a replay's file would say."""

    def moved(old: int) -> int:
        return (old - seat) % len(replay.names)

    def turn(move: Move) -> Move:
        losers = tuple(map(moved, move.lost_lives))
        first = losers[0] if losers else None
        return replace(move, seat=moved(move.seat), lost_life=first, lost_lives=losers)

    hands = tuple(
        Hand((*hand.dealt[seat:], *hand.dealt[:seat]), tuple(map(turn, hand.moves)))
        for hand in replay.hands
    )
    winner = None if replay.winner is None else moved(replay.winner)
    turned = replace(replay, first_player=moved(replay.first_player), hands=hands, winner=winner)
    return Replay.from_dict(turned.to_dict())  # the engine works out the rest of each move
