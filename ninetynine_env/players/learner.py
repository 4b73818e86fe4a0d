"""A learner in seat 0 of many games, against computer seats.

The Gymnasium environments, the Stable-Baselines3 VecEnv and training are thin layers over this.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ninetynine_env.core.arrays import (
    NO_ROWS,
    Flags,
    Floats,
    Indices,
    Masks,
    Seeds,
    checked_array,
    within_memory,
)
from ninetynine_env.core.limits import NO_ACTION
from ninetynine_env.errors import NinetyNineError, one_of, whole_number
from ninetynine_env.games.game import Replay, replay_of
from ninetynine_env.games.view import View, view_of
from ninetynine_env.mix import Mix
from ninetynine_env.players.driver import Driver
from ninetynine_env.players.opponents import FrozenOpponents, Opponents, Roster, by_seat
from ninetynine_env.players.player import Player
from ninetynine_env.rules.rules import RulesLike
from ninetynine_env.seeds import checked_seed, derive_seed
from ninetynine_env.store.options import on_illegal_code, reset_options, reward_code
from ninetynine_env.store.seats import (
    ANSWER,
    FLAGS,
    LEARNER,
    NO_RESULTS,
    OPEN,
    STEP,
    STEP_OR_OPEN,
    Results,
)
from ninetynine_env.store.setups import Setups
from ninetynine_env.store.store import Store

_NO_LIMIT = 2**62
_ROWS_A_GAME = 4  # of float32: the last observation, the next, and the bounds of a vector's space


class LearnerStep(NamedTuple):
    """What a step did to the learner, with an entry for every game."""

    rewards: NDArray[np.float64]
    terminated: Flags
    truncated: Flags
    illegal: Flags
    won: Flags  # the whole game, on the step that ends it
    survived: Flags  # the episode ended with others' lost lives alone
    observations: Floats
    masks: Masks


class LearnerBatch:
    """After `start`, `step` or `next_episodes`, each game has ended or awaits the learner.

    Without `num_players`, the table has a seat for each opponent. With it, one may fill them all.
    """

    @within_memory
    def __init__(
        self,
        num_games: int,
        opponents: Opponents = ("tactician",),
        rules: RulesLike | Mix = "standard",
        reward: str = "game",
        on_illegal: str = "lose_life",
        episode: str = "game",
        history: bool = False,
        *,
        num_players: int | Mix | None = None,
        version: int | None = None,
        allow_other_rules: bool = False,
        max_steps: int | None = None,
    ) -> None:
        by_hand, scheme = (
            one_of("episode", episode, ("game", "hand")) == "hand",
            reward_code(reward),
        )
        self._fills_seats = num_players is not None
        size = len(by_seat(opponents)) + 1 if num_players is None else num_players
        self.setups = Setups(rules, size, version)
        self.store = Store(num_games, self.setups, history)
        self.store.check_room(num_games, _ROWS_A_GAME * 4 * self.setups.observation_size)
        if max_steps is not None:
            max_steps = whole_number("max_episode_steps", max_steps, 1, _NO_LIMIT)
        self.driver = Driver(
            self.store,
            has_learner=True,
            by_hand=by_hand,
            scheme=reward_code("lives") if by_hand else scheme,
            on_illegal=on_illegal_code(on_illegal),
            max_steps=max_steps or _NO_LIMIT,
        )
        self.seating = self.driver.seating
        self._roster = Roster(self.setups, allow_other_rules)
        self._started = False
        self._seed = 0  # for opponents that have a generator of their own
        self._settled = False  # no computer seat has been left in the middle of its turn
        self.opponents = opponents
        # A game without a seed follows from the one before, so the first needs one to follow.
        self.store.seeds[:] = np.random.default_rng().integers(2**63, size=num_games)

    def __len__(self) -> int:
        return len(self.store)

    @property
    def opponents(self) -> Opponents:
        """New ones take their seats at each game's next episode."""
        return self._opponents

    @opponents.setter
    def opponents(self, opponents: Opponents) -> None:
        seats, others = by_seat(opponents), self.setups.max_players - 1
        if len(seats) != others and not (len(seats) == 1 and self._fills_seats):
            raise NinetyNineError(
                f"A table of {others + 1} needs a list of {others} opponents, or else num_players "
                f"and one for all its seats. This list has {len(seats)}."
            )
        with self.store.lock:
            seats = seats * (others // len(seats))
            mixes = [own for own in (*seats, *self.setups.mixes) if isinstance(own, Mix)]
            revisions = [mix.revision for mix in mixes]
            self.store.follow_mixes()
            seated = np.unique(self.seating.players).tolist() if self._started else ()
            self._welcome(self._roster.take(seats, seated))
            self.driver.seat(self._roster.players)
            self.seating.set_candidates(self._roster.candidates())
            self.seating.draw_again()
            self._mixes, self._revisions = mixes, revisions
            self._opponents = (
                FrozenOpponents(opponents) if isinstance(opponents, list) else opponents
            )

    @property
    def has_memory(self) -> bool:
        """Whether an opponent remembers its game, which no checkpoint can keep."""
        return any(own.has_memory for own in self.driver.players)

    @property
    def mixes_have_changed(self) -> bool:
        """Since the games last followed them."""
        return self._revisions != [mix.revision for mix in self._mixes]

    @property
    def ended(self) -> Flags:
        return self.seating.ended.copy()

    @within_memory
    def start(
        self,
        seeds: Sequence[int | None] | None = None,
        options: Mapping[str, Any] | None = None,
        only: Flags | None = None,
    ) -> None:
        """Begin an episode in every game, or `only` in some, as an environment's reset does.

        A game with a seed deals as `Game(seed=)` does. One without follows from the game before,
        and if its episode had ended with a hand, goes on with the next hand. `options` may hold
        `first_player` and `deck`.
        """
        store, seating = self.store, self.seating
        chosen = store.all if only is None else np.flatnonzero(only)
        first_player, deck = reset_options(options)
        with store.lock:
            if len(chosen) < len(self):
                self.check_settled()
            self._follow_mixes()
            seeded, new_seeds = self._seeds_for(chosen, seeds)
            is_fresh = (
                seeded | ~seating.ended[chosen] | (first_player is not None or deck is not None)
            )
            fresh = chosen[is_fresh]
            store.start(fresh, new_seeds[is_fresh], first_player, deck)
            seating.clear(fresh)
            seating.cancel_steps(chosen)
            self._started, self._settled = True, False
            if len(fresh) == len(self):
                self._seed = int(new_seeds[0])
                for number, player in enumerate(self._roster.in_order()):
                    player.reseed(derive_seed(self._seed, "opponent", number))
            self._advance(OPEN, chosen, chosen, NO_RESULTS)

    def next_episodes(self, chosen: Indices, rows: tuple[Floats, Masks] = NO_ROWS) -> None:
        """Begin the next episode in these games, and play up to the learner's first move.

        An episode that ends before that move is passed over, and its reward stays owed. These
        games' observations and masks are written into `rows`, which has a row for every game.
        """
        with self.store.lock:
            self._follow_mixes()
            self._advance(OPEN, chosen, chosen, (*NO_RESULTS[:2], *rows))

    def settle(self) -> None:
        """Play on to the learner's turn in games from elsewhere. What that pays is dropped."""
        every, count = self.store.all, len(self)
        results = np.zeros(count), np.zeros((len(FLAGS), count), np.bool_), *NO_ROWS
        self._follow_mixes()
        self._advance(ANSWER, every, np.full(count, NO_ACTION), results)
        self.next_episodes(np.flatnonzero(self.ended))

    @within_memory
    def step(
        self, actions: ArrayLike, *, restart: bool = False, observe: bool = True
    ) -> LearnerStep:
        """Play `actions[i]` in every game i, then let the computer seats reply.

        With `restart`, a game whose episode had ended ignores its action and begins the next.
        If any action is refused, no game moves.
        """
        count = len(self.store)
        wanted = checked_array("actions", actions, "iu", (count,), np.int64)
        rewards, flags = np.zeros(count), np.zeros((len(FLAGS), count), np.bool_)
        rows = self.store.blank_rows(count) if observe else NO_ROWS
        self.step_into(wanted, (rewards, flags, *rows), restart)
        return LearnerStep(rewards, *flags, *rows)  # type: ignore[call-arg]

    def step_into(self, actions: Indices, results: Results, restart: bool = False) -> None:
        """`step`, for arrays that are known to be right."""
        with self.store.lock:
            if not self._settled:
                self.check_settled()
            if self._mixes:
                self._follow_mixes()
            self._advance(STEP_OR_OPEN if restart else STEP, self.store.all, actions, results)

    @within_memory
    def observe(self, chosen: Indices | None = None) -> tuple[Floats, Masks]:
        """The learner's observations and masks, as new arrays."""
        self._check_started()
        with self.store.lock:
            return self.store.observe(self.store.all if chosen is None else chosen, LEARNER)

    def masks(self) -> Masks:
        self._check_started()
        with self.store.lock:
            return self.store.masks(LEARNER)

    def drawn(self) -> dict[str, Indices]:
        """What each game drew from the mixes, if there are any, as its infos say it."""
        if not self._mixes:
            return {}
        return {
            "opponents": self.seating.drawn[:, 1 : self.setups.max_players].astype(np.int64),
            "rules": self.store.drawn_rules(),
            "num_players": self.store.table_sizes.astype(np.int64),
        }

    def names(self, index: int) -> tuple[str, ...]:
        seats = self.seating.players[index, 1 : self.store.table_sizes[index]]
        return "learner", *(self.driver.players[number].name for number in seats)

    def view(self, index: int) -> View:
        self._check_started()
        return view_of(self.store, index, LEARNER)

    def replay(self, index: int) -> Replay:
        self._check_started()
        return replay_of(self.store, index, self.names(index))

    def _advance(self, stage: int, chosen: Indices, actions: Indices, results: Results) -> None:
        waiting = self.seating.advance(stage, chosen, actions, results)
        if waiting < 0:
            index = int(chosen[-1 - waiting])
            if self.seating.ended[index]:
                where = f" of game {index}" if len(self) > 1 else ""
                raise NinetyNineError(f"The episode{where} is over. Call reset() before step().")
            raise self.store.refusal(index, int(actions[index]))
        if waiting:
            self._settled = False
            self.driver.ask_until_settled(chosen, results)
        self._settled = True

    def _follow_mixes(self) -> None:
        if self._mixes and self.mixes_have_changed:
            revisions = [mix.revision for mix in self._mixes]
            self.store.follow_mixes()
            self._roster.follow_mixes()
            self.driver.add(joining := self._roster.players[len(self.driver.players) :])
            self.seating.set_candidates(self._roster.candidates())
            self._revisions = revisions
            self._welcome(joining)

    def _welcome(self, players: list[Player]) -> None:
        """Seed those who missed the latest reset."""
        for player in players if self._started else ():
            self._seed = derive_seed(self._seed, "newcomer")
            player.reseed(self._seed)

    def _check_started(self) -> None:
        if not self._started:
            raise NinetyNineError("No game has been dealt. Call reset() first.")

    def check_settled(self) -> None:
        if not self._settled:
            self._check_started()
            raise NinetyNineError("An opponent was stopped in its turn. Reset every game.")

    def _seeds_for(
        self, chosen: Indices, seeds: Sequence[int | None] | None
    ) -> tuple[Flags, Seeds]:
        """Which of the chosen games were given a seed, and the seed of each one's next game."""
        if seeds is not None and len(seeds) != len(self):
            raise NinetyNineError(f"Give {len(self)} seeds, one a game, not {len(seeds)}.")
        given = [None if seeds is None else seeds[index] for index in chosen.tolist()]
        seeded = np.array([seed is not None for seed in given], np.bool_)
        new_seeds = self.store.next_seeds(chosen)
        new_seeds[seeded] = np.array([checked_seed(s) for s in given if s is not None], np.uint64)
        return seeded, new_seeds
