"""Measure what `search` gains over the network that it starts from, with two players.

Rewrites the table in docs/reading-hands.md. Name rows to measure only those. A row is written
after every game, so a stopped run keeps what it has.
"""

import argparse
from dataclasses import dataclass

from page_table import write_row

from ninetynine_agents.evaluation.search_gains import Duel, gain_and_margin
from ninetynine_agents.search.models import EXPERT, built_in
from ninetynine_agents.search.racing import TO_PLAY
from ninetynine_env import Rules
from ninetynine_env.seeds import derive_seed

HEAD = [
    "| against | games | points a game over `expert` | departs on | mean and longest thought |",
    "|---|--:|---|--:|---|",
]
SEED = 990_015  # used for nothing else


@dataclass(frozen=True)
class Row:
    against: str
    games: int
    rules: str = "standard"


ROWS = {
    "champion-v1": Row("champion-v1", 120),
    "tactician": Row("tactician", 50),
    "counter": Row("counter", 80),
    "counter-nines-high": Row("counter", 30, "nines-high"),
}


def measure(name: str, games: int) -> None:
    row = ROWS[name]
    rules = Rules.load(row.rules)
    own, opponent = (built_in(each, rules, 2) for each in (EXPERT, row.against))
    opponent = own if opponent.digest == own.digest else opponent
    duel = Duel(rules=rules, players=2, own=own, opponent=opponent, told=False, effort=TO_PLAY)
    duel.play(0)  # compiled code loads outside the times
    played = [duel.play(derive_seed(SEED, name, 0))]
    for number in range(1, games):
        played.append(duel.play(derive_seed(SEED, name, number)))
        gain, margin = (100 * each for each in gain_and_margin([game.gain for game in played]))
        choices = sum(game.choices for game in played)
        cells = [
            name,
            str(len(played)),
            f"{gain:+.2f} ({gain - margin:+.2f} to {gain + margin:+.2f})",
            f"{sum(game.departures for game in played) / choices:.0%}",
            f"{sum(game.thinking for game in played) / choices:.2f} s, "
            f"{max(game.longest for game in played):.2f} s",
        ]
        write_row("reading-hands.md", "gains", HEAD, ROWS, cells)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", help=f"any of {', '.join(ROWS)}; by default all")
    parser.add_argument("--games", type=int, help="instead of each row's own number")
    args = parser.parse_args()
    if unknown := set(args.rows) - set(ROWS):
        parser.error(f"no row is named {', '.join(sorted(unknown))}; choose from {', '.join(ROWS)}")
    for name in args.rows or ROWS:
        measure(name, args.games or ROWS[name].games)


if __name__ == "__main__":
    main()
