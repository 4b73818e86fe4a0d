"""Turning a trainer's networks, optimizer and games into a checkpoint's arrays, and back."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from ninetynine_env.store.snapshots import resume, snapshot_of
from ninetynine_env.store.store import Store

Arrays = dict[str, NDArray[Any]]
Part = torch.nn.Module | torch.optim.Optimizer | torch.Tensor | NDArray[Any] | Store
Parts = dict[str, Part]


def arrays_from(parts: Parts) -> Arrays:
    return {
        f"{name}/{key}": np.array(array, order="C")
        for name, part in parts.items()
        for key, array in _arrays_of(part).items()
    }


def fill(parts: Parts, arrays: Arrays) -> None:
    """Put a checkpoint's arrays back into the objects that they came from."""
    for name, part in parts.items():
        prefix = f"{name}/"
        own = {key.removeprefix(prefix): v for key, v in arrays.items() if key.startswith(prefix)}
        if not own:  # games that could not be kept begin anew
            continue
        if isinstance(part, Store):
            resume(part, own)
        elif isinstance(part, np.ndarray):
            targets = _arrays_of(part)  # a ledger has gained fields, which keep their values
            for key, array in own.items():
                targets[key][...] = array
        elif isinstance(part, torch.Tensor):
            part.copy_(torch.tensor(own["value"]))
        elif isinstance(part, torch.nn.Module):
            part.load_state_dict({key: torch.tensor(array) for key, array in own.items()})
        else:
            state: dict[int, dict[str, torch.Tensor]] = {}
            for key, array in own.items():
                parameter, _, entry = key.partition(".")
                state.setdefault(int(parameter), {})[entry] = torch.tensor(array)
            part.load_state_dict(part.state_dict() | {"state": state})


def _arrays_of(part: Part) -> Arrays:
    if isinstance(part, Store):
        return snapshot_of(part, part.all).to_arrays()
    if isinstance(part, np.ndarray):
        # Records go field by field, so that the file does not depend on their layout in memory.
        return {name: part[name] for name in part.dtype.names or ()} or {"value": part}
    if isinstance(part, torch.Tensor):
        return {"value": part.cpu().numpy()}
    if isinstance(part, torch.nn.Module):
        return {key: tensor.cpu().numpy() for key, tensor in part.state_dict().items()}
    return {
        f"{parameter}.{entry}": tensor.cpu().numpy()
        for parameter, entries in part.state_dict()["state"].items()
        for entry, tensor in entries.items()
    }
