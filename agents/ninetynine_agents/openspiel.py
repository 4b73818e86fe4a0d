"""Any agent as an OpenSpiel policy for `python_ninetynine`, and any such policy as an agent."""

# mypy: allow-subclassing-any

import copy
import math
import random
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, Self

from ninetynine_agents.loading import load_agent
from ninetynine_agents.policies.policy import Policy
from ninetynine_agents.user_agents import FunctionAgent
from ninetynine_env.errors import NinetyNineError, brief
from ninetynine_env.games.view import View, redacted_in, views_of
from ninetynine_env.openspiel import NinetyNineGame
from ninetynine_env.openspiel.nodes import Node
from ninetynine_env.players.agents import AgentLike, check_turn
from ninetynine_env.players.player import player_for
from ninetynine_env.rules.cards import Card
from ninetynine_env.rules.rules import Rules
from ninetynine_env.seeds import checked_seed, derive_seed
from ninetynine_env.store.determinize import redeal
from ninetynine_env.store.public_hands import PublicHand, public_hands

# After the imports above, which say how to install OpenSpiel if it is missing.
import pyspiel  # isort: skip
from open_spiel.python import policy as spiel_policy  # isort: skip

__all__ = ["AgentPolicy", "OpenSpielAgent"]
_SEATINGS = 6  # with as many more questions, a coin's toss passes in one state of 1,024


class AgentPolicy(spiel_policy.Policy):
    """The exact chance of each action, in each information state.

    It knows those of built-in bots, policies and agents with `probabilities`. Any other is shown
    its seat's earlier turns and then asked, several times, and is refused if its answers differ.
    """

    def __init__(
        self, game: NinetyNineGame, agent: AgentLike | Policy, *, allow_other_rules: bool = False
    ) -> None:
        _check_game(game)
        self.agent = load_agent(
            agent,
            rules=game.rules,
            allow_other_rules=allow_other_rules,
            num_players=game.num_players(),
        )
        self._player = player_for(self.agent)
        if getattr(self.agent, "searches", False):
            raise self._unknown_chances()
        self._player.check(game.root.scripted.setups)
        super().__init__(game, list(range(game.num_players())))
        self._by_information_state: dict[str, dict[int, float]] = {}

    def action_probabilities(self, state: Any, player_id: int | None = None) -> dict[int, float]:
        """By legal action. It is empty unless `player_id` is None or the seat to play."""
        seat = state.current_player()
        if seat < 0 or player_id not in (None, seat):
            return {}
        key = state.information_state_string(seat)
        if key not in self._by_information_state:
            chances = self._chances(state, view := self._view(state.node))
            self._by_information_state[key] = dict(zip(view.legal_actions, chances, strict=True))
        return dict(self._by_information_state[key])

    def _chances(self, state: Any, view: View) -> list[float]:
        player, legal = self._player, list(view.legal_actions)
        if player.knows_chances:
            memory = player.initial_state(1)
            for own in (*(self._earlier(state, view.seat) if player.has_state else ()), view):
                rows, masks = own.observation[None].copy(), own.action_mask[None].copy()
                chances, memory = player.chances(rows, masks, memory)
            return list(chances[0, legal].tolist())
        chosen, *others = set(map(view.rules.checked_action, self._answers(state, view)))
        if others:
            raise self._unknown_chances()
        if chosen not in legal:
            raise NinetyNineError(
                f"{self._player.name} chose action {chosen}, but only {legal} are legal."
            )
        return [float(action == chosen) for action in legal]

    def _answers(self, state: Any, view: View) -> Iterator[Any]:
        """Chance may come from the seed or from a generator of its own, so both are given room."""
        player = self._player
        seatings = 1 if len(view.legal_actions) == 1 else _SEATINGS
        earlier = [] if isinstance(self.agent, FunctionAgent) else self._earlier(state, view.seat)
        for number in range(seatings):
            act = player.take_seat(derive_seed(len(self._by_information_state), number))
            for own in earlier:
                act(own)
            yield act(view)
        if not player.has_state:  # which each call would move on
            yield from (act(view) for _ in range(seatings - 1))

    def _earlier(self, state: Any, seat: int) -> list[View]:
        node, views = self.game.root, []
        for choice in state.history():
            if node.game.to_play == seat:
                views.append(self._view(node))
            node = node.child(choice)
        return views

    def _unknown_chances(self) -> NinetyNineError:
        return NinetyNineError(
            f"{self._player.name} gives different answers in one information state, so the chance "
            "of each action is unknown. If it plays at random, give it probabilities(observations, "
            "masks), or write it as an OpenSpiel policy, with action_probabilities(state). If it "
            "counts its turns, give it initial_state."
        )

    def _view(self, node: Node) -> View:
        store, version = node.scripted, self._player.version
        version = store.setups.default_version if version is None else version
        return views_of(store, store.all, version)[0]


