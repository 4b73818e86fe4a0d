"""The file of a replay: writing a move, and playing a whole record through the engine."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from ninetynine_env.core.limits import MAX_PLAYERS
from ninetynine_env.errors import NinetyNineError, brief, whole_number
from ninetynine_env.files import FileKind, Format
from ninetynine_env.rules.rules import MIN_PLAYERS, Rules
from ninetynine_env.store.history import Hand, Move
from ninetynine_env.store.single import ScriptedGame

# There is room for a game of the most moves that any rules allow.
FORMAT = Format("replay", 2, "ninetynine-replay", max_bytes=128 * 2**20)
KIND = FileKind.json(FORMAT.name, FORMAT.kind)


@dataclass(frozen=True, kw_only=True)
class _SavedMove:
    seat: int
    card: str | None = None
    action: int | None = None
    total: int
    drew: str | None = None
    illegal: bool = False
    lost_life: int | None = None
    lost_lives: list[int] | None = None
    exchanged: list[str] | None = None
    redrawn: list[str] | None = None


@dataclass(frozen=True)
class _SavedHand:
    dealt: list[list[str]]
    moves: list[_SavedMove]
    turned_up: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class SavedReplay:
    """What a file holds, before `walk` has checked it against its rules."""

    rules: Rules
    names: list[str]
    first_player: int
    hands: list[_SavedHand]
    winner: int | None = None
    truncated: bool

    def __post_init__(self) -> None:
        whole_number("The number of names", len(self.names), MIN_PLAYERS, MAX_PLAYERS)


def header_for(hands: Sequence[Hand]) -> dict[str, Any]:
    """Version 2 adds cards that are turned up or exchanged."""
    is_newer = any(hand.turned_up or any(move.exchanged for move in hand.moves) for hand in hands)
    return FORMAT.header | {"version": 1 + is_newer}


def written(move: Move) -> dict[str, Any]:
    entry: dict[str, Any] = {
        "seat": move.seat,
        "card": move.card and str(move.card),
        "action": move.action,
        "total": move.total,
        "drew": move.drew and str(move.drew),
    }
    if move.exchanged:
        entry |= {
            "exchanged": list(map(str, move.exchanged)),
            "redrawn": list(map(str, move.redrawn)),
        }
    if move.illegal:
        entry["illegal"] = True
    if move.lost_life is not None:
        entry["lost_life"] = move.lost_life
    if len(move.lost_lives) > 1:
        entry["lost_lives"] = list(move.lost_lives)
    return entry


def walk(saved: SavedReplay) -> Iterator[ScriptedGame]:
    """Yield one game again and again: after the first deal, and after each move."""
    scripted = ScriptedGame(saved.rules, len(saved.names), saved.first_player)
    where = "Hand 1"
    try:
        for number, hand in enumerate(saved.hands, 1):
            where = f"Hand {number}, the deal"
            _deal(scripted, hand.dealt, hand.turned_up)
            yield scripted
            for count, move in enumerate(hand.moves, 1):
                where = f"Hand {number}, move {count}"
                _move(scripted, move)
                if not scripted.dealing:  # else the move ends with the next hand's deal
                    yield scripted
        if scripted.dealing:
            raise NinetyNineError("The deal that comes next is missing.")
    except NinetyNineError as error:
        raise NinetyNineError(f"{where}: {error} The replay is damaged or was changed.") from None


def _deal(scripted: ScriptedGame, dealt: list[list[str]], turned_up: Sequence[str]) -> None:
    if not scripted.dealing:
        raise NinetyNineError("No new hand is due.")
    sizes = [scripted.rules.hand_size if lives else 0 for lives in scripted.lives]
    if list(map(len, dealt)) != sizes:
        raise NinetyNineError(f"The {len(sizes)} seats must get {sizes} cards.")
    for cards in dealt:
        for card in cards:
            scripted.draw(scripted.rules.card_set.parse(card))
    for card in turned_up:
        scripted.draw(scripted.rules.card_set.parse(card))
    if scripted.dealing:
        raise NinetyNineError("Another card must be turned up.")


def _move(scripted: ScriptedGame, move: _SavedMove) -> None:
    if not scripted.legal:
        raise NinetyNineError(f"The {'hand' if scripted.dealing else 'game'} was already over.")
    expect("seat", move.seat, scripted.turn)
    if move.illegal and move.card is None:
        expect("action", move.action, None)
        expect("total", move.total, scripted.total)
        expect("drew", move.drew, None)
        scripted.forfeit()
    elif move.card is None or move.action is None or move.drew is None:
        raise NinetyNineError('A play needs "card", "action" and "drew".')
    else:
        parse, drawn = scripted.rules.card_set.parse, move.redrawn or [move.drew]
        exchanges = move.action == scripted.rules.exchange
        expect(
            "exchanged",
            move.exchanged,
            list(map(str, scripted.hands[move.seat])) if exchanges else None,
        )
        if (len(drawn), drawn[0]) != (len(move.exchanged or [move.card]), move.drew):
            raise NinetyNineError('"redrawn" must have a card for each exchanged, from "drew" on.')
        scripted.play(move.action, parse(move.card), move.illegal)
        expect("total", move.total, scripted.total)
        for card in drawn:
            scripted.draw(parse(card))
    losers = scripted.losers
    expect("lost_life", move.lost_life, losers[0] if losers else None)
    expect("lost_lives", move.lost_lives, losers if len(losers) > 1 else None)


def expect(key: str, found: object, expected: object) -> None:
    if found != expected:
        shown = "missing or null" if found is None else brief(found)
        raise NinetyNineError(f'"{key}" is {shown}, but the rules make it {json.dumps(expected)}.')
