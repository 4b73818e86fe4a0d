"""Turning a name, a path or a user's object into an agent."""

import contextlib
import os

from ninetynine_agents.bots.catalog import BOTS, LEVELS, bot_for_level, shipped_policy
from ninetynine_agents.policies.onnx_agent import OnnxAgent, OnnxNetwork, load_onnx, onnx_agent
from ninetynine_agents.policies.policy import Policy, PolicyAgent
from ninetynine_agents.policies.policy_file import POLICY_FILE, load_policy, policy_file_in
from ninetynine_agents.policies.provenance import RulesMet
from ninetynine_agents.user_agents import as_agent, import_agent
from ninetynine_env import random_rules
from ninetynine_env.core.limits import MAX_PLAYERS
from ninetynine_env.errors import NinetyNineError, name_key, unknown, whole_number
from ninetynine_env.files import is_file, is_folder
from ninetynine_env.players.agents import Agent, AgentLike, ReflexAgent
from ninetynine_env.rules.rules import Rules, RulesLike
from ninetynine_env.seeds import checked_seed


class OtherRulesError(NinetyNineError):
    """A policy was trained under other rules."""


def load_agent(
    source: AgentLike | Policy | OnnxNetwork,
    seed: int | None = None,
    rules: RulesLike = "standard",
    *,
    allow_other_rules: bool = False,
    num_players: int = 2,
) -> Agent:
    """An agent for these rules.

    `source` is a built-in's name, a level, a run's folder, a `.safetensors` policy, an `.onnx`
    network, a Stable-Baselines3 `.zip`, `module:attr`, `file.py:attr`, or what such an `attr`
    names: an agent, a class that takes no arguments, or a function of the view. A network trained
    under other rules is refused, unless `allow_other_rules` is set and its actions fit. The level
    `expert` depends on the rules and on `num_players`.
    """
    loaded = Rules.load(rules)
    num_players = whole_number("num_players", num_players, 2, MAX_PLAYERS)
    seed = None if seed is None else checked_seed(seed)
    if isinstance(source, Policy | OnnxNetwork):
        return network_agent("policy", source, loaded, seed, allow_other_rules)
    if not isinstance(source, str | os.PathLike):
        return _seeded(as_agent(source), loaded, seed)

    text = os.fspath(source).strip()
    name = name_key(text) if isinstance(source, str) else ""
    name = bot_for_level(name, loaded, num_players) if name in LEVELS else name
    if bot := BOTS.get(name):
        if bot.make:
            return bot.make(name, loaded, seed)
        return network_agent(name, shipped_policy(bot.weights), loaded, seed, allow_other_rules)
    if policy := policy_at(text):
        return network_agent(text, policy, loaded, seed, allow_other_rules)
    if _names_an_attribute(text):
        return _seeded(import_agent(text), loaded, seed)
    if text.lower().endswith(".py"):
        raise NinetyNineError(f"Name the agent in the file too, as in {text}:MyAgent.")
    if "/" in text or "\\" in text or not isinstance(source, str):
        raise NinetyNineError(f"There is no run folder or policy file at {text}. Check the path.")
    raise unknown("agent", text, (*BOTS, *LEVELS))


def is_users_code(source: object) -> bool:
    """Whether loading this source, or playing with it, may run code that is not ours."""
    if isinstance(source, str | os.PathLike):
        return _names_an_attribute(os.fspath(source))
    return not isinstance(source, Policy | OnnxNetwork | PolicyAgent | OnnxAgent)


def _names_an_attribute(text: str) -> bool:
    return ":" in text and text.rpartition(":")[2].strip().replace(".", "").isidentifier()


def policy_at(text: str) -> Policy | OnnxNetwork | None:
    if is_folder(text):
        if not (saved := policy_file_in(text)):
            raise NinetyNineError(f"The folder {text} holds no {POLICY_FILE}. Name a run's folder.")
        return policy_at(str(saved))
    if text.lower().endswith(".onnx"):
        return load_onnx(text)
    if text.lower().endswith(".zip"):
        from ninetynine_agents.policies.sb3_zip import load_sb3_zip

        return load_sb3_zip(text)
    if text.lower().endswith(".safetensors") or (
        is_file(text) and not text.lower().endswith(".py")
    ):
        return load_policy(text)
    return None


def network_agent(
    name: str,
    policy: Policy | OnnxNetwork,
    rules: Rules,
    seed: int | None = None,
    allow_other_rules: bool = False,
) -> Agent:
    trained = None if allow_other_rules else _only_rules_of(policy)
    if trained is not None and trained != rules:
        fits = (
            policy.fits(rules)
            if isinstance(policy, Policy)
            else policy.num_actions in (None, rules.num_actions)
        )
        anyway = ", or insist with --allow-other-rules (allow_other_rules=True)" if fits else ""
        raise OtherRulesError(
            f"{name} was trained under other rules ({'; '.join(trained.differences(rules))}). "
            f"Play under {trained.name}, or train a policy under these rules{anyway}."
        )
    if isinstance(policy, OnnxNetwork):
        return onnx_agent(name, rules, seed, policy)
    return PolicyAgent(name, rules, seed, policy, tied=trained is not None)


def _only_rules_of(policy: Policy | OnnxNetwork) -> Rules | None:
    """A policy whose shape fits any rules has none of its own, but its notes say what it met."""
    if policy.rules is None and isinstance(policy, Policy) and policy.fits_several_games:
        with contextlib.suppress(NinetyNineError):  # notes are free-form
            listed, seeds, digests = RulesMet.of("It", policy.training)
            met = {*listed, *map(random_rules, seeds[:2])}
            return met.pop() if len(met) == 1 and len(digests) < 2 else None
    return policy.rules


def _seeded(agent: Agent, rules: Rules, seed: int | None) -> Agent:
    # A network's actions may depend on the size of the table, so it is checked when it is seated.
    if isinstance(agent, ReflexAgent) and not isinstance(agent, OnnxAgent):
        agent.check_games([rules])
    if seed is not None and hasattr(agent, "reset"):
        agent.reset(seed)
    return agent
