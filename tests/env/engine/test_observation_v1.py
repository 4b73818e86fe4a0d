"""Version 1 of the observation, against a plain computation from the `View`."""

import copy
import dataclasses
import hashlib
import itertools
import math
import random
from collections import Counter

import numpy as np
import pytest

import ninetynine_env
from ninetynine_env import (
    Batch,
    Game,
    Mix,
    NinetyNineError,
    Option,
    Rules,
    decode_observation,
    random_rules,
)
from ninetynine_env.rules.cards import RANKS
from ninetynine_env.rules.presets import PRESETS
from support.houses import wider_houses


def amount(number):
    return number / (abs(number) + 10)


def near(room):
    return 10 / (10 + room)


def one_hot(position, size):
    return [place == position for place in range(size)]


def options_of(rules, card):
    return rules.kind_of(rules.actions_of(card)[0]).options


def needs(options):
    return min(next(room for room in itertools.count() if own.fits(room)) for own in options)


def change(option):
    return 1 if option.to_limit else -1 if option.set_to is not None else amount(option.add)


def card_row(rules, card):
    options = options_of(rules, card)
    lowers = any(own.fits(0) and change(own) < 0 for own in options)
    means = [
        [
            amount(max(own.add, 0)),
            amount(max(-own.add, 0)),
            own.to_limit,
            own.set_to is not None,
            0 if own.set_to is None else near(rules.limit - own.set_to),
            own.reverse,
            own.skip,
            own.choose,
            own.barred_at_limit,
            (own.reverse or own.skip or own.choose) * (change(own) + 1) / 2,
        ]
        for own in options
    ]
    least = one_hot(None if lowers else min(needs(options), 11), 12)
    return np.array([lowers, *least, (len(options) - 1) / 3, *np.mean(means, axis=0)])


def plays_of(view, seat):
    rules, rows = view.rules, []
    for play, faced in zip(view.history, [0, *(own.total for own in view.history)], strict=False):
        if play.seat == seat:
            least, room = needs(options_of(rules, play.card)), min(rules.limit - faced, 255)
            rows.append(
                [change(rules.actions[play.action][1]), least == 0, amount(least), near(room)]
            )
    return (rows[::-1] + [[0] * 4] * 4)[:4]


def around(view, direction):
    players = len(view.lives)
    return [(view.seat + direction * step) % players for step in range(1, players)]


def choice_row(view, action, unseen):
    rules, option, kind = view.rules, view.rules.actions[action][1], view.rules.kind_of(action)
    total, least = rules.total_after(view.total, action), needs(kind.options)
    room, kept = rules.limit - total, list(view.hand)
    kept.remove(next(card for card in kept if card in kind.cards))
    misfits = sum(n for card, n in unseen.items() if needs(options_of(rules, card)) > room)
    direction = -view.direction if option.reverse else view.direction
    order = [seat for seat in around(view, direction) if seat in view.in_hand] + [view.seat]
    place = rules.targets[action] or 1 + option.skip
    following = order[place - 1]
    return [
        *(1, change(option), option.to_limit, option.reverse, option.skip, option.choose),
        *(least == 0, amount(least), (len(kind.options) - 1) / 3),
        *(total / (rules.limit - min(total, 0)), near(room), room == 0, misfits / unseen.total()),
        math.comb(misfits, rules.hand_size) / math.comb(unseen.total(), rules.hand_size),
        sum(needs(options_of(rules, card)) <= room for card in kept) / rules.hand_size,
        min(sum(map(rules.is_escape, kept)), 3) / 3,
        *(following == view.seat, place / 8, view.lives[following] / rules.lives),
        *(view.lives[following] == 1, *plays_of(view, following)[0]),
    ]


def next_leader(view):
    if view.rules.lead == "loser" and not view.losses:
        return None
    start = view.leader + 1 if view.rules.lead == "rotate" else view.losses[0].seat
    seats = ((start + step) % len(view.lives) for step in range(len(view.lives)))
    return next(seat for seat in seats if view.lives[seat])


