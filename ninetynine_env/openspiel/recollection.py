"""Rebuilding a seat's information state from the views that it is shown."""

import random
from collections import Counter
from collections.abc import Iterator
from typing import Any

from ninetynine_env.engine import log
from ninetynine_env.errors import NinetyNineError
from ninetynine_env.games.view import View, redacted_in
from ninetynine_env.openspiel.game import NinetyNineGame
from ninetynine_env.store.hidden_draws import Event, redraw
from ninetynine_env.store.history import Entry, entries_in

_KNOWN = -1  # to `redraw`, the seat that draws whichever own cards were seen


class Recollection:
    """One seat's memory of one game. A view has the public history; this adds the seat's hands.

    Cards that no view showed are drawn at random, to fit the rest.
    """

    def __init__(self, game: NinetyNineGame) -> None:
        self._game, self._kinds = game, game.root.kinds
        self._forget()

    def _forget(self) -> None:
        self._log = b""
        self._held: dict[int, Counter[int]] = {}  # by the number of moves so far
        self._read = 0  # entries of the hands that have ended
        self._state: Any = None  # after those hands

    def state_for(self, view: View, chance: random.Random) -> Any:
        """A state in which the seat to play, whose view this is, knows what it knows."""
        logged = redacted_in(view).log() or b""
        if not logged.startswith(self._log) or view.moves <= max(self._held, default=-1):
            self._forget()
        _check_whole(entries := list(entries_in(logged)), view.moves)
        self._log = logged
        self._held[view.moves] = Counter(self._kinds.of_all(view.hand))
        if not self._read:
            self._state = self._game.new_initial_state().child(entries[0][3])
        for end in range(self._read, len(entries)):
            if entries[end][0] == log.HAND_END:
                self._state = self._played(entries[self._read : end], view, chance, False)
                self._read = end + 1
        state = self._played(entries[self._read :], view, chance, True)
        game = state.node.game
        if (game.to_play, game.total, game.lives) != (view.seat, view.total, view.lives):
            raise _not_from_the_deal()
        return state

    def _played(self, hand: list[Entry], view: View, chance: random.Random, is_latest: bool) -> Any:
        state = self._state.clone()
        events = list(self._events(hand, view.seat, len(state.node.plays), is_latest))
        draws = iter(redraw(events, _KNOWN, chance))
        plays = iter([entry[2] for entry in hand if _is_play(entry)])
        for _ in range(sum(event.kind == "draw" for event in events) + sum(map(_is_play, hand))):
            if (choice := next(draws if state.is_chance_node() else plays, None)) is None:
                raise _not_from_the_deal()
            state.apply_action(choice)
        return state

    def _events(self, hand: list[Entry], seat: int, first: int, is_latest: bool) -> Iterator[Event]:
        rules, kinds = self._game.rules, self._kinds
        seen = self._own_draws(hand, seat, first, is_latest)
        known: Counter[int] = Counter()  # those of them that are still held

        def draw(player: int) -> Event:
            if player != seat or not seen:
                return Event("draw", player, ())
            known[seen[0]] += 1
            return Event("draw", _KNOWN, (seen.pop(0),))

        def show(player: int, shown: Counter[int]) -> Event:
            accounted = shown & known if player == seat else Counter()
            known.subtract(accounted)
            return Event("show", player, tuple((shown - accounted).elements()))

        yield Event("deal", seat, kinds.of_all(rules.deck))
        pile: list[int] = []
        for entry in hand:
            event, player, *_, cards = entry
            if event == log.DEAL:
                yield from [draw(player) for _ in range(rules.hand_size)]
                continue
            size = 1 if _is_play(entry) else rules.hand_size
            shown = [kinds.by_code[code] for code in cards[:size]]
            yield show(player, Counter(shown))
            if event & log.RESHUFFLED:
                yield Event("reshuffle", player, tuple(pile))
                pile = []
            pile += shown
            if _is_play(entry):
                yield draw(player)
        if is_latest:
            yield show(seat, self._held[max(self._held)])

    def _own_draws(self, hand: list[Entry], seat: int, first: int, is_latest: bool) -> list[int]:
        """In order from the deal, up to the first turn of which no view was shown."""
        plays = [entry for entry in hand if _is_play(entry)]
        turns = [
            (move, [self._kinds.by_code[entry[-1][log.PLAYED]]])
            for move, entry in enumerate(plays, first)
            if entry[1] == seat
        ]
        draws: list[int] = []
        kept: Counter[int] = Counter()
        for move, played in [*turns, *[(first + len(plays), [])] * is_latest]:
            if move not in self._held:
                break
            draws += (self._held[move] - kept).elements()
            kept = self._held[move] - Counter(played)
        return draws


def _is_play(entry: Entry) -> bool:
    return entry[0] & log.EVENT_BITS == log.PLAY


def _check_whole(entries: list[Entry], moves: int) -> None:
    if any(entry[0] & log.EVENT_BITS == log.FORFEIT for entry in entries):
        raise NinetyNineError(
            "A player has lost a life for an illegal move, and OpenSpiel's game has no such state. "
            'Seat only agents that play legal moves, or give a learner on_illegal="random".'
        )
    if not entries or entries[0][0] != log.DEAL or sum(map(_is_play, entries)) != moves:
        raise _not_from_the_deal()


def _not_from_the_deal() -> NinetyNineError:
    return NinetyNineError(
        "An information state needs the game's history from its first deal, which this view "
        "lacks. Seat the agent before the game begins, and give a Batch history=True."
    )
