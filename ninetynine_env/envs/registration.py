"""The names under which Gymnasium and PettingZoo find the environments."""

import functools
import sys
from typing import Any

import gymnasium
import pettingzoo

from ninetynine_env.core.layouts import VERSIONS
from ninetynine_env.envs import aec, gymnasium_env, gymnasium_vector, parallel, specs
from ninetynine_env.envs.wrapped import pass_settings_down

# Saved specs name their entry points, so these module names are public.
_ENTRY_MODULES = {
    "ninetynine_env.single": gymnasium_env,
    "ninetynine_env.vector": gymnasium_vector,
    "ninetynine_env.aec": aec,
    "ninetynine_env.parallel": parallel,
}


def _make_by_id(env_id: str, kind: type, /, **arguments: Any) -> Any:
    specs.check_version(env_id, arguments["version"])
    return kind(**arguments)


def register_environments() -> None:
    sys.modules.update(_ENTRY_MODULES)
    pass_settings_down()
    if "NinetyNine-v0" in gymnasium.registry:  # the package is being reloaded
        return
    for version in range(len(VERSIONS)):
        gymnasium.register(
            f"{specs.GYMNASIUM_NAME}-v{version}",
            entry_point="ninetynine_env.single:NinetyNineEnv",
            vector_entry_point="ninetynine_env.vector:NinetyNineVectorEnv",
            kwargs={"version": version} if version else {},  # as saved specs of version 0 have it
        )
        name, given = f"ninetynine/ninetynine-v{version}", {"version": version}
        make = functools.partial(_make_by_id, name)
        pettingzoo.register("aec", name, functools.partial(make, aec.NinetyNineAEC), kwargs=given)
        pettingzoo.register(
            "parallel", name, functools.partial(make, parallel.NinetyNineParallel), kwargs=given
        )
    # Gymnasium would call earlier versions out of date, and give the last for the bare name. It
    # looks for later versions only within a namespace.
    for version in range(1, len(VERSIONS)):
        gymnasium.registry[f"NinetyNine-v{version}"].namespace = f"ninetynine{version}"
