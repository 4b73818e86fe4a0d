"""Record a bot's hands, from whole games, as a Minari dataset."""

import argparse

import gymnasium
import minari

from ninetynine_agents import load_agent


def record(dataset_id: str, agent: str, hands: int, seed: int) -> minari.MinariDataset:
    env = gymnasium.make("ninetynine_env:NinetyNine-v0", opponents=["tactician"], episode="hand")
    collector, bot = minari.DataCollector(env, record_infos=True), load_agent(agent, seed)
    for hand in range(hands):
        # Minari would seed every reset, and each seed begins a new game.
        collector.reset(seed=None if hand else seed, options={"minari_autoseed": False})
        ends = ()
        while not any(ends):
            _, _, *ends, _ = collector.step(bot.act(env.unwrapped.view()))
    return collector.create_dataset(dataset_id, algorithm_name=agent)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--id", default="ninetynine/hands-v0", help="the dataset's name")
    parser.add_argument("--agent", default="counter")
    parser.add_argument("--hands", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    dataset = record(args.id, args.agent, args.hands, args.seed)
    print(f"{args.id} has {dataset.total_episodes:,} hands and {dataset.total_steps:,} moves")


if __name__ == "__main__":
    main()
