"""Train one TorchRL PPO policy in all four seats of a table, then play it against three randoms."""

import argparse

from ninetynine_agents import Policy, match, save_policy
from ninetynine_env import Rules

try:
    import torch
    from tensordict.nn import TensorDictModule
    from torch import nn
    from torchrl.collectors import Collector
    from torchrl.modules import MLP, MaskedCategorical, ProbabilisticActor
    from torchrl.objectives import ClipPPOLoss
    from torchrl.objectives.value.functional import generalized_advantage_estimate

    from ninetynine_env.torchrl import TorchRLEnv
except ImportError as error:
    raise SystemExit(f'{error}. In the checkout, run: pip install ".[torchrl]"') from None

PLAYERS, GAMES, MOVES, MINIBATCH, EPOCHS = 4, 512, 32, 2048, 2


def train(steps: int, seed: int, device: str) -> nn.Module:
    torch.set_num_threads(1)  # a network this small is slower on more
    torch.manual_seed(seed)
    env = TorchRLEnv(GAMES, PLAYERS, seed=seed, reward="lives", device=device, with_state=True)
    seen, layers = env.observation_spec, {"num_cells": [64, 64], "activation_class": nn.ReLU}
    network = MLP(seen["observation"].shape[-1], env.games.num_actions, **layers).to(device)
    actor = ProbabilisticActor(
        TensorDictModule(network, ["observation"], ["logits"]),
        in_keys={"logits": "logits", "mask": "action_mask"},
        distribution_class=MaskedCategorical,
        return_log_prob=True,
    )
    critic = MLP(seen["state"].shape[-1], PLAYERS, **layers).to(device)  # a value for each seat
    ppo = ClipPPOLoss(actor, None, entropy_coeff=0.001, critic_coeff=None, normalize_advantage=True)
    optimizer = torch.optim.Adam([*network.parameters(), *critic.parameters()], lr=2e-3)

    size = GAMES * MOVES
    collector = Collector(env, actor, frames_per_batch=size, auto_register_policy_transforms=False)
    for done, batch in zip(range(size, steps + size, size), collector, strict=False):
        with torch.no_grad():
            # Every seat is valued and paid at every move, so rewards that come off turn count.
            values, following = (critic(own["state"])[..., None] for own in (batch, batch["next"]))
            ended = batch["next", "done"][..., None].expand_as(values)
            advantages, returns = generalized_advantage_estimate(
                0.95, 0.8, values, following, batch["next", "seats", "reward"], ended, time_dim=1
            )
        batch["advantage"] = advantages[..., 0].gather(-1, batch["to_play"][..., None])
        batch["returns"] = returns[..., 0]
        moves = batch.exclude("next").reshape(-1)
        for _ in range(EPOCHS):
            for rows in torch.randperm(size, device=device).split(MINIBATCH):
                losses = ppo(sample := moves[rows])
                error = nn.functional.mse_loss(critic(sample["state"]), sample["returns"])
                optimizer.zero_grad()
                (losses["loss_objective"] + losses["loss_entropy"] + error).backward()
                optimizer.step()
        print(f"{done:,} of {steps:,} moves")
    collector.shutdown()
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
    parser.add_argument("--steps", type=int, default=500_000, help="moves to train on")
    parser.add_argument("--games", type=int, default=10_000, help="games against random")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--device", default="cpu", help="or cuda")
    parser.add_argument("--out", help="save the policy, as NAME.safetensors")
    args = parser.parse_args()

    policy = as_policy(train(args.steps, args.seed, args.device))
    if args.out:
        save_policy(policy, args.out)
    result = match(
        {"PPO": policy, "random 1": "random", "random 2": "random", "random 3": "random"},
        args.games,
        args.seed,
    )
    for entrant in result.entrants:
        print(
            f"{entrant.name} won {entrant.win_rate:.1%} ({entrant.low:.1%} to {entrant.high:.1%}) "
            f"of {entrant.games:,} games, with {entrant.illegal_moves} illegal moves"
        )


if __name__ == "__main__":
    main()
