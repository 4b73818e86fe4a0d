"""Version 1 of the observation and the critic's state: cards by what they do, at any table.

A part of fixed size is followed by a row for each action.
"""

from ninetynine_env.core.layouts.fields import Layout
from ninetynine_env.core.limits import (
    MAX_HAND,
    MAX_PLAYERS,
    RECENT_PLAYS,
)

OTHERS = MAX_PLAYERS - 1
MAX_ROOM = 35
MAX_ESCAPES = 3
MAX_NEED = 10
HALF = 10  # an amount n is given as n / (|n| + HALF), and a room as HALF / (room + HALF)

CARD = Layout()
_add = CARD.add
_add("lowers", (), "it can be played at the limit, and can lower the total")
_add("needs", (MAX_NEED + 2,), "otherwise, one-hot: the least room that it needs, 0 to 11 or more")
_add("options", (), "(options − 1) / 3")
_add("adds", (), "the amount added; this and the rest are means over its options")
_add("subtracts", (), "the amount subtracted")
_add("to_limit", (), "it sets the total to the limit")
_add("sets", (), "it sets the total to another number")
_add("sets_near", (), "the nearness that this number leaves")
_add("reverses", (), "it reverses")
_add("skips", (), "it skips")
_add("chooses", (), "it names the next player")
_add("barred", (), "it is barred at the limit")
_add("steering_size", (), "(`change` + 1) / 2, for an option that reverses, skips or chooses")
CARD_SIZE = CARD.size

PLAY = Layout()
_add = PLAY.add
_add("change", (), "the amount added; 1 for the limit, and −1 for any other set total", low=-1)
PLAY_ESCAPE = _add("escape", (), "the card was an escape")
_add("needs", (), "the least room that the card needs, as an amount")
FACED = _add("faced", (), "the nearness before the play")
PLAY_SIZE = PLAY.size
PLAYS_SIZE = RECENT_PLAYS * PLAY_SIZE

CHOICE = Layout()
_add = CHOICE.add
LEGAL = _add("legal", (), "1")
_add("change", (), "as in a play", low=-1)
_add("to_limit", (), "it sets the total to the limit")
_add("reverses", (), "it reverses")
_add("skips", (), "it skips")
_add("chooses", (), "it names the next player")
_add("escape", (), "the card is an escape")
_add("needs", (), "the least room that the card needs, as an amount")
_add("options", (), "(the card's options − 1) / 3")
TOTAL_AFTER = _add("total", (), "the total after it, scaled as the table's", low=-1)
NEAR_AFTER = _add("nearness", (), "the nearness after it")
AT_LIMIT = _add("at_limit", (), "the total is then at the limit")
MISFITS = _add("misfits", (), "share of the unseen cards that would then not fit")
STUCK = _add("stuck", (), "the chance that a hand drawn from the unseen cards is then stuck")
FITTING = _add("fitting", (), "own other cards that would still fit / cards in a hand")
ESCAPES_LEFT = _add("escapes_left", (), "own escapes left, up to 3, / 3")
AGAIN = _add("again", (), "the turn comes straight back")
_add("next_place", (), "how far round the next player is, in the new direction, / 8")
NEXT_LIVES = _add("next_lives", (), "the next player's lives / lives at the start")
NEXT_LAST_LIFE = _add("next_last_life", (), "the next player has one life")
NEXT_PLAY = _add("next_play", (PLAY_SIZE,), "the next player's latest play in this hand", low=-1)
CHOICE_SIZE = CHOICE.size

RULES = Layout()
_add = RULES.add
_add("limit", (), "limit / (limit + 99)")
_add("has_floor", (), "the total has a floor")
_add("floor", (), "how far that is below 0, as an amount")
_add("hand_size", (), "cards in a hand / 8")
_add("lives", (), "lives at the start / (lives + 3)")
_add("max_moves", (), "log₁₀ of the most moves / 6")
_add("plays_on", (), "a hand goes on after a player is stuck")
_add("lead_rotates", (), "the lead rotates")
RULES_SIZE = RULES.size

# Places count from the observer through the others in the hand, in order of play, and then through
# any who are sitting the hand out.
OBSERVED = Layout()
_add = OBSERVED.add
HAND = _add("hand", (CARD_SIZE,), "own cards, summed", high=MAX_HAND)
UNSEEN = _add("unseen", (CARD_SIZE,), "the unseen cards, averaged")
DECK = _add("deck", (CARD_SIZE,), "all the cards, averaged")
PROCEDURE = _add("rules", (RULES_SIZE,), "the rules other than the cards")
TOTAL = _add("total", (), "total / limit; if negative, total / (limit − total)", low=-1)
NEAR = _add("nearness", (), "10 / (10 + room)")
DIRECTION = _add("direction", (), "+1 clockwise, −1 anticlockwise", low=-1)
STOCK = _add("stock", (), "cards in the stock / cards in the deck")
UNSEEN_SHARE = _add("unseen_share", (), "unseen cards / cards in the deck")
DECK_SIZE = _add("deck_size", (), "cards in the deck / 108")
MOVES = _add("moves", (), "moves so far / most moves")
PLAYERS = _add("players", (), "players at the start / 8")
ROOM = _add("room", (MAX_ROOM + 1,), "one-hot: limit − total, 0 to 35 or more")
ESCAPES = _add("escapes", (MAX_ESCAPES + 1,), "one-hot: own escapes, 0 to 3 or more")
TO_PLAY = _add("to_play", (MAX_PLAYERS,), "one-hot: the place to play; zeros at the end")
IN_HAND = _add("in_hand", (MAX_PLAYERS,), "by place: 1 for a player still in this hand")
LIVES = _add("lives", (MAX_PLAYERS,), "by place: lives / lives at the start")
LAST_LIFE = _add("last_life", (MAX_PLAYERS,), "by place: 1 for a player with one life")
LEADS_NEXT = _add("leads_next", (MAX_PLAYERS,), "one-hot: who leads the next hand, once known")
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
OTHER_HANDS = _add("other_hands", (OTHERS, CARD_SIZE), "places 1 to 7: cards, summed", high=8)
OTHER_ESCAPES = _add("other_escapes", (OTHERS,), "places 1 to 7: escapes held", high=MAX_HAND)
SEAT = _add("seat", (MAX_PLAYERS,), "one-hot: the seat at place 0")
