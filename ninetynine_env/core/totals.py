"""What a play makes of the total. The engine compiles it, and `Rules` runs it as it stands."""

from typing import Any

from ninetynine_env.core.compiling import also_interpreted

NO_FLOOR = -(2**31)


@also_interpreted
def new_total(total: Any, keeps_total: Any, then_adds: Any, floor: Any) -> Any:
    return max(total * keeps_total + then_adds, floor)
