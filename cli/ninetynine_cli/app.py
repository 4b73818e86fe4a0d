"""The `ninetynine` command: its subcommands, their help, and how errors reach the user."""

import re
import sys
from importlib import metadata
from typing import Annotated, Any

import typer
from rich.text import Text
from typer.core import TyperCommand, TyperGroup

from ninetynine_cli.commands import advise, evaluate, listings, play, record, train
from ninetynine_cli.output import has_full_screen, say, set_up_printing, tell
from ninetynine_cli.stopping import INTERRUPTED, STOPPED
from ninetynine_env.errors import MissingExtraError, NinetyNineError

# A message about an argument starts with its name.
_SUBJECT = re.compile(r"(?:num_)?(\w+)(?= (?:must|applies|needs|cannot|'))")
# Advice is given for the command and for Python at once, and not every command has the flag.
_ADVICE = re.compile(r"(, or insist with (--[\w-]+)) \(\w+=True\)")


class Group(TyperGroup):
    def get_params(self, ctx: Any) -> list[Any]:
        return _with_bare_switches(super().get_params(ctx))


class Command(TyperCommand):
    def get_params(self, ctx: Any) -> list[Any]:
        return _with_bare_switches(super().get_params(ctx))

    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except NinetyNineError as error:
            raise NinetyNineError(self._naming_the_flag(str(error))) from error
        except KeyboardInterrupt:  # of which typer would say nothing
            tell(STOPPED)
            raise typer.Exit(INTERRUPTED) from None

    def _naming_the_flag(self, message: str) -> str:
        """The library names its own argument, but the user typed a flag."""
        flags = {flag for own in self.params for flag in own.opts}
        if subject := _SUBJECT.match(message):
            flag = "--" + subject[1].replace("_", "-")
            if flag in flags:
                return flag + message[subject.end() :]
        return _ADVICE.sub(lambda advice: advice[1] if advice[2] in flags else "", message)


def _with_bare_switches(parameters: list[Any]) -> list[Any]:
    """A switch takes no value, so the help shows no type after it."""
    for parameter in parameters:
        if getattr(parameter, "is_flag", False):
            parameter.metavar = ""
    return parameters


app = typer.Typer(
    cls=Group,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    play.play,
    advise.advise,
    play.stats,
    train.train,
    train.exploit,
    evaluate.match,
    evaluate.arena,
    evaluate.benchmark,
    record.record,
    play.replay,
    listings.rules,
    listings.agents,
):
    app.command(cls=Command)(command)


def _show_version(asked: bool) -> None:
    if asked:
        say(f"ninetynine {metadata.version('ninetynine-env')}")
        raise typer.Exit


@app.callback()
def _overview(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Play the card game 99, train bots for it, and compare them. By itself, it deals a game."""


def run(arguments: list[str] | None) -> None:
    set_up_printing()
    if not (sys.argv[1:] if arguments is None else arguments) and has_full_screen():
        arguments = ["play"]
    try:
        app(arguments, prog_name="ninetynine")
    except (NinetyNineError, MissingExtraError) as error:
        _fail(str(error))
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}." if error.filename else str(error))
    except MemoryError:
        _fail("There is not enough memory for this. Ask for fewer games at once.")


def _fail(message: str) -> None:
    tell(Text.assemble(("Error: ", "bold red"), message))
    sys.exit(1)
