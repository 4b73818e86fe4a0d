"""The devices that are present. With NINETYNINE_NEEDS_GPU set, a missing GPU is a failure."""

import os

import torch

from ninetynine_env.store import tensors

HAS_GPU = torch.cuda.is_available() or bool(os.environ.get("NINETYNINE_NEEDS_GPU"))
# "apart" is a CPU that copies its memory as a GPU does, so that a missed copy shows without one.
TORCH_DEVICES = ["cpu", "apart", *["cuda"] * HAS_GPU]


def use(name, monkeypatch):
    if name != "apart":
        return name
    monkeypatch.setattr(tensors.Device, "placed", lambda self, tensor: tensor.clone())
    monkeypatch.setattr(tensors.Device, "is_host", False)
    return "cpu"


class NoWaiting(torch.utils._python_dispatch.TorchDispatchMode):  # noqa: SLF001
    """Fails at any operation whose result the host would have to wait for on a GPU."""

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        name = operation.overloadpacket.__name__
        assert name not in ("_local_scalar_dense", "nonzero", "masked_select", "lift_fresh"), name
        if name.startswith("index") and isinstance(args[1], list | tuple):
            assert not any(own is not None and own.dtype == torch.bool for own in args[1]), name
        return operation(*args, **(kwargs or {}))
