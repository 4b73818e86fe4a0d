"""Version 2 of the observation and the critic's state: each action by its outcome.

It names no effect, so that a later one needs no other version. A part of fixed size is followed by
a row for each action.
"""

from ninetynine_env.core.layouts.fields import Layout
from ninetynine_env.core.limits import MAX_HAND, MAX_PLAYERS, RECENT_PLAYS

OTHERS = MAX_PLAYERS - 1
MAX_ROOM = 11
MAX_ESCAPES = 3
HALF = 10  # an amount n is given as n / (|n| + HALF), and a room as HALF / (room + HALF)
HALF_GAIN = 0.1
NEEDS = 1, 2, 4, 7, 10  # the lowest of each band

CARD = Layout()
_add = CARD.add
_add("escape", (), "it can be played at the limit")
_add("lowers", (), "it can lower the total from there")
_add("reaches", (), "it can make the limit from any total")
_add("needs", (len(NEEDS),), "one-hot: the least room that it needs, from 1, 2, 4, 7 or 10 up")
_add("options", (), "(options − 1) / 3")
_add("gains", (), "g / (|g| + 0.1), for the mean over totals of its best `lives`", low=-1)
_add("change", (), "the most that it moves a total near the limit, as an amount", low=-1)
_add("turns", (), "it can change the direction")
_add("passes_over", (), "it can pass over the next player")
_add("chooses", (), "its player can pick who plays next")
_add("leaves_two", (), "it can leave the next player owing two plays")
_add("ends_two", (), "it can end the turn when two plays are owed")
CARD_SIZE = CARD.size

PLAY = Layout()
_add = PLAY.add
FACED = _add("faced", (), "the nearness before the play")
LEFT = _add("left", (), "the nearness after it")
PLAYED = _add("card", (), "1 for an escape, or minus the room that it needs, as an amount", low=-1)
PLAY_SIZE = PLAY.size

CHOICE = Layout()
_add = CHOICE.add
_add("escape", (), "the card is an escape")
_add("needs", (), "the least room that the card needs, as an amount")
_add("reaches", (), "the card can make the limit from any total")
_add("options", (), "(the card's options − 1) / 3")
_add("gains", (), "the card's `gains`", low=-1)
_add("chooses", (), "the card lets its player pick who plays next")
_add("ends_two", (), "the card can end the turn when two plays are owed")
LEGAL = _add("legal", (), "1")
OF_CARD = CHOICE.size
CHANGE = _add("change", (), "the change in the total, as an amount", low=-1)
NEAR_AFTER = _add("nearness", (), "the nearness after it")
AT_LIMIT = _add("at_limit", (), "the total is then at the limit")
MISFITS_AFTER = _add("misfits", (), "share of the unseen cards that could then not be played")
STUCK = _add("stuck", (), "the chance that a hand drawn from the unseen cards is then stuck")
FITTING_AFTER = _add("fitting", (), "own other cards that could then be played / cards in a hand")
ESCAPES_LEFT = _add("escapes_left", (), "own escapes left, up to 3, / 3")
LIVES_GAINED = _add("lives", (), "n / (|n| + 1), for lives that each other loses less own", low=-1)
PROSPECT_AFTER = _add(
    "prospect", (), "the table's `prospect` after it; −1 if it ends the hand", low=-1
)
OWED_AFTER = _add("owed", (), "plays then owed / 2")
AGAIN = _add("again", (), "the turn comes straight back")
TURNS = _add("turns", (), "the direction changes")
NEXT_PLACE = _add("next_place", (), "how far round the next player is, in the new direction, / 8")
NEXT_LIVES = _add("next_lives", (), "1 / the next player's lives")
NEXT_ESCAPE = _add(
    "next_escape", (), "if their latest play was an escape, the nearness that it faced"
)
NEXT_SPENT = _add("next_spent", (), "their `spent`")
CHOICE_SIZE = CHOICE.size

