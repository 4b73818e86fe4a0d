import io
import sys

import pytest

from ninetynine_agents.bots import catalog
from ninetynine_agents.search import verdict
from ninetynine_agents.search.action_elimination import Effort
from ninetynine_cli.commands import play


@pytest.fixture(autouse=True)
def data(tmp_path, monkeypatch):
    """An empty data folder, and a current folder with no runs."""
    monkeypatch.setenv("NINETYNINE_DATA_DIR", str(tmp_path / "data"))
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.chdir(tmp_path)
    return tmp_path / "data"


@pytest.fixture(autouse=True)
def quick_thinking(request, monkeypatch):
    """Only the review's own tests need verdicts that are precise."""
    if not request.module.__name__.endswith("test_review"):
        quickly = Effort(work=0, doubt=1, most=8)
        monkeypatch.setattr(verdict, "TO_ADVISE", quickly)
        monkeypatch.setattr(catalog, "TO_PLAY", quickly)


@pytest.fixture
def typing(command, monkeypatch):
    """Run `ninetynine play --plain` on typed text, piped or as if from a keyboard."""

    def run(text, *flags, keyboard=False):
        typed = text if isinstance(text, bytes) else text.encode()
        monkeypatch.setattr(
            sys, "stdin", io.TextIOWrapper(io.BytesIO(typed), "utf-8", newline="\n")
        )
        monkeypatch.setattr(play, "has_keyboard", lambda: keyboard)
        return command("play", "--plain", "--speed", "instant", *flags)

    return run
