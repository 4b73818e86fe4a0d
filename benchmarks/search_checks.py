"""Two checks on the search, which rewrite their tables in docs/reading-hands.md.

`estimator` sets the estimate of a large gain beside wins counted directly. `hints` follows every
hint through whole games, and counts the plays that the review then lists as costly.
"""

import argparse
import dataclasses
import time

from page_table import write_row

from ninetynine_agents import match
from ninetynine_agents.evaluation.search_gains import Duel, mean_and_margin
from ninetynine_agents.search import verdict
from ninetynine_agents.search.models import built_in
from ninetynine_agents.search.racing import Effort
from ninetynine_cli.session.analysis import Review, hint_for
from ninetynine_cli.session.controller import Controller, Phase
from ninetynine_cli.session.setup import Setup
from ninetynine_env import Replay, Rules
from ninetynine_env.seeds import derive_seed

PAGE, SEED = "reading-hands.md", 990_017  # used for nothing else
WAYS = "adding up the departures", "counting wins"
TABLES = ("medium",), ("expert",), ("easy", "hard")


def estimator(games: int) -> None:
    """A quick search on top of `random` gains enough against `tactician` for wins to show it."""
    rules = Rules(lives=2)
    own, opponent = (built_in(name, rules, 2) for name in ("random", "tactician"))
    effort = Effort(work=0, doubt=0)
    duel = Duel(
        rules=rules,
        players=2,
        own=own,
        opponent=opponent,
        told=True,
        effort=effort,
        fresh_samples=200,
    )
    played = [duel.play(derive_seed(SEED, "estimator", number)) for number in range(games)]
    base = match(["random", "tactician"], 200_000, SEED, rules, workers=1).entrants[0].win_rate
    head = ["| gain by | games | points a game |", "|---|--:|---|"]
    by_way = [game.gain for game in played], [game.won - base for game in played]
    for way, gains in zip(WAYS, by_way, strict=True):
        gain, margin = (100 * each for each in mean_and_margin(gains))
        write_row(PAGE, "estimator", head, WAYS, [way, f"{games:,}", f"{gain:+.1f} ± {margin:.1f}"])


def hints(games: int, share: float) -> None:
    verdict.TO_ADVISE = dataclasses.replace(verdict.TO_ADVISE, work=verdict.TO_ADVISE.work * share)
    times, costly = [], 0
    for number in range(games):
        table = Controller(Setup(TABLES[number % len(TABLES)]), derive_seed(SEED, "hints", number))
        while table.phase is not Phase.GAME_OVER:
            if table.phase is Phase.YOUR_TURN:
                start = time.process_time()
                table.play(hint_for(table.view(), table.seats).best)
                times.append(time.process_time() - start)
            elif table.phase is Phase.COMPUTER_TURN:
                table.play_computer(table.think())
            else:
                table.next_hand()
        costly += sum(map(bool, Review(Replay.from_dict(table.replay().to_dict())).judge()))
    times = times[1:]  # the first loads compiled code
    head = [
        "| work for a hint | games | hints followed | costly plays | mean and longest hint |",
        "|---|--:|--:|--:|---|",
    ]
    speed = f"{sum(times) / len(times):.2f} s, {max(times):.2f} s"
    cells = [f"{share:.0%}", str(games), f"{len(times) + 1:,}", str(costly), speed]
    write_row(PAGE, "hints", head, [f"{n}%" for n in range(100, -1, -1)], cells)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("check", choices=("estimator", "hints"))
    parser.add_argument(
        "--games", type=int, help="by default 1,500 for the estimator, and 50 of hints"
    )
    parser.add_argument("--work", type=float, default=1, help="share of a hint's usual work")
    args = parser.parse_args()
    if args.check == "estimator":
        estimator(args.games or 1500)
    else:
        hints(args.games or 50, args.work)


if __name__ == "__main__":
    main()
