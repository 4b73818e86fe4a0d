"""`exploit` by the exact method, which needs no torch."""

import time
from typing import Any

from ninetynine_agents import exploitability
from ninetynine_env.errors import NinetyNineError
from ninetynine_env.files import PathLike
from ninetynine_env.mix import Mix
from ninetynine_env.players.agents import resolve_agent
from ninetynine_env.players.player import player_for
from ninetynine_env.rules.rules import Rules
from ninetynine_env.store.setups import Setups
from ninetynine_training.attacks import EXACT, Attack, ExploitResult, save_result
from ninetynine_training.runs.folder import RunFolder
from ninetynine_training.settings import name_of


def solve(
    agent: Any, out: PathLike | None, rules: Any = "standard", players: int = 2, **others: Any
) -> ExploitResult:
    if unused := [name for name, own in others.items() if own is not None and own is not False]:
        raise NinetyNineError(f"The exact method plays no games, so leave out {', '.join(unused)}.")
    if players != 2 or isinstance(rules, Mix):
        raise NinetyNineError("The exact method is for two players under one set of rules.")
    folder, name, began = out and RunFolder(out), name_of(agent), time.perf_counter()
    if folder:
        folder.check_unused()
    setups = Setups(Rules.load(rules), 2, None)
    if not isinstance(agent, Mix):
        agent = resolve_agent(agent, setups)
    gap = exploitability(agent, setups.rules)
    gain = gap / 2
    best = Attack(
        name="a best response", games=0, win_rate=0.5 + gain, gain=gain, low=gain, high=gain
    )
    result = ExploitResult(
        agent=name,
        players=2,
        rules=setups.rules,
        seed=0,
        steps=0,
        seconds=time.perf_counter() - began,
        exploiter=best,
        baseline=None,
        folder=folder.path if folder else None,
        method=EXACT,
        sampled=None if isinstance(agent, Mix) else player_for(agent).sampled,
        exploitability=gap,
    )
    save_result(result)
    return result
