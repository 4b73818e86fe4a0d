"""Random games at every table size, under every preset and generated rules, checked each step.

python benchmarks/soak.py [--games 10000000] [--seed 0] [--from-round N]
"""

import argparse
import sys
import time

import numpy as np
from kernels.invariants import FAULTS, NO_FAULT, first_fault
from rich.progress import Progress

from ninetynine_env import Batch, Mix, Step, random_rules
from ninetynine_env.rules.presets import PRESETS
from ninetynine_env.seeds import derive_seed

COMBINED = (
    "threes-hold,jacks-zero,strict-king,floor-zero,plus-minus-ten,threes-skip",
    "taiwan,two-decks,jokers,rotating-lead,spade-king,strict-king,threes-skip",
    "lobo-77,turn-up,play-on,rotating-lead",
    "thirty-three,turn-up,play-on,jokers,floor-zero",
)
GENERATED = 1, 2  # a mix of `random_rules` of that generation, new in each round
SETTINGS = [
    (rules, players, reward)
    for rules in (*PRESETS, *COMBINED, *GENERATED * 4)
    for players in range(2, 5 if rules in ("mini", "bluff") else 9)
    for reward in ("game", "lives")
]
RULES_A_MIX = 200
GAMES_A_ROUND = 50_000
GAMES_AT_ONCE = 1024
ROUNDS_A_REPORT = 50


class BrokenInvariantError(Exception):
    pass


class Inspector:
    def __init__(self, batch: Batch) -> None:
        self._batch = batch
        decks = (own.card_set.encode(own.deck) for own in batch.store.setups.rule_sets)
        self._due = np.array([np.bincount(codes, minlength=256) for codes in decks], np.int8)

    def check(self, step: Step) -> None:
        batch, store, tally = self._batch, self._batch.store, np.empty_like(self._due[0])
        index, fault = first_fault(
            store.games, store.tables, batch.action_masks(), step.rewards, self._due, tally
        )
        if fault != NO_FAULT:
            raise BrokenInvariantError(
                f"{FAULTS[fault]}, in the game with seed {batch.seeds[index]} "
                f"({store.rules_of(index).name}, {batch.num_players} players)"
            )


def play_round(number: int, games: int, seed: int) -> int:
    """Play exactly `games` games to their ends, and return the moves made."""
    name, players, reward = SETTINGS[number % len(SETTINGS)]
    seeds = (derive_seed(seed, number, entry) for entry in range(min(games, RULES_A_MIX)))
    rules = Mix([random_rules(seed, name) for seed in seeds]) if name in GENERATED else name
    width = min(games, GAMES_AT_ONCE)
    batch = Batch(width, players, rules, derive_seed(seed, number), reward, autoreset=False)
    inspector, live = Inspector(batch), np.ones(width, np.bool_)
    waiting, moves = games - width, 0
    while playing := int(np.count_nonzero(live)):
        step = batch.step(batch.random_actions(), live)
        inspector.check(step)
        moves += playing
        ended = np.flatnonzero(step.terminated | step.truncated)
        batch.reset(ended[:waiting])
        live[ended[waiting:]] = False
        waiting = max(waiting - len(ended), 0)
    return moves


def round_sizes(games: int) -> list[int]:
    """As many rounds for each of the settings, with the games shared evenly among them."""
    rounds = min(games, len(SETTINGS) * -(-games // (GAMES_A_ROUND * len(SETTINGS))))
    return [games // rounds + (number < games % rounds) for number in range(rounds)]


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--games", type=int, default=10_000_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--from-round", type=int, default=1, help="go on with a stopped run")
    options = parser.parse_args(arguments)
    if not 1 <= options.games <= 10**11:
        parser.error("--games must be from 1 to 100,000,000,000")
    sizes = round_sizes(options.games)
    if not 1 <= options.from_round <= len(sizes):
        parser.error(f"--from-round must be from 1 to {len(sizes)} for this many games")

    done, moves, started = options.from_round - 1, 0, time.perf_counter()
    try:
        with Progress(transient=True) as progress:
            bar = progress.add_task("", total=len(sizes))
            while done < len(sizes):
                progress.update(bar, completed=done, description=f"Round {done + 1}")
                moves += play_round(done, sizes[done], options.seed)
                done += 1
                if done % ROUNDS_A_REPORT == 0 and done < len(sizes):
                    print(f"{sum(sizes[:done]):,} games, {done} of {len(sizes)} rounds", flush=True)
    except KeyboardInterrupt:
        print(f"Stopped with no fault so far. To go on, add --from-round {done + 1}.")
        return 130
    except BrokenInvariantError as error:
        print(f"Round {done + 1} failed: {error}.", file=sys.stderr)
        return 1
    print(
        f"No fault in {sum(sizes[options.from_round - 1 :]):,} games and {moves:,} moves, "
        f"in {time.perf_counter() - started:.0f} s."
    )
    return 0


if __name__ == "__main__":
    sys.exit(main())
