"""Watching a run: its win rate, learning curve and log. Nothing here reaches the weights."""

import io
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter

from ninetynine_agents import exploitability
from ninetynine_agents.evaluation.curves import Curve, draw_curves, write_curve
from ninetynine_env.errors import NinetyNineError
from ninetynine_env.files import write_atomically
from ninetynine_env.mix import Mix, entries_of
from ninetynine_env.seeds import derive_seed
from ninetynine_env.store.tree import tree_of
from ninetynine_training.algorithms.process_state import state_for
from ninetynine_training.recipe import Recipe
from ninetynine_training.runs.folder import RunFolder
from ninetynine_training.runs.measuring import Measurement, Opposition
from ninetynine_training.settings import name_of

_GAMES, _GAMES_WITH_SLOW_AGENTS = 2400, 48
_FINAL_MULTIPLE = 10


class ExactMonitor:
    against, is_slow = "a best response", False

    def __init__(self, recipe: Recipe) -> None:
        if isinstance(recipe.rules, Mix) or 2 not in recipe.table_sizes:
            raise NinetyNineError("monitor cannot be exact but for two players and one rule set.")
        self._rules = recipe.rules
        tree_of(recipe.rules.at(2))

    def follow_mixes(self) -> None:
        """It has none."""

    def measure(self, policy: Any, steps: int, seconds: float, final: bool) -> Measurement:
        gap = exploitability(policy, self._rules)
        share = (1 - gap) / 2
        return Measurement(steps, seconds, 0, share, share, share, gap)


def monitor_for(recipe: Recipe) -> "Monitor | ExactMonitor":
    return (ExactMonitor if recipe.measures_exactly else Monitor)(recipe)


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


def save_curve(
    folder: RunFolder, recipe: Recipe, against: str, curves: Sequence[Sequence[Measurement]]
) -> None:
    """The figures of a run, and the picture of it or of its seeds."""
    runs = [Curve.of(against, list(map(vars, own))) for own in curves]
    if len(runs) == 1:
        write_curve(folder.path, against, list(map(vars, curves[0])))
    figure = draw_curves({recipe.algo: runs}, even_share=1 / min(recipe.table_sizes))
    figure.savefig(picture := io.BytesIO(), format="png", dpi=120)
    write_atomically(folder.curve, picture.getvalue())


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
