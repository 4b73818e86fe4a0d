"""Presets, rules files and typed cards."""

import itertools
import json
import pickle
from pathlib import Path

import pytest

from ninetynine_env import Card, NinetyNineError, Option, Rules
from ninetynine_env.rules.presets import PRESETS
from support.houses import rules_of, wider_houses, workable_houses
from support.referee import house_of

SAMPLE = Path(__file__).parents[2] / "samples" / "rules-v1.toml"
CONTRADICTIONS = [
    {"nines-high", "strict-king"},
    {"nines-high", "spade-king"},
    {"nines-high", "ninety-eight"},
    {"nines-high", "taiwan"},
    {"ninety-eight", "taiwan"},
    {"mini", "two-decks"},
    {"mini", "ninety-eight"},
    {"mini", "taiwan"},
]


def test_presets_combine_in_any_order_as_the_referee_combines_them():
    french = [name for name in PRESETS if not Rules.load(name).beyond_version_1 and name != "bluff"]
    for names in (*itertools.permutations(french, 2), *itertools.combinations(french, 3)):
        if any(pair <= set(names) for pair in CONTRADICTIONS):
            with pytest.raises(NinetyNineError, match="contradict each other"):
                Rules.load(names)
        else:
            assert Rules.load(",".join(names)) == rules_of(house_of(",".join(names)))


def test_presets_may_be_given_as_a_list():
    listed = Rules.load(["Jacks Zero", "threes-hold, jokers"])
    assert (listed, listed.name) == (Rules.load(listed.name), "threes-hold,jacks-zero,jokers")


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ([], "No rules were named"),
        (["jokers", 2], "presets must be names"),
        (f"jokers,{SAMPLE}", "Name the presets inside the file"),
        ("wild-cards", "a kind of rule that ninetynine does not have"),
    ],
)
def test_wrong_presets_are_refused_with_the_cause(source, cause):
    with pytest.raises(NinetyNineError, match=cause):
        Rules.load(source)


def test_preset_names_may_be_typed_loosely():
    loose = Rules.load(" Jacks Zero, THREES_HOLD,jacks-zero, ")
    assert (loose, loose.name) == (Rules.load("threes-hold,jacks-zero"), "threes-hold,jacks-zero")


@pytest.mark.parametrize("names", ["strict-king,nines-high", "nines-high,floor-zero,strict-king"])
def test_presets_that_contradict_each_other_are_refused(names):
    with pytest.raises(NinetyNineError, match=r"strict-king .* nines-high .* about card K"):
        Rules.load(names)


def test_actions_are_numbered_by_rank_then_option_and_skip_ranks_left_out():
    names = [Rules.load("mini").action_name(action) for action in range(5)]
    assert names == ["A as 1", "A as 11", "9", "Q", "K"]
    assert [Rules.load(name).num_actions for name in ("standard", "plus-minus-ten")] == [14, 15]


def test_any_rules_have_distinct_action_names_and_survive_a_dict_and_a_pickle():
    for _, rules, _ in (*workable_houses(40), *wider_houses(60)):
        assert len(set(map(rules.action_name, range(rules.num_actions)))) == rules.num_actions
        for twin in (
            Rules.from_dict(json.loads(json.dumps(rules.to_dict()))),
            pickle.loads(pickle.dumps(rules)),
        ):
            assert (twin, hash(twin), twin.name) == (rules, hash(rules), rules.name)


def test_sample_rules_file_loads():
    rules = Rules.load(SAMPLE)
    assert (rules.name, rules.limit, rules.lives, rules.floor) == ("Sunday night", 101, 5, 0)
    assert rules.copies == (4, 0, *[4] * 10, 2)
    assert rules.actions[4:7] == (
        ("5", Option(add=5)),
        ("5", Option(add=-5)),
        ("6", Option(add=6)),
    )
    assert rules.options[7] == (Option(add=8, skip=True),)
    assert rules.options[12] == (Option(to_limit=True, barred_at_limit=True),)


