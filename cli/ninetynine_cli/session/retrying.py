"""Dealing you back into a position of a reviewed game, off the record."""

import itertools
from dataclasses import replace

from ninetynine_cli.game_setup import Setup, label_of
from ninetynine_cli.seats import YOU, SeatLabel, seat_names
from ninetynine_cli.session.controller import Controller, Start
from ninetynine_cli.session.hint import built_in_at
from ninetynine_cli.session.narration import Line
from ninetynine_cli.session.review import Review
from ninetynine_env.errors import NinetyNineError, whole_number
from ninetynine_env.games.game import Replay
from ninetynine_env.seeds import checked_seed, derive_seed
from ninetynine_env.store.history import Hand, Move

STAND_IN = "expert"  # for an opponent whom the replay only names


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
        sources = tuple(built_in_at(review.seats[seat]) or STAND_IN for seat in others)
        setup = Setup(sources, replay.rules)
    else:
        sources = tuple(played_with.computers[seat - (not played_with.watch)] for seat in others)
        setup = replace(played_with, computers=sources, watch=False)
    labels = map(SeatLabel, seat_names(players)[1:], map(label_of, sources))
    turned = Review(replace(_turned(replay, review.seat), names=(YOU, *map(str, labels))))
    step = [step for step in turned.steps if step.move][play - 1]
    if not step.moment.lives[0]:
        raise NinetyNineError("That seat was out of the game by then. Go back to an earlier play.")
    game, seed = (
        next(itertools.islice(turned.replay.positions(), play - 1, None)),
        checked_seed(None),
    )
    game.store.games["seed"], game.store.games["shuffle"] = seed, derive_seed(seed, "stock")
    note = Line("note", "You try again from here, off the record. The stock is shuffled afresh.")
    return Controller(
        setup, seed, start=Start(game, step.moment, [*turned.log[: step.log_to], note])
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
