"""What holds for the command as a whole."""

import io
import os
import re
import shlex
import signal
import subprocess
import sys
import warnings

import pytest
from rich.table import Table
from rich.text import Text

from ninetynine_cli import output
from ninetynine_cli.app import app
from ninetynine_cli.main import main
from ninetynine_cli.output import out, shell_words
from ninetynine_env import NinetyNineError

COMMANDS = [own.name or own.callback.__name__ for own in app.registered_commands]


@pytest.mark.parametrize("name", ["", *COMMANDS])
def test_help_shows_whole_flags_and_no_type_after_a_switch(command, name, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    shown = command(*name.split(), "--help").out
    assert "--help" in shown
    assert not re.search(r"<bool>|--\S+…", shown)


@pytest.mark.parametrize(
    ("typed", "flag"),
    [
        ("advise --hand K,7,A --total 5 --players 99", "--players"),
        ("advise --hand K,7,A --total 5 --samples 0", "--samples"),
        ("match random random --games 0", "--games"),
        ("match random random --seed -1", "--seed"),
        ("arena random greedy --players 99", "--players"),
        ("benchmark random --workers 0", "--workers"),
        ("train --gae-lambda 7", "--gae-lambda"),
        ("train --layers 1,024", "--layers"),
        ("train --algo maskable-ppo --critic-warmup 0.5", "--critic-warmup"),
    ],
)
def test_an_error_names_the_flag_that_was_typed(command, typed, flag):
    assert command(*typed.split()).err.startswith(f"Error: {flag} ")


def test_an_error_advises_only_flags_that_the_command_has(command, tmp_path):
    rules = "--rules", "jacks-zero"
    assert command("match", "champion", "random", *rules).err.endswith(" --allow-other-rules.\n")
    refusal = command("train", "--opponents", "champion", *rules, "--out", tmp_path).err
    assert refusal.endswith("under these rules.\n")


def test_an_error_in_a_recipe_names_its_key_and_not_a_flag(command, tmp_path):
    (tmp_path / "bad.toml").write_text("gae_lambda = 7")
    assert "bad.toml: gae_lambda must" in command("train", "--recipe", tmp_path / "bad.toml").err


def printed(monkeypatch, encoding, *arguments):
    stream = io.TextIOWrapper(io.BytesIO(), encoding, write_through=True)
    monkeypatch.setattr(sys, "stdout", stream)
    monkeypatch.setattr(sys, "stderr", stream)
    with pytest.raises(SystemExit):
        main(list(arguments))
    return stream.buffer.getvalue().decode(encoding)


@pytest.mark.parametrize("encoding", ["cp1252", "cp437", "ascii"])
@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("rules plus-minus-ten", "-10"),
        ("play --plain --watch --speed instant --opponents 1 --rules standard --seed 1", "KS"),
        ("advise --hand K,7,A --total 85 --samples 100", "%"),
        ("arena greedy --games 20", "greedy"),
        ("train --minibatch 100000", "rollout is"),
        ("train --help", "--layers"),
    ],
)
def test_a_legacy_encoding_gets_plain_characters(monkeypatch, encoding, typed, expected):
    text = printed(monkeypatch, encoding, *typed.split())
    assert expected in text
    assert not re.search(r"\?\S|\d\?|\\[ux]", text)


def test_a_name_that_the_encoding_lacks_stays_recognisable(monkeypatch):
    assert r"'Zoe \u4e5d'" in printed(monkeypatch, "ascii", "benchmark", "Zoë 九")


@pytest.mark.parametrize(
    ("word", "shown"),
    [("runs/a", "runs/a"), ("my runs/a&b", '"my runs/a&b"'), ("Zoë's", '"Zoë\'s"'), ("", '""')],
)
def test_a_suggested_word_is_quoted_as_both_sh_and_cmd_read_it(word, shown, monkeypatch):
    assert shlex.split(shell_words(word)) == [word]
    for platform in ("linux", "win32"):
        monkeypatch.setattr(sys, "platform", platform)
        assert shell_words(word) == shown


