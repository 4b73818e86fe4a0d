import random
import re

import pytest

from ninetynine_env import Card, Game, NinetyNineError, Rules
from ninetynine_env.games.choices import legal_choices
from ninetynine_env.games.parse import MAX_TEXT, read_play
from support.fuzzing import TIMES, read_or_none
from support.houses import wider_houses

ODD = Rules.from_dict(
    {
        "presets": "play-on",
        "limit": 40,
        "jokers": 2,
        "cards": {
            "3": [3, "skip", {"add": 3, "choose": True}],
            "red 5": [{"choose": True}, "set 0", 0],
            "7S": [-7, {"add": 7, "reverse": True}],
            "KS": [{"to_limit": True}, {"to_limit": True, "barred_at_limit": True}],
        },
    }
)


def holding(cards, rules="standard", players=2):
    rules, hand = Rules.load(rules), [Card.parse(card) for card in cards.split()]
    rest = list(rules.deck)
    for card in hand:
        rest.remove(card)
    return Game(players, rules, first_player=0, deck=hand + rest).view(0)


def read(view, text):
    action = view.parse_action(text)
    return str(next(choice for choice in legal_choices(view) if choice.action == action))


@pytest.mark.parametrize(
    ("hand", "rules", "entries", "meant"),
    [
        (
            "KS 10D QH",
            "standard",
            "k|King| K |ks|K♠|K♠\ufe0f|king of spades|\ufeffk|'k'|play the king.|Ｋ|black king"  # noqa: RUF001
            "|I play the King of spades.|I play a King|**K**|`KS`|Answer: K|K to 99|- KS (total 99)"
            "|I’ll play my king, making the total 99.|<answer>KS</answer>|\\boxed{K}|K\r\n"
            "|The Queen is tempting, but no. I play the King.|Q is bad.\nThe 10 is worse.\n\nK"
            "|10 is my only escape.\n**Play:**\nKS|I choose the King because it attacks"
            "|<think>I play Q? No.</think>K|I play the King; it attacks",
            "K♠",
        ),
        (
            "KS 10D QH",
            "standard",
            "The total is 85, so I'll go with the King.|Given that, I think I should play my K."
            "|If I play the Queen the total is 95, so I'm going with the King instead."
            "|The best move here is to play the King.|The King is my best option.|King it is!"
            "|I could play the 10, but I'll opt for the King to put pressure on them."
            "|I'll play the King and keep the 10 for later.|I choose the King, not the Queen."
            "|I have decided to play the King of Spades this turn, forcing an escape."
            "|10 is too precious, so play the King.|The total is 85, so the King."
            "|I'm playing the King rather than the Queen. Next turn, I'll play the 10."
            '|{"reason": "the Queen is weak", "action": "K"}|Sure! I will put down the King card.'
            "|With 85 on the table I'll take the King|After some thought, I'll play the King."
            "|The 10 would be wasted, so King.|I'll save the 10 and play the King.|Decision: K"
            "|I would play the 10, but it's too valuable. I'll play the King."
            "|I'll play the King this turn and the 10 next turn.|Should I play the 10? No. King."
            "|If it were lower I would play the Queen, but at 95 I must play the King."
            "|When I play the Queen it is 95. I'll play the 10 later. For now I play the King."
            "|I won't play the Queen; I'll play the King as it attacks.|Final answer: **K**",
            "K♠",
        ),
        (
            "AS 2D KH",
            "standard",
            "It is 40, so I'll go with the Ace and count it as eleven.|My move is the Ace as 11.",
            "A♠ as 11",
        ),
        ("KS 10D QH", "standard", "10|ten|t|10d|10 d|TEN OF DIAMONDS|a 10|10 as −10", "10♦"),
        ("AS 10D QH", "standard", "I play a 10|play a ten", "10♦"),
        (
            "AS 2D KH",
            "standard",
            "a 11|a11|A=11|ace as 11|as 11|ace eleven|a high|a +11|a (11)|Play an Ace as an 11",
            "A♠ as 11",
        ),
        ("10S 2D 3D", "plus-minus-ten", "10 -10|ten minus|10 subtract 10|10 low", "10♠ as -10"),
        ("10S 2D 3D", "plus-minus-ten", "10 +|10 10|10 as +10|ten, plus ten", "10♠ as +10"),
        ("joker 2D 3D", "jokers", "joker|I play a Joker!|joker (pass)", "joker"),
        ("AH AS 5D QC 2C", "taiwan", "as|ace of spades|black ace|ace to 0|a set 0", "A♠"),
        (
            "AH AS 5D QC 2C",
            "taiwan",
            "5 to player 2|5 p2|five, choosing player_2|5D to seat 2|5 to the 2nd player"
            "|I play the 5 and choose Player 2.|5 -> player two|5D, pass the turn to player 2",
            "5♦ to player 2",
        ),
        ("AH AS 5D QC 2C", "taiwan", "I play the 5 to the next player", "5♦ to player 1"),
        (
            "8C 2D 3D",
            Rules.from_dict({"cards": {"8": ["choose", "+2 choose"]}}),
            "8C as choose to player 1|I play the 8 as choose to player 1",
            "8♣ as choose to player 1",
        ),
    ],
)
def test_a_play_is_read_as_people_and_models_write_it(hand, rules, entries, meant):
    view = holding(hand, rules, players=4)
    for entry in entries.split("|"):
        assert read(view, entry) == meant, entry


