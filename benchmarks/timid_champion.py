"""A champion damaged in one narrow way, to show that `ninetynine exploit` finds such a flaw."""

from ninetynine_agents import load_agent
from ninetynine_env import Rules

KING = Rules().actions_of("K")[0]


class TimidChampion:
    """Never attacks with a King: it plays one only when nothing else is legal."""

    def __init__(self):
        self.champion = load_agent("champion")

    def act(self, view):
        return int(self.act_batch(view.observation[None], view.action_mask[None])[0])

    def act_batch(self, observations, masks):
        timid = masks.copy()
        timid[masks.sum(axis=1) > 1, KING] = 0
        return self.champion.act_batch(observations, timid)
