"""Any agent, asked about the games of a `Batch` or of a vector environment."""

from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from ninetynine_agents.policies.policy import Policy
from ninetynine_env.core.arrays import Flags, Indices, checked_indices
from ninetynine_env.errors import NinetyNineError, brief
from ninetynine_env.games.batch import Batch
from ninetynine_env.players.agents import AgentLike, resolve_agent
from ninetynine_env.players.learner import LearnerBatch
from ninetynine_env.players.player import player_for
from ninetynine_env.seeds import derive_seed


class BatchAgent:
    """An agent that plays in a `Batch`, or for the learners of a vector environment.

    A name or path is loaded for the rules of those games, and an agent that cannot play them is
    refused. It is given the version of the observation that it reads, and has a memory for each
    seat of each game. Its luck comes from the games' seeds.

    Args:
        agent: Anything that `load_agent` takes.
        games: A `Batch`, or a native Gymnasium or Stable-Baselines3 vector environment.
        allow_other_rules: Whether it may be a policy that was trained under other rules.
    """

    def __init__(
        self, agent: AgentLike | Policy, games: Any, *, allow_other_rules: bool = False
    ) -> None:
        self._games = getattr(getattr(games, "unwrapped", None), "learner", games)
        if not isinstance(self._games, Batch | LearnerBatch):
            raise NinetyNineError(
                f"games must be a Batch or one of our own vector environments, not {brief(games)}."
            )
        setups = self._games.store.setups
        self._player = player_for(resolve_agent(cast(AgentLike, agent), setups, allow_other_rules))
        self._player.check(setups)
        self._checked, self._is_seeded = len(setups.rule_sets), False

    def act(self, indices: ArrayLike | None = None) -> Indices:
        """An action for the seat to play in every game, or for each index; 0 where it has ended.

        Each call is one turn in an agent's memory, so ask once about each move.
        """
        store, player = self._games.store, self._player
        chosen = store.all if indices is None else checked_indices("indices", indices, len(store))
        actions = np.zeros(len(chosen), np.int64)
        with store.lock:
            going = self._in_play()[chosen]
            if self._checked < len(store.setups.rule_sets):
                player.check(store.setups, self._checked)
                self._checked = len(store.setups.rule_sets)
            if not self._is_seeded:
                player.reseed(derive_seed(int(store.next_seeds(store.all[:1])[0]), "agent"))
                self._is_seeded = True
            if going.any():
                actions[going] = player.actions(store, chosen[going])
        return actions

    def _in_play(self) -> Flags:
        games: Batch | LearnerBatch = self._games
        if isinstance(games, Batch):
            return games.to_play >= 0
        games.check_settled()
        return ~games.ended
