import dataclasses
import itertools
from collections import Counter

import numpy as np
import pytest
from scipy.stats import chisquare

from ninetynine_env import Batch, Card, Game, Mix, NinetyNineError, Rules
from ninetynine_env.games.view import redacted_in
from ninetynine_env.store.public_hands import PublicGame, public_hands
from support.houses import wider_houses
from support.playing import deck_with

HANDS = [["KS", "7H", "AD"], ["2C", "9S", "QH"]]


def hands_of(batch, seat):
    return [
        batch.rules.card_set.decode(row) for row in batch.store.games["hands"][:, seat].tolist()
    ]


def play_randomly(game, chance):
    return game.play(int(chance.choice(game.legal_actions)))


def test_worlds_are_sound_games_that_the_view_cannot_tell_from_its_own():
    chance = np.random.default_rng(1)
    for number, (_, rules, players) in enumerate(wider_houses(40)):
        game = Game(players, rules, number, version=1)
        while game.to_play is not None and game.view(0).moves < 60:
            view = game.view(int(chance.integers(players)))
            worlds = Batch.from_view(view, 3, number, history=True)
            worlds.restore(worlds.snapshot())  # which checks every rule of a state
            for index in range(3):
                seen = worlds.view(index, view.seat)
                assert seen == view
                assert np.array_equal(seen.observation, view.observation)
                if not rules.beyond_version_0(players):
                    assert np.array_equal(seen.observed(0), view.observed(0))
            for _ in range(5):
                if game.to_play is not None:
                    play_randomly(game, chance)
            worlds.step(worlds.random_actions())


def test_worlds_and_their_futures_do_not_depend_on_the_true_hidden_cards():
    traces = []
    for seed, others in enumerate(["2C 3C 5C 6H", "2C KD QD 6H"]):
        game = Game(seed=seed, first_player=0, deck=deck_with("KS 7H AD", others))
        for card in "7H", "2C":
            game.play(game.rules.actions_of(Card.parse(card))[0])
        worlds = Batch.from_view(game.view(0), 50, seed=5, history=True)
        traces.append([worlds.snapshot().to_bytes()])
        for _ in range(200):
            worlds.step(worlds.random_actions())
            traces[-1].append(worlds.state().tobytes())
    assert traces[0] == traces[1]


def test_a_seed_fixes_the_worlds_however_many_there_are():
    view = Game(seed=1).view(0)
    few, many = hands_of(Batch.from_view(view, 5, 1), 1), hands_of(Batch.from_view(view, 50, 1), 1)
    assert few == many[:5] != hands_of(Batch.from_view(view, 5, 2), 1)


def test_every_hand_that_is_not_stuck_is_equally_likely():
    rules = Rules(copies=(1,) * 13, hand_size=2)
    game = Game.from_position([["AS", "2S"], ["KS", "3S"]], 99, to_play=1, rules=rules)
    unseen = set(rules.deck) - set(game.hands[0])
    possible = {
        frozenset(hand)
        for hand in itertools.combinations(unseen, 2)
        if any(map(rules.is_escape, hand))
    }
    counts = Counter(map(frozenset, hands_of(Batch.from_view(game.view(0), 20_000, 1), 1)))
    assert counts.keys() == possible
    assert chisquare(list(counts.values())).pvalue > 0.001


@pytest.mark.parametrize("when_stuck", ["deal", "play_on"])
def test_after_a_reshuffle_each_hand_has_as_many_cards_of_each_stock_as_it_really_has(when_stuck):
    rules = Rules(copies=(1,) * 13, limit=150, lives=2, when_stuck=when_stuck)
    chance, reshuffled = np.random.default_rng(1), 0
    for seed in range(4):
        game, stock_of = Game(3, rules, seed), Counter()
        while game.to_play is not None:
            pile = game.view(0).pile
            move = play_randomly(game, chance)
            if move.hand_ended:
                stock_of.clear()
            elif move.reshuffled:
                stock_of.update({card: game.view(0).moves - stock_of[card] for card in pile})
            if stock_of:
                reshuffled += 1
                worlds = Batch.from_view(game.view(0), 10, seed)
                for seat in 1, 2:
                    real = sorted(stock_of[card] for card in game.hands[seat])
                    for hand in hands_of(worlds, seat):
                        assert sorted(stock_of[card] for card in hand) == real
    assert reshuffled > 30


def test_with_twin_cards_no_card_of_a_new_stock_is_in_a_hand_that_has_not_drawn():
    rules = Rules(copies=(8, 8, *[0] * 11), jokers=4, limit=9_999)
    game, chance, checked = Game(3, rules, 1), np.random.default_rng(1), 0
    while checked < 4:
        pile, move = game.view(0).pile, play_randomly(game, chance)
        if move.reshuffled:
            checked += 1
            worlds = Batch.from_view(game.view(move.seat), 70, checked)
            never_shuffled = Counter(rules.deck) - Counter([*pile, move.card])
            others = [hands_of(worlds, seat) for seat in range(3) if seat != move.seat]
            assert all(Counter(a + b) <= never_shuffled for a, b in zip(*others, strict=True))


def test_a_view_without_history_gives_worlds_without():
    view = Batch(3, Mix([3, 5]), Mix(["taiwan", "jokers"]), seed=1).view(2)
    worlds = Batch.from_view(view, 4, 1)
    assert (worlds.observe()[0] == view.observation).all()
    with pytest.raises(NinetyNineError, match="no history"):
        Batch.from_view(view, 4, history=True)


