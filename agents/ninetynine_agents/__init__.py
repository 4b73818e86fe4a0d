"""Bots for 99, trained policies, and the arena that compares them."""

import importlib
from typing import TYPE_CHECKING

from ninetynine_agents.batch_agent import BatchAgent
from ninetynine_agents.loading import load_agent
from ninetynine_agents.policies.policy import Policy
from ninetynine_agents.policies.policy_file import load_policy, save_policy
from ninetynine_agents.search.odds import PlayOdds, play_odds
from ninetynine_env.players.agents import Agent

if TYPE_CHECKING:
    from ninetynine_agents.evaluation.benchmark_result import BenchmarkResult
    from ninetynine_agents.evaluation.benchmarking import benchmark
    from ninetynine_agents.evaluation.comparison import Comparison
    from ninetynine_agents.evaluation.matches import EntrantResult, MatchResult, match
    from ninetynine_agents.evaluation.results import Interrupted, RunError
    from ninetynine_agents.evaluation.runner import EntrantError
    from ninetynine_agents.evaluation.standings import ArenaResult
    from ninetynine_agents.evaluation.tournaments import arena
    from ninetynine_agents.exact import exploitability
    from ninetynine_agents.recording import Recording, record

__all__ = [
    "Agent",
    "ArenaResult",
    "BatchAgent",
    "BenchmarkResult",
    "Comparison",
    "EntrantError",
    "EntrantResult",
    "Interrupted",
    "MatchResult",
    "PlayOdds",
    "Policy",
    "Recording",
    "RunError",
    "arena",
    "benchmark",
    "exploitability",
    "load_agent",
    "load_policy",
    "match",
    "play_odds",
    "record",
    "save_policy",
]

# Loaded on first use, since an environment that seats a bot needs none of them.
_HOMES = {
    "BenchmarkResult": "evaluation.benchmark_result",
    "benchmark": "evaluation.benchmarking",
    "Comparison": "evaluation.comparison",
    "EntrantResult": "evaluation.matches",
    "MatchResult": "evaluation.matches",
    "match": "evaluation.matches",
    "Interrupted": "evaluation.results",
    "RunError": "evaluation.results",
    "EntrantError": "evaluation.runner",
    "ArenaResult": "evaluation.standings",
    "arena": "evaluation.tournaments",
    "exploitability": "exact",
    "Recording": "recording",
    "record": "recording",
}

if not TYPE_CHECKING:  # or a type checker would accept any name

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
