"""Refusing rules under which no game could be played."""

from ninetynine_env.core.limits import MAX_ACTIONS
from ninetynine_env.errors import NinetyNineError
from ninetynine_env.rules.cards import Card
from ninetynine_env.rules.kinds import Kind

MIN_PLAYERS = 2


def check_enough_cards(players: int, hand_size: int, cards: int) -> None:
    if cards < (needed := players * hand_size + 1):
        most = (cards - 1) // hand_size
        raise NinetyNineError(
            f"Too few cards: {players} players with {hand_size} each and one to draw need "
            f"{needed}, and the deck has {cards}. Add copies or deal fewer"
            + (f", or seat at most {most} players." if most >= MIN_PLAYERS else ".")
        )


def check_few_enough_actions(players: int, plain: int, choosing: int) -> None:
    """`plain` and `choosing` count the options that do not, and do, choose who plays next."""
    if (actions := plain + choosing * (players - 1)) > MAX_ACTIONS:
        raise NinetyNineError(
            f"Too many actions: these rules need {actions} with {players} players, and a game "
            f"has at most {MAX_ACTIONS}. Each option of each kind of card is an action"
            + (", and one that chooses is an action for each other player" if choosing else "")
            + ". Give the cards fewer options"
            + (", or seat fewer players." if choosing and players > MIN_PLAYERS else ".")
        )


def check_the_leader_can_play(
    kinds: tuple[Kind, ...], deck: tuple[Card, ...], hand_size: int, limit: int
) -> None:
    dead = [kind for kind in kinds if not any(option.fits(limit) for option in kind.options)]
    if sum(deck.count(card) for kind in dead for card in kind.cards) >= hand_size:
        raise NinetyNineError(
            "A deal could leave the leader with no legal card: "
            f"{', '.join(kind.name for kind in dead)} would go past {limit} even from 0. "
            "Raise the limit or change those cards."
        )
