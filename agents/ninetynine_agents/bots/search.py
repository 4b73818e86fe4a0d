"""The `search` bot."""

from ninetynine_agents.search.action_elimination import TO_PLAY, best_action
from ninetynine_agents.search.odds import Trials, playouts_from
from ninetynine_agents.search.position import position_in
from ninetynine_env.games.view import View
from ninetynine_env.players.agents import check_same_rules, check_turn
from ninetynine_env.rules.rules import Rules
from ninetynine_env.seeds import checked_seed, derive_seed


class Search:
    """Plays as `expert`, unless play-outs from its reading of the others find a better play."""

    searches = True

    def __init__(self, name: str, rules: Rules, seed: int | None = None) -> None:
        self.name, self.rules = name, rules
        self.reset(seed)

    def reset(self, seed: int | None = None) -> None:
        self._seed = checked_seed(seed)

    def act(self, view: View) -> int:
        check_turn(self.name, view)
        check_same_rules(self.name, self.rules, view.rules)
        if len(view.legal_actions) == 1:
            return view.legal_actions[0]
        self._seed = derive_seed(self._seed)
        playouts = playouts_from(position_in(view), None, self._seed, later_work=None)
        return best_action(Trials(playouts), playouts.usual_action(), TO_PLAY)
