"""The names under which Gymnasium and PettingZoo find the environments."""

import gymnasium
import pettingzoo

GYMNASIUM_ID = "NinetyNine-v0"
PETTINGZOO_ID = "ninetynine/ninetynine-v0"


def register_environments() -> None:
    if GYMNASIUM_ID in gymnasium.registry:  # the package is being reloaded
        return
    gymnasium.register(
        GYMNASIUM_ID,
        entry_point="ninetynine_env.single:NinetyNineEnv",
        vector_entry_point="ninetynine_env.vector:NinetyNineVectorEnv",
    )
    pettingzoo.register("aec", PETTINGZOO_ID, "ninetynine_env.aec:NinetyNineAEC")
    pettingzoo.register("parallel", PETTINGZOO_ID, "ninetynine_env.parallel:NinetyNineParallel")
