"""A game at the table: new, resumed or tried again. The front ends only draw it."""

import itertools
from dataclasses import replace
from enum import Enum, auto
from typing import NamedTuple

from ninetynine_agents.bots.catalog import GENERALIST
from ninetynine_cli.session.computer import Computer, Decision
from ninetynine_cli.session.data_folder import DataFolder
from ninetynine_cli.session.hints import built_in_at
from ninetynine_cli.session.narration import Line, deal_line, move_lines, result_line
from ninetynine_cli.session.record import Promotion, by_person, load_record, promotion
from ninetynine_cli.session.review import Review
from ninetynine_cli.session.saves import SavedGame
from ninetynine_cli.session.setup import Setup, person_key, seat_labels, starting_at
from ninetynine_env.errors import NinetyNineError, whole_number
from ninetynine_env.games.choices import Choice, legal_choices
from ninetynine_env.games.game import Game, Replay
from ninetynine_env.games.view import View
from ninetynine_env.rendering.table import TableState
from ninetynine_env.rules.cards import Card
from ninetynine_env.seeds import checked_seed, derive_seed
from ninetynine_env.store.history import Move

UNKNOWN_OPPONENT = "expert"  # for an opponent whom a replay only names


class Phase(Enum):
    YOUR_TURN = auto()
    COVERED = auto()  # until the person whose turn it is has the keyboard
    COMPUTER_TURN = auto()
    HAND_OVER = auto()
    GAME_OVER = auto()  # for the people, at least


class Takeover(NamedTuple):
    """A game in progress, the first person's seat, and what the table has shown and told of it."""

    game: Game
    seat: int
    table: TableState
    log: list[Line]


