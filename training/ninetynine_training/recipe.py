"""The settings of a training run. Each is declared once, for recipe files and for flags alike."""

# ruff: noqa: RUF009 (`_setting` makes a field)

import dataclasses
import functools
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, WrapValidator, create_model

from ninetynine_env.core.limits import RECENT_PLAYS
from ninetynine_env.errors import Mistakes, NinetyNineError, known_keys, name_key, one_of, unknown
from ninetynine_env.files import PathLike, check_format_version, expanded, is_file
from ninetynine_env.mix import Mix, entries_of
from ninetynine_env.parse_toml import read_toml
from ninetynine_env.rules.rules import Rules
from ninetynine_env.seeds import MAX_SEED
from ninetynine_env.store.setups import causes_beyond
from ninetynine_training.settings import (
    GRU,
    SELF,
    AgentOrMix,
    Network,
    OneAgent,
    RulesOrMix,
    Seats,
    Share,
    Switch,
    TableSizes,
    Text,
    Widths,
    choice,
    is_live,
    plain,
    real,
    rules_beside,
    validated,
    whole,
)

FORMAT_VERSION = 1
SHIPPED = Path(__file__).parent / "recipes"
MAX_ROLLOUT_STEPS = 2**22  # about 3 GB of states
# Each algorithm's `Trainer`, which is imported only when a run needs it.
ALGORITHMS = {
    "selfplay": "ninetynine_training.algorithms.selfplay:SelfPlay",
    "maskable-ppo": "ninetynine_training.algorithms.maskable_ppo:MaskablePPOTrainer",
    "mmd": "ninetynine_training.algorithms.mmd:MagneticMirrorDescent",
    "nfsp": "ninetynine_training.algorithms.nfsp:FictitiousSelfPlay",
}
EXACT = "exact"  # as the monitor: the curve is the exact exploitability
_MIXING = "mmd", "nfsp"  # they seek an equilibrium, which is a mixed strategy
_VERSION_1_ONLY = "choice_layers", "past_plays"
_DENSE_ONLY = *_VERSION_1_ONLY, "hand_guessing", "start_from"


class _Unsaid(tuple[int, ...]):
    """Default widths, which `start_from` may overrule. It may not overrule the same ones given."""


class _Usual(int):
    """A default size, which suits a CPU. `for_gpu` overrules it, but not the same number given."""


def _or_default(given: Any, widths: Callable[[Any], Any], setting: Any) -> Any:
    default = getattr(Recipe, setting.field_name)
    is_left_out = given is None or (isinstance(given, _Unsaid) and given == default)
    return default if is_left_out else widths(given)


_PolicyWidths = Annotated[Widths, WrapValidator(_or_default)]


def _setting(default: Any, meaning: str, algos: tuple[str, ...] = tuple(ALGORITHMS)) -> Any:
    return field(default=default, metadata={"meaning": meaning, "algos": algos})


_ppo = functools.partial(_setting, algos=("selfplay", "maskable-ppo", "mmd"))
_selfplay = functools.partial(_setting, algos=("selfplay", "mmd"))
_own_learner = functools.partial(_setting, algos=("selfplay", "mmd", "nfsp"))
_mmd, _nfsp = (functools.partial(_setting, algos=(algo,)) for algo in _MIXING)


