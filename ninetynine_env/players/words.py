"""Playing in words: reading an answer, and asking again when it cannot be read."""

from typing import NamedTuple

from ninetynine_env.errors import NinetyNineError, brief
from ninetynine_env.games.choices import legal_choices, play_name
from ninetynine_env.games.view import View

RETRIES = 2


class Reading(NamedTuple):
    action: int | None
    cause: str = ""  # if there is no action


def read_answer(view: View, answer: str) -> Reading:
    try:
        return Reading(view.parse_action(answer))
    except NinetyNineError as error:
        return Reading(None, str(error))


def asked_again(view: View, answer: str, cause: str) -> str:
    """The whole prompt, since a model may be shown nothing else."""
    return (
        f"{view.describe()}\n\nYou answered {brief(answer)}, which cannot be played. {cause} "
        "Answer again, with just one of the plays listed."
    )


def answer_for(view: View, action: int) -> str:
    """The play as the prompt lists it."""
    choice = next(own for own in legal_choices(view) if own.action == action)
    return play_name(str(choice.card), choice.label, choice.target)
