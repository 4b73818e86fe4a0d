"""`TorchRLEnv`: many games as one batched TorchRL environment. It needs the extra `torchrl`."""

# ruff: noqa: E402 (the extra is checked first)

from typing import Any

from ninetynine_env.errors import require_extra

require_extra("torchrl", "torchrl")

import torch
from tensordict import TensorDict
from torchrl.data import Categorical, Composite, Unbounded
from torchrl.envs import EnvBase

from ninetynine_env.mix import Mix
from ninetynine_env.rules.rules import RulesLike
from ninetynine_env.torch import TorchBatch

__all__ = ["TorchRLEnv"]


class TorchRLEnv(EnvBase):  # type: ignore[misc]
    """A `TorchBatch` in which the policy moves for whichever seat is to play.

    A step takes "action", and gives "observation", "action_mask" and "to_play" for the next seat,
    "illegal", and ("seats", "reward") as [games, players, 1]. A game that is over allows every
    action, as TorchRL's samplers need, and none does anything.

    Args:
        num_games: The size of the batch.
        num_players: 2 to 8, or a `Mix`.
        rules: Presets, the path of a rules file, a `Rules`, or a `Mix` of those.
        seed: As `set_seed` takes it. Left out, one is drawn.
        reward: "game" pays for winning the game, and "lives" at each lost life.
        on_illegal: What an illegal action does: "lose_life" or "random".
        version: That of the observations, as in `Batch`.
        device: As in `TorchBatch`.
        with_state: Whether to give "state" too, which shows a critic the hidden hands.
    """

    def __init__(
        self,
        num_games: int,
        num_players: int | Mix = 2,
        rules: RulesLike | Mix = "standard",
        seed: int | None = None,
        reward: str = "game",
        on_illegal: str = "lose_life",
        *,
        version: int | None = None,
        device: str | torch.device = "cpu",
        with_state: bool = False,
    ) -> None:
        self._settings = num_players, rules
        games = TorchBatch(
            num_games,
            num_players,
            rules,
            seed,
            reward,
            on_illegal,
            False,
            version=version,
            device=device,
        )
        super().__init__(device=games.device, batch_size=(len(games),))
        self.games, self._with_state, self._are_new = games, bool(with_state), True
        count, players, setups = len(games), games.num_players, games.store.setups
        flag = Categorical(2, (count, 1), dtype=torch.bool)
        seen = {
            "observation": Unbounded((count, setups.observation_size)),
            "action_mask": Categorical(2, (count, games.num_actions), dtype=torch.bool),
            "to_play": Categorical(players, (count,)),
            "illegal": flag,
        }
        if with_state:
            seen["state"] = Unbounded((count, setups.state_size))
        paid = Composite(reward=Unbounded((count, players, 1)), shape=(count, players))
        self.observation_spec = Composite(seen, shape=(count,))
        self.action_spec = Categorical(games.num_actions, (count,))
        self.reward_spec = Composite(seats=paid, shape=(count,))
        self.done_spec = Composite(
            {name: flag.clone() for name in ("done", "terminated", "truncated")}, shape=(count,)
        )

    def rand_action(self, tensordict: Any = None) -> Any:
        """A legal action in each game, where TorchRL's own would ignore the mask."""
        given = self._dict({}) if tensordict is None else tensordict
        return given.set("action", self.games.random_actions())

    def _set_seed(self, seed: int | None) -> None:
        settings = len(self.games), *self._settings, seed
        self.games.restore(TorchBatch(*settings, version=self.games.version).snapshot())
        self._are_new = True

    def _reset(self, tensordict: Any, **_: Any) -> Any:
        wanted = None if tensordict is None else tensordict.get("_reset", None)
        no = torch.zeros(len(self.games), dtype=torch.bool, device=self.device)
        if not self._are_new:  # so that the first games are those of `TorchBatch` with this seed
            self.games.reset(~no if wanted is None else wanted.reshape(-1))
        self._are_new = False
        return self._seen(no, no, no)

    def _step(self, tensordict: Any) -> Any:
        step, self._are_new = self.games.step(tensordict["action"]), False
        paid = TensorDict({"reward": step.rewards[..., None]}, step.rewards.shape)
        is_over, is_won = self.games.to_play < 0, (self.games.lives > 0).sum(1) == 1
        return self._seen(is_won, is_over & ~is_won, step.illegal).set("seats", paid)

    def _seen(self, terminated: Any, truncated: Any, illegal: Any) -> Any:
        (observations, masks), done = self.games.observe(), terminated | truncated
        flags = {"done": done, "terminated": terminated, "truncated": truncated, "illegal": illegal}
        return self._dict(
            {
                "observation": observations,
                "action_mask": masks.bool() | done[:, None],
                "to_play": self.games.store.turns.long(),
                **({"state": self.games.state()} if self._with_state else {}),
                **{name: flag[:, None].clone() for name, flag in flags.items()},
            }
        )

    def _dict(self, tensors: dict[str, Any]) -> Any:
        return TensorDict(tensors, self.batch_size, device=self.device)
