"""Set NINETYNINE_FUZZ to a number, and each fuzzing test tries that many times as many inputs."""

import os

from ninetynine_env import NinetyNineError

TIMES = int(os.environ.get("NINETYNINE_FUZZ", "1"))


def read_or_none(read, *given):
    """What is read, or None if it is refused with our error, briefly and in whole sentences."""
    try:
        return read(*given)
    except NinetyNineError as error:
        message = str(error)
    lines = message.split("\n")  # one for each mistake
    assert len(lines) < 25, message[:300]
    assert max(map(len, lines)) < 1_200, message[:300]
    assert message.endswith("."), message
    return None
