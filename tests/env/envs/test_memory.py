import gc
import tracemalloc

import numpy as np
import pytest

import ninetynine_env
from ninetynine_env import Batch
from support.playing import aec_trace, vector


def batch_play():
    batch = Batch(64, 4, seed=1)
    return lambda: (batch.step(batch.random_actions()), batch.observe())


def vector_play():
    envs = vector(8, opponents=["random", lambda view: view.legal_actions[0]], rules="mini")
    envs.reset(seed=1)
    return lambda: envs.step(np.zeros(8, int))


def aec_play():
    env = ninetynine_env.env(rules="mini")
    return lambda: (env.reset(), aec_trace(env))


def test_a_batch_holds_at_most_512_bytes_a_game():
    Batch(1)
    tracemalloc.start()
    batch = Batch(50_000, 4)
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert 100 < held // len(batch) <= 512


@pytest.mark.parametrize("make", [batch_play, vector_play, aec_play])
def test_memory_does_not_grow_as_games_are_played(make):
    play = make()
    for _ in range(50):
        play()
    tracemalloc.start()
    readings = []
    for _ in range(2):
        for _ in range(250):
            play()
        gc.collect()
        readings.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert readings[1] - readings[0] < 12_000