def expected_fields(view):
    rules, room = view.rules, view.rules.limit - view.total
    rows = {card: card_row(rules, card) for card in set(rules.deck)}
    unseen = Counter(rules.deck) - Counter(view.pile) - Counter(view.hand)
    others = [seat for seat in around(view, view.direction) if view.lives[seat]]
    order = [view.seat, *sorted(others, key=lambda seat: seat not in view.in_hand)]

    def by_place(value):
        return [value(seat) for seat in order] + [0] * (8 - len(order))

    return {
        "hand": sum((rows[card] for card in view.hand), np.zeros(24)),
        "unseen": np.mean([rows[card] for card in unseen.elements()], axis=0),
        "deck": np.mean([rows[card] for card in rules.deck], axis=0),
        "rules": [
            *(
                rules.limit / (rules.limit + 99),
                rules.floor is not None,
                amount(-(rules.floor or 0)),
            ),
            *(
                rules.hand_size / 8,
                rules.lives / (rules.lives + 3),
                math.log10(rules.max_moves) / 6,
            ),
            *(rules.when_stuck == "play_on", rules.lead == "rotate"),
        ],
        "total": view.total / (rules.limit - min(view.total, 0)),
        "nearness": near(room),
        "direction": view.direction,
        "stock": view.stock_size / len(rules.deck),
        "unseen_share": unseen.total() / len(rules.deck),
        "deck_size": len(rules.deck) / 108,
        "moves": view.moves / rules.max_moves,
        "players": len(view.lives) / 8,
        "room": one_hot(min(room, 35), 36),
        "escapes": one_hot(min(sum(map(rules.is_escape, view.hand)), 3), 4),
        "to_play": by_place(lambda seat: seat == view.to_play),
        "in_hand": by_place(lambda seat: seat in view.in_hand),
        "lives": by_place(lambda seat: view.lives[seat] / rules.lives),
        "last_life": by_place(lambda seat: view.lives[seat] == 1),
        "leads_next": by_place(lambda seat: seat == next_leader(view)),
        "plays": [plays_of(view, seat) for seat in (order[1:] + [None] * 7)[:7]],
        "choices": [
            choice_row(view, action, unseen) if action in view.legal_actions else [0] * 24
            for action in range(rules.num_actions)
        ],
    }


TABLES = [(Rules(), 4), (Rules.load("taiwan"), 8), (Rules.load("play-on,jokers,rotating-lead"), 5)]


def test_it_is_a_function_of_the_view_and_so_of_no_hidden_card():
    chance = random.Random(0)
    for seed, (rules, players) in enumerate(TABLES + [each[1:] for each in wider_houses(25)]):
        game = Game(players, rules, seed, version=1)
        space = ninetynine_env.env(players, rules, version=1).state_space
        while game.to_play is not None and game.view(0).moves < 120:
            if chance.random() < 0.25:
                view = game.view(chance.choice([game.to_play, chance.randrange(players)]))
                [row], _ = game.store.observe(np.array([0]), view.seat)  # with every card in it
                found, expected = decode_observation(row), expected_fields(view)
                assert list(found) == list(expected)
                assert not [n for n in found if not np.allclose(found[n], expected[n], atol=1e-4)]
                assert np.array_equal(row, view.observation)
                assert game.state() in space
            game.play(chance.choice(game.legal_actions))


def test_the_state_adds_the_other_hands():
    game = Game(3, "taiwan", seed=1, first_player=2)
    fields = decode_observation(game.state(), version=1)
    for place, hand in enumerate(game.hands[:2]):
        summed = sum(card_row(game.rules, card) for card in hand)
        assert np.allclose(fields["other_hands"][place], summed, atol=1e-4)
        assert fields["other_escapes"][place] == sum(map(game.rules.is_escape, hand))
    assert not fields["other_hands"][2:].any()
    assert fields["seat"].argmax() == 2


