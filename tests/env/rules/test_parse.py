"""Rules files as people type them."""

import pytest

from ninetynine_env import Card, NinetyNineError, Option, Rules
from ninetynine_env.rules.effects import EFFECTS
from ninetynine_env.rules.parse_effects import parse_options
from support.houses import rules_of, wider_houses
from support.referee import Effect, house_of

LIMIT = Option(to_limit=True)


def adds(*numbers, **fields):
    return tuple(Option(add=number, **fields) for number in numbers)


@pytest.mark.parametrize(
    ("typed", "options"),
    [
        *[(f'"{text}"', adds(1, 11)) for text in ("1 or 11", "1/11", "+1 / +11", "Add 1 OR 11")],
        *[
            (f'"{text}"', adds(-10, 10))
            for text in ("±10", "+/-10", "+/− 10", "-/+10", "+-10", "plus or minus 10", "-10 or 10")
        ],
        *[(f'"{text}"', adds(-10)) for text in ("minus 10", "−10", "–10", "- 10", "subtract 10")],
        *[(f'"{text}"', adds(0)) for text in ("hold", "Pass", "passes", "0")],
        *[(f'"{text}"', (LIMIT,)) for text in ("set to 99", "set 99", "go to the limit", "99")],
        *[(f'"{text}"', (Option(set_to=0),)) for text in ("set 0", "Reset to 0", "set total to 0")],
        ('"+10/-10"', adds(10, -10)),
        ('"±10 skip"', adds(-10, 10, skip=True)),
        ('"set -5, reverse"', (Option(set_to=-5, reverse=True),)),
        ('"choose"', (Option(choose=True),)),
        ('"plus 5 and choose the next player"', adds(5, choose=True)),
        ('"10 or skip"', (Option(add=10), Option(skip=True))),
        ('[3, "skip"]', (Option(add=3), Option(skip=True))),
        ('["±5", 0]', adds(-5, 5, 0)),
        ("{ set = 0 }", (Option(set_to=0),)),
        ("10.0", adds(10)),
        ("99", (LIMIT,)),
        ("[0, 99]", (Option(), LIMIT)),
        ('"+99"', adds(99)),
        ("{ add = 99 }", adds(99)),
        ("50", adds(50)),
    ],
)
def test_effect_may_be_typed_as_people_say_it(written, typed, options):
    assert written(f"[cards]\n7 = {typed}").options[6] == options


@pytest.mark.parametrize(
    ("spellings", "options"),
    [
        (
            "miss a turn|skips|Skip a turn.|next player misses a go|next player loses a turn"
            "|skips the next person|skip next player's turn|next player is skipped|skip one player",
            adds(0, skip=True),
        ),
        (
            "takes 20 off|take off twenty|20 off|subtracts 20 from the total|add -20|go back 20"
            "|reduces the total by 20|down 20|minus twenty points|takes away 20",
            adds(-20),
        ),
        ("zero|nothing|adds nothing|no change|stays the same|worth 0|counts as zero", adds(0)),
        (
            "make it 99|makes the total ninety-nine|goes straight to 99|automatic 99|max|= 99"
            "|takes the total to 99|jump to 99|total becomes 99|makes it exactly 99",
            (LIMIT,),
        ),
        ("back to zero|zeroes the total|resets the count to 0", (Option(set_to=0),)),
        (
            "change direction|reverses play|switches the order|play goes the other way"
            "|+0, reverses|zero and reverse|reverse the direction of play",
            adds(0, reverse=True),
        ),
        ("pick who goes next|name the next player|chooses who plays next", adds(0, choose=True)),
        ("one or eleven|either 1 or 11|worth 1 or 11", adds(1, 11)),
        ("add or subtract ten|up or down 10|plus minus 10", adds(-10, 10)),
        ("adds three and skips the next player|+3 & skip|3 + skip", adds(3, skip=True)),
    ],
)
def test_effect_may_be_said_in_everyday_words(spellings, options):
    for words in spellings.split("|"):
        assert Rules.from_dict({"cards": {"7": words}}).options[6] == options, words


def test_every_spelling_that_is_suggested_can_be_read():
    for own in (own for effect in EFFECTS for own in effect.spellings):
        for example in own.examples:
            assert Rules.from_dict({"cards": {"7S": example.replace("N", "5")}}) != Rules()


