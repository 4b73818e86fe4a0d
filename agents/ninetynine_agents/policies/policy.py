"""Trained networks, run on numpy alone."""

import contextlib
import functools
import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from ninetynine_agents.kernels import choices
from ninetynine_agents.kernels.layers import add_and_rectify, add_rows, gather_choices, level_twins
from ninetynine_env.core.arrays import Floats, Indices, Luck, Masks
from ninetynine_env.core.layouts import VERSIONS, observation_size
from ninetynine_env.core.limits import MAX_ACTIONS, MAX_PLAYERS
from ninetynine_env.errors import NinetyNineError, brief, unknown
from ninetynine_env.players.agents import ReflexAgent, check_width
from ninetynine_env.players.chances import Chances, softmax
from ninetynine_env.rules.rules import Rules
from ninetynine_env.store.setups import checked_version

Layers = tuple[tuple[Floats, Floats], ...]

# Each adds a bias and activates, in place.
ACTIVATIONS: dict[str, Callable[[Floats, Floats], Any]] = {
    "relu": add_and_rectify,
    "tanh": lambda values, bias: np.tanh(np.add(values, bias, out=values), out=values),
}
_TABLE_SIZES = range(2, MAX_PLAYERS + 1)
_ROWS_AT_ONCE = 512  # keeps each layer's output in the processor's cache


