"""`JaxEnv`: one game as pure functions, in the manner of Pgx. It needs the extra `jax`."""

# ruff: noqa: E402 (the extra is checked first)

import copy
import dataclasses
from typing import Any

import numpy as np

from ninetynine_env.errors import NinetyNineError, brief, require_extra, whole_number

require_extra("jax", "jax")

import jax
import jax.numpy as jnp
from jax import Array, ShapeDtypeStruct
from jax.experimental.buffer_callback import buffer_callback

from ninetynine_env.core.limits import MAX_ACTIONS
from ninetynine_env.mix import Mix
from ninetynine_env.rules.rules import RulesLike
from ninetynine_env.store.callbacks import GAME_BYTES, NUM_FLAGS, Callbacks
from ninetynine_env.store.options import reward_code
from ninetynine_env.store.setups import Setups

__all__ = ["JaxEnv", "State"]


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class State:
    """One game, as a pytree.

    Attributes:
        observation: That of `current_player`.
        legal_action_mask: A boolean for each action. As in Pgx, all are True once the game is over.
        current_player: The seat to play.
        rewards: What the latest step paid each seat.
        terminated: Whether the game has been won.
        truncated: Whether it has reached the most moves, with no winner.
        illegal: Whether the latest action was illegal or out of range, and so cost a life.
        game: The engine's bytes, hidden cards included. They are internal.
        kind: A number that tells its environment from others. It is internal too.
    """

    observation: Array
    legal_action_mask: Array
    current_player: Array
    rewards: Array
    terminated: Array
    truncated: Array
    illegal: Array
    game: Array
    kind: int = dataclasses.field(metadata={"static": True}, repr=False)  # of its environment

    def replace(self, **changes: Any) -> "State":
        """A copy with other values in some fields."""
        return dataclasses.replace(self, **changes)


class JaxEnv:
    """`init` and `step` work under `jit`, `vmap` and `scan`, on a CPU or with `cuda` on a GPU.

    Args:
        num_players: 2 to 8, or a `Mix`.
        rules: Presets, the path of a rules file, a `Rules`, or a `Mix` of those. The functions are
            pure, so a `Mix` counts as it is now, whatever is later done to it.
        reward: "game" pays for winning the game, and "lives" at each lost life.
        autoreset: Whether the step that ends a game also deals the next, as in `Batch`. Its
            rewards and flags are then the old game's, and the rest is the new one's.
        version: That of the observations, as in `Batch`.
    """

    def __init__(
        self,
        num_players: int | Mix = 2,
        rules: RulesLike | Mix = "standard",
        reward: str = "game",
        autoreset: bool = False,
        *,
        version: int | None = None,
    ) -> None:
        setups = Setups(*copy.deepcopy((rules, num_players)), version)
        if jax.default_backend() == "gpu":
            require_extra("cuda", "numba_cuda")
        self.rules, self.version = setups.rules, setups.version
        self.num_players, self.num_actions = setups.max_players, setups.num_actions
        self.observation_shape = (setups.observation_size,)
        self._autoreset = bool(autoreset)
        self._callbacks = Callbacks(setups, reward_code(reward), self._autoreset)
        numbered = tuple((own, own.seats) for own in setups.rule_sets)
        self._kind = hash((numbered, self.num_players, self.version))

    def init(self, key: Array) -> State:
        """A new game, dealt from a key."""
        return self._init(_halves(key))

    def init_from_seed(self, seed: Array | int) -> State:
        """The game that `Game(seed=seed)` deals. The seed is a uint32."""
        if isinstance(seed, int):
            seed = jnp.uint32(whole_number("seed", seed, 0, 2**32 - 1))
        low = _whole_number("seed", seed, "init_from_seed").astype(jnp.uint32)
        return self._init(jnp.stack([jnp.zeros_like(low), low]))

    def step(self, state: State, action: Array | int, key: Array | None = None) -> State:
        """The state after `current_player` takes an action. A game that is over stays as it is.

        Cards are drawn from the state's own stream, or from `key` if there is one. A search should
        give a key, or it would foresee the real draws.
        """
        if not isinstance(state, State) or state.kind != self._kind:
            raise NinetyNineError(
                "step takes a State from init of an environment with these rules, players and "
                f"version, not {'one from another' if isinstance(state, State) else brief(state)}."
            )
        if jnp.shape(state.game) != (GAME_BYTES,):
            raise NinetyNineError("step takes one game. For several, use jax.vmap(env.step).")
        if isinstance(action, int | np.integer) and not isinstance(action, bool):
            action = min(max(int(action), -1), MAX_ACTIONS)
        # Narrowing alone would wrap a huge action round to a legal one.
        wanted = jnp.minimum(_whole_number("action", action, "step"), MAX_ACTIONS)
        wanted = jnp.where(wanted < 0, MAX_ACTIONS, wanted).astype(jnp.int32)
        seed = jnp.zeros(0, jnp.uint32) if key is None else _halves(key)
        rewards = ShapeDtypeStruct((self.num_players,), jnp.float32)
        flags = ShapeDtypeStruct((NUM_FLAGS,), jnp.bool_)
        return self._state(*self._call("step", rewards, flags)(state.game, wanted, seed))

    def _init(self, seed: Array) -> State:
        dealt = self._call("init")(jnp.zeros(GAME_BYTES, jnp.uint8), seed)
        return self._state(
            *dealt, jnp.zeros(self.num_players, jnp.float32), jnp.zeros(NUM_FLAGS, jnp.bool_)
        )

    def _call(self, name: str, *more_outputs: ShapeDtypeStruct) -> Any:
        outputs = (
            ShapeDtypeStruct((GAME_BYTES,), jnp.uint8),
            ShapeDtypeStruct((), jnp.int32),
            ShapeDtypeStruct(self.observation_shape, jnp.float32),
            ShapeDtypeStruct((self.num_actions,), jnp.bool_),
            *more_outputs,
        )
        callback = getattr(self._callbacks, name)
        return buffer_callback(
            callback, outputs, vmap_method="broadcast_all", input_output_aliases={0: 0}
        )

    def _state(self, *outputs: Array) -> State:
        game, seat, observation, mask, rewards, (terminated, truncated, illegal) = outputs
        if not self._autoreset:
            mask |= terminated | truncated
        flags = terminated, truncated, illegal
        return State(observation, mask, seat, rewards, *flags, game, self._kind)


def _whole_number(name: str, given: Any, method: str) -> Array:
    try:
        number = jnp.asarray(given)
    except (TypeError, ValueError):
        raise NinetyNineError(f"{name} must be an integer, not {brief(given)}.") from None
    if number.shape or not jnp.issubdtype(number.dtype, jnp.integer):
        raise NinetyNineError(
            f"{name} must be one integer, not {number.dtype} with shape {number.shape}. For "
            f"several games, use jax.vmap(env.{method})."
        )
    return number


def _halves(key: Array) -> Array:
    try:
        return jax.random.bits(key, (2,), jnp.uint32)
    except (TypeError, ValueError) as error:
        raise NinetyNineError(
            f"key must be one key, as from jax.random.key(1), not {brief(key)}. For several "
            "games, use jax.vmap."
        ) from error
