"""Adapting any agent, once, to the two calls that the driver and the table make."""

import copy
import inspect
import pickle
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import Any, Self

import cloudpickle
import numpy as np
from numpy.typing import NDArray

from ninetynine_env.core.arrays import (
    Floats,
    Indices,
    Luck,
    Masks,
    Records,
    checked_array,
    with_room,
)
from ninetynine_env.core.limits import MAX_PLAYERS
from ninetynine_env.errors import NinetyNineError, brief, whole_number
from ninetynine_env.games.view import View, views_of
from ninetynine_env.players.agents import AgentError, PlannedAgent, ReflexAgent, agent_name
from ninetynine_env.players.chances import Chances, certainly, checked_chances, draw, uniformly
from ninetynine_env.players.copying import Copier, seed_generators
from ninetynine_env.players.words import RETRIES, asked_again, read_answer
from ninetynine_env.seeds import derive_seed
from ninetynine_env.store.plans import follow_in_games, plan_records
from ninetynine_env.store.setups import Setups, checked_version
from ninetynine_env.store.store import Store

Act = Callable[[View], Any]


class Player(ABC):
    """An agent in any number of seats and games. Its answers are checked to be in range."""

    needs_views = False  # and so a history, and it is asked game by game
    is_pure = False  # it has no memory, and takes any luck from the game
    has_plan = False
    has_state = False  # its memory is an array, which it is given at each turn
    knows_chances = False  # `chances` are the agent's own word, and not just one answer of it
    answers_in_words = False
    sampled: bool | None = None  # whether it draws from a policy's chances, if it is one
    is_named = False  # it was loaded from text, so nobody else holds its agent

    def __init__(self, agent: Any, name: str | None = None) -> None:
        self.agent, self.name = agent, name or agent_name(agent)
        self.version: int | None = getattr(agent, "observation_version", 0)
        if self.version is not None:
            self.version = checked_version(f"{self.name}'s observation_version", self.version)

    def __getstate__(self) -> Any:
        """Naming a file again replaces its module, where pickle would look for this one's class."""
        return cloudpickle.dumps(vars(self)) if self.is_named and not self.is_pure else vars(self)

    def __setstate__(self, state: Any) -> None:
        vars(self).update(pickle.loads(state) if isinstance(state, bytes) else state)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        memo[id(self)] = twin = object.__new__(type(self))
        vars(twin).update(copy.deepcopy(vars(self), memo))
        return twin

    @property
    def has_memory(self) -> bool:
        return self.has_state or self.needs_views

    def check(self, setups: Setups, known: int = 0) -> None:
        """Refuse games that it cannot play. It has already passed the first `known` rule sets."""
        if self.version is not None and (cause := setups.beyond[self.version]):
            raise NinetyNineError(
                f"{self.name} reads version {self.version} of the observation, which cannot "
                f"describe this game: {cause}. Seat a heuristic bot, a function of the view, or an "
                f"agent whose observation_version is {setups.default_version}."
            )
        if hasattr(self.agent, "check_games"):
            padded_to = [setups.widest] if known else []
            self.agent.check_games(padded_to + setups.rule_sets[known:])

    @abstractmethod
    def actions(self, store: Store, games: Indices) -> Indices:
        """An action, though perhaps an illegal one, for the seat to play in each of `games`."""

    @abstractmethod
    def take_seat(self, seed: int) -> Act:
        """The agent for one seat of one game, to be shown its views. Answers are not checked."""

    def chances(self, rows: Floats, masks: Masks, state: Any) -> tuple[Chances, Any]:
        """For one that needs no views: the chance of each action, and the next state."""
        raise NotImplementedError

    def initial_state(self, count: int, index: int = 0) -> Any:
        """A row for each of so many seats, which is empty unless it `has_state`."""
        return np.zeros((count, 0))

    def answer_counts(self) -> Indices:
        """Its answers in words so far, those that were unreadable, and the random plays made."""
        return np.zeros(3, np.int64)

    def plans(self, setups: Setups) -> Records | None:
        """A plan for each of the rule sets, if the engine can play for it."""
        return None

    def reseed(self, seed: int) -> None:  # noqa: B027 (most kinds have nothing to do)
        """At the start of all its games at once."""

    def _guarded(self, index: int, function: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return function(*arguments)
        except (Exception, SystemExit) as error:
            raise self._raised(error, index) from error

    def _raised(self, error: BaseException, index: int) -> AgentError:
        return AgentError(f"{self.name} raised {type(error).__name__}: {error}", index)

    def _nonsense(self, action: object, num_actions: int, index: int) -> AgentError:
        return AgentError(
            f"{self.name} returned {brief(action)}, but an action is a whole number from 0 to "
            f"{num_actions - 1}.",
            index,
        )


class _Reflex(Player):
    is_pure = knows_chances = True

    def __init__(self, agent: Any, name: str | None = None) -> None:
        super().__init__(agent, name)
        self.sampled = agent.sampled

    def chances(self, rows: Floats, masks: Masks, state: Any) -> tuple[Chances, Any]:
        return self.agent.chances(rows, masks), state

    def actions(self, store: Store, games: Indices) -> Indices:
        luck = np.empty(len(games), np.uint32)
        actions: Indices = self.agent.choose(
            *store.observe(games, version=self.version, luck=luck), luck
        )
        return actions

    def take_seat(self, seed: int) -> Act:
        def act(view: View) -> Any:
            self.agent.reset(derive_seed(seed, view.moves))  # so a resumed game goes on alike
            return self.agent.act(view)

        return act


class _Planned(_Reflex):
    has_plan = True

    def __init__(self, agent: Any, name: str | None = None) -> None:
        super().__init__(agent, name)
        self.version = None
        self._setups: Setups | None = None
        self._plans, self._known = plan_records([]), 0

    def plans(self, setups: Setups) -> Records:
        if setups is not self._setups:
            self._setups, self._plans, self._known = setups, plan_records([]), 0
        if (count := len(setups.rule_sets)) > self._known:
            added = list(map(self.agent.plan, setups.rule_sets[self._known :]))
            self._plans = with_room(self._plans, count)
            self._plans[self._known : count], self._known = plan_records(added), count
        return self._plans[:count]

    def actions(self, store: Store, games: Indices) -> Indices:
        return follow_in_games(store, self.plans(store.setups), games)


class _Batched(Player):
    """One object answers for all games at once: with actions, or with chances to draw them from."""

    def __init__(self, agent: Any, name: str | None, by_chances: bool) -> None:
        super().__init__(agent, name)
        self.knows_chances, self._method = (
            by_chances,
            "probabilities" if by_chances else "act_batch",
        )
        is_policy = hasattr(getattr(agent, "policy", None), "digest")
        self.sampled = by_chances if by_chances or is_policy else None

    def reseed(self, seed: int) -> None:
        self._guarded(0, _reset, self.agent, seed)

    def actions(self, store: Store, games: Indices) -> Indices:
        luck = np.empty(len(games) * self.knows_chances, np.uint32)
        rows, masks = store.observe(games, version=self.version, luck=luck)
        legal = masks.copy() if self.knows_chances else masks  # the agent may write on its own
        answer = self._checked(self._answer(store, games, rows, masks), legal, games)
        return draw(answer, luck) if self.knows_chances else answer

    def chances(self, rows: Floats, masks: Masks, state: Any) -> tuple[Chances, Any]:
        answer, state = self._ask(self.agent, rows, masks.copy(), state, 0)
        answer = self._checked(answer, masks, np.zeros(len(masks), np.int64))
        return answer if self.knows_chances else certainly(answer, masks), state

    def _answer(self, store: Store, games: Indices, rows: Floats, masks: Masks) -> Any:
        return self._ask(self.agent, rows, masks, None, int(games[0]))[0]

    def _ask(self, agent: Any, rows: Floats, masks: Masks, state: Any, index: int) -> Any:
        return self._guarded(index, getattr(agent, self._method), rows, masks), state

    def _checked(self, answer: Any, masks: Masks, games: Indices) -> NDArray[Any]:
        try:
            if self.knows_chances:
                return checked_chances(answer, masks)
            actions = checked_array("its actions", answer, "iu", (len(games),), np.int64)
        except NinetyNineError as error:
            raise AgentError(f"{self.name} returned nonsense: {error}", int(games[0])) from None
        for row in (actions.view(np.uint64) >= masks.shape[1]).nonzero()[0][:1]:
            raise self._nonsense(int(actions[row]), masks.shape[1], int(games[row]))
        return actions

    def take_seat(self, seed: int) -> Act:
        if self.has_state:
            agent, state = self.agent, self.initial_state(1)
            _reset(agent, seed)
        else:
            agent, state = seated_copy(Copier(self.agent), seed), np.empty(0)
            if callable(getattr(agent, "act", None)) and not self.knows_chances:
                return agent.act  # type: ignore[no-any-return] # which may also read the history

        def act(view: View) -> Any:
            nonlocal state
            rows, masks = view.observed(self.version or 0)[None], view.action_mask[None]
            answer, state = self._ask(agent, rows.copy(), masks.copy(), state.copy(), 0)
            if not self.knows_chances:
                return checked_array("its actions", answer, "iu", (1,), np.int64)[0]
            chances = self._checked(answer, masks, np.zeros(1, np.int64))
            return draw(chances, _luck_at(view, seed))[0]

        return act


class _Remembering(_Batched):
    """It has a row of state for each game and seat, which is fresh at each new game."""

    has_state = True

    def __init__(self, agent: Any, name: str | None, by_chances: bool) -> None:
        super().__init__(agent, name, by_chances)
        self._states: NDArray[Any] | None = None
        self._serials = np.empty(0, np.int64)  # of the game that each row belongs to

    def _answer(self, store: Store, games: Indices, rows: Floats, masks: Masks) -> Any:
        first, seats = int(games[0]), store.setups.max_players
        if not len(self._serials):
            self._serials = np.full(len(store) * seats, -1, np.int64)
        own, serials = games * seats + store.turns[games], store.serials[games]
        fresh = own[self._serials[own] != serials]
        if len(fresh):
            initial = self.initial_state(len(fresh), first)
            if self._states is None:
                self._states = np.zeros((len(self._serials), *initial.shape[1:]), initial.dtype)
            self._states[fresh] = self._like(self._states[: len(fresh)], initial, first)
            self._serials[own] = serials
        assert self._states is not None
        actions, state = self._ask(self.agent, rows, masks, self._states[own], first)
        self._states[own] = state
        return actions

    def initial_state(self, count: int, index: int = 0) -> NDArray[Any]:
        state: NDArray[Any] = self._guarded(
            index, lambda: np.asarray(self.agent.initial_state(count))
        )
        if state.shape[:1] != (count,) or state.dtype.kind not in "biuf":
            raise AgentError(
                f"{self.name}'s initial_state({count}) must give an array of numbers with {count} "
                f"rows, not {state.dtype} with shape {state.shape}.",
                index,
            )
        return state

    def _ask(self, agent: Any, rows: Floats, masks: Masks, state: Any, index: int) -> Any:
        answer = self._guarded(index, getattr(agent, self._method), rows, masks, state)
        if not isinstance(answer, tuple) or len(answer) != 2:
            raise AgentError(
                f"{self.name} has initial_state, so its {self._method} must return "
                f"({'probabilities' if self.knows_chances else 'actions'}, state), not "
                f"{brief(answer)}.",
                index,
            )
        return answer[0], self._like(state, self._guarded(index, np.asarray, answer[1]), index)

    def _like(self, wanted: NDArray[Any], state: NDArray[Any], index: int) -> NDArray[Any]:
        if state.shape != wanted.shape or not np.can_cast(state.dtype, wanted.dtype, "same_kind"):
            raise AgentError(
                f"{self.name} returned a state of {state.dtype} with shape {state.shape}. It must "
                f"be like its initial state: {wanted.dtype} with shape {wanted.shape}.",
                index,
            )
        return state.astype(wanted.dtype, copy=False)


class _Viewing(Player):
    """A copy of it sits in each seat of each game."""

    needs_views = True

    def __init__(self, agent: Any, name: str | None = None) -> None:
        super().__init__(agent, name)
        if not hasattr(agent, "observation_version"):
            self.version = None  # the first that can describe the game
        self._copier = Copier(agent)
        self._seated: dict[int, tuple[int, Any]] = {}  # by game and seat, with the game's serial

    def actions(self, store: Store, games: Indices) -> Indices:
        version = store.setups.default_version if self.version is None else self.version
        views, serials = views_of(store, games, version), store.serials[games].tolist()
        actions, width, seated = [], store.setups.num_actions, self._seated
        for index, serial, view in zip(games.tolist(), serials, views, strict=True):
            key = index * MAX_PLAYERS + view.seat
            own, agent = seated.get(key, _NOBODY)
            try:
                if own != serial:
                    seed = derive_seed(int(store.seeds[index]), view.seat)
                    seated[key] = _, agent = serial, seated_copy(self._copier, seed)
                action = agent.act(view)
            except (Exception, SystemExit) as error:
                raise self._raised(error, index) from error
            if type(action) is not int or not 0 <= action < width:
                action = self._checked(action, width, index)
            actions.append(action)
        return np.array(actions, np.int64)

    def take_seat(self, seed: int) -> Act:
        return seated_copy(self._copier, seed).act  # type: ignore[no-any-return]

    def _checked(self, action: Any, width: int, index: int) -> int:
        try:
            return whole_number("action", action, 0, width - 1)
        except NinetyNineError:
            raise self._nonsense(action, width, index) from None


_NOBODY: tuple[int, Any] = -1, None


class _Answering(Player):
    """One object, which is never copied, answers the prompts of all games at once."""

    needs_views = answers_in_words = True

    def __init__(self, agent: Any, name: str | None = None) -> None:
        super().__init__(agent, name)
        self.version, self._counts = None, np.zeros(3, np.int64)

    def reseed(self, seed: int) -> None:
        self._guarded(0, _reset, self.agent, seed)

    def answer_counts(self) -> Indices:
        return self._counts

    def actions(self, store: Store, games: Indices) -> Indices:
        luck = np.empty(len(games), np.uint32)
        store.observe(games, luck=luck)
        return self._actions(views_of(store, games), luck, int(games[0]))

    def take_seat(self, seed: int) -> Act:
        return lambda view: self._actions([view], _luck_at(view, seed), 0)[0]

    def _actions(self, views: list[View], luck: Luck, index: int) -> Indices:
        """Each is a random play until an answer is read. A forced play is not asked about."""
        actions = draw(uniformly(np.array([view.action_mask for view in views])), luck)
        prompts = {n: own.describe() for n, own in enumerate(views) if len(own.legal_actions) > 1}
        for _ in range(1 + RETRIES):
            answers = self._answers(list(prompts.values()), index) if prompts else []
            asked, prompts = list(prompts), {}
            for row, answer in zip(asked, answers, strict=True):
                action, cause = read_answer(views[row], answer)
                if action is None:
                    prompts[row] = asked_again(views[row], answer, cause)
                else:
                    actions[row] = action
            self._counts[:2] += len(asked), len(prompts)
        self._counts[2] += len(prompts)
        return actions

    def _answers(self, prompts: list[str], index: int) -> list[str]:
        def ask() -> Any:
            if not hasattr(self.agent, "answer_batch"):
                return list(map(self.agent.answer, prompts))
            answers = self.agent.answer_batch(prompts.copy())
            return list(answers) if isinstance(answers, Iterator | tuple | np.ndarray) else answers

        answers = self._guarded(index, ask)
        if not isinstance(answers, list) or len(answers) != len(prompts):
            found = len(answers) if isinstance(answers, list) else brief(answers)
            raise AgentError(
                f"{self.name}'s answer_batch must return a list of {len(prompts)} answers, one for "
                f"each prompt, not {found}.",
                index,
            )
        for answer in answers:
            if not isinstance(answer, str):
                raise AgentError(f"{self.name} must answer with text, not {brief(answer)}.", index)
        return answers


def player_for(agent: Any, name: str | None = None, prefer_chances: bool = False) -> Player:
    """The only place that asks what kind of agent this is."""
    if isinstance(agent, ReflexAgent):
        return (_Planned if isinstance(agent, PlannedAgent) else _Reflex)(agent, name)
    by_chances = (prefer_chances or not hasattr(agent, "act_batch")) and _has_probabilities(agent)
    if by_chances or hasattr(agent, "act_batch"):
        kind = _Remembering if hasattr(agent, "initial_state") else _Batched
        return kind(agent, name, by_chances)
    return (_Viewing if hasattr(agent, "act") else _Answering)(agent, name)


def _has_probabilities(agent: Any) -> bool:
    """Beside `act`, a method of that name may be a helper that takes the view."""
    if not callable(method := getattr(agent, "probabilities", None)):
        return False
    return not hasattr(agent, "act") or len(inspect.signature(method).parameters) > 1


def is_slow(agent: Any) -> bool:
    """Whether it is asked game by game, so that fewer games are played by default."""
    return player_for(agent).needs_views


def seated_copy(copier: Copier, seed: int) -> Any:
    agent = copier()
    if not hasattr(agent, "reset"):
        seed_generators(agent, seed)
    _reset(agent, seed)
    return agent


def _reset(agent: Any, seed: int) -> None:
    if hasattr(agent, "reset"):
        agent.reset(seed % 2**32)  # the most that numpy's legacy seeding takes


def _luck_at(view: View, seed: int) -> Luck:
    return np.array([derive_seed(seed, view.moves) % 2**32], np.uint32)
