"""Train PPO by self-play wholly inside `jax.jit`, then enter it in an arena."""

import argparse
from typing import Any

import numpy as np

from ninetynine_agents import Policy, arena, save_policy
from ninetynine_env import Rules

try:
    import jax
    import jax.numpy as jnp
    from jax.example_libraries.optimizers import adam

    from ninetynine_env.jax import JaxEnv
except ImportError as error:
    raise SystemExit(f'{error}. In the checkout, run: pip install ".[jax]"') from None

GAMES, MOVES, LAMBDA, CLIP, ENTROPY = 1024, 16, 0.8, 0.2, 0.01
env = JaxEnv(num_players=2, reward="lives", autoreset=True)


def new_layers(key: jax.Array, outputs: int) -> list[Any]:
    sizes = env.observation_shape[0], 64, 64, outputs
    gains, keys = (1.4, 1.4, 0.01), jax.random.split(key, 3)
    return [
        (gain * jax.random.normal(own, (outs, ins)) / ins**0.5, jnp.zeros(outs))
        for own, gain, ins, outs in zip(keys, gains, sizes, sizes[1:], strict=False)
    ]


def through(layers: list[Any], rows: jax.Array) -> jax.Array:
    for weight, bias in layers[:-1]:
        rows = jax.nn.relu(rows @ weight.T + bias)
    return rows @ layers[-1][0].T + layers[-1][1]


def forward(weights: Any, observations: jax.Array, masks: jax.Array) -> tuple[Any, Any]:
    """The log of each action's chance, and what the hand is worth to the seat to play."""
    scores = jnp.where(masks, through(weights["actor"], observations), -1e9)
    return jax.nn.log_softmax(scores), through(weights["critic"], observations)[:, 0]


def collect(weights: Any, state: Any, key: jax.Array) -> tuple[Any, Any]:
    def move(state: Any, key: jax.Array) -> tuple[Any, Any]:
        seen = state.observation, state.legal_action_mask
        log_chances, values = forward(weights, *seen)
        actions, games = jax.random.categorical(key, log_chances), jnp.arange(GAMES)
        after = jax.vmap(env.step)(state, actions)
        paid = after.rewards[games, state.current_player]
        # A lost life ends the hand. Until then, the other seat's gain is this one's loss.
        sign = jnp.where(after.current_player == state.current_player, 1.0, -1.0)
        sign *= (paid == 0) & ~after.truncated
        return after, (seen, actions, log_chances[games, actions], values, paid, sign)

    def look_back(later: Any, step: Any) -> tuple[Any, Any]:
        (next_value, next_advantage), (value, paid, sign) = later, step
        advantage = paid + sign * (next_value + LAMBDA * next_advantage) - value
        return (value, advantage), advantage

    state, (*moves, values, paid, signs) = jax.lax.scan(move, state, jax.random.split(key, MOVES))
    last = forward(weights, state.observation, state.legal_action_mask)[1], jnp.zeros(GAMES)
    _, advantages = jax.lax.scan(look_back, last, (values, paid, signs), reverse=True)
    return state, (*moves, advantages / advantages.std(), advantages + values)


def loss(weights: Any, samples: Any) -> jax.Array:
    seen, actions, old, advantages, returns = samples
    log_chances, values = forward(weights, *seen)
    ratio = jnp.exp(log_chances[jnp.arange(GAMES), actions] - old)
    gain = jnp.minimum(ratio * advantages, ratio.clip(1 - CLIP, 1 + CLIP) * advantages)
    entropy = -(jnp.exp(log_chances) * log_chances).sum(1)
    return ((values - returns) ** 2 - gain - ENTROPY * entropy).mean()


def train(key: jax.Array, updates: int) -> Any:
    begin, descend, weights_in = adam(lambda count: 3e-3 * (1 - count / (updates * MOVES)))

    def learn(carried: Any, samples: Any) -> tuple[Any, None]:
        count, optimizer = carried
        gradient = jax.grad(loss)(weights_in(optimizer), samples)
        return (count + 1, descend(count, gradient, optimizer)), None

    def update(carried: Any, key: jax.Array) -> tuple[Any, None]:
        state, learner = carried
        state, samples = collect(weights_in(learner[1]), state, key)
        return (state, jax.lax.scan(learn, learner, samples)[0]), None

    actor, critic, dealing, playing = jax.random.split(key, 4)
    weights = {"actor": new_layers(actor, env.num_actions), "critic": new_layers(critic, 1)}
    start = jax.vmap(env.init)(jax.random.split(dealing, GAMES)), (0, begin(weights))
    (_, (_, optimizer)), _ = jax.lax.scan(update, start, jax.random.split(playing, updates))
    return weights_in(optimizer)["actor"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=3_000_000, help="moves to train on")
    parser.add_argument("--games", type=int, default=10_000, help="games for each pair")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--out", help="save the policy, as NAME.safetensors")
    args = parser.parse_args()

    print(f"Training on {args.steps:,} moves, in one call.")
    updates = max(1, args.steps // (GAMES * MOVES))
    layers = jax.jit(train, static_argnums=1)(jax.random.key(args.seed), updates)
    policy = Policy(tuple(jax.tree.map(np.array, layers)), Rules(), activation="relu")
    if args.out:
        save_policy(policy, args.out)
    entrants = {"PPO": policy, "tactician": "tactician", "random": "random"}
    for own in arena(entrants, games=args.games, seed=args.seed).entrants:
        rating = f"{own.rating:.0f} ({own.low:.0f} to {own.high:.0f})"
        print(f"{own.name} is rated {rating}, from {own.games:,} games")


if __name__ == "__main__":
    main()
