"""`TextEnv` for the `verifiers` library, which is not a dependency. Each task is a seed.

That library finds a taskset only by the name of a top-level module.
"""

# mypy: allow-subclassing-any

import itertools
from collections.abc import Iterator
from typing import Any

import verifiers.v1 as vf

from ninetynine_env.envs.text import TextEnv
from ninetynine_env.players.words import RETRIES

__all__ = ["NinetyNineEnv", "NinetyNineTaskset"]


class NinetyNineConfig(vf.TasksetConfig):
    opponents: tuple[str, ...] = ("tactician",)
    rules: str = "standard"
    retries: int = RETRIES
    episode: str = "game"


class NinetyNineData(vf.TaskData):
    settings: dict[str, Any]
    seed: int


class NinetyNineTask(vf.Task[NinetyNineData, vf.State, vf.TaskConfig]):
    pass


class NinetyNineTaskset(vf.Taskset[NinetyNineTask, NinetyNineConfig]):
    """Endless games. Its settings are `opponents`, `rules`, `retries` and `episode`."""

    INFINITE = True

    def load(self) -> Iterator[NinetyNineTask]:
        """A task for each seed from 0."""
        settings = self.config.model_dump(include={"opponents", "rules", "retries", "episode"})
        env = TextEnv(**settings)
        for seed in itertools.count():
            prompt = env.reset(seed)
            data = NinetyNineData(name=f"99#{seed}", prompt=prompt, settings=settings, seed=seed)
            yield NinetyNineTask(data, self.config.task)


class NinetyNineEnvConfig(vf.EnvConfig):
    # Its defaults would give the model a shell, in a hosted sandbox.
    player: vf.AgentConfig = vf.AgentConfig(harness={"id": "null"}, runtime=vf.SubprocessConfig())


class NinetyNineEnv(vf.Env[NinetyNineEnvConfig]):
    """The game takes the user's side of the conversation."""

    async def run(self, task: NinetyNineTask, agents: Any) -> None:
        """Play one episode, and record its reward and its share of unreadable answers."""
        env, steps = TextEnv(**task.data.settings), []
        env.reset(task.data.seed)
        async with agents.player.interaction(task) as talk:
            reply = await talk.turn()
            while not reply.terminated:
                steps.append(env.step(reply.last_reply or ""))
                if steps[-1].done:
                    break
                reply = await talk.turn(steps[-1].prompt)
        talk.trace.record_reward("game", env.get_reward())
        unreadable = sum(step.info["unreadable"] for step in steps)
        talk.trace.record_metric("unreadable_rate", unreadable / max(len(steps), 1))
