"""Generated rules to train on and to test on, with none in common."""

import itertools
from collections.abc import Iterable

from ninetynine_env.errors import NinetyNineError, brief, name_key, one_of, whole_number
from ninetynine_env.mix import MAX_ENTRIES
from ninetynine_env.rules.effects import EFFECTS
from ninetynine_env.rules.generated import random_rules
from ninetynine_env.rules.options import effects_of
from ninetynine_env.rules.rules import Rules
from ninetynine_env.seeds import checked_seed, derive_seed

_OTHER_NAMES = {"double": "multiply", "set": "set to", "limit": "to limit", "deck": "own deck"}
_OTHER_NAMES |= {"when": "condition", "unless": "condition", "dead-hand": "exchange"}
_TRIAL, _RAREST = 1000, 0.01  # draws, and the share of them that must suit each side


def mechanics_of(rules: Rules) -> dict[str, bool]:
    """Each that a split can keep for its test side, and whether these rules have it."""
    used = {effect.key for _, option in rules.actions for effect in effects_of(option)}
    keys = (own.key for own in EFFECTS if own.key not in ("add", "when", "unless"))
    return {key.replace("_", " "): key in used for key in keys} | {
        "condition": bool(used & {"when", "unless"}),
        "subtract": any(option.add < 0 for _, option in rules.actions),
        "own deck": bool(rules.own_deck),
        "jokers": rules.jokers > 0,
        "floor": rules.floor is not None,
        "play on": rules.when_stuck == "play_on",
        "rotate": rules.lead == "rotate",
        "landing": bool(rules.landing),
        "passing": bool(rules.passing),
        "end hand": any(cost.ends_hand for _, cost in rules.landing + rules.passing),
        "start": rules.start != 0,
        "turn up": rules.fixed_start is None,
        "stuck costs": rules.stuck_costs > 1,
        "exchange": rules.exchange is not None,
    }


def split_rules(
    train: int,
    test: int,
    seed: int | None = None,
    generation: int = 1,
    only_in_test: Iterable[str] = (),
) -> tuple[list[Rules], list[Rules]]:
    """So many of `random_rules` to train on and to test on, no two of which play alike.

    `only_in_test` names mechanics, such as "skip" or "play two". No training rules then have any
    of them, and all test rules have at least one. The test side does not depend on `train`.
    """
    wanted = (
        whole_number("train", train, 0, MAX_ENTRIES),
        whole_number("test", test, 0, MAX_ENTRIES),
    )
    kept, seed = _checked_mechanics(only_in_test), checked_seed(seed)
    sides: tuple[list[Rules], list[Rules]] = [], []
    seen = set()
    for side in 1, 0:
        for draws in itertools.count():
            if len(sides[side]) == wanted[side]:
                break
            if draws >= _TRIAL and len(sides[side]) < _RAREST * draws:
                raise NinetyNineError(
                    f"Too few rules of generation {generation} have {'any' if side else 'none'} of "
                    f"{', '.join(kept)}. Name other mechanics{', or generation=2' * side}."
                )
            rules = random_rules(derive_seed(seed, "split", side, draws) >> 1, generation)
            has = mechanics_of(rules)
            if rules.digest not in seen and (not kept or side == any(has[own] for own in kept)):
                seen.add(rules.digest)
                sides[side].append(rules)
    return sides


def _checked_mechanics(given: Iterable[str]) -> list[str]:
    if not isinstance(given, Iterable):
        raise NinetyNineError(f'only_in_test must list names such as "skip", not {brief(given)}.')
    names = given.split(",") if isinstance(given, str) else given
    known = mechanics_of(Rules())
    return [one_of("mechanic", _OTHER_NAMES.get(name_key(str(own)), own), known) for own in names]
