"""`Game` and `Batch` against the referee, move for move."""

import json
import random
from collections import Counter

import numpy as np
import pytest

from ninetynine_env import Batch, Game, NinetyNineError, Replay, Rules, random_rules
from ninetynine_env.rules.presets import PRESETS
from support.houses import (
    NEWER_KINDS,
    any_house,
    any_wider_house,
    house_like,
    newer_houses,
    rules_of,
    wider_houses,
    workable_houses,
)
from support.referee import Referee, house_of

COMBINED = [
    "threes-skip,threes-hold,plus-minus-ten,floor-zero,strict-king,jacks-zero",
    "taiwan,two-decks,jokers,rotating-lead,spade-king,strict-king,threes-skip",
    "play-on,rotating-lead",
]


def texts(cards):
    return sorted(map(str, cards))


def deal(referee, game):
    if referee.owed:
        for hand in game.hands:
            for card in hand:
                referee.give(str(card))
        for card in game.view(0).turned_up:
            referee.turn_up(str(card))
        assert not referee.is_dealing


def plays(history):
    return [(play.seat, str(play.card), play.action, play.total) for play in history]


def losses(entries):
    return [(loss.seat, texts(loss.cards)) for loss in entries]


def assert_same_view(referee, game, seat):
    view = game.view(seat)
    assert texts(view.hand) == sorted(referee.hands[seat])
    assert (view.seat, view.to_play, view.moves) == (seat, referee.to_play, referee.moves)
    assert (view.total, view.direction) == (referee.total, referee.direction)
    assert (list(view.lives), view.stock_size) == (referee.lives, len(referee.stock))
    assert (view.leader, texts(view.pile)) == (referee.leader, sorted(referee.pile))
    assert list(view.in_hand) == [own for own in referee.in_hand if referee.lives[own]]
    assert (plays(view.history), losses(view.losses)) == (referee.plays, losses(referee.stuck))
    assert view.plays_owed == referee.debt
    on_turn = seat == referee.to_play
    assert list(view.legal_actions) == (referee.legal_actions(seat) if on_turn else [])
    last = view.last_hand
    if referee.last_hand is None:
        assert last is None
    else:
        own_plays, stuck, cards = referee.last_hand
        assert (plays(last.plays), last.stuck, texts(last.cards)) == (
            own_plays,
            stuck,
            texts(cards),
        )
        assert losses(last.losses) == losses(referee.last_stuck)


def first(entries, otherwise=None):
    return next(iter(entries), otherwise)


def follow(referee, game, action, legal, seen):
    """Make one move in both. Returns the referee's losses, and whether they ended the hand."""
    seat, reshuffles = referee.to_play, referee.reshuffles
    lost_before, last_hand = len(referee.losses), referee.last_hand
    held, lives = game.hands[seat], list(referee.lives)
    move = game.play(action)
    assert (move.seat, move.illegal) == (seat, action not in legal)
    if move.card is None:
        referee.forfeit()
    else:
        assert move.illegal or move.action == action
        referee.hands[seat] = list(map(str, held))  # in the order in which an exchange lays them
        referee.play(move.action, str(move.card))
        assert (move.total, move.target) == (referee.total, referee.chosen)
        assert move.exchanged == held * (move.action == game.rules.exchange)
        for card in move.redrawn or [move.drew]:
            referee.give(str(card))
    lost, hand_ended = referee.losses[lost_before:], referee.last_hand is not last_hand
    assert (move.reshuffled, move.hand_ended) == (referee.reshuffles > reshuffles, hand_ended)
    assert list(zip(move.lost_lives, map(texts, move.shown), strict=True)) == losses(
        own for own in lost if own.is_stuck
    )
    assert list(move.lives_lost) == np.subtract(lives, referee.lives).tolist()
    laid_down = (own for own in move.penalties if own.cards)
    assert losses(laid_down) == losses(own for own in lost if own.went_out and not own.is_stuck)
    assert list(move.gone_out) == [loss.seat for loss in lost if loss.went_out]
    assert (move.lost_life, move.went_out) == (first(move.lost_lives), first(move.gone_out))
    assert move.stuck_cards == first(move.shown, ())
    deal(referee, game)
    seen.update(
        reshuffles=move.reshuffled,
        illegal=move.illegal,
        chains=len(lost) > 1,
        several_out=len(move.gone_out) > 1,
        forfeits_played_on=move.card is None and not hand_ended,
        choices=move.target is not None,
        jokers=str(move.card) == "joker",
        exchanges=bool(move.exchanged),
        reshuffles_in_exchanges=bool(move.exchanged) and move.reshuffled,
        penalties=bool(move.penalties),
        mover_put_out=any(own.cards and own.seat == seat for own in move.penalties),
        ends_by_total=hand_ended and not move.lost_lives,
        second_plays=referee.debt == 1,
    )
    return lost, hand_ended


