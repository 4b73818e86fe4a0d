"""Play on several threads, in a module that worker processes can import."""

import dataclasses
import hashlib
import threading

import numpy as np

from ninetynine_env import Batch
from ninetynine_env.store.threads import MIN_GAMES_PER_THREAD

GAMES = 3 * MIN_GAMES_PER_THREAD + 5


def played(threads, steps=20):
    """A checksum of all that a batch returns, with some games sitting out some steps."""
    batch, digest = Batch(GAMES, 4, "mini", seed=1, reward="lives", threads=threads), hashlib.sha1()
    for number in range(steps):
        active = None if number % 2 else np.arange(GAMES) % 7 > 0
        step = batch.step(batch.random_actions(), active)
        for array in (*dataclasses.astuple(step), *batch.observe(), batch.state()):
            digest.update(array.tobytes())
    return digest.hexdigest()


def played_in_a_new_process(threads):
    """Also whether any thread was started."""
    before = threading.active_count()
    return played(threads, 4), threading.active_count() > before
