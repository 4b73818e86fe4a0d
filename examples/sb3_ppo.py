"""Train Stable-Baselines3's plain PPO, which knows no masks, then play it against random."""

import argparse
import tempfile
from pathlib import Path

from ninetynine_agents import match

try:
    import torch
    from stable_baselines3 import PPO

    from ninetynine_training.sb3_env import make_sb3_env
except ModuleNotFoundError as error:
    raise SystemExit(f'{error}. In the checkout, run: pip install ".[train]"') from None


def train(steps: int, seed: int) -> PPO:
    torch.set_num_threads(1)  # a network this small is slower on more
    # An illegal action is replaced by a legal one at random, which is usually a worse play.
    venv = make_sb3_env(256, opponents=["tactician"], episode="hand", on_illegal="random")
    model = PPO(
        "MlpPolicy",
        venv,
        n_steps=32,
        batch_size=1024,
        n_epochs=2,
        learning_rate=2e-3,
        gamma=1.0,
        gae_lambda=0.8,
        ent_coef=0.01,
        seed=seed,
        device="cpu",
        verbose=1,
    )
    return model.learn(steps, log_interval=20)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=600_000, help="moves to train on")
    parser.add_argument("--games", type=int, default=10_000, help="games against random")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--out", help="save the model, as NAME.zip")
    args = parser.parse_args()

    model = train(args.steps, args.seed)
    if args.out:
        model.save(args.out)
    with tempfile.TemporaryDirectory() as folder:
        # A saved model is an agent as it is: it plays the legal action that it scores highest.
        model.save(path := Path(folder, "ppo.zip"))
        result = match({"PPO": path, "random": "random"}, args.games, args.seed)
    for entrant in result.entrants:
        print(
            f"{entrant.name} won {entrant.win_rate:.1%} ({entrant.low:.1%} to {entrant.high:.1%}) "
            f"of {entrant.games:,} games, with {entrant.illegal_moves} illegal moves"
        )


if __name__ == "__main__":
    main()
