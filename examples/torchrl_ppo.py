"""Train one TorchRL PPO policy in all four seats of a table, then play it against three randoms."""

import argparse

import ninetynine_env
from ninetynine_agents import Policy, match, save_policy
from ninetynine_env import Rules

try:
    import torch
    from tensordict.nn import TensorDictModule
    from torch import nn
    from torchrl.collectors import Collector
    from torchrl.envs import PettingZooWrapper
    from torchrl.modules import MLP, MaskedCategorical, ProbabilisticActor
    from torchrl.objectives import ClipPPOLoss
    from torchrl.objectives.value import GAE
except ModuleNotFoundError as error:
    raise SystemExit(f'{error}. In the checkout, run: pip install ".[torchrl]"') from None

PLAYERS, BATCH, MINIBATCH, EPOCHS = 4, 2000, 500, 4
OBSERVATION = "player", "observation", "observation"


def make_env(seed: int) -> PettingZooWrapper:
    table = ninetynine_env.env(num_players=PLAYERS, reward="lives")
    # With `use_mask`, "mask" marks the seat to play and "action_mask" its legal actions.
    return PettingZooWrapper(
        table, use_mask=True, group_map={"player": table.possible_agents}, seed=seed
    )


def train(steps: int, seed: int) -> nn.Module:
    torch.set_num_threads(1)  # a network this small is slower on more
    torch.manual_seed(seed)
    env = make_env(seed)
    inputs = env.observation_spec[OBSERVATION].shape[-1]
    network = MLP(inputs, Rules().num_actions, num_cells=[64, 64], activation_class=nn.ReLU)
    actor = ProbabilisticActor(
        TensorDictModule(network, [OBSERVATION], [("player", "logits")]),
        in_keys={"logits": ("player", "logits"), "mask": ("player", "action_mask")},
        out_keys=[env.action_key],
        distribution_class=MaskedCategorical,
        return_log_prob=True,
    )
    critic = TensorDictModule(
        MLP(inputs, 1, num_cells=[64, 64], activation_class=nn.ReLU),
        [OBSERVATION],
        [("player", "value")],
    )
    # Every seat is observed and paid at every step, so rewards that come off turn are counted.
    keys = {name: ("player", name) for name in ("reward", "done", "terminated", "value")}
    advantages = GAE(gamma=0.97, lmbda=0.9, value_network=critic)
    advantages.set_keys(**keys)
    ppo = ClipPPOLoss(actor, critic, entropy_coeff=0.001)
    ppo.set_keys(action=env.action_key, **keys)
    optimizer = torch.optim.Adam(ppo.parameters(), lr=2e-3)

    collector = Collector(env, actor, frames_per_batch=BATCH, auto_register_policy_transforms=False)
    for done, batch in zip(range(BATCH, steps + BATCH, BATCH), collector, strict=False):
        with torch.no_grad():
            advantages(batch)
        batch["advantage"] *= batch["player", "mask"].unsqueeze(-1)  # only the seat to play chose
        for _ in range(EPOCHS):
            for rows in torch.randperm(BATCH).split(MINIBATCH):
                losses = ppo(batch[rows])
                optimizer.zero_grad()
                (
                    losses["loss_objective"] + losses["loss_critic"] + losses["loss_entropy"]
                ).backward()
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
    parser.add_argument("--steps", type=int, default=20_000, help="moves to train on")
    parser.add_argument("--games", type=int, default=10_000, help="games against random")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--out", help="save the policy, as NAME.safetensors")
    args = parser.parse_args()

    policy = as_policy(train(args.steps, args.seed))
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
