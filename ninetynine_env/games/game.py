"""One game of 99: as it is played, and as a record. Each of the two makes the other."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ninetynine_env.core.arrays import Floats
from ninetynine_env.core.bits import set_bits
from ninetynine_env.core.limits import NOBODY
from ninetynine_env.errors import NinetyNineError, brief
from ninetynine_env.files import PathLike, expanded, load_versioned, validate, write_output
from ninetynine_env.games import replay_file
from ninetynine_env.games.view import View, view_of
from ninetynine_env.mix import Mix
from ninetynine_env.rules.cards import Card
from ninetynine_env.rules.rules import Rules, RulesLike
from ninetynine_env.seeds import checked_seed
from ninetynine_env.store.history import Hand, Move, entries_in, hands_in, has_blanks
from ninetynine_env.store.options import on_illegal_code
from ninetynine_env.store.positions import Cards, checked_hands, set_position
from ninetynine_env.store.setups import Setups
from ninetynine_env.store.single import OneGame
from ninetynine_env.store.store import Deck, Store


class Game:
    """One game, with every card known to the caller. Give agents `view(seat)`, never this.

    Args:
        num_players: 2 to 8, or a `Mix` from which the seed draws one.
        rules: Presets, the path of a rules file, a `Rules`, or a `Mix` of those.
        seed: It fixes the first leader and every deal. Left out, one is drawn.
        first_player: The seat that leads the first hand, in place of the seed's choice.
        deck: All the cards of the first hand: seat 0's, then seat 1's and so on, then the stock in
            drawing order.
        on_illegal: What an illegal action does: "raise", "lose_life" or "random".
        version: That of its observations: by default the first that can describe the game.
    """

    def __init__(
        self,
        num_players: int | Mix = 2,
        rules: RulesLike | Mix = "standard",
        seed: int | None = None,
        first_player: int | None = None,
        deck: Deck | None = None,
        *,
        on_illegal: str = "raise",
        version: int | None = None,
    ) -> None:
        self.store = OneGame(Setups(rules, num_players, version), on_illegal_code(on_illegal))
        self.store.deal(checked_seed(seed), first_player, deck)

    @classmethod
    def from_position(
        cls,
        hands: Sequence[Cards | None],
        total: int = 0,
        lives: Sequence[int] | None = None,
        to_play: int = 0,
        seed: int | None = None,
        *,
        rules: RulesLike = "standard",
        direction: int = 1,
        pile: Cards = (),
        leader: int | None = None,
        first_stuck: int | None = None,
        plays_owed: int = 0,
        on_illegal: str = "raise",
        version: int | None = None,
    ) -> Self:
        """A game in the middle of a hand. An impossible position is refused with the cause.

        `hands` has each seat's cards: None to have them dealt, or none for a seat that is out or
        sitting the hand out. `lives` defaults to all of them for each seat in the hand. `pile`
        is the cards face up, oldest first, and every other card is in the stock. `leader` led this
        hand, and defaults to `to_play`. Where a hand plays on, `first_stuck` was the first to
        leave it, and defaults to the lowest seat that sits out. `seed` fixes all later cards.
        `plays_owed` is as in a `View`.

        The game's history begins here, so it has no replay.
        """
        if isinstance(rules, Mix):
            raise NinetyNineError("A position has one set of rules. Give an entry of the Mix.")
        rules = Rules.load(rules)
        game, cards = object.__new__(cls), checked_hands(hands, rules)
        game.store = OneGame(Setups(rules, len(cards), version), on_illegal_code(on_illegal))
        public = direction, pile, leader, first_stuck, plays_owed
        set_position(game.store, cards, total, lives, to_play, checked_seed(seed), *public)
        return game

    @property
    def rules(self) -> Rules:
        """The rules, with their actions numbered for this table."""
        return self.store.rules

    @property
    def num_players(self) -> int:
        """The seats at the table, whether or not they are still in."""
        return self.store.num_players

    @property
    def seed(self) -> int:
        """The seed, which fixes the first leader and the order of the deck in every hand."""
        return self.store.seed

    @property
    def version(self) -> int:
        """The version of its observations and states."""
        return self.store.setups.version

    @property
    def to_play(self) -> int | None:
        """The seat whose turn it is, or None at the end."""
        return self.store.turn if self.store.legal else None

    @property
    def legal_actions(self) -> tuple[int, ...]:
        """The legal actions of the seat to play, ascending."""
        return set_bits(self.store.legal)

    @property
    def total(self) -> int:
        """The running total of this hand."""
        return self.store.total

    @property
    def direction(self) -> int:
        """+1 clockwise, -1 anticlockwise."""
        return self.store.direction

    @property
    def lives(self) -> tuple[int, ...]:
        """The lives left, by seat."""
        return self.store.lives

    @property
    def hands(self) -> tuple[tuple[Card, ...], ...]:
        """Every seat's cards. A card drawn takes the place of the card played."""
        return self.store.hands

    @property
    def winner(self) -> int | None:
        """The last seat with a life, once there is one."""
        return self.store.winner

    @property
    def truncated(self) -> bool:
        """Whether the game reached the most moves with no winner."""
        return self.store.truncated

    def view(self, seat: int) -> View:
        """What that seat may know."""
        return view_of(self.store, 0, NOBODY if seat is None else seat)

    def state(self) -> Floats:
        """The observation of the seat to play followed by the hidden hands, for a critic."""
        row: Floats = self.store.reveal(np.empty((1, self.store.setups.state_size), np.float32))[0]
        return row

    def play(self, action: int, card: Card | str | None = None) -> Move:
        """Play for the seat whose turn it is. `card` picks between two cards that play alike."""
        return self.store.move_and_tell(action, card)

    def copy(self) -> "Game":
        """An independent game that will deal the same cards.

        It keeps the real hidden hands and future draws, so a search on copies would cheat.
        `Batch.from_view` makes games that know only what a seat knows.
        """
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), store=self.store.copy())
        return twin

    __copy__ = copy

    def replay(self, names: Sequence[str] | None = None) -> "Replay":
        """The game so far, as a record that can be saved."""
        return replay_of(self.store, 0, names)


