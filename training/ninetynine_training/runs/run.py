"""A training run: the loop around an algorithm's updates, with checkpoints and measurements."""

import dataclasses
import functools
import math
import pkgutil
import time
from collections.abc import Callable
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Any

from ninetynine_agents import Policy
from ninetynine_agents.bots.catalog import LEVELS, bot_for_level
from ninetynine_agents.policies.provenance import RulesMet
from ninetynine_env.errors import NinetyNineError, name_key, require_extra
from ninetynine_env.parse_mix import seed_of
from ninetynine_env.rules.rules import Rules
from ninetynine_env.seeds import checked_seed
from ninetynine_training.algorithms.checkpoints import arrays_from, fill
from ninetynine_training.algorithms.process_state import LearnersState, users_state
from ninetynine_training.algorithms.trainer import Learned, MakeTrainer, Metrics, Trainer
from ninetynine_training.recipe import ALGORITHMS, Recipe
from ninetynine_training.runs.folder import Checkpoint, RunFolder, Saved
from ninetynine_training.runs.known_agents import KnownAgents, agents_in
from ninetynine_training.runs.measuring import Measurement
from ninetynine_training.runs.monitoring import TensorBoardLog, monitor_for, save_curve
from ninetynine_training.settings import name_of

_MOST_MEASUREMENTS = 50
_TRAINING_PER_MEASURING = 15  # seconds spent on one for each spent on the other, at least
_MOST_LOG_ENTRIES = 2000
_MOST_RULES_IN_FULL = 32


@dataclass(frozen=True)
class RunResult:
    """Where a run stands.

    Attributes:
        folder: The run's folder, which is an agent wherever one is named.
        recipe: Its settings.
        policy: The policy so far. With a `network`, it is the ONNX agent that was last saved.
        steps: The moves that the learner has made.
        seconds: The time spent training.
        progress: The share of the run that is done, from 0 to 1.
        finished: False while it goes on, and if Ctrl-C stopped it.
        against: The name of the agent that `curve` is measured against.
        curve: Each `Measurement` so far.
    """

    folder: Path
    recipe: Recipe
    policy: Saved
    steps: int
    seconds: float
    progress: float
    finished: bool
    against: str
    curve: tuple[Measurement, ...]


Report = Callable[[RunResult], None]