def test_effect_reads_back_as_the_rules_command_describes_it():
    for _, rules, _ in wider_houses(40):
        for _, option in rules.actions:
            words = option.describe(rules.limit)
            assert [own.describe(rules.limit) for own in parse_options(words, rules.limit)] == [
                words
            ]


def test_every_mistake_in_a_file_is_told_at_once_with_its_key(written):
    text = 'lifes = 2\nlead = "winner"\n[cards]\nJ = skip\nQ = "fly"\njokers = 2\nK = "set 120"'
    with pytest.raises(NinetyNineError, match="There are 6 mistakes") as refusal:
        written(text + '\njoker = "pass"')
    for words in ("'lifes'", "- lead", 'Write J = "skip"', "Card Q", "jokers = 2 is", "Card K"):
        assert words in str(refusal.value)


@pytest.mark.parametrize(("limit", "option"), [(21, LIMIT), (500, LIMIT)])
def test_bare_number_that_equals_a_limit_above_20_goes_to_the_limit(written, limit, option):
    assert written(f"limit = {limit}\n[cards]\nK = {limit}").options[12] == (option,)


def test_card_that_adds_the_limit_still_does_after_being_saved(written):
    rules = written('[cards]\nK = "+99"')
    assert Rules.from_dict(rules.to_dict()).options[12] == adds(99)


@pytest.mark.parametrize(
    ("key", "cards"),
    [
        *[(key, "10S 10H 10D 10C") for key in ("10s", '"10\'s"', "Tens", "T")],
        *[
            (key, "JS JH JD JC QS QH QD QC")
            for key in ('"J, Q"', '"jacks and queens"', '"J/Q"', '"J Q"')
        ],
        *[(key, "KS") for key in ("KS", "ks", '"king of spades"', "King_of_Spades", '"K♠"')],
        *[(key, "5H 5D") for key in ('"red 5"', '"Red 5s"', "red-fives", '"5H, 5D"')],
        ('"black queens"', "QS QC"),
        ("10S", "10S"),
        *[(key, "joker") for key in ("joker", "Jokers")],
    ],
)
def test_key_names_the_cards_that_people_mean_by_it(written, key, cards):
    rules = written(f"jokers = 1\n[cards]\n{key} = 17")
    changed = [card for kind in rules.kinds if kind.options == adds(17) for card in kind.cards]
    assert changed == list(map(Card.parse, cards.split()))


@pytest.mark.parametrize("order", [1, -1])
def test_one_card_wins_over_a_colour_and_a_colour_over_a_rank(written, order):
    rules = written("\n".join(["[cards]", *["5H = 1", '"red 5" = 2', "5 = 3"][::order]]))
    fives = [(kind.name, kind.options[0].add) for kind in rules.kinds if kind.rank == "5"]
    assert fives == [("black 5", 3), ("5H", 1), ("5D", 2)]


def test_rank_in_a_file_leaves_alone_the_card_that_its_preset_singles_out(written):
    rules = written('presets = "spade-king"\n[cards]\nK = 0')
    assert [kind.options for kind in rules.kinds[-2:]] == [(LIMIT,), adds(0)]


@pytest.mark.parametrize(
    ("text", "fields"),
    [
        ('format = "1"', {}),
        ("max_moves = 1e6", {"max_moves": 1_000_000}),
        ('max_moves = "20,000"', {"max_moves": 20_000}),
        ('presets = "floor-zero"\nfloor = "None"', {}),
        ("decks = 2", {"copies": [8] * 13}),
        ("decks = 2\n[copies]\n2s = 0", {"copies": [8, 0, *[8] * 11]}),
        ('"When stuck" = "Play On"\nlead = "ROTATE"', {"when_stuck": "play_on", "lead": "rotate"}),
    ],
)
def test_setting_may_be_typed_as_people_write_it(written, text, fields):
    assert written(text) == Rules(**fields)


