"""Every kernel compiles and assembles for a GPU, from the arguments that a CPU gives it."""

import subprocess
import types
from importlib import metadata

import numba
import numpy as np
import pytest
import torch
from numba import cuda

from ninetynine_env.jax import JaxEnv
from ninetynine_env.players.learner import LearnerBatch
from ninetynine_env.store import callbacks, tensors
from ninetynine_env.store.cuda import kernel_of
from ninetynine_env.store.seats import FLAGS, OPEN
from ninetynine_env.torch import TorchBatch

PTXAS = metadata.distribution("nvidia-cuda-nvcc-cu12").locate_file("nvidia/cuda_nvcc/bin/ptxas")
# These write no observation, or write it with the same function as `observe`.
FOR_ONE_VERSION = "step restart write_masks random_actions write_seats_by_place advance init"


@pytest.fixture(scope="module")
def launches():
    """By entry point and version: the types of its arguments."""
    found = {}

    class Noting:
        def __init__(self, entry):
            self.entry = entry

        def __getitem__(self, version):
            def note(first, last, *arguments):
                found[self.entry, version] = numba.typeof(arguments)

            return note

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tensors, "_direct", Noting)
        patch.setattr(callbacks, "_direct", Noting)
        for version in range(2):
            batch, env = TorchBatch(2, version=version), JaxEnv(version=version)
            batch.step(batch.random_actions(), observe=batch.observe())
            batch.reset(torch.ones(2, dtype=torch.bool))
            batch.state()
            batch.store.write_seats_by_place(batch.action_masks())
            np.asarray(env.step(env.init_from_seed(1), 0).game)
            learner = LearnerBatch(2, version=version)
            seating = tensors.TensorSeating(
                learner.seating, tensors.TensorStore(learner.store, batch.device)
            )
            results = torch.zeros(2).double(), torch.zeros(len(FLAGS), 2).bool()
            seating.advance(OPEN, seating.ended.clone(), seating.awaited, *results)
    return found


def test_every_kernel_compiles_for_a_gpu(launches, monkeypatch, tmp_path):
    gpu = types.SimpleNamespace(compute_capability=(9, 0))
    monkeypatch.setattr(cuda.dispatcher, "get_current_device", lambda: gpu)
    assert len(launches) == 2 * 10
    for (entry, version), arguments in launches.items():
        if version and entry.__name__ in FOR_ONE_VERSION.split():
            continue
        ptx, _ = cuda.compile_ptx(kernel_of(entry).py_func, (numba.int64, arguments), cc=(9, 0))
        (tmp_path / "kernel.ptx").write_text(ptx)
        command = PTXAS, "-O0", "-arch=sm_90", "kernel.ptx", "-o", "kernel.cubin"
        subprocess.run(command, cwd=tmp_path, check=True)
        assert ".visible .func" in ptx or ".entry" in ptx
