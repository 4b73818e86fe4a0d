import time

from numba.core.compiler_lock import global_compiler_lock

from ninetynine_agents import match


def test_the_time_for_a_move_leaves_out_compiling(monkeypatch):
    now = [0]

    def compile_and_play(view):
        with global_compiler_lock, global_compiler_lock:
            now[0] += 10**9
        now[0] += 1000
        return view.legal_actions[0]

    monkeypatch.setattr(time, "perf_counter_ns", lambda: now[0])
    entrants = match([compile_and_play, "greedy"], 2).entrants
    assert [round(1e9 * own.seconds_per_move) for own in entrants] == [1000, 0]