@pytest.mark.parametrize(
    ("entry", "why"),
    [
        ("", "not a card"),
        ("zebra", "not a card"),
        ("22", "not a card"),
        ("11", "ace as 11"),
        ("7", "You have no 7. Your cards are A♠ A♥ 5♦ Q♣ 10♥"),
        ("qs", "You have no Q♠"),
        ("red queen", "You have no red Q"),
        ("red queen of clubs", "You have no red Q"),
        ("black queen of hearts", "played as -20 or \\+20, not 'of hearts'"),
        ("ace", "could mean A♠ or A♥"),
        ("q", r"could mean Q♣ as -20 or Q♣ as \+20"),
        ("5", "could mean 5♦ to player 1 or 5♦ to player 2"),
        ("q 5", r"played as -20 or \+20, not '5'"),
        ("q +20", "would make 20, which is past 15"),
        ("a 10", "no choice to make"),
        ("5 to player 0", "cannot choose yourself"),
        ("5 to player 9", "player 9, who is not in this hand"),
        ("5 to Bob", "played to player 1 or player 2"),
        ("ah to player 1", "no choice to make"),
        ("ah or as", "no choice to make"),
        ("I will not play the AH", "not a card"),
        ("I play AH. No, wait. I play AS.", "could mean A♥ or A♠"),
        ("I play AH. Actually, AS.", "could mean A♥ or A♠"),
        ("If they attack, I'll play the AH.", "not a card"),
        ("I don't think I'll play the AH.", "not a card"),
        ("It is 5, so I'll go with the AH or the AS.", "no choice to make"),
        ("It is 5, so I'll go with the King.", "You have no K"),
        ("AH is good. AS is better.", "names no play"),
        pytest.param("k" * (MAX_TEXT + 1), "too long", id="long"),
        (3, "is text"),
    ],
)
def test_what_is_ambiguous_or_illegal_is_refused_with_the_cause(entry, why):
    if entry == "q":
        rules = Rules.load("taiwan")
    else:
        rules = Rules.from_dict({"presets": "taiwan", "limit": 15})
    with pytest.raises(NinetyNineError, match=why):
        holding("AS AH 5D QC 10H", rules, players=3).parse_action(entry)


def test_a_play_off_turn_is_refused():
    with pytest.raises(NinetyNineError, match="not the turn of player 1"):
        Game(seed=1, first_player=0).view(1).parse_action("k")