RULES = Layout()
_add = RULES.add
_add("limit", (), "limit / (limit + 99)")
_add("floor", (), "0 with no floor, or else 1 less how far that is below 0, as an amount")
_add("hand_size", (), "cards in a hand / 8")
_add("stuck_costs", (), "1 − 1 / the lives that being stuck costs")
_add("plays_on", (), "a hand goes on after a player is stuck")
_add("lead_rotates", (), "the lead rotates")
_add("exchanges", (), "a hand of dead cards is exchanged")
_add("penalties", (), "the number of totals that cost lives, as an amount")
RULES_SIZE = RULES.size

# Places count as in version 1.
OBSERVED = Layout()
_add = OBSERVED.add
HAND = _add("hand", (CARD_SIZE,), "own cards, summed", low=-MAX_HAND, high=MAX_HAND)
UNSEEN = _add("unseen", (CARD_SIZE,), "the unseen cards, averaged", low=-1)
PROCEDURE = _add("rules", (RULES_SIZE,), "the rules other than the cards")
TOTAL = _add("total", (), "total / limit; if negative, total / (limit − total)", low=-1)
NEAR = _add("nearness", (), "10 / (10 + room)")
FITTING = _add("fitting", (), "own cards that could be played now / cards in a hand")
MISFITS = _add("misfits", (), "share of the unseen cards that could not")
PROSPECT = _add(
    "prospect", (), "the best `lives` at this total of a hand from the deck, on average", low=-1
)
OWED = _add("owed", (2,), "one-hot: the seat to play owes the second of two plays, or both")
DIRECTION = _add("direction", (), "+1 clockwise, −1 anticlockwise", low=-1)
STOCK = _add("stock", (), "cards in the stock / cards in the deck")
UNSEEN_SHARE = _add("unseen_share", (), "unseen cards / cards in the deck")
DECK_SIZE = _add("deck_size", (), "cards in the deck / 128")
START = _add(
    "start", (), "the total that a hand starts from, on average, scaled as `total`", low=-1
)
MOVES = _add("moves", (), "moves so far / most moves")
PLAYERS = _add("players", (), "players at the start / 8")
TO_PLAY = _add("to_play", (), "(the place to play + 1) / 8; 0 at the end")
LEADS_NEXT = _add("leads_next", (2,), "once known: 1 if the observer leads next, and 1 if another")
ROOM = _add("room", (MAX_ROOM + 1,), "one-hot: limit − total, 0 to 11 or more")
ESCAPES = _add("escapes", (MAX_ESCAPES + 1,), "one-hot: own escapes, 0 to 3 or more")
IN_HAND = _add("in_hand", (MAX_PLAYERS,), "by place: 1 for a player still in this hand")
LIVES = _add("lives", (MAX_PLAYERS,), "by place: lives / (lives + 3)")
LAST_LIFE = _add("last_life", (MAX_PLAYERS,), "by place: 1 for a player who is out if stuck")
SPENT = _add(
    "spent",
    (MAX_PLAYERS,),
    "by place: 1 / how many of their plays ago, up to 8, they played an escape with little room",
)
PLAYS = _add(
    "plays",
    (OTHERS, RECENT_PLAYS, PLAY_SIZE),
    "places 1 to 7: their latest four plays in this hand, newest first",
    low=-1,
)
TABLE_SIZE = OBSERVED.size  # the choices follow

# The state is the observation of the seat to play, followed by these.
HIDDEN = Layout()
_add = HIDDEN.add
OTHER_HANDS = _add(
    "other_hands", (OTHERS, CARD_SIZE), "places 1 to 7: cards, summed", low=-MAX_HAND, high=MAX_HAND
)
OTHER_FITTING = _add("other_fitting", (OTHERS,), "places 1 to 7: their `fitting`")
OTHER_ESCAPES = _add(
    "other_escapes", (2,), "escapes held at place 1, and beyond it", high=OTHERS * MAX_HAND
)
SEAT = _add("seat", (MAX_PLAYERS,), "one-hot: the seat at place 0")
