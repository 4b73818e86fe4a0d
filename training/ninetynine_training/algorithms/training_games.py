"""The games that the self-play trainer learns from: against itself, or against frozen agents.

With reward "game" a seat is paid its share of the win, 1 or 0, where the environments pay +1 and
−1/(n−1). The best play is the same, and a table of four that is down to two is then worth exactly
what a table of two is, so one critic serves every size.
"""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor

from ninetynine_agents.policies.policy import PolicyAgent
from ninetynine_env import Mix
from ninetynine_env.core.limits import NOBODY
from ninetynine_env.errors import require_extra
from ninetynine_env.players.learner import LearnerBatch
from ninetynine_env.seeds import derive_seed
from ninetynine_env.store.seats import ANSWER, FLAGS, LEARNER, OPEN, STEP
from ninetynine_env.store.tensors import TensorSeating, TensorStore, checked_device
from ninetynine_env.torch import TorchBatch
from ninetynine_training.algorithms.checkpoints import Parts
from ninetynine_training.algorithms.device_policy import DevicePolicy
from ninetynine_training.algorithms.networks import Turns
from ninetynine_training.algorithms.process_state import state_for
from ninetynine_training.recipe import Recipe

_CPU = torch.device("cpu")


class TrainingGames:
    """A recipe's games, as one batch on the learner's device.

    On version 0 a list of table sizes shares them evenly, a batch for each, as its checkpoints
    always have.
    """

    def __init__(self, recipe: Recipe, version: int, seed: int, device: torch.device) -> None:
        if device.type == "cuda":
            require_extra("cuda", "numba_cuda")
        kind = AgainstItself if recipe.plays_itself else AgainstAgents
        apart = version == 0 and not isinstance(recipe.players, Mix)
        sizes: Sequence[int | Mix] = recipe.table_sizes if apart else [recipe.num_players]
        self._home = checked_device(device) if device.type == "cuda" else _CPU
        self._parts: list[tuple[slice, AgainstItself | AgainstAgents]] = []
        for number, players in enumerate(sizes):
            start, stop = (recipe.games * bound // len(sizes) for bound in (number, number + 1))
            settings = derive_seed(seed, "table", number), version, self._home
            self._parts.append((slice(start, stop), kind(recipe, stop - start, players, *settings)))
        every = [part.store.setups for _, part in self._parts]
        self.setups = max(every, key=lambda own: own.max_players)
        self._can_be_kept, self._revision = games_can_be_kept(recipe), 0
        self._states = torch.empty(recipe.games, self.setups.state_size, device=device)
        self._is_new = torch.ones(recipe.games, dtype=torch.bool, device=device)

    @property
    def are_on_device(self) -> bool:
        """Whether no step needs the host."""
        return all(part.store.device.where == self._states.device for _, part in self._parts)

    @property
    def may_wait(self) -> bool:
        return any(part.waiting() is not None for _, part in self._parts)

    def follow_mixes(self) -> int:
        """Between updates. Returns a number that rises whenever one has changed."""
        self._revision += sum(part.follow_mixes() for _, part in self._parts)
        return self._revision

    def look(self, masks: Tensor, seats: Tensor, turns: Turns) -> Tensor:
        """Write down the games as they stand, and return their states until the next look."""
        for rows, part in self._parts:
            store, waiting = part.store, part.waiting()
            _write(store, store.write_states, self._states[rows])
            _write(store, store.write_masks, masks[rows].view(torch.int8))
            _write(store, part.write_seats, seats[rows])
            turns.seats[rows] = store.turns
            if waiting is None:
                turns.waiting[rows].zero_()
            else:
                turns.waiting[rows] = waiting
        turns.is_new.copy_(self._is_new)
        return self._states

    def step(self, actions: Tensor, rewards: Tensor, ended: Tensor) -> None:
        """Fill in each seat's rewards, and whether the episode ended."""
        for rows, part in self._parts:
            before = part.store.serials.clone()
            paid, ended[rows] = part.step(actions[rows].to(part.store.device.where))
            rewards[rows, : paid.shape[1]] = paid
            self._is_new[rows] = part.store.serials != before

    def parts(self) -> Parts:
        """All that a checkpoint can keep."""
        parts: Parts = {
            f"table{number}.{name}": own
            for number, (_, part) in enumerate(self._parts if self._can_be_kept() else ())
            for name, own in part.records().items()
        }
        return parts and parts | {"new_games": self._is_new}

    def restored(self) -> None:
        for _, part in self._parts:
            part.restored()


def _write(store: TensorStore, write: Callable[[Tensor], None], out: Tensor) -> None:
    if out.device == store.device.where:
        write(out)
    else:
        write(own := torch.empty_like(out, device=store.device.where))
        out.copy_(own)


class AgainstItself:
    """The learner moves for every seat."""

    def __init__(
        self,
        recipe: Recipe,
        games: int,
        players: int | Mix,
        seed: int,
        version: int,
        home: torch.device,
    ) -> None:
        self._by_hand = recipe.reward == "hand"
        self.batch = TorchBatch(
            games, players, recipe.rules, seed, "lives", version=version, device=home
        )
        self.store, self.follow_mixes = self.batch.store, self.batch.store.follow_mixes
        self.write_seats = self.store.write_seats_by_place
        self._seats = torch.arange(self.batch.num_players, device=home)

    def waiting(self) -> Tensor | None:
        return None

    def step(self, actions: Tensor) -> tuple[Tensor, Tensor]:
        sizes = self.store.table_sizes.clone()  # the step may deal the next game
        step = self.batch.step(actions)
        ended = step.terminated | step.truncated
        if self._by_hand:
            return step.rewards, ended | step.hand_ended
        return (step.winner[:, None] == self._seats) + (step.truncated / sizes)[:, None], ended

    def records(self) -> Parts:
        self.store.to_host()
        return {"games": self.store.host}

    def restored(self) -> None:
        self.store.to_device()


class AgainstAgents:
    """The learner moves for seat 0, and a step lasts until its next turn.

    Heuristics and policies play on a GPU. Any other agent keeps the games on the host.
    """

    def __init__(
        self,
        recipe: Recipe,
        games: int,
        players: int | Mix,
        seed: int,
        version: int,
        home: torch.device,
    ) -> None:
        self._by_hand, self._home = recipe.reward == "hand", home
        self._scope = state_for(recipe.every_opponent)
        with self._scope():
            self._learner = LearnerBatch(
                games,
                recipe.opponents,
                recipe.rules,
                episode=recipe.reward,
                num_players=players,
                version=version,
            )
            self._learner.start([derive_seed(seed, game) for game in range(games)])
        self._place()

    def _place(self) -> None:
        """Put the host's games where they will be played."""
        learner, players = self._learner, self._learner.driver.players
        asked = {number: own.agent for number, own in enumerate(players) if not own.has_plan}
        is_portable = all(isinstance(agent, PolicyAgent) for agent in asked.values())
        moves = is_portable and is_apart_from_host(self._home)
        self.store = TensorStore(learner.store, self._home if moves else _CPU)
        self._seating = TensorSeating(learner.seating, self.store) if moves else None
        self._policies = {
            n: DevicePolicy(own.policy, self.store) for n, own in asked.items() if moves
        }

    def follow_mixes(self) -> bool:
        if not self._learner.mixes_have_changed:
            return False
        self._to_host()
        self.restored()
        return True

    def write_seats(self, seats: Tensor) -> None:
        seats.fill_(NOBODY)[:, 0].fill_(LEARNER)

    def waiting(self) -> Tensor | None:
        """The games in which an opponent's turn has run on into the next step."""
        if self._seating is None or not self._policies:
            return None
        return (self._seating.awaited != NOBODY) | self._seating.ended

    def step(self, actions: Tensor) -> tuple[Tensor, Tensor]:
        sizes = self.store.table_sizes.clone()
        play = self._play_on_host if self._seating is None else self._play_on_device
        rewards, terminated, truncated, _, won, _ = play(actions)
        return (rewards if self._by_hand else won + truncated / sizes)[
            :, None
        ], terminated | truncated

    def _play_on_host(self, actions: Tensor) -> list[Tensor]:
        with self._scope():
            step = self._learner.step(actions.numpy(), observe=False)
            self._learner.next_episodes(np.flatnonzero(step.terminated | step.truncated))
        self.store.follow_mixes()
        return list(map(torch.from_numpy, step[: 1 + len(FLAGS)]))

    def _play_on_device(self, actions: Tensor) -> list[Tensor]:
        """Policies answer a fixed number of times, since counting who waits would need the host."""
        seating, full, count = self._seating, self.store.device.full, len(actions)
        assert seating is not None
        results = full(count, dtype=torch.float64), full(len(FLAGS), count, dtype=torch.bool)
        seating.advance(STEP, seating.awaited == NOBODY, actions, *results)
        seating.advance(OPEN, seating.ended.clone(), actions, *results)
        for _ in range(self.store.setups.max_players if self._policies else 0):
            for number, policy in self._policies.items():
                seating.advance(ANSWER, seating.awaited == number, policy.actions(), *results)
            seating.advance(OPEN, seating.ended.clone(), actions, *results)
        return [results[0], *results[1]]

    def _to_host(self) -> None:
        if self._seating is not None:
            self.store.to_host()
            self._seating.to_host()

    def records(self) -> Parts:
        self._to_host()
        return learner_records(self._learner)

    def restored(self) -> None:
        with self._scope():
            self._learner.settle()
        self._place()


def is_apart_from_host(device: torch.device) -> bool:
    return device != _CPU


def learner_records(learner: LearnerBatch) -> Parts:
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