def test_what_no_game_can_go_on_from_is_refused():
    game, chance = Game(rules="mini", seed=1), np.random.default_rng(1)
    with pytest.raises(NinetyNineError, match="by hand"):
        Batch.from_view(dataclasses.replace(game.view(0), total=5), 1)
    with pytest.raises(NinetyNineError, match="must be a View"):
        Batch.from_view(game, 1)
    with pytest.raises(NinetyNineError, match="no replay"):
        Batch.from_view(game.view(0), 1, history=True).replay(0)
    while game.to_play is not None:
        play_randomly(game, chance)
    with pytest.raises(NinetyNineError, match="Nobody is to play"):
        Batch.from_view(game.view(0), 1)


def test_a_position_is_as_given_and_plays_to_the_end():
    game = Game.from_position(HANDS, 85, (1, 2), 1, seed=1, direction=-1, pile="5H, 6h")
    view = game.view(1)
    assert [list(map(str, hand)) for hand in game.hands] == HANDS
    assert (view.total, view.lives, view.to_play, view.direction) == (85, (1, 2), 1, -1)
    assert (list(map(str, view.pile)), view.stock_size, view.history) == (["5H", "6H"], 44, ())
    moves, chance = [play_randomly(game, np.random.default_rng(1))], np.random.default_rng(1)
    while not moves[-1].hand_ended:
        moves.append(play_randomly(game, chance))
    assert len(game.view(0).last_hand.plays) == len(moves)
    with pytest.raises(NinetyNineError, match="no replay"):
        game.replay()


def test_any_position_that_the_engine_reaches_can_be_set_up_and_played_on():
    chance = np.random.default_rng(2)
    for number, (_, rules, players) in enumerate(wider_houses(40)):
        game = Game(players, rules, number, version=1)
        for _ in range(chance.integers(40)):
            if game.to_play is not None:
                play_randomly(game, chance)
        if game.to_play is None:
            continue
        view, hands = game.view(game.to_play), list(game.hands)
        hands[chance.choice([seat for seat in view.in_hand if seat != view.seat])] = None
        public = {name: getattr(view, name) for name in ("rules", "direction", "pile", "leader")}
        twin = Game.from_position(hands, view.total, view.lives, view.seat, 1, version=1, **public)
        unknown = {"history": (), "last_hand": None, "moves": 0, "losses": ()}
        assert twin.view(view.seat) == dataclasses.replace(view, **unknown)
        for _ in range(12):
            if twin.to_play is not None:
                worlds = Batch.from_view(twin.view(0), 1, 1, history=True)
                worlds.restore(worlds.snapshot())
                play_randomly(twin, chance)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"hands": HANDS[:1]}, "2 to 8 seats"),
        ({"hands": [HANDS[0], ["KS", "2C", "3C"]]}, "2 of KS"),
        ({"hands": [HANDS[0], ["joker", "2C", "3C"]]}, "1 of joker"),
        ({"hands": [HANDS[0], ["K", "2C", "3C"]]}, r"hands\[1\].*no suit"),
        ({"hands": [HANDS[0], ["2C"]]}, "holds 3 cards, not 1"),
        ({"hands": [HANDS[0], []]}, "two seats or more"),
        ({"hands": [*HANDS, []], "lives": [1, 1, 1]}, "holds 3 cards, not 0"),
        ({"hands": [*HANDS, []], "to_play": 2}, "not in the hand"),
        ({"hands": [["2S", "3S", "5S"], None], "total": 98}, "stuck with 2S 3S 5S"),
        ({"pile": ["QH"]}, "2 of QH"),
        ({"lives": (1, 0)}, "no lives"),
        ({"lives": (1, 4)}, "from 0 to 3"),
        ({"lives": 2}, "2 numbers"),
        ({"total": 100}, "to 99"),
        ({"total": -1, "rules": Rules(floor=0)}, "from 0"),
        ({"direction": 0}, "clockwise"),
        ({"first_stuck": 1}, "play on"),
        ({"rules": Mix(["standard"])}, "one set of rules"),
    ],
)
def test_an_impossible_position_is_refused_with_the_cause(changes, cause):
    with pytest.raises(NinetyNineError, match=cause):
        Game.from_position(**{"hands": HANDS} | changes)


@pytest.mark.parametrize("rules", ["standard", "play-on,rotating-lead"])
def test_public_hands_give_each_deal_and_what_was_shown_after_it(rules):
    game, chance = Game(3, rules, seed=1), np.random.default_rng(1)
    deals, shown = [], []
    while game.to_play is not None:
        if len(deals) == len(shown):
            deals.append((game.lives, game.view(0).moves, game.to_play))
            turns = []
        move = play_randomly(game, chance)
        turns += [(move.seat, (move.card,)), *zip(move.lost_lives, move.shown, strict=True)]
        shown += [turns] * move.hand_ended
    hands = public_hands(redacted_in(game.view(0)))
    assert [(hand.lives, hand.moves, hand.leader) for hand in hands] == deals
    assert [[(turn.seat, turn.cards) for turn in hand.turns] for hand in hands] == shown
    assert all(PublicGame.after(hand).has_ended for hand in hands)
