"""The file of a replay: writing a move, and playing a whole record through the engine."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from ninetynine_env.core.limits import MAX_PLAYERS
from ninetynine_env.errors import NinetyNineError, brief
from ninetynine_env.files import FileKind, check_format_version
from ninetynine_env.rules.cards import Card
from ninetynine_env.rules.rules import MIN_PLAYERS, Rules
from ninetynine_env.store.history import Move
from ninetynine_env.store.single import ScriptedGame

FORMAT = "ninetynine-replay"
FORMAT_VERSION = 1
KIND = FileKind.json(FORMAT, "replay")
MAX_BYTES = 128 * 2**20  # room for a game of the most moves that any rules allow


def written(move: Move) -> dict[str, Any]:
    entry: dict[str, Any] = {
        "seat": move.seat,
        "card": move.card and str(move.card),
        "action": move.action,
        "total": move.total,
        "drew": move.drew and str(move.drew),
    }
    if move.illegal:
        entry["illegal"] = True
    if move.lost_life is not None:
        entry["lost_life"] = move.lost_life
    if len(move.lost_lives) > 1:
        entry["lost_lives"] = list(move.lost_lives)
    return entry


def walk(record: Any) -> Iterator[ScriptedGame]:
    """Yield one game again and again: after the first deal, and after each move."""
    if not isinstance(record, Mapping) or record.get("format") != FORMAT:
        raise NinetyNineError(f'This is not a replay: it lacks "format": "{FORMAT}".')
    check_format_version("replay", record.get("version"), FORMAT_VERSION)
    rules = Rules.from_dict(_entry(record, "rules", dict))
    players = len(_entry(record, "names", list))
    if not MIN_PLAYERS <= players <= MAX_PLAYERS:
        raise NinetyNineError(f'"names" must list {MIN_PLAYERS} to {MAX_PLAYERS}, not {players}.')
    scripted = ScriptedGame(rules, players, _entry(record, "first_player", int))
    where = "Hand 1"
    try:
        for number, hand in enumerate(_entry(record, "hands", list), 1):
            where = f"Hand {number}, the deal"
            _deal(scripted, _entry(hand, "dealt", list), players)
            yield scripted
            for count, entry in enumerate(_entry(hand, "moves", list), 1):
                where = f"Hand {number}, move {count}"
                _move(scripted, entry)
                if not scripted.dealing:  # else the move ends with the next hand's deal
                    yield scripted
        if scripted.dealing:
            raise NinetyNineError("The deal that comes next is missing.")
    except NinetyNineError as error:
        raise NinetyNineError(f"{where}: {error} The replay is damaged or was changed.") from None


def _deal(scripted: ScriptedGame, dealt: list[Any], players: int) -> None:
    if not scripted.dealing:
        raise NinetyNineError("No new hand is due.")
    sizes = [scripted.rules.hand_size if lives else 0 for lives in scripted.lives]
    if [len(cards) if isinstance(cards, list) else None for cards in dealt] != sizes:
        raise NinetyNineError(f"The {players} seats must get {sizes} cards.")
    for cards in dealt:
        for card in cards:
            scripted.draw(Card.parse(card))


def _move(scripted: ScriptedGame, entry: Any) -> None:
    if not scripted.legal:
        raise NinetyNineError(f"The {'hand' if scripted.dealing else 'game'} was already over.")
    expect("seat", _entry(entry, "seat", int), scripted.turn)
    illegal = "illegal" in entry and _entry(entry, "illegal", bool)
    if illegal and entry.get("card") is None:
        for key, expected in (("action", None), ("total", scripted.field("total")), ("drew", None)):
            expect(key, entry.get(key), expected)
        scripted.forfeit()
    else:
        scripted.play(_entry(entry, "action", int), Card.parse(_entry(entry, "card", str)), illegal)
        expect("total", entry.get("total"), scripted.field("total"))
        scripted.draw(Card.parse(_entry(entry, "drew", str)))
    losers = scripted.losers
    expect("lost_life", entry.get("lost_life"), losers[0] if losers else None)
    expect("lost_lives", entry.get("lost_lives"), losers if len(losers) > 1 else None)


def _entry(record: Any, key: str, kind: type) -> Any:
    value = record.get(key) if isinstance(record, Mapping) else None
    if type(value) is not kind:
        raise NinetyNineError(f'"{key}" is missing or of the wrong kind: {brief(value)}.')
    return value


def expect(key: str, found: object, expected: object) -> None:
    if found != expected or type(found) is not type(expected):
        shown = "missing or null" if found is None else brief(found)
        raise NinetyNineError(f'"{key}" is {shown}, but the rules make it {json.dumps(expected)}.')
