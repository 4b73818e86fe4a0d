"""Training agents for 99. All but the recipes need the `train` extra, loaded on first use."""

import importlib
from typing import TYPE_CHECKING, Any

from ninetynine_env.errors import require_extra
from ninetynine_training.recipe import Recipe, load_recipe

if TYPE_CHECKING:
    from ninetynine_training.attacks import ExploitResult
    from ninetynine_training.best_response import exploit
    from ninetynine_training.onnx_export import export_onnx
    from ninetynine_training.runs.run import RunResult
    from ninetynine_training.runs.seeds import SeedsResult, resume_seeds, train_seeds
    from ninetynine_training.runs.train import resume, train
    from ninetynine_training.sb3_env import make_sb3_env

__all__ = [
    "ExploitResult",
    "Recipe",
    "RunResult",
    "SeedsResult",
    "exploit",
    "export_onnx",
    "load_recipe",
    "make_sb3_env",
    "resume",
    "resume_seeds",
    "train",
    "train_seeds",
]

_HOMES = {
    "ExploitResult": "attacks",
    "exploit": "best_response",
    "export_onnx": "onnx_export",
    "RunResult": "runs.run",
    "resume": "runs.train",
    "train": "runs.train",
    "SeedsResult": "runs.seeds",
    "resume_seeds": "runs.seeds",
    "train_seeds": "runs.seeds",
    "make_sb3_env": "sb3_env",
}
_NEEDS = "torch", "tensorboard", "matplotlib"
_OTHER_NEEDS = {"make_sb3_env": ("stable_baselines3",), "export_onnx": ("torch",)}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    require_extra("train", *_OTHER_NEEDS.get(name, _NEEDS))
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
