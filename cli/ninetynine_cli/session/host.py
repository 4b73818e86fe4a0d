"""Starting games: new ones, saved ones, and positions of a review to try again."""

import itertools
from dataclasses import replace

from ninetynine_cli.session.analysis import Review, built_in_at
from ninetynine_cli.session.controller import Controller, Takeover
from ninetynine_cli.session.data_folder import DataFolder
from ninetynine_cli.session.narration import Line
from ninetynine_cli.session.record import Promotion, load_record, promotion
from ninetynine_cli.session.saves import SavedGame
from ninetynine_cli.session.setup import Setup, seat_labels, starting_at
from ninetynine_env.errors import NinetyNineError, whole_number
from ninetynine_env.seeds import checked_seed, derive_seed

UNKNOWN_OPPONENT = "expert"  # for an opponent whom a replay only names


class Host:
    """Deals the games of one sitting. A seed fixes the first and every rematch."""

    def __init__(self, folder: DataFolder, seed: int | None = None) -> None:
        self.folder = folder
        self._seed = None if seed is None else checked_seed(seed)
        self._games_dealt = 0

    def deal(self, setup: Setup) -> Controller:
        """Nothing is written until the first card is played."""
        if setup.rules_file is not None:
            setup = replace(setup, rules=setup.rules_file.read())
        seed = checked_seed(self._seed)
        if self._seed is not None and self._games_dealt:
            seed = derive_seed(seed, self._games_dealt)
        saved = None if setup.watch else SavedGame.new(self.folder, setup, seed)
        controller = Controller(setup, seed, saved)
        self._games_dealt += 1
        return controller

    def promotion(self, finished: Controller) -> Promotion | None:
        """The next level, if this game has earned it."""
        saved = finished.saved
        if not finished.won or saved is None or saved.content.piped or saved.replay_path is None:
            return None
        return promotion(load_record(self.folder))


def resume(listed: SavedGame) -> Controller:
    saved = listed.claim()
    try:
        controller = Controller(saved.content.setup, saved.content.seed, saved)
    except NinetyNineError as error:
        saved.unlock()
        raise NinetyNineError(f"That game cannot go on, but is kept. {error}") from None
    controller.save()
    return controller


def retry(review: Review, play: int, played_with: Setup | None = None) -> Controller:
    """The game just before a play, counted from 1, with you in the reviewed seat.

    Every hand is as it was, and the stock is shuffled afresh. Nothing is saved.
    """
    replay, seat = review.replay, review.seat
    if not replay.moves:
        raise NinetyNineError("No card was played in this game, so there is nothing to try again.")
    play = whole_number("The play to try again", play, 1, len(replay.moves))
    if played_with is None:
        others = starting_at(seat, review.seats)[1:]
        setup = Setup(tuple(built_in_at(own) or UNKNOWN_OPPONENT for own in others), replay.rules)
    else:  # the reviewed seat is yours, or the first of a watched game
        computers = played_with.computers[played_with.watch :]
        setup = replace(played_with, computers=computers, watch=False)
    retold = Review(replay, seats=seat_labels(setup, seat))
    step = [step for step in retold.steps if step.move][play - 1]
    if not step.table.lives[seat]:
        raise NinetyNineError("That seat was out of the game by then. Go back to an earlier play.")
    game, seed = next(itertools.islice(replay.positions(), play - 1, None)), checked_seed(None)
    game.store.reseed(seed, derive_seed(seed, "stock"))
    note = Line("note", "You try again from here, off the record. The stock is shuffled afresh.")
    log = [*retold.log[: step.log_to], note]
    return Controller(setup, seed, takeover=Takeover(game, seat, step.table, log))
