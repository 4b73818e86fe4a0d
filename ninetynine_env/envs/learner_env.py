"""What the environments of one learner share: their settings, and how they are drawn."""

from collections.abc import Callable
from typing import Any

import numpy as np
from gymnasium.envs.registration import EnvSpec

from ninetynine_env.envs import specs
from ninetynine_env.envs.settings import EnvAttributes, Fixed
from ninetynine_env.mix import Mix
from ninetynine_env.players.learner import LearnerBatch
from ninetynine_env.players.opponents import Opponents
from ninetynine_env.rendering import render


class LearnerEnv(EnvAttributes):
    """Its `opponents` and `render_mode` can be changed once it is made."""

    learner: LearnerBatch
    episode = Fixed()
    allow_other_rules = Fixed()

    @property
    def opponents(self) -> Opponents:
        """The agents in the other seats.

        Assign others, as many as before, and they sit down at each game's next episode. Each
        assignment reads any files that it names.
        """
        return self.learner.opponents

    @opponents.setter
    def opponents(self, opponents: Opponents) -> None:
        self.learner.opponents = opponents

    def _take(self, learner: LearnerBatch, **settings: Any) -> None:
        self.learner, setups = learner, learner.setups
        self._fix(**settings)
        self._fix(rules=setups.rules, version=setups.version)
        if not isinstance(settings.get("num_players"), Mix):
            self._fix(num_players=setups.max_players)

    def _prepare_to_render(self) -> None:
        if "learner" in vars(self) and not self.learner.store.has_history:
            self.learner.store.lengthen_logs()

    def _methods(self) -> dict[str, Callable[..., Any]]:
        """Those of one game among many, which take its index."""
        return {
            "action_masks": lambda index: self.learner.observe(np.array([index]))[1][0],
            "view": self.learner.view,
            "replay": self.learner.replay,
            "render": self._draw,
        }

    def _draw(self, index: int) -> Any:
        learner = self.learner
        return render(self.render_mode, learner.view(index), learner.names(index))


class RegisteredLearnerEnv(LearnerEnv):
    """One that Gymnasium makes from an id."""

    _spec: EnvSpec | None = None

    @property
    def spec(self) -> EnvSpec | None:
        """The spec that makes this environment as it is now. It can be saved as JSON."""
        if self._spec is not None:
            given = self._given | {
                name: getattr(self, name)
                for name, first in self._at_first.items()
                if getattr(self, name) is not first
            }
            self._spec.kwargs |= {name: specs.written(value) for name, value in given.items()}
        return self._spec

    @spec.setter
    def spec(self, spec: EnvSpec | None) -> None:
        if spec is not None:
            if spec.id.rpartition("-v")[0] == specs.GYMNASIUM_NAME:  # not an id of the user's own
                specs.check_version(spec.id, self.version)
            self._given = dict(spec.kwargs)
            self._at_first = {"opponents": self.opponents, "render_mode": self.render_mode}
        self._spec = spec
