"""Games with known cards, and a full-screen table to drive, for the tests in tests/cli/table."""

import asyncio
import contextlib
import functools
import itertools

from textual import events

from ninetynine_cli.session.controller import Host, Phase
from ninetynine_cli.session.data_folder import DataFolder
from ninetynine_cli.session.setup import Setup
from ninetynine_cli.tui.app import NinetyNineApp
from ninetynine_cli.tui.felt import Felt
from ninetynine_cli.tui.game_view import GETTING_READY
from ninetynine_cli.tui.play_screen import PlayScreen
from ninetynine_env import Game, Rules

SHORT = Rules(limit=21, lives=2)  # whole games in a few plays


@functools.cache
def seed_dealing(ranks, players=2, rules="standard"):
    """A seed at which you lead with these ranks, such as "A K", first in your hand."""
    for seed in itertools.count():
        game = Game(players, rules, seed)
        if game.to_play == 0 and all(
            card.rank == rank for card, rank in zip(game.hands[0], ranks.split(), strict=False)
        ):
            return seed
    return None


def deal(seed, computers=("medium",), rules="standard", watch=False, humans=()):
    setup = Setup(tuple(computers), Rules.load(rules), watch, humans=tuple(humans))
    return Host(DataFolder(), seed).deal(setup)


def first_choice(controller):
    return controller.choices[0]


def advance(controller):
    """One step, in which you play your first legal card."""
    if controller.phase is Phase.YOUR_TURN:
        controller.play(first_choice(controller))
    elif controller.phase is Phase.COMPUTER_TURN:
        controller.play_computer(controller.think())
    elif controller.phase is Phase.COVERED:
        controller.uncover()
    else:
        controller.next_hand()


def play_until(controller, done=lambda controller: False):
    while controller.phase is not Phase.GAME_OVER and not done(controller):
        advance(controller)
    return controller


def moves_made(controller):
    return controller.replay().moves


def asynchronous(test):
    @functools.wraps(test)
    def run(*arguments, **fixtures):
        asyncio.run(test(*arguments, **fixtures))

    return run


class Visit:
    """A running app, seen as a player sees it."""

    def __init__(self, pilot, screen):
        self.pilot, self.app, self.screen = pilot, pilot.app, screen
        self.press, self.click = pilot.press, pilot.click

    @property
    def controller(self):
        return self.screen.controller

    @property
    def text(self):
        # A private part: Textual has no public text of a screen.
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())  # noqa: SLF001

    def region_of(self, part):
        """A selector's widget, or a part of the felt: "card 0", "seat 1" or "pile"."""
        kind, _, number = part.partition(" ")
        if kind not in ("card", "seat", "pile"):
            return self.app.screen.query_one(part).content_region
        felt = self.app.screen.query_one(Felt)
        region = getattr(felt.places, kind + "s")[int(number)] if number else felt.places.pile
        return region.grow((0, 0, kind == "card", 0)).translate(felt.region.offset)

    def text_of(self, part):
        """The words in one part of the screen, whatever its line breaks."""
        box = self.region_of(part)
        rows = self.text.splitlines()[box.y : box.bottom]
        return " ".join(" ".join(row[box.x : box.right] for row in rows).split())

    async def click_on(self, part, times=1):
        await self.click(offset=self.region_of(part).translate((1, 1)).offset, times=times)

    async def burst(self, *keys):
        """Keys that arrive together, as when they are pasted or the connection lags."""
        for key in keys:
            self.app.post_message(events.Key(key, key if len(key) == 1 else None))
        await asyncio.sleep(0.1)
        await self.pilot.pause()

    async def until(self, condition):
        async with asyncio.timeout(90):  # a cold start compiles
            while not condition():
                await asyncio.sleep(0.02)
        await self.pilot.pause()

    async def sees(self, words):
        await self.until(lambda: words in self.text)

    async def answer(self, button):
        await self.until(
            lambda: self.app.screen is not self.screen and self.app.screen.query(button)
        )
        await self.click(button)
        await self.until(lambda: all(each.node is not self.screen for each in self.app.workers))
        await self.until(lambda: self.screen.game.has_focus)

    async def begin(self, controller):
        """Another game at the same table, which is much quicker than another app."""
        self.screen.game.begin(controller)
        await self.pilot.pause()

    async def bots_done(self):
        await self.until(lambda: self.controller.phase is not Phase.COMPUTER_TURN)


@contextlib.asynccontextmanager
async def visiting(screen, size=(80, 24)):
    async with NinetyNineApp(screen).run_test(size=size, notifications=True) as pilot:
        await pilot.pause()
        yield Visit(pilot, screen)
        pilot.app.workers.cancel_all()  # as quitting does


@contextlib.asynccontextmanager
async def at_table(controller, speed="instant", size=(80, 24), host=None, offered=()):
    host = host or Host(DataFolder(), 7)
    async with visiting(PlayScreen(host, controller, speed, offered=offered), size) as visit:
        await visit.until(lambda: offered or visit.screen.game.turn.remark != GETTING_READY)
        yield visit