def _algo(given: Any) -> Any:
    return "selfplay" if isinstance(given, str) and name_key(given) == "ppo" else given


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """Every setting of a run. `load_recipe` reads one from a file, over these defaults."""

    algo: Annotated[str, choice(*ALGORITHMS), BeforeValidator(_algo)] = _setting(
        "selfplay", "the algorithm: selfplay (or ppo), maskable-ppo, mmd or nfsp"
    )
    rules: RulesOrMix = _setting(
        Rules(), 'presets, a TOML rules file, or a mix such as "standard=1 | random 0-99=3"'
    )
    players: TableSizes | None = _setting(
        None,
        'the table size, or several as 2,3,4 or "2=3 | 6"; by default, one more than opponents',
    )
    opponents: Seats = _setting(
        (SELF,),
        'self; or for all other seats or for each, an agent or a mix, as "champion=3 | random"',
    )
    version: Annotated[int, whole(0, 2)] | None = _setting(
        None, "of the observation; by default the first that describes its games, and a mix needs 1"
    )
    seed: Annotated[int, whole(0, MAX_SEED)] | None = _setting(
        None, "with steps, fixes the weights; by default, drawn"
    )
    steps: Annotated[int, whole(1, 10**13)] | None = _setting(
        None, "stop after this many moves of the learner"
    )
    seconds: Annotated[float, real(0.01, 1e8)] | None = _setting(
        None, "stop after this long, start-up not counted"
    )
    reward: Annotated[str, choice("hand", "game")] = _setting(
        "hand", "with hand, each lost life ends an episode; with game, winning pays"
    )
    games: Annotated[int, whole(8, 2**18)] = _setting(_Usual(1024), "games played at once")
    rollout: Annotated[int, whole(1, 4096)] = _setting(16, "moves in each game between updates")
    minibatch: Annotated[int, whole(8, MAX_ROLLOUT_STEPS)] = _setting(
        _Usual(2048), "moves in a gradient step"
    )
    epochs: Annotated[int, whole(1, 100)] = _setting(1, "passes over each rollout")
    network: Network = _own_learner(
        "", "the actor, in place of dense layers: gru, or a torch module such as mine.py:Mine"
    )
    layers: _PolicyWidths = _setting(_Unsaid((64, 64)), "widths of the policy's hidden layers")
    critic_layers: Widths = _ppo((64, 64), "the same for the critic")
    choice_layers: _PolicyWidths = _own_learner(
        _Unsaid((64, 32)), "from version 1, the same for scoring each choice"
    )
    learning_rate: Annotated[float, real(1e-8, 1)] = _setting(3e-3, "Adam's rate at the start")
    final_learning_rate: Share = _setting(3e-4, "and at the end; linear between")
    entropy: Annotated[float, real(0, 10)] = _ppo(0.02, "weight of the entropy bonus at the start")
    final_entropy: Annotated[float, real(0, 10)] = _ppo(0.005, "and at the end; linear between")
    gae_lambda: Share = _ppo(0.8, "how far advantages look ahead, a move")
    clip: Annotated[float, real(0.001, 10)] = _ppo(
        0.2, "PPO's bound on the change in a probability"
    )
    sampled: Switch = _setting(
        False, "the saved policy samples its play, as it always does for mmd and nfsp"
    )
    critic_sees_hands: Switch = _selfplay(True, "the critic, never the policy, sees hidden hands")
    average: Share = _selfplay(0.0, "save the mean of the weights over this last share of the run")
    past_plays: Annotated[int, whole(0, RECENT_PLAYS)] = _own_learner(
        RECENT_PLAYS, "from version 1, how many of each opponent's latest plays the networks read"
    )
    hand_guessing: Annotated[float, real(0, 100)] = _selfplay(
        0.0, "weight of a loss for predicting the hidden hands from the policy's last layer"
    )
    centring: Share | None = _selfplay(
        None,
        "weight of a loss that keeps scores near 0; by default 0.0002 with choice layers, else 0",
    )
    skip_forced: Switch = _selfplay(False, "learn nothing from a move with one legal action")
    start_from: OneAgent = _selfplay("", "a trained policy to go on from; it sets the layers")
    critic_warmup: Share = _selfplay(0.0, "train only the critic for this first share of the run")
    precision: Annotated[str, choice("auto", "float32", "bfloat16")] = _selfplay(
        "auto", "the number type: float32, bfloat16, or auto for the quicker with dense layers"
    )
    magnet: Annotated[float, real(0, 100)] = _mmd(
        0.2, "weight of the penalty for distance from the magnet"
    )
    magnet_rate: Share = _mmd(0.01, "how far the magnet moves to the policy at each update")
    anticipatory: Annotated[float, real(0.001, 1)] = _nfsp(
        0.1, "the share of episodes in which a seat plays its best response"
    )
    exploration: Share = _nfsp(0.06, "the best response's chance of a random play; it falls to 0")
    replay: Annotated[int, whole(8, 10**7)] = _nfsp(
        2**16, "the latest transitions kept for the best response"
    )
    reservoir: Annotated[int, whole(8, 10**7)] = _nfsp(
        2**18, "the best response's plays kept for the average policy"
    )
    device: Text = _setting(
        "cpu", "where torch runs: cpu, cuda, cuda:1, mps, or auto for any GPU, with sizes to suit"
    )
    threads: Annotated[int, whole(1, 256)] | None = _setting(
        None, "torch's threads; 1 by default, and more need idle cores"
    )
    checkpoint_seconds: Annotated[float, real(0, 1e8)] = _setting(30.0, "time between checkpoints")
    monitor: AgentOrMix = _setting(
        "",
        "the agent that progress is measured against, or exact for the exact exploitability; by "
        "default the opponents, or tactician",
    )

    def __post_init__(self) -> None:
        usual = {name: own for name, own in vars(self).items() if isinstance(own, _Usual)}
        vars(self).update(self.checked(vars(self)) | usual)
        self._check_the_seats()
        if self.version is not None and (cause := self._beyond[self.version]):
            raise NinetyNineError(
                f"Version {self.version} of the observation cannot describe these games: {cause}. "
                f"Leave version out, or make it {self._beyond.index('')}."
            )
        # Only values other than the default, since a recipe takes back all that it saves.
        _check_used(self, [own for own in _NAMES if vars(self)[own] != vars(Recipe)[own]])
        vars(self)["sampled"] |= self.algo in _MIXING
        if self.algo == "nfsp" and not self.plays_itself:
            raise NinetyNineError("nfsp plays against itself. Leave opponents out.")
        if self.network not in ("", GRU) and not isinstance(self.layers, _Unsaid):
            raise NinetyNineError("layers cannot size a network of your own. Leave one out.")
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
        return self._beyond[0]

    @property
    def _beyond(self) -> list[str]:
        causes = (causes_beyond(own, max(self.table_sizes)) for own in self.rule_sets)
        return [next(filter(None, by_version), "") for by_version in zip(*causes, strict=True)]

    @property
    def observation_version(self) -> int:
        """What a run from scratch reads. Version 0 cannot tell which of a mix of rules hold."""
        if self.version is not None:
            return self.version
        return max(self._beyond.index(""), int(isinstance(self.rules, Mix)))

    @property
    def policy_notes(self) -> dict[str, Any]:
        """A policy trained on games with unlike actions is padded to the largest, and plays all."""
        rules, sizes = self.rules, set(self.table_sizes)
        varies = isinstance(rules, Mix) or (rules.chooses and len(sizes) > 1)
        return {"padded": True} if varies else {}

    @property
    def every_opponent(self) -> list[Any]:
        """The opponents in any seat, with each mix's entries in its place."""
        return [entry for seat in self.opponents for entry in entries_of(seat)]

    @property
    def measures_exactly(self) -> bool:
        """Whether its curve is the exact exploitability."""
        is_text = isinstance(self.monitor, str)
        return is_text and name_key(self.monitor) in (EXACT, "exploitability")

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
        """A setting, or None if it was left out and `start_from` or `network` sets it."""
        value = getattr(self, name)
        is_overruled = self.start_from or self.network not in ("", GRU)
        return None if isinstance(value, _Unsaid) and is_overruled else value

    def to_dict(self) -> dict[str, Any]:
        """Plain data that `Recipe(**…)` takes back. Of a live object it keeps only the name."""
        return {name: _saved(name, self.asked(name)) for name in vars(self)}

    @classmethod
    def checked(cls, settings: Mapping[str, Any]) -> dict[str, Any]:
        """Settings as a recipe would hold them, each checked on its own."""
        given = known_keys("recipe key", settings, _NAMES)
        model = validated(_model(), given)
        return {name: getattr(model, name) for name in given}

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
        given = known_keys("recipe key", changes, _NAMES)
        if given.keys() & {"steps", "seconds"}:
            given = {"steps": None, "seconds": None, **given}
        return dataclasses.replace(self, **given)

    def for_gpu(self) -> "Recipe":
        """With enough games to fill a GPU, unless it gives a size of its own."""
        if not all(isinstance(own, _Usual) for own in (self.games, self.minibatch)):
            return self
        # A GPU scores every choice of version 1, which takes many times the memory.
        games = min(2**14 if self.observation_version else 2**16, MAX_ROLLOUT_STEPS // self.rollout)
        return self.changed({"games": games, "minibatch": games * min(2, self.rollout)})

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


_NAMES = [own.name for own in dataclasses.fields(Recipe)]
_USED_BY = {own.name: own.metadata["algos"] for own in dataclasses.fields(Recipe)}


@functools.cache
def _model() -> type[BaseModel]:
    """A recipe's settings, without the checks that tie one to another, and a file's format."""
    fields: dict[str, Any] = {own.name: (own.type, None) for own in dataclasses.fields(Recipe)}
    return create_model("Settings", format=(Annotated[int, whole(1, 10**9)], None), **fields)


def _check_used(recipe: Recipe, names: Iterable[str]) -> None:
    """Refuse these settings where they would do nothing."""
    for name in names:
        if recipe.algo not in _USED_BY[name]:
            raise NinetyNineError(f"{name} applies only to algo {' or '.join(_USED_BY[name])}.")
        if recipe.network and name in _DENSE_ONLY:
            raise NinetyNineError(f"{name} applies only to dense layers. Leave it or network out.")
        if name in _VERSION_1_ONLY and not recipe.start_from and not recipe.observation_version:
            raise NinetyNineError(f"{name} applies only to version 1 or 2. Set version too.")


def _saved(name: str, value: Any) -> Any:
    """Rules are saved in full, since a rules file in a `Mix` may be edited."""
    if name == "rules" and isinstance(value, Mix):
        value = Mix(map(Rules.load, value.entries), value.weights)
    return int(value) if isinstance(value, _Usual) else plain(value)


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
    given = settings | known_keys("recipe key", changes, _NAMES)
    _check_used(recipe, sorted(given.keys() & {"critic_sees_hands", *_VERSION_1_ONLY}))
    if recipe.sampled and not Recipe.checked({"sampled": given.get("sampled", True)})["sampled"]:
        raise NinetyNineError(f"sampled cannot be false: {recipe.algo} learns a mixed strategy.")
    return recipe


def _settings_of(typed: dict[str, Any], folder: Path, mistakes: Mistakes) -> dict[str, Any]:
    """All of a file's mistakes are told at once: in its lines, its keys and its values."""
    settings = {}
    for key, value in typed.items():
        with mistakes.noting():
            if (name := one_of("recipe key", key, ("format", *_NAMES))) in settings:
                raise NinetyNineError(f"The recipe key {name!r} is given twice. Keep one.")
            settings[name] = value
    version = validated(_model(), {"format": settings.pop("format", FORMAT_VERSION)}).format
    check_format_version("recipe", version, FORMAT_VERSION)
    if isinstance(settings.get("rules"), str):
        settings["rules"] = rules_beside(folder, settings["rules"])
    validated(_model(), settings, mistakes)
    return settings
