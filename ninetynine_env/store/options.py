"""The settings that `Game`, `Batch` and the environments share, and the engine's codes for them."""

import warnings
from collections.abc import Mapping
from typing import Any

from ninetynine_env.core.bits import set_bits
from ninetynine_env.core.limits import FOR_GAME, FOR_LIVES, LOSE_LIFE, PLAY_RANDOM, REFUSE
from ninetynine_env.errors import NinetyNineError, brief, one_of, unknown
from ninetynine_env.rules.rules import Rules

_ON_ILLEGAL = {"raise": REFUSE, "lose_life": LOSE_LIFE, "random": PLAY_RANDOM}
_REWARDS = {"game": FOR_GAME, "lives": FOR_LIVES}
_RESET_OPTIONS = "first_player", "deck"
_PASSED_DOWN = "minari_autoseed", "options"  # by Minari's collector, and PettingZoo's own tests


def on_illegal_code(on_illegal: str) -> int:
    return _ON_ILLEGAL[one_of("on_illegal mode", on_illegal, _ON_ILLEGAL)]


def reward_code(reward: str) -> int:
    return _REWARDS[one_of("reward", reward, _REWARDS)]


def illegal_action(rules: Rules, action: int, total: int, legal: int) -> NinetyNineError:
    choices = ", ".join(f"{each} ({rules.action_name(each)})" for each in set_bits(legal))
    name = rules.action_name(action) if action < rules.num_actions else "none under these rules"
    return NinetyNineError(
        f"Action {action} ({name}) is not legal with this hand at a total of "
        f"{total}. The legal actions are {choices}."
    )


def reset_options(options: object) -> tuple[Any, Any]:
    """The first player and the deck. Other keys only warn: wrappers may pass their own down."""
    if options is None:
        return None, None
    if not isinstance(options, Mapping):
        raise NinetyNineError(f"options must be a dict, not {brief(options)}.")
    for key in options:
        if key not in (*_RESET_OPTIONS, *_PASSED_DOWN):
            warnings.warn(f"{unknown('option', key, _RESET_OPTIONS)} It is ignored.", stacklevel=4)
    return options.get("first_player"), options.get("deck")
