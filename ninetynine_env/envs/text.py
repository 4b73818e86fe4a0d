"""99 in words, for training a language model."""

from typing import Any, NamedTuple

from ninetynine_env.errors import NinetyNineError, brief, whole_number
from ninetynine_env.games.game import Replay
from ninetynine_env.games.view import View
from ninetynine_env.mix import Mix
from ninetynine_env.players.learner import LearnerBatch
from ninetynine_env.players.opponents import Opponents
from ninetynine_env.players.words import RETRIES, asked_again, read_answer
from ninetynine_env.rules.rules import RulesLike

_MOST_RETRIES = 100


class TextStep(NamedTuple):
    """What an answer led to. As text it is the prompt, which is what TRL shows a model.

    Attributes:
        prompt: The next prompt, or at the end the result in words.
        reward: The reward of this step.
        done: Whether the episode is over.
        info: `unreadable` for this answer, `random_play` if one was made for it, `won` and
            `truncated`.
    """

    prompt: str
    reward: float
    done: bool
    info: dict[str, bool]

    def __str__(self) -> str:
        return self.prompt


# TRL offers a model every public method but `reset` and `get_reward`, so the rest are properties.
class TextEnv:
    """One player who reads prompts and answers in words, against bots.

    An answer that cannot be read gets the cause and `retries` more tries, and then a random legal
    play is made. The other arguments are those of the Gymnasium environment.
    """

    def __init__(
        self,
        opponents: Opponents = ("tactician",),
        rules: RulesLike | Mix = "standard",
        retries: int = RETRIES,
        *,
        num_players: int | Mix | None = None,
        episode: str = "game",
        allow_other_rules: bool = False,
    ) -> None:
        self._retries = whole_number("retries", retries, 0, _MOST_RETRIES)
        self._learner = LearnerBatch(
            1,
            opponents,
            rules,
            episode=episode,
            history=True,
            num_players=num_players,
            allow_other_rules=allow_other_rules,
        )
        self._by_hand, self._tries, self._return = episode.strip().lower() == "hand", 0, 0.0

    @property
    def view(self) -> View:
        """All that the player may know."""
        return self._learner.view(0)

    @property
    def replay(self) -> Replay:
        """The game so far."""
        return self._learner.replay(0)

    def reset(self, seed: int | None = None, **columns: Any) -> str:
        """Begin an episode, and give its first prompt.

        TRL passes every column of a dataset's row, of which only `seed` matters.
        """
        self._learner.start([seed])
        self._tries, self._return = 0, 0.0
        return self.view.describe()

    def step(self, answer: str) -> TextStep:
        """Make your play in the card game 99.

        Args:
            answer: One of the plays that the prompt lists.
        """
        if not isinstance(answer, str):
            raise NinetyNineError(f'An answer is text, such as "King", not {brief(answer)}.')
        view = self.view
        if self._learner.ended[0]:
            raise NinetyNineError("The episode is over. Call reset() before step().")
        action, cause = read_answer(view, answer)
        info = {
            "unreadable": action is None,
            "random_play": False,
            "won": False,
            "truncated": False,
        }
        if action is None and self._tries < self._retries:
            self._tries += 1
            return TextStep(asked_again(view, answer, cause), 0.0, False, info)
        actions = self._learner.store.random_actions() if action is None else [action]
        step, self._tries = self._learner.step(actions, observe=False), 0
        reward, done = float(step.rewards[0]), bool(step.terminated[0] or step.truncated[0])
        self._return += reward
        info |= {"won": bool(step.won[0]), "truncated": bool(step.truncated[0])}
        prompt = self._ending(bool(step.survived[0]), **info) if done else self.view.describe()
        if action is None:
            prompt = f"That could not be read either, so a random play was made.\n\n{prompt}"
        return TextStep(prompt, reward, done, info | {"random_play": action is None})

    def get_reward(self) -> float:
        """The episode's reward. Until it is over that is a defeat's, so quitting gains nothing."""
        others = len(self.view.lives) - 1
        if self._learner.ended[0]:
            return self._return
        return min(self._return, 0) - (1 if self._by_hand else 1 / others)

    def _ending(self, survived: bool, won: bool, truncated: bool, **_: bool) -> str:
        if truncated:
            return "The game is over, and nobody won."
        if won or not self.view.lives[0]:
            return f"The game is over, and you {'won' if won else 'lost'}."
        return f"The hand is over, and you {'survived it' if survived else 'lost a life'}."