def test_sample_rules_file_with_suits_loads():
    rules = Rules.load(SAMPLE.with_name("rules-v1-suits.toml"))
    assert (len(rules.deck), rules.when_stuck, rules.lead) == (106, "play_on", "rotate")
    assert [(str(card), options) for card, options in rules.cards] == [
        ("AS", (Option(set_to=0),)),
        ("5H", (Option(choose=True),)),
        ("5D", (Option(choose=True),)),
        ("joker", (Option(add=-20, reverse=True),)),
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_rules_file_may_be_saved_as_windows_saves_it(written, encoding):
    text = SAMPLE.read_text().replace("\n", "\r\n")
    assert written(text.encode(encoding)) == Rules.load(SAMPLE)


@pytest.mark.parametrize(
    ("text", "presets"),
    [
        ("presets = 'standard'", "standard"),
        ('limit = "99"\ncopies = " 4"\nname = "Our\u00a0game 👩\u200d🔬"', "standard"),
        ("[Cards]\nJack = 0\nthrees = 'Pass'", "jacks-zero,threes-hold"),
        ('[cards]\n10 = ["−10", "+10"]', "plus-minus-ten"),
        ('[cards]\n9 = "limit"\nk = 0', "nines-high"),
        ('Presets = ["threes-hold"]\nFloor = 0', "threes-hold,floor-zero"),
        ('[cards]\n3 = "+3, skip"', "threes-skip"),
    ],
)
def test_rules_file_can_spell_out_a_preset(written, text, presets):
    assert written(text) == Rules.load(presets)


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
)
@pytest.mark.parametrize("name", ["é", "€5 × 2", "Grandma’s", "Müller – Åsa", "±"])
def test_short_file_keeps_its_accents_and_signs_in_any_encoding(written, encoding, name):
    assert written(f'name="{name}"'.encode(encoding)).name == name
    text = f'[cards] # {name}\r\n10 = "±10"'
    assert written(text.encode(encoding)) == Rules.load("plus-minus-ten")


def test_rank_that_a_file_puts_back_keeps_the_effect_its_preset_gave_it(written):
    assert written('presets = "mini,jacks-zero"\n[copies]\nJ = 1').options[10] == (Option(),)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("limt = 50", "Did you mean 'limit'"),
        ("[card]\nJ = 0", "Did you mean 'cards'"),
        ("[cards]\nKnave = 0", "Unknown rank 'Knave'"),
        ("[cards]\nJ = 0\nJack = 1", "names J twice"),
        ("[cards]\nJ = 0\nlives = 1", "Move it above"),
        ('[cards]\nJ = "revers"', "Card J: .* Did you mean 'reverse'"),
        ("[cards]\nJ = {ad = 1}", "Did you mean 'add'"),
        ('[cards]\nJ = "1 11"', "Write a choice as"),
        ('[cards]\nJ = "5 limit"', "Pick one"),
        ("[cards]\nJ = []", "give it 0 copies"),
        ("[cards]\nJ = [1, 1]", "same option twice"),
        ("[cards]\nJ = 201", "from -200 to 200"),
        ("lives = 0", "lives must be a whole number from 1 to 99"),
        ('name = "\\u001b[31mred"', "one short line"),
        ("lives = true", "lives must be"),
        ("copies = 0\n", "Too few cards"),
        ("limit = 9", "no legal card: J, Q would go past 9"),
        ("format = 2", "Upgrade"),
        ("limit 99", "Line 1 is not valid TOML.*Write limit = 99"),
        (bytes(range(32)) * 9, "is not text"),
        *[(empty, "no rules in it") for empty in ("", " \r\n", "\ufeff", "# ours\n[cards]")],
        pytest.param("#" * 20_000, "at most 16,384 bytes", id="too large"),
    ],
)
def test_wrong_rules_file_is_refused_with_its_name_and_the_cause(written, text, cause):
    with pytest.raises(NinetyNineError, match=f"family.toml.*{cause}"):
        written(text)


def test_file_whose_name_starts_with_a_tilde_loads(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("~draft of ours.toml").write_text("lives = 2")
    assert Rules.load("~draft of ours.toml").lives == 2


@pytest.mark.parametrize("text", ["10H", " 10h ", "th", "10 ♥", "10♥️", "Ten of Hearts", "10 heart"])
def test_card_may_be_typed_as_people_write_it(text):
    assert str(Card.parse(text)) == "10H"


def test_every_card_reads_back_from_its_own_text():
    assert tuple(Card.parse(str(card).lower()) for card in Rules().deck) == Rules().deck
