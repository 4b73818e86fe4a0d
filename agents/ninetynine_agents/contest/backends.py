"""Where shards are played: in this process, on local workers, or on Ray."""

import contextlib
from collections.abc import Iterable, Iterator, Sequence
from typing import Protocol, TypeAlias

from ninetynine_agents.contest.entrants import Entrant
from ninetynine_agents.contest.shards import Failure, Played, play_shard
from ninetynine_agents.contest.tables import Table
from ninetynine_env.errors import whole_number
from ninetynine_env.rules import Rules

MAX_WORKERS = 1024
Task: TypeAlias = tuple[Table, int]  # a table, and the first deal of a shard
Outcome: TypeAlias = Played | Failure


class Backend(Protocol):
    def play(self, tasks: Iterable[Task]) -> Iterator[Outcome]:
        """The outcomes in the order of the tasks."""


@contextlib.contextmanager
def open_backend(
    entrants: Sequence[Entrant], rules: Rules, workers: int, ray: str | None
) -> Iterator[Backend]:
    workers = whole_number("workers", workers, 1, MAX_WORKERS)
    yield _Here(entrants, rules)


class _Here:
    def __init__(self, entrants: Sequence[Entrant], rules: Rules) -> None:
        self._entrants, self._rules = entrants, rules

    def play(self, tasks: Iterable[Task]) -> Iterator[Outcome]:
        return (play_shard(self._entrants, self._rules, *task) for task in tasks)