class Run:
    """Nothing is written until `advance`. `aligned` runs all measure at the same steps."""

    def __init__(
        self, recipe: Recipe, folder: RunFolder, start: Policy | None, aligned: bool = False
    ) -> None:
        self.recipe, self.folder, self._aligned = recipe, folder, aligned or recipe.measures_exactly
        self._state = LearnersState(recipe.threads)
        with self._state.applied():
            self.monitor = monitor_for(recipe)
            self.trainer = _trainer_for(recipe, start)
            self.policy = self._proven = self.trainer.policy()
        self._start = start
        self.agents = KnownAgents(folder.path, recipe)
        self.steps, self.seconds = 0, 0.0
        self.curve: list[Measurement] = []
        self._next_measurement, self._last_checkpoint, self._last_logged = 0.0, 0.0, -1.0
        self._first_step, self._warm = 1, False
        with self._state.applied():  # a network that cannot be saved is refused before it trains
            self._saved = self._described(self.policy)

    @property
    def progress(self) -> float:
        by_steps = self.steps / (self.recipe.steps or math.inf)
        return min(1.0, max(by_steps, self.seconds / (self.recipe.seconds or math.inf)))

    def advance(self, pause: Callable[[], bool], report: Report | None = None) -> None:
        """Train until the end, or until `pause` says so between two updates."""
        with self._state.applied():
            if not self.curve:
                self._measure()
            clock = time.perf_counter()
            while self.progress < 1 and not pause():
                self.monitor.follow_mixes()
                metrics = self._update()
                self._proven, self.policy = self.policy, self.trainer.policy()
                self.steps += self.recipe.games * self.recipe.rollout
                # The first update, which may have to compile, counts as start-up.
                now = time.perf_counter()
                self.seconds += (now - clock) * self._warm
                clock, self._warm = now, True

                if self.progress - self._last_logged >= 1 / _MOST_LOG_ENTRIES:
                    self._log_update(metrics)
                if self.progress < 1 and self._measurement_is_due():
                    self._measure()
                if self.seconds - self._last_checkpoint >= self.recipe.checkpoint_seconds:
                    self._save()
                if report and not pause():  # after SIGHUP there may be no terminal to print to
                    with users_state():
                        report(self.result(finished=False))

    def close(self) -> RunResult:
        """Save, and at the run's end take the last measurement."""
        with self._state.applied():
            self._save()
            if finished := self.progress == 1:
                self._measure(final=True)
        save_curve(self.folder, self.recipe, self.monitor.against, [self.curve])
        return self.result(finished)

    def restore(self, notify: Callable[[str], None]) -> None:
        """Go back to the newest whole checkpoint in the folder, which the caller has locked."""
        self.folder.remove_drafts()
        checkpoint = self.folder.latest_checkpoint(notify)
        if checkpoint is None:
            if self.folder.tensorboard.exists():
                notify(
                    f"{self.folder.path} stopped before its first checkpoint, so it starts again."
                )
            return
        saved, arrays = checkpoint
        with self._state.applied():
            fill(self.trainer.parts(), arrays)
            self.trainer.restored()
            self.policy = self._proven = self.trainer.policy()
        self.steps, self.seconds, self.curve = saved.steps, saved.seconds, saved.curve
        self._last_checkpoint, self._first_step = self.seconds, self.steps + 1

    @functools.cached_property
    def _log(self) -> TensorBoardLog:
        return TensorBoardLog(self.folder.tensorboard, self._first_step)

    def _update(self) -> Metrics:
        try:
            return self.trainer.update(self.steps, self.progress)
        except FloatingPointError as error:
            # The latest policy from which a whole update went well.
            path = self.folder.save_policy(self._described(self._proven))
            raise NinetyNineError(
                f"Training stopped after {self.steps:,} steps: {error}. The last good weights are "
                f"in {path}. Try again with a lower learning rate."
            ) from None

    def _log_update(self, metrics: Metrics) -> None:
        scalars = {f"train/{name}": value for name, value in metrics.items()}
        if self.seconds:
            scalars["time/steps_per_second"] = self.steps / self.seconds
        self._log.add(self.steps, scalars)
        self._last_logged = self.progress

    def _measurement_is_due(self) -> bool:
        if self._aligned:
            # Four times in each doubling, or once if that is slow, whatever the run's length.
            updates = self.steps // (self.recipe.games * self.recipe.rollout)
            return len(f"{updates:b}".rstrip("0")) <= (1 if self.monitor.is_slow else 3)
        # Learning is quickest at the start, so measure whenever the steps have doubled too.
        share_since = 1 - self.curve[-1].steps / self.steps
        spaced = share_since >= 0.5 or share_since * self.progress >= 1 / _MOST_MEASUREMENTS
        return spaced and self.seconds >= self._next_measurement

    def _measure(self, final: bool = False) -> None:
        began = time.perf_counter()
        point = self.monitor.measure(self.policy, self.steps, self.seconds, final)
        self.curve.append(point)
        self._log.add(self.steps, {"monitor/win_rate": point.win_rate})
        if point.exploitability is not None:
            self._log.add(self.steps, {"monitor/exploitability": point.exploitability})
        if self.steps:
            spent = time.perf_counter() - began
            self._next_measurement = self.seconds + _TRAINING_PER_MEASURING * spent

    def _save(self) -> None:
        self._saved = policy = self._described(self.policy)
        with users_state():  # a mix may have changed
            self.agents.learn(agents_in(self.recipe, live=False))
        self.agents.save()
        self.folder.save_recipe(self.recipe)
        checkpoint = Checkpoint(self.steps, self.seconds, self.curve)
        self.folder.save_checkpoint(checkpoint, arrays_from(self.trainer.parts()), policy)
        self.trainer.export(self.folder.path, policy)
        self._last_checkpoint = self.seconds

    def _described(self, policy: Learned) -> Saved:
        training = {
            "algo": self.recipe.algo,
            "opponents": opponents_met(self.recipe, self._start),
            "rule_sets": rule_sets_played(self.recipe, self._start),
            "steps": self.steps,
            "recipe": {key: v for key, v in self.recipe.to_dict().items() if key != "rules"},
            "ninetynine": metadata.version("ninetynine-env"),
        }
        policy = dataclasses.replace(policy, training={**policy.training, **training})
        return policy if isinstance(policy, Policy) else policy.exported()

    def result(self, finished: bool) -> RunResult:
        return RunResult(
            folder=self.folder.path,
            recipe=self.recipe,
            policy=self.policy if isinstance(self.policy, Policy) and not finished else self._saved,
            steps=self.steps,
            seconds=self.seconds,
            progress=self.progress,
            finished=finished,
            against=self.monitor.against,
            curve=tuple(self.curve),
        )


