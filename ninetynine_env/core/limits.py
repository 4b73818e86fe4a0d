"""The sizes and codes that every layer shares."""

MAX_PLAYERS = 8
MAX_HAND = 8
USUAL_HAND = 3
MAX_COPIES = 8
MAX_JOKERS = 4
MAX_OPTIONS = 4
MAX_ADD = 200
MAX_LIVES = 99
MAX_ACTIONS = 64  # a set of actions is one word, and this is the "lowest bit" of an empty set
NUM_RANKS = 13
NUM_SUITS = 4
MAX_FRENCH_DECK = NUM_RANKS * MAX_COPIES + MAX_JOKERS
MAX_DECK, MAX_NAMES = 128, 32  # of a deck of one's own
MAX_TOTAL = 9_999
MAX_PENALTIES = 64  # totals that cost lives
VERSION_0_PLAYERS = 4

# A card is rank * NUM_SUITS + suit, and the joker follows the Kings. In a deck of one's own, it is
# the place of its name.
JOKER_CARD = NUM_RANKS * NUM_SUITS
NO_CARD = JOKER_CARD + NUM_SUITS
CARD_RANGE = NO_CARD + 1
# Cards of one rank that play alike are a kind. A rank's first kind has the rank's number, and any
# others follow the joker's.
MAX_KINDS = NO_KIND = JOKER_CARD + 1
NOBODY = -1
NO_ACTION = -1
MAX_FACED = 255  # of the room under the limit, in tables and in the memory of a play
RECENT_PLAYS = 4  # of each seat, that an observation can show

# The plays owed, under "play two". On any other turn none are.
FIRST_OF_TWO, SECOND_OF_TWO = 2, 1

# What an illegal action does.
REFUSE, LOSE_LIFE, PLAY_RANDOM = range(3)

FOR_GAME, FOR_LIVES = range(2)  # what is rewarded