@dataclass(frozen=True, eq=False)
class Policy:
    """A network from an observation to a score for each action, which runs on numpy alone.

    Alone, `layers` are a dense stack over the whole observation. With `choice_layers` the policy
    plays any rules that its version describes: `layers` read the fixed part of an observation,
    their output is added to that of the first choice layer, which reads one legal action's row, and
    the rest turn the sum into a score.

    Attributes:
        layers: Pairs of a weight, of shape [outputs, inputs], and a bias.
        rules: The `Rules` that it was trained under, or None if it is not tied to one set.
        activation: "relu" or "tanh", between layers.
        sampled: Whether it draws from the softmax of the legal scores. Otherwise it plays the best.
        training: Free-form JSON data on how it was trained. Its "opponents" lists the agents that
            it trained against, and its "rule_sets" the rules that it trained under.
        cautions: Sentences on what its file could not show, which reports repeat.
        observation_version: The version that it reads.
        choice_layers: The layers that score each choice, from version 1 on.
    """

    layers: Layers
    rules: Rules | None
    activation: str = "relu"
    sampled: bool = False
    training: Mapping[str, Any] = field(default_factory=dict)
    cautions: tuple[str, ...] = ()
    observation_version: int = field(default=0, kw_only=True)
    choice_layers: Layers = field(default=(), kw_only=True)

    def __post_init__(self) -> None:
        if not isinstance(self.activation, str) or self.activation not in ACTIVATIONS:
            raise unknown("activation", self.activation, ACTIVATIONS)
        if self.sampled not in (False, True):
            raise NinetyNineError(f"sampled must be True or False, not {brief(self.sampled)}.")
        if not isinstance(self.training, Mapping):
            raise NinetyNineError(f"training must be a dict of notes, not {brief(self.training)}.")
        if not isinstance(self.cautions, list | tuple) or not all(
            isinstance(caution, str) for caution in self.cautions
        ):
            raise NinetyNineError(f"cautions must be a list of text, not {brief(self.cautions)}.")
        object.__setattr__(self, "sampled", bool(self.sampled))
        object.__setattr__(self, "cautions", tuple(self.cautions))
        object.__setattr__(self, "rules", None if self.rules is None else Rules.load(self.rules))
        object.__setattr__(self, "layers", _own_layers(self.layers))
        object.__setattr__(self, "choice_layers", _own_layers(self.choice_layers))
        version = checked_version("observation_version", self.observation_version)
        object.__setattr__(self, "observation_version", version)
        if not self.layers:
            raise NinetyNineError("A policy needs at least one layer.")
        if self.choice_layers:
            self._check_choice_layers()
        else:
            self._check_dense_layers()

    def _check_dense_layers(self) -> None:
        actions = self.layers[-1][1].size
        _check_stack("Layer", self.layers, observation_size(self.observation_version, actions))
        if self.rules is not None and not self.fits(self.rules):
            raise NinetyNineError(
                f"The policy has {actions} actions, but its rules have {self.rules.num_actions}."
            )

    def _check_choice_layers(self) -> None:
        if not self.observation_version or self.rules is not None:
            raise NinetyNineError(
                "A policy with choice_layers needs observation_version=1 or 2, and rules=None."
            )
        _check_stack("Layer", self.layers, self._layout.TABLE_SIZE)
        _check_stack("Choice layer", self.choice_layers, self._layout.CHOICE_SIZE)
        joined, widths = len(self.layers[-1][1]), [len(bias) for _, bias in self.choice_layers]
        if len(widths) < 2 or (widths[0], widths[-1]) != (joined, 1):
            raise NinetyNineError(
                f"The first choice layer must give {joined} numbers, as the last of layers does, "
                f"and a later one must end them with 1. They give {widths}."
            )

    @property
    def _layout(self) -> Any:
        return VERSIONS[self.observation_version]

    @property
    def num_actions(self) -> int:
        """How many actions it scores. One with choice layers scores any number up to this."""
        return MAX_ACTIONS if self.choice_layers else len(self.layers[-1][1])

    @property
    def fits_several_games(self) -> bool:
        """Internal: whether it scores any number of actions up to its own.

        :meta private:
        """
        return bool(self.choice_layers or self.training.get("padded"))

    def fits(self, rules: Rules, at_any_table: bool = True) -> bool:
        """Whether it scores the actions of these rules: at some table, or as they are numbered."""
        if self.fits_several_games:
            return rules.num_actions <= self.num_actions
        choosing = rules.targets.count(1) * at_any_table  # each other player adds so many actions
        counts = (rules.num_actions + choosing * (n - rules.seats) for n in _TABLE_SIZES)
        return self.num_actions in counts

    @property
    def digest(self) -> str:
        """SHA-256 of all that decides how it plays, the same for any file that holds it."""
        kind = f"{self.activation} {self.sampled}"
        if self.observation_version:
            kind += f" {self.observation_version} {len(self.layers)}"
        digest = hashlib.sha256(kind.encode())
        for weight, bias in self.layers + self.choice_layers:
            digest.update(weight.astype("<f4").tobytes() + bias.astype("<f4").tobytes())
        return digest.hexdigest()

    def scores(self, observations: Floats) -> Floats:
        """The score of each action before masking, as [rows, actions].

        Choice layers leave an illegal action at 0.
        """
        with _one_thread():
            if self.choice_layers:
                return self._choice_scores(np.ascontiguousarray(observations, np.float32))
            return self._dense_scores(observations)

    def _dense_scores(self, observations: Floats) -> Floats:
        scores = np.empty((len(observations), self.num_actions), np.float32)
        for start in range(0, len(observations), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            np.add(self._through(self.layers, observations[rows]), self.layers[-1][1], scores[rows])
        return scores

    def _choice_scores(self, observations: Floats) -> Floats:
        width, layout = _actions_in(observations, self.observation_version), self._layout
        scores = np.zeros((len(observations), width), np.float32)
        most = min(len(observations), _ROWS_AT_ONCE) * width
        choices = np.empty((most, layout.CHOICE_SIZE), np.float32)
        rows, actions = np.empty((2, most), np.int64)
        (weight, bias), *later = self.choice_layers
        bias = bias + self.layers[-1][1]
        for start in range(0, len(observations), _ROWS_AT_ONCE):
            own = observations[start : start + _ROWS_AT_ONCE]
            count = gather_choices(own, layout.TABLE_SIZE, layout.LEGAL, choices, rows, actions)
            values = choices[:count] @ weight.T
            add_rows(values, self._through(self.layers, own[:, : layout.TABLE_SIZE]), rows)
            ACTIVATIONS[self.activation](values, bias)
            values = self._through(later, values) + later[-1][1]
            level_twins(values, choices, rows)
            scores[start + rows[:count], actions[:count]] = values[:, 0]
        return scores

    def _through(self, layers: Sequence[tuple[Floats, Floats]], values: Floats) -> Floats:
        """What these layers give, but for the last one's bias."""
        for weight, bias in layers[:-1]:
            values = values @ weight.T
            ACTIVATIONS[self.activation](values, bias)
        return values @ layers[-1][0].T


@functools.cache
def _blas() -> Any:
    return ThreadpoolController().select(user_api="blas")


def _one_thread() -> Any:
    """The products are small, and on a busy machine numpy's threads spin as they wait.

    A caller that finds one thread restores nothing, so calls from several threads may cross.
    """
    is_needed = any(library.num_threads > 1 for library in _blas().lib_controllers)
    return _blas().limit(limits=1) if is_needed else contextlib.nullcontext()


def _actions_in(observations: Floats, version: int) -> int:
    layout = VERSIONS[version]
    width, left = divmod(observations.shape[-1] - layout.TABLE_SIZE, layout.CHOICE_SIZE)
    if observations.ndim != 2 or left or not 1 <= width <= MAX_ACTIONS:
        raise NinetyNineError(
            f"This policy reads rows of version {version} observations, not shape "
            f"{observations.shape}. Make the games with version={version}."
        )
    return int(width)


def _check_stack(kind: str, layers: Layers, inputs: int) -> None:
    for number, (weight, bias) in enumerate(layers):
        if bias.ndim != 1 or weight.shape != (len(bias), inputs):
            raise NinetyNineError(
                f"{kind} {number} should take {inputs} numbers, but its weight has shape "
                f"{weight.shape} and its bias {bias.shape}. Was it trained on another game?"
            )
        if not (np.isfinite(weight).all() and np.isfinite(bias).all()):
            raise NinetyNineError(
                f"{kind} {number} has weights that are not finite, or too large for float32."
            )
        inputs = len(bias)


def _own_layers(layers: Any) -> Layers:
    """Copies, so that training cannot change a snapshot."""
    try:
        # Column-major weights make `rows @ weight.T` a plain product.
        with np.errstate(over="ignore"):
            return tuple(
                (
                    np.asarray(weight).astype(np.float32, "F", "same_kind"),
                    np.asarray(bias).astype(np.float32, "C", "same_kind"),
                )
                for weight, bias in layers
            )
    except (TypeError, ValueError, RuntimeError) as error:
        raise NinetyNineError(
            "A policy's layers are pairs of a weight and a bias, each an array or a list of "
            f"numbers, not {brief(layers)}: {error}"
        ) from None


class PolicyAgent(ReflexAgent):
    """One that is `tied` plays only the rules that it was loaded for, though it may fit others."""

    def __init__(
        self, name: str, rules: Rules, seed: int | None, policy: Policy, tied: bool = False
    ) -> None:
        super().__init__(name, rules, seed)
        self._tied = tied or not policy.fits_several_games
        self.policy, self.observation_version = policy, policy.observation_version
        self.sampled = policy.sampled
        self._check_actions(rules, at_any_table=True)

    def check_games(self, rule_sets: Sequence[Rules]) -> None:
        if self._tied:
            super().check_games(rule_sets)
        if self.policy.choice_layers:
            return
        for rules in rule_sets:
            self._check_actions(rules, at_any_table=False)

    def _check_actions(self, rules: Rules, at_any_table: bool) -> None:
        if not self.policy.fits(rules, at_any_table):
            table = f" with {rules.seats} players" * rules.chooses
            raise NinetyNineError(
                f"{self.name} has {self.policy.num_actions} actions and these rules have "
                f"{rules.num_actions}{table}, so it cannot play them. Train a policy under these "
                "rules."
            )

    def check_shapes(self, observations: Floats, masks: Masks) -> None:
        policy = self.policy
        if policy.choice_layers:
            check_width("masks", masks, _actions_in(observations, self.observation_version))
        elif not policy.training.get("padded"):
            check_width("masks", masks, policy.num_actions)
        size = observation_size(self.observation_version, masks.shape[1])
        check_width("observations", observations, size)

    def choose(self, observations: Floats, masks: Masks, luck: Luck) -> Indices:
        actions, free = np.empty(len(masks), np.int64), np.empty(len(masks), np.int64)
        count = choices.choose_forced(masks, actions, free)
        rows = slice(None) if count == len(masks) else free[:count]
        scores = self._scores(observations[rows], masks.shape[1])
        legal, chosen = masks[rows], actions[rows]
        choices.choose_by_score(scores, legal, chosen)
        if self.sampled:
            choices.choose_by_softmax(scores, legal, luck[rows], chosen)
        actions[rows] = chosen
        return actions

    def chances(self, observations: Floats, masks: Masks) -> Chances:
        if self.sampled:
            return softmax(self._scores(observations, masks.shape[1]), masks)
        return super().chances(observations, masks)

    def _scores(self, observations: Floats, actions: int) -> Floats:
        policy = self.policy
        if not policy.choice_layers:  # a mix pads its games to the largest
            observations = with_width(observations, policy.layers[0][0].shape[1])
        scores: Floats = with_width(policy.scores(observations), actions)
        if not np.isfinite(scores).all():
            raise NinetyNineError(f"{self.name} cannot choose: its scores overflow float32.")
        return scores


def with_width(rows: Any, width: Any) -> Any:
    missing = width - rows.shape[1]
    return np.pad(rows[:, :width], ((0, 0), (0, max(missing, 0)))) if missing else rows
