"""The values that each setting may take, and refusing rules under which no game can be played."""

from ninetynine_env.core.limits import (
    MAX_ACTIONS,
    MAX_COPIES,
    MAX_HAND,
    MAX_JOKERS,
    MAX_LIVES,
    MAX_TOTAL,
)
from ninetynine_env.errors import NinetyNineError, brief, name_key, one_of, whole_number
from ninetynine_env.rules.deals import Deal, turned_total
from ninetynine_env.rules.options import DEAD
from ninetynine_env.rules.pack import Kind
from ninetynine_env.text import is_one_line

MIN_PLAYERS = 2
MAX_NAME = 200
TURN_UP = "turn_up"
_MOST_REDEALS = 0.1
RANGES = {
    "limit": (1, MAX_TOTAL),
    "hand_size": (1, MAX_HAND),
    "lives": (1, MAX_LIVES),
    "floor": (-MAX_TOTAL, 0),
    "max_moves": (1, 1_000_000),
    "jokers": (0, MAX_JOKERS),
    "start": (-MAX_TOTAL, MAX_TOTAL),
    "stuck_costs": (1, MAX_LIVES),
}
PROCEDURES = {
    "when_stuck": ("deal", "play_on"),
    "lead": ("loser", "rotate"),
    "dead_hand": ("stuck", "exchange"),
}
SETTINGS = (*RANGES, *PROCEDURES)


def is_one_short_line(text: object) -> bool:
    return isinstance(text, str) and len(text) <= MAX_NAME and is_one_line(text)


def checked_setting(name: str, value: object) -> object:
    """That of one of `SETTINGS`, or the name."""
    if name in PROCEDURES:
        return one_of(name, value, PROCEDURES[name])
    if name == "start" and isinstance(value, str):
        if name_key(value) != name_key(TURN_UP):
            raise NinetyNineError(f'start must be a total or "{TURN_UP}", not {brief(value)}.')
        return TURN_UP
    if name in RANGES:
        is_off = name == "floor" and value is None
        return None if is_off else whole_number(name, value, *RANGES[name])
    if not is_one_short_line(value):
        raise NinetyNineError(f"name must be one short line of text, not {brief(value)}.")
    return value


def checked_copies(rank: str, count: object) -> int:
    return whole_number(f"copies of {rank}", count, 0, MAX_COPIES)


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
    kinds: tuple[Kind, ...], hand_size: int, limit: int, start: int | None
) -> None:
    """Dead cards and one that is turned up, for a `start` of None, are left to `check_redeals`."""
    live = [kind for kind in kinds if kind.options != (DEAD,)]
    if not live:
        raise NinetyNineError("The deck has no playable card: all are dead. Give some an effect.")
    if start is None:
        if not any(turned_total(kind, limit) for kind in kinds):
            raise NinetyNineError(
                f'start = "{TURN_UP}" needs a card to turn: one whose only play adds a positive '
                "number that fits. Add one, or start from a number."
            )
        return
    barred = [
        kind for kind in live if not any(own.fits(limit - start, limit) for own in kind.options)
    ]
    if sum(kind.copies for kind in barred) >= hand_size:
        is_conditional = any(own.when or own.unless for kind in barred for own in kind.options)
        cause = (
            f"cannot be played at {start}"
            if is_conditional
            else f"would go past {limit} even from {start}"
        )
        raise NinetyNineError(
            "A deal could leave the leader with no legal card: "
            f"{', '.join(kind.name for kind in barred)} {cause}. "
            "Raise the limit or change those cards."
        )


def check_redeals(deal: Deal) -> None:
    if (chance := deal.chance_of_failing()) >= _MOST_REDEALS - 1e-12:
        raise NinetyNineError(
            f"{chance:.0%} of deals would leave the leader with no legal card, and be made again. "
            "It must be under one in ten. Deal more cards, or have fewer that cannot be played."
        )
