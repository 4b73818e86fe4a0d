"""Choosing torch's device, threads and number type."""

import torch

from ninetynine_env.errors import NinetyNineError, brief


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


def choose_dtype(precision: str, device: torch.device) -> torch.dtype:
    """Without hardware support, bfloat16 is far slower than float32."""
    if precision == "auto":
        if device.type == "cuda":
            with torch.cuda.device(device):  # else it asks the first GPU
                native = torch.cuda.is_bf16_supported(including_emulation=False)
        else:
            # torch has no public way to ask this.
            native = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()  # noqa: SLF001
        return torch.bfloat16 if native else torch.float32
    return torch.bfloat16 if precision == "bfloat16" else torch.float32
