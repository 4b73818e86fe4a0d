from pathlib import Path

import pytest

from ninetynine_cli.session.controller import Host
from ninetynine_cli.session.data_folder import DataFolder
from ninetynine_cli.session.house_rules import USUAL_EFFECTS, Draft, card_names, name_and_path
from ninetynine_cli.session.record import load_record
from ninetynine_cli.session.saves import saved_games
from ninetynine_cli.session.setup import SPEEDS
from ninetynine_cli.tui.rules_dialog import HOUSE_RULES
from ninetynine_env import NinetyNineError, Rules
from ninetynine_env.rules.presets import PRESETS
from support.table import advance, asynchronous, at_table, deal, seed_dealing


async def tick(visit, preset):
    visit.app.screen.query_one("SelectionList").toggle(preset)
    await visit.pilot.pause()


@asynchronous
async def test_the_rules_dialog_offers_house_rules_sets_lives_and_stays_put_on_an_error():
    async with at_table(deal(seed_dealing("2"), ["expert"])) as visit:
        await visit.click("#rules")
        await visit.sees("Use these rules")
        text = visit.text
        assert all(name in text for name in HOUSE_RULES)
        assert "mini" not in text
        places = [widget.region for widget in visit.app.screen.query("*")]
        await tick(visit, "strict-king")
        await tick(visit, "nines-high")
        assert "contradict" in visit.text_of("#verdict")
        assert [widget.region for widget in visit.app.screen.query("*")] == places
        await tick(visit, "nines-high")
        await visit.click("#lives")
        await visit.press("5", "enter")
        await visit.sees("Rules: strict-king, 5 lives")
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
        assert "Untick jokers" in visit.text_of("#verdict")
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
        await visit.sees("Rules: ours.toml")
        Path("ours.toml").write_text("limit = 60")
        await visit.click("#new-game")
        await visit.answer("#yes")
        assert visit.controller.setup.rules == Rules(limit=60, lives=5)
    Path("ours.toml").write_text("limit = 70")
    assert DataFolder().settings().rules_file.read() == Rules(limit=70, lives=5)


@pytest.mark.parametrize("typed", ["0", "x", "-1", "2.5", "9999"])
def test_a_number_of_lives_that_cannot_be_is_refused(typed):
    with pytest.raises(NinetyNineError, match="ives"):
        Draft(Rules(), numbers={"lives": typed}).result()


@asynchronous
async def test_cards_are_changed_with_mistakes_shown_and_saved_without_replacing_unasked(command):
    Path("our-way.toml").write_text("precious")
    async with at_table(deal(seed_dealing("2")), "slow") as visit:
        await visit.click("#rules")
        await visit.sees("Save and use")
        await visit.click("#card")
        await visit.press("7", "enter", "tab", *"skp")
        assert "Did you mean 'skip'?" in visit.text_of("#verdict")
        await visit.press("left", "i", "enter", "enter", "K", "enter", "tab", "tab", "enter")
        await visit.press(*"doub", "enter")
        await visit.click("#hand_size")
        await visit.press(*"40")
        assert "hand_size" in visit.text_of("#verdict")
        await visit.press("backspace")
        await visit.click("#limit")
        await visit.press(*"60")
        assert "card 7: +0, skips the next player, not +7" in visit.text_of("#verdict")
        await visit.click("#name")
        await visit.press(*"Our way!", "enter")
        await visit.sees("There is already")
        await visit.press("enter")
        assert Path("our-way.toml").read_text() == "precious"
        await visit.click("#save")
        await visit.sees("There is already")
        await visit.click("#yes")
        await visit.sees("Rules: Our way!")
        meant = {"limit": 60, "hand_size": 4, "cards": {"7": "skip", "K": "double"}}
        assert visit.controller.setup.rules == Rules.from_dict(meant) == Rules.load("our-way.toml")
    assert command("match", "random", "greedy", "--rules", "our-way.toml", "--games", 2).code == 0


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("is_listed", [True, False])
def test_a_saved_file_holds_the_rules_that_were_shown(preset, is_listed):
    base = Rules.load(preset)
    cards = {card_names(base)[0]: "+1 skip", "joker": "pass"}
    draft = Draft(base, (preset,) * is_listed, None, {"lives": " 2"}, cards)
    assert draft.save("ours").read() == draft.result()[0] != base
    assert Draft(base, (preset,) * is_listed).save("same").read() == base


def test_every_effect_on_offer_can_be_used():
    assert all(Draft(Rules(), cards={"7": own}).result()[0] != Rules() for own in USUAL_EFFECTS)


def test_a_name_for_rules_never_leaves_the_folder():
    assert name_and_path(" ../[red]Mum's.TOML") == ("../[red]Mum's", Path.cwd() / "red-mums.toml")
    for name in "", "...", "x" * 61, "Standard":
        with pytest.raises(NinetyNineError, match="name"):
            name_and_path(name)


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