class Controller:
    """It repeats the plays that are in `saved`, and adds each later one."""

    def __init__(
        self,
        setup: Setup,
        seed: int,
        saved: SavedGame | None = None,
        takeover: Takeover | None = None,
    ) -> None:
        self.setup, self.saved = setup, saved
        self.watching = setup.watch  # only bots are left to play
        self._last_played: dict[int, int] = {}  # by person: the place in the log after their play
        self._review: Review | None = None
        if takeover is None:
            game = Game(setup.num_players, setup.rules, seed)
            names = [label.name for label in seat_labels(setup)]
            table = TableState.of(game.view(0), names, game.hands)
            takeover = Takeover(game, 0, table, [deal_line(table)])
        self._game, first, self._table, self.log = takeover
        self.people = tuple(range(first, first + len(setup.people)))
        self._near, self._is_covered = first, self.is_shared
        self._computers: dict[int, Computer] = {}
        labels = list(seat_labels(setup, first))
        resumed = saved is not None and saved.written is not None
        for place, source in enumerate(setup.computers, start=len(self.people)):
            seat = (first + place) % setup.num_players
            computer = Computer(source, labels[seat].level, setup, derive_seed(seed, seat), resumed)
            self._computers[seat] = computer
            labels[seat] = replace(labels[seat], plays_like=computer.plays_like)
        self.seats = tuple(labels)
        if saved is not None:
            saved.check_opponents(tuple(computer.digest for computer in self._computers.values()))
            for card, action in saved.content.plays:
                self._repeat(card, action)

    @property
    def phase(self) -> Phase:
        if self._game.to_play is None or (self.you_are_out and not self.watching):
            return Phase.GAME_OVER
        if self._table.hand_over:
            return Phase.HAND_OVER
        if self._table.to_play not in self.people:
            return Phase.COMPUTER_TURN
        return Phase.COVERED if self._is_covered else Phase.YOUR_TURN

    @property
    def seat(self) -> int:
        """The near one: that of the person who is to play, or who played last."""
        return self._seat_to_play() if self.phase is Phase.COVERED else self._near

    @property
    def table(self) -> TableState:
        """What may be drawn. A watcher sees every card."""
        if self.watching:
            return self._table
        return self._table.seen_by(None if self._is_covered else self._near)

    @property
    def is_shared(self) -> bool:
        """Whether several people take turns at the keyboard."""
        return len(self.people) > 1

    @property
    def news_from(self) -> int:
        """The first line of the log since the near person last played."""
        return self._last_played.get(self.seat, 0)

    @property
    def you_have_played(self) -> bool:
        return bool(self._last_played)

    @property
    def won(self) -> bool:
        return self._game.winner in self.people

    @property
    def you_are_out(self) -> bool:
        """Whether every person is."""
        return bool(self.people) and not any(self._table.lives[seat] for seat in self.people)

    @property
    def is_decided(self) -> bool:
        """Whether nothing that is still to come can change your result."""
        return self.you_are_out or self._game.to_play is None

    @property
    def can_watch_on(self) -> bool:
        return self.phase is Phase.GAME_OVER and self._game.to_play is not None

    @property
    def counts(self) -> bool:
        """Whether its result goes in your record."""
        return self.saved is not None and not self.saved.content.piped

    @property
    def choices(self) -> tuple[Choice, ...]:
        """Your legal plays. There are none unless the turn is yours."""
        return legal_choices(self.view()) if self.phase is Phase.YOUR_TURN else ()

    def view(self) -> View:
        """What the seat to play knows."""
        return self._game.view(self._seat_to_play())

    def replay(self) -> Replay:
        return self._game.replay([str(seat) for seat in self.seats])

    def review(self) -> Review:
        """One for each position, so that its verdicts are worked out once."""
        self._review = self._review or Review(self.replay(), seats=self.seats)
        return self._review

    def warm_up(self) -> None:
        """Play a card in a copy of the game, so that a real play need not wait for the compiler."""
        if legal := self._game.legal_actions:
            self._game.copy().play(legal[0])

    def uncover(self) -> None:
        self._expect(Phase.COVERED)
        self._near, self._is_covered = self._seat_to_play(), False

    def play(self, choice: Choice) -> None:
        self._expect(Phase.YOUR_TURN)
        self._play(choice.card, choice.action)

    def think(self) -> Decision:
        """The slow half of a computer's turn. It changes nothing at the table."""
        self._expect(Phase.COMPUTER_TURN)
        return self._computers[self._seat_to_play()].decide(self.view())

    def play_computer(self, decision: Decision) -> None:
        self._expect(Phase.COMPUTER_TURN)
        if decision.trouble:
            self.log.append(Line("trouble", decision.trouble))
            if self.saved is not None and not self.is_decided:
                save = self.saved.content
                save.stand_ins = sorted({*save.stand_ins, self._seat_to_play()})
        self._play(None, decision.action)

    def next_hand(self) -> None:
        self._expect(Phase.HAND_OVER)
        self._table = self._table.next_hand(self._game)
        self.log.append(deal_line(self._table))

    def watch_on(self) -> None:
        """Once you are out, let the others play to the end."""
        self._expect(Phase.GAME_OVER)
        self.watching = True

    def save(self) -> None:
        if self.saved is None:
            return
        if not self.is_decided:
            self.saved.write()
        elif self.phase is Phase.GAME_OVER:
            self.saved.finish(self.replay())

    def keep_off_the_record(self) -> None:
        if self.saved is not None:
            self.saved.content.piped = True

    def leave(self) -> None:
        """Stop playing, and keep the save for another day."""
        if self.saved is not None:
            self.saved.unlock()

    def give_up(self) -> None:
        """Stop playing for good."""
        if self.saved is not None and not self.is_decided:
            self.saved.give_up()

    def _play(self, card: Card | None, action: int) -> None:
        move = self._move(card, action)
        if self.saved is not None:
            self.saved.content.plays.append((str(move.card), action))
        self.save()

    def _repeat(self, card: str, action: int) -> None:
        if self.phase is Phase.HAND_OVER:
            self.next_hand()
        if self.phase is Phase.COMPUTER_TURN:
            self._computers[self._seat_to_play()].missed(self.view())
        self._move(card, action)

    def _move(self, card: Card | str | None, action: int) -> Move:
        game = self._game
        move = game.play(action, card)
        self._table, self._review = self._table.after(move, game), None
        self.log += move_lines(self._table)
        if move.seat in self.people:
            self._near, self._last_played[move.seat] = move.seat, len(self.log)
        has_rivals = any(game.lives[seat] for seat in self.people if seat != self._near)
        self._is_covered |= has_rivals and self._table.to_play != self._near
        if self.phase is Phase.GAME_OVER:
            self.log.append(result_line(self._table, game.winner, game.truncated, self.people))
        return move

    def _seat_to_play(self) -> int:
        if self._table.to_play is None:
            raise NinetyNineError("Nobody is to play now.")
        return self._table.to_play

    def _expect(self, phase: Phase) -> None:
        if self.phase is not phase:
            raise NinetyNineError("That cannot be done at this point of the game.")


class Host:
    """Deals the games of one sitting. A seed fixes the first and every rematch."""

    def __init__(self, folder: DataFolder, seed: int | None = None) -> None:
        self.folder = folder
        self._seed = None if seed is None else checked_seed(seed)
        self._games_dealt = 0

    def deal(self, setup: Setup) -> Controller:
        """Nothing is written until the first card is played."""
        setup = replace(setup, generalist=GENERALIST)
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
        recorded = finished.counts and finished.saved and finished.saved.replay_path
        if not (finished.won and recorded) or finished.is_shared:
            return None
        return promotion(
            by_person(load_record(self.folder)).get(person_key(finished.setup.people[0]), [])
        )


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
    elif len(played_with.people) > 1:  # who all sit down again
        setup, seat = played_with, 0
    else:  # the reviewed seat is yours, or the first of a watched game
        computers = played_with.computers[played_with.watch :]
        setup = replace(played_with, computers=computers, watch=False)
    retold = Review(replay, seats=seat_labels(setup, seat))
    step = [step for step in retold.steps if step.move][play - 1]
    if not step.table.lives[review.seat]:
        raise NinetyNineError("That seat was out of the game by then. Go back to an earlier play.")
    game, seed = next(itertools.islice(replay.positions(), play - 1, None)), checked_seed(None)
    game.store.reseed(seed, derive_seed(seed, "stock"))
    note = Line("note", "You try again from here, off the record. The stock is shuffled afresh.")
    log = [*retold.log[: step.log_to], note]
    return Controller(setup, seed, takeover=Takeover(game, seat, step.table, log))