def test_rules_that_play_differently_look_different_from_the_first_move():
    standard = Rules()
    edits = [{"limit": 100}, {"lives": 2}, {"max_moves": 9999}, {"floor": -50}, {"floor": -51}]
    different = [dataclasses.replace(standard, **edit) for edit in edits]
    effects = [Option(add=15), Option(add=16), Option(set_to=0), Option(set_to=50)]
    effects += [Option(add=7, **{name: True}) for name in ("skip", "reverse", "choose")]
    different += [dataclasses.replace(standard, cards={"7C": [effect]}) for effect in effects]
    different += [Rules.from_dict({"cards": {rank: f"+{rank} skip"}}) for rank in "56"]
    # `nines-high` is the standard game with the names of two cards swapped.
    different += [Rules.load(name) for name in PRESETS if name != "nines-high"]
    different = [rules for rules in different if not rules.beyond_version_1]
    looks = {
        Game(2, rules, 1, 0, rules.deck, version=1).view(0).observation.tobytes()
        for rules in different
    }
    assert len(looks) == len(different)


def test_both_versions_have_the_same_deals_masks_and_rewards():
    old, new = (Batch(50, 4, seed=3, reward="lives", version=version) for version in (0, 1))
    for _ in range(150):
        assert np.array_equal(old.observe()[1], new.observe()[1])
        actions = old.random_actions()
        assert np.array_equal(old.step(actions).rewards, new.step(actions).rewards)


def test_rules_that_share_rows_in_a_mix_are_observed_as_they_are_alone():
    mix = Mix(["taiwan", *map(random_rules, range(40))])
    batch = Batch(300, Mix([2, 5]), mix, seed=1, version=1)
    mix.add("jokers", weight=10)
    batch.reset()
    batch = copy.deepcopy(batch)
    for _ in range(12):
        batch.step(batch.random_actions())
    assert 41 in batch.drawn_rules
    for index, row in enumerate(batch.observe()[0]):
        alone = batch.view(index).observation
        assert (row[: len(alone)] == alone).all()


def test_a_mix_pads_each_game_to_the_largest():
    batch = Batch(20, Mix([2, 7]), Mix(["standard", "taiwan"]), seed=1)
    rows, masks = batch.observe()
    assert masks.shape[1] == Rules.load("taiwan").at(7).num_actions
    for index, row in enumerate(rows):
        own = batch.view(index).observation
        assert np.array_equal(row, np.pad(own, (0, len(row) - len(own))))


@pytest.mark.parametrize(("players", "rules"), [(5, "standard"), (2, "taiwan"), (2, "jokers")])
def test_version_0_is_the_default_only_where_it_can_describe_the_game(players, rules):
    assert (Game().version, Game(players, rules).version) == (0, 1)
    with pytest.raises(NinetyNineError, match=r"cannot describe this game.*version=1"):
        Batch(1, players, rules, version=0)


def test_version_1_never_changes():
    digest = hashlib.sha256()
    for rules, players in TABLES:
        batch = Batch(16, players, rules, seed=5, version=1)
        for _ in range(100):
            digest.update(batch.state().tobytes())
            batch.step(batch.random_actions())
    assert digest.hexdigest()[:16] == "7a3c11abf5de3cb1"


def test_a_winner_who_has_seen_every_card_has_zeros_for_the_unseen():
    copies = dict.fromkeys(RANKS, 0) | {"K": 2, "Q": 1}
    table = {"presets": "play-on", "lives": 1, "hand_size": 1, "copies": copies}
    game = Game(2, Rules.from_dict(table), first_player=0, deck=["KS", "QS", "KH"])
    game.play(game.legal_actions[0])
    fields = decode_observation(game.view(0).observation)
    assert (game.winner, fields["unseen_share"]) == (0, 0)
    assert not fields["unseen"].any()
