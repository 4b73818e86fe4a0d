"""Your own agent. Run this file for its match against random, or name it in any command:

ninetynine arena examples/own_agent.py:cautious tactician random
ninetynine play --computer examples/own_agent.py:cautious
"""

from ninetynine_agents import match
from ninetynine_env import View


def cautious(view: View) -> int:
    """Keep the escapes for last, and leave the total as high as possible."""

    def appeal(action: int) -> tuple[bool, int]:
        rank, _ = view.rules.actions[action]
        return rank not in view.rules.escapes, view.rules.total_after(view.total, action)

    return max(view.legal_actions, key=appeal)


if __name__ == "__main__":
    for entrant in match([cautious, "random"], games=2_000, seed=1).entrants:
        print(
            f"{entrant.name} won {entrant.win_rate:.1%} ({entrant.low:.1%} to {entrant.high:.1%}) "
            f"of {entrant.games:,} games, with {entrant.illegal_moves} illegal moves"
        )
