"""`Batch` at a table of four. This and the other modules of rows also run on the last release."""

import itertools
import tracemalloc
from typing import Any

import psutil

import ninetynine_env
from ninetynine_env import Batch, Game
from speed.timing import Effort, Job, Trial, Work, at_best_size, rate

PLAYERS = 4


def new_batch(games: int, **options: Any) -> Batch:
    """Past the opening, which deals fewer hands: a large batch makes few steps while timed."""
    batch = Batch(games, PLAYERS, seed=1, **options)
    for _ in range(30):
        batch.step(batch.random_actions())
    return batch


def random_play(batch: Batch) -> Work:
    buffers = batch.observe()

    def work() -> int:
        batch.step(batch.random_actions(), observe=buffers)
        return len(batch)

    return work


def batch(effort: Effort, games: int | None = None, **options: Any) -> Job:
    if games is None:
        return at_best_size(lambda games: random_play(new_batch(games, **options)), effort)
    return Job(random_play(new_batch(games, **options)), f"{games:,} games")


def generated(effort: Effort, mixed: bool) -> Job:
    """A mix pads every observation to that of its rule set with the most actions."""
    family = [ninetynine_env.random_rules(seed) for seed in range(1000)]
    widest = max(family, key=lambda rules: rules.at(PLAYERS).num_actions)
    return batch(effort, 4096, rules=ninetynine_env.Mix(family) if mixed else widest, version=1)


def worlds(effort: Effort) -> Job:
    """From every position of one game, in turn."""
    game, views, seeds = Game(PLAYERS, seed=1), [], itertools.count()
    while game.to_play is not None:
        views.append(game.view(game.to_play))
        game.play(game.legal_actions[len(views) % len(game.legal_actions)])

    def work() -> int:
        return sum(len(Batch.from_view(view, 1000, next(seeds))) for view in views)

    return Job(work, "1,000 at a time")


def sized(effort: Effort, games: int) -> Job:
    random_play(new_batch(1))()  # so that loading the engine is not counted as a batch's memory
    tracemalloc.start()
    work = random_play(new_batch(games))
    work()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return Job(work, f"{games:,} game{'s' * (games > 1)}, {peak / games:,.0f} bytes each")


def long_run(effort: Effort) -> Trial:
    work, process = random_play(new_batch(4096)), psutil.Process()
    rate(work, 1)

    def run() -> tuple[float, str]:
        seconds, before = effort.long_seconds / 2, process.memory_info().rss / 1e6
        speed, after = rate(work, seconds), process.memory_info().rss / 1e6
        return speed, f"4,096 games for {seconds:g} s, from {before:.1f} MB to {after:.1f} MB"

    return Trial(run)
