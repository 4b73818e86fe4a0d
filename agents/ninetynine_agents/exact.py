"""Exact exploitability, by a best response over the whole tree of a small game."""

from typing import Any

import numpy as np

from ninetynine_agents.fingerprints import fresh_player
from ninetynine_agents.policies.policy import Policy
from ninetynine_agents.user_agents import FunctionAgent
from ninetynine_env.errors import NinetyNineError, whole_number
from ninetynine_env.games.view import views_of
from ninetynine_env.mix import Mix, spread
from ninetynine_env.players.agents import AgentError, AgentLike, resolve_agent
from ninetynine_env.players.chances import Chances, certainly
from ninetynine_env.players.copying import Copier
from ninetynine_env.players.player import Player, player_for, seated_copy
from ninetynine_env.rules.rules import Rules, RulesLike
from ninetynine_env.seeds import derive_seed
from ninetynine_env.store.store import Store
from ninetynine_env.store.tree import Reals, Tree, tree_of

_ASKINGS = 6  # of an agent that does not say its chances, to see whether it draws at random


def exploitability(
    agent: AgentLike | Policy | Mix, rules: RulesLike, *, allow_other_rules: bool = False
) -> float:
    """The mean reward of a best response to an agent, in a game for two that is small enough.

    It is 0 for an equilibrium, and twice the response's margin over half the wins. `agent` is
    anything that `load_agent` takes, or a `Mix` from which each game draws one. An agent that draws
    at random must give its `probabilities`.
    """
    if isinstance(rules, Mix):
        raise NinetyNineError("Exact exploitability is for one set of rules, so it takes no Mix.")
    tree = tree_of(Rules.load(rules).at(2))
    plans = (
        chance * _plan_of(resolve_agent(source, tree.setups, allow_other_rules), tree)
        for source, chance in zip(*spread(agent), strict=True)
        if chance
    )
    return tree.exploitability(np.sum(list(plans), axis=0))


def _plan_of(agent: Any, tree: Tree) -> Reals:
    """The chance that its own choices lead to each sequence."""
    player = fresh_player(agent)
    player.check(tree.setups)
    if not getattr(agent, "searches", False):
        plan = _Asking(player, tree, 0).plan()
        again = (_Asking(player, tree, number).plan() for number in range(1, _ASKINGS))
        if player.knows_chances or all((own == plan).all() for own in again):
            return plan
    if (player := player_for(agent, prefer_chances=True)).knows_chances:
        return _Asking(player, tree, 0).plan()
    raise NinetyNineError(
        f"{player.name} gives different answers in one position, so the chance of each play is "
        "unknown. If it draws at random, give it probabilities(observations, masks). It must not "
        "go by suits that the rules ignore."
    )


class _Asking:
    """One pass over the information sets that an agent's own play can reach.

    Each is asked with the memory that the agent's last turn left it.
    """

    def __init__(self, player: Player, tree: Tree, number: int) -> None:
        self._player, self._tree, self._number = player, tree, number
        self._memories: dict[int, Any] = {}  # by information set

    def plan(self) -> Reals:
        tree, player, width = self._tree, self._player, self._tree.setups.num_actions
        plan = np.zeros(tree.num_sequences)
        plan[0] = 1
        for depth, level in enumerate(tree.levels):
            if not len(rows := np.flatnonzero(plan[level.parents])):
                continue
            store = tree.games(level.scripts[rows], player.needs_views, bool(self._number % 2))
            sequences, parents = level.sequences[rows], level.parents[rows]
            earlier = [self._memories.get(own) for own in ((parents - 1) // width).tolist()]
            player.reseed(seed := derive_seed(self._number, depth))
            ask = self._by_views if player.needs_views else self._by_rows
            chances, memories = ask(store, earlier, seed)
            for row, action in np.argwhere((chances > 0) & ~level.legal[rows])[:1].tolist():
                raise NinetyNineError(
                    f"{player.name} chose action {action}, but only "
                    f"{np.flatnonzero(level.legal[rows[row]]).tolist()} are legal."
                )
            plan[sequences] = plan[parents, None] * chances
            self._memories.update(
                zip(((sequences[:, 0] - 1) // width).tolist(), memories, strict=False)
            )
        return plan

    def _by_rows(self, store: Store, earlier: list[Any], seed: int) -> tuple[Chances, Any]:
        player = self._player
        state = player.initial_state(len(store)).copy()
        for row, own in enumerate(earlier if player.has_state else ()):
            state[row] = state[row] if own is None else own
        chances, state = player.chances(*store.observe(store.all, version=player.version), state)
        return chances, state if player.has_state else ()

    def _by_views(self, store: Store, earlier: list[Any], seed: int) -> tuple[Chances, Any]:
        player, masks = self._player, store.masks()
        if player.answers_in_words or isinstance(player.agent, FunctionAgent):  # with no memory
            store.seeds[:] = store.all.astype(np.uint64) + np.uint64(seed)
            return certainly(player.actions(store, store.all), masks), ()
        agents: list[Any] = []
        first, actions = Copier(player.agent), []
        for view, own in zip(views_of(store, store.all, player.version), earlier, strict=True):
            agents.append(seated_copy(first, seed + len(agents)) if own is None else Copier(own)())
            try:
                actions.append(
                    whole_number("its action", agents[-1].act(view), 0, len(masks[0]) - 1)
                )
            except Exception as error:
                raise AgentError(
                    f"{player.name} failed: {type(error).__name__}: {error}"
                ) from error
        return certainly(np.array(actions), masks), agents
