"""How often a small match's 95% interval covers the win rate of a very long one.

Run: python benchmarks/arena_calibration.py
"""

import argparse

from ninetynine_agents import match

SMALL_MATCHES = (
    (["tactician", "hoarder"], 100),
    (["hoarder", "random"], 100),
    (["tactician", "hoarder", "greedy"], 180),
    (["tactician", "hoarder", "greedy", "novice"], 480),
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--matches", type=int, default=2000)
    matches = parser.parse_args().matches
    print(f"| agents | games a match | first agent's win rate | covered, of {matches:,} |")
    print("|---|---|---|---|")
    for agents, games in SMALL_MATCHES:
        truth = match(agents, 250 * matches, seed=matches).entrants[0].win_rate
        small = (match(agents, games, seed).entrants[0] for seed in range(matches))
        covered = sum(own.low <= truth <= own.high for own in small) / matches
        names = ", ".join(f"`{agent}`" for agent in agents)
        print(f"| {names} | {games} | {truth:.1%} | {covered:.1%} |", flush=True)


if __name__ == "__main__":
    main()
