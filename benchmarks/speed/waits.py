"""What a user waits for: a start, from launching Python, and training."""

import os
import subprocess
import sys
import tempfile
import time

from speed.timing import Effort, Trial

_PYTHON = sys.executable, "-P"  # which keeps the working folder's packages off the path
# Each leaves at once, so that the time to shut Python down is not counted.
_SCRIPT = "import os, gymnasium, ninetynine_env as n; {}; os._exit(0)"
_FIRST_STEPS = {
    "batch": "b = n.Batch(1024, 4); b.observe(); b.step(b.random_actions())",
    "aec": "e = n.env(4); e.reset(); e.step(e.last()[0]['action_mask'].argmax())",
    "gymnasium": (
        "e = gymnasium.make('NinetyNine-v0', opponents=['tactician'] * 3); "
        "e.step(e.reset()[1]['action_mask'].argmax())"
    ),
}


def start(effort: Effort, what: str, is_first: bool) -> Trial:
    def run() -> tuple[float, str]:
        with tempfile.TemporaryDirectory() as folder:
            settings = {"NINETYNINE_DATA_DIR": f"{folder}/data", "TERM": "xterm"}
            settings |= {"NUMBA_CACHE_DIR": f"{folder}/cache"} if is_first else {}
            began = time.perf_counter()
            if what == "table":
                _open_the_table(os.environ | settings)
            else:
                command = [*_PYTHON, "-c", _SCRIPT.format(_FIRST_STEPS[what])]
                subprocess.run(command, env=os.environ | settings, check=True)
            return time.perf_counter() - began, ""

    if not is_first:
        run()
    return Trial(run)


def _open_the_table(environment: dict[str, str]) -> None:
    screen, terminal = os.openpty()
    command = [*_PYTHON, "-m", "ninetynine_cli", "play", "--computer", "expert"]
    streams, drawn = dict.fromkeys(("stdin", "stdout", "stderr"), terminal), b""
    with subprocess.Popen(command, env=environment, **streams) as game:
        os.close(terminal)
        try:
            while b"to spare" not in drawn:
                drawn += os.read(screen, 65536)
        finally:
            game.kill()
    os.close(screen)


def training(effort: Effort, device: str = "cpu") -> Trial:
    import torch

    from ninetynine_agents import match
    from ninetynine_training import RunResult, load_recipe, train

    if device != "cpu" and not torch.cuda.is_available():
        sys.exit("\nThis row needs a GPU, and torch finds none.")

    def trained(seconds: float) -> RunResult:
        with tempfile.TemporaryDirectory() as folder:
            return train(load_recipe("selfplay", seconds=seconds, seed=1, device=device), folder)

    def run() -> tuple[float, str]:
        result = trained(effort.long_seconds)
        own = match([result.policy, "tactician"], 100_000, 5001).entrants[0]
        wins = f"{own.win_rate:.1%} ({own.low:.1%} to {own.high:.1%})"
        return result.steps / result.seconds, f"wins {wins} after {effort.long_seconds:g} s"

    trained(0.5)  # compiles
    return Trial(run)
