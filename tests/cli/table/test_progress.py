import json
import re
import shutil
from datetime import date, datetime
from pathlib import Path

import pytest

from ninetynine_agents.bots.catalog import LEVELS
from ninetynine_cli.session.data_folder import DataFolder
from ninetynine_cli.session.record import FinishedGame, load_record, promotion, winning_streaks
from support.table import SHORT, deal, play_until, seed_dealing

SAMPLE = Path(__file__).parents[2] / "samples" / "data-folder-v1"


def games(letters, opponents=("easy",)):
    outcomes = {"W": "won", "L": "lost", "G": "given up"}
    return [
        FinishedGame(opponents, "standard", outcomes[letter], None, datetime.now(), Path())
        for letter in letters
    ]


@pytest.mark.parametrize(
    ("letters", "streaks"), [("", (0, 0)), ("WWWLW", (1, 3)), ("WWG", (0, 2)), ("LWW", (2, 2))]
)
def test_a_streak_is_wins_in_a_row(letters, streaks):
    assert winning_streaks(games(letters)) == streaks


@pytest.mark.parametrize(
    ("played", "level"),
    [
        (games("WWW"), "medium"),
        (games("WLLWW"), "medium"),
        (games("WW"), None),
        (games("WWLLLW"), None),
        (games("WWWL"), None),
        (games("WW") + games("W", ("hard",)), None),
        (games("WLW", ("medium",) * 3), "hard"),
        (games("WWW", LEVELS[-1:]), None),
        (games("WWW", ("easy", "hard")), None),
    ],
)
def test_the_next_level_is_earned_by_recent_wins_at_one_level(played, level):
    earned = promotion(played)
    assert (earned and earned.level) == level


def test_stats_give_counts_places_streaks_and_dates(command):
    assert "no game yet" in command("stats").out
    wins = "".join("LW"[play_until(deal(seed, ["easy"], SHORT)).won] for seed in range(5))
    won, best = wins.count("W"), max(map(len, wins.split("L")))
    play_until(deal(0, ["hard", "easy"], SHORT), lambda game: game.you_have_played).give_up()
    deal(seed_dealing("2"), ["medium"]).give_up()  # before any card: not counted
    said = command("stats", "--latest", 6).out
    rows = [" ".join(row.split()) for row in said.splitlines()]
    assert f"easy house rules 2 5 {won} {5 - won} 0 {20 * won}% {2 - won / 5:.1f} {best}" in rows
    assert "easy + hard house rules 3 1 0 0 1 0% - 0" in rows
    assert f"Wins in a row: 0 now, {best} at best." in said
    assert "medium" not in said
    places = re.findall(rf"{date.today()} \d\d:\d\d  (?:won|lost), (\d).. of 2, against easy", said)
    assert places == ["21"[letter == "W"] for letter in wins[::-1]]


def test_a_result_from_the_first_release_gets_its_date_and_place(data):
    shutil.copytree(SAMPLE, data)
    lost = next(
        game
        for game in (play_until(deal(seed, ["hard"] * 3, SHORT)) for seed in range(20))
        if game.can_watch_on
    )
    record = data / "record" / lost.saved.replay_path.name
    old = {"opponents": ["hard"] * 3, "rules": "x", "outcome": "lost"}
    record.write_text(json.dumps({"format": "ninetynine-result", "version": 1} | old))
    by_rules = {game.rules: game for game in load_record(DataFolder())}
    assert (by_rules["mini"].place, f"{by_rules['mini'].ended:%F %R}") == (1, "2026-12-25 10:54")
    assert by_rules["x"].place == 1 + sum(map(bool, lost.table.lives)) > 2
