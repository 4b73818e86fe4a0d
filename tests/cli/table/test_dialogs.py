from pathlib import Path

import pytest

from ninetynine_cli.session.controller import Host
from ninetynine_cli.session.data_folder import DataFolder
from ninetynine_cli.session.record import load_record
from ninetynine_cli.session.saves import saved_games
from ninetynine_cli.session.setup import SPEEDS, with_lives
from ninetynine_cli.tui.dialogs import HOUSE_RULES, typed_lives
from ninetynine_env import NinetyNineError, Rules
from support.table import advance, asynchronous, at_table, deal, seed_dealing


async def tick(visit, preset):
    visit.app.screen.query_one("SelectionList").toggle(preset)
    await visit.pilot.pause()


@asynchronous
async def test_the_rules_dialog_offers_games_first_sets_lives_and_stays_put_on_an_error():
    async with at_table(deal(seed_dealing("2"), ["expert"])) as visit:
        await visit.click("#rules")
        await visit.sees("Use these rules")
        text = visit.text
        assert text.index("taiwan") < text.index("ninety-eight") < text.index("threes-hold")
        assert all(name in text for name in HOUSE_RULES)
        assert "mini" not in text
        places = [widget.region for widget in visit.app.screen.query("*")]
        await tick(visit, "strict-king")
        await tick(visit, "nines-high")
        await visit.click("#use")
        assert "contradict" in visit.text_of("#refusal")
        assert [widget.region for widget in visit.app.screen.query("*")] == places
        await tick(visit, "nines-high")
        await visit.click("#lives")
        await visit.press("5", "enter")
        await visit.answer("#yes")
        assert "Rules: strict-king, 5 lives" in visit.text
        assert "You ♥♥♥♥♥" in visit.text
        await visit.click("#rules")
        await visit.sees("Use these rules")
        assert visit.text_of("#lives") == "5"
        assert visit.app.screen.query_one("SelectionList").selected == ["strict-king"]
    assert DataFolder().settings().rules == Rules.from_dict({"presets": "strict-king", "lives": 5})


@asynchronous
async def test_the_rules_dialog_never_drops_a_file_or_a_tick_unasked():
    Path("ours.toml").write_text("limit = 50")
    first = deal(1, rules="ours.toml")
    async with at_table(first, "slow") as visit:
        await visit.click("#rules")
        await visit.sees("as now: ours.toml")
        await tick(visit, "jokers")
        await visit.click("#use")
        assert "Untick jokers" in visit.text_of("#refusal")
        await tick(visit, "jokers")
        await visit.click("#use")
        await visit.until(lambda: visit.app.screen is visit.screen)
        assert visit.controller is first


@asynchronous
async def test_a_rules_file_chosen_at_the_table_is_read_again_for_each_new_game():
    Path("ours.toml").write_text("limit = 50")
    async with at_table(deal(seed_dealing("2")), "slow") as visit:
        await visit.click("#rules")
        await visit.sees("Use these rules")
        visit.app.screen.query_one("#file").value = "ours.toml"
        visit.app.screen.query_one("#lives").value = "5"
        await visit.click("#use")
        await visit.answer("#yes")
        Path("ours.toml").write_text("limit = 60")
        await visit.click("#new-game")
        await visit.answer("#yes")
        assert visit.controller.setup.rules == Rules(limit=60, lives=5)
    Path("ours.toml").write_text("limit = 70")
    assert DataFolder().settings().rules_file.read() == Rules(limit=70, lives=5)


@pytest.mark.parametrize("typed", ["0", "x", "-1", "2.5", "9999"])
def test_a_number_of_lives_that_cannot_be_is_refused(typed):
    with pytest.raises(NinetyNineError, match="ives"):
        with_lives(Rules(), typed_lives(typed))


@asynchronous
async def test_any_saved_game_can_be_given_up_resumed_or_switched_to(data, monkeypatch):
    monkeypatch.setitem(SPEEDS, "slow", 600)
    for rank in "K72":
        old = deal(seed_dealing(rank))
        advance(old)
        old.leave()
    host = Host(DataFolder())
    async with at_table(deal(1), "slow", host=host, offered=saved_games(host.folder)) as visit:
        await visit.sees("3 unfinished games")
        await visit.click("#give-up")
        await visit.sees("2 unfinished games")
        await visit.press("down", "enter")
        await visit.until(lambda: visit.controller.table.total == 99)
        await visit.press("s")
        await visit.sees("an unfinished game")
        await visit.click("#cancel")
        assert visit.controller.table.total == 99
        await visit.press("s")
        await visit.answer("#resume")
        assert visit.controller.table.total == 7
        assert [saved.content.game().total for saved in saved_games(host.folder)] == [99]
    assert [game.outcome for game in load_record(host.folder)] == ["given up"]
