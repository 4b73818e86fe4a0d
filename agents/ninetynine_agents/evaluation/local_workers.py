"""Shards on this machine's cores."""

import collections
import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import loky

from ninetynine_agents.evaluation.entrants import Entrant
from ninetynine_agents.evaluation.serialize import pack, play_packed
from ninetynine_agents.evaluation.shards import Outcome, Task
from ninetynine_agents.evaluation.worker_pool import WorkerPool
from ninetynine_env.errors import NinetyNineError

_QUEUED_PER_WORKER = 4
_TRIES = 3  # at one shard, when workers die

_parcel = b""  # in a worker: the entrants, which are sent once


class LocalWorkers:
    def __init__(self, entrants: Sequence[Entrant], workers: int) -> None:
        self._pool, self._workers = WorkerPool(workers, _receive, pack(entrants)), workers
        self._busy = False

    def play(self, tasks: Iterable[Task]) -> Iterator[Outcome]:
        waiting, deaths = iter(tasks), 0
        queued: collections.deque[Task] = collections.deque()
        futures: collections.deque[Any] = collections.deque()
        while True:
            queued += itertools.islice(waiting, self._workers * _QUEUED_PER_WORKER - len(queued))
            self._busy = bool(queued)
            if not queued:
                return
            try:
                for task in itertools.islice(queued, len(futures), None):
                    futures.append(self._pool.submit(_play, task))
                outcome = futures.popleft().result()
            except loky.BrokenProcessPool as error:
                self.close()
                futures.clear()
                if (deaths := deaths + 1) < _TRIES:
                    continue
                raise NinetyNineError(
                    f"Workers died {_TRIES} times at the same games. An entrant may be crashing "
                    "them or using up the memory. Play without workers to see the cause."
                ) from error
            queued.popleft()
            deaths = 0
            yield outcome

    def close(self) -> None:
        self._pool.close(kill=self._busy)


def _receive(parcel: bytes) -> None:
    global _parcel
    _parcel = parcel


def _play(task: Task) -> Outcome:
    return play_packed(_parcel, task)
