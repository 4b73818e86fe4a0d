"""Train one Tianshou DQN in all three seats of a table, then play it against two randoms."""

import argparse
import logging

import numpy as np

import ninetynine_env
from ninetynine_agents import Policy, match, save_policy
from ninetynine_env import Rules

try:
    import torch
    from tianshou.algorithm import DQN
    from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
    from tianshou.algorithm.multiagent.marl import MultiAgentOffPolicyAlgorithm
    from tianshou.algorithm.optim import AdamOptimizerFactory
    from tianshou.data import Collector, VectorReplayBuffer
    from tianshou.env import DummyVectorEnv, PettingZooEnv
    from tianshou.trainer import OffPolicyTrainerParams
    from tianshou.utils.net.common import Net
    from torch import nn
except ModuleNotFoundError as error:
    raise SystemExit(f'{error}. In the checkout, run: pip install ".[tianshou]"') from None

PLAYERS, TABLES = 3, 32


def make_env() -> PettingZooEnv:
    return PettingZooEnv(ninetynine_env.env(num_players=PLAYERS, reward="lives"))


def train(steps: int, seed: int) -> nn.Module:
    torch.set_num_threads(1)  # a network this small is slower on more
    torch.manual_seed(seed)
    np.random.seed(seed)  # Tianshou explores with numpy's global generator
    env, tables = make_env(), DummyVectorEnv([make_env] * TABLES)
    tables.seed(seed)
    network = Net(
        state_shape=env.observation_space["observation"].shape,
        action_shape=int(env.action_space.n),
        hidden_sizes=[64, 64],
    )
    # DQN, because Tianshou's PPO ignores masks. The observation n steps on is usually another
    # seat's, so the return is made long enough that its value hardly counts.
    dqn = DQN(
        policy=DiscreteQLearningPolicy(
            model=network, action_space=env.action_space, eps_training=0.2
        ),
        optim=AdamOptimizerFactory(lr=5e-4),
        gamma=0.9,
        n_step_return_horizon=30,
        target_update_freq=300,
    )
    seats = MultiAgentOffPolicyAlgorithm(algorithms=[dqn] * PLAYERS, env=env)
    buffer = VectorReplayBuffer(100_000, TABLES)
    if steps:
        seats.run_training(
            OffPolicyTrainerParams(
                training_collector=Collector(seats, tables, buffer, exploration_noise=True),
                max_epochs=1,
                epoch_num_steps=steps,
                collection_step_num_env_steps=32 * TABLES,
                update_step_num_gradient_steps_per_sample=1 / 128,
                batch_size=768,
            )
        )
    return network


def as_policy(network: nn.Module) -> Policy:
    """The network's dense layers as an agent, which runs on numpy and can be saved."""
    dense = [layer for layer in network.modules() if isinstance(layer, nn.Linear)]
    layers = tuple(
        (layer.weight.numpy(force=True), layer.bias.numpy(force=True)) for layer in dense
    )
    return Policy(layers, Rules(), activation="relu")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=50_000, help="moves to train on")
    parser.add_argument("--games", type=int, default=10_000, help="games against random")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--out", help="save the policy, as NAME.safetensors")
    args = parser.parse_args()
    # Tianshou would warn at every collection that each episode has a return for each seat.
    logging.getLogger("tianshou.data.stats").setLevel(logging.ERROR)

    policy = as_policy(train(args.steps, args.seed))
    if args.out:
        save_policy(policy, args.out)
    result = match(
        {"DQN": policy, "random 1": "random", "random 2": "random"}, args.games, args.seed
    )
    for entrant in result.entrants:
        print(
            f"{entrant.name} won {entrant.win_rate:.1%} ({entrant.low:.1%} to {entrant.high:.1%}) "
            f"of {entrant.games:,} games, with {entrant.illegal_moves} illegal moves"
        )


if __name__ == "__main__":
    main()
