"""What the seats are called."""

from dataclasses import dataclass, field

from ninetynine_agents.search.models import Suspects

YOU = "You"
COMPASS = ("South", "Southwest", "West", "Northwest", "North", "Northeast", "East", "Southeast")
# By the number of players: which points of the compass are taken.
_POINTS = {2: "04", 3: "026", 4: "0246", 5: "02356", 6: "023456", 7: "0123567", 8: "01234567"}


@dataclass(frozen=True)
class SeatLabel:
    name: str
    level: str = ""
    # For the hint, where the level does not name a built-in. A saved game has only the names.
    plays_like: Suspects | None = field(default=None, compare=False, repr=False)

    def __str__(self) -> str:
        return f"{self.name} ({self.level})" if self.level else self.name

    def does(self, verb: str) -> str:
        """As in "You play" and "North plays"."""
        if self.name != YOU:
            return f"{self.name} {verb}"
        return f"{YOU} {'are' if verb == 'is' else verb.removesuffix('s')}"


def seat_names(num_players: int) -> tuple[str, ...]:
    """Clockwise from seat 0."""
    return tuple(COMPASS[int(point)] for point in _POINTS[num_players])
