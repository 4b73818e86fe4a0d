import copy
import dataclasses
import pickle
import subprocess
import sys

import numpy as np
import pytest
import torch

from ninetynine_env import Batch, Mix, NinetyNineError, random_rules
from ninetynine_env.store import tensors
from ninetynine_env.torch import TorchBatch
from support.devices import HAS_GPU, TORCH_DEVICES, NoWaiting, use


@pytest.fixture(params=TORCH_DEVICES)
def device(request, monkeypatch):
    return use(request.param, monkeypatch)


def same(tensor, array):
    np.testing.assert_allclose(tensor.cpu().numpy(), array, atol=1e-6)  # a GPU fuses products


@pytest.mark.parametrize(
    "settings",
    [
        {"num_players": 4},
        {"num_players": 6, "rules": "taiwan", "reward": "lives"},
        {"num_players": Mix([2, 5]), "rules": Mix(map(random_rules, range(12))), "version": 1},
    ],
)
def test_a_seed_gives_the_games_of_batch(device, settings):
    ours = TorchBatch(48, seed=3, device=device, **settings)
    theirs, rows, ended = Batch(48, seed=3, **settings), ours.observe(), 0
    for _ in range(400):
        same(ours.state(), theirs.state())
        for own, other in zip(rows, theirs.observe(), strict=True):
            same(own, other)
        for name in "to_play", "lives", "table_sizes":
            same(getattr(ours, name), getattr(theirs, name))
        step = ours.step(ours.random_actions(), observe=rows)
        wanted = theirs.step(theirs.random_actions())
        for field in dataclasses.fields(step):
            same(getattr(step, field.name), getattr(wanted, field.name))
        ended += wanted.terminated.sum()
    assert ended
    assert ours.seeds.tolist() == theirs.seeds.tolist()


@pytest.mark.parametrize("offset", [-64, 64, 2**32, 2**62, -(2**62)])
def test_an_action_out_of_range_costs_a_life_and_touches_no_other_game(device, offset):
    ours, theirs = TorchBatch(3, seed=1, device=device), Batch(3, seed=1, on_illegal="lose_life")
    actions, wanted = ours.random_actions(), theirs.random_actions()
    actions[1] += offset  # its low bits are a legal action
    wanted[1] = theirs.action_masks()[1].argmin()
    assert ours.step(actions).illegal.tolist() == [False, True, False]
    theirs.step(wanted)
    assert ours.snapshot().to_bytes() == theirs.snapshot().to_bytes()


def test_a_game_that_is_over_or_not_active_stays_as_it_is(device):
    batch = TorchBatch(2, rules="mini", seed=1, autoreset=False, device=device)
    first, kept = torch.tensor([True, False], device=device), batch.snapshot([1]).to_bytes()
    while batch.to_play[0] >= 0:
        batch.step(batch.random_actions(), first)
    over, step = batch.snapshot([0]).to_bytes(), batch.step(batch.random_actions(), first)
    assert (step.illegal.tolist(), step.rewards.any().item()) == ([True, False], False)
    assert (batch.snapshot([0]).to_bytes(), batch.snapshot([1]).to_bytes()) == (over, kept)
    batch.reset(first)
    assert batch.to_play[0] >= 0
    assert batch.snapshot([1]).to_bytes() == kept


def test_games_move_between_batches_and_copies(device):
    ours, theirs = TorchBatch(4, seed=1, device=device), Batch(4, seed=2)
    ours.restore(theirs.snapshot())
    ours.reset([1], seeds=[7])
    theirs.reset([1], seeds=[7])
    ours.step(ours.random_actions())
    twins = copy.copy(ours), pickle.loads(pickle.dumps(ours))
    theirs.step(theirs.random_actions())
    theirs.step(theirs.random_actions())
    for batch in ours, *twins:
        batch.step(batch.random_actions())
        same(batch.state(), theirs.state())
        assert batch.view(2).hand == theirs.view(2).hand


def test_a_change_to_a_mix_is_followed(device):
    sizes = Mix([2, 4], [1, 0])
    batch = TorchBatch(8, sizes, seed=1, device=device)
    sizes.weights = [0, 1]
    batch.reset(torch.ones(8, dtype=torch.bool, device=device))
    assert batch.table_sizes.tolist() == [4] * 8


