"""Neural fictitious self-play: Heinrich and Silver, "Deep Reinforcement Learning from Self-Play in
Imperfect-Information Games", 2016.

In each episode a seat plays either a best response, learned by DQN, or the average policy, learned
from a reservoir of the best response's past plays. The average is the result. All seats share the
two networks.
"""

import copy
from pathlib import Path

import torch
from torch import Tensor, nn

from ninetynine_agents import Policy
from ninetynine_env.errors import NinetyNineError
from ninetynine_env.seeds import derive_seed
from ninetynine_training.algorithms.checkpoints import Parts
from ninetynine_training.algorithms.devices import choose_device
from ninetynine_training.algorithms.networks import Inputs, Networks, Turns, networks_for
from ninetynine_training.algorithms.rows import Rows
from ninetynine_training.algorithms.selfplay import chances_of, sample
from ninetynine_training.algorithms.trainer import Learned, Metrics, between, check_finite
from ninetynine_training.algorithms.training_games import TrainingGames
from ninetynine_training.recipe import Recipe

_UPDATES_A_TARGET = 4


class FictitiousSelfPlay:
    def __init__(self, recipe: Recipe, seed: int, start: Policy | None = None) -> None:
        self.recipe, self.seed, self.device = recipe, seed, choose_device(recipe.device)
        self.games = TrainingGames(recipe, recipe.observation_version, seed, self.device)
        setups, count = self.games.setups, recipe.games
        self.average = networks_for(recipe, setups, None, seed).to(self.device)
        if self.average.memory_size:
            raise NinetyNineError("nfsp learns from single moves, so its network has no memory.")
        self.response, self.target = (copy.deepcopy(self.average).eval() for _ in range(2))
        self.weights = [*self.average.parameters(), *self.response.parameters()]
        self.optimizer = torch.optim.Adam(self.weights, fused=True)
        self.generator = torch.Generator(self.device)

        self.inputs = self.average.blank_inputs((count,), torch.float32)
        flags, places = self.inputs.masks.new_zeros(2, count), self.average.places
        self.turns = Turns(flags[0].long(), *flags)
        self.seats = flags.new_zeros(count, places, dtype=torch.int8)
        self.rewards, self.ended = self.inputs.states.new_zeros(count, places), flags[0].clone()

        seen, action, reward = self._packed(self.inputs), self.turns.seats, self.rewards[:, 0]
        self.replay = Rows(recipe.replay, seen=seen, action=action, reward=reward, following=seen)
        self.reservoir = Rows(recipe.reservoir, seen=seen, action=action)
        # By game and seat: its latest move, until its next turn or the end shows what that led to.
        flag = self.ended
        self.open = Rows(count * places, seen=seen, action=action, reward=reward, is_open=flag)
        self.responds = torch.zeros_like(self.open["is_open"])

    def update(self, steps: int, progress: float) -> Metrics:
        recipe = self.recipe
        self.generator.manual_seed(seed := derive_seed(self.seed, "update", steps))
        torch.default_generator.manual_seed(seed + 1)  # for a user's network with dropout
        self.games.follow_mixes()
        for _ in range(recipe.rollout):
            self.move(recipe.exploration * (1 - progress))
        rate = between(recipe.learning_rate, recipe.final_learning_rate, progress)
        self.optimizer.param_groups[0]["lr"], losses = rate, torch.zeros(2)
        for _ in range(recipe.epochs * recipe.games * recipe.rollout // recipe.minibatch):
            if len(self.replay) and len(self.reservoir):
                losses = self.descend()
        if steps // (recipe.games * recipe.rollout) % _UPDATES_A_TARGET == 0:
            self.target.load_state_dict(self.response.state_dict())
        metrics = dict(zip(("value_loss", "policy_loss"), losses.tolist(), strict=True))
        return check_finite(metrics | {"learning_rate": rate}, self.weights)

    @torch.no_grad()
    def move(self, exploration: float) -> None:
        inputs, opened, places = self.inputs, self.open, self.seats.shape[1]
        self.average.fill(inputs, self.games.look(inputs.masks, self.seats, self.turns))
        seen = self._packed(inputs)
        movers = torch.arange(len(seen), device=self.device) * places + self.turns.seats
        mode, explores, luck = torch.rand(
            3, len(seen), generator=self.generator, device=self.device
        )
        goes_on = opened["is_open"][movers]
        responds = torch.where(goes_on, self.responds[movers], mode < self.recipe.anticipatory)
        self._close(movers[goes_on], seen[goes_on])

        scores = self._scores(self.average.eval(), seen)
        scores[responds] = 0  # a random play, unless the best replaces it
        actions = sample(chances_of(scores, inputs.masks)[0], luck)
        greedy = responds & (explores >= exploration)
        actions[greedy] = self._best(self.response.eval(), seen[greedy]).indices
        kept = responds & (inputs.masks.sum(1) > 1)
        self.reservoir.keep_sample(self.generator, seen=seen[kept], action=actions[kept])

        self.responds[movers], opened["is_open"][movers] = responds, True
        opened["seen"][movers], opened["action"][movers], opened["reward"][movers] = (
            seen,
            actions,
            0,
        )
        self.games.step(actions, self.rewards, self.ended)
        opened["reward"].add_(self.rewards.flatten())
        ends = (opened["is_open"] & self.ended.repeat_interleave(places)).nonzero()[:, 0]
        self._close(ends, seen.new_zeros(len(ends), seen.shape[1]))

    def _close(self, movers: Tensor, following: Tensor) -> None:
        """At the end of an episode `following` is zeros, and so has no legal action."""
        moves = {name: self.open[name][movers] for name in ("seen", "action", "reward")}
        self.replay.keep_latest(**moves, following=following)
        self.open["is_open"][movers] = False

    def descend(self) -> Tensor:
        moves = self.replay.sample(self.recipe.minibatch, self.generator)
        with torch.no_grad():
            later = self._best(self.target, moves["following"]).values.nan_to_num(neginf=0)
        values = self._scores(self.response.train(), moves["seen"])
        values = values.gather(1, moves["action"][:, None])[:, 0]
        value_loss = nn.functional.mse_loss(values, moves["reward"] + later)

        plays = self.reservoir.sample(self.recipe.minibatch, self.generator)
        scores = self._scores(self.average.train(), plays["seen"])
        _, log_chances = chances_of(scores, self._masks(plays["seen"]))
        policy_loss = -log_chances.gather(0, plays["action"][None]).mean()

        self.optimizer.zero_grad()
        (value_loss + policy_loss).backward()
        self.optimizer.step()
        return torch.stack([value_loss, policy_loss]).detach()

    def _packed(self, inputs: Inputs) -> Tensor:
        """What the actor reads, as one small row."""
        parts = inputs.states[:, : self.average.observed], inputs.raw, inputs.masks
        return torch.cat([part.half() for part in parts], 1)

    def _masks(self, seen: Tensor) -> Tensor:
        return seen[:, -self.average.num_actions :] > 0

    def _scores(self, networks: Networks, seen: Tensor) -> Tensor:
        rows, observed = seen[:, : -networks.num_actions].float(), networks.observed
        inputs = Inputs(rows[:, :observed], rows[:, observed:], self._masks(seen))
        return networks.scores(inputs, self.turns, rows)[0]

    def _best(self, networks: Networks, seen: Tensor) -> torch.return_types.max:
        return self._scores(networks, seen).masked_fill(~self._masks(seen), -torch.inf).max(1)

    def policy(self) -> Learned:
        return self.average.policy()

    def parts(self) -> Parts:
        games = self.games.parts()
        names = "average", "response", "target", "optimizer", "replay", "reservoir"
        return games | {
            name: vars(self)[name] for name in names + ("open", "responds") * bool(games)
        }

    def restored(self) -> None:
        self.games.restored()

    def export(self, folder: Path, policy: object) -> None:
        """The policy file is all that it writes."""