def rewards_due(referee, lost, reward):
    rewards = np.zeros(referee.players)
    if reward == "game" and referee.winner is not None:
        rewards[:] = -1 / (referee.players - 1)
        rewards[referee.winner] = 1
    for loss in lost if reward == "lives" else ():
        rewards[loss.others] += loss.lives / len(loss.others)
        rewards[loss.seat] -= loss.lives
    return rewards


def assert_same_seats(firsts, rows, due):
    """`due` has the seats for some games, in order. The other games have none."""
    padded = np.full(rows.shape, -1)
    for index, seats in due.items():
        padded[index, : len(seats)] = seats
    assert np.array_equal(rows, padded)
    assert np.array_equal(firsts, padded[:, 0])


def assert_replays_agree(batch, game):
    replay = game.replay()
    assert Replay.from_dict(json.loads(json.dumps(replay.to_dict()))) == replay == batch.replay(0)


def play_in_lockstep(house, rules, players, count, seed, reward="game", on_illegal="raise"):
    """Play games to their ends in a `Batch`, in `Game`s and by the referee. Count what came up."""
    chance, seen = random.Random(seed), Counter()
    batch = Batch(count, players, rules, seed, reward, on_illegal, autoreset=False, history=True)
    games = [Game(players, rules, int(own), on_illegal=on_illegal) for own in batch.seeds]
    referees = [Referee(house, players, game.to_play) for game in games]
    for referee, game in zip(referees, games, strict=True):
        deal(referee, game)
    live = list(range(count))
    while live:
        watched = games[live[0]]
        assert_same_view(referees[live[0]], watched, chance.randrange(players))
        observations, masks = batch.observe()
        assert np.array_equal(observations[live[0]], watched.view(watched.to_play).observation)
        actions, active = np.zeros(count, int), np.zeros(count, bool)
        due_masks, due_rewards = np.zeros_like(masks), np.zeros((count, players))
        due_losers, due_out, due_ends = {}, {}, np.zeros(count, bool)
        for index in live:
            referee, game = referees[index], games[index]
            legal = referee.legal_actions(referee.to_play)
            assert (game.to_play, list(game.legal_actions)) == (referee.to_play, legal)
            careless = on_illegal != "raise" and chance.random() < 0.05
            action = chance.choice(range(len(referee.actions)) if careless else legal)
            actions[index], active[index], due_masks[index, legal] = action, True, 1
            lost, due_ends[index] = follow(referee, game, action, legal, seen)
            if lost:
                due_rewards[index] = rewards_due(referee, lost, reward)
                due_losers[index] = [loss.seat for loss in lost if loss.is_stuck]
                due_out[index] = [loss.seat for loss in lost if loss.went_out]
        assert np.array_equal(masks, due_masks)

        lives, step = batch.lives, batch.step(actions, active)
        assert np.array_equal(step.lives_lost, lives - batch.lives)
        assert np.abs(step.rewards - due_rewards).max() < 1e-6
        assert_same_seats(step.lost_life, step.lost_lives, due_losers)
        assert_same_seats(step.went_out, step.gone_out, due_out)
        assert np.array_equal(step.hand_ended, due_ends)
        assert np.array_equal(step.illegal, active & (masks[range(count), actions] == 0))
        assert batch.lives.tolist() == [referee.lives for referee in referees]
        turns = [-1 if referee.to_play is None else referee.to_play for referee in referees]
        assert batch.to_play.tolist() == turns
        ended = [index for index in live if turns[index] < 0]
        assert np.flatnonzero(step.terminated | step.truncated).tolist() == ended
        for index in ended:
            referee, game = referees[index], games[index]
            assert (game.winner, game.truncated) == (referee.winner, referee.truncated)
            assert step.truncated[index] == referee.truncated != step.terminated[index]
            assert step.winner[index] == (-1 if referee.truncated else referee.winner)
            for seat in range(players):
                assert_same_view(referee, game, seat)
            seen.update(wins=not referee.truncated, truncations=referee.truncated)
        live = [index for index in live if turns[index] >= 0]
    assert_replays_agree(batch, games[0])
    return seen