def restored_run(
    recipe: Recipe, folder: RunFolder, notify: Callable[[str], None], aligned: bool = False
) -> Run:
    run = Run(recipe, folder, folder.load_start() if recipe.start_from else None, aligned)
    # The live objects of seeds are checked once, before any is sent to a worker.
    run.agents.check(agents_in(recipe, live=not aligned), notify if aligned else None)
    run.restore(notify)
    return run


def _trainer_for(recipe: Recipe, start: Policy | None) -> Trainer:
    if recipe.algo == "maskable-ppo":
        require_extra("train", "sb3_contrib")
    make: MakeTrainer = pkgutil.resolve_name(ALGORITHMS[recipe.algo])
    return make(recipe, checked_seed(recipe.seed), start)


def opponents_met(recipe: Recipe, start: Policy | None) -> list[str]:
    """Built-ins by their own names, and those that the starting policy met too."""
    rules, players = max(recipe.rule_sets, key=Rules().__ne__), max(recipe.table_sizes)
    names = [name_of(opponent) for opponent in recipe.every_opponent]
    names = [
        bot_for_level(key, rules, players) if (key := name_key(name)) in LEVELS else name
        for name in names
    ]
    names = [name_key(name) if name.isalpha() else name for name in names]
    earlier = start.training.get("opponents") if start else None
    return list(dict.fromkeys(names + list(map(str, earlier if isinstance(earlier, list) else []))))


def rule_sets_played(recipe: Recipe, start: Policy | None) -> dict[str, Any]:
    """The digest of each; and so that a report can play some, the longest run of `random_rules`'
    seeds as [start, stop], and the first of the other rules in full."""
    earlier = RulesMet.of("start_from", start.training if start else {})
    played = [*recipe.rule_sets, *([start.rules] if start and start.rules else [])]
    seeds = [own[0] if own and own[1] == 1 else None for own in map(seed_of, played)]
    span = earlier.seeds or range(*_longest_run(set(seeds)))
    listed = [
        rules for rules, seed in zip(played, seeds, strict=True) if seed is None or seed not in span
    ]
    in_full = list(dict.fromkeys(listed + earlier.listed))[:_MOST_RULES_IN_FULL]
    return ({"random_rules": [span.start, span.stop]} if span else {}) | {
        "rules": [own.to_dict() for own in in_full],
        "digests": " ".join(sorted(earlier.digests | {own.digest for own in played})),
    }


def _longest_run(seeds: set[int | None]) -> tuple[int, int]:
    known = sorted(seed for seed in seeds if seed is not None)
    starts = [seed for seed in known if seed - 1 not in seeds]
    stops = [seed + 1 for seed in known if seed + 1 not in seeds]
    return max(zip(starts, stops, strict=True), key=lambda run: run[1] - run[0], default=(0, 0))
