"""Save a small sample of every file that release 0.2 saves. `record.py` says how to run it."""

import contextlib
import io
import os
import shutil
import sys
from pathlib import Path
from unittest import mock

import gymnasium
import numpy as np
import torch

from ninetynine_agents import Interrupted, arena, benchmark, match
from ninetynine_env import Batch, Game, Mix
from ninetynine_training import exploit, export_onnx, load_recipe, train, train_seeds
from release.scenarios import Chooser, run_command
from release.scenarios_0_2 import ID, SAMPLES, SAVED_BATCHES

NARROW = {"seed": 1, "layers": (2,), "critic_layers": (2,)}
TINY = {"steps": 256, "games": 8, "rollout": 16, "minibatch": 64, **NARROW}


def save_games():
    for name, players, rules in (
        ("taiwan", 5, "taiwan"),
        ("play-on", 3, "play-on,jokers,spade-king"),
    ):
        game, choose = Game(players, rules, 1, on_illegal="lose_life"), Chooser(slips=True)
        while game.to_play is not None and game.view(0).moves < 120:
            game.play(choose(game.view(game.to_play).action_mask))
        game.replay().save(f"replay-{name}.json")
    for name, settings in SAVED_BATCHES.items():
        batch = Batch(4, seed=1, **settings)
        for _ in range(70):
            batch.step(batch.random_actions())
        Path(f"snapshot-{name}.safetensors").write_bytes(batch.snapshot().to_bytes())
    np.savez_compressed("snapshot-mix.npz", **batch.snapshot().to_arrays())
    pool = [Mix({"counter": 3, "tactician": 1})]
    env = gymnasium.make(ID, opponents=pool, rules=Mix(["taiwan", "jokers"]), num_players=3)
    Path("spec-mix.json").write_text(env.spec.to_json())


def save_results():
    def stop_early(done, total):
        if 0 < done < total:
            raise KeyboardInterrupt

    agents = ["tactician", "novice"]
    match(agents, 24, 1, "taiwan").save("match.json")
    arena([*agents, "counter"], 5, 24, 1).save("arena.json")
    benchmark("tactician", 24, 1, suite=2).save("benchmark.json")
    for contest in match, arena:
        try:
            contest(agents, games=10_000, seed=1, rules="jokers", progress=stop_early)
        except Interrupted as stop:
            stop.result.save(f"{contest.__name__}-partial.json")


class Scorer(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.cell, self.head = torch.nn.GRUCell(128, 2), torch.nn.Linear(2, 14)

    def initial_state(self, count):
        return torch.ones(count, 2)

    def forward(self, observations, state):
        state = self.cell(observations, state)
        return self.head(state), state


def save_training():
    train(load_recipe("selfplay", **TINY), "run-selfplay")
    mixes = {"rules": "standard | random 0-1", "players": "2=3 | 6", "choice_layers": (4,)}
    train(load_recipe("selfplay", **TINY, **mixes, opponents="counter | hoarder"), "run-mix")
    train(load_recipe("maskable-ppo", **TINY), "run-maskable-ppo")
    train_seeds(load_recipe("selfplay", **TINY), "seeds", seeds=2)
    exploit("tactician", "exploit", steps=1, games=24, start_from="", **NARROW)
    shutil.rmtree("exploit/resume")  # it is large, and like any other run's
    look = {"method": "lookahead", "rules": "mini", "start_from": "tactician"}
    exploit("tactician", "lookahead", games=8, seed=1, **look)
    torch.manual_seed(1)
    export_onnx(Scorer(), "agent.onnx")
    # Pictures and TensorBoard's logs are never read back, and old checkpoints are like the newest.
    for path in [*Path().rglob("*.png"), *Path().rglob("tensorboard")]:
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    for folder in [*Path().rglob("resume"), *Path().rglob("checkpoints")]:
        for path in sorted(folder.iterdir())[:-1]:
            path.unlink()


def save_table():
    os.environ["NINETYNINE_DATA_DIR"] = "data-folder"
    flags = "--plain", "--speed", "instant", "--computer", "easy", "--seed", "1"
    for rules, players, moves in ("mini", "1", 200), ("taiwan", "4", 2):
        cards = "\n".join(["hint", *"A23456789", "10", *"JK"] * moves)
        with mock.patch.object(sys, "stdin", io.StringIO(cards)):
            run_command("play", *flags, "--rules", rules, "--opponents", players)
    for path in Path().rglob("*.lock"):
        path.unlink()


if __name__ == "__main__":
    SAMPLES.mkdir(exist_ok=True)
    with contextlib.chdir(SAMPLES):
        for save in save_games, save_results, save_training, save_table:
            save()
