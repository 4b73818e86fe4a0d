import re

import pytest

from ninetynine_agents import EntrantError, Interrupted, arena, benchmark, load_agent, match
from ninetynine_agents.evaluation import shards
from ninetynine_env import NinetyNineError, TextEnv
from ninetynine_env.players.words import answer_for


def first_listed(prompt):
    return re.search(r"listed with the total it makes:\n- (.+) \(total", prompt)[1]


class Model:
    """It answers the first play listed, after so many unreadable tries."""

    def __init__(self, slips=0):
        self.slips, self.batches = slips, []

    def __deepcopy__(self, memo):
        raise AssertionError("A model is too large to copy.")

    def answer_batch(self, prompts):
        self.batches.append(len(prompts))
        tries = [2 if "'again'" in own else int("'erm'" in own) for own in prompts]
        return [
            first_listed(own) if tried >= self.slips else ("erm", "again", "no")[tried]
            for own, tried in zip(prompts, tries, strict=True)
        ]


def test_it_is_asked_about_many_games_at_once_and_two_slips_cost_it_nothing():
    model = Model()
    sure, slipping = (match([own, "tactician"], 60, 1).entrants[0] for own in (model, Model(2)))
    assert max(model.batches) > 30
    assert (sure.unreadable_rate, sure.random_plays) == (0, 0)
    assert (slipping.wins, slipping.answers, slipping.random_plays) == (
        sure.wins,
        3 * sure.answers,
        0,
    )
    assert slipping.unreadable_rate == pytest.approx(2 / 3)


def test_after_three_unreadable_answers_it_plays_as_random_does():
    own = match([Model(3), "random"], 60, 1).entrants[0]
    assert (own.win_rate, own.illegal_moves, own.unreadable_rate) == (0.5, 0, 1)
    assert own.answers == 3 * own.random_plays


def test_reports_give_the_rate_beside_the_score():
    assert "50.0% of answers unreadable" in benchmark(Model(1), 12).to_markdown()
    assert "50.0% of the" in arena([Model(1)], games=4, seed=1).to_markdown()


def test_one_answer_at_a_time_will_do_wherever_an_agent_sits():
    class Single:
        answer = staticmethod(first_listed)

    assert match([Single(), "random"], 20, 1).entrants[0].wins == (
        match([Model(), "random"], 20, 1).entrants[0].wins
    )
    env = TextEnv([Single()], rules="ono-99")
    assert not env.step(first_listed(env.reset(seed=1))).info["unreadable"]


@pytest.mark.parametrize(
    ("answers", "cause"),
    [
        (lambda prompts: prompts[1:], "one for each prompt"),
        (lambda prompts: "K", "one for each prompt"),
        (lambda prompts: [None] * len(prompts), "must answer with text"),
    ],
)
def test_a_wrong_batch_of_answers_is_refused(answers, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model = Model()
    model.answer_batch = answers
    with pytest.raises(EntrantError, match=cause):
        match([model, "random"], 8, 1)


def test_a_match_goes_on_from_the_middle_of_a_shard_without_a_copy_of_the_model(
    monkeypatch, tmp_path
):
    class Stopping(Model):
        stop_at = 20

        def answer_batch(self, prompts):
            if len(self.batches) == self.stop_at:
                raise KeyboardInterrupt
            return super().answer_batch(prompts)

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(shards, "SHARD_SECONDS", 0)
    model, whole = Stopping(), Model()
    with pytest.raises(Interrupted) as stopped:
        match([model, "tactician"], 10, 1)
    model.stop_at = None
    resumed = match([model, "tactician"], 10, resume=stopped.value.result).entrants[0]
    expected = match([whole, "tactician"], 10, 1).entrants[0]
    assert (resumed.wins, resumed.answers) == (expected.wins, expected.answers)
    assert len(model.batches) < len(whole.batches) + 5


def test_a_text_env_pays_what_the_game_pays():
    env, bot, results = TextEnv(opponents=["counter"]), load_agent("counter"), set()
    for seed in range(8):
        prompt, done, paid = env.reset(seed=seed, prompt="a column of TRL's"), False, 0
        assert prompt == env.view.describe()
        assert env.get_reward() == -1
        while not done:
            prompt, reward, done, info = env.step(
                f"I play {answer_for(env.view, bot.act(env.view))}"
            )
            paid += reward
        assert paid == env.get_reward() == (1 if info["won"] else -1)
        results.add(prompt)
        with pytest.raises(NinetyNineError, match="Call reset"):
            env.step("K")
    assert results == {"The game is over, and you won.", "The game is over, and you lost."}


def test_a_text_env_gives_the_cause_and_more_tries_and_then_plays_at_random():
    env = TextEnv(retries=2)
    first, moves = env.reset(seed=1), env.view.moves
    for _ in range(2):
        step = env.step("banana")
        assert str(step).startswith(first)
        assert "banana" in step.prompt
        assert (env.view.moves, step.info["unreadable"], step.info["random_play"]) == (
            moves,
            True,
            False,
        )
    assert env.step("banana").info["random_play"]
    assert env.view.moves > moves
