import re
from pathlib import Path

import pytest

from ninetynine_agents import Policy, load_agent, save_policy
from ninetynine_cli.session.controller import Host, Phase, resume
from ninetynine_cli.session.data_folder import DataFolder
from ninetynine_cli.session.hints import hint_for
from ninetynine_cli.session.narration import loss_summary
from ninetynine_cli.session.record import load_record
from ninetynine_cli.session.saves import saved_games
from ninetynine_cli.session.setup import lasting_source
from ninetynine_env import Game, NinetyNineError, Replay, Rules
from ninetynine_env.games.choices import face
from support.table import SHORT, advance, deal, first_choice, moves_made, play_until, seed_dealing

FORGETFUL_IF_SHARED = """
import random
class Agent:
    def reset(self, seed):
        self.random, self.seat = random.Random(seed), None
    def act(self, view):
        assert self.seat in (None, view.seat)
        self.seat = view.seat
        return self.random.choice(view.legal_actions)
shared = Agent()
import numpy as np
class Counting:
    observation_version = 1
    def initial_state(self, count):
        return np.zeros(count, int)
    def act_batch(self, observations, masks, turns):
        legal = masks[0].nonzero()[0]
        return legal[turns % len(legal)], turns + 1
class Batched:
    def act_batch(self, observations, masks):
        return masks.argmax(1)
"""


def own_agent(code, name):
    Path("mine.py").write_text(code)
    return lasting_source(f"mine.py:{name}")


@pytest.mark.parametrize(
    ("rules", "players"),
    [
        ("threes-skip,strict-king,plus-minus-ten", 4),
        (Rules(limit=400, hand_size=8), 4),
        ("taiwan", 8),
        ("play-on,jokers,spade-king,rotating-lead", 6),
    ],
)
def test_the_table_agrees_with_the_engine_at_every_turn(rules, players):
    controller = deal(2, ["hoarder"] * (players - 1), rules)
    controller.saved = None
    while controller.phase is not Phase.GAME_OVER:
        table = controller.table
        hidden = set(range(1, players)) - set(table.stuck)
        assert all(card is None for seat in hidden for card in table.hands[seat])
        if controller.phase is Phase.YOUR_TURN:
            view = controller.view()
            assert (table.total, table.lives, table.hands[0]) == (
                view.total,
                view.lives,
                view.hand,
            )
            assert table.plays == view.history
            escapes = (view.rules.deck, view.hand, view.pile)
            deck, held, pile = (sum(map(view.rules.is_escape, cards)) for cards in escapes)
            assert sum(left for left, _ in table.unseen_escapes().values()) == deck - held - pile
        advance(controller)


def test_your_game_is_over_as_soon_as_you_are_out_and_the_rest_can_be_watched():
    games = (play_until(deal(seed, ["hard"] * 3, SHORT)) for seed in range(20))
    controller = next(game for game in games if game.can_watch_on)
    place = 1 + sum(map(bool, controller.table.lives))
    assert re.fullmatch(rf"You are out of lives, {place}.. of 4\.", controller.log[-1].words)
    before = load_record(DataFolder())
    controller.watch_on()
    play_until(controller)
    assert re.fullmatch(rf"\w+ wins with .* You are {place}.. of 4\.", controller.log[-1].words)
    *_, game = after = load_record(DataFolder())
    assert (len(after), game.outcome, game.place) == (len(before), "lost", place)
    assert Replay.load(game.replay).winner is not None


def test_each_life_lost_in_one_move_is_told_in_order():
    games = (deal(seed, ["greedy"] * 6, "play-on", watch=True) for seed in range(20))
    controller = next(
        game
        for game in (play_until(game, lambda g: len(g.table.just_stuck) > 1) for game in games)
        if game.phase is Phase.COMPUTER_TURN
    )
    table, move = controller.table, moves_made(controller)[-1]
    assert [line.words for line in controller.log[-len(move.lost_lives) :]] == [
        f"{table.names[seat]} is stuck at {move.total} with {' '.join(map(face, cards))}. "
        f"{table.names[seat]} loses a life and sits out: {table.lives[seat]} left."
        for seat, cards in zip(move.lost_lives, move.shown, strict=True)
    ]
    assert loss_summary(table)[0].endswith(f"are stuck at {move.total}.")


def test_a_rotating_lead_is_told():
    controller = play_until(deal(seed_dealing("2", 3), ["easy"] * 2, "rotating-lead"))
    deals = [line.words for line in controller.log if line.kind == "deal"]
    assert deals[:2] == ["Hand 1. You lead.", "Hand 2. The lead passes to West."]


def test_a_play_out_of_turn_is_refused():
    controller = deal(seed_dealing("2 3"))
    choice = first_choice(controller)
    controller.play(choice)
    with pytest.raises(NinetyNineError):
        controller.play(choice)
    assert len(moves_made(controller)) == 1


