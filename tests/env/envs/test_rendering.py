import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import ninetynine_env
from ninetynine_env import Game, Rules
from ninetynine_env.rendering import render
from ninetynine_env.rendering.picture import as_picture
from ninetynine_env.rendering.table import TableState
from ninetynine_env.rules.cards import JOKER
from support.playing import aec_trace, deck_with, single, single_trace, vector

KING = 13
DEAL = {"first_player": 0, "deck": deck_with("KS 4S 5S", "2H 9H 5H", "QD")}


def dealt(env, options=DEAL):
    env.reset(seed=1, options=options)
    return env


def test_text_shows_the_total_the_turn_and_the_cards_that_cannot_be_played():
    env = dealt(ninetynine_env.env(render_mode="ansi"))
    env.step(KING)
    assert env.render().splitlines() == [
        "Total 99 of 99, clockwise, 45 in the stock",
        "  player_0  lives 3  QD 4S 5S",
        "> player_1  lives 3  (2H) 9H (5H)",
        "Pile: KS",
        "player_0 played K.",
    ]


def test_text_tells_how_a_hand_and_a_game_ended():
    trap = {"first_player": 0, "deck": deck_with("KS 4S 5S", "2H 3H 5H")}
    for lives, news in [
        (2, "player_1 lost a life holding 2H 3H 5H."),
        (1, "player_1 went out holding 2H 3H 5H. player_0 wins."),
    ]:
        env = dealt(ninetynine_env.env(rules=Rules(lives=lives), render_mode="ansi"), trap)
        env.step(KING)
        assert env.render().endswith(news)


def test_text_shows_jokers_suits_targets_and_who_sits_out():
    rules = Rules.from_dict({"presets": "jokers,play-on,spade-king", "cards": {"5": "choose"}})
    top = "5S 2S 3S", "joker KH 4S", "KS 2D 3D", "2H 3H 6H", "2C 3C 6C", "9S QD"
    deck = deck_with(*top, rules=rules)
    deck += ["joker"] * (54 - len(deck))
    env = dealt(ninetynine_env.env(5, rules, render_mode="ansi"), DEAL | {"deck": deck})
    env.step(env.rules.actions_of("5")[1])
    assert env.render().endswith("player_0 played 5 to the 2nd player, player_2.")
    env.step(env.rules.actions_of("KS")[0])
    env.step(env.rules.actions_of("9")[0])
    assert env.render().splitlines()[2:6] == [
        "> player_1  lives 3  joker (KH) 4S",
        "  player_2  lives 3  QD 2D 3D",
        "  player_3  lives 2  sitting out",
        "  player_4  lives 2  sitting out",
    ]
    game = env.replay().positions()
    assert render("ansi", list(game)[2].view(0), "abcde").endswith("d and e each lost a life.")


@pytest.mark.parametrize("players", [5, 6, 7, 8])
def test_each_seats_cards_are_drawn_in_a_place_of_their_own(players):
    table = TableState.of(Game(players, "taiwan,jokers", seed=1).view(0), "abcdefgh"[:players])
    whole, changes = as_picture(table, ""), []
    for seat in range(players):
        hands = list(table.hands)
        hands[seat] = (JOKER,) * 5
        changes.append((as_picture(replace(table, hands=tuple(hands)), "") != whole).any(-1))
    assert min(map(np.sum, changes)) > 1_000
    assert np.sum(changes, 0).max() == 1


def test_a_learner_sees_no_cards_at_a_seat_that_sits_out():
    env = dealt(single(version=1, num_players=8, rules="play-on", render_mode="ansi"), None)
    while not env.view().losses:
        single_trace(env, 1)
    assert env.render().count("sitting out") == len(env.view().losses)
    assert env.render().count("?? ?? ??") == len(env.view().in_hand) - 1


@pytest.mark.parametrize("make", [ninetynine_env.env, ninetynine_env.parallel_env, single])
def test_human_mode_prints_the_table_unasked(make, capsys):
    dealt(make(render_mode="human"))
    assert capsys.readouterr().out == dealt(make(render_mode="ansi")).render() + "\n\n"


@pytest.mark.parametrize("mode", ["ansi", "rgb_array"])
def test_a_learner_is_shown_no_hidden_card_and_a_spectator_all(mode):
    other = {"first_player": 0, "deck": deck_with("KS 4S 5S", "AC 10C KC")}
    for make, same in (single, True), (ninetynine_env.env, False):
        frames = [dealt(make(render_mode=mode), options).render() for options in (DEAL, other)]
        assert np.array_equal(*frames) is same


@pytest.mark.parametrize(
    "rules",
    ["mini", Rules(hand_size=8, lives=9, limit=9999, max_moves=5), Rules(lives=1, limit=12)],
)
def test_every_move_changes_the_picture_but_not_its_size(rules):
    env = dealt(ninetynine_env.env(4, rules, render_mode="rgb_array"), None)
    frames = [env.render()]
    while not (env.last()[2] or env.last()[3]):
        aec_trace(env, 1)
        frames.append(env.render())
    assert {frame.shape for frame in frames} == {(608, 928, 3)}
    assert len({frame.tobytes() for frame in frames}) == len(frames) > 1


def test_an_agents_name_is_shown_as_short_plain_text():
    class Loud:
        name = "x" * 500 + "\x1b[2J\n♠"

        def act(self, view):
            return view.legal_actions[0]

    env = dealt(single(opponents=[Loud()], render_mode="ansi"))
    single_trace(env, 1)
    assert all(line.isprintable() and len(line) < 60 for line in env.render().split("\n"))
    assert dealt(single(opponents=[Loud()], render_mode="rgb_array")).render().any()


def test_a_vector_environment_renders_each_game_as_the_single_one_does():
    envs = dealt(vector(2, render_mode="ansi"), None)
    frames = envs.render()
    assert frames[0] == dealt(single(render_mode="ansi"), None).render() != frames[1]


def test_rendering_with_no_mode_says_how_to_get_one():
    with pytest.warns(UserWarning, match="render_mode: ansi, human, rgb_array"):
        assert dealt(ninetynine_env.env()).render() is None


def test_importing_the_package_loads_no_drawing_or_training_library():
    script = "import sys, ninetynine_env; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"PIL", "pygame", "torch", "ninetynine_agents"} & set(loaded)