@pytest.mark.parametrize(
    ("text", "presets"),
    [
        (
            "limit = 98\nhand_size = 4\nlives = 1\n[cards]\nA = 1\n4 = 4\n9 = 9\n"
            '"J, Q" = 0\nK = 98',
            "ninety-eight",
        ),
        (
            'hand_size = 5\nlives = 1\nwhen_stuck = "play_on"\nfloor = 0\n[cards]\nAS = "set 0"\n'
            'A = 1\n5 = "choose"\n9 = 9\n10 = "±10"\nJ = "pass"\nQ = "±20"',
            "taiwan",
        ),
        ("[cards]\nKS = 99\nK = 10", "spade-king"),
        (
            'decks = 2\nlead = "rotate"\n[cards]\n10 = "±10"',
            "two-decks,rotating-lead,plus-minus-ten",
        ),
        (
            '[cards]\n9 = 99\nK = "pass"\n3 = "+3 skip"\n10 = "+/-10"',
            "nines-high,threes-skip,plus-minus-ten",
        ),
    ],
)
def test_published_rules_can_be_written_in_a_few_lines(written, text, presets):
    assert written(text) == Rules.load(presets) == rules_of(house_of(presets))


def test_jokers_pass_unless_they_are_given_an_effect(written):
    house = house_of("jokers")
    assert written("jokers = 2") == rules_of(house)
    house.effects["joker"] = [Effect(skip=True)]
    assert written('jokers = 2\n[cards]\njoker = "skip"') == rules_of(house)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("K = 0", r"'K' is a card, and is outside \[cards\]"),
        ('"red 5" = 0', r"outside \[cards\]"),
        ("joker = 2", "write jokers = 2"),
        ("players = 4", "--players"),
        ("decks = 3", "decks must be a whole number from 1 to 2"),
        ("decks = 2\ncopies = 4", "decks = 2 is copies = 8, not 4"),
        ("jokers = 5", "jokers must be a whole number from 0 to 4"),
        ("lives = 2.5", "lives must be a whole number"),
        ("lives = nan", "lives must be a whole number"),
        ('when_stuck = "playon"', "Did you mean 'play_on'"),
        ("format = 2\nwild = true", "Upgrade"),
        ("[cards]\njokers = 2", r"below \[cards\].*Move it above the first section, as jokers = 2"),
        ("[copies]\njoker = 2", "Move it above the first section, as jokers = 2"),
        ('[cards]\n"Hand size" = 4', "above the first section, as hand_size = 4"),
        ('[copies]\nJ = "skip"', r'J = "skip" is below \[copies\].*below a line \[cards\]'),
        ('Jokers = "make it 99"', r'Put Jokers = "make it 99" below a line \[cards\].*jokers = 2'),
        ('[cards]\njoker = "skip"', "no jokers. Write jokers = 2 above"),
        ("[settings]\nlives = 2", "no section 'settings'. Take out its heading"),
        ("limit = 100\n[cards]\nK = 99", 'what does 99 mean.*"set 99".*"limit".*"[+]99"'),
        ('presets = "mini"\n[cards]\nK = "99"', "The limit is 21, so what does 99 mean"),
        ('limit = 500\n[cards]\n9 = [0, "99 reverse"]', "what does 99 mean"),
        ("[cards]\nK = 100", "what does 100 mean"),
        ("[cards]\nK = 98", "what does 98 mean"),
        ("limit = 20\n[cards]\nK = 20", "what does 20 mean"),
        ('[cards]\nJ = "skip two"', "skips one player"),
        ('[cards]\nJ = "skip two players"', "Did you mean 'skip"),
        ('[cards]\nJ = "does not skip"', "Unknown effect"),
        ('[cards]\nJ = "mis a trun"', "Did you mean 'miss a turn'"),
        ('[cards]\nJ = "subtrat 20"', "Did you mean 'subtract 20'"),
        ('[cards]\nJ = "tak 20 off"', "Did you mean 'take 20 off'"),
        ("[copies]\nKS = 0", "whole ranks, not KS"),
        ("[copies]\nK = 2\n[cards]\nKC = 0", "KC, which is not in the deck"),
        ('[cards]\nKS = 0\n"king of spades" = 1', "names KS twice, as 'KS' and 'king of spades'"),
        ('[cards]\n"red 5" = 0\n"Red fives" = 1', "names red 5 twice"),
        ('[cards]\n"J, Q" = 0\nQ = 1', "names Q twice"),
        ("[cards]\nKs = 0", "Write K for them all, or KS for the spade"),
        ("[cards]\n5s = 0\n5h = 1", "Write 5 for them all, or 5S for the spade"),
        ('[cards]\n"red 5 and 6" = 0', "read in two ways"),
        ("[cards]\nhearts = 0", "Unknown rank 'hearts'"),
        ('[cards]\nJ = "1 or 11 skip"', "read in two ways"),
        ('[cards]\nJ = "minus 10 or 20"', "read in two ways"),
        ('[cards]\nJ = "set 0 or 50"', "read in two ways"),
        ('[cards]\nJ = "1 or"', "Card J: Unknown effect"),
        ('[cards]\nJ = "set"', "needs the total to set"),
        ('[cards]\nJ = "set 100"', "past the limit of 99. Set it to 99 or less"),
        ('floor = 0\n[cards]\nJ = "set -1"', "under the floor of 0"),
        ('[cards]\nJ = ["set 99", "limit"]', "same option twice"),
        ('[cards]\nJ = "choose skip"', "cannot also skip or reverse"),
        ('[cards]\nJ = "choose reverse"', "cannot also skip or reverse"),
    ],
)
def test_wrong_or_unclear_rule_is_refused_with_the_way_out(written, text, cause):
    with pytest.raises(NinetyNineError, match=f"family.toml.*{cause}"):
        written(text)