def test_a_word_that_double_quotes_would_expand_is_quoted_for_the_system(monkeypatch):
    assert shell_words("$HOME") == "'$HOME'"
    monkeypatch.setattr(sys, "platform", "win32")
    assert shell_words("C:\\my runs\\", "%a%") == '"C:\\my runs\\\\" ""^%"a"^%""'


@pytest.mark.skipif(os.name == "nt", reason="it sends POSIX signals")
@pytest.mark.parametrize(
    ("name", "module", "typed"),
    [("SIGINT", "typer", "agents"), ("SIGTERM", "numpy", "agents"), ("SIGINT", "torch", "train")],
)
def test_a_stop_during_imports_is_one_line(name, module, typed, tmp_path):
    program = f"""
import signal, sys
signal.signal(signal.SIGINT, signal.default_int_handler)
def stop(event, details):
    if event == "import" and details[0].startswith("{module}"):
        signal.raise_signal(signal.{name})
sys.addaudithook(stop)
from ninetynine_cli.main import main
main(["{typed}"])
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, cwd=tmp_path)
    assert (done.returncode, done.stderr) == (130, b"Stopped.\n")


@pytest.mark.parametrize("number", [signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)])
def test_sigterm_and_sighup_stop_any_command_as_ctrl_c_does(number, command, monkeypatch):
    if (before := signal.getsignal(number)) == signal.SIG_IGN:
        pytest.skip("it is ignored here, as under nohup")
    stop = lambda *_: signal.raise_signal(number)  # noqa: E731
    monkeypatch.setattr("ninetynine_cli.commands.listings.bot_for_level", stop)
    outcome = command("agents")
    assert (outcome.code, outcome.err) == (130, "Stopped.\n")
    assert signal.getsignal(number) == before


STEERING = "x\x1b[2J\x9b\x07"


@pytest.mark.parametrize(
    "arguments",
    ["rules {}.toml", "replay {}", "match {}.safetensors novice", "train --recipe {}.toml", "{}"],
)
def test_an_escape_character_in_a_path_stays_text_in_a_message(command, arguments):
    said = command(*arguments.format(STEERING).split()).err
    assert r"x\x1b[2J\x9b\x07" in said
    assert not set(STEERING[1] + STEERING[-2:]) & set(said)


def test_an_escape_character_stays_text_in_whatever_is_printed_or_raised(capsys):
    table = Table(STEERING)
    table.add_row(Text(STEERING))
    out.print(STEERING, Text(STEERING, "bold"), table)
    said = capsys.readouterr().out + str(NinetyNineError(STEERING))
    assert said.count(r"x\x1b[2J\x9b") >= 4
    assert not set(STEERING[1] + STEERING[-2:]) & set(said)


def test_an_escape_character_stays_text_in_a_python_warning(command, tmp_path):
    code = f"import warnings\nwarnings.warn({STEERING!r})\nact = lambda view: view.legal_actions[0]"
    (tmp_path / "loud.py").write_text(code)
    with warnings.catch_warnings():
        warnings.simplefilter("always")
        said = command("match", f"{tmp_path}/loud.py:act", "greedy", "--games", 2).err
    assert r"UserWarning: x\x1b[2J\x9b\x07" in said
    assert "\x1b" not in said


@pytest.mark.parametrize(("starting", "seconds"), [("", [5, 10]), ("Starting.", [0, 5, 10])])
def test_progress_without_a_terminal_is_a_line_every_few_seconds(
    starting, seconds, capsys, monkeypatch
):
    now = [0]
    monkeypatch.setattr(output, "monotonic", lambda: now[0])
    with output.progress(starting) as show:
        for now[0] in range(11):
            show(now[0] / 10, f"{now[0]} s")
    assert capsys.readouterr().err.splitlines() == [f"{n / 10:4.0%}  {n} s" for n in seconds]
