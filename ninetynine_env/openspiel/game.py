"""The game and its states as OpenSpiel takes them."""

# mypy: allow-subclassing-any

import copyreg
import json
import os
import random
import re
from collections.abc import Callable, Mapping
from typing import Any
from urllib.parse import quote, unquote

from ninetynine_env.core.limits import FOR_GAME, MAX_PLAYERS
from ninetynine_env.errors import NinetyNineError, brief, known_keys, require_extra, whole_number
from ninetynine_env.files import is_file
from ninetynine_env.openspiel import observers
from ninetynine_env.openspiel.nodes import Node, most_hands
from ninetynine_env.rules.rules import MIN_PLAYERS, Rules

require_extra("openspiel", "pyspiel")

import pyspiel  # noqa: E402

_LOWEST_THAT_FITS = -1
_WRITTEN_OUT = quote("{")
# OpenSpiel would split the name at these, or read the whole as a number or a flag.
_UNFIT = re.compile(r"[,=()\n\r]|^([-+.\d]+|[Tt]rue|[Ff]alse)$")
_DEFAULTS = {"players": 2, "rules": "standard", "version": _LOWEST_THAT_FITS}
_CHANCE, _TERMINAL = int(pyspiel.PlayerId.CHANCE), int(pyspiel.PlayerId.TERMINAL)
_OWN, _NONE = pyspiel.PrivateInfoType.SINGLE_PLAYER, pyspiel.PrivateInfoType.NONE
# By whether it has what is public, whose cards it has, and whether it has perfect recall.
_OBSERVERS: dict[tuple[bool, Any, bool], Callable[[Node], observers.Observer]] = {
    (True, _OWN, False): observers.Observation,
    (True, _OWN, True): observers.InformationState,
    (True, _NONE, False): observers.PublicObservation,
    (True, _NONE, True): observers.PublicHistory,
    (False, _OWN, False): observers.PrivateObservation,
}


def _game_type(has_information_tensor: bool) -> Any:
    return pyspiel.GameType(
        short_name="python_ninetynine",
        long_name="Python Ninety-Nine",
        dynamics=pyspiel.GameType.Dynamics.SEQUENTIAL,
        chance_mode=pyspiel.GameType.ChanceMode.EXPLICIT_STOCHASTIC,
        information=pyspiel.GameType.Information.IMPERFECT_INFORMATION,
        utility=pyspiel.GameType.Utility.ZERO_SUM,
        reward_model=pyspiel.GameType.RewardModel.TERMINAL,
        max_num_players=MAX_PLAYERS,
        min_num_players=MIN_PLAYERS,
        provides_information_state_string=True,
        provides_information_state_tensor=has_information_tensor,
        provides_observation_string=True,
        provides_observation_tensor=True,
        parameter_specification=_DEFAULTS,
        provides_factored_observation_string=True,
    )


class NinetyNineGame(pyspiel.Game):
    """`python_ninetynine`. Its `params` are `players`, `rules` and the observation's `version`.

    Made directly, and not by `pyspiel.load_game`, it also takes a `Rules` as its `rules`.
    """

    def __init__(self, params: Mapping[str, Any] | None = None) -> None:
        given = _DEFAULTS | known_keys("parameter", params or {}, _DEFAULTS)
        rules, given["rules"] = _read_rules(given["rules"])
        self._begin(given, rules)

    def _begin(self, given: dict[str, Any], rules: Rules) -> None:
        given["players"] = players = rules.check_players(given["players"])
        if given.get("version") == _LOWEST_THAT_FITS:
            del given["version"]
        self.rules = rules = rules.at(players)
        self.root = Node(rules, players, given.get("version"))
        info = pyspiel.GameInfo(
            num_distinct_actions=rules.num_actions,
            max_chance_outcomes=max(self.root.kinds.names) + 1,
            num_players=players,
            min_utility=-1 / (players - 1),
            max_utility=1.0,
            utility_sum=0.0,
            max_game_length=rules.max_moves,
        )
        has_tensor = observers.InformationState(self.root).tensor is not None
        super().__init__(_game_type(has_tensor), info, given)

    def __reduce__(self) -> tuple[Any, ...]:
        """The rules go with it, as their file may be changed or be on another machine."""
        own = {name: value for name, value in vars(self).items() if name != "root"}
        return copyreg.__newobj__, (type(self),), (self.get_parameters(), own)  # type: ignore[attr-defined]

    def __setstate__(self, state: tuple[dict[str, Any], dict[str, Any]]) -> None:
        given, own = state
        self._begin(given, own["rules"])
        self.__dict__.update(own)

    def new_initial_state(self) -> "NinetyNineState":
        """The state in which chance picks the first leader."""
        return NinetyNineState(self)

    def max_chance_nodes_in_history(self) -> int:
        """The leader, every card of every deal, and a draw for each move."""
        players: int = self.num_players()
        rules = self.rules
        hands = max(players * rules.lives, most_hands(rules, players))
        dealt = len(rules.deck) if rules.fixed_start is None else players * rules.hand_size
        return 1 + hands * dealt + rules.max_moves * (rules.hand_size if rules.exchange else 1)

    def make_py_observer(
        self, iig_obs_type: Any = None, params: Any = None
    ) -> observers.Observer | None:
        """A player's, the public or the private observer; None for any other type."""
        if isinstance(iig_obs_type, Mapping):  # given no type, C++ passes the parameters first
            iig_obs_type, params = None, iig_obs_type
        if params:
            raise NinetyNineError(f"The observers take no parameters. Leave out {brief(params)}.")
        kind = iig_obs_type or pyspiel.IIGObservationType(perfect_recall=False)
        make = _OBSERVERS.get((kind.public_info, kind.private_info, kind.perfect_recall))
        return None if make is None else make(self.root)


