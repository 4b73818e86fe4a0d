"""Your own search. Run this file for its match against hoarder, or name it in any command:

ninetynine match examples/own_search.py:look_ahead tactician --games 100
"""

import argparse

import numpy as np

from ninetynine_agents import BatchAgent, match
from ninetynine_env import Batch, View

WORLDS = 200


def look_ahead(view: View) -> int:
    """Try each legal action in the same worlds, and finish the hand as hoarder would."""
    actions = view.legal_actions
    if len(actions) == 1:
        return actions[0]
    worlds = Batch.from_view(view, WORLDS, seed=view.moves, reward="lives")
    policy = BatchAgent("hoarder", worlds)
    start, values = worlds.snapshot(), []
    for action in actions:
        worlds.restore(start)
        chosen, going, value = np.full(WORLDS, action), np.ones(WORLDS, bool), 0.0
        while going.any():
            step = worlds.step(chosen, active=going)
            value += step.rewards[:, view.seat].sum()
            going &= ~(step.hand_ended | step.truncated)
            chosen = policy.act()
        values.append(value)
    return actions[np.argmax(values)]


def main() -> None:
    parser = argparse.ArgumentParser(description="Play the search against hoarder.")
    parser.add_argument("--games", type=int, default=100)
    for entrant in match([look_ahead, "hoarder"], parser.parse_args().games, seed=1).entrants:
        print(
            f"{entrant.name} won {entrant.win_rate:.1%} ({entrant.low:.1%} to {entrant.high:.1%}) "
            f"of {entrant.games:,} games, with {entrant.illegal_moves} illegal moves"
        )


if __name__ == "__main__":
    main()
