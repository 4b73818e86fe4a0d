"""`TorchBatch` and `JaxEnv`, on a CPU or on CUDA."""

import dataclasses
import functools
from typing import Any

from speed.engine import PLAYERS, random_play
from speed.timing import Effort, Job, Work, at_best_size

ON_A_GPU = 1_000_000
STEPS_A_CALL = 64


def torch_batch(effort: Effort, device: str = "cpu") -> Job:
    from ninetynine_env.torch import TorchBatch

    def playing(games: int) -> Work:
        work = random_play(TorchBatch(games, PLAYERS, seed=1, device=device))
        for _ in range(30):
            work()
        return work

    if device == "cpu":
        return at_best_size(playing, effort)
    return _awaited(playing(ON_A_GPU))


def device_copy(effort: Effort, device: str) -> Job:
    """A copy reads and writes each byte, so it is of half the bytes that a step reads or writes."""
    import torch

    from ninetynine_env.store.callbacks import GAME_BYTES
    from ninetynine_env.torch import TorchBatch

    batch = TorchBatch(1, PLAYERS, device=device)
    actions, rows = batch.random_actions(), batch.observe()
    results = dataclasses.astuple(batch.step(actions))
    moved = 2 * GAME_BYTES + sum(own.nbytes for own in (actions, *rows, *results))
    source, target = torch.zeros(2, ON_A_GPU, moved // 2, dtype=torch.uint8, device=device)
    return _awaited(lambda: len(target.copy_(source)))


def _awaited(work: Work) -> Job:
    import torch

    def queued_and_done() -> int:
        steps = sum(work() for _ in range(STEPS_A_CALL))
        torch.cuda.synchronize()
        return steps

    return Job(queued_and_done, f"{ON_A_GPU:,} games")


def jax_scan(effort: Effort, pgx: str = "", device: str = "cpu") -> Job:
    make = functools.partial(_scanned, pgx)
    return at_best_size(make, effort) if device == "cpu" else Job(make(ON_A_GPU))


def _scanned(pgx_game: str, games: int) -> Work:
    """Random legal play. Each observation is summed, so that it is read and none is kept."""
    import jax
    import jax.numpy as jnp

    if pgx_game:
        import pgx
        from pgx.experimental import auto_reset

        env = pgx.make(pgx_game)
        step = jax.vmap(auto_reset(env.step, env.init))
    else:
        from ninetynine_env.jax import JaxEnv

        env = JaxEnv(PLAYERS, autoreset=True)
        step = jax.vmap(lambda state, action, _: env.step(state, action))

    def advance(state: Any, key: Any) -> Any:
        choosing, dealing = jax.random.split(key)
        legal = state.legal_action_mask.cumsum(axis=1)
        actions = jnp.argmax(legal > jax.random.uniform(choosing, (games, 1)) * legal[:, -1:], 1)
        state = step(state, actions, jax.random.split(dealing, games))
        return state, state.observation.sum()

    @functools.partial(jax.jit, donate_argnums=0)
    def roll_out(state: Any, key: Any) -> Any:
        keys = jax.random.split(key, STEPS_A_CALL + 1)
        return *jax.lax.scan(advance, state, keys[1:]), keys[0]

    key = jax.random.key(1)
    state = jax.jit(jax.vmap(env.init))(jax.random.split(key, games))

    def work() -> int:
        nonlocal state, key
        state, _, key = jax.block_until_ready(roll_out(state, key))
        return STEPS_A_CALL * games

    return work