class NinetyNineState(pyspiel.State):
    """A state of `python_ninetynine`."""

    def __init__(self, game: NinetyNineGame) -> None:
        super().__init__(game)
        self.node = game.root

    def __reduce__(self) -> tuple[Any, ...]:
        own = {name: value for name, value in vars(self).items() if name != "node"}
        return _state_after, (self.get_game(), self.history(), own)

    def __deepcopy__(self, memo: Any = None) -> Any:
        return self.clone()

    __copy__ = __deepcopy__

    def current_player(self) -> int:
        """A seat, or OpenSpiel's number for chance or for the end."""
        if self.node.is_chance:
            return _CHANCE
        seat = self.node.game.to_play
        return _TERMINAL if seat is None else seat

    def is_terminal(self) -> bool:
        """Whether the game is won, or has reached its most moves."""
        return self.current_player() == _TERMINAL

    def chance_outcomes(self) -> list[tuple[int, float]]:
        """The seats that may lead, or the kinds that may be drawn, with their probabilities."""
        return self.node.outcomes()

    def returns(self) -> list[float]:
        """By seat: +1 for the winner and −1/(n−1) for the others; zeros with no winner."""
        return self.node.scripted.rewards(FOR_GAME)

    def resample_from_infostate(self, player: int, sampler: Callable[[], float]) -> Any:
        """A state that `player` cannot tell from this one, with every hidden card drawn anew."""
        seat = whole_number("player", player, 0, len(self.node.recall) - 1)
        choices = self.node.resampled(seat, random.Random(sampler()))
        return _state_after(self.get_game(), choices, {})

    def _legal_actions(self, player: int) -> list[int]:
        return list(self.node.game.legal_actions)

    def _apply_action(self, action: int) -> None:
        self.node = self.node.child(action)

    def _action_to_string(self, player: int, action: int) -> str:
        if player != _CHANCE:
            return self.node.game.rules.action_name(action)
        if self.node.leader is None:
            return f"{action} leads"
        return f"draw {self.node.kinds.names.get(action, 'nothing')}"

    def __str__(self) -> str:
        game = self.node.game
        seats = [
            f"seat {seat} has {lives} lives and [{self.node.held(seat)}]"
            for seat, lives in enumerate(game.lives)
        ]
        return "; ".join([f"total {game.total}", *seats, f"after {self.history_str()}"])


def _read_rules(given: Any) -> tuple[Rules, str]:
    """The rules, and text for them that a name can hold: if need be, all of them written out."""
    if isinstance(given, str) and given.startswith(_WRITTEN_OUT):
        try:
            table = json.loads(unquote(given))
        except (ValueError, RecursionError) as error:
            raise NinetyNineError(f"The rules in this game's name are damaged: {error}") from None
        return Rules.from_dict(table), given
    if isinstance(given, str) and not is_file(given):  # "+" joins presets
        rules, text = Rules.load(given.replace("+", ",")), given.replace(",", "+")
    else:
        rules = Rules.load(given)
        text = os.fspath(given) if isinstance(given, str | os.PathLike) else ""
    if not text or _UNFIT.search(text):
        text = quote(json.dumps(rules.to_dict(), separators=(",", ":")), safe=":[]")
    return rules, text


def _state_after(game: NinetyNineGame, history: list[int], own: Mapping[str, Any]) -> Any:
    state = game.new_initial_state()
    for choice in history:
        state.apply_action(choice)
    state.__dict__.update(own)
    return state


pyspiel.register_game(_game_type(has_information_tensor=False), NinetyNineGame)
