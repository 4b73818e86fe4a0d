"""Train sb3-contrib's MaskablePPO on the Gymnasium environment, then play it against random."""

import argparse

import gymnasium
import numpy as np

from ninetynine_agents import match
from ninetynine_env import View

try:
    import torch
    from sb3_contrib import MaskablePPO
    from stable_baselines3.common.env_util import make_vec_env
except ModuleNotFoundError as error:
    raise SystemExit(f'{error}. In the checkout, run: pip install ".[train]"') from None


def make_env() -> gymnasium.Env:
    # An episode of one hand learns fastest. With masks no move is illegal, so let one raise.
    return gymnasium.make(
        "ninetynine_env:NinetyNine-v0", opponents=["tactician"], episode="hand", on_illegal="raise"
    )


def train(steps: int, seed: int) -> MaskablePPO:
    torch.set_num_threads(1)  # a network this small is slower on more
    model = MaskablePPO(
        "MlpPolicy",
        make_vec_env(make_env, n_envs=16),
        n_steps=128,
        batch_size=512,
        n_epochs=4,
        learning_rate=2e-3,
        gamma=1.0,
        gae_lambda=0.8,
        ent_coef=0.01,
        seed=seed,
        device="cpu",
        verbose=1,
    )
    return model.learn(steps, log_interval=10)


class Trained:
    """An agent needs only `act`. With `act_batch` too, a match asks for many games at once."""

    def __init__(self, model: MaskablePPO) -> None:
        self.model = model

    def act(self, view: View) -> int:
        return int(self.act_batch(view.observation[None], view.action_mask[None])[0])

    def act_batch(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        return self.model.predict(observations, action_masks=masks, deterministic=True)[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=100_000, help="moves to train on")
    parser.add_argument("--games", type=int, default=10_000, help="games against random")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--out", help="save the model, as NAME.zip")
    args = parser.parse_args()

    model = train(args.steps, args.seed)
    if args.out:
        model.save(args.out)
    result = match({"MaskablePPO": Trained(model), "random": "random"}, args.games, args.seed)
    for entrant in result.entrants:
        print(
            f"{entrant.name} won {entrant.win_rate:.1%} ({entrant.low:.1%} to {entrant.high:.1%}) "
            f"of {entrant.games:,} games, with {entrant.illegal_moves} illegal moves"
        )


if __name__ == "__main__":
    main()
