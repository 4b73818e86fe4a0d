"""A computer's seat at the table."""

import contextlib
from dataclasses import dataclass
from functools import partial

from ninetynine_agents.fingerprints import fingerprint
from ninetynine_agents.loading import load_agent
from ninetynine_agents.policies.onnx_agent import OnnxAgent
from ninetynine_agents.policies.policy import PolicyAgent
from ninetynine_agents.search.models import prior_for
from ninetynine_cli.session.setup import Setup, is_built_in
from ninetynine_env.errors import NinetyNineError, brief
from ninetynine_env.games.view import View
from ninetynine_env.players.player import Act, player_for
from ninetynine_env.seeds import derive_seed
from ninetynine_env.store.setups import Setups
from ninetynine_env.text import printable

STAND_IN = "medium"
_MAX_CAUSE = 300


@dataclass(frozen=True)
class Decision:
    action: int
    trouble: str = ""  # why the stand-in chose it


class Computer:
    """One agent for one seat of one game. If it fails, a stand-in makes that play.

    A resumed game must go on as it would have, so an agent that may have a memory is shown its
    earlier turns again. A built-in has none and may be slow, so it is seated anew for each play.
    """

    def __init__(self, source: str, level: str, setup: Setup, seed: int, resumed: bool) -> None:
        rules, self.level = setup.rules.at(setup.num_players), level
        load = partial(load_agent, setup.bot_of(source), rules=rules, num_players=setup.num_players)
        # Release 0.2 refused only a network that is tied to its rules, and its games must go on.
        agent = load(allow_other_rules=setup.allow_other_rules or resumed)
        if resumed and isinstance(agent, PolicyAgent | OnnxAgent) and agent.policy.rules:
            agent = load(allow_other_rules=setup.allow_other_rules)
        self._player = player_for(agent, self.level)
        self._player.check(Setups(rules, setup.num_players, None))
        self._seed, self._built_in = seed, is_built_in(source)
        # One that is asked view by view may be slow, or cost money, so the hint leaves it alone.
        is_asked = not (self._built_in or self._player.needs_views)
        self.plays_like = prior_for(agent, rules, setup.num_players) if is_asked else None
        # What a save knows it by. Code is not tried out as in a match, since a person is waiting.
        self.digest = ""
        if not self._built_in:
            self.digest = fingerprint(agent, rules, setup.num_players, games=0)
        self._act: Act | None = None
        self._missed: list[View] = []

    def missed(self, view: View) -> None:
        """Note a turn that was played before the game was resumed."""
        if not (self._built_in or self._player.is_pure):
            self._missed.append(view)

    def decide(self, view: View) -> Decision:
        """May take long, and touches no game, so any thread may call it."""
        try:
            answer = self._ask(view)
        except (Exception, SystemExit) as error:
            return self._stand_in(view, f"raised {type(error).__name__}: {error}")
        try:
            action = view.rules.checked_action(answer)
        except NinetyNineError:
            return self._stand_in(view, f"returned {brief(answer)}, which is not an action")
        if action not in view.legal_actions:
            name = view.rules.action_name(action)
            return self._stand_in(view, f"chose action {action} ({name}), which is not legal here")
        return Decision(action)

    def _ask(self, view: View) -> object:
        if self._built_in and not self._player.is_pure:
            return self._player.take_seat(derive_seed(self._seed, view.moves))(view)
        if self._act is None:
            self._act = self._player.take_seat(self._seed)
        while self._missed:
            with contextlib.suppress(Exception, SystemExit):  # reported when it first happened
                self._act(self._missed.pop(0))
        return self._act(view)

    def _stand_in(self, view: View, cause: str) -> Decision:
        action = load_agent(STAND_IN, self._seed, view.rules).act(view)
        cause = printable(cause[:_MAX_CAUSE]).rstrip(".")
        return Decision(action, f"{self.level} {cause}. The {STAND_IN} bot plays this card for it.")
