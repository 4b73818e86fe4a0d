"""Watching a run: its win rate, learning curve and log. Nothing here reaches the weights."""

import io
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter

from ninetynine_env.files import write_atomically
from ninetynine_env.mix import entries_of
from ninetynine_env.seeds import derive_seed
from ninetynine_training.algorithms.process_state import state_for
from ninetynine_training.recipe import Recipe
from ninetynine_training.runs.measuring import Measurement, Opposition
from ninetynine_training.settings import name_of

_GAMES, _GAMES_WITH_SLOW_AGENTS = 2400, 48
_FINAL_MULTIPLE = 10


class Monitor:
    """Plays the policy against fixed opponents, at the recipe's smallest table."""

    def __init__(self, recipe: Recipe) -> None:
        self._recipe, seats = recipe, _monitors(recipe)
        self.against = _in_words(seats)
        self._scope = state_for(entry for seat in seats for entry in entries_of(seat))
        with self._scope():
            self._opposition = Opposition(seats, recipe.rules)
        self.is_slow = self._opposition.is_slow

    def follow_mixes(self) -> None:
        with self._scope():
            self._opposition.follow_mixes()

    def measure(self, policy: object, steps: int, seconds: float, final: bool) -> Measurement:
        games = _GAMES_WITH_SLOW_AGENTS if self.is_slow else _GAMES
        seed = derive_seed(self._recipe.seed or 0, "monitor", steps, final)
        with self._scope():
            outcome = self._opposition.play(policy, games * (_FINAL_MULTIPLE if final else 1), seed)
        return Measurement(steps, seconds, outcome.games, *outcome.wins)


def _in_words(seats: Sequence[Any]) -> str:
    return ", ".join(map(name_of, seats))


def _monitors(recipe: Recipe) -> tuple[Any, ...]:
    players = min(recipe.table_sizes)
    if recipe.monitor != "" or recipe.plays_itself:
        return ("tactician" if recipe.monitor == "" else recipe.monitor,) * (players - 1)
    return recipe.opponents_at(players)


def draw_curve(
    curve: Sequence[Measurement],
    recipe: Recipe,
    path: Path,
    seeds: Sequence[Sequence[Measurement]] = (),
) -> None:
    """A line in its band. The curves of `seeds`, of which it is the mean, are drawn faintly."""
    figure = Figure(figsize=(7, 4), dpi=120, layout="constrained")
    axes = figure.subplots()
    for own in seeds:
        axes.plot(*_line(own), color="grey", alpha=0.4, linewidth=0.6)
    millions, rates = _line(curve)
    lows, highs = [100 * p.low for p in curve], [100 * p.high for p in curve]
    band = "95% interval over seeds" if seeds else "95% interval"
    axes.fill_between(millions, lows, highs, alpha=0.25, linewidth=0, label=band)
    axes.plot(
        millions, rates, marker=".", label=f"mean of {len(seeds)} seeds" if seeds else "win rate"
    )
    axes.axhline(100 / min(recipe.table_sizes), color="grey", linestyle="--", label="even share")
    axes.set(xlabel="millions of steps", ylabel="games won, %")
    axes.set_title(f"Against {_in_words(_monitors(recipe))}", parse_math=False)
    axes.legend(loc="lower right")
    axes.grid(alpha=0.3)
    picture = io.BytesIO()
    figure.savefig(picture, format="png")
    write_atomically(path, picture.getvalue())


def _line(curve: Sequence[Measurement]) -> tuple[list[float], list[float]]:
    return [point.steps / 1e6 for point in curve], [100 * point.win_rate for point in curve]


class TensorBoardLog:
    """torch's SummaryWriter writes from a thread, where a full disk would be a traceback."""

    def __init__(self, folder: Path, first_step: int) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        seconds, nanoseconds = divmod(time.time_ns(), 10**9)
        self._path = folder / f"events.out.tfevents.{seconds:010}.{nanoseconds:09}"
        self._append(Event(file_version="brain.Event:2"))
        # This hides whatever a killed run logged after its last checkpoint.
        self._append(Event(step=first_step, session_log=SessionLog(status=SessionLog.START)))

    def add(self, step: int, scalars: Mapping[str, float]) -> None:
        values = [Summary.Value(tag=tag, simple_value=value) for tag, value in scalars.items()]
        self._append(Event(step=step, summary=Summary(value=values)))

    def _append(self, event: Event) -> None:
        event.wall_time = time.time()
        try:
            with self._path.open("ab") as file:
                RecordWriter(file).write(event.SerializeToString())
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(self._path)) from error
