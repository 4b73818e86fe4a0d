"""The whole tree of a small game for two, in sequence form.

A sequence is an information set with one of its actions, and number 0 is the empty one. Chance
picks kinds of card. The tree grows a move at a time, with all the games of that move in one array.
"""

import functools
from dataclasses import dataclass, fields
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ninetynine_env.core.arrays import Flags, Indices, Records
from ninetynine_env.core.limits import MAX_KINDS, NO_CARD, NOBODY
from ninetynine_env.core.randomness import STRIDE, mix
from ninetynine_env.engine import entry_points
from ninetynine_env.engine.log import ENTRY
from ninetynine_env.engine.state import STATE
from ninetynine_env.errors import NinetyNineError
from ninetynine_env.rules.rules import Rules
from ninetynine_env.store.setups import Setups
from ninetynine_env.store.store import Store

MAX_NODES, MAX_MOVES = 3_000_000, 100
_PROBES = 256
_SEATS = np.arange(2)
_WHOLE = f"V{STATE.itemsize}"  # numpy would copy records field by field
Reals = NDArray[np.float64]


class Level(NamedTuple):
    """The information sets after some number of moves. Arrays have a row for each."""

    sequences: Indices  # [sets, actions]
    legal: Flags  # likewise
    parents: Indices  # the sequence of its player's last turn
    scripts: NDArray[np.int8]  # of one of its games: the leader, then each choice, or -1 for none


@dataclass(frozen=True)
class Tree:
    """For each way that a game is won, `ends` has both seats' last sequences, and `payoffs` has
    seat 0's reward times its chance."""

    setups: Setups
    levels: list[Level]
    ends: Indices
    payoffs: Reals

    @property
    def num_sequences(self) -> int:
        return int(self.levels[-1].sequences[-1, -1]) + 1

    def games(self, scripts: NDArray[np.int8], history: bool, other_suits: bool) -> Store:
        store = _opened(self.setups, scripts[:, 0], history)
        for choices in scripts.T[1:]:
            store.make_room_in_logs()
            records = store.games, self.setups.any_tables, store.logs
            entry_points.branch(*records, choices.astype(np.int64), other_suits)
        return store

    def exploitability(self, plan: Reals) -> float:
        """The mean over the seats of a best response's reward. `plan` has the chance that the
        agent's own choices lead to each sequence."""
        (first, second), count = self.ends.T, self.num_sequences
        values = np.bincount(first, self.payoffs * plan[second], count).astype(float)
        values -= np.bincount(second, self.payoffs * plan[first], count)
        for level in reversed(self.levels):
            best = np.where(level.legal, values[level.sequences], -np.inf).max(axis=1)
            np.add.at(values, level.parents, best)
        return max(float(values[0]) / 2, 0.0)


@dataclass
class _Nodes:
    games: Records
    chances: Reals  # of the cards so far
    known: NDArray[np.uint64]  # by seat: a hash of all that it has seen
    sequences: Indices  # by seat
    scripts: NDArray[np.int8]
    deals: Indices  # equal for the nodes that stem from the start of one deal

    def __len__(self) -> int:
        return len(self.games)

    def __getitem__(self, rows: Any) -> Self:
        games = self.games.view(_WHOLE)[rows].view(STATE)
        return type(self)(games, *(getattr(self, own.name)[rows] for own in fields(self)[1:]))

    def see(self, news: Any) -> None:
        """`news` is [nodes, seats], or has one column for both."""
        self.known = mix(self.known * STRIDE + np.asarray(news).astype(np.uint64) + np.uint64(1))


def _opened(setups: Setups, leaders: Any, history: bool) -> Store:
    store = Store(len(leaders), setups, history)
    for seat in range(2):
        chosen = np.flatnonzero(leaders == seat)
        store.start(chosen, np.zeros(len(chosen), np.uint64), seat, deals=False)
    return store


@functools.lru_cache(maxsize=2)
def tree_of(rules: Rules) -> Tree:
    setups = Setups(rules, 2, None)
    _Grower(setups, np.random.default_rng(0)).grow()
    return _Grower(setups).grow()


