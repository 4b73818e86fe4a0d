"""Draw table.svg, the picture of the table: python docs/images/table_picture.py [FILE]"""

import asyncio
import os
import re
import sys
import tempfile
from pathlib import Path

from ninetynine_agents import load_agent
from ninetynine_cli.session.controller import Controller, Host, Phase
from ninetynine_cli.session.data_folder import DataFolder
from ninetynine_cli.session.setup import Setup
from ninetynine_cli.tui.app import NinetyNineApp
from ninetynine_cli.tui.play_screen import PlayScreen

SIZE = 104, 33
SETUP = Setup(("hard",) * 3)


def is_tense(controller: Controller) -> bool:
    """Lives are gone but nobody is out, the total is high and one card is dead."""
    table, view = controller.table, controller.view()
    live = {choice.card.rank for choice in controller.choices}
    different = len({card.rank for card in view.hand}) == 3
    return (
        table.hand_number > 2
        and all(table.lives)
        and len(table.drawn) == len(table.names)
        and 90 <= view.total < 99
        and len(live) == 2
        and different
    )


def tense_game(host: Host) -> Controller:
    while True:
        controller = host.deal(SETUP)
        controller.saved = None  # nothing need be saved
        while controller.phase is not Phase.GAME_OVER:
            if controller.phase is Phase.HAND_OVER:
                controller.next_hand()
            elif controller.phase is Phase.COMPUTER_TURN:
                controller.play_computer(controller.think())
            elif is_tense(controller):
                return controller
            else:
                action = load_agent("tactician").act(controller.view())
                controller.play(next(own for own in controller.choices if own.action == action))


async def picture(host: Host) -> str:
    screen = PlayScreen(host, tense_game(host), counter=True)
    app = NinetyNineApp(screen)
    async with app.run_test(size=SIZE) as pilot:
        while not screen.game.turn.legal:
            await pilot.pause()
        await pilot.press("h")
        await app.workers.wait_for_complete()
        await pilot.pause()
        svg = app.export_screenshot(title="ninetynine play")
    # A page cannot fetch fonts for an image, so name ones that computers have.
    svg = re.sub(r"@font-face \{.*?\}", "", svg, flags=re.DOTALL)
    svg = svg.replace("<svg ", '<svg xml:space="preserve" ', 1).replace(
        "font-size: 20px", "font-size: 20.27px"
    )
    return svg.replace("Fira Code,", "DejaVu Sans Mono, Menlo, Consolas,")


if __name__ == "__main__":
    os.environ.pop("NO_COLOR", None)
    target = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).with_name("table.svg")
    with tempfile.TemporaryDirectory() as scratch:
        drawn = asyncio.run(picture(Host(DataFolder(Path(scratch)), seed=99)))
    target.write_text(drawn, encoding="utf-8")
