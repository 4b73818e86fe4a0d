"""The settings of a training run. Each is declared once, for recipe files and for flags alike."""

# ruff: noqa: RUF009 (`_setting` makes a field)

import dataclasses
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ninetynine_env.core.limits import MAX_PLAYERS, RECENT_PLAYS
from ninetynine_env.errors import Mistakes, NinetyNineError, known_keys, name_key, one_of, unknown
from ninetynine_env.files import PathLike, check_format_version, expanded, is_file
from ninetynine_env.mix import Mix
from ninetynine_env.parse_toml import read_toml
from ninetynine_env.rules.rules import Rules
from ninetynine_env.seeds import MAX_SEED
from ninetynine_training.settings import (
    SELF,
    Check,
    agent_from,
    choice,
    entries_of,
    flag,
    is_live,
    list_of,
    mix_of,
    opponent_from,
    optional,
    plain,
    players_from,
    real,
    rules_beside,
    rules_or_mix_from,
    split_agents,
    split_numbers,
    text_of,
    whole,
)

FORMAT_VERSION = 1
SHIPPED = Path(__file__).parent / "recipes"
MAX_ROLLOUT_STEPS = 2**22  # about 3 GB of states
_VERSION_1_ONLY = "choice_layers", "past_plays"


class _Unsaid(tuple[int, ...]):
    """Default widths, which `start_from` may overrule. It may not overrule the same ones given."""


def _setting(default: Any, check: Check, meaning: str, selfplay_only: bool = False) -> Any:
    metadata = {"check": check, "meaning": meaning, "selfplay_only": selfplay_only}
    return field(default=default, metadata=metadata)


_LAYERS = list_of(whole(1, 2048), 8, split_numbers)