def test_seats_that_have_names_are_called_by_them():
    view = holding("5S 2D 3D 6D 7D", "taiwan", players=5)
    names = "You", "West", "Northwest", "Northeast", "East"
    for entry in ("5 nw", "5 to North-West", "5s northw", "5 to north west"):
        assert [choice.target for choice in read_play(entry, view, names)] == [2], entry
    with pytest.raises(NinetyNineError, match="played to West or Northwest"):
        read_play("5 north", view, names)


def turns(houses):
    """Games under many rules, each again and again while the caller plays it on."""
    tables = [("standard", 2), ("taiwan", 8), (ODD, 5)] * 3
    for seed, (rules, players) in enumerate(tables + [own[1:] for own in wider_houses(houses)]):
        game = Game(players, rules, seed)
        for _ in range(10):
            if game.to_play is not None:
                yield game, game.view(game.to_play)


def test_the_plays_described_are_the_legal_ones_and_do_what_they_say():
    luck = random.Random(1)
    for game, view in turns(10 * TIMES):
        lines = view.describe().partition("it makes:\n")[2].splitlines()
        assert sorted(map(view.parse_action, lines)) == list(view.legal_actions)
        assert [
            view.parse_action(view.rules.action_name(action)) for action in view.legal_actions
        ] == list(view.legal_actions)
        line = luck.choice(lines)
        move = game.play(view.parse_action(line))
        assert line.endswith(f"(total {move.total})")
        named = re.search(r"to player (\d)", line)
        assert move.target == (named and int(named[1]))


def test_a_description_gives_rules_position_and_plays():
    game = Game(
        3, "taiwan", first_player=0, deck=Rules.load("taiwan").deck[16:] + Rules().deck[:16]
    )
    game.play(game.view(0).parse_action("5 to player 2"))
    said = game.view(2).describe()
    for words in (
        "may not pass 99",
        "AS: total becomes 0",
        "You are player 2, of 3. Lives left, player 0: 1; player 1: 1; you: 1.",
        "Order of play now: you, player 0, player 1.",
        "- player 0: 5S to player 2 (total 0)",
        "The total is 0. Your cards: 7D 7C 8S 8H 8D.",
    ):
        assert words in said
    assert game.view(1).describe().endswith("It is the turn of player 2.")
    while game.to_play is not None:
        game.play(game.legal_actions[-1])
    assert game.view(game.winner).describe().endswith("Winner: you.")


def test_a_description_does_not_depend_on_hidden_cards():
    deck = Rules().deck
    one, other = (
        Game(seed=seed, first_player=0, deck=deck[:3] + rest).view(0).describe()
        for seed, rest in enumerate((deck[3:], deck[:2:-1]))
    )
    assert one == other


PLAIN_WORDS = """a an the as to and or of red black hearts s ♥ joker ace ten low high plus minus set
    skip reverse choose pass barred limit next player p1 seat 0 1 2 11 99 - + -> = , . ?"""
WORDS = [
    *PLAIN_WORDS.split(),
    *("I play", "Answer:", "because", "**", "(total", "</think>", "<answer>", "\n", "\r\n"),
    *"\0\x1b\ud800\u202e\ufeff\ufdfa²½İ\u0663",
    "9" * 150,
    "9" * 5000,
]


def test_any_text_is_a_legal_action_or_is_refused():
    luck, understood = random.Random(1), []
    for game, view in turns(10 * TIMES):
        for _ in range(10):
            words = luck.choice(legal_choices(view)).words().split()[: luck.randrange(6)]
            for word in luck.choices(WORDS, k=luck.choice([0, 1, 1, 2, 6])):
                words.insert(luck.randint(0, len(words)), word)
            action = read_or_none(view.parse_action, luck.choice([" ", " ", ""]).join(words))
            assert action in (*view.legal_actions, None)
            understood.append(action is not None)
        game.play(luck.choice(view.legal_actions))
    assert 0.1 < sum(understood) / len(understood) < 0.9