def test_observations_may_be_bfloat16_and_masks_bool(device):
    plain, small = (
        TorchBatch(4, seed=1, device=device, dtype=own) for own in (torch.float32, torch.bfloat16)
    )
    rows = small.observe()[0], small.action_masks().bool()
    small.step(small.random_actions(), observe=rows)
    plain.step(plain.random_actions())
    assert torch.equal(rows[0], plain.observe()[0].bfloat16())
    assert torch.equal(rows[1], plain.action_masks().bool())
    assert torch.equal(small.state(), plain.state().bfloat16())


@pytest.mark.parametrize("device", TORCH_DEVICES[1:], indirect=True)
def test_a_step_never_waits_for_the_host(device):
    batch = TorchBatch(4, seed=1, device=device, dtype=torch.bfloat16)
    rows = batch.observe()
    with NoWaiting():
        step = batch.step(batch.random_actions(), batch.to_play >= 0, observe=rows)
        batch.reset(step.terminated)
        batch.state()
    with NoWaiting(), pytest.raises(AssertionError):
        step.terminated.any().item()


def test_autograd_refuses_observations_that_were_written_over():
    batch = TorchBatch(4, seed=1)
    rows = batch.observe()
    loss = torch.nn.Linear(rows[0].shape[1], 1)(rows[0]).sum()
    batch.step(batch.random_actions(), observe=rows)
    with pytest.raises(RuntimeError, match="inplace"):
        loss.backward()


@pytest.mark.skipif(not HAS_GPU, reason="it needs a GPU")
def test_a_cuda_graph_can_hold_a_step():
    ours, theirs = TorchBatch(256, seed=1, device="cuda"), Batch(256, seed=1)
    rows, graph = ours.observe(), torch.cuda.CUDAGraph()
    ours.step(ours.random_actions(), observe=rows)
    with torch.cuda.graph(graph):
        ours.step(ours.random_actions(), observe=rows)
    theirs.step(theirs.random_actions())
    for _ in range(50):
        graph.replay()
        theirs.step(theirs.random_actions())
    same(rows[0], theirs.observe()[0])


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda b, a, o, m: b.step(a.to("meta")), "on meta, and the games are on cpu"),
        (lambda b, a, o, m: b.step(a[:, None]), r"shape \(4,\), not torch.int64 with shape \(4, 1"),
        (lambda b, a, o, m: b.step(a.float()), "not torch.float32"),
        (lambda b, a, o, m: b.step([0, 0, 0, 0]), "torch.as_tensor"),
        (lambda b, a, o, m: b.step(a, a), "active must be torch.bool"),
        (lambda b, a, o, m: b.step(a, observe=o), "pair of tensors"),
        (lambda b, a, o, m: b.step(a, observe=(o[:3], m)), r"observe\[0\]"),
        (lambda b, a, o, m: b.step(a, observe=(o.T.contiguous().T, m)), "contiguous"),
        (lambda b, a, o, m: b.step(a, observe=(o.requires_grad_(), m)), "gradient"),
        (lambda b, a, o, m: b.state(o), "out must be"),
        (lambda b, a, o, m: b.reset([9]), "from 0 to 3"),
        (lambda *_: TorchBatch(4, device="cuda:99"), "no device 'cuda:99'"),
        (lambda *_: TorchBatch(4, on_illegal="raise"), "cannot raise"),
        (lambda *_: TorchBatch(4, dtype=torch.int8), "bfloat16"),
    ],
)
def test_bad_input_is_refused_and_changes_nothing(call, cause):
    batch = TorchBatch(4, seed=1)
    before = batch.snapshot().to_bytes()
    with pytest.raises(NinetyNineError, match=cause):
        call(batch, batch.random_actions(), *batch.observe())
    assert batch.snapshot().to_bytes() == before


def test_more_games_than_a_device_holds_are_refused(monkeypatch):
    def full(*_):
        raise torch.OutOfMemoryError("CUDA out of memory")

    monkeypatch.setattr(tensors.Device, "placed", full)
    with pytest.raises(NinetyNineError, match="too little free memory for 1,000 games"):
        TorchBatch(1000)


def test_only_the_adapters_load_torch_and_jax_and_each_names_its_extra():
    script = """
import importlib, sys, ninetynine_env
assert not {"torch", "jax", "numba.cuda"} & sys.modules.keys()
sys.modules.update(torch=None, jax=None, numba_cuda=None)
for name in "torch", "jax", "store.cuda":
    try:
        importlib.import_module(f"ninetynine_env.{name}")
    except ImportError as error:
        print(str(error).split()[-1])
"""
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert printed.split() == ['".[torch]"', '".[jax]"', '".[cuda]"']
