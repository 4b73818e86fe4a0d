"""Version 0 of the observation and the critic's state: cards by rank, at up to four seats."""

from ninetynine_env.core.layouts.fields import Layout
from ninetynine_env.core.limits import (
    MAX_COPIES,
    MAX_HAND,
    NUM_RANKS,
    VERSION_0_PLAYERS,
)

PLACES, OTHERS = VERSION_0_PLAYERS, VERSION_0_PLAYERS - 1
MAX_ROOM = 34
MAX_ESCAPES = 3

# A "place" counts from the observer (place 0) through the others still in, in order of play.
OBSERVED = Layout()
_add = OBSERVED.add
UNSEEN = _add(
    "unseen", (NUM_RANKS,), "unseen cards of each rank, Ace to King, over 4", high=MAX_COPIES / 4
)
HAND = _add("hand", (NUM_RANKS,), "own cards of each rank, Ace to King", high=MAX_HAND)
ESCAPES = _add("escapes", (MAX_ESCAPES + 1,), "one-hot: own escapes, 0 to 3 or more")
UNSEEN_ESCAPES = _add("unseen_escapes", (), "share of the unseen cards that are escapes")
TOTAL = _add("total", (), "total / limit; if negative, total / (limit − total)", low=-1)
ROOM = _add("room", (MAX_ROOM + 1,), "one-hot: limit − total, 0 to 34 or more")
DIRECTION = _add("direction", (), "+1 clockwise, −1 anticlockwise", low=-1)
STOCK = _add("stock", (), "cards in the stock / cards in the deck")
MOVES = _add("moves", (), "moves so far / most moves")
TO_PLAY = _add("to_play", (PLACES,), "one-hot: the place to play; zeros at the end")
IS_IN = _add("is_in", (PLACES,), "by place: 1 for a player still in")
LIVES = _add("lives", (PLACES,), "by place: lives / lives at the start")
LAST_LIFE = _add("last_life", (PLACES,), "by place: 1 for a player with one life")
LATEST_FACED = _add(
    "latest_faced", (OTHERS,), "places 1 to 3: the total of their latest play, before it", low=-1
)
LATEST_RANK = _add(
    "latest_rank", (OTHERS, NUM_RANKS), "places 1 to 3, one-hot: their latest card in this hand"
)
OBSERVATION_SIZE = OBSERVED.size

# The state is the observation of the seat to play, followed by these.
HIDDEN = Layout()
_add = HIDDEN.add
OTHER_HANDS = _add(
    "other_hands", (OTHERS, NUM_RANKS), "places 1 to 3: cards of each rank", high=MAX_HAND
)
OTHER_ESCAPES = _add("other_escapes", (OTHERS,), "places 1 to 3: escapes held", high=MAX_HAND)
SEAT = _add("seat", (PLACES,), "one-hot: the seat at place 0")
SEATS_IN = _add("seats_in", (PLACES,), "by seat: 1 for a player still in")
STATE_SIZE = OBSERVATION_SIZE + HIDDEN.size
