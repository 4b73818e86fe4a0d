"""A learner's opponents: an agent or a `Mix` of them for each other seat."""

import os
from collections.abc import Collection, Sequence
from typing import Any, NoReturn, TypeAlias

import numpy as np

from ninetynine_env.core.arrays import Indices
from ninetynine_env.core.limits import MAX_PLAYERS
from ninetynine_env.errors import NinetyNineError
from ninetynine_env.mix import Mix, spread
from ninetynine_env.players.agents import AgentLike, resolve_agent
from ninetynine_env.players.player import Player, player_for
from ninetynine_env.store.setups import Setups

Opponents: TypeAlias = Sequence[AgentLike | Mix] | AgentLike | Mix
_UNLOADED = -1


def by_seat(opponents: Opponents) -> list[Any]:
    sources = list(opponents) if isinstance(opponents, list | tuple) else [opponents]
    if not 1 <= len(sources) < MAX_PLAYERS:
        raise NinetyNineError(f"Give 1 to {MAX_PLAYERS - 1} opponents, not {len(sources)}.")
    return sources


class FrozenOpponents(list[Any]):
    """The list that an environment gives back. A change to it could not reach the games."""

    def refuse(self, *_: object, **__: object) -> NoReturn:
        raise NinetyNineError(
            "An environment's opponents cannot be changed in place. Assign a new list, as in "
            "env.opponents = [agent], or seat a Mix and add to that."
        )

    __setitem__ = __delitem__ = __iadd__ = __imul__ = refuse
    append = extend = insert = pop = remove = clear = reverse = sort = refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return FrozenOpponents, (list(self),)


class Roster:
    """Loads an opponent each time that it is named: by `take`, or by a mix's `add`.

    A player keeps its number while any game seats it.
    """

    def __init__(self, setups: Setups, allow_other_rules: bool) -> None:
        self._setups, self._allow_other_rules = setups, allow_other_rules
        self._seats: list[Any] = []
        self._numbers: list[Indices] = []  # by seat and entry
        self.players: list[Player] = []

    def take(self, seats: list[Any], seated: Collection[int]) -> list[Player]:
        """New seats. Returns the players that were loaded. If one is refused, nothing changes."""
        entries = [spread(seat)[0] for seat in seats]
        wanted = {_key(entry): entry for own in entries for entry in own}
        numbers: dict[object, int] = {  # an agent given as an object keeps its player's memory
            id(own.agent): n for n, own in enumerate(self.players) if id(own.agent) in wanted
        }
        loaded = {key: self._load(source) for key, source in wanted.items() if key not in numbers}
        free = sorted(set(range(len(self.players))) - {*seated, *numbers.values()})
        for key, player in loaded.items():
            numbers[key] = number = free.pop() if free else len(self.players)
            self.players[number : number + 1] = [player]
        self._seats = seats
        self._numbers = [np.array([numbers[_key(entry)] for entry in own]) for own in entries]
        return list(loaded.values())

    def follow_mixes(self) -> None:
        """Append the players that mixes have gained. A weight of 0 undoes a wrong `add`."""
        places: dict[object, int] = {}
        for row, (entries, chances) in enumerate(map(spread, self._seats)):
            known = len(self._numbers[row])
            numbers = np.append(self._numbers[row], np.full(len(entries) - known, _UNLOADED))
            self._numbers[row], is_due = numbers, chances > 0
            is_due[known:] = True
            for place in np.flatnonzero(is_due & (numbers == _UNLOADED)).tolist():
                try:
                    if (key := _key(entries[place])) not in places:
                        self.players.append(self._load(entries[place]))
                        places[key] = len(self.players) - 1
                    numbers[place] = places[key]
                except NinetyNineError:
                    if chances[place]:
                        raise

    def numbers(self, seat: int) -> Indices:
        """The player for each entry of an opponent's seat, counting those seats from 0."""
        return self._numbers[seat]

    def candidates(self) -> list[tuple[Indices, Any]]:
        """For each seat, the players that it draws from and their chances."""
        pairs = zip(self._seats, self._numbers, strict=True)
        return [(numbers.clip(0), spread(seat)[1]) for seat, numbers in pairs]

    def in_order(self) -> list[Player]:
        """The players of today's seats, as a new environment would number them."""
        numbers = dict.fromkeys(np.concatenate(self._numbers).tolist())
        return [self.players[number] for number in numbers if number != _UNLOADED]

    def _load(self, source: Any) -> Player:
        player = player_for(resolve_agent(source, self._setups, self._allow_other_rules))
        player.check(self._setups)
        player.is_named = isinstance(source, str | os.PathLike)
        return player


def _key(source: Any) -> object:
    return source if isinstance(source, str) else id(source)
