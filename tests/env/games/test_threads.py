import multiprocessing
import threading

import numpy as np
import pytest

from ninetynine_env import Batch, NinetyNineError
from ninetynine_env.store.threads import in_shares
from support.threaded_play import GAMES, played, played_in_a_new_process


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


@pytest.mark.parametrize(("count", "threads"), [(4096, 2), (100_003, 2), (1_000_001, 3)])
def test_the_shares_cover_every_row_once_and_come_back_in_order(count, threads):
    shares = in_shares(range, count, (), threads)
    assert len(shares) >= threads
    assert [0] + [share.stop for share in shares] == [share.start for share in shares] + [count]


def test_a_thread_that_is_held_up_leaves_the_other_shares_to_the_rest():
    count, last_is_done = 200_000, threading.Event()

    def work(first, last):
        if last == count:
            last_is_done.set()
        assert first > 0 or last_is_done.wait(60)
        return threading.get_ident()

    held_up, *others = in_shares(work, count, (), 2)
    assert len(others) > 2
    assert held_up not in others
