"""The games that a store deals: their rules and table sizes, fixed or drawn from a mix."""

from typing import Any

import numpy as np

from ninetynine_env.core.arrays import Indices, Records, with_room
from ninetynine_env.core.layouts import VERSIONS, observation_size, state_size
from ninetynine_env.core.randomness import LUCK_RANGE, steps_up_to
from ninetynine_env.engine.state import SETUP
from ninetynine_env.errors import NinetyNineError, whole_number
from ninetynine_env.mix import Mix, spread
from ninetynine_env.rules.rules import Rules, RulesLike
from ninetynine_env.store.tables import ANY_VERSION, new_tables, tables_for


def checked_version(name: str, version: object) -> int:
    return whole_number(name, version, 0, len(VERSIONS) - 1)


def causes_beyond(rules: Rules, players: int) -> tuple[str, ...]:
    """By version of the observation: why it cannot describe this game, or ""."""
    return rules.beyond_version_0(players), rules.beyond_version_1, ""


def first_version(rules: Rules, players: int) -> int:
    return causes_beyond(rules, players).index("")


class Setups:
    """A game's `table` is its place in `rule_sets`. That list only grows, as a mix is added to.

    Spaces are those of the largest game at the start. With no `version`, it is the first that
    can describe every game.
    """

    def __init__(self, rules: RulesLike | Mix, num_players: int | Mix, version: int | None) -> None:
        self.rule_sets: list[Rules] = []
        self.sizes_by_table: list[int] = []  # a bit for each number of players that it has seated
        self.max_players = self.num_actions = 0
        self.beyond = [""] * len(VERSIONS)  # by version: the cause, if it cannot describe some game
        self._given = rules, num_players
        self.mixes = [given for given in self._given if isinstance(given, Mix)]
        self.is_mixed = bool(self.mixes)
        self._tables: dict[int, Records] = {}
        self._revisions: list[int] = []
        if isinstance(rules, Mix) or self.is_mixed:
            self._loaded: dict[int, Rules] = {}  # by entry, once it can be drawn
            self._numbers: dict[tuple[int, int], int] = {}  # tables, by entry and numbered seats
            self._entries = np.zeros(0, np.int64)  # by table
            self._grid = np.zeros((0, 0), SETUP)  # by entry and size, once they can be drawn
            self._list_mixed(widening=True)
        else:
            players = (loaded := Rules.load(rules)).check_players(num_players)
            self.rule_sets.append(loaded.at(players))
            self.sizes_by_table.append(1 << players)
            self._widen(self.rule_sets[0], players)
            self.records = np.array([(LUCK_RANGE, 0, players)], SETUP)
        self.version = (
            self.default_version if version is None else checked_version("version", version)
        )
        if cause := self.beyond[self.version]:
            first = self.default_version
            raise NinetyNineError(
                f"Version {self.version} of the environment cannot describe this game: {cause}. "
                f"Use the id that ends in -v{first}, or where there is no id, version={first}."
            )
        self.observation_size = observation_size(self.version, self.num_actions)
        self.state_size = state_size(self.version, self.num_actions)

    @property
    def default_version(self) -> int:
        return self.beyond.index("")

    @property
    def rules(self) -> Any:
        """The `Rules`, or the `Mix` of them that was given."""
        rules = self._given[0]
        return rules if isinstance(rules, Mix) else max(self.rule_sets, key=lambda own: own.seats)

    def tables(self, version: int) -> Records:
        if version not in self._tables:
            single = len(self.rule_sets) == 1
            self._tables[version] = (
                tables_for(self.rule_sets[0], version)
                if single
                else new_tables(self.rule_sets, version)
            )
        return self._tables[version][: len(self.rule_sets)]

    @property
    def any_tables(self) -> Records:
        """For what observes nothing: always one version's, so that it is compiled once."""
        return self.tables(ANY_VERSION)

    def entries(self, tables: Any) -> Indices:
        """For some games' tables, the place of their rules in the mix."""
        entries: Indices = self._entries[tables] if self.mixes else np.zeros(len(tables), np.int64)
        return entries

    def refresh(self) -> None:
        """Follow any change to a mix."""
        if self._revisions != [mix.revision for mix in self.mixes]:
            self._list_mixed(widening=False)

    def _list_mixed(self, widening: bool) -> None:
        revisions = [mix.revision for mix in self.mixes]
        (sources, by_rules), (sizes, by_size) = map(spread, self._given)
        chances = np.outer(by_rules, by_size)
        self._grid = with_room(self._grid, *chances.shape)
        grid, drawn = self._grid[: len(sources), : len(sizes)], (chances > 0) | widening
        new = np.argwhere(drawn & (grid["players"] == 0)).tolist()
        for entry, _ in new:
            if entry not in self._loaded:
                self._loaded[entry] = Rules.load(sources[entry])
        bound = [self._bound(entry, sizes[column], widening) for entry, column in new]

        known, entries = len(self.rule_sets), []
        for (entry, column), rules in zip(new, bound, strict=True):
            table = self._numbers.setdefault((entry, rules.seats), len(self.rule_sets))
            if table == len(self.rule_sets):
                self.rule_sets.append(rules)
                self.sizes_by_table.append(0)
                entries.append(entry)
            self.sizes_by_table[table] |= 1 << int(sizes[column])
            grid[entry, column] = 0, table, sizes[column]
        for version, tables in self._tables.items() if entries else ():
            self._tables[version] = tables = with_room(tables, len(self.rule_sets))
            tables[known : len(self.rule_sets)] = new_tables(self.rule_sets[known:], version)
        self._entries = np.append(self._entries, np.array(entries, np.int64))
        self.records, self._revisions = grid[drawn], revisions
        self.records["up_to"] = steps_up_to(chances[drawn])

    def _bound(self, entry: int, size: Any, widening: bool) -> Rules:
        try:
            rules = self._loaded[entry].at(size)
        except NinetyNineError as error:
            if not isinstance(self._given[0], Mix):
                raise
            raise NinetyNineError(f"Entry {entry} of the mix of rules: {error}") from None
        players = int(size)
        if widening:
            self._widen(rules, players)
        elif (
            players > self.max_players
            or rules.num_actions > self.num_actions
            or causes_beyond(rules, players)[self.default_version]
        ):
            raise NinetyNineError(
                f"The mix now draws {rules.name} for {players} players, which does not fit the "
                "spaces that were made for it. Give that entry a weight of 0, or make the games "
                "again with it in the mix from the start."
            )
        return rules

    def _widen(self, rules: Rules, players: int) -> None:
        self.max_players = max(self.max_players, players)
        if rules.num_actions > self.num_actions:
            self.widest, self.num_actions = rules, rules.num_actions
        causes = zip(self.beyond, causes_beyond(rules, players), strict=True)
        self.beyond = [known or new for known, new in causes]
