"""The real program, in a real terminal, through a whole game of two people and a bot."""

import contextlib
import os
import re
import select
import subprocess
import sys
import time
from pathlib import Path

import pyte
import pytest

from ninetynine_cli.session.controller import Phase
from ninetynine_env.games.choices import face
from support.table import advance, deal

pytestmark = pytest.mark.skipif(os.name == "nt", reason="it needs a POSIX terminal")
SEED, PEOPLE = 5, ("Ann", "Ben")
FLAGS = "--humans", "Ann,Ben", "--computer", "medium", "--rules", "short.toml", "--speed", "instant"
CARD = re.compile(r"(?:10|[2-9AJQK])[♠♥♦♣]")
ENTER_ALTERNATE, LEAVE_ALTERNATE = "\x1b[?1049h", "\x1b[?1049l"


class Terminal:
    def __init__(self, descriptor):
        self.descriptor, self.written = descriptor, b""
        self.screen = pyte.Screen(80, 24)
        self.stream = pyte.ByteStream(self.screen)

    @property
    def text(self):
        return "\n".join(self.screen.display)

    def press(self, keys, awaited, quiet=0.5):
        """Every card on the screen at any moment, until these words show and all is still."""
        os.write(self.descriptor, keys.encode())
        cards, deadline = set(), time.monotonic() + 240  # a cold start compiles
        while select.select([self.descriptor], [], [], quiet)[0] or not re.search(
            awaited, self.text
        ):
            assert time.monotonic() < deadline, self.text
            if select.select([self.descriptor], [], [], 0)[0]:
                self.written += (read := os.read(self.descriptor, 65536))
                self.stream.feed(read)
                cards |= {*CARD.findall(self.text)}
        return cards | {*CARD.findall(self.text)}


@contextlib.contextmanager
def running(*arguments):
    import termios

    ours, theirs = os.openpty()
    termios.tcsetwinsize(theirs, (24, 80))
    program = "import os; os.login_tty(0); from ninetynine_cli.main import main; main()"
    settings = os.environ | {
        "TERM": "xterm-256color",
        "COLUMNS": "80",
        "LINES": "24",
        "PYTHONUTF8": "1",
    }
    line = [sys.executable, "-c", program, *map(str, arguments)]
    with subprocess.Popen(
        line, stdin=theirs, stdout=theirs, stderr=theirs, env=settings
    ) as process:
        try:
            yield Terminal(ours)
        finally:
            process.kill()
            os.close(ours)
            os.close(theirs)


class Twin:
    """The same game in this process, which knows every card."""

    def __init__(self):
        Path("short.toml").write_text("limit = 35\nlives = 1\n[cards]\nA = 1\n")
        self.game = deal(SEED, ["medium"], "short.toml", humans=PEOPLE)
        self.game.saved = None
        self.let_the_bot_play()

    def let_the_bot_play(self):
        while self.game.phase is Phase.COMPUTER_TURN:
            advance(self.game)

    def step(self):
        advance(self.game)
        self.let_the_bot_play()

    @property
    def public(self):
        moves = self.game.replay().moves
        return {face(card) for move in moves for card in (move.card, *sum(move.shown, ()))}

    @property
    def own(self):
        """The cards of the person who has the keyboard and has said so."""
        return {*map(face, self.game.view().hand)} if self.game.choices else set()

    @property
    def name(self):
        return PEOPLE[self.game.seat]


def test_the_full_screen_never_shows_another_persons_card():
    twin, shown_to = Twin(), set()
    prompts = {
        Phase.COVERED: "Pass the keyboard to {}",
        Phase.YOUR_TURN: "Your turn, {}",
        Phase.HAND_OVER: "Next hand",
        Phase.GAME_OVER: "Rematch",
    }
    with running("play", *FLAGS, "--seed", SEED) as terminal:
        assert terminal.press("", prompts[twin.game.phase].format(twin.name)) <= twin.public
        while twin.game.phase is not Phase.GAME_OVER:
            before, keys = twin.own, "\r"
            if twin.game.phase is Phase.YOUR_TURN:
                if twin.name not in shown_to:
                    assert terminal.press("h", "Best") <= twin.public | before
                assert before <= {*CARD.findall(terminal.text)}
                shown_to.add(twin.name)
                card = twin.game.choices[0].card
                assert [own.rank for own in twin.game.view().hand].count(card.rank) == 1, (
                    "another seed"
                )
                keys = {"10": "t", "Q": "q\r"}.get(card.rank, card.rank)
                if card.rank == "Q":
                    assert terminal.press("q", "Play the Queen") <= twin.public | before
                    keys = "\r"
            elif twin.game.phase is Phase.COVERED:
                assert terminal.press("h", "Pass the") <= twin.public
                assert ("Since your last turn" in terminal.text) == (twin.name in shown_to)
            twin.step()
            mine = {*map(face, twin.game.table.hands[twin.game.seat])}
            seen = terminal.press(keys, prompts[twin.game.phase].format(twin.name))
            assert seen <= twin.public | before | mine
            assert {*CARD.findall(terminal.text)} <= twin.public | mine
    assert shown_to == {*PEOPLE}
    assert len(twin.game.replay().moves) > 7


def test_line_by_line_a_hand_is_only_ever_on_its_owners_alternate_screen():
    twin, hands = Twin(), []
    with running("play", "--plain", *FLAGS, "--seed", SEED) as terminal:
        keys = ""
        while twin.game.phase is not Phase.GAME_OVER:
            if twin.game.phase is Phase.COVERED:
                terminal.press(keys, rf"{twin.name}, press Enter.*looking:\s*$")
                keys = "\n"
            elif twin.game.phase is Phase.YOUR_TURN:
                terminal.press(keys, r"Your play:\s*$", 0.2)
                hands.append((twin.own, twin.public))
                keys = f"{twin.game.choices[0].card}\n"
                keys += "\n" * (len(hands) == 1)  # pressed twice, which must show nobody's cards
            twin.step()
        terminal.press(keys, "What next")
    first, *rest = terminal.written.decode().split(ENTER_ALTERNATE)
    private, public = zip(*(own.split(LEAVE_ALTERNATE) for own in rest), strict=True)
    assert "hand:" not in first + "".join(public)
    for text, (own, known), before in zip(private, hands, (first, *public), strict=False):
        assert own <= {*CARD.findall(text)} <= own | known
        assert {*CARD.findall(before)} <= known
    assert len(private) == len(hands) > 4


def test_by_itself_the_command_deals_a_game(command):
    with running() as terminal:
        assert len(terminal.press("", "Your turn")) >= 3
    outcome = command()
    assert "Usage" in outcome.out + outcome.err
