"""Seeds, shuffles, copies and pickles."""

import copy
import pickle
import random
from collections import Counter

import numpy as np
import pytest
from scipy import stats

from ninetynine_env import Batch, Game, Rules, decode_observation


def finish(game, seed=0):
    chance = random.Random(seed)
    while game.to_play is not None:
        game.play(chance.choice(game.legal_actions))
    return game.replay()


def deck_order(hand):
    """The cards in the order that they left the stock, up to any reshuffle."""
    return [card for cards in hand.dealt for card in cards] + [move.drew for move in hand.moves]


@pytest.mark.parametrize("players", [2, 3, 4])
def test_deck_order_of_each_hand_depends_on_the_seed_and_its_number_alone(players):
    for seed in range(15):
        one, other = finish(Game(players, seed=seed), 1), finish(Game(4, seed=seed, first_player=3))
        assert one.moves != other.moves
        for hands in zip(one.hands, other.hands, strict=False):
            short, long = sorted(map(deck_order, hands), key=len)
            assert short[:52] == long[: min(len(short), 52)]
        assert len({tuple(deck_order(hand)[:6]) for hand in one.hands}) == len(one.hands)


def test_stacked_first_hand_leaves_later_hands_as_the_seed_deals_them():
    plain, stacked = finish(Game(seed=4)), finish(Game(seed=4, deck=Rules().deck))
    assert plain.hands[0].dealt != stacked.hands[0].dealt
    assert plain.hands[1].dealt == stacked.hands[1].dealt


def test_consecutive_seeds_deal_every_card_evenly_and_draw_the_leader_evenly():
    games = [Game(3, seed=seed) for seed in range(5_000)]
    for seat, slot in ((0, 0), (2, 2)):
        counts = Counter(game.hands[seat][slot] for game in games)
        assert len(counts) == 52
        assert stats.chisquare(list(counts.values())).pvalue > 0.001
    pairs = Counter((game.to_play, game.hands[0][0].suit) for game in games)
    assert len(pairs) == 12
    assert stats.chisquare(list(pairs.values())).pvalue > 0.001


def test_games_of_a_batch_share_no_deal_with_each_other_or_the_next_seeds():
    batches = [Batch(2_000, seed=seed) for seed in (1, 2)]
    seeds = [seed for batch in batches for seed in batch.seeds.tolist()]
    hands = decode_observation(batches[0].observe()[0])["hand"]
    batches[0].reset()
    assert len({*seeds, *batches[0].seeds.tolist()}) == 6_000
    assert stats.chisquare(hands.sum(0, dtype=float)).pvalue > 0.001


def test_no_global_generator_is_read_or_seeded():
    before = random.getstate(), np.random.get_state()[1].tolist()
    batch = Batch(8)
    batch.step(batch.random_actions())
    assert Game().seed != Game().seed
    assert before == (random.getstate(), np.random.get_state()[1].tolist())


def test_game_that_ends_in_a_batch_is_replaced_by_a_fresh_deal():
    batch, replaced = Batch(20, 3, "mini", seed=1, history=True), 0
    quick = Batch(20, 3, "mini", seed=1, threads=2)
    for _ in range(40):
        actions = batch.random_actions()
        step = batch.step(actions)
        assert np.array_equal(quick.step(actions).rewards, step.rewards)
        assert np.array_equal(quick.state(), batch.state())
        for index in np.flatnonzero(step.terminated):
            game = Game(3, "mini", int(batch.seeds[index]))
            assert batch.view(index) == game.view(game.to_play)
            replaced += 1
    assert replaced > 50


def pickled(thing):
    return pickle.loads(pickle.dumps(thing))


@pytest.mark.parametrize("duplicate", [Game.copy, copy.copy, copy.deepcopy, pickled])
def test_copy_of_a_game_goes_on_alike_and_shares_nothing(duplicate):
    game = Game(3, "threes-skip", seed=8)
    for _ in range(30):
        game.play(game.legal_actions[0])
    twin, before = duplicate(game), game.view(0)
    ending = finish(twin)
    assert game.view(0) == before
    assert finish(game) == ending


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, pickled])
def test_copy_of_a_batch_goes_on_alike_and_shares_nothing(duplicate):
    def run(batch):
        for _ in range(70):
            batch.step(batch.random_actions())
        return batch.state().tolist(), batch.view(2)

    batch = Batch(4, seed=8, history=True)
    before = run(batch)
    ending = run(duplicate(batch))
    assert (batch.state().tolist(), batch.view(2)) == before
    assert run(batch) == ending