def game_on(store: OneGame) -> Game:
    game = object.__new__(Game)
    game.store = store
    return game


@dataclass(frozen=True)
class Replay:
    """A game, finished or not. One that was loaded has been checked against its rules.

    Attributes:
        rules: The rules of the game.
        names: A name for each seat.
        first_player: The seat that led the first hand.
        hands: Each `Hand`, in order.
        winner: The seat that won, or None.
        truncated: Whether the game reached the most moves with no winner.
    """

    rules: Rules
    names: tuple[str, ...]
    first_player: int
    hands: tuple[Hand, ...]
    winner: int | None
    truncated: bool

    @property
    def moves(self) -> tuple[Move, ...]:
        """Every move of every hand, in order."""
        return tuple(move for hand in self.hands for move in hand.moves)

    def positions(self) -> Iterator[Game]:
        """The game before each move, and then after the last."""
        for scripted in replay_file.walk(validate(self.to_dict(), replay_file.SavedReplay)):
            view_of(scripted, 0)  # so that each copy's views go on from those of the last
            yield game_on(scripted.copy())

    def to_dict(self) -> dict[str, Any]:
        """The record as plain data: what `save` writes."""
        return replay_file.header_for(self.hands) | {
            "rules": self.rules.to_dict(),
            "names": list(self.names),
            "first_player": self.first_player,
            "hands": [
                {
                    "dealt": [list(map(str, cards)) for cards in hand.dealt],
                    **({"turned_up": list(map(str, hand.turned_up))} if hand.turned_up else {}),
                    "moves": list(map(replay_file.written, hand.moves)),
                }
                for hand in self.hands
            ],
            "winner": self.winner,
            "truncated": self.truncated,
        }

    def save(self, path: PathLike) -> None:
        """Write the record as JSON, whole or not at all."""
        # One move a line, so that people can read it and compare two.
        text = json.dumps(self.to_dict())
        for start in ('{"seat": ', '{"dealt": '):
            text = text.replace(f" {start}", f"\n{start}").replace(f"[{start}", f"[\n{start}")
        write_output(path, replay_file.KIND, text + "\n")

    @staticmethod
    def from_dict(record: Any) -> "Replay":
        """Play a record through the engine, and refuse it at the first thing that is wrong."""
        data = record if isinstance(record, Mapping) else {}  # text would be taken for a path
        return _played(load_versioned(data, replay_file.SavedReplay, replay_file.FORMAT, "This"))

    @staticmethod
    def load(path: PathLike) -> "Replay":
        """Read a saved record, and check it as `from_dict` does."""
        saved = load_versioned(expanded(path), replay_file.SavedReplay, replay_file.FORMAT)
        try:
            return _played(saved)
        except NinetyNineError as error:
            raise NinetyNineError(f"{path}: {error}") from None


def _played(saved: replay_file.SavedReplay) -> Replay:
    *_, end = replay_file.walk(saved)
    replay = replay_of(end, 0, saved.names)
    replay_file.expect("winner", saved.winner, replay.winner)
    replay_file.expect("truncated", saved.truncated, replay.truncated)
    return replay


def replay_of(store: Store, index: int, names: Sequence[str] | None) -> Replay:
    rules, logged = store.rules_of(index), store.log_of(index)
    players = int(store.table_sizes[index])
    if names is None:
        names = [f"player_{seat}" for seat in range(players)]
    if (
        not isinstance(names, list | tuple)
        or len(names) != players
        or not all(isinstance(name, str) for name in names)
    ):
        raise NinetyNineError(f"names must be {players} texts, one a seat, not {brief(names)}.")
    hands = () if has_blanks(logged) else hands_in(logged, rules, players)
    if not hands or sum(len(hand.moves) for hand in hands) != store.move_counts[index]:
        raise NinetyNineError("This game was not played here from its deal, so it has no replay.")
    _, _, _, first_player, _, _ = next(entries_in(logged))
    winner = None if store.winners[index] == NOBODY else int(store.winners[index])
    truncated = bool(store.are_over[index]) and winner is None
    return Replay(rules, tuple(names), first_player, hands, winner, truncated)