class _Grower:
    """With a `probe`, it follows a few random paths, whose branching tells the tree's size."""

    def __init__(self, setups: Setups, probe: np.random.Generator | None = None) -> None:
        self._setups, self._tables, self._probe = setups, setups.any_tables, probe
        self._kinds, self._size = self._tables[0]["card_kind"], 0.0
        self._card_hashes = mix((self._kinds.astype(np.uint64) + np.uint64(1)) * STRIDE)

    def grow(self) -> Tree:
        leaders, width = np.tile(_SEATS, _PROBES if self._probe else 1), self._setups.num_actions
        count = len(leaders)
        nodes = _Nodes(
            _opened(self._setups, leaders, history=False).games,
            np.full(count, 2 / count if self._probe else 0.5),
            (2 * leaders[:, None] + _SEATS).astype(np.uint64),
            np.zeros((count, 2), np.int64),
            leaders[:, None].astype(np.int8),
            np.arange(count),
        )
        levels: list[Level] = []
        ends, payoffs, start = [], [], 1
        while True:
            nodes = self._drawn(nodes)
            winners = nodes.games["winner"]
            ends.append(nodes.sequences[won := winners != NOBODY])
            payoffs.append(nodes.chances[won] * (1 - 2 * winners[won]))
            if not len(nodes := nodes[~nodes.games["over"]]):
                return Tree(self._setups, levels, np.concatenate(ends), np.concatenate(payoffs))
            if len(levels) == MAX_MOVES:
                raise self._too_large(f"a game may last over {MAX_MOVES} moves")
            rows, turns = np.arange(len(nodes)), nodes.games["turn"]
            legal = nodes.games["legal"][:, None] >> np.arange(width, dtype=np.uint64) & 1 == 1
            _, firsts, sets = np.unique(nodes.known[rows, turns], True, True)
            sequences = start + np.arange(len(firsts) * width).reshape(-1, width)
            parents = nodes.sequences[firsts, turns[firsts]]
            levels.append(Level(sequences, legal[firsts], parents, nodes.scripts[firsts]))
            nodes, start = self._played(nodes, legal, sequences[sets]), start + sequences.size

    def _played(self, nodes: _Nodes, legal: Flags, sequences: Indices) -> _Nodes:
        rows, actions, nodes = self._edges(nodes, legal)
        every, turns = np.arange(len(nodes)), nodes.games["turn"]
        nodes.sequences[every, turns] = sequences[rows, actions]
        held = self._card_hashes[nodes.games["hands"][every, turns]].sum(axis=1)
        nodes.see(actions[:, None])
        nodes.see((held * (actions == self._tables[0]["exchange"]))[:, None])
        self._take(nodes, actions)
        return nodes

    def _drawn(self, nodes: _Nodes) -> _Nodes:
        """Every way that the cards owed can fall."""
        before = nodes.chances  # by deal: the chance that it begins
        while (owed := nodes.games["drawer"] != NOBODY).any():
            if (drawing := owed & ~nodes.games["dealing"]).any():  # so that deals begin together
                nodes = self._one_card(nodes, drawing)
                nodes.deals, before = np.arange(len(nodes)), nodes.chances
            else:
                nodes = self._one_card(nodes, owed)
        if (stands := nodes.games["over"] | (nodes.games["legal"] != 0)).all():
            return nodes
        nodes = nodes[stands]  # the other deals are made again
        if not self._probe:
            nodes.chances *= (
                before[nodes.deals] / np.bincount(nodes.deals, nodes.chances)[nodes.deals]
            )
        return nodes

    def _one_card(self, nodes: _Nodes, drawing: Flags) -> _Nodes:
        sizes, width = nodes.games["stock_size"], MAX_KINDS + 1  # the last stands for no card
        cards = nodes.games["cards"][:, : sizes.max()]
        in_stock = (np.arange(cards.shape[1]) < sizes[:, None]) & drawing[:, None]
        places = (np.arange(len(nodes))[:, None] * width + self._kinds[cards])[in_stock]
        counts = np.bincount(places, minlength=len(nodes) * width).reshape(-1, width)
        counts[:, -1] = ~drawing
        rows, kinds, nodes = self._edges(nodes, counts > 0)
        games, drawing = nodes.games, drawing[rows]
        if not self._probe:
            nodes.chances *= np.where(drawing, counts[rows, kinds] / sizes[rows].clip(1), 1)
        draws = (games["drawer"][:, None] == _SEATS) & drawing[:, None]
        ends_move = (drawing & ~games["dealing"])[:, None]
        hands = games["hands"][:, :2]
        held = (self._card_hashes[hands] * (hands != NO_CARD)).sum(axis=2)
        held += mix((kinds.astype(np.uint64) + np.uint64(1)) * STRIDE)[:, None] * draws

        # A seat must not learn from the hash how many draws other games needed.
        unchanged = nodes.known
        nodes.see(np.where(draws | games["turning"][:, None], kinds[:, None], MAX_KINDS))
        self._take(nodes, np.where(drawing, kinds, -1))
        shows = (games["stuck"][:, None] >> _SEATS & 1 == 1) | (games["lives"][:, :2] == 0)
        for shown in (held * (shows & ends_move & (games["num_losers"][:, None] > 0))).T:
            nodes.see(shown[:, None])
        nodes.known = np.where(drawing[:, None], nodes.known, unchanged)
        return nodes

    def _edges(self, nodes: _Nodes, possible: Flags) -> tuple[Indices, Indices, _Nodes]:
        """Each edge's parent and choice, and a copy of that parent."""
        if self._probe:  # `chances` then holds how many nodes each path stands for
            nodes.chances = nodes.chances * possible.sum(axis=1)
            rows = np.arange(len(nodes))
            choices = (self._probe.random(possible.shape) * possible).argmax(axis=1)
            self._size += nodes.chances.sum() / 2  # an estimate, which gets room to be wrong
        else:
            rows, choices = np.nonzero(possible)
            self._size += len(rows)
        if self._size > MAX_NODES:
            raise self._too_large(f"its tree has over {MAX_NODES:,} nodes")
        return rows, choices, nodes[rows]

    def _take(self, nodes: _Nodes, choices: Indices) -> None:
        logs = np.zeros((len(nodes), 0), ENTRY)
        entry_points.branch(nodes.games, self._tables, logs, np.ascontiguousarray(choices), False)
        nodes.scripts = np.column_stack([nodes.scripts, choices.astype(np.int8)])

    def _too_large(self, cause: str) -> NinetyNineError:
        return NinetyNineError(
            f"{self._setups.rules.name} is too large to solve exactly: {cause}. Try the rules mini "
            "or bluff, or get a lower bound with exploit --method train or lookahead."
        )
