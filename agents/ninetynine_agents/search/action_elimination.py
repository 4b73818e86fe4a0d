"""Spending a fixed amount of work on the plays that may still be the best."""

from dataclasses import dataclass

from ninetynine_agents.search.odds import MAX_SAMPLES, Trials

_FIRST_WORK, _FEWEST_SAMPLES = 300_000, 4  # the first round's, if every hand in it is long
_CONVINCING = 1.0  # standard errors; with none, noise would overrule sound plays
_NEGLIGIBLE = 0.0005  # of a game


@dataclass(frozen=True, kw_only=True)
class Effort:
    """A play is dropped once it has `least` samples and trails by `doubt` standard errors.

    To displace the usual play, one must lead it by a further `caution` times its error squared.
    """

    work: float
    doubt: float
    least: int = 0
    most: int = MAX_SAMPLES
    caution: float = 0.0


TO_PLAY = Effort(work=250_000, doubt=1.5)


def best_action(trials: Trials, usual: int, effort: Effort) -> int:
    """The best play, which is the `usual` one unless another is convincingly better."""
    playouts, running = trials.playouts, list(trials.wins)
    at_first, games = playouts.simulator.work, int(_FIRST_WORK / playouts.most_work_a_game)
    done, samples = 0, min(max(games // len(running), _FEWEST_SAMPLES), effort.most)
    while samples > 0:
        before = playouts.simulator.work
        trials.add(running, samples)
        cost = (playouts.simulator.work - before) / (samples * len(running))
        done += samples
        if done >= effort.least:
            close = _contenders(trials, running, effort.doubt)
            running = [action for action in running if action in close or action == usual]
            if len(close) == 1:
                break
        affordable = (effort.work - playouts.simulator.work) / (cost * len(running))
        if done + affordable < effort.least:  # in long hands, half the work is kept for the best
            affordable -= (effort.work - at_first) / 2 / (cost * len(running))
        samples = int(min(max(done, effort.least - done), effort.most - done, affordable))
        if samples < min(done // 8, effort.most - done):
            break
    leads = {action: trials.lead(action, usual) for action in running}
    margins = {
        action: lead - (_CONVINCING + effort.caution * error) * error
        for action, (lead, error) in leads.items()
    }
    best = max(margins, key=margins.__getitem__)
    best = best if margins[best] > 0 else usual
    if (
        samples := int(min(effort.least - done, (effort.work - playouts.simulator.work) / cost))
    ) > 0:
        trials.add([best], samples)
    return best


def _contenders(trials: Trials, running: list[int], doubt: float) -> list[int]:
    leader = max(running, key=lambda action: trials.wins[action].mean())
    leads = {action: trials.lead(action, leader) for action in running}
    return [
        action
        for action, (lead, error) in leads.items()
        if action == leader or lead + doubt * error > _NEGLIGIBLE
    ]
