import multiprocessing

import numpy as np
import pytest

from ninetynine_env import Batch, NinetyNineError
from runtime.threaded_play import GAMES, played, played_in_a_new_process


def test_any_number_of_threads_gives_identical_results():
    assert played(1) == played(2) == played(3) != played(1, steps=19)


def test_an_action_refused_in_the_last_threads_share_moves_no_game():
    batch = Batch(GAMES, seed=1, threads=2)
    before, actions = batch.state(), batch.random_actions()
    actions[-1] = 99
    with pytest.raises(NinetyNineError, match=f"Game {GAMES - 1}"):
        batch.step(actions)
    assert np.array_equal(batch.state(), before)


@pytest.mark.filterwarnings("ignore:.*multi-threaded.*:DeprecationWarning")
@pytest.mark.parametrize(
    "method", sorted({"fork", "spawn"} & {*multiprocessing.get_all_start_methods()})
)
def test_workers_start_their_own_threads_and_only_when_asked(method):
    expected = played(2, 4)  # the parent's threads exist before the worker does
    with multiprocessing.get_context(method).Pool(1) as worker:
        for threads in 1, 2:
            result = worker.apply_async(played_in_a_new_process, [threads]).get(timeout=120)
            assert result == (expected, threads > 1)
