"""Where the learner runs, in what numbers, and as a CUDA graph where it can."""

from collections.abc import Callable

import torch
from torch import Tensor

from ninetynine_env.errors import NinetyNineError, brief
from ninetynine_training.recipe import Recipe


def choose_device(name: str) -> torch.device:
    name = name.lower()
    accelerator = torch.accelerator.current_accelerator(check_available=True)
    if name == "auto" or (name == "gpu" and accelerator):
        return accelerator or torch.device("cpu")
    valid = ["cpu"]
    if accelerator:
        numbered = (f"{accelerator.type}:{n}" for n in range(torch.accelerator.device_count()))
        valid += [accelerator.type, *numbered]
    if name not in valid:
        raise NinetyNineError(
            f"torch finds no device {brief(name)} here. Choose from: {', '.join(valid)}, auto."
        )
    return torch.device(name)


def choose_threads(threads: int | None) -> int:
    """torch's threads spin as they wait, so on a busy machine two are far slower than one."""
    return threads or 1


def choose_dtype(recipe: Recipe, device: torch.device) -> torch.dtype:
    """Without hardware support, bfloat16 is far slower than float32. A network may not suit it."""
    if recipe.precision == "auto" and not recipe.network:
        if device.type == "cuda":
            with torch.cuda.device(device):  # else it asks the first GPU
                native = torch.cuda.is_bf16_supported(including_emulation=False)
        else:
            # torch has no public way to ask this.
            native = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()  # noqa: SLF001
        return torch.bfloat16 if native else torch.float32
    return torch.bfloat16 if recipe.precision == "bfloat16" else torch.float32


class Captured:
    """Calls a function of fixed tensors. On CUDA, from the third call on, it replays a graph.

    The first call compiles the kernels and makes the optimizer's state, and the second is captured.
    Another `key` says that the function has changed.
    """

    def __init__(self, device: torch.device) -> None:
        self._device = device
        self._key: object = None
        self._graph: torch.cuda.CUDAGraph | None = None

    def __call__(self, function: Callable[[], Tensor], key: object) -> Tensor:
        if self._device.type != "cuda":
            return function()
        with torch.cuda.device(self._device):
            if key != self._key:
                self._key, self._graph, self._stream = key, None, torch.cuda.Stream()
                self._stream.wait_stream(torch.cuda.current_stream())
                with torch.cuda.stream(self._stream):
                    result = function()
                torch.cuda.current_stream().wait_stream(self._stream)
                return result
            if self._graph is None:
                self._graph = self._capture(function)
            self._graph.replay()
            return self._result

    def _capture(self, function: Callable[[], Tensor]) -> torch.cuda.CUDAGraph:
        graph = torch.cuda.CUDAGraph()
        try:
            with torch.cuda.graph(graph, stream=self._stream):
                self._result = function()
        except RuntimeError as error:
            raise NinetyNineError(
                f"An update cannot be captured as a CUDA graph ({str(error).splitlines()[0]}). A "
                "network must not read a tensor's values on the host, as .item(), .nonzero() and "
                "`if` do. Change it, or train with device cpu."
            ) from error
        return graph
