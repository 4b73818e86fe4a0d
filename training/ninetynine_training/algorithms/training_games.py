"""The games that the self-play trainer learns from: against itself, or against frozen agents.

With reward "game" a seat is paid its share of the win, 1 or 0, where the environments pay +1 and
−1/(n−1). The best play is the same, and a table of four that is down to two is then worth exactly
what a table of two is, so one critic serves every size.
"""

from collections.abc import Callable, Sequence

import numpy as np

from ninetynine_env import Batch, Mix
from ninetynine_env.core.arrays import Flags, Floats, Indices, Records, Seats
from ninetynine_env.core.limits import NOBODY
from ninetynine_env.players.learner import LearnerBatch
from ninetynine_env.seeds import derive_seed
from ninetynine_env.store.store import Store
from ninetynine_training.recipe import Recipe


class AgainstItself:
    """The learner moves for every seat."""

    def __init__(
        self, recipe: Recipe, games: int, players: int | Mix, seed: int, version: int | None = None
    ) -> None:
        self._by_hand = recipe.reward == "hand"
        self.batch = Batch(games, players, recipe.rules, seed, reward="lives", version=version)
        self.store = self.batch.store

    def records(self) -> dict[str, Records | Store]:
        """All that a checkpoint must keep."""
        return {"games": self.store}

    def write_seats(self, seats: Seats) -> None:
        self.store.write_seats_by_place(seats)

    def step(self, actions: Indices, rewards: Floats, ended: Flags) -> None:
        step, players = self.batch.step(actions), self.batch.num_players
        ended[:] = step.terminated | step.truncated
        if self._by_hand:
            ended |= step.hand_ended
            rewards[:, :players] = step.rewards
        else:
            rewards[:] = 0
            rewards[step.truncated] = 1 / self.store.table_sizes[step.truncated, None]
            won = np.flatnonzero(step.terminated)
            rewards[won, step.winner[won]] = 1


class AgainstAgents:
    """The learner moves for seat 0, and a step lasts until its next turn."""

    def __init__(
        self, recipe: Recipe, games: int, players: int | Mix, seed: int, version: int | None = None
    ) -> None:
        self._by_hand = recipe.reward == "hand"
        self._learner = LearnerBatch(
            games,
            recipe.opponents,
            recipe.rules,
            episode=recipe.reward,
            num_players=players,
            version=version,
        )
        self._learner.start([derive_seed(seed, game) for game in range(games)])
        self.store = self._learner.store

    def records(self) -> dict[str, Records | Store]:
        return learner_records(self._learner)

    def write_seats(self, seats: Seats) -> None:
        seats[:] = NOBODY
        seats[:, 0] = 0

    def step(self, actions: Indices, rewards: Floats, ended: Flags) -> None:
        step = self._learner.step(actions, observe=False)
        ended[:] = step.terminated | step.truncated
        share = step.won + step.truncated / self.store.table_sizes
        rewards[:, 0] = step.rewards if self._by_hand else share
        self._learner.next_episodes(np.flatnonzero(ended))


def learner_records(learner: LearnerBatch) -> dict[str, Records | Store]:
    """All that a checkpoint can keep. Agents with a memory get new games after a resume."""
    if learner.has_memory:
        return {}
    return {"games": learner.store, "ledgers": learner.seating.ledgers}


def games_can_be_kept(recipe: Recipe) -> Callable[[], bool]:
    """Games in progress name their rules and opponents by number, so a checkpoint keeps them only
    while a resume would number those alike: with no live opponent, and no mix changed."""
    mixes = [
        own for own in (recipe.rules, recipe.players, *recipe.opponents) if isinstance(own, Mix)
    ]
    revisions = [mix.revision for mix in mixes]
    return lambda: not recipe.live("opponents") and revisions == [mix.revision for mix in mixes]


def practice_tables(
    recipe: Recipe, version: int, seed: int
) -> list[tuple[slice, AgainstItself | AgainstAgents]]:
    """The recipe's games, each batch with its rows.

    On version 0 a list of table sizes shares them evenly, a batch for each, as its checkpoints
    always have. Anything else is one batch.
    """
    kind = AgainstItself if recipe.plays_itself else AgainstAgents
    apart = version == 0 and not isinstance(recipe.players, Mix)
    sizes: Sequence[int | Mix] = recipe.table_sizes if apart else [recipe.num_players]
    tables: list[tuple[slice, AgainstItself | AgainstAgents]] = []
    for number, players in enumerate(sizes):
        start, stop = (recipe.games * bound // len(sizes) for bound in (number, number + 1))
        table = kind(recipe, stop - start, players, derive_seed(seed, "table", number), version)
        tables.append((slice(start, stop), table))
    return tables
