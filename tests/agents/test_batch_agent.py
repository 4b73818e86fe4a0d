import numpy as np
import pytest

from ninetynine_agents import BatchAgent, load_agent
from ninetynine_env import Batch, Mix, NinetyNineError
from support.playing import Counting, vector


@pytest.mark.parametrize("rules", ["nines-high", Mix(["standard", "taiwan"])])
@pytest.mark.parametrize("name", ["tactician", "generalist"])
def test_a_name_plays_by_the_rules_of_each_game(name, rules):
    batch = Batch(6, 3, rules, seed=1)
    agent = BatchAgent(name, batch)
    for _ in range(15):
        views = map(batch.view, range(6))
        expected = [load_agent(name, rules=view.rules).act(view) for view in views]
        assert agent.act([4, 1]).tolist() == [expected[4], expected[1]]
        assert agent.act().tolist() == expected
        batch.step(expected)


def test_an_agent_for_other_rules_is_refused():
    batch = Batch(2, rules="nines-high")
    for agent in load_agent("tactician"), "champion":
        with pytest.raises(NinetyNineError, match="other rules"):
            BatchAgent(agent, batch)
    batch.step(BatchAgent("champion", batch, allow_other_rules=True).act())
    batch = Batch(2, rules=(family := Mix(["standard"])))
    agent = BatchAgent("champion", batch)
    family.add("jacks-zero")
    batch.reset()
    with pytest.raises(NinetyNineError, match="other rules"):
        agent.act()
    with pytest.raises(NinetyNineError, match="must be a Batch"):
        BatchAgent("random", batch.observe())


def test_each_seat_has_a_memory_and_a_game_that_is_over_is_not_asked():
    batch = Batch(8, 2, "mini", seed=1, autoreset=False)
    agent, turns = BatchAgent(Counting(), batch), np.zeros((8, 2), int)
    while (going := batch.to_play >= 0).any():
        actions = agent.act()
        for index in np.flatnonzero(going):
            view = batch.view(index)
            legal = view.legal_actions
            assert actions[index] == legal[turns[index, view.seat] % len(legal)]
            turns[index, view.seat] += 1
        batch.step(actions, active=going)
    assert (agent.act().tolist(), len(agent.act([]))) == ([0] * 8, 0)


def test_it_plays_for_the_learners_of_a_vector_environment():
    envs = vector(5, rules="nines-high", episode="hand")
    agent, twin = BatchAgent("tactician", envs), load_agent("tactician", rules="nines-high")
    with pytest.raises(NinetyNineError, match="reset"):
        agent.act()
    (observations, infos), ended = envs.reset(seed=1), np.zeros(5, bool)
    for _ in range(40):
        actions, expected = agent.act(), twin.act_batch(observations, infos["action_mask"])
        assert (actions == expected * ~ended).all()
        observations, _, ended, _, infos = envs.step(actions)