@pytest.mark.parametrize("computer", ["easy", "search", "Agent", "shared", "Counting", "Batched"])
def test_a_game_resumed_again_and_again_is_the_game_that_was_never_left(computer):
    if computer not in ("easy", "search"):
        computer = own_agent(FORGETFUL_IF_SHARED, computer)
    whole = play_until(deal(4, [computer] * 2, SHORT))
    controller = deal(4, [computer] * 2, SHORT)
    while controller.phase is not Phase.GAME_OVER:
        controller.leave()
        host = Host(DataFolder())
        for saved in saved_games(host.folder):
            before, controller = controller.table, resume(saved)
            assert controller.table == before
        if controller.phase is Phase.HAND_OVER:
            controller.next_hand()
        advance(controller)
    assert controller.log == whole.log
    assert not any(line.kind == "trouble" for line in whole.log)


@pytest.mark.parametrize(
    ("body", "why"),
    [
        ("1 / 0", "raised ZeroDivisionError"),
        ("__import__('sys').exit(3)", "raised SystemExit"),
        ("'king'", "returned 'king', which is not an action"),
        ("min(set(range(14)) - set(view.legal_actions))", "which is not legal here"),
    ],
)
def test_an_agent_that_fails_is_named_and_the_game_goes_on(body, why):
    controller = play_until(deal(1, [own_agent(f"act = lambda view: {body}", "act")], SHORT))
    trouble = next(line.words for line in controller.log if line.kind == "trouble")
    assert trouble.startswith("mine.py:act")
    assert why in trouble
    assert controller.replay().winner is not None
    assert load_record(DataFolder())[0].opponents == ("mine.py:act (with a stand-in)",)


def test_an_agent_with_state_keeps_it_for_each_seat_and_reads_version_1():
    controller = deal(1, [own_agent(FORGETFUL_IF_SHARED, "Counting")] * 6, "taiwan", watch=True)
    replay, turns = play_until(controller).replay(), [0] * 6
    for move, game in zip(replay.moves, replay.positions(), strict=False):
        assert move.action == game.legal_actions[turns[move.seat] % len(game.legal_actions)]
        turns[move.seat] += 1


def test_a_reader_of_version_0_is_refused_where_that_cannot_describe_the_game():
    with pytest.raises(NinetyNineError, match=r"mine.py:Batched reads version 0.*jokers"):
        deal(1, [own_agent(FORGETFUL_IF_SHARED, "Batched")], "jokers")


def test_a_saved_game_whose_agent_is_gone_is_refused_and_kept():
    controller = deal(seed_dealing("2"), [own_agent(FORGETFUL_IF_SHARED, "Agent")])
    advance(controller)
    controller.leave()
    Path("mine.py").rename("away.py")
    host = Host(DataFolder())
    with pytest.raises(NinetyNineError, match=r"is kept.*mine\.py"):
        resume(*saved_games(host.folder))
    Path("away.py").rename("mine.py")
    assert resume(*saved_games(host.folder)).table.total == 2


def test_a_hint_does_not_change_with_the_hidden_cards():
    deck = list(Rules().deck)[::-1]
    deck[1], deck[2], deck[20], deck[51] = deck[20], deck[51], deck[1], deck[2]
    games = (
        Game(seed=seed, first_player=0, deck=deck[:3] + rest)
        for seed, rest in enumerate((deck[3:], deck[:2:-1]))
    )
    one, other = (hint_for(game.view(0), deal(1).seats) for game in games)
    assert one == other
    assert [chance.choice.label for chance in one.chances].count("") == 2  # and the Ace twice
    assert len(one.chances) == 4


def write_code(file, version):
    Path(file).write_text(f"def act(view):\n    return view.legal_actions[-{version}]\n")


def write_weights(file, version):
    champion = load_agent("champion").policy
    *layers, (weight, bias) = champion.layers
    save_policy(Policy([*layers, (weight * (1 - 2 * version), bias)], Rules()), file)


@pytest.mark.parametrize(
    ("source", "write"), [("own.py:act", write_code), ("own.safetensors", write_weights)]
)
def test_a_new_game_reads_an_agents_file_again_and_a_saved_one_waits_for_its_own(source, write):
    file, host = source.partition(":")[0], Host(DataFolder())
    write(file, 0)
    first = deal(seed_dealing("2"), [source])
    advance(first)
    first.leave()
    (saved,) = saved_games(host.folder)
    write(file, 1)
    second = deal(seed_dealing("2"), [source])
    advance(second)
    assert second.think() != first.think()
    with pytest.raises(NinetyNineError, match="has changed since the game was saved"):
        resume(saved)
    write(file, 0)
    assert resume(saved).think() == first.think()