class OpenSpielAgent:
    """An OpenSpiel policy for `game` as an agent, for the arena, the environments or the table.

    At each turn it rebuilds the seat's information state from the views that it has been shown, and
    draws its action from `policy.action_probabilities`. The hidden cards in that state are made up.
    """

    def __init__(self, game: NinetyNineGame, policy: Any, name: str = "openspiel") -> None:
        _check_game(game)
        if not callable(getattr(policy, "action_probabilities", None)):
            raise NinetyNineError(
                f"policy must be an OpenSpiel policy, with action_probabilities(state), not "
                f"{brief(policy)}. A solver's is its average_policy()."
            )
        self.game, self.policy, self.name = game, policy, name
        self.reset(0)

    def __deepcopy__(self, memo: Any) -> Self:
        """Each seat has a memory of its own, and they share the policy."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        shared = memo | {id(self.game): self.game}
        twin._chance, twin._seats = copy.deepcopy((self._chance, self._seats), shared)
        return twin

    def __getstate__(self) -> dict[str, Any]:
        if isinstance(self.policy, pyspiel.TabularPolicy):  # which has no pickling of its own
            return vars(self) | {"policy": _PolicyRows(sorted(self.policy.policy_table().items()))}
        return vars(self)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if isinstance(self.policy, _PolicyRows):
            self.policy = pyspiel.TabularPolicy(dict(self.policy))

    def reset(self, seed: int | None = None) -> None:
        """Forget the game, and seed the draws from the policy."""
        self._chance = random.Random(checked_seed(seed))
        self._seats: dict[int, _SeatMemory] = {}

    def act(self, view: View) -> int:
        """Show it every turn of a seat, in order: it remembers the cards that the seat drew."""
        check_turn(self.name, view)
        self._check_table(view.rules, len(view.lives))
        if view.seat not in self._seats:
            self._seats[view.seat] = _SeatMemory(self.game)
        state = self._seats[view.seat].state_for(view, self._chance)
        chances = dict(self.policy.action_probabilities(state))
        weights = [float(chances.get(action, 0)) for action in view.legal_actions]
        if not (0 < sum(weights) < math.inf and min(weights) >= 0):
            raise NinetyNineError(
                f"{self.name} must give the legal actions {list(view.legal_actions)} chances that "
                f"are not negative and not all 0, but it gave {brief(chances)}."
            )
        return self._chance.choices(view.legal_actions, weights)[0]

    def check_games(self, rule_sets: Sequence[Rules]) -> None:
        """Refuse rules other than its game's."""
        for rules in rule_sets:
            self._check_table(rules, self.game.num_players())

    def _check_table(self, rules: Rules, players: int) -> None:
        game = self.game
        differences = [] if game.rules == rules else game.rules.differences(rules)
        if game.num_players() != players:
            differences.append(f"players: {game.num_players()}, not {players}")
        if differences:
            raise NinetyNineError(
                f"{self.name} is a policy for another game ({'; '.join(differences)}). Seat it "
                "under its own rules, with its own number of players."
            )


class _SeatMemory:
    """One seat's memory of one game. A view has the public history; this adds the seat's hands.

    Cards that no view showed are drawn at random, to fit the rest.
    """

    def __init__(self, game: NinetyNineGame) -> None:
        self._game, self._kinds = game, game.root.kinds
        self._forget()

    def _forget(self) -> None:
        self._log = b""
        self._held: dict[int, Counter[int]] = {}  # by the number of moves so far
        self._ended = 0  # hands
        self._state: Any = None  # after those hands

    def state_for(self, view: View, chance: random.Random) -> Any:
        """A state in which the seat to play, whose view this is, knows what it knows."""
        known = redacted_in(view)
        logged, hands = known.log() or b"", public_hands(known)
        if not logged.startswith(self._log) or view.moves <= max(self._held, default=-1):
            self._forget()
        if any(hand.has_forfeit for hand in hands):
            raise NinetyNineError(
                "A player has lost a life for an illegal move, and OpenSpiel's game has no such "
                "state. Seat only agents that play legal moves, or give a learner "
                'on_illegal="random".'
            )
        if hands[0].leader is None or hands[0].moves:
            raise _not_from_the_deal()
        self._log, self._held[view.moves] = logged, Counter(self._kinds.of_all(view.hand))
        if not self._ended:
            self._state = self._game.new_initial_state().child(hands[0].leader)
        for hand in hands[self._ended : -1]:
            self._state = self._played(hand, view.seat, (), chance)
            self._ended += 1
        state = self._played(hands[-1], view.seat, view.hand, chance)
        game = state.node.game
        if (game.to_play, game.total, game.lives) != (view.seat, view.total, view.lives):
            raise _not_from_the_deal()
        return state

    def _played(
        self, hand: PublicHand, seat: int, held: Sequence[Card], chance: random.Random
    ) -> Any:
        state = self._state.clone()
        if state.node.game.lives != hand.lives:
            raise _not_from_the_deal()
        for choice in redeal(hand, seat, self._draws(hand, seat, held), held, chance):
            state.apply_action(choice)
        return state

    def _draws(self, hand: PublicHand, seat: int, held: Sequence[Card]) -> list[int]:
        """The seat's own from the deal, up to the first turn of which no view was shown."""
        plays = [(turn.seat, turn.cards) for turn in hand.turns if turn.action is not None]
        draws: list[int] = []
        kept: Counter[int] = Counter()
        for move, (player, cards) in enumerate(plays + [(seat, ())] * bool(held), hand.moves):
            if player == seat:
                if move not in self._held:
                    break
                draws += (self._held[move] - kept).elements()
                kept = self._held[move] - Counter(self._kinds.of_all(cards))
        return draws


def _not_from_the_deal() -> NinetyNineError:
    return NinetyNineError(
        "An information state needs the game's history from its first deal, which this view "
        "lacks. Seat the agent before the game begins, and give a Batch history=True."
    )


class _PolicyRows(list[tuple[str, Any]]):
    """The rows of a `pyspiel.TabularPolicy`."""


def _check_game(game: object) -> None:
    if not isinstance(game, NinetyNineGame):
        raise NinetyNineError(f"game must be python_ninetynine, not {brief(game)}.")
