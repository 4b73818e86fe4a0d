"""Playing some games, and making a table with a row for each decision."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ninetynine_agents.evaluation.entrants import Entrant
from ninetynine_agents.evaluation.schedule import design
from ninetynine_agents.fingerprints import fresh_player
from ninetynine_env.core.arrays import Indices
from ninetynine_env.core.limits import NOBODY
from ninetynine_env.core.randomness import STRIDE
from ninetynine_env.games.batch import Batch
from ninetynine_env.games.view import views_of
from ninetynine_env.mix import Mix
from ninetynine_env.players.words import answer_for
from ninetynine_env.rules.rules import Rules
from ninetynine_env.seeds import derive_seed

_BYTES_A_PART, _BYTES_A_PROMPT, _MOST_GAMES_A_PART, _SLOW_GAMES_A_PART = 2**25, 1500, 2**15, 240
_TRIAL_GAMES = 32


@dataclass(frozen=True)
class Games:
    """The games of a dataset. Each depends on its number and the seed alone."""

    entrants: Sequence[Entrant]
    rules: Rules | Mix
    seed: int
    version: int | None
    reward: str
    text: bool

    def batch(self, numbers: Indices, history: bool = False) -> Batch:
        settings = 0, self.reward, "lose_life", False
        players = len(self.entrants)
        batch = Batch(
            len(numbers), players, self.rules, *settings, history=history, version=self.version
        )
        first = np.uint64(derive_seed("recording", self.seed))
        batch.reset(seeds=first + numbers.astype(np.uint64) * STRIDE)
        return batch

    def part_size(self) -> int:
        """So many games that a part takes about the same memory under any rules."""
        batch = self.batch(np.arange(_TRIAL_GAMES))
        while (going := batch.to_play >= 0).any():
            batch.step(batch.random_actions(), going)
        row = 4 * batch.store.setups.observation_size + _BYTES_A_PROMPT * self.text
        fitting = int(_BYTES_A_PART / row / batch.store.move_counts.mean())
        is_slow = any(fresh_player(own.agent).needs_views for own in self.entrants)
        return max(1, min(fitting, _SLOW_GAMES_A_PART if is_slow else _MOST_GAMES_A_PART))

    def table(self, numbers: Indices) -> Any:
        import pyarrow

        columns = self._played(numbers)
        names = pyarrow.array([own.name for own in self.entrants])
        columns["agent"] = names.take(columns["agent"])
        for name, own in columns.items():
            if getattr(own, "ndim", 1) == 2:
                item = pyarrow.field("element", pyarrow.from_numpy_dtype(own.dtype), nullable=False)
                kind = pyarrow.list_(item, own.shape[1])
                columns[name] = pyarrow.FixedSizeListArray.from_arrays(own.ravel(), type=kind)
        table = pyarrow.table(columns)
        return table.cast(pyarrow.schema([own.with_nullable(False) for own in table.schema]))

    def _played(self, numbers: Indices) -> dict[str, Any]:
        players = [fresh_player(own.agent, own.name) for own in self.entrants]
        batch = self.batch(numbers, self.text or any(own.needs_views for own in players))
        store, orders = batch.store, np.array(design(len(players)))
        seatings, rounds = orders[numbers % len(orders)], []
        for member, player in enumerate(players):
            player.reseed(derive_seed(self.seed, int(numbers[0]), member))
        actions = np.zeros(len(numbers), np.int64)
        while len(games := np.flatnonzero(going := batch.to_play >= 0)):
            seats = store.turns[games].astype(np.int8)
            members = seatings[games, seats]
            for member, player in enumerate(players):
                if len(own := games[members == member]):
                    actions[own] = player.actions(store, own)
            observations, masks = store.observe(games)
            row: dict[str, Any] = {"game": games, "move": store.move_counts[games], "seat": seats}
            row |= {"agent": members, "observation": observations, "mask": masks}
            row["action"] = actions[games].astype(np.int8)
            if self.text:
                row |= _in_words(views_of(store, games), actions[games].tolist())
            step = batch.step(actions, going)
            rounds.append(row | {"illegal": step.illegal[games], "rewards": step.rewards[games]})

        columns = _by_game(rounds, store.move_counts)
        games = columns["game"]
        winners, count = store.winners[games], len(players)
        outcomes = np.where(winners == columns["seat"], 1, -1 / (count - 1)) * (winners != NOBODY)
        columns |= {"game": numbers[games], "outcome": outcomes.astype(np.float32)}
        columns |= {"winner": winners, "seed": store.seeds[games]}
        return columns | ({"rules": store.drawn_rules()[games]} if store.setups.is_mixed else {})


def _in_words(views: Sequence[Any], actions: list[int]) -> dict[str, Any]:
    answers = [
        answer_for(view, action) if action in view.legal_actions else ""
        for view, action in zip(views, actions, strict=True)
    ]
    prompts = [view.describe() for view in views]
    return {"prompt": np.array(prompts, object), "answer": np.array(answers, object)}


def _by_game(rounds: list[dict[str, Any]], lengths: Any) -> dict[str, Any]:
    starts, count = lengths.cumsum() - lengths, int(lengths.sum())
    columns = {
        name: np.empty((count, *own.shape[1:]), own.dtype) for name, own in rounds[0].items()
    }
    while rounds:
        row = rounds.pop()
        places = starts[row["game"]] + row["move"]
        for name, own in row.items():
            columns[name][places] = own
    return columns