def _policy_layers(widths: tuple[int, ...], meaning: str, selfplay_only: bool = False) -> Any:
    default = _Unsaid(widths)

    def check(name: str, given: Any) -> Any:
        if isinstance(given, _Unsaid) and given == default:
            return default
        return default if given is None else _LAYERS(name, given)

    return _setting(default, check, meaning, selfplay_only)


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """Every setting of a run. `load_recipe` reads one from a file, over these defaults."""

    algo: str = _setting(
        "selfplay", choice("selfplay", "maskable-ppo"), "the algorithm: selfplay or maskable-ppo"
    )
    rules: Any = _setting(
        Rules(),
        rules_or_mix_from,
        'presets, a TOML rules file, or a mix such as "standard=1 | random 0-99=3"',
    )
    players: tuple[int, ...] | Mix | None = _setting(
        None,
        optional(players_from),
        'the table size, or several as 2,3,4 or "2=3 | 6"; by default, one more than opponents',
    )
    opponents: tuple[Any, ...] = _setting(
        (SELF,),
        list_of(mix_of(opponent_from), MAX_PLAYERS - 1, split_agents),
        'self; or for all other seats or for each, an agent or a mix, as "champion=3 | random"',
    )
    version: int | None = _setting(
        None,
        optional(whole(0, 1)),
        "of the observation; by default 0, or 1 for a mix of rules or a game beyond 0",
    )
    seed: int | None = _setting(
        None, optional(whole(0, MAX_SEED)), "with steps, fixes the weights; by default, drawn"
    )
    steps: int | None = _setting(
        None, optional(whole(1, 10**13)), "stop after this many moves of the learner"
    )
    seconds: float | None = _setting(
        None, optional(real(0.01, 1e8)), "stop after this long, start-up not counted"
    )
    reward: str = _setting(
        "hand",
        choice("hand", "game"),
        "with hand, each lost life ends an episode; with game, winning pays",
    )
    games: int = _setting(1024, whole(8, 2**18), "games played at once")
    rollout: int = _setting(16, whole(1, 4096), "moves in each game between updates")
    minibatch: int = _setting(2048, whole(8, MAX_ROLLOUT_STEPS), "moves in a gradient step")
    epochs: int = _setting(1, whole(1, 100), "passes over each rollout")
    layers: tuple[int, ...] = _policy_layers((64, 64), "widths of the policy's hidden layers")
    critic_layers: tuple[int, ...] = _setting((64, 64), _LAYERS, "the same for the critic")
    choice_layers: tuple[int, ...] = _policy_layers(
        (64, 32), "on version 1, the same for scoring each choice", selfplay_only=True
    )
    learning_rate: float = _setting(3e-3, real(1e-8, 1), "Adam's rate at the start")
    final_learning_rate: float = _setting(3e-4, real(0, 1), "and at the end; linear between")
    entropy: float = _setting(0.02, real(0, 10), "weight of the entropy bonus at the start")
    final_entropy: float = _setting(0.005, real(0, 10), "and at the end; linear between")
    gae_lambda: float = _setting(0.8, real(0, 1), "how far advantages look ahead, a move")
    clip: float = _setting(0.2, real(0.001, 10), "PPO's bound on the change in a probability")
    sampled: bool = _setting(False, flag, "the saved policy samples its play, not the best")
    critic_sees_hands: bool = _setting(
        True, flag, "the critic, never the policy, sees hidden hands", selfplay_only=True
    )
    average: float = _setting(
        0.0,
        real(0, 1),
        "save the mean of the weights over this last share of the run",
        selfplay_only=True,
    )
    past_plays: int = _setting(
        RECENT_PLAYS,
        whole(0, RECENT_PLAYS),
        "on version 1, how many of each opponent's latest plays the networks read",
        selfplay_only=True,
    )
    hand_guessing: float = _setting(
        0.0,
        real(0, 100),
        "weight of a loss for predicting the hidden hands from the policy's last layer",
        selfplay_only=True,
    )
    centring: float | None = _setting(
        None,
        optional(real(0, 1)),
        "weight of a loss that keeps scores near 0; by default 0.0002 with choice layers, else 0",
        selfplay_only=True,
    )
    skip_forced: bool = _setting(
        False, flag, "learn nothing from a move with one legal action", selfplay_only=True
    )
    start_from: Any = _setting(
        "", agent_from, "a trained policy to go on from; it sets the layers", selfplay_only=True
    )
    critic_warmup: float = _setting(
        0.0,
        real(0, 1),
        "train only the critic for this first share of the run",
        selfplay_only=True,
    )
    precision: str = _setting(
        "auto",
        choice("auto", "float32", "bfloat16"),
        "the number type: float32, bfloat16, or auto for bfloat16 where the hardware has it",
        selfplay_only=True,
    )
    device: str = _setting(
        "cpu", text_of, "where torch runs: cpu, cuda, cuda:1, mps, or auto for any GPU"
    )
    threads: int | None = _setting(
        None, optional(whole(1, 256)), "torch's threads; 1 by default, and more need idle cores"
    )
    checkpoint_seconds: float = _setting(30.0, real(0, 1e8), "time between checkpoints")
    monitor: Any = _setting(
        "",
        mix_of(agent_from),
        "the agent that progress is measured against; by default the opponents, or tactician",
    )

    def __post_init__(self) -> None:
        for setting in dataclasses.fields(self):
            value = setting.metadata["check"](setting.name, getattr(self, setting.name))
            object.__setattr__(self, setting.name, value)
        self._check_the_seats()
        if self.version == 0 and (cause := self.beyond_version_0):
            raise NinetyNineError(
                f"Version 0 of the observation cannot describe these games: {cause}. Leave "
                "version out, or make it 1."
            )
        # Only values other than the default, since a recipe takes back all that it saves.
        _check_used(self, [own for own in _SELFPLAY_ONLY if vars(self)[own] != vars(Recipe)[own]])
        if not self.minibatch <= self.games * self.rollout <= MAX_ROLLOUT_STEPS:
            raise NinetyNineError(
                f"games × rollout is {self.games * self.rollout:,}. It must be from minibatch "
                f"({self.minibatch:,}) to {MAX_ROLLOUT_STEPS:,}."
            )

    @property
    def table_sizes(self) -> tuple[int, ...]:
        """The table sizes that its games may have."""
        if isinstance(self.players, Mix):
            return self.players.entries
        return self.players or (len(self.opponents) + 1,)

    @property
    def num_players(self) -> int | Mix:
        """The table sizes, as `Batch` takes them."""
        if isinstance(self.players, Mix):
            return self.players
        return Mix(self.table_sizes) if len(self.table_sizes) > 1 else self.table_sizes[0]

    @property
    def rule_sets(self) -> list[Rules]:
        """The rules that its games may have."""
        return [Rules.load(entry) for entry in entries_of(self.rules)]

    @property
    def beyond_version_0(self) -> str:
        """Why version 0 of the observation cannot describe all its games, or ""."""
        players = max(self.table_sizes)
        return next(filter(None, (own.beyond_version_0(players) for own in self.rule_sets)), "")

    @property
    def observation_version(self) -> int:
        """What a run from scratch reads. Only version 1 tells which of a mix of rules hold."""
        if self.version is not None:
            return self.version
        return int(isinstance(self.rules, Mix) or bool(self.beyond_version_0))

    @property
    def every_opponent(self) -> list[Any]:
        """The opponents in any seat, with each mix's entries in its place."""
        return [entry for seat in self.opponents for entry in entries_of(seat)]

    @property
    def plays_itself(self) -> bool:
        """Whether the learner fills every seat."""
        return SELF in self.opponents

    def opponents_at(self, table_size: int) -> tuple[Any, ...]:
        """The opponent for each other seat, at a table of this size."""
        return self.opponents * ((table_size - 1) // len(self.opponents))

    def live(self, name: str) -> list[Any]:
        """The objects in a setting that a saved recipe cannot hold."""
        setting = getattr(self, name)
        seats = setting if isinstance(setting, tuple) else (setting,)
        return [entry for seat in seats for entry in entries_of(seat) if is_live(entry)]

    def asked(self, name: str) -> Any:
        """A setting, or None if it was left out and `start_from` sets it."""
        value = getattr(self, name)
        return None if isinstance(value, _Unsaid) and self.start_from else value

    def to_dict(self) -> dict[str, Any]:
        """Plain data that `Recipe(**…)` takes back. Of a live object it keeps only the name."""
        return {name: _saved(name, self.asked(name)) for name in vars(self)}

    @classmethod
    def checked(cls, settings: Mapping[str, Any]) -> dict[str, Any]:
        """Settings as a recipe would hold them, each checked on its own."""
        checks = {setting.name: setting.metadata["check"] for setting in dataclasses.fields(cls)}
        given = known_keys("recipe key", settings, checks)
        return {name: checks[name](name, value) for name, value in given.items()}

    def has(self, name: str, value: Any) -> bool:
        """Whether a checked setting says what this recipe does already."""
        own = getattr(self, name) if isinstance(value, _Unsaid) else self.asked(name)
        if name == "players" and own is None and value is not None:
            own = self.table_sizes
        elif name == "version" and own is None and not self.start_from:
            own = None if value is None else self.observation_version
        return bool(value == own or _saved(name, value) == _saved(name, own))

    def changed(self, changes: Mapping[str, Any]) -> "Recipe":
        """With other settings. Giving only one of steps and seconds lifts the other."""
        given = known_keys("recipe key", changes, vars(self))
        if given.keys() & {"steps", "seconds"}:
            given = {"steps": None, "seconds": None, **given}
        return dataclasses.replace(self, **given)

    def _check_the_seats(self) -> None:
        for rules in self.rule_sets:
            rules.check_players(max(self.table_sizes))
        for size in self.table_sizes:
            if len(self.opponents) not in (1, size - 1):
                raise NinetyNineError(
                    f"{len(self.opponents)} opponents do not fill a table of {size} players. Name "
                    f"one for all seats, or leave players out."
                )
        every = self.every_opponent
        if SELF in every and self.opponents != (SELF,) * len(every):
            raise NinetyNineError("opponents cannot mix self with other agents. Keep one kind.")


_SELFPLAY_ONLY = [own.name for own in dataclasses.fields(Recipe) if own.metadata["selfplay_only"]]


def _check_used(recipe: Recipe, names: Iterable[str]) -> None:
    """Refuse these settings of self-play where they would do nothing."""
    for name in names:
        if recipe.algo != "selfplay":
            raise NinetyNineError(f"{name} applies only to algo selfplay.")
        if name in _VERSION_1_ONLY and not recipe.start_from and not recipe.observation_version:
            raise NinetyNineError(f"{name} applies only to version 1. Set version to 1 too.")


def _saved(name: str, value: Any) -> Any:
    """Rules are saved in full, since a rules file in a `Mix` may be edited."""
    if name == "rules" and isinstance(value, Mix):
        value = Mix(map(Rules.load, value.entries), value.weights)
    return plain(value)


def shipped_recipes() -> list[str]:
    return sorted(path.stem for path in SHIPPED.glob("*.toml"))


def load_recipe(source: PathLike = "selfplay", **changes: Any) -> Recipe:
    """A shipped recipe by name, or a TOML file, with any settings changed."""
    path = source
    if isinstance(source, str) and name_key(source) in shipped_recipes():
        path = SHIPPED / f"{name_key(source)}.toml"
    elif isinstance(source, str) and not is_file(source) and not re.search(r"[/\\.]", source):
        raise unknown("recipe", source, shipped_recipes())
    mistakes = Mistakes()
    typed = read_toml(path, "recipe", mistakes)
    try:
        if not typed and not mistakes.found:
            raise NinetyNineError("It has no settings. Save it again, or name a shipped recipe.")
        settings = _settings_of(typed, expanded(path).parent, mistakes)
        recipe = Recipe(**settings)
    except NinetyNineError as error:
        raise NinetyNineError(f"{source}: {error}") from None
    recipe = recipe.changed(changes)
    given = {*settings, *known_keys("recipe key", changes, vars(recipe))}
    _check_used(recipe, sorted(given & {"critic_sees_hands", *_VERSION_1_ONLY}))
    return recipe


def _settings_of(typed: dict[str, Any], folder: Path, mistakes: Mistakes) -> dict[str, Any]:
    """Each is checked on its own first, so that all of a file's mistakes are told at once."""
    names, settings = ("format", *vars(Recipe())), {}
    for key, value in typed.items():
        with mistakes.noting():
            if (name := one_of("recipe key", key, names)) in settings:
                raise NinetyNineError(f"The recipe key {name!r} is given twice. Keep one.")
            settings[name] = value
    version = whole(1, 10**9)("format", settings.pop("format", FORMAT_VERSION))
    check_format_version("recipe", version, FORMAT_VERSION)
    for name, value in settings.items():
        with mistakes.noting(name):
            if name == "rules" and isinstance(value, str):
                settings[name] = rules_beside(folder, value)
            Recipe.checked({name: settings[name]})
    mistakes.refuse()
    return settings