def play_each_way(tables):
    """Some games at each table, taking the rewards and the answers to an illegal move in turn."""
    seen = Counter()
    for seed, (house, rules, players) in enumerate(tables):
        reward = ("game", "lives")[seed % 2]
        on_illegal = ("raise", "raise", "lose_life", "lose_life", "random")[seed % 5]
        seen += play_in_lockstep(house, rules, players, 2, seed, reward, on_illegal)
    return seen


@pytest.mark.parametrize(("players", "games"), [(2, 300), (3, 120), (4, 80)])
def test_engine_agrees_with_the_referee_on_standard_games(players, games):
    seen = play_in_lockstep(house_of("standard"), Rules(), players, games, seed=players)
    assert seen["wins"] == games


@pytest.mark.parametrize(("number", "presets"), list(enumerate([*PRESETS, *COMBINED])))
def test_engine_agrees_with_the_referee_under_presets_at_a_small_and_a_large_table(number, presets):
    is_tiny = presets in ("mini", "bluff")
    for players in (2 + number % 3, 4 if is_tiny else 5 + number % 4):
        seen = play_in_lockstep(
            house_of(presets), Rules.load(presets), players, 1, players, "lives"
        )
        assert seen["wins"] + seen["truncations"] * is_tiny == 1


def test_engine_agrees_with_the_referee_under_rules_that_version_0_describes():
    seen = play_each_way(workable_houses(90))
    assert min(seen[event] for event in ("wins", "truncations", "reshuffles", "illegal")) > 15


def test_engine_agrees_with_the_referee_under_every_kind_of_rule_at_the_limits_of_size():
    seen = play_each_way(wider_houses(140))
    events = "wins truncations reshuffles chains several_out forfeits_played_on choices jokers"
    assert min(seen[event] for event in events.split()) > 5, seen


@pytest.mark.parametrize("kind", NEWER_KINDS.split())
def test_engine_agrees_with_the_referee_under_each_newer_kind_alone(kind):
    assert play_each_way(newer_houses(12, {kind}))["wins"] > 3


def test_engine_agrees_with_the_referee_under_the_newer_kinds_together():
    seen = play_each_way(newer_houses(300))
    events = "exchanges reshuffles_in_exchanges penalties mover_put_out ends_by_total second_plays"
    assert min(seen[event] for event in [*events.split(), "wins", "truncations"]) > 5, seen


@pytest.mark.parametrize("generation", [1, 2])
def test_engine_agrees_with_the_referee_under_random_rules(generation):
    tables = [(random_rules(seed, generation), 2 + seed % 7) for seed in range(21)]
    seen = play_each_way((house_like(rules), rules, players) for rules, players in tables)
    assert (seen["wins"], seen["truncations"]) == (42, 0)


@pytest.mark.parametrize("make_house", [any_house, any_wider_house])
def test_rules_are_refused_exactly_when_the_referee_could_not_start_a_hand(make_house):
    verdicts = Counter()
    for seed in range(400):
        house = make_house(seed)
        referee = Referee(house, 2, leader=0)
        dead = 0
        for card in house.deck():
            referee.hands[0] = [card]
            dead += not referee.legal_actions(0)
        works = len(house.deck()) > 2 * house.hand_size and dead < house.hand_size
        works &= len(house.actions()) <= 64
        verdicts[works] += 1
        if works:
            assert rules_of(house).num_actions == len(house.actions())
        else:
            with pytest.raises(
                NinetyNineError, match=r"Too few cards|no legal card|Too many actions"
            ):
                rules_of(house)
    assert min(verdicts[True], verdicts[False]) > 20


@pytest.mark.parametrize("presets", ["strict-king", "play-on", "rotating-lead", "spade-king"])
def test_the_comparison_notices_a_rule_that_differs(presets):
    with pytest.raises(AssertionError):
        play_in_lockstep(house_of(presets), Rules(), 3, 20, seed=1)