@pytest.mark.parametrize(
    ("text", "rule"),
    [
        ('[cards]\n2 = "play twice"', "Taking another turn"),
        ('[cards]\n7 = "swap hands"', "Swapping or stealing"),
        ('[cards]\nJ = "Steal"', "Swapping or stealing"),
        ('jokers = 2\n[cards]\njoker = "wild"', "A wild card"),
        ("teams = true", "Playing in teams"),
    ],
)
def test_kind_of_rule_that_we_lack_is_said_to_be_lacking(written, text, rule):
    with pytest.raises(NinetyNineError, match=f"{rule}.* does not have yet"):
        written(text)


@pytest.mark.parametrize(
    ("line", "cause", "mended"),
    [
        ("K = pass", "Words go in quotes", 'K = "pass"'),
        ("K = +4 reverse # ours", "Words go in quotes", 'K = "+4 reverse" # ours'),
        ("K = ±10", "Words go in quotes", 'K = "±10"'),
        ("K = [3, miss a turn]", "Words go in quotes", 'K = [3, "miss a turn"]'),
        ("K = “pass”", "straight quotes", 'K = "pass"'),
        ("K = { skip = True }", "true or false", "K = { skip = true }"),
        ("red 5 = skip", "key of several words", '"red 5" = "skip"'),
        ("K, Q = 0", "key of several words", '"K, Q" = 0'),
        ("K: 0", "Write = between", "K = 0"),
        ('K = "pass', "quote is not closed", 'K = "pass"'),
        ("K = [1, 11", "bracket is not closed", "K = [1, 11]"),
        ("K = 1, 11", "list goes in brackets", "K = [1, 11]"),
        ("K = −10", "plain hyphen", "K = -10"),
        ("K = 10,000", "without commas", "K = 10000"),
        ("K = 0 // pass", "starts with #", "K = 0 # pass"),
        ("K\u00a0= 0", "unusual kind", "K = 0"),
        ('K = "C:\\Users"', "backslash", "K = 'C:\\Users'"),
        ("[copies", "bracket is not closed", "[copies]"),
        ("K =", "value is missing", ""),
        ("J = 1", "written twice", ""),
        ("```", "backticks", ""),
    ],
)
@pytest.mark.parametrize("ending", ["", "\r\n", "\n\n2 = 2\n"])
def test_line_that_is_not_toml_is_shown_as_it_should_be(written, line, cause, mended, ending):
    with pytest.raises(NinetyNineError, match=cause) as refusal:
        written(f"[cards]\nJ = 0\n{line}{ending}")
    (said,) = [own for own in str(refusal.value).splitlines() if "not valid TOML" in own]
    assert f"Line 3 is not valid TOML ({line})." in said
    assert said.endswith(f" Write {mended} instead.") if mended else "instead" not in said
